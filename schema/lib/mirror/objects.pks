// ---- Objects

// All by netId. Prefabs outlives the object, so that messages which were under way when it went can still be read.
table Prefabs [u32]u64  @connection
table Alive   [u32]bool @connection

func alive(netId) = Alive[netId] ?? false

// The object's sceneId, or its assetId if it has none. It is a state error if the capture lacks the spawn.
func prefab(update) = Prefabs[update.netId]

// What a game's types are told about a payload. `initial` is true of whole states, and `applied` unless the receiver drops it.
struct Update(id, component, whole, used) {
    let netId   u32  = id
    let index   u8   = component
    let initial bool = whole
    let applied bool = used
}

// This and Spawn take no bits. They are the components in which `pktool world` shows what Mirror itself says of an object.
struct Identity(id, flags) @merge {
    let netId         u32  = id @key
    let isOwner       bool = flags & 1 != 0
    let isLocalPlayer bool = flags & 2 != 0
}

// What the spawn said, or the mark that the capture lacks it.
struct Spawn(id, seen, scene, asset, at, turn, size) {
    let netId u32 = id @key
    if seen {
        let sceneId  u64        = scene
        let assetId  u32        = asset
        let position Vector3    = at
        let rotation Quaternion = turn
        let scale    Vector3    = size
    } else {
        edit unknown
    }
}

struct Missed(id) { if $from == server && !present(Alive[id]) { _spawn Spawn(id, false, 0, 0, 0, 0, 0) } }

struct SpawnMessage<Objects> {
    netId UInt
    if Version >= 941201 {
        spawnFlags u8
    } else {
        isLocalPlayer Bool; isOwner Bool
        let spawnFlags u8 = u8(isOwner) | u8(isLocalPlayer) << 1
    }
    sceneId ULong; assetId UInt; position Vector3; rotation Quaternion; scale Vector3
    _identity Identity(netId, spawnFlags)
    _spawn    Spawn(netId, true, sceneId, assetId, position, rotation, scale)
    if !alive(netId) {
        store Origins[netId, Part.position] = position; store Origins[netId, Part.scale] = scale
    }
    store Alive[netId] = true
    store Prefabs[netId] = sceneId != 0 ? sceneId : assetId
    _update Update(netId, 0, true, true)
    payload Payload<Objects(_update)>
}

struct ChangeOwnerMessage {
    netId UInt
    if Version >= 941201 {
        spawnFlags u8
    } else {
        isOwner Bool; isLocalPlayer Bool
        let spawnFlags u8 = u8(isOwner) | u8(isLocalPlayer) << 1
    }
    if Alive[netId] ?? true { _identity Identity(netId, spawnFlags) }
}

struct Removal {
    netId UInt
    store Alive[netId] = false
    delete Baselines[netId]; delete Ticks[netId]; delete Times[netId]; delete Pending[netId]; delete Resets[netId]; delete Commanded[netId]
    delete $world[netId]
}

struct EntityStateMessage<Objects> {
    netId   UInt
    _missed Missed(netId)
    _update Update(netId, 0, false, alive(netId))
    payload Payload<Objects(_update)>
}

// By netId, and whether the client sent it: the last baseline's tick, and the batch time of the last delta that was applied.
table Ticks [u32, bool]u8  @connection
table Times [u32, bool]f64 @connection

struct UnreliableBaseline<Objects> {
    baselineTick u8
    netId        UInt
    store Ticks[netId, $from == client] = baselineTick
    _missed Missed(netId)
    _update Update(netId, 0, true, alive(netId))
    payload Payload<Objects(_update)>
}

// The sceneId or assetId of the only prefab with hybrid components, if the game has just one. It lets a delta that overtakes its spawn be read.
const OnlyHybrid = 0

struct UnreliableDelta<Objects>(time) {
    baselineTick u8
    netId        UInt
    let _applied = alive(netId) && baselineTick == (Ticks[netId, $from == client] ?? 0) && time > (Times[netId, $from == client] ?? 0.0)
    // Without the spawn, only a capture that has the start can tell that the receiver lacked the object too.
    if present(Alive[netId]) || (SawReady ?? false) { let ignored bool = !_applied }
    if _applied { store Times[netId, $from == client] = time }
    _update Update(netId, 0, false, _applied)
    let _early = !present(Prefabs[netId]) && (SawReady ?? false)
    if _early && OnlyHybrid != 0 { store Prefabs[netId] = OnlyHybrid }
    if _early && OnlyHybrid == 0 {
        payload Payload<Opaque>
    } else {
        payload Payload<Objects(_update)>
    }
}

// ---- Components

func has(mask, bit) = mask >> bit & 1 != 0

// A bit for each of an object's NetworkBehaviours that follows.
type ComponentMask = VarUInt

// The object's index-th NetworkBehaviour. T is given an Update.
struct Component<T>(update, mask, index) = data @omit {
    if has(mask, index) {
        _update Update(update.netId, index, update.initial, update.applied)
        _safety u8 = size(data) & 255
        data    T(_update)
    }
}

// Which collections, and which SyncVars, an update has. A whole state has all of them, and no masks.
struct ObjectMask(update) = mask @omit @transient { if !update.initial { mask u64 } }
struct VarMask(update)    = mask @omit @transient { if !update.initial { mask ULong } }

struct SyncVar<T>(mask, bit) = value @omit { if !present(mask) || has(mask, bit) { value T } }

// ---- Collections

type SyncList<T>(update, mask, bit)          = SyncObject<ListItem<T>, ListChange<T>>(update, mask, bit)
type SyncDictionary<K, V>(update, mask, bit) = SyncObject<Entry<K, V>, DictionaryChange<K, V>>(update, mask, bit)
type SyncSet<T>(update, mask, bit)           = SyncObject<SetItem<T>, SetChange<T>>(update, mask, bit)

struct SyncObject<Item, Change>(update, mask, bit) = value @omit @collection {
    if !present(mask) || has(mask, bit) { value Collection<Item, Change>(update, bit) }
}

// By netId, sender, component and collection: how many of the next changes the last whole state already held.
table Pending [u32, bool, u8, u8]u32 @connection

struct Collection<Item, Change>(update, bit) {
    if update.initial {
        edit clear
        items   [u32]Item
        pending u32
        store Pending[update.netId, $from == client, update.index, bit] = pending
    } else {
        let _ahead = Pending[update.netId, $from == client, update.index, bit] ?? 0
        changes [u32]Change(_ahead)
        if update.applied && _ahead > 0 {
            store Pending[update.netId, $from == client, update.index, bit] = max(_ahead - len(changes), 0)
        }
    }
}

struct ListItem<T> = value { value T; edit append(value) }
struct SetItem<T>  = value { value T; edit put(value) }
struct Entry<K, V> { key K; value V; edit put(key, value) }

enum ListOperation u8       { add, set, insert, remove_at, clear }
enum DictionaryOperation u8 { add, set, remove, clear }
enum SetOperation u8        { add, remove, clear }

// In each kind of collection, clear was once number 1, and then changed places with the last operation.
func swapped(n, last) = n == 1 ? last : n == last ? 1 : n

struct ListChange<T>(ahead) {
    if Version >= 890401 {
        op ListOperation
    } else {
        _op u8 @write(swapped(u8(op), 4))
        let op ListOperation = ListOperation(swapped(_op, 4))
    }
    if op == ListOperation.set || op == ListOperation.insert || op == ListOperation.remove_at { index u32 }
    if op != ListOperation.remove_at && op != ListOperation.clear { value T }
    if $index >= ahead {
        switch op {
        case ListOperation.add:       edit append(value)
        case ListOperation.set:       edit set(index, value)
        case ListOperation.insert:    edit insert(index, value)
        case ListOperation.remove_at: edit remove(index)
        case ListOperation.clear:     edit clear
        }
    }
}

struct DictionaryChange<K, V>(ahead) {
    if Version >= 940500 {
        op DictionaryOperation
    } else {
        _op u8 @write(swapped(u8(op), 3))
        let op DictionaryOperation = DictionaryOperation(swapped(_op, 3))
    }
    if op != DictionaryOperation.clear { key K }
    if op == DictionaryOperation.add || op == DictionaryOperation.set { value V }
    if $index >= ahead {
        switch op {
        case DictionaryOperation.remove: edit drop(key)
        case DictionaryOperation.clear:  edit clear
        default:                         edit put(key, value)
        }
    }
}

struct SetChange<T>(ahead) {
    if Version >= 890501 {
        op SetOperation
    } else {
        _op u8 @write(swapped(u8(op), 2))
        let op SetOperation = SetOperation(swapped(_op, 2))
    }
    if op != SetOperation.clear { value T }
    if $index >= ahead {
        switch op {
        case SetOperation.add:    edit put(value)
        case SetOperation.remove: edit drop(value)
        case SetOperation.clear:  edit clear
        }
    }
}

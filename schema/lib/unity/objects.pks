// ---- Objects

table Prefabs    [u64]u32  @connection
table Destroyed  [u64]bool @connection   // a message that was already on its way may still name such an object
table HasLengths bool      @connection   // the project's EnsureNetworkVariableLengthSafety

// Flags: 0 player, 1 has a parent, 2 placed in a scene, 3 has a transform, 4 latest parent set, 5 keep world position,
// 6 destroy with the scene, 7 outlives its owner, 8 has ownership flags, 9 has observers, 10 spawn with observers,
// 11 has instantiation data.
struct ObjectOf<Contents>(widths) {
    flags      u16
    prefabHash u32
    objectId   PackedU64
    ownerId    PackedU64
    if flags & 0x002 != 0 {
        parentId PackedU64
        if flags & 0x010 != 0 { latestParentId PackedU64 }
    }
    if flags & 0x100 != 0 { ownership u16 }
    if flags & 0x200 != 0 { observers [PackedI32]PackedU64 }
    if flags & 0x008 != 0 { position Vector3; rotation Quaternion; scale Vector3 }
    sceneHandle SceneHandle(widths)
    contents    WithSize<Contents(widths, flags, prefabHash, objectId, ownerId)>(widths)
}

type Object<Variables>(widths) = ObjectOf<Contents<Variables>>(widths)

struct Contents<Variables>(widths, flags, prefab, objectId, ownerId) {
    store Prefabs[objectId] = prefab
    delete Destroyed[objectId]
    if flags & 0x800 != 0 { instantiationData Bytes }
    _lengths NeedsLengths<Variables>(widths, prefab, objectId, ownerId) = present(lengthSafety)
    if _lengths { lengthSafety True }
    _c        Context(true, _lengths, widths, objectId, 0, ownerId)
    variables Variables(prefab, _c)
    if more {
        sync [u8]Sync(widths)
        if size(variables) > 0 { store HasLengths = _lengths }
    }
}

// Sync is what one behaviour adds to a spawn.
struct Sync(widths) {
    behaviour    u16
    _isTransform Fits<SyncOutline(widths)> = present(transform)
    if _isTransform { transform WithSize<Transform>(widths) } else { data WithSize<Unknown>(widths) }
}

struct CreateObject<Variables> {
    flags u8
    if flags & 2 != 0 && flags & 4 != 0 { newObservers [PackedI32]PackedU64 }
    if flags & 1 != 0 {
        widths WidthsThatFit<ObjectOutline>
        object Object<Variables>(widths)
    } else {
        objectId PackedU64
    }
}

struct DestroyObject {
    objectId PackedU64
    store Destroyed[objectId] = true
    if more {
        if min(Versions[true, DestroyObjectHash] ?? 2, Versions[false, DestroyObjectHash] ?? 2) == 0 {
            destroy Bool
        } else {
            flags u8   // 4 destroys the GameObject
        }
    }
}

struct ChangeOwnership { objectId PackedU64; ownerId PackedU64 }

// Flags: 0 keep world position, 1 parent set, 2 remove parent, 3 authority applied.
struct ParentSync {
    objectId PackedU64
    flags    u8
    if flags & 6 == 2 { parentId PackedU64 }
    position Vector3
    rotation Quaternion
    scale    Vector3
}

// ---- NetworkVariables

struct NetworkVariableDelta<Variables> {
    objectId  PackedU64
    let _destroyed = present(Destroyed[objectId])
    behaviour PackedU16
    if min(Versions[true, NetworkVariableDeltaHash] ?? 1, Versions[false, NetworkVariableDeltaHash] ?? 1) > 0 { delivery i32 }
    _c        Context(false, HasLengths ?? false, Widths.size16, objectId, behaviour, 0)
    variables Variables(Prefabs[objectId] ?? 0, _c)
}

table Values<T> [u64, u16, u16]T @connection

// Context tells a Var which message it is in. A game only passes it on.
struct Context(spawn, lengths, widths, objectId, behaviour, ownerId) {
    let _spawn     = spawn
    let _lengths   = lengths
    let _widths    = widths
    let _objectId  = objectId
    let _behaviour = behaviour
    let _owned     = ownerId == (ClientId ?? ownerId)
}

// Var is a NetworkVariable: the one with that index, from 0, in the behaviour with that index.
// It is left out of a message that does not carry it. An OwnerVar is one that only its owner may read.
type Var<T>(c, behaviour, index)      = Variable<T>(c, behaviour, index, false)
type OwnerVar<T>(c, behaviour, index) = Variable<T>(c, behaviour, index, true)

struct Variable<T>(c, behaviour, index, ownerOnly) = value @omit {
    if c._spawn && c._lengths {
        let _sizeBits = 16 + 16 * u8(c._widths != size16)
        _readable HasSize(_sizeBits) = present(value)
        if _readable { value WithSize<T>(c._widths) } else { _empty uint(_sizeBits) = 0 }
    } else if c._spawn {
        if !ownerOnly || c._owned { value T }
    } else if c._behaviour == behaviour && c._lengths {
        _changed HasPackedSize = present(value)
        if _changed {
            value sized<Delta<T>>(PackedI32) from Values<T>[c._objectId, behaviour, index]
        } else {
            _empty PackedI32 = 0
        }
    } else if c._behaviour == behaviour {
        _changed Bool = present(value)
        if _changed { value Delta<T> from Values<T>[c._objectId, behaviour, index] }
    }
    if present(value) { store Values<T>[c._objectId, behaviour, index] = value }
}

// ---- Transforms

struct NetworkTransform {
    objectId  PackedU64
    let _destroyed = present(Destroyed[objectId])
    behaviour PackedI32
    transform Transform
}

// Flags: 0 local space, 1-3 position x, y, z, 4-6 rotation, 7-9 scale, 10 teleport, 11 interpolate, 12 quaternion,
// 13 compress, 14 half, 15 initial sync, 16 slerp, 17 parented, 18 base, 19 sent reliably, 20 unreliable deltas,
// 21 periodic full update, 22 switch space when parented, 28 has a state id.
const Teleport      = 1 << 10
const UseQuaternion = 1 << 12
const Compress      = 1 << 13
const UseHalf       = 1 << 14
const InitialSync   = 1 << 15
const Parented      = 1 << 17
const SendBase      = 1 << 18
const HasStateId    = 1 << 28

struct Transform {
    flags PackedU32
    tick  PackedI32
    if flags & HasStateId != 0 { stateId i32 }

    if flags >> 1 & 7 != 0 {
        if flags & UseHalf == 0 {
            position Axes<f32>(flags >> 1)
        } else {
            if flags & Teleport != 0 {
                position Axes<f32>(7)
                if flags & InitialSync != 0 { syncDelta Vector3 }
            }
            // With half precision the position is an earlier base plus halfDelta.
            if flags & Teleport == 0 || flags & InitialSync != 0 {
                if flags & SendBase != 0 { delta Vector3; base Vector3 } else { halfDelta Axes<Half>(flags >> 1) }
            }
        }
    }

    if flags >> 4 & 7 != 0 {
        if flags & UseQuaternion == 0 {
            if flags & (UseHalf | Teleport) == UseHalf { euler Axes<Half>(flags >> 4) } else { euler Axes<f32>(flags >> 4) }
        } else if flags & (Compress | Teleport) == Compress {
            rotation CompressedQuaternion
        } else if flags & (UseHalf | Teleport) == UseHalf {
            rotation HalfVector4
        } else {
            rotation Quaternion
        }
    }

    if flags >> 7 & 7 != 0 {
        if flags & Teleport != 0 && flags & Parented != 0 { lossyScale Vector3 }
        if flags & UseHalf == 0 {
            scale Axes<f32>(flags >> 7)
        } else if flags & Teleport != 0 {
            scale Axes<f32>(7)
        } else {
            scale Axes<Half>(flags >> 7)
        }
    }
}

struct Axes<T>(mask) {
    if mask & 1 != 0 { x T }
    if mask & 2 != 0 { y T }
    if mask & 4 != 0 { z T }
}

// ---- What the wire does not announce
// These natives take no bits. They look ahead, and find the layout that fits the bytes exactly.

// Sizes have 16 bits up to Netcode 2.3.2 and 32 from 2.4.0. Unity 6000.5 makes scene handles 64 bits wide too.
enum Widths u8 { size16, size32, handle64 }

struct SceneHandle(widths) = handle { if widths == handle64 { handle i64 } else { handle i32 } }
struct WithSize<T>(widths) = value { if widths == size16 { value sized<T>(u16) } else { value sized<T>(i32) } }

native WidthsThatFit<Outline> Widths   // the first with which the rest of the region is an Outline(widths)
native Fits<T> bool                    // whether the rest of the region is a T
native HasSize(n) bool                 // whether the next n bits are not 0
native HasPackedSize bool              // whether the PackedI32 that comes next is not 0
native True bool

// NeedsLengths says whether a spawn's variables fit only with a Size before each.
native NeedsLengths<Variables>(widths, prefab, objectId, ownerId) bool

type ObjectOutline(widths)  = ObjectOf<Unknown>(widths)
type ObjectsOutline(widths) = [u32]ObjectOutline(widths)

struct SynchronizeOutline(widths) {
    handle    SceneHandle(widths)
    active    u32
    hashes    Array<u32>
    handles   [u32]SceneHandle(widths)
    size      u32
    objects   ObjectsOutline(widths)
    despawned [u32]Despawned(widths)
}

struct SynchronizeDoneOutline(widths) { handle SceneHandle(widths); objectIds Array<u32> }

struct SyncOutline(widths) { transform WithSize<Transform>(widths); rest Unknown }

struct SpawnOutline<Variables>(lengths, widths, prefab, objectId, ownerId) {
    _c        Context(true, lengths, widths, objectId, 0, ownerId)
    variables Variables(prefab, _c)
    if more { sync [u8]SyncEntryOutline(widths) }
}

struct SyncEntryOutline(widths) { behaviour u16; data WithSize<Unknown>(widths) }

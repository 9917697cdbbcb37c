// ---- Batches

// Batch is what the transport carries. The game supplies two types:
//   Args(method)          the arguments of the RPC with that hash
//   Variables(prefab, c)  the NetworkVariables of that prefab, each a Var that is handed c
// Either may be Unknown, and may end in a field of that type for the cases that it does not cover.
struct Batch<Args, Variables> {
    _magic   u16 = 0x1160
    _count   u16 = len(messages)
    _size    i32 = size(_magic..)
    _hash    u64 = xxh64(messages..)
    messages [_count]Message<Args, Variables>
    padding  pad(8)   // a release build leaves old memory here
}

// Unknown stands for what only the game knows.
struct Unknown = data { data bytes(...) }

enum MessageType PackedU32 @open {
    ConnectionApproved, ConnectionRequest, ChangeOwnership, ClientConnected, ClientDisconnected, ClientRpc,
    CreateObject, DestroyObject, DisconnectReason, ForwardClientRpc, ForwardServerRpc, Named, NetworkTransform,
    NetworkVariableDelta, ParentSync, Proxy, Rpc, SceneEvent, ServerLog, ServerRpc, SessionOwner, TimeSync, Unnamed,
    AnticipationCounterSyncPing, AnticipationCounterSyncPong,
}

struct Message<Args, Variables> {
    type MessageType
    body sized<Body<Args, Variables>(type)>(PackedU32) @recover
}

struct Body<Args, Variables>(type) = body {
    check type <= ConnectionRequest || (IsNetcode2 ?? true)
    switch type {
    case ConnectionApproved:   body ConnectionApproved<Variables>
    case ConnectionRequest:    body ConnectionRequest
    case ChangeOwnership:      body ChangeOwnership
    case ClientConnected:      body ClientConnected
    case ClientDisconnected:   body Client
    case SessionOwner:         body Client
    case ClientRpc, ServerRpc: body Call<Args>
    case Rpc:                  body Rpc<Args>
    case Proxy:                body Proxy<Args>
    case CreateObject:         body CreateObject<Variables>
    case DestroyObject:        body DestroyObject
    case DisconnectReason:     body DisconnectReason
    case Named:                body Named
    case NetworkTransform:     body NetworkTransform
    case NetworkVariableDelta: body NetworkVariableDelta<Variables>
    case ParentSync:           body ParentSync
    case SceneEvent:           body SceneEvent<Variables>
    case ServerLog:            body ServerLog
    case TimeSync:             body TimeSync
    case AnticipationCounterSyncPing, AnticipationCounterSyncPong:
        body Anticipation
    default: body Unnamed
    }
}

// ---- Connecting

// A message's name hash is the XXH32 of "Unity.Netcode.<Name>Message".
const DestroyObjectHash        = 0x4438a353
const ForwardClientRpcHash     = 0xaf0d107f
const NetworkVariableDeltaHash = 0x7401feb5

table Versions   [bool, u32]i32 @connection   // by whether the server said so, and by name hash
table IsNetcode2 bool           @connection   // 1.x numbers its messages differently
table ClientId   u64            @connection

struct MessageVersion(ofServer) {
    hash    u32
    version PackedI32
    store Versions[ofServer, hash] = version
    if $index == 9 { store IsNetcode2 = hash == ForwardClientRpcHash }
}

struct ConnectionRequest {
    versions   [PackedI32]MessageVersion(false)
    configHash u64
    if more { payload Bytes }   // with ConnectionApproval
}

struct ConnectionApproved<Variables> {
    versions [PackedI32]MessageVersion(true)
    clientId PackedU64
    store ClientId = clientId
    tick      PackedI32
    clientIds Array<u64>
    widths    WidthsThatFit<ObjectsOutline>
    objects   [u32]Object<Variables>(widths)
}

struct Client           { clientId PackedU64 }
struct ClientConnected  { clientId PackedU64; synchronize Bool }
struct DisconnectReason { version PackedI32; reason String }
struct TimeSync         { tick PackedI32 }
struct Anticipation     { counter PackedU64; time f64 }
struct ServerLog        { logType u8; text PackedString; senderId PackedU64 }   // 0 info, 1 warning, 2 error

// ---- RPCs and custom messages

struct Call<Args> {
    objectId  PackedU64
    behaviour PackedU16
    method    PackedU32
    args      Args(method)
}

struct Rpc<Args> {
    senderId  PackedU64
    objectId  PackedU64
    behaviour PackedU16
    method    PackedU32
    args      Args(method)
}

struct Proxy<Args> {
    targets   Array<u64>
    delivery  PackedI32
    senderId  PackedU64
    objectId  PackedU64
    behaviour PackedU16
    method    PackedU32
    args      Args(method)
}

struct Named   { nameHash u64; data Unknown }
struct Unnamed { data Unknown }

// ---- Scenes

// Events: 0 load, 1 unload, 2 synchronize, 3 resynchronize, 4 all loaded, 5 all unloaded, 6 load done, 7 unload done,
// 8 synchronize done, 9 active scene changed, 10 objects changed scene.
struct SceneEvent<Variables> {
    event u8
    switch event {
    case 9:  activeSceneHash u32
    case 10: data Unknown
    default:
        loadMode u8
        if event == 2 { clientSyncMode i32 } else { progressId bytes(16) }
        sceneHash u32
        if event == 2 {
            widths WidthsThatFit<SynchronizeOutline>
        } else if event == 8 {
            widths WidthsThatFit<SynchronizeDoneOutline>
        } else if event == 1 || event == 6 || event == 7 {
            widths WidthsThatFit<SceneHandle>
        }
        sceneHandle SceneHandle(widths ?? size16)
        switch event {
        case 2:
            activeSceneHash u32
            sceneHashes     Array<u32>
            if widths == handle64 { sceneHandles Array<u64> } else { sceneHandles Array<u32> }
            _size      u32 = size(_objects..despawned)
            _objects   i32 = len(objects)
            objects    [_objects]Object<Variables>(widths)
            _despawned i32 = len(despawned)
            despawned  [_despawned]Despawned(widths)
        case 8: objectIds Array<u32>
        case 1, 6, 7:
        default: data Unknown
        }
    }
}

struct Despawned(widths) { sceneHandle SceneHandle(widths); prefabHash u32 }

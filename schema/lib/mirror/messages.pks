// Mirror, a networking library for Unity. Messages and their fields have the names that they have in C#.

protocol {
    port      7777
    transport kcp2k
    root      Batch
}

// No version is sent. Two digits each for the minor and the patch: 89.8.0 is 890800.
const Version = 961100

func fold(h)    = (h >> 16 ^ h) & 0xffff
// The id of a message, from its full name, or of a call, from its signature. Mirror agrees for ASCII names only.
func hash(name) = fold(fnv1a32(name))

// What only the game can read.
type Opaque = bytes(...)

type Batch = BatchOf<Opaque, Opaque, Opaque>

// Messages is given a message's id, Calls a call's hash, and Objects an Update.
struct BatchOf<Messages, Calls, Objects> {
    check Version >= 861504   // kcp2k's datagrams were different before
    time     f64              // the sender's clock, in seconds
    messages [...]Framed<Messages, Calls, Objects>(time)
}

struct Framed<Messages, Calls, Objects>(time) = message {
    message sized<Message<Messages, Calls, Objects>(time)>(VarUInt) @recover
}

struct Message<Messages, Calls, Objects>(time) {
    id u16
    switch id {
    case hash("Mirror.ReadyMessage"):               ReadyMessage ReadyMessage
    case hash("Mirror.NotReadyMessage"):            NotReadyMessage Empty
    case hash("Mirror.AddPlayerMessage"):           AddPlayerMessage Empty
    case hash("Mirror.SceneMessage"):               SceneMessage SceneMessage
    case hash("Mirror.ObjectSpawnStartedMessage"):  ObjectSpawnStartedMessage Empty
    case hash("Mirror.ObjectSpawnFinishedMessage"): ObjectSpawnFinishedMessage Empty
    case hash("Mirror.SpawnMessage"):               SpawnMessage SpawnMessage<Objects>
    case hash("Mirror.ChangeOwnerMessage"):         ChangeOwnerMessage ChangeOwnerMessage
    case hash("Mirror.ObjectDestroyMessage"):       ObjectDestroyMessage Removal
    case hash("Mirror.ObjectHideMessage"):          ObjectHideMessage Removal
    case hash("Mirror.CommandMessage"):             CommandMessage Call<Calls>
    case hash("Mirror.RpcMessage"):                 RpcMessage Call<Calls>
    case hash("Mirror.TimeSnapshotMessage"):        TimeSnapshotMessage TimeSnapshotMessage
    case hash("Mirror.NetworkPingMessage"):         NetworkPingMessage NetworkPingMessage
    case hash("Mirror.NetworkPongMessage"):         NetworkPongMessage NetworkPongMessage
    case hash("Mirror.EntityStateMessage"):         EntityStateMessage EntityStateMessage<Objects>
    case hash("Mirror.EntityStateMessageUnreliableBaseline"):
        EntityStateMessageUnreliableBaseline UnreliableBaseline<Objects>
    case hash("Mirror.EntityStateMessageUnreliableDelta"):
        EntityStateMessageUnreliableDelta UnreliableDelta<Objects>(time)
    default:
        game Messages(id)
    }
}

struct Empty {}

// Objects are sent only to a client that is ready, so a capture that has this message has every spawn.
table SawReady bool @connection
struct ReadyMessage { store SawReady = true }

enum SceneOperation u8 { Normal, LoadAdditive, UnloadAdditive }
struct SceneMessage { sceneName String; sceneOperation SceneOperation; customHandling Bool }

struct TimeSnapshotMessage { if Version >= 961100 { scaledTime f64 } }
struct NetworkPingMessage  { localTime f64; predictedTimeAdjusted f64 }
struct NetworkPongMessage  { localTime f64; predictionErrorUnadjusted f64; predictionErrorAdjusted f64 }

struct Size = n { _count Count @write(n + 1); let n u32 = _count - 1 }

// An ArraySegment<byte> that holds a T, or null.
struct Payload<T> = value {
    _count peek<Count> @write(u8(present(value)))
    if _count > 0 { value sized<T>(Size) @recover } else { _ Count }
}

struct Call<Calls> {
    netId UInt; componentIndex u8; functionHash u16
    switch functionHash {
    case CmdTeleport, RpcTeleport, CmdTeleportTurned, RpcTeleportTurned, RpcResetState, CmdClientToServerSync, RpcServerToClientSync:
        payload Payload<TransformCall(functionHash, netId, componentIndex)>
    default:
        payload Payload<Calls(functionHash)>
    }
}

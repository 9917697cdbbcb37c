// ---- NetworkTransformReliable

enum Rotation u2 { none, compressed, full }
enum Part u1     { position, scale }

// The precision of a part that is not synchronized.
const Off = 0.0

// What differences are added to: by netId, component, whether the client sends them, and part.
table Baselines [u32, u8, bool, Part]Vector3 @connection

// Where an object was made. Its owner sends no initial state, and starts from here.
table Origins [u32, Part]Vector3 @connection

// By netId, component and sender: the last reset of the baselines since a whole state.
enum Reset u2 { none, teleport, everything }
table Resets [u32, u8, bool]Reset @connection

// Mirror's ScaleToLong and ScaleToFloat, in its own float32 steps.
const LongLimit = 9223372036854775808.0
func saturate(q)                 = q >= LongLimit ? 9223372036854775807 : q > -LongLimit ? round(q) : -9223372036854775808
func moved(value, by, precision) = f32(f32(saturate(f32(value / f32(precision))) + by) * f32(precision))

// Older releases start and reset the baselines at zero, where newer ones take the object's transform.
const FromZero = Version < 960913

struct Moved(netId, index, part, by, precision) {
    let _client = $from == client
    let x f32 = moved(Baselines[netId, index, _client, part].x ?? (FromZero ? 0.0 : Origins[netId, part].x), by[0], precision)
    let y f32 = moved(Baselines[netId, index, _client, part].y ?? (FromZero ? 0.0 : Origins[netId, part].y), by[1], precision)
    let z f32 = moved(Baselines[netId, index, _client, part].z ?? (FromZero ? 0.0 : Origins[netId, part].z), by[2], precision)
}

// Its settings are not sent. Unity's defaults are (update, 0.01, compressed, Off).
struct NetworkTransformReliable(update, positionPrecision, rotationForm, scalePrecision) @merge {
    if update.applied { let netId u32 = update.netId @key }
    let _id = update.netId; let _at = update.index; let _client = $from == client
    let _reset = Resets[_id, _at, _client] ?? Reset.none
    let _lost  = !update.applied || _reset == Reset.everything
    if update.initial { delete Resets[_id, _at, _client] }

    if positionPrecision != Off {
        if update.initial {
            position Vector3
        } else {
            positionDelta [3]Long @transient
            if _lost {
                edit unknown
            } else {
                position Moved(_id, _at, Part.position, positionDelta, positionPrecision)
            }
        }
        if present(position) { store Baselines[_id, _at, _client, Part.position] = position }
    }

    if rotationForm == Rotation.compressed {
        rotation CompressedQuaternion
    } else if rotationForm == Rotation.full {
        rotation Quaternion
    }

    if scalePrecision != Off {
        if update.initial {
            scale Vector3
        } else {
            scaleDelta [3]Long @transient
            if _lost {
                edit unknown
            } else {
                scale Moved(_id, _at, Part.scale, scaleDelta, scalePrecision)
                // A teleport restarts from the scale that the object has, which is the last one sent only if that stood still.
                if _reset == Reset.teleport {
                    let scaleAssumed bool = true @transient
                }
            }
        }
        if present(scale) { store Baselines[_id, _at, _client, Part.scale] = scale }
    }
}

// ---- The calls of both transforms

const TransformBase       = "System.Void Mirror.NetworkTransformBase::"
const TransformUnreliable = "System.Void Mirror.NetworkTransformUnreliable::"

const CmdTeleport           = hash(TransformBase + "CmdTeleport(UnityEngine.Vector3)")
const RpcTeleport           = hash(TransformBase + "RpcTeleport(UnityEngine.Vector3)")
const CmdTeleportTurned     = hash(TransformBase + "CmdTeleport(UnityEngine.Vector3,UnityEngine.Quaternion)")
const RpcTeleportTurned     = hash(TransformBase + "RpcTeleport(UnityEngine.Vector3,UnityEngine.Quaternion)")
const RpcResetState         = hash(TransformBase + "RpcResetState()")
const CmdClientToServerSync = hash(TransformUnreliable + "CmdClientToServerSync(Mirror.SyncData)")
const RpcServerToClientSync = hash(TransformUnreliable + "RpcServerToClientSync(Mirror.SyncData)")

struct TransformCall(function, netId, index) {
    switch function {
    case CmdTeleport, CmdTeleportTurned: CmdTeleport Teleport(netId, index, function == CmdTeleportTurned)
    case RpcTeleport, RpcTeleportTurned: RpcTeleport Teleport(netId, index, function == RpcTeleportTurned)
    case RpcResetState:                  RpcResetState ResetState(netId, index)
    case CmdClientToServerSync:          CmdClientToServerSync SyncData(netId)
    case RpcServerToClientSync:          RpcServerToClientSync SyncData(netId)
    }
}

// By netId and component: the server has obeyed a CmdTeleport, and its RpcTeleport is still to come.
table Commanded [u32, u8]bool @connection

struct Teleport(netId, index, turned) {
    destination Vector3
    if turned { rotation Quaternion }
    if Version >= 890609 && (turned || Version < 960701) {
        // Baselines follow the receiver. The server resets its own once: at the command, or else when it sends the call.
        if $from == server { _toClient Rebase(netId, index, false, destination) }
        if $from == client || !(Commanded[netId, index] ?? false) { _toServer Rebase(netId, index, true, destination) }
        store Commanded[netId, index] = $from == client
    }
}

// Each side restarts from its own transform, which is not on the wire.
struct ResetState(netId, index) {
    if FromZero {
        delete Baselines[netId, index]
    } else {
        store Resets[netId, index, false] = Reset.everything
        store Resets[netId, index, true] = Reset.everything
    }
}

struct Rebase(netId, index, fromClient, destination) {
    if FromZero {
        delete Baselines[netId, index, fromClient]
    } else {
        store Baselines[netId, index, fromClient, Part.position] = destination
        store Resets[netId, index, fromClient] = Reset.teleport
    }
}

// ---- NetworkTransformUnreliable

// Its state is only ever the initial one. Changes are calls, which `pktool world` merges in the component SyncData.
struct NetworkTransformUnreliable(update, syncPosition, syncRotation, syncScale) @merge {
    if update.applied { let netId u32 = update.netId @key }
    if update.initial {
        if syncPosition { position Vector3 }
        if syncRotation { rotation Quaternion }
        if syncScale    { scale Vector3 }
    }
}

struct Axes(mask) @merge {
    if has(mask, 0) { x f32 }
    if has(mask, 1) { y f32 }
    if has(mask, 2) { z f32 }
}

struct SyncData(id) @merge {
    if alive(id) { let netId u32 = id @key }
    changed u8 @transient
    if changed & 7 != 0 { position Axes(changed) }
    if changed & 0x70 != 0 {
        if has(changed, 3) { rotation CompressedQuaternion } else { eulerAngles Axes(changed >> 4) }
    }
    if has(changed, 7) { scale Vector3 }
}

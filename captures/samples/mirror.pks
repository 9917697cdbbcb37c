// Arena, the game in mirror.pcap.
import mirror

protocol { port 17777; transport kcp2k; root Batch }

type Batch = mirror.BatchOf<Messages, Calls, Objects>

type String = mirror.String
type Int    = mirror.Int

type Team = u8
type Mood = Int   // a C# enum is sent as its underlying type

struct Item    { name String; count Int; weight f32 }
struct Loadout { primary Item; ammo u16 }

// ---- Messages

union Messages(id) {
    ChatMessage    Chat          = mirror.hash("Arena.ChatMessage")
    BlobMessage    Blob          = mirror.hash("Arena.BlobMessage")
    NumbersMessage Numbers       = mirror.hash("Arena.NumbersMessage")
    SamplerMessage Sampler       = mirror.hash("Arena.SamplerMessage")
    other          mirror.Opaque = default
}

struct Chat    { sender String; text String; team Team }
struct Blob    { id mirror.UInt; data mirror.Bytes }
struct Numbers { unsigned mirror.List<mirror.ULong>; signed mirror.List<mirror.Long> }

struct Sampler {
    flag mirror.Bool; u8 u8; i8 i8; letter mirror.Char; i16 i16; u16 u16
    i32 Int; u32 mirror.UInt; i64 mirror.Long; u64 mirror.ULong; f32 f32; f64 f64
    text String; empty String; none String
    some mirror.Nullable<i32>; nothing mirror.Nullable<i32>
    v2 mirror.Vector2; v3 mirror.Vector3; v4 mirror.Vector4; cell mirror.Vector2Int; voxel mirror.Vector3Int; q mirror.Quaternion
    color mirror.Color; color32 mirror.Color32; rect mirror.Rect; plane mirror.Plane; ray mirror.Ray; guid mirror.Guid; mood Mood
    bytes mirror.Bytes; noBytes mirror.Bytes; ints mirror.List<Int>; words mirror.List<String>; noWords mirror.List<String>
    item Item; loadout mirror.Nullable<Loadout>; noLoadout mirror.Nullable<Loadout>
    identity mirror.NetworkIdentity; noObject mirror.NetworkIdentity; behaviour mirror.NetworkBehaviour
}

// ---- Calls

func player(method) = mirror.hash("System.Void Arena.Player::" + method)

union Calls(hash) {
    CmdFire    Fire          = player("CmdFire(UnityEngine.Vector3,System.Int32)")
    CmdJump                  = player("CmdJump()")
    CmdLook    f32           = player("CmdLook(System.Single,Mirror.NetworkConnectionToClient)")
    CmdRename  String        = player("CmdRename(System.String)")
    RpcEmote   u8            = player("RpcEmote(System.Byte)")
    RpcHit     Hit           = player("RpcHit(System.UInt32,System.Int32,UnityEngine.Vector3)")
    TargetGift Gift          = player("TargetGift(Mirror.NetworkConnectionToClient,Arena.Item[],System.Boolean)")
    other      mirror.Opaque = default
}

struct Fire { aim mirror.Vector3; power Int }
struct Hit  { by mirror.UInt; damage Int; at mirror.Vector3 }
struct Gift { items mirror.List<Item>; rare mirror.Bool }

// ---- Objects

const mirror.OnlyHybrid = 0x1234ABCD00C10C4B   // the clock

struct Objects(update) {
    mask mirror.ComponentMask
    switch mirror.prefab(update) {
    case 0xA11CE001:
        NetworkTransformReliable mirror.Component<PlayerTransform>(update, mask, 0)
        Player                   mirror.Component<Player>(update, mask, 1)
        Inventory                mirror.Component<Inventory>(update, mask, 2)
    case 70000:
        Monster                  mirror.Component<Monster>(update, mask, 0)
        NetworkTransformReliable mirror.Component<MonsterTransform>(update, mask, 1)
    case 0x1234ABCD00C10C4B:   // in the scene
        Clock mirror.Component<Clock>(update, mask, 0)
    default:
        unknown mirror.Opaque
    }
}

type PlayerTransform(update)  = mirror.NetworkTransformReliable(update, 0.01, mirror.Rotation.compressed, mirror.Off)
type MonsterTransform(update) = mirror.NetworkTransformReliable(update, 0.01, mirror.Rotation.full, 0.01)

struct Player(update) @merge {
    if update.applied { let netId u32 = update.netId @key }
    objects  mirror.ObjectMask(update)
    dirty    mirror.VarMask(update)
    nickname mirror.SyncVar<String>(dirty, 0)
    health   mirror.SyncVar<Int>(dirty, 1)
    team     mirror.SyncVar<Team>(dirty, 2)
    speed    mirror.SyncVar<f32>(dirty, 3)
    alive    mirror.SyncVar<mirror.Bool>(dirty, 4)
    tint     mirror.SyncVar<mirror.Color32>(dirty, 5)
    score    mirror.SyncVar<mirror.Long>(dirty, 6)
    held     mirror.SyncVar<Item>(dirty, 7)
    target   mirror.SyncVar<u32>(dirty, 8)   // a NetworkIdentity's netId
}

struct Inventory(update) @merge {
    if update.applied { let netId u32 = update.netId @key }
    objects mirror.ObjectMask(update)
    items   mirror.SyncList<Item>(update, objects, 0)
    stats   mirror.SyncDictionary<String, Int>(update, objects, 1)
    badges  mirror.SyncSet<u16>(update, objects, 2)
    dirty   mirror.VarMask(update)
    gold    mirror.SyncVar<mirror.UInt>(dirty, 0)
}

// Each class that declares SyncVars has a mask, the base class first.
struct Monster(update) @merge {
    if update.applied { let netId u32 = update.netId @key }
    objects    mirror.ObjectMask(update)
    actorDirty mirror.VarMask(update)
    level      mirror.SyncVar<i16>(actorDirty, 0)
    dirty      mirror.VarMask(update)
    mood       mirror.SyncVar<Mood>(dirty, 1)
    story      mirror.SyncVar<String>(dirty, 2)
}

struct Clock(update) @merge {
    if update.applied { let netId u32 = update.netId @key }
    objects mirror.ObjectMask(update)
    dirty   mirror.VarMask(update)
    elapsed mirror.SyncVar<f64>(dirty, 0)
    round   mirror.SyncVar<u8>(dirty, 1)
}

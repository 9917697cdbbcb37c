// PurrNet 1.18.1, a networking library for Unity. Later releases pack integers differently.
//
// C#'s bool, integers, float and double are the built-in bool, uN, iN, f32 and f64, and a struct is
// its fields in order. Nothing is aligned.

protocol {
    port      5000
    transport litenetlib
    root      Message
}

// Type ids differ from build to build; the PurrHashes resource lists them. A negative one is unknown.
const RPCBatchId        = -1   // the batch of NetworkIdentityRPCHeader
const ChildRPCBatchId   = -2   // of NetworkModuleRPCHeader
const StaticRPCBatchId  = -3   // of StaticRPCHeader
const RPCPacketId       = -4
const ChildRPCPacketId  = -5
const StaticRPCPacketId = -6
const StringTypeId      = -7   // System.String's, to encode a delta from null to text

// ---- Numbers

// LEB128, zigzagged if signed. A reader stops after ten groups and keeps the bits that fit.
native PackedByte   u8
native PackedUShort u16
native PackedUInt   u32
native PackedULong  u64
native PackedSByte  i8
native PackedShort  i16
native PackedInt    i32
native PackedLong   i64

native Size u32              // the same with two bits in a group

native Half            f32   // binary16; a writer truncates toward zero
native CompressedFloat f32   // thousandths, as a PackedInt
native NormalizedFloat f32   // 1024ths from -1024 to 1023, zigzagged, after a u4 width

struct Enum<T> = value { value T }

type DateTime = i64   // ticks
type TimeSpan = i64

// ---- Text

type Char = u8

native String optional<string(i32, latin1)>   // a writer keeps the low byte of each UTF-16 unit

type StringUTF8 = optional<string(u31)>
type ByteData   = bytes(Size)

// ---- Unity's structs

struct Vector2    { x f32; y f32 }
struct Vector3    { y f32; x f32; z f32 }
struct Vector4    { x f32; y f32; z f32; w f32 }
struct Quaternion { x f32; y f32; z f32; w f32 }
struct Vector2Int { x i32; y i32 }
struct Vector3Int { x i32; y i32; z i32 }
struct Color32    { r u8; g u8; b u8; a u8 }
struct Rect       { x f32; y f32; width f32; height f32 }
struct Bounds     { center Vector3; size Vector3 }
struct Ray        { origin Vector3; direction Vector3 }

type Color = Color32

struct HalfVector2       { x Half; y Half }
struct HalfVector3       { x Half; y Half; z Half }
struct HalfVector4       { x Half; y Half; z Half; w Half }
struct HalfQuaternion    { x Half; y Half; z Half; w Half }
struct CompressedVector2 { x CompressedFloat; y CompressedFloat }
struct CompressedVector3 { x CompressedFloat; y CompressedFloat; z CompressedFloat }
struct PackedQuaternion  { x NormalizedFloat; y NormalizedFloat; z NormalizedFloat; w NormalizedFloat }

// ---- Collections and classes. A clear _exact means a subclass, which only Polymorphic reads.

type Nullable<T> = optional<T>

struct Array<T>   = items { items optional<[u31]T> }
struct List<T>    = items { _exact bool = true; items Array<T> }
struct HashSet<T> = items { _exact bool = true; items Array<T> }
struct Queue<T>   = items { _exact bool = true; items Array<T> }
struct Stack<T>   = items { _exact bool = true; items Array<T> }   // the top first

struct Dictionary<K, V> = entries { _exact bool = true; entries Array<Entry<K, V>> }
struct Entry<K, V> { key K; value V }

struct Class<T> = value { _exact bool = true; value SealedClass<T> }

struct SealedClass<T> = value {
    _null bool = !present(value)
    if !_null { value T }
}

// A class T or a subclass. Subclass(typeId) is the game's layout for each, without an exact bit.
struct Polymorphic<T, Subclass> {
    _exact bool = !present(typeId)
    if _exact {
        value SealedClass<T>
    } else {
        typeId   PackedUInt
        subclass Subclass(typeId)
    }
}

// ---- Deltas

// What DeltaPacker writes, against the baseline.
type Delta<T> = DeltaPacked<T>(StringTypeId)

native DeltaPacked<T>(stringTypeId) T

// ---- RPCs

struct PlayerID  { id PackedULong; isBot bool }   // 0 is the server
struct NetworkID { scope PlayerID; id PackedULong }
struct SceneID = id { id Size }

struct NetworkIdentityRPCHeader {
    networkId NetworkID
    sceneId   SceneID
    senderId  PlayerID
    targetId  Nullable<PlayerID>
    rpcId     Size
}

struct NetworkModuleRPCHeader {
    networkId NetworkID
    sceneId   SceneID
    senderId  PlayerID
    targetId  Nullable<PlayerID>
    rpcId     Size
    childId   Size
}

struct StaticRPCHeader {
    typeHash PackedUInt
    rpcId    Size
    senderId PlayerID
    targetId Nullable<PlayerID>
}

// What only the game knows. Its own types for arguments are given the header: Args(header).
type Bytes = bytes(...)

struct RPCOf<H, Args> {
    header H
    data   sized<Args(header)>(Size) @recover
}

type RPCPacket       = RPCOf<NetworkIdentityRPCHeader, Bytes>
type ChildRPCPacket  = RPCOf<NetworkModuleRPCHeader, Bytes>
type StaticRPCPacket = RPCOf<StaticRPCHeader, Bytes>
type RPCBatch<H>     = RPCBatchOf<H, Bytes>

struct RPCBatchOf<H, Args> = calls {
    _count Size = len(calls)
    _exact bool = true
    calls  sized<[_count]BatchedRPC<H, Args>>(Size)
}

struct BatchedRPC<H, Args> {
    header Delta<H> from $previous.header   // the first is a change from zeros
    data   sized<Args(header)>(Size) @recover
}

// ---- Messages

struct Message = message { message MessageOf<Bytes, Bytes, Bytes, Bytes> }

// A game gives the arguments of the three kinds of RPC, and Other(typeId) for its other messages.
struct MessageOf<Args, ChildArgs, StaticArgs, Other> {
    typeId PackedUInt
    switch typeId {
    case RPCBatchId:        body RPCBatchOf<NetworkIdentityRPCHeader, Args>
    case ChildRPCBatchId:   body RPCBatchOf<NetworkModuleRPCHeader, ChildArgs>
    case StaticRPCBatchId:  body RPCBatchOf<StaticRPCHeader, StaticArgs>
    case RPCPacketId:       body RPCOf<NetworkIdentityRPCHeader, Args>
    case ChildRPCPacketId:  body RPCOf<NetworkModuleRPCHeader, ChildArgs>
    case StaticRPCPacketId: body RPCOf<StaticRPCHeader, StaticArgs>
    default:                body Other(typeId)
    }
}

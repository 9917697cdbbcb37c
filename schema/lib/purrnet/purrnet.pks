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

// A packed number is groups of bits, low ones first, each followed by a bit that says whether another is sent.
// A reader takes at most ten groups of seven bits, or sixteen of two for a Size, and keeps the bits that fit.
func group(v, bits)          = v < 1 << bits ? v : low(v, bits) | 1 << bits
func join(first, rest, bits) = low(first, bits) | low(rest, 64 - bits) << bits
func low(n, bits)            = n & (1 << bits - 1)

struct Group<Rest>(bits) = v {
    _first uint(bits + 1) @write(group(v, bits))
    if _first < 1 << bits {
        let v u64 = _first
    } else {
        _rest Rest(bits) @write(v >> bits)
        let v u64 = join(_first, _rest, bits)
    }
}

struct LastGroup(bits) = v { v uint(bits); _ bool }

type Seven<Rest>(bits) = Group<Group<Group<Group<Group<Group<Group<Rest>>>>>>>(bits)

struct PackedByte   = v { _n PackedUInt @write(v); let v u8 = u8(_n) }
struct PackedUShort = v { _n PackedUInt @write(v); let v u16 = u16(_n) }

// PackedUInt, PackedULong and Size fill every header, so they read their first group themselves, which is faster.
struct PackedUInt = v {
    _first u8 @write(group(v, 7))
    if _first < 0x80 {
        let v u32 = _first
    } else {
        _rest Group<Seven<LastGroup>>(7) @write(v >> 7)
        let v u32 = u32(join(_first, _rest, 7))
    }
}

struct PackedULong = v {
    _first u8 @write(group(v, 7))
    if _first < 0x80 {
        let v u64 = _first
    } else {
        _rest Group<Seven<LastGroup>>(7) @write(v >> 7)
        let v u64 = join(_first, _rest, 7)
    }
}

// Zigzag numbers 0, -1, 1, -2 as 0, 1, 2, 3.
func zigzag(v)   = v < 0 ? ^v << 1 | 1 : v << 1
func unzigzag(n) = n >> 1 ^ -(n & 1)

struct PackedSByte = v { _n PackedUInt @write(zigzag(v)); let v i8 = unzigzag(u8(_n)) }
struct PackedShort = v { _n PackedUInt @write(zigzag(v)); let v i16 = unzigzag(u16(_n)) }
struct PackedInt   = v { _n PackedUInt @write(zigzag(v)); let v i32 = unzigzag(_n) }
struct PackedLong  = v { _n PackedULong @write(zigzag(v)); let v i64 = unzigzag(_n) }

struct Size = v {
    _first u3 @write(group(v, 2))
    if _first < 4 {
        let v u32 = _first
    } else {
        _rest Seven<Seven<LastGroup>>(2) @write(v >> 2)
        let v u32 = join(_first, _rest, 2)
    }
}

// Half is an f16 that a writer truncates toward zero.
struct Half = v {
    _bits u16 @write(f32bits(v) >> 31 << 15 | narrow(f32bits(v) & 0x7fffffff))
    let _wide = _bits >> 15 << 31 | _bits & 0x7fff << 13
    let v f32 = _bits & 0x7c00 == 0x7c00 ? f32frombits(_wide | 0x7f800000) : f32frombits(_wide) * 0x1p112
}

// narrow gives the bits of a half for those of an f32 without its sign.
func narrow(n) = n > 0x7f800000 ? 0x7c00 | max(n >> 13 & 0x3ff, 1)   // a NaN keeps the top of its payload
    : n >= 0x38800000 ? min((n - 0x38000000) >> 13, 0x7c00)   // from 65536 it is infinite
    : floor(f32frombits(n) * 0x1p24)                          // below 2^-14 a half counts steps of 2^-24

// Thousandths, in f32 arithmetic. The largest codes read as 2^31 of them, the nearest f32, which is written as one less.
struct CompressedFloat = v {
    _code PackedInt @write(thousandths(v) - u8(thousandths(v) == 1 << 31))
    let v f32 = f32(_code) * f32(0.001)
}

func thousandths(v) = round(f32(f32(v) / f32(0.001)))

// 1024ths. A writer clamps, so 1 is sent as 1023 of them.
struct NormalizedFloat = v {
    _width u4           @write(bitlen(zigzag(normalized(v))))
    _code  uint(_width) @write(zigzag(normalized(v)))
    let _steps int(-1024, 1023) = unzigzag(_code)
    let v      f32              = _steps / 1024.0
}

func normalized(v) = round(min(max(f32(v) * 1024, -1024), 1023))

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

// Unity's Netcode for GameObjects 2.x in client-server mode, over Unity Transport 2.x.
// A game plugs in its own types with `root unity.Batch<Args, Variables>`: see Batch below.

protocol {
    transport utp
    port      7777
    root      Batch<Unknown, Unknown>
}

// ---- Values

struct Bool = v { _byte u8 @write(u8(v)); let v bool = _byte != 0 }

// The low bits of a packed integer's first byte count its bytes. In the longest form that byte holds nothing else.
// The typed let refuses a count that no form has.
func packedSize(v, sizeBits, longest) = min((bitlen(v) + sizeBits + 7) / 8, longest)

struct PackedU16 = v {
    _size u2 @write(packedSize(v, 2, 3))
    switch _size {
    case 1:  v u6
    case 2:  v u14
    default: let _bytes int(1, 3) = _size; _ u6; v u16
    }
}

struct PackedU32 = v {
    _size u3 @write(packedSize(v, 3, 5))
    switch _size {
    case 1:  v u5
    case 2:  v u13
    case 3:  v u21
    case 4:  v u29
    default: let _bytes int(1, 5) = _size; _ u5; v u32
    }
}

struct PackedU64 = v {
    _size u4 @write(packedSize(v, 4, 9))
    switch _size {
    case 1:  v u4
    case 2:  v u12
    case 3:  v u20
    case 4:  v u28
    case 5:  v u36
    case 6:  v u44
    case 7:  v u52
    case 8:  v u60
    default: let _bytes int(1, 9) = _size; _ u4; v u64
    }
}

// Zigzag numbers 0, -1, 1, -2 as 0, 1, 2, 3.
func zigzag(v)   = v < 0 ? ^v << 1 | 1 : v << 1
func unzigzag(n) = n >> 1 ^ -(n & 1)

struct PackedI16 = v { _code PackedU16 @write(zigzag(v)); let v i16 = unzigzag(_code) }
struct PackedI32 = v { _code PackedU32 @write(zigzag(v)); let v i32 = unzigzag(_code) }
struct PackedI64 = v { _code PackedU64 @write(zigzag(v)); let v i64 = unzigzag(_code) }
struct PackedF32 = v { _bits PackedU32 @write(f32bits(v)); let v f32 = f32frombits(_bits) }
struct PackedF64 = v { _bits PackedU64 @write(f64bits(v)); let v f64 = f64frombits(_bits) }

// Half is an f16 whose ties round away from zero.
struct Half = v {
    _fits peek<f16> @write(f32(v))   // refuses a number that is too large
    _bits u16       @write(f32bits(v) >> 31 << 15 | narrow(f32bits(v) & 0x7fffffff))
    let _wide = _bits >> 15 << 31 | _bits & 0x7fff << 13
    let v f32 = _bits & 0x7c00 == 0x7c00 ? f32frombits(_wide | 0x7f800000) : f32frombits(_wide) * 0x1p112
}

// narrow gives the bits of a half for those of an f32 without its sign.
func narrow(n) = n > 0x7f800000 ? 0x7c00 | max(n >> 13 & 0x3ff, 1)   // a NaN keeps the top of its payload
    : n == 0x7f800000 ? 0x7c00
    : n >= 0x38800000 ? (n - 0x38000000 + 0x1000) >> 13
    : floor(f32frombits(n) * 0x1p24 + 0.5)   // below 2^-14 a half counts steps of 2^-24

native CompressedQuaternion Quaternion   // the smallest three components, in 32 bits

type String      = string(u32, utf16)
type FixedString = string(u32)
type Bytes       = bytes(u32)
native OneByteString string(u32, latin1)   // the low byte of each UTF-16 unit
native PackedString string(u32)            // a PackedU32 count, and each UTF-16 unit as a PackedU16

struct Vector2     { x f32; y f32 }
struct Vector3     { x f32; y f32; z f32 }
struct Vector4     { x f32; y f32; z f32; w f32 }
struct Quaternion  { x f32; y f32; z f32; w f32 }
struct HalfVector3 { x Half; y Half; z Half }
struct HalfVector4 { x Half; y Half; z Half; w Half }
struct Color       { r f32; g f32; b f32; a f32 }
struct Color32     { r u8; g u8; b u8; a u8 }

// NotNull is how an RPC sends an argument of a reference type: a string, an array or a class.
struct NotNull<T> = value { _notNull Bool = present(value); if _notNull { value T } }

// ---- Collections. A type argument names the wire form: C#'s List<int> is List<PackedI32>, and int[] is Array<i32>.

type Array<T> = [u32]T

struct NativeArray<T, D> = items { items [u32]T }   // D is the form of an item in a sparse delta
struct NetworkList<T>    = items { items [u16]T }
struct List<T>           = items { _isNull Bool = !present(items); if !_isNull { items [PackedI32]T } }
struct HashSet<T>        = items { _isNull Bool = !present(items); if !_isNull { items [i32]T } }
struct Dictionary<K, V>  = items { _isNull Bool = !present(items); if !_isNull { items [i32]Pair<K, V> } }
struct Pair<K, V> { key K; value V }

// Delta is a change to a NetworkVariable, shown as the new value. The collections and FixedString may send
// only what differs from the baseline; any other type is sent whole.
native Delta<T> T

// The delta of a NetworkList is a log of these.
enum ListOperation u8 { append, insert, remove, removeAt, set, clear, full }

// Unity's Netcode for GameObjects 2.x in client-server mode, over Unity Transport 2.x.
// A game plugs in its own types with `root unity.Batch<Args, Variables>`: see Batch below.

protocol {
    transport utp
    port      7777
    root      Batch<Unknown, Unknown>
}

// ---- Values

native Bool bool    // a byte; all but 0 read as true

// The low bits of a packed integer's first byte count its bytes. Signed ones are zigzagged, and floats packed as their bits.
native PackedU16 u16
native PackedU32 u32
native PackedU64 u64
native PackedI16 i16
native PackedI32 i32
native PackedI64 i64
native PackedF32 f32
native PackedF64 f64

native Half f32                         // IEEE binary16, but ties round away from zero
native CompressedQuaternion Quaternion  // the smallest three components, in 32 bits

type String      = string(u32, utf16)
type FixedString = string(u32)
type Bytes       = bytes(u32)
native OneByteString string(u32, latin1) // the low byte of each UTF-16 unit
native PackedString string(u32)         // a PackedU32 count, and each UTF-16 unit as a PackedU16

struct Vector2 { x f32; y f32 }
struct Vector3 { x f32; y f32; z f32 }
struct Vector4 { x f32; y f32; z f32; w f32 }
struct Quaternion { x f32; y f32; z f32; w f32 }
struct HalfVector3 { x Half; y Half; z Half }
struct HalfVector4 { x Half; y Half; z Half; w Half }
struct Color { r f32; g f32; b f32; a f32 }
struct Color32 { r u8; g u8; b u8; a u8 }

// NotNull is how an RPC sends an argument of a reference type: a string, an array or a class.
struct NotNull<T> = value { _notNull Bool = present(value); if _notNull { value T } }

// ---- Collections. A type argument names the wire form: C#'s List<int> is List<PackedI32>, and int[] is Array<i32>.

type Array<T> = [u32]T

struct NativeArray<T, D> = items { items [u32]T }   // D is the form of an item in a sparse delta
struct NetworkList<T> = items { items [u16]T }
struct List<T> = items { _isNull Bool = !present(items); if !_isNull { items [PackedI32]T } }
struct HashSet<T> = items { _isNull Bool = !present(items); if !_isNull { items [i32]T } }
struct Dictionary<K, V> = items { _isNull Bool = !present(items); if !_isNull { items [i32]Pair<K, V> } }
struct Pair<K, V> { key K; value V }

// Delta is a change to a NetworkVariable, shown as the new value. The collections and FixedString may send
// only what differs from the baseline; any other type is sent whole.
native Delta<T> T

// The delta of a NetworkList is a log of these.
enum ListOperation u8 { append, insert, remove, removeAt, set, clear, full }

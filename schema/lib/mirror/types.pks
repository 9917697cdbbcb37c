// ---- Values

// Not LEB128: the first byte is the value, or says how many bytes follow.
struct VarUInt = v {
    _first u8 @write(v <= 240 ? v : v <= 2287 ? 241 + (v - 240) / 256 : v <= 67823 ? 249 : 247 + (bitlen(v) + 7) / 8)
    if _first <= 240 {
        let v u64 = _first
    } else if _first <= 248 {
        _low u8 @write((v - 240) & 255)
        let v u64 = 240 + 256 * (_first - 241) + _low
    } else if _first == 249 {
        _rest u16be @write(v - 2288)
        let v u64 = 2288 + _rest
    } else {
        _whole uint(8 * (_first - 247)) @write(v)
        let v u64 = _whole
    }
}

func zigzag(v)   = v < 0 ? 2 * ^v + 1 : 2 * v
func unzigzag(n) = n & 1 == 0 ? n >> 1 : ^(n >> 1)

// C#'s integers as generated code sends them. WriteInt and its like, called by hand, send i32, u32, i64 and u64.
const Varints = Version >= 900100
struct Int   = v { if Varints { _n VarUInt @write(zigzag(v)); let v i32 = unzigzag(_n) } else { v i32 } }
struct Long  = v { if Varints { _n VarUInt @write(zigzag(v)); let v i64 = unzigzag(_n) } else { v i64 } }
struct UInt  = v { if Varints { _n VarUInt @write(v); let v u32 = _n } else { v u32 } }
struct ULong = v { if Varints { v VarUInt } else { v u64 } }

struct Bool = v { _byte u8 @write(u8(v)); let v bool = _byte != 0 }
type Char = u16

// One more than a number of items, or 0 for null.
struct Count = n { if Version >= 900001 { n VarUInt } else { n u32 } }

struct String = text {
    _count u16 @write(present(text) ? len(text) + 1 : 0)
    if _count > 0 { text string(_count - 1) }
}

struct Bytes = data {
    _count Count @write(present(data) ? len(data) + 1 : 0)
    if _count > 0 { data bytes(_count - 1) }
}

// Also an array and a HashSet.
struct List<T> = items {
    if Version >= 891403 {
        _count Count @write(present(items) ? len(items) + 1 : 0)
        if _count > 0 { items [_count - 1]T }
    } else {
        _length i32 @write(present(items) ? len(items) : -1)
        if _length >= 0 { items [_length]T }
    }
}

// A class, whose fields are T, or a nullable built-in type. An int? holds a fixed-width i32.
struct Nullable<T> = value {
    _has Bool @write(present(value))
    if _has { value T }
}

struct Vector2    { x f32; y f32 }
struct Vector3    { x f32; y f32; z f32 }
struct Vector4    { x f32; y f32; z f32; w f32 }
struct Quaternion { x f32; y f32; z f32; w f32 }
struct Vector2Int { x i32; y i32 }
struct Vector3Int { x i32; y i32; z i32 }
struct Color      { r f32; g f32; b f32; a f32 }
struct Color32    { r u8; g u8; b u8; a u8 }
struct Rect       { position Vector2; size Vector2 }
struct Plane      { normal Vector3; distance f32 }
struct Ray        { origin Vector3; direction Vector3 }

// Also a GameObject. A SyncVar of either is the u32 itself, with 0 for none.
struct NetworkIdentity = netId {
    _id u32 @write(netId ?? 0)
    if _id != 0 { let netId u32 = _id }
}

struct NetworkBehaviour = behaviour {
    _id peek<u32> @write(present(behaviour) ? behaviour.netId : 0)
    if _id != 0 { behaviour BehaviourId } else { _ u32 }
}
struct BehaviourId { netId u32; check netId != 0; componentIndex u8 }

const HexDigits = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "a", "b", "c", "d", "e", "f"]
func hex2(n)       = HexDigits[n >> 4 & 15] + HexDigits[n & 15]
func hex4(n)       = hex2(n >> 8) + hex2(n)
func digit(c)      = (c > 57 ? c + 9 : c) & 15
func unhex4(s, at) = digit(s[at]) << 12 | digit(s[at + 1]) << 8 | digit(s[at + 2]) << 4 | digit(s[at + 3])

// As .NET prints it, in lowercase.
struct Guid = text {
    _a u32   @write(unhex4(text, 0) << 16 | unhex4(text, 4))
    _b u16   @write(unhex4(text, 9))
    _c u16   @write(unhex4(text, 14))
    _d u16be @write(unhex4(text, 19))
    _e u48be @write(unhex4(text, 24) << 32 | unhex4(text, 28) << 16 | unhex4(text, 32))
    let text string(36) = hex4(_a >> 16) + hex4(_a) + "-" + hex4(_b) + "-" + hex4(_c) + "-" + hex4(_d) + "-" + hex4(_e >> 32) + hex4(_e >> 16) + hex4(_e)
}

// Smallest three, in the float32 steps of Mirror's reader. Encoding uses only the code.
const QuaternionLimit = f32(0.707107)
func smallest(code) = f32(f32(f32((code & 1023) / 1023.0) * 2 * QuaternionLimit) - QuaternionLimit)
func square(x)      = f32(x * x)

struct CompressedQuaternion @merge {
    code u32 @transient
    let _largest = code >> 30
    let _a = smallest(code >> 20); let _b = smallest(code >> 10); let _c = smallest(code)
    let _left = f32(f32(f32(1 - square(_a)) - square(_b)) - square(_c))
    if _left < 0 {   // no writer sends this, and the reader takes it for no rotation
        let x f32 = 0; let y f32 = 0; let z f32 = 0; let w f32 = 1
    } else {
        let _d      = f32(sqrt(_left))
        let _x      = _largest == 0 ? _d : _a
        let _y      = _largest == 0 ? _a : _largest == 1 ? _d : _b
        let _z      = _largest <= 1 ? _b : _largest == 2 ? _d : _c
        let _w      = _largest == 3 ? _d : _c
        let _length = f32(sqrt(f32(f32(f32(square(_x) + square(_y)) + square(_z)) + square(_w))))
        let x f32 = f32(_x / _length); let y f32 = f32(_y / _length); let z f32 = f32(_z / _length); let w f32 = f32(_w / _length)
    }
}

// Godot 3's high-level multiplayer over ENet, as of 3.2.3. Godot 4 has another format.

protocol {
    transport enet
    root      Message
}

// ---- Messages

enum PeerEvent u32 { joined, left }

enum Kind u8 { rpc, rset, simplify_path, confirm_path, raw }

// Each sender numbers its own paths, and the server forwards the messages of several senders.
table Paths [i32, u32]cstring @capture

struct Message {
    if ($channel ?? 1) == 0 {
        event PeerEvent
        peer  i32
    } else {
        from_peer i32
        to_peer   i32   // 0 is everyone, and -n everyone but n
        kind      Kind
        switch kind {
        case rpc, rset:
            _byId HasPathId = present(path_id)
            if _byId {
                path_id u32
                check path_id < 1 << 31
            } else {
                _offset   u31  = offset(path) - offset(kind)
                _trailing bool = true
            }
            name cstring
            if kind == rpc {
                args [u8]Variant
            } else {
                args [1]Variant
            }
            if !_byId {
                path cstring
            } else if present(Paths[from_peer, path_id]) {
                let path = Paths[from_peer, path_id]
            }
        case simplify_path:
            path_id u32
            path    cstring
            store Paths[from_peer, path_id] = path
        case confirm_path:
            path cstring
        case raw:
            data bytes(...)
        }
    }
}

// HasPathId takes no bits. It says whether the top bit of the next u32 is clear.
native HasPathId bool

// ---- Variants

enum Type u8 {
    Nil, bool, int, float, String, Vector2, Rect2, Vector3, Transform2D, Plane, Quat, AABB, Basis, Transform,
    Color, NodePath, RID, Object, Dictionary, Array, PoolByteArray, PoolIntArray, PoolRealArray,
    PoolStringArray, PoolVector2Array, PoolVector3Array, PoolColorArray,
}

struct Variant {
    type Type
    _    u8
    switch type {
    case int:   value Int
    case float: value Float
    case Object:
        _byId bool = present(value)
        _     u15
        if _byId {
            value u64   // the instance id
        } else {
            class String   // empty for null
            if class != "" { properties [u32]Property }
        }
    default:
        _ u16
        switch type {
        case Nil, RID:         value Null
        case bool:             value Bool
        case String:           value String
        case Vector2:          value Vector2
        case Rect2:            value Rect2
        case Vector3:          value Vector3
        case Transform2D:      value Transform2D
        case Plane:            value Plane
        case Quat:             value Quat
        case AABB:             value AABB
        case Basis:            value Basis
        case Transform:        value Transform
        case Color:            value Color
        case NodePath:         value NodePath
        case Dictionary:       value Collection<Entry>
        case Array:            value Collection<Variant>
        case PoolByteArray:    value PoolByteArray
        case PoolIntArray:     value [u32]i32
        case PoolRealArray:    value [u32]f32
        case PoolStringArray:  value [u32]TerminatedString
        case PoolVector2Array: value [u32]Vector2
        case PoolVector3Array: value [u32]Vector3
        case PoolColorArray:   value [u32]Color
        }
    }
}

// Int and Float start with the upper half of the Variant's header, which says whether 32 or 64 bits follow.
// They are written in 32 bits if those keep the value.
struct Int = v {
    _wide bool @write(v != i32(v))
    _     u15
    if _wide { v i64 } else { v i32 }
}

struct Float = v {
    _wide bool @write(!(f32(v) <= v && f32(v) >= v))   // unlike !=, which compares bits here, this holds for every NaN
    _     u15
    if _wide {
        v f64
    } else {
        _narrow f32 @write(v)
        let v f64 = _narrow * 1   // a signalling NaN turns quiet, as when C++ widens it
    }
}

// Basis lies on the wire by rows, and is shown by columns, which are a script's axes.
native Basis Axes

// NodePath lies on the wire as its names and subnames, and is shown as a script writes it: "/root/Gun:position:x".
native NodePath string(u32)

struct Null = nothing { if false { nothing u8 } }

struct Bool = value { value bool; _ u31 }

struct String = text { _n u32 = len(text); text string(_n); pad(4, text) }

struct TerminatedString = text { _n u32 = len(text) + 1; text string(_n - 1); _zero u8 = 0; pad(4, text) }

struct PoolByteArray = data { _n u32 = len(data); data bytes(_n); pad(4, data) }

struct Collection<T> = items { _n u31 = len(items); _ bool; items [_n]T }

struct Entry    { key Variant; value Variant }
struct Property { name String; value Variant }

struct Vector2     { x f32; y f32 }
struct Vector3     { x f32; y f32; z f32 }
struct Quat        { x f32; y f32; z f32; w f32 }
struct Color       { r f32; g f32; b f32; a f32 }
struct Rect2       { position Vector2; size Vector2 }
struct AABB        { position Vector3; size Vector3 }
struct Plane       { normal Vector3; d f32 }
struct Axes        { x Vector3; y Vector3; z Vector3 }
struct Transform2D { x Vector2; y Vector2; origin Vector2 }
struct Transform   { basis Basis; origin Vector3 }

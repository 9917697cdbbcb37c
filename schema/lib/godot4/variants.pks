// ---- Variants

enum Type u6 {
    Nil, bool, int, float, String, Vector2, Vector2i, Rect2, Rect2i, Vector3, Vector3i, Transform2D, Vector4, Vector4i,
    Plane, Quaternion, AABB, Basis, Transform3D, Projection, Color, StringName, NodePath, RID, Object, Callable, Signal,
    Dictionary, Array, PackedByteArray, PackedInt32Array, PackedInt64Array, PackedFloat32Array, PackedFloat64Array,
    PackedStringArray, PackedVector2Array, PackedVector3Array, PackedColorArray, PackedVector4Array,
}

type Variant = Value(Form.full)      // as var_to_bytes() writes it
type Compact = Value(Form.compact)   // as messages carry it: a bool or an int is shorter

enum Form u2 { full, compact, bare }   // the last is a PackedByteArray's bytes alone

struct Value(form) {
    if form == Form.bare {
        let type Type = Type.PackedByteArray
        value bytes(...)
    } else {
        type Type
        if form == Form.compact && type == Type.bool {
            _ u1; value bool
        } else if form == Form.compact && type == Type.int {
            value CompactInt
        } else {
            _high u2 = 0
            _     u8
            switch type {
            case int:   value Int
            case float: value Float
            case Object:
                _byId bool @write(!(whole ?? false))
                _     u15
                if _byId { value u64 } else { let whole bool = true; value Object }
            case Array:
                _element u2 = present(element_type) ? tag(element_type) : 0
                _        u14
                if _element != 0 { element_type ItemType(_element) }
                value Collection<Variant>
            case Dictionary:
                _key   u2 = present(key_type) ? tag(key_type) : 0
                _value u2 = present(value_type) ? tag(value_type) : 0
                _      u12
                if _key != 0   { key_type ItemType(_key) }
                if _value != 0 { value_type ItemType(_value) }
                value Collection<Pair>
            case Vector2, Vector3, Vector4, Rect2, AABB, Plane, Quaternion, Transform2D, Basis, Transform3D, Projection, PackedVector2Array, PackedVector3Array, PackedVector4Array:
                _double bool @write(double ?? false)
                _       u15
                if _double { let double bool = true; value Reals<f64>(type) } else { value Reals<f32>(type) }
            default:
                _ u16
                switch type {
                case Nil, Callable:      value Null
                case bool:               value Bool
                case String, StringName: value String
                case Vector2i:           value Vector2<i32>
                case Vector3i:           value Vector3<i32>
                case Vector4i:           value Vector4<i32>
                case Rect2i:             value Box<Vector2<i32>>
                case Color:              value Color
                case NodePath:           value NodePath
                case RID:                value u64
                case Signal:             value Signal
                case PackedByteArray:    value PackedByteArray
                case PackedInt32Array:   value [u32]i32
                case PackedInt64Array:   value [u32]i64
                case PackedFloat32Array: value [u32]f32
                case PackedFloat64Array: value [u32]f64
                case PackedStringArray:  value [u32]TerminatedString
                case PackedColorArray:   value [u32]Color
                }
            }
        }
    }
}

// The types whose numbers are f64 in a double-precision build of the engine.
struct Reals<R>(type) = v {
    switch type {
    case Type.Vector2:                  v Vector2<R>
    case Type.Vector3:                  v Vector3<R>
    case Type.Vector4, Type.Quaternion: v Vector4<R>
    case Type.Rect2:                    v Box<Vector2<R>>
    case Type.AABB:                     v Box<Vector3<R>>
    case Type.Plane:                    v Plane<R>
    case Type.Transform2D:              v Transform2D<R>
    case Type.Basis:                    v Basis<R>
    case Type.Transform3D:              v Transform3D<R>
    case Type.Projection:               v Vector4<Vector4<R>>
    case Type.PackedVector2Array:       v [u32]Vector2<R>
    case Type.PackedVector3Array:       v [u32]Vector3<R>
    case Type.PackedVector4Array:       v [u32]Vector4<R>
    }
}

// Numbers start with the rest of the Variant's header, which gives their width. The narrowest that keeps the value is written.
struct CompactInt = v {
    _width u2 @write(v == i8(v) ? 0 : v == i16(v) ? 1 : v == i32(v) ? 2 : 3)
    switch _width {
    case 0: v i8
    case 1: v i16
    case 2: v i32
    case 3: v i64
    }
}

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
struct Basis<R> {
    _xx R @write(x.x); _yx R @write(y.x); _zx R @write(z.x)
    _xy R @write(x.y); _yy R @write(y.y); _zy R @write(z.y)
    _xz R @write(x.z); _yz R @write(y.z); _zz R @write(z.z)
    x Axis<R>(_xx, _xy, _xz)
    y Axis<R>(_yx, _yy, _yz)
    z Axis<R>(_zx, _zy, _zz)
}
struct Axis<R>(a, b, c) { let x R = a; let y R = b; let z R = c }

// NodePath lies on the wire as its names and subnames, and is shown as a script writes it: "/root/Gun:position:x".
struct NodePath = text {
    _names    u31  @write(namesOf(text) == "" ? 0 : count(namesOf(text), "/") + 1)
    _split    bool = true
    _subnames u32  @write(count(text, ":"))
    _absolute Bool @write(index(text, "/") == 0)
    if _names > 0    { _head Joined(_names, "/") @write(namesOf(text)) }
    if _subnames > 0 { _tail Joined(_subnames, ":") @write(after(text, ":")) }
    let text string(u32) = (_absolute ? "/" : "") + (_head ?? "") + (_subnames > 0 ? ":" + _tail : "")
}

const MaxNames = 100   // each is a level of nesting

struct Joined(n, separator) = text {
    check n <= MaxNames
    _first String @write(before(text, separator))
    if n > 1 && n <= MaxNames { _rest Joined(n - 1, separator) @write(after(text, separator)) }
    let text string(u32) = present(_rest) ? _first + separator + _rest : _first
}

func before(s, mark) = contains(s, mark) ? slice(s, 0, index(s, mark)) : s
func after(s, mark)  = slice(s, index(s, mark) + 1, len(s))
func namesOf(path)   = before(index(path, "/") == 0 ? after(path, "/") : path, ":")

union ItemType(kind) { builtin BuiltinType = 1; class String; script String }
struct BuiltinType = type { type Type; _high u26 = 0 }

struct Null = nothing { if false { nothing u8 } }

struct Bool = value { value bool; _ u31 }

struct String = text { _n u32 = len(text); text string(_n); pad(4, text) }

struct TerminatedString = text { _n u32 = len(text) + 1; text string(_n - 1); _zero u8 = 0; pad(4, text) }

struct PackedByteArray = data { _n u32 = len(data); data bytes(_n); pad(4, data) }

struct Collection<T> = items { _n u31 = len(items); _ bool; items [_n]T }

struct Pair     { key Variant; value Variant }
struct Object   { class String; if class != "" { properties [u32]Property } }
struct Property { name String; value Variant }
struct Signal   { name String; object u64 }

struct Vector2<T>     { x T; y T }
struct Vector3<T>     { x T; y T; z T }
struct Vector4<T>     { x T; y T; z T; w T }
struct Color          { r f32; g f32; b f32; a f32 }
struct Box<V>         { position V; size V }
struct Plane<R>       { normal Vector3<R>; d R }
struct Transform2D<R> { x Vector2<R>; y Vector2<R>; origin Vector2<R> }
struct Transform3D<R> { basis Basis<R>; origin Vector3<R> }

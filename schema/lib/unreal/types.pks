// Unreal Engine's bit streams and packets, with classic replication (not Iris). Nothing is aligned.

protocol {
    port 7777
    mtu  1024
    root Packet
}

// What the packets do not say.
const NetVersion       = 30     // the engine's: 11 is UE 4.23, and 30 is UE 5.1
const HandshakeVersion = 0      // -1 for UE 4.18. From 3, which is UE 5.1, packets have a session and a client id
const MagicBits        = 0      // the game's magic value before every packet, 0 to 32 bits
const MaxPacket        = 1024   // bytes; it sets the width of a bunch's size
const MaxSequence      = 1024   // of reliable bunches
const ControlMessages  = true   // false leaves the control channel's bunches as bytes

// ---- Pieces

// T if it is sent, and else null.
struct When<T>(sent) = value { if sent { value T } }

// A bit if it is sent, and else false.
struct Flag(sent) = value { if sent { value bool } else { value Unsent = false } }

native Unsent bool

// n bits, as hex that is filled up with zeros.
native Bits(n) bytes((n + 7) / 8)

// ---- Numbers and text

native Int(max) int(0, max - 1)   // SerializeInt: low bits first, for as long as one more could fit under max

// SerializeIntPacked: seven bits a byte, low ones first, above a bit that says whether another follows.
// A reader stops after five bytes and keeps the bits that fit.
struct IntPacked = v {
    _a u8 @write(packedByte(v))
    if _a & 1 == 0 {
        let v u32 = _a >> 1
    } else {
        _b u8 @write(packedByte(v >> 7))
        if _b & 1 == 1 {
            _c u8 @write(packedByte(v >> 14))
            if _c & 1 == 1 {
                _d u8 @write(packedByte(v >> 21))
                if _d & 1 == 1 { _e u8 @write(packedByte(v >> 28)) }
            }
        }
        let v u32 = u32(_a >> 1 | _b >> 1 << 7 | (_c ?? 0) >> 1 << 14 | (_d ?? 0) >> 1 << 21 | (_e ?? 0) >> 1 << 28)
    }
}

func packedByte(n) = n & 0x7f << 1 | u8(n > 0x7f)

struct Bool32 = value { value bool; _high u31 = 0 }

// A writer truncates and clamps.
struct ClampedByte = v { _byte u8 @write(floor(min(max(v, 0), 255))); let v f64 = _byte }

native FixedFloat(max, bits) f32

// FString: a count that includes the final zero, negative for UTF-16.
native String string(i32)

struct WideString = text { _count i32 = -len(text); text string(-_count, utf16) }

type Name = NameAt(NetVersion)

struct NameAt(nv) {
    _builtin bool = present(index)
    if !_builtin {
        text   String
        number i32
    } else if nv < 6 {
        index u32
    } else {
        index IntPacked
    }
}

// ---- Vectors and rotators

struct Vector3f { x f32; y f32; z f32 }
struct Vector3d { x f64; y f64; z f64 }

native PackedVector(scale, maxBits) Vector3d   // the UE4 layout
native QuantizedVector(scale) Vector3d         // the layout from UE 5.1

struct VectorNormal { x FixedFloat(1, 16); y FixedFloat(1, 16); z FixedFloat(1, 16) }

native NonZero<V> optional<V>   // a writer sends the zero vector as null

// The engine's vectors, in the layout of NetVersion.
struct Vector = v { if NetVersion < 23 { v Vector3f } else { v Vector3d } }

type NetQuantize       = QuantizedAt(NetVersion, 1, 20)
type NetQuantize10     = QuantizedAt(NetVersion, 10, 24)
type NetQuantize100    = QuantizedAt(NetVersion, 100, 30)
type NetQuantizeNormal = VectorNormal

struct QuantizedAt(nv, scale, maxBits) = v {
    if nv < 23 || nv == 26 { v PackedVector(scale, maxBits) } else { v QuantizedVector(scale) }
}

native Angle(bits) f64   // degrees: a bit, then a fraction of a turn unless that is zero

struct Rotator(bits) { pitch Angle(bits); yaw Angle(bits); roll Angle(bits) }

type RotatorByte  = Rotator(8)
type RotatorShort = Rotator(16)

struct MovementVector(nv, scale) = v {
    switch scale {
    case 1:   v QuantizedAt(nv, 1, 24)
    case 10:  v QuantizedAt(nv, 10, 27)
    case 100: v QuantizedAt(nv, 100, 30)
    }
}

// The scales and rotBits are settings of the actor's class.
struct RepMovement(nv, locScale, rotBits, velScale) {
    sleep    bool
    _physics bool = present(angular_velocity)
    if nv >= 25 && nv != 26 {
        _has_frame  bool = present(server_frame)
        _has_handle bool = present(server_handle)
    }
    location         MovementVector(nv, locScale)
    rotation         Rotator(rotBits)
    linear_velocity  MovementVector(nv, velScale)
    angular_velocity When<MovementVector(nv, velScale)>(_physics)
    server_frame     When<IntPacked>(_has_frame ?? false)
    server_handle    When<IntPacked>(_has_handle ?? false)
    acceleration     When<optional<MovementVector(nv, velScale)>>(nv >= 35)
}

// ---- Objects and properties

type NetGuid = IntPacked   // 0 is null and 1 the default; odd ids are named objects, even ones spawned

type NetGuidExport = ExportAt(0)

struct ExportAt(depth) {
    check depth <= 16
    guid     NetGuid
    flags    When<u8>(guid != 0)   // 1: has a path; 2: do not load; 4: has a checksum
    let _flags = flags ?? 0
    outer    When<ExportAt(depth + 1)>(_flags & 1 != 0)
    path     When<String>(_flags & 1 != 0)
    checksum When<u32>(_flags & 5 == 5)
}

// A reference to an object. The default id goes on as an export does.
struct Object {
    guid NetGuid
    if guid == 1 {
        flags u8
        if flags & 1 != 0 { outer ExportAt(1); path String }
        if flags & 5 == 5 { checksum u32 }
    }
}

// A property list as replays have it.
struct Properties(lead) = list {
    _lead uint(lead) = 0
    list  [until IntPacked = 0]Property
}

struct Property { handle IntPacked; bits IntPacked; data Bits(bits) }

struct FastArray<T> {
    array_key i32
    base_key  i32
    _deleted  i32 = len(deleted)
    _changed  i32 = len(changed)
    deleted   [_deleted]i32
    changed   [_changed]FastArrayItem<T>
}

struct FastArrayItem<T> { id i32; item T }

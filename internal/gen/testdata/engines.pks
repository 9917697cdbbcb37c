// A game in network order that uses the engines' types, which are in the other.
bits msb

import unity
import mirror
import godot4

struct Unity {
    id u16
    at unity.Vector3; turn unity.HalfVector4; alive unity.Bool
    small unity.PackedI16; large unity.PackedU64; signed unity.PackedI64; speed unity.PackedF32
    name unity.String; items unity.List<unity.PackedU32>; owner unity.NotNull<unity.Color32>
    tail sized<[...]unity.PackedU16>(u8)
}

struct Mirror {
    id mirror.UInt; score mirror.Long; name mirror.String; data mirror.Bytes; guid mirror.Guid
    path mirror.List<mirror.Vector2>; target mirror.NetworkBehaviour; health mirror.Nullable<mirror.Int>
    turn mirror.CompressedQuaternion
}

struct Godot { kind u8; value godot4.Variant }

struct Misplaced { a u3; b unity.Vector2 }

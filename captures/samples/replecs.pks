// The registry of the game that wrote replecs.jsonl. Replecs sends no names: it numbers the
// shared components by sorted name, so every one of them must be here, in any order.
import replecs

protocol {
    mtu  904
    root replecs.PacketWith<PairSerdes>
}

// Tags. Likes is used as a relation.
component Alive {}
component Likes {}
component Stunned {}

// Without a serdes, a value rides in the variants.
component Health variant
component NetKey variant
component Socket variant
component mood variant

component Label string(...)
component Owes @bytespan(2) u16
component Position { x f32; y f32; z f32 }
component PositionFixed @bytespan(12) { x f32; y f32; z f32 }

// A serdes with includes_variants.
component Data { can_serialize f32; cannot_serialize variant }
component Inventory @bytespan(1) { slots u8; items variants }

// The serdes of single pairs: here, one for (Socket, *).
struct PairSerdes(relation) = value {
    switch relation {
    case Socket: value replecs.Serdes<i32>
    default:     value replecs.NoSerdes
    }
}

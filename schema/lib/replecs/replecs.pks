// Replecs 0.3.1: the packets that a Roblox server sends to replicate a jecs world.
//
// A game declares its shared components, tags and relations as components:
//
//     component Alive {}                                  // a tag
//     component Health variant                            // no serdes
//     component Position @bytespan(12) { x f32; y f32; z f32 }
//
// Fields are listed in the order of reading, which is from a packet's last byte to its first.
// Seen that way round, its little-endian numbers have their high byte first.
bits msb

protocol {
    mtu  904
    root Packet
}

component "jecs.ChildOf" {}

struct Packet = packet { packet PacketWith<NoSerdes> }

// Pairs(relation, target) is the game's type for the value of a single pair: NoSerdes, Serdes or
// FixedSerdes. target is a shared component, or 0 for any other entity.
struct PacketWith<Pairs> = kinds { kinds reversed<Kinds<Pairs>>(...) }

union Kinds<Pairs> u8 {
    full       Groups<[Vlq]Record<Pairs>> = 1
    entity     Groups<Record<Pairs>>
    updates    Groups<Updates<Pairs>>
    unreliable Groups<[Vlq]Unreliable>
}

// Seven bits a byte, low ones first, in at most four bytes. The last byte has its top bit set.
struct Vlq = v {
    _a u8 @write(vlqByte(v))
    if _a >= 0x80 {
        let v u28 = _a & 0x7f
    } else {
        _b u8 @write(vlqByte(v >> 7))
        if _b < 0x80 {
            _c u8 @write(vlqByte(v >> 14))
            if _c < 0x80 {
                _d u8 @write(vlqByte(v >> 21))
                let _markedLast int(0x80, 0xff) = _d   // refuses a fifth byte
            }
        }
        let v u28 = _a | _b & 0x7f << 7 | (_c ?? 0) & 0x7f << 14 | (_d ?? 0) & 0x7f << 21
    }
}

func vlqByte(n) = n < 0x80 ? n | 0x80 : n & 0x7f

// A count, then the groups. Each has its own array in the side table: the first has the last.
native Groups<T> [Vlq]T

type Cid = $components

native Ref RefForm

// The forms of a reference. On the wire a global id is its own tag, with 10 added.
union RefForm u8 {
    id     u40 = 1
    custom CustomRef
    keyed  KeyedRef
    shared Cid
    global int(1, 245)
}

struct CustomRef { id u40; handler u8 }
struct KeyedRef  { id u40; key Cid }

// A blob of T, with a length unless bytespan is 0 or more, and then the place of T's variants.
// A bare variant or a tag has no blob, only an index.
native Value<T>(bytespan) T

type NoSerdes                 = Value<variant>(-1)
type Serdes<T>                = Value<T>(-1)
type FixedSerdes<T>(bytespan) = Value<T>(bytespan)

struct Component = value {
    _id   Cid = tag(value)
    value component<Value>(_id)
}

struct Pair { relation Cid; target Ref }

struct PairValue<Pairs> {
    relation Cid
    target   Ref
    value    sized<Pairs(relation, target.shared ?? 0)>(Vlq)
}

struct Relation { relation Cid; targets [Vlq]Ref }

struct RelationValues        { relation Cid; targets [Vlq]TargetValue(relation) }
struct TargetValue(relation) { value component<Value>(relation); target Ref }

struct Record<Pairs> {
    entity           Ref
    _                u2
    _relation_values bool = present(relation_values)
    _relations       bool = present(relations)
    _pair_values     bool = present(pair_values)
    _pairs           bool = present(pairs)
    _components      bool = present(components)
    _tags            bool = present(tags)
    if _tags            { tags [Vlq]Cid }
    if _components      { components [Vlq]Component }
    if _pairs           { pairs [Vlq]Pair }
    if _pair_values     { pair_values [Vlq]PairValue<Pairs> }
    if _relations       { relations [Vlq]Relation }
    if _relation_values { relation_values [Vlq]RelationValues }
}

struct Change<Pairs> {
    entity           Ref
    _relation_values bool = present(relation_values)
    _relations       bool = present(relations)
    _removed_pairs   bool = present(removed_pairs)
    _pair_values     bool = present(pair_values)
    _pairs           bool = present(pairs)
    _removed         bool = present(removed)
    _components      bool = present(components)
    _tags            bool = present(tags)
    if _tags            { tags [Vlq]Cid }
    if _components      { components [Vlq]Component }
    if _removed         { removed [Vlq]Cid }
    if _pairs           { pairs [Vlq]Pair }
    if _pair_values     { pair_values [Vlq]PairValue<Pairs> }
    if _removed_pairs   { removed_pairs [Vlq]Pair }
    if _relations       { relations [Vlq]Relation }
    if _relation_values { relation_values [Vlq]RelationValues }
    removed_targets [Vlq]Relation
}

// What ceases to replicate.
struct Stop {
    entity            Ref
    removed           [Vlq]Cid
    removed_pairs     [Vlq]Pair
    removed_relations [Vlq]Cid
}

struct Updates<Pairs> {
    _        u3
    _deleted bool = present(deleted)
    _stopped bool = present(stopped)
    _changed bool = present(changed)
    _started bool = present(started)
    _added   bool = present(added)
    if _added   { added [Vlq]Record<Pairs> }     // entities that begin to replicate
    if _started { started [Vlq]Record<Pairs> }   // components that do, on known entities
    if _changed { changed [Vlq]Change<Pairs> }
    if _stopped { stopped [Vlq]Stop }
    if _deleted { deleted [Vlq]Ref }
}

struct Unreliable { entity Ref; components [Vlq]Component }

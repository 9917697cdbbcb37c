// A protocol with most of what generated code can do, for the tests that need it compiled.

enum Team u2 { red, blue, spectator = 3 }

component Position = 1 @bytespan(12) { x f32; y f32; z f32 }
component Stunned {}
component Label string(u8)
component Model variant

struct Unit {
    id     u14 @key
    team   Team
    facing quat(9)
    moving bool
    if moving {
        speed float(0, 50, 0.1)
        drift scaled<i8>(0.25)
    }
    health int(0, 100) @clamp
    target optional<u14>
    cargo  [u2]u8
    sprite u32 @local
}

struct World { units [u8]Unit }

table Sent [u16]World

struct Update {
    seq   u16
    base  optional<u16>
    world delta<World> from Sent[base]
    store Sent[seq] = world
    spawned [varint]entity(ids)
}

struct Join { name string(int(1, 16)); token bytes(4) }
struct Tree { weight f16; children [u2]Tree }

union Body(id) { join Join; ping; tree Tree; named entity(names) }

struct Frame {
    crc   u32      = crc32(u32le(0x1234), magic..)
    magic bytes(2) = "pk"
    id    u8       = tag(body)
    _n    u16      = size(body)
    body  sized<Body(id)>(_n)
    if more { note cstring }
}

struct Patch { world delta<World> }

// Computed values and a layer.
struct Packed = v { _short bool @write(v < 128); if _short { v u7 } else { v u31 } }
struct Even   = n { _half u8 @write(n / 2); let n u16 = 2 * _half }
struct Angle  = degrees { _steps u8 @write(round(degrees * 256 / 360) & 255); let degrees f64 = _steps * 360.0 / 256 }
type Symbol = prefix(["1", "01", "001", "000"])
struct Input { tick u32; buttons u8 }

struct Move {
    _sum  u32 = xxh32(id..input)
    id    Packed
    _mask u8 @write(u8(present(x)) | u8(present(turn) && present(x)) << 1)
    if _mask & 1 != 0 { x Even }
    if _mask & 2 != 0 { turn Angle }
    input sized<via<[until Symbol = 3]Symbol, Input>>(u8)
}

// A few bits can ask for any number of values.
struct Fork(n) { if n > 0 { left Fork(n - 1); right Fork(n - 1) } }
struct Forks   { depth u8; root Fork(depth) }

table Seen [u8]bool
struct Last { key u8; store Seen[key] = true; rest bitstring(...) }

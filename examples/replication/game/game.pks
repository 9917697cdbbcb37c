// The protocol of the replication example. game.gen.go is generated from it.

protocol {
    port   7777
    mtu    1200
    client Input
    server Update
}

const Extent = 512

enum Kind u2 { player, npc, vehicle }

type Coord = scaled<u14>(1.0 / 16, -Extent)

struct Entity {
    id     u12 @key
    kind   Kind
    x      Coord
    y      Coord
    vx     int(-15, 15)   // sixteenths of a unit a tick
    vy     int(-15, 15)
    health int(0, 100) @clamp
}

struct World {
    tick     u16
    entities [u8]Entity
}

// The client asks for a tick, steers entity 1, and names the newest update that it has.
struct Input {
    tick  u16
    ack   optional<u16>
    steer int(-1, 1)
    leave bool
}

table Sent [u16]World

// This is the form that replicate.Sender writes and replicate.Receiver reads.
struct Update {
    seq   u16
    base  optional<u16>
    world delta<World> from Sent[base]
    store Sent[seq] = world
}

// Arena: the small multiplayer game behind `pktool decode --demo`.

protocol {
    port   7777
    mtu    1200
    client ClientPacket
    server ServerPacket
}

const ProtocolId = 0xA7E4A001
const Extent     = 512 // metres from the centre to a wall

type Coord = scaled<u18>(1.0 / 256, -Extent)

enum Kind u3 { player, npc, projectile, pickup }
enum Team u2 { red, blue, spectator }

struct Entity {
    id     u14 @key
    kind   Kind
    x      Coord
    y      Coord
    yaw    u9
    moving bool
    if moving {
        speed scaled<u8>(0.25)
    }
    health int(0, 100) @clamp
}

struct Join {
    version u16
    team    Team
    name    string(int(1, 16))
}

struct Input {
    tick    u32
    forward int(-1, 1)
    strafe  int(-1, 1)
    aim     f32
    fire    bool
}

union ClientMessage u2 {
    join  Join
    input Input
    chat  string(u8)
    leave
}

struct Welcome {
    player    u14
    tick_rate u8
    map       string(u8)
}

struct Snapshot {
    tick     u32
    entities [int(0, 63)]Entity
}

struct Chat {
    player u14
    text   string(u8)
}

struct Despawn {
    id u14
    delete $world[id]
}

union ServerMessage u2 {
    welcome  Welcome
    snapshot Snapshot
    chat     Chat
    despawn  Despawn
}

// The checksum covers a protocol id that is never sent, so another game's packets fail it.
struct Packet<Body> {
    crc  u32 = crc32(u32le(ProtocolId), seq..)
    seq  u16
    body Body
    align
}

type ClientPacket = Packet<ClientMessage>
type ServerPacket = Packet<ServerMessage>

// A small lobby protocol behind a checksum. lobby.go reads it.

protocol {
    port 7000
    root Packet
}

const ProtocolId = 0x10BB1E5

enum Team u2 { red, blue, green }

struct Join {
    version  u16
    team     Team
    level    int(0, 100)
    name     string(int(1, 20))
    password optional<bytes(u8)>
}

struct Chat {
    to   svarint
    text string(varint)
}

struct Waypoint { x f32; y f32; z f32 }

struct Route { points [varint]Waypoint }

struct Settings {
    tick_rate   u8
    min_players u6
    max_players u6
    check min_players <= max_players
    maps   [int(0, 12)]u10
    rounds u8
}

union Filter u2 {
    any
    mode u4
    not  Filter
    all  [u3]Filter
}

union Body u3 {
    join     Join
    chat     Chat
    route    Route
    settings Settings
    search   Filter
    leave
}

struct Packet {
    crc  u32 = crc32(u32le(ProtocolId), seq..)
    seq  u16
    body Body
    align
}

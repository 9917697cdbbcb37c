// A second workload, unlike the snapshot: varints, strings, unions, decimal steps and a checksum.

protocol {
    port 7777
    root Packet
}

type Metres = scaled<i20>(0.01)

enum Weapon u4 { knife, pistol, rifle, shotgun, sniper, launcher }

struct Position { x Metres; y Metres; z Metres }

struct Move {
    id       varint
    position Position
    yaw      float(0, 360, 0.5)
    crouched bool
}

struct Hit {
    attacker varint
    victim   varint
    weapon   Weapon
    damage   svarint
    point    optional<Position>
}

struct Chat { player varint; text string(varint) }

struct Score { name string(u5); kills u8; ping scaled<u12>(0.1) }

union Event u3 {
    move   Move
    hit    Hit
    chat   Chat
    scores [int(0, 7)]Score
    ping
}

struct Packet {
    crc    u32 = crc32(seq..)
    seq    varint
    time   f32
    events [varint]Event
    align
}

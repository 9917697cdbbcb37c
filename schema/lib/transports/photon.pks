// Photon's reliable UDP, as in Realtime and PUN. A message begins with Photon's own header, such as f3 02.

bits msb

protocol { transport Datagram }

// A client measures its distance to a region with twelve bytes of 7d and a number.
enum Mode u8 { plain, encrypted, region_ping = 0x7d, checksummed = 0xcc }

struct Datagram {
    peer u16
    mode Mode
    check mode != encrypted
    if mode == region_ping {
        ping bytes(10)
    } else {
        _count    u8 = len(commands)
        time      u32
        challenge u32
        if mode == checksummed { crc u32 = crc(32, 0x04c11db7, 0xffffffff, true, 0, peer..) }
        commands [_count]Command
    }
}

enum Kind u8 @open {
    ack = 1, connect, verify_connect, disconnect, ping, reliable, unreliable, fragment
    unsequenced = 11, server_time, reliable_unsequenced = 14, fragment_unsequenced, ack_unsequenced
}

struct Command {
    kind     Kind
    channel  u8
    flags    u8
    reserved u8
    length   u32   // with these 12 bytes
    sequence u32
    if kind == connect {
        restart
    }
    switch kind {
    case reliable:
        data bytes(length - 12) @deliver(channel: channel, order: sequence, first: 1)
    case fragment:   // each takes a number among the reliable commands
        piece sized<Fragment(channel, false)>(length - 12) @deliver(channel: channel, order: sequence, first: 1)
    case unreliable:
        number u32
        data   bytes(length - 16) @deliver(channel: channel, newest: number)
    case reliable_unsequenced:
        data bytes(length - 12) @deliver(channel: channel, once: sequence, first: 1)
    case fragment_unsequenced:
        piece sized<Fragment(channel, true)>(length - 12) @deliver(channel: channel, once: sequence, first: 1)
    case unsequenced:
        grouped sized<Unsequenced(channel)>(length - 12) @deliver(channel: channel)
    default:
        body bytes(length - 12)
    }
}

// Ordered and unsequenced commands are numbered apart, so the same start may name a message of each.
struct Fragment(channel, apart) {
    start  u32   // the first fragment's sequence
    count  u32
    index  u32
    total  u32
    offset u32
    data   bytes(...) @deliver(channel: channel, join: start << 1 | u8(apart), offset: offset, total: total)
}

// A layer of its own keeps these numbers from those of reliable_unsequenced.
struct Unsequenced(channel) {
    group u32
    data  bytes(...) @deliver(channel: channel, once: group)
}

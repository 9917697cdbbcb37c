// kcp2k 1.41, Mirror's default transport: KCP beside unreliable datagrams. The channels have Mirror's numbers.

protocol { transport Datagram }

const ReliableChannel   = 0
const UnreliableChannel = 1

enum Delivery u8 { reliable = 1, unreliable }

struct Datagram {
    delivery Delivery
    cookie   u32   // the server chooses it; a client sends 0 until it has heard it
    if delivery == reliable {
        segments [...]Segment(cookie)
    } else {
        kind UnreliableKind
        if kind == data { data bytes(...) @deliver(channel: UnreliableChannel) }
    }
}

enum UnreliableKind u8 { data = 4, disconnect }

enum Command u8 { push = 81, ack, ask_window, tell_window }

struct Segment(cookie) {
    conversation u32
    command      Command
    remaining    u8   // segments of this message that are still to come
    window       u16
    time         u32
    sequence     u32
    acked_below  u32
    if command == push {
        if cookie == 0 && sequence == 0 {   // a client's hello
            restart
        }
        data bytes(u32) @deliver(as: Reliable, channel: ReliableChannel, order: sequence, first: 0, until: remaining == 0)
    } else {
        unused bytes(u32)
    }
}

enum ReliableKind u8 { hello = 1, ping, data, pong }

struct Reliable {
    kind ReliableKind
    if kind == data {
        data bytes(...) @deliver(channel: ReliableChannel)
    } else {
        rest bytes(...)   // newer pings and pongs carry a time
    }
}

// KCP, as ikcp.c sends it. A message's channel is its conversation, so a new one on the same ports starts afresh.

protocol { transport Datagram }

struct Datagram { segments [...]Segment }

enum Command u8 { push = 81, ack, ask_window, tell_window }

struct Segment {
    conversation u32
    command      Command
    remaining    u8   // segments of this message that are still to come; always 0 in stream mode
    window       u16
    time         u32
    sequence     u32
    acked_below  u32
    if command == push {
        let _channel = conversation & 0x7fffffff   // a channel has 31 bits
        data bytes(u32) @deliver(channel: _channel, order: sequence, first: 0, until: remaining == 0)
    } else {
        unused bytes(u32)
    }
}

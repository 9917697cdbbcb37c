// WebSocket (RFC 6455) without TLS or compression. A message's channel is its opcode: 1 for text, 2 for binary.

bits msb

protocol { transport stream(Frame) }

// No valid frame begins with the G of GET or the H of HTTP, so a capture may start before the upgrade or after it.
struct Frame {
    _first peek<u8> @write(present(request) ? 0x47 : present(response) ? 0x48 : 0)
    switch _first {
    case 0x47: request Http
    case 0x48: response Response
    default:   frame Framed
    }
}

struct Http = text { text via<[until u32 = 0x0d0a0d0a]u8, string(..., latin1)> }

struct Response {
    version string(9)
    status  string(3)
    check status == "101"
    rest Http
}

enum Opcode u4 { continuation, text, binary, close = 8, ping, pong }

struct Framed {
    final      bool
    compressed bool
    check !compressed
    _extensions u2 = 0
    opcode      Opcode
    masked      bool
    length      Length
    if masked { key bytes(4) }
    if opcode == close || opcode == ping || opcode == pong {
        control bytes(length)   // still masked
    } else if masked {
        data via<[length]Masked(key), bytes(...)> @deliver(as: Piece(opcode, final))
    } else {
        data bytes(length) @deliver(as: Piece(opcode, final))
    }
}

// The opcode of the sender's unfinished message, or 0.
table Unfinished u8

// A failure makes unknown what its branch was to store, so the check has a branch of its own.
struct Piece(opcode, final) {
    let _kind u8 = opcode == Opcode.continuation ? Unfinished ?? 0 : u8(opcode)
    let _start_was_read = _kind != 0
    if _start_was_read { store Unfinished = final ? 0 : _kind } else { check _start_was_read }
    data bytes(...) @deliver(channel: _kind, until: final)
}

struct Length = n {
    _short u7 @write(n < 126 ? n : n < 65536 ? 126 : 127)
    switch _short {
    case 126: n u16
    case 127: n u64
    default:  let n u64 = _short
    }
}

struct Masked(key) = v {
    _raw u8 @write(v ^ key[$index % 4])
    let v u8 = _raw ^ key[$index % 4]
}

// A file transfer protocol in network order, with a checksum at its end. transfer.c reads it.
bits msb

protocol { root Frame }

struct Open {
    path cstring
    check len(path) <= 63
    title string(u8, utf16)
    mode  cstring
    switch mode {
    case "resume": from u32
    default:
    }
}

struct Chunk {
    index u8
    total u8
    check index < total
    offset u32
    _size  u16 = len(data)
    data   bytes(_size)
    check offset + len(data) <= 4096
}

struct Samples {
    width u6
    check width >= 1 && width <= 32
    gain   float(0, 10, 0.1)
    count  u11
    values [count]sint(width)
    align
}

struct Option { code u8; value bytes(u8) }

struct Options {
    list [until u8 = 0]Option
    if more { timeout u16 }
}

struct Resize { w u16; h u16; check w * h <= 65536 }

union Payload(kind) {
    open    Open        = 0x01
    chunk   Chunk       = 0x02
    samples Samples     = 0x10
    options Options     = 0x11
    resize  Resize      = 0x20
    group   [...]Record = 0x7f
}

struct Record {
    kind    u8 = tag(payload)
    size    u16
    payload sized<Payload(kind)>(size - 3)
}

struct Frame {
    magic   u16 = 0xF11E
    version u3
    check version == 2 || version == 3
    flags u5
    if flags & 4 != 0 {
        _acks u8 = len(acks)
        acks  [_acks]u16
        check len(acks) <= 32
    }
    if version == 3 && flags & 16 != 0 { shard i8; check shard >= 0 && shard < 8 }
    records [u8]Record
    crc     u32 = crc32c(magic..records)
}

// ---- Whole bunches

// A transport whose messages are whole bunches. Reliable ones are put in order, resent ones are dropped,
// and partial ones are joined. Content is as in PacketOf; Unread leaves it as bits.
struct BunchesOf<Content> { packet terminated<LiveLayer<Content>>(1) }

// The same for packets that were taken from a replay, which are in order and have no numbers.
struct ReplayBunchesOf<Content> { bunches terminated<[...]BunchLayer<Content>(false, 0)>(1) }

// A bunch's flags, as they travel with its data.
const IsOpen       = 1
const IsPaused     = 2
const IsReliable   = 4
const HasExports   = 8
const MustBeMapped = 16

func flagIf(on, bit) = on ? bit : 0

// A reason or a name that the bunch lacks is given as -1. So is a name that is sent as text.
struct WholeBunch<Content>(index, flags, reason, name, parts, length) {
    let channel u32  = index
    let open    bool = flags & IsOpen != 0
    let close   bool = reason >= 0
    if reason >= 0 { let close_reason u4 = reason }
    let paused         bool = flags & IsPaused != 0
    let reliable       bool = flags & IsReliable != 0
    let has_exports    bool = flags & HasExports != 0
    let must_be_mapped bool = flags & MustBeMapped != 0
    if name >= 0 { let name_index u32 = name }
    let pieces u32 = parts
    let bits   u32 = length
    if ControlMessages && index == 0 && !has_exports && !must_be_mapped {
        messages sized_bits<[...]ControlMessage>(length) @recover
    } else if index == 0 {
        data Bits(length)
    } else {
        content sized_bits<Content(channel, open, has_exports, must_be_mapped)>(length) @recover
    }
}

// A partial bunch that has exports stands alone, and adds no data to those around it.
struct ExportBunch(index, length) {
    let channel u32 = index
    exports sized_bits<ExportsOf<NetGuidExport>>(length) @recover
}

struct ExportsOf<Export> = list {
    _field_names bool = false   // exports of field names are not covered
    list         [i32]Export
    check len(list) <= 2048
}

// The sequence of a sender's first reliable bunch on each channel, if the handshake was captured.
table FirstSequence [bool]u32 @connection   // by whether the sender is the server

// The cookie starts with the first packet numbers of the server and the client.
func firstSequence(low, high) = ((low | high << 8) + 1) % (1 << SequenceBits)

// These are clamped so that the library loads with any constants. LiveLayer refuses those that it cannot follow.
const PrefixBits   = min(max(MagicBits, 0), 32) + (HandshakeVersion >= 3 ? 5 : 0)   // before a packet's handshake bit
const SequenceBits = bitlen(max(MaxSequence, 4) - 1)

struct LiveLayer<Content> {
    check MagicBits <= 32
    check MaxSequence == 1 << SequenceBits
    _start peek<uint(PrefixBits + 1)> @write(u8(present(greeting)) << PrefixBits)
    if _start >> PrefixBits == 1 {
        greeting Datagram<Unread>(false)
        if HandshakeVersion >= 0 { let _resumes = greeting.restart } else { let _resumes = false }
        if !_resumes && present(greeting.cookie) {
            if $from == client && greeting.timestamp == 0 { restart }
            if $from == server && greeting.timestamp < 0 {
                store FirstSequence[true] = firstSequence(greeting.cookie[0], greeting.cookie[1])
                store FirstSequence[false] = firstSequence(greeting.cookie[2], greeting.cookie[3])
            }
        }
    } else {
        check NetVersion >= 8   // before that, acks of an unknown layout stand between the bunches
        prefix  uint(PrefixBits + 1)
        header  PacketHeader
        bunches Unread @deliver(as: PacketLayer<Content>(header.seq), once: header.seq)
    }
}

struct PacketLayer<Content>(packet) { bunches terminated<[...]BunchLayer<Content>(true, packet)>(1) }

// BunchOf's header. Its data waits here for its turn in the channel's order.
struct BunchLayer<Content>(live, packet) {
    _control bool = open || close
    open     Flag(_control)
    close    Flag(_control)
    if close { close_reason Int(15) }
    paused         bool
    reliable       bool
    channel        IntPacked
    has_exports    bool
    must_be_mapped bool
    partial        bool
    if live && reliable {
        sequence uint(SequenceBits)
        let _known = FirstSequence[$from == server] ?? -1
        if _known >= 0 { let _first = _known }
    }
    partial_initial Flag(partial)
    if NetVersion >= 36 { partial_custom Flag(partial) }
    partial_final Flag(partial)
    if reliable || open { name Name }
    bits Int(8 * (live ? MaxPacket : 2048))
    let _flags = flagIf(open, IsOpen) | flagIf(paused, IsPaused) | flagIf(reliable, IsReliable) |
        flagIf(has_exports, HasExports) | flagIf(must_be_mapped, MustBeMapped)
    if partial {
        data bitstring(bits) @deliver(channel: channel, order: sequence, first: _first, as: PieceLayer<Content>(
            live, sequence ?? packet, partial_initial, partial_final, channel, _flags, close_reason ?? -1, name.index ?? -1, bits))
    } else {
        data bitstring(bits) @deliver(channel: channel, order: sequence, first: _first, as: WholeBunch<Content>(
            channel, _flags, close_reason ?? -1, name.index ?? -1, 1, bits))
    }
}

// Pieces have no id or index on the wire, so they are counted here. A run is the pieces of one bunch so far.
table Joining [u32, bool]Run   // by the channel, and whether it is reliable
table LastRun u64

struct Run(number, count, length, at, opens, name, isSound) {
    let id         u64  = number
    let pieces     u64  = count
    let bits       u64  = length
    let position   u32  = at   // the latest piece's sequence, or its packet's if it is unreliable
    let open       bool = opens
    let name_index i64  = name
    let sound      bool = isSound   // it has its initial piece, lacks none since, and only its latest may end inside a byte
}

// Reliable pieces have consecutive sequences. Unreliable ones are in the same packet or the next.
func follows(position, before, reliable) = reliable ? position == (before + 1) % (1 << SequenceBits) : u14(position - before) <= 1

struct PieceLayer<Content>(live, position, initial, final, channel, flags, reason, name, length) {
    let reliable = flags & IsReliable != 0
    let exported = flags & HasExports != 0
    let _length  = exported ? 0 : length
    if initial || !present(Joining[channel, reliable]) {
        run Run((LastRun ?? 0) + 1, 1, _length, position, flags & IsOpen != 0, name, initial)
        store LastRun = run.id
    } else {
        let _old = Joining[channel, reliable]
        run Run(_old.id, _old.pieces + 1, _old.bits + _length, position, _old.open, _old.name_index,
            _old.sound && _old.bits % 8 == 0 && (!live || follows(position, _old.position, reliable)))
    }
    if final    { delete Joining[channel, reliable] } else { store Joining[channel, reliable] = run }
    if exported { exports bitstring(length) @deliver(channel: channel, as: ExportBunch(channel, length)) }
    data bitstring(_length) @deliver(channel: channel, join: run.id, index: run.pieces, last: false)
    // A joined message has the arguments of piece 0, and its length in bits is known only now. So that piece is
    // empty and comes last. A run that is not sound never gets one, and is reported as incomplete.
    if final && run.sound {
        head bytes(0) @deliver(channel: channel, join: run.id, index: 0, count: run.pieces + 1, as: WholeBunch<Content>(
            channel, flagIf(run.open, IsOpen) | flags & (IsPaused | IsReliable | MustBeMapped), reason, run.name_index, run.pieces, run.bits))
    }
}

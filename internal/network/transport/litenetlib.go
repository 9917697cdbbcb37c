package transport

import (
	"encoding/binary"
	"hash/crc32"
)

// liteNet follows a connection of LiteNetLib.
type liteNet struct {
	sides      sides
	checksum   bool // each datagram ends with a CRC-32C
	verified   bool // and one of them was right
	withoutCRC int  // datagrams in a row that had none
	version    liteVersion
	backlog    liteBacklog
	numbering  numbering // of all channels; acks give its window
	liteSession
	previous liteNumber // that of the connection before, whose packets may still be on their way
}

// liteNumber is the connection number, which tells a connection's packets from those of the one before.
type liteNumber struct {
	known bool
	value byte
}

// liteSession is what a new connection starts afresh.
type liteSession struct {
	used, ended bool
	fromStart   bool // the handshake was captured, so connectTime is known and numbering starts at 0
	connectTime uint64
	number      liteNumber
	channels    [2]channels
}

func liteReader(p *pool, options []string) (func() Connection, error) {
	return func() Connection {
		return &liteNet{sides: newSides(p), checksum: len(options) > 0, numbering: *liteNumbering}
	}, nil
}

func (c *liteNet) Packet(packet *Packet, fromServer bool, sink Sink) {
	from := c.sides.enter(sink, packet.Time, fromServer)
	whole, ok := c.withoutChecksum(&c.sides[from], chunk{data: packet.Payload, missing: packet.Missing})
	if ok && c.learnVersion(from, whole) {
		c.datagram(from, whole)
	}
}

// withoutChecksum checks and removes a datagram's checksum, or makes sure that it has none.
func (c *liteNet) withoutChecksum(s *side, whole chunk) (contents chunk, ok bool) {
	const enoughBare = 16 // so many in a row are not damage
	if !c.checksum {
		if c.withoutCRC == enoughBare || whole.missing > 0 {
			return whole, true
		}
		if liteHasChecksum(whole.data) {
			c.withoutCRC = 0
			s.lost("a LiteNetLib datagram ends with a checksum; try the transport litenetlib(crc32c)")
			return chunk{}, false
		}
		c.withoutCRC++
		return whole, true
	}
	advice := "; if the game has no checksum, try the transport litenetlib"
	if c.verified {
		advice = ""
	}
	if whole.size() <= crc32.Size {
		s.lost("%d bytes are too few for a LiteNetLib datagram with a checksum%s", whole.size(), advice)
		return chunk{}, false
	}
	if whole.missing == 0 {
		have, want := liteChecksums(whole.data)
		if have != want {
			s.lost("a LiteNetLib datagram has the checksum %08x, and should have %08x%s", have, want, advice)
			return chunk{}, false
		}
		c.verified = true
	}
	contents, _ = whole.cut(whole.size() - crc32.Size)
	return contents, true
}

func (c *liteNet) datagram(from int, whole chunk) {
	c.eachPacket(&c.sides[from], whole, func(packet chunk) { c.single(from, packet) })
}

// eachPacket visits a datagram's one packet, or those that are merged in it.
func (c *liteNet) eachPacket(s *side, whole chunk, visit func(chunk)) {
	if len(whole.data) == 0 || c.version.property(whole.data[0]) != liteMerged {
		visit(whole)
		return
	}
	for _, rest := whole.cut(1); rest.size() > 0; {
		inner, after, ok := cutMerged(rest)
		if !ok {
			s.malformed(rest, "a merged LiteNetLib packet ends with %d bytes that are no whole packet", rest.size())
			return
		}
		visit(inner)
		rest = after
	}
}

// single reads a packet that is not merged.
func (c *liteNet) single(from int, packet chunk) {
	s := &c.sides[from]
	property, err := liteProperty(packet.data, c.version)
	if err != nil {
		s.malformed(packet, "%v", err)
		return
	}
	number := liteNumber{known: true, value: packet.data[0] >> 5 & 3}
	if property <= liteAck && c.number.known && number != c.number && number == c.previous {
		s.sink.Control("stale")
		return
	}
	switch property {
	case liteUnreliable:
		c.used = true
		_, payload := packet.cut(1)
		s.messageBy(unreliable, noChannel, payload)
		return
	case liteChanneled, liteReliableMerged:
		c.used = true
		c.channeled(from, packet)
		return
	case liteMerged:
		s.lost("a merged LiteNetLib packet holds another")
		return
	case liteAck:
		if liteIsReliable(packet.data[3]) && liteAckWindow(packet) == 0 {
			s.lost("a LiteNetLib ack of %d bytes is not the mask of any window", packet.size())
			return
		}
		c.acknowledge(1-from, packet)
	case liteConnectRequest:
		id := binary.LittleEndian.Uint32(packet.data[1:])
		if id != liteProtocol {
			s.lost("the connection asks for LiteNetLib's protocol %d; only %d is known", id, liteProtocol)
			return
		}
		c.handshake(s.sink, binary.LittleEndian.Uint64(packet.data[5:]), c.ended)
		if packet.missing == 0 {
			c.sides.setOpening(liteOpening + string(packet.data))
		}
	case liteConnectAccept:
		c.handshake(s.sink, binary.LittleEndian.Uint64(packet.data[1:]), false)
		c.number = liteNumber{true, packet.data[9] & 3}
	case liteDisconnect:
		c.ended = true
	}
	s.sink.Control(liteProperties[property].control)
}

// liteOpening is the tag of LiteNetLib's [Message.Opening]. The client's connect request follows it.
const liteOpening = "litenetlib:"

// handshake takes a connect request or its accept. It begins a new connection unless it repeats the current one's.
func (c *liteNet) handshake(sink Sink, connectTime uint64, forceNew bool) {
	if c.used && (forceNew || !c.fromStart || connectTime != c.connectTime) {
		c.Close(sink)
		sink.Restart()
	}
	c.used, c.fromStart = true, true
	c.connectTime = connectTime
}

func (c *liteNet) channeled(from int, packet chunk) {
	s := &c.sides[from]
	sequence, number := u16le(packet.data, 1), int(packet.data[3])
	ch := c.channel(from, number)
	switch {
	case ch == nil:
	case liteIsReliable(packet.data[3]):
		ch.reliable.push(sequence, packet)
	case ch.unreliable.addNewest(uint64(sequence), liteNumbering.bits):
		deliverLite(s, packet)
	default:
		s.sink.Control("stale")
	}
}

// acknowledge reads an ack of the packets that from sent.
func (c *liteNet) acknowledge(from int, packet chunk) {
	ack := packet.data
	if !liteIsReliable(ack[3]) {
		return
	}
	window := liteAckWindow(packet)
	c.numbering.window = max(c.numbering.window, liteNumbering.window*int64(window)/liteWindow)
	if len(ack) < liteHeader+window/8 {
		return
	}
	ch := c.channel(from, int(ack[3]))
	if ch == nil {
		return
	}
	start, mask := u16le(ack, 1), ack[liteHeader:]
	for i := range uint16(window) {
		bit := int(start+i) & (window - 1)
		if mask[bit/8]>>(bit%8)&1 != 0 {
			ch.reliable.acknowledge(start + i)
		}
	}
}

func (c *liteNet) channel(from, number int) *channel {
	s := &c.sides[from]
	return c.channels[from].open(s, number, func(ch *channel) {
		ch.reliable = sequencer{numbering: &c.numbering, side: s, channel: number, unordered: number&3 == liteReliableUnordered}
		ch.reliable.deliver = func(packet chunk, _ int64, _ arrival) { deliverLite(s, packet) }
		if c.fromStart {
			ch.reliable.start(0)
		}
	})
}

// deliverLite takes a channeled packet whose turn has come.
func deliverLite(s *side, packet chunk) {
	header, number := packet.data, int(packet.data[3])
	if header[0]&31 == liteReliableMerged {
		deliverLiteMerged(s, number, packet)
		return
	}
	if header[0]&liteFragmented == 0 {
		_, payload := packet.cut(liteHeader)
		s.messageBy(liteDelivery(number), number, payload)
		return
	}
	_, payload := packet.cut(liteFragmentHeader)
	f := fragment{
		chunk:  payload,
		key:    fragmentKey{channel: number, id: int64(u16le(header, 4))},
		number: int(u16le(header, 6)),
		count:  int(u16le(header, 8)),
	}
	if f.count == 0 {
		s.lost("channel %d: a fragment of a message that has none", number)
		return
	}
	whole, done := s.join(f)
	if done {
		s.messageBy(liteDelivery(number), number, whole)
	}
}

// deliverLiteMerged splits a ReliableMerged packet. The receiver takes a length of 0 for damage, and so does this.
func deliverLiteMerged(s *side, number int, packet chunk) {
	for _, rest := packet.cut(liteHeader); rest.size() > 0; {
		message, after, ok := cutMerged(rest)
		if !ok || message.size() == 0 {
			s.malformed(rest, "channel %d: a ReliableMerged packet ends with %d bytes that start with no whole message",
				number, rest.size())
			return
		}
		s.message(number, message)
		rest = after
	}
}

func (c *liteNet) Close(sink Sink) {
	c.sides.use(sink)
	c.readBacklog()
	for i := range c.channels {
		c.channels[i].close(c.sides[i].pool)
	}
	c.sides.close()
	c.previous = c.number
	c.liteSession = liteSession{}
}

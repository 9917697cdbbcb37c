package transport

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/pktool/pktool/internal/plural"
)

// The properties of a LiteNetLib packet, as protocol 13 numbers them.
const (
	liteUnreliable = iota
	liteChanneled
	liteAck
	litePing
	litePong
	liteConnectRequest
	liteConnectAccept
	liteDisconnect
	liteUnconnected
	liteMTUCheck
	liteMTUOk
	liteBroadcast
	liteMerged
	liteShutdownOk
	litePeerNotFound
	liteInvalidProtocol
	liteNAT
	liteEmpty
)

// The low two bits of a channel byte. The others number the game's channels.
const (
	liteReliableUnordered = 0
	liteReliableOrdered   = 2
)

const (
	liteProtocol       = 13
	liteFragmented     = 1 << 7
	liteWindow         = 64
	liteFragmentHeader = 10
)

var liteNumbering = &numbering{bits: 15, window: 4 * liteWindow}

// liteProperties gives each property's smallest size, and what it is counted as.
var liteProperties = [32]struct {
	size    int
	control string
}{
	liteUnreliable:      {1, ""},
	liteChanneled:       {4, ""},
	liteAck:             {4, "ack"},
	litePing:            {3, "ping"},
	litePong:            {11, "ping"},
	liteConnectRequest:  {18, "handshake"},
	liteConnectAccept:   {15, "handshake"},
	liteDisconnect:      {9, "disconnect"},
	liteUnconnected:     {1, "unconnected"},
	liteMTUCheck:        {1, "mtu"},
	liteMTUOk:           {1, "mtu"},
	liteBroadcast:       {1, "unconnected"},
	liteMerged:          {1, ""},
	liteShutdownOk:      {1, "disconnect"},
	litePeerNotFound:    {1, "disconnect"},
	liteInvalidProtocol: {1, "disconnect"},
	liteNAT:             {1, "unconnected"},
	liteEmpty:           {1, "ping"},
}

// liteProperty returns the property of a packet whose header is whole.
func liteProperty(packet []byte) (int, error) {
	if len(packet) == 0 {
		return 0, errors.New("a LiteNetLib packet is empty")
	}
	property := int(packet[0] & 31)
	size := liteProperties[property].size
	if property == liteChanneled && packet[0]&liteFragmented != 0 {
		size = liteFragmentHeader
	}
	switch {
	case size == 0:
		return 0, fmt.Errorf("LiteNetLib has no packet property %d", property)
	case len(packet) < size:
		return 0, errors.New(plural.Sprintf("a LiteNetLib packet of property %d needs %d bytes, and has %d", property, size, len(packet)))
	case property == liteChanneled && packet[2] >= 0x80:
		return 0, fmt.Errorf("LiteNetLib's sequence numbers end at 32767, and a packet has %d", u16le(packet, 1))
	}
	return property, nil
}

// cutMerged splits the first packet off the contents of a merged one.
func cutMerged(contents chunk) (packet, rest chunk, ok bool) {
	if len(contents.data) < 2 || int(u16le(contents.data, 0)) > contents.size()-2 {
		return packet, rest, false
	}
	_, rest = contents.cut(2)
	packet, rest = rest.cut(int(u16le(contents.data, 0)))
	return packet, rest, true
}

func u16le(data []byte, at int) uint16 { return binary.LittleEndian.Uint16(data[at:]) }

// liteNet follows a connection of LiteNetLib.
type liteNet struct {
	sides sides
	liteSession
	former liteNumber // that of the connection before, whose packets may still be on their way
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

func newLiteNet(p *pool) *liteNet { return &liteNet{sides: newSides(p)} }

func (c *liteNet) Packet(packet *Packet, fromServer bool, sink Sink) {
	from := c.sides.enter(sink, packet.Time, fromServer)
	whole := chunk{data: packet.Payload, missing: packet.Missing}
	if len(whole.data) == 0 || whole.data[0]&31 != liteMerged {
		c.single(from, whole)
		return
	}
	for _, rest := whole.cut(1); rest.size() > 0; {
		inner, after, ok := cutMerged(rest)
		if !ok {
			c.sides[from].malformed(rest, "a merged LiteNetLib packet ends with %d bytes that are no whole packet", rest.size())
			return
		}
		c.single(from, inner)
		rest = after
	}
}

func (c *liteNet) single(from int, packet chunk) {
	s := &c.sides[from]
	property, err := liteProperty(packet.data)
	if err != nil {
		s.malformed(packet, "%v", err)
		return
	}
	if number := (liteNumber{true, packet.data[0] >> 5 & 3}); property <= liteAck && c.number.known && number != c.number && number == c.former {
		s.sink.Control("stale")
		return
	}
	switch property {
	case liteUnreliable:
		c.used = true
		_, payload := packet.cut(1)
		s.message(noChannel, payload)
		return
	case liteChanneled:
		c.used = true
		c.channeled(from, packet)
		return
	case liteMerged:
		s.lost("a merged LiteNetLib packet holds another")
		return
	case liteAck:
		c.acknowledge(1-from, packet.data)
	case liteConnectRequest:
		if id := binary.LittleEndian.Uint32(packet.data[1:]); id != liteProtocol {
			s.lost("the connection asks for LiteNetLib's protocol %d; only %d is known", id, liteProtocol)
			return
		}
		c.handshake(s.sink, binary.LittleEndian.Uint64(packet.data[5:]), c.ended)
	case liteConnectAccept:
		c.handshake(s.sink, binary.LittleEndian.Uint64(packet.data[1:]), false)
		c.number = liteNumber{true, packet.data[9] & 3}
	case liteDisconnect:
		c.ended = true
	}
	s.sink.Control(liteProperties[property].control)
}

func (c *liteNet) handshake(sink Sink, connectTime uint64, another bool) {
	if c.used && (another || !c.fromStart || connectTime != c.connectTime) {
		c.Close(sink)
		sink.Restart()
	}
	c.used, c.fromStart, c.connectTime = true, true, connectTime
}

func (c *liteNet) channeled(from int, packet chunk) {
	s, sequence, number := &c.sides[from], u16le(packet.data, 1), int(packet.data[3])
	switch ch := c.channel(from, number); {
	case ch == nil:
	case number&3 == liteReliableUnordered || number&3 == liteReliableOrdered:
		ch.reliable.push(sequence, packet)
	case ch.unreliable.addNewest(sequence, liteNumbering.bits):
		deliverLite(s, packet)
	default:
		s.sink.Control("stale")
	}
}

// acknowledge reads an ack of the packets that from sent.
func (c *liteNet) acknowledge(from int, ack []byte) {
	if len(ack) < 4+liteWindow/8 || ack[3]&1 != 0 {
		return
	}
	ch := c.channel(from, int(ack[3]))
	if ch == nil {
		return
	}
	start, mask := u16le(ack, 1), binary.LittleEndian.Uint64(ack[4:])
	for i := range uint16(liteWindow) {
		if mask>>((start+i)%liteWindow)&1 != 0 {
			ch.reliable.acknowledge(start + i)
		}
	}
}

func (c *liteNet) channel(from, number int) *channel {
	s := &c.sides[from]
	return c.channels[from].open(s, number, func(ch *channel) {
		ch.reliable = sequencer{numbering: liteNumbering, side: s, channel: number, unordered: number&3 == liteReliableUnordered}
		ch.reliable.deliver = func(packet chunk, _ int64, _ arrival) { deliverLite(s, packet) }
		if c.fromStart {
			ch.reliable.start(0)
		}
	})
}

// deliverLite takes a channeled packet whose turn has come.
func deliverLite(s *side, packet chunk) {
	header, number := packet.data, int(packet.data[3])
	if header[0]&liteFragmented == 0 {
		_, payload := packet.cut(4)
		s.message(number, payload)
		return
	}
	_, payload := packet.cut(liteFragmentHeader)
	f := fragment{chunk: payload, key: fragmentKey{channel: number, id: int64(u16le(header, 4))}, number: int(u16le(header, 6)), count: int(u16le(header, 8))}
	if f.count == 0 {
		s.lost("channel %d: a fragment of a message that has none", number)
	} else if whole, done := s.join(f); done {
		s.message(number, whole)
	}
}

func (c *liteNet) Close(sink Sink) {
	c.sides.use(sink)
	for i := range c.channels {
		c.channels[i].close(c.sides[i].pool)
	}
	c.sides.close()
	c.former, c.liteSession = c.number, liteSession{}
}

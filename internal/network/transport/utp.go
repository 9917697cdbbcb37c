package transport

import (
	"bytes"
	"cmp"
	"encoding/binary"
)

// The first byte of a Unity Transport datagram, other than a handshake.
const (
	utpData = iota + 1
	utpDisconnect
	utpHeartbeat
	utpMTUProbe
	utpMTUReply
)

// The pipelines, in the order in which Netcode for GameObjects creates them.
const (
	utpNoPipeline = iota
	utpUnreliable
	utpSequenced
	utpReliable
)

const (
	utpHandshakeMagic = "UTP\x01"
	utpHandshakeSize  = 13
	utpRequest        = 1 // the handshake's first step
	utpAccept         = 2
	utpHeaderSize     = 9
	utpReliableFixed  = 8 // the reliable header without its mask
	utpFirst          = 1 << 15
	utpLast           = 1 << 14
	utpFragmentBits   = 14
	utpAckOnly        = 1 // the first byte of a reliable header that has no data after it
)

var (
	utpNumbering = &numbering{bits: 16, window: 4096}
	utpFraming   = &framing{prefix: utpPrefix, find: findBatch}
	utpControls  = [...]string{utpDisconnect: "disconnect", utpHeartbeat: "ping", utpMTUProbe: "mtu", utpMTUReply: "mtu"}
)

func utpPrefix(data []byte) (length uint64, size int, err error) {
	if len(data) < 4 {
		return 0, 0, nil
	}
	return uint64(binary.LittleEndian.Uint32(data)), 4, nil
}

// A batch is Netcode's bundle of its own messages, and is one [Message] here.

// startsBatch reports whether data starts with a length prefix, and then a batch header that repeats the length.
func startsBatch(data []byte) bool {
	return len(data) >= 12 && data[4] == 0x60 && data[5] == 0x11 && bytes.Equal(data[:4], data[8:12])
}

func findBatch(data []byte) int {
	for at := range data {
		if startsBatch(data[at:]) {
			return at
		}
	}
	return -1
}

// utp follows a connection of Unity Transport 2, with the pipelines of Netcode for GameObjects.
type utp struct {
	sides sides
	utpSession
	previous uint64 // the token of the connection before, whose datagrams may still be on their way
}

// utpSession is what a new connection starts afresh.
type utpSession struct {
	used, ended bool
	token       uint64
	maskSize    int    // of the reliable header, once a packet has shown it
	wide        bool   // the window is over 64, so each header states the size of its mask
	request     string // what follows the token in the client's handshake
	senders     [2]utpSender
}

// utpSender is the pipelines of one direction.
type utpSender struct {
	reliable  sequencer
	stream    stream
	sequenced history
	fragments [2]utpFragments // of the unreliable pipeline and the sequenced one
}

// utpFragments is the fragmentation stage of an unreliable pipeline.
type utpFragments struct {
	history
	first int64 // the position of the latest first fragment
}

func newUTP(p *pool) Connection { return &utp{sides: newSides(p)} }

func (c *utp) Packet(packet *Packet, fromServer bool, sink Sink) {
	from := c.sides.enter(sink, packet.Time, fromServer)
	s, data := &c.sides[from], packet.Payload
	whole := chunk{data: data, missing: packet.Missing}
	switch {
	case isUTPHandshake(data):
		token := binary.LittleEndian.Uint64(data[5:])
		if !c.used || token != c.token || (c.ended && data[4] == utpRequest) {
			c.begin(sink, token)
			c.senders[0].reliable.start(0)
			c.senders[1].reliable.start(0)
		}
		if data[4] == utpRequest && packet.Missing == 0 {
			c.request = string(data[utpHandshakeSize:])
			c.noteOpening()
		}
		sink.Control("handshake")
	case len(data) < utpHeaderSize || (data[0] == utpData && len(data) == utpHeaderSize):
		s.malformed(whole, "%d bytes are too few for a Unity Transport datagram", len(data))
	case data[0] != utpData && !isUTPControl(whole) && isUTP1(data):
		s.lost("a datagram looks like Unity Transport 1, and only version 2 is supported")
	case data[0] != utpData && !isUTPControl(whole):
		s.lost("Unity Transport 2 has no such datagram of kind %d (version 1, Relay and DTLS are not supported)", data[0])
	case !c.admit(sink, binary.LittleEndian.Uint64(data[1:])):
		sink.Control("stale")
	case data[0] == utpData:
		_, rest := whole.cut(utpHeaderSize + 1)
		c.pipeline(from, int(data[utpHeaderSize]), rest)
	default:
		c.ended = c.ended || data[0] == utpDisconnect
		sink.Control(utpControls[data[0]])
	}
}

func isUTPHandshake(data []byte) bool {
	return len(data) >= utpHandshakeSize && bytes.HasPrefix(data, []byte(utpHandshakeMagic))
}

// isUTPControl reports whether a datagram with a whole header has the exact shape of its kind of control packet.
// The kind alone is no proof: version 1 sends its data under the number of an MTU probe.
func isUTPControl(packet chunk) bool {
	kind, body, size := packet.data[0], packet.data[utpHeaderSize:], packet.size()-utpHeaderSize
	switch kind {
	case utpDisconnect, utpHeartbeat:
		return size == 0
	case utpMTUProbe: // a length, and zeros
		return size >= 2 && (len(body) < 2 || len(bytes.TrimLeft(body[2:], "\x00")) == 0)
	case utpMTUReply:
		return size == 4
	}
	return false
}

// isUTP1 reports whether a datagram starts as those of version 1 do: one of seven types, two flags and a token.
func isUTP1(data []byte) bool { return len(data) >= 10 && data[0] < 7 && data[1] < 4 }

// admit reports whether a token is the current connection's. One never seen before begins a connection.
func (c *utp) admit(sink Sink, token uint64) bool {
	if !c.used || (token != c.token && token != c.previous) {
		c.begin(sink, token)
	}
	return token == c.token
}

func (c *utp) begin(sink Sink, token uint64) {
	if c.used {
		c.Close(sink)
		sink.Restart()
	}
	c.used, c.token = true, token
	for i := range c.senders {
		sender := &c.senders[i]
		sender.stream = stream{framing: utpFraming, side: &c.sides[i], channel: utpReliable}
		sender.reliable = sequencer{numbering: utpNumbering, side: &c.sides[i], channel: utpReliable, deliver: sender.deliver}
	}
}

func (c *utp) pipeline(from, id int, packet chunk) {
	s, sender := &c.sides[from], &c.senders[from]
	switch {
	case id == utpNoPipeline:
		cutBatches(s, id, packet)
	case id > utpReliable:
		s.lost("Netcode for GameObjects has no pipeline %d", id)
	case id == utpReliable:
		c.reliable(from, packet)
	case len(packet.data) < 2*id:
		s.malformed(packet, "pipeline %d has %d bytes of headers, and a datagram has only %d", id, 2*id, len(packet.data))
	case id == utpUnreliable:
		sender.fragments[0].take(s, id, packet)
	case sender.sequenced.addNewest(uint64(u16le(packet.data, 0)), 16):
		_, rest := packet.cut(2)
		sender.fragments[1].take(s, id, rest)
	default:
		s.sink.Control("stale")
	}
}

func (c *utp) reliable(from int, packet chunk) {
	s, header := &c.sides[from], packet.data
	if len(header) < utpReliableFixed || header[0] > utpAckOnly {
		s.malformed(packet, "a datagram of the reliable pipeline has no valid header")
		return
	}
	size := c.reliableHeaderSize(packet)
	if packet.size() < size {
		s.lost("the reliable pipeline has a header of %d bytes, and a datagram has only %d", size, packet.size())
		return
	}
	if header[0] == utpAckOnly {
		s.sink.Control("ack")
	} else {
		_, payload := packet.cut(size)
		c.senders[from].reliable.push(u16le(header, 4), payload)
	}
	// 0xffff also stands for "nothing received yet".
	acked := u16le(header, 6)
	if acked != 0xffff {
		c.senders[1-from].reliable.acknowledge(acked)
	}
}

// reliableHeaderSize takes a packet that has the fixed part of the header.
func (c *utp) reliableHeaderSize(packet chunk) int {
	stated := int(packet.data[1])
	if stated == 0 {
		return utpReliableFixed + c.learnMaskSize(packet)
	}
	if !c.wide {
		c.wide = true
		c.noteOpening()
	}
	return utpReliableFixed + stated
}

// utpOpening is the tag of Unity Transport's [Message.Opening].
// A byte follows with the size of the ack mask, or 0 if headers state it, and then the payload of the client's request.
const utpOpening = "utp:"

func (c *utp) noteOpening() {
	size := byte(cmp.Or(c.maskSize, 8))
	if c.wide {
		size = 0
	}
	c.sides.setOpening(utpOpening + string([]byte{size}) + c.request)
}

// learnMaskSize returns the size of an ack mask that the header does not state: 8 bytes with Netcode's window,
// 4 with a smaller one. A bare ack shows it by its length, and data by where a batch starts.
func (c *utp) learnMaskSize(packet chunk) int {
	for _, size := range [...]int{8, 4} {
		end := utpReliableFixed + size
		if c.maskSize != 0 || len(packet.data) <= end {
			continue
		}
		isBareAck := packet.data[0] == utpAckOnly && packet.size() == end+1
		if isBareAck || startsBatch(packet.data[end:]) {
			c.maskSize = size
			c.noteOpening()
		}
	}
	return cmp.Or(c.maskSize, 8)
}

// deliver takes the next bytes of the reliable stream.
func (u *utpSender) deliver(payload chunk, _ int64, how arrival) {
	into := &u.stream
	if how == late {
		// The stream has moved on, so only the batches that lie wholly in this packet can be saved.
		into = &stream{framing: utpFraming, side: into.side, channel: utpReliable}
		defer into.close()
	}
	if how != inOrder {
		into.desync()
	}
	into.write(payload.data)
	into.skip(payload.missing)
}

func (f *utpFragments) take(s *side, pipeline int, packet chunk) {
	header := u16le(packet.data, 0)
	_, payload := packet.cut(2)
	position := f.unreliablePosition(uint64(header&(1<<utpFragmentBits-1)), utpFragmentBits)
	if !f.add(position) {
		s.sink.Control("duplicate")
		return
	}
	key := fragmentKey{channel: pipeline, unreliable: true}
	p := s.findPartial(key)
	if p != nil && (header&utpFirst != 0 || position != f.first+int64(len(p.pieces))) {
		s.abandon(p, "the next fragment is missing")
		p = nil
	}
	switch {
	case header&utpFirst != 0 && header&utpLast != 0:
		cutBatches(s, pipeline, payload)
		return
	case header&utpFirst != 0:
		f.first = position
	case p == nil:
		s.lost("channel %d: a fragment of %d bytes lacks the ones before it", pipeline, payload.size())
		return
	}
	next := fragment{chunk: payload, key: key, number: int(position - f.first)}
	if header&utpLast != 0 {
		next.count = next.number + 1
	}
	whole, done := s.join(next)
	if done {
		cutBatches(s, pipeline, whole)
	}
}

// cutBatches delivers the batches of an unreliable packet, which holds only whole ones.
func cutBatches(s *side, pipeline int, packet chunk) {
	for packet.size() > 0 {
		length, size, _ := utpPrefix(packet.data)
		if size == 0 || length > uint64(packet.size()-size) {
			s.malformed(packet, "channel %d: a packet ends with %d bytes that are no whole batch", pipeline, packet.size())
			return
		}
		_, rest := packet.cut(size)
		var batch chunk
		batch, packet = rest.cut(int(length))
		s.messageBy(unreliable, pipeline, batch)
	}
}

func (c *utp) Close(sink Sink) {
	c.sides.use(sink)
	if c.used {
		for i := range c.senders {
			c.senders[i].reliable.flush()
			c.senders[i].stream.close()
		}
	}
	c.sides.close()
	c.previous = c.token
	c.utpSession = utpSession{}
}

package transport

import "fmt"

var enetNumbering = &numbering{bits: 16, window: 7 * 4096}

// enet follows a connection of ENet 1.3, or of ENet-CSharp.
type enet struct {
	format *enetFormat
	sides  sides
	enetSession
	previous [2]enetAddress // those of the connection before, whose datagrams may still be on their way
}

// enetSession is what a new connection starts afresh.
type enetSession struct {
	used, ended bool
	fromStart   bool // the handshake was captured, so connectID is known and numbering starts at 1
	connectID   uint32
	addresses   [2]enetAddress
	channels    [2]channels
	groups      [2]history // of unsequenced commands
}

// enetAddress is the session and peer id that one side puts in its headers. A change in it shows a new connection.
type enetAddress struct {
	known bool
	word  uint16
}

func newENet(p *pool, format *enetFormat) *enet { return &enet{format: format, sides: newSides(p)} }

func (c *enet) Packet(packet *Packet, fromServer bool, sink Sink) {
	from := c.sides.enter(sink, packet.Time, fromServer)
	s, whole := &c.sides[from], chunk{data: packet.Payload, missing: packet.Missing}
	d, err := c.format.parse(whole)
	if c.format.reportOtherLayout(s, whole, &d, err) {
		return
	}
	if len(d.commands) > 0 && c.admit(from, &d, packet.Missing > 0) {
		for _, command := range d.commands {
			c.command(from, command)
		}
	}
	if err != nil {
		s.malformed(whole, "%v", err)
	}
}

// admit verifies a datagram's checksum, and begins a new connection if the datagram shows one.
// It reports whether the datagram's commands are to be read.
func (c *enet) admit(from int, d *enetDatagram, cutShort bool) bool {
	s := &c.sides[from]
	address := enetAddress{known: d.address&enetNoPeer != enetNoPeer, word: d.address}
	connectID, handshake := d.handshake()
	addressChanged := handshake == 0 && address.known && c.addresses[from].known && address != c.addresses[from]
	if addressChanged && address == c.previous[from] {
		s.sink.Control("stale")
		return false
	}
	if c.format.checksum > 0 && !cutShort && (handshake != 0 || (c.fromStart && !addressChanged)) {
		seed := c.connectID
		if !address.known {
			seed = 0
		} else if handshake != 0 {
			seed = connectID
		}
		if !d.verify(s, seed) {
			return false
		}
	}
	newHandshake := handshake != 0 && (!c.fromStart || connectID != c.connectID || (c.ended && handshake == enetConnect))
	if c.used && (addressChanged || newHandshake) {
		c.Close(s.sink)
		s.sink.Restart()
	}
	c.used = true
	if handshake != 0 {
		c.fromStart, c.connectID = true, connectID
	}
	if address.known {
		c.addresses[from] = address
	}
	return true
}

func (c *enet) command(from int, command enetCommand) {
	s := &c.sides[from]
	switch command.kind() {
	case enetReliable, enetFragment:
		ch := c.channel(from, command.channel())
		if ch != nil {
			ch.reliable.push(command.sequence(), command.chunk)
		}
	case enetUnreliable, enetUnreliableFragment:
		ch := c.channel(from, command.channel())
		if ch != nil {
			c.unreliable(s, ch, command)
		}
	case enetUnsequenced:
		groups := &c.groups[from]
		if groups.add(groups.unreliablePosition(uint64(command.u16(4)), 16)) {
			s.messageBy(unsequenced, command.channel(), command.payload())
		} else {
			s.sink.Control("duplicate")
		}
	case enetAck:
		s.sink.Control("ack")
		if command.channel() != enetControl {
			ch := c.channel(1-from, command.channel())
			if ch != nil {
				ch.reliable.acknowledge(command.u16(4))
			}
		}
	default:
		if command.kind() == enetConnect && len(command.data) >= enetConnectData+4 {
			c.noteConnect(command)
		}
		c.ended = c.ended || command.kind() == enetDisconnect
		s.sink.Control(enetKinds[command.kind()].control)
	}
}

// unreliable takes a command that names the reliable one before it, and is delivered after that.
func (c *enet) unreliable(s *side, ch *channel, command enetCommand) {
	ch.reliable.startMidway(int64(command.sequence()) + 1)
	after := ch.reliable.locate(command.sequence())
	position := after<<16 | int64(command.u16(4))
	// The fragments of a message share its number, so only the partial message shows which of them are new.
	isNew := ch.unreliable.add(position)
	if !isNew && command.kind() == enetUnreliableFragment {
		p := s.findPartial(enetFragmentKey(command, after))
		if p != nil {
			_, repeated := p.pieces[int(command.u32(12))]
			isNew = !repeated
		} else {
			isNew = after >= ch.reliable.next
		}
	}
	if isNew {
		ch.reliable.follow(after, command.chunk)
	} else {
		s.sink.Control("duplicate")
	}
}

func (c *enet) channel(from, number int) *channel {
	s := &c.sides[from]
	return c.channels[from].open(s, number, func(ch *channel) {
		ch.reliable = sequencer{numbering: enetNumbering, side: s, channel: number}
		ch.reliable.deliver = func(command chunk, position int64, _ arrival) { deliverENet(s, enetCommand{command}, position) }
		if c.fromStart {
			ch.reliable.start(1)
		}
	})
}

// deliverENet takes a command whose turn has come. Its reliable sequence number is at position.
func deliverENet(s *side, command enetCommand, position int64) {
	delivery := ""
	if command.kind() == enetUnreliable || command.kind() == enetUnreliableFragment {
		delivery = unreliable
	}
	if command.kind() == enetReliable || command.kind() == enetUnreliable {
		s.messageBy(delivery, command.channel(), command.payload())
		return
	}
	count, number, total, offset := command.u32(8), command.u32(12), command.u32(16), command.u32(20)
	payload := command.payload()
	end := uint64(offset) + uint64(payload.size())
	switch {
	case count > enetMaxFragments || number >= count || offset >= total || end > uint64(total):
		s.lost("channel %d: ENet refuses fragment %d of %d, with %d bytes at offset %d of %d",
			command.channel(), number, count, payload.size(), offset, total)
	case uint64(total) > uint64(s.pool.maxSize):
		if number == 0 {
			s.tooLarge(uint64(total))
		}
	default:
		f := fragment{
			chunk: payload, key: enetFragmentKey(command, position),
			number: int(number), count: int(count), total: int(total), offset: int(offset),
		}
		whole, done := s.join(f)
		if done {
			s.messageBy(delivery, command.channel(), whole)
		}
	}
}

func enetFragmentKey(command enetCommand, position int64) fragmentKey {
	start := command.u16(4)
	if command.kind() == enetUnreliableFragment {
		return fragmentKey{channel: command.channel(), id: position<<16 | int64(start), unreliable: true}
	}
	return fragmentKey{channel: command.channel(), id: position - int64(command.sequence()-start)}
}

// enetConnectData is the place, in a connect command, of the number that the game gave.
const enetConnectData = 44

// enetOpening is the tag of ENet's [Message.Opening]. The client's connect command follows it.
const enetOpening = "enet:"

func (c *enet) noteConnect(command enetCommand) {
	c.setArguments(fmt.Sprintf("[%d]", command.u32(enetConnectData)))
	c.sides.setOpening(enetOpening + string(command.data))
}

func (c *enet) setArguments(list string) { c.sides[0].arguments, c.sides[1].arguments = list, list }

func (c *enet) Close(sink Sink) {
	c.sides.use(sink)
	for i := range c.channels {
		c.channels[i].close(c.sides[i].pool)
	}
	c.sides.close()
	c.setArguments("")
	c.previous = c.addresses
	c.enetSession = enetSession{}
}

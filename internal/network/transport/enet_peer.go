package transport

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
)

const (
	enetIsUnsequenced = 1 << 6
	enetMaxChannels   = 255
	enetMinMTU        = 576
	enetDefaultMTU    = 1400
	enetMinWindow     = 4096
	enetMaxWindow     = 65536
	enetWindowPackets = 4096 // packets that a channel may have in flight; a receiver takes six times as many
)

// The places of the fields that CONNECT and VERIFY_CONNECT share.
const (
	enetPeerIDAt    = 4
	enetSessionsAt  = 6 // that of the server's headers, then that of the client's
	enetMTUAt       = 8
	enetWindowAt    = 12
	enetChannelsAt  = 16
	enetBandwidthAt = 20 // incoming, then outgoing
	enetThrottleAt  = 28 // interval, acceleration, deceleration
)

// enetPeer speaks ENet. It never compresses, as each datagram says whether it is compressed.
type enetPeer struct {
	*link
	session *enet  // the link's reader
	connect []byte // the client's command

	inAddress, outAddress uint16 // the session and the peer id in the headers that come, and in those that go
	connectID             uint32
	mtu                   int
	granted               int            // channels
	channels              []enetCounters // up to the last that was used
	controlSequence       int64          // the number of the last command on the control channel
	group                 uint16         // the number of the last unsequenced command
}

// enetCounters are the numbers of a channel's last commands.
type enetCounters struct {
	reliable   int64
	unreliable uint16 // since the last reliable one
}

func newENetPeer(l *link, options PeerOptions) (dialect, error) {
	p := &enetPeer{link: l, session: l.reader.(*enet), outAddress: enetNoPeer}
	l.windowPackets = enetWindowPackets
	if l.server {
		return p, nil
	}
	var err error
	if options.Opening != "" {
		p.connect, err = parseOpening(options.Opening, enetOpening, enetKinds[enetConnect].size)
	} else {
		p.connect, err = enetDefaultConnect(options.Arguments)
	}
	return p, err
}

// enetDefaultConnect asks for every channel, of which a server grants those that it has.
func enetDefaultConnect(arguments string) ([]byte, error) {
	var data uint64
	list := strings.Trim(arguments, "[] \t\r\n")
	if list != "" {
		var err error
		data, err = strconv.ParseUint(list, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("ENet connects with one number of 32 bits, and the arguments are %.40q", arguments)
		}
	}
	command := make([]byte, enetMTUAt)
	for _, field := range [...]uint32{enetDefaultMTU, enetMaxWindow, enetMaxChannels, 0, 0, 5000, 2, 2, 0, uint32(data)} {
		command = binary.BigEndian.AppendUint32(command, field)
	}
	return command, nil
}

func (p *enetPeer) sendConnect() {
	p.connectID = p.random.Uint32()
	copy(p.connect, []byte{enetConnect | enetWantsAck, enetControl, 0, 1, 0, 0, 0xff, 0xff})
	binary.BigEndian.PutUint32(p.connect[enetConnectIDAt:], p.connectID)
	p.session.noteConnect(enetCommand{chunk{data: p.connect}})
	p.control(enetConnect, 0, p.connect[enetPeerIDAt:])
}

// enetHeader returns the header of a command, followed by some fields of 16 bits.
func enetHeader(first byte, channel int, sequence int64, fields ...uint16) []byte {
	command := []byte{first, byte(channel), byte(sequence >> 8), byte(sequence)}
	for _, field := range fields {
		command = binary.BigEndian.AppendUint16(command, field)
	}
	return command
}

// control queues a reliable command of the connection itself.
func (p *enetPeer) control(kind byte, weight int, fields []byte) {
	p.controlSequence++
	command := append(enetHeader(kind|enetWantsAck, enetControl, p.controlSequence), fields...)
	p.queue(outgoing{data: command, reliable: true, lane: enetControl, position: p.controlSequence, weight: weight})
}

func (p *enetPeer) ping(weight int) { p.control(enetPing, weight, nil) }
func (p *enetPeer) keepAlive()      { p.ping(0) }

func (p *enetPeer) sendDisconnect() {
	if p.outAddress != enetNoPeer {
		p.emit(p.datagram(enetHeader(enetDisconnect|enetIsUnsequenced, enetControl, p.controlSequence+1, 0, 0), false))
	}
}

// room returns how many bytes of a message fit in a datagram with a command of some kind.
func (p *enetPeer) room(kind int) int {
	return p.mtu - 4 - p.session.format.checksum - enetKinds[kind].size
}

func (p *enetPeer) send(m *Message) error {
	number := m.Channel
	if number == noChannel {
		number = 0
	}
	if number < 0 || number >= p.granted {
		return fmt.Errorf("the ENet connection has no channel %d: its last is %d", number, p.granted-1)
	}
	if m.Delivery != "" && m.Delivery != unreliable && m.Delivery != unsequenced {
		return noDelivery("ENet", m)
	}
	for len(p.channels) <= number {
		p.channels = append(p.channels, enetCounters{})
	}
	counters, size := &p.channels[number], len(m.Payload)
	// As in ENet, what has run out of unreliable numbers, or is too large to be unsequenced, goes reliably.
	switch {
	case m.Delivery == unsequenced && size <= p.room(enetUnsequenced):
		p.group++
		header := enetHeader(enetUnsequenced|enetIsUnsequenced, number, 0, p.group, uint16(size))
		p.queue(outgoing{data: append(header, m.Payload...)})
	case m.Delivery == unreliable && counters.unreliable < 0xffff:
		counters.unreliable++
		p.sendUnreliable(number, counters, m.Payload)
	default:
		counters.unreliable = 0
		p.sendReliable(number, counters, m.Payload)
	}
	return nil
}

func (p *enetPeer) sendUnreliable(channel int, counters *enetCounters, payload []byte) {
	if len(payload) <= p.room(enetUnreliable) {
		header := enetHeader(enetUnreliable, channel, counters.reliable, counters.unreliable, uint16(len(payload)))
		p.queue(outgoing{data: append(header, payload...)})
		return
	}
	p.fragments(payload, func(place, piece []byte) {
		header := enetHeader(enetUnreliableFragment, channel, counters.reliable, counters.unreliable, uint16(len(piece)))
		p.queue(outgoing{data: slices.Concat(header, place, piece)})
	})
}

func (p *enetPeer) sendReliable(channel int, counters *enetCounters, payload []byte) {
	queue := func(kind byte, place, piece []byte, fields ...uint16) {
		counters.reliable++
		command := slices.Concat(enetHeader(kind|enetWantsAck, channel, counters.reliable, fields...), place, piece)
		p.queue(outgoing{data: command, reliable: true, lane: channel, position: counters.reliable, weight: weightOf(piece)})
	}
	if len(payload) <= p.room(enetReliable) {
		queue(enetReliable, nil, payload, uint16(len(payload)))
		return
	}
	start := uint16(counters.reliable + 1)
	p.fragments(payload, func(place, piece []byte) { queue(enetFragment, place, piece, start, uint16(len(piece))) })
}

// fragments cuts a message, and gives each piece with the fields that say its place.
func (p *enetPeer) fragments(payload []byte, take func(place, piece []byte)) {
	room := p.room(enetFragment)
	count := (len(payload) + room - 1) / room
	for number := range count {
		var place []byte
		for _, field := range [...]int{count, number, len(payload), number * room} {
			place = binary.BigEndian.AppendUint32(place, uint32(field))
		}
		take(place, payload[number*room:min((number+1)*room, len(payload))])
	}
}

func (p *enetPeer) datagramOf(packet *outgoing) []byte {
	return p.datagram(packet.data, packet.reliable)
}

// datagram puts a header before some commands. It is timed if any of them wants an acknowledgement.
func (p *enetPeer) datagram(commands []byte, timed bool) []byte {
	format, word := p.session.format, p.outAddress
	if timed && format.csharp {
		word |= enetCompressed
	} else if timed {
		word |= enetHasTime
	}
	header := binary.BigEndian.AppendUint16(make([]byte, 0, 4+format.checksum+len(commands)), word)
	if timed {
		header = binary.BigEndian.AppendUint16(header, uint16(p.millis()))
	}
	if format.checksum == 0 {
		return append(header, commands...)
	}
	d := enetDatagram{header: header[:len(header)+format.checksum], checksum: format.checksum, body: commands}
	_, sum := d.checksums(p.seedFor(p.outAddress))
	if format.checksum == crc32.Size {
		return append(binary.BigEndian.AppendUint32(header, uint32(sum)), commands...)
	}
	return append(binary.BigEndian.AppendUint64(header, sum), commands...)
}

// seedFor returns what the checksum of a datagram to an address starts from.
func (p *enetPeer) seedFor(address uint16) uint32 {
	if address&enetNoPeer == enetNoPeer {
		return 0
	}
	return p.connectID
}

func (p *enetPeer) receive(datagram []byte, sink Sink) bool {
	from := p.session.sides.enter(sink, p.now, !p.server)
	s, whole := &p.session.sides[from], chunk{data: datagram}
	d, err := p.session.format.parse(whole)
	if p.session.format.reportOtherLayout(s, whole, &d, err) {
		return false
	}
	if err != nil {
		s.lost("%v", err)
	}
	if len(d.commands) == 0 {
		return false
	}
	if !p.isOurs(&d) {
		return ignoreStale(sink)
	}
	if d.checksum > 0 && !d.verify(s, p.seedFor(d.address)) {
		return false
	}
	p.receiveCommands(from, &d)
	return true
}

// isOurs reports whether a datagram is of this connection, or is the step that its handshake waits for.
func (p *enetPeer) isOurs(d *enetDatagram) bool {
	connectID, step := d.handshake()
	switch {
	case p.server && !p.begun:
		return step == enetConnect && d.commands[0].kind() == enetConnect
	case p.outAddress == enetNoPeer:
		return step == enetVerifyConnect && connectID == p.connectID
	}
	return d.address == p.inAddress
}

// receiveCommands carries out a datagram's commands, and acknowledges those that ask for it.
func (p *enetPeer) receiveCommands(from int, d *enetDatagram) {
	var acks []byte
	for _, command := range d.commands {
		if p.ended != nil || !p.take(command) {
			break
		}
		p.session.command(from, command)
		// VERIFY_CONNECT stands for the acknowledgement of CONNECT.
		if command.data[0]&enetWantsAck != 0 && d.timed && command.kind() != enetConnect {
			sent := binary.BigEndian.Uint16(d.header[2:])
			ack := enetHeader(enetAck, command.channel(), int64(command.sequence()), command.sequence(), sent)
			acks = append(acks, ack...)
		}
	}
	const mostCommands = 32
	for some := range slices.Chunk(acks, mostCommands*enetKinds[enetAck].size) {
		p.emit(p.datagram(some, false))
	}
}

// take applies a command to the connection, and reports whether it is allowed in this state.
// After one that is not, ENet drops the rest of the datagram.
func (p *enetPeer) take(command enetCommand) bool {
	switch command.kind() {
	case enetConnect:
		return p.server && !p.begun && p.accept(command)
	case enetVerifyConnect:
		return !p.server && (p.connected || p.receiveVerify(command))
	case enetAck:
		p.acknowledge(command.channel(), func(position int64) bool { return uint16(position) == command.u16(4) })
		p.connected = p.connected || p.server && p.oldest() == nil
		return true
	case enetDisconnect:
		p.endByRemote(fmt.Sprintf(", with the data %d", command.u32(4)))
		return true
	case enetBandwidthLimit:
		p.windowBytes = enetMaxWindow
		incoming := command.u32(4)
		if incoming > 0 {
			p.windowBytes = int(min(max(incoming>>16*enetMinWindow, enetMinWindow), enetMaxWindow))
		}
	}
	return p.connected
}

// adopt takes the terms of the other end's handshake, and reports whether ENet allows them.
func (p *enetPeer) adopt(command enetCommand, session byte) bool {
	channels, id := command.u32(enetChannelsAt), command.u16(enetPeerIDAt)
	if channels == 0 || channels > enetMaxChannels || id >= enetNoPeer {
		return false
	}
	p.outAddress = uint16(session&3)<<12 | id
	p.granted = int(channels)
	p.mtu = int(min(max(command.u32(enetMTUAt), enetMinMTU), enetMaxMTU))
	p.windowBytes = int(min(max(command.u32(enetWindowAt), enetMinWindow), enetMaxWindow))
	p.session.fromStart = true
	return true
}

// accept grants a client all that it asks for, as peer 0 in session 0.
func (p *enetPeer) accept(connect enetCommand) bool {
	if !p.adopt(connect, 0) {
		return false
	}
	p.begin()
	p.connectID = connect.u32(enetConnectIDAt)
	verify := slices.Clone(connect.data[:enetKinds[enetVerifyConnect].size])
	clear(verify[enetPeerIDAt:enetMTUAt])
	clear(verify[enetBandwidthAt:enetThrottleAt])
	p.control(enetVerifyConnect, 0, verify[enetPeerIDAt:])
	return true
}

// receiveVerify takes the server's VERIFY_CONNECT, and reports whether that completes the handshake.
func (p *enetPeer) receiveVerify(verify enetCommand) bool {
	if !p.adopt(verify, verify.data[enetSessionsAt+1]) {
		p.end("the server's handshake has %d channels and the peer id %d, which ENet does not allow",
			verify.u32(enetChannelsAt), verify.u16(enetPeerIDAt))
		return false
	}
	p.inAddress = uint16(verify.data[enetSessionsAt]&3) << 12
	p.acknowledge(enetControl, always)
	p.connected = true
	return true
}

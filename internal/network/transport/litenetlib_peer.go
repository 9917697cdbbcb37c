package transport

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"time"
)

const (
	liteMTU         = 1024 // what every connection starts with
	liteMaxDatagram = 1432 // a receiver's buffer
	liteAddressAt   = 17   // in a connect request: the size of the server's address, that address, and the game's data
	// liteBlankTail stands for that part where no client was recorded: the IPv4 address 0.0.0.0:0, and no data.
	liteBlankTail = "\x10\x02\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
)

// litePeer speaks LiteNetLib.
type litePeer struct {
	*link
	session *liteNet // the link's reader, which has the version
	tail    []byte   // of the client's request, from liteAddressAt
	probing bool     // no real client was recorded, so the server's answer shows the version

	connectTime uint64
	number      byte // of the connection
	accepted    time.Time
	lanes       map[byte]*liteLane
	pendingAcks []byte // the channels that the current datagram needs an ack on
	fragmentID  uint16
	pings       int64
}

// liteLane is one channel byte, in both directions.
type liteLane struct {
	sent     int64         // how many packets
	received receiveWindow // of ReliableUnordered and ReliableOrdered
	newest   int64         // of the sequenced ones, which count from 1
}

func newLitePeer(l *link, options PeerOptions) (dialect, error) {
	p := &litePeer{link: l, session: l.reader.(*liteNet), lanes: map[byte]*liteLane{}}
	l.windowPackets = liteWindow
	p.session.version, p.session.fromStart = lite1, true
	p.tail = []byte(liteBlankTail)
	if options.Opening != "" {
		request, err := parseOpening(options.Opening, liteOpening, liteProperties[liteConnectRequest].size)
		if err != nil {
			return nil, err
		}
		p.session.version = liteVersionOf(request)
		p.tail = request[liteAddressAt:]
	}
	p.probing = p.session.version == lite1 && string(p.tail) == liteBlankTail
	return p, nil
}

// liteVersionOf returns the version that a connect request is of.
func liteVersionOf(request []byte) liteVersion {
	if request[0]&31 == liteConnectRequest {
		return lite2
	}
	return lite1
}

// liteTicks returns a time as .NET counts it: in units of 100 ns since the year 1.
func liteTicks(t time.Time) uint64 {
	return uint64(t.Unix()-time.Time{}.Unix())*1e7 + uint64(t.Nanosecond()/100)
}

// firstByte returns the byte that a packet of this connection starts with.
func (p *litePeer) firstByte(property byte) []byte {
	if p.session.version != lite2 && property > liteReliableMerged {
		property--
	}
	return []byte{property | p.number<<5}
}

// withChecksum makes a datagram of a packet, by adding the checksum if the connection has one.
func (p *litePeer) withChecksum(packet []byte) []byte {
	if !p.session.checksum {
		return packet
	}
	return binary.LittleEndian.AppendUint32(slices.Clip(packet), crc32.Checksum(packet, crc32.MakeTable(crc32.Castagnoli)))
}

// sendConnect puts the time in the connect request, as a server lets only a later one replace a connection.
func (p *litePeer) sendConnect() {
	p.connectTime = liteTicks(p.now) + p.random.Uint64N(10_000)
	packet := binary.LittleEndian.AppendUint32(p.firstByte(liteConnectRequest), liteProtocol)
	packet = binary.LittleEndian.AppendUint64(packet, p.connectTime)
	packet = binary.LittleEndian.AppendUint32(packet, 0) // the client's number for the server
	p.queue(outgoing{data: append(packet, p.tail...), reliable: true, lane: handshakeLane})
}

// identity returns a packet that names the connection, in the form of an accept.
func (p *litePeer) identity(property, moved byte) []byte {
	return append(binary.LittleEndian.AppendUint64(p.firstByte(property), p.connectTime), p.number, moved, 0, 0, 0, 0)
}

func (p *litePeer) ping(weight int) {
	p.queue(outgoing{reliable: true, lane: pingLane, weight: weight})
}
func (p *litePeer) keepAlive() { p.ping(0) }

func (p *litePeer) sendDisconnect() {
	p.emit(p.withChecksum(binary.LittleEndian.AppendUint64(p.firstByte(liteDisconnect), p.connectTime)))
}

func (p *litePeer) datagramOf(packet *outgoing) []byte {
	if packet.lane != pingLane {
		return p.withChecksum(packet.data)
	}
	// Only a new number is answered, so each try takes one.
	p.pings++
	if packet.tries == 0 {
		packet.position = p.pings
	}
	return p.withChecksum(liteAppendNumber(p.firstByte(litePing), p.pings))
}

func liteAppendNumber(packet []byte, position int64) []byte {
	return binary.LittleEndian.AppendUint16(packet, uint16(position)&(1<<liteNumbering.bits-1))
}

func (p *litePeer) lane(channel byte) *liteLane {
	if p.lanes[channel] == nil {
		p.lanes[channel] = new(liteLane)
	}
	return p.lanes[channel]
}

// room returns how many bytes of a message fit in a datagram of some size, after a header.
func (p *litePeer) room(size, header int) int {
	if p.session.checksum {
		size -= crc32.Size
	}
	return size - header
}

func (p *litePeer) send(m *Message) error {
	if m.Channel == noChannel && m.Delivery == unreliable {
		return p.sendWhole(p.firstByte(liteUnreliable), outgoing{}, m.Payload)
	}
	channel := m.Channel
	if channel == noChannel {
		channel = liteReliableOrdered
	}
	switch {
	case channel < 0 || channel > math.MaxUint8:
		return fmt.Errorf("LiteNetLib has no channel %d: its last is %d", channel, math.MaxUint8)
	case m.Delivery != "" && m.Delivery != liteDelivery(channel):
		return noDelivery("LiteNetLib", m)
	case liteIsReliable(byte(channel)):
		return p.sendReliable(byte(channel), m.Payload)
	}
	lane := p.lane(byte(channel))
	packet := outgoing{lane: channel, position: lane.sent + 1}
	if channel&3 == liteReliableSequenced {
		packet.reliable, packet.weight = true, weightOf(m.Payload)
	}
	header := append(liteAppendNumber(p.firstByte(liteChanneled), packet.position), byte(channel))
	err := p.sendWhole(header, packet, m.Payload)
	if err == nil {
		lane.sent++
	}
	return err
}

// sendWhole queues a message of a delivery that has no fragments.
func (p *litePeer) sendWhole(header []byte, packet outgoing, payload []byte) error {
	room := p.room(liteMaxDatagram, len(header))
	if len(payload) > room {
		return fmt.Errorf("a message of %d bytes is over LiteNetLib's limit of %d for one that is unreliable or sequenced",
			len(payload), room)
	}
	packet.data = slices.Concat(header, payload)
	p.queue(packet)
	return nil
}

func (p *litePeer) sendReliable(channel byte, payload []byte) error {
	lane := p.lane(channel)
	queue := func(flags byte, place, piece []byte) {
		data := slices.Concat(liteAppendNumber(p.firstByte(liteChanneled), lane.sent), []byte{channel}, place, piece)
		data[0] |= flags
		p.queue(outgoing{data: data, reliable: true, lane: int(channel), position: lane.sent, weight: weightOf(piece)})
		lane.sent++
	}
	if len(payload) <= p.room(liteMTU, liteHeader) {
		queue(0, nil, payload)
		return nil
	}
	room := p.room(liteMTU, liteFragmentHeader)
	count := (len(payload) + room - 1) / room
	if count > math.MaxUint16 {
		return fmt.Errorf("a message of %d bytes is over LiteNetLib's limit of %d", len(payload), room*math.MaxUint16)
	}
	p.fragmentID++
	for number := range count {
		var place []byte
		for _, field := range [...]uint16{p.fragmentID, uint16(number), uint16(count)} {
			place = binary.LittleEndian.AppendUint16(place, field)
		}
		queue(liteFragmented, place, payload[number*room:min((number+1)*room, len(payload))])
	}
	return nil
}

func (p *litePeer) receive(datagram []byte, sink Sink) bool {
	from := p.session.sides.enter(sink, p.now, !p.server)
	s := &p.session.sides[from]
	whole, ok := p.session.withoutChecksum(s, chunk{data: datagram})
	switch {
	case !ok:
		return false
	case len(whole.data) == 0:
		return ignoreStale(sink)
	case !p.connected && p.server:
		return p.accept(whole, sink)
	case !p.connected:
		return p.receiveAnswer(whole.data, sink)
	}
	ours := false
	p.session.eachPacket(s, whole, func(packet chunk) {
		if p.ended == nil && p.take(s, packet) {
			ours = true
		}
	})
	for _, channel := range p.pendingAcks {
		p.emit(p.withChecksum(p.ack(channel)))
	}
	p.pendingAcks = p.pendingAcks[:0]
	return ours
}

// accept answers a request of either version, whatever its key.
func (p *litePeer) accept(request chunk, sink Sink) bool {
	version := liteVersionOf(request.data)
	if liteEvidence(request, version) != connecting {
		return ignoreStale(sink)
	}
	p.begin()
	p.connected = true
	p.session.version = version
	p.connectTime = binary.LittleEndian.Uint64(request.data[5:])
	p.number = request.data[0] >> 5 & 3
	p.session.sides.setOpening(liteOpening + string(request.data))
	p.emit(p.withChecksum(p.identity(liteConnectAccept, 0)))
	sink.Control("handshake")
	return true
}

// receiveAnswer takes what a server says to the request.
func (p *litePeer) receiveAnswer(packet []byte, sink Sink) bool {
	property, err := liteProperty(packet, p.session.version)
	switch {
	case err != nil:
		return ignoreStale(sink)
	case property == liteConnectAccept && p.hasConnectTimeAt(packet, 1):
		p.connected = true
		p.number = packet[9] & 3
		p.accepted = p.now
		p.acknowledge(handshakeLane, always)
	case property == liteDisconnect && p.hasConnectTimeAt(packet, 1):
		p.receiveDisconnect(packet)
	case property == liteInvalidProtocol && p.probing: // in 2.x, that byte says that it knows no such peer
		p.probing = false
		p.session.version = lite2
		p.drop()
		p.sendConnect()
	case property == liteInvalidProtocol:
		p.endByRemote(": it has another version of LiteNetLib")
	default:
		return ignoreStale(sink)
	}
	sink.Control(liteProperties[property].control)
	return true
}

// hasConnectTimeAt reports whether a packet has this connection's connect time, which identifies it, at an offset.
func (p *litePeer) hasConnectTimeAt(packet []byte, at int) bool {
	return binary.LittleEndian.Uint64(packet[at:]) == p.connectTime
}

func (p *litePeer) receiveDisconnect(packet []byte) {
	detail := ""
	data := packet[liteProperties[liteDisconnect].size:]
	if len(data) > 0 {
		detail = fmt.Sprintf(", with the data %+.64q", data)
	}
	p.emit(p.withChecksum(p.firstByte(liteShutdownOk)))
	p.endByRemote(detail)
}

// take answers one packet, and reports whether it is of this connection.
func (p *litePeer) take(s *side, packet chunk) bool {
	data := packet.data
	property, err := liteProperty(data, p.session.version)
	switch {
	case err != nil:
		s.lost("%v", err)
		return false
	case property <= litePong && data[0]>>5&3 != p.number:
		return ignoreStale(s.sink)
	}
	switch property {
	case liteChanneled, liteReliableMerged:
		if !p.noteArrival(data[3], u16le(data, 1)) {
			s.sink.Control("resend")
			return true
		}
	case liteAck:
		p.receiveAck(packet)
	case litePing:
		pong := append(p.firstByte(litePong), data[1:3]...)
		p.emit(p.withChecksum(binary.LittleEndian.AppendUint64(pong, liteTicks(p.now))))
	case litePong:
		p.acknowledgeThrough(pingLane, u16le(data, 1))
	case liteMTUCheck:
		p.emit(p.withChecksum(append(p.firstByte(liteMTUOk), data[1:]...)))
	case liteConnectRequest, liteConnectAccept: // the reader would begin anew
		if property == liteConnectRequest && p.server && p.hasConnectTimeAt(data, 5) {
			p.emit(p.withChecksum(p.identity(liteConnectAccept, 0)))
		}
		return ignoreStale(s.sink)
	case liteDisconnect:
		if !p.hasConnectTimeAt(data, 1) {
			return ignoreStale(s.sink)
		}
		p.receiveDisconnect(data)
	case litePeerNotFound:
		p.receiveNotFound(data)
	}
	p.session.single(sideIndex(s.fromServer), packet)
	return true
}

// receiveNotFound takes a PeerNotFound. A server that does not know this address is told the connection's identity,
// and a second PeerNotFound says that it does not know that either.
func (p *litePeer) receiveNotFound(packet []byte) {
	switch {
	case p.now.Sub(p.accepted) < time.Second: // a server sends its accept before it lists the peer
	case len(packet) == 1:
		p.emit(p.withChecksum(p.identity(litePeerNotFound, 1)))
	case len(packet) == 2 && packet[1] == 1:
		p.end("%s no longer knows the connection", p.remoteName())
	}
}

// noteArrival notes a packet of a channel, and reports whether it is new.
func (p *litePeer) noteArrival(channel byte, sequence uint16) (isNew bool) {
	lane := p.lane(channel)
	var needsAck bool
	if liteIsReliable(channel) {
		isNew, needsAck = lane.received.add(uint64(sequence), liteNumbering.bits, p.windowPackets)
	} else {
		position := nearest(uint64(sequence), liteNumbering.bits, lane.newest)
		isNew = position > lane.newest
		lane.newest = max(lane.newest, position)
		needsAck = channel&3 == liteReliableSequenced || !isNew // 2.x's LiteNetManager repeats even Sequenced until it has an ack
	}
	if needsAck && !slices.Contains(p.pendingAcks, channel) {
		p.pendingAcks = append(p.pendingAcks, channel)
	}
	return isNew
}

// ack says what has come on a channel.
func (p *litePeer) ack(channel byte) []byte {
	lane := p.lane(channel)
	if !liteIsReliable(channel) {
		return append(liteAppendNumber(p.firstByte(liteAck), lane.newest), channel)
	}
	start, mask := max(lane.received.end-p.windowPackets, 0), make([]byte, p.windowPackets/8+1)
	for position := start; position < lane.received.end; position++ {
		bit := position % p.windowPackets
		if lane.received.has(position) {
			mask[bit/8] |= 1 << (bit % 8)
		}
	}
	return slices.Concat(liteAppendNumber(p.firstByte(liteAck), start), []byte{channel}, mask)
}

// receiveAck reads an ack, whose size also shows the window that both ends must have.
func (p *litePeer) receiveAck(ack chunk) {
	channel, sequence, mask := ack.data[3], u16le(ack.data, 1), ack.data[liteHeader:]
	if !liteIsReliable(channel) {
		p.acknowledgeThrough(int(channel), sequence)
		return
	}
	window := int64(liteAckWindow(ack))
	p.windowPackets = cmp.Or(window, p.windowPackets)
	p.acknowledge(int(channel), func(position int64) bool {
		ahead := position - nearest(uint64(sequence), liteNumbering.bits, position)
		return ahead >= 0 && ahead < window && mask[position%window/8]>>(position%8)&1 != 0
	})
}

// acknowledgeThrough is for a lane in which a packet stands for all before it.
func (p *litePeer) acknowledgeThrough(lane int, sequence uint16) {
	p.acknowledge(lane, func(position int64) bool { return position <= nearest(uint64(sequence), liteNumbering.bits, position) })
}

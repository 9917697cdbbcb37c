package transport

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
)

const (
	utpMaxDatagram = 1400
	utpStreamPiece = 1296 // the bytes of the reliable stream in one of Netcode's datagrams
	utpMaxWindow   = 2040 // the largest window, in packets
)

// utpPeer speaks Unity Transport 2, with the pipelines of Netcode for GameObjects.
type utpPeer struct {
	*link
	session *utp // the link's reader, which has the token and the form of the masks

	sent      int64 // reliable packets
	received  receiveWindow
	sequenced uint16    // datagrams sent on that pipeline
	fragments [2]uint16 // sent on the unreliable pipeline, and on the sequenced one
}

func newUTPPeer(l *link, options PeerOptions) (dialect, error) {
	p := &utpPeer{link: l, session: l.reader.(*utp)}
	if options.Opening != "" {
		recorded, err := parseOpening(options.Opening, utpOpening, 1)
		if err != nil {
			return nil, err
		}
		p.session.maskSize = int(recorded[0])
		p.session.wide = recorded[0] == 0
		p.session.request = string(recorded[1:])
	} else if !l.server {
		p.session.maskSize = 8
	}
	p.setWindow()
	return p, nil
}

// setWindow makes the send window as many packets as an ack mask has bits. Nothing gives the size of a wide one, so it gets 64.
func (p *utpPeer) setWindow() { p.windowPackets = 8 * int64(cmp.Or(p.session.maskSize, 8)) }

// start gives the connection its token.
func (p *utpPeer) start(token uint64) {
	p.session.begin(discard{}, token)
	p.session.senders[sideIndex(!p.server)].reliable.start(0)
}

func (p *utpPeer) handshake(step byte) []byte {
	return binary.LittleEndian.AppendUint64(append([]byte(utpHandshakeMagic), step), p.session.token)
}

func (p *utpPeer) header(kind byte) []byte {
	return binary.LittleEndian.AppendUint64([]byte{kind}, p.session.token)
}

func (p *utpPeer) sendConnect() {
	p.start(p.random.Uint64())
	p.queue(outgoing{data: append(p.handshake(utpRequest), p.session.request...), reliable: true, lane: handshakeLane})
}

// ping sends an empty reliable packet, since the other end need not answer a heartbeat.
func (p *utpPeer) ping(weight int) { p.queueReliable(nil, weight) }
func (p *utpPeer) keepAlive()      { p.emit(p.header(utpHeartbeat)) }
func (p *utpPeer) sendDisconnect() { p.emit(p.header(utpDisconnect)) }

func (p *utpPeer) queueReliable(piece []byte, weight int) {
	p.queue(outgoing{data: piece, reliable: true, lane: utpReliable, position: p.sent, weight: weight})
	p.sent++
}

func (p *utpPeer) send(m *Message) error {
	pipeline := m.Channel
	if pipeline == noChannel && m.Delivery == unreliable {
		pipeline = utpUnreliable
	} else if pipeline == noChannel {
		pipeline = utpReliable
	}
	const prefixSize, room = 4, utpMaxDatagram - utpHeaderSize - 1
	switch {
	case pipeline < 0 || pipeline > utpReliable:
		return fmt.Errorf("there is no channel %d in Unity Transport: Netcode's last pipeline is %d", pipeline, utpReliable)
	case m.Delivery != "" && (m.Delivery != unreliable || pipeline == utpReliable):
		return noDelivery("Unity Transport", m)
	case pipeline == utpNoPipeline && prefixSize+len(m.Payload) > room:
		return fmt.Errorf("a message of %d bytes is over Unity Transport's limit of %d without a pipeline",
			len(m.Payload), room-prefixSize)
	}
	batch := append(binary.LittleEndian.AppendUint32(nil, uint32(len(m.Payload))), m.Payload...)
	switch pipeline {
	case utpNoPipeline:
		p.queue(outgoing{data: slices.Concat(p.header(utpData), []byte{utpNoPipeline}, batch)})
	case utpReliable:
		uncounted := prefixSize
		for piece := range slices.Chunk(batch, utpStreamPiece) {
			p.queueReliable(piece, weightOf(piece[uncounted:]))
			uncounted = 0
		}
	default:
		p.sendFragments(pipeline, batch, room-2*pipeline)
	}
	return nil
}

func (p *utpPeer) sendFragments(pipeline int, batch []byte, room int) {
	count := &p.fragments[pipeline-utpUnreliable]
	for at := 0; at < len(batch); at += room {
		header := append(p.header(utpData), byte(pipeline))
		if pipeline == utpSequenced {
			header = binary.LittleEndian.AppendUint16(header, p.sequenced)
			p.sequenced++
		}
		word := *count & (1<<utpFragmentBits - 1)
		if at == 0 {
			word |= utpFirst
		}
		if at+room >= len(batch) {
			word |= utpLast
		}
		*count++
		header = binary.LittleEndian.AppendUint16(header, word)
		piece := batch[at:min(at+room, len(batch))]
		p.queue(outgoing{data: append(header, piece...)})
	}
}

func (p *utpPeer) datagramOf(packet *outgoing) []byte {
	if packet.lane != utpReliable {
		return packet.data
	}
	return append(p.reliableHeader(0, packet.position), packet.data...)
}

// reliableHeader begins a datagram of the reliable pipeline, which always says what has come.
func (p *utpPeer) reliableHeader(kind byte, position int64) []byte {
	size, stated := cmp.Or(p.session.maskSize, 8), 0
	if p.session.wide { // all that is older than the mask counts as acknowledged
		size = max(int(p.received.end-p.received.next+7)/8, 1)
		stated = size
	}
	highest, mask := p.received.end-1, make([]byte, size)
	for bit := range int64(8 * size) {
		if p.received.has(highest - bit) {
			mask[bit/8] |= 1 << (bit % 8)
		}
	}
	header := append(p.header(utpData), utpReliable, kind, byte(stated), 0, 0)
	header = binary.LittleEndian.AppendUint16(header, uint16(position))
	header = binary.LittleEndian.AppendUint16(header, uint16(highest))
	return append(header, mask...)
}

func (p *utpPeer) receive(datagram []byte, sink Sink) bool {
	if isUTPHandshake(datagram) {
		return p.receiveHandshake(datagram, sink)
	}
	if !p.begun || len(datagram) < utpHeaderSize || binary.LittleEndian.Uint64(datagram[1:]) != p.session.token {
		return ignoreStale(sink)
	}
	kind, body := datagram[0], datagram[utpHeaderSize:]
	switch {
	case kind == utpDisconnect:
		p.endByRemote("")
	case kind == utpMTUProbe && len(body) >= 2:
		p.established()
		p.emit(binary.LittleEndian.AppendUint16(append(p.header(utpMTUReply), 2, 0), uint16(len(datagram))))
	case kind == utpData && len(body) > utpReliableFixed && body[0] == utpReliable && body[1] <= utpAckOnly:
		p.established()
		if !p.receiveReliable(chunk{data: body[1:]}) {
			sink.Control("resend")
			return true
		}
	default:
		p.established()
	}
	p.session.Packet(&Packet{Time: p.now, Payload: datagram}, !p.server, sink)
	return true
}

// established ends the handshake. Any datagram with the token does that, as the accept may be lost.
func (p *utpPeer) established() {
	if !p.connected {
		p.connected = true
		p.acknowledge(handshakeLane, always)
	}
}

func (p *utpPeer) receiveHandshake(datagram []byte, sink Sink) bool {
	step, token := datagram[4], binary.LittleEndian.Uint64(datagram[5:])
	if p.server && !p.begun && step == utpRequest {
		p.begin()
		p.start(token)
		p.session.request = string(datagram[utpHandshakeSize:])
		p.session.noteOpening()
	}
	if !p.begun || token != p.session.token || p.server != (step == utpRequest) {
		return ignoreStale(sink)
	}
	if p.server {
		p.emit(p.handshake(utpAccept))
	}
	p.established()
	sink.Control("handshake")
	return true
}

// receiveReliable reads a packet's acknowledgements and answers it. It reports whether the reader is to have the packet.
func (p *utpPeer) receiveReliable(packet chunk) bool {
	size := p.session.reliableHeaderSize(packet)
	if len(packet.data) < size {
		return true // the reader reports what is wrong
	}
	p.setWindow()
	highest, mask := uint64(u16le(packet.data, 6)), packet.data[utpReliableFixed:size]
	p.acknowledge(utpReliable, func(position int64) bool {
		behind := nearest(highest, utpNumbering.bits, position) - position
		return behind >= 8*int64(len(mask)) || behind >= 0 && mask[behind/8]>>(behind%8)&1 != 0
	})
	if packet.data[0] == utpAckOnly {
		return true
	}
	window := p.windowPackets
	if p.session.wide {
		window = utpMaxWindow
	}
	isNew, inWindow := p.received.add(uint64(u16le(packet.data, 4)), utpNumbering.bits, window)
	if inWindow {
		p.emit(append(p.reliableHeader(utpAckOnly, 0), 0)) // the library ends an ack with a byte of no meaning
	}
	return isNew
}

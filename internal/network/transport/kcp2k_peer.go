package transport

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
)

// The first byte of a kcp2k datagram, and of its messages.
const (
	kcp2kReliable   = 1
	kcp2kUnreliable = 2

	kcp2kHello          = 1
	kcp2kPing           = 2
	kcp2kData           = 3
	kcp2kUnreliableData = 4
	kcp2kDisconnect     = 5
)

const (
	kcp2kMTU         = 1200
	kcp2kHeader      = 5
	kcp2kDisconnects = 5                                      // how often a disconnect is sent, as it is unreliable
	kcpRoom          = kcp2kMTU - kcp2kHeader - kcpHeaderSize // bytes of data in a segment
	kcpMinWindow     = 128                                    // the smallest receive window that KCP allows, in segments
	kcpOwnWindow     = 1024                                   // so many segments fit behind a gap in the reader
)

// kcp2kDeliveries are by channel.
var kcp2kDeliveries = []string{"", unreliable}

// kcp2kPeer speaks kcp2k. The link's reader is the one that kcp2k.pks declares.
type kcp2kPeer struct {
	*link
	cookie        uint32 // 0 until a client has heard it
	sent          int64  // segments
	received      receiveWindow
	largestWindow int // of the windows that the other end has told
}

func newKCP2KPeer(l *link, _ PeerOptions) (dialect, error) {
	l.windowPackets = kcpMinWindow
	l.reader.(*declared).setFromStart(true)
	return &kcp2kPeer{link: l, largestWindow: kcpMinWindow}, nil
}

func (p *kcp2kPeer) sendConnect()    { p.push([]byte{kcp2kHello}, 0, 0) }
func (p *kcp2kPeer) ping(weight int) { p.push([]byte{kcp2kPing}, 0, weight) }
func (p *kcp2kPeer) keepAlive()      { p.ping(0) }

func (p *kcp2kPeer) sendDisconnect() {
	for range kcp2kDisconnects {
		p.emit(append(p.header(kcp2kUnreliable), kcp2kDisconnect))
	}
}

func (p *kcp2kPeer) header(delivery byte) []byte {
	return binary.LittleEndian.AppendUint32([]byte{delivery}, p.cookie)
}

// push queues a segment. Until datagramOf makes the header, its first byte counts the segments of its message that follow.
func (p *kcp2kPeer) push(piece []byte, remaining, weight int) {
	p.queue(outgoing{data: append([]byte{byte(remaining)}, piece...), reliable: true, position: p.sent, weight: weight})
	p.sent++
}

func (p *kcp2kPeer) send(m *Message) error {
	channel := m.Channel
	if channel == noChannel {
		channel = max(slices.Index(kcp2kDeliveries, m.Delivery), 0)
	}
	// A receiver holds all of a message's segments in its window.
	most := kcpRoom*(min(p.largestWindow, math.MaxUint8)-1) - 1
	if channel != 0 {
		most = kcp2kMTU - kcp2kHeader - 1
	}
	switch {
	case channel < 0 || channel >= len(kcp2kDeliveries):
		return fmt.Errorf("kcp2k has no channel %d: 0 is reliable, and 1 unreliable", channel)
	case m.Delivery != "" && m.Delivery != kcp2kDeliveries[channel]:
		return noDelivery("kcp2k", m)
	case len(m.Payload) == 0:
		return errors.New("kcp2k has no empty messages")
	case len(m.Payload) > most:
		return fmt.Errorf("a message of %d bytes is over kcp2k's limit of %d on channel %d", len(m.Payload), most, channel)
	case channel != 0:
		p.queue(outgoing{data: slices.Concat(p.header(kcp2kUnreliable), []byte{kcp2kUnreliableData}, m.Payload)})
		return nil
	}
	remaining := len(m.Payload) / kcpRoom
	uncounted := 1 // the byte kcp2kData is not the message's
	for piece := range slices.Chunk(append([]byte{kcp2kData}, m.Payload...), kcpRoom) {
		p.push(piece, remaining, len(piece)-uncounted)
		remaining--
		uncounted = 0
	}
	return nil
}

func (p *kcp2kPeer) datagramOf(packet *outgoing) []byte {
	if !packet.reliable {
		return packet.data
	}
	remaining, data := packet.data[0], packet.data[1:]
	return p.appendSegment(p.header(kcp2kReliable), kcpPush, remaining, p.millis(), uint32(packet.position), data)
}

func (p *kcp2kPeer) appendSegment(to []byte, command, remaining byte, time, sequence uint32, data []byte) []byte {
	to = binary.LittleEndian.AppendUint16(append(to, 0, 0, 0, 0, command, remaining), kcpOwnWindow)
	for _, field := range [...]uint32{time, sequence, uint32(p.received.next), uint32(len(data))} {
		to = binary.LittleEndian.AppendUint32(to, field)
	}
	return append(to, data...)
}

func (p *kcp2kPeer) receive(datagram []byte, sink Sink) bool {
	if len(datagram) <= kcp2kHeader {
		return ignoreStale(sink)
	}
	cookie, contents := binary.LittleEndian.Uint32(datagram[1:]), datagram[kcp2kHeader:]
	segments, valid := cutKCPSegments(contents)
	valid = valid && datagram[0] == kcp2kReliable
	leaves := datagram[0] == kcp2kUnreliable && contents[0] == kcp2kDisconnect
	switch {
	case !p.begun && valid && slices.ContainsFunc(segments, isKCP2KHello):
		p.begin()
		p.cookie = 1 + p.random.Uint32N(math.MaxUint32)
		p.sendConnect()
	case !p.server && p.cookie == 0 && (valid || leaves):
		p.cookie = cookie
	case !p.begun || cookie != p.cookie:
		return ignoreStale(sink)
	}
	if valid {
		datagram = p.receiveSegments(segments, sink)
	} else if leaves {
		p.endByRemote("")
	}
	if len(datagram) > kcp2kHeader {
		p.reader.Packet(&Packet{Time: p.now, Payload: datagram}, !p.server, sink)
	}
	return true
}

func isKCP2KHello(s segment) bool {
	return s.command() == kcpPush && s.sequence() == 0 && len(s) > kcpHeaderSize && s[kcpHeaderSize] == kcp2kHello
}

// receiveSegments acknowledges the segments of a datagram, and returns a datagram of the ones with new data.
func (p *kcp2kPeer) receiveSegments(segments []segment, sink Sink) (fresh []byte) {
	fresh = p.header(kcp2kReliable)
	var answers []byte
	for _, s := range segments {
		p.windowPackets = int64(s.window())
		p.largestWindow = max(p.largestWindow, s.window())
		p.acknowledge(0, func(position int64) bool {
			named := s.command() == kcpAck && uint32(position) == s.sequence()
			return named || position < nearest(uint64(s.ackedBelow()), 32, position)
		})
		if s.command() == kcpAskWindow {
			answers = p.appendSegment(answers, kcpTellWindow, 0, 0, 0, nil)
		}
		if s.command() != kcpPush {
			sink.Control("control")
			continue
		}
		isNew, inWindow := p.received.add(uint64(s.sequence()), 32, kcpOwnWindow)
		if inWindow {
			answers = p.appendSegment(answers, kcpAck, 0, s.time(), s.sequence(), nil)
		}
		if isNew {
			fresh = append(fresh, s...)
		} else {
			sink.Control("resend")
		}
		p.connected = p.connected || isKCP2KHello(s)
	}
	for some := range slices.Chunk(answers, (kcp2kMTU-kcp2kHeader)/kcpHeaderSize*kcpHeaderSize) {
		p.emit(append(p.header(kcp2kReliable), some...))
	}
	return fresh
}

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

	kcp2kHello      = 1
	kcp2kPing       = 2
	kcp2kData       = 3
	kcp2kLooseData  = 4
	kcp2kDisconnect = 5
)

// The commands of KCP's segments.
const (
	kcpPush = 81 + iota
	kcpAck
	kcpAskWindow
	kcpTellWindow
)

const (
	kcp2kMTU       = 1200
	kcp2kHeader    = 5
	kcp2kGoodbyes  = 5
	kcpHeaderSize  = 24
	kcpRoom        = kcp2kMTU - kcp2kHeader - kcpHeaderSize
	kcpLeastWindow = 128  // that a receiver is set up with
	kcpOwnWindow   = 1024 // so many segments fit behind a gap in the reader
)

// kcp2kDeliveries are by channel.
var kcp2kDeliveries = []string{"", unreliable}

// kcp2kPeer speaks kcp2k. The link's reader is the one that kcp2k.pks declares.
type kcp2kPeer struct {
	*link
	cookie uint32 // 0 until a client has heard it
	sent   int64  // segments
	came   arrivals
	widest int // of the windows that the other end has told
}

// segment is one of KCP's, with a whole header and all its data.
type segment []byte

func (s segment) command() byte      { return s[4] }
func (s segment) window() int        { return int(u16le(s, 6)) }
func (s segment) time() uint32       { return binary.LittleEndian.Uint32(s[8:]) }
func (s segment) sequence() uint32   { return binary.LittleEndian.Uint32(s[12:]) }
func (s segment) ackedBelow() uint32 { return binary.LittleEndian.Uint32(s[16:]) }

// cutKCPSegments splits the contents of a datagram, and reports whether they are nothing but segments.
func cutKCPSegments(data []byte) (segments []segment, ok bool) {
	for len(data) >= kcpHeaderSize {
		size := kcpHeaderSize + uint64(binary.LittleEndian.Uint32(data[20:]))
		if size > uint64(len(data)) || data[4] < kcpPush || data[4] > kcpTellWindow {
			return nil, false
		}
		segments, data = append(segments, data[:size]), data[size:]
	}
	return segments, len(data) == 0 && len(segments) > 0
}

func newKCP2KPeer(l *link, _ PeerOptions) (dialect, error) {
	l.span = kcpLeastWindow
	l.reader.(*declared).begins(true)
	return &kcp2kPeer{link: l, widest: kcpLeastWindow}, nil
}

func (p *kcp2kPeer) request()        { p.push([]byte{kcp2kHello}, 0, 0) }
func (p *kcp2kPeer) ping(weight int) { p.push([]byte{kcp2kPing}, 0, weight) }
func (p *kcp2kPeer) keepAlive()      { p.ping(0) }

func (p *kcp2kPeer) goodbye() {
	for range kcp2kGoodbyes {
		p.emit(append(p.header(kcp2kUnreliable), kcp2kDisconnect))
	}
}

func (p *kcp2kPeer) header(delivery byte) []byte {
	return binary.LittleEndian.AppendUint32([]byte{delivery}, p.cookie)
}

// push queues a segment, as the count of its message's later ones and then its data.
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
	most := kcpRoom*(min(p.widest, math.MaxUint8)-1) - 1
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
		p.queue(outgoing{data: slices.Concat(p.header(kcp2kUnreliable), []byte{kcp2kLooseData}, m.Payload)})
		return nil
	}
	remaining, uncounted := len(m.Payload)/kcpRoom, 1
	for piece := range slices.Chunk(append([]byte{kcp2kData}, m.Payload...), kcpRoom) {
		p.push(piece, remaining, len(piece)-uncounted)
		remaining, uncounted = remaining-1, 0
	}
	return nil
}

func (p *kcp2kPeer) wrap(packet *outgoing) []byte {
	if !packet.reliable {
		return packet.data
	}
	remaining, data := packet.data[0], packet.data[1:]
	return p.appendSegment(p.header(kcp2kReliable), kcpPush, remaining, p.millis(), uint32(packet.position), data)
}

func (p *kcp2kPeer) appendSegment(to []byte, command, remaining byte, time, sequence uint32, data []byte) []byte {
	to = binary.LittleEndian.AppendUint16(append(to, 0, 0, 0, 0, command, remaining), kcpOwnWindow)
	for _, field := range [...]uint32{time, sequence, uint32(p.came.next), uint32(len(data))} {
		to = binary.LittleEndian.AppendUint32(to, field)
	}
	return append(to, data...)
}

func (p *kcp2kPeer) receive(datagram []byte, sink Sink) bool {
	if len(datagram) <= kcp2kHeader {
		return stale(sink)
	}
	cookie, contents := binary.LittleEndian.Uint32(datagram[1:]), datagram[kcp2kHeader:]
	segments, sound := cutKCPSegments(contents)
	sound = sound && datagram[0] == kcp2kReliable
	leaves := datagram[0] == kcp2kUnreliable && contents[0] == kcp2kDisconnect
	switch {
	case !p.begun && sound && slices.ContainsFunc(segments, isKCP2KHello):
		p.begin()
		p.cookie = 1 + p.random.Uint32N(math.MaxUint32)
		p.request()
	case !p.server && p.cookie == 0 && (sound || leaves):
		p.cookie = cookie
	case !p.begun || cookie != p.cookie:
		return stale(sink)
	}
	if sound {
		datagram = p.segments(segments, sink)
	} else if leaves {
		p.hangUp("")
	}
	if len(datagram) > kcp2kHeader {
		p.reader.Packet(&Packet{Time: p.now, Payload: datagram}, !p.server, sink)
	}
	return true
}

func isKCP2KHello(s segment) bool {
	return s.command() == kcpPush && s.sequence() == 0 && len(s) > kcpHeaderSize && s[kcpHeaderSize] == kcp2kHello
}

// segments answers those of a datagram, and returns a datagram of the ones with new data.
func (p *kcp2kPeer) segments(segments []segment, sink Sink) (fresh []byte) {
	fresh = p.header(kcp2kReliable)
	var answers []byte
	for _, s := range segments {
		p.span, p.widest = int64(s.window()), max(p.widest, s.window())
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
		isNew, inWindow := p.came.add(uint64(s.sequence()), 32, kcpOwnWindow)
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

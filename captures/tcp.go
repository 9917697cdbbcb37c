package captures

import (
	"container/heap"
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/pktool/pktool/internal/base/lru"
	"github.com/pktool/pktool/internal/base/plural"
)

const (
	tcpHeaderSize = 20

	flagFIN = 0x01
	flagSYN = 0x02
	flagRST = 0x04
	flagACK = 0x10

	maxStreams = 2 * 16384 // both directions of each connection
	// ackedGapTimeout is how long a gap waits once the receiver has acknowledged it. Nobody will send
	// those bytes again, but a capture from several queues can have them a little after their ACK.
	ackedGapTimeout = time.Second
)

// streams puts TCP segments in order.
type streams struct {
	want  func(src, dst netip.AddrPort) bool
	watch func(src, dst netip.AddrPort, payload []byte)
	byKey lru.Map[streamKey, stream] // the oldest is the next to forget
}

type streamKey struct{ src, dst netip.AddrPort }

// stream is one direction of a connection. Positions in it count bytes from the first, and do not wrap.
type stream struct {
	claim
	entry    *lru.Entry[streamKey, stream] // its own
	firstSeq uint32
	closed   bool
	next     int64 // the position of the first byte not yet delivered
	earliest int64 // the lowest position seen, which is negative only when there was no SYN
	early    segmentHeap
	frame    int // the latest frame that went into what was delivered, and its time
	time     time.Time
}

type segment struct {
	span
	position int64
	frame    int
	time     time.Time
	overhead int
	fin      bool
}

func (all *streams) find(key streamKey) *stream {
	entry := all.byKey.Find(key)
	if entry != nil {
		return &entry.Value
	}
	return nil
}

func (s *stream) position(seq uint32) int64 {
	return s.next + int64(int32(seq-s.firstSeq-uint32(s.next)))
}

func (r *Reader) readTCP(ip *ipPacket) {
	h := ip.data
	if len(h) < 4 {
		r.rejectPacket(ip, shortMessage(ip.span, "TCP"))
		return
	}
	src, dst := ip.endpoints()
	r.tally.countTCP(src.Port(), dst.Port())
	if len(h) >= tcpHeaderSize && h[13]&flagSYN != 0 {
		r.tally.countSYN(src.Port(), dst.Port(), h[13])
	}
	if r.streams.watch != nil && len(h) >= tcpHeaderSize {
		size := int(h[12]>>4) * 4
		if size >= tcpHeaderSize && size < len(h) {
			r.streams.watch(src, dst, h[size:])
		}
	}
	if r.streams.want == nil || !r.streams.want(src, dst) {
		return
	}
	if len(h) < tcpHeaderSize {
		r.report(r.damage(ip, r.frame.number, shortMessage(ip.span, "TCP")))
		return
	}
	seq, headerSize, flags := binary.BigEndian.Uint32(h[4:]), int(h[12]>>4)*4, h[13]
	if headerSize < tcpHeaderSize || headerSize > ip.size {
		r.report(r.damage(ip, r.frame.number,
			plural.Sprintf("its TCP header claims %d bytes, and IP carries %d", headerSize, ip.size)))
		return
	}
	if flags&flagACK != 0 && r.pool.used > 0 {
		r.acknowledge(r.streams.find(streamKey{dst, src}), binary.BigEndian.Uint32(h[8:]))
	}
	seg := segment{
		span:  span{h[min(headerSize, len(h)):], ip.size - headerSize, ip.offset + int64(headerSize)},
		frame: r.frame.number, time: r.frame.time, overhead: ip.overhead + headerSize, fin: flags&flagFIN != 0,
	}
	r.readSegment(streamKey{src, dst}, seq, flags, seg)
}

func (r *Reader) readSegment(key streamKey, seq uint32, flags byte, seg segment) {
	s := r.streams.find(key)
	switch {
	case flags&flagRST != 0:
		if s != nil {
			r.closeStream(s)
		}
		return
	case flags&flagSYN != 0:
		seq++
		if s == nil || s.firstSeq != seq {
			s = r.openStream(key, seq)
			r.emit(Packet{Protocol: TCP, Frame: seg.frame, Time: seg.time, Src: key.src, Dst: key.dst,
				Overhead: seg.overhead, FileOffset: -1, Opens: true})
			seg.overhead = 0
		}
	case seg.size > 0 && (s == nil || s.closed && !s.covers(seq)):
		s = r.openStream(key, seq)
	}
	if s == nil || s.closed || seg.size == 0 && !seg.fin {
		return
	}
	r.streams.byKey.Use(s.entry)
	seg.position = s.position(seq)
	if seg.position > s.next {
		held := seg
		held.data = slices.Clone(seg.data)
		heap.Push(&s.early, &held)
		if s.giveUp == nil {
			s.giveUp = func(string) { r.skipGap(s) }
		}
		r.pool.charge(&s.claim, len(held.data), seg.time)
		return
	}
	// A keep-alive probe repeats the one byte before the next.
	if seg.position < s.earliest && seg.size > 1 {
		s.earliest = seg.position
		r.report(&Damage{Frame: seg.frame, Protocol: TCP, Src: key.src, Dst: key.dst,
			Message: "it holds TCP bytes from before the first that were captured; they are left out"})
	}
	before := s.next
	r.deliver(s, &seg)
	r.deliverEarly(s)
	if s.next > before {
		r.pool.renew(&s.claim, seg.time)
	}
}

// covers reports whether seq is among the bytes delivered, or is a keep-alive probe after them.
func (s *stream) covers(seq uint32) bool {
	position := s.position(seq)
	return position >= 0 && position <= s.next
}

func (r *Reader) openStream(key streamKey, firstSeq uint32) *stream {
	all := &r.streams
	old := all.find(key)
	if old != nil {
		r.closeStream(old)
		all.byKey.Remove(old.entry)
	} else if all.byKey.Len() == maxStreams {
		r.forgetStream(&all.byKey.Oldest().Value)
	}
	entry := all.byKey.Add(key)
	s := &entry.Value
	s.entry, s.firstSeq = entry, firstSeq
	return s
}

func (r *Reader) forgetStream(s *stream) {
	if !s.closed && s.next > 0 {
		src, dst := s.entry.Key.src, s.entry.Key.dst
		r.report(&Damage{Frame: r.frame.number, Protocol: TCP, Src: src, Dst: dst, Message: fmt.Sprintf(
			"the idle TCP stream from %v to %v is closed at the limit of %d connections", src, dst, maxStreams/2)})
	}
	r.closeStream(s)
	r.streams.byKey.Remove(s.entry)
}

// closeStream ends a stream that had no FIN, after whatever it still holds.
func (r *Reader) closeStream(s *stream) {
	for len(s.early) > 0 {
		r.skipGap(s)
	}
	r.deliver(s, &segment{position: s.next, frame: r.frame.number, time: r.frame.time, fin: true})
}

// acknowledge gives up on the gaps that the receiver has acknowledged, once they have waited ackedGapTimeout.
func (r *Reader) acknowledge(s *stream, ack uint32) {
	for s != nil && len(s.early) > 0 && s.position(ack) >= s.early[0].position && s.waited(r.frame.time) > ackedGapTimeout {
		r.skipGap(s)
	}
}

// skipGap gives up on the bytes before the first early segment.
func (r *Reader) skipGap(s *stream) {
	r.deliverFirstEarly(s)
	r.deliverEarly(s)
	if len(s.early) > 0 {
		s.since = s.early[0].time
	}
}

// deliverEarly delivers the early segments whose turn has come, and drops those after a close.
func (r *Reader) deliverEarly(s *stream) {
	for len(s.early) > 0 && (s.early[0].position <= s.next || s.closed) {
		r.deliverFirstEarly(s)
	}
}

func (r *Reader) deliverFirstEarly(s *stream) {
	seg := heap.Pop(&s.early).(*segment)
	r.pool.refund(&s.claim, len(seg.data))
	r.deliver(s, seg)
}

// deliver emits what is new in seg, counting as missing any bytes before it and any that a snapshot length cut off.
func (r *Reader) deliver(s *stream, seg *segment) {
	end := seg.position + int64(seg.size)
	if s.closed || end < s.next || end == s.next && !seg.fin {
		return
	}
	if seg.frame > s.frame {
		s.frame, s.time = seg.frame, seg.time
	}
	key := &s.entry.Key
	p := Packet{Protocol: TCP, Frame: s.frame, Time: s.time, Src: key.src, Dst: key.dst, Overhead: seg.overhead, FileOffset: -1}
	repeated := max(s.next-seg.position, 0)
	if repeated < int64(len(seg.data)) {
		p.Missing = int(max(seg.position-s.next, 0))
		p.Payload, p.FileOffset = slices.Clip(seg.data[repeated:]), max(seg.offset+repeated, -1)
		s.next = seg.position + int64(len(seg.data))
		if s.next < end {
			r.emit(p)
			p.Payload, p.Missing, p.Overhead, p.FileOffset = nil, 0, 0, -1
		}
	}
	p.Missing += int(end - s.next)
	s.next = end
	s.closed = seg.fin
	p.Closes = seg.fin
	r.emit(p)
	if s.closed {
		r.streams.byKey.Retire(s.entry)
	}
}

// segmentHeap is a [heap.Interface] with the lowest position on top, and of equals the first captured.
type segmentHeap []*segment

func (h segmentHeap) Len() int      { return len(h) }
func (h segmentHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *segmentHeap) Push(x any)   { *h = append(*h, x.(*segment)) }

func (h segmentHeap) Less(i, j int) bool {
	return h[i].position < h[j].position || h[i].position == h[j].position && h[i].frame < h[j].frame
}

func (h *segmentHeap) Pop() any {
	last := len(*h) - 1
	seg := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	if last < cap(*h)/4 {
		*h = append(segmentHeap(nil), *h...) // the pool is not charged for spare room
	}
	return seg
}

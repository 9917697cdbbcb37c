package transport

import (
	"slices"
	"time"
)

const (
	// maxAckedWait is the wait for a packet whose acknowledgement was captured. Only disorder in the capture can still bring it.
	maxAckedWait = time.Second
	// maxResendWait is the wait for any other packet. By then each of the transports has given up the connection.
	maxResendWait = 30 * time.Second
	// maxFirstWait is the wait for the first packet of a connection that may have begun before the capture.
	maxFirstWait = 5 * time.Second
	// maxWaiting bounds the bytes behind the gaps of one channel.
	maxWaiting = poolBytes / 4
)

// numbering is how a transport counts its reliable packets.
type numbering struct {
	bits   int
	window int64 // no sender is further than this from its oldest unacknowledged packet
}

// arrival says how a delivered packet follows the one before.
type arrival uint8

const (
	inOrder  arrival = iota
	afterGap         // packets before it are missing, or were sent before the capture began
	late             // it belongs before packets that are already delivered
)

// sequencer is the reorder buffer of a reliable channel. It delivers each packet once, and in order if it can.
type sequencer struct {
	history
	*numbering
	side        *side
	channel     int
	unordered   bool // deliver at once, and only watch for gaps
	awaitsFirst bool // next is the first number of a connection, and has not come yet
	gapBefore   bool // the next delivery is afterGap
	deliver     func(packet chunk, position int64, how arrival)

	resends *resendFilter // only for pushWithoutWindow

	waiting []*slot // ascending, and none below next
	lease   lease
	missed  int64 // positions just before next that are given up, and not reported yet
}

// slot is what is known of one position that cannot be passed yet.
type slot struct {
	position  int64
	since     time.Time
	arrived   bool
	acked     bool
	packet    chunk
	followers []chunk // unreliable packets that the receiver holds back until this one is delivered
	cost      int
}

// startMidway starts a numbering whose beginning was not captured.
func (q *sequencer) startMidway(next int64) {
	if !q.started {
		q.startMidwayAt(next)
		q.gapBefore = true
	}
}

// locate returns the position of a sequence number. One that seems more than a window behind has wrapped.
// For one that is more than a window ahead, it gives up on the gaps that the sender can no longer fill.
func (q *sequencer) locate(sequence uint16) int64 {
	position := q.position(sequence, q.bits)
	if q.next-position > q.window {
		position += 1 << q.bits
	}
	if position-q.next > q.window {
		q.giveUpBefore(position - q.window)
	}
	return position
}

// giveUpBefore stops waiting for the packets before limit. Later gaps stay open, since a resend may still fill them.
func (q *sequencer) giveUpBefore(limit int64) {
	for len(q.waiting) > 0 && q.waiting[0].position < limit {
		q.releaseFirst()
	}
	q.skip(limit)
	q.drain(false)
}

// push takes a reliable packet.
func (q *sequencer) push(sequence uint16, packet chunk) {
	q.startMidway(int64(sequence))
	q.place(q.locate(sequence), packet)
}

// pushWithoutWindow is push for a declared transport, whose window is unknown.
// The content tells a resend from a packet whose number has come round again.
func (q *sequencer) pushWithoutWindow(number uint64, packet chunk, content []byte) {
	q.startMidway(int64(number & (1<<q.bits - 1)))
	latest := q.next
	if len(q.waiting) > 0 {
		latest = q.waiting[len(q.waiting)-1].position + 1
	}
	position := nearest(number, q.bits, latest)
	if q.hasSeen(position) && !q.resends.mayBeResend(q.side, position, content) {
		position += 1 << q.bits
	}
	half := int64(1) << (q.bits - 1)
	if position-q.next >= half {
		q.giveUpBefore(position - half + 1)
	}
	q.resends.note(q.side, position, content)
	q.place(position, packet)
}

// place delivers a packet, holds it until its turn, or counts it as a resend.
func (q *sequencer) place(position int64, packet chunk) {
	switch {
	case position < q.next:
		if q.add(position) {
			q.deliver(packet, position, late)
		} else {
			q.side.sink.Control("resend")
		}
	case position == q.next && len(q.waiting) == 0:
		q.deliverNext(packet)
	case q.slot(position).arrived:
		q.side.sink.Control("resend")
	case q.unordered:
		q.slot(position).arrived = true
		q.deliver(packet, position, inOrder)
	default:
		s := q.slot(position)
		s.arrived = true
		s.packet = q.keep(s, packet)
	}
	q.drain(false)
}

// follow takes an unreliable packet that was sent after the reliable one at position.
func (q *sequencer) follow(position int64, packet chunk) {
	if position < q.next {
		q.deliver(packet, position, inOrder)
		return
	}
	s := q.slot(position)
	s.followers = append(s.followers, q.keep(s, packet))
	q.drain(false)
}

// acknowledge notes that the receiver has a packet, so that no resend will come if the capture missed it.
func (q *sequencer) acknowledge(sequence uint16) {
	position := q.position(sequence, q.bits)
	if q.started && q.side.heard && position >= q.next && position-q.next < q.window {
		q.slot(position).acked = true
		q.drain(false)
	}
}

// flush gives up on every gap.
func (q *sequencer) flush() {
	q.drain(true)
	q.reportMissed()
}

// slot finds or makes the slot of a position.
func (q *sequencer) slot(position int64) *slot {
	i, found := slices.BinarySearchFunc(q.waiting, position, func(s *slot, p int64) int { return int(s.position - p) })
	if !found {
		q.waiting = slices.Insert(q.waiting, i, &slot{position: position, since: q.side.now})
		q.keep(q.waiting[i], chunk{})
	}
	return q.waiting[i]
}

// keep copies a packet, and charges its bytes to a slot.
func (q *sequencer) keep(s *slot, packet chunk) chunk {
	if q.lease.evict == nil {
		q.lease.evict = q.evict
	}
	cost := packet.cost()
	s.cost += cost
	q.side.pool.grow(&q.lease, cost)
	return packet.clone()
}

func (q *sequencer) evict() {
	for _, s := range q.waiting {
		q.side.evicted += s.cost
		if q.unordered && s.arrived {
			q.add(s.position)
		}
	}
	q.waiting = nil
}

// drain delivers the packets whose turn has come, and those behind a gap that has timed out. With force, every gap has.
func (q *sequencer) drain(force bool) {
	for len(q.waiting) > 0 {
		s := q.waiting[0]
		if s.position > q.next || !s.arrived {
			timeout := maxResendWait
			if s.position == q.next && s.acked {
				timeout = maxAckedWait
			} else if q.awaitsFirst && !q.side.fromStart {
				timeout = maxFirstWait
			}
			if !force && q.lease.size <= maxWaiting && !q.side.waited(s.since, timeout) {
				return
			}
		}
		q.releaseFirst()
	}
}

// releaseFirst passes the first slot, and gives up on whatever is missing up to it.
func (q *sequencer) releaseFirst() {
	s := q.waiting[0]
	q.waiting[0] = nil
	q.waiting = q.waiting[1:]
	if len(q.waiting) == 0 {
		q.waiting = nil
	}
	q.side.pool.shrink(&q.lease, s.cost)
	q.skip(s.position)
	if !s.arrived {
		q.skip(s.position + 1)
	}
	q.reportMissed()
	q.awaitsFirst = false
	if s.arrived && q.unordered {
		q.next++
	} else if s.arrived {
		q.deliverNext(s.packet)
	}
	for _, follower := range s.followers {
		q.deliver(follower, s.position, inOrder)
	}
}

// deliverNext delivers the packet at next.
func (q *sequencer) deliverNext(packet chunk) {
	how := inOrder
	if q.gapBefore {
		how = afterGap
		q.gapBefore = false
		q.reportMissed()
	}
	q.awaitsFirst = false
	q.next++
	q.deliver(packet, q.next-1, how)
}

// skip gives up on the packets before next. The report waits for the gap's end, so that a moving window makes only one.
func (q *sequencer) skip(next int64) {
	if next > q.next {
		q.missed += next - q.next
		q.skipTo(next)
		q.gapBefore = true
	}
}

func (q *sequencer) reportMissed() {
	mask := int64(1)<<q.bits - 1
	first, last := (q.next-q.missed)&mask, (q.next-1)&mask
	if q.missed == 1 {
		q.side.lost("channel %d: a gap: reliable packet %d is not in the capture", q.channel, first)
	} else if q.missed > 1 {
		q.side.lost("channel %d: a gap: reliable packets %d to %d are not in the capture", q.channel, first, last)
	}
	q.missed = 0
}

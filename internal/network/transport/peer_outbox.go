package transport

import (
	"slices"
	"time"
)

const (
	maxQueued   = 256 << 20 // bytes that all peers together hold to send, beside one message of the largest size
	maxInFlight = 256       // unacknowledged packets of a connection; more would overflow a socket's buffer

	firstResend = 200 * time.Millisecond // the wait before a round trip has been measured
	resendSlack = 30 * time.Millisecond  // for a receiver that acknowledges only once a frame
	slowResend  = time.Second            // backing off ends here
)

// A lane is a series of reliable packets that are numbered and acknowledged together: a channel, or one of these.
const (
	handshakeLane = -1 - iota
	pingLane
)

// outgoing is a packet that waits for its turn, or for its acknowledgement.
type outgoing struct {
	data     []byte
	reliable bool
	lane     int   // the numbering that it belongs to
	position int64 // its number there, which does not wrap
	weight   int   // what it adds to [PeerStatus.Unacked]: its bytes of the message, without headers

	first, last time.Time // when it went out
	tries       int
}

// weightOf is the weight of a piece of a message. An empty message must count too.
func weightOf(piece []byte) int { return max(len(piece), 1) }

func (p *outgoing) cost() int { return entryOverhead + len(p.data) }

// sendBudget bounds what the outboxes of several peers hold.
type sendBudget struct{ used, limit int }

// outbox is the resend queue of a connection. Packets first go out in the order in which they came, whatever their channel.
type outbox struct {
	budget *sendBudget
	// The other end's window: how far a lane may run ahead of its oldest unacknowledged packet, and the bytes of all lanes.
	windowPackets int64
	windowBytes   int // 0 for any number

	waiting     []*outgoing
	inFlight    []*outgoing // in the order in which they first went out
	flightBytes int
	unacked     int

	roundTrip    time.Duration
	measuredAt   time.Time
	hasRoundTrip bool
}

func (o *outbox) queue(packet outgoing) {
	o.waiting = append(o.waiting, &packet)
	o.budget.used += packet.cost()
	o.unacked += packet.weight
}

// sendWaiting transmits the waiting packets that the window has room for.
func (o *outbox) sendWaiting(now time.Time, transmit func(*outgoing)) {
	for len(o.waiting) > 0 && o.hasRoom(o.waiting[0]) {
		packet := o.waiting[0]
		o.waiting[0] = nil
		o.waiting = o.waiting[1:]
		transmit(packet)
		if !packet.reliable {
			o.budget.used -= packet.cost()
			continue
		}
		packet.first, packet.last = now, now
		packet.tries = 1
		o.inFlight = append(o.inFlight, packet)
		o.flightBytes += len(packet.data)
	}
}

// hasRoom reports whether the window allows a packet. With none in flight it always does, to probe a closed window.
func (o *outbox) hasRoom(packet *outgoing) bool {
	if !packet.reliable || len(o.inFlight) == 0 {
		return true
	}
	if len(o.inFlight) == maxInFlight || o.windowBytes > 0 && o.flightBytes+len(packet.data) > o.windowBytes {
		return false
	}
	oldest := slices.IndexFunc(o.inFlight, func(p *outgoing) bool { return p.lane == packet.lane })
	return oldest < 0 || packet.position-o.inFlight[oldest].position < o.windowPackets
}

// resend transmits again what has waited too long. The wait doubles with each try.
func (o *outbox) resend(now time.Time, transmit func(*outgoing)) {
	wait := firstResend
	if o.hasRoundTrip {
		wait = 2*o.roundTrip + resendSlack
	}
	longest := max(wait, slowResend)
	for _, packet := range o.inFlight {
		doublings := min(packet.tries-1, 3)
		if now.Sub(packet.last) >= min(wait<<doublings, longest) {
			transmit(packet)
			packet.last = now
			packet.tries++
		}
	}
}

// removeAcked forgets the packets of a lane that have gone out, and that the other end has.
func (o *outbox) removeAcked(now time.Time, lane int, has func(position int64) bool) {
	o.inFlight = slices.DeleteFunc(o.inFlight, func(packet *outgoing) bool {
		if packet.lane != lane || !has(packet.position) {
			return false
		}
		o.measure(now, packet)
		o.flightBytes -= len(packet.data)
		o.unacked -= packet.weight
		o.budget.used -= packet.cost()
		return true
	})
}

// measure learns the round trip. Nothing says which try of a resent packet was answered, so that counts only for want of others.
func (o *outbox) measure(now time.Time, packet *outgoing) {
	took := min(max(now.Sub(packet.first), 0), slowResend)
	switch {
	case !o.hasRoundTrip && packet.tries == 1:
		o.roundTrip = took
	case !o.hasRoundTrip:
		o.roundTrip = firstResend / 2
	case packet.tries == 1 || now.Sub(o.measuredAt) >= slowResend:
		o.roundTrip += (took - o.roundTrip) / 8
	default:
		return
	}
	o.hasRoundTrip, o.measuredAt = true, now
}

// oldest returns the packet that has been unacknowledged for longest, or nil.
func (o *outbox) oldest() *outgoing {
	if len(o.inFlight) == 0 {
		return nil
	}
	return o.inFlight[0]
}

// drop frees every packet. They still count as unacknowledged.
func (o *outbox) drop() {
	for _, packet := range slices.Concat(o.waiting, o.inFlight) {
		o.budget.used -= packet.cost()
	}
	o.waiting, o.inFlight, o.flightBytes = nil, nil, 0
}

// always is for a lane whose packets are all answered at once.
func always(int64) bool { return true }

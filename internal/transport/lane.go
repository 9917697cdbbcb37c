package transport

import (
	"cmp"

	"github.com/pktool/pktool/internal/wire"
	"github.com/pktool/pktool/schema/types"
)

const (
	laneWeight = 2    // the channels that a lane counts as, for its size
	onceWindow = 4096 // how many numbers back a repeat is known
	widestWrap = 48   // bits; a wider number does not wrap within a capture
	// nearFirst is how far after the first number of a connection the first one captured may lie, if the capture is to have begun before it.
	nearFirst = 64
)

type laneKey struct{ depth, channel int }

// lane is the state of one channel of a declared transport, in one direction and at one depth of layers.
type lane struct {
	laneKey
	side    *side
	deliver func(chunk)

	once   *recent
	order  *sequencer
	newest history

	begun   bool  // the order is known from its start, or something has passed it
	run     chunk // the pieces since the last one with the until mark
	spoiled bool  // some of those are lost
	lease   lease
}

// lanes are in order of their keys.
type lanes []*lane

func (l *lane) compare(key laneKey) int {
	return cmp.Or(cmp.Compare(l.depth, key.depth), cmp.Compare(l.channel, key.channel))
}

func wrapOf(p *wire.Piece, step types.Step) int { return min(p.Wraps[step], widestWrap) }

// recent remembers exactly which of the latest positions were seen.
type recent struct {
	next int64 // one past the highest
	seen [onceWindow / 64]uint64
}

func (r *recent) bit(position int64) (word *uint64, mask uint64) {
	at := uint64(position) % onceWindow
	return &r.seen[at/64], 1 << (at % 64)
}

// isNew notes a piece's once number, and reports whether that is new.
func (l *lane) isNew(p *wire.Piece) bool {
	number := p.Value(types.StepOnce)
	if l.once == nil {
		l.once = &recent{next: number.Int64()}
	}
	r := l.once
	position := nearest(number.Uint64(), wrapOf(p, types.StepOnce), r.next)
	if r.next-position > onceWindow {
		l.side.lost("channel %d: number %s is more than %d behind, so repeats from here on may be shown twice", l.channel, number, onceWindow)
		*r = recent{next: position}
	}
	for r.next = max(r.next, position+1-onceWindow); r.next <= position; r.next++ {
		word, mask := r.bit(r.next)
		*word &^= mask
	}
	word, mask := r.bit(position)
	if *word&mask != 0 {
		l.side.sink.Control("resend")
		return false
	}
	*word |= mask
	return true
}

// take puts joined bytes through the steps that follow joining.
func (l *lane) take(whole chunk) {
	p := whole.label
	if !p.Has(types.StepOrder) {
		l.pass(whole, inOrder)
		return
	}
	number := p.Value(types.StepOrder).Uint64()
	if l.order == nil {
		l.order = &sequencer{numbering: &numbering{bits: wrapOf(p, types.StepOrder)}, side: l.side, channel: l.channel}
		l.order.deliver = func(next chunk, _ int64, how arrival) { l.pass(next, how) }
		first := p.Value(types.StepFirst).Int64()
		ahead := nearest(number, l.order.bits, first) - first
		if l.begun = p.Has(types.StepFirst) && ahead >= 0 && (l.side.fromStart || ahead < nearFirst); l.begun {
			l.order.start(first)
			l.order.tentative = true
			l.side.fromStart = l.side.fromStart || ahead == 0
		}
	}
	l.order.pushUnbounded(number, whole)
}

// pass takes bytes whose turn in the order has come.
func (l *lane) pass(next chunk, how arrival) {
	p := next.label
	l.spoiled = l.spoiled || how == afterGap && l.begun
	l.begun = true
	switch {
	case p.Has(types.StepNewest) && !l.newest.isNewest(p.Value(types.StepNewest).Uint64(), wrapOf(p, types.StepNewest)):
		l.side.sink.Control("stale")
	case !p.Has(types.StepUntil):
		l.deliver(next)
	case how == late:
		l.side.lost("channel %d: a piece of %d bytes came after those that follow it, so its message cannot be joined", l.channel, next.size())
	default:
		l.extend(next, p.Value(types.StepUntil) != types.Int{})
	}
}

// extend adds a piece to the run, and delivers that if it ends here.
func (l *lane) extend(next chunk, ends bool) {
	if ends && l.run.label == nil && !l.spoiled {
		l.deliver(next)
		return
	}
	if l.run.label == nil {
		l.run.label = next.labelled().label
		l.lease.evict = l.spoil
	}
	if l.spoiled || l.run.size()+next.size() > l.side.pool.maxSize {
		l.spoil()
		l.run.missing += next.size()
	} else {
		l.run.data = append(l.run.data, next.data...)
		l.side.pool.grow(&l.lease, next.size())
	}
	if !ends {
		return
	}
	switch whole, spoiled := l.endRun(); {
	case whole.size() > l.side.pool.maxSize:
		l.side.tooLarge(uint64(whole.size()))
	case spoiled:
		l.side.lost("channel %d: %d bytes are left out, since their message may have lost a piece", l.channel, whole.size())
	default:
		l.deliver(whole)
	}
}

// spoil lets go of the run's bytes, and keeps their count.
func (l *lane) spoil() {
	l.run.data, l.run.missing, l.spoiled = nil, l.run.size(), true
	l.side.pool.shrink(&l.lease, l.lease.size)
}

func (l *lane) endRun() (whole chunk, spoiled bool) {
	whole, spoiled = l.run, l.spoiled
	l.run, l.spoiled = chunk{}, false
	l.side.pool.shrink(&l.lease, l.lease.size)
	return whole, spoiled
}

// stopWaiting gives up on the gaps whose time is over.
func (l *lane) stopWaiting() {
	if l.order != nil {
		l.order.drain(false)
	}
}

// close delivers what waits behind gaps, and reports what is unfinished.
func (l *lane) close() {
	if l.order != nil {
		l.order.flush()
	}
	if whole, _ := l.endRun(); whole.label != nil {
		l.side.lost("channel %d: a message is incomplete after %d bytes: the connection or the capture ended", l.channel, whole.size())
	}
}

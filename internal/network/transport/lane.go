package transport

import (
	"cmp"
	"time"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

const (
	laneWeight = 3    // the channels that a lane counts as, for its size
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

	once     *recent
	series   *sequencer // in place of once, where its numbers have a first
	wasNew   bool       // the series has let its latest number through
	order    *sequencer
	newest   history
	newestAt time.Time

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
	*repeats
}

func (r *recent) bit(position int64) (word *uint64, mask uint64) {
	at := uint64(position) % onceWindow
	return &r.seen[at/64], 1 << (at % 64)
}

// isNew notes a piece's once number, and reports whether that is new.
func (l *lane) isNew(p *wire.Piece) bool {
	if p.Has(types.StepFirst) && p.Steps[types.StepOrder] == nil {
		return l.isNewInSeries(p)
	}
	number := p.Value(types.StepOnce)
	if l.once == nil {
		l.once = &recent{next: number.Int64(), repeats: newRepeats()}
	}
	r := l.once
	position := nearest(number.Uint64(), wrapOf(p, types.StepOnce), r.next)
	if r.next-position > onceWindow {
		l.side.lost("channel %d: number %s is more than %d behind, so repeats from here on may be shown twice", l.channel, number, onceWindow)
		*r = recent{next: position, repeats: r.repeats}
	}
	if word, mask := r.bit(position); position < r.next && *word&mask != 0 && !r.mayBe(l.side, position, p.Data) {
		position += 1 << wrapOf(p, types.StepOnce)
	}
	r.note(l.side, position, p.Data)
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

func (l *lane) take(whole chunk) {
	p := whole.label
	if !p.Has(types.StepOrder) {
		l.pass(whole, inOrder)
		return
	}
	if l.order == nil {
		l.order = l.sequencerFor(p, types.StepOrder, nearFirst)
		l.order.deliver = func(next chunk, _ int64, how arrival) { l.pass(next, how) }
		l.begun = l.order.started
	}
	l.order.pushUnbounded(p.Value(types.StepOrder).Uint64(), whole, whole.data)
}

// sequencerFor begins the numbering of a step at the first piece that has it. If that is near enough to first, the capture is taken to have the start.
func (l *lane) sequencerFor(p *wire.Piece, step types.Step, near int64) *sequencer {
	q := &sequencer{numbering: &numbering{bits: wrapOf(p, step)}, side: l.side, channel: l.channel, repeats: newRepeats()}
	first := p.Value(types.StepFirst).Int64()
	ahead := nearest(p.Value(step).Uint64(), q.bits, first) - first
	if p.Has(types.StepFirst) && ahead >= 0 && (l.side.fromStart || ahead < near) {
		q.start(first)
		q.tentative, q.repeats.first = true, first
		l.side.fromStart = l.side.fromStart || ahead == 0
	}
	return q
}

// isNewInSeries is isNew where every number is sent, so that one which never comes is a gap.
func (l *lane) isNewInSeries(p *wire.Piece) bool {
	if l.series == nil {
		l.series = l.sequencerFor(p, types.StepOnce, 1) // nothing waits for a series, so there is no need to guess
		l.series.unordered = true
		l.series.deliver = func(chunk, int64, arrival) { l.wasNew = true }
	}
	l.wasNew = false
	l.series.pushUnbounded(p.Value(types.StepOnce).Uint64(), chunk{}, p.Data)
	return l.wasNew
}

// pass takes bytes whose turn in the order has come.
func (l *lane) pass(next chunk, how arrival) {
	p := next.label
	l.spoiled = l.spoiled || how == afterGap && l.begun
	l.begun = true
	if p.Has(types.StepNewest) {
		if l.side.waited(l.newestAt, resendPatience) { // the numbers may have come round since
			l.newest = history{}
		}
		l.newestAt = l.side.now
	}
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
	whole, spoiled := l.endRun()
	switch {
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
	for _, q := range [...]*sequencer{l.series, l.order} {
		if q != nil {
			q.drain(false)
		}
	}
}

// close delivers what waits behind gaps, and reports what is unfinished.
func (l *lane) close() {
	for _, q := range [...]*sequencer{l.series, l.order} {
		if q != nil {
			q.flush()
		}
	}
	whole, _ := l.endRun()
	if whole.label != nil {
		l.side.lost("channel %d: a message is incomplete after %d bytes: the connection or the capture ended", l.channel, whole.size())
	}
}

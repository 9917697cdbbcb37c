package transport

import (
	"cmp"
	"time"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

const (
	declaredChannelWeight = 3    // how many of the pool's channels a declaredChannel counts as, since it is larger
	onceWindow            = 4096 // how many numbers back a repeat is known
	widestWrap            = 48   // bits; a wider number does not wrap within a capture
	// If the first number captured is less than nearFirst after a connection's first, those between are waited for.
	nearFirst = 64
)

type channelKey struct{ depth, channel int }

// declaredChannel is the state of one channel of a declared transport, in one direction and at one depth of layers.
type declaredChannel struct {
	channelKey
	side    *side
	deliver func(chunk)

	// The state of the options of @deliver.
	once     *onceFilter
	series   *sequencer // in place of once, where its numbers have a first
	wasNew   bool       // the series has let its latest number through
	order    *sequencer
	newest   history
	newestAt time.Time

	begun   bool  // the order is known from its start, or a piece has been delivered in it
	run     chunk // the pieces since the last one for which until held
	damaged bool  // some of those are lost
	lease   lease
}

// declaredChannels are in order of their keys.
type declaredChannels []*declaredChannel

func (l *declaredChannel) compare(key channelKey) int {
	return cmp.Or(cmp.Compare(l.depth, key.depth), cmp.Compare(l.channel, key.channel))
}

func wrapOf(p *wire.Piece, step types.Step) int { return min(p.Wraps[step], widestWrap) }

// onceFilter remembers exactly which of the latest positions were seen.
type onceFilter struct {
	next int64 // one past the highest
	seen [onceWindow / 64]uint64
	*resendFilter
}

func (r *onceFilter) bit(position int64) (word *uint64, mask uint64) {
	at := uint64(position) % onceWindow
	return &r.seen[at/64], 1 << (at % 64)
}

// has reports whether a position inside the window, or ahead of it, was seen.
func (r *onceFilter) has(position int64) bool {
	word, mask := r.bit(position)
	return position < r.next && *word&mask != 0
}

// add marks a position as seen. If it is ahead, the window moves up to it.
func (r *onceFilter) add(position int64) {
	r.next = max(r.next, position+1-onceWindow)
	for ; r.next <= position; r.next++ {
		word, mask := r.bit(r.next)
		*word &^= mask
	}
	word, mask := r.bit(position)
	*word |= mask
}

// isNew notes a piece's once number, and reports whether that is new.
func (l *declaredChannel) isNew(p *wire.Piece) bool {
	if p.Has(types.StepFirst) && p.Steps[types.StepOrder] == nil {
		return l.isNewInSeries(p)
	}
	number := p.Value(types.StepOnce)
	if l.once == nil {
		l.once = &onceFilter{next: number.Int64(), resendFilter: newResendFilter()}
	}
	r := l.once
	position := nearest(number.Uint64(), wrapOf(p, types.StepOnce), r.next)
	if r.next-position > onceWindow {
		l.side.lost("channel %d: number %s is more than %d behind, so repeats from here on may be shown twice",
			l.channel, number, onceWindow)
		*r = onceFilter{next: position, resendFilter: r.resendFilter}
	}
	if r.has(position) && !r.mayBeResend(l.side, position, p.Data) {
		position += 1 << wrapOf(p, types.StepOnce) // the number has come round again
	}
	r.note(l.side, position, p.Data)
	if r.has(position) {
		l.side.sink.Control("resend")
		return false
	}
	r.add(position)
	return true
}

// take puts a piece in order, if it asks for that, and passes on whatever is then due.
func (l *declaredChannel) take(whole chunk) {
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

// sequencerFor begins the numbering of a step, at the first piece that has it.
// If that piece's number is less than near after its option first, the capture is taken to have the start.
func (l *declaredChannel) sequencerFor(p *wire.Piece, step types.Step, near int64) *sequencer {
	q := &sequencer{numbering: &numbering{bits: wrapOf(p, step)}, side: l.side, channel: l.channel, resends: newResendFilter()}
	first := p.Value(types.StepFirst).Int64()
	ahead := nearest(p.Value(step).Uint64(), q.bits, first) - first
	if p.Has(types.StepFirst) && ahead >= 0 && (l.side.fromStart || ahead < near) {
		q.start(first)
		q.tentative = true
		q.resends.first = first
		l.side.fromStart = l.side.fromStart || ahead == 0
	}
	return q
}

// isNewInSeries is isNew where every number is sent, so that one which never comes is a gap.
func (l *declaredChannel) isNewInSeries(p *wire.Piece) bool {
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
func (l *declaredChannel) pass(next chunk, how arrival) {
	p := next.label
	l.damaged = l.damaged || how == afterGap && l.begun
	l.begun = true
	if p.Has(types.StepNewest) && !l.addNewest(p) {
		l.side.sink.Control("stale")
		return
	}
	switch {
	case !p.Has(types.StepUntil):
		l.deliver(next)
	case how == late:
		l.side.lost("channel %d: a piece of %d bytes came after those that follow it, so its message cannot be joined",
			l.channel, next.size())
	default:
		l.extend(next, p.Value(types.StepUntil) != types.Int{})
	}
}

// addNewest notes a piece's newest number, and reports whether that is above all before it.
func (l *declaredChannel) addNewest(p *wire.Piece) bool {
	if l.side.waited(l.newestAt, maxResendWait) { // the numbers may have come round since
		l.newest = history{}
	}
	l.newestAt = l.side.now
	return l.newest.addNewest(p.Value(types.StepNewest).Uint64(), wrapOf(p, types.StepNewest))
}

// extend adds a piece to the run, and delivers that if it ends here.
func (l *declaredChannel) extend(next chunk, ends bool) {
	if ends && l.run.label == nil && !l.damaged {
		l.deliver(next)
		return
	}
	if l.run.label == nil {
		l.run.label = next.withOwnLabel().label
		l.lease.evict = l.discardRun
	}
	if l.damaged || l.run.size()+next.size() > l.side.pool.maxSize {
		l.discardRun()
		l.run.missing += next.size()
	} else {
		l.run.data = append(l.run.data, next.data...)
		l.side.pool.grow(&l.lease, next.size())
	}
	if !ends {
		return
	}
	whole, damaged := l.endRun()
	switch {
	case whole.size() > l.side.pool.maxSize:
		l.side.tooLarge(uint64(whole.size()))
	case damaged:
		l.side.lost("channel %d: %d bytes are left out, since their message may have lost a piece", l.channel, whole.size())
	default:
		l.deliver(whole)
	}
}

// discardRun lets go of the run's bytes, and keeps their count.
func (l *declaredChannel) discardRun() {
	l.run.missing = l.run.size()
	l.run.data = nil
	l.damaged = true
	l.side.pool.release(&l.lease)
}

func (l *declaredChannel) endRun() (whole chunk, damaged bool) {
	whole, damaged = l.run, l.damaged
	l.run, l.damaged = chunk{}, false
	l.side.pool.release(&l.lease)
	return whole, damaged
}

// expireGaps gives up on the gaps whose time is over.
func (l *declaredChannel) expireGaps() {
	for _, q := range [...]*sequencer{l.series, l.order} {
		if q != nil {
			q.drain(false)
		}
	}
}

// close delivers what waits behind gaps, and reports what is unfinished.
func (l *declaredChannel) close() {
	for _, q := range [...]*sequencer{l.series, l.order} {
		if q != nil {
			q.flush()
		}
	}
	whole, _ := l.endRun()
	if whole.label != nil {
		l.side.lost("channel %d: a message is incomplete after %d bytes: the connection or the capture ended",
			l.channel, whole.size())
	}
}

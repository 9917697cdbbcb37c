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
	series   *sequencer // in place of once, where first says that every number must come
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

func (ch *declaredChannel) compare(key channelKey) int {
	return cmp.Or(cmp.Compare(ch.depth, key.depth), cmp.Compare(ch.channel, key.channel))
}

// numberBits is the width at which the number of a @deliver option wraps.
func numberBits(p *wire.Piece, step types.Step) int { return min(p.Wraps[step], widestWrap) }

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
func (ch *declaredChannel) isNew(p *wire.Piece) bool {
	if p.Has(types.StepFirst) && p.Steps[types.StepOrder] == nil {
		return ch.isNewInSeries(p)
	}
	number := p.Value(types.StepOnce)
	if ch.once == nil {
		ch.once = &onceFilter{next: number.Int64(), resendFilter: newResendFilter()}
	}
	r := ch.once
	position := nearest(number.Uint64(), numberBits(p, types.StepOnce), r.next)
	if r.next-position > onceWindow {
		ch.side.lost("channel %d: number %s is more than %d behind, so repeats from here on may be shown twice",
			ch.channel, number, onceWindow)
		*r = onceFilter{next: position, resendFilter: r.resendFilter}
	}
	if r.has(position) && !r.mayBeResend(ch.side, position, p.Data) {
		position += 1 << numberBits(p, types.StepOnce) // the number has come round again
	}
	r.note(ch.side, position, p.Data)
	if r.has(position) {
		ch.side.sink.Control("resend")
		return false
	}
	r.add(position)
	return true
}

// take puts a piece in order, if it asks for that, and passes on whatever is then due.
func (ch *declaredChannel) take(whole chunk) {
	p := whole.label
	if !p.Has(types.StepOrder) {
		ch.pass(whole, inOrder)
		return
	}
	if ch.order == nil {
		ch.order = ch.sequencerFor(p, types.StepOrder, nearFirst)
		ch.order.deliver = func(next chunk, _ int64, how arrival) { ch.pass(next, how) }
		ch.begun = ch.order.started
	}
	ch.order.pushWithoutWindow(p.Value(types.StepOrder).Uint64(), whole, whole.data)
}

// sequencerFor begins the numbering of a step, at the first piece that has it.
// If that piece's number is less than near after its option first, the capture is taken to have the start.
func (ch *declaredChannel) sequencerFor(p *wire.Piece, step types.Step, near int64) *sequencer {
	q := &sequencer{
		numbering: &numbering{bits: numberBits(p, step)},
		side:      ch.side, channel: ch.channel, resends: newResendFilter(),
	}
	first := p.Value(types.StepFirst).Int64()
	ahead := nearest(p.Value(step).Uint64(), q.bits, first) - first
	if p.Has(types.StepFirst) && ahead >= 0 && (ch.side.fromStart || ahead < near) {
		q.start(first)
		q.awaitsFirst = true
		q.resends.first = first
		ch.side.fromStart = ch.side.fromStart || ahead == 0
	}
	return q
}

// isNewInSeries is isNew where every number is sent, so that one which never comes is a gap.
func (ch *declaredChannel) isNewInSeries(p *wire.Piece) bool {
	if ch.series == nil {
		ch.series = ch.sequencerFor(p, types.StepOnce, 1) // nothing waits for a series, so there is no need to guess
		ch.series.unordered = true
		ch.series.deliver = func(chunk, int64, arrival) { ch.wasNew = true }
	}
	ch.wasNew = false
	ch.series.pushWithoutWindow(p.Value(types.StepOnce).Uint64(), chunk{}, p.Data)
	return ch.wasNew
}

// pass takes bytes whose turn in the order has come.
func (ch *declaredChannel) pass(next chunk, how arrival) {
	p := next.label
	ch.damaged = ch.damaged || how == afterGap && ch.begun
	ch.begun = true
	if p.Has(types.StepNewest) && !ch.addNewest(p) {
		ch.side.sink.Control("stale")
		return
	}
	switch {
	case !p.Has(types.StepUntil):
		ch.deliver(next)
	case how == late:
		ch.side.lost("channel %d: a piece of %d bytes came after those that follow it, so its message cannot be joined",
			ch.channel, next.size())
	default:
		ch.extend(next, p.Value(types.StepUntil) != types.Int{})
	}
}

// addNewest notes a piece's newest number, and reports whether that is above all before it.
func (ch *declaredChannel) addNewest(p *wire.Piece) bool {
	if ch.side.waited(ch.newestAt, maxResendWait) { // the numbers may have come round since
		ch.newest = history{}
	}
	ch.newestAt = ch.side.now
	return ch.newest.addNewest(p.Value(types.StepNewest).Uint64(), numberBits(p, types.StepNewest))
}

// extend adds a piece to the run, and delivers that if it ends here.
func (ch *declaredChannel) extend(next chunk, ends bool) {
	if ends && ch.run.label == nil && !ch.damaged {
		ch.deliver(next)
		return
	}
	if ch.run.label == nil {
		ch.run.label = next.withOwnLabel().label
		ch.lease.evict = ch.discardRun
	}
	if ch.damaged || ch.run.size()+next.size() > ch.side.pool.maxSize {
		ch.discardRun()
		ch.run.missing += next.size()
	} else {
		ch.run.data = append(ch.run.data, next.data...)
		ch.side.pool.grow(&ch.lease, next.size())
	}
	if !ends {
		return
	}
	whole, damaged := ch.endRun()
	switch {
	case whole.size() > ch.side.pool.maxSize:
		ch.side.tooLarge(uint64(whole.size()))
	case damaged:
		ch.side.lost("channel %d: %d bytes are left out, since their message may have lost a piece", ch.channel, whole.size())
	default:
		ch.deliver(whole)
	}
}

// discardRun lets go of the run's bytes, and keeps their count.
func (ch *declaredChannel) discardRun() {
	ch.run.missing = ch.run.size()
	ch.run.data = nil
	ch.damaged = true
	ch.side.pool.release(&ch.lease)
}

func (ch *declaredChannel) endRun() (whole chunk, damaged bool) {
	whole, damaged = ch.run, ch.damaged
	ch.run, ch.damaged = chunk{}, false
	ch.side.pool.release(&ch.lease)
	return whole, damaged
}

// expireGaps gives up on the gaps whose time is over.
func (ch *declaredChannel) expireGaps() {
	for _, q := range [...]*sequencer{ch.series, ch.order} {
		if q != nil {
			q.drain(false)
		}
	}
}

// close delivers what waits behind gaps, and reports what is unfinished.
func (ch *declaredChannel) close() {
	for _, q := range [...]*sequencer{ch.series, ch.order} {
		if q != nil {
			q.flush()
		}
	}
	whole, _ := ch.endRun()
	if whole.label != nil {
		ch.side.lost("channel %d: a message is incomplete after %d bytes: the connection or the capture ended",
			ch.channel, whole.size())
	}
}

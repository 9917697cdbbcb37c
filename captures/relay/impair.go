package relay

import (
	"container/heap"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	// maxHold is how long a reordered datagram waits for another to overtake it.
	maxHold = 250 * time.Millisecond
	// maxDelayed bounds the bytes held back, of which each datagram counts delayedCost more than its size.
	maxDelayed  = 16 << 20
	delayedCost = 128
)

var errDelayedFull = fmt.Errorf("the limit of %d MiB of delayed datagrams was reached", maxDelayed>>20)

// Impairments make a bad network for datagrams. What happens to each depends only
// on the seed, its client, its direction, and how many went that way before it.
type Impairments struct {
	Loss      float64 // the chance, from 0 to 1, that it is dropped
	Duplicate float64 // the chance that it is sent twice
	Reorder   float64 // the chance that it changes places with the next, if that comes within 250 ms
	Delay     time.Duration
	Jitter    time.Duration // a further delay, drawn evenly from 0 to this
	Seed      uint64
}

func (i Impairments) active() bool { return i != Impairments{Seed: i.Seed} }

func (i Impairments) check() error {
	for _, chance := range []float64{i.Loss, i.Duplicate, i.Reorder} {
		if !(chance >= 0 && chance <= 1) {
			return fmt.Errorf("a chance must be from 0 to 1, not %v", chance)
		}
	}
	if min(i.Delay, i.Jitter) < 0 || max(i.Delay, i.Jitter) > time.Hour {
		return errors.New("a delay must be from 0 to 1h")
	}
	return nil
}

// longestDelay is the most that a datagram is held back.
func (i Impairments) longestDelay() time.Duration {
	if i.Reorder > 0 {
		return i.Delay + i.Jitter + maxHold
	}
	return i.Delay + i.Jitter
}

// flow is one direction of one client's datagrams.
type flow struct {
	deliver func(payload []byte)
	random  *rand.Rand
	held    *delayed // waiting to be overtaken
	waiting int      // its datagrams in the delayer's queue
}

type delayed struct {
	flow    *flow
	payload []byte
	times   int
	due     time.Time
	order   uint64 // among those of one due time
	index   int    // in the heap
}

// delayer applies impairments. Its methods need the session's lock.
type delayer struct {
	Impairments
	session *session
	queue   delayHeap
	bytes   int
	count   uint64
	timer   *time.Timer
	changed chan struct{} // signalled when datagrams leave the queue, and when a dialog may have moved on
}

func (d *delayer) newFlow(number int, deliver func([]byte)) flow {
	return flow{deliver: deliver, random: rand.New(rand.NewPCG(d.Seed, uint64(number)))}
}

func (d *delayer) full() bool { return d.bytes >= maxDelayed }

// send draws a datagram's impairments, and drops it, or delivers it now or later.
func (d *delayer) send(f *flow, payload []byte) {
	if !d.active() {
		f.deliver(payload)
		return
	}
	// All four are always drawn, so that turning one impairment on leaves the others' choices as they were.
	lose := f.random.Float64() < d.Loss
	duplicate := f.random.Float64() < d.Duplicate
	reorder := f.random.Float64() < d.Reorder
	delay := d.Delay + time.Duration(f.random.Float64()*float64(d.Jitter))
	summary := &d.session.summary
	if lose {
		summary.Lost++
		return
	}
	if d.full() {
		d.session.dropped(errDelayedFull)
		return
	}
	now := time.Now()
	d.count += 2 // which leaves a place in the order for a datagram that this one overtakes
	next := &delayed{flow: f, payload: slices.Clone(payload), times: 1, due: now.Add(delay), order: d.count}
	if duplicate {
		summary.Duplicated++
		next.times++
	}
	held := f.held
	if held != nil {
		summary.Reordered++
		held.due, held.order = next.due, next.order+1
		f.held = nil
		heap.Fix(&d.queue, held.index)
	} else if reorder {
		next.due = next.due.Add(maxHold)
		f.held = next
	}
	heap.Push(&d.queue, next)
	f.waiting++
	d.bytes += len(payload) + delayedCost
	d.deliverDue(now)
}

func (d *delayer) deliverDue(now time.Time) {
	for len(d.queue) > 0 && !d.queue[0].due.After(now) {
		next := heap.Pop(&d.queue).(*delayed)
		d.bytes -= len(next.payload) + delayedCost
		next.flow.waiting--
		if next.flow.held == next {
			next.flow.held = nil
		}
		for range next.times {
			next.flow.deliver(next.payload)
		}
	}
	switch {
	case len(d.queue) == 0:
	case d.timer == nil:
		d.timer = time.AfterFunc(time.Until(d.queue[0].due), d.wake)
	default:
		d.timer.Reset(time.Until(d.queue[0].due))
	}
}

// wake is the timer's function, and takes the lock itself.
func (d *delayer) wake() {
	d.session.mu.Lock()
	defer d.session.mu.Unlock()
	if d.session.err() == nil {
		d.deliverDue(time.Now())
	}
	d.signal()
}

// signal makes waitWhile look again.
func (d *delayer) signal() {
	select {
	case d.changed <- struct{}{}:
	default:
	}
}

// waitWhile releases the lock until busy is false or the run ends.
func (d *delayer) waitWhile(busy func() bool) {
	for busy() && d.session.err() == nil {
		d.session.mu.Unlock()
		select {
		case <-d.changed:
		case <-d.session.ctx.Done():
		}
		d.session.mu.Lock()
	}
}

func (d *delayer) stop() {
	if d.timer != nil {
		d.timer.Stop()
	}
}

// delayHeap is a [heap.Interface] with the first datagram due on top.
type delayHeap []*delayed

func (h delayHeap) Len() int { return len(h) }

func (h delayHeap) Less(i, j int) bool {
	return h[i].due.Before(h[j].due) || h[i].due.Equal(h[j].due) && h[i].order < h[j].order
}

func (h delayHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *delayHeap) Push(x any) {
	x.(*delayed).index = len(*h)
	*h = append(*h, x.(*delayed))
}

func (h *delayHeap) Pop() any {
	last := len(*h) - 1
	top := (*h)[last]
	*h = slices.Delete(*h, last, last+1)
	return top
}

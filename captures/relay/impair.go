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

// Impairments make a bad network for datagrams. The fate of each depends only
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

// lane is one direction of one client's datagrams.
type lane struct {
	deliver func(payload []byte)
	random  *rand.Rand
	held    *delayed // waiting to be overtaken
	waiting int
}

type delayed struct {
	lane    *lane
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
	room    chan struct{} // signalled when datagrams leave the queue, and when a dialog may have moved on
}

func (d *delayer) newLane(number int, deliver func([]byte)) lane {
	return lane{deliver: deliver, random: rand.New(rand.NewPCG(d.Seed, uint64(number)))}
}

func (d *delayer) full() bool { return d.bytes >= maxDelayed }

// send decides a datagram's fate, and delivers it now or later.
func (d *delayer) send(l *lane, payload []byte) {
	if !d.active() {
		l.deliver(payload)
		return
	}
	// All four are always drawn, so that turning one impairment on leaves the others' choices as they were.
	lose, duplicate, reorder := l.random.Float64() < d.Loss, l.random.Float64() < d.Duplicate, l.random.Float64() < d.Reorder
	delay := d.Delay + time.Duration(l.random.Float64()*float64(d.Jitter))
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
	d.count += 2
	next := &delayed{lane: l, payload: slices.Clone(payload), times: 1, due: now.Add(delay), order: d.count}
	if duplicate {
		summary.Duplicated++
		next.times++
	}
	held := l.held
	if held != nil {
		summary.Reordered++
		held.due, held.order, l.held = next.due, next.order+1, nil
		heap.Fix(&d.queue, held.index)
	} else if reorder {
		next.due, l.held = next.due.Add(maxHold), next
	}
	heap.Push(&d.queue, next)
	l.waiting++
	d.bytes += len(payload) + delayedCost
	d.deliverDue(now)
}

func (d *delayer) deliverDue(now time.Time) {
	for len(d.queue) > 0 && !d.queue[0].due.After(now) {
		next := heap.Pop(&d.queue).(*delayed)
		d.bytes -= len(next.payload) + delayedCost
		next.lane.waiting--
		if next.lane.held == next {
			next.lane.held = nil
		}
		for range next.times {
			next.lane.deliver(next.payload)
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
	case d.room <- struct{}{}:
	default:
	}
}

// waitWhile releases the lock until busy is false or the run ends.
func (d *delayer) waitWhile(busy func() bool) {
	for busy() && d.session.err() == nil {
		d.session.mu.Unlock()
		select {
		case <-d.room:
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

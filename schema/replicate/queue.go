package replicate

import (
	"cmp"
	"context"
	"errors"
	"sync"
)

// The errors of a [Queue].
var (
	ErrQueueFull   = errors.New("the queue's limit on work in flight is reached")
	ErrQueueClosed = errors.New("the queue is closed")
)

// QueueOptions configure a [Queue]. Work is in flight from Submit until its result is taken.
type QueueOptions struct {
	// Ordered delivers each sender's results in the order of submission. Their work still runs side by side.
	Ordered bool
	// PerSender and Total bound the work in flight. Zero means 64 and 4,096.
	PerSender, Total int
}

// Result is the outcome of one piece of work.
type Result[S comparable, T any] struct {
	Sender S
	Value  T
	Err    error
}

// Queue runs work that may block, such as [Codec.Pack] and [Codec.Unpack] with their hooks, away from the game loop.
// Each sender, of type S, has a lane of its own, so slow work holds up no other sender. It is safe for concurrent use.
type Queue[S comparable, T any] struct {
	options QueueOptions
	ready   chan Result[S, T] // has room for all the work in flight
	open    context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu       sync.Mutex
	lanes    map[S]*lane[S, T]
	inFlight int
}

type lane[S comparable, T any] struct {
	inFlight int
	waiting  []*Optional[Result[S, T]] // of an ordered queue, oldest first
}

// NewQueue returns an empty queue.
func NewQueue[S comparable, T any](options QueueOptions) *Queue[S, T] {
	options.PerSender = cmp.Or(max(options.PerSender, 0), 64)
	options.Total = cmp.Or(max(options.Total, 0), 4096)
	q := &Queue[S, T]{options: options, ready: make(chan Result[S, T], options.Total), lanes: map[S]*lane[S, T]{}}
	q.open, q.cancel = context.WithCancel(context.Background())
	return q
}

// Submit starts work for a sender, with a context that ends when ctx does or the queue closes.
// It never blocks: at a limit it returns [ErrQueueFull], and the work is not run.
func (q *Queue[S, T]) Submit(ctx context.Context, sender S, work func(context.Context) (T, error)) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.lanes[sender]
	switch {
	case q.open.Err() != nil:
		return ErrQueueClosed
	case q.inFlight >= q.options.Total || l != nil && l.inFlight >= q.options.PerSender:
		return ErrQueueFull
	case l == nil:
		l = &lane[S, T]{}
		q.lanes[sender] = l
	}
	q.inFlight++
	l.inFlight++
	place := &Optional[Result[S, T]]{}
	if q.options.Ordered {
		l.waiting = append(l.waiting, place)
	}
	q.running.Go(func() {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(q.open, cancel)()
		value, err := work(ctx)
		q.finish(l, place, Result[S, T]{sender, value, err})
	})
	return nil
}

func (q *Queue[S, T]) finish(l *lane[S, T], place *Optional[Result[S, T]], result Result[S, T]) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.options.Ordered {
		q.ready <- result
		return
	}
	*place = Some(result)
	for len(l.waiting) > 0 && l.waiting[0].Present {
		q.ready <- l.waiting[0].Value
		l.waiting[0] = nil
		l.waiting = l.waiting[1:]
	}
}

// Next waits for a result. It fails when ctx ends, or with [ErrQueueClosed] once a closed queue has none left.
// Work that failed is a result too, in its place.
func (q *Queue[S, T]) Next(ctx context.Context) (Result[S, T], error) {
	select {
	case result, ok := <-q.ready:
		if !ok {
			return result, ErrQueueClosed
		}
		q.taken(result.Sender)
		return result, nil
	case <-ctx.Done():
		return Result[S, T]{}, ctx.Err()
	}
}

// Poll returns a result if one is ready, without waiting.
func (q *Queue[S, T]) Poll() (result Result[S, T], ok bool) {
	select {
	case result, ok = <-q.ready:
		if ok {
			q.taken(result.Sender)
		}
	default:
	}
	return result, ok
}

func (q *Queue[S, T]) taken(sender S) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.inFlight--
	q.lanes[sender].inFlight--
	if q.lanes[sender].inFlight == 0 {
		delete(q.lanes, sender)
	}
}

// Close cancels the work in flight and waits for it to return. Its results can still be taken.
func (q *Queue[S, T]) Close() {
	q.mu.Lock()
	first := q.open.Err() == nil
	q.cancel()
	q.mu.Unlock()
	q.running.Wait()
	if first {
		close(q.ready)
	}
}

package tui

import (
	"context"
	"sync"
	"time"
)

// taskWait is how long a key waits for work that it started. Most is done far sooner, so that the
// next key already acts on its result, and no frame shows one message's row with another's fields.
const taskWait = 10 * time.Millisecond

// tasks runs work off Bubble Tea's goroutine, and brings the results back to it.
type tasks struct {
	ctx     context.Context
	cancel  context.CancelFunc
	wake    chan struct{} // holds a value if there is something new to show
	running sync.WaitGroup

	pending []*task // only the model's goroutine uses it
}

type task struct {
	done    chan struct{}
	apply   func(*model)
	awaited bool // it has had its one chance in await
}

func newTasks() *tasks {
	t := &tasks{wake: make(chan struct{}, 1)}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	return t
}

// notify wakes the model. It may be called from any goroutine.
func (t *tasks) notify() {
	select {
	case t.wake <- struct{}{}:
	default:
	}
}

// start runs work, which must not touch the model, and later applies what it returns. Cancel only ends its context.
func (t *tasks) start(work func(context.Context) (apply func(*model))) (cancel func()) {
	ctx, cancel := context.WithCancel(t.ctx)
	started := &task{done: make(chan struct{})}
	t.pending = append(t.pending, started)
	t.running.Go(func() {
		defer cancel()
		started.apply = work(ctx)
		close(started.done)
		t.notify()
	})
	return cancel
}

// await gives each task one chance to end before a deadline, and reports whether any did.
func (t *tasks) await(deadline time.Time) (ended bool) {
	for _, pending := range t.pending {
		if !pending.awaited && time.Now().Before(deadline) {
			select {
			case <-pending.done:
				ended = true
			case <-time.After(time.Until(deadline)):
			}
		}
		pending.awaited = true
	}
	return ended
}

// deliver applies the results of the tasks that have ended.
func (t *tasks) deliver(m *model) {
	all := t.pending
	t.pending = nil
	for _, pending := range all {
		select {
		case <-pending.done:
			pending.apply(m)
		default:
			t.pending = append(t.pending, pending)
		}
	}
}

// close waits for the tasks to give up, so that a save removes what it had begun.
func (t *tasks) close() {
	t.cancel()
	ended := make(chan struct{})
	go func() {
		t.running.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(time.Second): // a save to a FIFO that nobody reads never ends
	}
}

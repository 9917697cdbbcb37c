package store

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/pktool/pktool/decode"
)

// publishInterval is how often a running scan publishes what it has found.
const publishInterval = 50 * time.Millisecond

// Scan is a pass in the background over the messages of a list. It follows the list as that grows.
// A nil *Scan is one that has nothing to do.
type Scan struct {
	over   *List
	cancel context.CancelFunc

	mu      sync.Mutex
	visited int
	ended   bool
	err     error
}

// Scan starts to call visit with each message of a list, in order. Publish is called now and then, whenever the
// scan has caught up with the list, and a last time at its end. Both are called on the scan's own goroutine.
func (c *Capture) Scan(over *List, visit func(number int, r *decode.Result), publish func(last bool)) *Scan {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Scan{over: over, cancel: cancel}
	report := func(visited int, last bool, err error) {
		if ctx.Err() != nil {
			return
		}
		publish(last)
		s.mu.Lock()
		s.visited, s.ended, s.err = visited, last, err
		s.mu.Unlock()
		c.notify()
	}
	go func() {
		cursor := c.NewCursor()
		cursor.forward = true
		row := 0
		due := time.Now().Add(publishInterval / 5) // the first results come sooner
		for length := over.wait(ctx, row); row < length; length = over.wait(ctx, row) {
			for bytes := 0; row < length; {
				number := over.At(row)
				r, err := cursor.Decode(ctx, number)
				if err != nil {
					report(row, true, err)
					return
				}
				visit(number, r)
				row++
				bytes += len(r.Payload)
				if row%yieldEvery != 0 && bytes < readAhead {
					continue
				}
				runtime.Gosched()
				if ctx.Err() != nil {
					return
				}
				bytes = 0
				if time.Now().After(due) {
					report(row, false, nil)
					due = time.Now().Add(publishInterval)
				}
			}
			if row == over.Len() {
				report(row, false, nil)
			}
		}
		report(row, true, nil)
	}()
	return s
}

// Select starts a scan that lists the messages for which keep holds.
func (c *Capture) Select(keep func(*decode.Result) bool) (*List, *Scan) {
	list := &List{}
	var found []int32
	visit := func(number int, r *decode.Result) {
		if keep(r) {
			found = append(found, int32(number))
		}
	}
	publish := func(last bool) {
		list.extend(found, last)
		found = found[:0]
	}
	return list, c.Scan(c.All, visit, publish)
}

// Stop abandons the scan, without waiting for it.
func (s *Scan) Stop() {
	if s != nil {
		s.cancel()
	}
}

// Progress returns how many messages the scan has published the results of, and whether it has more to do now.
func (s *Scan) Progress() (visited int, busy bool) {
	if s == nil {
		return 0, false
	}
	length, closed := s.over.State()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.visited, !s.ended && (closed || s.visited < length)
}

// Busy reports whether the scan has more to do now.
func (s *Scan) Busy() bool {
	_, busy := s.Progress()
	return busy
}

// Err returns the failure to read that ended the scan early.
func (s *Scan) Err() error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

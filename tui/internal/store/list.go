package store

import (
	"context"
	"slices"
	"sync"
)

// List is an ascending list of message numbers that grows until it is closed. It is safe for concurrent use.
type List struct {
	mu      sync.Mutex
	numbers []int32 // nil while the list is 0, 1, 2 and so on
	length  int
	closed  bool
	changed chan struct{} // closed at the next change; nil if nobody waits
}

// Len returns the length so far.
func (l *List) Len() int {
	length, _ := l.State()
	return length
}

// State returns the length so far, and whether it is final.
func (l *List) State() (length int, closed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.length, l.closed
}

// At returns the message number in a row, which must be below Len.
func (l *List) At(row int) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.numbers == nil {
		return row
	}
	return int(l.numbers[row])
}

// Find returns the first row whose message is number or a later one, or Len if there is none yet.
func (l *List) Find(number int) (row int, exact bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.numbers == nil {
		return min(number, l.length), number < l.length
	}
	return slices.BinarySearch(l.numbers, int32(number))
}

// Nearest returns a message if the list has it, or else the next that it has in a direction, 1 or -1.
func (l *List) Nearest(number, direction int) (nearest int, exists bool) {
	if number < 0 {
		return 0, false
	}
	length := l.Len()
	row, exact := l.Find(number)
	if !exact && direction < 0 {
		row--
	}
	if row < 0 || row >= length {
		return 0, false
	}
	return l.At(row), true
}

// change applies a change under the lock, and wakes those who wait.
func (l *List) change(apply func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	apply()
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

func (l *List) extend(numbers []int32, closed bool) {
	l.change(func() {
		l.numbers = append(l.numbers, numbers...)
		l.length, l.closed = len(l.numbers), closed
	})
}

// wait returns the length once it exceeds have, the list is closed or the context has ended.
func (l *List) wait(ctx context.Context, have int) int {
	for {
		l.mu.Lock()
		length, closed := l.length, l.closed
		if l.changed == nil {
			l.changed = make(chan struct{})
		}
		changed := l.changed
		l.mu.Unlock()
		if length > have || closed {
			return length
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return length
		}
	}
}

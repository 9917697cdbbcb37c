package target

import (
	"sync"
	"sync/atomic"
)

// excerpt keeps the start and the end of what is written to it.
type excerpt struct {
	mutex      sync.Mutex
	head, tail []byte
	dropped    bool
	total      atomic.Int64 // bytes ever written
}

const excerptHalf = 8 << 10

func (e *excerpt) Write(text []byte) (int, error) {
	e.total.Add(int64(len(text)))
	e.mutex.Lock()
	defer e.mutex.Unlock()
	room := min(excerptHalf-len(e.head), len(text))
	e.head = append(e.head, text[:room]...)
	e.tail = append(e.tail, text[room:]...)
	extra := len(e.tail) - excerptHalf
	if extra > 0 {
		e.tail = append(e.tail[:0], e.tail[extra:]...)
		e.dropped = true
	}
	return len(text), nil
}

func (e *excerpt) clear() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.head, e.tail, e.dropped = e.head[:0], e.tail[:0], false
}

func (e *excerpt) String() string {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.dropped {
		return string(e.head) + "\n...\n" + string(e.tail)
	}
	return string(e.head) + string(e.tail)
}

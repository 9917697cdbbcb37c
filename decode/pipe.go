package decode

import (
	"io"
	"time"
)

const (
	// idleInterval is the least time between two calls of Idle, and so the most by which live output lags.
	idleInterval = 20 * time.Millisecond
	pipeChunks   = 8
	chunkSize    = 64 << 10
)

// pipe reads ahead on a goroutine, so that it can tell when a Read would have to wait.
type pipe struct {
	idle func() error
	due  *time.Timer // fires when idle may be called again
	full chan chunk
	free chan []byte // closing it ends the goroutine

	current chunk
	offset  int
}

type chunk struct {
	bytes []byte
	err   error
}

func newPipe(r io.Reader, idle func() error) *pipe {
	p := &pipe{
		idle: idle,
		due:  time.NewTimer(0),
		full: make(chan chunk, pipeChunks),
		free: make(chan []byte, pipeChunks),
	}
	for range pipeChunks {
		p.free <- make([]byte, chunkSize)
	}
	go func() {
		for buffer := range p.free {
			n, err := r.Read(buffer[:chunkSize])
			p.full <- (chunk{buffer[:n], err})
			if err != nil {
				return
			}
		}
	}()
	return p
}

func (p *pipe) Read(into []byte) (int, error) {
	for p.offset == len(p.current.bytes) {
		if p.current.err != nil {
			return 0, p.current.err
		}
		if p.current.bytes != nil {
			p.free <- p.current.bytes
		}
		p.current = p.next()
		p.offset = 0
	}
	n := copy(into, p.current.bytes[p.offset:])
	p.offset += n
	return n, nil
}

// next waits for a chunk. If none has come by the time that idle is due, it calls that first.
func (p *pipe) next() chunk {
	if len(p.full) == 0 {
		select {
		case next := <-p.full:
			return next
		case <-p.due.C:
		}
		if err := p.idle(); err != nil {
			return chunk{err: err}
		}
		p.due.Reset(idleInterval)
	}
	return <-p.full
}

package cli

import (
	"bytes"
	"io"
	"sync"
)

// maxPipeStart bounds the start of a pipe that is kept, in bytes.
const maxPipeStart = 16 << 20

// pipeStart reads the start of a pipe, and keeps it for a second reader.
// The first may read ahead on a goroutine, and still be waiting when the second begins.
type pipeStart struct {
	from    io.Reader
	reading sync.Mutex // held while from is read

	mu      sync.Mutex
	kept    bytes.Buffer
	rewound bool
}

func (r *pipeStart) Read(p []byte) (int, error) {
	r.reading.Lock()
	defer r.reading.Unlock()
	r.mu.Lock()
	over := r.rewound || r.kept.Len() >= maxPipeStart
	r.mu.Unlock()
	if over {
		return 0, io.EOF
	}
	n, err := r.from.Read(p)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kept.Write(p[:n])
	return n, err
}

// rewoundPipe gives what was kept, and then the rest of the pipe.
type rewoundPipe struct{ *pipeStart }

func (r rewoundPipe) Read(p []byte) (int, error) {
	n := r.takeKept(p)
	if n > 0 {
		return n, nil
	}
	r.reading.Lock()
	defer r.reading.Unlock()
	n = r.takeKept(p) // the first reader's last read may have ended meanwhile
	if n > 0 {
		return n, nil
	}
	return r.from.Read(p)
}

func (r rewoundPipe) takeKept(p []byte) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rewound = true
	n, _ := r.kept.Read(p)
	if r.kept.Len() == 0 {
		r.kept = bytes.Buffer{}
	}
	return n
}

package cli

import (
	"bytes"
	"io"
	"sync"
)

// mostRecorded bounds the start of a pipe that is kept, in bytes.
const mostRecorded = 16 << 20

// recording reads the start of a pipe, and keeps it for a second reader.
// The first may read ahead on a goroutine, and still be waiting when the second begins.
type recording struct {
	from    io.Reader
	reading sync.Mutex // held while from is read

	mu      sync.Mutex
	kept    bytes.Buffer
	rewound bool
}

func (r *recording) Read(p []byte) (int, error) {
	r.reading.Lock()
	defer r.reading.Unlock()
	r.mu.Lock()
	over := r.rewound || r.kept.Len() >= mostRecorded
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

// playback gives what was recorded, and then the rest of the pipe.
type playback struct{ *recording }

func (r playback) Read(p []byte) (int, error) {
	if n := r.takeKept(p); n > 0 {
		return n, nil
	}
	r.reading.Lock()
	defer r.reading.Unlock()
	n := r.takeKept(p)
	if n > 0 {
		return n, nil
	}
	return r.from.Read(p)
}

func (r playback) takeKept(p []byte) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rewound = true
	n, _ := r.kept.Read(p)
	if r.kept.Len() == 0 {
		r.kept = bytes.Buffer{}
	}
	return n
}

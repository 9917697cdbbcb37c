package live

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/captures/relay"
	"github.com/pktool/pktool/internal/base/outfile"
)

const (
	flushSize  = 64 << 10
	flushDelay = 20 * time.Millisecond
)

// CaptureFile is a capture that is written as traffic passes. Traffic cannot be had again, so unlike other
// output the file takes its name at once. It always ends on a whole packet, even when the disk fills.
type CaptureFile struct {
	path   string
	stream *outfile.File // standard output, a pipe or a device; else nil
	file   *os.File      // made at the first packet, so that a run that never starts replaces nothing

	mu      sync.Mutex
	writer  *captures.Writer
	pending bytes.Buffer
	ends    []int // of the packets in pending
	size    int64 // of what has been written
	packets int64
	timer   *time.Timer
	err     error
}

// NewCaptureFile checks that path, or standard output for "-", can be written and is none of reads.
func NewCaptureFile(path string, reads []string) (*CaptureFile, error) {
	out, err := outfile.Create(path, reads)
	if err != nil {
		return nil, err
	}
	r := &CaptureFile{path: path}
	r.writer = captures.NewWriter(&r.pending)
	info, err := os.Stat(path)
	isFile := path != "-" && (err != nil || info.Mode().IsRegular())
	if isFile {
		out.Abort()
		return r, nil
	}
	r.stream = out
	r.flush() // the header, so that a reader can start
	if r.err != nil {
		out.Abort()
		return nil, r.err
	}
	return r, nil
}

// Add is an observer for the relay. It returns a failure to write this packet or an earlier one.
func (r *CaptureFile) Add(t *relay.Traffic) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err != nil {
		return r.err
	}
	if err := errors.Join(r.writer.Write(&t.Packet), r.writer.Flush()); err != nil {
		return err
	}
	r.ends = append(r.ends, r.pending.Len())
	if r.pending.Len() >= flushSize {
		r.flush()
	} else if r.timer == nil {
		r.timer = time.AfterFunc(flushDelay, func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.timer = nil
			r.flush()
		})
	}
	return r.err
}

func (r *CaptureFile) flush() {
	r.err = cmp.Or(r.err, r.writer.Flush())
	if r.err != nil || r.pending.Len() == 0 {
		return
	}
	var written int
	written, r.err = r.write(r.pending.Bytes())
	whole := 0
	for _, end := range r.ends {
		if end <= written {
			whole = end
			r.packets++
		}
	}
	r.size += int64(whole)
	if r.err != nil && r.file != nil {
		_ = r.file.Truncate(r.size) // if this fails too, a reader reports the cut and reads the rest
	}
	r.pending.Reset()
	r.ends = r.ends[:0]
}

func (r *CaptureFile) write(data []byte) (n int, err error) {
	if r.stream != nil {
		return r.stream.Write(data)
	}
	if r.file == nil {
		r.file, err = os.Create(r.path)
		if err != nil {
			return 0, r.cannotWrite(err)
		}
	}
	n, err = r.file.Write(data)
	return n, r.cannotWrite(err)
}

func (r *CaptureFile) cannotWrite(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w", r.path, pathError.Err)
	}
	return err
}

// Close finishes the capture, and returns how many packets it holds.
func (r *CaptureFile) Close() (packets int64, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.flush()
	switch {
	case r.stream != nil:
		err = r.stream.Commit()
	case r.file != nil:
		err = r.cannotWrite(r.file.Close())
	}
	err = cmp.Or(r.err, err)
	r.err = fs.ErrClosed
	return r.packets, err
}

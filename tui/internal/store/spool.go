package store

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/outfile"
)

// spool is a temporary file for the messages that cannot be read back from their input. It is made on first use.
//
// A message is stored as little-endian numbers (its missing bytes, seconds, nanoseconds, reconnects and whether it has a record),
// then with their lengths its delivered type, arguments and delivery, and the record's type, baseline and variants,
// then the payload.
type spool struct {
	mu     sync.Mutex
	file   *os.File
	writer *bufio.Writer
	size   int64
	header []byte
	closed bool
}

const spoolHeader = 8 + 8 + 4 + 4 + 1

func (s *spool) add(m *decode.Message) (offset int64, size uint32, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return 0, 0, os.ErrClosed
	}
	if s.file == nil {
		s.file, err = outfile.CreateTemp("pktool-spool-")
		if err != nil {
			return 0, 0, spoolError(err)
		}
		s.writer = bufio.NewWriterSize(s.file, 256<<10)
	}
	h := binary.LittleEndian.AppendUint64(s.header[:0], uint64(m.Missing))
	h = binary.LittleEndian.AppendUint64(h, uint64(m.Time.Unix()))
	h = binary.LittleEndian.AppendUint32(h, uint32(m.Time.Nanosecond()))
	h = append(binary.LittleEndian.AppendUint32(h, uint32(m.Reconnects)), 0)
	put := func(parts ...[]byte) {
		for _, part := range parts {
			h = append(binary.LittleEndian.AppendUint32(h, uint32(len(part))), part...)
		}
	}
	put([]byte(m.Delivered), []byte(m.Arguments), []byte(m.Delivery))
	r := m.Record
	if r != nil {
		h[spoolHeader-1] = 1
		put([]byte(r.Type), r.Baseline, r.Variants)
	}
	s.header, offset, size = h, s.size, uint32(len(h)+len(m.Payload))
	s.size += int64(size)
	_, _ = s.writer.Write(h) // the error stays for the next call
	_, err = s.writer.Write(m.Payload)
	return offset, size, spoolError(err)
}

// unspool fills in what add stored of a message.
func unspool(stored []byte, m *decode.Message, record *decode.Record) {
	m.Missing = int(binary.LittleEndian.Uint64(stored))
	m.Time = time.Unix(int64(binary.LittleEndian.Uint64(stored[8:])), int64(binary.LittleEndian.Uint32(stored[16:]))).UTC()
	m.Reconnects = int(binary.LittleEndian.Uint32(stored[20:]))
	m.Payload = stored[spoolHeader:]
	next := func() []byte {
		end := 4 + int(binary.LittleEndian.Uint32(m.Payload))
		part := m.Payload[4:end]
		m.Payload = m.Payload[end:]
		if len(part) == 0 {
			return nil
		}
		return part
	}
	m.Delivered, m.Arguments, m.Delivery = string(next()), string(next()), string(next())
	if stored[spoolHeader-1] == 0 {
		return
	}
	*record = decode.Record{Type: string(next()), Baseline: next(), Variants: next(), HasPayload: true}
	m.Record = record
}

func (s *spool) flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		return nil
	}
	return spoolError(s.writer.Flush())
}

func (s *spool) opened() *os.File {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.file
}

func (s *spool) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.file != nil {
		outfile.RemoveTemp(s.file)
	}
}

func spoolError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot keep messages in a temporary file (TMPDIR chooses the folder): %w", err)
}

// readAhead is how much a reader takes at once when messages are asked for in the order of their file.
const readAhead = 128 << 10

// reader reads messages back, through a window on their file. Each goroutine has its own.
type reader struct {
	index   *Index
	file    *os.File
	offset  int64
	window  []byte
	message decode.Message
	record  decode.Record
}

// read returns a message, which is valid until the next call.
func (r *reader) read(number int) (*decode.Message, error) {
	e, route := r.index.locate(number)
	file := route.file
	if file == nil {
		file = r.index.spool.opened()
	}
	stored, err := r.bytes(file, e.offset, int(e.size))
	if errors.Is(err, io.EOF) {
		err = errors.New("the file has become shorter since it was opened")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read frame %d again: %w", e.frame, err)
	}
	m := &r.message
	*m = decode.Message{
		File: route.name, Frame: int(e.frame), Src: route.src, Dst: route.dst, From: route.from,
		Channel: route.channel, Connection: route.connection, Opening: route.opening, Payload: stored, FileOffset: -1,
	}
	if route.file == nil {
		unspool(stored, m, &r.record)
	} else if e.nanos != noTime {
		m.Time = time.Unix(0, e.nanos).UTC()
	}
	return m, nil
}

func (r *reader) bytes(file *os.File, offset int64, size int) ([]byte, error) {
	start := offset - r.offset
	if file != r.file || start < 0 || start+int64(size) > int64(len(r.window)) {
		want := size
		if file == r.file && start >= 0 && start < int64(len(r.window))+readAhead/8 {
			want = max(size, readAhead)
		}
		if cap(r.window) < want {
			r.window = make([]byte, want)
		}
		n, err := file.ReadAt(r.window[:want], offset)
		r.file, r.offset, r.window, start = file, offset, r.window[:n], 0
		if n < size {
			return nil, err
		}
	}
	return r.window[start:][:size:size], nil
}

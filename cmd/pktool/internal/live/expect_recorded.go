package live

import (
	"encoding/binary"
	"net/netip"
	"os"
	"slices"
)

// replyLog is a file of the recorded replies. Each client's form a ring, so that another loop starts again at the first.
// An entry is the offset of the next, the frame and the size, as 64-bit numbers, and then the reply as it is compared.
type replyLog struct {
	file *os.File
	size int64
	buf  []byte
}

const entryHeader = 24

// recordedClient is one ring of the replyLog, and how far each copy of the client has come along it.
type recordedClient struct {
	addr        netip.AddrPort
	file        string
	first, last int64 // the offsets of its entries
	count       int
	cursors     []cursor
}

type cursor struct {
	next int64 // the offset of an entry
	seen int   // how many were read
}

// add appends a reply to a client's ring: the last entry now leads to it, and it leads to the first.
func (l *replyLog) add(c *recordedClient, frame int, text []byte) error {
	le := binary.LittleEndian
	if _, err := l.file.WriteAt(le.AppendUint64(l.buf[:0], uint64(l.size)), c.last); err != nil {
		return err
	}
	l.buf = le.AppendUint64(l.buf[:0], uint64(c.first))
	l.buf = le.AppendUint64(l.buf, uint64(frame))
	l.buf = le.AppendUint64(l.buf, uint64(len(text)))
	l.buf = append(l.buf, text...)
	_, err := l.file.WriteAt(l.buf, l.size)
	c.last = l.size
	l.size += int64(len(l.buf))
	return err
}

// read returns the entry at a cursor, and moves it on. The text is valid until the next call.
func (l *replyLog) read(at *cursor) (frame int, text []byte, err error) {
	var header [entryHeader]byte
	if _, err := l.file.ReadAt(header[:], at.next); err != nil {
		return 0, nil, err
	}
	le := binary.LittleEndian
	size := int(le.Uint64(header[16:]))
	l.buf = slices.Grow(l.buf[:0], size)[:size]
	_, err = l.file.ReadAt(l.buf, at.next+entryHeader)
	at.next = int64(le.Uint64(header[:]))
	at.seen++
	return int(le.Uint64(header[8:])), l.buf, err
}

package transport

import (
	"bytes"

	"github.com/pktool/pktool/internal/facts/wire"
)

// chunk is bytes of a packet, after which a snapshot length may have cut some off.
type chunk struct {
	data    []byte
	missing int         // bytes after data that were sent but not captured
	label   *wire.Piece // the values of its @deliver options, or nil outside a declared transport; Data is not used
}

// clone returns a chunk that outlives its packet.
func (c chunk) clone() chunk {
	c.data = bytes.Clone(c.data)
	return c.withOwnLabel()
}

// withOwnLabel returns the chunk with a label of its own.
func (c chunk) withOwnLabel() chunk {
	if c.label != nil {
		label := *c.label
		label.Data = nil
		c.label = &label
	}
	return c
}

// cost is what holding the chunk is charged, in bytes.
func (c chunk) cost() int {
	if c.label != nil {
		return 3*entryOverhead + len(c.data)
	}
	return entryOverhead + len(c.data)
}

func (c chunk) size() int { return len(c.data) + c.missing }

// cut splits off the first n bytes, where n is at most the size.
func (c chunk) cut(n int) (head, rest chunk) {
	have := min(n, len(c.data))
	return chunk{data: c.data[:have], missing: n - have}, chunk{data: c.data[have:], missing: c.missing - (n - have)}
}

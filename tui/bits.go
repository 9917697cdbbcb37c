package tui

import (
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// bitRange is the bits from one up to, but without, another.
type bitRange struct{ from, to int }

func (r bitRange) has(bit int) bool { return r.from <= bit && bit < r.to }

// bitsOf returns where a node lies in its buffer. For a node that does not exist, it is what a failure left unread.
func (msg *message) bitsOf(n codec.Node) bitRange {
	if n.Exists() {
		return bitRange{n.Offset(), n.Offset() + n.Width()}
	}
	return msg.unread
}

// stopped reports whether a failure lies where reading ended, and not in a field that was read, as a wrong checksum does.
func (msg *message) stopped() bool {
	return msg.Err != nil && (msg.unread.from < msg.unread.to || msg.Err.Bit >= msg.unread.from)
}

// findUnread returns the bits of a failed message that come after its error and after all its leaves.
func (msg *message) findUnread() bitRange {
	from := msg.Err.Bit
	size := 8 * len(msg.Payload)
	for i := range msg.nodes() {
		n := msg.Value.At(i)
		if n.Descendants() == 0 && !n.Expanded() && !isContainer(n) {
			from = max(from, n.Offset()+n.Width())
		}
	}
	return bitRange{min(from, size), size}
}

func (msg *message) nodes() int {
	if msg.Value == nil {
		return 0
	}
	return msg.Value.Len()
}

// bitMap says which node each bit in a range of a buffer belongs to, and how each byte is filled.
type bitMap struct {
	bitRange
	owners []codec.Node
	stripe []uint8 // alternates from one field to the next
	orders []bitio.Order
}

// mapBits maps some bytes of the buffer that a node lies in.
func (msg *message) mapBits(in codec.Node, first, end int) bitMap {
	size := end - first
	b := bitMap{
		bitRange: bitRange{8 * first, 8 * end},
		owners:   make([]codec.Node, 8*size),
		stripe:   make([]uint8, 8*size),
		orders:   make([]bitio.Order, size),
	}
	if msg.Type != nil {
		for i := range b.orders {
			b.orders[i] = msg.Type.Order
		}
	}
	leaves := 0
	for i := range msg.nodes() {
		n := msg.Value.At(i)
		if n.Width() == 0 || !sameBuffer(n, in) {
			continue
		}
		if !isContainer(n) {
			leaves++
		}
		// A node comes before those inside it, which take its bits from it.
		for bit := max(n.Offset(), b.from); bit < min(n.Offset()+n.Width(), b.to); bit++ {
			b.owners[bit-b.from] = n
			b.stripe[bit-b.from] = uint8(leaves % 2)
			if hasOrder(n.Type()) {
				b.orders[(bit-b.from)/8] = n.Type().Order
			}
		}
	}
	return b
}

// hasOrder is false of the types that every schema shares, which follow the order of what they are in.
func hasOrder(t *types.Type) bool { return t.ID > types.ErrorKindType.ID }

func sameBuffer(a, b codec.Node) bool {
	if !a.Expanded() || !b.Expanded() {
		return a.Expanded() == b.Expanded()
	}
	x, y := a.Buffer(), b.Buffer()
	return len(x) > 0 && len(y) > 0 && &x[0] == &y[0]
}

// mask returns a bit's place in its byte.
func (b *bitMap) mask(bit int) byte {
	if b.orders[(bit-b.from)/8] == bitio.LSBFirst {
		return 1 << (bit % 8)
	}
	return 0x80 >> (bit % 8)
}

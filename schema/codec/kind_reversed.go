package codec

import (
	"slices"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

const unalignedReversal = "a reversed region must begin on a byte boundary"

// reversedRegion is a reversed region, in bits. It is read and written forwards with its bytes
// reversed in place; afterwards, positions in it are moved to where those bytes lie.
type reversedRegion struct{ start, end int }

func (x reversedRegion) reverseBytes(buffer []byte) { slices.Reverse(buffer[x.start/8 : x.end/8]) }

// bit returns where a bit lies once the bytes are reversed. The region's end stands for its last byte.
func (x reversedRegion) bit(pos int) int {
	if pos < x.start || pos > x.end {
		return pos
	}
	return max(x.start+x.end-8-pos&^7+pos&7, x.start)
}

// reversePositions moves the nodes from first on. Doing it twice moves them back, so a reversed region inside another is exact.
func (m *machine) reversePositions(x reversedRegion, first int) {
	nodes := m.out.nodes[min(first, len(m.out.nodes)):]
	m.steps -= len(nodes)/8 + (x.end-x.start)/128
	for i := range nodes {
		n := &nodes[i]
		pos, width := n.pos(), int(n.width)
		switch {
		case n.offset&inExpanded != m.origin || pos < x.start || pos+width > x.end:
		case width > 0 && pos%8+width <= 8:
			n.offset = m.origin | uint32(x.bit(pos))
		default:
			n.offset = m.origin | uint32(x.start+x.end-pos-width)
		}
	}
}

// reversed reads t from the next bits, last byte first.
func (d *Decoder) reversed(t *types.Type, i int32, bits int) {
	x := reversedRegion{d.r.Pos(), d.r.Pos() + bits}
	first := len(d.out.nodes)
	outer := d.inReversed
	recovered := d.recovered
	if x.start%8 != 0 {
		d.fail(bitio.Check, unalignedReversal)
		return
	}
	x.reverseBytes(d.buf)
	d.inReversed = true
	d.region(t, i, bits, false)
	d.inReversed = outer
	x.reverseBytes(d.buf)
	// The value's copy of the buffer may have moved while the bytes were reversed.
	kept := d.out.arena
	if d.origin != 0 {
		kept = d.out.expanded
	}
	copy(kept[x.start/8:], d.buf[x.start/8:x.end/8])
	d.reversePositions(x, first)
	if d.recovered != recovered {
		d.recovered.Bit = x.bit(d.recovered.Bit)
	}
	if err := d.r.Failure(); err != nil {
		err.Bit = x.bit(err.Bit)
		d.r.Seek(x.end)
	}
}

// reverse reverses the bytes of the region that was written from a position, whose nodes begin at first.
func (e *Encoder) reverse(begin, first int) {
	if begin%8 != 0 {
		e.refuse(unalignedReversal)
	} else if !e.failed() {
		x := reversedRegion{begin, e.w.Pos()}
		x.reverseBytes(e.w.Bytes())
		e.reversePositions(x, first)
	}
}

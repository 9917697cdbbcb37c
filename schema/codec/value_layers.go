package codec

import (
	"slices"

	"github.com/pktool/pktool/schema/types"
)

// source says where the bytes of one layer came from.
type source struct {
	region int // in Value.regions
	// starts holds the offset at which each byte's code began, and then that at which the last ended.
	// Where the layer is no plain list it has only the first and the last, and the bytes share them evenly.
	starts []uint32
}

// at returns the offset that a bit of the layer's size bytes came from. A byte's bits share its code evenly.
func (s *source) at(bit, size int) uint32 {
	step := 8
	if len(s.starts) != size+1 {
		step = 8 * size
	}
	if bit >= 8*size {
		return s.starts[len(s.starts)-1]
	}
	from, to := s.starts[bit/step], s.starts[bit/step+1]
	return from + uint32(uint64(to-from)*uint64(bit%step)/uint64(step))
}

// Shared returns the value for counting bits: each node inside a via has the width of the codes that it came from,
// and the layer's own part only what is left, such as its end mark. It returns v itself if that has no layer.
func (v *Value) Shared() *Value {
	if len(v.sources) == 0 {
		return v
	}
	shared := v.Clone()
	for i := range shared.nodes {
		n := Node{shared, int32(i)}
		raw := n.raw()
		if n.Field() == types.CodedPart {
			raw.offset += uint32(raw.bits)
			raw.width -= uint32(raw.bits)
			raw.bits = 0
		}
		for moved := true; moved && n.Expanded(); {
			moved = shared.moveOut(n)
		}
	}
	return shared
}

// moveOut gives a node the place of its codes, and reports whether it lay in a layer.
func (v *Value) moveOut(n Node) bool {
	bounds := n.region()
	byStart := func(s source, start int) int { return v.regions[s.region][0] - start }
	at, found := slices.BinarySearchFunc(v.sources, bounds[0], byStart)
	if !found {
		return false
	}
	s := &v.sources[at]
	bit := n.Offset()
	size := bounds[1] - bounds[0]
	raw := n.raw()
	raw.offset = s.at(bit, size)
	raw.width = s.at(bit+n.Width(), size) - raw.offset
	return true
}

package codec

import "iter"

// BriefKindBits is the number of bits in a [Brief.Kind].
const BriefKindBits = 41

// Brief is a node in the form that is cheapest to count.
type Brief struct {
	// Kind is the same for two nodes of one codec when their Field, Type and Expanded are.
	Kind uint64
	// Bits is an integer in two's complement, or the IEEE 754 bits of a number: an f32's if it
	// is quantized, an f64's if it is scaled. It means nothing for other values.
	Bits               uint64
	Width, Descendants int
}

// Briefs yields every node with its index, in order.
func (v *Value) Briefs() iter.Seq2[int, Brief] {
	return func(yield func(int, Brief) bool) {
		nodes := v.nodes
		for i := range nodes {
			if !yield(i, nodes[i].brief()) {
				return
			}
		}
	}
}

// Brief returns n as [Value.Briefs] yields it.
func (n Node) Brief() Brief { return n.raw().brief() }

func (n *node) brief() Brief {
	return Brief{n.meta>>typeShift<<1 | uint64(n.offset/inExpanded), n.bits, int(n.width), int(n.descendants())}
}

package codec

// BriefKindBits is the number of bits in a [Brief.Kind].
const BriefKindBits = 41

// Briefs returns every node, by its [Node.Index]. The caller must not change them.
func (v *Value) Briefs() []Brief { return v.nodes }

// Kind is the same for two nodes of one codec when their Field, Type and Expanded are.
func (n *Brief) Kind() uint64 { return n.meta>>typeShift<<1 | uint64(n.offset/inExpanded) }

// Form is the same for two nodes of one codec when their Field, Type and Descendants are.
func (n *Brief) Form() uint64 { return n.meta }

// Bits is an integer in two's complement, or the IEEE 754 bits of a number: an f32's if it
// is quantized, an f64's if it is scaled. It means nothing for other values.
func (n *Brief) Bits() uint64 { return n.bits }

// Width is [Node.Width].
func (n *Brief) Width() uint32 { return n.width }

// Descendants is [Node.Descendants].
func (n *Brief) Descendants() int { return int(n.descendants()) }

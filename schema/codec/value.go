package codec

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/bytecode"
	"github.com/pktool/pktool/schema/codec/internal/rowtree"
	"github.com/pktool/pktool/schema/types"
)

// node is one value or one part of a wire form. Its descendants follow it. It is exported, read-only, as Brief.
type node = Brief

// Brief is a [Node] in the form that is cheapest to count: its methods look up neither field nor type.
type Brief struct {
	// bits is an integer, a float's bits at its width (f32 if quantized, f64 if scaled),
	// a list's count, a union's tag, or a text's place in the arena as offset<<32 | length.
	bits   uint64
	offset uint32 // in bits; with inExpanded set, it counts in Value.expanded
	width  uint32
	meta   uint64 // field ID<<44 | shape's ID<<24 | descendants
}

const (
	fieldShift      = bytecode.FieldShift
	typeShift       = bytecode.ShapeShift
	idMask          = 1<<20 - 1
	shapeMask       = idMask << typeShift
	descendantsMask = 1<<typeShift - 1
	inExpanded      = 1 << 31
	nodeSize        = 24 // bytes
)

func (n *node) fieldID() int       { return int(n.meta >> fieldShift) }
func (n *node) typeID() int        { return int(n.meta >> typeShift & idMask) }
func (n *node) descendants() int32 { return int32(n.meta & descendantsMask) }

// pos returns the bit at which a node begins, in the message or in the expanded data.
func (n *node) pos() int { return int(n.offset &^ inExpanded) }

// Value is a message in memory. It is reused from one message to the next, and
// the zero Value is ready to be filled. Its nodes are valid until it is filled again.
type Value struct {
	codec    *Codec
	nodes    []node
	arena    []byte   // the message, if it was decoded; then text
	size     int      // bytes of the message
	expanded []byte   // the bytes of decompressed regions and of layers
	regions  [][2]int // their bounds in expanded, in bytes
	sources  []source // of those that are layers, in order
	parts    int      // nodes that are not values
	// canonical says that the values are as a decoder would give them.
	canonical bool
	stored    bool                        // it is a table's entry, so it has no parts and takes no bits
	recovered bool                        // the message was read to its end, past an error that a @recover field contained
	slab      *slab                       // that holds the nodes of an entry; nil if they have memory of their own
	limited   bool                        // NativeReader.Fits met a limit, so higher limits may give another value
	groups    []*rowtree.Tree[Value]      // what each `store $world` names; or the one tree of a table's entry
	keyed     map[int32]map[itemKey]int32 // for long keyed lists, the node of each key
}

func (v *Value) reset(c *Codec) {
	v.codec = c
	v.nodes, v.arena = v.nodes[:0], v.arena[:0]
	v.expanded, v.regions = v.expanded[:0], v.regions[:0]
	v.size, v.parts = 0, 0
	v.canonical, v.stored, v.recovered, v.limited = false, false, false, false
	v.sources, v.groups, v.keyed = nil, nil, nil
}

// Root returns the whole message. It does not exist if nothing could be read.
func (v *Value) Root() Node { return v.At(0) }

// Len returns the number of nodes.
func (v *Value) Len() int { return len(v.nodes) }

// At returns a node by its [Node.Index]. Each node comes before its descendants.
func (v *Value) At(index int) Node {
	if index < 0 || index >= len(v.nodes) {
		return Node{}
	}
	return Node{v, int32(index)}
}

// Payload returns the bytes that the value was decoded from.
func (v *Value) Payload() []byte { return v.arena[:v.size] }

// Recovered reports whether the message was read to its end although it failed, because a @recover field contained the error.
func (v *Value) Recovered() bool { return v.recovered }

// Clone returns a copy that stays valid when v is filled again.
func (v *Value) Clone() *Value {
	c := *v
	c.nodes = slices.Clone(v.nodes)
	c.arena = slices.Clone(v.arena)
	c.expanded = slices.Clone(v.expanded)
	c.regions = slices.Clone(v.regions)
	c.keyed, c.slab = nil, nil
	return &c
}

// add appends a node without a shape.
func (v *Value) add(f *types.Field, offset uint32, most int) int32 {
	return v.push(node{offset: offset, meta: uint64(f.ID) << fieldShift}, most)
}

// push appends a node. When the nodes get many, room is made for most at once,
// since doubling would hold three times as much; untouched room costs no memory.
func (v *Value) push(n node, most int) int32 {
	if len(v.nodes) == cap(v.nodes) && len(v.nodes) >= 1<<16 && len(v.nodes) < most {
		v.nodes = append(make([]node, 0, most+1<<10), v.nodes...)
	}
	v.nodes = append(v.nodes, n)
	return int32(len(v.nodes) - 1)
}

func (v *Value) set(i int32, shape *types.Type, bits uint64) {
	n := &v.nodes[i]
	n.bits = bits
	n.meta = n.meta&^shapeMask | uint64(shape.ID)<<typeShift
}

// setInt stores n under a shape or, if that would misread its sign, under a 64-bit type.
func (v *Value) setInt(i int32, shape *types.Type, n types.Int) {
	if n.Negative() && !shape.Min.Negative() {
		shape = types.IntType
	} else if !n.Negative() && n.Int64() < 0 && shape.Min.Negative() {
		shape = types.UintType
	}
	v.set(i, shape, n.Uint64())
}

func (v *Value) setText(i int32, shape *types.Type, text []byte) {
	start := len(v.arena)
	v.arena = append(v.arena, text...)
	v.setArena(i, shape, start)
}

// setArena gives a node the text from start to the arena's end.
func (v *Value) setArena(i int32, shape *types.Type, start int) {
	v.set(i, shape, uint64(start)<<32|uint64(len(v.arena)-start))
}

// seal makes every node after i its descendant.
func (v *Value) seal(i int32) {
	n := &v.nodes[i]
	n.meta = n.meta&^descendantsMask | uint64(len(v.nodes)-1-int(i))
}

func inArena(kind types.Kind) bool {
	switch kind {
	case types.Bytes, types.Bitstring, types.String, types.CString, types.Pad,
		types.Opaque, types.JSON, types.Variant, types.Variants:
		return true
	}
	return false
}

// mark is a point to which a Value that serves as a stack can be cut back.
type mark struct{ nodes, arena, parts int }

func (v *Value) mark() mark { return mark{len(v.nodes), len(v.arena), v.parts} }

func (v *Value) truncate(to mark) {
	v.nodes = v.nodes[:to.nodes]
	v.arena = v.arena[:to.arena]
	v.parts = to.parts
	v.keyed = nil
}

// put appends a node for which there is room.
func (v *Value) put(n node) {
	v.nodes = v.nodes[:len(v.nodes)+1]
	v.nodes[len(v.nodes)-1] = n
}

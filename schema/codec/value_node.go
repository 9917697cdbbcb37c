package codec

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Node is a value inside a [Value], or a part of its wire form such as a length or a tag.
//
// There is one node for each JSON value. Wrappers such as optional, sized and delta have none of
// their own: their bits are parts, which are children of the value that they wrap.
// The zero Node does not exist; it has no children, and its value is zero.
type Node struct {
	v *Value
	i int32
}

var absent node

func (n Node) raw() *node {
	if n.v == nil {
		return &absent
	}
	return &n.v.nodes[n.i]
}

func (n Node) end() int32 { return n.i + 1 + n.raw().descendants() }

// Exists reports whether n is a node.
func (n Node) Exists() bool { return n.v != nil }

// Null reports whether n is an empty optional or a union member without a payload.
func (n Node) Null() bool { return n.raw().typeID() == types.NullType.ID }

// Index returns the node's place in its Value.
func (n Node) Index() int { return int(n.i) }

// Descendants returns the number of nodes inside n, which follow it in its Value.
func (n Node) Descendants() int { return int(n.raw().descendants()) }

// Field returns the field, union member, list item or part that n is.
func (n Node) Field() *types.Field {
	if n.v == nil {
		return types.RootField
	}
	return n.v.codec.fields[n.raw().fieldID()]
}

// Type returns the shape of n's value, which is never a wrapper.
func (n Node) Type() *types.Type {
	if n.v == nil {
		return types.InvalidType
	}
	return n.v.codec.types[n.raw().typeID()]
}

// Expanded reports whether n lies in decompressed data, or in the bytes of a layer, rather than in the message.
func (n Node) Expanded() bool { return n.raw().offset&inExpanded != 0 }

// region returns the bounds, in bytes, of the decompressed data that holds n.
func (n Node) region() (bounds [2]int) {
	byEnd := func(region [2]int, offset int) int { return region[1] - offset }
	at, _ := slices.BinarySearchFunc(n.v.regions, n.raw().pos()/8, byEnd)
	if at < len(n.v.regions) {
		bounds = n.v.regions[at]
	}
	return bounds
}

// Buffer returns the bytes that [Node.Offset] counts in: the message, or a decompressed region.
func (n Node) Buffer() []byte {
	switch {
	case n.v == nil:
		return nil
	case n.Expanded():
		bounds := n.region()
		return n.v.expanded[bounds[0]:bounds[1]]
	}
	return n.v.Payload()
}

// Offset returns the bit at which n begins.
func (n Node) Offset() int {
	if n.Expanded() {
		return n.raw().pos() - 8*n.region()[0]
	}
	return int(n.raw().offset)
}

// Width returns the bits that n takes, with its parts and the values in it.
func (n Node) Width() int { return int(n.raw().width) }

// OwnWidth returns the bits of n that none of its children in the same buffer take.
func (n Node) OwnWidth() int {
	width := n.Width()
	for child := range n.Children() {
		if child.Field().Expands() {
			return 0
		}
		width -= child.Width()
	}
	return width
}

// Children yields everything directly inside n: values, hidden values and parts.
func (n Node) Children() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for at, end := n.i+1, n.end(); at < end; at += 1 + n.v.nodes[at].descendants() {
			if !yield(Node{n.v, at}) {
				return
			}
		}
	}
}

// Items yields the children that JSON shows: a list's items, a struct's fields, a union's member.
func (n Node) Items() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for item := n.First(); item.v != nil; item = n.After(item) {
			if !yield(item) {
				return
			}
		}
	}
}

// First returns the first of n's [Node.Items], if there is one.
func (n Node) First() Node { return n.itemFrom(n.i + 1) }

// After returns the one of n's [Node.Items] that follows item, if there is one.
func (n Node) After(item Node) Node {
	if item.v == nil {
		return Node{}
	}
	return n.itemFrom(item.end())
}

func (n Node) itemFrom(at int32) Node {
	for end := n.end(); at < end; at += 1 + n.v.nodes[at].descendants() {
		if n.v.codec.jsonKeys[n.v.nodes[at].fieldID()] != "" {
			return Node{n.v, at}
		}
	}
	return Node{}
}

// Child returns a struct's field or a union's member by name, if it is there.
func (n Node) Child(name string) (found Node) {
	for at, end := n.i+1, n.end(); at < end; at += 1 + n.v.nodes[at].descendants() {
		f := n.v.codec.fields[n.v.nodes[at].fieldID()]
		if f.Name == name && f.Role <= types.Hidden {
			found = (Node{n.v, at})
			if f.Role == types.Visible {
				break
			}
		}
	}
	return found
}

// Len returns a list's items, a bitstring's bits, or the bytes of [Node.Bytes].
func (n Node) Len() int { return int(uint32(n.raw().bits)) }

// Int returns an integer, an enum's number, a union's tag, or 0 or 1 for a bool.
func (n Node) Int() types.Int {
	bits := n.raw().bits
	if int64(bits) >= 0 || !n.Type().Min.Negative() {
		return types.Unsigned(bits)
	}
	return types.Signed(int64(n.raw().bits))
}

// Bool returns a bool.
func (n Node) Bool() bool { return n.raw().bits != 0 }

// Float returns a number of any type.
func (n Node) Float() float64 {
	width := n.Type().FloatWidth()
	if width != 0 {
		return wire.FloatOf(n.raw().bits, width)
	}
	return n.Int().Float64()
}

// Raw returns the integer that the wire holds for a quantized or scaled number, and whether n is one.
func (n Node) Raw() (types.Int, bool) {
	t := n.Type()
	switch t.Kind {
	case types.Quantized:
		return types.Unsigned(uint64(t.Quantizer.Code(float32(n.Float())))), true
	case types.Scaled:
		raw, _ := wire.Unscale(t, n.Float())
		return raw, true
	}
	return types.Int{}, false
}

// Bytes returns bytes, a bitstring's bytes, text in UTF-8, or a variant's JSON. The caller must not change them.
func (n Node) Bytes() []byte {
	kind, bits := n.Type().Kind, n.raw().bits
	start, size := int(bits>>32), int(uint32(bits))
	if kind == types.Bitstring {
		size = (size + 7) / 8
	} else if !inArena(kind) {
		return nil
	}
	return n.v.arena[start : start+size : start+size]
}

// Path returns the steps from the root to n, such as entities[3].health.
func (n Node) Path() string {
	var path strings.Builder
	for parent := (Node{n.v, 0}); n.v != nil && parent.i < n.i && n.i < parent.end(); {
		index := 0
		for child := range parent.Children() {
			f := child.Field()
			if n.i < child.end() {
				if f.Name != "" {
					path.WriteString("." + f.Name)
				} else if f.Role == types.Visible {
					path.WriteString("[" + strconv.Itoa(index) + "]")
				}
				parent = child
				break
			}
			if f.Role == types.Visible {
				index++
			}
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}

// String returns n as JSON.
func (n Node) String() string { return string(n.AppendJSON(nil)) }

// Packed reports whether n is a number, a text or a null that a struct stands for, and has that struct's other fields inside it.
// A view shows it as one leaf until it is asked for more.
func (n Node) Packed() bool {
	kind := n.Type().Kind
	if wire.IsContainer(kind) {
		return false
	}
	for child := range n.Children() {
		if child.Field().Seq >= 0 {
			return true
		}
	}
	return false
}

// Order returns the bit order of n's own bits, which is that of the nearest type around it that the schema declares.
func (n Node) Order() (order bitio.Order) {
	for at := n.i; n.v != nil && at >= 0; at-- {
		// A node that is still being written has no descendants yet, and no width.
		outer := Node{n.v, at}
		encloses := outer.end() > n.i || outer.Width() == 0
		if !encloses {
			continue
		}
		for _, t := range [...]*types.Type{outer.Type(), outer.Field().Type} {
			if t != nil && t.ID > types.ErrorKindType.ID {
				return t.Order
			}
		}
	}
	return order
}

// FloatBits returns the bits of an f16, an f32 or an f64, NaN payloads included.
func (n Node) FloatBits() uint64 { return n.raw().bits }

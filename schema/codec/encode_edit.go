package codec

import (
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Edit encodes a decoded message again, with some of its values replaced by JSON. Lengths and checksums follow.
// Unlike [Encoder.Encode], it keeps what JSON leaves out: hidden fields, reserved bits and padding.
// The message must be from this encoder's codec, and the bytes are valid until the next call.
func (e *Encoder) Edit(t *types.Type, message *Value, replacements map[Node][]byte, ctx *Context) ([]byte, *bitio.Error) {
	if e.editor == nil {
		e.editor = &editor{parser: e.NewParser(e.limits)}
	}
	ed := e.editor
	ed.replacements, ed.echoing, ed.err = replacements, e.echoing, nil
	ed.edited.reset(e.Codec)
	ed.keep(message.Root(), t)
	if ed.err != nil {
		return nil, ed.err
	}
	e.editing = true
	defer func() { e.editing = false }()
	return e.Encode(t, ed.edited.Root(), ctx)
}

// editor builds the value that Edit encodes.
type editor struct {
	parser         *Parser
	replacements   map[Node][]byte
	echoing        *echoing
	parsed, edited Value
	err            *bitio.Error
}

// unshown reports whether a field's bits are in neither JSON nor an expression.
func unshown(f *types.Field) bool { return f.Reserved() && f.Seq >= 0 }

// keep copies an old value of type t, or what replaces it.
func (ed *editor) keep(old Node, t *types.Type) {
	json, replaced := ed.replacements[old]
	if !replaced {
		ed.copy(old, old.Field(), old)
		return
	}
	ed.parsed.reset(ed.edited.codec)
	err := ed.parser.append(&ed.parsed, old.Field(), t, json)
	if err != nil && ed.err == nil {
		ed.err = err
		ed.err.Within(old.Path())
	}
	if ed.err == nil {
		ed.copy(ed.parsed.Root(), old.Field(), old)
	}
}

// copy adds a value as a field. Its unshown fields are those of old, the value that was in its place, if there was one.
func (ed *editor) copy(n Node, f *types.Field, old Node) {
	out := &ed.edited
	i := out.add(f, 0, 0)
	out.setLike(i, n)
	if ed.echoing != nil && n == old {
		ed.echoing.origins[i] = old
	}
	for child := range old.Children() {
		if unshown(child.Field()) {
			ed.copy(child, child.Field(), child)
		}
	}
	before := old.First()
	for item := range n.Items() {
		name := item.Field().Name
		switch {
		case n == old:
			ed.keep(item, item.Field().Type)
		case name != "":
			ed.copy(item, item.Field(), old.Child(name))
		case n.Len() == old.Len(): // otherwise nothing says which item was which
			ed.copy(item, item.Field(), before)
			before = old.After(before)
		default:
			ed.copy(item, item.Field(), Node{})
		}
	}
	out.seal(i)
}

// kept returns what an edited struct had in an unshown field, if anything.
func (e *Encoder) kept(in Node, f *types.Field) Node {
	if e.editing && unshown(f) {
		e.steps -= in.Descendants() / 64
		for child := range in.Children() {
			if child.Field() == f {
				return child
			}
		}
	}
	return Node{}
}

// rewrite writes an unshown field as it was.
func (e *Encoder) rewrite(f *types.Field, was Node, i int32) {
	if !wire.SkippedAsBits(f) {
		e.fill(f.Type, was, i)
		return
	}
	if f.Type.MinBits > 0 {
		e.w.SetOrder(f.Type.Order)
	}
	e.w.PutBits(was.Bytes(), int(f.Type.MinBits))
}

// exactCode returns a code whose value is v or, if there is none, near. Where steps are about as fine as
// an f32, the nearest code in f32 arithmetic can be another, which would change a number that was not edited.
func exactCode(q bitio.Quantizer, v float32, near uint32) uint32 {
	if q.Value(near) == v {
		return near
	}
	low, high := uint32(0), q.Steps
	for low < high {
		middle := low + (high-low)/2
		if q.Value(middle) < v {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if q.Value(low) == v {
		return low
	}
	return near
}

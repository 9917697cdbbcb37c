package codec

import (
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Native is the Go side of a `native` declaration.
//
// Its functions read and write only through parts and through other types' codecs, so the
// bounds checks stay in one place, the tree shows what they read, and a fuzzer can change it.
// After a failure every call does nothing and returns zero; a loop must test Failed.
// The functions may run on several goroutines at once.
type Native struct {
	Name  string // as another file names it, such as "unity.PackedU32"; the main file's have no prefix
	Parts []Part
	// MinBits and MaxBits bound its size on the wire. A MaxBits of zero means that there is no bound.
	MinBits, MaxBits int64
	// Traits are those that its parts and type arguments do not show, such as [types.UsesBaseline].
	Traits types.Traits

	// Decode must give the reader's current value the native's shape, or fail.
	Decode func(r *NativeReader)
	// Encode is given a value of the native's shape; an integer is within that shape's range.
	Encode func(w *NativeWriter, value Node)
}

// Part is a named piece of a native's wire form. Natives refer to their parts by index.
type Part struct {
	Name string
	// Type is written as in the native's own file, and may use its parameters.
	// It is empty for a part whose width or type the native gives with each call.
	Type string
}

// nativeCall is what reading and writing natives share.
type nativeCall struct {
	m    *machine
	t    *types.Type
	node int32
}

// Type returns the native's instance, with its type arguments and, as Elem, its shape.
func (c *nativeCall) Type() *types.Type { return c.t }

// Arg returns the value of one of the native's parameters.
func (c *nativeCall) Arg(index int) Node {
	n := c.m.operand(c.t.Args[index])
	if !n.Exists() {
		c.m.failMissing()
	}
	return n
}

// Failed reports whether the message has failed.
func (c *nativeCall) Failed() bool { return c.m.failed() }

// Reject fails the message at the start of the current value.
func (c *nativeCall) Reject(kind bitio.Kind, message string) {
	c.m.at.Fail(kind, c.m.out.nodes[c.node].pos(), message)
}

// Spend takes steps from the message's budget for work that reads and writes nothing, and reports whether to go on.
func (c *nativeCall) Spend(steps int) bool { return c.m.spend(steps) && !c.m.failed() }

// Baseline returns the baseline as a value of type t, or fails with a state error.
// The native's Traits must include [types.UsesBaseline] and [types.HasDelta].
func (c *nativeCall) Baseline(t *types.Type) Node { return c.m.resolveBaseline(t) }

// HasBaseline reports whether there is a baseline for Baseline to return.
func (c *nativeCall) HasBaseline() bool { return c.m.base.zero || c.m.base.node.Exists() }

// Zero returns the zero value of a type.
func (c *nativeCall) Zero(t *types.Type) Node { return c.m.zero(t) }

// Canonical returns a value as a reader of type t would get it, after clamping and quantizing.
func (c *nativeCall) Canonical(t *types.Type, value Node) Node { return c.m.canonical(t, value) }

// Int returns an integer as a value, for passing to another type's codec.
func (c *nativeCall) Int(n types.Int) Node { return c.m.scalarInt(n) }

// Float returns a number as a value, for passing to another type's codec.
func (c *nativeCall) Float(v float64) Node { return c.m.scalar(types.FloatType, wire.FloatBits(v, 64)) }

// Text returns bytes or UTF-8 as a value, for passing to another type's codec.
func (c *nativeCall) Text(text []byte) Node {
	n := c.m.scalar(types.BytesType, 0)
	c.m.temp.setText(n.i, types.BytesType, text)
	return n
}

func isScalar(t *types.Type) bool { return t.Shape != nil && t.Shape.Class() != types.NodeClass }

// child runs build with a new node as the current value.
func (c *nativeCall) child(f *types.Field, build func()) (i int32) {
	parent, out := c.node, c.m.out
	index := int(out.nodes[parent].bits)
	c.node = c.m.add(f, c.m.at.Pos())
	build()
	i, c.node = c.node, parent
	if f.Name != "" {
		c.m.within(f.Name)
	} else {
		c.m.withinItem(index)
	}
	if f.Name == "" && f.Role == types.Visible && out.nodes[i].typeID() != types.InvalidType.ID {
		out.nodes[parent].bits++
	}
	return i
}

// NativeReader is what a native decodes with. It builds one value at a time, the current one.
type NativeReader struct {
	nativeCall
	d *Decoder
}

func (r *NativeReader) run(t *types.Type, i int32) {
	outer, mark := r.nativeCall, r.d.temp.mark()
	r.t, r.node = t, i
	depth, inNative := r.d.depth, r.d.inNative
	r.d.inNative = true
	if isScalar(t) || r.d.descend() {
		r.d.natives[t.ID].Decode(r)
	}
	r.d.depth, r.d.inNative = depth, inNative
	if r.d.out.nodes[i].typeID() == types.InvalidType.ID {
		r.Reject(bitio.Check, "the native "+t.Native+" gave no value")
	}
	r.nativeCall = outer
	r.d.temp.truncate(mark)
}

// Left returns the unread bits of the region.
func (r *NativeReader) Left() int { return r.d.r.Left() }

// Peek returns the next 0 to 64 bits without reading them, or zero if the region has fewer.
func (r *NativeReader) Peek(width int) uint64 {
	probe := r.d.r
	probe.SetOrder(r.t.Order)
	return probe.Bits(width)
}

// Fits reports whether the rest of the region is a value of type t. It reads and stores nothing.
func (r *NativeReader) Fits(t *types.Type) bool {
	d := r.d
	if r.Failed() {
		return false
	}
	before := d.r
	mark := d.out.mark()
	journal := len(d.tables.journal)
	recovered := d.recovered
	base := d.base
	detached := len(d.detached)
	d.field(types.NativePart, t)
	d.finishRegion()
	err := d.r.Failure()
	d.detached = d.detached[:detached]
	d.r, d.recovered, d.base = before, recovered, base
	d.out.truncate(mark)
	d.tables.undo(journal)
	if err != nil && err.Kind == bitio.Limit {
		d.out.limited = true
	}
	if err != nil && d.steps < 0 {
		d.spend(0)
	}
	return err == nil
}

// OwnBits reads 0 to 64 bits that belong to the current value itself, for a scalar whose pieces are not worth showing.
func (r *NativeReader) OwnBits(width int) uint64 { return r.d.bits(r.t, width) }

// Bits reads a part as an unsigned number of 0 to 64 bits.
func (r *NativeReader) Bits(part, width int) uint64 {
	d := r.d
	if d.r.Failure() != nil {
		return 0
	}
	i := d.add(r.t.Parts[part], d.r.Pos())
	raw := d.bits(r.t, width)
	d.set(i, types.UintType, raw)
	d.finish(i, d.r.Pos())
	return raw
}

// Part reads a part of its declared type.
func (r *NativeReader) Part(part int) Node { return r.PartOf(part, r.t.Parts[part].Type) }

// PartOf reads a part as a value of type t.
func (r *NativeReader) PartOf(part int, t *types.Type) Node {
	if !r.Failed() {
		i := r.d.field(r.t.Parts[part], t)
		if !r.Failed() {
			return Node{r.d.out, i}
		}
	}
	return Node{}
}

// Decode reads the current value with the codec of type t.
func (r *NativeReader) Decode(t *types.Type) { r.d.fill(t, r.node) }

// SetInt makes the current value an integer, an enum, a bool (0 or 1) or a union (its tag) of type t.
func (r *NativeReader) SetInt(t *types.Type, n types.Int) {
	if !r.Failed() {
		r.d.out.setInt(r.node, t.Shape, n)
	}
}

// SetFloat makes the current value a number of type t.
func (r *NativeReader) SetFloat(t *types.Type, v float64) {
	r.SetFloatBits(t, wire.FloatBits(v, t.Shape.FloatWidth()))
}

// SetFloatBits makes the current value the f16, f32 or f64 with some bits.
func (r *NativeReader) SetFloatBits(t *types.Type, bits uint64) { r.d.set(r.node, t.Shape, bits) }

// SetText makes the current value bytes, or text in UTF-8, of type t. Invalid text becomes {"hex":…}.
func (r *NativeReader) SetText(t *types.Type, text []byte) {
	shape := t.Shape
	if !r.Failed() {
		r.d.out.setText(r.node, textShape(shape, text), text)
		r.d.steps -= len(text) / 8
		r.d.checkBudgets()
	}
}

// SetNull makes the current value null.
func (r *NativeReader) SetNull() { r.d.set(r.node, types.NullType, 0) }

// Copy makes the current value a copy of another, such as a part or a piece of the baseline.
func (r *NativeReader) Copy(from Node) {
	if !r.Failed() {
		r.d.copyInto(r.node, from)
	}
}

// Open makes the current value an empty struct or list of type t, to which Child adds.
func (r *NativeReader) Open(t *types.Type) { r.d.set(r.node, t.Shape, 0) }

// Child adds a field, a member or an item to the current value. Inside build, that child is the current value.
func (r *NativeReader) Child(f *types.Field, build func()) Node {
	if r.Failed() {
		return Node{}
	}
	i := r.child(f, build)
	r.d.finish(i, r.d.r.Pos())
	if int(i) >= len(r.d.out.nodes) {
		r.Reject(bitio.Check, "the native "+r.t.Native+" gave no value for "+f.Name)
		return Node{}
	}
	return Node{r.d.out, i}
}

// NativeWriter is what a native encodes with.
type NativeWriter struct {
	nativeCall
	e *Encoder
}

func (w *NativeWriter) run(t *types.Type, in Node, i int32) {
	e := w.e
	outer, mark := w.nativeCall, e.temp.mark()
	w.t = t
	w.node = e.add(types.NativePart, e.w.Pos())
	depth := e.depth
	in = e.checkShape(t, in)
	if !e.failed() && (isScalar(t) || e.descend()) {
		e.natives[t.ID].Encode(w, e.lieAs(i, t, in))
	}
	e.depth = depth
	e.close(w.node)
	if !e.failed() {
		e.copyInto(i, in)
	}
	w.nativeCall = outer
	e.temp.truncate(mark)
}

// OwnBits writes what [NativeReader.OwnBits] reads.
func (w *NativeWriter) OwnBits(v uint64, width int) { w.e.bits(w.t.Order, v, width) }

// Bits writes a part as an unsigned number of 0 to 64 bits.
func (w *NativeWriter) Bits(part int, v uint64, width int) {
	if !w.Failed() {
		w.e.rawPart(w.t.Parts[part], w.t, v, width)
	}
}

// Part writes a part of its declared type.
func (w *NativeWriter) Part(part int, value Node) { w.PartOf(part, w.t.Parts[part].Type, value) }

// PartOf writes a part as a value of type t.
func (w *NativeWriter) PartOf(part int, t *types.Type, value Node) {
	if !w.Failed() {
		w.e.field(w.t.Parts[part], t, value)
	}
}

// Encode writes a value with the codec of type t.
func (w *NativeWriter) Encode(t *types.Type, value Node) { w.e.fill(t, value, w.node) }

// Field returns a field of a struct that is being written, and fails if it is missing.
func (w *NativeWriter) Field(value Node, name string) Node {
	child := value.Child(name)
	if !child.Exists() && !w.Failed() {
		w.e.failShape(w.t, child)
		w.e.within(name)
	}
	return child
}

// As returns a value whose shape the schema leaves open as a value of type t.
func (w *NativeWriter) As(t *types.Type, value Node) Node {
	if value.Type() == types.JSONType && t.Shape != nil {
		return w.e.reparse(t, value)
	}
	return value
}

// Child puts what write writes under a field, a member or an item, in the paths of errors and traces.
func (w *NativeWriter) Child(f *types.Field, write func()) {
	if !w.Failed() {
		w.e.close(w.child(f, func() {
			w.e.out.set(w.node, types.NullType, 0)
			write()
		}))
	}
}

// Try runs write, and takes back all that it wrote unless it returns true or fails.
func (w *NativeWriter) Try(write func() (keep bool)) {
	before := w.e.checkpoint()
	cut := w.e.cut
	if !write() && !w.Failed() {
		w.e.rewind(before)
		w.e.cut = cut
	}
}

// Scratch returns the one T of the decoder or encoder behind a [NativeReader] or a [NativeWriter].
// A native passes state through it to the natives inside it. It is zero at first, and is never cleared.
func Scratch[T any](native interface{ running() *machine }) *T {
	m := native.running()
	for _, kept := range m.scratch {
		if found, ok := kept.(*T); ok {
			return found
		}
	}
	made := new(T)
	m.scratch = append(m.scratch, made)
	return made
}

func (c *nativeCall) running() *machine { return c.m }

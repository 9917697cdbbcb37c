package codec

import (
	"fmt"
	"math"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Encoder turns values into messages. It is not safe for concurrent use.
//
// It writes down what it has written as nodes, as a decoder does, so that one evaluator serves both.
type Encoder struct {
	machine
	compiledWriting

	w        *bitio.Writer
	writers  []*bitio.Writer // for the message, and for each piece of it that is being written apart
	diverted int             // the index of w among them
	exact    bool            // the region is measured in bits, so it has no spare ones

	written  Value    // the nodes of what has been written
	opened   int      // enclosing values that expressions look inside, which need all their nodes
	nodeless int      // values that were written and have no node
	variants [][]byte // the side table
	last     Node     // the last message, for Trace
	lastType *types.Type

	// What can be verified or corrected only later in the message.
	lengths     []lateLength
	widths      []placeholderWidth
	endings     []ending
	firstEnding int      // of the current region
	itemStarts  []uint32 // a stack of the positions of until lists' items
	probe       *markProbe

	newItems    []newItem // a stack, for edit scripts
	layered     int       // bytes that have gone into layers
	compressors map[string]wire.Compressor
	native      NativeWriter
	editor      *editor
	echoing     *echoing // nil but inside Echoes

	// For the fuzzer.
	tampering Tampering
	cut       bool // a tamper has ended the message
	breaches  int  // see Breaches
}

// NewEncoder returns an encoder with limits.
func (c *Codec) NewEncoder(limits Limits) *Encoder {
	e := &Encoder{writers: []*bitio.Writer{{}}, compressors: map[string]wire.Compressor{}}
	e.init(c, limits)
	e.w = e.writers[0]
	e.rangeKind = bitio.Value
	e.native.e = e
	e.at, e.native.m = e.w, &e.machine
	e.w.SetLimit(e.limits.Size)
	e.buffer = func() []byte { return e.w.Bytes() }
	return e
}

// Encode writes a value as a message of type t. The bytes are valid until the next call.
// The value may come from a [Parser], a [Decoder] or a [Generator]; only what its JSON would carry is read.
func (e *Encoder) Encode(t *types.Type, value Node, ctx *Context) ([]byte, *bitio.Error) {
	size := value.Descendants()
	if value.Exists() {
		size += len(value.v.arena)
	}
	e.begin(&e.written, ctx, size)
	e.reset()
	e.last, e.lastType = value, t
	if t.Has(types.LooksBack) {
		e.opened = 1
	}
	e.field(types.RootField, t, value)
	e.verifyEndings(8*len(e.w.Bytes()), 0, false)
	if err := e.end(); err != nil {
		return nil, err
	}
	return e.w.Bytes(), nil
}

// reset forgets the last message.
func (e *Encoder) reset() {
	e.w.Reset()
	e.variants, e.itemStarts = e.variants[:0], e.itemStarts[:0]
	e.lengths, e.widths = e.lengths[:0], e.widths[:0]
	e.endings, e.firstEnding = e.endings[:0], 0
	e.opened, e.nodeless, e.breaches, e.layered = 0, 0, 0, 0
	e.cut, e.exact = false, false
}

// Bits returns the size of the last message, without the spare bits of its last byte.
func (e *Encoder) Bits() int { return e.w.Pos() }

// Variants returns the side table of the last message, as JSON texts. It is valid as long as that message's value.
func (e *Encoder) Variants() [][]byte { return e.variants }

// refuse fails because a value is not allowed, unless a fuzzer wants it written anyway.
func (e *Encoder) refuse(message string) {
	e.breaches++
	if !e.lenient {
		e.fail(bitio.Value, message)
	}
}

func (e *Encoder) failShape(t *types.Type, in Node) {
	if !in.Exists() {
		e.fail(bitio.Value, "is missing")
		return
	}
	e.fail(bitio.Value, fmt.Sprintf("%.60s is not a value of %s", in, t.Name))
}

func (e *Encoder) field(f *types.Field, t *types.Type, in Node) int32 {
	i := e.add(f, e.w.Pos())
	e.fill(t, in, i)
	e.close(i)
	return i
}

// close ends node i, and applies any splice or cut that a tamper aims at it.
func (e *Encoder) close(i int32) {
	if e.out.nodes[i].typeID() == types.InvalidType.ID {
		e.out.set(i, types.NullType, 0)
	}
	e.finish(i, e.w.Pos())
	if len(e.tampering.Tampers) > 0 {
		e.tamperWith(i)
	}
}

// part writes a part whose type is an integer, such as a length or a tag.
func (e *Encoder) part(f *types.Field, t *types.Type, n types.Int) {
	mark, clamping := e.temp.mark(), e.clamping
	e.clamping = false
	e.field(f, t, e.scalarInt(n))
	e.clamping = clamping
	e.temp.truncate(mark)
}

// rawPart writes a part of some bits, in the bit order of t.
func (e *Encoder) rawPart(f *types.Field, t *types.Type, raw uint64, width int) {
	e.partInOrder(f, t.Order, raw, width)
}

func (e *Encoder) partInOrder(f *types.Field, order bitio.Order, raw uint64, width int) {
	i := e.add(f, e.w.Pos())
	written := raw
	lie := e.lie(i, types.Unsigned(raw)).Uint64()
	if lie != raw {
		written = lie & (1<<uint(width) - 1)
	}
	e.bits(order, written, width)
	e.out.set(i, types.UintType, raw)
	e.close(i)
}

func (e *Encoder) flag(f *types.Field, t *types.Type, set bool) {
	e.rawPart(f, t, types.Truth(set).Uint64(), 1)
}

func (e *Encoder) bits(order bitio.Order, raw uint64, width int) {
	if width > 0 && !e.cut {
		e.w.SetOrder(order)
		e.w.Bits(raw, width)
	}
}

// fill writes a value as type t, and gives node i the value as it was written.
func (e *Encoder) fill(t *types.Type, in Node, i int32) {
	if e.w.Failure() != nil || e.cut {
		return
	}
	if in.raw().typeID() == types.JSONType.ID && t.Shape != nil {
		mark := e.temp.mark()
		e.fill(t, e.reparse(t, in), i)
		e.temp.truncate(mark)
		return
	}
	//exhaustive:enforce
	switch t.Kind {
	case types.Bool:
		if in.Type().Kind != types.Bool {
			e.failShape(t, in)
		}
		e.bits(t.Order, in.raw().bits&1, 1)
		e.out.set(i, t, in.raw().bits)
	case types.Integer, types.Varint:
		e.ranged(t, in, i, t.Width, t.Min, t.Max)
	case types.Sizable, types.Bounded:
		width, low, high := e.dynamicRange(t)
		e.ranged(t, in, i, width, low, high)
	case types.Enum:
		if in.Type().Class() == types.IntClass && !t.Open && t.Member(in.Int()) < 0 {
			e.refuse(fmt.Sprintf("%s is not a member of %s", in.Int(), t.Name))
		}
		e.fill(t.Elem, in, i)
		e.out.set(i, t, e.out.nodes[i].bits)
	case types.Float, types.Quantized, types.Scaled:
		e.number(t, in, i)
	case types.Quat:
		e.quaternion(t, in, i)
	case types.Bytes, types.Bitstring, types.String, types.CString, types.Padded:
		e.textual(t, in, i)
	case types.Pad:
		e.pad(t, in, i)
	case types.List:
		if !e.compiled(t, in, i) {
			e.listOf(t, in, i)
		}
	case types.Struct:
		if !e.compiled(t, in, i) {
			e.structureOrLie(t, in, i)
		}
	case types.Union:
		if !e.compiled(t, in, i) {
			e.union(t, in, i)
		}
	case types.Optional:
		present := !isNull(in)
		e.flag(types.PresentPart, t, present)
		if present {
			e.base = e.base.orZeroIfNull()
			e.fill(t.Elem, in, i)
		} else {
			e.out.set(i, types.NullType, 0)
		}
	case types.Sized:
		e.sized(t, in, i)
	case types.Terminated:
		e.terminated(t, in, i)
	case types.Compressed:
		e.compressed(t, in, i)
	case types.Peek:
		e.peek(t, in, i)
	case types.Coded:
		e.coded(t, in, i)
	case types.Via:
		e.via(t, in, i)
	case types.Call:
		outer := e.pushArguments(t)
		e.fill(t.Elem, in, i)
		e.popArguments(t, outer)
	case types.Native:
		e.native.run(t, in, i)
	case types.Delta:
		e.deltaField(t.Elem, in, i)
	case types.Entity:
		e.entity(t, in, i)
	case types.Variant, types.Variants:
		e.variant(t, in, i)
	case types.Null, types.Invalid, types.Opaque, types.JSON:
		if !isNull(in) {
			e.fail(bitio.Value, "takes no value: write null")
		}
		e.out.set(i, types.NullType, 0)
	}
	if t.Has(types.Greedy) {
		e.endsHere(t)
	}
}

func isNull(n Node) bool {
	return n.Null() || n.raw().typeID() == types.JSONType.ID && string(n.Bytes()) == "null"
}

func (e *Encoder) ranged(t *types.Type, in Node, i int32, width int, low, high types.Int) {
	n, whole := wholeNumber(in)
	if !whole {
		e.failShape(t, in)
		return
	}
	if e.clamping && !e.lenient {
		n = n.Clamp(low, high)
	} else if !n.Within(low, high) {
		e.refuse(n.String() + " is outside " + rangeName(t, low, high))
	}
	e.out.setInt(i, t, n)
	n = e.lie(i, n)
	raw := n.Uint64()
	switch {
	case t.Kind == types.Varint && t.Signed:
		raw = bitio.Zigzag(n.Int64())
		fallthrough
	case t.Kind == types.Varint:
		e.w.SetOrder(t.Order)
		e.w.Varint(raw)
		return
	case !t.Signed:
		raw -= low.Uint64()
	}
	raw &= 1<<uint(width) - 1
	if t.Swapped {
		raw = bitio.SwapBytes(raw, width)
	}
	e.bits(t.Order, raw, width)
}

// wholeNumber returns an integer, or a float that is one, as a branch of another type may have given.
func wholeNumber(in Node) (types.Int, bool) {
	class := in.Type().Class()
	if class != types.FloatClass {
		return in.Int(), class == types.IntClass
	}
	n, fits := types.IntFromFloat(in.Float())
	return n, fits && n.Float64() == in.Float()
}

// number writes a float, a quantized float or a scaled number.
func (e *Encoder) number(t *types.Type, in Node, i int32) {
	class := in.Type().Class()
	if class != types.FloatClass && class != types.IntClass {
		e.failShape(t, in)
		return
	}
	v := in.Float()
	switch {
	case t.Kind == types.Float:
		raw := in.raw().bits
		if in.Type().FloatWidth() != t.Width {
			raw = wire.FloatBits(v, t.Width)
		}
		e.out.set(i, t, raw)
		if math.IsInf(Node{e.out, i}.Float(), 0) && !math.IsInf(v, 0) {
			e.refuse(fmt.Sprintf("%s is outside %s", in, t.Name))
		}
		if t.Swapped {
			raw = bitio.SwapBytes(raw, t.Width)
		}
		e.bits(t.Order, raw, t.Width)
	case math.IsNaN(v):
		e.fail(bitio.Value, t.Name+" cannot hold NaN")
	case t.Kind == types.Quantized:
		code := t.Quantizer.Code(float32(v))
		if e.editing {
			code = exactCode(t.Quantizer, float32(v), code)
		}
		e.bits(t.Order, uint64(code), t.Width)
		e.out.set(i, t, uint64(math.Float32bits(t.Quantizer.Value(code))))
	default:
		e.scaled(t, in, i)
	}
}

func (e *Encoder) scaled(t *types.Type, in Node, i int32) {
	low, high := t.Elem.Shape.Min, t.Elem.Shape.Max
	raw, fits := wire.Unscale(t, in.Float())
	// Past 2^53 the ends of the range round to floats that lie just outside it.
	nearest := raw.Clamp(low, high)
	if wire.Scale(t, nearest) == in.Float() {
		raw, fits = nearest, true
	}
	if !e.clamping && (!fits || !raw.Within(low, high)) {
		first := wire.Scale(t, low)
		last := wire.Scale(t, high)
		e.refuse(fmt.Sprintf("%s is outside %s, which is %v to %v", in, t.Name, min(first, last), max(first, last)))
	}
	mark := e.temp.mark()
	e.fill(t.Elem, e.scalarInt(raw), i)
	e.temp.truncate(mark)
	e.out.set(i, t, math.Float64bits(wire.Scale(t, Node{e.out, i}.Int())))
}

func (e *Encoder) quaternion(t *types.Type, in Node, i int32) {
	var q [4]float64
	for axis, f := range t.Elem.Fields {
		component := in.Child(f.Name)
		q[axis] = component.Float()
		if in.Type().Kind != types.Struct {
			e.failShape(t, in)
			return
		}
		if !component.Exists() || math.IsNaN(q[axis]) || math.IsInf(q[axis], 0) {
			e.failShape(t, component)
			e.within(f.Name)
			return
		}
	}
	at := e.w.Pos()
	largest, codes := bitio.PackQuaternion(q, t.Width)
	e.bits(t.Order, uint64(largest), 2)
	for _, code := range codes {
		e.bits(t.Order, code, t.Width)
	}
	q, _ = bitio.UnpackQuaternion(largest, codes, t.Width)
	first := int32(len(e.out.nodes))
	e.addQuaternion(t, i, at, largest, q)
	for ; len(e.tampering.Tampers) > 0 && int(first) < len(e.out.nodes); first++ {
		e.tamperWith(first)
	}
}

// divert sends what follows to an empty writer, until resume.
func (e *Encoder) divert(t *types.Type) (outer *bitio.Writer) {
	e.diverted++
	if e.diverted == len(e.writers) {
		e.writers = append(e.writers, &bitio.Writer{})
		e.writers[e.diverted].SetLimit(e.limits.Size)
	}
	outer = e.w
	e.w = e.writers[e.diverted]
	e.at = e.w
	e.w.Reset()
	e.w.SetOrder(t.Order)
	return outer
}

// resume returns to the outer writer, which takes over any failure. The inner one is valid until the next divert.
func (e *Encoder) resume(outer *bitio.Writer) (inner *bitio.Writer) {
	e.diverted--
	inner = e.w
	e.w = outer
	e.at = outer
	err := inner.Failure()
	if err != nil && !e.failed() {
		err.Bit = outer.Pos()
		e.restoreFailure(err)
	}
	return inner
}

func (e *Encoder) varint(f *types.Field, t *types.Type, n uint64) {
	i := e.add(f, e.w.Pos())
	if !e.cut {
		e.w.SetOrder(t.Order)
		e.w.Varint(e.lie(i, types.Unsigned(n)).Uint64())
	}
	e.out.set(i, types.UintType, n)
	e.close(i)
}

// checkShape checks that a value has the shape of t, as far as its top, and clamps an integer.
// Natives and @write compute from such a value.
func (e *Encoder) checkShape(t *types.Type, in Node) Node {
	shape, got := t.Shape, in.Type()
	switch {
	case shape == nil || t.Nullable && (in.Null() || !in.Exists()) || got.Kind == types.Variant || got.Kind == types.Variants:
	case shape.Class() == types.FloatClass && got.Class() == types.IntClass:
		return e.scalar(types.FloatType, wire.FloatBits(in.Float(), 64))
	case got.Class() != shape.Class() || shape.Class() == types.NodeClass && got.Kind != shape.Kind:
		e.failShape(t, in)
	case shape.Class() == types.IntClass && !in.Int().Within(shape.Min, shape.Max):
		if !e.clamping {
			e.refuse(fmt.Sprintf("%s is outside %s, which is %s to %s", in.Int(), t.Name, shape.Min, shape.Max))
		}
		return e.scalarInt(in.Int().Clamp(shape.Min, shape.Max))
	}
	return in
}

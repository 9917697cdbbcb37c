package codec

import (
	"fmt"
	"math"
	"slices"

	"github.com/pktool/pktool/internal/compile/bytecode"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec/internal/bitword"
	"github.com/pktool/pktool/schema/types"
)

// Decoder turns messages into values. It is not safe for concurrent use.
type Decoder struct {
	machine
	compiledReading

	r          bitio.Reader
	buf        []byte // what r reads, followed by padding
	exact      bool   // the region is measured in bits, so it has no spare ones
	inReversed bool   // buf holds a reversed region, so text cannot point into the message

	trusting bool      // see Trust
	cutting  *wire.Cut // nil but inside Cut

	recovered *bitio.Error // the first error that a @recover field contained
	recoverAt int32        // that field's node

	expanders  map[string]*wire.Expander
	layers     []byte   // a stack of the bytes that the layers of vias have given so far
	codeStarts []uint32 // in step with layers: where the code of each byte began
	reordered  []node   // scratch space for the items of a delta's list
	native     NativeReader
}

// NewDecoder returns a decoder with limits.
func (c *Codec) NewDecoder(limits Limits) *Decoder {
	d := &Decoder{expanders: map[string]*wire.Expander{}}
	d.init(c, limits)
	d.at = &d.r
	d.rangeKind = bitio.Range
	d.native.d = d
	d.native.m = &d.machine
	d.buffer = func() []byte { return d.buf }
	return d
}

// Decode reads a message of type t into v, which keeps a copy of the payload. After an error, v holds what was
// read before it; after an error that a @recover field contained, v holds everything else too.
func (d *Decoder) Decode(v *Value, t *types.Type, payload []byte, ctx *Context) *bitio.Error {
	return d.decodeBits(v, t, payload, -1, ctx)
}

// decodeBits is Decode for a message of some bits, or of all its bytes if that is negative.
func (d *Decoder) decodeBits(v *Value, t *types.Type, payload []byte, bits int, ctx *Context) *bitio.Error {
	d.withExactLimits(func() {
		if d.open(v, payload, bits, ctx) {
			d.field(types.RootField, t)
			d.finishRegion()
		}
	})
	return d.endMessage(v)
}

// endMessage ends a message, and returns its error or else the first that was recovered from.
func (d *Decoder) endMessage(v *Value) *bitio.Error {
	err := d.end()
	if err != nil || d.recovered == nil {
		return err
	}
	v.recovered = true
	d.recovered.Within(v.At(int(d.recoverAt)).Path())
	return d.recovered
}

// open begins a message, and reports whether its size is within the limit.
func (d *Decoder) open(v *Value, payload []byte, bits int, ctx *Context) bool {
	d.begin(v, ctx, len(payload))
	d.r.Reset(nil)
	d.ran = false
	d.skipped, d.skippedStores = 0, 0
	d.wasted, d.giveUps, d.gaveUpAt = 0, 0, 0
	if len(payload) > d.limits.Size {
		d.failSize()
		return false
	}
	v.arena = padded(append(v.arena, payload...))
	v.size = len(payload)
	v.canonical = true
	d.buf = v.arena
	d.exact = bits >= 0
	d.recovered = nil
	if !d.exact {
		bits = 8 * len(payload)
	}
	d.r.Reset(d.buf)
	d.r.Enter(bits)
	return true
}

// padded returns a buffer with its padding, and with room for a program's window at its end.
func padded(buffer []byte) []byte {
	return append(slices.Grow(buffer, bitword.Padding+len(bytecode.Window{})), make([]byte, bitword.Padding)...)
}

// field reads a node of type t. The node is gone if it failed before it had a value.
func (d *Decoder) field(f *types.Field, t *types.Type) int32 {
	i := d.add(f, d.r.Pos())
	d.fill(t, i)
	d.finish(i, d.r.Pos())
	return i
}

// part reads a part whose type is an integer, such as a length or a tag.
func (d *Decoder) part(f *types.Field, t *types.Type) types.Int {
	i := d.field(f, t)
	if d.r.Failure() == nil {
		return Node{d.out, i}.Int()
	}
	return types.Int{}
}

// flag reads a part of one bit, in the bit order of t.
func (d *Decoder) flag(f *types.Field, t *types.Type) bool {
	d.r.SetOrder(t.Order)
	i := d.add(f, d.r.Pos())
	set := d.r.Bool()
	d.set(i, types.BoolType, types.Truth(set).Uint64())
	d.finish(i, d.r.Pos())
	return set
}

// set gives a node its value, unless reading that failed.
func (d *Decoder) set(i int32, shape *types.Type, bits uint64) {
	if d.r.Failure() == nil {
		d.out.set(i, shape, bits)
	}
}

// bits reads the bits of a number of type t.
func (d *Decoder) bits(t *types.Type, width int) uint64 {
	if width > 0 {
		d.r.SetOrder(t.Order)
	}
	raw := d.r.Bits(width)
	if t.Swapped {
		return bitio.SwapBytes(raw, width)
	}
	return raw
}

// fill reads a value of type t into node i. Wrappers add their parts and pass the node on.
func (d *Decoder) fill(t *types.Type, i int32) {
	if d.r.Failure() != nil {
		return
	}
	//exhaustive:enforce
	switch t.Kind {
	case types.Bool, types.Float:
		d.set(i, t, d.bits(t, int(t.MinBits)))
	case types.Integer:
		d.ranged(t, i, t.Width, t.Min, t.Max)
	case types.Sizable, types.Bounded:
		width, low, high := d.dynamicRange(t)
		d.ranged(t, i, width, low, high)
	case types.Varint:
		d.r.SetOrder(t.Order)
		raw := d.r.Varint()
		if t.Signed {
			raw = uint64(bitio.Unzigzag(raw))
		}
		d.set(i, t, raw)
	case types.Enum, types.Scaled:
		d.overInteger(t, i)
	case types.Quantized:
		d.quantized(t, i)
	case types.Quat:
		d.quaternion(t, i)
	case types.Bytes, types.Bitstring, types.String, types.CString, types.Pad, types.Padded:
		d.textual(t, i)
	case types.List:
		if !d.compiled(t, i) {
			d.listOf(t, i, false)
		}
	case types.Struct:
		if !d.compiled(t, i) {
			d.structure(t, i, Node{})
		}
	case types.Union:
		if !d.compiled(t, i) {
			d.union(t, i)
		}
	case types.Optional:
		if d.flag(types.PresentPart, t) {
			d.base = d.base.orZeroIfNull()
			d.fill(t.Elem, i)
		} else {
			d.set(i, types.NullType, 0)
		}
	case types.Sized:
		d.sized(t, i, d.framing())
	case types.Terminated:
		d.terminated(t, i)
	case types.Compressed:
		d.compressed(t, i)
	case types.Peek:
		d.peek(t, i)
	case types.Coded:
		d.coded(t, i)
	case types.Via:
		d.via(t, i)
	case types.Call:
		outer := d.pushArguments(t)
		d.fill(t.Elem, i)
		d.popArguments(t, outer)
	case types.Native:
		d.native.run(t, i)
	case types.Delta:
		mark := d.temp.mark()
		d.delta(t.Elem, i, d.resolveBaseline(t.Elem))
		d.temp.truncate(mark)
	case types.Entity:
		d.entity(t, i)
	case types.Variant, types.Variants:
		d.variant(t, i)
	case types.Null, types.Invalid, types.Opaque, types.JSON:
		d.set(i, types.NullType, 0)
	}
}

// ranged reads an integer of some width. Unless it is signed, the wire holds it less low.
func (d *Decoder) ranged(t *types.Type, i int32, width int, low, high types.Int) {
	at := d.r.Pos()
	raw := d.bits(t, width)
	switch {
	case t.Signed:
		d.set(i, t, uint64(bitio.SignExtend(raw, width)))
	case raw <= high.Uint64()-low.Uint64():
		d.set(i, t, raw+low.Uint64())
	default:
		shown := "the value"
		if n, err := types.Add.OnInts(low, types.Unsigned(raw)); err == nil {
			shown = n.String()
		}
		d.r.Fail(bitio.Range, at, shown+" is outside "+rangeName(t, low, high))
	}
}

// overInteger reads an enum or a scaled number.
func (d *Decoder) overInteger(t *types.Type, i int32) {
	at := d.r.Pos()
	d.fill(t.Elem, i)
	d.mapInteger(t, i, at)
}

// mapInteger makes the integer in node i, which began at a position, an enum or a scaled number.
func (d *Decoder) mapInteger(t *types.Type, i int32, at int) {
	n := Node{d.out, i}.Int()
	d.out.set(i, types.InvalidType, 0)
	switch {
	case t.Kind == types.Scaled:
		d.set(i, t, math.Float64bits(wire.Scale(t, n)))
	case t.Open || t.Member(n) >= 0:
		d.set(i, t, n.Uint64())
	case d.r.Failure() == nil:
		d.r.Fail(bitio.Range, at, fmt.Sprintf("%s is not a member of %s", n, t.Name))
	}
}

func (d *Decoder) quantized(t *types.Type, i int32) {
	at := d.r.Pos()
	code := uint32(d.bits(t, t.Width))
	if code > t.Quantizer.Steps {
		d.r.Fail(bitio.Range, at, fmt.Sprintf("step %d is past the last of %s, which is %d", code, t.Name, t.Quantizer.Steps))
	}
	d.set(i, t, uint64(math.Float32bits(t.Quantizer.Value(code))))
}

func (d *Decoder) quaternion(t *types.Type, i int32) {
	at := d.r.Pos()
	largest := int(d.bits(t, 2))
	codes := [3]uint64{d.bits(t, t.Width), d.bits(t, t.Width), d.bits(t, t.Width)}
	q, ok := bitio.UnpackQuaternion(largest, codes, t.Width)
	if !ok {
		d.r.Fail(bitio.Range, at, "no unit quaternion has these three components")
	}
	if d.r.Failure() == nil {
		d.addQuaternion(t, i, at, largest, q)
	}
}

// Trust makes a decoder pass over checks, and take checksums and other derived fields as they are,
// for the fuzzer to see what lies behind one that fails.
func (d *Decoder) Trust() { d.trusting = true }

// varint reads a part that is a varint, in the bit order of t.
func (d *Decoder) varint(f *types.Field, t *types.Type) uint64 {
	d.r.SetOrder(t.Order)
	i := d.add(f, d.r.Pos())
	n := d.r.Varint()
	d.set(i, types.UintType, n)
	d.finish(i, d.r.Pos())
	return n
}

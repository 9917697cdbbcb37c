package codec

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// textual reads bytes, a bitstring, a string or padding.
func (d *Decoder) textual(t *types.Type, i int32) {
	var bits int
	switch t.Kind {
	case types.CString:
		bits = d.cstringBits(t)
	case types.Pad:
		bits = d.paddingOf(t)
	default:
		bits = d.span(t)
	}
	d.textOf(t, i, bits)
}

// textOf reads some bits as a text.
func (d *Decoder) textOf(t *types.Type, i int32, bits int) {
	if bits > 0 && t.Kind != types.Pad {
		d.r.SetOrder(t.Order)
	}
	if !d.r.Need(bits) {
		return
	}
	out := d.out
	if t.Kind == types.Pad {
		d.r.Skip(bits % 8) // JSON holds its whole bytes
		bits -= bits % 8
	}
	start := d.r.Pos() / 8
	if d.inPlace(d.r.Pos()) && bits%8 == 0 {
		d.r.Skip(bits)
	} else {
		start = len(out.arena)
		out.arena = d.r.AppendBits(out.arena, bits)
	}
	text := out.arena[start : start+(bits+7)/8]
	if t.Kind == types.Bitstring {
		out.set(i, t, uint64(start)<<32|uint64(bits))
		return
	}
	if endsAtZero(t) {
		text = d.texts.BeforeZero(text, t)
		t = t.Shape
	}
	if t.Encoding != types.UTF8 {
		converted, ok := len(out.arena), false
		if len(text) > 1<<20 { // growing by steps would leave several times as much behind
			out.arena = slices.Grow(out.arena, 2*len(text))
		}
		out.arena, ok = d.texts.AppendDecoded(out.arena, text, t)
		if ok {
			out.setArena(i, t, converted)
			return
		}
		out.arena = out.arena[:converted]
		t = types.OpaqueType
	}
	out.set(i, textShape(t, text), uint64(start)<<32|uint64(len(text)))
}

// inPlace reports whether the bytes at a position lie in the value's copy of the message as they are read,
// so that text can point to them.
func (d *Decoder) inPlace(pos int) bool { return d.origin == 0 && !d.inReversed && pos%8 == 0 }

// textShape returns t, unless t is text and these bytes are not UTF-8.
func textShape(t *types.Type, text []byte) *types.Type {
	if (t.Kind == types.String || t.Kind == types.CString) && !utf8.Valid(text) {
		return types.OpaqueType
	}
	return t
}

// cstringBits returns the bits up to and including the next zero code unit.
func (d *Decoder) cstringBits(t *types.Type) int {
	d.r.SetOrder(t.Order)
	unit := 8 * d.texts.ZeroSize(t)
	for probe := d.r; probe.Left() >= unit && probe.Failure() == nil; {
		if probe.Bits(unit) == 0 {
			return probe.Pos() - d.r.Pos()
		}
	}
	left := terminal.Plural(d.r.Left()/8, "byte")
	d.fail(bitio.Truncated, fmt.Sprintf("no zero %s ends the string within the %s left", wire.UnitName(t), left))
	return 0
}

func endsAtZero(t *types.Type) bool { return t.Kind == types.CString || t.Kind == types.Padded }

// textual writes bytes, a bitstring or a string.
func (e *Encoder) textual(t *types.Type, in Node, i int32) {
	shape := in.Type()
	isBits := shape.Kind == types.Bitstring
	if shape.Class() != types.TextClass && !isBits || isBits != (t.Kind == types.Bitstring) {
		e.failShape(t, in)
		return
	}
	text, bits := in.Bytes(), in.Len()
	if t.Encoding != types.UTF8 && shape.Kind != types.Opaque {
		text = e.toWire(text, t)
	}
	if t.Kind != types.Bitstring {
		bits = 8 * len(text)
	}
	zeros := 0
	if endsAtZero(t) {
		zeros = e.zerosAfter(t, text)
	}
	switch {
	case bits%t.UnitBits() != 0:
		e.refuse("UTF-16 takes an even number of bytes")
	case !endsAtZero(t):
		e.length(t, bits/t.UnitBits())
	}
	if e.cut {
		return
	}
	if bits+zeros > 0 {
		e.w.SetOrder(t.Order)
	}
	e.w.PutBits(text, bits)
	e.w.Zeros(zeros)
	e.out.copyFrom(i, in, 0, 0)
	if shape.Kind != types.Opaque {
		e.out.set(i, t.Shape, e.out.nodes[i].bits)
	}
}

// zerosAfter returns the zero bits that end a cstring or fill a buffer, and refuses text that a reader would cut short.
func (e *Encoder) zerosAfter(t *types.Type, text []byte) int {
	if len(e.texts.BeforeZero(text, t)) < len(text) {
		e.refuse(fmt.Sprintf("a %s cannot hold a zero %s", t.Name, wire.UnitName(t)))
	}
	if t.Kind == types.CString {
		return 8 * e.texts.ZeroSize(t)
	}
	size := e.needInt(t.Length.Count)
	count := 8 * len(text) / t.UnitBits()
	if size.Compare(types.Signed(int64(count))) < 0 {
		e.refuse(fmt.Sprintf("has %s, but %s holds %s", wire.Units(t, count), t.Name, size))
		return 0
	}
	return (int(size.Clamp(types.Int{}, types.Signed(MostSize+1)).Int64()) - count) * t.UnitBits()
}

// toWire returns UTF-8 text in the encoding of t. The result may be new in e.temp.
func (e *Encoder) toWire(text []byte, t *types.Type) []byte {
	encoded, err := e.texts.Encode(&e.temp.arena, text, t)
	if err != nil {
		e.fail(bitio.Value, err.Error())
	}
	return encoded
}

// pad writes padding: the input's bytes if they fit, and else zeros.
func (e *Encoder) pad(t *types.Type, in Node, i int32) {
	bits := e.paddingOf(t)
	start := len(e.out.arena)
	if in.Type().Class() == types.TextClass && in.Len() == bits/8 {
		e.out.arena = append(e.out.arena, in.Bytes()...)
	} else {
		e.out.arena = append(e.out.arena, make([]byte, bits/8)...)
	}
	e.w.Zeros(bits % 8)
	e.w.PutBytes(e.out.arena[start:])
	e.out.setArena(i, t, start)
}

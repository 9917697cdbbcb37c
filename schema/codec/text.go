package codec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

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
	switch {
	case t.Kind == types.Bitstring:
		out.set(i, t, uint64(start)<<32|uint64(bits))
		return
	case t.Kind == types.CString:
		text = text[:len(text)-1]
	case t.Encoding != types.UTF8:
		converted, ok := len(out.arena), false
		if len(text) > 1<<20 { // growing by steps would leave several times as much behind
			out.arena = slices.Grow(out.arena, 2*len(text))
		}
		if out.arena, ok = appendFromWire(out.arena, text, t); ok {
			out.setArena(i, t, converted)
			return
		}
		out.arena, t = out.arena[:converted], types.OpaqueType
	}
	out.set(i, textShape(t, text), uint64(start)<<32|uint64(len(text)))
}

// inPlace reports whether the bytes at a position lie in the value's copy of the message as they are read, so that text can point to them.
func (d *Decoder) inPlace(pos int) bool { return d.origin == 0 && !d.mirrored && pos%8 == 0 }

// textShape returns t, unless t is text and these bytes are not UTF-8.
func textShape(t *types.Type, text []byte) *types.Type {
	if (t.Kind == types.String || t.Kind == types.CString) && !utf8.Valid(text) {
		return types.OpaqueType
	}
	return t
}

// cstringBits returns the bits up to and with the next zero byte.
func (d *Decoder) cstringBits(t *types.Type) int {
	d.r.SetOrder(t.Order)
	for probe := d.r; probe.Left() >= 8 && probe.Failure() == nil; {
		if probe.Bits(8) == 0 {
			return probe.Pos() - d.r.Pos()
		}
	}
	d.fail(bitio.Truncated, fmt.Sprintf("no zero byte ends the string within the %d bytes that are left", d.r.Left()/8))
	return 0
}

func byteOrder(t *types.Type) interface {
	binary.ByteOrder
	binary.AppendByteOrder
} {
	if t.Order == bitio.MSBFirst {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// appendFromWire appends Latin-1 or UTF-16 as UTF-8, and reports whether it was valid.
func appendFromWire(dst, text []byte, t *types.Type) ([]byte, bool) {
	if t.Encoding == types.Latin1 {
		for _, b := range text {
			dst = utf8.AppendRune(dst, rune(b))
		}
		return dst, true
	}
	for order := byteOrder(t); len(text) >= 2; text = text[2:] {
		r := rune(order.Uint16(text))
		if utf16.IsSurrogate(r) {
			if len(text) < 4 {
				return dst, false
			}
			text = text[2:]
			if r = utf16.DecodeRune(r, rune(order.Uint16(text))); r == utf8.RuneError {
				return dst, false
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, true
}

// codeUnits returns the length that a text has as a value of type t.
func codeUnits(text Node, t *types.Type) (units int) {
	if t.Encoding == types.UTF8 || text.Type().Kind == types.Opaque {
		return text.Len() * 8 / max(t.UnitBits(), 8)
	}
	for _, r := range string(text.Bytes()) {
		if units++; t.Encoding == types.UTF16 && r > 0xffff {
			units++
		}
	}
	return units
}

// textual writes bytes, a bitstring or a string.
func (e *Encoder) textual(t *types.Type, in Node, i int32) {
	shape := in.Type()
	if shape.Class() != types.TextClass && shape.Kind != types.Bitstring || (shape.Kind == types.Bitstring) != (t.Kind == types.Bitstring) {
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
	switch {
	case t.Kind == types.CString && bytes.IndexByte(text, 0) >= 0:
		e.refuse("a cstring cannot hold a zero byte")
	case bits%t.UnitBits() != 0:
		e.refuse("UTF-16 takes an even number of bytes")
	case t.Kind != types.CString:
		e.length(t, bits/t.UnitBits())
	}
	if e.cut {
		return
	}
	if bits > 0 || t.Kind == types.CString {
		e.w.SetOrder(t.Order)
	}
	if e.w.PutBits(text, bits); t.Kind == types.CString {
		e.w.Zeros(8)
	}
	if e.out.adopt(i, in, 0, 0); shape.Kind != types.Opaque {
		e.out.set(i, t, e.out.nodes[i].bits)
	}
}

// toWire returns UTF-8 text in the encoding of t. The result is new in e.temp.
func (e *Encoder) toWire(text []byte, t *types.Type) []byte {
	wire, order := e.temp.arena, byteOrder(t)
	for _, r := range string(text) {
		switch high, low := utf16.EncodeRune(r); {
		case t.Encoding == types.Latin1 && r > 0xff:
			e.fail(bitio.Value, fmt.Sprintf("Latin-1 has no %U", r))
			return nil
		case t.Encoding == types.Latin1:
			wire = append(wire, byte(r))
		case r > 0xffff:
			wire = order.AppendUint16(order.AppendUint16(wire, uint16(high)), uint16(low))
		default:
			wire = order.AppendUint16(wire, uint16(r))
		}
	}
	start := len(e.temp.arena)
	e.temp.arena = wire
	return wire[start:]
}

// pad writes padding: the input's bytes if they fit, and else zeros.
func (e *Encoder) pad(t *types.Type, in Node, i int32) {
	bits, start := e.paddingOf(t), len(e.out.arena)
	if in.Type().Class() == types.TextClass && in.Len() == bits/8 {
		e.out.arena = append(e.out.arena, in.Bytes()...)
	} else {
		e.out.arena = append(e.out.arena, make([]byte, bits/8)...)
	}
	e.w.Zeros(bits % 8)
	e.w.PutBytes(e.out.arena[start:])
	e.out.setArena(i, t, start)
}

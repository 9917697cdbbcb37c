package codec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"unicode/utf16"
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
		text, t = beforeZero(text, d.zeroSize(t)), t.Shape
	}
	if t.Encoding != types.UTF8 {
		converted, ok := len(out.arena), false
		if len(text) > 1<<20 { // growing by steps would leave several times as much behind
			out.arena = slices.Grow(out.arena, 2*len(text))
		}
		out.arena, ok = d.appendFromWire(out.arena, text, t)
		if ok {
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
	unit := 8 * d.zeroSize(t)
	for probe := d.r; probe.Left() >= unit && probe.Failure() == nil; {
		if probe.Bits(unit) == 0 {
			return probe.Pos() - d.r.Pos()
		}
	}
	d.fail(bitio.Truncated, fmt.Sprintf("no zero %s ends the string within the %s left", wire.UnitName(t), terminal.Plural(d.r.Left()/8, "byte")))
	return 0
}

func endsAtZero(t *types.Type) bool { return t.Kind == types.CString || t.Kind == types.Padded }

// zeroSize returns the bytes of the zero that ends a text.
func (m *machine) zeroSize(t *types.Type) int {
	if t.Encoding == types.Charset {
		return m.charset(t).Unit
	}
	return t.UnitBits() / 8
}

// beforeZero returns text up to its first code unit of some bytes that is zero, or all of it.
func beforeZero(text []byte, unit int) []byte {
	var zero [4]byte
	for at := 0; at+unit <= len(text); at += unit {
		if text[at] == 0 && bytes.Equal(text[at:at+unit], zero[:unit]) {
			return text[:at]
		}
	}
	return text
}

func (m *machine) charset(t *types.Type) *wire.Charset {
	if m.charsets[t.Charset] == nil {
		m.charsets[t.Charset] = wire.NewCharset(t.Charset)
	}
	return m.charsets[t.Charset]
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

// appendFromWire appends text of another encoding as UTF-8, and reports whether it was valid.
func (m *machine) appendFromWire(dst, text []byte, t *types.Type) ([]byte, bool) {
	if t.Encoding == types.Charset {
		decoded, valid := m.charset(t).Decode(text)
		return append(dst, decoded...), valid
	}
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
			r = utf16.DecodeRune(r, rune(order.Uint16(text)))
			if r == utf8.RuneError {
				return dst, false
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, true
}

// codeUnits returns the length that a text has as a value of type t.
func (m *machine) codeUnits(text Node, t *types.Type) (units int) {
	if t.Encoding == types.UTF8 || text.Type().Kind == types.Opaque {
		return text.Len() * 8 / max(t.UnitBits(), 8)
	}
	if t.Encoding == types.Charset {
		encoded, _ := m.charset(t).Encode(text.Bytes()) // writing the text will say what it lacks
		return len(encoded)
	}
	for _, r := range string(text.Bytes()) {
		units++
		if t.Encoding == types.UTF16 && r > 0xffff {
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
	e.out.adopt(i, in, 0, 0)
	if shape.Kind != types.Opaque {
		e.out.set(i, t.Shape, e.out.nodes[i].bits)
	}
}

// zerosAfter returns the zero bits that end a cstring or fill a buffer, and refuses text that a reader would cut short.
func (e *Encoder) zerosAfter(t *types.Type, text []byte) int {
	if len(beforeZero(text, e.zeroSize(t))) < len(text) {
		e.refuse(fmt.Sprintf("a %s cannot hold a zero %s", t.Name, wire.UnitName(t)))
	}
	if t.Kind == types.CString {
		return 8 * e.zeroSize(t)
	}
	size, count := e.needInt(t.Length.Count), 8*len(text)/t.UnitBits()
	if size.Compare(types.Signed(int64(count))) < 0 {
		e.refuse(fmt.Sprintf("has %s, but %s holds %s", wire.Units(t, count), t.Name, size))
		return 0
	}
	return (int(size.Clamp(types.Int{}, types.Signed(MostSize+1)).Int64()) - count) * t.UnitBits()
}

// toWire returns UTF-8 text in the encoding of t. The result may be new in e.temp.
func (e *Encoder) toWire(text []byte, t *types.Type) []byte {
	if t.Encoding == types.Charset {
		return e.toCharset(text, e.charset(t))
	}
	arena, order := e.temp.arena, byteOrder(t)
	for _, r := range string(text) {
		high, low := utf16.EncodeRune(r)
		switch {
		case t.Encoding == types.Latin1 && r > 0xff:
			e.fail(bitio.Value, fmt.Sprintf("Latin-1 has no %U", r))
			return nil
		case t.Encoding == types.Latin1:
			arena = append(arena, byte(r))
		case r > 0xffff:
			arena = order.AppendUint16(order.AppendUint16(arena, uint16(high)), uint16(low))
		default:
			arena = order.AppendUint16(arena, uint16(r))
		}
	}
	start := len(e.temp.arena)
	e.temp.arena = arena
	return arena[start:]
}

func (e *Encoder) toCharset(text []byte, charset *wire.Charset) []byte {
	encoded, err := charset.Encode(text)
	if err != nil {
		e.fail(bitio.Value, err.Error())
	}
	return encoded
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

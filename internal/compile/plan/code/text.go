package code

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// This file reads and writes bytes, bitstrings, strings and named padding.

// zeroBits returns the bits of the zero that ends a text.
func zeroBits(t *types.Type) int {
	if t.Encoding == types.Charset {
		return 8 * wire.NewCharset(t.Charset).Unit
	}
	return t.UnitBits()
}

func (f *function) readText(v *plan.Text, s site) {
	t := v.Type()
	switch {
	case t.Kind == types.CString && s.at.Form.Kind == String:
		f.inOrder(t.Order)
		f.do(ReadCString, s.at)
	case t.Kind == types.CString:
		f.inOrder(t.Order)
		f.readUnits(t, s.at, act(UnitsToZero, uint64Form, number(zeroBits(t)), number(t.UnitBits())))
		f.do(Skip, number(zeroBits(t)))
	case t.Kind == types.Padded:
		bits := f.local("size", spanOf(f.readLength(v.Length, t.UnitBits(), s), t.UnitBits()))
		end := f.local("end", sum(position(), bits))
		f.inOrderIfAny(t.Order, bits)
		f.readUnits(t, s.at, act(UnitsInBuffer, uint64Form, number(zeroBits(t)), number(t.UnitBits()), bits))
		f.do(Skip, difference(end, position()))
	case f.mixed:
		bits := f.local("size", spanOf(f.readLength(v.Length, t.UnitBits(), s), t.UnitBits()))
		f.inOrderIfAny(t.Order, bits)
		f.readUnits(t, s.at, convert(countArithmetic(types.Divide, bits, number(t.UnitBits())), uint64Form))
	default:
		f.readUnits(t, s.at, f.readLength(v.Length, t.UnitBits(), s))
	}
}

func (f *function) readUnits(t *types.Type, at, count *Term) {
	switch at.Form.Kind {
	case String:
		f.do(ReadString, at, count)
	case Bytes:
		f.do(ReadBytes, at, count)
	case Units:
		f.assign(at, use(Resized, at.Form, at, countArithmetic(types.Divide, spanOf(count, 16), number(16))))
		f.each(at, func(i *Term) { f.assign(at.item(i), act(ReadBits, uint64Form, number(16))) })
	default:
		f.assign(at.length(), spanOf(count, t.UnitBits()))
		f.do(ReadBitBytes, use(BitBytes, bytesForm, at), at.length())
	}
}

// readPadding keeps the whole bytes of a pad that has a name.
func (f *function) readPadding(v *plan.Padding, s site) {
	bits := f.local("padding", spanOf(convert(f.padding(v), uint64Form), 1))
	f.do(Skip, countArithmetic(types.Remainder, bits, number(8)))
	f.do(ReadBytes, s.at, convert(countArithmetic(types.Divide, bits, number(8)), uint64Form))
}

// writePadding writes the bytes that are given if they fit, and else zeros.
func (f *function) writePadding(v *plan.Padding, s site) {
	bits := f.local("padding", f.padding(v))
	f.either(compare(s.at.length(), types.Equal, countArithmetic(types.Divide, bits, number(8))), func() {
		f.do(WriteZeros, countArithmetic(types.Remainder, bits, number(8)))
		f.do(WriteBytes, s.at)
	}, func() { f.do(WriteZeros, bits) })
}

func (f *function) writeText(v *plan.Text, s site) {
	t := v.Type()
	if t.Encoding != types.UTF8 && s.at.Form.Kind == String {
		f.refuse("%s is computed, and is not UTF-8", t.Name)
	}
	s.at = f.hold("text", unwidened(s.at))
	count, zeros := s.at.length(), number(0)
	if t.Kind == types.CString || t.Kind == types.Padded {
		hasZero := use(HasZero, boolForm, s.at)
		if s.at.Form.Kind != String {
			hasZero = use(HasZeroUnit, boolForm, s.at, number(zeroBits(t)/t.UnitBits()))
		}
		f.forbidIf(hasZero, "a "+literally(t.Name)+" cannot hold a zero "+wire.UnitName(t))
	}
	switch t.Kind {
	case types.CString:
		zeros = number(zeroBits(t))
	case types.Padded:
		size := f.hold("size", f.need(v.Length.Count))
		format := "has %d " + wire.UnitName(t) + "s, but " + literally(t.Name) + " holds %d"
		f.forbidIf(compare(count, types.Greater, size), format, count, size)
		zeros = bitsIn(difference(clamped(size, units), count), t.UnitBits())
	default:
		f.writeLength(t, v.Length, count, s)
	}
	if f.mixed {
		f.inOrderIfAny(t.Order, sum(count, zeros))
	}
	f.writeUnits(s.at)
	if !zeros.isFalse() {
		f.do(WriteZeros, zeros)
	}
	f.endsHere(t, v.Length)
}

// units bounds the length of a text: more than any message has, and few enough that their bits still fit in a Count.
var units = between(0, 1<<26)

func bitsIn(count *Term, unitBits int) *Term {
	return countArithmetic(types.Multiply, count, number(unitBits))
}

func (f *function) writeUnits(at *Term) {
	switch at.Form.Kind {
	case Bitstring:
		f.do(WriteBitBytes, use(BitBytes, bytesForm, at), at.length())
	case Units:
		f.each(at, func(i *Term) { f.do(WriteBits, convert(at.item(i), uint64Form), number(16)) })
	default:
		f.do(WriteBytes, convert(at, bytesForm))
	}
}

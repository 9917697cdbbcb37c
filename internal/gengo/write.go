package gengo

import (
	"fmt"
	"go/token"
	"math"
	"strings"

	"github.com/pktool/pktool/internal/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// write writes the code that writes a value in its plain form.
func (f *function) write(s site) {
	//exhaustive:enforce
	switch t := s.t; t.Kind {
	case types.Bool:
		f.line("w.Bool(%s)", s.place)
	case types.Integer, types.Varint, types.Sizable, types.Bounded, types.Enum:
		f.writeInt(t, f.integer(s), s.clamp)
	case types.Float, types.Quantized, types.Scaled:
		f.writeNumber(s)
	case types.Quat:
		f.line("%s(w, %d)", s.place.dot("Write"), t.Width)
	case types.CString, types.Bytes, types.String, types.Bitstring:
		f.writeText(s)
	case types.List:
		f.writeList(s)
	case types.Struct, types.Union, types.Call:
		f.line("%s", f.call(s, "Encode", "w"))
	case types.Optional:
		f.line("w.Bool(%s)", s.place.dot("Present"))
		f.when(string(s.place.dot("Present")), func() { f.write(s.inner(t.Elem, s.place.dot("Value"))) })
	case types.Sized:
		f.writeRegion(s)
	case types.Delta:
		f.withBaseline(s, func(baseline place) { f.writeDelta(s.inner(t.Elem, s.place), baseline) })
	case types.Entity:
		f.line("components.WritePacket(w, %s, %s)", s.place.address(), tagging(t))
	case types.Variant:
		f.line("w.Variant(%s)", s.place)
	case types.Variants:
		f.line("w.Variants(%s)", s.place)
	case types.Invalid, types.Pad, types.Terminated, types.Compressed, types.Native, types.Null, types.Opaque, types.JSON,
		types.Peek, types.Coded, types.Via, types.Padded:
		f.refuseType(t)
	}
	if length := s.t.Length; length.Kind == types.ToEnd && (length.Count == nil || !f.isLate(length.Count)) {
		leave := intConstant(zero)
		if length.Count != nil {
			leave = clamped(f.guarded(f.expr(length.Count)), types.Signed(-1), types.Signed(bitio.DefaultLimit))
		}
		f.line("w.EndsHere(%s, %d)", leave.as("int"), wire.LeastUnit(s.t))
	}
}

func (f *function) rejectIf(condition, format string, args ...string) {
	f.failIf(condition, "w.Pos()", problem{bitio.Value, format, args})
}

// writeInt writes a number as an integer type, and fails if the type does not hold it.
func (f *function) writeInt(t *types.Type, n term, clamp bool) {
	if clamp {
		n = clamped(n, t.Min, t.Max)
	}
	if t.Kind != types.Enum && t.Class() != types.IntClass {
		f.refuse("%s serves as an integer, and is not a plain one", t.Name)
		return
	}
	// The writer's own calls check the common forms, given a number that reaches them unchanged.
	plain := t.Kind == types.Integer && !t.Swapped
	byBits, bySigned := plain && isFull(t) && t.Min == zero && !n.lo.Negative(), plain && t.Signed && wide(n) == "int64"
	byRanged := plain && !t.Signed && !byBits && wide(n, intConstant(t.Max)) == "int64"
	isMember := t.Kind == types.Enum && !t.Open && n.enum == f.detailed(t)
	if !byBits && !bySigned && !byRanged && !isMember {
		f.rejectIf(outside(n, t.Min, t.Max), "%d is outside "+literally(t.Name), n.typed(wide(n)))
		if n.constant() && !n.within(t.Min, t.Max) {
			return
		}
	}
	switch {
	case byBits:
		f.line("w.Bits(%s, %d)", n.as("uint64"), t.Width)
	case bySigned:
		f.line("w.Signed(%s, %d)", n.as("int64"), t.Width)
	case byRanged:
		f.line("w.Ranged(%s, %s, %s)", n.as("int64"), t.Min, t.Max)
	case t.Kind == types.Enum:
		if !t.Open {
			f.rejectIf("!"+string(place(n.typed(f.goType(t))).dot("Known()")), "%d is not a member of "+literally(t.Name), n.typed(wide(n)))
		}
		n.lo, n.hi = n.lo.Clamp(t.Min, t.Max), n.hi.Clamp(t.Min, t.Max)
		f.writeInt(t.Elem, n, false)
	case t.Kind == types.Varint && t.Signed:
		f.line("w.Svarint(%s)", n.as("int64"))
	case t.Kind == types.Varint:
		f.line("w.Varint(%s)", n.as("uint64"))
	case t.Kind == types.Sizable && t.Signed:
		f.line("w.Signed(%s, %s)", n.as("int64"), f.width(t))
	case t.Kind == types.Sizable:
		f.line("w.Bits(%s, %s)", n.as("uint64"), f.width(t))
	case t.Kind == types.Bounded:
		f.line("w.Ranged(%s, %s)", n.as("int64"), f.limits(t))
	default:
		raw := n.typed("uint64")
		if _, mask := types.WidthRange(t.Width, false); t.Signed {
			raw = binary(raw, token.AND, fmt.Sprintf("%#x", mask.Uint64()))
		} else if t.Min != zero && n.constant() {
			raw = fmt.Sprint(n.lo.Uint64() - t.Min.Uint64())
		} else if t.Min != zero {
			raw = binary(raw, token.SUB, fmt.Sprint(t.Min.Uint64()))
		}
		f.writeBits(t, raw)
	}
}

func (f *function) writeBits(t *types.Type, raw string) {
	if t.Swapped {
		raw = fmt.Sprintf("bitio.SwapBytes(%s, %d)", raw, t.Width)
	}
	f.line("w.Bits(%s, %d)", raw, t.Width)
}

func floatBits(t *types.Type, p place) string {
	if t.Width == 16 {
		return "replicate.Half(" + string(p) + ")"
	}
	return fmt.Sprintf("math.Float%dbits(%s)", t.Width, p)
}

func (f *function) writeNumber(s site) {
	switch t, v := s.t, string(s.place); {
	case t.Kind == types.Scaled:
		f.writeInt(t.Elem, intTerm(f.scale(s)+".Raw(w, "+v+")", intType(t.Elem.Min, t.Elem.Max), t.Elem.Min, t.Elem.Max), false)
	case t.Kind == types.Quantized:
		f.rejectIf("math.IsNaN(float64("+v+"))", literally(t.Name)+" cannot hold NaN")
		f.writeBits(t, "uint64("+f.quantizer(t)+".Code("+v+"))")
	case t.Width == 64:
		f.writeBits(t, floatBits(t, s.place))
	default:
		if t.Width == 16 {
			f.rejectIf("replicate.Overflows("+f.rounded(s)+", float64("+v+"), 0)", "%v is outside "+t.Name, v)
		}
		f.writeBits(t, "uint64("+floatBits(t, s.place)+")")
	}
}

// writeLength writes or verifies the length of a value that has count units.
func (f *function) writeLength(s site, count string) {
	length, n, has := s.t.Length, countTerm(count), "has %d "+wire.UnitName(s.t)+"s"
	verify := func(n term) {
		want := f.guarded(f.length(length.Count))
		f.rejectIf(compare(n, types.NotEqual, want), has+", but "+literally(length.Count.Source)+" is %d", n.code, want.typed(wide(want)))
	}
	switch {
	case length.Kind == types.Prefixed:
		prefix := length.Prefix
		f.rejectIf(outside(n, prefix.Min, prefix.Max), has+", which is outside its length's "+literally(prefix.Name), count)
		if !n.hi.Within(prefix.Min, types.MaxInt) {
			return
		}
		n.lo, n.hi = n.lo.Clamp(prefix.Min, prefix.Max), n.hi.Clamp(prefix.Min, prefix.Max)
		f.writeInt(prefix, n, false)
		f.afterPrefix(s)
	case length.Kind != types.Counted:
	case !f.isLate(length.Count):
		verify(n)
	case s.field == nil:
		f.refuse("the length %s is derived from what is written later, and belongs to a part of the field", length.Count.Source)
	default:
		n.code = f.locals.claim(unexported(s.field.Name) + "Length")
		f.prelude = append(f.prelude, "var "+n.code+" int\n_ = "+n.code)
		f.line("%s = %s", n.code, count)
		f.postpone(f.stmt, math.MaxInt, func() { f.onField(s.field, func() { verify(n) }) })
	}
}

func (f *function) writeText(s site) {
	v := string(s.place)
	switch goType := f.goType(s.t); {
	case s.t.Kind == types.CString:
		f.rejectIf("strings.IndexByte("+v+", 0) >= 0", "a cstring cannot hold a zero byte")
		f.line("w.PutBytes([]byte(%s))", v)
		f.line("w.Zeros(8)")
	case s.t.Kind == types.Bitstring:
		f.writeLength(s, string(s.place.dot("Bits")))
		f.line("w.PutBits(%s, %s)", s.place.dot("Bytes"), s.place.dot("Bits"))
	case goType == "[]uint16":
		f.writeLength(s, "len("+v+")")
		f.line("for _, unit := range %s {\nw.Bits(uint64(unit), 16)\n}", v)
	default:
		f.writeLength(s, "len("+v+")")
		f.line("w.PutBytes(%s)", term{code: v, goType: goType}.as("[]byte"))
	}
}

func (f *function) writeList(s site) {
	item, i, count := s.t.Fields[0].Type, f.locals.claim("i"), "len("+string(s.place)+")"
	f.writeLength(s, count)
	f.line("w.Items(%s)", count)
	f.check()
	f.line("for %s := range %s {", i, s.place)
	f.named("[]", i, func() {
		if s.t.Length.Kind != types.ToEnd || item.MinBits > 0 {
			f.write(s.inner(item, s.place.index(i)))
			return
		}
		begin := f.local("begin", "w.Pos()")
		f.write(s.inner(item, s.place.index(i)))
		f.rejectIf("w.Pos() == "+begin, "the item takes no bits, so a reader could not count it")
	})
	f.line("}")
	f.checked = true
}

func (f *function) writeRegion(s site) {
	inner := s.inner(s.t.Elem, s.place)
	inner.baseline = s.baseline
	region, size := f.locals.claim("region"), "_"
	count, put := "len("+region+")", "w.PutBytes("+region+")"
	if s.t.Width == 1 {
		size = f.locals.claim("size")
		count, put = size, "w.PutBits("+region+", "+size+")"
	}
	body := f.closure(func() {
		f.write(inner)
		if inner.t.Has(types.Greedy) && s.t.Width == 1 {
			f.line("w.EndRegion(true)")
		}
	})
	f.line("%s, %s := w.Aside(func(w *replicate.Writer) {\n%s\n})", region, size, strings.TrimSpace(body))
	f.writeLength(s, count)
	f.line("%s", put)
}

package gengo

import (
	"fmt"
	"strings"

	"github.com/pktool/pktool/internal/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// read writes the code that reads a value in its plain form.
func (f *function) read(s site) {
	//exhaustive:enforce
	switch t := s.t; t.Kind {
	case types.Quat:
		f.line("%s(r, %d)", s.place.dot("Read"), t.Width)
	case types.CString:
		f.line("r.CString(%s)", s.place.address())
	case types.Bytes, types.String, types.Bitstring:
		f.readText(s)
	case types.List:
		f.readList(s)
	case types.Struct, types.Union, types.Call:
		f.line("%s", f.call(s, "Decode", "r"))
	case types.Optional:
		f.line("%s = r.Bool()", s.place.dot("Present"))
		f.either(string(s.place.dot("Present")), func() { f.read(s.inner(t.Elem, s.place.dot("Value"))) }, func() { f.clear(t.Elem, s.place.dot("Value")) })
	case types.Sized:
		inner := s.inner(t.Elem, s.place)
		inner.baseline = s.baseline
		f.line("r.Within(r.Span(%s, %d), %t, func() {\n%s\n})", f.readLength(s, t.Width), t.Width, t.Width == 1, f.closure(func() { f.read(inner) }))
	case types.Delta:
		f.withBaseline(s, func(baseline place) {
			f.copy(t.Elem, s.place, baseline)
			f.readDelta(s.inner(t.Elem, s.place))
		})
	case types.Entity:
		f.line("components.ReadPacket(r, %s, %s)", s.place.address(), tagging(t))
	case types.Variant:
		f.line("%s = r.Variant()", s.place)
	case types.Variants:
		f.line("%s = slices.Clone(r.Variants())", s.place)
	case types.Bool, types.Integer, types.Sizable, types.Bounded, types.Varint, types.Enum, types.Float, types.Quantized, types.Scaled:
		f.readScalar(s, f.direct(t))
	case types.Invalid, types.Pad, types.Terminated, types.Compressed, types.Native, types.Null, types.Opaque, types.JSON,
		types.Peek, types.Coded, types.Via, types.Padded:
		f.refuseType(t)
	}
}

// source is where a scalar's bits come from.
type source struct {
	raw    string // its bits in a window, or "" if it is read by a call
	refuse func(condition string, p problem)
}

// direct is the source of a scalar that is read on its own.
func (f *function) direct(t *types.Type) source {
	at := fmt.Sprint("r.Pos() - ", fixedWidth(t))
	if t.Kind == types.Enum && fixedWidth(t) == 0 && t.MaxBits > 0 && !t.Open {
		at = f.local("at", "r.Pos()")
	}
	return source{refuse: func(condition string, p problem) { f.failIf(condition, at, p) }}
}

func (from source) bits(t *types.Type) term {
	raw, width := from.raw, fixedWidth(t)
	if raw == "" {
		raw = fmt.Sprintf("r.Bits(%d)", width)
	}
	if t.Swapped {
		raw = fmt.Sprintf("bitio.SwapBytes(%s, %d)", raw, width)
	}
	_, most := types.WidthRange(width, false)
	return intTerm(raw, "uint64", zero, most)
}

// hold puts a term in a variable if it reads, so that it can be used twice.
func (f *function) hold(name string, t term) term {
	if strings.Contains(t.code, "r.") {
		t.code = f.local(name, t.code)
	}
	return t
}

func (f *function) readScalar(s site, from source) {
	var value string
	switch t := s.t; {
	case t.Kind == types.Bool && from.raw == "":
		value = "r.Bool()"
	case t.Kind == types.Bool:
		value = from.raw + " != 0"
	case t.Kind == types.Float && t.Width == 16:
		value = "bitio.HalfToFloat(" + from.bits(t).as("uint16") + ")"
	case t.Kind == types.Float:
		value = fmt.Sprintf("math.Float%dfrombits(%s)", t.Width, from.bits(t).as(fmt.Sprint("uint", t.Width)))
	case t.Kind == types.Quantized:
		code, last := f.hold("code", from.bits(t)), types.Unsigned(uint64(t.Quantizer.Steps))
		from.refuse(compare(code, types.Greater, intConstant(last)),
			problem{bitio.Range, "step %d is past the last of " + literally(t.Name) + ", which is " + last.String(), []string{code.code}})
		value = f.quantizer(t) + ".Value(" + code.as("uint32") + ")"
	case t.Kind == types.Scaled && t.Decimal.Unit != 0:
		value = f.scale(s) + ".Value(" + f.readInt(t.Elem, from).as(intType(t.Elem.Min, t.Elem.Max)) + ")"
	case t.Kind == types.Scaled:
		f.scale(s)
		raw := f.readInt(t.Elem, from)
		if wide(raw) == "int64" { // which converts to a float faster than a uint64
			raw.code, raw.goType = raw.as("int64"), "int64"
		}
		// The outer conversion keeps a compiler from fusing the product with the sum.
		value = plus(fmt.Sprintf("float64(%s*%s)", raw.as("float64"), floatLiteral(t.Step, 64)), floatLiteral(t.Offset, 64))
	default:
		value = f.readInt(t, from).as(f.goType(t))
	}
	f.line("%s = %s", s.place, value)
}

// isFull reports whether t is a plain integer for which every pattern of bits is a value.
func isFull(t *types.Type) bool {
	number, _ := wire.ScalarOf(t)
	return t.Kind == types.Integer && number.Full()
}

// readInt returns an integer that has been checked. Use it once, at once, or hold it.
func (f *function) readInt(t *types.Type, from source) term {
	switch t.Kind {
	case types.Integer:
		return f.readRanged(t, from)
	case types.Varint:
		return intTerm(map[bool]string{false: "r.Varint()", true: "r.Svarint()"}[t.Signed], intType(t.Min, t.Max), t.Min, t.Max)
	case types.Sizable:
		return intTerm(map[bool]string{false: "r.Bits(", true: "r.Signed("}[t.Signed]+f.width(t)+")", intType(t.Min, t.Max), t.Min, t.Max)
	case types.Bounded:
		return intTerm("r.Ranged("+f.limits(t)+")", "int64", t.Min, t.Max)
	case types.Enum:
		n := f.readInt(t.Elem, from)
		if !t.Open {
			n = f.hold("number", n)
			from.refuse("!"+f.goType(t)+"("+n.code+").Known()", problem{bitio.Range, "%d is not a member of " + literally(t.Name), []string{n.code}})
		}
		return n
	}
	f.refuse("%s serves as an integer, and is not a plain one", t.Name)
	return countTerm("0")
}

func (f *function) readRanged(t *types.Type, from source) term {
	n := intTerm("", "", t.Min, t.Max)
	switch n.goType = wide(n); {
	case t.Signed && from.raw == "" && !t.Swapped:
		n.code = fmt.Sprintf("r.Signed(%d)", t.Width)
	case t.Signed:
		raw := from.bits(t).code
		if !t.Swapped { // the bits above the field do no harm
			raw, _, _ = strings.Cut(raw, " & ")
		}
		n.code = fmt.Sprintf("bitio.SignExtend(%s, %d)", raw, t.Width)
	case isFull(t) && t.Min == zero:
		return from.bits(t)
	case from.raw == "" && n.goType == "int64":
		n.code = fmt.Sprintf("r.Ranged(%s, %s)", t.Min, t.Max)
	default:
		raw := f.hold("raw", from.bits(t))
		if n.code = raw.as(n.goType); t.Min != zero {
			n.code = plus(n.code, t.Min.String())
		} else {
			n.code, n.goType = raw.code, raw.goType
		}
		from.refuse(compare(raw, types.Greater, intConstant(types.Unsigned(t.Max.Uint64()-t.Min.Uint64()))),
			problem{bitio.Range, "%d is outside " + literally(t.Name), []string{n.code}})
	}
	return n
}

// width returns the width of uint(n) or sint(n).
func (f *function) width(t *types.Type) string {
	n := f.guarded(f.expr(t.Args[0]))
	f.failIf(outside(n, zero, types.Signed(64)), f.pos(), problem{f.forbidden(), "the width of " + literally(t.Name) + " is %d, which is outside 0 to 64", []string{n.typed(wide(n))}})
	if n.constant() {
		n = clamped(n, zero, types.Signed(64))
	}
	return n.as("int")
}

// limits returns the two bounds of an int(min, max) that are known only at run time.
func (f *function) limits(t *types.Type) string {
	lo, hi := f.guarded(f.expr(t.Args[0])), f.guarded(f.expr(t.Args[1]))
	if wide(lo, hi) != "int64" {
		f.refuse("the bounds of %s may not fit in an i64", t.Name)
	}
	f.failIf(compare(lo, types.Greater, hi), f.pos(), problem{kind: f.forbidden(), format: literally(t.Name) + " is an empty range"})
	return lo.as("int64") + ", " + hi.as("int64")
}

// readLength returns the number of units in a value, as a uint64. Use it once, at once.
func (f *function) readLength(s site, unitBits int) string {
	length, n, at := s.t.Length, intConstant(zero), "r.Pos()"
	if length.Kind == types.Prefixed {
		if length.Prefix.Min.Negative() {
			at = f.local("at", at)
		}
		n = f.hold("length", f.readInt(length.Prefix, f.direct(length.Prefix)))
		f.afterPrefix(s)
	} else if length.Count != nil {
		n = f.guarded(f.length(length.Count))
	}
	f.failIf(compare(n, types.Less, intConstant(zero)), at, problem{bitio.Range, "the length %d is negative", []string{n.code}})
	code := n.as("uint64")
	if n.constant() && n.lo.Negative() {
		code = "0"
	}
	if length.Kind == types.ToEnd {
		return fmt.Sprintf("r.Rest(%s, %d)", code, unitBits)
	}
	return code
}

func (f *function) readText(s site) {
	switch count := f.readLength(s, s.t.UnitBits()); f.goType(s.t) {
	case "string":
		f.line("r.Text(%s, %s)", s.place.address(), count)
	case "[]byte":
		f.line("%s = r.AppendBytes(%s, %s)", s.place, s.place.index(":0"), count)
	case "[]uint16":
		i := f.locals.claim("i")
		f.line("%s = replicate.Resize(%[1]s, r.Span(%s, 16)/16)\nfor %s := range %[1]s {\n%[4]s = uint16(r.Bits(16))\n}", s.place, count, i, s.place.index(i))
	default:
		f.line("%s = r.Span(%s, 1)", s.place.dot("Bits"), count)
		f.line("%s = r.AppendBits(%s, %s)", s.place.dot("Bytes"), s.place.dot("Bytes").index(":0"), s.place.dot("Bits"))
	}
}

// leastBits is a type's least size, kept small enough to multiply in an int of any platform.
func leastBits(t *types.Type) int64 { return min(t.MinBits, 1<<14) }

func (f *function) readList(s site) {
	item, i := s.t.Fields[0].Type, f.locals.claim("i")
	read := func() { f.read(s.inner(item, s.place.index(i))) }
	if s.t.Length.Kind != types.ToEnd {
		f.line("%s = replicate.Resize(%[1]s, r.Count(%s, %d))", s.place, f.readLength(s, 1), leastBits(item))
		f.line("for %s := range %s {", i, s.place)
		f.named("[]", i, read)
		f.line("}")
		return
	}
	end := f.local("end", "r.Pos() + int("+f.readLength(s, 1)+")")
	f.line("%s = %s", s.place, s.place.index(":0"))
	f.line("for %s := 0; r.More(%s, %d); %[1]s++ {\n%[4]s = replicate.Resize(%[4]s, %[1]s+1)", i, end, leastBits(item), s.place)
	f.named("[]", i, func() {
		begin := f.local("begin", "r.Pos()")
		read()
		f.line("r.Took(%s, %s)", begin, end)
	})
	f.line("}")
}

package gengo

import (
	"fmt"

	"github.com/pktool/pktool/schema/types"
)

// This file is about values in memory: comparing, copying and clearing them.

// equal writes the body of Equal.
func (f *function) equal() {
	unless := func(same string) { f.when(not(same), func() { f.line("return false") }) }
	rec, other := f.owner, place("*other")
	if rec.Kind == types.Union {
		unless("v.Tag == other.Tag")
		f.line("switch v.Tag {")
		for i, field := range rec.Fields {
			same := "true"
			if m := rec.memberOf[field]; m != nil {
				same = f.same(site{t: field.Type, place: f.self.dot(m.name)}, other.dot(m.name))
			}
			f.line("case %s:\nreturn %s", rec.constants[i], same)
		}
		f.line("}\nreturn false")
		return
	}
	types.Walk(rec.Body, func(stmt *types.Stmt) {
		if m := rec.tails[stmt]; m != nil {
			f.when(f.reaches(stmt), func() { unless(fmt.Sprint(f.self.dot(m.name), " == ", other.dot(m.name))) })
		}
	})
	f.statements(rec.Body, single(func(stmt *types.Stmt) {
		if isSent(stmt) && !rec.computed(stmt.Field) {
			unless(f.same(f.siteOf(stmt.Field), other.dot(rec.memberOf[stmt.Field].name)))
		}
	}))
	f.line("return true")
}

// same returns the condition that two values are the same on the wire. It may be false for two that cannot be written.
func (f *function) same(s site, other place) string {
	a, b := s.place, other
	switch t := s.t; t.Kind {
	case types.Integer, types.Varint:
		if s.clamp {
			return not(differ(clamped(f.integer(s), t.Min, t.Max), clamped(f.integer(s.inner(t, b)), t.Min, t.Max)))
		}
	case types.Float:
		return floatBits(t, a) + " == " + floatBits(t, b)
	case types.Quantized:
		return fmt.Sprintf("replicate.SameCode(%s, %s, %s)", f.quantizer(t), a, b)
	case types.Scaled:
		return fmt.Sprintf("%s.Same(%s, %s)", f.scale(s), a, b)
	case types.Quat:
		return fmt.Sprintf("%s(%s, %d)", a.dot("Same"), b.address(), t.Width)
	case types.Bitstring:
		return fmt.Sprintf("%s == %s && bytes.Equal(%s, %s)", a.dot("Bits"), b.dot("Bits"), a.dot("Bytes"), b.dot("Bytes"))
	case types.Bytes, types.String:
		if f.hasStorage(t) {
			return fmt.Sprintf("slices.Equal(%s, %s)", a, b)
		}
	case types.List:
		item := t.Fields[0].Type
		x, y := f.locals.claim("a"), f.locals.claim("b")
		if same := f.same(s.inner(item, place(x)), place(y)); same != x+" == "+y {
			return fmt.Sprintf("slices.EqualFunc(%s, %s, func(%s, %s %s) bool { return %s })", a, b, x, y, f.goType(item), same)
		}
		return fmt.Sprintf("slices.Equal(%s, %s)", a, b)
	case types.Struct, types.Union, types.Call:
		return f.call(s, "Equal", b.address())
	case types.Optional:
		values := f.same(s.inner(t.Elem, a.dot("Value")), b.dot("Value"))
		return and(fmt.Sprint(a.dot("Present"), " == ", b.dot("Present")), or(not(string(a.dot("Present"))), values))
	case types.Sized:
		return f.same(s.inner(t.Elem, a), b)
	case types.Entity:
		return fmt.Sprintf("components.SamePacket(%s, %s)", a.address(), b.address())
	case types.Variant, types.Variants:
		return fmt.Sprintf("reflect.DeepEqual(%s, %s)", a, b)
	}
	return string(a) + " == " + string(b)
}

// copyMembers writes the body of CopyFrom.
func (f *function) copyMembers() {
	if !f.hasStorage(f.owner.Type) {
		f.line("*v = *src")
		return
	}
	if f.owner.Kind == types.Union {
		f.line("v.Tag = src.Tag")
	}
	for _, m := range f.owner.members {
		f.copy(m.t, f.self.dot(m.name), place("*src").dot(m.name))
	}
}

// inMemory takes off the wrappers that leave no trace in a Go value.
func inMemory(t *types.Type) *types.Type {
	for t.Kind == types.Sized || t.Kind == types.Call || t.Kind == types.Delta {
		t = t.Elem
	}
	return t
}

// copy writes a deep copy that reuses the slices at dst.
func (f *function) copy(t *types.Type, dst, src place) {
	switch t = inMemory(t); {
	case !f.hasStorage(t):
		f.line("%s = %s", dst, src)
	case t.Kind == types.Struct || t.Kind == types.Union:
		f.line("%s(%s)", dst.dot("CopyFrom"), src.address())
	case t.Kind == types.Entity:
		f.line("components.CopyPacket(%s, %s)", dst.address(), src.address())
	case t.Kind == types.Variants:
		f.line("%s = slices.Clone(%s)", dst, src)
	case t.Kind == types.Optional:
		f.line("%s = %s", dst.dot("Present"), src.dot("Present"))
		f.copy(t.Elem, dst.dot("Value"), src.dot("Value"))
	case t.Kind == types.Bitstring:
		f.line("%s = %s", dst.dot("Bits"), src.dot("Bits"))
		f.copy(types.BytesType, dst.dot("Bytes"), src.dot("Bytes"))
	case t.Kind == types.List && f.hasStorage(t.Fields[0].Type):
		i := f.locals.claim("i")
		f.line("%s = replicate.Resize(%[1]s, len(%s))\nfor %s := range %[2]s {", dst, src, i)
		f.copy(t.Fields[0].Type, dst.index(i), src.index(i))
		f.line("}")
	default:
		f.line("%s = append(%s, %s...)", dst, dst.index(":0"), src)
	}
}

// clear makes a value zero, and keeps its slices for reuse.
func (f *function) clear(t *types.Type, p place) {
	switch t = inMemory(t); {
	case t.Kind == types.Variant || t.Kind == types.Variants || !f.hasStorage(t):
		f.line("%s = %s", p, f.goZero(t))
	case t.Kind == types.Struct || t.Kind == types.Union || t.Kind == types.Entity:
		f.copy(t, p, place(f.goZero(t)))
	case t.Kind == types.Optional:
		f.line("%s = false", p.dot("Present"))
		f.clear(t.Elem, p.dot("Value"))
	case t.Kind == types.Bitstring:
		f.line("%s, %s = 0, %s", p.dot("Bits"), p.dot("Bytes"), p.dot("Bytes").index(":0"))
	default:
		f.line("%s = %s", p, p.index(":0"))
	}
}

// goZero returns Go's zero value of t's Go type.
func (g *generator) goZero(t *types.Type) string {
	switch goType := g.goType(t); {
	case goType == "bool":
		return "false"
	case goType == "string":
		return `""`
	case goType[0] == '[' || goType == "replicate.Variant":
		return "nil"
	case inMemory(t).Class() != types.NodeClass:
		return "0"
	default:
		return goType + "{}"
	}
}

package cfamily

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan/code"
)

// This file copies and clears values in C#, and keeps their storage for the next message.

func isList(f *code.Form) bool {
	return f.Kind == code.Bytes || f.Kind == code.Units || f.Kind == code.List
}

// hasStorage reports whether a value has lists or boxes, which a copy must not share.
func (c csharp) hasStorage(f *code.Form) bool {
	switch f.Kind {
	case code.Optional:
		return c.hasStorage(f.Elem)
	case code.Compound:
		if _, known := c.storage[f.Record]; !known {
			c.storage[f.Record] = slices.ContainsFunc(f.Record.Members, func(m *code.Member) bool { return c.hasStorage(m.Form) })
		}
		return c.storage[f.Record]
	}
	return isList(f) || f.Kind == code.Bitstring || f.Kind == code.Entity || f.Kind == code.Pointer
}

func (c csharp) copy(b *body, f *code.Form, to expr, from *code.Term) {
	if f.Kind == code.Bytes && uncast(from).Form.Kind == code.String {
		b.line("Wire.Text.Copy(ref %s, %s);", to, b.term(uncast(from)))
		return
	}
	c.copyPlace(b, f, to, b.term(from))
}

func (c csharp) copyPlace(b *body, f *code.Form, to, from expr) {
	switch {
	case !c.hasStorage(f):
		b.line("%s = %s;", to, from)
	case f.Kind == code.Compound:
		b.line("Copy(ref %s, ref %s);", to, from)
	case f.Kind == code.Entity:
		b.line("%s.Copy(ref %s, ref %s);", c.componentRegistry(), to, from)
	case f.Kind == code.Pointer:
		b.line("if (%s == null) %s = null;", from, to)
		b.line("else Copy(ref Wire.Boxes.Open(ref %s), ref %s);", to, from.dot("Value"))
	case f.Kind == code.Optional:
		b.line("%s = %s;", to.dot("HasValue"), from.dot("HasValue"))
		c.copyPlace(b, f.Elem, to.dot("Value"), from.dot("Value"))
	case f.Kind == code.Bitstring:
		b.line("%s = %s;", to.dot("Bits"), from.dot("Bits"))
		c.copyPlace(b, bytesForm, to.dot("Bytes"), from.dot("Bytes"))
	case f.Kind == code.List && c.hasStorage(f.Elem):
		i := b.local(b.taken, "i")
		b.line("%s(%s);", to.dot("Resize"), from.dot("Count"))
		b.line("for (int %s = 0; %[1]s < %s; %[1]s++) {", i, to.dot("Count"))
		c.copyPlace(b, f.Elem, primary(to.operand()+"["+i+"]"), primary(from.operand()+"["+i+"]"))
		b.line("}")
	default:
		b.line("%s(%s);", to.dot("CopyFrom"), from)
	}
}

func (c csharp) clear(b *body, f *code.Form, at expr) {
	switch {
	case f.Kind == code.Pointer:
		b.line("%s = null;", at)
	case !c.hasStorage(f):
		b.line("%s = %s;", at, b.term(&code.Term{Form: f}))
	case isList(f):
		b.line("%s;", at.dot("Clear()"))
	case f.Kind == code.Optional:
		b.line("%s = false;", at.dot("HasValue"))
		c.clear(b, f.Elem, at.dot("Value"))
	default:
		c.copyPlace(b, f, at, b.place(&code.Term{Form: &code.Form{Elem: f}}))
	}
}

// copyMethod returns the body of a record's Copy.
func (c csharp) copyMethod(rec *code.Record) *body {
	b, to, from := c.newBody(), primary("to"), primary("source")
	if !c.hasStorage(rec.Form) {
		c.copyPlace(b, rec.Form, to, from)
		return b
	}
	for _, m := range rec.Members {
		c.copyPlace(b, m.Form, to.dot(c.members[m]), from.dot(c.members[m]))
	}
	return b
}

package cfamily

import (
	"fmt"

	"github.com/pktool/pktool/internal/compile/plan/code"
)

// This file prints the statements that declare variables and give places their values.

func (b *body) declare(s *code.Stmt) {
	v := s.Vars[0]
	switch {
	case len(s.Vars) == 2:
		b.declareAside(s)
	case v.Form.Kind == code.Pointer:
		b.declarePointer(v, s.Terms)
	case s.Terms == nil && v.Form.Kind <= code.Count:
		b.declare(&code.Stmt{Vars: s.Vars, Terms: []*code.Term{{Form: v.Form}}})
	case s.Terms == nil:
		b.line(b.variable, b.typeName(v.Form), b.declareName(v))
	case isUse(s.Terms[0], code.Editor, code.KeyedEditor):
		b.constant[v] = true
		b.names[v] = b.constantFor("editor", func(name string) string { return b.editor(name, s.Terms[0]) })
	default:
		value := b.term(s.Terms[0])
		b.line("%s %s = %s;", b.typeName(v.Form), b.declareName(v), value)
	}
}

func (b *body) declareAside(s *code.Stmt) {
	b.do(s.Terms[0])
	region := s.Vars[0]
	if region != nil {
		b.line(b.reference, b.typeName(region.Form), b.declareName(region), b.stream()+"."+b.asideBytes)
	}
	size := s.Vars[1]
	if size != nil {
		b.line("int %s = %s.%s;", b.declareName(size), b.stream(), b.asideBits)
	}
}

func (b *body) declarePointer(v *code.Var, first []*code.Term) {
	name, elem := b.declareName(v), b.typeName(v.Form.Elem)
	b.nullable[v] = first == nil || !isUse(first[0], code.PutEntry, code.Borrow)
	switch {
	case first == nil:
		b.line("%s %s = %s;", fmt.Sprintf(b.pointerType, elem), name, b.pointer(&code.Term{Form: v.Form}))
	case b.nullable[v]:
		b.line("%s %s = %s;", fmt.Sprintf(b.pointerType, elem), name, b.pointer(first[0]))
	case isUse(first[0], code.Borrow):
		b.line("%s %s = %s;", elem, name, b.term(first[0]))
	default:
		b.line(b.reference, elem, name, b.term(first[0]))
	}
}

func (b *body) assign(to, from *code.Term) {
	switch {
	case isUse(from, code.Resized, code.Appended): // the templates change the list in its place
		b.do(from)
	case to.Form.Kind == code.Pointer && to.Op == code.Select:
		b.line(b.makeMember, b.term(to), b.typeName(to.Form))
	case to.Form.Kind == code.Pointer:
		b.line("%s = %s;", b.term(to), b.pointer(from))
	case isUse(to, code.Item) && to.Args[0].Form.Kind == code.Units:
		b.line("%s = %s;", b.term(to), b.cast(b.term(uncast(from)), from.Form, unitForm))
	default:
		b.line("%s = %s;", b.term(to), b.term(from))
	}
}

// overwrite prints a deep copy.
func (b *body) overwrite(to, from *code.Term) {
	if from.Op != code.Compose && (from.Op != code.Literal || from.Form.Kind <= code.String) {
		b.copy(b, to.Form, b.term(to), from)
		return
	}
	b.clear(b, to.Form, b.term(to))
	b.fill(to, from)
}

// fill gives a place that is zero a value that the schema spells out.
func (b *body) fill(at, value *code.Term) {
	part := func(p code.Primitive, form *code.Form, args ...*code.Term) *code.Term {
		return &code.Term{Op: code.Use, Form: form, Primitive: p, Args: append([]*code.Term{at}, args...)}
	}
	switch {
	case value.Op == code.Literal && value.Form.Kind > code.String:
	case value.Op == code.Compose:
		for i, m := range value.Members {
			b.fill(&code.Term{Op: code.Select, Form: m.Form, Member: m, Args: []*code.Term{at}}, value.Args[i])
		}
	case value.Op == code.Address:
		b.line(b.makeMember, b.term(at), b.typeName(at.Form))
		b.fill(&code.Term{Op: code.Deref, Form: at.Form.Elem, Args: []*code.Term{at}}, value.Args[0])
	case isUse(value, code.Some):
		b.line("%s = true;", b.term(part(code.Present, boolForm)))
		b.fill(part(code.Held, at.Form.Elem), value.Args[0])
	case isUse(value, code.Identity):
		b.line("%s = 1;", b.term(at).dot(b.memberName("w")))
	case isUse(value, code.Repeated):
		b.do(part(code.Resized, at.Form, value.Args[1]))
		i := &code.Var{Name: "i", Form: countForm}
		item := b.inner(b.fn)
		item.fill(part(code.Item, at.Form.Elem, &code.Term{Op: code.Variable, Form: countForm, Var: i}), value.Args[0])
		if item.lines != nil {
			b.line("for (int %s = 0; %[1]s < %s; %[1]s++) {\n%[3]s}", b.name(i), b.term(value.Args[1]), item)
		}
	case isUse(value, code.ZeroText) && value.Form.Kind == code.Bitstring:
		b.line("%s = %s;", b.term(part(code.BitCount, countForm)), b.term(value.Args[0]))
		b.line("%s(%d);", b.term(part(code.BitBytes, bytesForm)).dot(b.functionName("resize")), (value.Args[0].Min.Uint64()+7)/8)
	case isUse(value, code.ZeroText) && value.Form.Kind != code.String:
		b.do(part(code.Resized, at.Form, value.Args[0]))
	default:
		b.assign(at, value)
	}
}

package code

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// This file takes the steps from a value to its fields, members and items.

func (s *scope) selection(e *plan.Expr, outer reference) []reference {
	t := outer.t
	switch {
	case outer.isDefaultMember():
		return s.ofDefault(e.Expr, outer)
	case t.Kind == types.Union:
		return s.payload(e.Expr, outer)
	case t.Kind != types.Struct:
		return s.refuseReference(e.Expr, "%s has no form in generated code", e.Source)
	}
	return s.inner(e.Expr, outer, e.Fields)
}

// inner returns some fields of the struct at a reference.
func (s *scope) inner(e *types.Expr, outer reference, fields []*types.Field) []reference {
	rec := s.detailed(outer.t)
	inside := s.at(rec, convert(outer.at, rec.Form), outer.state == decoded)
	inside.caller = outer.caller
	refs := inside.fields(e, fields, outer.state == input)
	for i := range refs {
		refs[i].clamp = refs[i].clamp || outer.clamp
	}
	return refs
}

func (s *scope) payload(e *types.Expr, union reference) []reference {
	rec, f := s.detailed(union.t), union.t.Field(e.Text)
	s.spend(len(union.t.Fields) / 16)
	if f == union.t.Default {
		s.spend(4 * len(union.t.Fields))
	}
	if f == nil || s.exhausted() {
		return nil
	}
	ref := reference{t: f.Type, state: union.state, guards: absentWhen(Not(isMemberOf(rec, union.at.dot(rec.Tag), f)), e)}
	if f == union.t.Default || f.Type.Kind == types.Null { // neither has a value of its own in memory
		ref.at = union.at
	} else {
		ref.at = unboxed(union.at.dot(rec.memberOf[f]))
	}
	return []reference{ref}
}

// isMemberOf returns the condition that a tag is that of a union's member.
func isMemberOf(rec *Record, tag *Term, f *types.Field) *Term {
	t := rec.Type
	if f != t.Default {
		return compare(tag, types.Equal, integer(t.Members[f.Slot].Value))
	}
	other := always
	for _, named := range t.Fields {
		if named != f {
			other = and(other, Not(isMemberOf(rec, tag, named)))
		}
	}
	return other
}

// ofDefault returns the tag or the value of a union's default member.
func (s *scope) ofDefault(e *types.Expr, member reference) []reference {
	rec := member.at.Form.Record
	if e.Text == member.t.Slots[0] {
		return exactly(value{Term: member.at.dot(rec.Tag)})
	}
	ref := reference{t: member.t.Fields[1].Type, at: member.at, state: member.state}
	m := rec.memberOf[rec.Type.Default]
	if m != nil {
		ref.at = unboxed(ref.at.dot(m))
	}
	return []reference{ref}
}

func (ref reference) isDefaultMember() bool {
	rec := ref.at.Form.Record
	return ref.at.Form.Kind == Compound && rec.Type != nil && rec.Type.Default != nil && rec.Type.Default.Type == ref.t
}

// item returns an item of a list, by its index or by its key.
func (s *scope) item(e *plan.Expr, list reference) []reference {
	if list.t.Kind != types.List {
		return nil
	}
	wanted, itemType := s.expr(e.Y), list.t.Fields[0].Type
	index, kind := wanted.Term, bitio.Check
	if e.Text != "" {
		matches := s.lambda(list, func(item reference) *Term {
			return Not(differ(s.keyOf(item).Term, wanted.Term))
		})
		index = use(FindItem, countForm, list.at, matches)
		if e.X.Uses(types.Lookup) {
			kind = bitio.State
		}
	}
	ref := reference{t: itemType, at: use(ItemOrZero, pointerTo(list.at.Form.Elem), list.at, convert(index, uint64Form)).deref()}
	ref.state, ref.clamp = list.state, list.clamp
	ref.guards = append(wanted.guards, guarded(pastEnd(index, list.at.length()), absent, kind, e.Source+" has no value here")...)
	return []reference{ref}
}

func pastEnd(index, length *Term) *Term {
	return or(compare(index, types.Less, number(0)), compare(index, types.GreaterOrEqual, length))
}

// lambda returns a function of a pointer to an item of a list.
func (s *scope) lambda(list reference, result func(item reference) *Term) *Term {
	item := &Var{"item", pointerTo(list.at.Form.Elem)}
	ref := reference{t: list.t.Fields[0].Type, at: item.term().deref(), state: list.state, clamp: list.clamp}
	return lambdaOf(result(ref), item)
}

func lambdaOf(result *Term, params ...*Var) *Term {
	fn := &Function{Job: plan.Compare, Params: params, Result: &Var{Form: result.Form}, size: result.size}
	fn.Body = []*Stmt{{Action: Return, Terms: []*Term{result}}}
	return made(Term{Op: Lambda, Form: opaqueForm, Function: fn})
}

// keyOf returns the key of an item.
func (s *scope) keyOf(item reference) value {
	key := item.t.Shape.Key
	return s.scalarField(item, key.Name, key.Type.Shape.Class())
}

// scalarField returns a number, a bool or text that is a field of a struct.
func (s *scope) scalarField(of reference, name string, class types.Class) value {
	e := &types.Expr{Op: types.Select, Class: class, Source: name}
	return s.scalars(e, s.unwrap(s.children(e, of, name), e))
}

// children returns the fields with a name of the struct that a reference comes to.
func (s *scope) children(e *types.Expr, of reference, name string) (refs []reference) {
	for _, outer := range s.unwrap([]reference{of}, e) {
		if outer.t == nil || outer.t.Kind != types.Struct || outer.isDefaultMember() {
			return s.refuseReference(e, "%s is not a field of a plain struct", name)
		}
		fields := slices.DeleteFunc(slices.Clone(outer.t.Fields), func(f *types.Field) bool { return f.Name != name })
		for _, ref := range s.inner(e, outer, fields) {
			refs = append(refs, ref.after(outer.guards))
		}
	}
	return refs
}

package code

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// reference is a value that an expression names. Where branches give a name several, there is one for each, and the
// first that is not absent counts.
type reference struct {
	t      *types.Type // nil if at is the value itself, with nothing to unwrap or round
	at     *Term
	state  state
	clamp  bool
	caller *caller // of the struct that it comes to
	guards []guard
}

// state says what a value in memory has been through.
type state uint8

const (
	given   state = iota // a user made it; an expression sees it as a writer would send it
	input                // the same, and an expression sees it as it is
	decoded              // a reader made it
)

func (s *scope) state() state {
	if s.decoded {
		return decoded
	}
	return given
}

// after returns ref with some guards before its own, and unless with some after its own.
func (ref reference) after(guards []guard) reference {
	ref.guards = slices.Concat(guards, ref.guards)
	return ref
}

func (ref reference) unless(guards []guard) reference {
	ref.guards = slices.Concat(ref.guards, guards)
	return ref
}

// exactly returns a reference to a computed value, which needs no unwrapping or rounding.
func exactly(v value) []reference { return []reference{{at: v.Term, guards: v.guards}} }

func missing(e *types.Expr) []reference {
	return exactly(value{standIn(e.Class), absentWhen(always, e)})
}

func (s *scope) refuseReference(e *types.Expr, format string, args ...any) []reference {
	s.refuse(format, args...)
	return missing(e)
}

func isReference(e *types.Expr) bool {
	return e.Op == types.FieldRef || e.Op == types.Param || e.Op == types.Select || e.Op == types.Index || e.Op == types.Lookup
}

// references returns what an expression names, with its wrappers still on.
func (s *scope) references(e *plan.Expr) []reference {
	if !s.enterExpr() {
		return missing(e.Expr)
	}
	defer s.leaveExpr()
	refs := s.find(e)
	if s.decoded || !wire.BaseOf(e.Expr).FromInput {
		return refs
	}
	for _, ref := range refs {
		blameInput(ref.guards)
	}
	return refs
}

// blameInput makes it a fault of the value that is being written if something is absent from it.
func blameInput(guards []guard) {
	for i := range guards {
		if guards[i].reason == absent {
			guards[i].kind = bitio.Value
		}
	}
}

func (s *scope) find(e *plan.Expr) []reference {
	switch e.Op {
	case types.FieldRef:
		if s.rec == nil || e.Owner != s.rec.Type {
			return s.param(e.Expr)
		}
		return s.fields(e.Expr, e.Fields, e.FromInput && !s.decoded)
	case types.Param:
		return s.param(e.Expr)
	case types.Lookup:
		return s.lookup(e)
	case types.Select:
		if e.X.Op == types.Meta {
			return s.previous(e.Expr)
		}
		return s.through(e, s.selection)
	case types.Index:
		return s.through(e, s.item)
	case types.Absent:
		return missing(e.Expr)
	}
	if e.Class == types.NodeClass {
		return s.refuseReference(e.Expr, "%s is not a number, a bool or text", e.Source)
	}
	return exactly(s.expr(e))
}

// through takes a step into each value that e.X may be.
func (s *scope) through(e *plan.Expr, step func(*plan.Expr, reference) []reference) (refs []reference) {
	for _, outer := range s.unwrapped(e.X) {
		if outer.t == nil {
			refs = append(refs, missing(e.Expr)[0].after(outer.guards))
			continue
		}
		for _, inner := range step(e, outer) {
			refs = append(refs, inner.after(outer.guards))
		}
	}
	if refs == nil {
		return missing(e.Expr)
	}
	return refs
}

// fields returns whichever of some fields with one name is there.
func (s *scope) fields(e *types.Expr, fields []*types.Field, asInput bool) (refs []reference) {
	s.spend(len(fields))
	fields = slices.DeleteFunc(slices.Clone(fields), func(f *types.Field) bool {
		return s.rec.outline.Stmt(f) == nil || s.taken.Excludes(s.rec.outline.Around(f)) || asInput && s.rec.memberOf[f] == nil
	})
	certain := s.rec.outline.Certain(fields, s.taken)
	for len(fields) > 0 && s.steps <= mostSteps {
		first, m := fields[0], s.rec.memberOf[fields[0]]
		alike := s.alike(fields, asInput)
		fields = slices.DeleteFunc(fields, func(f *types.Field) bool { return slices.Contains(alike, f) })
		there := always
		last := len(fields) == 0
		switch {
		case m != nil && m.optional && (asInput || !s.own && s.isMember(first)):
			there = s.self.dot(m).present()
		case last && (certain || asInput && s.inWrite):
		default:
			there = s.reaches(alike...)
		}
		s.steps++
		if there.isFalse() {
			continue
		}
		for _, ref := range s.field(e, alike, asInput) {
			refs = append(refs, ref.after(absentWhen(Not(there), e)))
		}
	}
	if refs == nil {
		return missing(e)
	}
	return refs
}

// isMember reports whether an expression takes a field from its member.
func (s *scope) isMember(f *types.Field) bool {
	if s.rec.memberOf[f] == nil || s.own && s.fn.locals[f] != nil {
		return false
	}
	if s.decoded {
		return !s.own || !f.Let
	}
	return !s.rec.computed(f) && !f.Reserved()
}

// alike returns the first of some fields, and those that are read just as it is.
func (s *scope) alike(fields []*types.Field, asInput bool) []*types.Field {
	first := fields[0]
	s.spend(len(fields))
	return slices.DeleteFunc(slices.Clone(fields), func(f *types.Field) bool {
		inOneMember := s.rec.memberOf[f] == s.rec.memberOf[first] && (asInput || s.isMember(f) && s.isMember(first))
		if f == first || !inOneMember {
			return f != first
		}
		form := s.place(f).Form
		asItIs := form.IsInteger() && !f.Clamp && !first.Clamp || form.isScalar() && (asInput || s.decoded)
		return !asItIs && (inMemory(heldType(f)) != inMemory(heldType(first)) || f.Clamp != first.Clamp)
	})
}

// place returns where a field is kept.
func (s *scope) place(f *types.Field) *Term {
	m := s.rec.memberOf[f]
	if m.optional {
		return s.self.dot(m).held()
	}
	return unboxed(s.self.dot(m))
}

// unboxed returns the value of a member, which may be behind a pointer.
func unboxed(member *Term) *Term {
	if member.Form.Kind == Pointer {
		return use(OrZero, member.Form, member).deref()
	}
	return member
}

// field returns the value of some fields that are alike, given that one is there.
func (s *scope) field(e *types.Expr, alike []*types.Field, asInput bool) []reference {
	f := alike[0]
	switch {
	case asInput:
		return []reference{{t: heldType(f), at: s.place(f), state: input, caller: s.callerOf(f)}}
	case s.own && s.fn.awaits(f):
		return exactly(value{standIn(e.Class), []guard{{always, pending, bitio.Check, e.Source + " is not known yet"}}})
	case s.own && s.fn.locals[f] != nil:
		return []reference{*s.fn.locals[f]}
	case s.isMember(f):
		ref := reference{t: heldType(f), at: s.place(f), state: s.state(), clamp: f.Clamp, caller: s.callerOf(f)}
		if ref.at.Form.IsInteger() && (len(alike) > 1 || f.Let && !f.Typed) {
			ref.t, ref.at = nil, ref.at.within(rangeOfAll(alike))
		}
		return []reference{ref}
	case s.own && s.decoded && f.Let && s.rec.outline.Stmt(f).Ahead: // it is null until the struct's end
		return missing(e)
	case f.Let || !s.decoded && s.rec.computed(f):
		return s.derived(f)
	case !s.decoded && f.Reserved():
		return s.reserved(e, f)
	}
	return s.refuseReference(e, "%s is read where it has not been kept", e.Source)
}

func rangeOfAll(fields []*types.Field) plan.Range {
	r := plan.Range{Min: types.MaxInt, Max: types.MinInt}
	for _, f := range fields {
		if f.Let && !f.Typed || f.Type.Shape == nil {
			return plan.AnyInt
		}
		r = r.Union(enumRange(f.Type.Shape))
	}
	return r
}

// derived works out a let or a computed field again. Its own statement raises what may be wrong with it.
func (s *scope) derived(f *types.Field) []reference {
	inside, source := s.inside(s.rec.outline.Around(f)), f.Value
	if f.Write != nil {
		inside.inWrite, source = true, f.Write
	}
	if source.Class == types.NodeClass {
		return inside.references(s.fromOutside(source))
	}
	return []reference{computedAs(f, inside.expr(s.fromOutside(source)).Term, s.state())}
}

// computedAs returns the value that a field has when its expression gives a term.
func computedAs(f *types.Field, t *Term, st state) reference {
	if f.Let && !f.Typed {
		return reference{at: t}
	}
	if st == decoded { // the term has still to be rounded
		st = given
	}
	return reference{t: heldType(f), at: t, state: st, clamp: f.Clamp}
}

// reserved returns what a writer writes for a hidden field that nothing computes.
func (s *scope) reserved(e *types.Expr, f *types.Field) []reference {
	t := f.Type
	switch {
	case wire.ForbidsZeroBits(t):
		return exactly(value{Term: integer(t.Members[0].Value)})
	case t.Kind == types.Bool:
		return exactly(value{Term: never})
	case t.Kind == types.Integer && !t.Signed:
		return exactly(value{Term: integer(t.Min)})
	case t.Kind == types.Integer || t.Kind == types.Sizable || t.Kind == types.Enum && t.Member(types.Int{}) >= 0:
		return exactly(value{Term: integer(types.Int{})})
	case t.MaxBits == 0 && t.Has(types.Dynamic) && t.Shape != nil && t.Shape.Kind == types.Struct:
		return s.refuseReference(e, "the reserved field %s is read from outside its struct", e.Source)
	case t.MinBits == t.MaxBits && (wire.FamilyOf(t.Kind) == wire.Number || t.Has(types.Dynamic)): // it is only zero bits
		return missing(e)
	case t.Has(types.Dynamic):
		return s.refuseReference(e, "the reserved field %s is read", e.Source)
	}
	return []reference{{t: f.Type, at: s.needZero(f.Type), state: decoded}}
}

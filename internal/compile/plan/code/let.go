package code

import (
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// This file is about lets, and about checking derived fields.

func (f *function) let(s *plan.Let) {
	field := s.Field
	switch {
	case field.World:
		f.refuse("store $world has no form in generated code")
	case s.Value.Class == types.NodeClass && s.Value.Op != types.Absent || field.Slot < 0 && isReference(s.Value.Expr):
		f.compoundLet(field, s.Value)
	case mayBeNull(s.Value.Expr) && (!field.Typed || field.Type.Nullable):
		f.refuse("the let may be null")
	case field.Typed && field.Type.Shape.Encoding != types.UTF8:
		f.refuse("the let is not UTF-8")
	default:
		f.scalarLet(field, s.Value)
	}
	if field.Given && !f.reads {
		f.verifyGivenLater(field)
	}
}

func mayBeNull(e *types.Expr) bool {
	return slices.ContainsFunc(e.Fields, func(f *types.Field) bool { return f.Type.Nullable && f.Omitted == nil })
}

func (f *function) scalarLet(field *types.Field, e *plan.Expr) {
	t, m := unwidened(f.need(e)), f.rec.memberOf[field]
	if field.Typed {
		t = f.typed(field.Type.Shape, t)
	}
	if m == nil || !f.reads {
		f.locals[field] = &reference{at: f.remember(field, t)}
		return
	}
	at := f.occupy(field)
	if at.Form.IsInteger() && !t.Inside(at.Form.bounds()) {
		t = f.fitted(f.hold("value", t), at.Form, e.Source)
	}
	switch {
	case at.Form.Kind == Bytes:
		f.copy(at, t)
	case at.Form.isScalar():
		f.assign(at, t)
	default:
		f.refuse("the let is not a number, a bool or UTF-8 text")
	}
	f.locals[field] = &reference{at: at.within(t.Range)}
}

// typed returns a value as the type that a let declares, and fails if that does not hold it.
func (f *function) typed(shape *types.Type, t *Term) *Term {
	switch {
	case shape.Class() == types.FloatClass:
		return f.rounded(shape, t, false)
	case shape.Class() != types.IntClass:
		return t
	}
	t = f.admitted(shape, t, false)
	if shape.Kind == types.Enum && !shape.Open {
		t = f.hold("value", t)
		f.forbidIf(f.noMember(shape, t), "%d is not a member of "+literally(shape.Name), t)
	}
	return t
}

// compoundLet is for a let that names a whole value. What reads the let reads that value.
func (f *function) compoundLet(field *types.Field, e *plan.Expr) {
	if f.rec.memberOf[field] == nil {
		f.raise(merge(f.references(e), func(reference) value { return value{Term: always} }).guards)
		return
	}
	ref, ok := f.compound(e, heldType(field))
	switch {
	case !ok || mayBeNull(e.Expr) || f.rec.outline.Stmt(field).Ahead:
		f.refuse("the let is not one value that is always there")
	case f.reads:
		f.raise(ref.guards)
		f.copy(f.occupy(field), ref.at)
	default:
		f.raise(ref.guards)
	}
}

// occupy returns where a reader puts a field, and notes that the field is there.
func (f *function) occupy(field *types.Field) *Term {
	m := f.rec.memberOf[field]
	switch {
	case m.optional:
		f.assign(f.self.dot(m).present(), always)
	case m.Form.Kind == Pointer:
		f.assign(f.self.dot(m), f.place(field).address())
		return f.self.dot(m).deref()
	}
	return f.place(field)
}

// valueOf returns a field of the struct that is there, and is a number, a bool or text.
func (f *function) valueOf(field *types.Field, class types.Class, asInput bool) value {
	e := &types.Expr{Op: types.FieldRef, Class: class, Source: field.Name}
	return f.scalars(e, f.unwrap(f.scope.field(e, []*types.Field{field}, asInput), e))
}

// mismatch returns the condition that a derived field does not hold what its expression gives, and the failure that that is.
func (f *function) mismatch(field *types.Field, got value, e *plan.Expr) (*Term, problem) {
	source := field.Value
	shape := field.Type.Shape
	if shape == nil || shape.Encoding != types.UTF8 {
		f.refuse("a derived field of the type %s", field.Type.Name)
		return never, problem{}
	}
	want := f.hold("want", f.need(e))
	expected := f.scalars(source, f.unwrap([]reference{computedAs(field, want, given)}, source)).Term
	if want.Form.IsInteger() && !field.Clamp {
		expected = want
	}
	verb, p := "%v", problem{kind: bitio.Check, args: []*Term{got.Term, want}}
	if source.Class == types.TextClass {
		verb = "%q"
	} else if source.Class == types.IntClass && (source.Uses(types.Hash) || strings.HasPrefix(source.Source, "0x")) {
		verb = "%#x"
	}
	p.format = "is " + verb + ", but " + literally(source.Source) + " is " + verb
	if field.Constant() {
		p.kind, p.format = bitio.Constant, "is "+verb+", but must be "+verb
	} else if source.Uses(types.Hash) {
		p.kind = bitio.Checksum
	}
	if got.Form.Kind == Float {
		got.Term, expected = unwidened(got.Term), unwidened(expected)
	}
	return or(anyOf(got.guards), differ(got.Term, expected)), p
}

// verify checks a constant or a derived field that was read.
func (f *function) verify(v *plan.Verify) {
	f.verifying = v.Own
	wrong, p := f.mismatch(v.Field, f.valueOf(v.Field, v.Field.Value.Class, false), v.Want)
	f.verifying = nil
	f.failIf(wrong, f.begins[v.Field], p)
}

// checkAtEnd emits a check of a field at the struct's end, if the field is there.
func (f *function) checkAtEnd(field *types.Field, check func()) {
	if f.checksLater[field] {
		return
	}
	f.checksLater[field] = true
	f.atEnd = append(f.atEnd, func() {
		f.when(f.reaches(field), func() {
			f.within(f.inside(f.rec.outline.Around(field)), func() { f.atStep(f.enter(f.rec.outline.Stmt(field)), check) })
		})
	})
}

// verifyGivenLater makes a writer fail on a let or a derived field that would be read back as other than it was given.
func (f *function) verifyGivenLater(field *types.Field) {
	class, m := field.Value.Class, f.rec.memberOf[field]
	if field.Written && (class == types.FloatClass || field.Typed && field.Type.Shape.Class() == types.FloatClass) {
		return // it rounds
	}
	why := "it depends on a hidden field that nothing computes"
	if field.Written {
		why = "the bits that @write gives do not hold it"
	}
	f.checkAtEnd(field, func() {
		if class == types.NodeClass {
			f.refuse("the let is compound, and a writer would have to compare it with what the bits give")
			return
		}
		shown, wanted := f.valueOf(field, class, false), f.valueOf(field, class, true)
		wrong := and(Not(anyOf(wanted.guards)), differ(shown.Term, wanted.Term))
		if class == types.FloatClass {
			wrong = differ(unwidened(shown.Term), unwidened(wanted.Term))
		}
		if m.optional {
			wrong = and(f.self.dot(m).present(), wrong)
		}
		f.forbidIf(wrong, "is %v, but would be read as %v: "+why, wanted.Term, shown.Term)
	})
}

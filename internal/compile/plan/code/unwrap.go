package code

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// This file goes from what an expression names to the number, the bool or the text that it sees there.

func (s *scope) unwrapped(e *plan.Expr) []reference {
	refs := s.unwrap(s.references(e), e.Expr)
	if !s.decoded && wire.BaseOf(e.Expr).FromInput {
		for _, ref := range refs {
			blameInput(ref.guards)
		}
	}
	return refs
}

// unwrap goes through optionals, regions and structs that stand for one field, to the values in them.
func (s *scope) unwrap(refs []reference, e *types.Expr) (values []reference) {
	if !s.enterExpr() {
		return missing(e)
	}
	defer s.leaveExpr()
	for _, ref := range refs {
		if ref.t != nil {
			ref.t = inMemory(ref.t)
		}
		if ref.t == nil || ref.t.Kind != types.Optional && (ref.t.Kind != types.Struct || ref.t.Inline < 0) {
			values = append(values, ref)
		} else {
			values = append(values, s.unwrap(s.open(ref, e), e)...)
		}
	}
	return values
}

// open takes off one optional, or one struct that stands for a field.
func (s *scope) open(ref reference, e *types.Expr) (refs []reference) {
	t := ref.t
	computed := ref.at.Form.isScalar()
	switch {
	case t.Kind == types.Optional && computed:
		ref.t = t.Elem
		return []reference{ref}
	case t.Kind == types.Optional:
		return []reference{ref.ifPresent(t.Elem, e)}
	case s.bare[t] && (ref.state != given || !slices.ContainsFunc(t.Fields, rounds) || computed && t.Nullable):
		rec := s.record(t)
		ref.caller = nil
		if rec.Members[0].optional && !computed {
			return []reference{ref.ifPresent(rec.inner, e)}
		}
		ref.t = rec.inner
		return []reference{ref}
	case computed && !s.bare[t]:
		ref.t = t.Shape
		return []reference{ref}
	}
	for _, inner := range s.inner(e, ref, inlineFields(t)) {
		refs = append(refs, inner.after(ref.guards))
	}
	return refs
}

// rounds reports whether a field is a float that a reader may not get back as it was given.
func rounds(f *types.Field) bool {
	return f.Role == types.Visible && f.Type.Shape != nil && f.Type.Shape.Class() == types.FloatClass
}

func (ref reference) ifPresent(inner *types.Type, e *types.Expr) reference {
	ref = ref.unless(absentWhen(Not(ref.at.present()), e))
	ref.t, ref.at = inner, ref.at.held()
	return ref
}

// merge returns the first of some values that is not absent.
func merge(refs []reference, of func(reference) value) value {
	last := refs[len(refs)-1]
	merged := of(last).after(last.guards)
	for _, ref := range slices.Backward(refs[:len(refs)-1]) {
		merged = orElse(of(ref).after(ref.guards), merged)
		if len(merged.guards) > largestTerm {
			break // it will be refused
		}
	}
	return merged
}

// scalars returns the value of e's class that some unwrapped references hold.
func (s *scope) scalars(e *types.Expr, refs []reference) value {
	if refs == nil {
		refs = missing(e)
	}
	return merge(refs, func(ref reference) value {
		t := s.scalar(ref, e)
		kind := t.Form.Kind
		switch {
		case e.Class == types.FloatClass && (kind == Float || t.Form.IsInteger() || kind == Wide):
			return value{Term: toFloat(t)}
		case e.Class == types.TextClass && (kind == String || kind == Bytes):
			return value{Term: convert(t, stringForm)}
		case e.Class == types.IntClass && t.Form.IsInteger(), e.Class == types.BoolClass && kind == Bool:
			return value{Term: t}
		}
		return value{standIn(e.Class), absentWhen(always, e)}
	})
}

// scalar returns what an unwrapped reference holds, as the wire carries it unless it is input.
func (s *scope) scalar(ref reference, e *types.Expr) *Term {
	t := ref.t
	switch {
	case t == nil || !ref.at.Form.isScalar() && t.Class() == types.NodeClass:
		return ref.at
	case t.Class() == types.TextClass && t.Encoding != types.UTF8 && ref.at.Form.Kind != String:
		s.refuse("%s is not a number, a bool or UTF-8 text", e.Source)
	case ref.state == input:
	case t.Class() == types.IntClass && ref.clamp && ref.state == given:
		return s.clampedTo(t, ref.at)
	case t.Class() == types.IntClass: // any other value fails where it is written
		return ref.at.within(enumRange(t))
	case t.Class() == types.FloatClass && ref.state == given:
		return s.rounded(t, ref.at, ref.clamp)
	}
	return ref.at
}

func (b *builder) clampedTo(t *types.Type, n *Term) *Term {
	if t.Kind == types.Sizable || t.Kind == types.Bounded {
		b.refuse("@clamp is on %s, whose range is known only at run time", t.Name)
	}
	return clamped(n, plan.RangeOf(t))
}

// rounded returns a float as a reader of a type would get it.
func (b *builder) rounded(t *types.Type, v *Term, clamp bool) *Term {
	switch {
	case t.Kind == types.Scaled:
		return use(ScaledRound, float64Form, scaleOf(t, clamp), convert(v, float64Form))
	case t.Kind == types.Quantized:
		return use(QuantizedValue, float32Form, quantizerOf(t), quantized(t, v))
	case t.Width == 16:
		return use(FloatOfHalf, float32Form, halfOf(v))
	}
	return convert(v, b.formOf(t))
}

func scaleOf(t *types.Type, clamp bool) *Term {
	return shared(opaqueForm, Data{Scale: t, Clamps: clamp})
}

func quantizerOf(t *types.Type) *Term { return shared(opaqueForm, Data{Quantizer: t}) }

func quantized(t *types.Type, v *Term) *Term {
	return use(QuantizedCode, unsigned(32), quantizerOf(t), convert(v, float32Form))
}

func halfOf(v *Term) *Term {
	v = unwidened(v)
	if v.Form.Bits == 32 {
		return use(HalfOfFloat32, unsigned(16), v)
	}
	return use(HalfOfFloat64, unsigned(16), v)
}

// RawForm returns the form of the integer in a scaled type.
func RawForm(scaled *types.Type) *Form { return smallest(plan.RangeOf(scaled.Elem.Shape)) }

// present is present(x).
func (s *scope) present(e *plan.Expr) value {
	var refs []reference
	x := e.X
	switch {
	case x.Op == types.Meta && x.Text == "$previous":
		return value{Term: compare(s.index(), types.Greater, number(0))}
	case x.Op == types.FieldRef && x.Owner.Omits && x.Slot == x.Owner.Inline: // its null is a value like any other
		refs = s.references(x)
	default:
		refs = s.unwrapped(x)
	}
	found := merge(refs, func(ref reference) value {
		kind := ref.at.Form.Kind
		if kind == Variant || kind == Variants {
			return value{always, absentWhen(use(IsNull, boolForm, ref.at), e.Expr)}
		}
		return value{Term: always}
	})
	isAbsent, others := absence(found.asked().guards)
	_, others = awaited(others)
	return value{Not(isAbsent), others}
}

// inspect is len(x) and tag(x).
func (s *scope) inspect(e *plan.Expr) value {
	return merge(s.unwrapped(e.X), func(ref reference) value {
		at := unwidened(ref.at)
		kind := at.Form.Kind
		switch {
		case e.Op == types.Len && kind >= String && kind <= List && kind != Quaternion:
			return value{Term: at.length()}
		case e.Op == types.Tag && ref.t != nil && ref.t.Kind == types.Union:
			return value{Term: tagOf(s.detailed(ref.t), ref)}
		}
		return value{number(0), absentWhen(always, e.X.Expr)}
	})
}

func tagOf(rec *Record, union reference) *Term {
	tag, members := union.at.dot(rec.Tag), rec.Type.Members
	if rec.Type.Default != nil {
		return tag
	}
	// Any other fails where the union is written.
	return tag.within(plan.Range{Min: members[0].Value, Max: members[len(members)-1].Value})
}

// compound returns the one place that an expression names, and reports whether that holds a value of a type.
func (s *scope) compound(e *plan.Expr, t *types.Type) (ref reference, ok bool) {
	refs, form := s.references(e), s.formOf(t)
	for len(refs) == 1 && refs[0].t != nil && s.enterExpr() {
		s.leaveExpr()
		ref = refs[0]
		ref.t = inMemory(ref.t)
		switch {
		case ref.at.Form.Is(form):
			return ref, !ref.isDefaultMember()
		case ref.t.Kind != types.Optional && (ref.t.Kind != types.Struct || ref.t.Inline < 0):
			return ref, false
		}
		refs = s.open(ref, e.Expr)
	}
	if len(refs) == 1 && anyOf(refs[0].guards).isTrue() {
		return reference{t: t, at: zeroOf(form), state: decoded, guards: refs[0].guards}, true
	}
	return reference{}, false
}

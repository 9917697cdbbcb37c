package code

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// compares reports whether two values of a type can be compared by themselves.
func compares(t *types.Type) bool {
	return !t.Has(types.HasDelta | types.UsesTables | types.LooksBack | readsEnvelope)
}

func (f *function) unlessSame(same *Term) { f.when(Not(same), func() { f.ret(never) }) }

// compareStruct compares field by field if it can, and else by writing both values.
func (f *function) compareStruct(r *plan.Routine) {
	byField := !r.ByWriting && f.attempt(func() {
		for _, m := range f.rec.Members {
			if m.optional {
				f.unlessSame(compare(f.self.dot(m).present(), types.Equal, f.other.dot(m).present()))
			}
		}
		f.statements(r.Body)
	})
	if byField {
		f.ret(always)
		return
	}
	f.body, f.prelude = nil, nil
	f.ret(use(SameOnTheWire, boolForm, f.writing(f.self), f.writing(f.other)))
}

// writing returns a block that writes a value of the function's own struct, with the function's own arguments.
func (f *function) writing(v *Term) *Term {
	if !f.rec.ByValue() {
		v = v.address()
	}
	args := []*Term{v}
	if marksLast(f.rec.Type) {
		args = append(args, never)
	}
	for _, param := range f.vars {
		args = append(args, param.term())
	}
	return f.block(plan.Write, func() {
		f.run(made(Term{Op: Call, Form: opaqueForm, Record: f.rec, Job: plan.Write, Args: args, Acts: true}))
	})
}

func (f *function) compareField(field *plan.Field) {
	source := field.Field
	if source.Let || !f.rec.computed(source) {
		f.unlessSame(f.sameMembers(field.Value, source))
	}
}

// sameMembers compares a field of the two values. Two null pointers are the same, or zero values could be compared without end.
func (f *function) sameMembers(v plan.Value, field *types.Field) *Term {
	same, m := f.same(v, site{at: f.place(field), clamp: field.Clamp}, f.theirs().place(field)), f.rec.memberOf[field]
	if m.Form.Kind == Pointer {
		return or(and(use(IsNull, boolForm, f.self.dot(m)), use(IsNull, boolForm, f.other.dot(m))), same)
	}
	return same
}

// theirs returns the scope of the value that a comparison or a change is with.
func (f *function) theirs() *scope { return f.at(f.rec, f.other, f.decoded) }

// same returns the condition that two values are the same on the wire. It may be false for two that cannot be written.
func (f *function) same(v plan.Value, s site, other *Term) *Term {
	a, b, t := s.at, other, v.Type()
	if a.Form.Kind == Opaque { // it has been refused
		return never
	}
	switch v := v.(type) {
	case *plan.Quaternion:
		return use(SameRotation, boolForm, a, b, number(t.Width))
	case *plan.List:
		return f.sameItems(v, s, b)
	case *plan.Optional:
		values := f.same(v.Inner, s.inner(a.held()), b.held())
		return and(compare(a.present(), types.Equal, b.present()), or(Not(a.present()), values))
	case *plan.Region:
		return f.same(v.Inner, s, b)
	case *plan.Layer:
		return f.same(v.Inner, s, b)
	case *plan.Call:
		switch {
		case a.Form.Kind == Float && a.Form.Is(f.formOf(t)):
			return f.call(v, plan.Compare, s, b)
		case a.Form.Kind == Float:
			return Not(differ(a, b))
		case !a.Form.isScalar():
			return f.call(v, plan.Compare, s, b.address())
		}
	}
	return f.sameLeaves(inMemory(t), s, b)
}

func (f *function) sameLeaves(t *types.Type, s site, b *Term) *Term {
	a := s.at
	kind := a.Form.Kind
	switch {
	case kind == Bytes || kind == Units:
		return use(SameItems, boolForm, a, b)
	case kind == Bitstring:
		return use(SameBits, boolForm, a, b)
	case kind == Entity:
		return use(SameEntity, boolForm, a, b)
	case kind == Variant || kind == Variants:
		return use(SameVariant, boolForm, a, b)
	case t.Kind == types.Quantized:
		return use(QuantizedSame, boolForm, quantizerOf(t), convert(a, float32Form), convert(b, float32Form))
	case t.Kind == types.Scaled:
		return use(ScaledSame, boolForm, scaleOf(t, s.clamp), convert(a, float64Form), convert(b, float64Form))
	case t.Kind == types.Float && t.Width == 16:
		a, b = halfOf(a), halfOf(b)
	case t.Kind == types.Float:
		a, b = convert(a, f.formOf(t)), convert(b, f.formOf(t))
	case s.clamp && a.Form.IsInteger():
		a, b = f.clampedTo(t.Shape, a), f.clampedTo(t.Shape, b)
	}
	return Not(differ(a, b))
}

func (f *function) sameItems(v *plan.List, s site, other *Term) *Term {
	x, y := &Var{"a", s.at.Form.Elem}, &Var{"b", s.at.Form.Elem}
	same := f.same(v.Item, s.inner(x.term()), y.term())
	if same.same(operate(types.Equal, boolForm, x.term(), y.term())) {
		return use(SameItems, boolForm, s.at, other)
	}
	return use(SameItemsBy, boolForm, s.at, other, lambdaOf(same, x, y))
}

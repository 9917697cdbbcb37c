package code

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// write emits the code that writes a value in its plain form. The site may hold a number or text that
// an expression gave, in place of a value of the type's own form.
func (f *function) write(v plan.Value, s site) {
	if f.isNumber(v) {
		f.writeNumber(v, s.at, s.clamp)
		return
	}
	switch v := v.(type) {
	case *plan.Quaternion:
		f.inOrder(v.Type().Order)
		f.do(WriteQuaternion, s.at, number(v.Type().Width))
	case *plan.Text:
		f.writeText(v, s)
	case *plan.Padding:
		f.writePadding(v, s)
	case *plan.List:
		f.writeList(v, s)
	case *plan.Optional:
		present, inner := always, s.inner(s.at)
		if s.at.Form.Kind == Optional {
			present, inner.at = s.at.present(), s.at.held()
		}
		f.inOrder(v.Type().Order)
		f.do(WriteBool, present)
		f.when(present, func() { f.belowItem(func() { f.write(v.Inner, inner) }) })
	case *plan.Region:
		f.writeRegion(v, s)
	case *plan.Layer:
		f.writeLayer(v, s)
	case *plan.Call:
		f.run(f.call(v, plan.Write, f.asStruct(v.Callee, s)))
	case *plan.Native:
		f.writeNative(v.Type(), s)
	case *plan.Delta:
		f.withBaseline(v.Type(), s, func(baseline *Term) { f.writeDelta(v.Sent, s.inner(s.at), baseline) })
	}
}

func (f *function) writeNative(t *types.Type, s site) {
	f.formOf(t)
	f.inOrder(t.Order)
	switch t.Kind {
	case types.Entity:
		f.refuseReversals(t)
		f.do(WriteEntity, s.at, truth(t.ByName))
	case types.Variant:
		f.do(WriteVariant, s.at)
	case types.Variants:
		f.do(WriteVariants, s.at)
	}
}

// asStruct returns a site that a struct's function can take: one that has the struct's own form, and an address.
func (f *function) asStruct(t *types.Type, s site) site {
	form := f.formOf(t)
	if s.clamp && (!s.at.Form.IsInteger() || t.Shape == nil) {
		f.refuse("@clamp is on %s, which is a struct", t.Name)
	}
	if s.at.Form.Is(form) && s.at.isPlace() || !s.at.Form.isScalar() {
		return s
	}
	if t.Shape != nil && s.at.Form.IsInteger() {
		s.at = f.admitted(t, s.at, s.clamp)
	}
	whole := f.temporary("value", form)
	f.assign(f.scalarIn(t, whole), s.at)
	s.at = whole
	return s
}

// scalarIn returns where the number or the text lies in a value that stands for one, and makes the optionals on the way present.
func (f *function) scalarIn(t *types.Type, at *Term) *Term {
	for range mostSteps {
		t = inMemory(t)
		form := at.Form
		switch {
		case form.isScalar():
			return at
		case form.Kind == Optional:
			f.assign(at.present(), always)
			at = at.held()
			continue
		case form.Kind == Compound:
			rec := f.detailed(form.Record.Type)
			fields := inlineFields(rec.Type)
			if len(fields) == 1 && !hasByHand(rec) {
				t, at = fields[0].Type, at.dot(rec.memberOf[fields[0]])
				continue
			}
		}
		break
	}
	f.refuse("%s is computed, and has no one field that takes the value", t.Name)
	return at
}

func hasByHand(rec *Record) bool {
	for _, m := range rec.Members {
		if m.ByHand || m.Tail != nil {
			return true
		}
	}
	return false
}

// admitted returns an integer that is in the range of a type's shape, and fails if it is not.
func (f *function) admitted(t *types.Type, n *Term, clamp bool) *Term {
	r := plan.RangeOf(t.Shape)
	if clamp {
		return f.clampedTo(t.Shape, n)
	}
	if !n.Inside(r) {
		n = f.hold("value", n)
	}
	f.forbidIf(outside(n, r), "%d is outside "+literally(t.Name), n)
	return n.within(r)
}

func (f *function) writeNumber(v plan.Value, n *Term, clamp bool) {
	t := v.Type()
	if call, ok := v.(*plan.Call); ok {
		if n.Form.IsInteger() && t.Shape.Class() == types.IntClass {
			n = f.admitted(t, n, clamp)
		} else if clamp {
			f.refuse("@clamp is on %s, which is a struct", t.Name)
		}
		f.run(f.call(call, plan.Write, site{at: convert(n, f.formOf(t))}))
		return
	}
	switch {
	case !n.Form.isNumber(): // after a refusal
	case t.Kind == types.Bool:
		f.inOrder(t.Order)
		f.do(WriteBool, n)
	case t.Kind == types.Scaled:
		raw := act(ScaledRaw, RawForm(t), scaleOf(t, clamp), convert(n, float64Form))
		f.writeInteger(v, raw.within(plan.RangeOf(t.Elem.Shape)))
	case t.Class() == types.FloatClass:
		f.writeFloat(v.(*plan.Number), n)
	case t.Kind == types.Enum && !t.Open:
		if !n.Form.Is(f.formOf(t)) {
			n = f.hold("value", f.admitted(t, n, false))
		}
		f.forbidIf(f.noMember(t, n), "%d is not a member of "+literally(t.Name), n)
		f.writeInteger(v, n.within(plan.RangeOf(t)))
	case clamp:
		f.writeInteger(v, f.clampedTo(t.Shape, n))
	default:
		f.writeInteger(v, n)
	}
}

func (f *function) writeFloat(v *plan.Number, n *Term) {
	t := v.Type()
	n = f.hold("value", unwidened(n))
	raw := floatBits(convert(n, f.formOf(t)))
	switch {
	case t.Kind == types.Quantized:
		f.forbidIf(use(IsNaN, boolForm, toFloat(n)), literally(t.Name)+" cannot hold NaN")
		raw = quantized(t, n)
	case t.Width < n.Form.Bits:
		overflows := use(FloatOverflows, boolForm, toFloat(f.rounded(t, n, false)), toFloat(n), float(0))
		f.forbidIf(overflows, "%v is outside "+literally(t.Name), n)
	}
	if t.Kind == types.Float && t.Width == 16 {
		raw = halfOf(n)
	}
	f.inOrder(t.Order)
	f.writeBits(v.Scalar, raw)
}

func (f *function) writeBits(n wire.Scalar, raw *Term) {
	raw = convert(raw, uint64Form)
	if n.Swapped {
		raw = use(SwapBytes, uint64Form, raw, number(n.Width))
	}
	f.do(WriteBits, raw, number(n.Width))
}

// writeInteger writes the integer that a number lies on the wire as, and fails if that does not hold it.
func (f *function) writeInteger(v plan.Value, n *Term) {
	t := v.Type()
	switch v := v.(type) {
	case *plan.Number:
		f.writeFixed(v.Scalar, n)
	case *plan.Mapped:
		f.write(v.Integer, site{at: n})
	case *plan.Symbol:
		n = f.admitted(t, n, false)
		f.inOrder(t.Order)
		f.do(WriteSymbol, shared(opaqueForm, Data{Code: t}), convert(n, countForm))
	case *plan.Sizable:
		width := f.width(v)
		n = f.admitted(t, n, false)
		f.inOrderIfAny(t.Order, width)
		if t.Signed {
			f.do(WriteSigned, convert(n, int64Form), convert(width, countForm))
		} else {
			f.do(WriteBits, convert(n, uint64Form), convert(width, countForm))
		}
	case *plan.Bounded:
		low, high := f.limits(v)
		n = f.admitted(t, n, false)
		f.when(and(truth(f.mixed), compare(low, types.NotEqual, high)), func() { f.inOrder(t.Order) })
		f.do(WriteRanged, convert(n, int64Form), low, high)
	}
}

func (f *function) writeFixed(s wire.Scalar, n *Term) {
	r, width := plan.Range{Min: s.Min, Max: s.Max}, number(s.Width)
	// The writer's own calls check the common forms, given a number that reaches them unchanged.
	plain := s.Coding == wire.Fixed && !s.Swapped && !f.mixed
	switch {
	case plain && !s.Signed && s.Full() && s.Min == types.Int{} && n.Natural():
		f.do(WriteBits, convert(n, uint64Form), width)
		return
	case plain && s.Signed && n.Inside(plan.Int64):
		f.do(WriteSigned, convert(n, int64Form), width)
		return
	case plain && !s.Signed && n.Union(r).Inside(plan.Int64):
		f.do(WriteRanged, convert(n, int64Form), convert(integer(s.Min), int64Form), convert(integer(s.Max), int64Form))
		return
	case !n.Inside(r):
		n = f.hold("value", n)
		f.forbidIf(outside(n, r), "%d is outside "+literally(s.Stored.Name), n)
	}
	if s.Width > 0 {
		f.inOrder(s.Stored.Order)
	}
	raw := convert(n, uint64Form)
	switch {
	case s.Coding == wire.LEB128 && s.Signed:
		f.do(WriteSvarint, convert(n, int64Form))
	case s.Coding == wire.LEB128:
		f.do(WriteVarint, raw)
	case s.Signed:
		f.writeBits(s, masked(raw, 1<<s.Width-1))
	case raw.Op == Literal:
		f.writeBits(s, integer(types.Unsigned(raw.Min.Uint64()-s.Min.Uint64())))
	case s.Min != types.Int{}:
		f.writeBits(s, operate(types.Subtract, uint64Form, raw, convert(integer(s.Min), uint64Form)))
	default:
		f.writeBits(s, raw)
	}
}

// writeLength writes or verifies the length of a value that has count units.
func (f *function) writeLength(t *types.Type, length *plan.Length, count *Term, s site) {
	has := "has %d " + wire.UnitName(t) + "s"
	switch length.Kind {
	case types.Prefixed:
		prefix := length.Prefix.Type()
		r := plan.RangeOf(prefix.Shape)
		f.forbidIf(outside(count, r), has+", which is outside its length's "+literally(prefix.Name), count)
		f.belowItem(func() { f.write(length.Prefix, site{at: count.within(r)}) })
		f.afterPrefix(s)
	case types.Counted:
		wrong := has + ", but " + literally(length.Count.Source) + " is %d"
		if length.Count.Op == types.Const {
			wrong = has + ", but " + literally(t.Name) + " takes %d"
		}
		f.verifyLength(length.Count, count, wrong)
	}
}

func (f *function) verifyLength(e *plan.Expr, count *Term, format string) {
	verify := func(count *Term) {
		want := f.expr(e)
		unverified, guards := awaited(want.guards) // a size that was passed to the field which it measures
		f.raise(guards)
		f.forbidIf(and(Not(unverified), compare(count, types.NotEqual, want.Term)), format, count, want.Term)
	}
	if !f.awaitsAny(e) {
		verify(count)
		return
	}
	if f.list.direct || len(f.indexes) > 0 {
		f.refuse("the length %s is derived from what is written later, and belongs to an item", e.Source)
	}
	kept, scope, name := f.hoisted(f.where.field+" length", countForm, number(-1)), f.scope, f.fieldPath
	f.assign(kept, count)
	f.atEnd = append(f.atEnd, func() {
		f.within(scope, func() {
			f.when(compare(kept, types.GreaterOrEqual, number(0)), func() { f.atStep(name, func() { verify(kept) }) })
		})
	})
}

// endsHere notes the end of a value, if a reader finds that by what is left of the region.
func (f *function) endsHere(t *types.Type, length *plan.Length) {
	if length == nil || length.Kind != types.ToEnd {
		return
	}
	leave := value{Term: number(0)}
	if length.Count != nil {
		leave = f.expr(length.Count)
	}
	f.when(Not(anyOf(leave.guards)), func() {
		f.do(EndsHere, convert(clamped(leave.Term, between(-1, bitio.DefaultLimit)), countForm), number(wire.LeastUnit(t)))
	})
}

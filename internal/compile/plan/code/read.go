package code

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// site is a value that is being read, written or compared.
type site struct {
	at       *Term // its form may be wider than that of the type
	clamp    bool
	baseline *Term       // a pointer to the same value in the message's baseline, or nil where there is none
	field    *plan.Field // if the value is a whole field of the struct
}

// inner returns the site of what an optional or a list holds.
func (s site) inner(at *Term) site { return site{at: at, clamp: s.clamp} }

// wrapped returns the site of what a region or a layer holds.
func (s site) wrapped() site { return site{at: s.at, clamp: s.clamp, baseline: s.baseline} }

// isNumber reports whether readNumber and writeNumber take a value.
func (b *builder) isNumber(v plan.Value) bool {
	switch v := v.(type) {
	case *plan.Number, *plan.Sizable, *plan.Bounded, *plan.Mapped, *plan.Symbol:
		return true
	case *plan.Call:
		return b.record(v.Callee).ByValue()
	}
	return false
}

// read emits the code that reads a value in its plain form.
func (f *function) read(v plan.Value, s site) {
	if f.isNumber(v) {
		f.assign(s.at, f.readNumber(v, nil))
		return
	}
	form := f.formOf(v.Type())
	if s.at.Form.isNumber() && !form.isNumber() { // it shares a member with plain numbers
		f.assign(s.at, f.readScalar(v))
		return
	}
	switch v := v.(type) {
	case *plan.Quaternion:
		f.inOrder(v.Type().Order)
		f.do(ReadQuaternion, s.at, number(v.Type().Width))
	case *plan.Text:
		f.readText(v, s)
	case *plan.Padding:
		f.readPadding(v, s)
	case *plan.List:
		f.readList(v, s)
	case *plan.Optional:
		f.inOrder(v.Type().Order)
		f.assign(s.at.present(), act(ReadBool, boolForm))
		held := func() { f.read(v.Inner, s.inner(s.at.held())) }
		f.either(s.at.present(), func() { f.belowItem(held) }, func() { f.clear(s.at.held()) })
	case *plan.Region:
		f.readRegion(v, s)
	case *plan.Layer:
		f.readLayer(v, s)
	case *plan.Call:
		f.run(f.call(v, plan.Read, s))
	case *plan.Native:
		f.readNative(v.Type(), s)
	case *plan.Delta:
		f.readWholeDelta(v, s)
	}
}

// belowItem emits the code for a value that is only a part of the current list item, and so is not passed its $previous.
func (f *function) belowItem(body func()) {
	direct := f.list.direct
	f.list.direct = false
	body()
	f.list.direct = direct
}

func (f *function) readNative(t *types.Type, s site) {
	f.inOrder(t.Order)
	switch t.Kind {
	case types.Entity:
		f.refuseBothOrders(t)
		f.do(ReadEntity, s.at, truth(t.ByName))
	case types.Variant:
		f.assign(s.at, act(ReadVariant, s.at.Form))
	case types.Variants:
		f.assign(s.at, act(ReadVariants, s.at.Form))
	}
}

func (b *builder) refuseBothOrders(t *types.Type) {
	if b.hasBothOrders(t) {
		b.refuse("%s has both bit orders inside it", t.Name)
	}
}

// readScalar reads any value that comes to a number, a bool or text, such as a length or a tag.
func (f *function) readScalar(v plan.Value) *Term {
	if f.isNumber(v) {
		return f.readNumber(v, nil)
	}
	t := v.Type()
	if t.Shape == nil {
		f.refuse("%s has no one type", t.Name)
		return number(0)
	}
	kept := reference{t: t, at: f.temporary("value", f.formOf(t)), state: decoded}
	f.read(v, site{at: kept.at})
	e := &types.Expr{Class: t.Shape.Class(), Source: t.Name}
	return f.scalars(e, f.unwrap([]reference{kept}, e)).Term
}

// runField is a field of a run: its bits in a window, and how to fail at it.
type runField struct {
	shifted *Term // with the field in its low bits, and others above
	run     *Term
	index   int
}

// failNumberIf raises a problem with a number that was read: at its field if it is in a run, and else at bit.
func (f *function) failNumberIf(in *runField, condition, bit *Term, p problem) {
	if in == nil {
		f.failIf(condition, bit, p)
		return
	}
	f.when(condition, func() {
		terms := append([]*Term{in.run, number(in.index)}, p.args...)
		f.emit(&Stmt{Action: FailInRun, Kind: p.kind, Text: p.format, Terms: terms})
		f.ret()
	})
}

// readNumber returns a number or a bool that has been checked. Use it once, at once, or hold it.
func (f *function) readNumber(v plan.Value, in *runField) *Term {
	t := v.Type()
	switch v := v.(type) {
	case *plan.Number:
		return f.readFixed(v, in)
	case *plan.Sizable:
		width := f.width(v)
		f.inOrderIfAny(t.Order, width)
		if t.Signed {
			return act(ReadSigned, int64Form, convert(width, countForm)).within(widthRange(width, true))
		}
		return act(ReadBits, uint64Form, convert(width, countForm)).within(widthRange(width, false))
	case *plan.Bounded:
		low, high := f.limits(v)
		f.when(and(truth(f.mixed), compare(low, types.NotEqual, high)), func() { f.inOrder(t.Order) })
		return act(ReadRanged, int64Form, low, high).within(plan.Range{Min: low.Min, Max: high.Max})
	case *plan.Mapped:
		at := f.local("at", position())
		return f.mapped(t, f.readScalar(v.Integer), at, nil)
	case *plan.Symbol:
		f.inOrder(t.Order)
		return act(ReadSymbol, countForm, shared(opaqueForm, Data{Code: t})).within(plan.RangeOf(t.Elem))
	}
	call := f.call(v.(*plan.Call), plan.Read, site{})
	return call.within(plan.RangeOf(t.Shape))
}

func widthRange(width *Term, signed bool) (r plan.Range) {
	r.Min, r.Max = types.WidthRange(int(width.Max.Clamp(types.Int{}, types.Signed(64)).Int64()), signed)
	return r
}

// width returns the width of uint(n) or sint(n).
func (f *function) width(v *plan.Sizable) *Term {
	n := f.hold("width", f.need(v.Width))
	f.forbidIf(outside(n, between(0, 64)), "the width of "+literally(v.Type().Name)+" is %d, which is outside 0 to 64", n)
	return n.within(between(0, 64))
}

// limits returns the two bounds of an int(min, max) that are known only at run time.
func (f *function) limits(v *plan.Bounded) (low, high *Term) {
	low, high = f.hold("least", f.need(v.Min)), f.hold("most", f.need(v.Max))
	empty := or(compare(low, types.Greater, high), outside(high, plan.Int64))
	f.forbidIf(empty, literally(v.Type().Name)+" is int(%d, %d), which is not a range of i64", low, high)
	return convert(low.within(plan.Int64), int64Form), convert(high.within(plan.Int64), int64Form)
}

// bitsOf returns the bits of a number of a fixed width.
func bitsOf(n wire.Scalar, in *runField) *Term {
	var r plan.Range
	r.Min, r.Max = types.WidthRange(n.Width, false)
	raw := act(ReadBits, uint64Form, number(n.Width))
	if in != nil {
		raw = masked(in.shifted, r.Max.Uint64())
	}
	if n.Swapped {
		raw = use(SwapBytes, uint64Form, raw, number(n.Width))
	}
	return raw.within(r)
}

func (f *function) readFixed(v *plan.Number, in *runField) *Term {
	t, at := v.Type(), difference(position(), number(v.Width))
	if v.Coding == wire.LEB128 && t.Kind == types.Enum {
		at = f.local("at", position())
	}
	if in == nil && v.Width > 0 {
		f.inOrder(plan.OrderOf(v))
	}
	switch {
	case t.Kind == types.Bool && in == nil:
		return act(ReadBool, boolForm)
	case t.Kind == types.Bool:
		return compare(bitsOf(v.Scalar, in), types.NotEqual, number(0))
	case t.Kind == types.Float && t.Width == 16:
		return use(FloatOfHalf, float32Form, convert(bitsOf(v.Scalar, in), unsigned(16)))
	case t.Kind == types.Float && t.Width == 32:
		return use(Float32OfBits, float32Form, convert(bitsOf(v.Scalar, in), unsigned(32)))
	case t.Kind == types.Float:
		return use(Float64OfBits, float64Form, bitsOf(v.Scalar, in))
	case t.Kind == types.Quantized:
		step := f.hold("code", bitsOf(v.Scalar, in))
		format := "step %d is past the last of " + literally(t.Name) + ", which is " + v.Max.String()
		f.failNumberIf(in, compare(step, types.Greater, integer(v.Max)), at, problem{bitio.Range, format, []*Term{step}})
		return use(QuantizedValue, float32Form, quantizerOf(t), convert(step, unsigned(32)))
	}
	return f.mapped(t, f.readInteger(v.Scalar, at, in), at, in)
}

func (f *function) readInteger(n wire.Scalar, at *Term, in *runField) *Term {
	r, width := plan.Range{Min: n.Min, Max: n.Max}, number(n.Width)
	switch {
	case n.Coding == wire.LEB128 && n.Signed:
		return act(ReadSvarint, int64Form)
	case n.Coding == wire.LEB128:
		return act(ReadVarint, uint64Form)
	case n.Signed && n.Swapped:
		return use(SignExtend, int64Form, bitsOf(n, in), width).within(r)
	case n.Signed && in != nil: // the bits above the field do no harm
		return use(SignExtend, int64Form, in.shifted, width).within(r)
	case n.Signed:
		return act(ReadSigned, int64Form, width).within(r)
	case n.Full() && n.Min == types.Int{}:
		return bitsOf(n, in)
	case in == nil && r.Inside(plan.Int64):
		return act(ReadRanged, int64Form, convert(integer(n.Min), int64Form), convert(integer(n.Max), int64Form)).within(r)
	}
	raw := f.hold("raw", bitsOf(n, in))
	shown := raw
	if n.Min != (types.Int{}) {
		shown = operate(types.Add, holding(r), convert(raw, holding(r)), convert(integer(n.Min), holding(r)))
	}
	tooLarge := compare(raw, types.Greater, integer(types.Unsigned(n.Span())))
	f.failNumberIf(in, tooLarge, at, problem{bitio.Range, "%d is outside " + literally(n.Stored.Name), []*Term{shown}})
	return shown.within(r)
}

// mapped returns the enum or the scaled number that an integer stands for. For any other type that is the integer.
func (f *function) mapped(t *types.Type, n, at *Term, in *runField) *Term {
	switch {
	case t.Kind == types.Enum && !t.Open:
		n = f.hold("number", n)
		f.failNumberIf(in, f.noMember(t, n), at, problem{bitio.Range, "%d is not a member of " + literally(t.Name), []*Term{n}})
	case t.Kind == types.Scaled && t.Decimal.Unit != 0:
		return use(ScaledValue, float64Form, scaleOf(t, false), convert(n, RawForm(t)))
	case t.Kind == types.Scaled:
		return operate(types.Add, float64Form, operate(types.Multiply, float64Form, toFloat(n), float(t.Step)), float(t.Offset))
	}
	return n
}

// noMember returns the condition that a number in an enum's range is none of its members.
func (b *builder) noMember(t *types.Type, n *Term) *Term {
	form := b.formOf(t)
	if n.Op == Literal {
		return truth(t.Member(n.Min) < 0)
	}
	return Not(use(Known, boolForm, convert(n, form)))
}

// readLength returns the number of units in a value, as a uint64. Use it once, at once.
func (f *function) readLength(length *plan.Length, unitBits int, s site) *Term {
	n, at := number(0), position()
	if length.Kind == types.Prefixed {
		at = f.local("at", at)
		n = f.hold("length", f.readScalar(length.Prefix))
		f.afterPrefix(s)
	} else if length.Count != nil {
		n = f.hold("length", f.need(length.Count))
	}
	f.failIf(compare(n, types.Less, number(0)), at, problem{bitio.Range, "the length %d is negative", []*Term{n}})
	n = convert(n, uint64Form)
	if length.Kind == types.ToEnd {
		return act(RestUnits, uint64Form, n, number(unitBits))
	}
	return n
}

func spanOf(count *Term, unitBits int) *Term {
	return act(SpanBits, countForm, count, number(unitBits)).within(counts)
}

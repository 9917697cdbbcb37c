package plan

import (
	"slices"

	"github.com/pktool/pktool/schema/types"
)

// Expr is a checked expression with what is known of its value. One that can have only one value is a constant.
type Expr struct {
	*types.Expr
	X, Y *Expr
	Args []*Expr

	Range // of an integer or a bool
	// Span is the bits of a field or a run that is measured or hashed, if it has places.
	Span *Span
	// MayBeAbsent says that it may have no value, or be null.
	MayBeAbsent bool
	// MayOverflow says that the result of this operation may not fit in 64 bits.
	MayOverflow bool
	// MayFail says that this operation, or one inside it, may be an error.
	MayFail bool
}

// Certain reports whether e always gives a value.
func (e *Expr) Certain() bool { return !e.MayBeAbsent && !e.MayFail }

// Operands returns the expressions directly inside e.
func (e *Expr) Operands() []*Expr {
	return slices.DeleteFunc(append([]*Expr{e.X, e.Y}, e.Args...), func(x *Expr) bool { return x == nil })
}

func (l *lowering) exprs(sources []*types.Expr) (lowered []*Expr) {
	for _, source := range sources {
		lowered = append(lowered, l.expr(source))
	}
	return lowered
}

// expr lowers an expression, and folds an integer that has only one value to a constant. It returns nil for nil.
func (l *lowering) expr(source *types.Expr) *Expr {
	e := l.unfolded(source)
	if e == nil || e.Op == types.Const || e.Class != types.IntClass || e.Min != e.Max || !e.Certain() {
		return e
	}
	constant := &types.Expr{Op: types.Const, Class: e.Class, Source: e.Source, Types: e.Types, Cost: e.Cost, Int: e.Min}
	return &Expr{Expr: constant, Range: e.Range}
}

// unfolded is expr for an operand of which more than the value matters, such as a field that is measured.
func (l *lowering) unfolded(source *types.Expr) *Expr {
	if source == nil {
		return nil
	}
	operand := l.expr
	if source.Op == types.Size || source.Op == types.Bits || source.Op == types.Offset || source.Op == types.Hash {
		operand = l.unfolded
	}
	e := &Expr{Expr: source, X: operand(source.X), Y: operand(source.Y), Range: AnyInt}
	for _, arg := range source.Args {
		e.Args = append(e.Args, operand(arg))
	}
	for _, inner := range e.Operands() {
		e.MayBeAbsent = e.MayBeAbsent || inner.MayBeAbsent
		e.MayFail = e.MayFail || inner.MayFail
	}
	if e.Class == types.BoolClass {
		e.Range = Truths
	}
	l.describe(e)
	return e
}

// describe narrows the range of e, and adds to what its operands say of absence and failure.
func (l *lowering) describe(e *Expr) {
	switch e.Op {
	case types.Const:
		e.Range = Range{e.Int, e.Int}
	case types.FieldRef:
		l.describeField(e)
	case types.Param:
		l.describeParam(e)
	case types.Default:
		e.Range = e.X.Union(e.Y.Range)
		e.MayBeAbsent = e.Y.MayBeAbsent
	case types.Choice:
		e.Range = e.Args[0].Union(e.Args[1].Range)
	case types.Present:
		e.MayBeAbsent = false
	case types.Convert:
		describeConversion(e)
	case types.Len:
		e.Range = counts
		e.MayBeAbsent = e.MayBeAbsent || len(e.X.Types) != 1
	case types.Size, types.Bits, types.Offset:
		e.Range = counts
		e.X.Span = l.span(e.X.Expr)
		e.MayBeAbsent = e.MayBeAbsent && e.Op == types.Offset
	case types.Hash:
		l.describeHash(e)
	case types.Function:
		describeFunction(e)
	case types.Not, types.And, types.Or, types.Run, types.ToFloat, types.Contains, types.Join:
	case types.Select, types.Index, types.Lookup, types.Meta, types.Absent, types.Item, types.Tag, types.Named,
		types.ByteAt, types.Pick, types.Sum, types.Any, types.All, types.Each:
		describeSearch(e)
	default:
		describeOperator(e)
	}
}

func (l *lowering) describeParam(e *Expr) {
	if e.Owner != l.Type || l.Params == nil {
		e.MayBeAbsent = true
		return
	}
	e.MayBeAbsent = l.Params[e.Slot].MayBeAbsent
	if e.Class == types.IntClass {
		e.Range = l.Params[e.Slot].Range
	}
}

func (l *lowering) describeField(e *Expr) {
	e.MayBeAbsent = e.Owner != l.Type || e.FromInput && !l.Job.Reads() || !slices.ContainsFunc(e.Fields, l.isThere)
	ranges := make([]Range, len(e.Fields))
	for i, f := range e.Fields {
		shape, value := f.Type.Shape, l.lets[f]
		ranges[i] = AnyInt
		switch {
		case f.Let && value == nil: // it waits, and is null until then
			e.MayBeAbsent = true
		case f.Let && !f.Typed:
			ranges[i] = value.Range
			e.MayBeAbsent = e.MayBeAbsent || value.MayBeAbsent
		case shape == nil || f.Type.Nullable || f.Recover || f.Deliver != nil:
			e.MayBeAbsent = true
			ranges[i] = rangeOfShapes(e.Types)
		case !e.FromInput || l.Job.Reads():
			ranges[i] = RangeOf(shape)
		}
	}
	if e.Class == types.IntClass {
		e.Range = union(ranges)
	}
}

// isThere reports whether a field of this struct has been passed on every way to the current statement.
func (l *lowering) isThere(f *types.Field) bool {
	return l.taken.Inside(l.outline.Around(f)) && f.Seq < l.seq && f.Omitted == nil && !f.Local
}

func union(ranges []Range) Range {
	if len(ranges) == 0 {
		return AnyInt
	}
	all := ranges[0]
	for _, r := range ranges[1:] {
		all = all.Union(r)
	}
	return all
}

func rangeOfShapes(shapes []*types.Type) Range {
	var ranges []Range
	for _, shape := range shapes {
		ranges = append(ranges, RangeOf(shape))
	}
	return union(ranges)
}

// describeSearch is for the operations that look for a value, and may not find it.
func describeSearch(e *Expr) {
	e.MayBeAbsent = true
	e.MayFail = e.MayFail || e.Op == types.Lookup || e.Op == types.Sum
	switch {
	case e.Class != types.IntClass:
	case e.Op == types.ByteAt:
		e.Range = Range{Max: types.Signed(255)}
	case e.Op == types.Pick:
		var ranges []Range
		for _, item := range e.Items {
			ranges = append(ranges, Range{item.Int, item.Int})
		}
		e.Range = union(ranges)
	case e.Op == types.Meta && (e.Text == "$index" || e.Text == "$channel" || e.Text == "$from"):
		e.Range = counts
	case e.Op == types.Select && !slices.ContainsFunc(e.Fields, isUntypedLet):
		e.Range = rangeOfShapes(e.Types)
	}
}

func isUntypedLet(f *types.Field) bool { return f.Let && !f.Typed }

func describeConversion(e *Expr) {
	from, to := e.X, e.Types[0]
	if from.Class == types.FloatClass {
		e.MayFail = true
	} else {
		e.Range = from.Range
	}
	if to.Kind == types.Integer && !e.Inside(RangeOf(to)) {
		e.Min, e.Max = types.WidthRange(to.Width, to.Signed)
	}
}

func (l *lowering) describeHash(e *Expr) {
	e.MayFail = true // on bits that end inside a byte
	if e.Class == types.IntClass {
		e.Min, e.Max = types.WidthRange(hashWidth(e.Expr), false)
	}
	for _, arg := range e.Args {
		arg.Span = l.span(arg.Expr)
	}
}

// hashWidth returns the most bits in the result of a hash that is an integer.
func hashWidth(e *types.Expr) int {
	switch e.Text {
	case "crc":
		return int(e.Items[0].Int.Int64())
	case "crc32", "crc32c", "fnv1a32", "xxh32":
		return 32
	case "bytesum":
		return 8 + 32
	}
	return 64
}

func describeFunction(e *Expr) {
	counting := e.Text == "bitlen" || e.Text == "popcount"
	switch e.Text {
	case "bitlen", "popcount":
		e.Range = Range{Max: types.Signed(64)}
	case "f32bits":
		e.Min, e.Max = types.WidthRange(32, false)
	case "f64bits":
		e.Min, e.Max = types.WidthRange(64, false)
	case "index", "lastindex", "count":
		e.Range = Range{types.Signed(-1), counts.Max}
	}
	e.MayFail = e.MayFail || !counting || !e.X.Natural()
}

func describeOperator(e *Expr) {
	if e.Op.Compares() {
		return
	}
	if e.Class == types.FloatClass {
		e.MayFail = e.MayFail || e.Op != types.Negate && e.Op != types.Minimum && e.Op != types.Maximum
		return
	}
	var y Range
	if e.Y != nil {
		y = e.Y.Range
	}
	result, exact := Bounds(e.Op, e.X.Range, y)
	byZero := (e.Op == types.Divide || e.Op == types.Remainder) && types.Int{}.Within(y.Min, y.Max)
	e.Range, e.MayOverflow = result, !exact
	e.MayFail = e.MayFail || !exact || byZero
}

package code

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// The language's integers run from -2^63 to 2^64-1. An operation is done in 64 bits where the ranges
// of its operands allow that, and else in a wide integer, whose result is checked.

var divisions = map[types.Op]Primitive{types.Divide: Quotient, types.Remainder: Modulus}

func arithmetic(e *types.Expr, args []*Term) value {
	x, y := args[0], integer(types.Int{})
	if len(args) > 1 {
		y = args[1]
	}
	divides := e.Op == types.Divide || e.Op == types.Remainder
	if x.Op == Literal && y.Op == Literal || divides && y.isFalse() {
		result, err := e.Op.OnInts(x.Min, y.Min)
		if err != nil {
			return value{integer(types.Int{}), failsWhen(always, err.Error(), e)}
		}
		return value{Term: integer(result)}
	}
	var guards []guard
	shifts := e.Op == types.ShiftLeft || e.Op == types.ShiftRight
	if shifts {
		guards = failsWhen(compare(y, types.Less, number(0)), "a negative shift", e)
		y = convert(y.within(plan.Range{Max: types.MaxInt}), uint64Form)
	} else if divides {
		guards = failsWhen(compare(y, types.Equal, number(0)), "division by zero", e)
	}
	r, exact := plan.Bounds(e.Op, x.Range, y.Range)
	form := workingForm(e.Op, r, x, y)
	if !exact {
		form = wideForm
	}
	operands := []*Term{convert(x, form), convert(y, form)}[:len(args)]
	if shifts && y.Op == Literal {
		operands[1] = clamped(y, between(0, 64))
	} else if shifts {
		operands[1] = y
	}
	result := operate(e.Op, form, operands...)
	if divides && y.Op != Literal && form.Kind != Wide {
		result = use(divisions[e.Op], form, operands...)
	}
	if !exact {
		return checked(result, r, e).after(guards)
	}
	return value{narrowedTo(result, r), guards}
}

// workingForm returns the form in which to do an operation whose results lie in a range.
func workingForm(op types.Op, result plan.Range, x, y *Term) *Form {
	switch op {
	case types.ShiftRight:
		return holding(x.Range)
	case types.Divide, types.Remainder, types.Minimum, types.Maximum:
		return holding(result.Union(x.Range).Union(y.Range))
	}
	if x.Form.Is(uint64Form) && result.Natural() {
		return uint64Form // which saves a conversion
	}
	return holding(result) // the low 64 bits of the others depend only on those of their operands
}

// narrowedTo returns a result that lies in a range, in 64 bits if those hold it.
func narrowedTo(result *Term, r plan.Range) *Term {
	if result.Form.Kind == Wide {
		return convert(result.within(r), holding(r))
	}
	return result.within(r)
}

// checked is narrowedTo for a wide result that may overflow.
func checked(result *Term, r plan.Range, e *types.Expr) value {
	return value{narrowedTo(result, r), failsWhen(use(WideOverflows, boolForm, result), "overflow", e)}
}

func toFloat(t *Term) *Term {
	if t.Form.IsInteger() && t.Form.Bits == 64 || t.Form.Kind == Wide {
		t = convert(t, holding(t.Range)) // a signed number converts faster
	}
	return convert(t, float64Form)
}

// conversion is u8(x), i16(x) and Kind(x).
func conversion(e *types.Expr, x *Term) value {
	v := value{Term: x}
	switch x.Form.Kind {
	case Float:
		v = checked(use(WideOfFloat, wideForm, x), plan.AnyInt, e)
	case Bool:
		v.Term = choose(x, number(1), number(0))
	}
	to := e.Types[0]
	whole := &Form{Kind: Integer, Bits: to.Width, Signed: to.Signed}
	r := plan.RangeOf(to)
	switch {
	case to.Kind != types.Integer || v.Inside(r):
	case v.Op == Literal:
		v.Term = integer(wrapped(v.Min, to.Width, to.Signed))
	case whole.Is(smallest(r)):
		v.Term = convert(v.Term, whole)
	case to.Signed:
		v.Term = use(SignExtend, int64Form, convert(v.Term, uint64Form), number(to.Width)).within(r)
	default:
		v.Term = masked(convert(v.Term, uint64Form), to.Max.Uint64())
	}
	return v
}

func masked(t *Term, mask uint64) *Term {
	most := integer(types.Unsigned(mask))
	if t.Op == Literal {
		return convert(integer(types.Unsigned(t.Min.Uint64()&mask)), t.Form)
	}
	return operate(types.BitAnd, t.Form, t, convert(most, t.Form)).within(plan.Range{Max: most.Max})
}

func floatArithmetic(e *types.Expr, args []*Term) value {
	x, y := args[0], args[len(args)-1]
	switch {
	case x.Op == Literal && y.Op == Literal || e.Op == types.Divide && y.Op == Literal && y.Float == 0:
		result, err := e.Op.OnFloats(x.Float, y.Float)
		if err != nil {
			return value{float(0), failsWhen(always, err.Error(), e)}
		}
		return value{Term: float(result)}
	case e.Op == types.Negate || e.Op == types.Minimum || e.Op == types.Maximum:
		return value{Term: operate(e.Op, float64Form, args...)}
	}
	v := value{Term: operate(e.Op, float64Form, args...)}
	if e.Op == types.Divide {
		v.guards = failsWhen(compare(y, types.Equal, float(0)), "division by zero", e)
	}
	if !isModerate(v.Term) {
		v.guards = append(v.guards, failsWhen(use(FloatOverflows, boolForm, v.Term, x, y), "overflow", e)...)
	}
	return v
}

// isModerate reports whether a float is far from overflowing, unless it comes from one that is infinite.
func isModerate(t *Term) bool { return exponentOf(t) < 1000 }

// exponentOf returns a power of two that no finite value of a float is above.
func exponentOf(t *Term) int {
	const unbounded = 1024
	switch {
	case t.Op == Literal && t.Float >= -1e30 && t.Float <= 1e30, t.Op == Convert && t.Args[0].Form.Kind != Float:
		return 100
	case t.Op == Convert && t.Args[0].Form.Bits == 32:
		return 128
	case t.Op != Operate:
		return unbounded
	}
	x, y := t.Args[0], t.Args[len(t.Args)-1]
	switch {
	case t.Operator == types.Multiply:
		return min(exponentOf(x)+exponentOf(y), unbounded)
	case t.Operator != types.Divide && len(t.Args) == 1:
		return exponentOf(x)
	case t.Operator != types.Divide:
		return max(exponentOf(x), exponentOf(y)) + 1
	case y.Op == Literal && (y.Float >= 1e-30 || y.Float <= -1e-30):
		return exponentOf(x) + 100
	}
	return unbounded
}

var functions = map[string]Primitive{"bitlen": BitLength, "popcount": OnesCount, "round": RoundToEven, "floor": Floor}

// function is one of the functions in wire.Functions.
func (s *scope) function(e *plan.Expr, args []*Term) value {
	x := args[0]
	switch e.Text {
	case "bitlen", "popcount":
		count := use(functions[e.Text], countForm, convert(x, uint64Form))
		return value{count.within(e.Range), failsWhen(compare(x, types.Less, number(0)), "a negative number", e.Expr)}
	case "round", "floor":
		if x.Form.Kind != Float {
			return value{Term: x}
		}
		whole := use(functions[e.Text], float64Form, x)
		return checked(use(WideOfFloat, wideForm, whole), plan.AnyInt, e.Expr)
	case "sqrt":
		return value{use(SquareRoot, float64Form, x), failsWhen(compare(x, types.Less, float(0)), "a negative number", e.Expr)}
	case "f16":
		return value{Term: toFloat(use(FloatOfHalf, float32Form, use(HalfOfFloat64, unsigned(16), x)))}
	case "f32":
		return value{Term: toFloat(convert(x, float32Form))}
	case "f32bits":
		if unwidened(x) == x {
			return value{Term: use(NarrowedBits, unsigned(32), x)}
		}
		return value{Term: floatBits(unwidened(x))}
	case "f64bits":
		return value{Term: floatBits(x)}
	case "f32frombits":
		single := use(Float32OfBits, float32Form, convert(x, unsigned(32)))
		return value{toFloat(single), failsWhen(outside(x, between(-1<<31, 1<<32-1)), "overflow", e.Expr)}
	case "f64frombits":
		return value{Term: use(Float64OfBits, float64Form, convert(x, uint64Form))}
	}
	return s.textFunction(e, args)
}

var searches = map[string]Primitive{"index": IndexOf, "lastindex": LastIndexOf, "count": Occurrences}

func (s *scope) textFunction(e *plan.Expr, args []*Term) value {
	x := args[0]
	switch {
	case e.Text == "text" && x.Form.Kind == Float:
		return value{Term: use(FloatText, stringForm, x)}
	case e.Text == "text":
		return value{Term: use(IntegerText, stringForm, convert(x, wideForm))}
	case e.Text == "number" && e.Class == types.FloatClass:
		return value{use(ParseFloat, float64Form, x), failsWhen(Not(use(IsFloat, boolForm, x)), "no number", e.Expr)}
	case e.Text == "number":
		n := use(ParseInteger, wideForm, x)
		return value{n, failsWhen(use(WideOverflows, boolForm, n), "no integer", e.Expr)}
	case e.Text == "slice":
		from, to := args[1], args[2]
		inside := and(compare(from, types.GreaterOrEqual, number(0)), compare(from, types.LessOrEqual, to))
		inside = and(inside, compare(to, types.LessOrEqual, x.length()))
		part := use(Slice, stringForm, x, convert(from, uint64Form), convert(to, uint64Form))
		return value{part, failsWhen(Not(inside), "no such bytes", e.Expr)}
	case searches[e.Text] != 0:
		return value{Term: use(searches[e.Text], countForm, args...).within(plan.Range{Min: types.Signed(-1), Max: counts.Max})}
	}
	return s.refuseExpr(e, "%s has no form in generated code", e.Source)
}

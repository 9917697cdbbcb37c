package code

import (
	"strings"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// This file builds conditions, and works out those that ranges decide.

func operate(op types.Op, result *Form, args ...*Term) *Term {
	return made(Term{Op: Operate, Operator: op, Form: result, Args: args})
}

func and(a, b *Term) *Term {
	switch {
	case a.isTrue() || b.isFalse() || a.same(b):
		return b
	case b.isTrue() || a.isFalse():
		return a
	}
	return operate(types.And, boolForm, a, b)
}

func or(a, b *Term) *Term {
	switch {
	case a.isFalse() || b.isTrue() || a.same(b):
		return b
	case b.isFalse() || a.isTrue():
		return a
	}
	return operate(types.Or, boolForm, a, b)
}

var (
	opposite = map[types.Op]types.Op{
		types.Equal: types.NotEqual, types.NotEqual: types.Equal, types.Less: types.GreaterOrEqual,
		types.GreaterOrEqual: types.Less, types.Greater: types.LessOrEqual, types.LessOrEqual: types.Greater,
	}
	mirrored = map[types.Op]types.Op{
		types.Equal: types.Equal, types.NotEqual: types.NotEqual, types.Less: types.Greater,
		types.Greater: types.Less, types.LessOrEqual: types.GreaterOrEqual, types.GreaterOrEqual: types.LessOrEqual,
	}
)

// Not returns the opposite of a condition.
func Not(t *Term) *Term {
	switch {
	case t.Op == Literal:
		return truth(t.isFalse())
	case t.Op != Operate:
	case t.Operator == types.Not:
		return t.Args[0]
	case t.Operator == types.Or && isComparison(t.Args[0]) && isComparison(t.Args[1]):
		return and(Not(t.Args[0]), Not(t.Args[1]))
	case t.Operator == types.Equal || t.Operator == types.NotEqual || t.Operator.Compares() && t.Args[0].Form.Kind != Float:
		return operate(opposite[t.Operator], boolForm, t.Args...)
	}
	return operate(types.Not, boolForm, t)
}

func isComparison(t *Term) bool { return t.Op == Operate && t.Operator.Compares() }

// choose returns a if a condition holds, and else b. Both may be evaluated.
func choose(condition, a, b *Term) *Term {
	switch {
	case condition.isTrue() || a.same(b):
		return a
	case condition.isFalse():
		return b
	case a.Form.Kind == Bool && a.Op == Literal:
		return or(and(condition, a), and(or(a, Not(condition)), b))
	case a.Form.Kind == Bool && b.isFalse():
		return and(condition, a)
	case a.Form.IsInteger():
		both := a.Union(b.Range)
		form := holding(both)
		return use(Choose, form, condition, convert(a, form), convert(b, form)).within(both)
	case unwidened(a) != a && unwidened(b) != b:
		return convert(choose(condition, unwidened(a), unwidened(b)), a.Form)
	}
	return use(Choose, a.Form, condition, a, convert(b, a.Form))
}

// compare returns a comparison of two numbers, bools or texts.
func compare(a *Term, op types.Op, b *Term) *Term {
	literals := a.Op == Literal && b.Op == Literal
	switch {
	case a.Form.IsInteger():
		return compareIntegers(a, op, b)
	case literals && a.Form.Kind == Float:
		return truth(op.HoldsForFloats(a.Float, b.Float))
	case literals && a.Form.Kind == String:
		return truth(op.Holds(strings.Compare(a.Text, b.Text)))
	case a.Form.Kind == Bool && b.Op == Literal:
		if b.isTrue() == (op == types.Equal) {
			return a
		}
		return Not(a)
	}
	return operate(op, boolForm, a, convert(b, a.Form))
}

func compareIntegers(a *Term, op types.Op, b *Term) *Term {
	switch {
	case a.Max.Compare(b.Min) < 0 || a.Min.Compare(b.Max) > 0 || a.Min == a.Max && b.Min == b.Max:
		return truth(op.Holds(a.Min.Compare(b.Min)))
	case a.Op == Literal:
		return compareIntegers(b, mirrored[op], a)
	case b.Min == a.Max && op.Holds(-1) == op.Holds(0), b.Max == a.Min && op.Holds(1) == op.Holds(0):
		return truth(op.Holds(0))
	case b.Op == Literal && a.Op == Convert && a.keepsValue():
		return compareIntegers(a.Args[0].within(a.Range), op, b)
	case b.Op == Literal || a.Form.Is(b.Form):
		return operate(op, boolForm, a, convert(b, a.Form))
	}
	form := holding(a.Union(b.Range))
	return operate(op, boolForm, convert(a, form), convert(b, form))
}

// differ returns the condition that two numbers or texts are not the same. Floats are compared by their bits.
func differ(a, b *Term) *Term {
	switch {
	case a.same(b):
		return never
	case a.Form.Kind != Float:
		return compare(a, types.NotEqual, b)
	case !a.Form.Is(b.Form):
		a, b = convert(a, float64Form), convert(b, float64Form)
	}
	return compare(floatBits(a), types.NotEqual, floatBits(b))
}

func floatBits(t *Term) *Term {
	if t.Form.Bits == 32 {
		return use(Float32Bits, unsigned(32), t)
	}
	return use(Float64Bits, uint64Form, t)
}

// outside returns the condition that an integer is not in a range.
func outside(t *Term, r plan.Range) *Term {
	return or(compare(t, types.Less, integer(r.Min)), compare(t, types.Greater, integer(r.Max)))
}

func between(low, high int64) plan.Range {
	return plan.Range{Min: types.Signed(low), Max: types.Signed(high)}
}

// clamped returns the nearest number to t in a range.
func clamped(t *Term, r plan.Range) *Term {
	nearest := plan.Range{Min: t.Min.Clamp(r.Min, r.Max), Max: t.Max.Clamp(r.Min, r.Max)}
	if nearest.Min == nearest.Max {
		return integer(nearest.Min)
	}
	if nearest.Min != t.Min {
		t = extreme(types.Maximum, t, convert(integer(nearest.Min), t.Form))
	}
	if nearest.Max != t.Max {
		t = extreme(types.Minimum, t, convert(integer(nearest.Max), t.Form))
	}
	return t
}

// extreme returns the lesser or the greater of two integers of one form.
func extreme(op types.Op, a, b *Term) *Term {
	r, _ := plan.Bounds(op, a.Range, b.Range)
	return operate(op, a.Form, a, b).within(r)
}

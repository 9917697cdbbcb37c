package compat

import (
	"math"
	"slices"

	"github.com/pktool/pktool/schema/types"
)

// interval bounds the finite values of a number. It means nothing for other classes.
type interval struct{ low, high float64 }

var anyNumber = interval{-math.MaxFloat64, math.MaxFloat64}

func (a interval) magnitude() float64 { return max(-a.low, a.high) }

// corners returns the bounds of an operation that is monotonic in each operand.
func corners(a, b interval, op func(x, y float64) float64) interval {
	values := []float64{op(a.low, b.low), op(a.low, b.high), op(a.high, b.low), op(a.high, b.high)}
	return interval{slices.Min(values), slices.Max(values)}
}

// mayFail reports whether an expression, in the statement with that Seq, is not sure to have a value in every message.
func (c *comparison) mayFail(e *types.Expr, seq int) bool {
	_, sure := c.evaluate(e, seq, false)
	return !sure
}

// evaluate bounds an expression's value, and reports whether it is sure to have one. If optional, being absent is no failure.
func (c *comparison) evaluate(e *types.Expr, seq int, optional bool) (bounds interval, sure bool) {
	switch e.Op {
	case types.Const:
		value := e.Float
		if e.Class != types.FloatClass {
			value = e.Int.Float64()
		}
		return interval{value, value}, true
	case types.FieldRef:
		return c.boundsOf(e), optional || alwaysThere(e, e.Owner.Body, e.Slot, seq)
	case types.Select:
		_, sure = c.evaluate(e.X, seq, optional)
		inStruct := len(e.X.Types) == 1 && alwaysThere(e, e.X.Types[0].Body, e.Fields[0].Slot, -1)
		return c.boundsOf(e), sure && (optional || inStruct)
	case types.Lookup: // an entry that was lost is an error even before ??
		return anyNumber, false
	case types.Default:
		x, xSure := c.evaluate(e.X, seq, true)
		y, ySure := c.evaluate(e.Y, seq, optional)
		return interval{min(x.low, y.low), max(x.high, y.high)}, xSure && ySure
	case types.Choice:
		x, xSure := c.evaluate(e.Args[0], seq, false)
		y, ySure := c.evaluate(e.Args[1], seq, false)
		return interval{min(x.low, y.low), max(x.high, y.high)}, xSure && ySure && !c.mayFail(e.X, seq)
	case types.Present:
		_, sure = c.evaluate(e.X, seq, true)
		return interval{0, 1}, sure
	case types.Size, types.Bits, types.Offset:
		return interval{0, 1 << 32}, e.X.Op == types.Run || !c.mayFail(e.X, seq)
	case types.Len:
		return interval{0, 1 << 32}, len(e.X.Types) <= 1 && !c.mayFail(e.X, seq)
	case types.Tag:
		return c.boundsOf(e), len(e.X.Types) == 1 && !c.mayFail(e.X, seq)
	case types.Convert:
		return c.boundsOf(e), e.Types[0].Kind == types.Integer && e.X.Class != types.FloatClass && !c.mayFail(e.X, seq)
	case types.ToFloat, types.Not:
		return c.evaluate(e.X, seq, false)
	case types.And, types.Or, types.Contains,
		types.Equal, types.NotEqual, types.Less, types.LessOrEqual, types.Greater, types.GreaterOrEqual:
		return interval{0, 1}, !c.mayFail(e.X, seq) && !c.mayFail(e.Y, seq)
	}
	return c.arithmetic(e, seq)
}

func (c *comparison) arithmetic(e *types.Expr, seq int) (bounds interval, sure bool) {
	if e.X == nil {
		return anyNumber, false
	}
	x, sure := c.evaluate(e.X, seq, false)
	var y interval
	if sure && e.Y != nil {
		y, sure = c.evaluate(e.Y, seq, false)
	}
	if sure {
		bounds, sure = operate(e.Op, x, y)
	}
	limit := 1e300 // the limits leave room for the rounding in the bounds
	if e.Class == types.IntClass {
		bounds, limit = interval{math.Floor(bounds.low), math.Ceil(bounds.high)}, 1<<62
	}
	// These give one of their operands, or a part of one.
	cannotOverflow := e.Op == types.Minimum || e.Op == types.Maximum || e.Op == types.ShiftRight
	if !sure || !cannotOverflow && !(bounds.magnitude() <= limit) {
		return anyNumber, false
	}
	return bounds, true
}

// operate bounds the result of an operation, and reports whether it is defined for all the operands.
func operate(op types.Op, x, y interval) (bounds interval, defined bool) {
	switch op {
	case types.Negate, types.Complement:
		return interval{-x.high - 1, -x.low}, true
	case types.Add:
		return interval{x.low + y.low, x.high + y.high}, true
	case types.Subtract:
		return interval{x.low - y.high, x.high - y.low}, true
	case types.Multiply:
		return corners(x, y, func(a, b float64) float64 { return a * b }), true
	case types.Divide:
		return corners(x, y, func(a, b float64) float64 { return a / b }), y.low > 0 || y.high < 0
	case types.Remainder:
		return interval{max(min(x.low, 0), -y.magnitude()), y.magnitude()}, y.low > 0 || y.high < 0
	case types.ShiftLeft:
		return corners(x, y, func(a, b float64) float64 { return a * math.Exp2(b) }), y.low >= 0 && y.high < 64
	case types.ShiftRight:
		return corners(x, y, func(a, b float64) float64 { return a / math.Exp2(b) }), y.low >= 0 && y.high < 64
	case types.Minimum:
		return corners(x, y, math.Min), true
	case types.Maximum:
		return corners(x, y, math.Max), true
	case types.BitAnd, types.BitOr, types.BitXor, types.BitClear:
		if op == types.BitAnd && y.low >= 0 {
			return interval{0, y.high}, true
		}
		most := 2*max(x.magnitude(), y.magnitude()) + 1
		if x.low >= 0 && y.low >= 0 {
			return interval{0, most}, true
		}
		return interval{-most, most}, true
	}
	return anyNumber, false
}

// boundsOf bounds an expression by its type or, if it names a let without one, by that let's value.
func (c *comparison) boundsOf(e *types.Expr) interval {
	untyped := func(f *types.Field) bool { return f.Let && !f.Typed }
	if len(e.Fields) == 1 && untyped(e.Fields[0]) {
		f := e.Fields[0]
		if _, known := c.bounds[f]; !known {
			c.bounds[f] = anyNumber // while it is being worked out, since a let may read its own $previous
			c.bounds[f], _ = c.evaluate(f.Value, f.Seq, true)
		}
		return c.bounds[f]
	}
	if len(e.Types) != 1 || slices.ContainsFunc(e.Fields, untyped) {
		return anyNumber
	}
	t := e.Types[0]
	switch {
	case t.Class() == types.IntClass || t.Kind == types.Union:
		return interval{t.Min.Float64(), t.Max.Float64()}
	case t.Kind == types.Scaled:
		raw := interval{t.Elem.Shape.Min.Float64(), t.Elem.Shape.Max.Float64()}
		most := 2 * (raw.magnitude()*math.Abs(t.Step) + math.Abs(t.Offset))
		return interval{-most, most}
	case t.FloatWidth() == 16 || t.FloatWidth() == 32:
		return interval{-math.MaxFloat32, math.MaxFloat32}
	}
	return anyNumber
}

// alwaysThere reports whether every path through a body, or every path to the statement with that Seq,
// gives the slot a value.
func alwaysThere(e *types.Expr, body []*types.Stmt, slot, seq int) bool {
	mayLack := func(f *types.Field) bool {
		return f.Type.Nullable || f.Omitted != nil || f.Recover || f.Let && f.Value.Uses(types.Default, types.Choice, types.Meta)
	}
	return !slices.ContainsFunc(e.Fields, mayLack) && defines(body, slot, seq)
}

// defines reports whether a body declares the slot on every path, or on the path to the statement with that Seq.
func defines(body []*types.Stmt, slot, seq int) bool {
	for _, s := range body {
		if s.Field != nil && s.Field.Slot == slot {
			return true
		}
		inAll := s.Arms != nil
		for _, arm := range s.Arms {
			inArm, reaches := defines(arm.Body, slot, seq), false
			types.Walk(arm.Body, func(inner *types.Stmt) { reaches = reaches || inner.Seq == seq })
			if reaches {
				return inArm
			}
			inAll = inAll && inArm
		}
		if inAll {
			return true
		}
	}
	return false
}

package bytecode

import (
	"math"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// isCondition reports whether e is assembled as jumps.
func isCondition(e *plan.Expr) bool {
	return e.Op == types.Not || e.Op == types.And || e.Op == types.Or || e.Op.Compares() && isNumber(e.X.Class)
}

// branch assembles a bool. The code jumps to a label if its value is when, and to absent if it has none.
func (a *assembly) branch(e *plan.Expr, when bool, to, absent *label) {
	a.cost.Steps++
	switch {
	case !isCondition(e):
		a.jumpIfWithin(a.number(e, absent), math.MaxUint64, plan.Range{}, !when, to)
	case e.Op == types.Not:
		a.branch(e.X, !when, to, absent)
	case e.Op == types.And && !when, e.Op == types.Or && when:
		a.branch(e.X, when, to, absent)
		a.branch(e.Y, when, to, absent)
	case e.Op == types.And, e.Op == types.Or:
		decided := &label{}
		a.branch(e.X, !when, decided, absent)
		a.branch(e.Y, when, to, absent)
		a.land(decided)
	case e.X.Class == types.FloatClass:
		x := a.number(e.X, absent)
		y := a.number(e.Y, absent)
		a.jump(Instruction{Op: JumpIfFloats, X: x.Operand, Y: y.Operand, When: when, Site: &Site{Expr: e.Expr}}, to)
	case e.Y.Op == types.Const:
		a.compareToConstant(e, when, to, absent)
	default:
		x := a.number(e.X, absent)
		a.compare(x, e.Op, a.number(e.Y, absent), when, to)
	}
}

// compareToConstant uses that each comparison is, or is the opposite of, lying in a range.
func (a *assembly) compareToConstant(e *plan.Expr, when bool, to, absent *label) {
	left, mask := e.X, uint64(math.MaxUint64)
	if left.Op == types.BitAnd && left.Y.Op == types.Const && left.Y.Natural() {
		left, mask = left.X, left.Y.Int.Uint64()
		a.cost.Steps += 2
	}
	x := a.number(left, absent)
	if left != e.X {
		x.Range = e.X.Range
	}
	inside := plan.Range{Min: e.Y.Int, Max: e.Y.Int}
	switch e.Op {
	case types.LessOrEqual, types.Greater:
		inside.Min = types.MinInt
	case types.GreaterOrEqual, types.Less:
		inside.Max = types.MaxInt
	}
	opposite := e.Op == types.NotEqual || e.Op == types.Greater || e.Op == types.Less
	a.jumpIfWithin(x, mask, inside, when != opposite, to)
}

// jumpIfWithin jumps if it is when that x & mask, which has the range of x, lies in a range.
func (a *assembly) jumpIfWithin(x number, mask uint64, r plan.Range, when bool, to *label) {
	never := r.Max.Compare(x.Min) < 0 || r.Min.Compare(x.Max) > 0
	if never || x.Inside(r) {
		if never != when {
			a.jump(Instruction{Op: Jump}, to)
		}
		return
	}
	low := r.Min.Clamp(x.Min, x.Max).Uint64()
	high := r.Max.Clamp(x.Min, x.Max).Uint64()
	if !when { // as numbers wrap, the rest is a range too
		low, high = high+1, low-1
	}
	a.jump(Instruction{Op: JumpIfWithin, X: x.Operand, Mask: mask, Y: constant(low), Span: high - low}, to)
}

func (a *assembly) jumpIfZero(x Operand, to *label) {
	a.jump(Instruction{Op: JumpIfWithin, X: x, Mask: math.MaxUint64, Y: constant(0)}, to)
}

func (a *assembly) compare(x number, op types.Op, y number, when bool, to *label) {
	if !x.Natural() || !y.Natural() { // turning the sign bit makes unsigned order serve
		x, y = a.within64(x), a.within64(y)
		x.Plus += 1 << 63
		y.Plus += 1 << 63
	}
	in := Instruction{Op: JumpIfLess, X: x.Operand, Y: y.Operand, When: when}
	if op == types.Greater || op == types.LessOrEqual {
		in.X, in.Y = in.Y, in.X
	}
	if op == types.Equal || op == types.NotEqual {
		in.Op = JumpIfEqual
	}
	if op == types.NotEqual || op == types.LessOrEqual || op == types.GreaterOrEqual {
		in.When = !when
	}
	a.jump(in, to)
}

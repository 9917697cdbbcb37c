package bytecode

import (
	"math"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// number is an operand, with its range if it is an integer or a bool.
type number struct {
	Operand
	plan.Range
}

func (n number) isConstant() bool { return n.Register == Zero }

func isNumber(class types.Class) bool { return class != types.NodeClass && class != types.TextClass }

// registerRange returns the part of a range that a register holds. Code gives up on a value outside it.
func registerRange(r plan.Range) plan.Range {
	if !r.Natural() {
		r.Max = r.Max.Clamp(plan.Int64.Min, plan.Int64.Max)
	}
	return r
}

// number assembles an expression whose value is an integer, a bool or a float. The code jumps to absent if there is none.
func (a *assembly) number(e *plan.Expr, absent *label) number {
	a.cost.Steps++
	if result, ok := a.compiled(e, absent); ok {
		return number{result, registerRange(e.Range)}
	}
	a.share(e.Expr)
	a.unsupportedIf(a.job == plan.Write && e.Uses(types.Size, types.Bits, types.Offset, types.Hash))
	to := a.register()
	site := &Site{Expr: e.Expr, Range: registerRange(e.Range), Depth: len(a.scopes)}
	a.jump(Instruction{Op: Evaluate, To: to, Site: site}, absent)
	return number{Operand{Register: to}, registerRange(e.Range)}
}

// compiled reports false, having assembled nothing, for what is left to the interpreter.
func (a *assembly) compiled(e *plan.Expr, absent *label) (result Operand, ok bool) {
	op := e.Op
	switch {
	case op == types.Const && e.Class == types.FloatClass:
		return constant(math.Float64bits(e.Float)), true
	case op == types.Const:
		return constant(e.Int.Uint64()), true
	case op == types.Absent:
		a.jump(Instruction{Op: Jump}, absent)
		return constant(0), true
	case op == types.FieldRef || op == types.Select:
		return a.reference(e, absent)
	case op == types.Param:
		return a.param(e, absent)
	case op == types.Len || op == types.Tag:
		return a.inspect(e, e.X, absent)
	case op == types.Present:
		return a.presence(e)
	case op == types.Size || op == types.Bits:
		return a.measured(e)
	case op == types.Hash:
		return a.hash(e, absent)
	case op == types.Default && !a.mayBeLost(e.X):
		missing := &label{}
		left := func() number { return a.number(e.X, missing) }
		right := func() number { return a.number(e.Y, absent) }
		return a.oneOf(e, missing, left, right), true
	case op == types.Choice:
		fails := &label{}
		a.branch(e.X, false, fails, absent)
		then := func() number { return a.number(e.Args[0], absent) }
		otherwise := func() number { return a.number(e.Args[1], absent) }
		return a.oneOf(e, fails, then, otherwise), true
	case isCondition(e):
		fails := &label{}
		a.branch(e, false, fails, absent)
		return a.oneOf(e, fails, func() number { return truth(true) }, func() number { return truth(false) }), true
	case op == types.ToFloat:
		x := a.number(e.X, absent)
		return a.compute(Instruction{Op: ToFloat, X: x.Operand, Site: &Site{XRange: x.Range}}), true
	case op == types.Convert && e.X.Class != types.FloatClass:
		return a.convert(e, a.number(e.X, absent)), true
	case op == types.Function:
		return a.function(e, absent)
	case isArithmetic(op):
		return a.arithmetic(e, absent), true
	}
	return Operand{}, false
}

func isArithmetic(op types.Op) bool { return op >= types.Negate && op <= types.Maximum }

func truth(holds bool) number { return number{constant(types.Truth(holds).Uint64()), plan.Truths} }

// compute emits an instruction, and returns its result.
func (a *assembly) compute(in Instruction) Operand {
	in.To = a.register()
	a.emit(in)
	return Operand{Register: in.To}
}

// assign sets a register. In a reader, a constant is a lane of no bits, so that the run goes on.
func (a *assembly) assign(to Register, from Operand) {
	if from.Register != Zero || a.job == plan.Write {
		a.emit(Instruction{Op: Move, To: to, X: from})
		return
	}
	run := a.openRun()
	run.Held = append(run.Held, Lane{To: to, Add: from.Plus})
}

// moveInto sets a register that holds a range.
func (a *assembly) moveInto(to Register, r plan.Range, from number) {
	if !r.Natural() {
		from = a.within64(from)
	}
	a.assign(to, from.Operand)
}

// within64 gives up unless a number fits in an i64.
func (a *assembly) within64(n number) number { return a.limit(n, plan.Int64) }

// limit gives up unless a number lies in a range.
func (a *assembly) limit(n number, r plan.Range) number {
	if n.Inside(r) {
		return n
	}
	a.jumpIfWithin(n, math.MaxUint64, r, false, nil)
	return number{n.Operand, plan.Range{Min: n.Min.Clamp(r.Min, r.Max), Max: n.Max.Clamp(r.Min, r.Max)}}
}

// oneOf returns the first number, or the second where the code has jumped to a label.
func (a *assembly) oneOf(e *plan.Expr, fails *label, first, second func() number) Operand {
	to := a.register()
	move := func(value func() number) func() {
		return func() {
			if e.Class == types.FloatClass {
				a.assign(to, value().Operand)
			} else {
				a.moveInto(to, e.Range, value())
			}
		}
	}
	a.either(fails, move(first), move(second))
	return Operand{Register: to}
}

// mayBeLost reports whether e may lack a value because a table has lost an entry, which only the interpreter can tell.
func (a *assembly) mayBeLost(e *plan.Expr) (lost bool) {
	e.Walk(func(x *types.Expr) bool {
		_, inRegister := a.paramOf(x)
		lost = lost || x.Op == types.Lookup || x.Op == types.Param && !inRegister
		return !lost
	})
	return lost
}

func (a *assembly) paramOf(e *types.Expr) (p param, inRegister bool) {
	s := a.scopeOf(e.Owner)
	if s != nil && e.Op == types.Param {
		p, inRegister = s.params[e.Slot]
	}
	return p, inRegister
}

func (a *assembly) param(e *plan.Expr, absent *label) (Operand, bool) {
	p, inRegister := a.paramOf(e.Expr)
	if !inRegister || p.isNode {
		return Operand{}, false
	}
	if p.presence != Spare {
		a.jumpIfZero(Operand{Register: p.presence}, absent)
	}
	if e.Class == types.IntClass && !e.Natural() {
		return a.within64(p.number).Operand, true
	}
	return p.Operand, true
}

func (a *assembly) convert(e *plan.Expr, x number) Operand {
	to := e.Types[0]
	unused := constant(uint64(64 - to.Width))
	switch {
	case to.Kind != types.Integer || x.Inside(plan.RangeOf(to)):
		return x.Operand
	case to.Signed:
		top := a.compute(Instruction{Op: ShiftLeft, X: x.Operand, Y: unused})
		return a.compute(Instruction{Op: ShiftRightSigned, X: top, Y: unused})
	}
	return a.compute(Instruction{Op: And, X: x.Operand, Y: constant(to.Max.Uint64())})
}

func (a *assembly) function(e *plan.Expr, absent *label) (Operand, bool) {
	function := wire.FunctionOf(e.Expr)
	if !isNumber(function.From) || function.From != e.X.Class || len(function.More) > 0 {
		return Operand{}, false
	}
	x := a.number(e.X, absent)
	site := &Site{Function: function, XRange: x.Range, Range: registerRange(e.Range)}
	return a.compute(Instruction{Op: Apply, X: x.Operand, Site: site}), true
}

// wrapping holds the operations whose low 64 bits are right whatever the signs of their operands.
var wrapping = map[types.Op]Op{
	types.Add: Add, types.Subtract: Subtract, types.Multiply: Multiply, types.ShiftLeft: ShiftLeft,
	types.BitAnd: And, types.BitOr: Or, types.BitXor: Xor,
}

func (a *assembly) arithmetic(e *plan.Expr, absent *label) Operand {
	x := a.number(e.X, absent)
	y := number{Operand: constant(0)}
	if e.Y != nil {
		y = a.number(e.Y, absent)
	}
	in := Instruction{X: x.Operand, Y: y.Operand}
	exact := !e.MayOverflow && registerRange(e.Range) == e.Range
	natural := x.Natural() && y.Natural()
	op, wraps := wrapping[e.Op]
	switch {
	case e.Class == types.FloatClass:
		in.Op, in.Site = OnFloats, &Site{Expr: e.Expr}
	case exact && e.Op == types.Add && y.isConstant():
		return Operand{x.Register, x.Plus + y.Plus}
	case exact && e.Op == types.Subtract && y.isConstant():
		return Operand{x.Register, x.Plus - y.Plus}
	case exact && (e.Op == types.ShiftLeft || e.Op == types.ShiftRight) && y.Operand == constant(0):
		return x.Operand
	case exact && e.Op == types.Negate:
		in.Op, in.X, in.Y = Subtract, y.Operand, x.Operand
	case exact && e.Op == types.Complement:
		in.Op, in.Y = Xor, constant(math.MaxUint64)
	case exact && wraps:
		in.Op = op
	case e.Op == types.ShiftRight && natural:
		in.Op = ShiftRight
	case e.Op == types.Divide && natural:
		in.Op = Divide
	case e.Op == types.Remainder && natural:
		in.Op = Remainder
	default:
		in.Op = Checked
		in.Site = &Site{Expr: e.Expr, XRange: x.Range, YRange: y.Range, Range: registerRange(e.Range)}
	}
	return a.compute(in)
}

package bytecode

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// isAlwaysInteger reports whether every value of t is an integer or a bool that a register holds.
func isAlwaysInteger(t *types.Type) bool {
	return isInteger(t.Shape) && !t.Nullable && registerRange(plan.RangeOf(t.Shape)) == plan.RangeOf(t.Shape)
}

// integer reads a value that is always an integer into its node, if it has one, and into a register.
// A struct that stands for an integer, such as a packed one, passes that on without a node.
func (r *reader) integer(v plan.Value, into target, to Register) {
	call, isCall := v.(*plan.Call)
	mapped, isMapped := v.(*plan.Mapped)
	t := v.Type()
	switch {
	case to == Spare:
		r.value(v, into)
	case isScalar(v):
		r.scalarInto(v, into, to)
	case isCall && call.Callee.Inline >= 0 && r.inlines(call):
		into.value = to
		r.call(call, into, Operand{})
	case isMapped && t.Open && isAlwaysInteger(t.Elem):
		r.integer(mapped.Integer, into, to)
		r.set(into, t, Operand{Register: to})
	default:
		r.withNode(into, func(into target) {
			r.value(v, into)
			r.loadInteger(to, into.node, t.Shape)
		})
	}
}

// loadInteger puts the integer in a node in a register.
func (a *assembly) loadInteger(to Register, node Operand, shape *types.Type) {
	site := &Site{Expr: &types.Expr{Op: types.FieldRef, Class: shape.Class()}, Range: registerRange(plan.RangeOf(shape))}
	a.emit(Instruction{Op: Inspect, To: to, X: node, Meta: shapeMeta(shape), Site: site})
}

// part reads a length or a tag.
func (r *reader) part(f *types.Field, v plan.Value, kept bool) number {
	shape := v.Type().Shape
	to := r.register()
	if isScalar(v) {
		r.scalar(v, r.leafMeta(f, shape, kept), to)
	} else {
		r.unsupportedIf(!isAlwaysInteger(v.Type()))
		into := r.open(f, kept)
		r.integer(v, into, to)
		r.close(into)
	}
	return number{Operand{Register: to}, plan.RangeOf(shape)}
}

// peek reads a number, and goes back to where it began.
func (r *reader) peek(v *plan.Layer, into target) {
	if !isScalar(v.Inner) || r.TwoOrders {
		r.fill(v, into)
		return
	}
	begin := r.register()
	r.markPosition(begin)
	r.cost.Steps += 4
	r.scalarInto(v.Inner, into, Spare)
	r.emit(Instruction{Op: Rewind, X: Operand{Register: begin}})
}

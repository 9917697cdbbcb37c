package bytecode

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// variableOf returns the variable that e names, or nil if e is no field of a struct in this program.
func (a *assembly) variableOf(e *plan.Expr) (*scope, *variable) {
	s := a.scopeOf(e.Owner)
	if e.Op != types.FieldRef || s == nil {
		return nil, nil
	}
	return s, s.variable(e.Slot)
}

// inRegister returns the variable that e names, if its value can be in a register.
func (a *assembly) inRegister(e *plan.Expr) *variable {
	s, v := a.variableOf(e)
	if v == nil || a.isInput(e) {
		return nil
	}
	otherClass := func(t *types.Type) bool { return t.Class() != e.Class }
	if !isNumber(e.Class) || slices.ContainsFunc(e.Types, otherClass) || v.large && !e.Natural() {
		a.requireNode(s, v)
	}
	if v.needs.node {
		return nil
	}
	a.require(&v.needs.value)
	if e.MayBeAbsent {
		a.require(&v.needs.presence)
	}
	return v
}

// reference assembles a field, or a selection from one, that is a number.
func (a *assembly) reference(e *plan.Expr, absent *label) (Operand, bool) {
	n := a.computedInput(e)
	if n != nil && e.Class != types.FloatClass {
		return a.within64(*n).Operand, true
	}
	v := a.inRegister(e)
	if v == nil {
		return a.inspect(e, e, absent)
	}
	if e.MayBeAbsent {
		a.jumpIfZero(Operand{Register: v.presence}, absent)
	}
	return Operand{Register: v.value}, true
}

func (a *assembly) presence(e *plan.Expr) (Operand, bool) {
	p, ok := a.paramOf(e.X.Expr)
	if ok && p.presence != Spare {
		return Operand{Register: p.presence}, true
	}
	v := a.inRegister(e.X)
	if v != nil && e.X.MayBeAbsent {
		return Operand{Register: v.presence}, true
	}
	if v != nil {
		return constant(1), true
	}
	if !a.hasNode(e.X) {
		return Operand{}, false
	}
	absent := &label{}
	there := func() number {
		holds, _ := a.inspect(e, e.X, absent)
		return number{holds, plan.Truths}
	}
	return a.oneOf(e, absent, there, func() number { return truth(false) }), true
}

// inspect assembles what e asks of the node that a path leads to.
func (a *assembly) inspect(e, path *plan.Expr, absent *label) (Operand, bool) {
	if !a.hasNode(path) {
		return Operand{}, false
	}
	if a.job == plan.Write && !a.sameInInput(e, path) {
		a.unsupported = true
	}
	node := a.node(path, absent)
	to := a.register()
	in := Instruction{Op: Inspect, To: to, X: node, Meta: neverUsual, Site: &Site{Expr: e.Expr, Range: registerRange(e.Range)}}
	isOneInteger := len(e.Types) == 1 && isInteger(e.Types[0]) && e.Types[0].Class() == e.Class
	if e == path && isOneInteger && plan.RangeOf(e.Types[0]).Inside(in.Range) {
		in.Meta = shapeMeta(e.Types[0])
	}
	a.jump(in, absent)
	return Operand{Register: to}, true
}

// hasNode reports whether e is a field of a struct in this program, a parameter that is given one, or a selection from one.
func (a *assembly) hasNode(e *plan.Expr) bool {
	for e.Op == types.Select {
		e = e.X
	}
	p, inRegister := a.paramOf(e.Expr)
	return e.Op == types.FieldRef && a.scopeOf(e.Owner) != nil || inRegister && p.isNode
}

func (a *assembly) node(e *plan.Expr, absent *label) Operand {
	if e.Op == types.Select && e.Owner != nil { // the struct stands for the field
		return a.node(e.X, absent)
	}
	if e.Op == types.Select {
		parent := a.node(e.X, absent)
		to := a.register()
		a.jump(childOf(parent, e.Expr, to), absent)
		return Operand{Register: to}
	}
	if p, inRegister := a.paramOf(e.Expr); inRegister {
		return p.Operand
	}
	s, v := a.variableOf(e)
	if a.isInput(e) {
		return a.inputNode(s, e, absent)
	}
	a.requireNode(s, v)
	if e.MayBeAbsent {
		a.jumpIfZero(Operand{Register: v.node}, absent)
	}
	return v.nodeIndex()
}

// childOf returns the instruction for a selection.
func childOf(parent Operand, e *types.Expr, to Register) Instruction {
	in := Instruction{Op: Child, To: to, X: parent, Meta: neverUsual, Site: &Site{Expr: e}}
	if len(e.Fields) == 1 {
		in.Meta = uint64(e.Fields[0].ID)
	}
	return in
}

// defineValue notes that the register of a variable has been given a field's node bits, of a shape and a range.
func (a *assembly) defineValue(v *variable, shape *types.Type, r plan.Range) {
	v.large = v.large || r.Natural() && !r.Inside(plan.Int64)
	width := shape.FloatWidth()
	if v.value != Spare && width != 0 && width != 64 {
		a.emit(Instruction{Op: Widen, To: v.value, X: Operand{Register: v.value}, Site: &Site{Type: shape}})
	}
	if v.presence != Spare {
		a.assign(v.presence, constant(1))
	}
}

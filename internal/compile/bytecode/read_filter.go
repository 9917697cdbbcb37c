package bytecode

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// Filter says that only the items of a list that meet a condition are wanted.
type Filter struct {
	Condition *types.Expr // of a query
	Subject   int         // the slot of its Item that is the list's
}

// filteredItem reads an item without nodes, tests it, and reads it again with nodes if it is wanted.
// It reports false, having assembled nothing, if the list's filter is more than a test of the item's own numbers.
func (r *reader) filteredItem(f *types.Field, item plan.Value) bool {
	filter, filtered := r.Filters[f]
	call, isCall := item.(*plan.Call)
	if !filtered || !isCall || r.whole || !isTestable(call.Callee) || len(call.Args) > 0 && r.needsOf(call.Callee).passed {
		return false
	}
	condition := ownCondition(filter.Condition, filter.Subject, call.Callee)
	if condition == nil || !r.inlines(call) || r.needsOf(call.Callee).hasNodes {
		return false
	}
	begin := r.register()
	unwanted := &label{}
	r.markPosition(begin)
	r.within(call, func(s *scope) {
		r.structure(s, target{}, Operand{})
		r.queryBranch(condition, call.Callee, unwanted)
	})
	r.either(unwanted, func() {
		r.emit(Instruction{Op: Rewind, X: Operand{Register: begin}})
		r.child(f, item, true)
	}, nil)
	return true
}

// isTestable reports whether t is a struct that can be read twice to the same effect.
func isTestable(t *types.Type) bool {
	const effects = types.UsesTables | types.UsesBaseline | types.HasVariants | types.Delivers | types.LooksBack
	return t.Kind == types.Struct && t.Inline < 0 && !t.Has(effects)
}

// ownCondition returns a query's condition as one that a struct could have in a check, or nil.
// It takes logic on comparisons of the struct's own numbers with constants, none of which can fail.
func ownCondition(e *types.Expr, subject int, t *types.Type) *types.Expr {
	own := *e
	switch {
	case e.Op == types.Const && isNumber(e.Class):
		return e
	case e.Op == types.Select && e.X.Op == types.Item && e.X.Slot == subject && len(e.Fields) == 1 && isNumber(e.Class):
		f := e.Fields[0]
		if !slices.Contains(t.Fields, f) || f.Type.Class() != e.Class || f.Local {
			return nil
		}
		own.Op = types.FieldRef
		own.Owner = t
		own.Slot = f.Slot
		own.X = nil
		return &own
	case e.Op == types.Not:
		own.X = ownCondition(e.X, subject, t)
		if own.X != nil {
			return &own
		}
	case e.Op == types.And, e.Op == types.Or, e.Op.Compares() && e.X.Op == types.Select && e.Y.Op == types.Const:
		own.X = ownCondition(e.X, subject, t)
		own.Y = ownCondition(e.Y, subject, t)
		if own.X != nil && own.Y != nil {
			return &own
		}
	}
	return nil
}

// queryBranch jumps to a label unless a condition holds of a struct that has just been read.
// In a query, a comparison that has no value is false.
func (r *reader) queryBranch(e *types.Expr, t *types.Type, fails *label) {
	switch e.Op {
	case types.And:
		r.queryBranch(e.X, t, fails)
		r.queryBranch(e.Y, t, fails)
	case types.Not:
		holds := &label{}
		r.queryBranch(e.X, t, holds)
		r.jump(Instruction{Op: Jump}, fails)
		r.land(holds)
	case types.Or:
		second, holds := &label{}, &label{}
		r.queryBranch(e.X, t, second)
		r.jump(Instruction{Op: Jump}, holds)
		r.land(second)
		r.queryBranch(e.Y, t, fails)
		r.land(holds)
	default:
		r.branch(plan.LowerAtEnd(t, e), false, fails, fails)
	}
}

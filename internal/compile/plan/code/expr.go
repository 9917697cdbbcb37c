package code

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// enterExpr counts a subexpression against the limits, and reports whether they allow it. If so, leaveExpr must follow.
func (b *builder) enterExpr() bool {
	if b.depth == 0 {
		b.steps = 0
	}
	b.steps++
	b.spend(1)
	if b.steps > mostSteps || b.exhausted() {
		b.refuseLength()
		return false
	}
	b.depth++
	return true
}

func (b *builder) leaveExpr() { b.depth-- }

func (b *builder) refuseLength() {
	b.steps = mostSteps + 1
	b.refuse("an expression is too long, or depends on itself, once the derived fields in it are written out")
}

// expr returns the value of an expression that is a number, a bool or text. A float is a float64, and text a string.
func (s *scope) expr(e *plan.Expr) value {
	if !s.enterExpr() {
		return value{Term: standIn(e.Class)}
	}
	defer s.leaveExpr()
	v := s.evaluate(e)
	size := v.size
	for _, g := range v.guards {
		size = min(size+g.when.size/8, largestProgram)
	}
	s.spend(len(v.guards))
	if size > largestTerm || len(v.guards) > largestTerm {
		s.refuseLength()
		return value{Term: standIn(e.Class)}
	}
	return v
}

func (s *scope) refuseExpr(e *plan.Expr, format string, args ...any) value {
	s.refuse(format, args...)
	return value{Term: standIn(e.Class)}
}

func literal(e *types.Expr) *Term {
	switch e.Class {
	case types.BoolClass:
		return truth(e.Int != types.Int{})
	case types.FloatClass:
		return float(e.Float)
	case types.TextClass:
		return text(e.Text)
	}
	return integer(e.Int)
}

func (s *scope) evaluate(e *plan.Expr) value {
	if e.Class == types.NodeClass && e.Op != types.Absent {
		return s.refuseExpr(e, "%s is not a number, a bool or text", e.Source)
	}
	//exhaustive:enforce
	switch e.Op {
	case types.Const:
		return value{Term: literal(e.Expr)}
	case types.Absent, types.FieldRef, types.Param, types.Select, types.Index, types.Lookup:
		v := s.scalars(e.Expr, s.unwrapped(e))
		return value{s.narrowed(e.Expr, v.Term), v.guards}
	case types.Meta:
		return s.meta(e)
	case types.Default:
		return orElse(s.expr(e.X).asked(), s.expr(e.Y))
	case types.Choice, types.And, types.Or:
		return s.conditional(e)
	case types.Present:
		return s.present(e)
	case types.Len, types.Tag:
		return s.inspect(e)
	case types.Size, types.Bits, types.Offset:
		return s.measure(e)
	case types.Hash:
		return s.hash(e)
	case types.Sum:
		return s.sum(e)
	case types.ToFloat, types.Convert, types.Not, types.Negate, types.Complement, types.Add, types.Subtract, types.Multiply,
		types.Divide, types.Remainder, types.ShiftLeft, types.ShiftRight, types.BitAnd, types.BitOr, types.BitXor, types.BitClear,
		types.Minimum, types.Maximum, types.Equal, types.NotEqual, types.Less, types.LessOrEqual, types.Greater,
		types.GreaterOrEqual, types.Contains, types.Function, types.Join, types.ByteAt, types.Pick:
		return s.strict(e)
	case types.Item, types.Run, types.Any, types.All, types.Each, types.Named, types.Constants:
	}
	return s.refuseExpr(e, "%s has no form in generated code", e.Source)
}

// conditional is for the operations that evaluate an operand only if the first says so.
func (s *scope) conditional(e *plan.Expr) value {
	x := s.expr(e.X)
	side := func(operand *plan.Expr, taken bool) value {
		v := s.assuming(e.X, taken).expr(operand)
		return value{v.Term, onlyIf(compare(x.Term, types.Equal, truth(taken)), v.guards)}
	}
	switch e.Op {
	case types.And:
		y := side(e.Y, true)
		return value{Term: and(x.Term, y.Term)}.after(x.guards, y.guards)
	case types.Or:
		y := side(e.Y, false)
		return value{Term: or(x.Term, y.Term)}.after(x.guards, y.guards)
	}
	a, b := side(e.Args[0], true), side(e.Args[1], false)
	return value{Term: choose(x.Term, a.Term, b.Term)}.after(x.guards, a.guards, b.guards)
}

// strict is for the operations that evaluate all their operands, in order.
func (s *scope) strict(e *plan.Expr) value {
	var args []*Term
	var guards []guard
	for _, operand := range e.Operands() {
		v := s.expr(operand)
		args, guards = append(args, v.Term), append(guards, v.guards...)
	}
	if s.refusals != nil && slices.ContainsFunc(e.Operands(), func(x *plan.Expr) bool { return x.Class == types.NodeClass }) {
		return value{Term: standIn(e.Class)}
	}
	return s.apply(e, args).after(guards)
}

func (s *scope) apply(e *plan.Expr, args []*Term) value {
	x, y := args[0], args[len(args)-1]
	op := e.Op
	switch {
	case op == types.Not:
		return value{Term: Not(x)}
	case op == types.Contains:
		return value{Term: use(Contains, boolForm, x, y)}
	case op == types.Join:
		return value{Term: operate(types.Add, stringForm, x, y)}
	case op == types.Equal && e.Bitwise:
		return value{Term: Not(differ(x, y))}
	case op == types.NotEqual && e.Bitwise:
		return value{Term: differ(x, y)}
	case op.Compares():
		return value{Term: compare(x, op, y)}
	case op == types.ToFloat:
		return value{Term: toFloat(x)}
	case op == types.Convert:
		return conversion(e.Expr, x)
	case op == types.Function:
		return s.function(e, args)
	case op == types.ByteAt:
		x = unwidened(x)
		return value{use(ByteOrZero, unsigned(8), x, convert(y, uint64Form)), s.pastTheEnd(e, y, x.length())}
	case op == types.Pick:
		return s.pick(e, x)
	case e.Class == types.FloatClass:
		return floatArithmetic(e.Expr, args)
	}
	return arithmetic(e.Expr, args)
}

func (s *scope) pastTheEnd(e *plan.Expr, index, length *Term) []guard {
	return guarded(pastEnd(index, length), absent, s.forbidden(), e.Source+" is past the end")
}

// forbidden is the kind of failure for a value that its type does not allow.
func (s *scope) forbidden() bitio.Kind {
	if s.fn.reads {
		return bitio.Range
	}
	return bitio.Value
}

// pick returns an item of a constant list.
func (s *scope) pick(e *plan.Expr, index *Term) value {
	form := standIn(e.Class).Form
	if e.Class == types.IntClass {
		form = smallest(e.Range)
	}
	if holding(e.Range).Kind == Wide && e.Class == types.IntClass {
		return s.refuseExpr(e, "no one integer type holds the items of %s", e.Source)
	}
	s.spend(len(e.Items))
	var items []*Term
	for _, item := range e.Items {
		items = append(items, convert(literal(item), form))
	}
	list := shared(&Form{Kind: List, Elem: form}, Data{Items: items})
	item := use(ItemOrZero, pointerTo(form), list, convert(index, uint64Form)).deref()
	return value{item.within(e.Range), s.pastTheEnd(e, index, number(len(items)))}
}

// sum adds up the numbers in a list, or at a path of names in its items. What is absent adds nothing.
func (s *scope) sum(e *plan.Expr) value {
	return merge(s.unwrapped(e.X), func(list reference) value {
		list.guards = nil
		total := s.total(e, list, e.Items)
		switch {
		case total.Form.Kind == Wide:
			return checked(total, plan.AnyInt, e.Expr)
		case total.Form.Kind == Float && total.Op == Use && total.Primitive == SumItems:
			return value{total, failsWhen(use(SumOverflows, boolForm, total.Args...), "overflow", e.Expr)}
		}
		return value{Term: total}
	})
}

func (s *scope) total(e *plan.Expr, of reference, path []*types.Expr) *Term {
	nothing := value{Term: standIn(e.Class)}
	if !s.enterExpr() {
		return nothing.Term
	}
	defer s.leaveExpr()
	found := merge(s.unwrap([]reference{of}, e.Expr), func(ref reference) value {
		ref.guards = nil
		switch {
		case ref.t != nil && ref.t.Kind == types.List:
			return value{Term: s.totalOfItems(e, ref, path)}
		case len(path) == 0:
			return s.scalars(e.Expr, []reference{ref})
		case ref.t == nil:
			return nothing
		}
		return merge(s.children(e.Expr, ref, path[0].Text), func(child reference) value {
			child.guards = nil
			return value{Term: s.total(e, child, path[1:])}
		})
	})
	return orElse(found, nothing).Term
}

func (s *scope) totalOfItems(e *plan.Expr, list reference, path []*types.Expr) *Term {
	form, r := float64Form, plan.AnyInt
	each := s.lambda(list, func(item reference) *Term {
		part := s.total(e, item, path)
		if e.Class == types.FloatClass {
			if part.Op == Use && part.Primitive == SumItems {
				s.refuse("%s adds up floats in lists inside a list", e.Source)
			}
			return part
		}
		bounds, exact := plan.Bounds(types.Multiply, part.Range, counts)
		form = wideForm
		if exact {
			form, r = holding(bounds), bounds
		}
		return convert(part, form)
	})
	if form.Kind == Wide {
		return use(SumWide, form, list.at, each)
	}
	return use(SumItems, form, list.at, each).within(r)
}

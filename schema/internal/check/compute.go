package check

import (
	"fmt"
	"slices"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// choice checks c ? a : b. A side that a constant rules out is not checked, as a branch is not.
func (c *Checker) choice(s *scope, w *syntax.Expr, hint *types.Type) *types.Expr {
	condition := c.typed(s, w.X, types.BoolClass)
	switch {
	case condition.Op == types.Const && condition.Int == types.Truth(true):
		return c.exprOrList(s, w.Args[0], hint)
	case condition.Op == types.Const:
		return c.exprOrList(s, w.Args[1], hint)
	}
	x := c.throughLists(s, c.expr(s, w.Args[0], hint))
	t := hintOf(x)
	if t != nil {
		hint = t
	}
	y := c.throughLists(s, c.expr(s, w.Args[1], hint))
	if x == invalid || y == invalid {
		return invalid
	}
	x, y = c.agree(s, &syntax.Expr{X: w.Args[0], Y: w.Args[1]}, x, y)
	return &types.Expr{Op: types.Choice, Class: x.Class, X: condition, Args: []*types.Expr{x, y}, Types: eitherTypes(x, y)}
}

// eitherTypes returns the shapes of a value that is one of two, where more than its class matters.
func eitherTypes(x, y *types.Expr) (shapes []*types.Type) {
	if x.Class != types.NodeClass && x.Class != types.TextClass && hintOf(x) == nil {
		return nil
	}
	for _, t := range slices.Concat(x.Types, y.Types) {
		if !slices.Contains(shapes, t) {
			shapes = append(shapes, t)
		}
	}
	return shapes
}

// function checks a call of one of [wire.Functions].
func (c *Checker) function(s *scope, at syntax.Span, name string, x *types.Expr, more ...*syntax.Expr) *types.Expr {
	forms := wire.Functions[name]
	form := max(slices.IndexFunc(forms, func(f wire.Function) bool { return f.From == x.Class }), 0)
	e := &types.Expr{Op: types.Function, Text: name, Slot: form, X: c.want(s, at, x, forms[form].From)}
	for i, written := range more {
		e.Args = append(e.Args, c.typed(s, written, forms[form].More[i]))
	}
	if slices.Contains(e.Args, invalid) {
		return invalid
	}
	return c.applied(s, at, e)
}

// applied gives a call of a function its class, or its value if that is a constant.
func (c *Checker) applied(s *scope, at syntax.Span, e *types.Expr) *types.Expr {
	function := wire.FunctionOf(e)
	e.Class = function.To
	var operands []wire.Operand
	for _, x := range slices.Concat([]*types.Expr{e.X}, e.Args) {
		if x.Op != types.Const {
			return e
		}
		operands = append(operands, wire.Operand{Int: x.Int, Float: x.Float, Text: x.Bytes})
	}
	operands[0].More = operands[1:]
	result, err := function.Apply(operands[0])
	switch {
	case err != nil && e.Text == "number" && function.To == types.IntClass:
		return c.asFloat(s, at, e)
	case err != nil:
		return c.failExpr(s, at, err.Error()+" in "+s.source.Slice(at))
	}
	return constantOf(result, function.To)
}

// asFloat makes number(text) read a float, as it does wherever one is wanted.
func (c *Checker) asFloat(s *scope, at syntax.Span, number *types.Expr) *types.Expr {
	e := clone(number)
	e.Slot = slices.IndexFunc(wire.Functions[e.Text], func(f wire.Function) bool { return f.To == types.FloatClass })
	return c.applied(s, at, e)
}

func constantOf(value wire.Operand, class types.Class) *types.Expr {
	switch class {
	case types.FloatClass:
		return floatConstant(value.Float)
	case types.TextClass:
		return textConstant(string(value.Text))
	}
	return intConstant(value.Int)
}

// maxText bounds a constant that is joined from others.
const maxText = 1 << 16

// join checks + on text.
func (c *Checker) join(s *scope, at syntax.Span, x, y *types.Expr) *types.Expr {
	e := &types.Expr{Op: types.Join, Class: types.TextClass, X: x, Y: y}
	if x.Op == types.Const && y.Op == types.Const {
		if len(x.Text)+len(y.Text) > maxText || !c.spend(len(x.Text)+len(y.Text)) {
			return c.failExpr(s, at, fmt.Sprintf("this text passes the limit of %d bytes", maxText))
		}
		e = textConstant(x.Text + y.Text)
	}
	if slices.ContainsFunc(slices.Concat(x.Types, y.Types), func(t *types.Type) bool { return t.Kind == types.Bytes }) {
		e.Types = []*types.Type{types.BytesType}
	}
	return e
}

// constants checks [a, b, c].
func (c *Checker) constants(s *scope, w *syntax.Expr) *types.Expr {
	if len(w.Args) == 0 {
		return c.failExpr(s, w.Span, "a constant list has at least one item")
	}
	e := &types.Expr{Op: types.Constants}
	for _, written := range w.Args {
		e.Items = append(e.Items, c.needConstant(s, written, c.expr(s, written, nil)))
	}
	class := e.Items[0].Class
	if class == types.IntClass && slices.ContainsFunc(e.Items, func(item *types.Expr) bool { return item.Class == types.FloatClass }) {
		class = types.FloatClass
	}
	for i, item := range e.Items {
		e.Items[i] = c.want(s, w.Args[i].Span, item, class)
	}
	if slices.Contains(e.Items, invalid) {
		return invalid
	}
	return e
}

// element checks an index into a constant list, or into text.
func (c *Checker) element(s *scope, w *syntax.Expr, x *types.Expr) *types.Expr {
	place := c.typed(s, w.Args[0], types.IntClass)
	e, count := &types.Expr{Op: types.ByteAt, Class: types.IntClass, X: x, Y: place}, len(x.Text)
	if x.Op == types.Constants {
		e, count = &types.Expr{Op: types.Pick, Class: x.Items[0].Class, Types: x.Items[0].Types, X: place, Items: x.Items}, len(x.Items)
	}
	switch {
	case place.Op != types.Const || !isConstant(x):
		return e
	case !place.Int.Within(types.Int{}, types.Signed(int64(count-1))):
		return c.failExpr(s, w.Args[0].Span, fmt.Sprintf("%s has no item %s: its length is %d", x.Source, place.Int, count))
	case x.Op == types.Constants:
		return clone(x.Items[place.Int.Int64()])
	}
	return intConstant(types.Unsigned(uint64(x.Text[place.Int.Int64()])))
}

// sum checks sum(list) and sum(list.field).
func (c *Checker) sum(s *scope, w *syntax.Expr) *types.Expr {
	list, addend, path := c.summed(s, w)
	switch {
	case list == invalid || addend == invalid:
		return invalid
	case list.Op == types.Absent:
		return &types.Expr{Op: types.Absent, Class: types.IntClass}
	case list.Op == types.Constants:
		total := list.Items[0]
		for _, item := range list.Items[1:] {
			total = c.fold(s, w.Span, &types.Expr{Op: types.Add, Class: item.Class, X: total, Y: item})
		}
		addend = clone(total)
	default:
		addend = c.innermost(addend)
	}
	if list.Op != types.Constants && items(list) == nil || addend.Class != types.IntClass && addend.Class != types.FloatClass {
		return c.failExpr(s, w.Span, "sum takes a list of numbers, or a number in a list's items as in sum(items.size)")
	}
	if list.Op == types.Constants {
		return addend
	}
	c.open(list)
	return &types.Expr{Op: types.Sum, Class: addend.Class, X: list, Items: path, Fields: addend.Fields}
}

// summed splits a path at its first list. It returns that list, what the whole path leads to, and the names after the list.
func (c *Checker) summed(s *scope, w *syntax.Expr) (list, end *types.Expr, path []*types.Expr) {
	if w.Kind != syntax.Select || c.declared(s, w) != nil {
		list = c.exprOrList(s, w, nil)
		return list, list, nil
	}
	list, end, path = c.summed(s, w.X)
	if path == nil && items(list) == nil {
		list = c.expr(s, w, nil)
		return list, list, nil
	}
	if end == invalid {
		return list, end, path
	}
	holder := c.innermost(end)
	end = c.selectField(holder, w.Text)
	if end == nil {
		end = c.failExpr(s, w.Span, "the items of "+list.Source+" have no field "+w.Text+spelling.Suggest(w.Text, c.fieldsIn(holder)))
	}
	return list, end, append(path, textConstant(w.Text))
}

// innermost returns something that stands for x or, if that is a list, for its items.
func (c *Checker) innermost(x *types.Expr) *types.Expr {
	for depth := 0; items(x) != nil && depth < 8; depth++ {
		x = c.ofFields(&types.Expr{Op: types.Index, X: x}, items(x))
	}
	return x
}

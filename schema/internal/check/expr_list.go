package check

import (
	"slices"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// constantList checks [a, b, c].
func (c *Checker) constantList(s *scope, w *syntax.Expr) *types.Expr {
	if len(w.Args) == 0 {
		return c.failExpr(s, w.Span, "a constant list has at least one item")
	}
	e := &types.Expr{Op: types.Constants}
	for _, written := range w.Args {
		e.Items = append(e.Items, c.needConstant(s, written, c.expr(s, written, nil)))
	}
	class := e.Items[0].Class
	isFloat := func(item *types.Expr) bool { return item.Class == types.FloatClass }
	if class == types.IntClass && slices.ContainsFunc(e.Items, isFloat) {
		class = types.FloatClass
	}
	for i, item := range e.Items {
		e.Items[i] = c.coerce(s, w.Args[i].Span, item, class)
	}
	if slices.Contains(e.Items, invalid) {
		return invalid
	}
	return e
}

// element checks an index into a constant list, or into text.
func (c *Checker) element(s *scope, w *syntax.Expr, x *types.Expr) *types.Expr {
	place := c.exprOfClass(s, w.Args[0], types.IntClass)
	e := &types.Expr{Op: types.ByteAt, Class: types.IntClass, X: x, Y: place}
	count := len(x.Text)
	if x.Op == types.Constants {
		e = &types.Expr{Op: types.Pick, Class: x.Items[0].Class, Types: x.Items[0].Types, X: place, Items: x.Items}
		count = len(x.Items)
	}
	switch {
	case place.Op != types.Const || !isConstant(x):
		return e
	case !place.Int.Within(types.Int{}, types.Signed(int64(count-1))):
		return c.failExprf(s, w.Args[0].Span, "%s has no item %s: its length is %d", x.Source, place.Int, count)
	case x.Op == types.Constants:
		return clone(x.Items[place.Int.Int64()])
	}
	return intConstant(types.Unsigned(uint64(x.Text[place.Int.Int64()])))
}

// sum checks sum(list) and sum(list.field).
func (c *Checker) sum(s *scope, w *syntax.Expr) *types.Expr {
	list, addend, path := c.splitAtList(s, w)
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
	isList := list.Op == types.Constants || itemFields(list) != nil
	isNumber := addend.Class == types.IntClass || addend.Class == types.FloatClass
	if !isList || !isNumber {
		return c.failExpr(s, w.Span, "sum takes a list of numbers, or a number in a list's items as in sum(items.size)")
	}
	if list.Op == types.Constants {
		return addend
	}
	c.markOpened(list)
	return &types.Expr{Op: types.Sum, Class: addend.Class, X: list, Items: path, Fields: addend.Fields}
}

// splitAtList splits a path at its first list. It returns that list, what the whole path leads to, and the names after the list.
func (c *Checker) splitAtList(s *scope, w *syntax.Expr) (list, end *types.Expr, path []*types.Expr) {
	if w.Kind != syntax.Select || c.declared(s, w) != nil {
		list = c.exprOrList(s, w, nil)
		return list, list, nil
	}
	list, end, path = c.splitAtList(s, w.X)
	if path == nil && itemFields(list) == nil {
		list = c.expr(s, w, nil)
		return list, list, nil
	}
	if end == invalid {
		return list, end, path
	}
	holder := c.innermost(end)
	end = c.selectField(holder, w.Text)
	if end == nil {
		suggestion := spelling.Suggest(w.Text, c.fieldsIn(holder))
		end = c.failExpr(s, w.Span, "the items of "+list.Source+" have no field "+w.Text+suggestion)
	}
	return list, end, append(path, textConstant(w.Text))
}

// innermost returns something that stands for x or, if that is a list, for its items.
func (c *Checker) innermost(x *types.Expr) *types.Expr {
	for depth := 0; itemFields(x) != nil && depth < maxListDepth; depth++ {
		x = c.ofFields(&types.Expr{Op: types.Index, X: x}, itemFields(x))
	}
	return x
}

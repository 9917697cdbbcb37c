package check

import (
	"slices"

	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// expr checks an expression. If hint is an enum or a union, its members may be named bare.
func (c *Checker) expr(s *scope, w *syntax.Expr, hint *types.Type) *types.Expr {
	e := c.exprOrList(s, w, hint)
	if e.Op == types.Constants {
		return c.failExprf(s, w.Span, "%.60s is a constant list: index it, or give it to len, sum or prefix", e.Source)
	}
	return e
}

// exprOrList is like expr, for places where a constant list may stand too.
func (c *Checker) exprOrList(s *scope, w *syntax.Expr, hint *types.Type) *types.Expr {
	if !c.spend(stepsPerItem / 2) {
		return invalid
	}
	var e *types.Expr
	switch w.Kind {
	case syntax.Ident:
		e = c.ident(s, w, hint)
	case syntax.Number, syntax.Char, syntax.String, syntax.Hex:
		e = c.literal(s, w, hint)
	case syntax.Unary:
		e = c.unary(s, w)
	case syntax.Binary:
		e = c.binary(s, w, hint)
	case syntax.Select:
		e = c.selection(s, w)
	case syntax.Call:
		e = c.call(s, w)
	case syntax.Index, syntax.TypeExpr:
		e = c.index(s, w)
	case syntax.Choice:
		e = c.choice(s, w, hint)
	case syntax.List:
		e = c.constantList(s, w)
	case syntax.Run:
		return c.failExpr(s, w.Span, "a run of fields belongs in size, bits or a hash")
	default:
		return c.failExpr(s, w.Span, "... is a length, and cannot be used as a value")
	}
	if e == invalid {
		return e
	}
	if e.Source == "" {
		e.Source = s.source.Slice(w.Span)
	}
	e.Cost = 1
	for _, operand := range append([]*types.Expr{e.X, e.Y}, e.Args...) {
		if operand == invalid {
			return invalid
		}
		if operand != nil {
			e.Cost += operand.Cost
		}
	}
	if e.Cost > maxCost {
		return c.failExprf(s, w.Span, "this expression passes the limit of %d operations", maxCost)
	}
	return e
}

// exprOfClass checks an expression that must have a class.
func (c *Checker) exprOfClass(s *scope, w *syntax.Expr, class types.Class) *types.Expr {
	if s.query != nil && class == types.BoolClass {
		return c.condition(s, w)
	}
	return c.coerce(s, w.Span, c.expr(s, w, nil), class)
}

// coerce returns e as a value of a class. An integer serves as a float.
func (c *Checker) coerce(s *scope, at syntax.Span, e *types.Expr, class types.Class) *types.Expr {
	switch {
	case e == invalid || e.Class == class:
		return e
	case e.Op == types.Absent:
		return &types.Expr{Op: types.Absent, Class: class, Source: e.Source}
	case e.Class == types.IntClass && class == types.FloatClass && e.Op == types.Const:
		return floatConstant(e.Int.Float64())
	case e.Class == types.IntClass && class == types.FloatClass && e.Op == types.Function && e.Text == "number":
		return c.asFloat(s, at, e)
	case e.Class == types.IntClass && class == types.FloatClass:
		return &types.Expr{Op: types.ToFloat, Class: class, X: e, Source: e.Source, Cost: e.Cost + 1}
	case e.Class == types.IntClass && class == types.BoolClass:
		return c.failExprf(s, at, "%s is an integer, not a bool (did you mean %[1]s != 0?)", e.Source)
	case e.Class == types.FloatClass && class == types.IntClass && e.Op == types.Const:
		n, fits := types.IntFromFloat(e.Float)
		if fits && n.Float64() == e.Float {
			return intConstant(n)
		}
	}
	return c.failExprf(s, at, "%s is %s, not %s", e.Source, e.Class, class)
}

// valueOf checks an expression that gives a value of type t.
func (c *Checker) valueOf(s *scope, w *syntax.Expr, t *types.Type) *types.Expr {
	shape := c.shape(t)
	if shape == types.InvalidType {
		return invalid
	}
	e := c.expr(s, w, shape)
	if shape == nil {
		return e
	}
	e = c.coerce(s, w.Span, e, shape.Class())
	if len(e.Types) == 1 && e.Types[0].Class() == e.Class && !fits(e.Types[0], shape) {
		return c.failExprf(s, w.Span, "%s is %s, not %s", e.Source, e.Types[0].Name, shape.Name)
	}
	return e
}

// fits reports whether a value of one shape can stand for a value of another.
func fits(a, b *types.Type) bool {
	for range maxChain {
		if a == nil || b == nil || a == b || a.Kind != types.List || b.Kind != types.List {
			break
		}
		a, b = a.Fields[0].Type.Shape, b.Fields[0].Type.Shape
	}
	switch {
	case a == nil || b == nil || a == b:
		return true
	case a.Class() == types.NodeClass || a.Kind == types.Enum && b.Kind == types.Enum:
		return a.Kind == b.Kind && a.Declaration == b.Declaration
	}
	return a.Class() == b.Class()
}

// hintOf returns the enum or union that e may be, or nil. Beside e, its members may be named bare.
func hintOf(e *types.Expr) *types.Type {
	for _, t := range e.Types {
		if t.Kind == types.Enum || t.Kind == types.Union {
			return t
		}
	}
	return nil
}

// mayBe reports whether one of the shapes of e is of one of the kinds.
func mayBe(e *types.Expr, kinds ...types.Kind) bool {
	return slices.ContainsFunc(e.Types, func(t *types.Type) bool { return slices.Contains(kinds, t.Kind) })
}

// clone returns a shallow copy of e, which the caller may change.
func clone(e *types.Expr) *types.Expr {
	if e == invalid {
		return e
	}
	copied := *e
	return &copied
}

// ofFields gives e the shapes and the class of the fields that it may mean.
func (c *Checker) ofFields(e *types.Expr, fields []*types.Field) *types.Expr {
	e.Fields = fields
	var classes []types.Class
	for _, f := range fields {
		if f.Type == types.InvalidType || !c.spend(8+len(e.Types)/2) {
			return invalid
		}
		if !c.sealed {
			f.Read = true
		}
		for _, shape := range c.shapes(f.Type) {
			if !slices.Contains(e.Types, shape) {
				e.Types = append(e.Types, shape)
				classes = append(classes, shape.Class())
			}
		}
	}
	slices.Sort(classes)
	classes = slices.Compact(classes)
	if len(classes) == 1 {
		e.Class = classes[0]
	} else if slices.Equal(classes, []types.Class{types.IntClass, types.FloatClass}) {
		e.Class = types.FloatClass
	}
	return e
}

// markOpened marks the fields whose whole value an expression takes.
func (c *Checker) markOpened(e *types.Expr) {
	if c.sealed {
		return
	}
	e.Walk(func(x *types.Expr) bool {
		for _, f := range x.Fields {
			f.Opened = true
		}
		return true
	})
}

package check

import (
	"fmt"
	"slices"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

var operators = map[string]types.Op{
	"||": types.Or, "&&": types.And, "??": types.Default,
	"==": types.Equal, "!=": types.NotEqual, "<": types.Less, "<=": types.LessOrEqual, ">": types.Greater, ">=": types.GreaterOrEqual,
	"+": types.Add, "-": types.Subtract, "*": types.Multiply, "/": types.Divide, "%": types.Remainder,
	"<<": types.ShiftLeft, ">>": types.ShiftRight, "&": types.BitAnd, "|": types.BitOr, "^": types.BitXor, "&^": types.BitClear,
}

func (c *Checker) unary(s *scope, w *syntax.Expr) *types.Expr {
	switch w.Text {
	case "!":
		return c.fold(s, w.Span, &types.Expr{Op: types.Not, Class: types.BoolClass, X: c.typed(s, w.X, types.BoolClass)})
	case "^":
		return c.fold(s, w.Span, &types.Expr{Op: types.Complement, Class: types.IntClass, X: c.typed(s, w.X, types.IntClass)})
	}
	x := c.throughLists(s, c.expr(s, w.X, nil))
	if x.Class != types.FloatClass {
		x = c.want(s, w.X.Span, x, types.IntClass)
	}
	if w.Text == "+" {
		return x
	}
	return c.fold(s, w.Span, &types.Expr{Op: types.Negate, Class: x.Class, X: x})
}

func (c *Checker) binary(s *scope, w *syntax.Expr, hint *types.Type) *types.Expr {
	op := operators[w.Text]
	switch {
	case op == types.And || op == types.Or:
		return c.fold(s, w.Span, &types.Expr{Op: op, Class: types.BoolClass, X: c.typed(s, w.X, types.BoolClass), Y: c.typed(s, w.Y, types.BoolClass)})
	case op == types.Default:
		return c.fallback(s, w, hint)
	case op.Compares():
		return c.comparison(s, w, op)
	default:
		return c.arithmetic(s, w.Span, op, w.X, w.Y, hint)
	}
}

func (c *Checker) arithmetic(s *scope, at syntax.Span, op types.Op, left, right *syntax.Expr, hint *types.Type) *types.Expr {
	x := c.throughLists(s, c.expr(s, left, hint))
	t := hintOf(x)
	if t != nil {
		hint = t
	}
	y := c.throughLists(s, c.expr(s, right, hint))
	if op == types.Add && (x.Class == types.TextClass || y.Class == types.TextClass) {
		return c.join(s, at, c.want(s, left.Span, x, types.TextClass), c.want(s, right.Span, y, types.TextClass))
	}
	class := types.IntClass
	if (x.Class == types.FloatClass || y.Class == types.FloatClass) && (op >= types.Add && op <= types.Divide || op == types.Minimum || op == types.Maximum) {
		class = types.FloatClass
	}
	return c.fold(s, at, &types.Expr{Op: op, Class: class, X: c.want(s, left.Span, x, class), Y: c.want(s, right.Span, y, class)})
}

func (c *Checker) fallback(s *scope, w *syntax.Expr, hint *types.Type) *types.Expr {
	x := c.expr(s, w.X, hint)
	t := hintOf(x)
	if t != nil {
		hint = t
	}
	y := c.expr(s, w.Y, hint)
	switch {
	case x == invalid || y == invalid:
		return invalid
	case x.Op == types.Absent:
		return y
	}
	x, y = c.agree(s, w, x, y)
	return &types.Expr{Op: types.Default, Class: x.Class, X: x, Y: y, Types: eitherTypes(x, y)}
}

// agree brings two operands to one class.
func (c *Checker) agree(s *scope, w *syntax.Expr, x, y *types.Expr) (*types.Expr, *types.Expr) {
	if x.Op == types.Absent || x.Class == types.IntClass && y.Class == types.FloatClass {
		return c.want(s, w.X.Span, x, y.Class), y
	}
	return x, c.want(s, w.Y.Span, y, x.Class)
}

func (c *Checker) comparison(s *scope, w *syntax.Expr, op types.Op) *types.Expr {
	var x, y *types.Expr
	if w.X.Kind == syntax.Binary && operators[w.X.Text] >= types.Less && operators[w.X.Text].Compares() && op >= types.Less {
		return c.failExpr(s, w.Span, "comparisons do not chain; join them with &&")
	}
	if w.X.Kind == syntax.Ident && w.Y.Kind != syntax.Number && c.value(s, w.X) == nil {
		y = c.throughLists(s, c.expr(s, w.Y, nil))
		e := c.queryComparison(s, op, y, w.X)
		if e != nil {
			return e
		}
		x = c.expr(s, w.X, hintOf(y))
	} else {
		x = c.throughLists(s, c.expr(s, w.X, nil))
		if x == invalid {
			return invalid
		}
		if w.Y.Path() == "null" && !s.hasValue("null") && (op == types.Equal || op == types.NotEqual) {
			return isNull(x, op)
		}
		e := c.queryComparison(s, op, x, w.Y)
		if e != nil {
			return e
		}
		y = c.throughLists(s, c.expr(s, w.Y, hintOf(x)))
	}
	if x == invalid || y == invalid {
		return invalid
	}
	if s.query != nil {
		x, y = narrowed(x, y), narrowed(y, x)
		x, y = c.asShown(s, w.X.Span, x, y), c.asShown(s, w.Y.Span, y, x)
	}
	x, y = atWidthOf(x, y), atWidthOf(y, x)
	x, y = byName(x, y)
	y, x = byName(y, x)
	ordered := op != types.Equal && op != types.NotEqual
	a, b := hintOf(x), hintOf(y)
	if a != nil && b != nil && a.Kind == b.Kind && a.Declaration != b.Declaration && len(x.Types)+len(y.Types) == 2 {
		return c.failExpr(s, w.Span, fmt.Sprintf("cannot compare %s with %s", a.Name, b.Name))
	} else if a != nil && y.Op == types.Const && y.Class == types.TextClass {
		return c.failExpr(s, w.Y.Span, a.Name+" has no member "+y.Source+spelling.Suggest(y.Text, memberNames(a)))
	}
	x, y = c.agree(s, w, x, y)
	if ordered && x.Op != types.Absent && (x.Class == types.BoolClass || x.Class == types.NodeClass) {
		return c.failExpr(s, w.Span, fmt.Sprintf("%s is %s, which has no order", x.Source, x.Class))
	}
	if x.Class == types.NodeClass {
		c.open(x)
		c.open(y)
	}
	return c.fold(s, w.Span, &types.Expr{Op: op, Class: types.BoolClass, X: x, Y: y})
}

// byName makes a comparison of a union's tag with its default member one of names, since that member has many tags.
func byName(tag, member *types.Expr) (*types.Expr, *types.Expr) {
	if tag.Op != types.Tag || !isDefaultMember(member) {
		return tag, member
	}
	return &types.Expr{Op: types.Named, Class: types.TextClass, X: tag.X, Source: tag.Source, Cost: tag.Cost}, textConstant(constantText(member))
}

// narrowed returns a field whose type depends on a branch as the kind of scalar that it is compared with.
// Where it has another type, it then counts as absent.
func narrowed(e, other *types.Expr) *types.Expr {
	may := func(class types.Class) bool {
		return slices.ContainsFunc(e.Types, func(t *types.Type) bool { return t.Class() == class })
	}
	class := other.Class
	if class == types.IntClass && may(types.FloatClass) && other.Int.Within(types.Signed(-1<<53), types.Signed(1<<53)) {
		class = types.FloatClass
	}
	if e.Class != types.NodeClass || e.Op == types.Default || !may(class) {
		return e
	}
	e = clone(e)
	e.Class = class
	return e
}

// isNull gives `x == null` and `x != null` the meaning of present.
func isNull(x *types.Expr, op types.Op) *types.Expr {
	present := &types.Expr{Op: types.Present, Class: types.BoolClass, X: x, Cost: x.Cost + 1}
	if op == types.NotEqual {
		return present
	}
	return &types.Expr{Op: types.Not, Class: types.BoolClass, X: present}
}

// atWidthOf rounds a constant to the width of the float that it is compared with, as Go does, so that an f32 can equal 0.1.
func atWidthOf(e, other *types.Expr) *types.Expr {
	if e.Op != types.Const || e.Class != types.FloatClass || len(other.Types) == 0 {
		return e
	}
	shape := other.Types[0]
	switch {
	case shape.Kind == types.Float && shape.Width == 16:
		return floatConstant(float64(bitio.HalfToFloat(bitio.FloatToHalf(e.Float))))
	case shape.Kind == types.Quantized || shape.Kind == types.Float && shape.Width == 32:
		return floatConstant(float64(float32(e.Float)))
	}
	return e
}

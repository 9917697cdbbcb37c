package check

import (
	"cmp"
	"slices"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

var operators = map[string]types.Op{
	"||": types.Or, "&&": types.And, "??": types.Default,
	"==": types.Equal, "!=": types.NotEqual,
	"<": types.Less, "<=": types.LessOrEqual, ">": types.Greater, ">=": types.GreaterOrEqual,
	"+": types.Add, "-": types.Subtract, "*": types.Multiply, "/": types.Divide, "%": types.Remainder,
	"<<": types.ShiftLeft, ">>": types.ShiftRight, "&": types.BitAnd, "|": types.BitOr, "^": types.BitXor, "&^": types.BitClear,
}

func (c *Checker) unary(s *scope, w *syntax.Expr) *types.Expr {
	switch w.Text {
	case "!":
		x := c.exprOfClass(s, w.X, types.BoolClass)
		return c.fold(s, w.Span, &types.Expr{Op: types.Not, Class: types.BoolClass, X: x})
	case "^":
		x := c.exprOfClass(s, w.X, types.IntClass)
		return c.fold(s, w.Span, &types.Expr{Op: types.Complement, Class: types.IntClass, X: x})
	}
	x := c.throughLists(s, c.expr(s, w.X, nil))
	if x.Class != types.FloatClass {
		x = c.coerce(s, w.X.Span, x, types.IntClass)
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
		x := c.exprOfClass(s, w.X, types.BoolClass)
		y := c.exprOfClass(s, w.Y, types.BoolClass)
		return c.fold(s, w.Span, &types.Expr{Op: op, Class: types.BoolClass, X: x, Y: y})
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
	hint = cmp.Or(hintOf(x), hint)
	y := c.throughLists(s, c.expr(s, right, hint))
	if op == types.Add && (x.Class == types.TextClass || y.Class == types.TextClass) {
		return c.join(s, at, c.coerce(s, left.Span, x, types.TextClass), c.coerce(s, right.Span, y, types.TextClass))
	}
	class := types.IntClass
	takesFloats := op >= types.Add && op <= types.Divide || op == types.Minimum || op == types.Maximum
	if takesFloats && (x.Class == types.FloatClass || y.Class == types.FloatClass) {
		class = types.FloatClass
	}
	x = c.coerce(s, left.Span, x, class)
	y = c.coerce(s, right.Span, y, class)
	return c.fold(s, at, &types.Expr{Op: op, Class: class, X: x, Y: y})
}

// fallback checks x ?? y.
func (c *Checker) fallback(s *scope, w *syntax.Expr, hint *types.Type) *types.Expr {
	x := c.expr(s, w.X, hint)
	hint = cmp.Or(hintOf(x), hint)
	y := c.expr(s, w.Y, hint)
	switch {
	case x == invalid || y == invalid:
		return invalid
	case x.Op == types.Absent:
		return y
	}
	x, y = c.unify(s, w, x, y)
	return &types.Expr{Op: types.Default, Class: x.Class, X: x, Y: y, Types: eitherTypes(x, y)}
}

// unify brings two operands to one class.
func (c *Checker) unify(s *scope, w *syntax.Expr, x, y *types.Expr) (*types.Expr, *types.Expr) {
	if x.Op == types.Absent || x.Class == types.IntClass && y.Class == types.FloatClass {
		return c.coerce(s, w.X.Span, x, y.Class), y
	}
	return x, c.coerce(s, w.Y.Span, y, x.Class)
}

func (c *Checker) comparison(s *scope, w *syntax.Expr, op types.Op) *types.Expr {
	var x, y *types.Expr
	if w.X.Kind == syntax.Binary && operators[w.X.Text] >= types.Less && operators[w.X.Text].Compares() && op >= types.Less {
		return c.failExpr(s, w.Span, "comparisons do not chain; join them with &&")
	}
	if w.X.Kind == syntax.Ident && w.Y.Kind != syntax.Number && c.namedValue(s, w.X) == nil {
		// The left side may be a bare member, as in `Fire == kind`, so the right one goes first and gives the hint.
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
			return compareWithNull(x, op)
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
	return c.compareOperands(s, w, op, x, y)
}

// compareOperands brings the checked sides of a comparison to one form, and refuses those that have none.
func (c *Checker) compareOperands(s *scope, w *syntax.Expr, op types.Op, x, y *types.Expr) *types.Expr {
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
		return c.failExprf(s, w.Span, "cannot compare %s with %s", a.Name, b.Name)
	}
	if a != nil && y.Op == types.Const && y.Class == types.TextClass {
		return c.failExpr(s, w.Y.Span, a.Name+" has no member "+y.Source+spelling.Suggest(y.Text, memberNames(a)))
	}
	x, y = c.unify(s, w, x, y)
	if ordered && x.Op != types.Absent && (x.Class == types.BoolClass || x.Class == types.NodeClass) {
		return c.failExprf(s, w.Span, "%s is %s, which has no order", x.Source, x.Class)
	}
	if x.Class == types.NodeClass {
		c.markOpened(x)
		c.markOpened(y)
	}
	return c.fold(s, w.Span, &types.Expr{Op: op, Class: types.BoolClass, X: x, Y: y})
}

// byName turns a comparison of a union's tag with its default member into a comparison of names, since that member has many tags.
func byName(tag, member *types.Expr) (*types.Expr, *types.Expr) {
	if tag.Op != types.Tag || !isDefaultMember(member) {
		return tag, member
	}
	name := &types.Expr{Op: types.Named, Class: types.TextClass, X: tag.X, Source: tag.Source, Cost: tag.Cost}
	return name, textConstant(constantText(member))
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

// compareWithNull gives `x == null` and `x != null` the meaning of present.
func compareWithNull(x *types.Expr, op types.Op) *types.Expr {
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

// choice checks c ? a : b. A side that a constant rules out is not checked, as a branch is not.
func (c *Checker) choice(s *scope, w *syntax.Expr, hint *types.Type) *types.Expr {
	condition := c.exprOfClass(s, w.X, types.BoolClass)
	switch {
	case isTrue(condition):
		return c.exprOrList(s, w.Args[0], hint)
	case condition.Op == types.Const:
		return c.exprOrList(s, w.Args[1], hint)
	}
	x := c.throughLists(s, c.expr(s, w.Args[0], hint))
	hint = cmp.Or(hintOf(x), hint)
	y := c.throughLists(s, c.expr(s, w.Args[1], hint))
	if x == invalid || y == invalid {
		return invalid
	}
	x, y = c.unify(s, &syntax.Expr{X: w.Args[0], Y: w.Args[1]}, x, y)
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

// maxText bounds a constant that is joined from others.
const maxText = 1 << 16

// join checks + on text.
func (c *Checker) join(s *scope, at syntax.Span, x, y *types.Expr) *types.Expr {
	e := &types.Expr{Op: types.Join, Class: types.TextClass, X: x, Y: y}
	if x.Op == types.Const && y.Op == types.Const {
		if len(x.Text)+len(y.Text) > maxText || !c.spend(len(x.Text)+len(y.Text)) {
			return c.failExprf(s, at, "this text passes the limit of %d bytes", maxText)
		}
		e = textConstant(x.Text + y.Text)
	}
	if mayBe(x, types.Bytes) || mayBe(y, types.Bytes) {
		e.Types = []*types.Type{types.BytesType}
	}
	return e
}

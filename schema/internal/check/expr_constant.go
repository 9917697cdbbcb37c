package check

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

func intConstant(n types.Int) *types.Expr {
	return &types.Expr{Op: types.Const, Class: types.IntClass, Int: n}
}

func boolConstant(v bool) *types.Expr {
	return &types.Expr{Op: types.Const, Class: types.BoolClass, Int: types.Truth(v)}
}

func floatConstant(v float64) *types.Expr {
	return &types.Expr{Op: types.Const, Class: types.FloatClass, Float: v, Source: strconv.FormatFloat(v, 'g', -1, 64)}
}

func textConstant(text string) *types.Expr {
	return &types.Expr{Op: types.Const, Class: types.TextClass, Text: text, Bytes: []byte(text)}
}

func (c *Checker) literal(s *scope, w *syntax.Expr, hint *types.Type) *types.Expr {
	switch w.Kind {
	case syntax.Char:
		r, size := utf8.DecodeRuneInString(w.Text)
		if size == 1 {
			r = rune(w.Text[0])
		}
		return intConstant(types.Signed(int64(r)))
	case syntax.Hex:
		e := textConstant(w.Text)
		e.Types = []*types.Type{types.BytesType}
		return e
	case syntax.String:
		member := c.member(hint, w.Text)
		if member != nil {
			return member
		}
		return textConstant(w.Text)
	}
	n, err := strconv.ParseUint(w.Text, 0, 64)
	if err == nil {
		return intConstant(types.Unsigned(n))
	}
	if errors.Is(err, strconv.ErrRange) {
		return c.failExpr(s, w.Span, w.Text+" does not fit in 64 bits")
	}
	f, err := strconv.ParseFloat(w.Text, 64)
	if strings.Count(w.Text, ".") == 3 {
		return c.failExpr(s, w.Span, "write an address in quotes: "+strconv.Quote(w.Text))
	}
	if err != nil || !strings.ContainsAny(w.Text, ".eEpP") {
		return c.failExpr(s, w.Span, w.Text+" is not a number that fits in 64 bits")
	}
	return floatConstant(f)
}

// constantText writes a constant as a schema would, and any other expression as it was written.
func constantText(e *types.Expr) string {
	if e.Op != types.Const {
		return e.Source
	}
	switch e.Class {
	case types.BoolClass:
		return strconv.FormatBool(e.Int == types.Truth(true))
	case types.FloatClass:
		return strconv.FormatFloat(e.Float, 'g', -1, 64)
	case types.TextClass:
		return strconv.Quote(e.Text)
	}
	t := hintOf(e)
	if t != nil && t.Member(e.Int) >= 0 {
		return t.Members[t.Member(e.Int)].Name
	}
	return e.Int.String()
}

// isConstant reports whether e is a constant or a list of them.
func isConstant(e *types.Expr) bool { return e.Op == types.Const || e.Op == types.Constants }

// isTrue reports whether a bool is the constant true.
func isTrue(e *types.Expr) bool { return e.Op == types.Const && e.Int == types.Truth(true) }

func (c *Checker) needConstant(s *scope, w *syntax.Expr, e *types.Expr) *types.Expr {
	if e != invalid && !isConstant(e) {
		return c.failExpr(s, w.Span, e.Source+" must be a constant here")
	}
	return e
}

func (c *Checker) intConstant(s *scope, w *syntax.Expr) *types.Expr {
	return c.needConstant(s, w, c.exprOfClass(s, w, types.IntClass))
}

// smallConstant returns a constant from low to high, or low after reporting a fault.
func (c *Checker) smallConstant(s *scope, w *syntax.Expr, what string, low, high int) int {
	e := c.intConstant(s, w)
	if e == invalid {
		return low
	}
	if !e.Int.Within(types.Signed(int64(low)), types.Signed(int64(high))) {
		c.failf(s, w.Span, "%s is from %d to %d, not %s", what, low, high, e.Int)
		return low
	}
	return int(e.Int.Int64())
}

// fold computes an operation whose operands are constants.
func (c *Checker) fold(s *scope, at syntax.Span, e *types.Expr) *types.Expr {
	x, y := e.X, e.Y
	if y == nil {
		y = x
	}
	if x == invalid || y == invalid {
		return invalid
	}
	var result *types.Expr
	var err error
	switch {
	case (e.Op == types.And || e.Op == types.Or) && x.Op == types.Const:
		if e.Op == types.Or && isTrue(x) || e.Op == types.And && !isTrue(x) {
			return clone(x)
		}
		return clone(y)
	case (e.Op == types.Divide || e.Op == types.Remainder) && y.Op == types.Const && y.Int == (types.Int{}) && y.Float == 0:
		return c.failExpr(s, at, "division by zero")
	case x.Op != types.Const || y.Op != types.Const:
		return e
	case e.Op == types.Not:
		return boolConstant(x.Int == types.Truth(false))
	case e.Op == types.Contains:
		return boolConstant(strings.Contains(x.Text, y.Text))
	case e.Op.Compares() && x.Class == types.FloatClass:
		return boolConstant(e.Op.HoldsForFloats(x.Float, y.Float))
	case e.Op.Compares() && x.Class == types.TextClass:
		return boolConstant(e.Op.Holds(strings.Compare(x.Text, y.Text)))
	case e.Op.Compares():
		return boolConstant(e.Op.Holds(x.Int.Compare(y.Int)))
	case e.Class == types.FloatClass:
		result = &types.Expr{Op: types.Const, Class: types.FloatClass}
		result.Float, err = e.Op.OnFloats(x.Float, y.Float)
	default:
		result = intConstant(types.Int{})
		result.Int, err = e.Op.OnInts(x.Int, y.Int)
	}
	if err != nil {
		return c.failExpr(s, at, err.Error()+" in "+s.source.Slice(at))
	}
	return result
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

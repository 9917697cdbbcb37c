package cfamily

import (
	"fmt"
	"math"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/schema/types"
)

var operators = map[types.Op]string{
	types.Add: "+", types.Subtract: "-", types.Multiply: "*", types.Divide: "/", types.Remainder: "%",
	types.ShiftLeft: "<<", types.ShiftRight: ">>", types.And: "&&", types.Or: "||",
	types.BitAnd: "&", types.BitOr: "|", types.BitXor: "^",
	types.Equal: "==", types.NotEqual: "!=",
	types.Less: "<", types.LessOrEqual: "<=", types.Greater: ">", types.GreaterOrEqual: ">=",
	types.Not: "!", types.Negate: "-", types.Complement: "~",
}

// helpers are the functions of both runtimes for what an operator would get wrong.
var helpers = map[types.Op]string{
	types.ShiftLeft: "shift left", types.ShiftRight: "shift right", types.Divide: "quotient", types.Remainder: "modulus",
	types.Minimum: "lesser", types.Maximum: "greater",
}

var wideShifts = map[types.Op]string{types.ShiftLeft: "shifted left", types.ShiftRight: "shifted right"}

func operate(op types.Op, result *code.Form, args ...*code.Term) *code.Term {
	return &code.Term{Op: code.Operate, Operator: op, Form: result, Args: args}
}

func (b *body) operate(t *code.Term) expr {
	op, x, y := t.Operator, t.Args[0], t.Args[len(t.Args)-1]
	shifts := op == types.ShiftLeft || op == types.ShiftRight
	switch {
	case op == types.Not && isUse(x, code.IsNull):
		return b.isNull(x.Args[0], false)
	case op == types.BitClear:
		return b.operate(operate(types.BitAnd, t.Form, x, operate(types.Complement, t.Form, y)))
	case op == types.Negate && t.Form.IsInteger():
		return b.operate(operate(types.Subtract, t.Form, &code.Term{Form: t.Form}, x))
	case t.Form.Kind == code.Enum || t.Form.Kind == code.Tag:
		plain := underlying(t.Form)
		return b.exact(converted(operate(op, plain, converted(x, plain), converted(y, plain)), t.Form))
	case shifts && t.Form.Kind == code.Wide:
		return primary(fmt.Sprintf("%s(%s)", b.term(x).dot(b.functionName(wideShifts[op])), b.term(y)))
	}
	if op == types.Add && y.Op == code.Literal && y.Form.Is(int64Form) && y.Min.Negative() && y.Min.Int64() > math.MinInt64 {
		size := types.Signed(-y.Min.Int64())
		return b.operate(operate(types.Subtract, t.Form, x, &code.Term{Form: y.Form, Range: plan.Range{Min: size, Max: size}}))
	}
	if op == types.Add && isZeroFloat(y) && isNeverMinusZero(x) {
		return b.term(x)
	}
	if e, ok := b.operation(b, t); ok {
		return e
	}
	switch {
	case len(t.Args) == 1:
		return unary(operators[op], b.exact(x))
	case needsHelper(t) && shifts:
		return b.helper(helpers[op], b.exact(x), b.term(y))
	case needsHelper(t):
		return b.helper(helpers[op], b.exact(x), b.exact(y))
	case op == types.BitAnd && y.Op == code.Literal && isPlainInteger(y.Form) && !y.Min.Negative():
		return binary(b.exact(x), "&", primary(fmt.Sprintf("%#x", y.Min.Uint64())))
	case op == types.Add && y.Op == code.Literal && y.Float < 0:
		return binary(b.exact(x), "-", primary(b.float(-y.Float, 64)))
	case y.Op == code.Literal:
		return binary(b.exact(x), operators[op], b.term(y))
	}
	return binary(b.exact(x), operators[op], b.exact(y))
}

func (b *body) helper(name string, x, y expr) expr {
	return primary(fmt.Sprintf("%s%s(%s, %s)", b.numbers, b.functionName(name), x, y))
}

// needsHelper reports whether an operator is missing, or could trap or be undefined.
func needsHelper(t *code.Term) bool {
	y := t.Args[len(t.Args)-1]
	switch t.Operator {
	case types.ShiftLeft, types.ShiftRight:
		return y.Op != code.Literal || y.Min.Uint64() >= 64
	case types.Divide, types.Remainder:
		return t.Form.Is(int64Form) && y.Min == types.Signed(-1)
	}
	return t.Operator == types.Minimum || t.Operator == types.Maximum
}

// possible returns what an integer may hold after a failure too, when its Range no longer holds, and whether
// its own operation never wraps around.
func possible(t *code.Term) (r plan.Range, fits bool) {
	switch {
	case t.Op == code.Literal:
		return plan.Range{Min: t.Min, Max: t.Min}, true
	case t.Op == code.Convert && t.Args[0].Form.IsInteger() && t.Args[0].Form.Kind != code.Wide:
		r, _ = possible(t.Args[0])
		fits = true
	case t.Op == code.Operate && len(t.Args) == 2:
		x, _ := possible(t.Args[0])
		y, _ := possible(t.Args[1])
		r, fits = plan.Bounds(t.Operator, x, y)
		fits = fits && (t.Operator != types.ShiftLeft || x.Natural())
	}
	if fits && r.Inside(bounds(t.Form)) {
		return r, true
	}
	return bounds(t.Form), false
}

func isZeroFloat(t *code.Term) bool {
	return t.Op == code.Literal && t.Form.Kind == code.Float && t.Float == 0
}

// isNeverMinusZero reports whether a float is an integer times a step above zero, so that adding 0 changes nothing.
func isNeverMinusZero(t *code.Term) bool {
	scales := t.Op == code.Operate && t.Operator == types.Multiply && uncast(t.Args[0]).Form.IsInteger()
	return scales && t.Args[1].Op == code.Literal && t.Args[1].Float > 0
}

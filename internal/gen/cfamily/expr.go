package cfamily

import "strings"

// expr is an expression, with what it takes to put it inside another.
type expr struct {
	code     string
	operator string // the outermost binary one, "?" or [prefix]; empty for a primary expression
}

// prefix stands for any unary operator, or a cast.
const prefix = "prefix"

func (e expr) String() string { return e.code }

func primary(code string) expr { return expr{code: code} }

// operand returns the code, in parentheses unless it is primary.
func (e expr) operand() string {
	if e.operator != "" {
		return "(" + e.code + ")"
	}
	return e.code
}

func (e expr) dot(name string) expr { return primary(e.operand() + "." + name) }

func unary(operator string, x expr) expr { return expr{operator + x.operand(), prefix} }

// tiers ranks the operators whose precedence every reader knows. Any other mix gets parentheses, as compilers ask.
var tiers = map[string]int{
	"&&": 1, "||": 1, "==": 2, "!=": 2, "<": 2, "<=": 2, ">": 2, ">=": 2, "+": 3, "-": 3, "*": 4, "/": 4, "%": 4,
}

func binary(a expr, operator string, b expr) expr {
	tier := tiers[operator]
	inside := func(x expr, isLeft bool) string {
		negated := strings.HasPrefix(x.code, "!") && tier != 1
		chained := x.operator == operator && tier != 2 && (isLeft || tier == 1)
		if x.operator == prefix && !negated || chained || tier > 0 && tiers[x.operator] > tier {
			return x.code
		}
		return x.operand()
	}
	return expr{inside(a, true) + " " + operator + " " + inside(b, false), operator}
}

func conditional(condition, then, otherwise expr) expr {
	inside := func(x expr) string {
		if x.operator == prefix || tiers[x.operator] > 0 {
			return x.code
		}
		return x.operand()
	}
	return expr{inside(condition) + " ? " + inside(then) + " : " + inside(otherwise), "?"}
}

// list joins those of some parts that are not empty.
func list(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, ", ")
}

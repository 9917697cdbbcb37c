package gengo

import (
	"fmt"
	"go/token"
	"math"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/schema/types"
)

// term returns a term in Go. A constant is untyped.
func (b *body) term(t *code.Term) expr {
	//exhaustive:enforce
	switch t.Op {
	case code.Literal:
		return b.literal(t)
	case code.Variable:
		return primary(b.name(t.Var))
	case code.Select:
		return b.term(t.Args[0]).dot(b.member(t.Args[0].Form.Record, t.Member))
	case code.Deref:
		return pointedAt(b.term(t.Args[0]))
	case code.Address:
		return b.term(t.Args[0]).address()
	case code.Convert:
		return b.conversion(t.Args[0], t.Form)
	case code.Operate:
		return b.operation(t)
	case code.Use:
		return b.primitive(t)
	case code.Call:
		return b.call(t)
	case code.Compose:
		var fields []string
		for i, m := range t.Members {
			fields = append(fields, b.member(t.Form.Record, m)+": "+b.term(t.Args[i]).code)
		}
		return primary(b.goType(t.Form) + "{" + strings.Join(fields, ", ") + "}")
	case code.Block:
		return primary(b.inner(t.Function))
	case code.Lambda:
		return primary(b.lambda(t.Function))
	case code.Shared:
		return primary(b.data(t))
	case code.TableOf:
		return pointedAt(b.term(t.Args[0])).dot(b.tablePath(t.Table))
	case code.Key:
		return b.key(t)
	case code.CodecOf:
	}
	return primary(b.codec(t.Codec))
}

func (b *body) terms(list []*code.Term) string {
	codes := make([]string, len(list))
	for i, t := range list {
		codes[i] = b.term(t).code
	}
	return strings.Join(codes, ", ")
}

// typed is term for where a constant needs its type too.
func (b *body) typed(t *code.Term) expr {
	e := b.term(t)
	kind := t.Form.Kind
	switch {
	case t.Op != code.Literal || kind == code.Bool || kind == code.String || kind == code.Wide || kind == code.Count:
		return e
	case isNilable(t.Form):
		return primary("(" + b.goType(t.Form) + ")(nil)")
	case kind == code.Float || t.Form.IsInteger():
		return primary(b.goType(t.Form) + "(" + e.code + ")")
	}
	return e
}

// anyInt is typed for where an int would do.
func (b *body) anyInt(t *code.Term) expr {
	if t.Op == code.Literal && t.Form.Kind == code.Integer && t.Within(types.Signed(math.MinInt32), types.Signed(math.MaxInt32)) {
		return b.term(t)
	}
	return b.typed(t)
}

func (b *body) literal(t *code.Term) expr {
	f := t.Form
	switch {
	case f.Kind == code.Bool:
		return primary(strconv.FormatBool(t.Min != types.Int{}))
	case f.Kind == code.String:
		return primary(strconv.Quote(t.Text))
	case f.Kind == code.Float:
		return expr{code: b.floatLiteral(t.Float, f.Bits), precedence: token.UnaryPrec}
	case f.Kind == code.Wide:
		narrow := *t
		narrow.Form = &code.Form{Kind: code.Integer, Bits: 64, Signed: t.Min.Negative()}
		return b.conversion(&narrow, f)
	case f.Record != nil && f.IsInteger() && b.constant(f.Record, t.Min) != "":
		return primary(b.constant(f.Record, t.Min))
	case f.IsInteger():
		return expr{code: t.Min.String(), precedence: token.UnaryPrec}
	}
	// Before a dot it takes parentheses, without which it could not stand in an if.
	return expr{code: b.zero(t.Form), precedence: token.UnaryPrec}
}

// constant returns the name of an enum's member or a union's tag, or "".
func (p *printer) constant(rec *code.Record, n types.Int) string {
	if rec.Type.Member(n) < 0 {
		return ""
	}
	return p.detailed(rec).constants[rec.Type.Member(n)]
}

func (b *body) conversion(t *code.Term, to *code.Form) expr {
	switch {
	case to.Kind == code.Wide && t.Op == code.Convert && t.Args[0].Form.IsInteger() && t.Args[0].Form.Kind != code.Wide &&
		t.Args[0].Inside(t.Range):
		return b.conversion(t.Args[0], to)
	case to.Kind == code.Wide:
		return primary(b.need("wideOf") + "(" + b.anyInt(t).code + ")")
	case t.Form.Kind == code.Wide && to.Kind == code.Float:
		return primary(b.goType(to) + "(" + b.term(t).dot(b.need("asFloat")).code + "())")
	case t.Form.Kind == code.Wide:
		return b.term(t).dot("low")
	}
	return primary(b.goType(to) + "(" + b.term(t).code + ")")
}

var tokens = map[types.Op]token.Token{
	types.Add: token.ADD, types.Subtract: token.SUB, types.Multiply: token.MUL,
	types.Divide: token.QUO, types.Remainder: token.REM,
	types.ShiftLeft: token.SHL, types.ShiftRight: token.SHR, types.And: token.LAND, types.Or: token.LOR,
	types.BitAnd: token.AND, types.BitOr: token.OR, types.BitXor: token.XOR, types.BitClear: token.AND_NOT,
	types.Equal: token.EQL, types.NotEqual: token.NEQ,
	types.Less: token.LSS, types.LessOrEqual: token.LEQ, types.Greater: token.GTR, types.GreaterOrEqual: token.GEQ,
	types.Not: token.NOT, types.Negate: token.SUB, types.Complement: token.XOR,
}

var wideMethods = map[types.Op]string{
	types.Add: "plus", types.Subtract: "minus", types.Multiply: "times", types.Divide: "dividedBy", types.Remainder: "modulo",
	types.ShiftLeft: "shiftedLeft", types.ShiftRight: "shiftedRight", types.Negate: "negated", types.Complement: "complemented",
	types.BitAnd: "bitAnd", types.BitOr: "bitOr", types.BitXor: "bitXor", types.BitClear: "bitClear",
	types.Minimum: "atMost", types.Maximum: "atLeast",
}

func (b *body) operation(t *code.Term) expr {
	op, x, y := t.Operator, t.Args[0], t.Args[len(t.Args)-1]
	method := func(name string) expr {
		return primary(b.term(x).dot(b.need(name)).code + "(" + b.terms(t.Args[1:]) + ")")
	}
	switch {
	case x.Form.Kind == code.Wide && op.Compares():
		return binary(method("compareTo"), tokens[op], primary("0"))
	case x.Form.Kind == code.Wide:
		return method(wideMethods[op])
	case op == types.Not && x.Op == code.Use && x.Primitive == code.IsNull:
		return binary(b.typed(x.Args[0]), token.NEQ, primary("nil"))
	case len(t.Args) == 1:
		return unary(tokens[op].String(), b.term(x))
	case op == types.Minimum:
		return primary("min(" + b.terms(t.Args) + ")")
	case op == types.Maximum:
		return primary("max(" + b.terms(t.Args) + ")")
	case op == types.ShiftLeft || op == types.ShiftRight:
		return binary(b.typed(x), tokens[op], b.term(y))
	case op == types.BitAnd && y.Op == code.Literal && y.Natural():
		return binary(b.term(x), token.AND, primary(fmt.Sprintf("%#x", y.Min.Uint64())))
	case op == types.Add && y.Op == code.Literal && y.Float < 0:
		return binary(b.term(x), token.SUB, primary(b.floatLiteral(-y.Float, 64)))
	case t.Form.Kind == code.Float && (op == types.Multiply || op == types.Divide):
		// The conversion keeps a compiler from fusing this operation with the next.
		return primary("float64(" + binary(b.term(x), tokens[op], b.term(y)).code + ")")
	}
	return binary(b.term(x), tokens[op], b.term(y))
}

// stream returns the name of a job's reader or writer, or "".
func stream(job plan.Job) string {
	switch {
	case job == plan.Compare:
		return ""
	case job.Reads():
		return "r"
	}
	return "w"
}

func (b *body) call(t *code.Term) expr {
	name, rest := b.function(t.Record, t.Job), t.Args
	if !t.Record.Bare {
		self := b.term(rest[0])
		if rest[0].Op == code.Address && rest[0].Args[0].Op != code.Literal {
			self = b.term(rest[0].Args[0])
		}
		name, rest = self.dot(name).code, rest[1:]
	}
	return primary(name + "(" + list(stream(t.Job), b.terms(rest)) + ")")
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

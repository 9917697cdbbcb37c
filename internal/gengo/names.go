package gengo

import (
	"go/ast"
	"go/parser"
	"go/token"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// namespace hands out names that differ from each other.
type namespace map[string]int

func newNamespace(reserved ...string) namespace {
	n := namespace{}
	for _, name := range reserved {
		n.claim(name)
	}
	return n
}

// claim returns name or, if that is taken, name with a number after it.
func (n namespace) claim(name string) string {
	for free := name; ; free = name + strconv.Itoa(n[name]) {
		if n[free] == 0 {
			n[free] = 1
			return free
		}
		n[name]++
	}
}

var initialisms = []string{"CRC", "HP", "ID", "IP", "RPC", "UDP", "URL", "UUID"}

// exported makes an exported Go identifier of any text: player_id is PlayerID, and List<u8> is ListU8.
func exported(text string) string {
	var name string
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if upper := strings.ToUpper(word); slices.Contains(initialisms, upper) {
			word = upper
		}
		first, size := utf8.DecodeRuneInString(word)
		name += string(unicode.ToUpper(first)) + word[size:]
	}
	if !token.IsExported(name) {
		return "X" + name
	}
	return name
}

// unexported is [exported] with its leading capitals in lower case. Add a suffix, since it may be a keyword.
func unexported(text string) string {
	name := []rune(exported(text))
	for i := 0; i < len(name) && unicode.IsUpper(name[i]) && (i == 0 || i+1 == len(name) || !unicode.IsLower(name[i+1])); i++ {
		name[i] = unicode.ToLower(name[i])
	}
	return string(name)
}

// comment makes text safe on one line of a comment.
func comment(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// place is the code of a Go variable. One that begins with * is what a pointer points at.
type place string

func (p place) dot(field string) place {
	return place(strings.TrimPrefix(string(p), "*") + "." + field)
}

func (p place) index(i string) place {
	if strings.HasPrefix(string(p), "*") {
		p = "(" + p + ")"
	}
	return p + place("["+i+"]")
}

func (p place) address() string {
	if pointer, ok := strings.CutPrefix(string(p), "*"); ok {
		return pointer
	}
	return "&" + string(p)
}

func parse(code string) ast.Expr {
	e, _ := parser.ParseExpr(code) // what does not parse is reported when the file is formatted
	return e
}

// operand puts code in parentheses unless it binds more tightly than a precedence.
func operand(code string, precedence int) string {
	if binary, ok := parse(code).(*ast.BinaryExpr); ok && binary.Op.Precedence() <= precedence {
		return "(" + code + ")"
	}
	return code
}

func binary(a string, op token.Token, b string) string {
	return operand(a, op.Precedence()-1) + " " + op.String() + " " + operand(b, op.Precedence())
}

// plus adds a literal.
func plus(a, literal string) string {
	if magnitude, negative := strings.CutPrefix(literal, "-"); negative && magnitude != "9223372036854775808" {
		return binary(a, token.SUB, magnitude)
	}
	return binary(a, token.ADD, literal)
}

func and(a, b string) string { return join(a, b, token.LAND, "true", "false") }

func or(a, b string) string { return join(a, b, token.LOR, "false", "true") }

func join(a, b string, op token.Token, neutral, decisive string) string {
	switch {
	case a == neutral || b == decisive || a == b:
		return b
	case b == neutral || a == decisive:
		return a
	}
	return operand(a, op.Precedence()-1) + " " + op.String() + " " + operand(b, op.Precedence()-1)
}

func not(code string) string {
	switch e := parse(code).(type) {
	case *ast.UnaryExpr:
		if inner, ok := e.X.(*ast.ParenExpr); ok && e.Op == token.NOT {
			return code[inner.Lparen : inner.Rparen-1]
		} else if e.Op == token.NOT {
			return code[1:]
		}
	case *ast.BinaryExpr:
		if opposite := map[token.Token]string{token.EQL: "!=", token.NEQ: "=="}[e.Op]; opposite != "" {
			return code[:e.OpPos-1] + opposite + code[e.OpPos+1:]
		}
		return "!(" + code + ")"
	case *ast.Ident:
		if code == "true" || code == "false" {
			return strconv.FormatBool(code == "false")
		}
	}
	return "!" + code
}

// floatLiteral returns code for exactly v, as a float of 32 or 64 bits.
func floatLiteral(v float64, size int) string {
	if math.IsNaN(v) || math.IsInf(v, 0) || v == 0 && math.Signbit(v) {
		if size == 32 {
			return "math.Float32frombits(0x" + strconv.FormatUint(uint64(math.Float32bits(float32(v))), 16) + ")"
		}
		return "math.Float64frombits(0x" + strconv.FormatUint(math.Float64bits(v), 16) + ")"
	}
	return strconv.FormatFloat(v, 'g', -1, size)
}

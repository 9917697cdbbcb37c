package gengo

import (
	"go/token"
	"math"
	"math/bits"
	"strconv"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// term is a Go expression. It has no side effects and cannot panic, whether or not its guards pass.
type term struct {
	code   string
	class  types.Class
	goType string    // "" for a constant, which is then lo or float
	lo, hi types.Int // bound an integer
	float  float64
	enum   *record // if goType is its name, or its tag's
	guards []guard // in the order of evaluation
}

// guard is a condition under which an expression has no value.
type guard struct {
	when    string
	kind    bitio.Kind
	message string
	absent  bool // ?? and present see it; otherwise it is always a failure
}

var (
	zero     types.Int
	maxInt64 = types.Signed(math.MaxInt64)
)

func intConstant(n types.Int) term {
	return term{code: n.String(), class: types.IntClass, lo: n, hi: n}
}

func intTerm(code, goType string, lo, hi types.Int) term {
	return term{code: code, class: types.IntClass, goType: goType, lo: lo, hi: hi}
}

// countTerm is a Go int that counts something in a message.
func countTerm(code string) term { return intTerm(code, "int", zero, types.Signed(math.MaxInt32)) }

func boolTerm(code string, guards ...guard) term {
	return term{code: code, class: types.BoolClass, goType: "bool", guards: guards}
}

func floatTerm(code string) term { return term{code: code, class: types.FloatClass, goType: "float64"} }

func floatConstant(v float64) term {
	return term{code: floatLiteral(v, 64), class: types.FloatClass, float: v}
}

func textTerm(code string) term { return term{code: code, class: types.TextClass, goType: "string"} }

func (t term) constant() bool { return t.goType == "" }

func (t term) within(lo, hi types.Int) bool {
	return t.class != types.IntClass || t.lo.Within(lo, hi) && t.hi.Within(lo, hi)
}

// as converts t to a Go type. A constant stays untyped, and must fit.
func (t term) as(goType string) string {
	if t.constant() || t.goType == goType {
		return t.code
	}
	return goType + "(" + t.code + ")"
}

// typed is as for where a constant needs its type too. One that does not fit wraps around.
func (t term) typed(goType string) string {
	if !t.constant() {
		return t.as(goType)
	}
	if goType == "uint64" {
		t.code = strconv.FormatUint(t.lo.Uint64(), 10)
	}
	return goType + "(" + t.code + ")"
}

// wide returns the 64-bit Go type that holds all the terms, or "".
func wide(terms ...term) string {
	signed, unsigned := true, true
	for _, t := range terms {
		signed, unsigned = signed && t.within(types.MinInt, maxInt64), unsigned && !t.lo.Negative()
	}
	switch {
	case signed:
		return "int64"
	case unsigned:
		return "uint64"
	}
	return ""
}

// literal returns a constant of t's Go type, by its name if it is a member.
func (t term) literal(n types.Int) string {
	if t.enum != nil && t.enum.Member(n) >= 0 {
		return t.enum.constants[t.enum.Member(n)]
	}
	return n.String()
}

var tokens = map[types.Op]token.Token{
	types.Add: token.ADD, types.Subtract: token.SUB, types.Multiply: token.MUL, types.Divide: token.QUO, types.Remainder: token.REM,
	types.ShiftLeft: token.SHL, types.ShiftRight: token.SHR,
	types.BitAnd: token.AND, types.BitOr: token.OR, types.BitXor: token.XOR, types.BitClear: token.AND_NOT,
	types.Equal: token.EQL, types.NotEqual: token.NEQ,
	types.Less: token.LSS, types.LessOrEqual: token.LEQ, types.Greater: token.GTR, types.GreaterOrEqual: token.GEQ,
}

var mirrored = map[types.Op]types.Op{
	types.Equal: types.Equal, types.NotEqual: types.NotEqual, types.Less: types.Greater, types.Greater: types.Less,
	types.LessOrEqual: types.GreaterOrEqual, types.GreaterOrEqual: types.LessOrEqual,
}

// compare returns a comparison of two terms of one class.
func compare(a term, op types.Op, b term) string {
	switch {
	case a.class != types.IntClass:
		return binary(a.code, tokens[op], b.code)
	case a.hi.Compare(b.lo) < 0 || a.lo.Compare(b.hi) > 0 || a.lo == a.hi && b.lo == b.hi:
		return strconv.FormatBool(op.Holds(a.lo.Compare(b.lo)))
	case a.constant() || !b.constant() && wide(a, b) == "" && b.lo.Negative():
		return compare(b, mirrored[op], a)
	case b.constant() && b.lo == a.hi && op.Holds(-1) == op.Holds(0), b.constant() && b.lo == a.lo && op.Holds(1) == op.Holds(0):
		return strconv.FormatBool(op.Holds(0))
	case b.constant():
		return binary(a.code, tokens[op], a.literal(b.lo))
	case a.goType == b.goType:
		return binary(a.code, tokens[op], b.code)
	case wide(a, b) != "":
		return binary(a.as(wide(a, b)), tokens[op], b.as(wide(a, b)))
	}
	// Here a may be negative, and b may not fit in an int64.
	negative, unsigned := binary(a.code, token.LSS, "0"), binary(a.as("uint64"), tokens[op], b.as("uint64"))
	if op.Holds(-1) {
		return or(negative, unsigned)
	}
	return and(not(negative), unsigned)
}

// outside returns the condition that t is not in a range.
func outside(t term, lo, hi types.Int) string {
	return or(compare(t, types.Less, intConstant(lo)), compare(t, types.Greater, intConstant(hi)))
}

// clamped returns the nearest number to t in a range.
func clamped(t term, lo, hi types.Int) term {
	least, most := t.lo.Clamp(lo, hi), t.hi.Clamp(lo, hi)
	if least == most {
		fixed := intConstant(least)
		fixed.guards = t.guards
		return fixed
	}
	if least != t.lo {
		t.code = "max(" + t.code + ", " + least.String() + ")"
	}
	if most != t.hi {
		t.code = "min(" + t.code + ", " + most.String() + ")"
	}
	t.lo, t.hi = least, most
	return t
}

// bounds returns a range that holds every result of an operation, unless some may overflow.
func bounds(op types.Op, x, y term) (lo, hi types.Int, ok bool) {
	natural := !x.lo.Negative() && !y.lo.Negative()
	// covering is the smallest 2^k-1 that is at least as far from zero as any of the numbers.
	covering := func(numbers ...types.Int) types.Int {
		var all uint64
		for _, n := range numbers {
			if n.Negative() {
				all |= ^n.Uint64()
			} else {
				all |= n.Uint64()
			}
		}
		_, most := types.WidthRange(bits.Len64(all), false)
		return most
	}
	switch op {
	case types.Divide, types.Remainder:
		if op == types.Divide && y.lo.Negative() {
			hi, err := types.Add.OnInts(covering(x.lo, x.hi), types.Signed(1))
			lo, _ := types.Negate.OnInts(hi, zero)
			return lo, hi, err == nil
		}
		lo, hi = x.lo.Clamp(types.MinInt, zero), x.hi.Clamp(zero, types.MaxInt)
		if op == types.Remainder && natural {
			hi = hi.Clamp(zero, y.hi)
		}
		return lo, hi, true
	case types.BitAnd, types.BitOr, types.BitXor, types.BitClear:
		switch hi = covering(x.lo, x.hi, y.lo, y.hi); {
		case op == types.BitAnd && natural:
			return zero, x.hi.Clamp(zero, y.hi), true
		case op == types.BitAnd && !y.lo.Negative():
			return zero, y.hi, true
		case (op == types.BitAnd || op == types.BitClear) && !x.lo.Negative():
			return zero, x.hi, true
		case natural:
			return zero, hi, true
		}
		lo, err := types.Complement.OnInts(hi, zero)
		return lo, hi, err == nil
	}
	lo, hi = types.MaxInt, types.MinInt
	for _, a := range []types.Int{x.lo, x.hi} {
		for _, b := range []types.Int{y.lo, y.hi} {
			corner, err := op.OnInts(a, b)
			if err != nil {
				return lo, hi, false
			}
			lo, hi = lo.Clamp(types.MinInt, corner), hi.Clamp(corner, types.MaxInt)
		}
	}
	return lo, hi, true
}

package gengo

import (
	"go/token"
	"slices"
	"strconv"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Derived fields and lets are written out where they are used, so that has to be bounded.
const (
	longestExpr = 4096
	mostSteps   = 2048
)

// expr returns the Go for an expression.
func (s *scope) expr(e *types.Expr) term {
	if s.depth == 0 {
		s.steps = 0
	}
	s.depth++
	defer func() { s.depth-- }()
	if s.steps++; s.steps <= mostSteps {
		if t := s.translate(e); len(t.code) <= longestExpr && len(t.guards) <= mostSteps {
			return t
		}
	}
	s.steps = mostSteps
	return s.refuseExpr(e, "an expression is too long, or depends on itself, once the derived fields in it are written out")
}

// refuseExpr returns a stand-in of the right class.
func (s *scope) refuseExpr(e *types.Expr, format string, args ...any) term {
	s.refuse(format, args...)
	return standIn(e.Class)
}

func standIn(class types.Class) term {
	switch class {
	case types.IntClass:
		return intConstant(zero)
	case types.FloatClass:
		return floatConstant(0)
	case types.TextClass:
		return textTerm(`""`)
	}
	return boolTerm("false")
}

func (s *scope) translate(e *types.Expr) term {
	if e.Class == types.NodeClass && e.Op != types.Absent {
		return s.refuseExpr(e, "%s is not a number, a bool or text", e.Source)
	}
	switch e.Op {
	case types.Const:
		return constant(e)
	case types.Absent:
		t := standIn(e.Class)
		t.guards = []guard{absentWhen("true", e)}
		return t
	case types.FieldRef, types.Select, types.Lookup:
		return s.valueOf(e)
	case types.Param:
		if s.in == nil || s.owner == nil || e.Owner != s.owner.Type {
			return s.refuseExpr(e, "the parameter %s is read from outside its type", e.Source)
		}
		return s.param(e.Owner, e.Slot)
	case types.Len, types.Tag, types.Present:
		return s.inspect(e)
	case types.Size, types.Bits, types.Offset, types.Hash:
		return s.layout(e)
	case types.Function:
		if e.Text == "f32" || e.Text == "f16" {
			return s.narrow(e)
		}
	}
	if isOperator := e.Op >= types.Not && e.Op <= types.Contains; !isOperator && e.Op != types.Default && e.Op != types.ToFloat && e.Op != types.Convert {
		return s.refuseExpr(e, "%s has no form in generated code", e.Source)
	}
	x, y := s.expr(e.X), intConstant(zero)
	if e.Y != nil {
		y = s.expr(e.Y)
	}
	return s.operate(e, x, y)
}

// narrow returns f32(x) or f16(x).
func (s *scope) narrow(e *types.Expr) term {
	x := s.expr(e.X)
	t := floatTerm("float64(" + narrowed(x, "float32") + ")")
	if e.Text == "f16" {
		t = floatTerm("float64(bitio.HalfToFloat(bitio.FloatToHalf(" + x.typed("float64") + ")))")
	}
	t.guards = x.guards
	return t
}

func constant(e *types.Expr) term {
	switch e.Class {
	case types.BoolClass:
		return boolTerm(strconv.FormatBool(e.Int != zero))
	case types.FloatClass:
		return floatConstant(e.Float)
	case types.TextClass:
		return textTerm(strconv.Quote(e.Text))
	}
	return intConstant(e.Int)
}

func absentWhen(condition string, e *types.Expr) guard {
	return guard{condition, bitio.Check, e.Source + " has no value here", true}
}

// onlyIf returns guards that count only under a condition.
func onlyIf(condition string, guards []guard) (kept []guard) {
	for _, g := range guards {
		if g.when = and(condition, g.when); g.when != "false" {
			kept = append(kept, g)
		}
	}
	return kept
}

// absence splits guards into the condition that a value is absent, and the failures that come before that.
func absence(guards []guard) (absent string, failures []guard) {
	absent = "false"
	for _, g := range guards {
		if g.absent {
			absent = or(absent, g.when)
		} else {
			failures = append(failures, onlyIf(not(absent), []guard{g})...)
		}
	}
	return absent, failures
}

func (s *scope) operate(e *types.Expr, x, y term) (t term) {
	switch {
	case e.Op == types.Default:
		return s.fallback(e, x, y)
	case e.Op == types.And:
		return boolTerm(and(x.code, y.code), slices.Concat(x.guards, onlyIf(x.code, y.guards))...)
	case e.Op == types.Or:
		return boolTerm(or(x.code, y.code), slices.Concat(x.guards, onlyIf(not(x.code), y.guards))...)
	case e.Op == types.Not:
		t = boolTerm(not(x.code))
	case e.Op == types.Contains:
		t = boolTerm("strings.Contains(" + x.code + ", " + y.code + ")")
	case e.Op.Compares():
		t = boolTerm(compare(x, e.Op, y))
	case e.Op == types.ToFloat:
		t = toFloat(x)
	case e.Op == types.Convert:
		t = s.convert(e, x)
	case e.Class == types.FloatClass:
		t = floatArithmetic(e, x, y)
	default:
		t = s.intArithmetic(e, x, y)
	}
	t.guards = slices.Concat(x.guards, y.guards, t.guards)
	return t
}

func toFloat(x term) term {
	if x.constant() {
		return floatConstant(x.lo.Float64())
	}
	return floatTerm(x.as("float64"))
}

func (s *scope) fallback(e *types.Expr, x, y term) term {
	absent, failures := absence(x.guards)
	t := term{class: x.class, goType: map[types.Class]string{types.BoolClass: "bool", types.FloatClass: "float64", types.TextClass: "string"}[x.class]}
	if x.class == types.IntClass {
		if t.lo, t.hi, t.goType = x.lo.Clamp(types.MinInt, y.lo), x.hi.Clamp(y.hi, types.MaxInt), wide(x, y); t.goType == "" {
			return s.refuseExpr(e, "%s may not fit in 64 bits", e.Source)
		}
	}
	t.code = "replicate.If[" + t.goType + "](" + absent + ", " + y.as(t.goType) + ", " + x.as(t.goType) + ")"
	t.guards = append(failures, onlyIf(absent, y.guards)...)
	return t
}

func (s *scope) convert(e *types.Expr, x term) term {
	to := e.Types[0]
	switch x.guards = nil; x.class {
	case types.FloatClass:
		return s.refuseExpr(e, "%s converts a float to an integer", e.Source)
	case types.BoolClass:
		return intTerm("replicate.If[int64]("+x.code+", 1, 0)", "int64", zero, types.Signed(1))
	}
	switch {
	case to.Kind != types.Integer || x.within(to.Min, to.Max):
		return x
	case to.Signed:
		return intTerm("bitio.SignExtend("+x.typed("uint64")+", "+strconv.Itoa(to.Width)+")", "int64", to.Min, to.Max)
	case x.constant():
		return intConstant(types.Unsigned(x.lo.Uint64() & to.Max.Uint64()))
	}
	return intTerm(binary(x.as("uint64"), token.AND, to.Max.String()), "uint64", zero, to.Max)
}

func failure(when, what string, e *types.Expr) guard {
	return guard{when: when, kind: bitio.Check, message: what + " in " + e.Source}
}

func floatArithmetic(e *types.Expr, x, y term) term {
	if x.constant() && y.constant() {
		result, err := e.Op.OnFloats(x.float, y.float)
		t := floatConstant(result)
		if err != nil {
			t.guards = []guard{failure("true", err.Error(), e)}
		}
		return t
	}
	switch e.Op {
	case types.Negate:
		return floatTerm("-(" + x.code + ")")
	case types.Minimum:
		return floatTerm("min(" + x.code + ", " + y.code + ")")
	case types.Maximum:
		return floatTerm("max(" + x.code + ", " + y.code + ")")
	}
	var guards []guard
	if e.Op == types.Divide && (!y.constant() || y.float == 0) {
		guards = append(guards, failure(binary(y.code, token.EQL, "0"), "division by zero", e))
		if y.constant() {
			y.code = "1"
		}
	}
	// The conversion keeps a compiler from fusing this operation with the next.
	t := floatTerm("float64(" + binary(x.code, tokens[e.Op], y.code) + ")")
	t.guards = append(guards, failure("replicate.Overflows("+t.code+", "+x.code+", "+y.code+")", "overflow", e))
	return t
}

func (s *scope) intArithmetic(e *types.Expr, x, y term) term {
	divides := e.Op == types.Divide || e.Op == types.Remainder
	if x.constant() && y.constant() || divides && y.constant() && y.lo == zero {
		result, err := e.Op.OnInts(x.lo, y.lo)
		t := intConstant(result)
		if err != nil {
			t.guards = []guard{failure("true", err.Error(), e)}
		}
		return t
	}
	lo, hi, ok := bounds(e.Op, x, y)
	t := intTerm("", "", lo, hi)
	if t.goType = wide(x, y, t); !ok || t.goType == "" {
		return s.refuseExpr(e, "%s may not fit in 64 bits; give its fields narrower types, or convert them as in u32(x)", e.Source)
	}
	a, b := x.as(t.goType), y.as(t.goType)
	switch {
	case e.Op == types.Negate:
		t.code = "-(" + a + ")"
	case e.Op == types.Complement:
		t.code = "^(" + a + ")"
	case e.Op == types.Minimum:
		t.code = "min(" + a + ", " + b + ")"
	case e.Op == types.Maximum:
		t.code = "max(" + a + ", " + b + ")"
	case (e.Op == types.ShiftLeft || e.Op == types.ShiftRight) && y.constant():
		t.code = binary(a, tokens[e.Op], strconv.FormatUint(min(y.lo.Uint64(), 64), 10))
	case e.Op == types.ShiftLeft || e.Op == types.ShiftRight:
		t.code = binary(x.typed(t.goType), tokens[e.Op], y.as("uint64"))
	case divides && !y.constant():
		byZero := binary(y.code, token.EQL, "0")
		t.code = binary(a, tokens[e.Op], "replicate.If["+t.goType+"]("+byZero+", 1, "+b+")")
		t.guards = onlyIf("true", []guard{failure(compare(y, types.Equal, intConstant(zero)), "division by zero", e)})
	default:
		t.code = binary(a, tokens[e.Op], b)
	}
	return t
}

// length is expr for the length of something. A 64-bit field that is added to or multiplied is first cut
// down to a size that is still larger than any message, so that `bytes(n - 4)` needs no wider arithmetic.
func (s *scope) length(e *types.Expr) term {
	if e.Op != types.Add && e.Op != types.Subtract && e.Op != types.Multiply {
		return s.expr(e)
	}
	const small, large = 1 << 20, 1 << 40
	x, y := s.length(e.X), s.length(e.Y)
	if y.within(types.Signed(-small), types.Signed(small)) {
		x = clamped(x, types.Signed(-large), types.Signed(large))
	} else if x.within(types.Signed(-small), types.Signed(small)) {
		y = clamped(y, types.Signed(-large), types.Signed(large))
	}
	return s.operate(e, x, y)
}

// param returns a parameter of a struct or a union. Its class is what its uses say.
func (g *generator) param(t *types.Type, slot int) term {
	const large = 1 << 40
	p := intTerm("", "int64", types.Signed(-large), types.Signed(large))
	if e := t.Params[slot]; e.Class != types.IntClass {
		if p = standIn(e.Class); e.Class == types.FloatClass {
			p.goType = "float64"
		} else if e.Class == types.NodeClass {
			g.refuse("the parameter %s of %s is not a number, a bool or text", e.Source, t.Name)
		}
	} else if len(e.Types) == 1 {
		p.lo, p.hi = e.Types[0].Min, e.Types[0].Max
		p.goType = intType(p.lo, p.hi)
	}
	p.code = unexported(t.Params[slot].Source) + "Arg" + map[bool]string{true: strconv.Itoa(slot + 1)}[slot > 0]
	return p
}

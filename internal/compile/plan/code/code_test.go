package code

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/types"
)

// What the statements and terms do is tested by running them, in the tests of a printer.

func build(t *testing.T, text string, names ...string) (*Program, error) {
	t.Helper()
	s, err := schema.Parse("test.pks", text, schema.Options{})
	require.NoError(t, err)
	return Build(s, names)
}

func recordNamed(t *testing.T, text, name string) *Record {
	t.Helper()
	program, err := build(t, text)
	require.NoError(t, err)
	for _, d := range program.Declarations {
		if d.Record != nil && d.Record.Name == name {
			return d.Record
		}
	}
	require.Fail(t, "no record", name)
	return nil
}

func sketch(f *Form) string {
	switch f.Kind {
	case Integer:
		return fmt.Sprint(map[bool]string{true: "i", false: "u"}[f.Signed], f.Bits)
	case Optional:
		return "?" + sketch(f.Elem)
	case Pointer:
		return "*" + sketch(f.Elem)
	case Compound:
		return f.Record.Name
	}
	return map[Kind]string{Bool: "bool", String: "string", Wide: "wide", Count: "count"}[f.Kind]
}

func TestMembers(t *testing.T) {
	const packed = "struct P = v { _s bool @write(v < 256); if _s { v u8 } else { v u32 } }\n"
	const nullable = "struct N = s { _n u8 @write(present(s) ? len(s) + 1 : 0); if _n > 0 { s string(_n - 1) } }\n"
	for text, want := range map[string]string{
		"struct M { a bool; if a { x u8 } else { x u32 } }":                           "a bool, x u8, x u32",
		"struct M { _s bool @write(x < 256); if _s { x u8 } else { x u32 } }":         "_s bool, x u32",
		"struct M { _has bool = present(x); if _has { x u8 } }":                       "_has bool, x u8",
		"struct M { _has bool @write(present(x)); if _has { x u8 } }":                 "_has bool, x ?u8",
		"struct M { a u64; let b = a >> 1; let c = a | 1; let _d = a }":               "a u64, b i64, c u64",
		"struct M { more bool; if more { next M } }":                                  "more bool, next *M",
		packed + nullable + "struct M { p P; n N }":                                   "p u32, n ?string",
		packed + "struct W = v { v P }\nstruct T = v { v u8 }\nstruct M { w W; t T }": "w u32, t T",
	} {
		var members []string
		for _, m := range recordNamed(t, text, "M").Members {
			members = append(members, m.Name+" "+sketch(m.Form))
		}
		require.Equal(t, want, strings.Join(members, ", "), text)
	}
}

func TestParametersAreAsNarrowAsTheirCallsAllow(t *testing.T) {
	const callee = "struct P(n) { if (n ?? 0) > 1 { x u8 } }\n"
	for text, want := range map[string]string{
		"struct M { a u8; p P(a) }":                        "n i64",
		"struct M { a u64; p P(a) }":                       "n u64",
		"struct M { a optional<u8>; p P(a) }":              "n i64, n absent bool",
		"struct M { a u64; b i8; p P(a + 0); q P(b + 0) }": "n wide",
		"table T [u8]u8\nstruct M { a u8; p P(T[a]) }":     "n i64, n unknown bool, n lost bool",
	} {
		var params []string
		for _, v := range recordNamed(t, callee+text, "P").Functions[1].Params[1:] {
			params = append(params, v.Name+" "+sketch(v.Form))
		}
		require.Equal(t, want, strings.Join(params, ", "), text)
	}
}

func usesWide(body []*Stmt) (found bool) {
	var inTerm func(*Term)
	inTerm = func(t *Term) {
		found = found || t.Form.Kind == Wide
		for _, arg := range t.Args {
			inTerm(arg)
		}
	}
	for _, s := range body {
		for _, t := range s.Terms {
			inTerm(t)
		}
		found = found || usesWide(s.Body) || usesWide(s.Else)
	}
	return found
}

func TestArithmeticIsWideOnlyWhereItHasToBe(t *testing.T) {
	for source, wide := range map[string]bool{
		"a - 240":                      true,
		"a > 240 ? a - 240 : 0":        false,
		"a >> 1 ^ -(a & 1)":            false,
		"b < 0 ? ^b << 1 | 1 : b << 1": false,
		"a + 1":                        true,
	} {
		rec := recordNamed(t, "struct M { a u64; b i64; check ("+source+") != 7 }", "M")
		require.Equal(t, wide, usesWide(rec.Functions[1].Body), source)
	}
}

func TestAComparisonThatRangesSettleIsRight(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	operand := func() (*Term, types.Int) {
		low := random.Int64N(6) - 3
		high := low + random.Int64N(3)
		value := types.Signed(low + random.Int64N(high-low+1))
		if random.IntN(3) == 0 {
			return integer(value), value
		}
		return (&Var{"n", int64Form}).term().within(between(low, high)), value
	}
	settled := 0
	for range 20000 {
		a, x := operand()
		b, y := operand()
		op := types.Equal + types.Op(random.IntN(6))
		result := compare(a, op, b)
		if result.Op == Literal {
			settled++
			require.Equal(t, op.Holds(x.Compare(y)), result.isTrue(), "%v %d %v", a.Range, op, b.Range)
		}
	}
	require.Greater(t, settled, 5000)
}

func TestAVariableThatNothingReadsGoes(t *testing.T) {
	unread, read := &Var{"unread", uint64Form}, &Var{"read", uint64Form}
	fn := &Function{Job: plan.Read, Body: []*Stmt{
		{Action: Declare, Vars: []*Var{read}, Terms: []*Term{act(ReadVarint, uint64Form)}},
		{Action: Declare, Vars: []*Var{unread}, Terms: []*Term{read.term()}},
	}}
	prune(fn)
	require.Len(t, fn.Body, 1)
	require.Equal(t, Discard, fn.Body[0].Action, "its bits are still read")
}

func repeat(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format+"\n", i, i+1)
	}
	return text.String()
}

func TestAHostileSchemaIsRefused(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"struct M {\n" + repeat(1500, "n%d varint = size(z%d); z%[2]d cstring") + "}", "the generated code would be too large"},
		{
			"union U u16 {\n" + repeat(5000, "m%d_%d u8") + "o u8 = default }\nstruct M { u U; check present(u.o) }",
			"an expression is too long",
		},
		{
			"struct I0 = v { _n u8 @write(round(v)); let v f64 = _n }\n" +
				repeat(60, "struct I%[2]d = v { _a I%[1]d @write(v); _b I%[1]d @write(v); let v f64 = _a + _b }"),
			"an expression is too long",
		},
	} {
		_, err := build(t, c.text)
		require.ErrorContains(t, err, c.want)
	}
}

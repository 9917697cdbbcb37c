package plan_test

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

func load(t *testing.T, text string) *schema.Schema {
	t.Helper()
	s, err := schema.Parse("test.pks", text, schema.Options{})
	require.NoError(t, err)
	return s
}

func lower(t *testing.T, text string, job plan.Job) *plan.Routine {
	t.Helper()
	return plan.Lower(load(t, text).Named["M"], job, nil)
}

// sketch returns some statements in a few words each.
func sketch(body []plan.Stmt) string {
	var words []string
	for _, stmt := range body {
		words = append(words, sketchOne(stmt))
	}
	return strings.Join(words, " ")
}

func sketchOne(stmt plan.Stmt) string {
	switch s := stmt.(type) {
	case *plan.Field:
		if s.Then != nil {
			return s.Field.Name + "+" + sketchOne(s.Then)
		}
		return s.Field.Name
	case *plan.Run:
		var names []string
		for _, field := range s.Fields {
			names = append(names, sketchOne(field))
		}
		return fmt.Sprintf("run%d(%s)", s.Bits, strings.Join(names, " "))
	case *plan.If:
		return "if(" + sketch(s.Then) + "|" + sketch(s.Else) + ")"
	case *plan.Switch:
		var arms []string
		for _, c := range s.Cases {
			arms = append(arms, sketch(c.Body))
		}
		return "switch(" + strings.Join(arms, "|") + ")"
	case *plan.Resume:
		return "resume:" + sketchOne(s.Wait.Stmt)
	case *plan.Patch:
		return "patch:" + s.Field.Field.Name
	}
	return strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%T", stmt), "*plan."))
}

func TestRoutines(t *testing.T) {
	const framed = "struct M { crc u32 = crc32(n..body); n u8 = size(body); body bytes(n); after u8 }"
	const changing = "struct M { a u8; align; _ u3; _b u2; c u8 = d + 1; d u4; let e = a; check a > 0; f u8 @local }"
	const masked = "struct M { _has bool @write(present(x)); if _has { x u8 }; _raw u4 @write(v); let v u8 = _raw; let w = v }"
	for _, c := range []struct {
		name, text string
		job        plan.Job
		want       string
	}{
		{"numbers fuse", "struct M { a u3; b bool; m u4 = 9; c varint; d u8; e u58 }", plan.Read, "run8(a b m+verify) c d e"},
		{"branches fuse apart", "struct M { a bool; if a { b u1; c u2 } else { d u3 } }", plan.Read, "a if(run3(b c)|d)"},
		{"a measured field stays out of runs", "struct M { a u8; b u8; c u8 = size(b) }", plan.Read, "a b c+verify"},
		{"one bit order", "import unity\nbits msb\nstruct M { a u8; b u8; c unity.ListOperation }", plan.Read, "run16(a b) c"},
		{"a reader verifies at the end", framed, plan.Read, "crc+postpone n+postpone body after resume:verify resume:verify"},
		{"a writer patches when it can", framed, plan.Write,
			"crc+postpone n+postpone body resume:patch:n resume:patch:crc after"},
		{"an impossible case", "struct M { a u1; switch a + 0 { case 0: b u8; case 7: c u8 } }", plan.Read, "a switch(b)"},
		{"a change is read without padding", changing, plan.ReadChange, "a zero c+postpone d let check zero resume:verify"},
		{"nothing waits in writing a change", changing, plan.WriteChange, "a zero c d let check zero"},
		{"what is given is compared", masked, plan.Compare, "if(x|) v"},
	} {
		t.Run(c.name, func(t *testing.T) { require.Equal(t, c.want, sketch(lower(t, c.text, c.job).Body)) })
	}
}

func TestAValueThatRoundsIsComparedByWritingIt(t *testing.T) {
	require.True(t, lower(t, "struct M = v { _n u8 @write(round(v)); let v f64 = _n }", plan.Compare).ByWriting)
	require.True(t, lower(t, "struct M { a u8; b pad(2) }", plan.Compare).ByWriting)
	require.False(t, lower(t, "struct M = v { _n u8 @write(v); let v u16 = _n }", plan.Compare).ByWriting)
}

func TestAWaitInABranchIsNoted(t *testing.T) {
	r := lower(t, "struct M { a bool; if a { n u8 = size(b) }; m u8 = size(b); b cstring }", plan.Write)
	require.Len(t, r.Waits, 1)
	require.Equal(t, "n", r.Waits[0].Stmt.Source().Field.Name)
	require.Equal(t, plan.Branches{{Stmt: r.Type.Body[1]}}, r.Waits[0].Around())
}

func TestARunHasPlacesIfItsEndsHaveBeenPassed(t *testing.T) {
	inOne := lower(t, "struct M { a bool; if a { b u8; c cstring; let n = size(b..c) } }", plan.Read)
	span := inOne.Body[1].(*plan.If).Then[2].(*plan.Let).Value.X.Span
	require.Equal(t, []string{"b", "c"}, []string{span.From.Field.Name, span.To.Field.Name})

	across := lower(t, "struct M { a bool; if a { b u8 }; c cstring; let n = size(b..c) }", plan.Read)
	require.Nil(t, across.Body[3].(*plan.Let).Value.X.Span)
}

func TestTheFormsOfAChange(t *testing.T) {
	s := load(t, "struct I { id u8 @key }\ntype A = bool\ntype B = optional<I>\ntype C = [u8]I\n"+
		"type D = cstring\ntype E = delta<I>")
	require.IsType(t, &plan.Flip{}, plan.LowerValue(s.Named["A"], plan.WriteChange))
	require.Equal(t, plan.WriteChange, plan.LowerValue(s.Named["B"], plan.WriteChange).(*plan.Presence).Change.(*plan.Call).Job)
	require.Equal(t, "id", plan.LowerValue(s.Named["C"], plan.ReadChange).(*plan.Edits).Key.Name)
	require.IsType(t, &plan.Text{}, plan.LowerValue(s.Named["D"], plan.ReadChange))
	require.Equal(t, plan.ReadChange, plan.LowerValue(s.Named["E"], plan.Read).(*plan.Delta).Change.(*plan.Call).Job)
	require.Equal(t, plan.WriteChange, plan.LowerValue(s.Named["E"], plan.Write).(*plan.Delta).Sent.(*plan.Call).Job)
}

func TestWhatIsKnownOfAnExpression(t *testing.T) {
	for source, want := range map[string]string{
		"a + b":            "-8 to 262",
		"a & 0":            "0 to 0",
		"a / b":            "-256 to 256, may fail",
		"big + 1":          "0 to 18446744073709551615, may fail",
		"maybe":            "0 to 7, may be absent",
		"maybe ?? 300":     "0 to 300",
		"crc32(text)":      "0 to 4294967295, may fail",
		"f32bits(1.0 * a)": "0 to 4294967295, may fail",
	} {
		r := lower(t, "struct M { a u8; b i4; big u64; maybe optional<u3>; text cstring; let x = "+source+" }", plan.Read)
		e := r.Body[len(r.Body)-1].(*plan.Let).Value
		got := fmt.Sprint(e.Min, " to ", e.Max)
		if e.MayBeAbsent {
			got += ", may be absent"
		}
		if e.MayFail {
			got += ", may fail"
		}
		require.Equal(t, want, got, source)
	}
}

func TestBoundsHoldEveryResult(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	number := func() types.Int {
		if random.IntN(3) == 0 {
			return types.Signed(int64(random.Uint64()) >> random.IntN(64))
		}
		return types.Unsigned(random.Uint64() >> random.IntN(65))
	}
	around := func(n types.Int) plan.Range {
		other := number()
		return plan.Range{Min: n, Max: n}.Union(plan.Range{Min: other, Max: other})
	}
	for op := types.Negate; op <= types.Maximum; op++ {
		for i := 0; i < 20000 && op != types.And && op != types.Or; i++ {
			a, b := number(), number()
			x, y := around(a).Union(around(a)), around(b).Union(around(b))
			r, exact := plan.Bounds(op, x, y)
			result, err := op.OnInts(a, b)
			byZero := (op == types.Divide || op == types.Remainder) && b == types.Int{}
			if err == nil && !result.Within(r.Min, r.Max) || err != nil && exact && !byZero {
				t.Fatalf("operation %d on %s in %v and %s in %v gives %s, %v; the bounds are %v, exact: %t",
					op, a, x, b, y, result, err, r, exact)
			}
		}
	}
}

func TestOutline(t *testing.T) {
	m := load(t, "struct M { a u2; if a > 0 { if a > 1 { x u8 } else { x u9 }; y u1 } else { x u10; z u1 } }").Named["M"]
	o, xs, y, z := plan.OutlineOf(m), []*types.Field{m.Fields[1], m.Fields[2], m.Fields[4]}, m.Field("y"), m.Field("z")
	require.True(t, o.Certain(xs, nil))
	require.False(t, o.Certain(xs[:2], nil))
	require.True(t, o.Certain(xs[:2], o.Around(y)))
	require.False(t, o.Certain(xs[:1], o.Around(y)))
	require.True(t, o.Around(xs[0]).Inside(o.Around(y)))
	require.True(t, o.Around(xs[0]).Excludes(o.Around(z)))
	require.False(t, o.Around(xs[0]).Excludes(o.Around(y)))
}

func TestPathName(t *testing.T) {
	s := load(t, "struct A = v { _n u8 @write(v); let v u8 = _n }\nstruct B = v { _n u8 = len(v); v bytes(_n) }")
	a, b := s.Named["A"], s.Named["B"]
	require.Empty(t, plan.PathName(a, a.Field("_n")))
	require.Equal(t, "_n", plan.PathName(b, b.Field("_n")))
	require.Empty(t, plan.PathName(b, b.Field("v")))
}

func TestGraph(t *testing.T) {
	s := load(t, "struct A { b B }\nstruct B { c [u1]C }\nstruct C { b B; d D }\nstruct D { _ optional<D> }\nstruct E { x f32 }")
	g := plan.GraphOf([]*types.Type{s.Named["A"], s.Named["E"]}, plan.Parts)
	among := func(set map[*types.Type]bool) (names string) {
		for _, d := range s.Declared {
			if set[d.Type] {
				names += d.Name
			}
		}
		return names
	}
	isC := func(t *types.Type) bool { return t.Name == "C" }
	require.Equal(t, "BCD", among(g.Recursive()))
	require.Equal(t, "ABC", among(g.Holding(isC)))
	require.Equal(t, "BCD", among(g.Inside(isC)))
}

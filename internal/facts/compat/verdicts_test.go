package compat_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/facts/compat"
	"github.com/pktool/pktool/schema"
)

// verdict compares the two versions of a schema whose root is M.
func verdict(t *testing.T, text string) (old, current *schema.Schema, report compat.Report) {
	t.Helper()
	before, after := versions("protocol { root M }\n" + text)
	old, err := schema.Parse("old.pks", before, schema.Options{})
	require.NoError(t, err)
	current, err = schema.Parse("new.pks", after, schema.Options{})
	require.NoError(t, err)
	return old, current, compat.Compare(old.Schema, current.Schema)
}

const (
	tailed = "struct I { a u8«|; if more { b u8 }» }\n"
	sent   = "table T [u1]S\nstruct M { seq u1; base optional<u1>; v delta<S> from T[base]; store T[seq] = v }\n"
	point  = "struct V { x u8; y u8 }\n"
	copied = "table T [u1, u1]u8\n"
)

// Old messages show each of these to be a break.
var breaking = []string{
	// Values that are computed.
	"struct S = v { _r u8 @write(v); let v «u8|u4» = _r }\nstruct M { s S }",
	"struct M { a u8; let b «|u4 »= a }",
	"struct M { a u8«|; let _b u4 = a» }",
	"struct M { a u8; let b «f64|f32» = a / 3.0 }",
	"struct S = v { _k bool @write(present(v)); if _k { v u8 }«| else { let v u8 = 0 }» }\nstruct M { s S }",
	"struct I { a u2; b uint($previous._w ?? 1); let _w u8 = a«| + 1» }\nstruct M { l [3]I }",
	sent + "struct S { a u8 @write(«0|1») }",
	"struct M { a u8; let b = a > 3 ? «1 : 2|2 : 1» }",
	"struct M { a u8; let b = «bitlen|popcount»(a) }",
	"const W = [1, «2|3»]\nstruct M { a u1; b uint(W[a]); c u8 }",
	"const W = [1«|, 2»]\nstruct M { a u1; let b = W[a] ?? 0 }",
	"func f(a) = a + «1|2»\nstruct M { a u8; let b = f(a) }",
	"struct M { a u8; c u8 = crc(8, «7|0x31», 0, false, 0, a) }",
	point + "struct P { a V; b V }\nstruct M { l [u2]P; s u16 = sum(l.«a|b».x) }",
	"struct P { «_ u8|k u8 = 0» }\nstruct M { _p peek<P>; a u8 }",

	// Codes, layers, text and lists.
	"const C = [«\"0\", \"1\"|\"1\", \"0\"»]\nstruct M { a prefix(C) }",
	"const C = [\"0\", «\"1\"|\"\"»]\nstruct M { a prefix(C) }",
	sent + "const C = [«\"\"|\"11\"», \"0\"]\nstruct S { a prefix(C) }",
	"struct M { a via<[u8]«u8|u9», u16> }",
	"struct M { a via<[u8]u8, «u16|i16»> }",
	"struct M { a padded(«4|5») }",
	"struct M { a string(u8, «\"utf-16be\"|\"utf-16le\"») }",
	"struct M { a deflate<u8>«|(u8)» }",
	"struct R { a bool; b bool }\nstruct M { l [until «a|b»]R }",
	"union U u2 { a; «|b = 2; »other u3 = default }\nstruct M { u U }",
	"union U u2 { a; «b; |»other = default }\nstruct M { u U }",
	"union U u2 { a; other u3 = «default|1» }\nstruct M { u U }",
	sent + "union S u2 { a = 1«|; other = default» }",
	copied + "struct M { k u1; store T[0] = {}; store T[0, 0] = 7; store T[1] = «T[0]|{}»; let a = T[1, 0] ?? 0 }",

	// A tail where something may follow.
	tailed + "struct M { i I; z u8 }",
	tailed + "struct M { l [u8]I }",
	tailed + "struct M { l [...]I }",
	tailed + "struct M { l [until u8 = 0]I }",
	tailed + "struct M { i I; if more { z u8 } }",
	tailed + "struct M { first I; second I }",
	tailed + "struct M { k bool; align; if k { i I }; z u1 }",
	tailed + "union U u8 { i I }\nstruct M { u optional<U>; z u16 }",
	"struct M { k u8; if k > 1 { a u8«|; if more { b u8 }» }; z u8 }",
	"struct M { a u8«|; if more { b u8 } else { check a > 3 }» }",
	"struct M { a u8«|; if more { c u8 }»; if more { b u8 } }",

	// A value under a name that meant another.
	"struct M { k bool; if k { «x|y» u8 } else { «y|x» u8 } }",
	"struct M { k bool; if k { «x|y» u8 } else { y u8 } }",
	"struct M { k u1; switch k { case «0|1»: x u8 case «1|0»: y u8 } }",
	"struct V { y u8; x u8 }\nstruct M { «x u8; y u8|p V» }",
	"struct V { y u8; x u8 }\nstruct M { «p V|x u8; y u8» }",
	"struct V { y u8; z u8; x u8 }\nstruct M { «x u8; y u8; z u8|p V» }",
	"enum A u1 { «red|cat», blue }\nenum B u1 { «cat|red», dog }\nstruct M { a A; b B }",
	"enum A u1 { red, blue }\nenum B u1 { cat, dog }\nstruct M { a «A|B» }",
	"struct M { «a|_» u8 }",

	// What is computed.
	"struct M { a u8; let b = a + «1|2» }",
	"struct M { k bool; if k { let x = «1|2» } else { let x = «2|1» } }",
	"struct M { a u2«|; let b = 6 / a» }",
	"struct M { a u64«|; let b = a * a» }",
	"struct M { k bool; if k { a u8 }«|; let b = a» }",
	"struct M { a u2«|; if 6 / a > 1 { let b = 1 }» }",
	"struct C(n) { check n > 1 }\nstruct M { a u2«|; c C(a)» }",
	"struct M { k bool; «if k { let n = 2 }|let n = 2»; b bytes(n ?? 1) }",
	"struct M { k bool; if k { n u2 } else { «_|n» u2 }; b bytes(n ?? 1) }",
	"struct M { a u8; b int(0, «100|120») = a @clamp }",
	"struct M { a u8; b u4 = a «@clamp|» }",
	"struct I { a u1 «@key|»; b u1 «|@key» }\nstruct M { l [2]I; let v = l[1].a ?? 7 }",
	"struct M { a u8; «_ u8|b u8»; n u8 = size(a..«a|b») }",
	"struct V { n u2; d bytes(n) }\nstruct M { «p V; q V|n1 u2; d1 bytes(n1); n2 u2; d2 bytes(n1)» }",
	"struct V { n u8 = size(a..); a u8 }\nstruct M { «n u8 = size(a..); a u8|v V»; z u8 }",

	// Tables.
	"table T u2\nstruct M { a u2; «let b = T ?? 0; store T = a|store T = a; let b = T ?? 0» }",
	"table T u2\nstruct M { a u2; store T = a; «|store T = 3; »let b = T }",
	"table A u2\ntable B u2\nstruct M { a u2; b u2; store A = a; store «B|A» = b; let c = A }",

	// Spare and reserved bits.
	"union U u1 { a u8«|; b» }\nstruct M { l [...]U }",
	"struct M { «_ u3|a int(-3, 4) = 0» }",
	"struct H { m u8 = 7 }\nstruct M { k u8; «_|h» H }",

	// A delta's zero value and its structure.
	sent + "struct S { a int(-4, «-2|-1»); b bool }",
	sent + "struct S { a u4«= 5|»; b bool }",
	sent + "enum E u2 { a = 1, b }\nstruct S { e «E|u2» }",
	sent + "enum E u1 { «|z, »a = 1 }\nstruct S { e sized<E>(u8) }",
	sent + "struct S { k u1; switch k { «case 0, 1: x u8|case 0: x u8 case 1: x u8» } }",
	sent + point + "struct S { «x u8; y u8|p V» }",
}

func TestBreaks(t *testing.T) {
	for _, text := range breaking {
		old, current, report := verdict(t, text)
		if report.Breaking == 0 {
			t.Errorf("is called safe:\n%s", text)
		}
		shown := false
		for seed := uint64(0); seed < 10 && !shown; seed++ {
			shown = misread(old, current, nil, seed) != ""
		}
		if !shown {
			t.Errorf("no old message shows a break:\n%s", text)
		}
	}
}

// Comparing decoded values does not show these, but a reader may lose a value, make one up, or take it for another.
func TestDoubtsAreBreaks(t *testing.T) {
	for _, text := range []string{
		point + "struct Size { w u8; h u8 }\nstruct M { p «V|Size» }",
		"struct M { k bool; if k { «x|y» u8 } else { x u8 } }",
		"struct V { «x|y» u8 }\nstruct M { p V; «y|x» u8 }",
		"struct A { «x|y» u8 }\nstruct B { «y|z» u8 }\nstruct M { a A; b B; «z|x» u8 }",
		"struct M { _a u8«; let b = _a + 1|» }",
		"struct M { «_a int(-3, 4)|b u3 = 0» }",
		tailed + "struct M { i I; pad(4) }",
	} {
		_, _, report := verdict(t, text)
		require.Positive(t, report.Breaking, text)
	}
}

var harmless = []string{
	"struct S = v { _short bool @write(v < «256|100»); if _short { v u8 } else { v u32 } }\nstruct M { s S }",
	sent + "struct S = v { _short bool @write(v < «256|100»); if _short { v u8 } else { v u32 } }",
	"struct S = v { _r u8«| @write(v)»; let v u8 = _r }\nstruct M { s S }",
	"struct S = «v|n» { _r u8 @write(«v|n»); let «v u8|n i32» = _r }\nstruct M { s S }",
	"struct M { a u8; let b «|u16 »= a + 1«|; let c u8 = a > 9 ? 9 : a» }",
	"union U u2 { a; b u3«|; other bytes(...) = default» }\nstruct M { u U }",
	"union U u2 { a; «other|rest» u3 = default }\nstruct M { u U }",
	"const «A|B» = [1, 2]\nfunc «f|g»(n) = «A|B»[n] * 2\nstruct M { a u1; b uint(«f|g»(a)) }",
	"const C = [\"0\", «\"\"|\"10\", \"11\"»]\nstruct M { a prefix(C) }",
	"struct R { «last|end» bool }\nstruct M { l [until «last|end»]R }",
	tailed + "struct M { i via<[u8]u8, I>; j deflate<I>; z u8 }",
	"struct I { «a|b» u8 }\nstruct M { l [u2]I; s u16 = sum(l.«a|b») }",
	copied + "struct M «|@merge »{ k u1; store T[k] = {} }",

	tailed + "struct M { z u8; i I }",
	tailed + "struct M { i sized<I>(u8); l [u8]zlib<I>(u8); z u8 }",
	tailed + "union U u8 { i I; none }\nstruct M { u optional<U>; align; let n = 1 }",
	tailed + "component C I\nstruct M { l [u8]entity(ids); z u8 }",
	"struct M { k bool; if k { a u7«|; if more { b u8 }» } else { c u7 } }",
	"struct M { a u8; if more { b u8 }«|; if more { c u8 }» }",
	"struct M { a u8; if more { b u8«|; if more { c u8 }» } }",
	"table T u8\nstruct M { c u32 = crc32(a..); a u8; «|if more { b u8 }; »store T = a }",

	"struct M { k bool; if k { «x|a» u8 } else { «y|b» u8 } }",
	"struct M { k u1; switch k { «case 0: x u8 case 1: y u8|case 1: y u8 case 0: x u8» } }",
	"struct M { k u1; switch k { «case 0, 1: n u2; b bytes(n)|case 0: n u2; b bytes(n) case 1: n u2; b bytes(n)» } }",
	"struct A { «name|nick» u8 }\nstruct B { «title|name» u8 }\nstruct M { a A; b B }",
	"struct «A|B» { «x|y» u8 }\nstruct M { a «A|B» }",

	point + "struct M { «x u8; y u8|p V»; z u8 }",
	point + "struct M { «p V|x u8; y u8» }",
	point + "struct M { «x u8; y u8; vx u8; vy u8|at V; speed V» }",
	point + "struct W { p V; z u8 }\nstruct M { «x u8; y u8; z u8|w W» }",
	point + "struct M { c u32 = crc32(id..); id u8; «x u8; y u8|p V» }",
	"struct V { n u2; d bytes(n); check n < 3; let m = n + 1 }\nstruct M { «n u2; d bytes(n); check n < 3; let m = n + 1|v V» }",

	"struct M { a u8; f f32; l [u2]u8«|; let b = a * 2 - 1; let c = b / 3; let g = f * 2; let n = len(l)» }",
	"struct M { k bool; if k { a u8«|; let b = a» }«|; let c = a ?? 0; let d = present(a)» }",
	point + "struct M { p V«|; let sum = p.x + p.y; if sum > 3 { let far = true }» }",
	"struct M { a u2; «|let n = a + 1; »b bytes(«a + 1|n») }",
	"struct M { a u2; let «n|m» = a + 1; b bytes(«n|m») }",
	"struct M { a u8«; let b = a|» }",
	"struct M { a u8 «= 5|» }",

	"enum E u2 { a, b }\nstruct M { «_ u4; _ u4|e E; on bool; _ u5»; z u8 }",
	point + "struct M { «_ u16|p V»; z u8 }",
	"struct M { «a|b» u8; «_ u8|c u8» }",
	"struct M { k u2; switch k { case 0: n u2 «|case 1: n u3 »}; b bytes(n) }",
	"table T [«u8|u16»]u8\nstruct M { k u8; let «a|b» = T[k] ?? 0; store T[k] = k }",
	sent + "enum E u2 { a, b«|, c» }\nstruct S { «x|y» int(0, «100|120»); e E«|; let z = y» }",
}

func TestHarmlessChanges(t *testing.T) {
	for _, text := range harmless {
		_, _, report := verdict(t, text)
		if report.Breaking > 0 {
			t.Errorf("%s\nis called a break: %v", text, report.Changes[0])
		}
	}
}

func TestGroupsThatMultiplyAreNotOpened(t *testing.T) {
	text := "struct S0 { a u1 }\nstruct M { «s S60|t u1; u S60» }\n"
	for level := range 60 {
		text += fmt.Sprintf("struct S%d { a S%d; b S%[2]d }\n", level+1, level)
	}
	_, _, report := verdict(t, text)
	require.Positive(t, report.Breaking)
}

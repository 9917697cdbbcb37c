package schema_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/pktool/pktool/internal/network/transport"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema"
)

// firstLine returns the position and the message of a schema's first fault.
func firstLine(source string) string {
	_, err := schema.Parse("g.pks", source, schema.Options{})
	if err == nil {
		return "no error"
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return strings.TrimPrefix(line, "g.pks:")
}

func TestSeveralErrorsWithCarets(t *testing.T) {
	_, err := schema.Parse("game.pks",
		"struct Vec3 { x f32 }\r\nstruct A {\r\n\tpos Vec4\r\n\tn u8 = len(itms)\r\n\titems [n]u8\r\n}", schema.Options{})
	require.EqualError(t, err, `game.pks:3:6: unknown type Vec4 (did you mean Vec3?)
	pos Vec4
	    ^
game.pks:4:13: unknown name itms (did you mean items?)
	n u8 = len(itms)
	           ^`)
}

func TestParserRecoversAtEachLine(t *testing.T) {
	_, err := schema.Parse("g.pks", "struct A {\n  a []u8\n  b u8 u8\n  if a = 1 { c u8 }\n}\nstruct B {", schema.Options{})
	for _, want := range []string{
		"2:6: a list needs a length",
		"3:8: expected a new line or ;, found u8",
		"4:8: unexpected = (did you mean ==?)",
		"6:10: this { is never closed",
	} {
		require.ErrorContains(t, err, want)
	}
}

const useWrite = " (@write(…) in place of = reads later fields as they were given)"

func TestFaults(t *testing.T) {
	const needsName = " (a struct, an enum or a union needs a name of its own: declare it at the top level, and name it here)"
	for _, c := range []struct{ source, want string }{
		{`type S = prefix(["1", "10"])`, `1:17: the codes overlap: code 0, "1", begins code 1, "10"`},
		{`type S = prefix(["1", "2"])`, `1:17: code 1 is "2", and a code is up to 64 of the digits 0 and 1`},
		{`type S = prefix(["", ""])`, "1:17: no symbol has a code"},
		{
			"func f(x) = g(x)\nfunc g(x) = f(x)",
			"2:13: the func f calls itself, which a func cannot do: use a struct that contains itself",
		},
		{"func f(x) = x\nstruct A { a u8 = f(1, 2) }", "2:19: wrong arguments: the declaration is f(x)"},
		{"struct A { a u8 @write(300) }", "1:24: 300 is outside u8"},
		{
			"struct A { _n u8 @write(size(b)); b u8 }",
			"1:25: @write cannot use size(b), which depends on the bits: write `_n u8 = …` instead",
		},
		{
			"struct A { _n u8 @write(size(b)); b bytes(_n) }",
			"1:25: @write cannot use size(b), which depends on the bits: write `_n u8 = …` instead",
		},
		{
			"struct A { _n u8 @write(_m); _m u8 = 1 }",
			"1:25: @write cannot use _m, which is hidden and not yet written, so no input gives it",
		},
		{
			"struct A = v { _n u8 @write(v); let v = _n }",
			"1:29: @write reads the let v from the input, so it needs a type, as in `let v i32 = …`",
		},
		{"struct A { a u8 = 1 @write(2) }", "1:22: @write gives a field its value, so it cannot go with =, @local or pad"},
		{"struct A { a via<u8, u8> }", "1:18: a layer is bytes or a list of integers, and u8 is neither"},
		{"struct A { a padded(u8) }", "1:21: padded takes the size of its buffer, as in padded(16)"},
		{
			"struct I { a u8 }\nstruct A { l [until last]I }",
			"2:21: I has no bool field last; a list that ends at a value is written as in [until u8 = 0]",
		},
		{"union U u8 { a u8 = default; b u8 = default }", "1:30: a is already the default"},
		{"struct A { a u8; let b = crc(65, 1, 0, false, 0, a) }", "1:26: the width of a CRC is from 1 to 64, not 65"},
		{"const L = [1, 2]\nstruct A { a u8 = L[2] }", "2:21: L has no item 2: its length is 2"},
		{
			"table T [u8, u8]u8\ntable U [u8, u8]cstring\nstruct A { k u8; store T[k] = U[k] }",
			"3:31: U[k] has other keys or another type than T[k]",
		},
		{
			"table T A\nstruct A { x bytes(T.y); y u8 }",
			"2:22: T has the type A, whose field y is not declared yet: pass it as a parameter, as in `struct A(old)`",
		},
		{
			"struct A { m u8 @deliver; n u8 }",
			"1:14: a delivered field is bytes, is sized, or ends its struct, so that it can be cut out unread",
		},
		{
			"struct A { n u8; m u8 @deliver(oder: n) }",
			"1:32: @deliver has no option oder (did you mean order?); " +
				"its options are as, channel, once, join, index, count, offset, total, last, order, first, newest, until",
		},
		{
			"struct A { n u8; m u8 @deliver(order: n + 1) }",
			"1:39: order needs a number that wraps at a width of two bits or more: " +
				"give n + 1 its own, as u10(…) does for ten bits",
		},
		{
			"struct A { n u8; m u8 @deliver(join: n, index: n) }",
			"1:24: fragments are joined by index with count or last, or by offset with total or last",
		},
		{
			"struct A { n u8; m [n]u8 @deliver }",
			"1:27: what is delivered is read later, so [n]u8 cannot use a value from here: " +
				"declare a struct that takes it as a parameter",
		},
		{
			"struct M { k u8 }\nstruct A { m sized<M>(1) @deliver; let k = m.k }",
			"2:27: m is read only once it is delivered, so an expression here can use its size but not its value",
		},
		{
			"protocol { transport A }\nstruct A { m u8 }",
			"1:22: A has no field with @deliver, so it is no transport: " +
				"for datagrams that are messages write `root A`, and for TCP `stream(A)`",
		},
		{
			"protocol { transport stream(A) }\nstruct A { m bytes(...) }",
			"1:22: A reads to the end of its region, and a stream has no end: " +
				"give each `...`, `if more` and delivered field a length",
		},
		{
			"protocol { transport A }\ntable T u8\nstruct M { k u8 = T }\nstruct A { k u8; store T = k; m M @deliver }",
			"1:22: the table T is used both by A and by its messages, which are read later: pass its value as an argument",
		},
		{"struct A { n u8; m u8 @deliver(order: n, first: 300) }", "1:24: first is 300, which a number of 8 bits never is"},
		{"struct A { x uint32 }", "1:14: unknown type uint32 (did you mean u32?)"},
		{"struct A { u8 x }", "1:15: unknown type x (the name comes first: `x u8`)"},
		{"struct A { x: u8 }", "1:13: expected a type, found : (a field is a name and then a type, as in `health u8`)"},
		{"struct A { x u8[3] }", "1:16: expected a new line or ;, found [ (a list's length comes first, as in [3]u8)"},
		{"struct A { x u8 /* a */ }", "1:17: expected a new line or ;, found / (a comment starts with //)"},
		{"struct A { x [until u8 = 300]u8 }", "1:26: 300 is outside u8"},
		{
			"struct I { let i = $index }\ntype A = delta<[2]I>",
			"2:10: delta<[2]I> reads $index or $previous, which a delta cannot do, since its items move",
		},
		{
			"struct B(n) { if n > 0 { a u8 } }\nunion U(k, n) { b B(n) }\nstruct A { n u8 = size(u); u U(0, n) }",
			"3:28: this depends on n, which is derived from what is written later: a cycle" + useWrite,
		},
		{"struct A { x u65 }", "1:14: the integers are u1 to u64 and i2 to i64"},
		{"struct A { x u12be }", "1:14: only whole bytes have a byte order"},
		{"struct A { x string }", "1:14: wrong arguments: write string(length) or string(length, utf16), as in string(u8)"},
		{"struct A { x int(5, 1) }", "1:14: the minimum 5 is above the maximum 1"},
		{
			"struct A { x scaled<u8>(1 / 256) }",
			"1:25: the step is zero (integers divide as in Go: write 1.0 / 256, not 1 / 256)",
		},
		{"struct A { x [f32]u8 }", "1:15: a length prefix needs an integer type, and f32 is not one"},
		{"struct A { x unity.Bool }", "1:14: unknown type unity.Bool (add `import unity`)"},
		{"struct A { x u8; x u8 }", "1:18: there is already a field x; only exclusive branches may reuse a name"},
		{
			"struct A { x [n]u8; n u8 }",
			"1:15: n comes later or in another branch; only a derived field or a @write may name a later one",
		},
		{"union U u8 { spawn struct { a u8 } }", "1:27: expected a comma or a new line, found {" + needsName},
		{"union U u8 { spawn { a u8 } }", "1:20: expected a type, found {" + needsName},
		{"struct A { spawn struct { a u8 } }", "1:25: expected a new line or ;, found {" + needsName},
		{"struct A { n u8; if n { x u8 } }", "1:21: n is an integer, not a bool (did you mean n != 0?)"},
		{"struct A { x u4 = 16 }", "1:19: 16 is outside u4"},
		{"struct A { x u8 @clmap }", "1:18: @clmap has no meaning here (did you mean clamp?)"},
		{"struct A { x string(u8) @clamp }", "1:26: only numbers can be clamped"},
		{"struct A { a u8 = b; b u8 = a }", "1:12: a depends on itself: derived fields may not form a cycle" + useWrite},
		{
			"struct A { a u32 = crc32(b); b u32 = crc32(a) }",
			"1:12: a depends on itself: derived fields may not form a cycle" + useWrite,
		},
		{
			"struct A { n u8 = size(b); if n > 0 { b u8 } }",
			"1:31: this depends on n > 0, which is derived from what is written later: a cycle" + useWrite,
		},
		{
			"struct A { a A }",
			"1:8: A can never end: it contains itself, or something that does, outside any optional, list or branch",
		},
		{"struct E {}\nstruct A { a [...]E }", "2:14: the items of [...]E take no bits, so the list would never end"},
		{"type A = [u8]A", "1:6: A is defined in terms of itself; recursion needs a struct or a union"},
		{"const A = B\nconst B = A", "1:7: A is defined in terms of itself"},
		{"const A = 1 << 64", "1:11: overflow in 1 << 64"},
		{"enum E u1 { a, b, c }", "1:19: c is 2, which is outside u1"},
		{"enum E u8 { a = 1, b = 1 }", "1:20: a and b are both 1"},
		{"enum E E { a }", "1:8: E is defined in terms of itself"},
		{"enum E u8 { red }\nstruct A { e E; check e == rde }", "2:28: unknown name rde (did you mean red?)"},
		{"struct L<T>(n) { x [n]T }\nstruct A { l L<u8> }", "2:14: wrong arguments: the declaration is L<T>(n)"},
		{
			"struct N = a { a u8; b u8 }",
			"1:22: the JSON of N is only a, so b needs a value: write `= expression` or `@write(expression)`",
		},
		{"struct A { k u8; switch k { case 1: case 1: } }", "1:42: there is already a case for 1"},
		{"native N u8", "1:8: no Go code is registered for the native N"},
		{"component A = 2 {}\ncomponent B = 2 {}", "2:11: A and B are both component 2"},
		{"component A @bytespan(3) u8", "1:14: A never takes 3 bytes"},
		{
			"struct A { d delta<bytes(...)> }",
			"1:14: delta<bytes(...)> reads to the end of its region, which a delta cannot do; give that part a length prefix",
		},
		{"table T [u8]u8\nstruct A { a u8 from T[0] }", "2:22: from names a baseline, but u8 has no delta that uses one"},
		{"table T [u8]u8\nstruct A { store T[1, 2] = 3 }", "2:18: T takes 1 key, not 2"},
		{"protocol { port 70000 }", "1:17: a port is from 1 to 65535, not 70000"},
		{
			"protocol { transport enat }",
			"1:22: unknown transport enat (did you mean enet?); the transports are " +
				strings.Join(transport.Forms(), ", ") + ", or a type that has a @deliver",
		},
	} {
		assert.Equal(t, c.want, firstLine(c.source), c.source)
	}
}

func TestLimitsOnASchema(t *testing.T) {
	doubling := "struct T0<X> { x X }\n"
	for i := 1; i < 20; i++ {
		doubling += fmt.Sprintf("struct T%d<X> { a T%d<[1]X>; b T%[2]d<[2]X> }\n", i, i-1)
	}
	for want, source := range map[string]string{
		"limit of 4 MiB":                   strings.Repeat(" ", 4<<20+1),
		"deeper than the limit of 256":     "const A = " + strings.Repeat("(", 100000),
		"generics deeper than the limit":   "struct G<T> { x optional<G<[1]T>> }\ntype A = G<u8>",
		"limit of 16384 generic instances": doubling + "type A = T19<u8>",
	} {
		require.Contains(t, firstLine(source), want)
	}
}

// lines repeats a format, whose first argument counts from 0 and whose second is one more.
func lines(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format+"\n", i, i+1)
	}
	return text.String()
}

func TestCheckingHasABudget(t *testing.T) {
	const steps = "limit of 33554432 steps"
	nested := "struct M { d delta<S0> }\nstruct S8 { a u8 }\n"
	for i := range 8 {
		nested += fmt.Sprintf("struct S%d { %s }\n", i, lines(30, "f%[2]d S"+strconv.Itoa(i+1)))
	}
	for name, c := range map[string]struct{ source, want string }{
		"a delta of wide structs": {nested, "no error"},
		"a large game": {
			lines(5000, "struct S%d { a u8; n u8 = len(l); l [n]optional<S%d>; if a > 0 { b f32 } }") + "type S5000 = u8",
			"no error",
		},
		"aliases":            {lines(300, "type A%d = A%d") + "type A300 = u8", "deeper than the limit of 256"},
		"inline structs":     {lines(5000, "struct A%d = a { a A%d }") + "type A5000 = u8", steps},
		"runs":               {"struct M {" + lines(7000, "f%d varint = size(f%d..)") + "f7000 u8 }", steps},
		"wide instances":     {"struct G(n) {" + lines(5000, "f%[2]d u8") + "}\n" + lines(5000, "type A%d = G(%d)"), steps},
		"doubling arguments": {"struct P<A, B>(n) {}\nstruct G<A> { x optional<G<P<A, A>>> }\ntype M = G<u8>", steps},
	} {
		assert.Contains(t, firstLine(c.source), c.want, name)
	}
}

func TestDefineTakesTextWithoutQuotes(t *testing.T) {
	for given, want := range map[string]string{"1.2 beta": "1.2 beta", "12": "12", `"a\x00"`: "a\x00"} {
		s, err := schema.Parse("g.pks", "const S = \"x\"\nstruct M { s string(u8) = S }",
			schema.Options{Root: "M", Defines: map[string]string{"S": given}})
		require.NoError(t, err)
		assert.Equal(t, want, s.Protocol.Client.Fields[0].Value.Text)
	}
}

package codec_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/types"
)

type vector struct{ name, schema, hex, json string }

var vectors = []vector{
	{"bits", "a u1; b u23", "ffffff", `{"a":1,"b":8388607}`},
	{"signed", "a i4; b i4; c i64", "7f 0000000000000080", `{"a":-1,"b":7,"c":-9223372036854775808}`},
	{"largest", "a u64", "ffffffffffffffff", `{"a":18446744073709551615}`},
	{"ranged", "a int(-3, 4); b int(7, 7); c bool", "0d", `{"a":2,"b":7,"c":true}`},
	{"byte orders", "a u16be; b u24le; c f32be", "0102 030201 3f800000", `{"a":258,"b":66051,"c":1}`},
	{"network order", "bits msb\nstruct M { a u4; b u12; c u16le }", "1234 0100", `{"a":1,"b":564,"c":1}`},
	{"run-time widths", "n u4; a uint(n); b sint(n); c int(n, n + 1)", "d307", `{"n":3,"a":5,"b":-1,"c":4}`},
	{"varints", "a bool; b varint; c svarint", "59050200", `{"a":true,"b":300,"c":-1}`},
	{"floats", "a f16; b f32; c f64", "662e cdcccc3d 0000000000000080", `{"a":0.1,"b":0.1,"c":-0}`},
	{
		"odd floats", "a f32; b f32; c f32; d f16", "0000c07f 0100807f 000080ff 017c",
		`{"a":"NaN","b":"NaN(0x7f800001)","c":"-Infinity","d":"NaN(0x7c01)"}`,
	},
	{"tiny and huge floats", "a f32; b f64", "95bfd633 408cb5781daf1544", `{"a":1e-7,"b":100000000000000000000}`},
	{"quantized", "a float(0, 10, 0.01)", "e803", `{"a":10}`},
	{"scaled", "a scaled<u18>(1.0 / 256, -512); b scaled<i6>(0.5)", "0100fe", `{"a":0.00390625,"b":-0.5}`},
	{"identity quaternion", "q quat(10)", "fff7df7f", `{"q":{"x":0,"y":0,"z":0,"w":1}}`},
	{"bytes", "a u4; b bytes(2); c bitstring(u4)", "f1ee5e15", `{"a":1,"b":"efee","c":{"bits":5,"hex":"15"}}`},
	{
		"strings", "a string(u8); b string(u8, utf16); c string(2, latin1); d cstring", "03e697a5 023dd800de e941 686900",
		`{"a":"日","b":"😀","c":"éA","d":"hi"}`,
	},
	{
		"invalid text", "a string(u8); b string(1, utf16); c string(3)", "02c328 00d8 610062",
		`{"a":{"hex":"c328"},"b":{"hex":"00d8"},"c":"a\u0000b"}`,
	},
	{"lists", "a [u8]u4; b [2][1]u8; c [... - 1]u8; d u8", "0221 0304 0506 07", `{"a":[1,2],"b":[[3],[4]],"c":[5,6],"d":7}`},
	{"until", "a [until u8 = 0xff]u16; b u8", "0100 0200 ff 09", `{"a":[1,2],"b":9}`},
	{"optional", "a optional<u7>; b optional<u8>", "0b00", `{"a":5,"b":null}`},
	{"sized", "a sized<u12>(u8); b sized_bits<bitstring(...)>(u4)", "02ff0f 53", `{"a":4095,"b":{"bits":3,"hex":"05"}}`},
	{"terminated", "a terminated<[...]u3>(2)", "d1", `{"a":[1,2]}`},
	{"enums", "enum E u2 { a, b, c = 3 }\nenum O u6 @open { x }\nstruct M { e E; o O }", "17", `{"e":"c","o":5}`},
	{"unions", "union U u3 { a u5; ping = 6 }\nstruct M { x U; y U }", "0806", `{"x":{"a":1},"y":{"ping":null}}`},
	{
		"given tag",
		"union U(id) { a u8; b cstring = 4 }\nstruct M { id u8 = tag(body); n u16 = size(body); body sized<U(id)>(n) }",
		"04 0200 7800", `{"id":4,"n":2,"body":{"b":"x"}}`,
	},
	{
		"generics", "struct L<T>(limit) { items [int(0, limit)]T }\nstruct M { n u2; a L<u4>(3); b L<bool>(n) }", "9501",
		`{"n":1,"a":{"items":[9]},"b":{"items":[false]}}`,
	},
	{
		"callback", "union Args(m) { a u8; b u16 }\nstruct Rpc<A> { method u8; args A(method) }\nstruct M { r Rpc<Args> }",
		"01 0200", `{"r":{"method":1,"args":{"b":2}}}`,
	},
	{
		"inline struct", "struct N = text { _n u8 = len(text) + 1; text string(_n - 1) }\nstruct M { a N; b u8 = len(a) }",
		"036869 02", `{"a":"hi","b":2}`,
	},
	{"recursion", "struct M { next optional<M> }", "03", `{"next":{"next":{"next":null}}}`},
	{
		"counting down", "struct T(d) { v u8; if d > 0 { t T(d - 1) } }\nstruct M { t T(2) }", "010203",
		`{"t":{"v":1,"t":{"v":2,"t":{"v":3}}}}`,
	},
	{"branches reuse a name", "k u8; switch k { case 0, 1: v u8\n default: v cstring }", "02 6100", `{"k":2,"v":"a"}`},
	{"else if", "k u8; if k == 0 { a u8 } else if k == 1 { b u8 } else { c u8 }", "0107", `{"k":1,"b":7}`},
	{"tail", "a u8; if more { b u8 }", "0102", `{"a":1,"b":2}`},
	{"no tail", "a u8; if more { b u8 }", "01", `{"a":1}`},
	{"presence", "_has bool = present(x); if _has { x u7 }; let y = x ?? 9", "00", `{"y":9}`},
	{
		"reserved and padding", "a u3; _ u2; align; b u8; pad(4); c u8; p pad(2, c)", "05 01 0000 02 aa",
		`{"a":5,"b":1,"c":2,"p":"aa"}`,
	},
	{
		"keywords as names", "type u8; size u8; check u8; pad u8; let port = size + 1", "01020304",
		`{"type":1,"size":2,"check":3,"pad":4,"port":3}`,
	},
	{"crc32", "c u32 = crc32(b); b string(u8)", "2639f4cb 09 313233343536373839", `{"c":3421780262,"b":"123456789"}`},
	{"crc32c", "b string(9); c u32 = crc32c(b)", "313233343536373839 839206e3", `{"b":"123456789","c":3808858755}`},
	{
		"xxh32", `b string(u8); _c u32 = xxh32(b)`,
		"27 4e6f626f647920696e73706563747320746865207370616d6d6973682072657065746974696f6e 2f3b29e2",
		`{"b":"Nobody inspects the spammish repetition"}`,
	},
	{"xxh64", `b string(1); _c u64 = xxh64(b)`, "61 5b6e8ca9f1c44ed2", `{"b":"a"}`},
	{"joined hash", `_c u32 = crc32(u32be(0x31323334), "56", b); b string(3)`, "2639f4cb 373839", `{"b":"789"}`},
	{"hash of itself", `_c u32 = crc32(_c..)`, "1cdf4421", `{}`},
	{
		"runs", "n u8 = size(a..b); m u8 = bits(b..); a string(u8); b u16; o u8 = offset(b)", "04 18 0178 0500 04",
		`{"n":4,"m":24,"a":"x","b":5,"o":4}`,
	},
	{
		"wide derived field", "_n varint = size(b); b bytes(_n)", "8001" + strings.Repeat("ab", 128),
		`{"b":"` + strings.Repeat("ab", 128) + `"}`,
	},
	{
		"padding after a wide field", "_n varint = size(b); pad(4); b bytes(_n)", "80010000" + strings.Repeat("ab", 128),
		`{"b":"` + strings.Repeat("ab", 128) + `"}`,
	},
	{
		"keyed lookup", "struct I { id u8 @key; v u8 }\nstruct M { l [u8]I; let v = l[7].v }", "02 0501 0702",
		`{"l":[{"id":5,"v":1},{"id":7,"v":2}],"v":2}`,
	},
	{
		"index and previous", "struct I { d u8; let i = $index; let was = $previous.d ?? 0 }\nstruct M { l [2]I }", "0506",
		`{"l":[{"d":5,"i":0,"was":0},{"d":6,"i":1,"was":5}]}`,
	},
	{
		"reversed", "struct R { n u8; l [n]u16be; s string(2) }\nstruct M { a u8; r reversed<R>(u8); b u8 }",
		"07 05 6968 0201 01 09", `{"a":7,"r":{"n":1,"l":[258],"s":"hi"},"b":9}`,
	},
	{
		"reversed twice", "struct F { a u3; s string(2) }\nstruct M { r reversed<[2]reversed<F>(u8)>(...) }",
		"0a1303 03 414b03 03", `{"r":[{"a":1,"s":"hi"},{"a":2,"s":"ab"}]}`,
	},
	{
		"components by name",
		"component b u8\ncomponent \"Z.z\" @bytespan(2) u16\nstruct F<T>(span) { let span_ = span; v T }\n" +
			"struct M { c $components = tag(v); v component<F>(c); d $components }",
		"01 0500 02", `{"c":"Z.z","v":{"Z.z":{"span_":2,"v":5}},"d":"b"}`,
	},
	{
		"a flag for later bools", "_any bool = (a ?? false) || (b ?? false); if _any { a bool; b bool }", "05",
		`{"a":false,"b":true}`,
	},
	{
		"a run from a branch that constants rule out",
		"const D = false\nstruct M { n u8 = size(a..c); m u8 = size(b..d); if D { a u8 }; b u8; c u8; if D { d u8 }; e u8 }",
		"0202 010203", `{"n":2,"m":2,"b":1,"c":2,"e":3}`,
	},
	{
		"a run between shared names", "k u8; if k > 0 { a u8; b u8; c u8 } else { c u16; a u8; b u8 }; n u8 = size(a..b)",
		"00 0100 0203 02", `{"k":0,"c":1,"a":2,"b":3,"n":2}`,
	},
	{
		"a run between shared names, first branch",
		"k u8; if k > 0 { a u8; b u8; c u8 } else { c u16; a u8; b u8 }; n u8 = size(a..b)", "01 020304 02",
		`{"k":1,"a":2,"b":3,"c":4,"n":2}`,
	},
	{
		"a size passed on as a length",
		"struct I(n) { d bytes(n) }\nunion U(id, n) { a I(n); b u8 }\nstruct M { id u8 = tag(u); n u8 = size(u); u U(id, n) }",
		"00 02 aabb", `{"id":0,"n":2,"u":{"a":{"d":"aabb"}}}`,
	},
	{
		"a derived inline field", "struct N = v { v u8 = size(_x); _x u16 = 1 }\nstruct M { n N; k u8 = n }", "02 0100 02",
		`{"n":2,"k":2}`,
	},
	{
		"fields named after constants and types",
		"const V = 5\nenum K u8 { a, b }\nstruct M { V u8 = V; K K; if K == K.b { x u8 } }", "050107", `{"V":5,"K":"b","x":7}`,
	},
	{
		"constant conversions",
		"enum K u8 { a, b }\nconst A = u8(300)\nconst B = K(1)\nstruct M { a u8 = A; b K = B; c i8 = i8(255) }", "2c01ff",
		`{"a":44,"b":"b","c":-1}`,
	},
	{"an f32 equals a constant", "a f32; if a == 0.1 { b u8 }", "cdcccc3d 01", `{"a":0.1,"b":1}`},
	{
		"a union over an enum", "enum K u8 { a = 1, b = 5 }\nunion U K { a u8; b u16 }\nstruct M { u U }", "05 0100",
		`{"u":{"b":1}}`,
	},
	{"cases on one line", "k u8; switch k { case 0: a u8 case 1: b u8 default: c u8 }", "0102", `{"k":1,"b":2}`},
	{
		"a let of an open run", "b u8; let n = size(b..); let m = n + 1; e u8 = m; check n == 2", "0003",
		`{"b":0,"n":2,"m":3,"e":3}`,
	},
	{
		"len of a shared name", "k u8; n u8 = len(v); if k > 0 { v string(n, utf16) } else { v string(n) }", "00 02 c3a9",
		`{"k":0,"n":2,"v":"é"}`,
	},
	{
		"tag of a shared name",
		"union A(t) { p u8; q }\nunion B(t) { q = 6 }\nstruct M { k bool; t u7 = tag(v); if k { v A(t) } else { v B(t) } }",
		"0c", `{"k":false,"t":6,"v":{"q":null}}`,
	},
	{"local", "a u8; b u32 @local", "01", `{"a":1}`},
	{
		"entity by number", "component P = 3 @bytespan(1) { x u8 }\ncomponent Tag {}\nstruct M { e entity(ids) }",
		"01 07 2a 03 0709 0800 c60102aabb",
		`{"e":{"static":7,"id":42,"components":{"P":{"x":9},"Tag":{}},"unknown":[{"number":99,"hex":"aabb"}]}}`,
	},
	{
		"entity by name", "component L string(u8)\nstruct M { e entity(names) }", "02 00 00 01 014c 020178",
		`{"e":{"static":0,"id":0,"components":{"L":"x"}}}`,
	},
}

func TestVectors(t *testing.T) {
	for _, v := range slices.Concat(vectors, computedVectors) {
		t.Run(v.name, func(t *testing.T) { newRig(t, v.schema).both(v.hex, v.json) })
	}
}

func TestEveryCutOfAVectorIsAnErrorOrAnotherValue(t *testing.T) {
	for _, v := range slices.Concat(vectors, computedVectors) {
		r, whole := newRig(t, v.schema), strings.ReplaceAll(v.hex, " ", "")
		for cut := 0; cut < len(whole); cut += 2 {
			got, err := r.decode(whole[:cut])
			require.True(t, err != nil || got != v.json, "%s cut to %d bytes", v.name, cut/2)
		}
	}
}

func TestCompressedRegions(t *testing.T) {
	for algorithm, payload := range map[string]string{
		"zlib": "789c4b4c4a0600024d0127", "zstd": "28b52ffd2003190000616263", "lz4": "30616263",
	} {
		r := newRig(t, "a "+algorithm+"<string(...)>(...)")
		got, err := r.decode(payload)
		require.Nil(t, err, algorithm)
		require.Equal(t, `{"a":"abc"}`, got)

		r = newRig(t, "struct I { n u8; s [n]u16 }\nstruct M { a "+algorithm+"<I>(varint); b u8 }")
		const value = `{"a":{"n":2,"s":[1,2]},"b":3}`
		encoded, err := r.encode(value)
		require.Nil(t, err)
		r.both(encoded, value)
		second := r.value.Root().Child("a").Child("s")
		require.Equal(t, []int{8, 32}, []int{second.Offset(), second.Width()})
		require.Equal(t, []byte{2, 1, 0, 2, 0}, second.Buffer())
	}
}

func TestDecodeErrors(t *testing.T) {
	for _, c := range []struct{ schema, hex, partial, want string }{
		{"a u1; b u24", "ffffff", `{"a":1}`, "truncated: b: bit 1: need 24 bits, have 23"},
		{
			"struct E { h int(0, 100) }\nstruct M { l [u8]E }", "02 813a", `{"l":[{"h":1},{}]}`,
			"range: l[1].h: bit 15: 117 is outside int(0, 100)",
		},
		{"m u16 = 0x4B50", "504c", `{"m":19536}`, "constant: m: bit 0: is 0x4c50, but must be 0x4b50"},
		{"c u32 = crc32(b); b u8", "00000000 00", `{"c":0,"b":0}`, "checksum: c: bit 0: is 0x0, but crc32(b) is 0xd202ef8d"},
		{"a u8; check a < 5", "07", `{"a":7}`, "check: bit 8: check a < 5 fails (a is 7)"},
		{"a u8; let b = 1 / a", "00", `{"a":0}`, "check: b: bit 8: division by zero in 1 / a"},
		{"a u64; let b = a + 1", "ffffffffffffffff", `{"a":18446744073709551615}`, "check: b: bit 64: overflow in a + 1"},
		{"f bool; if f { x u7 }; y bytes(x)", "00", `{"f":false}`, "check: y: bit 1: x has no value here"},
		{"a u8", "010203", `{"a":1}`, "trailing: bit 8: 2 bytes are left over"},
		{"a sized<u8>(2)", "0102", `{"a":1}`, "trailing: a: bit 8: 1 byte is left over"},
		{"a sized<u16>(1); b u8", "0102", `{}`, "truncated: a: bit 0: need 16 bits, have 8"},
		{"a bool; align", "03", `{"a":true}`, "constant: bit 1: the alignment bits are not zero"},
		{"enum E u8 { a }\nstruct M { e E }", "01", `{}`, "range: e: bit 0: 1 is not a member of E"},
		{"k u8; switch k { case 0: a u8 }", "01", `{"k":1}`, "range: bit 8: no case for k = 1"},
		{"n i8; b bytes(n)", "ff", `{"n":-1}`, "range: b: bit 8: the length -1 is negative"},
		{
			"struct R { a u8; b int(0, 9) }\nstruct M { r reversed<R>(...) }", "00000f01", `{"r":{"a":1}}`,
			"range: r.b: bit 16: 15 is outside int(0, 9)",
		},
		{"a bool; r reversed<u8>(1)", "0000", `{"a":false}`, "check: r: bit 1: a reversed region must begin on a byte boundary"},
		{
			"struct E { id u8 @key }\nstruct W { l [u8]E }\ntable T W\nstruct M { w W; store T = w; let v = T.l[4].id }", "00",
			`{"w":{"l":[]}}`,
			"state: v: bit 8: T.l[4] is unknown: the list that was stored has no item with that key",
		},
		{"s cstring", "6162", `{}`, "truncated: s: bit 0: no zero byte ends the string within the 2 bytes left"},
		{
			"a u4; c u32 = crc32(a)", "0000000000", `{"a":0,"c":0}`,
			"check: c: bit 36: cannot hash a: its 4 bits end inside a byte (add align)",
		},
		{"if $from == client { a u8 }", "00", `{}`, "state: bit 0: $from is unknown: give the server's port, or --from"},
		{
			"a sized<int(0, 9)>(u8) @recover; b u8", "010f 02", `{"a":{"hex":"0f"},"b":2}`,
			"range: a: bit 8: 15 is outside int(0, 9)",
		},
		{
			"struct M { e entity(ids) }", "01000001 05 0100", `{"e":{"static":0,"id":0,"components":{}}}`,
			"range: e.components: bit 32: component 2 is unknown, and cannot be passed over: " +
				"its @bytespan leaves out its length",
		},
		{
			"component A u8\nstruct M { e entity(ids) }", "01000001 03 01", `{"e":{"static":0,"id":0,"components":{}}}`,
			"range: e.components: bit 32: only one of the packet and the schema gives A a @bytespan",
		},
		{"struct M { e entity(names) }", "01000000", `{}`, "constant: e: bit 0: the tagging byte is 1, but entity(names) has 2"},
	} {
		got, err := newRig(t, c.schema).decode(c.hex)
		require.Equal(t, c.want, failure(err), c.schema)
		require.Equal(t, c.partial, got, c.schema)
	}
}

func TestEncodeErrors(t *testing.T) {
	for _, c := range []struct{ schema, json, want string }{
		{"a u8; b u8", `{"a":1}`, "value: b: bit 8: is missing"},
		{"health u8", `{"helth":1}`, "value: helth: bit 0: is not a field of M (did you mean health?)"},
		{"a u8", `{"a":1,"a":2}`, "value: a: bit 0: is given twice"},
		{"a [u8]u4", `{"a":[1,16]}`, "value: a[1]: bit 12: 16 is outside u4"},
		{"a u64", `{"a":-1}`, "value: a: bit 0: -1 is outside u64"},
		{"a u8", `{"a":1.5}`, `value: a: bit 0: "1.5" is not a whole number of at most 64 bits, as u8 needs`},
		{"a u8", `{"a":true}`, "value: a: bit 0: expected an integer for u8, found true"},
		{"a f16", `{"a":70000}`, "value: a: bit 0: 70000 is outside f16"},
		{
			"f bool; if f { x u8 }", `{"f":false,"x":1}`,
			"value: x: bit 1: is given, but belongs to a branch that is not taken (a flag can follow the input: " +
				"`_has bool = present(x)`)",
		},
		{"m u8 = 7", `{"m":8}`, "constant: m: bit 0: is 8, but must be 7"},
		{
			"n u8; l [n]u8", `{"n":2,"l":[1]}`,
			"value: l: bit 8: has 1 item, but n is 2 (to have it computed, write `n u8 = len(…)`)",
		},
		{"n u8 = size(b) + 1; b bytes(n)", `{"b":"00"}`, "value: b: bit 16: has 1 byte, but n is 2"},
		{
			"s string(int(0, 16))", `{"s":"` + strings.Repeat("日", 16) + `"}`,
			"value: s: bit 0: has 48 bytes, which is outside its length's int(0, 16)",
		},
		{"n u2 = size(b); b u32", `{"b":0}`, "value: n: bit 0: 4 is outside u2"},
		{
			"struct R { a bitstring(...); b u3 }\nstruct M { r sized_bits<R>(u8) }", `{"r":{"a":{"bits":0,"hex":""},"b":1}}`,
			"value: r: bit 11: bitstring(...) leaves 0 bits of its region, but what follows it takes 3",
		},
		{"s cstring", `{"s":"a\u0000"}`, "value: s: bit 0: a cstring cannot hold a zero byte"},
		{"l [until u8 = 0]u16", `{"l":[1,256]}`, "value: l[1]: bit 16: the item begins with 0, which would end the list"},
		{
			"if more { b u8 }; if more { c u8 }", `{"c":3}`,
			"value: bit 8: an optional tail is not given, but more follows it, which a reader would take for that tail",
		},
		{
			"a bytes(... - 4); c u8", `{"a":"01","c":3}`,
			"value: bit 16: bytes(... - 4) leaves 4 bytes of its region, but what follows it takes 1",
		},
		{
			"a sized<[2]bytes(...)>(u8)", `{"a":["01","02"]}`,
			"value: a: bit 24: bytes(...) leaves 0 bytes of its region, but what follows it takes 1",
		},
		{"a scaled<u8>(0.5)", `{"a":128}`, "value: a: bit 0: 128 is outside scaled<u8>(0.5), which is 0 to 127.5"},
	} {
		_, err := newRig(t, c.schema).encode(c.json)
		require.Equal(t, c.want, failure(err), c.schema)
	}
}

func TestEncodeNormalizes(t *testing.T) {
	for _, c := range []struct{ schema, json, hex string }{
		{"n u8 = len(l); l [n]u8", `{"l":[7],"n":99}`, "0107"},
		{"m u8 = 7; let x = m", `{"x":"anything"}`, "07"},
		{"a int(0, 100) @clamp; b scaled<u8>(1) @clamp", `{"a":250,"b":-3}`, "6400"},
		{"a u64; b u8", `{"a":"18446744073709551615","b":1e2}`, "ffffffffffffffff64"},
		{"a float(0, 8388609, 1); b bool", `{"a":8388609,"b":false}`, "01008000"},
		{"a float(0, 16777215, 1); b bool", `{"a":16777215,"b":false}`, "ffffff00"},
		{"struct N = v { _k u8 = 1; v int(0, 9) }\nstruct M { n N @clamp }", `{"n":11}`, "0109"},
		{"a u8; p pad(4)", `{"a":1,"p":"ff"}`, "01000000"},
	} {
		got, err := newRig(t, c.schema).encode(c.json)
		require.Nil(t, err, c.schema)
		require.Equal(t, c.hex, got, c.schema)
	}
}

func TestSenderAndChannel(t *testing.T) {
	r := newRig(t, "if $from == server && $channel == 2 { a u8 } else { b u8 }")
	r.ctx.From, r.ctx.Channel = types.Server, 2
	r.both("01", `{"a":1}`)
	r.ctx.From = types.Client
	r.both("01", `{"b":1}`)
}

func TestReservedBitsAreNotChecked(t *testing.T) {
	r := newRig(t, `
		enum E u8 { a = 1 }
		struct H { m u8 = 7; n int(0, 200) }
		struct M { _ int(0, 100); a bool; _ E; _ float(0, 200, 1); _ H }`)
	r.both("80 00 00 0000", `{"a":true}`)
	got, err := r.decode("ff ff ff ffff")
	require.Nil(t, err)
	require.Equal(t, `{"a":true}`, got)
}

func TestPaddingReachesTheBoundaryWhereOrderChanges(t *testing.T) {
	path := filepath.Join(t.TempDir(), "net.pks")
	require.NoError(t, os.WriteFile(path, []byte("bits msb\nstruct B { v u3 }"), 0o600))
	r := newRig(t, "import "+strconv.Quote(path)+"\nstruct M { a net.B; align; b u16; c net.B; pad(5); d u16 }")
	r.both("20 0100 4000 0200", `{"a":{"v":1},"b":1,"c":{"v":2},"d":2}`)
}

func TestZeroBaselineFollowsTheSender(t *testing.T) {
	r := newRig(t, `
		struct P { if $from == client { a u8 } else { b u8 } }
		table S [u8]P
		struct M { k optional<u8>; d delta<P> from S[k] }`)
	r.ctx.From = types.Client
	r.both("00", `{"k":null,"d":{"a":0}}`)
	r.ctx.From = types.Server
	r.both("00", `{"k":null,"d":{"b":0}}`)
}

func TestDeltaInAComponent(t *testing.T) {
	const value = `{"e":{"static":1,"id":2,"components":{"D":4}}}`
	r := newRig(t, "component D delta<u8>\nstruct M { e entity(ids) }")
	r.ctx.Baseline = r.parse(value)
	r.both("01 01 02 01 020100", value)
}

func TestAStoreOfALaterSizeIsVisibleAtOnce(t *testing.T) {
	r := newRig(t, "table T u8\nstruct M { n u8 = size(b); store T = n; let x = T; b bytes(n); c u8 = x }")
	r.both("01 aa 01", `{"n":1,"x":1,"b":"aa","c":1}`)
}

func TestAListInATableWithoutKeysIsIndexed(t *testing.T) {
	r := newRig(t, "struct E { id u8 @key; v u8 }\ntype L = [u8]E\ntable T L\nstruct M { l L; store T = l; let v = T[4].v }")
	r.both("01 0409", `{"l":[{"id":4,"v":9}],"v":9}`)
}

func TestHiddenFieldsAreWrittenAsZeroValues(t *testing.T) {
	r := newRig(t, "struct H { m u8 = 7; n u8 }\nstruct M { _ sized<u8>(u8); _s sized<u8>(u8); _h H; let n = _h.n }")
	r.both("0000 0100 0700", `{"n":0}`)
}

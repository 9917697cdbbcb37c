package codec_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	// escaped is a number of one byte or, after ff, of four more.
	escaped  = "struct N = v { _first u8 @write(min(v, 255)); if _first < 255 { let v u32 = _first } else { v u32 } }\n"
	rounded  = "struct C = v { _n i16 @write(round(v * 100)); let v f64 = _n / 100.0 }\n"
	abc      = `type S = prefix(["0", "10", "", "110"])` + "\n"
	check123 = "313233343536373839" // the text whose checksums the catalogues list
)

var computedVectors = []vector{
	{"a count less one", "_n u8 @write(len(l) - 1); l [_n + 1]u8", "01 0708", `{"l":[7,8]}`},
	{"a short and a long form", escaped + "struct M { a N; b N }", "05 ff00010000", `{"a":5,"b":256}`},
	{
		"a packed length, tag and size", escaped + "union U N { a [N]u8 = 300 }\nstruct M { n N = size(u); u U }",
		"07 ff2c010000 0109", `{"n":7,"u":{"a":[9]}}`,
	},
	{"a float that rounds", rounded + "struct M { c C }", "6aff", `{"c":-1.5}`},
	{
		"a running sum",
		"struct S = v { _d i8 @write(v - ($previous.v ?? 0)); let v i32 = ($previous.v ?? 0) + _d }\nstruct M { l [3]S }",
		"64 64 ff", `{"l":[100,200,199]}`,
	},
	{"peek", "_next peek<u8> @write(present(a) ? 0 : b); if _next == 0 { a u16 } else { b u8 }", "07", `{"b":7}`},
	{"one side of a choice", "a u8; let b = a == 0 ? 0 : a == 1 ? 10 : 100 / a", "00", `{"a":0,"b":0}`},
	{
		"functions",
		"a u8; let b = bitlen(a); let c = popcount(a); let d = round(a / 4.0); let e = floor(-a / 4.0); let f = sqrt(a - 1)",
		"0a", `{"a":10,"b":4,"c":2,"d":2,"e":-3,"f":3}`,
	},
	{
		"float bits", "a u32; let f = f32frombits(a); let b = f64bits(f)", "0000c03f",
		`{"a":1069547520,"f":1.5,"b":4609434218613702656}`,
	},
	{"text", `s string(2); let n = number(s) + s[0]; let t = "#" + text(n)`, "3432", `{"s":"42","n":94,"t":"#94"}`},
	{
		"parts of text",
		`s string(5); let i = index(s, "/"); let n = count(s, "/"); let t = slice(s, lastindex(s, "/") + 1, 5); ` +
			`let z = index(slice("abc", 1, 2), "c")`,
		"612f622f63", `{"s":"a/b/c","i":1,"n":2,"t":"c","z":-1}`,
	},
	{
		"a hash of a list", `const L = ["b", "c"]` + "\n" + `struct M { _h bytes(16) = md5("a", L) }`,
		"900150983cd24fb0d6963f7d28e17f72", `{}`,
	},
	{"func", "func twice(x) = 2 * x\nstruct M { n u8; b bytes(twice(n)) }", "01 aabb", `{"n":1,"b":"aabb"}`},
	{
		"constant lists", "const W = [1, 3, 4]\nstruct I = v { v uint(W[$index]) }\nstruct M { l [len(W)]I }", "95",
		`{"l":[1,2,9]}`,
	},
	{"a prefix code", abc + "struct M { l [3]S }", "1a", `{"l":[0,1,3]}`},
	{"a prefix code in network order", "bits msb\n" + abc + "struct M { l [3]S }", "58", `{"l":[0,1,3]}`},
	{"a coded layer", abc + "struct M { v via<[until S = 3]S, u16> }", "19", `{"v":1}`},
	{
		"a masked layer",
		"struct X = v { _r u8 @write(v ^ 0x20); let v u8 = _r ^ 0x20 }\nstruct M { s via<[u8]X, string(...)> }", "02 4849",
		`{"s":"hi"}`,
	},
	{
		"wide and fixed text", "a cstring(utf16); b padded(4); c padded(2); d padded(2, utf16)",
		"68000000 61620000 6364 e9000000", `{"a":"h","b":"ab","c":"cd","d":"é"}`,
	},
	{
		"named encodings", `a string(u8, "shift_jis"); b cstring("windows-1251"); c padded(3, "euc-kr")`, "0293fa df00 c7d100",
		`{"a":"日","b":"Я","c":"한"}`,
	},
	{
		"any other tag", "union U u8 { a u8; other bytes(1) = default }\nstruct M { x U; y U }", "0001 09aa",
		`{"x":{"a":1},"y":{"other":{"tag":9,"value":"aa"}}}`,
	},
	{
		"until the last", "struct R { v u7; last bool }\nstruct M { l [until last]R }", "01 82",
		`{"l":[{"v":1,"last":false},{"v":2,"last":true}]}`,
	},
	{"until a hidden last", "struct R = v { v u7; _last bool }\nstruct M { l [until _last]R }", "01 82", `{"l":[1,2]}`},
	{"an item that begins a long mark", escaped + "struct M { l [until N = 0]u8 }", "ff 00", `{"l":[255]}`},
	{
		"sums", "struct I { n u8 }\nstruct M { l [2]I; m [2]u8; t u16 = sum(l.n) + sum(m) }", "ff02 0304 0801",
		`{"l":[{"n":255},{"n":2}],"m":[3,4],"t":264}`,
	},
	{"bytesum and FNV", "s string(1); _b u8 = bytesum(s, s, s) & 255; _f u32be = fnv1a32(s)", "61 23 e40c292c", `{"s":"a"}`},
	{"md5", "s string(3); _h bytes(16) = md5(s)", "616263 900150983cd24fb0d6963f7d28e17f72", `{"s":"abc"}`},
	{
		"CRC-16/CCITT-FALSE", "s string(9); _c u16be = crc(16, 0x1021, 0xffff, false, 0, s)", check123 + "29b1",
		`{"s":"123456789"}`,
	},
	{"CRC-16/MODBUS", "s string(9); _c u16be = crc(16, 0x8005, 0xffff, true, 0, s)", check123 + "4b37", `{"s":"123456789"}`},
	{"CRC-5/USB", "s string(9); _c u8 = crc(5, 0x05, 0x1f, true, 0x1f, s)", check123 + "19", `{"s":"123456789"}`},
	{"CRC-3/GSM", "s string(9); _c u8 = crc(3, 0x3, 0, false, 0x7, s)", check123 + "04", `{"s":"123456789"}`},
	{
		"CRC-64/XZ",
		"const Ones = 0xffffffffffffffff\n" +
			"struct M { s string(9); _c u64be = crc(64, 0x42f0e1eba9ea3693, Ones, true, Ones, s) }",
		check123 + "995dc9bbdf1939fa", `{"s":"123456789"}`,
	},
	{"a hidden enum without a zero", "enum E i8 { low = -9, high }\nstruct M { _e E }", "f7", `{}`},
}

func TestAStreamWithoutALengthEndsByItself(t *testing.T) {
	for algorithm, payload := range map[string]string{
		"deflate": "4b4c4a0600", "zlib": "789c4b4c4a0600024d0127", "zstd": "28b52ffd2003190000616263",
		"gzip": "1f8b08000000000000034b4c4a0600c241243503000000",
	} {
		r := newRig(t, "a "+algorithm+"<string(...)>; b u8")
		got, err := r.decode(payload + "07")
		require.Nil(t, err, algorithm)
		require.Equal(t, `{"a":"abc","b":7}`, got)
		encoded, err := r.encode(got)
		require.Nil(t, err, algorithm)
		r.both(encoded, got)
	}
}

func TestComputedValuesThatCannotBeWritten(t *testing.T) {
	for _, c := range []struct{ schema, json, want string }{
		{"_n u2 @write(len(l) + 1); l [_n - 1]u8", `{"l":[1,2,3]}`, "value: _n: bit 0: @write(len(l) + 1): 4 is outside u2"},
		{
			"struct H = v { _n u8 @write(v / 2); let v u16 = 2 * _n }\nstruct M { h H }", `{"h":5}`,
			"value: h: bit 8: is 5, but would be read as 4: the bits that @write gives do not hold it",
		},
		{
			rounded + "struct M { c C }", `{"c":"NaN"}`,
			"value: c: bit 0: @write(round(v * 100)): no integer for NaN in round(v * 100)",
		},
		{rounded + "struct M { c C }", `{"c":400}`, "value: c: bit 0: @write(round(v * 100)): 40000 is outside i16"},
		{abc + "struct M { s S }", `{"s":2}`, `value: s: bit 0: 2 has no code in prefix(["0", "10", "", "110"])`},
		{
			abc + "struct M { v via<[u8]S, u8> }", `{"v":9}`,
			`value: v[0]: bit 8: 9 is outside prefix(["0", "10", "", "110"]), which is 0 to 3`,
		},
		{"s padded(2)", `{"s":"abc"}`, "value: s: bit 0: has 3 bytes, but padded(2) holds 2"},
		{`s string(u8, "shift_jis")`, `{"s":"한"}`, "value: s: bit 0: Shift_JIS has no U+D55C"},
		{
			"union U u8 { a u8; other u8 = default }\nstruct M { u U }", `{"u":{"other":{"tag":0,"value":1}}}`,
			"value: u.other.tag: bit 0: 0 is the tag of a",
		},
		{
			"struct R { v u7; last bool }\nstruct M { l [until last]R }", `{"l":[{"v":1,"last":false}]}`,
			"value: l[0]: bit 8: last must be true in the last item, and in no other",
		},
		{"l [until varint = 0]u8", `{"l":[1,128]}`, "value: l[1]: bit 8: the item begins with 0, which would end the list"},
		{
			escaped + "struct M { l [until N = 0]u8; rest u24 }", `{"l":[255],"rest":0}`,
			"value: bit 40: the end of [until N = 0]u8 and what follows it read as a long form of 0, " +
				"which would end the list early",
		},
	} {
		_, err := newRig(t, c.schema).encode(c.json)
		assert.Equal(t, c.want, failure(err), c.schema)
	}
}

func TestComputedValuesThatCannotBeRead(t *testing.T) {
	for _, c := range []struct{ schema, hex, want string }{
		{escaped + "struct M { n N }", "ff01", "truncated: n: bit 8: need 32 bits, have 8"},
		{"struct H = v { _n u16 @write(v); let v u8 = _n }\nstruct M { h H }", "0001", "range: h: bit 16: 256 is outside u8"},
		{abc + "struct M { s S }", "07", "range: s: bit 0: these bits begin no code"},
		{"v via<[1]u16, u8>", "0001", "range: v[0]: bit 0: the layer gives 256, which is not a byte"},
		{"v via<[2]u8, u8>", "0102", "trailing: v: bit 0: 1 byte is left over (at bit 8 of the layer's bytes)"},
		{
			"struct Z = v { let v u8 = 0 }\nstruct M { v via<[u64]Z, bytes(...)> }", "ffffffffffffff7f",
			"limit: v[1056768]: bit 64: the layer passes this message's limit of 1056768 bytes of expanded data",
		},
		{"s string(1); let t = slice(s, 0, 2)", "61", "check: t: bit 8: no bytes from 0 to 2 among 1 in slice(s, 0, 2)"},
		{"s string(1); let n = s[1]", "61", "range: n: bit 8: s[1] is past the end"},
		{"s string(1); let n = number(s)", "61", `check: n: bit 8: no integer for "a" in number(s)`},
	} {
		assert.Equal(t, c.want, failure(newRig(t, c.schema).decodeOnly(c.hex)), c.schema)
	}
}

func TestAnExpressionReadsALaterFieldAsTheTypeOfItsBranch(t *testing.T) {
	const branches = `k u8; if k == 1 { v bytes(2) } else { v string(4) }`
	for _, source := range []string{
		`_n u8 @write(len(v)); ` + branches,
		`_n u8 = len(v); ` + branches,
	} {
		r := newRig(t, source)
		r.both("040061626364", `{"k":0,"v":"abcd"}`)
		r.both("0201abcd", `{"k":1,"v":"abcd"}`)
	}
	for _, size := range []string{`@write(len(body.v))`, `= len(body.v)`} {
		r := newRig(t, `struct Body { `+branches+` }; struct M { _n u8 `+size+`; body Body }`)
		r.both("040061626364", `{"body":{"k":0,"v":"abcd"}}`)
		r.both("0201abcd", `{"body":{"k":1,"v":"abcd"}}`)
	}
}

package codec_test

import (
	"encoding/hex"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/codec"
)

func TestWhatWouldBeReadAsAnotherValueIsRefused(t *testing.T) {
	const hidden = ": it depends on a hidden field that nothing computes (give that a @write)"
	for _, c := range []struct{ schema, json, want string }{
		{
			"struct V = v { _raw varint; let v = i32(_raw) }\nstruct M { id V }", `{"id":300}`,
			"id: bit 8: is 300, but would be read as 0" + hidden,
		},
		{"_r u8; let _k = _r + 1; let n = _k * 2", `{"n":7}`, "n: bit 8: is 7, but would be read as 2" + hidden},
		{"_f bool; if _f { let n = 1 } else { let n = 2 }", `{"n":1}`, "n: bit 1: is 1, but would be read as 2" + hidden},
		{
			"_f bool; if _f { let on = true }", `{"on":true}`,
			"on: bit 1: is given, but belongs to a branch that is not taken (a flag can follow the input: " +
				"`_has bool = present(on)`)",
		},
		{
			"struct P(x) { let n = x }\nstruct M { _r u8; p P(_r) }", `{"p":{"n":3}}`,
			"p.n: bit 8: is 3, but would be read as 0" + hidden,
		},
		{"table T u8\nstruct M { _r u8; store T = _r; let n = T }", `{"n":3}`, "n: bit 8: is 3, but would be read as 0" + hidden},
		{"_r u8; n u8 = _r + 1", `{"n":3}`, "n: bit 16: is 3, but would be read as 1" + hidden},
		{"_s string(u8); let s = _s", `{"s":"a"}`, `s: bit 8: is "a", but would be read as ""` + hidden},
		{
			"l [...]u3", `{"l":[1]}`,
			"bit 3: a reader would take the 5 spare bits of the last byte for more of [...]u3: give it a length",
		},
	} {
		_, err := newRig(t, c.schema).encode(c.json)
		require.Equal(t, "value: "+c.want, failure(err), c.schema)
	}
	newRig(t, "_r u8; let n = _r + 1").both("00", `{"n":1}`)
	stale, err := newRig(t, "a u8; let n = a + 1").encode(`{"a":1,"n":9}`)
	require.Nil(t, err)
	require.Equal(t, "01", stale)
}

func TestWhatDecodesEncodes(t *testing.T) {
	const flagged = "struct F<T> = v @omit { _has bool = present(v); if _has { v T } }\n"
	newRig(t, flagged+"struct M { l [2]F<u7> }").both("0a00", `{"l":[null,2]}`)
	newRig(t, flagged+"struct M { s sized<F<u7>>(u8) }").both("0100", `{"s":null}`)
	newRig(t, flagged+"struct S { a F<u7>; b u8 }\nstruct M { x S; y delta<S> from x }").
		both("0305 03", `{"x":{"a":1,"b":5},"y":{"b":5}}`)
	newRig(t, "a sized<string(u8, utf16)>(u8) @recover").both("030100d8", `{"a":{"hex":"00d8"}}`)
	newRig(t, "struct I { s string(u8); b bytes(3) }\nstruct M { r reversed<I>(...) }").
		both("ccbbaa696802", `{"r":{"s":"hi","b":"aabbcc"}}`)
	newRig(t, "struct I { n u8; l [n & 3]u8 }\nstruct M { i [1]I }").both("0107", `{"i":[{"n":1,"l":[7]}]}`)
	newRig(t, "n u8 = bits(t..); t terminated<u3>(1)").both("080d", `{"n":8,"t":5}`)
	newRig(t, "a [2]scaled<i16>(0.01); b scaled<u8>(0.1, 0.7)").both("73008dff 01", `{"a":[1.15,-1.15],"b":0.8}`)
}

func TestAnEditChangesNothingElse(t *testing.T) {
	for _, c := range []struct{ schema, payload, path, json, want string }{
		{"_seq u8; _ u8; a u8; pad(4); _ [2]u8", "0102 03 04 0506", "a", "9", "010209040506"},
		{"struct V = v { _raw u8; let v = _raw + 1 }\nstruct M { id V; a u8 }", "0703", "a", "9", "0709"},
		{"struct H = n { _op u8; n u8 }\nstruct M { h H }", "0703", "h", "9", "0709"},
		{"struct I { _id u8; x u8 }\nstruct M { l [u8]I }", "02 0701 0802", "l", `[{"x":3},{"x":4}]`, "0207030804"},
		{"_n u8; l [_n]u8; a u8", "02 0102 03", "a", "9", "02010209"},
		{"x float(0, 10000, 0.001); a u8", "73c696 01", "a", "9", "73c69609"},
		{
			"_r u8; let n = _r + 1", "07", "n", "9",
			"value: n: bit 8: is 9, but would be read as 8: " +
				"it depends on a hidden field that nothing computes (give that a @write)",
		},
		{
			"struct P { x u8 }\nstruct M { p P }", "07", "p", `{"x":"a"}`,
			`value: p.x: bit 0: "a" is not a whole number of at most 64 bits, as u8 needs`,
		},
	} {
		r := newRig(t, c.schema)
		require.Nil(t, r.decodeOnly(c.payload))
		payload, err := r.encoder.Edit(r.root, &r.value, map[codec.Node][]byte{r.value.Root().Child(c.path): []byte(c.json)}, nil)
		got := hex.EncodeToString(payload)
		if err != nil {
			got = failure(err)
		}
		require.Equal(t, c.want, got, c.schema)
	}
}

const scores = `table Score [u16]u8
struct Total(old) { let total = old ?? 0 }
union M u8 { add Add; drop Drop; ask Ask; has Has }
struct Add { id u16; gain u8; _magic u8 = 0x55; let total = (Score[id] ?? 0) + gain; store Score[id] = u8(total) }
struct Drop { id u16; _magic u8 = 0x55; delete Score[id] }
struct Ask { id u16; t Total(Score[id]) }
struct Has { id u16; let has = present(Score[id]) }`

func TestADefaultDoesNotHideALostEntry(t *testing.T) {
	r := newRig(t, scores)
	send := func(payload string) string {
		json, err := r.decode(payload)
		if err != nil {
			return string(err.Kind)
		}
		return json
	}
	lostOne := func(why string) {
		for _, payload := range []string{"0001000155", "020100", "030100"} {
			require.Equal(t, "state", send(payload), "%s: %s", why, payload)
		}
		send("01010055")
		require.Equal(t, `{"add":{"id":1,"gain":1,"total":1}}`, send("0001000155"), "deleted after it was %s", why)
	}
	r.ctx.Tables = &codec.Tables{Limit: 64 << 10}
	for why, damaged := range map[string]string{
		"not stored":              "0001000100",
		"stored by a bad message": "000100015500",
		"not deleted":             "01010000",
	} {
		send("0001006455")
		send(damaged)
		lostOne(why)
	}
	for id := 2; id < 250; id++ {
		require.Equal(t, fmt.Sprintf(`{"add":{"id":%d,"gain":1,"total":1}}`, id), send(fmt.Sprintf("00%02x000155", id)))
	}
	r.ctx.Tables = r.ctx.Tables.Clone()
	lostOne("evicted")
}

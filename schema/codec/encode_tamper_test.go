package codec_test

import (
	"encoding/hex"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// tampered encodes a value leniently, with a tamper on the node at a path.
func (r *rig) tampered(json, path string, tamper codec.Tamper) string {
	r.t.Helper()
	r.encoder.Tamper(codec.Tampering{Lenient: true})
	_, err := r.encode(json)
	require.Nil(r.t, err)
	for trace := r.encoder.Trace(); trace.At(tamper.Node).Path() != path; tamper.Node++ {
		require.Less(r.t, tamper.Node, trace.Len(), "no node has the path %s", path)
	}
	r.encoder.Tamper(codec.Tampering{Lenient: true, Tampers: []codec.Tamper{tamper}})
	payload, err := r.encode(json)
	require.Nil(r.t, err)
	return payload
}

func TestTampersRepairWhatIsAroundThem(t *testing.T) {
	const small = "struct Small = v { _long u8 @write(v < 256 ? 0 : 1); if _long == 0 { v u8 } else { v u16 } }\n"
	lie := func(n int64) codec.Tamper { return codec.Tamper{Kind: codec.Lie, Number: types.Signed(n)} }
	for _, c := range []struct {
		name, schema, json, path string
		tamper                   codec.Tamper
		want                     string
	}{
		{"a length lies", "s sized<string(varint)>(u8)", `{"s":"ab"}`, "s.length", lie(9), "09026162"},
		{
			"a lie grows", "struct I { s string(varint) }\nstruct M { i sized<I>(u8) }", `{"i":{"s":"ab"}}`, "i.s.length",
			lie(300), "04ac026162",
		},
		{"a derived size lies", "n u16be = size(b); b bytes(n)", `{"b":"aa"}`, "n", lie(0x102), "0102aa"},
		{"a lie takes no branch", "k u8; if k == 1 { a u8 }", `{"k":1,"a":7}`, "k", lie(2), "0207"},
		{"past a range", "a int(1, 5); b u5", `{"a":1,"b":0}`, "a", lie(8), "07"},
		{"a presence bit", "a optional<u7>", `{"a":null}`, "a.present", lie(1), "01"},
		{
			"a splice off the byte grid", "a u4; b u8; c u4", `{"a":1,"b":0,"c":2}`, "b",
			codec.Tamper{Skip: 4, Drop: 4, Bits: []byte{0xff, 0x0f}, Width: 12}, "01ff2f",
		},
		{
			"a splice in network order", "bits msb\nstruct M { a u1; b optional<u6> }", `{"a":0,"b":1}`, "b.present",
			codec.Tamper{Drop: 1, Bits: []byte{0xc0}, Width: 2}, "6080",
		},
		{
			"a cut after a length", "s string(u8); t u8", `{"s":"ab","t":1}`, "s.length",
			codec.Tamper{Kind: codec.Cut, Skip: 8}, "02",
		},
		{
			"a cut in a region", "struct I { a u8; b u16 }\nstruct M { i sized<I>(u8); t u8 }", `{"i":{"a":1,"b":2},"t":3}`,
			"i.b", codec.Tamper{Kind: codec.Cut, Skip: 8}, "020102",
		},
		{"a lie takes its own form", small + "struct M { s bytes(Small) }", `{"s":"aa"}`, "s.length", lie(300), "012c01aa"},
		{"a long form", small + "struct M { a Small; b bytes(a) }", `{"a":1,"b":"aa"}`, "a._long", lie(1), "010100aa"},
		{"a layer's length lies", "a via<[u8]u16, u8>; n u8 = size(a)", `{"a":7}`, "a.length", lie(9), "09070003"},
		{"a layer's item is no byte", "a via<[u8]varint, u8>; n u8 = size(a)", `{"a":7}`, "a[0]", lie(256), "01800203"},
		// The CRC-32 of "a" is e8b7be43.
		{
			"a cut before a checksum", "a u8; b u8; c u32 = crc32(a..b)", `{"a":97,"b":1}`, "b", codec.Tamper{Kind: codec.Cut},
			"6143beb7e8",
		},
		{
			"a cut after a checksum", "c u32 = crc32(a..); a u8; b u8", `{"a":97,"b":1}`, "b", codec.Tamper{Kind: codec.Cut},
			"43beb7e861",
		},
	} {
		require.Equal(t, c.want, newRig(t, c.schema).tampered(c.json, c.path, c.tamper), c.name)
	}
}

func TestALenientEncoderCountsBreaches(t *testing.T) {
	for _, c := range []struct {
		schema, json, want string
		breaches           int
	}{
		{"a [int(0, 2)]u6", `{"a":[1,1,1]}`, "074100", 2},
		{"a u8; b u8; check a < b; check b == 9", `{"a":2,"b":1}`, "0201", 2},
		{"a [until u8 = 0]u8", `{"a":[0]}`, "0000", 1},
		{"n u8; b sized<u16>(n - 1)", `{"n":0,"b":5}`, "030500", 0},
		{"a delta<u7>", `{"a":0}`, "00", 0},
	} {
		r := newRig(t, c.schema)
		r.encoder.Tamper(codec.Tampering{Lenient: true})
		payload, err := r.encode(c.json)
		require.Nil(t, err, c.schema)
		require.Equal(t, c.want, payload, c.schema)
		require.Equal(t, c.breaches, r.encoder.Breaches(), c.schema)
	}
}

func TestAGeneratorFollowsItsChoices(t *testing.T) {
	r := newRig(t, `union U(id) { a u8 = 3; b string(u8, utf16) = 9 }
		struct M { id u8 = tag(u); n int(0, 2) = len(items); items [n]u6; u U(id) }`)
	g := r.schema.Codec.NewGenerator(codec.Limits{Size: 100})
	g.Text = func(codec.Choice) ([]byte, bool) { return []byte("é😀"), false }
	generate := func(answer int64) (string, []uint64) {
		var places []uint64
		err := g.Generate(&r.value, r.root, func(c codec.Choice) types.Int {
			places = append(places, c.Place)
			return types.Signed(answer)
		}, nil)
		if err != nil {
			return string(err.Kind), places
		}
		return r.value.Root().String(), places
	}
	value, few := generate(4)
	require.Equal(t, `{"id":9,"n":2,"items":[4,4],"u":{"b":"xé😀"}}`, value)
	g.Lenient = true
	value, more := generate(3)
	require.Equal(t, `{"id":9,"n":3,"items":[3,3,3],"u":{"b":"é😀"}}`, value)
	require.Subset(t, more, few, "a longer list moves no other choice")
	require.Len(t, slices.Compact(slices.Sorted(slices.Values(more))), len(more))
	value, _ = generate(1 << 40)
	require.Equal(t, "limit", value)
}

func TestAGeneratorImitatesItsModel(t *testing.T) {
	r := newRig(t, `enum E u2 { a, b }
		union U u2 { none; some [u4]E }
		struct M {
			_n u8 = len(s); s string(_n); o optional<i7>; u U; q float(0, 1, 0.25); f f32
			align; if more { t bytes(u8) }
		}`)
	want, err := r.encode(`{"s":"hé","o":-3,"u":{"some":["b","a"]},"q":0.75,"f":1.5,"t":"00ff"}`)
	require.Nil(t, err)
	_, err = r.decode(want)
	require.Nil(t, err)
	g := r.schema.Codec.NewGenerator(codec.Limits{})
	g.Model, g.Text = r.value.Root(), func(c codec.Choice) ([]byte, bool) { return c.Model.Bytes(), false }
	var made codec.Value
	require.Nil(t, g.Generate(&made, r.root, nil, nil))
	got, err := r.encoder.Encode(r.root, made.Root(), nil)
	require.Nil(t, err)
	require.Equal(t, want, hex.EncodeToString(got))
}

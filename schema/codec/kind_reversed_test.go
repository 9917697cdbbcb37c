package codec_test

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/codec"
)

const backwards = `
struct F { a u3; b u13 }
struct R { x u4; y u4; f reversed<F>(u8); s string(2, latin1) }
struct M { r reversed<R>(...) }`

func places(v *codec.Value) (list []string) {
	for i := range v.Len() {
		list = append(list, fmt.Sprintf("%s@%d+%d", v.At(i).Path(), v.At(i).Offset(), v.At(i).Width()))
	}
	return list
}

func TestReversedNodesLieWhereTheirBytesDo(t *testing.T) {
	r := newRig(t, backwards)
	r.both("6968 0900 02 21", `{"r":{"x":1,"y":2,"f":{"a":1,"b":1},"s":"hi"}}`)
	want := []string{
		"@0+48", "r@0+48", "r.x@40+4", "r.y@44+4",
		"r.f@16+24", "r.f.length@32+8", "r.f.a@16+3", "r.f.b@19+13", "r.s@0+16",
	}
	require.Equal(t, want, places(&r.value))
	require.Equal(t, want, places(r.encoder.Trace()))
	require.Equal(t, "696809000221", hex.EncodeToString(r.value.Payload()))
}

func TestThePayloadSurvivesTextThatOutgrowsIt(t *testing.T) {
	r, payload := newRig(t, "s reversed<string(..., latin1)>(...)"), "41"+strings.Repeat("e9", 300)
	r.both(payload, `{"s":"`+strings.Repeat("é", 300)+`A"}`)
	require.Equal(t, payload, hex.EncodeToString(r.value.Payload()))
}

func TestTamperingInsideAReversedRegion(t *testing.T) {
	r := newRig(t, "struct R { a u8; b u8; c u8 }\nstruct M { r reversed<R>(u8) }")
	const b = 4 // after the root, r, its length and a
	r.encoder.Tamper(codec.Tampering{Tampers: []codec.Tamper{
		{Node: b, Drop: 8, Bits: []byte{0xaa, 0xbb}, Width: 16},
		{Kind: codec.Cut, Node: b, Skip: 16},
	}})
	got, err := r.encode(`{"r":{"a":1,"b":2,"c":3}}`)
	require.Nil(t, err)
	require.Equal(t, "03bbaa01", got)
}

package purrnet_test

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/fixture"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/lib/internal/libtest"
)

func TestVectors(t *testing.T) { libtest.Vectors(t, "purrnet", "testdata/vectors.jsonl") }

func TestReferenceVectors(t *testing.T) {
	libtest.Vectors(t, "purrnet", fixture.Reference(t, "formats/purrnet/vectors.jsonl"))
}

func TestReferenceMessages(t *testing.T) {
	type message struct {
		Hex   string
		Value json.RawMessage
	}
	r := libtest.Of(t, "purrnet", "purrnet.Message", "const purrnet.RPCBatchId = 200", "const purrnet.RPCPacketId = 201")
	for _, m := range fixture.Lines[message](t, fixture.Reference(t, "formats/purrnet/udp-sample-messages.jsonl")) {
		r.Both(m.Hex, string(m.Value))
	}
}

func TestAMessageWithAnUnknownTypeIDIsBytes(t *testing.T) {
	libtest.Of(t, "purrnet", "purrnet.Message").Both("c801 0102", `{"typeId":200,"body":"0102"}`)
}

func TestHalvesComeBackBitForBit(t *testing.T) {
	r := libtest.Of(t, "purrnet", "purrnet.Half")
	for half := 0; half < 1<<16; half += 31 {
		payload := fmt.Sprintf("%02x%02x", half&0xff, half>>8)
		value, err := r.Decode(payload)
		require.Nil(t, err)
		r.Both(payload, value)
	}
	encoded, err := r.Encode("-65536")
	require.Nil(t, err)
	require.Equal(t, "00fc", encoded)
}

func TestASubclassIsReadByTheGamesType(t *testing.T) {
	r := libtest.Of(t, "purrnet", "purrnet.Polymorphic<u8, Sub>", "union Sub(id) { dog purrnet.SealedClass<u8> = 9 }")
	r.Both("1500", `{"value":5}`)
	r.Both("121400", `{"typeId":9,"subclass":{"dog":5}}`)
}

func TestDeltas(t *testing.T) {
	const declarations = `
		const purrnet.StringTypeId = 3
		enum Team u8 { red, blue }
		struct Bag { items purrnet.List<u8> }`
	for _, c := range []struct{ of, old, value, payload string }{
		{"Team", `"red"`, `"blue"`, "0b00"},
		{"purrnet.Enum<Team>", `"red"`, `"blue"`, "0b00"},
		{"purrnet.String", `null`, `""`, "371800000000"},
		{"Bag", `{"items":[]}`, `{"items":[]}`, "03"},
		{"Bag", `{"items":[]}`, `{"items":null}`, "01"}, // PurrNet would send 00, and lose the update
	} {
		r := libtest.Of(t, "purrnet", "purrnet.Delta<"+c.of+">", declarations)
		r.Context.Baseline = r.Parse(c.old)
		r.Both(c.payload, c.value)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ of, old, value, want string }{
		{"purrnet.Delta<purrnet.String>", `null`, `"a"`, "give -D purrnet.StringTypeId=N"},
		{"purrnet.Delta<purrnet.HashSet<u8>>", `[]`, `[1]`, "does not know PurrNet's delta of purrnet.HashSet<u8>"},
		{"purrnet.Delta<purrnet.Class<u8>>", `1`, `2`, "does not know PurrNet's delta of purrnet.Class<u8>"},
		{"purrnet.Delta<u8>", `1`, `256`, "256 is outside"},
		{"purrnet.Delta<purrnet.PlayerID>", `{"id":1,"isBot":false}`, `{"id":1}`, "isBot: bit 2: is missing"},
		{"purrnet.CompressedFloat", `0`, `3000000`, "is outside purrnet.PackedInt"},
		{"purrnet.NormalizedFloat", `0`, `"NaN"`, "no integer for NaN"},
		{"purrnet.Delta<purrnet.CompressedFloat>", `0`, `3000000`, "3000000 is outside purrnet.CompressedFloat"},
		{"purrnet.Delta<purrnet.NormalizedFloat>", `0`, `"NaN"`, `"NaN" is outside purrnet.NormalizedFloat`},
	} {
		r := libtest.Of(t, "purrnet", c.of)
		r.Context.Baseline = r.Parse(c.old)
		_, err := r.Encode(c.value)
		require.ErrorContains(t, err, c.want)
	}
}

func TestNumbersAtTheirEdges(t *testing.T) {
	libtest.Edges(t, "purrnet", []libtest.Edge{
		{Type: "PackedByte", Payload: "ff7f", Reads: "255"},
		{Type: "PackedSByte", Payload: "ff7f", Reads: "-128"},
		{Type: "PackedUInt", Payload: "81808080808080808080", Reads: "1"},
		{Type: "PackedUInt", Payload: "818080808080808080", Fails: bitio.Truncated},
		{Type: "PackedULong", Payload: "ffffffffffffffffffff", Reads: "18446744073709551615"},
		{Type: "PackedLong", Payload: "ffffffffffffffffff01", Reads: "-9223372036854775808", WrittenFor: "-9223372036854775808"},
		{Type: "Size", Payload: "ffffffffffff", Reads: "4294967295"},
		{Type: "Size", Payload: "ffffffffff7f", Reads: "4294967295", WrittenFor: "4294967295"},
		{Type: "Half", Payload: "ff7b", Reads: "65504", WrittenFor: "65535"},
		{Type: "Half", Payload: "0080", Reads: "-0", WrittenFor: "-5e-8"},
		{Type: "CompressedFloat", Payload: "feffffff0f", Reads: "2147483.8", WrittenFor: "2147483.8"},
		{Type: "NormalizedFloat", Payload: "eb7f", Reads: "0.99902344", WrittenFor: `"Infinity"`},
		{Type: "NormalizedFloat", Payload: "0c80", Fails: bitio.Range},
	})
}

// A delta works out a float's code in Go, and the plain form in the schema.
func TestADeltaRoundsAsThePlainFormDoes(t *testing.T) {
	for _, name := range []string{"purrnet.Half", "purrnet.CompressedFloat", "purrnet.NormalizedFloat"} {
		plain, delta := libtest.Of(t, "purrnet", name), libtest.Of(t, "purrnet", "purrnet.Delta<"+name+">")
		delta.Context.Baseline = delta.Parse("0")
		sent := func(r *libtest.Rig, value string) string {
			payload, err := r.Encode(value)
			require.Nil(t, err)
			read, err := r.Decode(payload)
			require.Nil(t, err)
			return read
		}
		for v := 1e-8; math.Abs(v) < 2e6; v *= -1.07 {
			require.Equal(t, sent(plain, fmt.Sprint(v)), sent(delta, fmt.Sprint(v)), "%s %v", name, v)
		}
	}
}

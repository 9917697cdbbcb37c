package purrnet_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/fixture"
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
		{"purrnet.CompressedFloat", `0`, `3000000`, "3000000 is outside purrnet.CompressedFloat"},
		{"purrnet.NormalizedFloat", `0`, `"NaN"`, `"NaN" is outside purrnet.NormalizedFloat`},
	} {
		r := libtest.Of(t, "purrnet", c.of)
		r.Context.Baseline = r.Parse(c.old)
		_, err := r.Encode(c.value)
		require.ErrorContains(t, err, c.want)
	}
	_, err := libtest.Of(t, "purrnet", "purrnet.NormalizedFloat").Decode("0c80")
	require.ErrorContains(t, err, "step 1024 is outside purrnet.NormalizedFloat")
}

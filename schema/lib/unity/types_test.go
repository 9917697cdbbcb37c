package unity_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/fixture"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/lib/internal/libtest"
)

func wireOf(t testing.TB, declarations, fields string) *libtest.Wire {
	s, err := schema.Parse("case.pks", "import unity\n"+declarations+"\nstruct Case {\n"+fields+"\n}",
		schema.Options{Root: "Case"})
	require.NoError(t, err)
	return libtest.NewWire(s)
}

type vector struct {
	Name, Hex, Declare, Error string
	Fields                    [][2]string
	Value, Input, Baseline    json.RawMessage
	DecodeOnly                bool `json:"decode_only"`
}

func (v vector) check(t *testing.T) {
	var fields string
	for _, f := range v.Fields {
		fields += f[0] + " " + f[1] + "\n"
	}
	wire := wireOf(t, v.Declare, fields)
	if v.Baseline != nil {
		wire.Context.Baseline = wire.Parse(t, v.Baseline)
	}
	value, err := wire.Decode(fixture.Unhex(t, v.Hex))
	if v.Error != "" {
		assert.NotNil(t, err, v.Name)
		return
	}
	require.Nil(t, err, v.Name)
	assert.Empty(t, libtest.Differs(value, v.Value, ""), v.Name)
	if v.Input == nil && !v.DecodeOnly {
		v.Input = v.Value
	}
	if v.Input != nil {
		payload, err := wire.Encode(wire.Parse(t, v.Input))
		require.Nil(t, err, v.Name)
		assert.Equal(t, v.Hex, hex.EncodeToString(payload), v.Name)
	}
}

func TestVectors(t *testing.T) {
	for _, v := range fixture.Lines[vector](t, "testdata/vectors.jsonl") {
		v.check(t)
	}
}

func TestReferenceVectors(t *testing.T) {
	for _, v := range fixture.Lines[vector](t, fixture.Reference(t, "formats/unity/vectors.jsonl")) {
		v.check(t)
	}
}

func TestEveryHalfEncodesBack(t *testing.T) {
	wire := wireOf(t, "", "v unity.Half")
	for half := range 1 << 16 {
		payload := []byte{byte(half), byte(half >> 8)}
		value, _ := wire.Decode(payload)
		again, _ := wire.Encode(value)
		require.Equal(t, payload, again)
	}
	_, err := wire.Encode(wire.Parse(t, []byte(`{"v":65520}`)))
	assert.Contains(t, err.Message, "65520 is outside f16")
}

// Unity's own writer would change these: a -0, a quarter turn whose largest
// component rounds below another, and three that are too long together.
func TestACompressedQuaternionEncodesBack(t *testing.T) {
	wire := wireOf(t, "", "v unity.CompressedQuaternion")
	for _, word := range []string{"000208e0", "00fc17c0", "fffdf7df"} {
		value, err := wire.Decode(fixture.Unhex(t, word))
		require.Nil(t, err)
		assert.Equal(t, word, hex.EncodeToString(wire.RoundTrip(t, value)))
	}
}

func TestALoneSurrogateIsKept(t *testing.T) {
	vector{Hex: "09033cd8", Fields: [][2]string{{"v", "unity.PackedString"}}, Value: []byte(`{"v":{"hex":"3cd8"}}`)}.check(t)
}

func TestNetworkListOperations(t *testing.T) {
	for _, c := range []struct {
		hex, value string
		decodeOnly bool
	}{
		{"0100 0009", "[1,2,3,9]", false},
		{"0100 011109", "[1,9,2,3]", false},
		{"0100 0202", "[1,3]", true},
		{"0100 0311", "[1,3]", false},
		{"0100 042109", "[1,2,9]", false},
		{"0100 05", "[]", false},
		{"0100 06010009", "[9]", false},
		{"0300 05 0007 010108", "[8,7]", true},
	} {
		vector{
			Name: c.hex, Hex: hex.EncodeToString(fixture.Unhex(t, c.hex)),
			Fields:   [][2]string{{"v", "unity.Delta<unity.NetworkList<u8>>"}},
			Baseline: []byte(`{"v":[1,2,3]}`), Value: fmt.Appendf(nil, `{"v":%s}`, c.value), DecodeOnly: c.decodeOnly,
		}.check(t)
	}
}

func TestOnlyASparseDeltaNeedsABaseline(t *testing.T) {
	wire := wireOf(t, "", "v unity.Delta<unity.List<u8>>")
	value, err := wire.Decode(fixture.Unhex(t, "01 00 11 07"))
	require.Nil(t, err)
	assert.Equal(t, "01001107", hex.EncodeToString(wire.RoundTrip(t, value)))
	_, err = wire.Decode(fixture.Unhex(t, "00 11 00000000"))
	assert.Equal(t, bitio.State, err.Kind)

	wire.Context.Baseline = wire.Parse(t, []byte(`{"v":[1]}`))
	_, err = wire.Decode(fixture.Unhex(t, "00 05feffffff 00000000"))
	assert.Equal(t, "the delta keeps item 1, but the baseline has only 1", err.Message)
}

// FuzzDeltas requires that whatever decodes against a baseline encodes to the same value.
func FuzzDeltas(f *testing.F) {
	wire := wireOf(f, "",
		`a unity.Delta<unity.List<unity.List<u8>>>; b unity.Delta<unity.FixedString>; c unity.Delta<unity.HashSet<u8>>
		d unity.Delta<unity.Dictionary<u8, unity.Half>>; e unity.Delta<unity.NetworkList<u8>>
		f unity.Delta<unity.NativeArray<u16, unity.PackedU16>>`)
	const before = `{"a":[[1,2,3],null,[4]],"b":"player-0000","c":[1,2,3,4],"d":[{"key":1,"value":1},` +
		`{"key":2,"value":2}],"e":[1,2],"f":[1,2,3,4,5]}`
	const after = `{"a":[[1,9,3],null,[4]],"b":"player-0001","c":[1,3,4,9],"d":[{"key":1,"value":1},` +
		`{"key":2,"value":5}],"e":[1,7,2],"f":[1,2,3,4,6]}`
	wire.Context.Baseline = wire.Parse(f, []byte(before))
	seed, err := wire.Encode(wire.Parse(f, []byte(after)))
	require.Nil(f, err)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, payload []byte) {
		if value, err := wire.Decode(payload); err == nil {
			wire.RoundTrip(t, value)
		}
	})
}

func TestNumbersAtTheirEdges(t *testing.T) {
	libtest.Edges(t, "unity", []libtest.Edge{
		{Type: "Bool", Payload: "02", Reads: "true"},
		{Type: "PackedU16", Payload: "00", Fails: bitio.Range},
		{Type: "PackedU32", Payload: "060000000000", Fails: bitio.Range},
		{Type: "PackedU32", Payload: "fd01000000", Reads: "1"},
		{Type: "PackedU32", Payload: "fcffffff", Reads: "536870911", WrittenFor: "536870911"},
		{Type: "PackedU32", Payload: "0500000020", Reads: "536870912", WrittenFor: "536870912"},
		{Type: "PackedI64", Payload: "09ffffffffffffffff", Reads: "-9223372036854775808", WrittenFor: "-9223372036854775808"},
		{Type: "PackedF32", Payload: "050100807f", Reads: `"NaN(0x7f800001)"`, WrittenFor: `"NaN(0x7f800001)"`},
		{Type: "Half", Payload: "013c", WrittenFor: "1.00048828125"},
		{Type: "Half", Payload: "0180", WrittenFor: "-2.9802322e-08"},
		{Type: "Half", Payload: "017c", Reads: `"NaN(0x7f802000)"`, WrittenFor: `"NaN(0x7f800001)"`},
	})
}

func TestAReservedPackedIntegerIsWrittenAsZero(t *testing.T) {
	libtest.Of(t, "unity", "Case", "struct Case { _ unity.PackedU16; _ unity.PackedU32; _ unity.PackedU64 }").Both("010101", "{}")
}

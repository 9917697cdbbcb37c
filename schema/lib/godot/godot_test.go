package godot_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/testkit/fixture"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/lib/internal/libtest"
)

const sampleCapture = "../../../captures/samples/godot.pcap"

func load(t testing.TB, root string) *libtest.Wire {
	s, err := schema.Load("godot", schema.Options{Root: root})
	require.NoError(t, err)
	return libtest.NewWire(s)
}

func eachMessage(t testing.TB, capture string, take func(*decode.Message)) {
	source, err := decode.OpenSource([]decode.Input{{Name: capture}}, decode.SourceOptions{
		Port: 24565, Transport: "enet", Problem: func(p decode.Problem) { t.Error(p) },
	})
	require.NoError(t, err)
	require.NoError(t, source.Each(func(m *decode.Message) error {
		take(m)
		return nil
	}))
}

// readCalls returns a capture's rpc and rset messages, and the frames that encode back to other bytes.
func readCalls(t *testing.T, capture string) (calls []codec.Node, changed []int) {
	wire := load(t, "")
	eachMessage(t, capture, func(m *decode.Message) {
		wire.Context.Channel, wire.Context.Connection = m.Channel, m.Connection
		value, err := wire.Decode(m.Payload)
		require.Nil(t, err, "frame %d", m.Frame)
		if !bytes.Equal(m.Payload, wire.RoundTrip(t, value)) {
			changed = append(changed, m.Frame)
		}
		if value.Child("args").Exists() {
			calls = append(calls, value)
		}
	})
	return calls, changed
}

// logged reads what the scripts logged, without the keys that belong to the transport.
func logged(t *testing.T, path string) (calls []json.RawMessage) {
	for _, call := range fixture.Lines[map[string]json.RawMessage](t, path) {
		for _, key := range []string{"frame", "src_port", "dst_port", "channel", "enet"} {
			delete(call, key)
		}
		text, err := json.Marshal(call)
		require.NoError(t, err)
		calls = append(calls, text)
	}
	return calls
}

func TestSampleCapture(t *testing.T) {
	calls, _ := readCalls(t, sampleCapture)
	require.Len(t, calls, 66)
	for _, want := range logged(t, "testdata/calls.jsonl") {
		for len(calls) > 0 && libtest.Differs(calls[0], want, "") != "" {
			calls = calls[1:]
		}
		require.NotEmpty(t, calls, "no call is %s", want)
	}
}

func TestReferenceCaptures(t *testing.T) {
	for capture, listing := range map[string]string{"session": "calls", "zlib": "zlib-calls", "zstd": "zstd-calls"} {
		calls, changed := readCalls(t, fixture.Reference(t, "formats/godot/"+capture+".pcap"))
		want := logged(t, fixture.Reference(t, "formats/godot/"+listing+".jsonl"))
		require.Len(t, calls, len(want))
		for i := range want {
			assert.Empty(t, libtest.Differs(calls[i], want[i], ""), "call %d of %s", i, capture)
		}
		if capture == "session" {
			assert.Equal(t, []int{228, 318, 487, 534, 887}, changed, "only these have junk in a NodePath's padding")
		}
	}
}

func TestVariants(t *testing.T) {
	wire := load(t, "Variant")
	for payload, want := range map[string]string{
		"00000000":                   `{"type":"Nil","value":null}`,
		"02000000 ffffffff":          `{"type":"int","value":-1}`,
		"02000100 0000008000000000":  `{"type":"int","value":2147483648}`,
		"03000000 0000003f":          `{"type":"float","value":0.5}`,
		"03000100 9a9999999999b93f":  `{"type":"float","value":0.1}`,
		"03000100 000000000000f87f":  `{"type":"float","value":"NaN"}`,
		"04000000 02000000 c3a90000": `{"type":"String","value":"é"}`,
		"11000100 0905000000000000":  `{"type":"Object","value":1289}`,
		"11000000 00000000":          `{"type":"Object","class":""}`,

		"11000000 04000000 4e6f6465 01000000 01000000 61000000 00000000": `{"type":"Object","class":"Node",` +
			`"properties":[{"name":"a","value":{"type":"Nil","value":null}}]}`,
		"0f000000 01000080 01000000 01000000 01000000 61000000 01000000 78000000": `{"type":"NodePath","value":"/a:x"}`,
		"17000000 01000000 05000000 6162636400000000":                             `{"type":"PoolStringArray","value":["abcd"]}`,

		"0c000000 0000803f 00000040 00004040 00000000 00000000 00000000 00000000 00000000 00000000": `{"type":"Basis","value":` +
			`{"x":{"x":1,"y":0,"z":0},"y":{"x":2,"y":0,"z":0},"z":{"x":3,"y":0,"z":0}}}`,
	} {
		value, err := wire.Decode(fixture.Unhex(t, payload))
		require.Nil(t, err, payload)
		assert.Equal(t, want, value.String())
		assert.Equal(t, fixture.Unhex(t, payload), wire.RoundTrip(t, value))
	}
	_, err := wire.Decode(fixture.Unhex(t, "1b000000"))
	assert.Equal(t, "27 is not a member of godot.Type", err.Message)
}

func TestAPathIdIsResolvedOnlyForItsOwnSender(t *testing.T) {
	wire := load(t, "")
	const set = " 00000000 01 04000000 6865616c746800 02000000 21000000"
	const fields = `"to_peer":0,"kind":"rset","path_id":4,"name":"health","args":[{"type":"int","value":33}]`
	for _, c := range [][2]string{
		{"01000000 05000000 02 04000000 412f4200", `{"from_peer":1,"to_peer":5,"kind":"simplify_path","path_id":4,"path":"A/B"}`},
		{"01000000" + set, `{"from_peer":1,` + fields + `,"path":"A/B"}`},
		{"02000000" + set, `{"from_peer":2,` + fields + `}`},
		{"02000000 01000000 04 beef", `{"from_peer":2,"to_peer":1,"kind":"raw","data":"beef"}`},
	} {
		value, err := wire.Decode(fixture.Unhex(t, c[0]))
		require.Nil(t, err)
		assert.Equal(t, c[1], value.String())
		assert.Equal(t, fixture.Unhex(t, c[0]), wire.RoundTrip(t, value))
	}
}

// FuzzMessages requires that whatever decodes encodes to the same value.
func FuzzMessages(f *testing.F) {
	eachMessage(f, sampleCapture, func(m *decode.Message) {
		if m.Channel > 0 && len(m.Payload) < 1000 {
			f.Add(bytes.Clone(m.Payload))
		}
	})
	wire := load(f, "")
	wire.Context.DryRun = true
	f.Fuzz(func(t *testing.T, payload []byte) {
		if value, err := wire.Decode(payload); err == nil {
			wire.RoundTrip(t, value)
		}
	})
}

func TestNumbersAtTheirEdges(t *testing.T) {
	libtest.Edges(t, "godot", []libtest.Edge{
		{Type: "Int", Payload: "feff00000080", Reads: "-2147483648"},
		{Type: "Int", Payload: "01000000008000000000", Reads: "2147483648", WrittenFor: "2147483648"},
		{Type: "Float", Payload: "000000000080", Reads: "-0", WrittenFor: "-0"},
		{Type: "Float", Payload: "00000000807f", Reads: `"Infinity"`, WrittenFor: `"Infinity"`},
		{Type: "Float", Payload: "0100000000000000f87f", Reads: `"NaN"`, WrittenFor: `"NaN"`},
		{Type: "Float", Payload: "00000100807f", Reads: `"NaN(0x7ff8000020000000)"`},
	})
}

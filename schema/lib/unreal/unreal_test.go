package unreal_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/fixture"
	"github.com/pktool/pktool/schema/lib/internal/libtest"
)

func TestVectors(t *testing.T) { libtest.Vectors(t, "unreal", "testdata/vectors.jsonl") }

func TestReferenceVectors(t *testing.T) {
	libtest.Vectors(t, "unreal", fixture.Reference(t, "formats/unreal/vectors.jsonl"))
	libtest.Vectors(t, "unreal", fixture.Reference(t, "outside/unreal-vectors.jsonl"))
}

// rig takes a type and the library's constants, as Name=Value.
func rig(t *testing.T, root, constants string) *libtest.Rig {
	var lines []string
	for constant := range strings.FieldsSeq(constants) {
		lines = append(lines, "const unreal."+constant)
	}
	return libtest.Of(t, "unreal", "unreal."+root, lines...)
}

type packet struct {
	Name, Layout, Hex string
	Decoded           map[string]json.RawMessage
}

func referencePackets(t *testing.T) []packet {
	return fixture.Lines[packet](t, fixture.Reference(t, "outside/unreal-packets.jsonl"))
}

func TestReferencePackets(t *testing.T) {
	const old = "HandshakeVersion=-1 NetVersion=2 MaxSequence=4096 MaxPacket=512"
	layouts := map[string][2]string{
		"packet-no-session": {"Packet", ""}, "handshake-v0": {"Packet", ""}, "packet-ue4.18": {"Packet", old},
		"handshake-ue4.18":  {"Packet", old},
		"replay-packet-v11": {"ReplayPacket", "NetVersion=11"}, "replay-packet-v14": {"ReplayPacket", "NetVersion=14"},
	}
	for _, p := range referencePackets(t) {
		root, constants, messages := layouts[p.Layout][0], layouts[p.Layout][1], p.Decoded["messages"]
		delete(p.Decoded, "messages")
		listed, err := json.Marshal(p.Decoded)
		require.NoError(t, err)
		// The listing has an f32 as the f64 that it widens to.
		rig(t, root, constants+" ControlMessages=false").Both(p.Hex,
			strings.Replace(string(listed), "1.041254997253418", "1.041255", 1))
		if messages != nil {
			decoded, failure := rig(t, root, constants).Decode(p.Hex)
			require.Nil(t, failure, p.Name)
			var got struct {
				Bunches []struct{ Messages json.RawMessage }
			}
			require.NoError(t, json.Unmarshal([]byte(decoded), &got))
			require.JSONEq(t, string(messages), string(got.Bunches[0].Messages), p.Name)
		}
	}
}

func TestReferenceActorChannels(t *testing.T) {
	type bunch struct {
		Open, Partial bool
		Mapped        bool `json:"must_be_mapped"`
		Bits          int
		Data          string
	}
	var joined bunch
	read := 0
	for _, p := range referencePackets(t) {
		version, isReplay := strings.CutPrefix(p.Layout, "replay-packet-v")
		if !isReplay {
			continue
		}
		var bunches []bunch
		require.NoError(t, json.Unmarshal(p.Decoded["bunches"], &bunches))
		for _, b := range bunches {
			if b.Partial && b.Open {
				joined = b
				continue
			} else if b.Partial {
				b.Open, b.Mapped, b.Bits, b.Data = true, joined.Mapped, joined.Bits+b.Bits, joined.Data+b.Data
			}
			root := fmt.Sprintf("sized_bits<unreal.ActorContent(1, %t, false, %t)>(%d)", b.Open, b.Mapped, b.Bits)
			r := libtest.Of(t, "unreal", root, "const unreal.NetVersion = "+version)
			value, err := r.Decode(b.Data)
			require.Nil(t, err, "%s: %s", p.Name, value)
			r.Both(b.Data, value)
			read++
			if b.Partial {
				require.Equal(t, 12, strings.Count(value, `"has_properties"`))
			}
		}
	}
	require.Greater(t, read, 20)
}

func TestHandshakes(t *testing.T) {
	cookie := strings.Repeat("00", 20)
	// After the seven bits of ids and flags, each byte lies one bit early.
	rig(t, "Packet", "HandshakeVersion=3").Both("a9 01 02 82 80 03000000 0000 55 01",
		`{"session_id":1,"client_id":2,"handshake":true,"restart":false,
		"min_version":3,"version":4,"type":"restart_request","count":1,
		"network_version":7,"features":0,"padding":{"bits":9,"hex":"aa00"}}`)
	rig(t, "Packet", "MagicBits=5").Both("a7 000000000000f0bf"+cookie+"01",
		`{"magic":7,"handshake":true,"restart":false,"secret_id":1,"timestamp":-1,"cookie":"`+cookie+`"}`)
}

func TestControlMessages(t *testing.T) {
	r := libtest.Of(t, "unreal", "[...]unreal.ControlMessage")
	r.Both("05 020000003000 020000003f00 19 02abcd 00000000  09  63 0102", `[
		{"type":"Login","response":"0","url":"?","player":{"packed":true,
		"empty":false,"flag":false,"type":3,"id":"abcd"},"platform":""},
		{"type":"Join"},{"type":99,"rest":{"bits":16,"hex":"0102"}}]`)
}

func TestStrings(t *testing.T) {
	r := rig(t, "String", "")
	r.Both("feffffff 00d8 0000", `{"hex":"00d80000"}`)
	r.Both("02000000 0000", `"\u0000"`)
	for payload, want := range map[string]string{"02000000" + hex.EncodeToString([]byte("hi")): `"hi"`, "02000000e900": `"é"`} {
		got, err := r.Decode(payload)
		require.Nil(t, err)
		require.Equal(t, want, got)
	}
	_, err := r.Decode("00000080")
	require.ErrorContains(t, err, "need 34359738368 bits, have 0")
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ of, value, want string }{
		{"Int(5)", `5`, "5 is outside unreal.Int(5)"},
		{"Int(1)", `0`, "argument 1 of unreal.Int(1) is 1, which is outside 2 to 4294967296"},
		{"Property", `{"handle":1,"bits":3,"data":"08"}`, "has a bit set after the first 3"},
		{"Property", `{"handle":1,"bits":9,"data":"00"}`, "has 1 bytes, but 9 bits take 2"},
		{"PackedVector(1, 20)", `{"x":"NaN","y":0,"z":0}`, "cannot hold NaN"},
		{"QuantizedVector(1)", `{"x":1,"y":0}`, "z: bit 0: is missing"},
		{"Flag(false)", `true`, "is true, but must be false"},
		{"When<u8>(false)", `1`, "write null"},
	} {
		_, err := rig(t, c.of, "").Encode(c.value)
		require.ErrorContains(t, err, c.want, c.of)
	}
	_, err := rig(t, "NetGuidExport", "").Decode(strings.Repeat("0601", 20))
	require.ErrorContains(t, err, "check depth <= 16 fails")
}

func TestAVectorPastItsRangeIsHeldOrSentWhole(t *testing.T) {
	for of, want := range map[string]string{
		"PackedVector(1, 20)": `{"x":1048575,"y":-1048576,"z":0}`,
		"QuantizedVector(1)":  `{"x":1e300,"y":-1e300,"z":0.25}`,
	} {
		r := rig(t, of, "")
		payload, err := r.Encode(`{"x":1e300,"y":-1e300,"z":0.25}`)
		require.Nil(t, err)
		r.Both(payload, want)
	}
}

func TestNumbersAtTheirEdges(t *testing.T) {
	libtest.Edges(t, "unreal", []libtest.Edge{
		{Type: "IntPacked", Payload: "ffffffffff", Reads: "4294967295"},
		{Type: "IntPacked", Payload: "ffffffff1e", Reads: "4294967295", WrittenFor: "4294967295"},
		{Type: "IntPacked", Payload: "030100", Reads: "1"},
		{Type: "ClampedByte", Payload: "fe", Reads: "254", WrittenFor: "254.9"},
		{Type: "ClampedByte", Payload: "ff", Reads: "255", WrittenFor: `"Infinity"`},
		{Type: "ClampedByte", Payload: "00", Reads: "0", WrittenFor: "-1e300"},
	})
}

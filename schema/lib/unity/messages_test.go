package unity_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/fixture"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/lib/internal/libtest"
)

const sampleSchema = "../../../captures/samples/unity.pks"

func load(t testing.TB, name, root string) *libtest.Wire {
	s, err := schema.Load(name, schema.Options{Root: root})
	require.NoError(t, err)
	return libtest.NewWire(s)
}

type batch struct {
	Capture, Hex string
	Messages     []struct {
		Type  string
		Value json.RawMessage
	}
}

// checkBatches requires that the library alone keeps every byte, and that the sample schema gives the listed values.
func checkBatches(t *testing.T, path string) {
	bare, game := load(t, "unity", ""), load(t, sampleSchema, "")
	connections := map[string]int{}
	for _, b := range fixture.Lines[batch](t, path) {
		if connections[b.Capture] == 0 {
			connections[b.Capture] = len(connections) + 1
		}
		bare.Context.Connection, game.Context.Connection = connections[b.Capture], connections[b.Capture]
		payload := fixture.Unhex(t, b.Hex)
		value, err := bare.Decode(payload)
		require.Nil(t, err, b.Hex)
		assert.Equal(t, payload, bare.RoundTrip(t, value))

		value, err = game.Decode(payload)
		require.Nil(t, err, b.Hex)
		again := game.RoundTrip(t, value)
		if !strings.Contains(value.String(), `"Buffs"`) { // a NetworkList's log is not in its value
			assert.Equal(t, payload, again)
		}
		messages := value.Child("messages")
		require.Equal(t, len(b.Messages), messages.Len())
		for i, message := 0, messages.First(); message.Exists(); i, message = i+1, messages.After(message) {
			assert.Equal(t, `"`+b.Messages[i].Type+`"`, message.Child("type").String())
			assert.Empty(t, libtest.Differs(message.Child("body"), b.Messages[i].Value, "contents"), b.Hex)
		}
	}
}

func TestBatches(t *testing.T) { checkBatches(t, "testdata/batches.jsonl") }

func TestReferenceBatches(t *testing.T) {
	checkBatches(t, fixture.Reference(t, "formats/unity/batches.jsonl"))
}

func TestBytesOfRealBuilds(t *testing.T) {
	type report struct {
		batch
		Name, Kind string
		Value      json.RawMessage
	}
	for _, r := range fixture.Lines[report](t, fixture.Reference(t, "outside/unity-real.jsonl")) {
		wire, payload, want := load(t, "unity", ""), fixture.Unhex(t, r.Hex), r.Value
		switch r.Kind {
		case "length-prefixed-batch":
			payload, want = payload[4:], fmt.Appendf(nil, `{"messages":[{"body":%s}]}`, r.Messages[0].Value)
		case "message-body":
			wire = load(t, "unity", "ConnectionRequest")
		default: // of Netcode 1.3, or no batch at all
			_, err := wire.Decode(payload)
			assert.NotNil(t, err, r.Name)
			continue
		}
		value, err := wire.Decode(payload)
		require.Nil(t, err, r.Name)
		assert.Empty(t, libtest.Differs(value, want, ""), r.Name)
		assert.Equal(t, payload, wire.RoundTrip(t, value), r.Name)
	}
}

const game = `
struct Args(method) { n u8 }
struct Variables(prefab, c) {
    Secret unity.OwnerVar<u8>(c, 0, 0)
    Items  unity.Var<unity.List<u8>>(c, 1, 0)
}`

// These layouts are known only from reading Unity's code, so the bytes are put together from that reading, not captured.
func TestMessagesThatNoCaptureHas(t *testing.T) {
	const spawn = `{"flags":1,"widths":"%s","object":{"flags":%d,"prefabHash":7,"objectId":1,` +
		`"ownerId":%d,%s"sceneHandle":-1,"contents":{%s"sync":[%s]}}}`
	wire := wireOf(t, game, "type unity.MessageType; body unity.Body<Args, Variables>(type)")
	for _, c := range []struct{ hex, name, body string }{
		{
			"01 01 21 01 00000000 00000000",
			"ConnectionApproved",
			`{"versions":[],"clientId":2,"tick":0,"clientIds":[],"widths":"size16","objects":[]}`,
		},
		{"19 21 01", "ClientConnected", `{"clientId":2,"synchronize":true}`},
		{"21 21", "ClientDisconnected", `{"clientId":2}`},
		{"a1 21", "SessionOwner", `{"clientId":2}`},
		{"b9 31 000000000000f03f", "AnticipationCounterSyncPing", `{"counter":3,"time":1}`},
		{
			"79 01000000 0500000000000000 21 11 31 05 09 2a",
			"Proxy",
			`{"targets":[5],"delivery":2,"senderId":1,"objectId":3,"behaviour":1,"method":1,"args":{"n":42}}`,
		},
		{"31 06 11 51 31", "CreateObject", `{"flags":6,"newObservers":[5],"objectId":3}`},
		{"31 01 120b 07000000 11 21 31 41 0100 11 21 ffffffff 0e00 01000000aa 09 01 01 0200 0200 beef", "CreateObject",
			fmt.Sprintf(spawn, "size16", 0xb12, 2,
				`"parentId":3,"latestParentId":4,"ownership":1,"observers":[2],`,
				`"instantiationData":"aa","variables":{"Secret":9,"Items":null},`, `{"behaviour":2,"data":"beef"}`)},
		{
			"31 01 0000 07000000 11 01 ffffffffffffffff 04000000 001105 00",
			"CreateObject",
			fmt.Sprintf(spawn, "handle64", 0, 0, "", `"variables":{"Items":[5]},`, ""),
		},
		{
			"69 11 05 04000000 01 0101",
			"NetworkVariableDelta",
			`{"objectId":1,"behaviour":1,"delivery":4,"variables":{"Items":null}}`,
		},
		{"69 11 05 04000000 00", "NetworkVariableDelta", `{"objectId":1,"behaviour":1,"delivery":4,"variables":{}}`},
		{
			"31 01 0000 07000000 11 01 ffffffff 0800 0000 0300 001105 00",
			"CreateObject",
			fmt.Sprintf(spawn, "size16", 0, 0, "", `"lengthSafety":true,"variables":{"Items":[5]},`, ""),
		},
		{"69 11 01 04000000 11 09", "NetworkVariableDelta", `{"objectId":1,"behaviour":0,"delivery":4,"variables":{"Secret":9}}`},
		{"61 11 01 04241080 11 05000000 0000803f 0000803f 0000803f 00000040", "NetworkTransform",
			`{"objectId":1,"behaviour":0,"transform":{"flags":268567680,"tick":1,"stateId":5,` +
				`"lossyScale":{"x":1,"y":1,"z":1},"scale":{"x":2}}}`},
		{"39 11", "DestroyObject", `{"objectId":1}`},
		{"89 09 05000000", "SceneEvent", `{"event":9,"activeSceneHash":5}`},
		{"89 06 01" + strings.Repeat("00", 16) + "05000000 0600000000000000", "SceneEvent",
			`{"event":6,"loadMode":1,"progressId":"00000000000000000000000000000000","sceneHash":5,` +
				`"widths":"handle64","sceneHandle":6}`},
	} {
		payload := fixture.Unhex(t, c.hex)
		value, err := wire.Decode(payload)
		require.Nil(t, err, c.hex)
		assert.Equal(t, fmt.Sprintf(`{"type":%q,"body":%s}`, c.name, c.body), value.String())
		assert.Equal(t, payload, wire.RoundTrip(t, value), c.hex)
	}
}

func TestABadMessageDoesNotCostTheRestOfItsBatch(t *testing.T) {
	wire := load(t, "unity", "")
	const text = `{"messages":[{"type":"ChangeOwnership","body":{"hex":"11"}},` +
		`{"type":"TimeSync","body":{"tick":30}}],"padding":"00"}`
	payload, err := wire.Encode(wire.Parse(t, []byte(text)))
	require.Nil(t, err)
	value, err := wire.Decode(payload)
	assert.Regexp(t, `^messages\[0]\.body\.ownerId\b`, err.Path)
	assert.Equal(t, text, value.String())
}

func TestABadHashIsAChecksumError(t *testing.T) {
	_, err := load(t, "unity", "").Decode(fixture.Unhex(t, "6011 0100 18000000 5300f8bd944735bd a9 11 e201 00000001"))
	assert.Equal(t, bitio.Checksum, err.Kind)
}

func TestTheMessagesOfNetcode1AreRefused(t *testing.T) {
	wire := wireOf(t, game, "type unity.MessageType; body unity.Body<Args, Variables>(type)")
	_, err := wire.Decode(fixture.Unhex(t, "09 a1"+strings.Repeat("be97be73 01", 10)+"0000000000000000"))
	require.Nil(t, err)
	_, err = wire.Decode(fixture.Unhex(t, "a9 e201"))
	assert.Contains(t, err.Message, "IsNetcode2")
}

// FuzzMessages reads one message, with no hash in the way, after a session has spawned its objects.
func FuzzMessages(f *testing.F) {
	wire, batches := load(f, sampleSchema, "unity.Message<Args, Variables>"), load(f, "unity", "")
	for _, b := range fixture.Lines[batch](f, "testdata/batches.jsonl") {
		payload := fixture.Unhex(f, b.Hex)
		value, _ := batches.Decode(payload)
		for message := range value.Child("messages").Items() {
			seed := payload[message.Offset()/8:][:message.Width()/8]
			_, err := wire.Decode(seed)
			require.Nil(f, err, hex.EncodeToString(seed))
			f.Add(seed)
		}
	}
	wire.Context.DryRun = true
	f.Fuzz(func(t *testing.T, payload []byte) {
		if value, err := wire.Decode(payload); err == nil {
			wire.RoundTrip(t, value)
		}
	})
}

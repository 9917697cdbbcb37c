package godot4_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/decode/world"
	"github.com/pktool/pktool/internal/testkit/fixture"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/lib/internal/libtest"
	"github.com/pktool/pktool/schema/types"
)

func TestEveryVariantTypeIsWhatTheEngineRead(t *testing.T) {
	seen := map[string]bool{}
	for _, line := range fixture.Lines[json.RawMessage](t, "testdata/calls.jsonl") {
		call, r := parse(t, line), libtest.Of(t, "godot4", "godot4.Message")
		decoded, err := r.Decode(call["hex"].(string))
		require.Nil(t, err)
		require.Empty(t, differs(parse(t, []byte(decoded))["args"], call["args"]))
		r.Both(call["hex"].(string), decoded)
		for _, name := range regexp.MustCompile(`"type":"\w+"`).FindAllString(decoded, -1) {
			seen[name] = true
		}
	}
	require.Len(t, seen, 39)
}

func TestVariants(t *testing.T) {
	for payload, value := range map[string]string{
		"81":                         `{"type":"bool","value":true}`,
		"02 80":                      `{"type":"int","value":-128}`,
		"42 8000":                    `{"type":"int","value":128}`,
		"82 00800000":                `{"type":"int","value":32768}`,
		"c2 0000008000000000":        `{"type":"int","value":2147483648}`,
		"03000000 0000807f":          `{"type":"float","value":"Infinity"}`,
		"03000100 000000000000f87f":  `{"type":"float","value":"NaN"}`,
		"03000100 9c7500883ce4377e":  `{"type":"float","value":1e300}`,
		"18000000 00000000":          `{"type":"Object","whole":true,"value":{"class":""}}`,
		"1c000100 02000000 00000000": `{"type":"Array","element_type":{"builtin":"int"},"value":[]}`,

		"05000100 9a9999999999b93f 0000000000000040": `{"type":"Vector2","double":true,` +
			`"value":{"x":0.1,"y":2}}`,
		"16000000 00000080 00000000 01000000":                                   `{"type":"NodePath","value":"/"}`,
		"16000000 00000080 01000000 00000000 03000000 612f6200":                 `{"type":"NodePath","value":":a/b"}`,
		"16000000 02000080 00000000 01000000 0100000061000000 0100000062000000": `{"type":"NodePath","value":"/a/b"}`,
	} {
		t.Run(payload, func(t *testing.T) { libtest.Of(t, "godot4", "godot4.Compact").Both(payload, value) })
	}
}

func TestWhatTheEngineRefusesIsAnError(t *testing.T) {
	libtest.Edges(t, "godot4", []libtest.Edge{
		{Type: "Variant", Payload: "27000000", Fails: bitio.Range},
		{Type: "Variant", Payload: "42000000 01000000", Fails: bitio.Constant},
		{Type: "Message", Payload: "30 0100000000000000 00 00", Fails: bitio.Check},
		{Type: "Message", Payload: "0704 02000000", Fails: bitio.Check},
		{Type: "Message", Payload: "0703 02000000 0701 03000000", Fails: bitio.Check},
		{Type: "Message", Payload: "06 0100 02000000 02000000 81", Fails: bitio.Truncated},
	})
}

func TestBeforeVersion43APathIsConfirmedByItsText(t *testing.T) {
	r := libtest.Of(t, "godot4", "godot4.Message", "const godot4.Minor = 2")
	r.Context.From = types.Client
	r.Both("02 01 47756e00", `{"kind":"confirm_path","valid":true,"path":"Gun"}`)
}

// match is one connection of the sample game.
type match struct {
	*world.World
	t      *testing.T
	wire   *libtest.Wire
	schema *schema.Schema
}

func newMatch(t *testing.T) *match {
	s := sampleGame(t)
	return &match{world.New(s.Schema), t, libtest.NewWire(s), s}
}

// send applies a message, requires that it encodes to the same bytes, and returns its JSON.
func (m *match) send(from types.Sender, payload string) string {
	m.t.Helper()
	raw, root := fixture.Unhex(m.t, payload), m.schema.Protocol.Server
	m.wire.Context.From = from
	var v codec.Value
	require.Nil(m.t, m.schema.Codec.NewDecoder(codec.Limits{}).Decode(&v, root, raw, &m.wire.Context))
	require.Equal(m.t, raw, m.wire.RoundTrip(m.t, v.Root()))
	m.Apply(root, &v, from, nil)
	return v.Root().String()
}

func (m *match) component(id, name string) string {
	e, _ := m.Entity(id)
	return string(e.Components["godot4."+name])
}

const (
	noMethods   = "d41d8cd98f00b204e9800998ecf8427e"
	fromPeer7   = "0703 07000000"
	spawnBullet = "04 02 01000000 05000000 01000000 02000000 06000000 4200 0201 0209" // B: net id 5, sync id 6, pos 1, ttl 9
)

func simplify(checksum string, id byte, path string) string {
	return fmt.Sprintf("01 %s00 %02x000000 %s00", hex.EncodeToString([]byte(checksum)), id, hex.EncodeToString([]byte(path)))
}

func TestOnlyTheRightChecksumNamesACall(t *testing.T) {
	m := newMatch(t)
	require.Contains(t, m.send(types.Server, simplify("88cfafa953161b86b53668321f4dfcf9", 1, "Gun")), `"named":true`)
	require.Contains(t, m.send(types.Server, simplify("00000000000000000000000000000000", 2, "Door")), `"named":false`)
	require.Equal(t, `{"from_peer":1,"kind":"rpc","path_id":1,"method_id":1,"args":[],"path":"Gun","bare":true,"name":"shoot"}`,
		m.send(types.Server, "80 01 01"))
	require.Equal(t, `{"from_peer":1,"kind":"rpc","path_id":1,"method_id":2,"args":[],"path":"Gun","bare":true}`,
		m.send(types.Server, "80 01 02"))
	require.Equal(t, `{"from_peer":1,"kind":"rpc","path_id":2,"method_id":1,"args":[],"path":"Door","bare":true}`,
		m.send(types.Server, "80 02 01"))
	require.Contains(t, m.send(types.Server, "a0 06000080 00 41 00"), `"path":"A","bare":true,"unknown":"checksum"`)
}

func TestEachPeerHasItsOwnPathIds(t *testing.T) {
	m := newMatch(t)
	m.send(types.Server, simplify(noMethods, 1, "OfServer"))
	require.Contains(t, m.send(types.Client, "80 01 00"), `"unknown":"path"`)
	require.Contains(t, m.send(types.Server, fromPeer7+"80 01 00"), `"unknown":"path"`)
	m.send(types.Client, fromPeer7+simplify(noMethods, 1, "OfClient"))
	m.send(types.Server, fromPeer7+simplify(noMethods, 1, "OfPeer"))
	require.Contains(t, m.send(types.Server, "80 01 00"), `"OfServer"`)
	require.Contains(t, m.send(types.Client, "80 01 00"), `"OfClient"`)
	require.Contains(t, m.send(types.Server, fromPeer7+"80 01 00"), `"OfPeer"`)
}

func TestALateSyncChangesNothing(t *testing.T) {
	const state = `{"values":{"pos":{"type":"int","value":3},"ttl":{"type":"int","value":9}}}`
	m := newMatch(t)
	m.send(types.Server, simplify(noMethods, 1, "Arena/Spawner"))
	m.send(types.Server, "06 f0ff 06000000 02000000 0200") // overtakes its spawn
	m.send(types.Server, spawnBullet)
	require.Equal(t, []string{"Arena/World/B"}, m.IDs())

	m.send(types.Server, "06 ffff 06000000 02000000 0202")
	m.send(types.Server, "06 0200 06000000 02000000 0203") // the counter wraps
	require.Contains(t, m.send(types.Server, "06 0100 06000000 02000000 0204"), `"late":true`)
	require.Equal(t, state, m.component("Arena/World/B", "State"))

	m.send(types.Server, "05 05000000")
	m.send(types.Server, "06 0300 06000000 02000000 0205")
	require.Empty(t, m.IDs())
}

func TestSynchronizersGoWithTheirNode(t *testing.T) {
	m := newMatch(t)
	m.send(types.Server, simplify(noMethods, 1, "Arena/Spawner"))
	m.send(types.Server, spawnBullet)
	m.send(types.Client, simplify(noMethods, 1, "Arena/World/B/Deep/InputSync"))
	m.send(types.Client, simplify(noMethods, 2, "Arena/World/B/Other"))
	m.send(types.Client, "16 01000080 0100000000000000 02000000 0204   02000080 0400000000000080 02000000 81 01")
	require.Contains(t, m.component("Arena/World/B", "State"), `"weapon":{"type":"int","value":4}`)
	require.Equal(t,
		`{"node":"Arena/World/B","on_change":{"b2":{"type":"bool","value":true},"b63":{"type":"bool","value":false}}}`,
		m.component("Arena/World/B/Other", "Unnamed"))
	m.send(types.Server, "05 05000000")
	require.Empty(t, m.IDs())
}

func TestNodesGoWithThePeerThatSpawnedThem(t *testing.T) {
	m := newMatch(t)
	m.send(types.Server, simplify(noMethods, 1, "Arena/Spawner"))
	m.send(types.Server, spawnBullet)
	for id := range 200 {
		m.send(types.Server, fmt.Sprintf("%s 04 01 09000000 %02x000000 00000000 02000000 4300", fromPeer7, id))
	}
	require.Equal(t, 201, m.Len())
	m.send(types.Server, "0702 07000000")
	require.Equal(t, []string{"Arena/World/B"}, m.IDs())
}

func TestAMatchThatIsUnderWayInventsNothing(t *testing.T) {
	m := newMatch(t)
	require.Equal(t,
		`{"from_peer":1,"kind":"sync","time":1,"entries":[{"sync_id":2,"unknown":"spawn",`+
			`"unnamed":[{"type":"bool","value":true}]}]}`,
		m.send(types.Server, "06 0100 02000000 01000000 81"))
	m.send(types.Server, "16 02000000 0200000000000000 01000000 01")
	require.Equal(t,
		`{"unknown":"spawn","always":[{"type":"bool","value":true}],"on_change":{"b1":{"type":"bool","value":false}}}`,
		m.component("sync 1:2", "Unnamed"))

	require.Contains(t, m.send(types.Server, spawnBullet), `"unknown":"spawner"`)
	require.Equal(t, `{"from_peer":1,"kind":"despawn","net_id":1,"unknown":"spawn"}`, m.send(types.Server, "05 01000000"))
	require.Equal(t, []string{"node 1:5"}, m.IDs())
	require.Empty(t, m.component("node 1:5", "State"))
}

package world

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/fixture"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

type replecsPacket struct {
	Name, Scenario, Payload string
	Variants                []json.RawMessage
	WorldAfter              json.RawMessage `json:"world_after"`
}

func replayReplecs(t *testing.T, lines []byte) {
	s, err := schema.Load("../../captures/samples/replecs.pks", schema.Options{})
	require.NoError(t, err)
	worlds := map[string]*World{}
	for line := range bytes.Lines(lines) {
		var p replecsPacket
		require.NoError(t, json.Unmarshal(line, &p))
		payload, err := hex.DecodeString(p.Payload)
		require.NoError(t, err)
		var ctx codec.Context
		for _, array := range p.Variants {
			ctx.Variants = append(ctx.Variants, array)
		}
		var v codec.Value
		require.Nil(t, s.Codec.NewDecoder(codec.Limits{}).Decode(&v, s.Protocol.Server, payload, &ctx), p.Name)
		if worlds[p.Scenario] == nil {
			worlds[p.Scenario] = New(s.Schema)
		}
		worlds[p.Scenario].Apply(s.Protocol.Server, &v, types.Server, nil)
		require.JSONEq(t, string(p.WorldAfter), string(worlds[p.Scenario].AppendJSON(nil)), p.Name)
	}
	require.NotEmpty(t, worlds)
}

func TestReplecsWorldsAreTheClients(t *testing.T) {
	lines, err := os.ReadFile("../../schema/lib/replecs/testdata/packets.jsonl")
	require.NoError(t, err)
	replayReplecs(t, lines)
}

func TestReplecsReferenceWorlds(t *testing.T) {
	lines, err := os.ReadFile(fixture.Reference(t, "formats", "replecs", "packets.jsonl"))
	require.NoError(t, err)
	replayReplecs(t, lines)
}

func TestAReplecsVariantThatWasNotLoggedIsUnknown(t *testing.T) {
	const unlogged = `{"payload":"810381020b818101",` +
		`"world_after":{"global:1":{"components":{},"tags":[],"pairs":[],"unknown":["Health"]}}}`
	const logged = `{"payload":"8103810b818104","variants":[[5]],` +
		`"world_after":{"global:1":{"components":{"Health":5},"tags":[],"pairs":[]}}}`
	replayReplecs(t, []byte(unlogged+"\n"+logged))
}

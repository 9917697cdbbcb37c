package engine_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/decode/world"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
)

type unityObject struct {
	Components map[string]json.RawMessage
	Tags       []string
	Pairs      []json.RawMessage
	Unknown    []string
}

// unityWorld applies the sample capture's frames, in the order of the ranges given.
func unityWorld(t *testing.T, schemaName string, ranges ...[2]int) (objects map[string]unityObject) {
	s, err := schema.Load(schemaName, schema.Options{})
	require.NoError(t, err)
	w, decoder, tables := world.New(s.Schema), s.Codec.NewDecoder(codec.Limits{}), new(codec.Tables)
	for _, frames := range ranges {
		inputs := []decode.Input{{Name: "../../../captures/samples/unity.pcap"}}
		source, err := decode.OpenSource(inputs, decode.SourceOptions{Port: 7777, Transport: "utp"})
		require.NoError(t, err)
		require.NoError(t, source.Each(func(m *decode.Message) error {
			if m.Frame >= frames[0] && m.Frame <= frames[1] {
				var value codec.Value
				require.Nil(t, decoder.Decode(&value, s.Protocol.Client, m.Payload, &codec.Context{From: m.From, Tables: tables}))
				w.Apply(s.Protocol.Client, &value, m.From, nil)
			}
			return nil
		}))
	}
	require.NoError(t, json.Unmarshal(w.AppendJSON(nil), &objects))
	return objects
}

const unitySample = "../../../captures/samples/unity.pks"

func TestUnityVariablesAndTransforms(t *testing.T) {
	player := unityWorld(t, unitySample, [2]int{1, 41})["2"]
	for name, want := range map[string]string{
		"Score": `81720`, "Hp": `{"MaxHealth":100,"CurrentHealth":-5}`, "Nick": `"Zoë 🎮"`, "Inv": `[9]`,
		"Buffs": `[5]`, "Aim": `1.5`,
		"object.ownerId": `1`, "transform.position": `{"x":-0.41,"y":0,"z":0.29}`,
	} {
		assert.Equal(t, want, string(player.Components[name]), name)
	}
	assert.Equal(t, []string{"object.player"}, player.Tags)
	assert.Empty(t, player.Unknown)
}

// Frame 76 gives the true position of an object that had moved past two bases in half precision.
func TestUnityHalfPrecisionPositionsAddUp(t *testing.T) {
	for _, schemaName := range []string{"unity", unitySample} {
		var got struct{ X, Y, Z float64 }
		require.NoError(t, json.Unmarshal(unityWorld(t, schemaName, [2]int{1, 75})["4"].Components["transform.position"], &got))
		assert.InDeltaSlice(t, []float64{101.87, -0.64, -101.97}, []float64{got.X, got.Y, got.Z}, 0.04)
	}
}

func TestUnityParentsOwnersAndDespawns(t *testing.T) {
	assert.Len(t, unityWorld(t, "unity", [2]int{1, 77})["4"].Pairs, 1)
	objects := unityWorld(t, "unity", [2]int{1, 100})
	assert.Empty(t, objects["4"].Pairs)
	assert.Equal(t, "1", string(objects["3"].Components["object.ownerId"]))
	assert.Equal(t, []string{"object.variables"}, objects["2"].Unknown)
	assert.Len(t, objects, 5)
	assert.NotContains(t, objects, "5")
	assert.NotContains(t, unityWorld(t, "unity", [2]int{1, 100}, [2]int{41, 75}), "5", "a late update does not bring it back")
}

func TestUnityMarksWhatALateCaptureMissed(t *testing.T) {
	assert.Equal(t, []string{"object.ownerId", "object.prefabHash", "object.variables", "transform.base", "transform.position"},
		unityWorld(t, unitySample, [2]int{42, 42})["3"].Unknown)
}

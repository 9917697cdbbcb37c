package godot4_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/decode/world"
	"github.com/pktool/pktool/internal/testkit/fixture"
	"github.com/pktool/pktool/schema"
)

type object = map[string]any

func sampleGame(t *testing.T) *schema.Schema {
	s, err := schema.Load("../../../captures/samples/godot4.pks", schema.Options{})
	require.NoError(t, err)
	return s
}

func parse(t *testing.T, text []byte) (value object) {
	decoder := json.NewDecoder(strings.NewReader(string(text)))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&value))
	return value
}

// eachLogged pairs the messages of the reference match with the lines of the engine's log.
func eachLogged(t *testing.T, s *schema.Schema, yield func(r *decode.Result, line object)) {
	lines := fixture.Lines[json.RawMessage](t, fixture.Reference(t, "formats", "godot4", "session.jsonl"))
	pipeline, err := decode.Open([]decode.Input{{Name: fixture.Reference(t, "formats", "godot4", "session.pcap")}},
		decode.Options{
			Schema: s, Source: decode.SourceOptions{Problem: func(p decode.Problem) { t.Error(p) }},
		})
	require.NoError(t, err)
	require.NoError(t, pipeline.Each(func(r *decode.Result) error {
		require.Nil(t, r.Err, "frame %d", r.Frame)
		require.NotEmpty(t, lines)
		yield(r, parse(t, lines[0]))
		lines = lines[1:]
		return nil
	}))
	require.Empty(t, lines)
}

// differs says where got lacks something that the log has, or returns "". The log widens an f32, which pktool does not.
func differs(got, want any) string {
	switch want := want.(type) {
	case object:
		fields, _ := got.(object)
		for name, value := range want {
			why := differs(fields[name], value)
			if why != "" {
				return "." + name + why
			}
		}
		return ""
	case []any:
		items, ok := got.([]any)
		if ok && len(items) == len(want) {
			for i := range want {
				why := differs(items[i], want[i])
				if why != "" {
					return fmt.Sprintf("[%d]%s", i, why)
				}
			}
			return ""
		}
	case json.Number:
		text, ok := got.(json.Number)
		logged, _ := want.Float64()
		narrow, _ := strconv.ParseFloat(string(text), 32)
		wide, _ := text.Float64()
		if ok && (text == want || strings.ContainsAny(string(want), ".e") && (wide == logged || narrow == logged)) {
			return ""
		}
	default:
		if got == want {
			return ""
		}
	}
	return fmt.Sprintf(" is %v, not %v", got, want)
}

// byName turns the log's list of properties into an object.
func byName(list any) object {
	values := object{}
	for _, property := range list.([]any) {
		values[property.(object)["name"].(string)] = property.(object)["value"]
	}
	return values
}

func TestTheMatchIsWhatTheEngineLogged(t *testing.T) {
	eachLogged(t, sampleGame(t), func(r *decode.Result, want object) {
		got := parse(t, r.Root().AppendJSON(nil))
		got["hex"] = hex.EncodeToString(r.Payload)
		for name, n := range map[string]int{
			"frame":    r.Frame,
			"channel":  r.Channel,
			"src_port": int(r.Src.Port()),
			"dst_port": int(r.Dst.Port()),
		} {
			got[name] = json.Number(strconv.Itoa(n))
		}
		delete(want, "enet") // the transport's command is no part of a message
		if want["kind"] == "spawn" {
			values := object{}
			for _, synchronizer := range got["synchronizers"].([]any) {
				maps.Copy(values, synchronizer.(object)["values"].(object))
			}
			got["values"], want["values"] = values, byName(want["values"])
		}
		entries, _ := want["entries"].([]any)
		for _, entry := range entries {
			entry.(object)["values"] = byName(entry.(object)["values"])
		}
		require.Empty(t, differs(got, want), "frame %d", r.Frame)
	})
}

func TestTheWorldIsWhatTheEngineLoggedAtEveryMessage(t *testing.T) {
	s := sampleGame(t)
	parents := map[any]string{"Arena/Spawner": "Arena/World/", "Arena/DropSpawner": "Arena/Drops/"}
	worlds, logged := map[int]*world.World{}, map[int]map[string]object{}
	eachLogged(t, s, func(r *decode.Result, line object) {
		if worlds[r.Connection] == nil {
			worlds[r.Connection], logged[r.Connection] = world.New(s.Schema), map[string]object{"Arena/Match": {}}
		}
		w, nodes := worlds[r.Connection], logged[r.Connection]
		w.Apply(r.Type, r.Value, r.From, r.Err)
		switch line["kind"] {
		case "spawn":
			nodes[parents[line["spawner"]]+line["name"].(string)] = byName(line["values"])
		case "despawn":
			delete(nodes, line["path"].(string))
		case "sync", "delta":
			for _, entry := range line["entries"].([]any) {
				node := nodes[path.Dir(entry.(object)["path"].(string))]
				if node != nil {
					maps.Copy(node, byName(entry.(object)["values"]))
				}
			}
		}
		ids := slices.DeleteFunc(slices.Collect(maps.Keys(nodes)),
			func(id string) bool { return id == "Arena/Match" && len(nodes[id]) == 0 })
		require.ElementsMatch(t, ids, w.IDs(), "frame %d", r.Frame)
		for _, id := range ids {
			values := object{}
			e, _ := w.Entity(id)
			if e.Components["godot4.State"] != nil {
				values = parse(t, e.Components["godot4.State"])["values"].(object)
			}
			require.Len(t, values, len(nodes[id]), "frame %d: %s", r.Frame, id)
			require.Empty(t, differs(values, nodes[id]), "frame %d: %s", r.Frame, id)
		}
	})
}

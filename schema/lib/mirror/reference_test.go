package mirror_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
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

func parse(t *testing.T, text []byte) (value object) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&value))
	return value
}

// same requires equal JSON. The log gives a float32 as a double, so one that is exactly that is compared as a float32.
func same(t *testing.T, want, got any, path string) {
	switch want := want.(type) {
	case object:
		require.IsType(t, want, got, path)
		require.ElementsMatch(t, slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got.(object))), path)
		for name, value := range want {
			same(t, value, got.(object)[name], path+"."+name)
		}
	case []any:
		require.Len(t, got, len(want), path)
		for i, value := range want {
			same(t, value, got.([]any)[i], fmt.Sprint(path, "[", i, "]"))
		}
	case json.Number:
		require.IsType(t, want, got, path)
		if !strings.ContainsAny(fmt.Sprint(want, got), ".eE") {
			require.Equal(t, want, got, path)
			return
		}
		wanted, err := want.Float64()
		require.NoError(t, err)
		wide, _ := strconv.ParseFloat(got.(json.Number).String(), 64)
		narrow, _ := strconv.ParseFloat(got.(json.Number).String(), 32)
		require.Contains(t, []float64{wide, narrow}, wanted, path)
	default:
		require.Equal(t, want, got, path)
	}
}

// eachLogged pairs each line of the log with the body of its message. The worlds hold the message's whole batch.
func eachLogged(t *testing.T, source string, yield func(line, body object, w *world.World, endsBatch bool)) {
	lines := fixture.Lines[json.RawMessage](t, fixture.Reference(t, "formats/mirror/session.jsonl"))
	s, err := schema.Load(source, schema.Options{})
	require.NoError(t, err)
	pipeline, err := decode.Open([]decode.Input{{Name: fixture.Reference(t, "formats/mirror/session.pcap")}}, decode.Options{
		Schema: s, Source: decode.SourceOptions{Port: 17777, Problem: func(p decode.Problem) { t.Error(p) }},
	})
	require.NoError(t, err)
	worlds := map[int]*world.World{}
	require.NoError(t, pipeline.Each(func(r *decode.Result) error {
		require.Nil(t, r.Err)
		if worlds[r.Connection] == nil {
			worlds[r.Connection] = world.New(s.Schema)
		}
		worlds[r.Connection].Apply(r.Type, r.Value, r.From, nil)
		batch := parse(t, r.Root().AppendJSON(nil))
		messages := batch["messages"].([]any)
		for i, item := range messages {
			line, message := parse(t, lines[0]), item.(object)
			lines = lines[1:]
			require.Equal(t, fmt.Sprintln(line["frame"], line["src_port"], line["dst_port"], line["channel"], line["id"]),
				fmt.Sprintln(r.Frame, r.Src.Port(), r.Dst.Port(), r.Channel, message["id"]))
			same(t, line["batch_time"], batch["time"], "time")
			space, name, _ := strings.Cut(line["type"].(string), ".")
			if game, named := message["game"].(object); named {
				message = game
			} else if space != "Mirror" {
				require.Equal(t, line["hex"].(string)[4:], message["game"])
				continue
			}
			body := message[name].(object)
			if body["sceneOperation"] == "Normal" { // the log gives an enum as its number
				body["sceneOperation"] = json.Number("0")
			}
			yield(line, body, worlds[r.Connection], i == len(messages)-1)
		}
		return nil
	}))
	require.Empty(t, lines)
}

func TestTheLibraryAloneReadsWhatMirrorLogged(t *testing.T) {
	eachLogged(t, "mirror", func(line, body object, _ *world.World, _ bool) {
		delete(body, "ignored")
		if _, named := body["payload"].(object); named {
			require.Contains(t, line["function"], "Mirror.NetworkTransformBase::")
			delete(body, "payload")
			delete(line["fields"].(object), "payload")
		}
		same(t, line["fields"], body, fmt.Sprint("frame ", line["frame"]))
	})
}

func TestTheGameAndItsWorldAreWhatMirrorLogged(t *testing.T) {
	states, compared := map[*world.World]map[string]object{}, 0 // by netId and component
	eachLogged(t, arena, func(line, body object, w *world.World, endsBatch bool) {
		path, fields, payload := fmt.Sprint("frame ", line["frame"]), line["fields"].(object), body["payload"]
		ignored, id := body["ignored"] == true, fmt.Sprint(fields["netId"])
		delete(fields, "payload")
		delete(body, "payload")
		delete(body, "ignored")
		same(t, fields, body, path)
		if function, is := line["function"].(string); is {
			sameArguments(t, function, line["args"].([]any), payload.(object), path)
		}
		if states[w] == nil {
			states[w] = map[string]object{}
		}
		if line["type"] == "Mirror.SpawnMessage" && states[w][id] == nil {
			states[w][id] = object{}
		} else if line["type"] == "Mirror.ObjectDestroyMessage" || line["type"] == "Mirror.ObjectHideMessage" {
			delete(states[w], id)
		}
		components, _ := line["components"].([]any)
		for _, item := range components {
			logged := item.(object)
			name := logged["name"].(string)
			require.Equal(t, logged["ignored"] == true, ignored, path)
			sameComponent(t, logged, payload.(object)[name].(object), path+" "+name)
			if !ignored {
				states[w][id][name] = logged["state"]
			}
		}
		if endsBatch {
			compared += sameWorld(t, states[w], w, path)
		}
	})
	require.Greater(t, compared, 1000)
}

// The log has no names for arguments.
var parameters = map[string][]string{
	"CmdFire": {"aim", "power"}, "RpcHit": {"by", "damage", "at"}, "TargetGift": {"items", "rare"},
	"RpcTeleport": {"destination", "rotation"}, "CmdJump": {},
}

func sameArguments(t *testing.T, function string, want []any, call object, path string) {
	_, method, _ := strings.Cut(function[:strings.Index(function, "(")], "::")
	require.Contains(t, call, method, path)
	got := []any{call[method]}
	if names, several := parameters[method]; several {
		got = []any{}
		for _, name := range names {
			got = append(got, call[method].(object)[name])
		}
	}
	same(t, want, got, path)
}

func sameComponent(t *testing.T, logged, got object, path string) {
	values, _ := logged["state"].(object)
	if logged["ignored"] == true {
		values = logged["sent"].(object)
	}
	// What is read is put in the form of the log, which has the values that a message changes, and all that it says of them.
	seen := object{"initial": logged["initial"]}
	var changed []any
	for name, value := range got {
		inner, _ := value.(object)
		switch {
		case name == "netId" || name == "scaleAssumed":
		case name == "objects":
			seen["object_mask"] = value
		case name == "dirty" && got["actorDirty"] != nil:
			seen["var_masks"] = []any{got["actorDirty"], value}
		case name == "dirty":
			seen["var_masks"] = []any{value}
		case name == "actorDirty":
		case strings.HasSuffix(name, "Delta"):
			seen[strings.TrimSuffix(name, "Delta")+"_delta"] = value
		case inner["changes"] != nil:
			seen[name] = inner["changes"]
		case inner["pending"] != nil:
			seen["pending"] = []any{
				got["items"].(object)["pending"],
				got["stats"].(object)["pending"],
				got["badges"].(object)["pending"],
			}
			require.Len(t, inner["items"], len(values[name].([]any)), path) // sameWorld compares the items
		default:
			if code, is := inner["code"]; is {
				seen["rotation_code"] = code
				delete(inner, "code")
			}
			same(t, values[name], value, path+"."+name)
			changed = append(changed, name)
		}
	}
	if seen["var_masks"] != nil {
		require.ElementsMatch(t, logged["changed"], changed, path)
	}
	logged = maps.Clone(logged)
	for _, name := range []string{"index", "name", "state", "sent", "ignored", "changed"} {
		delete(logged, name)
	}
	same(t, logged, seen, path)
}

func sameWorld(t *testing.T, states map[string]object, w *world.World, path string) (compared int) {
	require.ElementsMatch(t, slices.Collect(maps.Keys(states)), w.IDs(), path)
	for id, want := range states {
		entity, _ := w.Entity(id)
		require.Empty(t, entity.Unknown, path)
		got := object{}
		for name, text := range entity.Components {
			if name != "mirror.Identity" && name != "mirror.Spawn" {
				value := parse(t, text)
				delete(value, "netId")
				got[strings.TrimPrefix(name, "mirror.")] = value
			}
		}
		same(t, want, got, path+" object "+id)
		compared += len(got)
	}
	return compared
}

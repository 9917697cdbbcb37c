package store

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/decode/world"
	"github.com/pktool/pktool/schema"
)

const samples = "../../../captures/samples/"

// indexed returns a capture whose index is complete.
func indexed(t *testing.T, options decode.Options, inputs ...decode.Input) *Capture {
	index, err := Open(inputs, options, func() {})
	require.NoError(t, err)
	t.Cleanup(index.Close)
	index.All.wait(t.Context(), 1<<30)
	return NewCapture(index)
}

func file(t *testing.T, name string, content []byte) decode.Input {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, content, 0o666))
	return decode.Input{Name: path}
}

func parsed(t *testing.T, source string) decode.Options {
	loaded, err := schema.Parse("game.pks", source, schema.Options{})
	require.NoError(t, err)
	return decode.Options{Schema: loaded}
}

func describe(r *decode.Result) string {
	return fmt.Sprintln(r.File, r.Frame, r.Time.UTC(), r.Src, r.Dst, r.From, r.Channel, r.Connection,
		r.Missing, string(r.Payload), r.TypeName, r.Root(), r.Err)
}

// TestAnyOrderGivesWhatThePipelineDoes covers messages in place and in the spool, with tables and without.
func TestAnyOrderGivesWhatThePipelineDoes(t *testing.T) {
	plain, err := os.ReadFile(samples + "demo.pcapng")
	require.NoError(t, err)
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(plain)
	require.NoError(t, writer.Close())
	records := `{"payload":"00","type":"Moved","baseline":7,"time":"0100-01-01T00:00:00Z","channel":3}
{"payload":"01","missing":4,"type":"u8"}
{"value":1}
{"payload":"00","type":"Moved"}`

	for _, c := range []struct {
		schema  string
		inputs  []decode.Input
		spooled bool
	}{
		{samples + "demo.pks", []decode.Input{{Name: samples + "demo.pcapng"}, {Name: samples + "damaged.pcapng"}}, false},
		{samples + "demo.pks", []decode.Input{file(t, "demo.pcapng.gz", packed.Bytes())}, true},
		{samples + "unity.pks", []decode.Input{{Name: samples + "unity.pcap"}}, true},
		{
			file(t, "game.pks", []byte("type Moved = delta<u8>")).Name,
			[]decode.Input{file(t, "game.jsonl", []byte(records))},
			true,
		},
	} {
		loaded, err := schema.Load(c.schema, schema.Options{})
		require.NoError(t, err)
		pipeline, err := decode.Open(c.inputs, decode.Options{Schema: loaded})
		require.NoError(t, err)
		var want []string
		require.NoError(t, pipeline.Each(func(r *decode.Result) error {
			want = append(want, describe(r))
			return nil
		}))

		capture := indexed(t, decode.Options{Schema: loaded}, c.inputs...)
		require.Equal(t, len(want), capture.All.Len())
		assert.Equal(t, pipeline.Source().Summary().Problems, capture.Report().ProblemCount)
		assert.Equal(t, c.spooled, capture.spool.opened() != nil, c.inputs[0].Name)
		cursor := capture.NewCursor()
		for _, number := range rand.New(rand.NewPCG(1, 2)).Perm(len(want)) {
			r, err := cursor.Decode(t.Context(), number)
			require.NoError(t, err)
			require.Equal(t, want[number], describe(r))
		}
	}
}

// counting returns messages that each add one to a total in a table, and to the hit points of an entity.
func counting(t *testing.T, count int) *Capture {
	loaded := parsed(t, `protocol { root M }
table Last u32
struct M { id u8 @key; step u8; let total = (Last ?? 0) + step; store Last = total }`)
	return indexed(t, loaded, file(t, "game.hex", []byte(strings.Repeat("0101\n", count))))
}

func TestCheckpoints(t *testing.T) {
	const count = 20_000
	capture := counting(t, count)
	total := func(c *Cursor, number int) int64 {
		r, err := c.Decode(t.Context(), number)
		require.NoError(t, err)
		return r.Root().Child("total").Int().Int64()
	}
	cursor := capture.NewCursor()
	for _, number := range []int{count - 1, count - 2, 0, 255, 256, 257, 12_345, 512} {
		assert.EqualValues(t, number+1, total(cursor, number))
	}
	assert.Equal(t, 12_288, capture.checkpoints.before(12_345).number)

	edited := capture.WithEdit(512, &Edit{Payload: []byte{1, 11}}).NewCursor()
	assert.EqualValues(t, []int64{count + 10, 512, 523}, []int64{total(edited, count-1), total(edited, 511), total(edited, 512)})
	assert.EqualValues(t, count, total(cursor, count-1), "the capture before the edit is as it was")
}

func TestCheckpointsKeepToTheirBudget(t *testing.T) {
	var messages strings.Builder
	for i := range 6000 {
		fmt.Fprintf(&messages, "%04x\n", i)
	}
	loaded := parsed(t, "protocol { root M }\ntable Seen [u16]u16\nstruct M { n u16; store Seen[n] = n }")
	capture := indexed(t, loaded, file(t, "game.hex", []byte(messages.String())))
	cursor := capture.NewCursor()
	_, err := cursor.Decode(t.Context(), 5999)
	require.NoError(t, err)
	for number := 6144; number < 16_384; number += firstInterval {
		capture.checkpoints.offer(number, cursor.tables)
	}
	assert.Greater(t, capture.checkpoints.interval, firstInterval)
	assert.LessOrEqual(t, capture.checkpoints.size(), checkpointBudget)
}

func TestWorldsInAnyOrder(t *testing.T) {
	worlds := counting(t, 20_000).NewWorlds()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := worlds.At(ended, 5000, nil)
	require.ErrorIs(t, err, context.Canceled)
	for _, number := range []int{19_999, 19_998, 0, 2048, 2047, 2047, 9000} {
		changes := 0
		w, err := worlds.At(t.Context(), number, func(c world.Change) {
			if c.Kind == world.Set {
				changes++
			}
		})
		require.NoError(t, err)
		entity, _ := w.Entity("1")
		assert.JSONEq(t, fmt.Sprintf(`{"id":1,"step":1,"total":%d}`, number+1), string(entity.Components["M"]))
		assert.Equal(t, 1, changes)
	}
}

func TestAStoppedScanVisitsNoMore(t *testing.T) {
	capture, visited := counting(t, 5000), make(chan int, 5000)
	stopped := make(chan struct{})
	scan := capture.Scan(capture.All, func(number int, _ *decode.Result) {
		<-stopped
		visited <- number
	}, func(bool) { t.Error("it published") })
	scan.Stop()
	close(stopped)
	// A scan of everything, started later, gives the stopped one the time to go on if it would.
	list, _ := capture.Select(func(*decode.Result) bool { return true })
	assert.Equal(t, 5000, list.wait(t.Context(), 4999))
	assert.LessOrEqual(t, len(visited), yieldEvery)
}

func TestASpoolThatCannotBeMadeIsReported(t *testing.T) {
	input := file(t, "game.hex", []byte("01"))
	for _, name := range []string{"TMPDIR", "TMP"} {
		t.Setenv(name, filepath.Join(input.Name, "missing"))
	}
	assert.ErrorContains(t, indexed(t, decode.Options{}, input).Report().Err, "cannot keep messages in a temporary file")
}

// Under the race detector, this is what shows that the index is locked.
func TestMessagesAreReadWhileTheIndexGrows(t *testing.T) {
	const count = 50_000
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "%04x\n", i)
	}
	index, err := Open([]decode.Input{file(t, "game.hex", []byte(text.String()))}, decode.Options{}, func() {})
	require.NoError(t, err)
	t.Cleanup(index.Close)
	cursor := NewCapture(index).NewCursor()
	for number := 0; number < count; number += 7 {
		index.All.wait(t.Context(), number)
		m, err := cursor.Read(number)
		require.NoError(t, err)
		require.Equal(t, []byte{byte(number >> 8), byte(number)}, m.Payload)
	}
}

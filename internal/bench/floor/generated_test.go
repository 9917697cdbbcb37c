package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	generated "github.com/pktool/pktool/internal/bench/snapshot"
	"github.com/pktool/pktool/internal/gen"
	"github.com/pktool/pktool/internal/gen/gengo"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/replicate"
)

// workload returns the payloads of the benchmark's capture.
func workload(tb testing.TB, packets string) (payloads [][]byte) {
	path := filepath.Join(tb.TempDir(), "snapshot.pcap")
	output, err := exec.CommandContext(tb.Context(), "go", "run", "../gen", "-n", packets, "-o", path).CombinedOutput()
	require.NoError(tb, err, "%s", output)
	file, err := os.Open(path)
	require.NoError(tb, err)
	defer file.Close()
	require.NoError(tb, eachPayload(file, func(payload []byte) error {
		payloads = append(payloads, slices.Clone(payload))
		return nil
	}))
	return payloads
}

func TestGeneratedCodeIsUpToDate(t *testing.T) {
	s, err := schema.Load("../snapshot.pks", schema.Options{})
	require.NoError(t, err)
	want, err := gengo.Generate(s, gen.Options{Package: "snapshot", Source: "snapshot.pks"})
	require.NoError(t, err)
	got, err := os.ReadFile("../snapshot/snapshot.gen.go")
	require.NoError(t, err)
	require.Equal(t, string(want), string(got), "run go generate")
}

func TestGeneratedCodeReadsWhatTheFloorReads(t *testing.T) {
	var want snapshot
	var got generated.Snapshot
	for _, payload := range workload(t, "200") {
		require.NoError(t, want.decode(payload))
		require.NoError(t, got.Codec().Unmarshal(replicate.Packet{Bytes: payload}, &got))
		require.Len(t, got.Entities, int(want.count))
		for i, e := range got.Entities {
			require.Equal(t, want.entities[i], entity{
				float32(e.X), float32(e.Y), float32(e.Z), e.ID, e.Yaw, e.Vx, e.Vy, e.Vz, uint8(e.Kind), e.Health, e.Moving, e.Alive,
			})
		}
	}
}

// BenchmarkGenerated takes turns between the floor and generated code, on 500 packets at a time so that a turn
// is seldom interrupted, and reports the medians of their times and of their ratios.
func BenchmarkGenerated(b *testing.B) {
	payloads := workload(b, "10000")
	var byHand snapshot
	var value generated.Snapshot
	var r replicate.Reader
	const turn = 500
	var floors, ours, ratios []float64
	for b.Loop() {
		for some := range slices.Chunk(payloads, turn) {
			start := time.Now()
			for _, payload := range some {
				if err := byHand.decode(payload); err != nil {
					b.Fatal(err)
				}
			}
			middle := time.Now()
			for _, payload := range some {
				r.Reset(replicate.Packet{Bytes: payload})
				if value.Decode(&r); r.Finish() != nil {
					b.Fatal(r.Err())
				}
			}
			floor, our := float64(middle.Sub(start)), float64(time.Since(middle))
			floors, ours, ratios = append(floors, floor/turn), append(ours, our/turn), append(ratios, our/floor)
		}
	}
	for unit, samples := range map[string][]float64{"floor-ns/packet": floors, "generated-ns/packet": ours, "×floor": ratios} {
		slices.Sort(samples)
		b.ReportMetric(samples[len(samples)/2], unit)
	}
}

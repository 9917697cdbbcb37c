package main

import (
	"encoding/binary"
	"fmt"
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
	"github.com/pktool/pktool/internal/gen/toolchain"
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
	// They lie in one buffer, as they do for the other languages, so that none gains from the cache.
	rest := slices.Concat(payloads...)
	for i, payload := range payloads {
		payloads[i], rest = rest[:len(payload):len(payload)], rest[len(payload):]
	}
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
				float32(e.X), float32(e.Y), float32(e.Z), e.ID, e.Yaw, e.Vx, e.Vy, e.Vz,
				uint8(e.Kind), e.Health, e.Moving, e.Alive,
			})
		}
	}
}

// decoder decodes some payloads once, and returns how long that took and how many entities they had.
type decoder func() (took time.Duration, entities int)

// BenchmarkGenerated takes turns between the floor and generated code, on few enough packets that a turn
// is seldom interrupted, and reports the medians of their times and of their ratios.
func BenchmarkGenerated(b *testing.B) {
	payloads := workload(b, "10000")
	b.Run("go", func(b *testing.B) { compare(b, payloads, inGo(b, payloads)) })
	for _, c := range []toolchain.Compiler{toolchain.GCC, toolchain.Clang, toolchain.Dotnet, toolchain.Mono} {
		b.Run(c.Program, func(b *testing.B) { compare(b, payloads, builtBy(b, c, payloads)) })
	}
}

func compare(b *testing.B, payloads [][]byte, generated decoder) {
	for start := time.Now(); time.Since(start) < time.Second; { // for a runtime that compiles what is hot again
		generated()
	}
	var byHand snapshot
	var floors, ours, ratios []float64
	for b.Loop() {
		start, want := time.Now(), 0
		for _, payload := range payloads {
			if err := byHand.decode(payload); err != nil {
				b.Fatal(err)
			}
			want += int(byHand.count)
		}
		floor := float64(time.Since(start))
		took, entities := generated()
		require.Equal(b, want, entities)
		floors = append(floors, floor/float64(len(payloads)))
		ours = append(ours, float64(took)/float64(len(payloads)))
		ratios = append(ratios, float64(took)/floor)
	}
	for unit, samples := range map[string][]float64{"floor-ns/packet": floors, "generated-ns/packet": ours, "×floor": ratios} {
		slices.Sort(samples)
		b.ReportMetric(samples[len(samples)/2], unit)
	}
}

func inGo(b *testing.B, payloads [][]byte) decoder {
	var value generated.Snapshot
	var r replicate.Reader
	return func() (_ time.Duration, entities int) {
		start := time.Now()
		for _, payload := range payloads {
			r.Reset(replicate.Packet{Bytes: payload})
			value.Decode(&r)
			if r.Finish() != nil {
				b.Fatal(r.Err())
			}
			entities += len(value.Entities)
		}
		return time.Since(start), entities
	}
}

// builtBy starts a program in another language, which times itself.
func builtBy(b *testing.B, c toolchain.Compiler, payloads [][]byte) decoder {
	c.Require(b)
	s, err := schema.Load("../snapshot.pks", schema.Options{})
	require.NoError(b, err)
	dir := b.TempDir()
	namespace, file, args := "Protocol", "snapshot.cs", []string{filepath.Join(dir, "snapshot.cs")}
	if c.Extension == ".cpp" {
		namespace, file, args = "protocol", "snapshot.h", []string{"-O2", "-I" + dir}
	}
	code, err := c.Language.Generate(s, gen.Options{Package: namespace})
	require.NoError(b, err)
	require.NoError(b, os.WriteFile(filepath.Join(dir, file), code, 0o600))
	command, err := c.Build(b.Context(), dir, append(args, "testdata/decode"+c.Extension)...)
	require.NoError(b, err)

	var data []byte
	for _, payload := range payloads {
		data = append(binary.LittleEndian.AppendUint16(data, uint16(len(payload))), payload...)
	}
	require.NoError(b, os.WriteFile(filepath.Join(dir, "payloads"), data, 0o600))
	process := exec.CommandContext(b.Context(), command[0], append(command[1:], filepath.Join(dir, "payloads"))...)
	orders, err := process.StdinPipe()
	require.NoError(b, err)
	answers, err := process.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, process.Start())
	b.Cleanup(func() { _ = process.Wait() }) // its context has ended it
	return func() (took time.Duration, entities int) {
		fmt.Fprintln(orders)
		_, err := fmt.Fscanln(answers, &took, &entities)
		require.NoError(b, err)
		return took, entities
	}
}

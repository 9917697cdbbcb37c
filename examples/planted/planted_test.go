package main

import (
	"encoding/hex"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/fuzz"
	"github.com/pktool/pktool/fuzz/fuzztest"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema"
)

var all = flag.Bool("all", false, "look for every fault of every reader, on five seeds")

func seeds() []uint64 {
	if *all {
		return []uint64{1, 2, 3, 4, 5}
	}
	return []uint64{1}
}

// TestMain lets this test binary be the reader.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "persistent" {
		main()
		return
	}
	os.Exit(m.Run())
}

type fault struct {
	name string
	kind fuzz.Kind
	path string // is part of the finding's
}

var lobbyFaults = []fault{
	{"short-packet", fuzz.Crash, "crc"},
	{"half-checksum", fuzz.AcceptsInvalid, "crc"},
	{"unknown-tag", fuzz.Crash, "body"},
	{"dirty-padding", fuzz.AcceptsInvalid, ""},
	{"varint-overflow", fuzz.AcceptsInvalid, "body.chat.to"},
	{"endless-varint", fuzz.Crash, "body.chat.to"},
	{"team-index", fuzz.Crash, "body.join.team"},
	{"level-range", fuzz.AcceptsInvalid, "body.join.level"},
	{"name-overflow", fuzz.Crash, "body.join.name"},
	{"password-past-end", fuzz.Crash, "body.join.password"},
	{"negative-index", fuzz.Crash, "body.chat.to"},
	{"cut-utf8", fuzz.Crash, "body.chat.text"},
	{"size-wrap", fuzz.Crash, "body.route.points"},
	{"nan-index", fuzz.Crash, "body.route.points[0].x"},
	{"zero-divide", fuzz.Crash, "body.settings.tick_rate"},
	{"skipped-check", fuzz.AcceptsInvalid, "_players"},
	{"off-by-one", fuzz.RejectsValid, "body.settings.maps"},
	{"endless-loop", fuzz.Hang, "body.settings.rounds"},
	{"deep-recursion", fuzz.Crash, "body.search"},
}

// The first few are looked for in every run of the tests.
var transferFaults = []fault{
	{"offset-wrap", fuzz.Crash, "chunk"},
	{"negative-shard", fuzz.Crash, "shard"},
	{"zero-checksum", fuzz.AcceptsInvalid, "crc"},
	{"lone-surrogate", fuzz.Crash, "open.title"},
	{"unterminated", fuzz.Crash, "open.path"},
	{"path-off-by-one", fuzz.Crash, "open.path"},
	{"format-string", fuzz.Crash, "open.path"},
	{"units-for-bytes", fuzz.Crash, "open.title"},
	{"resume-cut", fuzz.AcceptsInvalid, "open.from"},
	{"index-equals-total", fuzz.AcceptsInvalid, "chunk"},
	{"zero-width", fuzz.Crash, "samples.width"},
	{"wide-shift", fuzz.Crash, "samples.width"},
	{"gain-step", fuzz.Crash, "samples.gain"},
	{"round-down", fuzz.AcceptsInvalid, "samples"},
	{"many-samples", fuzz.Crash, "samples.count"},
	{"negate-minimum", fuzz.Crash, "samples"},
	{"no-terminator", fuzz.AcceptsInvalid, "options.list"},
	{"many-options", fuzz.Crash, "options.list"},
	{"empty-option", fuzz.Crash, "options.list"},
	{"signed-area", fuzz.AcceptsInvalid, "resize"},
	{"deep-groups", fuzz.Crash, "group"},
	{"size-underflow", fuzz.AcceptsInvalid, "records"},
	{"region-ignored", fuzz.AcceptsInvalid, "payload"},
	{"unknown-kind", fuzz.AcceptsInvalid, "records"},
	{"half-magic", fuzz.AcceptsInvalid, "magic"},
	{"future-version", fuzz.AcceptsInvalid, "version"},
	{"many-acks", fuzz.Crash, "acks"},
}

// requireFaultsFound checks that a correct reader gives no finding, and that each fault gives its own first.
func requireFaultsFound(t *testing.T, path, command string, faults []fault) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for sh")
	}
	s, err := schema.Load(path, schema.Options{})
	require.NoError(t, err)
	for _, f := range append([]fault{{}}, faults...) {
		for _, seed := range seeds() {
			t.Run(fmt.Sprintf("%s/%d", f.name, seed), func(t *testing.T) {
				t.Parallel()
				options := fuzz.Options{
					Schema: s, Exec: "FAULT=" + f.name + " " + command,
					Persistent: true, Strict: true, Cases: 2000, Seed: seed,
				}
				if f.kind == fuzz.Hang {
					options.Timeout = 300 * time.Millisecond
				}
				if f.name != "" && !*all {
					options.Cases = 500
				}
				report, err := fuzz.Run(t.Context(), options)
				require.NoError(t, err)
				if f.name == "" {
					require.Empty(t, report.Findings)
					require.Empty(t, report.Coverage.Missed)
					require.Greater(t, min(report.Valid, report.Rejected), 400)
					return
				}
				require.NotEmpty(t, report.Findings)
				found := report.Findings[0]
				t.Logf("case %d: %s at %s; %d findings", found.Case, found.Kind, found.Path, len(report.Findings))
				require.Equal(t, f.kind, found.Kind)
				require.Contains(t, found.Path, f.path)
			})
		}
	}
}

func TestTheLobbyFaultsAreFound(t *testing.T) {
	requireFaultsFound(t, "lobby.pks", terminal.ShellWord(os.Args[0])+" persistent", lobbyFaults)
}

func TestTheTransferFaultsAreFound(t *testing.T) {
	reader, faults := filepath.Join(t.TempDir(), "transfer"), transferFaults
	compile := exec.Command("cc", "-O1", "-fsanitize=address,undefined", "c/transfer.c", "-o", reader)
	if output, err := compile.CombinedOutput(); err != nil {
		t.Skipf("there is no C compiler with sanitizers: %v\n%s", err, output)
	}
	if !*all {
		faults = faults[:3]
	}
	requireFaultsFound(t, "c/transfer.pks", "ASAN_OPTIONS=symbolize=0 "+terminal.ShellWord(reader), faults)
}

// FuzzBlind is a target as Go's manual has it. It gets past the checksum only with `pktool fuzz --go`.
func FuzzBlind(f *testing.F) {
	leave, err := hex.DecodeString("d25ea6a3010005")
	require.NoError(f, err)
	require.True(f, read(leave, ""))
	f.Add(leave)
	f.Fuzz(func(_ *testing.T, packet []byte) { read(packet, os.Getenv("FAULT")) })
}

// FuzzWithSchema is the same target with what the schema knows.
func FuzzWithSchema(f *testing.F) {
	lobby, fault := fuzztest.Load(f, "lobby.pks", fuzztest.Options{}), os.Getenv("FAULT")
	lobby.AddSeeds(f, 500)
	f.Fuzz(func(t *testing.T, data []byte) {
		why := lobby.Forbids(data)
		if read(data, fault) && why != nil {
			t.Errorf("accepted an invalid packet: %v", why)
		}
		packet := lobby.Packet(data)
		if !read(packet, fault) {
			t.Errorf("rejected the valid packet %x", packet)
		}
	})
}

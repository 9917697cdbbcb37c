package main

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/fuzz"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema"
)

// quickMatchFaults are looked for in every run of the tests.
var quickMatchFaults = []string{"seq-wrap", "totals-disagree", "use-after-despawn", "stock-wrap"}

// matchOptions are those of `--persistent --reset --session 32 --cases 100000`.
func matchOptions(t testing.TB, reader, fault string, seed uint64) fuzz.Options {
	s, err := schema.Load("c/match.pks", schema.Options{})
	require.NoError(t, err)
	return fuzz.Options{
		Schema: s, Exec: "ulimit -c 0; FAULT=" + fault + " " + terminal.ShellWord(reader),
		Persistent: true, Reset: true, Session: 32, Cases: 100_000, Seed: seed,
	}
}

// firstFinding runs until a finding has been saved.
func firstFinding(t *testing.T, options fuzz.Options) *fuzz.Finding {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options.Out = t.TempDir()
	options.Reproduce = func(string) string {
		cancel()
		return ""
	}
	report, err := fuzz.Run(ctx, options)
	require.ErrorIs(t, err, context.Canceled, "no finding ended the run")
	require.Len(t, report.Findings, 1)
	return report.Findings[0]
}

func TestTheMatchFaultsAreFound(t *testing.T) {
	reader := buildMatch(t, "-O1")
	for _, f := range matchFaults {
		if !*all && !slices.Contains(quickMatchFaults, f.name) {
			continue
		}
		for _, seed := range seeds() {
			t.Run(fmt.Sprintf("%s/%d", f.name, seed), func(t *testing.T) {
				t.Parallel()
				options := matchOptions(t, reader, f.name, seed)
				found := firstFinding(t, options)
				t.Logf("case %d: %s", found.Case, found.Story)
				_, complaint, _ := playMatch(t, reader, f.name, matchFrames(t, f.witness))
				require.NotEmpty(t, complaint)
				require.Contains(t, found.Stderr, complaint, "it fails as the fault's witness does")
				require.False(t, found.Flaky)

				options.Cases, options.Rerun = 0, []string{found.File}
				again, err := fuzz.Run(t.Context(), options)
				require.NoError(t, err)
				require.Len(t, again.Findings, 1)
				require.Equal(t, found.Story, again.Findings[0].Story)
			})
		}
	}
}

func TestAMatchReaderWithNoFaultsGivesNoFinding(t *testing.T) {
	reader := buildMatch(t, "-O1")
	for _, seed := range seeds() {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			options := matchOptions(t, reader, "", seed)
			if !*all {
				options.Cases = 10_000
			}
			report, err := fuzz.Run(t.Context(), options)
			require.NoError(t, err)
			require.Empty(t, report.Findings)
			require.Equal(t, options.Cases, report.Cases)
			require.Greater(t, min(report.Accepted, report.Rejected), options.Cases/5)
		})
	}
}

// BenchmarkSessions runs 100,000 messages through the correct reader.
func BenchmarkSessions(b *testing.B) {
	reader := buildMatch(b, "-O1")
	for _, reset := range []bool{true, false} {
		b.Run(fmt.Sprint("reset=", reset), func(b *testing.B) {
			options, messages := matchOptions(b, reader, "", 1), 0
			options.Reset = reset
			for b.Loop() {
				report, err := fuzz.Run(b.Context(), options)
				require.NoError(b, err)
				messages += report.Cases
			}
			b.ReportMetric(float64(messages)/b.Elapsed().Seconds(), "messages/s")
		})
	}
}

package fuzz

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFindingBlamesItsPacketAndHappensAgain(t *testing.T) {
	for name, c := range map[string]struct{ fault, path, payload, message string }{
		"a leak": {"leak", "level", "0100c8",
			"exit code 23: LeakSanitizer: detected memory leaks, once its input ended"},
		"a crash after an answer": {"late", "level", "0100c8", "exit code 3, once its input ended"},
		"one fault by its words":  {"words", "id", "01ff00", "exit code 3: no slot 255"},
		"one fault by its line":   {"line", "id", "01ff00", "exit code 2: panic: v is no team"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := reader(t, c.fault, "-")
			for _, f := range []*Finding{only(t, run(t, options)), only(t, rerun(t, options))} {
				require.Equal(t, []string{c.path, c.payload, c.message}, []string{f.Path, f.Payload, f.Message})
				require.Less(t, f.Case, 50)
			}
		})
	}
}

func TestAFailureIsSavedWithTheMessagesThatItNeeds(t *testing.T) {
	for fault, kind := range map[string]Kind{"long": Crash, "lax": AcceptsInvalid} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			options := reader(t, fault, "-")
			options.Cases = 500
			found := only(t, run(t, options))
			require.Equal(t, kind, found.Kind)
			require.False(t, found.Flaky)
			require.Contains(t, found.Message, "before it")
			require.Equal(t, found.Message, only(t, rerun(t, options)).Message)
		})
	}
}

func TestALeakIsFoundAlthoughItsProcessCrashed(t *testing.T) {
	t.Parallel()
	var payloads []string
	for _, f := range run(t, reader(t, "leak", "crash")).Findings {
		payloads = append(payloads, f.Payload)
	}
	require.Equal(t, []string{"0100c9", "0100c8"}, payloads)
}

func TestAReaderThatAlwaysFailsAtExitGetsAWarning(t *testing.T) {
	options, notes := reader(t, "rude", "-"), ""
	options.Note = func(note string) { notes += note }
	require.Empty(t, run(t, options).Findings)
	require.Contains(t, notes, "even after no message (exit code 1: unexpected end of input)")
}

func TestAFindingThatComesAndGoesIsFlaky(t *testing.T) {
	t.Parallel()
	options := reader(t, "twice", filepath.Join(t.TempDir(), "count"))
	found := only(t, run(t, options))
	require.True(t, found.Flaky)
	report := rerun(t, options)
	require.Empty(t, report.Findings)
	require.Contains(t, report.String(), "flaky: "+found.File)
}

func TestARejectedMessageHappensAgainWithoutStrict(t *testing.T) {
	options := reader(t, "harsh", "-")
	options.Strict = true
	require.Equal(t, RejectsValid, only(t, run(t, options)).Kind)
	options.Strict = false
	require.Equal(t, RejectsValid, only(t, rerun(t, options)).Kind)
}

func TestAFindingThatPassesIsFixedOrStale(t *testing.T) {
	found := reader(t, "leak", "crash")
	require.Len(t, run(t, found).Findings, 2) // a valid message and an invalid one
	for name, c := range map[string]struct {
		schema  string
		prelude [][]byte
		own     bool
		stale   int
	}{
		"fixed":              {schema: levelSchema + "\nstruct Unrelated { a u8 }"},
		"another version":    {schema: "struct M { version u8 = 2; id u8; level int(0, 200) }", stale: 2},
		"swapped fields":     {schema: "struct M { version u8 = 1; level int(0, 200); id u8 }", stale: 2},
		"a wider range":      {schema: "struct M { version u8 = 1; id u8; level int(0, 201) }", stale: 1},
		"more after a fault": {schema: "struct M { version u8 = 1; id u8; level int(0, 200); end u8 = 7 }", stale: 2},
		"a prelude":          {schema: levelSchema, prelude: [][]byte{{1, 0, 0}}, stale: 2},
		"another reader":     {schema: levelSchema, own: true, stale: 2},
	} {
		t.Run(name, func(t *testing.T) {
			options := reader(t, "none", "-")
			options.Schema, options.Prelude, options.Out = parse(t, c.schema), c.prelude, found.Out
			if c.own {
				options.Exec, options.Persistent = "", false
			}
			report := rerun(t, options)
			require.Len(t, report.Inconclusive, c.stale)
			var junit bytes.Buffer
			require.NoError(t, report.WriteJUnit(&junit))
			require.Equal(t, c.stale, bytes.Count(junit.Bytes(), []byte(`<skipped message="stale: `)))
		})
	}
}

func TestFindingsWithoutTheirConditionsStillRun(t *testing.T) {
	const (
		crash = `{"payload":"0100c8","kind":"crash","path":"level","message":"exit code 3"}`
		other = `{"payload":"01ff00","kind":"crash","path":"id","message":"exit code 3"}`
		once  = `{"payload":"010000","kind":"crash","message":"exit code 3; it did not happen again"}`
		older = `{"payload":"0000c8","kind":"crash","path":"level","message":"exit code 3"}`
	)
	options := reader(t, "words", "-")
	for name, line := range map[string]string{"a": crash, "b": other, "c": once, "d": older} {
		require.NoError(t, os.WriteFile(filepath.Join(options.Out, name+".jsonl"), []byte(line+"\n"), 0o600))
	}
	report := rerun(t, options)
	require.Equal(t, 2, only(t, report).Count)
	require.Len(t, report.Inconclusive, 2)
	require.Equal(t, flaky, report.Inconclusive[0].Status)
	require.Equal(t, stale, report.Inconclusive[1].Status)
}

func TestAServersHistoryKeepsTheLatest(t *testing.T) {
	var r runner
	r.report = &Report{}
	for i := range 40 {
		r.rememberSent(bytes.Repeat([]byte{byte(i)}, 1<<20))
	}
	kept := r.history.present()
	require.Len(t, kept, 32)
	require.Equal(t, []byte{8, 39}, []byte{kept[0][0], kept[31][0]})
}

package fuzz

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/internal/terminal"
	"github.com/pktool/pktool/schema/bitio"
)

// The most runs of the reader that shrinking one case may take.
const (
	shrinkRuns     = 300
	hangShrinkRuns = 40
)

// repeat follows the failures that look alike before they are shrunk.
type repeat struct {
	count   int
	finding *Finding // the last of them
}

// investigate confirms and shrinks a case that failed, unless it is plainly one more of a known finding.
func (r *runner) investigate(ctx context.Context, c *cases.Case, seen observation) error {
	earlier := r.history.recent()
	if seen.Failed() {
		r.history.clear()
	}
	if r.isRepeat(c, seen) {
		return nil
	}
	payload := slices.Clone(c.Payload)
	o, err := r.replay(ctx, [][]byte{payload}, r.Timeout)
	switch {
	case err != nil:
		return err
	case o.kind == "" && seen.kind == Crash:
		return r.investigateSequence(ctx, c, seen, earlier)
	case o.kind == "":
		// The machine was busy, or earlier cases had changed the reader's tables.
		return r.investigateSlow(ctx, c, seen, earlier)
	}
	budget := shrinkRuns
	if o.kind == Hang {
		budget, r.hangs = hangShrinkRuns, r.hangs+1
	}
	shrunk := r.space.Shrink(c, budget, func(smaller []byte) bool {
		var again observation
		if err == nil {
			again, err = r.observe(ctx, smaller, r.patience())
		}
		return err == nil && again.symptom() == o.symptom()
	})
	if known := r.groups[o.cause(shrunk)]; err == nil && known == nil && !slices.Equal(shrunk.Payload, payload) {
		var again observation
		if again, err = r.replay(ctx, [][]byte{shrunk.Payload}, r.Timeout); err == nil && again.symptom() == o.symptom() {
			o, payload = again, shrunk.Payload
		}
	}
	f, addErr := r.add(o, shrunk, [][]byte{payload})
	r.repeatOf(c, seen).finding = f
	return cmp.Or(err, addErr)
}

func (r *runner) repeatOf(c *cases.Case, o observation) *repeat {
	key := fmt.Sprint(o.symptom(), c.Aim)
	if r.repeats[key] == nil {
		r.repeats[key] = &repeat{}
	}
	return r.repeats[key]
}

// isRepeat counts a failure towards a known finding, if that is where it most likely belongs.
// Where the symptom does not tell, it has the same aim as one before; random cases have none, and are looked into ever more rarely.
func (r *runner) isRepeat(c *cases.Case, o observation) bool {
	known, alike := r.groups[o.symptom()], r.repeatOf(c, o)
	if alike.count++; known == nil && (c.Aim != 0 || bits.OnesCount(uint(alike.count)) > 1) {
		known = alike.finding
	}
	if known == nil {
		return false
	}
	if known.Count++; o.kind == Hang {
		r.hangs++
	}
	if r.hangs >= mostHangs {
		r.notef("stopped early, since %d cases have hung", r.hangs)
		r.stop = true
	}
	return true
}

// investigateSlow looks whether a hang that a case alone does not cause comes back after the cases before it.
func (r *runner) investigateSlow(ctx context.Context, c *cases.Case, seen observation, earlier [][]byte) error {
	if seen.kind != Hang || len(earlier) < 2 {
		return nil
	}
	o, err := r.replay(ctx, earlier, r.Timeout)
	if err != nil || o.kind != Hang {
		return err
	}
	r.hangs++
	o.Message += fmt.Sprintf(", after the %s before it", terminal.Plural(len(earlier)-1, "message"))
	r.repeatOf(c, seen).finding, err = r.add(o, cases.Shrunk{}, earlier)
	return err
}

// investigateSequence finds which of the recent cases a crash needs, when the last alone does not cause it.
func (r *runner) investigateSequence(ctx context.Context, c *cases.Case, seen observation, recent [][]byte) (err error) {
	budget, symptom := shrinkRuns/3, seen.symptom()
	crashes := func(messages [][]byte) bool {
		var o observation
		if budget--; err == nil && budget >= 0 {
			o, err = r.replay(ctx, messages, r.Timeout)
		}
		return o.symptom() == symptom
	}
	if len(recent) < 2 || !crashes(recent) {
		seen.Message += "; it did not happen again"
		if len(recent) == 0 {
			recent = [][]byte{slices.Clone(c.Payload)}
		}
	} else if recent = cases.Reduce(recent, crashes); len(recent) > 1 {
		seen.Message += fmt.Sprintf(", after the %s before it", terminal.Plural(len(recent)-1, "message"))
	}
	f, addErr := r.add(seen, cases.Shrunk{}, recent)
	r.repeatOf(c, seen).finding = f
	return cmp.Or(err, addErr)
}

// symptom is what a failure must keep while it is shrunk.
func (o observation) symptom() string {
	switch o.kind {
	case Crash:
		if trace := readTrace(o.Stderr); trace.place != "" {
			return fmt.Sprint(o.kind, trace.headline, trace.place)
		}
		status, _, _ := strings.Cut(strings.ReplaceAll(o.Message, ";", ","), ",")
		return fmt.Sprint(o.kind, status, readTrace(o.Stderr).headline)
	case AcceptsInvalid:
		if o.why.Kind != bitio.Truncated {
			return fmt.Sprint(o.kind, o.why.Kind, lastSteps(o.why.Path), withoutNumbers(o.why.Message))
		}
	}
	return string(o.kind)
}

// cause names the group of a failure: its symptom if that points into the code or the schema, and else that with the field.
func (o observation) cause(shrunk cases.Shrunk) string {
	switch {
	case o.kind == Crash && readTrace(o.Stderr).place != "", o.kind == AcceptsInvalid && o.why.Kind != bitio.Truncated:
		return o.symptom()
	case shrunk.Cut:
		return o.symptom() + " when cut"
	}
	return o.symptom() + " at " + lastSteps(shrunk.Path)
}

// add counts a failure towards its finding, which it makes and saves if it is new. The last of the messages is the case.
func (r *runner) add(o observation, shrunk cases.Shrunk, messages [][]byte) (*Finding, error) {
	if known := r.groups[o.cause(shrunk)]; known != nil {
		known.Count++
		return known, nil
	}
	f := newFinding(o, shrunk.Path, messages)
	f.Case, f.cut = r.report.Cases, shrunk.Cut
	r.groups[o.cause(shrunk)], r.report.Findings = f, append(r.report.Findings, f)
	if len(r.report.Findings) == mostFindings {
		r.notef("stopped early, at %d findings", mostFindings)
		r.stop = true
	}
	if f.Kind == RejectsValid && r.validAccepted == 0 {
		return f, nil // the reader may turn out to reject everything
	}
	return f, r.save(f)
}

func newFinding(o observation, path string, messages [][]byte) *Finding {
	f := &Finding{Kind: o.kind, Path: path, Message: o.Message, Stderr: o.Stderr, Count: 1, messages: messages}
	f.Payload = hex.EncodeToString(messages[len(messages)-1])
	// The decoder names the rule that the reader passed over. For a check it names only the struct.
	if o.kind == AcceptsInvalid && (o.why.Kind != bitio.Check || !strings.HasPrefix(path, o.why.Path)) {
		f.Path = cmp.Or(o.why.Path, path)
	}
	if trace := readTrace(o.Stderr); o.kind == Crash && trace.line != "" {
		f.Message += ": " + trace.line
	}
	if len(f.Path) > 200 {
		f.Path = f.Path[:strings.LastIndexAny(f.Path[:200], ".[")+1] + "…"
	}
	return f
}

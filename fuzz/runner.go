package fuzz

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/fuzz/internal/target"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/codec"
)

// A run ends early once more of it would only repeat itself at length.
const (
	mostFindings     = 50
	mostHangs        = 40
	mostSessionHangs = 400
	mostRejections   = 500 // valid cases, with none accepted
)

// runner is one run.
type runner struct {
	Options
	report *Report
	stop   bool // the run is to end early

	// The schema's side.
	space        *cases.Space
	judge        *cases.Judge
	coverage     *cases.Coverage
	acceptance   *cases.Acceptance
	conversation *cases.Conversation // for sessions that are run again
	samples      []sample            // to save with a finding

	// The reader's side.
	target         target.Target
	reader         string         // names the kind of target
	client         *liveClient    // of a server
	hasReplies     bool           // the target gives a server's replies
	cannotRestart  bool           // so its first failure ends the run, and is not shrunk
	history        history        // of single cases; empty if the reader starts anew for each
	sessionHistory sessionHistory // of sessions
	exit           exitBehaviour
	slowest        time.Duration     // of the answers so far
	variants       []json.RawMessage // to save with a finding of pktool's own reader

	// The failures so far.
	groups         map[string]*Finding // by cause
	similar        map[similarKey]*similarFailures
	patterns       []*pattern
	hangs          int
	slow           int // cases that gave no answer in time, but only once
	stateDependent int // cases that were answered wrongly only after others

	// Counts for the notes at the end.
	answered                     int // cases that drew a reply
	replies, unreadReplies       int
	validAccepted, validRejected int
	firstRejection               string // what the reader said to the first valid case that it rejected
}

// eachCase calls test for each case until the run's count or time is up.
func (r *runner) eachCase(ctx context.Context, test func(context.Context, *cases.Case) error) error {
	if r.Cases == 0 || r.stop {
		return nil
	}
	timed := ctx
	if r.Time > 0 {
		var cancel context.CancelFunc
		timed, cancel = context.WithTimeout(ctx, r.Time)
		defer cancel()
	}
	for c := range r.space.Cases(r.Seed) {
		r.report.Cases++
		if err := r.writeCorpus(c.Payload); err != nil {
			return err
		}
		if err := test(ctx, c); err != nil {
			return err
		}
		if r.report.Cases == r.Cases || r.stop || timed.Err() != nil {
			break
		}
	}
	return ctx.Err()
}

// caseTimeout is the timeout or, once a reader is known to hang, a shorter time that is still far beyond any of its answers.
// A hang is replayed with the whole timeout before it becomes a new finding.
func (r *runner) caseTimeout() time.Duration {
	if r.hangs == 0 {
		return r.Timeout
	}
	return min(max(4*r.slowest, 100*time.Millisecond), r.Timeout)
}

// test runs one case, and looks into it if it fails.
func (r *runner) test(ctx context.Context, c *cases.Case) error {
	o, err := r.observe(ctx, c.Payload, r.caseTimeout())
	if err != nil {
		return err
	}
	r.count(o)
	if r.Persistent && !o.Failed() {
		r.history.add(c.Payload, r.report.Cases)
	}
	if o.kind != "" {
		sent := r.history.present()
		if o.Failed() || !r.Persistent {
			sent = append(sent, slices.Clone(c.Payload))
			r.history.restart()
		}
		err = r.investigate(ctx, c, o, sent)
	}
	if err == nil && r.history.full() {
		return r.checkExit(ctx) // a new process, so that the history always holds all that one has had
	}
	return err
}

// restart resets the reader between single cases. [runner.restartProcess] is the one for sessions.
func (r *runner) restart() {
	r.target.Reset()
	r.history.restart()
}

// count notes the case that was judged last.
func (r *runner) count(o observation) { r.countValue(o, &r.judge.Value) }

// countValue notes a case, and what was read of it.
func (r *runner) countValue(o observation, v *codec.Value) {
	r.coverage.Add(v)
	answered := !o.Failed() && len(o.Replies) > 0
	if answered {
		r.answered++
	}
	if o.why == nil && (r.hasReplies || o.Outcome != target.Survived && r.UDP == nil) {
		r.acceptance.Add(v, answered || o.Outcome == target.Accepted)
	}
	if r.hasReplies {
		o.Outcome = target.Survived // a closed connection is no verdict on the message
	}
	switch o.Outcome {
	case target.Accepted:
		r.report.Accepted++
	case target.Rejected:
		r.report.Rejected++
	}
	if o.verdict == cases.Valid {
		r.countValid(o)
	}
	// Sessions go on, since a search may take long to find what a reader wants first.
	if r.Session == 0 && r.validRejected == mostRejections && r.rejectsAll() {
		r.stop = true
	}
}

func (r *runner) countValid(o observation) {
	r.report.Valid++
	switch o.Outcome {
	case target.Accepted:
		r.validAccepted++
	case target.Rejected:
		r.validRejected++
		r.firstRejection = cmp.Or(r.firstRejection, o.Stderr)
	}
}

func (r *runner) rejectsAll() bool { return r.validRejected > 0 && r.validRejected == r.report.Valid }

var errRejectsAll = errors.New("the reader rejects every valid case")

// concludeValid fails a run that has tested nothing, and else saves the rejects-valid findings that addFailure held back.
func (r *runner) concludeValid() error {
	switch {
	case r.rejectsAll():
		return fmt.Errorf("%w (%s), so the run tests nothing. Check that it reads this schema's messages, from this sender\n%s",
			errRejectsAll, terminal.Count(r.validRejected), strings.TrimSpace(r.firstRejection))
	case r.report.Cases > 0 && r.report.Valid == 0:
		r.notef("warning: no case was valid by the schema. " +
			"If messages depend on earlier ones or on their channel, add --prelude, --from or --channel")
		if r.report.Accepted == 0 && len(r.report.Findings) == 0 {
			return errors.New("the reader rejects every case, so the run tests nothing")
		}
	case !r.Strict && r.validRejected > 0 && r.Session == 0:
		r.notef("the reader rejects %s of %s; --strict makes those findings",
			terminal.Count(r.validRejected), terminal.Plural(r.report.Valid, "valid case"))
	}
	for _, f := range r.report.Findings {
		if f.Kind == RejectsValid && f.File == "" {
			if err := r.save(f); err != nil {
				return err
			}
		}
	}
	return nil
}

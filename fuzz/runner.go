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
	mostRefusals     = 500 // valid cases, with none accepted
)

// runner is one run.
type runner struct {
	Options
	space      *cases.Space
	judge      *cases.Judge
	coverage   *cases.Coverage
	acceptance *cases.Acceptance
	talk       *cases.Conversation // for sessions that are run again
	target     target.Target
	client     *liveClient // of a server
	reader     string      // names the kind of target
	final      bool        // the reader cannot be started again, so its first failure ends the run, and is not shrunk
	history    history     // empty if the reader starts anew for each case
	hears      bool        // the target gives a server's replies
	past       past
	exit       exitHabits
	samples    []sample
	report     *Report

	groups    map[string]*Finding
	repeats   map[repeatKey]*repeat
	patterns  []*pattern
	slowest   time.Duration // of the answers so far
	hangs     int
	slow      int // cases that gave no answer in time, but only once
	unsettled int // cases that were answered wrongly only after others
	stop      bool
	variants  []json.RawMessage // to save with a finding of pktool's own reader

	answered, replies, unreadReplies int
	validAccepted, validRejected     int
	refusal                          string // what the reader said to the first valid case that it rejected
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

// patience is the timeout or, once a reader is known to hang, a time that is still far beyond any of its answers.
// It only screens cases: a new finding has always waited out the timeout.
func (r *runner) patience() time.Duration {
	if r.hangs == 0 {
		return r.Timeout
	}
	return min(max(4*r.slowest, 100*time.Millisecond), r.Timeout)
}

func (r *runner) test(ctx context.Context, c *cases.Case) error {
	o, err := r.observe(ctx, c.Payload, r.patience())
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

// restart makes the next case the first that the reader has.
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
	if o.why == nil && (r.hears || o.Outcome != target.Survived && r.UDP == nil) {
		r.acceptance.Add(v, answered || o.Outcome == target.Accepted)
	}
	if r.hears {
		o.Outcome = target.Survived // a closed connection is no verdict on the message
	}
	valid := 0
	if o.verdict == cases.Valid {
		valid = 1
	}
	r.report.Valid += valid
	switch o.Outcome {
	case target.Accepted:
		r.report.Accepted++
		r.validAccepted += valid
	case target.Rejected:
		r.report.Rejected++
		r.validRejected += valid
		if valid == 1 {
			r.refusal = cmp.Or(r.refusal, o.Stderr)
		}
	}
	// A search may take long to find what a reader wants first.
	r.stop = r.stop || r.Session == 0 && r.validRejected == mostRefusals && r.rejectsAll()
}

func (r *runner) rejectsAll() bool { return r.validRejected > 0 && r.validRejected == r.report.Valid }

var errRejectsAll = errors.New("the reader rejects every valid case")

// concludeValid fails a run that has tested nothing, and else saves the valid messages that the reader rejects.
func (r *runner) concludeValid() error {
	switch {
	case r.rejectsAll():
		return fmt.Errorf("%w (%s), so the run tests nothing. Check that it reads this schema's messages, from this sender\n%s",
			errRejectsAll, terminal.Count(r.validRejected), strings.TrimSpace(r.refusal))
	case r.report.Cases > 0 && r.report.Valid == 0:
		r.notef("warning: no case was valid by the schema. If messages depend on earlier ones or on their channel, add --prelude, --from or --channel")
		if r.report.Accepted == 0 && len(r.report.Findings) == 0 {
			return errors.New("the reader rejects every case, so the run tests nothing")
		}
	case !r.Strict && r.validRejected > 0 && r.Session == 0:
		r.notef("the reader rejects %s of %s; --strict makes those findings", terminal.Count(r.validRejected), terminal.Plural(r.report.Valid, "valid case"))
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

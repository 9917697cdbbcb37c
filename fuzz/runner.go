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
	"github.com/pktool/pktool/internal/terminal"
	"github.com/pktool/pktool/schema/bitio"
)

// A run ends early once more of it would only repeat itself at length.
const (
	mostFindings = 50
	mostHangs    = 40
	mostRefusals = 500 // valid cases, with none accepted
)

// runner is one run.
type runner struct {
	Options
	space    *cases.Space
	judge    *cases.Judge
	coverage *cases.Coverage
	target   target.Target
	history  *history // nil if the reader starts anew for each case
	report   *Report

	groups   map[string]*Finding
	repeats  map[string]*repeat
	slowest  time.Duration // of the answers so far
	hangs    int
	stop     bool
	variants []json.RawMessage // to save with a finding of pktool's own reader

	validAccepted, validRejected int
	refusal                      string // what the reader said to the first valid case that it rejected
}

// observation is how a reader took a message, beside what the schema says of it.
type observation struct {
	target.Result
	verdict cases.Verdict
	why     *bitio.Error // it does not decode
	kind    Kind         // empty if all is well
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
		if err := test(ctx, c); err != nil {
			return err
		}
		if r.report.Cases == r.Cases || r.stop || timed.Err() != nil {
			break
		}
	}
	return ctx.Err()
}

func (r *runner) observe(ctx context.Context, payload []byte, timeout time.Duration) (o observation, err error) {
	r.history.add(payload)
	began := time.Now()
	if o.Result, err = r.target.Run(ctx, payload, timeout); err != nil {
		return o, err
	}
	switch o.verdict, o.why = r.judge.Judge(payload); {
	case o.Outcome == target.Crashed:
		o.kind = Crash
	case o.Outcome == target.Hung:
		o.kind = Hang
	case o.Outcome == target.Accepted && o.verdict == cases.Invalid:
		why := *o.why
		o.kind, o.why, o.Message = AcceptsInvalid, &why, fmt.Sprintf("bit %d: %s", why.Bit, why.Message)
	case o.Outcome == target.Rejected && o.verdict == cases.Valid && r.Strict:
		o.kind, o.Message = RejectsValid, "the schema allows this message"
	}
	if !o.Failed() {
		r.slowest = max(r.slowest, time.Since(began))
	}
	return o, nil
}

// replay gives some messages to a reader that has had no others, and returns how it took the last, or the one that it failed on.
func (r *runner) replay(ctx context.Context, messages [][]byte, timeout time.Duration) (o observation, err error) {
	r.target.Reset()
	r.history.clear()
	for i := 0; i < len(messages) && err == nil && !o.Failed(); i++ {
		o, err = r.observe(ctx, messages[i], timeout)
	}
	return o, err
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
	if o.kind == "" {
		return nil
	}
	return r.investigate(ctx, c, o)
}

func (r *runner) count(o observation) {
	r.coverage.Add(&r.judge.Value)
	valid := 0
	if o.verdict == cases.Valid {
		valid = 1
	}
	switch r.report.Valid += valid; o.Outcome {
	case target.Accepted:
		r.report.Accepted++
		r.validAccepted += valid
	case target.Rejected:
		r.report.Rejected++
		if r.validRejected += valid; valid == 1 {
			r.refusal = cmp.Or(r.refusal, o.Stderr)
		}
	}
	r.stop = r.stop || r.validRejected == mostRefusals && r.rejectsAll()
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
	case !r.Strict && r.validRejected > 0:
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

// history is the last messages that a reader has had, for a failure that needs more than one.
type history struct {
	messages [][]byte // a ring
	count    int
}

const historyLength = 256

func (h *history) add(payload []byte) {
	if h == nil {
		return
	}
	at := h.count % historyLength
	if h.count++; at == len(h.messages) {
		h.messages = append(h.messages, nil)
	}
	h.messages[at] = append(h.messages[at][:0], payload...)
}

func (h *history) clear() {
	if h != nil {
		h.count = 0
	}
}

// recent returns copies of the messages, the oldest first.
func (h *history) recent() (messages [][]byte) {
	if h == nil {
		return nil
	}
	for i := max(h.count-historyLength, 0); i < h.count; i++ {
		messages = append(messages, slices.Clone(h.messages[i%historyLength]))
	}
	return messages
}

package fuzz

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/schema/types"
)

// The most work that one failure may take.
const (
	shrinkRuns     = 300
	hangShrinkRuns = 40
	reduceMessages = 1 << 20 // over all the runs that look for the messages that it needs
	confirmRuns    = 4       // in each of which it must happen again, or else it is flaky
)

// similarFailures counts the failures that look alike before they are shrunk.
type similarFailures struct {
	count   int
	finding *Finding // that the last one to be looked into belongs to
}

type similarKey struct {
	symptom string
	aim     uint64
}

// investigate makes a finding of a case that failed, unless it is plainly one more of a known finding.
// The history is all that the reader's process had had, with the case.
func (r *runner) investigate(ctx context.Context, c *cases.Case, seen observation, history [][]byte) error {
	key := similarKey{seen.symptom(), c.Aim}
	if r.similar[key] == nil {
		r.similar[key] = &similarFailures{}
	}
	if r.isRepeat(key, seen.kind) {
		return nil
	}
	defer r.restart()
	f, err := r.isolate(ctx, c, seen, history)
	if f.kind == "" {
		return err
	}
	r.similar[key].finding, err = r.confirmAndAdd(ctx, &f, err)
	return err
}

// confirmAndAdd makes a finding of a failure. If an error such as an interruption cut its shrinking short, it is added as it is.
func (r *runner) confirmAndAdd(ctx context.Context, f *failure, err error) (*Finding, error) {
	if err == nil {
		err = r.confirm(ctx, f)
	}
	finding, addErr := r.addFailure(*f)
	return finding, cmp.Or(err, addErr)
}

// isRepeat counts a failure towards a known finding, if that is where it most likely belongs.
// Where the symptom does not tell, that is the finding of an earlier case that was aimed at the same site.
// Random cases have no aim, so of those the 1st, 2nd, 4th, 8th and so on are looked into.
func (r *runner) isRepeat(key similarKey, kind Kind) bool {
	known, alike := r.groups[key.symptom], r.similar[key]
	alike.count++
	powerOfTwo := bits.OnesCount(uint(alike.count)) == 1
	if known == nil && (key.aim != 0 || !powerOfTwo) {
		known = alike.finding
	}
	if known == nil {
		return false
	}
	r.countRepeat(known, kind)
	return true
}

func (r *runner) countRepeat(known *Finding, kind Kind) {
	known.Count++
	if kind == Hang {
		r.hangs++
	}
	if r.Session == 0 && r.hangs >= mostHangs || r.hangs >= mostSessionHangs {
		r.notef("stopped early, since %d cases have hung", r.hangs)
		r.stop = true
	}
}

// isolate returns the fewest and smallest messages that make a failure happen again. Its kind is empty if it is no finding.
func (r *runner) isolate(ctx context.Context, c *cases.Case, seen observation, history [][]byte) (failure, error) {
	alone, err := r.replay(ctx, [][]byte{c.Payload}, seen.kind, r.Timeout)
	switch {
	case err != nil:
		return failure{}, err
	case alone.resembles(seen), alone.Failed() && !alone.atExit: // the case fails by itself, if perhaps in another way
		return r.shrink(ctx, c, alone)
	case seen.kind == RejectsValid, seen.kind == AcceptsInvalid && r.space.Root.Has(types.UsesTables):
		r.stateDependent++ // the judge knows nothing of the state that earlier cases left
		return failure{}, nil
	}
	f := failure{observation: seen, messages: history}
	known := r.groups[f.cause()]
	if known != nil && seen.kind != Hang {
		return f, nil // it only adds to a count, so the history is not worth replaying
	}
	again, err := r.replay(ctx, history, seen.kind, r.Timeout)
	switch {
	case err == nil && again.resembles(seen):
		return r.reduce(ctx, failure{observation: again, messages: history[:again.sent]})
	case seen.kind == Hang && r.caseTimeout() < r.Timeout:
		return failure{}, err // it had only the shortened timeout
	case seen.kind == Hang:
		r.slow++
		return failure{}, err
	}
	f.flaky = err == nil
	return f, err
}

// shrinkBudget returns how often the reader may be run to simplify a failure.
func (r *runner) shrinkBudget(kind Kind) int {
	if kind == Hang {
		return hangShrinkRuns
	}
	return shrinkRuns
}

// reduce drops the messages that a failure does not need.
func (r *runner) reduce(ctx context.Context, whole failure) (failure, error) {
	if whole.kind == Hang {
		r.hangs++
	}
	f := whole
	runs := r.shrinkBudget(whole.kind) / 2
	sent := 0
	var err error
	cases.Reduce(whole.messages, func(fewer [][]byte) bool {
		if err != nil || runs == 0 || sent > reduceMessages {
			return true // this ends Reduce soonest; the result is f, not what Reduce returns
		}
		if len(fewer) == 0 {
			return false
		}
		runs--
		sent += len(fewer)
		var o observation
		o, err = r.replay(ctx, fewer, whole.kind, r.caseTimeout())
		if err != nil || !o.resembles(whole.observation) {
			return false
		}
		f = failure{observation: o, messages: fewer[:o.sent]}
		return true
	})
	if err == nil && f.kind == Hang {
		f.observation, err = r.replay(ctx, f.messages, Hang, r.Timeout)
		if f.kind != Hang {
			f = whole
		}
	}
	if err != nil || len(f.messages) > 1 {
		return f, err
	}
	number := r.history.numberOf(f.messages[0])
	f, err = r.shrink(ctx, r.space.CaseOf(f.messages[0]), f.observation)
	f.number = number
	return f, err
}

// shrink simplifies a case that fails by itself, and names its field.
func (r *runner) shrink(ctx context.Context, c *cases.Case, o observation) (failure, error) {
	f := failure{observation: o, messages: [][]byte{slices.Clone(c.Payload)}}
	err := r.blamePacket(ctx, &f)
	if !slices.Equal(f.messages[0], c.Payload) {
		c = r.space.CaseOf(f.messages[0])
	}
	if o.kind == Hang {
		r.hangs++
	}
	f.shrunk = r.space.Shrink(c, r.shrinkBudget(o.kind), func(smaller []byte) bool {
		var again observation
		switch {
		case err != nil:
		case o.atExit:
			again, err = r.replay(ctx, [][]byte{smaller}, Crash, r.caseTimeout())
		default:
			again, err = r.observe(ctx, smaller, r.caseTimeout())
		}
		return err == nil && again.symptom() == o.symptom()
	})
	if err != nil || r.groups[f.cause()] != nil || slices.Equal(f.shrunk.Payload, f.messages[0]) {
		return f, err
	}
	smallest := [][]byte{f.shrunk.Payload}
	again, err := r.replay(ctx, smallest, o.kind, r.Timeout)
	if err == nil && again.symptom() == o.symptom() {
		f.observation, f.messages = again, smallest
	}
	return f, err
}

// confirm marks a new finding as flaky unless it happens every time. A hang has waited out the timeout twice already.
func (r *runner) confirm(ctx context.Context, f *failure) error {
	if f.kind == Hang || r.groups[f.cause()] != nil {
		return nil
	}
	for run := 0; run < confirmRuns && !f.flaky; run++ {
		again, err := r.replayFailure(ctx, f, f.kind)
		if err != nil {
			return err
		}
		f.flaky = !again.resembles(f.observation)
	}
	return nil
}

// checkExit looks at how a persistent reader exits after the cases of the history, and starts a new history.
// If some of them went to a process that was killed or crashed, a new one gets them all.
func (r *runner) checkExit(ctx context.Context) error {
	all := r.history.messages
	restarted := r.history.start > 0
	defer func() {
		r.target.Reset()
		r.history = history{}
	}()
	var o observation
	var err error
	switch {
	case len(all) == 0 || r.exit.never:
	case restarted:
		o, err = r.replay(ctx, all, Crash, r.Timeout)
	default:
		o, err = r.awaitExit(ctx)
	}
	if err != nil || !o.atExit {
		return err
	}
	return r.investigate(ctx, &cases.Case{Payload: all[len(all)-1]}, o, all)
}

package fuzz

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/internal/base/terminal"
)

// The most runs that shrinking one session may take.
const (
	sessionShrinkRuns     = 1500
	sessionHangShrinkRuns = 200
)

// pattern is the kinds of message that a finding was shrunk to. It tells failures apart where the reader's words do not.
type pattern struct {
	symptom string
	kinds   []string
	finding *Finding
	count   int
}

// countsAsRepeat counts a failure towards a known finding, if that is where it most likely belongs.
func (r *runner) countsAsRepeat(o observation, messages []cases.Message) bool {
	known := r.groups[o.symptom()]
	if known == nil && r.patterns != nil {
		known = r.matchPattern(o.symptom(), r.conversation.Kinds(messages), o.atExit)
	}
	if known != nil {
		r.countRepeat(known, o.kind)
	}
	return known != nil
}

// matchPattern returns the finding whose pattern occurs, in order, among the kinds of a failed session.
// It returns nil for a pattern's 4th, 16th, 64th failure and so on, so that a second fault cannot hide behind it.
func (r *runner) matchPattern(symptom string, kinds []string, atExit bool) *Finding {
	for _, p := range r.patterns {
		endsAlike := atExit || len(p.kinds) == 0 || len(kinds) > 0 && p.kinds[len(p.kinds)-1] == kinds[len(kinds)-1]
		if p.symptom != symptom || !endsAlike || !isSubsequence(p.kinds, kinds) {
			continue
		}
		p.count++
		powerOfFour := bits.OnesCount(uint(p.count)) == 1 && bits.Len(uint(p.count))%2 == 1
		if powerOfFour {
			return nil
		}
		return p.finding
	}
	return nil
}

// isSubsequence reports whether all has each of some, in their order.
func isSubsequence(some, all []string) bool {
	for _, name := range all {
		if len(some) > 0 && some[0] == name {
			some = some[1:]
		}
	}
	return len(some) == 0
}

// investigateSession makes a finding of a session in which the reader failed. The runner's sessionHistory has that session too.
func (r *runner) investigateSession(ctx context.Context, seen observation, s session) error {
	all := r.sessionHistory.messages()
	if all == nil {
		all = s.messages
	}
	if all == nil {
		return fmt.Errorf("the reader fails before the first case: %s\n%s", seen.Message, strings.TrimSpace(seen.Stderr))
	}
	if r.cannotRestart {
		r.stop = true
		f := r.sessionFailure(seen, all)
		f.story = r.space.Story(r.sessionHistory.sessions[len(r.sessionHistory.sessions)-1])
		if !seen.atExit {
			f.shrunk.Path = r.conversation.LastPath(all)
		}
		f.remark = fmt.Sprintf("; it is not shrunk, and the file has the last %s", terminal.Plural(len(all), "message"))
		_, err := r.addFailure(f)
		return err
	}
	defer r.restartProcess()
	f, err := r.isolateSession(ctx, seen, s, all)
	if f.kind == "" {
		return err
	}
	finding, err := r.confirmAndAdd(ctx, &f, err)
	r.addPattern(f, finding)
	return err
}

func (r *runner) addPattern(f failure, finding *Finding) {
	p := &pattern{symptom: f.symptom(), kinds: f.kinds, finding: finding, count: 1}
	if f.flaky {
		p.kinds = nil
	}
	same := func(old *pattern) bool { return old.symptom == p.symptom && slices.Equal(old.kinds, p.kinds) }
	if !slices.ContainsFunc(r.patterns, same) {
		r.patterns = append(r.patterns, p)
	}
}

func (r *runner) sessionFailure(o observation, messages []cases.Message) failure {
	f := failure{observation: o, session: messages, kinds: r.conversation.Kinds(messages)}
	for _, m := range messages {
		f.messages = append(f.messages, m.Payload)
	}
	return f
}

// isolateSession finds messages that make a failure happen again in a new process, and shrinks them: the session's
// accepted ones, or all of it, or all that the process has had. The failure's kind is empty if it is no finding.
func (r *runner) isolateSession(ctx context.Context, seen observation, s session, all []cases.Message) (failure, error) {
	tried := 0
	for _, messages := range [][]cases.Message{s.accepted, s.messages, all} {
		if len(messages) == tried {
			continue
		}
		tried = len(messages)
		again, err := r.replaySession(ctx, messages, true, r.Timeout)
		if err != nil {
			return failure{}, err
		}
		if again.resembles(seen) {
			return r.shrinkSession(ctx, again, messages[:again.sent])
		}
	}
	switch {
	case seen.kind == Hang && r.caseTimeout() < r.Timeout: // it had only the shortened timeout
	case seen.kind == Hang:
		r.slow++
	case !seen.Failed():
		r.stateDependent++
	default:
		f := r.sessionFailure(seen, all)
		f.flaky = true
		f.story = r.space.Story(s.messages)
		return f, nil
	}
	return failure{}, nil
}

// shrinkSession simplifies messages that fail in a new process. It first tries to do so with resets alone, which is faster.
func (r *runner) shrinkSession(ctx context.Context, o observation, messages []cases.Message) (failure, error) {
	if o.kind == Hang {
		r.hangs++
	}
	needsProcess := o.atExit && r.Reset && !o.atReset || hasReset(messages)
	tries := []bool{true}
	if r.keepsProcess() && !needsProcess {
		tries = []bool{false, true}
	}
	var err error
	for _, newProcess := range tries {
		var shrunk cases.ShrunkSession
		var again observation
		shrunk, err = r.shrinkWith(ctx, o, messages, newProcess)
		if err == nil {
			again, err = r.replaySession(ctx, shrunk.Messages, true, r.Timeout)
		}
		if err != nil {
			break
		}
		if again.resembles(o) {
			f := r.sessionFailure(again, shrunk.Messages)
			f.shrunk, f.story = shrunk.Shrunk, shrunk.Story
			return f, nil
		}
	}
	f := r.sessionFailure(o, messages)
	f.story = r.space.Story(messages)
	return f, err
}

// hasReset reports whether some messages are several sessions.
func hasReset(messages []cases.Message) bool {
	return slices.ContainsFunc(messages, func(m cases.Message) bool { return m.Fresh })
}

// shrinkWith shrinks a session, with a new process for each try or else with resets.
func (r *runner) shrinkWith(
	ctx context.Context, o observation, messages []cases.Message, newProcess bool,
) (cases.ShrunkSession, error) {
	runs, sent := sessionShrinkRuns, 0
	if o.kind == Hang {
		runs = sessionHangShrinkRuns
	}
	var err error
	shrunk := r.space.ShrinkSession(messages, runs, func(fewer []cases.Message) int {
		sent += len(fewer)
		if err != nil || sent > reduceMessages {
			return 0
		}
		var again observation
		again, err = r.replaySession(ctx, fewer, newProcess, r.caseTimeout())
		if err != nil || !again.resembles(o) || again.crash.line != "" && again.symptom() != o.symptom() {
			return 0
		}
		return again.sent
	})
	return shrunk, err
}

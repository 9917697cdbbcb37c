package fuzz

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/fuzz/internal/target"
)

// defaultSession is the most messages in a session with a live server, unless Options.Session says otherwise.
const defaultSession = 32

// session is the messages that a reader has had since it was reset.
type session struct {
	messages []cases.Message
	accepted []cases.Message // those that it did not reject
	sent     [][]byte        // the bytes of each message, after [cases.Conversation.Fill]
}

// fuzzSessions runs sessions until the run's count or time is up.
func (r *runner) fuzzSessions(ctx context.Context) error {
	if r.Cases == 0 || r.stop {
		return nil
	}
	search := r.space.NewSearch(r.Seed, r.Session, r.captured)
	defer search.Close()
	began := time.Now()
	done := func() bool {
		return r.stop || r.report.Cases >= r.Cases || ctx.Err() != nil || r.Time > 0 && time.Since(began) >= r.Time
	}
	for !done() {
		if err := r.runSession(ctx, search, done); err != nil {
			return err
		}
		if r.sessionHistory.full() && !r.cannotRestart {
			if err := r.endProcess(ctx); err != nil {
				return err
			}
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return r.endProcess(ctx)
}

// runSession runs one new session, and looks into it if it fails.
func (r *runner) runSession(ctx context.Context, search *cases.Search, done func() bool) error {
	var s session
	r.report.Sessions++
	o, err := r.beginSession(ctx, search.Conversation, r.caseTimeout())
	if err == nil && o.Closed {
		return errors.New("the server ends the connection before the first case, so the run tests nothing")
	}
	if err == nil && !o.Failed() {
		o, err = r.sendSession(ctx, search, &s, done)
	}
	if err == nil {
		err = r.writeCorpus(frames(s.sent))
	}
	if err == nil && o.kind == "" {
		o, err = r.endSession(ctx, r.caseTimeout())
		if o.kind != "" {
			o.isRepeat = r.countsAsRepeat(o, s.messages)
		}
	}
	if r.keepsProcess() {
		r.sessionHistory.add(s.messages)
	}
	switch {
	case err != nil || o.kind == "":
		return err
	case o.isRepeat:
		r.restartProcess()
		return nil
	}
	return r.investigateSession(ctx, o, s)
}

// sendSession sends messages until the session ends, or the reader fails on one.
func (r *runner) sendSession(ctx context.Context, search *cases.Search, s *session, done func() bool) (observation, error) {
	for m := range search.Session() {
		o, err := r.exchange(ctx, search.Conversation, m, r.caseTimeout())
		if err != nil {
			return o, err
		}
		r.report.Cases++
		r.countValue(o, &search.Value)
		s.messages = append(s.messages, *m)
		s.sent = append(s.sent, o.payload)
		if o.Outcome != target.Rejected {
			s.accepted = append(s.accepted, *m)
		}
		search.Learn(responseOf(o.Result))
		if o.kind != "" {
			o.isRepeat = r.countsAsRepeat(o, s.messages)
		}
		if o.Failed() || o.kind != "" && !o.isRepeat {
			return o, nil
		}
		if o.Closed || done() {
			break
		}
	}
	return observation{}, nil
}

func responseOf(result target.Result) cases.Response {
	switch {
	case result.Failed():
		return cases.Failed
	case result.Outcome == target.Rejected || result.Closed:
		return cases.Rejected
	case result.Outcome == target.Survived && len(result.Replies) == 0:
		return cases.Silent
	}
	return cases.Accepted
}

// keepsProcess reports whether one process of the reader serves many sessions.
func (r *runner) keepsProcess() bool { return r.Reset || r.To != nil }

// beginSession connects, and gives the conversation a server's greeting and the prelude.
// A persistent reader gets the prelude from its target.
func (r *runner) beginSession(ctx context.Context, conversation *cases.Conversation, timeout time.Duration) (observation, error) {
	conversation.Begin()
	if greeter, ok := r.target.(target.Greeter); ok {
		result, err := greeter.Greeting(ctx, timeout)
		if err != nil || result.Failed() || result.Closed {
			return failureOf(result), err
		}
		r.takeReplies(conversation, result.Replies)
	}
	for _, payload := range r.Prelude {
		if r.To == nil {
			conversation.Sent(payload, false)
			continue
		}
		o, err := r.exchange(ctx, conversation, &cases.Message{Payload: payload, Echo: true}, timeout)
		if err != nil || o.Failed() || o.Closed {
			return o, err
		}
	}
	return observation{}, nil
}

// exchange sends one message of a session.
func (r *runner) exchange(
	ctx context.Context, conversation *cases.Conversation, m *cases.Message, timeout time.Duration,
) (observation, error) {
	payload := conversation.Fill(m)
	o, err := r.observeBy(ctx, conversation.JudgeNext, payload, timeout)
	if err != nil {
		return o, err
	}
	conversation.Sent(payload, o.Outcome == target.Rejected)
	r.takeReplies(conversation, o.Replies)
	return o, nil
}

func (r *runner) takeReplies(conversation *cases.Conversation, replies []target.Reply) {
	for _, reply := range replies {
		r.replies++
		if !conversation.Received(reply.Payload, reply.Channel) {
			r.unreadReplies++
		}
	}
}

// finisher is a target that may fail when its input or its connection ends.
type finisher interface {
	Finish(ctx context.Context, timeout time.Duration) (target.Result, error)
}

// endSession makes the reader forget a session, and returns the failure that this causes, if it does.
func (r *runner) endSession(ctx context.Context, timeout time.Duration) (o observation, err error) {
	var result target.Result
	switch reader := r.target.(type) {
	case *target.Persistent:
		if !r.Reset {
			defer reader.Reset()
			return r.awaitExit(ctx)
		}
		result, err = reader.Forget(ctx, timeout)
	case finisher:
		result, err = reader.Finish(ctx, timeout)
		r.target.Reset()
	default:
		r.target.Reset()
	}
	o = failureOf(result)
	o.atExit = o.Failed()
	o.atReset = o.Failed() && r.Reset
	return o, err
}

// endProcess looks at how a persistent reader exits after the sessions that it has had, and starts a new process.
func (r *runner) endProcess(ctx context.Context) error {
	if r.Reset && r.sessionHistory.sessions != nil {
		o, err := r.awaitExit(ctx)
		if err != nil {
			return err
		}
		if o.kind != "" && !r.countsAsRepeat(o, nil) {
			return r.investigateSession(ctx, o, session{})
		}
	}
	r.restartProcess()
	return nil
}

// restartProcess makes the next session the first that the reader's process has, if it can.
func (r *runner) restartProcess() {
	restarter, ok := r.target.(target.Restarter)
	if ok && !r.cannotRestart {
		restarter.Restart()
	} else {
		r.target.Reset()
	}
	if !r.cannotRestart {
		r.sessionHistory = sessionHistory{}
	}
}

// checkReset makes sure that a reader offers the reset, since one that does not would seem to crash or hang.
func (r *runner) checkReset(ctx context.Context) error {
	reader, ok := r.target.(*target.Persistent)
	if !ok || !r.Reset {
		return nil
	}
	result, err := reader.Forget(ctx, r.Timeout)
	if err == nil && result.Failed() {
		return fmt.Errorf("%w (%s)\n%s", target.ErrNoReset, result.Message, result.Stderr)
	}
	return err
}

// replaySession gives some sessions to a reader, and returns how it took the last message, or the one that it failed on.
// With newProcess, it starts one first. The end of the session is looked at too.
func (r *runner) replaySession(
	ctx context.Context, messages []cases.Message, newProcess bool, timeout time.Duration,
) (observation, error) {
	if newProcess {
		r.restartProcess()
	}
	o, err := r.beginSession(ctx, r.conversation, timeout)
	for i := 0; i < len(messages) && err == nil && !o.Failed(); i++ {
		if messages[i].Fresh {
			o, err = r.nextSession(ctx, timeout)
			o.sent = i
		}
		if err == nil && !o.Failed() && !o.Closed {
			o, err = r.exchange(ctx, r.conversation, &messages[i], timeout)
			o.sent = i + 1
		}
	}
	if err != nil || o.Failed() {
		o.sent = min(max(o.sent, 1), len(messages))
		r.target.Reset()
		return o, err
	}
	end, err := r.endSession(ctx, timeout)
	if err == nil && end.kind == "" && newProcess && r.Reset {
		end, err = r.awaitExit(ctx)
	}
	if end.kind == "" || o.kind != "" {
		return o, err
	}
	end.sent = len(messages)
	return end, err
}

func (r *runner) nextSession(ctx context.Context, timeout time.Duration) (observation, error) {
	o, err := r.endSession(ctx, timeout)
	if err != nil || o.Failed() {
		return o, err
	}
	return r.beginSession(ctx, r.conversation, timeout)
}

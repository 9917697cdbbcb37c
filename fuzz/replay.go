package fuzz

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/fuzz/internal/target"
	"github.com/pktool/pktool/schema/bitio"
)

// observation is how a reader took a message, beside what the schema says of it.
type observation struct {
	target.Result
	verdict cases.Verdict
	why     *bitio.Error // why it does not decode, or nil
	kind    Kind         // empty if all is well
	crash   crashReport  // of a crash

	sent     int    // how many messages of a replay the reader got
	atExit   bool   // the reader answered them all, and failed once its input ended
	atReset  bool   // with atExit: it failed at the reset after a session, not at a real exit
	isRepeat bool   // it was counted towards a known finding
	payload  []byte // that was sent
	packet   []byte // for a Go target: the last message that fuzztest's Packet made from an input
}

// failureOf returns what a result shows by itself, without the schema.
func failureOf(result target.Result) observation {
	switch result.Outcome {
	case target.Crashed:
		return observation{Result: result, kind: Crash, crash: readCrashReport(result.Stderr)}
	case target.Hung:
		return observation{Result: result, kind: Hang}
	}
	return observation{Result: result}
}

// observe gives the reader one message, and compares what it does with the schema's verdict.
func (r *runner) observe(ctx context.Context, payload []byte, timeout time.Duration) (observation, error) {
	return r.observeBy(ctx, r.judge.Judge, payload, timeout)
}

// judgeFunc gives the schema's verdict on a message.
type judgeFunc func(payload []byte) (cases.Verdict, *bitio.Error)

func (r *runner) observeBy(ctx context.Context, judge judgeFunc, payload []byte, timeout time.Duration) (observation, error) {
	began := time.Now()
	result, err := r.target.Run(ctx, payload, timeout)
	if err != nil {
		return observation{}, err
	}
	o := failureOf(result)
	o.payload = payload
	o.verdict, o.why = judge(payload)
	switch {
	case o.Outcome == target.Accepted && o.verdict == cases.Invalid:
		why := *o.why
		o.kind = AcceptsInvalid
		o.why = &why // a copy, since the judge uses its error again
		o.Message = fmt.Sprintf("bit %d: %s", why.Bit, why.Message)
	case o.Outcome == target.Rejected && o.verdict == cases.Valid && r.Strict:
		o.kind, o.Message = RejectsValid, allowedMessage
	}
	if !o.Failed() {
		r.slowest = max(r.slowest, time.Since(began))
	}
	return o, nil
}

const allowedMessage = "the schema allows this message"

// replayFailure gives a failure's messages to a new process.
func (r *runner) replayFailure(ctx context.Context, f *failure, wanted Kind) (observation, error) {
	_, isTest := r.target.(*target.GoTest)
	if f.session != nil && !isTest {
		return r.replaySession(ctx, f.session, true, r.Timeout)
	}
	return r.replay(ctx, f.messages, wanted, r.Timeout)
}

// replay gives some messages to a reader that has had no others, and returns how it took the last, or the one that it failed on.
// When a crash is looked for, the reader's exit is too: it may answer first and die afterwards, or report a leak.
func (r *runner) replay(ctx context.Context, messages [][]byte, wanted Kind, timeout time.Duration) (observation, error) {
	if test, ok := r.target.(*target.GoTest); ok {
		result, err := test.RunAll(ctx, messages, timeout)
		o := failureOf(result.Result)
		o.sent, o.packet = result.Sent, result.Packet
		return o, err
	}
	r.target.Reset()
	var o observation
	for i, message := range messages {
		var err error
		o, err = r.observe(ctx, message, timeout)
		o.sent = i + 1
		if err != nil || o.Failed() {
			return o, err
		}
	}
	if wanted != Crash {
		return o, nil
	}
	exit, err := r.awaitExit(ctx)
	if exit.kind == "" {
		return o, err
	}
	exit.sent = len(messages)
	return exit, err
}

// exitBehaviour is what is known of how a persistent reader ends.
type exitBehaviour struct {
	never bool         // it goes on after its input has ended
	idle  *observation // its exit after no message, once that has been looked at
}

// awaitExit ends a persistent reader's input, and returns the crash that its exit is, if it is one.
func (r *runner) awaitExit(ctx context.Context) (observation, error) {
	reader, ok := r.target.(*target.Persistent)
	if !ok || r.exit.never {
		return observation{}, nil
	}
	result, err := reader.Finish(ctx, r.Timeout)
	if err == nil && result.Outcome == target.Hung {
		r.exit.never = true
		r.notef("warning: the reader does not exit when its input ends, so a check at exit, such as for leaks, never runs")
	}
	if err != nil || result.Outcome != target.Crashed {
		return observation{}, err
	}
	if r.exit.idle == nil {
		if err := r.learnIdleExit(ctx, reader); err != nil {
			return observation{}, err
		}
	}
	o := failureOf(result)
	if r.alwaysExitsSo(o) && !o.crash.sanitizer {
		return observation{}, nil
	}
	o.atExit = true
	return o, nil
}

// learnIdleExit sees how the reader exits when it has had no message.
func (r *runner) learnIdleExit(ctx context.Context, reader *target.Persistent) error {
	result, err := reader.Finish(ctx, r.Timeout)
	idle := failureOf(result)
	r.exit.idle = &idle
	if err == nil && idle.kind == Crash && !idle.crash.sanitizer {
		r.notef("warning: the reader fails when its input ends, even after no message (%s), so that is no finding. "+
			"It should exit with 0", idle.headline())
	}
	return err
}

// alwaysExitsSo reports whether a failure at exit is the one that the reader has after no message at all.
func (r *runner) alwaysExitsSo(o observation) bool {
	idle := r.exit.idle
	return idle != nil && idle.kind == Crash && idle.Message == o.Message && (!o.crash.explicit || idle.symptom() == o.symptom())
}

// headline gives how the reader ended, and its own words.
func (o observation) headline() string {
	return strings.TrimSuffix(o.Message+": "+o.crash.line, ": ")
}

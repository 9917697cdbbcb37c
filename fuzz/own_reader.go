package fuzz

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/fuzz/internal/reencode"
	"github.com/pktool/pktool/fuzz/internal/target"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/codec"
)

// ownReader is pktool's reader as a target: it decodes a message, prints its value and encodes that again.
type ownReader struct {
	*runner
	ctx     codec.Context
	decoder *codec.Decoder
	checker *reencode.Checker
	value   codec.Value
	json    []byte

	// progress goes up before and after each message, so it is odd while one is read.
	// The watchdog in fuzzOwn takes the run over by making it negative.
	progress atomic.Int64
	current  []byte // the message that is being read

	tables  *cases.Conversation // of the present session
	session []cases.Message     // with the message that is being read

	unstable int // messages whose value does not survive being encoded again
	example  string
}

// fuzzOwn runs the cases in a goroutine, and watches for a message that it never gets past.
func (r *runner) fuzzOwn(ctx context.Context) error {
	r.reader = ownReaderName
	c := r.Schema.Codec
	own := &ownReader{
		runner:  r,
		ctx:     r.space.Assumed(),
		decoder: c.NewDecoder(r.Limits),
		checker: reencode.NewChecker(c, r.Limits),
		tables:  r.space.NewConversation(),
	}
	own.Reset()
	done := make(chan error, 1)
	go func() { done <- own.run(ctx) }()

	// Counting ticks, rather than time, passes over a machine that stands still.
	const ticks = 20
	timeout := 5 * r.Timeout
	ticker := time.NewTicker(timeout/ticks + 1)
	defer ticker.Stop()
	for last, same := int64(0), 0; ; same++ {
		select {
		case err := <-done:
			return err
		case <-ticker.C:
		}
		progress := own.progress.Load()
		if progress != last || progress%2 == 0 {
			last, same = progress, 0
		} else if same >= ticks && own.progress.CompareAndSwap(progress, -1) {
			return own.fail(Hang, fmt.Sprintf("pktool's reader gave no answer within %v", timeout))
		}
	}
}

// fail makes a finding of the message that is being read.
func (own *ownReader) fail(kind Kind, message string) error {
	for _, variant := range own.ctx.Variants {
		own.variants = append(own.variants, slices.Clone(variant))
	}
	o := observation{Result: target.Result{Message: message}, kind: kind}
	f := failure{observation: o, session: own.session}
	for _, m := range own.session[:max(len(own.session)-1, 0)] {
		f.messages = append(f.messages, m.Payload)
	}
	f.messages = append(f.messages, slices.Clone(own.current))
	_, err := own.addFailure(f)
	return err
}

func (own *ownReader) run(ctx context.Context) error {
	defer own.saveIfPanicking()
	all, err := own.loadSaved()
	if err != nil {
		return err
	}
	for _, s := range all {
		own.ctx.Variants = nil
		for _, variant := range s.last.Variants {
			own.ctx.Variants = append(own.ctx.Variants, variant)
		}
		if err := own.reread(ctx, s); err != nil {
			return err
		}
		own.addSaved(failure{}, s)
	}
	if own.Session > 0 {
		own.target = own
		err = own.fuzzSessions(ctx)
	} else {
		err = own.eachCase(ctx, own.test)
	}
	if own.progress.Load() >= 0 && own.unstable > 0 {
		own.notef("%s that decode would be mismatched in a round trip; the shortest is %s",
			terminal.Plural(own.unstable, "case"), own.example)
	}
	return err
}

// saveIfPanicking makes a finding of a message that is left half read, which only a panic does.
// The panic then goes on, with its stack trace.
func (own *ownReader) saveIfPanicking() {
	progress := own.progress.Load()
	reading := progress > 0 && progress%2 == 1
	if !reading || !own.progress.CompareAndSwap(progress, -1) {
		return
	}
	if err := own.fail(Crash, "pktool's reader panics"); err == nil {
		f := own.report.Findings[len(own.report.Findings)-1]
		own.notef("crash: pktool's reader panics on %.200s\n  %s", f.Payload, f.Reproduce)
	}
}

// reread reads the messages of a saved finding.
func (own *ownReader) reread(ctx context.Context, s savedFinding) error {
	defer own.Reset()
	for _, message := range s.messages {
		if !s.last.Session {
			own.Reset()
		}
		if _, err := own.Run(ctx, message, 0); err != nil {
			return err
		}
	}
	return nil
}

// Run implements [target.Target], for sessions. It never reports a crash or a hang:
// saveIfPanicking and the watchdog in fuzzOwn do that.
func (own *ownReader) Run(_ context.Context, payload []byte, _ time.Duration) (target.Result, error) {
	own.session = append(own.session, cases.Message{Payload: payload})
	own.ctx.Tables = own.tables.Context().Tables
	accepted, _, abandoned := own.read(payload)
	if abandoned {
		return target.Result{}, context.Canceled
	}
	own.tables.Sent(payload, false)
	if accepted {
		return target.Result{Outcome: target.Accepted}, nil
	}
	return target.Result{Outcome: target.Rejected}, nil
}

// Reset implements [target.Target].
func (own *ownReader) Reset() {
	own.session = nil
	own.ctx.Tables = own.space.Assumed().Tables
	own.tables.Begin()
	for _, payload := range own.Prelude {
		own.tables.Sent(payload, false)
	}
}

// Close implements [target.Target].
func (own *ownReader) Close() {}

func (own *ownReader) test(_ context.Context, c *cases.Case) error {
	own.ctx.Variants = c.Variants
	accepted, valid, abandoned := own.read(c.Payload)
	switch {
	case abandoned:
		return context.Canceled
	case accepted:
		own.report.Accepted++
		own.acceptance.Add(&own.value, true)
	default:
		own.report.Rejected++
	}
	if valid {
		own.report.Valid++
	}
	own.coverage.Add(&own.value)
	return nil
}

// read reports whether a message decodes, whether it encodes to itself, and whether the watchdog has given up on it meanwhile.
func (own *ownReader) read(payload []byte) (accepted, valid, abandoned bool) {
	own.current = payload
	progress := own.progress.Add(1)
	accepted = own.decoder.Decode(&own.value, own.space.Root, payload, &own.ctx) == nil
	own.json = own.value.Root().AppendJSON(own.json[:0])
	var found *reencode.Difference
	if accepted {
		found = own.checker.Check(own.space.Root, &own.value, own.ctx)
	}
	if !own.progress.CompareAndSwap(progress, progress+1) {
		return false, false, true
	}
	if found != nil && !found.SameValue {
		example := terminal.Escape(fmt.Sprintf("%x: %s", payload[:min(len(payload), 512)], found.Message))
		own.unstable++
		if own.example == "" || len(example) < len(own.example) {
			own.example = example
		}
	}
	return accepted, accepted && found == nil, false
}

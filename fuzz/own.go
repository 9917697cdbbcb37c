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
	"github.com/pktool/pktool/internal/terminal"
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

	// turn is odd while a message is read. The watchdog takes the run over by making it negative.
	turn    atomic.Int64
	current []byte

	unstable int // messages whose value does not survive being encoded again
	example  string
}

func (r *runner) fuzzOwn(ctx context.Context) error {
	r.reader = ownReaderName
	c := r.Schema.Codec
	own := &ownReader{runner: r, ctx: r.space.Assumed(), decoder: c.NewDecoder(r.Limits), checker: reencode.NewChecker(c, r.Limits)}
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
		if turn := own.turn.Load(); turn != last || turn%2 == 0 {
			last, same = turn, 0
		} else if same >= ticks && own.turn.CompareAndSwap(turn, -1) {
			return own.fail(Hang, fmt.Sprintf("pktool's reader gave no answer within %v", timeout))
		}
	}
}

func (own *ownReader) fail(kind Kind, message string) error {
	for _, variant := range own.ctx.Variants {
		own.variants = append(own.variants, slices.Clone(variant))
	}
	o := observation{Result: target.Result{Message: message}, kind: kind}
	_, err := own.add(failure{observation: o, messages: [][]byte{slices.Clone(own.current)}})
	return err
}

func (own *ownReader) run(ctx context.Context) error {
	defer func() {
		// Only a panic leaves a turn odd. It goes on, with its trace, once the case is saved.
		if turn := own.turn.Load(); turn > 0 && turn%2 == 1 && own.turn.CompareAndSwap(turn, -1) && own.fail(Crash, "pktool's reader panics") == nil {
			f := own.report.Findings[len(own.report.Findings)-1]
			own.notef("crash: pktool's reader panics on %.200s\n  %s", f.Payload, f.Reproduce)
		}
	}()
	all, err := own.loadSaved()
	if err != nil {
		return err
	}
	for _, s := range all {
		own.ctx.Variants = nil
		for _, variant := range s.last.Variants {
			own.ctx.Variants = append(own.ctx.Variants, variant)
		}
		for _, message := range s.messages {
			if _, abandoned := own.read(message); abandoned {
				return context.Canceled
			}
		}
		own.addSaved(failure{}, s)
	}
	err = own.eachCase(ctx, own.test)
	if own.turn.Load() >= 0 && own.unstable > 0 {
		own.notef("%s that decode would be mismatched in a round trip; the shortest is %s", terminal.Plural(own.unstable, "case"), own.example)
	}
	return err
}

func (own *ownReader) test(_ context.Context, c *cases.Case) error {
	own.ctx.Variants = c.Variants
	accepted, abandoned := own.read(c.Payload)
	switch {
	case abandoned:
		return context.Canceled
	case accepted:
		own.report.Accepted++
	default:
		own.report.Rejected++
	}
	own.coverage.Add(&own.value)
	return nil
}

// read reports whether a message decodes, and whether the watchdog has given up on it meanwhile.
func (own *ownReader) read(payload []byte) (accepted, abandoned bool) {
	own.current = payload
	turn := own.turn.Add(1)
	accepted = own.decoder.Decode(&own.value, own.space.Root, payload, &own.ctx) == nil
	own.json = own.value.Root().AppendJSON(own.json[:0])
	var found *reencode.Difference
	if accepted {
		found = own.checker.Check(own.space.Root, &own.value, own.ctx)
	}
	if !own.turn.CompareAndSwap(turn, turn+1) {
		return false, true
	}
	if accepted && found == nil {
		own.report.Valid++
	} else if accepted && !found.SameValue {
		example := terminal.Escape(fmt.Sprintf("%x: %s", payload[:min(len(payload), 512)], found.Message))
		if own.unstable++; own.example == "" || len(example) < len(own.example) {
			own.example = example
		}
	}
	return accepted, false
}

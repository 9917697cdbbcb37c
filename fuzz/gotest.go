package fuzz

import (
	"context"
	"slices"
	"strconv"

	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/fuzz/internal/target"
)

// goCorpus is the most cases that Go's engine is given. It reads each from a file, and measures its coverage.
const goCorpus = 4000

// fuzzGo runs a Go target on the saved findings, the first cases and its own seeds, and then lets Go's engine go on.
// Go stops at the first failure, and so does the run.
func (r *runner) fuzzGo(ctx context.Context) error {
	test, err := target.BuildGoTest(ctx, r.Go, r.GoTarget)
	if err != nil {
		return err
	}
	defer test.Close()
	r.target = test
	r.reader = "--go-target " + test.Name
	r.Timeout *= 5 // Go takes seconds to overflow its stack, which is a crash and no hang
	all, err := r.rerunSaved(ctx)
	if err != nil || r.Cases == 0 || len(r.report.Findings) > 0 {
		return err
	}
	corpus, err := r.runGoCases(ctx, test)
	if err != nil || len(r.report.Findings) > 0 {
		return err
	}
	own, inputs, err := test.RunOwn(ctx, r.Timeout)
	if err == nil && own.Failed() {
		err = r.investigate(ctx, r.space.CaseOf(inputs[own.Blamed]), failureOf(own.Result), inputs)
	}
	if err != nil || len(r.report.Findings) > 0 {
		return err
	}
	for _, s := range all {
		corpus = append(corpus, s.messages[len(s.messages)-1])
	}
	return r.runGoEngine(ctx, test, corpus)
}

// runGoCases gives one process the first cases, and returns them. It counts those up to the one that fails.
func (r *runner) runGoCases(ctx context.Context, test *target.GoTest) (corpus [][]byte, err error) {
	for c := range r.space.Cases(r.Seed) {
		corpus = append(corpus, slices.Clone(c.Payload))
		if len(corpus) >= min(r.Cases, goCorpus) || ctx.Err() != nil {
			break
		}
	}
	var result target.GoResult
	first := 0 // of the corpus that the result is for
	// The cases are made again, as each is valid only until the next.
	for c := range r.space.Cases(r.Seed) {
		index := r.report.Cases
		if index == first {
			result, err = test.RunAll(ctx, corpus[first:], r.Timeout)
			if err != nil {
				break
			}
		}
		r.report.Cases++
		if err := r.writeCorpus(c.Payload); err != nil {
			return nil, err
		}
		verdict, _ := r.judge.Judge(c.Payload)
		r.count(observation{Result: target.Result{Outcome: target.Survived}, verdict: verdict})
		if result.Failed() && index == first+result.Blamed {
			err = r.investigate(ctx, c, failureOf(result.Result), corpus[first:][:result.Sent])
			first = index + 1 // if it was only slow, the rest have yet to run
		}
		if err != nil || len(r.report.Findings) > 0 || r.report.Cases == len(corpus) {
			break
		}
	}
	return corpus, err
}

func (r *runner) runGoEngine(ctx context.Context, test *target.GoTest, corpus [][]byte) error {
	var fuzztime string
	switch {
	case r.Time > 0:
		fuzztime = r.Time.String()
	case r.Cases > goCorpus:
		fuzztime = strconv.Itoa(r.Cases) + "x" // its own pass over the corpus counts
	default:
		return nil
	}
	result, err := test.Fuzz(ctx, corpus, fuzztime)
	r.report.Cases = max(r.report.Cases, result.Runs)
	if err != nil || !result.Failed() {
		return err
	}
	// The engine words a failure otherwise than a test does, and hides what a process says as it dies.
	inputs := [][]byte{result.Input}
	seen, err := r.replay(ctx, inputs, Crash, r.Timeout)
	if err != nil {
		return err
	}
	if seen.Failed() {
		err = r.investigate(ctx, r.space.CaseOf(result.Input), seen, inputs)
	}
	if err == nil && len(r.report.Findings) == 0 {
		_, err = r.addFailure(failure{observation: failureOf(result.Result), messages: inputs, flaky: true})
	}
	return err
}

// blamePacket puts the packet that fuzztest's Packet made in the place of a failure's one input, if that packet fails alike.
func (r *runner) blamePacket(ctx context.Context, f *failure) error {
	if f.packet == nil || len(f.messages) > 1 || slices.Equal(f.packet, f.messages[0]) {
		return nil
	}
	o, err := r.observe(ctx, f.packet, r.Timeout)
	if err == nil && o.symptom() == f.symptom() {
		f.messages = [][]byte{f.packet}
		f.shrunk = cases.Shrunk{}
		f.observation = o
	}
	return err
}

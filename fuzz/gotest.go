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

// fuzzGo gives Go's own engine the saved findings and the first cases as its corpus. Go stops at the first failure.
func (r *runner) fuzzGo(ctx context.Context) error {
	test, err := target.FindGoTest(ctx, r.Go, r.GoTarget)
	if err != nil {
		return err
	}
	all, err := r.loadSaved()
	if err != nil {
		return err
	}
	var corpus [][]byte
	for _, s := range all {
		corpus = append(corpus, s.messages[len(s.messages)-1])
	}
	err = r.eachCase(ctx, func(_ context.Context, c *cases.Case) error {
		verdict, _ := r.judge.Judge(c.Payload)
		r.count(observation{Result: target.Result{Outcome: target.Survived}, verdict: verdict})
		corpus, r.stop = append(corpus, slices.Clone(c.Payload)), r.report.Cases == goCorpus
		return nil
	})
	if err != nil {
		return err
	}
	fuzztime := ""
	if r.Time > 0 && r.Cases > 0 {
		fuzztime = r.Time.String()
	} else if r.Cases > goCorpus {
		fuzztime = strconv.Itoa(r.Cases) + "x" // its own pass over the corpus counts
	}
	failure, runs, err := test.Run(ctx, corpus, fuzztime, r.Timeout)
	if r.report.Cases, r.report.Rerun = max(r.report.Cases, runs), len(all); failure == nil {
		return err
	}
	return r.addGoFailure(failure, all)
}

func (r *runner) addGoFailure(failure *target.GoFailure, all []saved) error {
	o := observation{Result: failure.Result, kind: Crash}
	if failure.Outcome == target.Hung {
		o.kind = Hang
	}
	var shrunk cases.Shrunk
	switch index := failure.Index - len(all); {
	case failure.Index < 0:
		if _, why := r.judge.Judge(failure.Payload); why != nil {
			shrunk.Path = why.Path
		}
	case index < 0:
		r.report.Cases, r.report.Rerun = 0, failure.Index
		r.addSaved(o, all[failure.Index])
		return nil
	default:
		r.report.Cases = 0
		for c := range r.space.Cases(r.Seed) {
			if r.report.Cases++; r.report.Cases > index {
				shrunk.Path = r.space.Path(c)
				break
			}
		}
	}
	_, err := r.add(o, shrunk, [][]byte{failure.Payload})
	return err
}

package fuzz

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/internal/base/terminal"
)

// Run fuzzes a reader. If ctx ends the run, it returns the report so far with ctx's error. Any other error means that
// the reader could not be tested; the report is then nil if it has no findings, or if the reader rejects every valid case.
// Every process that it started has ended.
func Run(ctx context.Context, options Options) (*Report, error) {
	r, err := newRunner(options)
	if err != nil {
		return nil, err
	}
	switch {
	case options.Go != "":
		err = r.fuzzGo(ctx)
	case options.To != nil:
		err = r.fuzzLive(ctx)
	case options.UDP != nil:
		err = r.fuzzUDP(ctx)
	case options.Exec != "":
		err = r.fuzzCommand(ctx)
	default:
		err = r.fuzzOwn(ctx)
	}
	r.noteUnconfirmed()
	unanswered := r.concludeBranches()
	err = cmp.Or(err, unanswered)
	r.report.setCoverage(r.coverage)
	if err != nil && ctx.Err() == nil && (len(r.report.Findings) == 0 || errors.Is(err, errRejectsAll)) {
		return nil, err
	}
	return r.report, err
}

func newRunner(o Options) (*runner, error) {
	o.setDefaults()
	if err := o.check(); err != nil {
		return nil, err
	}
	root, err := cases.RootOf(o.Schema, o.From)
	if err != nil {
		return nil, err
	}
	space, err := cases.New(o.caseConfig(root))
	if err != nil {
		return nil, err
	}
	r := &runner{
		Options:      o,
		space:        space,
		judge:        space.NewJudge(),
		coverage:     space.NewCoverage(),
		acceptance:   space.NewAcceptance(),
		conversation: space.NewConversation(),
		hasReplies:   o.To != nil,
		report:       &Report{Seed: o.Seed, Findings: []*Finding{}, requiresAccepted: o.RequireAccepted},
		groups:       map[string]*Finding{},
		similar:      map[similarKey]*similarFailures{},
	}
	r.takeSamples()
	return r, nil
}

// fuzzTarget runs the saved findings, and then the cases or the sessions, against r.target. The caller closes that.
func (r *runner) fuzzTarget(ctx context.Context) error {
	if err := r.checkReset(ctx); err != nil {
		return err
	}
	if _, err := r.rerunSaved(ctx); err != nil {
		return err
	}
	run := r.fuzzCases
	if r.Session > 0 {
		run = r.fuzzSessions
	}
	err := run(ctx)
	if r.To != nil {
		return err
	}
	if err != nil && r.report.Accepted+r.report.Rejected+len(r.report.Findings) == 0 {
		return err // the reader never answered, so there is nothing to conclude
	}
	return errors.Join(err, r.concludeValid())
}

func (r *runner) fuzzCases(ctx context.Context) error {
	if err := r.eachCase(ctx, r.test); err != nil {
		return err
	}
	return r.checkExit(ctx)
}

// noteUnconfirmed tells of the failures that are no findings.
func (r *runner) noteUnconfirmed() {
	if r.slow > 0 {
		r.notef("%s gave no answer within %v, but not a second time", terminal.Plural(r.slow, "case"), r.Timeout)
	}
	if r.stateDependent > 0 {
		r.notef("the reader disagreed with the schema on %s, but not in a new process; its state may explain that",
			terminal.Plural(r.stateDependent, "case"))
	}
}

func (r *runner) notef(format string, args ...any) {
	if r.Note != nil {
		r.Note(fmt.Sprintf(format, args...))
	}
}

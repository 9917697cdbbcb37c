package fuzz

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/fuzz/internal/target"
)

// How often a saved finding must pass.
const (
	rerunTries = 3
	flakyTries = 20
)

// rerunSaved gives each saved finding to the reader, and reports those that still fail or that prove nothing.
func (r *runner) rerunSaved(ctx context.Context) ([]savedFinding, error) {
	all, err := r.loadSaved()
	if err != nil {
		return nil, err
	}
	defer func() {
		r.restartProcess()
		r.history.restart()
	}()
	for _, s := range all {
		f, err := r.rerun(ctx, s)
		if err != nil {
			return nil, err
		}
		r.addSaved(f, s)
		if f.kind != "" && r.cannotRestart {
			r.stop = true
			break
		}
	}
	return all, nil
}

// rerun tries a saved finding until it fails. As in any run, a hang counts only the second time.
func (r *runner) rerun(ctx context.Context, s savedFinding) (failure, error) {
	f := failure{messages: s.messages, shrunk: cases.Shrunk{Path: s.last.Path, Cut: s.last.Cut}, flaky: s.last.Flaky}
	if s.last.Session || r.To != nil {
		f.session = s.session
	}
	tries := rerunTries
	if f.flaky {
		tries = flakyTries
	}
	for try := range tries {
		o, err := r.replayFailure(ctx, &f, cmp.Or(s.last.Kind, Crash))
		if err == nil && o.kind == Hang && !r.cannotRestart {
			o, err = r.replayFailure(ctx, &f, Hang)
			f.flaky = f.flaky || s.last.Kind == Hang && o.kind != Hang
		}
		if err != nil {
			return f, err
		}
		if s.last.Kind == RejectsValid && o.Outcome == target.Rejected && o.verdict == cases.Valid {
			o.kind, o.Message = RejectsValid, allowedMessage // with or without Strict
		}
		f.observation = o
		if o.kind != "" {
			f.messages = s.messages[:o.sent]
			f.flaky = f.flaky || try > 0
			r.restoreStory(&f, s)
			err = r.blamePacket(ctx, &f)
			return f, err
		}
	}
	return f, nil
}

// restoreStory gives a saved session that has failed again its story, which is the saved one if it failed at the same message.
func (r *runner) restoreStory(f *failure, s savedFinding) {
	if f.session == nil {
		return
	}
	f.session = f.session[:len(f.messages)]
	f.kinds = r.conversation.Kinds(f.session)
	f.story = []string{s.last.Story}
	if len(f.session) < len(s.session) || s.last.Story == "" {
		f.story = r.space.Story(f.session)
	}
}

// addSaved reports what became of a saved finding. The failure has no kind if the reader passed.
func (r *runner) addSaved(f failure, s savedFinding) {
	r.report.Rerun++
	if f.kind == Hang {
		r.hangs++
	}
	if f.kind != "" {
		finding, isNew := r.group(f)
		if isNew {
			r.setFile(finding, s.file)
		}
		if f.session != nil {
			r.addPattern(f, finding)
		}
	}
	if f.kind != "" && (f.kind == s.last.Kind || f.Failed()) {
		return
	}
	reason := r.whyStale(s, f.observation)
	if reason != "" {
		r.report.Inconclusive = append(r.report.Inconclusive, Inconclusive{s.file, stale, reason})
	} else if f.flaky || s.last.Flaky {
		reason := fmt.Sprintf("this %s did not happen every time before, so passing does not show a fix", s.last.Kind)
		r.report.Inconclusive = append(r.report.Inconclusive, Inconclusive{s.file, flaky, reason})
	}
}

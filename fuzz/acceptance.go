package fuzz

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pktool/pktool/fuzz/internal/junit"
	"github.com/pktool/pktool/internal/base/terminal"
)

// Branch is what became of the cases that decode and take one branch of the schema.
type Branch struct {
	Path     string `json:"path"` // a union's member, the first field of an arm, or field=member for an enum that selects one
	Sent     int    `json:"sent"`
	Accepted int    `json:"accepted"` // or, by a server, answered
}

// neverAccepted returns the branches of which the reader accepted no case, less those inside another such.
func (r *Report) neverAccepted() (never []Branch) {
	for _, b := range r.Branches {
		inside := func(outer Branch) bool { return strings.HasPrefix(b.Path, outer.Path+".") }
		if b.Accepted == 0 && !slices.ContainsFunc(never, inside) {
			never = append(never, b)
		}
	}
	return never
}

// neverAcceptedWords returns the words for a branch that the reader did not take.
func (r *Report) neverAcceptedWords() string {
	if r.Answered != nil {
		return "never answered"
	}
	return "never accepted"
}

func (b Branch) describe() string {
	return terminal.Escape(fmt.Sprintf("%s (0 of %s)", b.Path, terminal.Count(b.Sent)))
}

// neverAcceptedLine returns the summary's line for the branches that were never accepted, or "".
func (r *Report) neverAcceptedLine() string {
	var names []string
	for _, b := range r.neverAccepted() {
		names = append(names, b.describe())
	}
	if names == nil {
		return ""
	}
	return r.neverAcceptedWords() + ": " + someOf(names)
}

// neverAcceptedTests returns a test for each of those branches, which fails if that was asked for and is else skipped.
func (r *Report) neverAcceptedTests() (tests []junit.Case) {
	for _, b := range r.neverAccepted() {
		test := junit.Case{Name: terminal.Escape("branch " + b.Path)}
		message := r.neverAcceptedWords() + ": " + b.describe()
		if r.requiresAccepted {
			test.Failure = &junit.Failure{Type: "never-accepted", Message: message}
		} else {
			test.Skipped = &junit.Skipped{Message: message}
		}
		tests = append(tests, test)
	}
	return tests
}

// Failed reports whether there is a finding or, with Options.RequireAccepted, a branch that was never accepted.
func (r *Report) Failed() bool {
	return len(r.Findings) > 0 || r.requiresAccepted && r.neverAccepted() != nil
}

// concludeBranches completes the report, and fails a run in which a server gave no sign of reading any case.
func (r *runner) concludeBranches() error {
	for _, b := range r.acceptance.Branches() {
		r.report.Branches = append(r.report.Branches, Branch{b.Path, b.Sent, b.Accepted})
	}
	if !r.hasReplies {
		return nil
	}
	r.report.Answered = &r.answered
	if r.unreadReplies > 0 {
		r.notef("%s of the server's %s do not decode, so no values were taken from past their errors",
			terminal.Count(r.unreadReplies), terminal.Plural(r.replies, "message"))
	}
	if r.answered > 0 || r.report.Cases == 0 || len(r.report.Findings) > 0 {
		return nil
	}
	return fmt.Errorf("%w (%s), so nothing shows that it read any. Check the schema, --from and --channel, "+
		"and give a capture or a --prelude that has the game's handshake", errNeverAnswered, terminal.Count(r.report.Cases))
}

var errNeverAnswered = errors.New("the server answered no case")

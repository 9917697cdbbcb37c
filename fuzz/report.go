package fuzz

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/fuzz/internal/junit"
	"github.com/pktool/pktool/internal/base/terminal"
)

// Kind says what a reader did wrong.
type Kind string

// The kinds of finding.
const (
	Crash          Kind = "crash"
	Hang           Kind = "hang"
	AcceptsInvalid Kind = "accepts-invalid"
	RejectsValid   Kind = "rejects-valid"
)

// Finding is the failures that seem to have one cause, with the smallest message that shows it.
type Finding struct {
	Kind      Kind   `json:"kind"`
	Path      string `json:"path"`
	Payload   string `json:"payload"` // in hex
	Message   string `json:"message"`
	File      string `json:"file"`
	Stderr    string `json:"stderr"` // its first and last 8 KiB
	Case      int    `json:"case"`   // the first that failed, from 1; 0 for a saved finding
	Count     int    `json:"count"`  // of the cases that failed
	Reproduce string `json:"reproduce"`
	Flaky     bool   `json:"flaky,omitempty"` // it did not happen each time that it was run again
	// Story names the messages of a session, as in "join → spawn{id=1}". It is not escaped for a terminal.
	Story string `json:"story,omitempty"`

	messages [][]byte
	cut      bool
	atExit   bool
	atReset  bool
	session  []cases.Message
}

// Inconclusive is a saved finding that did not happen again, where that does not show that its fault is fixed.
type Inconclusive struct {
	File   string `json:"file"`
	Status string `json:"status"` // "stale" or "flaky"
	Reason string `json:"reason"`
}

const stale, flaky = "stale", "flaky"

func (i Inconclusive) describe() string {
	return terminal.Escape(fmt.Sprintf("%s: %s: %s", i.Status, i.File, i.Reason))
}

// Report is the result of a run.
type Report struct {
	Cases    int        `json:"cases"`
	Seed     uint64     `json:"seed"`
	Accepted int        `json:"accepted"`
	Rejected int        `json:"rejected"`
	Findings []*Finding `json:"findings"`
	Valid    int        `json:"valid"` // cases that every correct reader accepts
	Rerun    int        `json:"rerun"` // saved findings, which Cases leaves out
	Coverage Coverage   `json:"coverage"`

	Inconclusive []Inconclusive `json:"inconclusive,omitempty"`
	Sessions     int            `json:"sessions,omitempty"` // that the cases were in
	Answered     *int           `json:"answered,omitempty"` // cases that drew a reply, if the reader is a server
	Branches     []Branch       `json:"branches,omitempty"` // that some case took, if the reader says what it accepts

	requiresAccepted bool
}

// Coverage says how much of the schema the cases reached. It knows nothing of the reader's code.
type Coverage struct {
	Fields          int      `json:"fields"`
	FieldsReached   int      `json:"fields_reached"`
	Branches        int      `json:"branches"`
	BranchesReached int      `json:"branches_reached"`
	Missed          []string `json:"missed"` // fields and union members, as Type.name
}

func (r *Report) setCoverage(c *cases.Coverage) {
	fields, branches, missed := c.Report()
	r.Coverage = Coverage{
		Fields: fields.Total, FieldsReached: fields.Reached,
		Branches: branches.Total, BranchesReached: branches.Reached,
		Missed: append([]string{}, missed...), // never nil, for JSON
	}
}

// String gives the counts and the coverage, in a few lines.
func (r *Report) String() string {
	var lines []string
	if r.Rerun > 0 {
		lines = append(lines, "reran "+terminal.Plural(r.Rerun, "saved finding"))
	}
	for _, saved := range r.Inconclusive {
		lines = append(lines, saved.describe())
	}
	c := r.Coverage
	if r.Cases > 0 {
		reached := fmt.Sprintf("reached %d of %d fields and %d of %d branches",
			c.FieldsReached, c.Fields, c.BranchesReached, c.Branches)
		lines = append(lines, r.counts(), reached)
		if len(c.Missed) > 0 {
			lines = append(lines, "not reached: "+someOf(c.Missed))
		}
	}
	line := r.neverAcceptedLine()
	if line != "" {
		lines = append(lines, line)
	}
	if len(r.Findings) == 0 {
		return strings.Join(append(lines, "no findings"), "\n")
	}
	return strings.Join(append(lines, terminal.Plural(len(r.Findings), "finding")), "\n")
}

func (r *Report) counts() string {
	line := terminal.Plural(r.Cases, "case")
	if r.Sessions > 0 {
		line += " in " + terminal.Plural(r.Sessions, "session")
	}
	line += fmt.Sprintf(" with seed %d, %s valid", r.Seed, terminal.Count(r.Valid))
	if r.Answered != nil {
		return line + fmt.Sprintf(": %s answered", terminal.Count(*r.Answered))
	}
	if r.Accepted+r.Rejected > 0 {
		line += fmt.Sprintf(": %s accepted, %s rejected", terminal.Count(r.Accepted), terminal.Count(r.Rejected))
	}
	return line
}

// someOf lists names, or the first of many.
func someOf(names []string) string {
	const most = 12
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return terminal.List(names, "and")
}

func (f *Finding) title() string {
	return terminal.Escape(fmt.Sprintf("%s at %s", f.Kind, cmp.Or(f.Path, "the message")))
}

// details gives the lines below a finding's title, with at most some of its standard error.
func (f *Finding) details(stderrLines int) string {
	var text strings.Builder
	payload := f.Payload
	size := terminal.Plural(len(f.Payload)/2, "byte")
	if len(payload) > 96 {
		payload = payload[:96] + "…"
	}
	if f.Story != "" {
		fmt.Fprintf(&text, "  story      %s\n", terminal.Escape(f.Story))
	}
	fmt.Fprintf(&text, "  payload    %s\n", strings.TrimSpace(payload+" ("+size+")"))
	if f.Case > 0 {
		fmt.Fprintf(&text, "  seen       in %s, first in case %s\n", terminal.Plural(f.Count, "case"), terminal.Count(f.Case))
	}
	if f.Kind == Hang {
		text.WriteString("  hint       if the reader is only slow, raise --timeout\n")
	}
	if f.Reproduce != "" {
		fmt.Fprintf(&text, "  reproduce  %s\n", terminal.Escape(f.Reproduce))
	}
	for line := range strings.Lines(strings.TrimSpace(f.Stderr)) {
		stderrLines--
		if stderrLines < 0 {
			text.WriteString("  | …\n")
			break
		}
		fmt.Fprintf(&text, "  | %s\n", terminal.Escape(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")))
	}
	return text.String()
}

// WriteText writes each finding, and then the summary.
func (r *Report) WriteText(w io.Writer) error {
	var text strings.Builder
	for _, f := range r.Findings {
		fmt.Fprintf(&text, "%s: %s\n%s\n", f.title(), terminal.Escape(f.Message), f.details(12))
	}
	_, err := fmt.Fprintf(w, "%s%s\n", text.String(), r)
	return err
}

// WriteJUnit writes a failed test for each finding, a skipped one for each inconclusive one, and a passed one for the run.
// A branch that was never accepted is skipped too, or failed with Options.RequireAccepted.
func (r *Report) WriteJUnit(w io.Writer) error {
	tests := []junit.Case{{Name: fmt.Sprintf("seed %d", r.Seed), Output: r.String()}}
	for _, f := range r.Findings {
		failed := &junit.Failure{Type: string(f.Kind), Message: terminal.Escape(f.Message), Detail: f.details(1000)}
		tests = append(tests, junit.Case{Name: f.title(), Failure: failed})
	}
	for _, saved := range r.Inconclusive {
		tests = append(tests, junit.Case{Name: terminal.Escape(saved.File), Skipped: &junit.Skipped{Message: saved.describe()}})
	}
	return junit.Write(w, "pktool fuzz", append(tests, r.neverAcceptedTests()...))
}

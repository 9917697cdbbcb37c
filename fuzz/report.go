package fuzz

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/fuzz/internal/junit"
	"github.com/pktool/pktool/internal/terminal"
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

	messages [][]byte
	cut      bool
	atExit   bool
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
	r.Coverage = Coverage{fields.Total, fields.Reached, branches.Total, branches.Reached, append([]string{}, missed...)}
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
	if c := r.Coverage; r.Cases > 0 {
		line := fmt.Sprintf("%s with seed %d, %s valid", terminal.Plural(r.Cases, "case"), r.Seed, terminal.Count(r.Valid))
		if r.Accepted+r.Rejected > 0 {
			line += fmt.Sprintf(": %s accepted, %s rejected", terminal.Count(r.Accepted), terminal.Count(r.Rejected))
		}
		lines = append(lines, line, fmt.Sprintf("reached %d of %d fields and %d of %d branches", c.FieldsReached, c.Fields, c.BranchesReached, c.Branches))
		if shown := min(len(c.Missed), 12); shown < len(c.Missed) {
			lines = append(lines, fmt.Sprintf("not reached: %s and %d more", strings.Join(c.Missed[:shown], ", "), len(c.Missed)-shown))
		} else if shown > 0 {
			lines = append(lines, "not reached: "+terminal.List(c.Missed, "and"))
		}
	}
	if len(r.Findings) == 0 {
		return strings.Join(append(lines, "no findings"), "\n")
	}
	return strings.Join(append(lines, terminal.Plural(len(r.Findings), "finding")), "\n")
}

func (f *Finding) title() string {
	return terminal.Escape(fmt.Sprintf("%s at %s", f.Kind, cmp.Or(f.Path, "the message")))
}

// details gives the lines below a finding's title, with at most some of its standard error.
func (f *Finding) details(stderrLines int) string {
	var text strings.Builder
	payload, size := f.Payload, terminal.Plural(len(f.Payload)/2, "byte")
	if len(payload) > 96 {
		payload = payload[:96] + "…"
	}
	fmt.Fprintf(&text, "  payload    %s\n", strings.TrimSpace(payload+" ("+size+")"))
	if f.Case > 0 {
		fmt.Fprintf(&text, "  seen       in %s, first in case %s\n", terminal.Plural(f.Count, "case"), terminal.Count(f.Case))
	}
	if f.Reproduce != "" {
		fmt.Fprintf(&text, "  reproduce  %s\n", terminal.Escape(f.Reproduce))
	}
	for line := range strings.Lines(strings.TrimSpace(f.Stderr)) {
		if stderrLines--; stderrLines < 0 {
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
func (r *Report) WriteJUnit(w io.Writer) error {
	tests := []junit.Case{{Name: fmt.Sprintf("seed %d", r.Seed), Output: r.String()}}
	for _, f := range r.Findings {
		tests = append(tests, junit.Case{Name: f.title(), Failure: &junit.Failure{Type: string(f.Kind), Message: terminal.Escape(f.Message), Detail: f.details(1000)}})
	}
	for _, saved := range r.Inconclusive {
		tests = append(tests, junit.Case{Name: terminal.Escape(saved.File), Skipped: &junit.Skipped{Message: saved.describe()}})
	}
	return junit.Write(w, "pktool fuzz", tests)
}

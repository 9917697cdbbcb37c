package fuzz

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/bitio"
)

// failure is what a reader did wrong, with the messages that make it do so. The last of those is to blame.
type failure struct {
	observation
	messages [][]byte
	session  []cases.Message // the same messages, if they were sessions
	kinds    []string        // the name of each of those
	story    []string        // and its description
	shrunk   cases.Shrunk    // of the last message
	number   int             // of its case, if that is not the latest
	flaky    bool
	remark   string // ends the finding's message, in place of the count of earlier messages
}

// symptom is what a failure must keep while it is shrunk.
func (o observation) symptom() string {
	switch {
	case o.kind == Crash && o.crash.place != "":
		// One fault has many wordings, but a leak is another fault than a crash on the line that allocates.
		return fmt.Sprint(o.kind, o.crash.place, strings.HasPrefix(o.crash.line, "LeakSanitizer"))
	case o.kind == Crash:
		return fmt.Sprint(o.kind, o.Message, o.crash.headline)
	case o.kind == AcceptsInvalid && o.why.Kind != bitio.Truncated:
		return fmt.Sprint(o.kind, o.why.Kind, lastSteps(o.why.Path), withoutNumbers(o.why.Message))
	}
	return string(o.kind)
}

// resembles reports whether two failures may be the same. What a reader prints just after an answer can be missed,
// so crashes of which one has no report are told apart only by how they end.
func (o observation) resembles(other observation) bool {
	if o.kind == Crash && other.kind == Crash && (!o.crash.explicit || !other.crash.explicit) {
		return o.Message == other.Message
	}
	return o.symptom() == other.symptom()
}

// cause names the group of a failure: its symptom if that points into the code or the schema, and else that with the field.
// A reader's own words point into its code; a sanitizer's are the same for many faults.
func (f *failure) cause() string {
	switch {
	case f.crash.place != "",
		f.crash.line != "" && !f.crash.sanitizer,
		f.kind == AcceptsInvalid && f.why.Kind != bitio.Truncated:
		return f.symptom()
	case f.flaky:
		return f.symptom() + " at " // no field can be blamed for it
	case f.shrunk.Cut:
		return f.symptom() + " when cut"
	case f.kinds != nil:
		kinds := slices.Compact(slices.Sorted(slices.Values(f.kinds)))
		return fmt.Sprint(f.symptom(), " at ", f.kinds[len(f.kinds)-1], " with ", kinds)
	}
	return f.symptom() + " at " + lastSteps(f.shrunk.Path)
}

// addFailure counts a failure towards its finding, which it makes and saves if it is new.
func (r *runner) addFailure(f failure) (*Finding, error) {
	finding, isNew := r.group(f)
	if !isNew {
		return finding, nil
	}
	finding.Case = cmp.Or(f.number, r.report.Cases)
	if len(r.report.Findings) == mostFindings {
		r.notef("stopped early, at %d findings", mostFindings)
		r.stop = true
	}
	if f.kind == RejectsValid && r.validAccepted == 0 {
		return finding, nil // the reader may turn out to reject everything
	}
	return finding, r.save(finding)
}

// group counts a failure towards the finding with its cause, and makes that if there is none.
func (r *runner) group(f failure) (finding *Finding, isNew bool) {
	known := r.groups[f.cause()]
	if known != nil {
		known.Count++
		return known, false
	}
	finding = &Finding{
		Kind:     f.kind,
		Path:     f.path(),
		Payload:  hex.EncodeToString(f.messages[len(f.messages)-1]),
		Message:  r.describe(f),
		Stderr:   f.Stderr,
		Count:    1,
		Flaky:    f.flaky,
		Story:    joinStory(f.story),
		messages: f.messages,
		session:  f.session,
		cut:      f.shrunk.Cut,
		atExit:   f.atExit,
		atReset:  f.atReset,
	}
	r.groups[f.cause()] = finding
	r.report.Findings = append(r.report.Findings, finding)
	return finding, true
}

// describe returns the message of a new finding.
func (r *runner) describe(f failure) string {
	text := f.headline() + f.remark
	earlier := len(f.messages) - 1
	if earlier > 0 && f.remark == "" {
		text += fmt.Sprintf(", after the %s before it", terminal.Plural(earlier, "message"))
	}
	switch {
	case f.atReset:
		text += ", at the reset"
	case f.atExit && r.To != nil:
		text += ", once the connection ended"
	case f.atExit:
		text += ", once its input ended"
	}
	if f.atExit && r.alwaysExitsSo(f.observation) {
		text += ", even after no message"
	}
	if f.flaky {
		text += "; flaky: it does not happen every time"
	}
	return text
}

// path returns the field to blame.
func (f *failure) path() string {
	const longest = 200
	path := f.shrunk.Path
	// The decoder names the rule that the reader passed over. For a check it names only the struct.
	if f.kind == AcceptsInvalid && (f.why.Kind != bitio.Check || !strings.HasPrefix(path, f.why.Path)) {
		path = cmp.Or(f.why.Path, path)
	}
	if len(path) > longest {
		return path[:strings.LastIndexAny(path[:longest], ".[")+1] + "…"
	}
	return path
}

// joinStory joins the steps of a story. A step that comes more than twice in a row is counted, and a long story loses its middle.
func joinStory(steps []string) string {
	const mostSteps = 40
	var told []string
	for len(steps) > 0 {
		times := 1
		for times < len(steps) && steps[times] == steps[0] {
			times++
		}
		if times > 2 {
			told = append(told, fmt.Sprintf("%s ×%d", steps[0], times))
		} else {
			told = append(told, steps[:times]...)
		}
		steps = steps[times:]
	}
	extra := len(told) - mostSteps
	if extra > 1 {
		told = slices.Replace(told, mostSteps/2, mostSteps/2+extra, fmt.Sprintf("(%s more)", terminal.Count(extra)))
	}
	return strings.Join(told, " → ")
}

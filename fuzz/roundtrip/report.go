package roundtrip

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pktool/pktool/fuzz/internal/junit"
	"github.com/pktool/pktool/fuzz/internal/reencode"
	"github.com/pktool/pktool/internal/base/terminal"
)

// Outcome says how a message that is not identical came back.
type Outcome string

// The outcomes.
const (
	Equivalent  Outcome = "equivalent"  // other bits for the same value, derived fields aside
	Mismatched  Outcome = "mismatched"  // its value does not encode, or comes back as another
	Undecodable Outcome = "undecodable" // it has no value
)

var outcomes = [...]Outcome{Equivalent, Mismatched, Undecodable}

// The most differences of each outcome that a report keeps, and that its text shows.
const (
	keptDifferences  = 1000
	shownDifferences = 20
)

// Difference is a message that is not identical, with its first differing bit or its error.
type Difference struct {
	File    string  `json:"file,omitempty"`
	Frame   int     `json:"frame"`
	Outcome Outcome `json:"outcome"`
	Path    string  `json:"path"`
	Bit     int     `json:"bit"`
	Message string  `json:"message"`
	Payload string  `json:"payload,omitempty"` // in hex, if the message was generated

	generated bool
}

// Report counts messages by how they came back.
type Report struct {
	Messages    int `json:"messages"`
	Identical   int `json:"identical"`
	Equivalent  int `json:"equivalent"`
	Mismatched  int `json:"mismatched"`
	Undecodable int `json:"undecodable"`
	// Skipped counts, apart from Messages, those of a sender that the schema has no type for.
	Skipped int `json:"skipped,omitempty"`
	// Differences holds the first 1,000 of each outcome, in the order of the input.
	Differences []Difference `json:"differences"`
}

func newReport() *Report { return &Report{Differences: []Difference{}} }

func (r *Report) counter(outcome Outcome) *int {
	switch outcome {
	case Equivalent:
		return &r.Equivalent
	case Mismatched:
		return &r.Mismatched
	}
	return &r.Undecodable
}

func (r *Report) add(d Difference) {
	counter := r.counter(d.Outcome)
	r.Messages++
	*counter++
	if *counter <= keptDifferences {
		r.Differences = append(r.Differences, d)
	}
}

// count adds the result of a check. The message's place is in d.
func (r *Report) count(found *reencode.Difference, d Difference) {
	if found == nil {
		r.Messages++
		r.Identical++
		return
	}
	d.Outcome, d.Path, d.Bit, d.Message = Mismatched, found.Path, found.Bit, found.Message
	if found.SameValue {
		d.Outcome = Equivalent
	}
	r.add(d)
}

func (r *Report) merge(later *Report) {
	for _, d := range later.Differences {
		r.add(d)
	}
	for _, outcome := range outcomes {
		*r.counter(outcome) += max(*later.counter(outcome)-keptDifferences, 0)
	}
	r.Messages += later.Messages - len(later.Differences)
	r.Identical += later.Identical
	r.Skipped += later.Skipped
}

// Failed reports whether a message is mismatched or undecodable or, if strict is set, equivalent.
func (r *Report) Failed(strict bool) bool {
	return r.Mismatched+r.Undecodable > 0 || strict && r.Equivalent > 0
}

// String gives the counts in a line.
func (r *Report) String() string {
	return fmt.Sprintf("%s: %s identical, %s equivalent, %s mismatched, %s undecodable", terminal.Plural(r.Messages, "message"),
		terminal.Count(r.Identical), terminal.Count(r.Equivalent), terminal.Count(r.Mismatched), terminal.Count(r.Undecodable))
}

func (d Difference) place() string {
	if d.generated {
		return fmt.Sprintf("value %d", d.Frame)
	}
	return joined(d.File, fmt.Sprintf("frame %d", d.Frame))
}

func (d Difference) cause() string {
	cause := joined(d.Path, fmt.Sprintf("bit %d", d.Bit), d.Message)
	if d.Payload != "" {
		cause += fmt.Sprintf(" (in %.200s)", d.Payload)
	}
	return cause
}

func joined(parts ...string) string {
	return terminal.Escape(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": "))
}

// WriteText writes the first few differences of each outcome, and then the counts.
func (r *Report) WriteText(w io.Writer) error {
	var text strings.Builder
	shown := map[Outcome]int{}
	hidden := r.Messages - r.Identical
	for _, d := range r.Differences {
		shown[d.Outcome]++
		if shown[d.Outcome] <= shownDifferences {
			fmt.Fprintf(&text, "%s: %s: %s\n", d.place(), d.Outcome, d.cause())
			hidden--
		}
	}
	if hidden > 0 {
		fmt.Fprintf(&text, "and %s more; -f json lists up to %s of each kind\n",
			terminal.Count(hidden), terminal.Count(keptDifferences))
	}
	_, err := fmt.Fprintf(w, "%s%s\n", text.String(), r)
	return err
}

// WriteJUnit writes a test for each difference, and one for the rest. An equivalent message fails only if strict is set.
// Damage, unless it is empty, says what kept other messages from being read, and fails too.
func (r *Report) WriteJUnit(w io.Writer, strict bool, damage string) error {
	tests := []junit.Case{{Name: "messages", Output: r.String()}}
	if damage != "" {
		tests[0].Failure = &junit.Failure{Type: "input", Message: damage}
	}
	for _, d := range r.Differences {
		test := junit.Case{Name: d.place(), Output: string(d.Outcome) + ": " + d.cause()}
		if d.Outcome != Equivalent || strict {
			test.Failure = &junit.Failure{Type: string(d.Outcome), Message: d.cause()}
			test.Output = ""
		}
		tests = append(tests, test)
	}
	return junit.Write(w, "pktool roundtrip", tests)
}

package cli

import (
	"io"
	"slices"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/bitio"
)

// shownProblems is how many problems of the input are printed. The rest are counted.
const shownProblems = 100

// run is a pipeline that reports to the user.
type run struct {
	*decode.Pipeline
	app      *app
	reads    []string // the files that it reads, with the schema's, which no output may replace
	problems int
}

// problem reports damage in the input, which makes the exit code 1.
func (r *run) problem(text string) {
	r.problems++
	if r.problems <= shownProblems {
		r.app.notef("%s", text)
	}
}

// noteHiddenProblems counts the problems that were not printed.
func (r *run) noteHiddenProblems() {
	more := r.problems - shownProblems
	if more > 0 {
		r.app.notef("and %s in the input", terminal.Plural(more, "more problem"))
	}
}

// showProgress draws a bar on standard error, if that is a terminal and the run is long, until finish.
func (r *run) showProgress() { r.app.stderr.Start(r.Source().Progress) }

// stream prepares for output that is written as the run goes, and returns standard output.
// A reader that stops early, such as head, then ends the run quietly, with the exit code of what was read.
func (r *run) stream() io.Writer {
	surviveClosedPipe()
	info, err := r.app.stdout.Stat()
	if err == nil && info.Mode().IsRegular() {
		r.showProgress() // a terminal, or a pipe that may lead to one, shows progress by itself
	}
	return r.app.stdout
}

// failureReport says how finish reports the messages that did not decode or encode.
type failureReport int

const (
	listFailures  failureReport = iota // list the first few, and count them
	countFailures                      // the output shows each, so only count them and name the first
	skipFailures                       // the command has its own report of them
)

// finish takes the error of the run, tells the user what the run met, and returns the command's error.
func (r *run) finish(err error, report failureReport) error {
	r.app.stderr.Stop()
	switch {
	case isClosedPipe(err):
	case err != nil:
		return err
	default:
		r.summarize(report)
	}
	totals := r.Totals()
	if totals.Failed.Count+totals.Unjudged.Count+r.problems+r.Source().Summary().Problems > 0 {
		return errFound
	}
	return nil
}

func (r *run) summarize(report failureReport) {
	totals, summary := r.Totals(), r.Source().Summary()
	r.noteHiddenProblems()
	if totals.Failed.Count > 0 && report != skipFailures {
		r.reportFailures(totals, report)
	}
	unjudged := totals.Unjudged
	if unjudged.Count > 0 {
		first := unjudged.First[0]
		flag := "--where"
		if r.Options().Fields != nil {
			flag = "the query"
		}
		r.app.notef("%s failed on %s, which it left out; the first is frame %d: %s",
			flag, terminal.Plural(unjudged.Count, "message"), first.Frame, terminal.Escape(first.Err.Message))
	}
	for _, note := range summary.Notes {
		r.app.notef("%s", note)
	}
	if summary.LogEngine != "" && !r.Typed() {
		r.app.notef("the messages look like %s. Try -s with a schema that imports it and lists the game's types; "+
			"pktool lib %[1]s shows how", summary.LogEngine)
	}
	hint := r.captureHint()
	if hint != "" {
		r.app.notef("%s", hint)
	}
}

// captureHint suggests another library, transport or port, if the run suggests that the captures need one. Otherwise it is "".
func (r *run) captureHint() string {
	totals, summary := r.Totals(), r.Source().Summary()
	s := r.Options().Schema
	if len(s.Libraries) > 0 && totals.Failed.Count+summary.Problems > 0 {
		for _, contents := range summary.Captures {
			if contents.Engine != "" && !slices.Contains(s.Libraries, contents.Engine) {
				return contents.EngineHint()
			}
		}
	}
	// A wrong transport shows as messages that are absent, or mostly do not decode.
	if r.Typed() && 2*totals.Failed.Count < totals.Messages {
		return ""
	}
	for _, contents := range summary.Captures {
		hint := contents.Hint()
		switch {
		case contents.Engine != "" && !r.Typed():
			return contents.EngineHint()
		case contents.Transport != "" && contents.Transport != s.Protocol.Transport:
			return hint
		case hint != "" && contents.Transport == "" && r.Port() == 0 && totals.Messages > 0:
			return hint
		}
	}
	return ""
}

func (r *run) reportFailures(totals decode.Totals, report failureReport) {
	failed, verb := totals.Failed, "decode"
	if r.Options().Encode {
		verb = "encode"
	}
	count := terminal.Count(failed.Count) + " of " + terminal.Plural(totals.Messages, "message") + " did not " + verb
	if report == listFailures {
		for _, failure := range failed.First {
			r.app.notef("%s", failure)
		}
	}
	switch {
	case totals.Messages == 1 && (report == listFailures || totals.Kept == 1):
	case report == countFailures:
		r.app.notef("%s; the first is %s", count, failed.First[0])
	case failed.Count > len(failed.First):
		r.app.notef("%s; pktool %s -f jsonl shows every error", count, verb)
	default:
		r.app.notef("%s", count)
	}
	if slices.ContainsFunc(failed.First, func(f decode.Failure) bool { return f.Err.Kind == bitio.Limit }) {
		r.app.notef("--max-message-size, --max-values, --max-depth and --max-table-size raise the limits")
	}
}

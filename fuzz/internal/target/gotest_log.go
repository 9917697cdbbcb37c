package target

import (
	"bytes"
	"regexp"
	"sync/atomic"
	"time"
)

// goNoise matches the lines that go test prints of its own accord.
var goNoise = regexp.MustCompile(`(?m)(?:=== (?:RUN|PAUSE|CONT|NAME) |^ *--- (?:PASS|FAIL|SKIP): |` +
	`^ *(?:fuzz: |Failing input written to |To re-run:|go test -run=|exit status \d+|(?:FAIL|PASS)(?:\t|\r?$))).*\n`)

// goLog follows the output of go test -v, to know which entry of the corpus is running and what it has printed.
// Only timeLeft may be called while it is written to.
type goLog struct {
	entry    string   // the first that failed, or else the last that ran
	entries  []string // all that began
	parallel bool     // entries were put off by t.Parallel

	event   *regexp.Regexp
	timeout time.Duration
	began   time.Time
	due     atomic.Int64 // nanoseconds after began
	failed  bool
	line    []byte
	output  excerpt
}

func newGoLog(target string, timeout time.Duration) *goLog {
	const events = `(=== RUN|=== CONT|=== PAUSE|--- FAIL:|--- PASS:) +`
	event := regexp.MustCompile(events + regexp.QuoteMeta(target) + `(?:/([^/\s]+)(/)?|\s)`)
	l := &goLog{event: event, timeout: timeout, began: time.Now()}
	l.allow(goSetup)
	return l
}

func (l *goLog) allow(d time.Duration) { l.due.Store(int64(time.Since(l.began) + d)) }

func (l *goLog) timeLeft() time.Duration { return time.Duration(l.due.Load()) - time.Since(l.began) }

func (l *goLog) Write(text []byte) (int, error) {
	for part := range bytes.Lines(text) {
		l.line = append(l.line, part...)
		if part[len(part)-1] == '\n' || len(l.line) >= excerptHalf {
			l.readLine(l.line)
			l.line = l.line[:0]
		}
	}
	return len(text), nil
}

func (l *goLog) readLine(line []byte) {
	_, _ = l.output.Write(goNoise.ReplaceAll(line, nil)) // it cannot fail
	match := l.event.FindSubmatch(line)
	if match == nil || l.failed {
		return
	}
	event := string(match[1])
	entry := string(match[2])
	subtest := match[3] != nil
	switch {
	case entry == "":
		l.allow(goSetup)
	case event == "=== PAUSE":
		l.parallel = l.parallel || !subtest
	case event == "--- FAIL:":
		l.entry = entry
		l.failed = true
	case event == "=== RUN", event == "=== CONT":
		if event == "=== RUN" && !subtest {
			l.entries = append(l.entries, entry)
		}
		if entry != l.entry {
			l.output.clear()
		}
		l.entry = entry
		l.allow(l.timeout)
	}
}

// text returns what was printed since the last entry began.
func (l *goLog) text() string { return l.output.String() + string(l.line) }

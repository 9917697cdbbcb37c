package fuzz

import (
	"regexp"
	"slices"
	"strings"
)

// crashReport is what a crashed reader's standard error says, as sanitizers and the usual runtimes word it.
type crashReport struct {
	line      string // that says what went wrong
	headline  string // the line with numbers and quoted text masked, to compare crashes by
	place     string // the innermost source file and line outside the runtime, if it gives one
	explicit  bool   // the line is worded as a failure, and is not merely the last
	sanitizer bool
}

var (
	// A runtime's report outranks a line of a Go test, and that any other line that has an alarming word.
	runtimeReport = regexp.MustCompile(`^\s*(?:==\d+==\s*)?(?:(?:ERROR|WARNING): )?(\w+Sanitizer: .*|DATA RACE|` +
		`(?:panic|fatal error): .*|.*: runtime error: .*|thread .* panicked at .*|.*Assertion .*failed.*|` +
		`(?:Exception in thread|Unhandled exception\.) .*|[\w.]*(?:Error|Exception)(?: \[\w+\])?: .*)`)
	goTestLine = regexp.MustCompile(`^ {4,}\S+\.go:\d+: ?(.*)`)
	alarming   = regexp.MustCompile(`(?i)^(?:==\d+==)?\s*(?:ERROR: )?` +
		`(.*(?:sanitizer|runtime error|panic|fatal|exception|assert|stack overflow|stack smashing|\w+Error\b).*)`)
	// What a shell or Mono says of a failure only announces it.
	announcement = regexp.MustCompile(`^(?:.*: line \d+: +\d+ )?(?:Aborted|Segmentation fault|Bus error|` +
		`Illegal instruction|Killed|Floating point exception)(?: \(core dumped\)|  .*)?$|Unhandled Exception:$`)

	sourceLine = regexp.MustCompile(`[^\s:("]+\.(?:c|cc|cpp|cxx|h|hpp|go|rs|cs|java|kt|py|js|ts|lua|luau|gd|zig|swift|rb)` +
		`(?::|:line |", line )\d+`)
	inRuntime = regexp.MustCompile(`sanitizer|/asan/|compiler-rt|/sysdeps/|nptl/|stdlib/|/usr/include/|` +
		`/rustc/|/lib/python|node:|java\.base/|` +
		`/src/(?:runtime|testing|reflect|internal|encoding|bytes|strings|slices|bufio|log|math|unicode)/.*\.go:`)
	stackOverflow = regexp.MustCompile(`(?i)stack[ -]?overflow|goroutine stack exceeds|RecursionError|call stack size`)
	incidental    = regexp.MustCompile(` on (?:unknown )?address .*| \[recovered.*\]$`)
	varying       = regexp.MustCompile(`0x[0-9a-fA-F]+|\b[0-9a-f]*\d[0-9a-f]*\b|-?\d[\d.e+]*|"[^"]*"|'[^']*'`)
	indexes       = regexp.MustCompile(`\[\d+\]`)
)

func readCrashReport(stderr string) (report crashReport) {
	const longest = 200
	lines := strings.Split(strings.ReplaceAll(stderr, "\r", ""), "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool {
		return strings.TrimSpace(line) == "" || announcement.MatchString(line)
	})
	if len(lines) == 0 {
		return report
	}
	line, frames := findReport(lines)
	report.explicit = frames != nil
	report.sanitizer = strings.Contains(line, "Sanitizer")
	report.line = strings.TrimSpace(incidental.ReplaceAllString(line[:min(len(line), longest)], ""))
	report.headline = withoutNumbers(report.line)
	if report.explicit && stackOverflow.MatchString(stderr) {
		report.headline, report.place = "stack overflow", "any" // the frame that overflows is a matter of chance
		return report
	}
	for _, frame := range frames {
		found := sourceLine.FindString(frame)
		if found != "" && !inRuntime.MatchString(frame) {
			report.place = found
			break
		}
	}
	return report
}

// findReport returns the line that says what went wrong, and those in which to look for its place, the innermost first.
// With no report, the last words may still tell one failure from another, and there are no such lines.
func findReport(lines []string) (line string, frames []string) {
	line, frames = pythonReport(lines)
	if frames != nil {
		return line, frames
	}
	for i, line := range lines {
		match := runtimeReport.FindStringSubmatch(line)
		switch {
		case match == nil, strings.HasPrefix(line, "    ") && !strings.Contains(line, "panic: "): // quoted by a Go test
		case strings.Contains(line, " panicked at ") && strings.HasSuffix(line, ":") && i+1 < len(lines): // Rust
			return match[1] + " " + lines[i+1], lines[i:]
		default:
			return match[1], lines[i:]
		}
	}
	line, frames = goTestReport(lines)
	if frames != nil {
		return line, frames
	}
	i := slices.IndexFunc(lines, alarming.MatchString)
	if i >= 0 {
		return alarming.FindStringSubmatch(lines[i])[1], lines[i:]
	}
	return lines[len(lines)-1], nil
}

// pythonReport reads the last traceback, whose frames are indented and end with the innermost.
func pythonReport(lines []string) (line string, frames []string) {
	for start, line := range slices.Backward(lines) {
		if !strings.HasSuffix(line, "Traceback (most recent call last):") {
			continue
		}
		rest := lines[start+1:]
		end := slices.IndexFunc(rest, func(line string) bool { return line[0] != ' ' })
		if end > 0 {
			frames = slices.Clone(rest[:end])
			slices.Reverse(frames)
			return rest[end], frames
		}
	}
	return "", nil
}

// goTestReport reads what t.Error or t.Fatal printed, if that is the end of the output.
func goTestReport(lines []string) (line string, frames []string) {
	for i, line := range slices.Backward(lines) {
		match := goTestLine.FindStringSubmatch(line)
		switch {
		case match != nil && match[1] != "":
			return match[1], lines[i:]
		case match != nil: // an assertion library starts on the next line
			words := strings.Join(strings.Fields(strings.Join(lines[i+1:], " ")), " ")
			if _, message, ok := strings.Cut(words, " Error: "); ok {
				words = message
			}
			return words, lines[i:]
		case !strings.HasPrefix(line, "        "):
			return "", nil
		}
	}
	return "", nil
}

func withoutNumbers(text string) string { return varying.ReplaceAllString(text, "#") }

// lastSteps names a field the same in every item of a list, and at every depth of a recursion.
func lastSteps(path string) string {
	steps := strings.Split(indexes.ReplaceAllString(path, ""), ".")
	return strings.Join(steps[max(len(steps)-2, 0):], ".")
}

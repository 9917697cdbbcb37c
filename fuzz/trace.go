package fuzz

import (
	"regexp"
	"slices"
	"strings"
)

// trace is what a crashed reader's standard error says, as sanitizers and the usual runtimes word it.
type trace struct {
	line     string // that says what went wrong
	headline string // the line without what changes from case to case
	place    string // the innermost file and line outside the runtime, if it gives one
}

var (
	headline  = regexp.MustCompile(`(?i)^(?:==\d+==)?\s*(?:ERROR: )?(.*(?:sanitizer|runtime error|panic|fatal|exception|assert|stack overflow|stack smashing|\w+Error\b).*)`)
	place     = regexp.MustCompile(`[^\s:("]+\.(?:c|cc|cpp|cxx|h|hpp|go|rs|cs|java|kt|py|js|ts|lua|luau|gd|zig|swift|rb)(?::|:line |", line )\d+`)
	inRuntime = regexp.MustCompile(`sanitizer|/asan/|compiler-rt|/sysdeps/|nptl/|stdlib/|/usr/include/|/src/(?:runtime|testing|reflect|internal)/|/rustc/|/lib/python|node:`)
	endless   = regexp.MustCompile(`(?i)stack[ -]?overflow|goroutine stack exceeds|RecursionError|call stack size`)
	variable  = regexp.MustCompile(`0x[0-9a-fA-F]+|-?\d[\d.e+]*|"[^"]*"|'[^']*'`)
	indexes   = regexp.MustCompile(`\[\d+\]`)
)

func readTrace(stderr string) (t trace) {
	lines := strings.Split(strings.TrimSpace(stderr), "\n")
	if strings.Contains(stderr, "Traceback (most recent call last)") {
		slices.Reverse(lines)
	}
	// Mono's first line only announces the next.
	first := slices.IndexFunc(lines, func(line string) bool {
		return headline.MatchString(line) && !strings.HasSuffix(strings.TrimSpace(line), "Unhandled Exception:")
	})
	if first < 0 {
		// With no report, the last words may still tell one failure from another.
		t.line = strings.TrimSpace(lines[len(lines)-1])
		t.line = t.line[:min(len(t.line), 200)]
		t.headline = withoutNumbers(t.line)
		return t
	}
	t.line = strings.TrimSpace(headline.FindStringSubmatch(lines[first])[1])
	t.line, _, _ = strings.Cut(t.line[:min(len(t.line), 200)], " on address ")
	if t.headline = withoutNumbers(t.line); endless.MatchString(stderr) {
		t.headline, t.place = "stack overflow", "any" // the frame that overflows is a matter of chance
		return t
	}
	for _, line := range lines[first:] {
		if t.place = place.FindString(line); t.place != "" && !inRuntime.MatchString(line) {
			return t
		}
	}
	t.place = ""
	return t
}

func withoutNumbers(text string) string { return variable.ReplaceAllString(text, "#") }

// lastSteps names a field the same in every item of a list, and at every depth of a recursion.
func lastSteps(path string) string {
	steps := strings.Split(indexes.ReplaceAllString(path, ""), ".")
	return strings.Join(steps[max(len(steps)-2, 0):], ".")
}

package target

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// corpusPrefix starts the name of each file that is lent to a Go target's corpus.
const corpusPrefix = "pktool-case-"

// GoTest runs a native Go fuzz target that takes one []byte, through the go command.
type GoTest struct {
	folder, name string
}

// FindGoTest finds the fuzz target of a package. The name may be empty if it has only one.
func FindGoTest(ctx context.Context, pkg, name string) (*GoTest, error) {
	folders, err := goOutput(ctx, "", "list", "-f", "{{.Dir}}", "--", pkg)
	if err != nil {
		return nil, err
	}
	if len(folders) != 1 {
		return nil, fmt.Errorf("%s names %d packages, and Go fuzzes one at a time", pkg, len(folders))
	}
	names, err := goOutput(ctx, folders[0], "test", "-list", "^Fuzz", ".")
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(line string) bool { return !strings.HasPrefix(line, "Fuzz") })
	switch {
	case len(names) == 0:
		return nil, fmt.Errorf("%s has no fuzz target, such as func FuzzRead(f *testing.F)", pkg)
	case name == "" && len(names) == 1:
		name = names[0]
	case !slices.Contains(names, name):
		return nil, fmt.Errorf("choose one of the fuzz targets of %s with --go-target: %s", pkg, strings.Join(names, ", "))
	}
	return &GoTest{folders[0], name}, nil
}

func goOutput(ctx context.Context, folder string, args ...string) ([]string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = folder, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w\n%s%s", args[0], err, &stderr, out)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' || r == '\r' }), nil
}

// GoFailure is an input on which a Go target fails.
type GoFailure struct {
	Result
	Payload []byte
	Index   int // in the corpus, or -1 if the input is the engine's or the package's own
}

var (
	failedEntry = regexp.MustCompile(`(?:--- FAIL: |seed corpus entry: |Failing input written to testdata.fuzz.)Fuzz\w*[/\\](\S+)`)
	begunEntry  = regexp.MustCompile(`=== RUN +Fuzz\w*/(\S+)`)
	testNoise   = regexp.MustCompile(`(?m)^ *(?:=== RUN|--- PASS|fuzz: elapsed).*\n`)
	executions  = regexp.MustCompile(`execs: (\d+)`)
)

// Run lends a corpus to the target's testdata, runs that as tests, and then lets the engine go on from it for a
// -fuzztime, unless that is empty. It returns the first failure, if there is one, and how many inputs the engine ran.
func (g *GoTest) Run(ctx context.Context, corpus [][]byte, fuzztime string, timeout time.Duration) (_ *GoFailure, runs int, _ error) {
	folder := filepath.Join(g.folder, "testdata", "fuzz", g.name)
	takeBack, err := lend(folder, corpus)
	defer takeBack()
	if err != nil {
		return nil, 0, err
	}
	pattern := "^" + g.name + "$"
	output, ok, err := g.test(ctx, "-run", pattern, "-v", "-count=1", "-failfast", "-timeout", (10*timeout + time.Duration(len(corpus))*timeout/500).String())
	if ok && fuzztime != "" {
		output, ok, err = g.test(ctx, "-run", "^$", "-fuzz", pattern, "-fuzztime", fuzztime, "-fuzzminimizetime", "5s")
		if counts := executions.FindAllStringSubmatch(output, -1); counts != nil {
			runs, _ = strconv.Atoi(counts[len(counts)-1][1]) // the pattern admits only digits
		}
	}
	if ok || err != nil {
		return nil, runs, err
	}
	failure, err := explain(folder, output)
	return failure, runs, err
}

func (g *GoTest) test(ctx context.Context, args ...string) (output string, ok bool, _ error) {
	var progress lastEntry
	cmd := exec.Command("go", append([]string{"test"}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.WaitDelay = g.folder, &progress, time.Second
	p, err := start(cmd)
	if err != nil {
		return "", false, err
	}
	p.wait(ctx.Done(), math.MaxInt64)
	return p.stop() + progress.String(), cmd.ProcessState.Success(), ctx.Err()
}

// lastEntry keeps the output of go test -v from the start of the last corpus entry.
type lastEntry struct {
	excerpt
	line   []byte
	failed bool
}

func (l *lastEntry) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		if l.line = append(l.line, line...); line[len(line)-1] != '\n' && len(l.line) < excerptHalf {
			break
		}
		if l.failed = l.failed || failedEntry.Match(l.line); begunEntry.Match(l.line) && !l.failed {
			l.clear()
		}
		if !bytes.Contains(l.line, []byte("--- PASS")) {
			_, _ = l.excerpt.Write(l.line) // it cannot fail
		}
		l.line = l.line[:0]
	}
	return len(text), nil
}

// lend writes corpus files, and returns what removes them with the folders that it made.
func lend(folder string, corpus [][]byte) (takeBack func(), err error) {
	var made []string
	for dir := folder; len(made) < 3; dir = filepath.Dir(dir) {
		if _, err := os.Stat(dir); err == nil {
			break
		}
		made = append(made, dir)
	}
	removeLent := func() {
		entries, _ := os.ReadDir(folder) // a folder that cannot be read has nothing of ours
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), corpusPrefix) {
				os.Remove(filepath.Join(folder, entry.Name()))
			}
		}
	}
	removeLent() // what a run that was killed has left
	err = os.MkdirAll(folder, 0o777)
	for i := 0; i < len(corpus) && err == nil; i++ {
		err = os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s%06d", corpusPrefix, i)), fmt.Appendf(nil, "go test fuzz v1\n[]byte(%q)\n", corpus[i]), 0o666)
	}
	return func() {
		removeLent()
		for _, dir := range made {
			os.Remove(dir) // unless the engine has saved a finding there
		}
	}, err
}

// explain finds the input that the output of a failed run blames.
func explain(folder, output string) (*GoFailure, error) {
	entry := failedEntry.FindStringSubmatch(output)
	if entry == nil {
		entry = begunEntry.FindStringSubmatch(output)
	}
	output = testNoise.ReplaceAllString(output, "")
	if entry == nil {
		return nil, errors.New("go test failed, but on no input of the corpus. The target must take one []byte\n" + output)
	}
	text, err := os.ReadFile(filepath.Join(folder, entry[1]))
	if err != nil {
		return nil, fmt.Errorf("go test fails on the target's own seed, %s\n%s", entry[1], output)
	}
	_, literal, _ := strings.Cut(strings.TrimSpace(string(text)), "[]byte(")
	payload, err := strconv.Unquote(strings.TrimSuffix(literal, ")"))
	if err != nil {
		return nil, fmt.Errorf("the corpus file %s does not hold one []byte", entry[1])
	}
	failure := &GoFailure{Result{Crashed, "go test fails", output}, []byte(payload), -1}
	if strings.Contains(output, "panic: test timed out") {
		failure.Outcome, failure.Message = Hung, "go test timed out"
	}
	if index, err := strconv.Atoi(strings.TrimPrefix(entry[1], corpusPrefix)); err == nil && strings.HasPrefix(entry[1], corpusPrefix) {
		failure.Index = index
	}
	return failure, nil
}

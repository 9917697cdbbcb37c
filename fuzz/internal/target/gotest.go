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

	"github.com/pktool/pktool/fuzz/internal/packetenv"
)

// goSetup is how long a test binary may take before its first input, and after its last.
const goSetup = time.Minute

// GoTest runs a native Go fuzz target that takes one []byte. Each call starts a new process.
type GoTest struct {
	Name    string
	folder  string   // of the package
	scratch string   // holds the test binary
	seeds   [][]byte // the target's own, once they are needed
}

// GoResult is how a Go target took some inputs.
type GoResult struct {
	Result
	Blamed int    // the index of the input that failed
	Sent   int    // how many of the inputs had begun by then
	Packet []byte // the last that fuzztest's Packet made; nil if it made none
}

// BuildGoTest compiles the fuzz target of a package. The name may be empty if it has only one.
func BuildGoTest(ctx context.Context, pkg, name string) (*GoTest, error) {
	folders, err := goOutput(ctx, "", "list", "-f", "{{.Dir}}", "--", pkg)
	if err != nil {
		return nil, err
	}
	if len(folders) != 1 {
		return nil, fmt.Errorf("%s names %d packages, and Go fuzzes one at a time", pkg, len(folders))
	}
	scratch, err := os.MkdirTemp("", "pktool-fuzz-")
	if err != nil {
		return nil, err
	}
	g := &GoTest{Name: name, folder: folders[0], scratch: scratch}
	if err := g.build(ctx, pkg); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

var fuzzName = regexp.MustCompile(`(?m)^Fuzz[\pL\d_]*$`)

// build makes the test binary, and finds or checks the target's name.
func (g *GoTest) build(ctx context.Context, pkg string) error {
	if _, err := goOutput(ctx, g.folder, "test", "-c", "-o", g.binary(), "."); err != nil {
		return err
	}
	var names []string
	if _, err := os.Stat(g.binary()); err == nil { // a package without tests gives no binary
		ending, log, err := g.test(ctx, goSetup, nil, "-test.list", "^Fuzz")
		if err != nil {
			return err
		}
		if ending.Failed() {
			return fmt.Errorf("the tests of %s do not start\n%s", pkg, log.text())
		}
		names = fuzzName.FindAllString(log.text(), -1)
	}
	switch {
	case len(names) == 0:
		return fmt.Errorf("%s has no fuzz target, such as func FuzzRead(f *testing.F)", pkg)
	case g.Name == "" && len(names) == 1:
		g.Name = names[0]
	case !slices.Contains(names, g.Name):
		return fmt.Errorf("choose one of the fuzz targets of %s with --go-target: %s", pkg, strings.Join(names, ", "))
	}
	return nil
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

// binary has the extension that Windows needs, and that other systems ignore.
func (g *GoTest) binary() string { return filepath.Join(g.scratch, "test.exe") }

func (g *GoTest) corpusFolder() string { return filepath.Join(g.folder, "testdata", "fuzz", g.Name) }

// Run implements [Target]. A packet reaches the reader as it is, also through fuzztest's Packet.
func (g *GoTest) Run(ctx context.Context, payload []byte, timeout time.Duration) (Result, error) {
	result, err := g.run(ctx, [][]byte{payload}, timeout, true)
	return result.Result, err
}

// RunAll gives one process some inputs as [GoTest.Run] would. If they pass and the target uses fuzztest's Packet,
// it gives them to another as go test would, so that Packet makes new packets of them.
func (g *GoTest) RunAll(ctx context.Context, inputs [][]byte, timeout time.Duration) (GoResult, error) {
	result, err := g.run(ctx, inputs, timeout, true)
	if err != nil || result.Failed() || result.Packet == nil {
		return result, err
	}
	return g.run(ctx, inputs, timeout, false)
}

func (g *GoTest) run(ctx context.Context, inputs [][]byte, timeout time.Duration, verbatim bool) (GoResult, error) {
	cleanUp, err := addToCorpus(g.corpusFolder(), inputs)
	defer cleanUp()
	if err != nil {
		return GoResult{}, err
	}
	packetFile := filepath.Join(g.scratch, "packet.bin")
	defer os.Remove(packetFile)
	env := []string{packetenv.File + "=" + packetFile}
	if verbatim {
		env = append(env, packetenv.Verbatim+"=1")
	}
	ending, log, err := g.test(ctx, timeout, env, "-test.run", "^"+g.Name+"$/^"+corpusPrefix)
	if err != nil {
		return GoResult{}, err
	}
	blamed, added := addedIndex(log.entry, len(inputs))
	if !added {
		return GoResult{}, fmt.Errorf("%s ran no input of the corpus. It must take one []byte\n%s", g.Name, log.text())
	}
	result := GoResult{Result: ending, Blamed: blamed, Sent: blamed + 1}
	if log.parallel {
		result.Sent = len(inputs)
	}
	result.Packet, _ = os.ReadFile(packetFile) // there is no file if the target made no packet
	return result, nil
}

// test runs the test binary on one input at a time, and ends it when one takes longer than the timeout.
func (g *GoTest) test(ctx context.Context, timeout time.Duration, env []string, args ...string) (Result, *goLog, error) {
	cmd := exec.Command(g.binary(), append(args, "-test.v", "-test.failfast", "-test.parallel=1", "-test.paniconexit0")...)
	cmd.Dir = g.folder
	cmd.Env = append(cmd.Environ(), env...)
	log := newGoLog(g.Name, timeout)
	p, err := start(cmd, log)
	if err != nil {
		return Result{}, nil, err
	}
	for !p.hasExited() && ctx.Err() == nil && log.timeLeft() > 0 {
		p.wait(ctx.Done(), min(log.timeLeft(), timeout))
	}
	exited := p.hasExited()
	p.stop()
	switch {
	case !exited:
		return Result{Outcome: Hung, Message: noAnswer(timeout), Stderr: log.text()}, log, ctx.Err()
	case !cmd.ProcessState.Success():
		return Result{Outcome: Crashed, Message: goFails, Stderr: log.text()}, log, ctx.Err()
	}
	return Result{Outcome: Survived}, log, ctx.Err()
}

const goFails = "go test fails"

var (
	engineBlames = regexp.MustCompile(`(?:seed corpus entry: |Failing input written to testdata.fuzz.)Fuzz[^/\\\s]*[/\\](\S+)`)
	executions   = regexp.MustCompile(`execs: (\d+)`)
	// Up to Go 1.26, the end of -fuzztime is sometimes reported as the target's failure.
	onlyDeadline = regexp.MustCompile(`(?m)^--- FAIL: \S+ \(.*\)\r?\n\s+context deadline exceeded\r?\nFAIL`)
)

// EngineResult is what Go's coverage-guided engine did.
type EngineResult struct {
	Result
	Input []byte // that failed
	Runs  int
}

// Fuzz lets the engine go on from a corpus for a -fuzztime.
func (g *GoTest) Fuzz(ctx context.Context, corpus [][]byte, fuzztime string) (EngineResult, error) {
	result := EngineResult{Result: Result{Outcome: Survived}}
	cleanUp, err := addToCorpus(g.corpusFolder(), corpus)
	defer cleanUp()
	if err != nil {
		return result, err
	}
	cmd := exec.Command("go", "test", "-run", "^$", "-fuzz", "^"+g.Name+"$", "-fuzztime", fuzztime, "-fuzzminimizetime", "5s")
	cmd.Dir = g.folder
	var log excerpt
	p, err := start(cmd, &log)
	if err != nil {
		return result, err
	}
	p.wait(ctx.Done(), math.MaxInt64)
	p.stop()
	output := log.String()
	counts := executions.FindAllStringSubmatch(output, -1)
	if counts != nil {
		result.Runs, _ = strconv.Atoi(counts[len(counts)-1][1]) // the pattern admits only digits
	}
	entry := engineBlames.FindStringSubmatch(output)
	switch {
	case ctx.Err() != nil, cmd.ProcessState.Success(), entry == nil && onlyDeadline.MatchString(output):
		return result, ctx.Err()
	case entry == nil:
		return result, errors.New("go test -fuzz failed, but names no input\n" + output)
	}
	result.Result = Result{Outcome: Crashed, Message: goFails, Stderr: goNoise.ReplaceAllString(output, "")}
	result.Input, err = g.readEntry(ctx, entry[1])
	return result, err
}

// Reset implements [Target]. Each call has a new process anyway.
func (g *GoTest) Reset() {}

// Close implements [Target].
func (g *GoTest) Close() { os.RemoveAll(g.scratch) }

package fuzz

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const gameSchema = "protocol { root M }\nstruct M { magic u16 = 0x4b50; id u8; level int(0, 200) }"

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// enterModule makes the current folder a module with some files, which may import this one.
func enterModule(t *testing.T, files map[string]string) {
	_, err := exec.LookPath("go")
	if err != nil || testing.Short() {
		t.Skip("it compiles test binaries")
	}
	repository, err := filepath.Abs("..")
	require.NoError(t, err)
	version := regexp.MustCompile(`(?m)^go .*`).FindString(readFile(t, "../go.mod"))
	files["go.mod"] = "module game\n" + version + "\n"
	files["go.work"] = fmt.Sprintf("%s\nuse .\nuse %q\n", version, repository)
	t.Chdir(t.TempDir())
	t.Setenv("GOFLAGS", "")
	t.Setenv("GOWORK", "")
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func TestAGoTargetsFindingBlamesItsPacketAndHappensAgain(t *testing.T) {
	enterModule(t, map[string]string{
		"game.pks":              gameSchema,
		"game_test.go":          readFile(t, "testdata/targets_test.go.txt"),
		"packet/packet_test.go": readFile(t, "testdata/packet_test.go.txt"),
	})
	for _, c := range []struct {
		folder, target, payload, message string
		time, timeout                    time.Duration
	}{
		{target: "FuzzFatal", payload: "504b00c8", message: "go test fails: no such level"},
		{target: "FuzzParallel", payload: "504b00c8", message: "go test fails: no such level"},
		{target: "FuzzSubtests", payload: "504b00c8", message: "go test fails"},
		{target: "FuzzOwnSeed", payload: "504b5b4d", message: "go test fails: panic: no such player"},
		{folder: "packet", target: "FuzzPacket", payload: "504b0046", message: "go test fails: no such level"},
		{target: "FuzzTwoInputs", payload: "504b..c8", message: "go test fails: no such level, after the 1 message before it"},
		{target: "FuzzHang", payload: "504b00c8", message: "no answer within 500ms", timeout: 100 * time.Millisecond},
		{target: "FuzzEngine", payload: "3...", message: "go test fails: no such kind", time: 2 * time.Minute},
	} {
		t.Run(c.target, func(t *testing.T) {
			options := Options{
				Schema: parse(t, gameSchema), Go: "./" + c.folder, GoTarget: c.target,
				Cases: 20, Time: c.time, Timeout: c.timeout, Out: t.TempDir(),
			}
			for _, f := range []*Finding{only(t, run(t, options)), only(t, rerun(t, options))} {
				require.Regexp(t, "^"+c.payload+"$", f.Payload)
				require.Equal(t, c.message, f.Message)
			}
		})
	}
}

func TestTheEndOfFuzztimeIsNoFailure(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for go is for sh")
	}
	realGo, _ := exec.LookPath("go") // enterModule skips without it
	const output = `fuzz: elapsed: 1s, execs: 900 (0/sec)\n--- FAIL: FuzzRead (1.03s)\n    context deadline exceeded\nFAIL\n`
	const script = "#!/bin/sh\ncase $* in *-fuzztime*) printf '%s'; exit 1; esac\nexec '%s' \"$@\"\n"
	enterModule(t, map[string]string{
		"game_test.go": "package game\nimport \"testing\"\nfunc FuzzRead(f *testing.F) { f.Fuzz(func(*testing.T, []byte) {}) }",
		"go":           fmt.Sprintf(script, output, realGo),
	})
	require.NoError(t, os.Chmod("go", 0o700))
	t.Setenv("PATH", os.Getenv("PWD")+":"+os.Getenv("PATH"))
	report := run(t, Options{Schema: parse(t, gameSchema), Go: ".", Cases: 10, Time: time.Second})
	require.Empty(t, report.Findings)
	require.Equal(t, 900, report.Cases)
}

func TestTheFuzztestExampleRunsWithOneRootOrTwo(t *testing.T) {
	_, example, _ := strings.Cut(readFile(t, "../docs/fuzzing.md"), "```go title=read_test.go\n")
	example, _, _ = strings.Cut(example, "```")
	function := example[strings.Index(example, "func FuzzRead"):]
	comment := strings.ReplaceAll(readFile(t, "fuzztest/fuzztest.go"), "//\t", "")
	require.Contains(t, comment, function, "the package's comment has it too")

	const read = `package game
import "errors"
func Read(b []byte) error {
	if len(b) == 0 || b[0] > 200 {
		return errors.New("no move")
	}
	return nil
}`
	enterModule(t, map[string]string{"read_test.go": example, "read.go": read})
	for _, roots := range []string{"root Move", "client Move; server State"} {
		source := "protocol { " + roots + " }\nstruct Move { speed int(0, 200) }\nstruct State { tick u32 }"
		require.NoError(t, os.WriteFile("game.pks", []byte(source), 0o600))
		output, err := exec.Command("go", "test", "-count=1", "-v").CombinedOutput()
		require.NoError(t, err, "%s", output)
		require.Contains(t, string(output), "--- PASS: FuzzRead/seed#1999")
	}
}

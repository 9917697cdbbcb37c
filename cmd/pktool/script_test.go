package main

import (
	"encoding/hex"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pktool/pktool/decode"
)

var update = flag.Bool("update", false, "rewrite the expected output of scripts and of the manual's examples")

// repository is the top of the repository, seen from this folder.
const repository = "../.."

// TestMain puts this test binary on the PATH as pktool, and as a server to fuzz.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"pktool": main, "gameserver": runGameServer})
}

// TestScripts runs a script for each user story. $SAMPLES is the folder of sample captures and $REPO the repository.
// $REFERENCE is the outside reference material, which a script may use after `[!reference] skip`.
func TestScripts(t *testing.T) {
	repo, err := filepath.Abs(repository)
	if err != nil {
		t.Fatal(err)
	}
	reference := os.Getenv("PKTOOL_REFERENCE")
	goCache, _ := exec.Command("go", "env", "GOCACHE").Output() // a script that needs go skips without it
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		UpdateScripts:       *update,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":  cmdExits,
			"unhex":  cmdUnhex,
			"cmphex": cmdCmpHex,
			"frame":  cmdFrame,
		},
		Condition: func(name string) (bool, error) {
			if name == "asan" {
				return hasAddressSanitizer(), nil
			}
			if name != "reference" {
				return false, errors.New("unknown condition")
			}
			return reference != "", nil
		},
		Setup: func(env *testscript.Env) error {
			env.Setenv("REPO", repo)
			env.Setenv("SAMPLES", filepath.Join(repo, "captures", "samples"))
			env.Setenv("REFERENCE", reference)
			env.Setenv("GOCACHE", strings.TrimSpace(string(goCache)))
			return nil
		},
	})
}

// hasAddressSanitizer reports whether cc can build a program with it.
func hasAddressSanitizer() bool {
	cc := exec.Command("cc", "-fsanitize=address", "-x", "c", "-o", os.DevNull, "-")
	cc.Stdin = strings.NewReader("int main(void) { return 0; }")
	return cc.Run() == nil
}

// cmdExits is exec with an exact exit code: `exits 2 pktool check bad.pks`.
func cmdExits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE COMMAND [ARGUMENT...]")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}

// cmdUnhex writes the bytes that a text file lists, as an archive holds only text: `unhex packet.hex packet.bin`.
func cmdUnhex(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: unhex HEXFILE FILE")
	}
	bytes, err := decode.ParseHex(ts.ReadFile(args[0]))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), bytes, 0o666))
}

// cmdCmpHex checks the bytes of a file: `cmphex packet.bin 504b 01`.
func cmdCmpHex(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 1 {
		ts.Fatalf("usage: cmphex FILE HEX...")
	}
	got, want := hex.EncodeToString([]byte(ts.ReadFile(args[0]))), strings.Join(args[1:], "")
	if got != want {
		ts.Fatalf("%s holds %s, want %s", args[0], got, want)
	}
}

// cmdFrame gives each line of a file the header of the Language Server Protocol: `frame session.jsonl session.lsp`.
func cmdFrame(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: frame LINES FILE")
	}
	var framed []byte
	for line := range strings.Lines(ts.ReadFile(args[0])) {
		framed = fmt.Appendf(framed, "Content-Length: %d\r\n\r\n%s", len(line), line)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), framed, 0o666))
}

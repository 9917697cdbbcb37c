package main

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// TestDocs runs the examples of the README and the manual.
//
// A ```console block holds "$ command" lines, each followed by its exact output: standard output, then standard
// error. A command goes on after a line that ends in \ or |. In the output, a line "..." stands for any lines, and
// a last line "[exit 1]" gives an exit code other than 0. A block fenced with title=NAME is written to that file.
// A page's blocks run in order, each command in its own bash, in a folder that starts with the sample captures and,
// for a page under examples, the files beside it. The README has the samples and the games where a clone has them.
//
// With -update, output that does not match is rewritten in the page.
func TestDocs(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("the examples need bash")
	}
	for _, name := range pages(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(repository, name)
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			p := page{t: t, name: name, folder: t.TempDir()}
			require.NoError(t, os.CopyFS(p.folder, os.DirFS(filepath.Join(repository, "captures", "samples"))))
			if name == "README.md" {
				for _, folder := range []string{"captures/samples", "examples/games"} {
					require.NoError(t, os.CopyFS(filepath.Join(p.folder, folder), os.DirFS(filepath.Join(repository, folder))))
				}
			}
			if strings.HasPrefix(name, "examples/") {
				require.NoError(t, os.CopyFS(p.folder, os.DirFS(filepath.Dir(path))))
			}
			actual := p.run(string(text))
			if *update && actual != string(text) {
				require.NoError(t, os.WriteFile(path, []byte(actual), 0o666))
			}
		})
	}
}

func pages(t *testing.T) (names []string) {
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "examples/*.md", "examples/*/*.md"} {
		found, err := fs.Glob(os.DirFS(repository), pattern)
		require.NoError(t, err)
		names = append(names, found...)
	}
	require.NotEmpty(t, names)
	return names
}

var (
	fence        = regexp.MustCompile("^(```+)(\\w*)(?:.* title=(\\S+))?")
	optionalTool = regexp.MustCompile(`(?:^|\|\s*)(jq|tshark|duckdb|python3|cc|g\+\+|mcs) `)
)

type page struct {
	t      *testing.T
	name   string
	folder string
}

// run runs a page's blocks, and returns the page with the actual output wherever that differs.
func (p *page) run(text string) string {
	var actual []string
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines); i++ {
		actual = append(actual, lines[i])
		opening := fence.FindStringSubmatch(lines[i])
		if opening == nil {
			continue
		}
		length := slices.Index(lines[i+1:], opening[1])
		require.NotEqual(p.t, -1, length, "%s:%d: the block is not closed", p.name, i+1)
		block := lines[i+1 : i+1+length]
		title := opening[3]
		if title != "" {
			path := filepath.Join(p.folder, title)
			require.NoError(p.t, os.MkdirAll(filepath.Dir(path), 0o777))
			require.NoError(p.t, os.WriteFile(path, []byte(strings.Join(block, "\n")+"\n"), 0o666))
		} else if opening[2] == "console" {
			block = p.console(block, i+2)
		}
		actual = append(append(actual, block...), opening[1])
		i += length + 1
	}
	return strings.Join(actual, "\n")
}

// console runs the commands of a block that starts at line number first.
func (p *page) console(block []string, first int) (actual []string) {
	isCommand := func(line string) bool { return strings.HasPrefix(line, "$ ") }
	for i := 0; i < len(block); {
		start := i
		require.True(p.t, isCommand(block[i]), "%s:%d: a console block starts with a command", p.name, first+i)
		for i++; i < len(block) && (strings.HasSuffix(block[i-1], `\`) || strings.HasSuffix(block[i-1], "|")); {
			i++
		}
		command := block[start:i]
		for i < len(block) && !isCommand(block[i]) {
			i++
		}
		output := block[start+len(command) : i]
		got := p.execute(strings.Join(command, "\n")[2:])
		if !matches(trimBlank(output), got) {
			if !*update {
				p.t.Errorf("%s:%d: %s\n--- the page has\n%s\n--- the command gave\n%s",
					p.name, first+start, command[0], strings.Join(output, "\n"), strings.Join(got[:min(len(got), 60)], "\n"))
			}
			output = got
		}
		actual = append(append(actual, command...), output...)
	}
	return actual
}

// execute returns a command's output as a page would show it.
func (p *page) execute(command string) []string {
	for _, tool := range optionalTool.FindAllStringSubmatch(command, -1) {
		if _, err := exec.LookPath(tool[1]); err != nil {
			p.t.Skipf("the rest of the page needs %s", tool[1])
		}
	}
	ctx, cancel := context.WithTimeout(p.t.Context(), 2*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	bash := exec.CommandContext(ctx, "bash", "-c", command)
	bash.Dir, bash.Stdout, bash.Stderr, bash.WaitDelay = p.folder, &stdout, &stderr, 5*time.Second
	err := bash.Run()
	if bash.ProcessState == nil {
		p.t.Fatal(err)
	}
	lines := trimBlank(strings.Split(stdout.String()+stderr.String(), "\n"))
	code := bash.ProcessState.ExitCode()
	if code != 0 {
		lines = append(lines, fmt.Sprintf("[exit %d]", code))
	}
	return lines
}

// trimBlank drops what an editor might: spaces at the ends of lines, and blank lines at the end.
func trimBlank(lines []string) (trimmed []string) {
	for _, line := range lines {
		trimmed = append(trimmed, strings.TrimRight(line, " "))
	}
	for len(trimmed) > 0 && trimmed[len(trimmed)-1] == "" {
		trimmed = trimmed[:len(trimmed)-1]
	}
	return trimmed
}

// matches compares output with a page's lines, in which "..." stands for any lines but an exit code.
func matches(want, got []string) bool {
	for i, line := range want {
		if strings.TrimSpace(line) != "..." {
			if i >= len(got) || got[i] != line {
				return false
			}
			continue
		}
		for rest := got[i:]; !matches(want[i+1:], rest); rest = rest[1:] {
			if len(rest) == 0 || strings.HasPrefix(rest[0], "[exit ") {
				return false
			}
		}
		return true
	}
	return len(got) == len(want)
}

func TestAnEllipsisMatchesAnyLinesButAnExitCode(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"a,...,d", "a,b,c,d"}:          true,
		{"a,...,b", "a,b"}:              true,
		{"...,[exit 1]", "a,[exit 1]"}:  true,
		{"a,...", "a,b,[exit 2]"}:       false,
		{"a,...,d", "a,d,e"}:            false,
		{"a", "a,b"}:                    false,
		{"a,b", "a"}:                    false,
		{"a,...,c,...", "a,b,c,d,c,e,"}: true,
	} {
		require.Equal(t, want, matches(strings.Split(pair[0], ","), strings.Split(pair[1], ",")), pair)
	}
}

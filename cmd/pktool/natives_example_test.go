package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheNativesPageIsAWholeProgram(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("the example needs go")
	}
	t.Parallel()
	source, err := filepath.Abs(repository)
	require.NoError(t, err)
	text, err := os.ReadFile(filepath.Join(source, "docs", "natives.md"))
	require.NoError(t, err)
	folder := t.TempDir()
	for _, block := range regexp.MustCompile("(?s)```\\w+ title=(\\S+)\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		content := strings.ReplaceAll(block[2], "../pktool", source)
		require.NoError(t, os.WriteFile(filepath.Join(folder, block[1]), []byte(content), 0o666))
	}
	// With pktool's sums, the build needs only modules that are already here.
	sums, err := os.ReadFile(filepath.Join(source, "go.sum"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "go.sum"), sums, 0o666))

	run := exec.Command("go", "run", "-mod=mod", ".", "decode", "-s", "game.pks", "--hex", "88fc03", "-f", "line")
	run.Dir = folder
	output, err := run.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "scores=[255]")
}

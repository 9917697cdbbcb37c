//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/captures/samples"
)

// live starts pktool with pipes at both ends, and leaves its input open.
func live(t *testing.T, args ...string) (cmd *exec.Cmd, input io.WriteCloser, output io.ReadCloser, stderr *strings.Builder) {
	t.Helper()
	cmd, stderr = exec.CommandContext(t.Context(), "pktool", args...), &strings.Builder{}
	cmd.Stderr = stderr
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	output, err = cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	return cmd, input, output, stderr
}

func TestLiveInputIsPrintedAsItArrivesUntilThePipeCloses(t *testing.T) {
	cmd, input, output, stderr := live(t, "decode", "--demo", "-f", "line", "-")
	start, rest := samples.DemoCapture[:500], samples.DemoCapture[500:1000]
	_, err := io.WriteString(input, start)
	require.NoError(t, err)
	line, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	require.Contains(t, line, `name="Rook"`)

	require.NoError(t, output.Close())
	_, err = io.WriteString(input, rest)
	require.NoError(t, err)
	require.NoError(t, cmd.Wait())
	require.Empty(t, stderr.String())
}

func TestALimitDoesNotWaitForTheEndOfTheInput(t *testing.T) {
	cmd, input, output, _ := live(t, "decode", "--input", "hex", "-f", "hex", "--limit", "2")
	_, err := io.WriteString(input, "01\n02\n")
	require.NoError(t, err)
	printed, err := io.ReadAll(output)
	require.NoError(t, err)
	require.Equal(t, "01\n02\n", string(printed))
	require.NoError(t, cmd.Wait())
}

func TestAnInterruptLeavesNoPartOfACapture(t *testing.T) {
	t.Chdir(t.TempDir())
	cmd, input, _, _ := live(t, "encode", "-w", "out.pcapng")
	// More than a pipe holds, so pktool is at work once this returns.
	_, err := io.WriteString(input, strings.Repeat(`{"payload":"01"}`+"\n", 20000))
	require.NoError(t, err)
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	require.EqualError(t, cmd.Wait(), "exit status 130")
	left, err := os.ReadDir(".")
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestATerminalGetsColourUnlessItAsksForNone(t *testing.T) {
	for noColour, want := range map[string]string{"": "\x1b[1mframe 1", "1": "frame 1"} {
		cmd := exec.CommandContext(t.Context(), "pktool", "decode", "--demo", "--limit", "1", "-f", "line")
		cmd.Env = append(os.Environ(), "TERM=xterm", "NO_COLOR="+noColour)
		screen, err := pty.Start(cmd)
		require.NoError(t, err)
		line, err := bufio.NewReader(screen).ReadString('\n')
		require.NoError(t, err)
		require.True(t, strings.HasPrefix(line, want), "%q", line)
		require.NoError(t, cmd.Wait())
		screen.Close()
	}
}

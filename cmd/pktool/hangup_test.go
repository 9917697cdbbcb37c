//go:build unix

package main

import (
	"bufio"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// filesAfterHangup starts a command in an empty folder, hangs up once ready returns, and lists what the command leaves.
func filesAfterHangup(t *testing.T, cmd *exec.Cmd, ready, after func()) []string {
	t.Helper()
	// Had the tests been started under nohup, the command would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	defer signal.Reset(syscall.SIGHUP)
	t.Chdir(t.TempDir())
	require.NoError(t, cmd.Start())
	ready()
	require.NoError(t, cmd.Process.Signal(syscall.SIGHUP))
	after()
	_ = cmd.Wait() // the callers check the exit code
	left, err := filepath.Glob("*")
	require.NoError(t, err)
	return left
}

// feed writes more records than a pipe and pktool's buffers hold, so pktool is at work once it returns.
func feed(t *testing.T, input io.Writer) {
	_, err := io.WriteString(input, strings.Repeat(`{"payload":"01"}`+"\n", 50000))
	require.NoError(t, err)
}

func TestAHangupLeavesNoPartOfACapture(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "pktool", "encode", "-w", "out.pcapng")
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.Empty(t, filesAfterHangup(t, cmd, func() { feed(t, input) }, func() {}))
	require.Equal(t, 129, cmd.ProcessState.ExitCode())
}

func TestNohupStillKeepsARunAlive(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "nohup", "pktool", "encode", "-w", "out.pcapng")
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	left := filesAfterHangup(t, cmd, func() { feed(t, input) }, func() {
		feed(t, input)
		input.Close()
	})
	require.Equal(t, []string{"out.pcapng"}, left)
	require.Zero(t, cmd.ProcessState.ExitCode())
}

func TestAHangupEndsARecordingInOrder(t *testing.T) {
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	defer server.Close()
	cmd := exec.CommandContext(t.Context(), "pktool", "record",
		"--listen", "127.0.0.1:0", "--to", server.LocalAddr().String(), "-w", "out.pcapng")
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	left := filesAfterHangup(t, cmd, func() {
		line, err := bufio.NewReader(stderr).ReadString('\n')
		require.NoError(t, err)
		require.Contains(t, line, "listening")
	}, func() {})
	require.Equal(t, []string{"out.pcapng"}, left)
	require.Zero(t, cmd.ProcessState.ExitCode())
}

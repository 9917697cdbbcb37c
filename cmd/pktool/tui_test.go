//go:build unix

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/term"
)

// console is pktool on a pseudo-terminal that records what it is sent, and answers no question.
type console struct {
	t        *testing.T
	cmd      *exec.Cmd
	keyboard *os.File
	modes    *term.State // before the start

	mu     sync.Mutex
	output []byte
}

// onConsole starts pktool. Its standard input is the terminal, unless another is given.
func onConsole(t *testing.T, stdin *os.File, args ...string) *console {
	keyboard, tty, err := pty.Open()
	require.NoError(t, err)
	require.NoError(t, pty.Setsize(keyboard, &pty.Winsize{Rows: 24, Cols: 80}))
	c := &console{t: t, cmd: exec.Command("pktool", args...), keyboard: keyboard}
	c.modes, err = term.GetState(int(keyboard.Fd()))
	require.NoError(t, err)
	c.cmd.Env = append(os.Environ(), "TERM=xterm-256color", "CI=", "NO_COLOR=")
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = tty, tty, tty
	if stdin != nil {
		c.cmd.Stdin = stdin
	}
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 1}
	require.NoError(t, c.cmd.Start())
	t.Cleanup(func() {
		_ = c.cmd.Process.Kill()
		tty.Close()
		keyboard.Close()
	})
	go func() {
		for buffer := make([]byte, 1<<16); ; {
			n, err := keyboard.Read(buffer)
			if err != nil {
				return
			}
			c.mu.Lock()
			c.output = append(c.output, buffer[:n]...)
			c.mu.Unlock()
		}
	}()
	return c
}

// expect waits for text, and returns and forgets the output up to its end.
func (c *console) expect(text string) string {
	c.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(2 * time.Millisecond) {
		c.mu.Lock()
		before, after, found := bytes.Cut(c.output, []byte(text))
		if found {
			c.output = after
		}
		c.mu.Unlock()
		if found {
			return string(before) + text
		} else if time.Now().After(deadline) {
			c.t.Fatalf("no %q in %q", text, before)
		}
	}
}

func (c *console) press(keys string) {
	_, err := c.keyboard.WriteString(keys)
	require.NoError(c.t, err)
}

// expectRestored waits for the end, and checks the screen, the cursor, the mouse and the line discipline.
func (c *console) expectRestored(code int) {
	c.t.Helper()
	ending := c.expect("\x1b[?1049l")
	for _, sequence := range []string{"\x1b[?25h", "\x1b[?1002l", "\x1b[?1006l", "\x1b[?2004l"} {
		assert.Contains(c.t, ending, sequence)
	}
	_ = c.cmd.Wait()
	assert.Equal(c.t, code, c.cmd.ProcessState.ExitCode())
	modes, err := term.GetState(int(c.keyboard.Fd()))
	require.NoError(c.t, err)
	assert.Equal(c.t, c.modes, modes)
}

// TestCommandsAskTheTerminalNothing guards tui/internal/quietstart. A question would cost five seconds here.
func TestCommandsAskTheTerminalNothing(t *testing.T) {
	c := onConsole(t, nil, "version")
	assert.Regexp(t, `^pktool [^\x1b]+$`, c.expect("\n"))
	require.NoError(t, c.cmd.Wait())

	c = onConsole(t, nil, "decode", "--demo", "--limit", "1")
	assert.Contains(t, c.expect("frame 1"), "\x1b[1m", "TERM has its value back, so there is colour")
	require.NoError(t, c.cmd.Wait())
}

func TestTUIRestoresTheTerminal(t *testing.T) {
	for name, leave := range map[string]func(*console){
		"q":       func(c *console) { c.press("q") },
		"ctrl+c":  func(c *console) { c.press("\x03") },
		"SIGINT":  func(c *console) { _ = c.cmd.Process.Signal(syscall.SIGINT) },
		"SIGTERM": func(c *console) { _ = c.cmd.Process.Signal(syscall.SIGTERM) },
		"SIGHUP":  func(c *console) { _ = c.cmd.Process.Signal(syscall.SIGHUP) },
		"SIGQUIT": func(c *console) { _ = c.cmd.Process.Signal(syscall.SIGQUIT) },
	} {
		t.Run(name, func(t *testing.T) {
			c := onConsole(t, nil, "tui", "--demo")
			c.expect("412 messages")
			leave(c)
			c.expectRestored(0)
		})
	}
}

func TestTUIOnAPipeWithASchemaThatChanges(t *testing.T) {
	schema := filepath.Join(t.TempDir(), "game.pks")
	require.NoError(t, os.WriteFile(schema, []byte("struct M { first u16 }"), 0o666))
	stdin, feed, err := os.Pipe()
	require.NoError(t, err)
	defer stdin.Close()
	defer feed.Close()
	c := onConsole(t, stdin, "tui", "-", "--input", "hex", "-s", schema, "-t", "M")
	c.expect("Waiting for the first message")
	_, err = feed.WriteString("3930\n")
	require.NoError(t, err)
	c.expect("12345")

	require.NoError(t, os.WriteFile(schema, []byte("struct M { low u8; second u8 }"), 0o666))
	c.expect("second")
	require.NoError(t, pty.Setsize(c.keyboard, &pty.Winsize{Rows: 48, Cols: 160}))
	c.expect("╭")
	c.press("x")
	c.expect("\x1b]52;c;MzkzMA==\a")
	c.press("q")
	c.expectRestored(0)
}

func TestTUIRefusals(t *testing.T) {
	for args, want := range map[string]string{
		"tui":                      "there is nothing to read",
		"tui -":                    "standard input is the keyboard",
		"tui missing.pcap":         "cannot read missing.pcap",
		"tui --demo --where sq>1":  "unknown name sq",
		"tui --demo --theme green": "choose auto, dark or light",
	} {
		c := onConsole(t, nil, strings.Fields(args)...)
		assert.NotContains(t, c.expect(want), "\x1b[?1049h")
		_ = c.cmd.Wait()
		assert.Equal(t, 2, c.cmd.ProcessState.ExitCode())
	}

	c := onConsole(t, nil, "tui", "main.go")
	c.expect("not a pcap")
	c.press("q")
	c.expectRestored(2)
}

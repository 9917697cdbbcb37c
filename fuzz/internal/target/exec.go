package target

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Exec runs a shell command for each message, which is on its standard input or in the file whose name replaces @@.
type Exec struct {
	MaxMemory MemoryLimit
	Env       []string // added to the command's environment

	command    string
	rejectCode int
	folder     string
	onStdin    bool
	started    bool // the command has answered once, so the shell can run it
	output     outputKinds
}

// outputKinds notes what a reader has written to its standard output.
type outputKinds struct {
	answers bool // the bytes 0 and 1, with which a persistent reader answers
	other   bool
}

func (o *outputKinds) Write(b []byte) (int, error) {
	rest := bytes.Trim(b, "\x00\x01")
	o.answers = o.answers || len(rest) < len(b)
	o.other = o.other || len(rest) > 0
	return len(b), nil
}

// SeemsPersistent reports whether the command has written a persistent reader's answers, and nothing else.
func (e *Exec) SeemsPersistent() bool { return e.output.answers && !e.output.other }

// NewExec returns a target for which exit code 0 accepts, and rejectCode rejects.
func NewExec(command string, rejectCode int) (*Exec, error) {
	folder, err := os.MkdirTemp("", "pktool-fuzz-")
	e := &Exec{rejectCode: rejectCode, folder: folder, onStdin: !strings.Contains(command, "@@")}
	name := quote(e.file())
	e.command = strings.NewReplacer(`"@@"`, name, "'@@'", name, "@@", name).Replace(command)
	return e, err
}

func (e *Exec) file() string { return filepath.Join(e.folder, "case.bin") }

// Run implements [Target].
func (e *Exec) Run(ctx context.Context, payload []byte, timeout time.Duration) (Result, error) {
	_ = os.Remove(e.file()) // some file systems flush a file that is truncated; the write reports any trouble
	if err := os.WriteFile(e.file(), payload, 0o600); err != nil {
		return Result{}, err
	}
	cmd := shell(e.command)
	cmd.Env = append(cmd.Environ(), e.Env...)
	if !e.output.other {
		cmd.Stdout = &e.output
		cmd.WaitDelay = 10 * time.Millisecond // a child that outlives the command may hold the pipe
	}
	if e.onStdin {
		stdin, err := os.Open(e.file())
		if err != nil {
			return Result{}, err
		}
		defer stdin.Close()
		cmd.Stdin = stdin
	}
	p, err := e.MaxMemory.start(cmd, nil)
	if err != nil {
		return Result{}, err
	}
	defer p.stop()
	if !p.wait(ctx.Done(), timeout) {
		return hung(p, timeout), ctx.Err()
	}
	fault := p.memoryFault()
	if fault != "" { // whatever the exit code is
		return Result{Outcome: Crashed, Message: fault, Stderr: p.stop()}, nil
	}
	switch cmd.ProcessState.ExitCode() {
	case 0:
		e.started = true
		return Result{Outcome: Accepted}, nil
	case e.rejectCode:
		e.started = true
		return Result{Outcome: Rejected, Stderr: p.stop()}, nil
	}
	err = p.failedToStart(e.command)
	if err != nil && !e.started {
		return Result{}, err
	}
	return Result{Outcome: Crashed, Message: p.ending(), Stderr: p.stop()}, nil
}

// Reset implements [Target]. Each message has a new process anyway.
func (e *Exec) Reset() {}

// Close implements [Target].
func (e *Exec) Close() { os.RemoveAll(e.folder) }

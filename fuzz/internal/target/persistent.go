package target

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

// firstStart is how long a reader may take to start before one start has been timed.
const firstStart = 5 * time.Second

// exitTime is how long a reader may take to exit, beside the timeout. A sanitizer may have a report to symbolize.
const exitTime = 5 * time.Second

// endMark follows the output of a process that has ended.
const endMark = 0xfe

// Persistent gives one process many messages: a u32le length and the bytes in, and 0 to accept or 1 to reject out.
type Persistent struct {
	MaxMemory MemoryLimit
	Env       []string // added to the command's environment

	command string
	prelude [][]byte

	process  *process
	in, out  *os.File
	answers  int           // of this process
	startup  time.Duration // what a new process may take beside the timeout
	answered bool          // by any process
	frame    []byte
	unpolled int // answers still to be waited for without polling
	unwatch  func() bool
	watchdog *time.Timer
	expired  atomic.Bool
}

// NewPersistent returns a target that sends each new process the prelude first.
func NewPersistent(command string, prelude [][]byte) *Persistent {
	return &Persistent{command: command, prelude: prelude, startup: firstStart}
}

// launch starts a process, with pipes for its messages and answers.
func (t *Persistent) launch(ctx context.Context) error {
	stdin, in, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	out, stdout, err := os.Pipe()
	if err != nil {
		in.Close()
		return err
	}
	cmd := shell(t.command)
	cmd.Env = append(cmd.Environ(), t.Env...)
	cmd.Stdin, cmd.Stdout = stdin, stdout
	p, err := t.MaxMemory.start(cmd, nil)
	if err != nil {
		return errors.Join(err, in.Close(), out.Close(), stdout.Close())
	}
	out.Fd() // makes reads block, which wake sooner than those of the poller
	interrupt := func() { p.stop() }
	t.process = p
	t.in, t.out = in, out
	t.answers = 0
	t.expired.Store(false)
	t.unwatch = context.AfterFunc(ctx, interrupt)
	t.watchdog = time.AfterFunc(time.Hour, func() {
		t.expired.Store(true)
		interrupt()
	})
	go func() {
		<-p.exited
		// A child that it left behind may hold the pipes, so their ends cannot be waited for.
		p.stop()
		in.Close()
		_, _ = stdout.Write([]byte{endMark}) // it fails once nothing reads
		stdout.Close()
	}()
	return nil
}

// prepare starts a process and sends it the prelude, unless there is one.
func (t *Persistent) prepare(ctx context.Context, timeout time.Duration) error {
	if t.process != nil {
		return nil
	}
	if err := t.launch(ctx); err != nil {
		return err
	}
	return t.sendPrelude(ctx, timeout)
}

func (t *Persistent) sendPrelude(ctx context.Context, timeout time.Duration) error {
	for i, message := range t.prelude {
		result, err := t.exchange(ctx, message, timeout)
		if err != nil {
			return err
		}
		if result.Outcome != Accepted {
			return fmt.Errorf("the reader does not accept message %d of the prelude\n%s\n%s", i+1, result.Message, result.Stderr)
		}
	}
	return nil
}

// Run implements [Target].
func (t *Persistent) Run(ctx context.Context, payload []byte, timeout time.Duration) (Result, error) {
	if err := t.prepare(ctx, timeout); err != nil {
		return Result{}, err
	}
	served := t.answers > len(t.prelude)
	result, err := t.exchange(ctx, payload, timeout)
	if errors.Is(err, errCleanExit) && served {
		return t.Run(ctx, payload, timeout)
	}
	return result, err
}

// resetFrame is a length that no message has.
var resetFrame = []byte{0xff, 0xff, 0xff, 0xff}

// ErrNoReset says that a reader does not offer the reset.
var ErrNoReset = errors.New("the reader does not answer the reset. With --reset, the length 0xFFFFFFFF comes with no bytes: " +
	"the reader forgets everything, and writes the byte 0")

// Forget asks the reader to forget everything, and sends the prelude again. The result is Accepted, Crashed or Hung.
func (t *Persistent) Forget(ctx context.Context, timeout time.Duration) (Result, error) {
	if err := t.prepare(ctx, timeout); err != nil {
		return Result{}, err
	}
	result, err := t.send(ctx, resetFrame, timeout)
	switch {
	case errors.Is(err, errCleanExit) || result.Outcome == Rejected:
		return Result{}, ErrNoReset
	case err != nil || result.Failed():
		return result, err
	}
	return result, t.sendPrelude(ctx, timeout)
}

// errCleanExit is the end of a process with exit code 0, which is fine once it has served a case.
var errCleanExit = errors.New("the reader exited with code 0 and no answer. " +
	"With --persistent it reads a u32le length and that many bytes, " +
	"writes and flushes one byte (0 accepted, 1 rejected), and repeats")

func (t *Persistent) exchange(ctx context.Context, payload []byte, timeout time.Duration) (Result, error) {
	t.frame = append(binary.LittleEndian.AppendUint32(t.frame[:0], uint32(len(payload))), payload...)
	return t.send(ctx, t.frame, timeout)
}

// send writes a frame, and returns the reader's answer or how it ended.
func (t *Persistent) send(ctx context.Context, frame []byte, timeout time.Duration) (Result, error) {
	p := t.process
	limit := timeout
	var began time.Time
	if t.answers == 0 {
		began = time.Now()
		limit = timeout + t.startup
	}
	t.watchdog.Reset(limit)
	_, _ = t.in.Write(frame) // a reader that has gone shows in the read
	t.awaitAnswer()
	var answer [64]byte
	n, _ := t.out.Read(answer[:])
	if n > 0 && answer[n-1] == endMark && p.hasExited() {
		n-- // a later read gives the end of the pipe
	}
	if n == 1 && p.checkMemory() {
		n = 0 // it has been killed, and this message is to blame
	}
	if n == 0 {
		<-p.exited
	}
	inTime := t.watchdog.Stop()
	if !inTime || n == 0 {
		defer t.Reset()
	}
	switch {
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case n > 1 || n == 1 && answer[0] > 1:
		return Result{}, fmt.Errorf("the reader wrote %q to standard output, "+
			"where --persistent expects one byte, 0 or 1: print to standard error instead", answer[:n])
	case n == 1:
		t.answers++
		if t.answers == 1 {
			t.startup = 2 * time.Since(began)
		}
		t.answered = true
		p.log.clear()
		return Result{Outcome: Outcome(answer[0])}, nil
	case t.expired.Load():
		if !t.answered {
			t.startup = 0
		}
		return hung(p, timeout), nil
	case p.cmd.ProcessState.Success() && p.memoryFault() == "":
		return Result{}, fmt.Errorf("%w\n%s", errCleanExit, strings.TrimSpace(p.stop()))
	}
	err := p.failedToStart(t.command)
	if err != nil && !t.answered {
		return Result{}, err
	}
	return Result{Outcome: Crashed, Message: p.ending(), Stderr: p.stop()}, nil
}

// awaitAnswer polls for an answer, unless that was lately in vain:
// on a busy machine each poll gives up the core for a whole time slice.
func (t *Persistent) awaitAnswer() {
	const slow, pause = time.Millisecond, 500
	if t.unpolled > 0 {
		t.unpolled--
		return
	}
	began := time.Now()
	spinUntilReadable(t.out)
	if t.answers > 0 && time.Since(began) > slow {
		t.unpolled = pause
	}
}

// Finish ends the input of the present process, or else of a new one, and returns how it exits: Survived, Crashed or Hung.
func (t *Persistent) Finish(ctx context.Context, timeout time.Duration) (Result, error) {
	if err := t.prepare(ctx, timeout); err != nil {
		return Result{}, err
	}
	defer t.Reset()
	p := t.process
	t.in.Close()
	exited := p.wait(ctx.Done(), timeout+exitTime)
	switch {
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case !exited:
		return hung(p, timeout), nil
	case p.cmd.ProcessState.Success():
		return Result{Outcome: Survived}, nil
	}
	return Result{Outcome: Crashed, Message: p.ending(), Stderr: p.stop()}, nil
}

// Reset implements [Target].
func (t *Persistent) Reset() {
	if t.process != nil {
		t.unwatch()
		t.watchdog.Stop()
		t.process.stop()
		t.in.Close()
		t.out.Close()
		t.process = nil
	}
}

// Close implements [Target]. It first ends the reader's input, so that it may write out its coverage.
func (t *Persistent) Close() {
	if t.process != nil {
		t.in.Close()
		t.process.wait(nil, time.Second)
	}
	t.Reset()
}

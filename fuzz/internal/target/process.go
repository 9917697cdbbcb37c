package target

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// process is a command in a process group of its own, so that what it starts ends with it.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	output *os.File
	read   chan struct{} // closed at the end of output
	log    excerpt
	once   sync.Once

	limit     MemoryLimit
	overLimit atomic.Bool // it was killed for its resident memory
}

// start runs a command, and keeps an excerpt of its standard error. A transcript, if there is one, gets both of
// its streams instead, in the order in which they were written.
func start(cmd *exec.Cmd, transcript io.Writer) (*process, error) {
	return MemoryLimit{}.start(cmd, transcript)
}

// start runs a command that dies when it goes past the limit.
func (m MemoryLimit) start(cmd *exec.Cmd, transcript io.Writer) (*process, error) {
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	cmd.Stderr = input
	if transcript != nil {
		cmd.Stdout = input
	}
	if _, set := os.LookupEnv("UBSAN_OPTIONS"); !set {
		cmd.Env = append(cmd.Environ(), "UBSAN_OPTIONS=halt_on_error=1")
	}
	isolate(cmd)
	p := &process{cmd: cmd, exited: make(chan struct{}), output: output, read: make(chan struct{}), limit: m}
	started := make(chan error)
	go p.run(started)
	if err := <-started; err != nil {
		output.Close()
		return nil, fmt.Errorf("cannot start the reader: %w", err)
	}
	if transcript == nil {
		transcript = &p.log
	}
	go func() {
		_, _ = io.Copy(transcript, output) // it ends with the pipe, however that ends
		close(p.read)
	}()
	if m.bytes > 0 {
		go p.watchMemory()
	}
	return p, nil
}

// run starts the command and waits for it. One goroutine does both, since the command dies with the thread that started it.
func (p *process) run(started chan<- error) {
	var err error
	if p.limit.bytes > 0 {
		p.limit.tellSanitizer(p.cmd)
		err = limitThread(p.limit.bytes)
	}
	if err == nil {
		err = p.cmd.Start()
	}
	started <- err
	if err == nil {
		_ = p.cmd.Wait() // the state says how it ended
		close(p.exited)
	}
}

// wait reports whether the process ends within some time, and before done is closed.
func (p *process) wait(done <-chan struct{}, timeout time.Duration) bool {
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	select {
	case <-p.exited:
		return true
	case <-done:
	case <-timer.C:
	}
	return false
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// stop kills the group, and returns the excerpt.
func (p *process) stop() string {
	p.once.Do(func() {
		killGroup(p.cmd.Process)
		<-p.exited
		select {
		case <-p.read:
		case <-time.After(time.Second): // a child has left the group, and holds the pipe
		}
		p.output.Close()
		<-p.read
	})
	if p.limit.bytes > 0 {
		return shellKillNotice.ReplaceAllString(p.log.String(), "") // it would pass for the reader's last words
	}
	return p.log.String()
}

// ending words how the process ended.
func (p *process) ending() string {
	fault := p.memoryFault()
	if fault != "" {
		return fault
	}
	signal := signalOf(p.cmd.ProcessState)
	if signal != "" {
		return "killed by signal: " + signal
	}
	return fmt.Sprintf("exit code %d", p.cmd.ProcessState.ExitCode())
}

// failedToStart returns an error if the shell could not run the command.
func (p *process) failedToStart(command string) error {
	if !shellRefused(command, p.cmd.ProcessState.ExitCode()) {
		return nil
	}
	return fmt.Errorf("cannot start the reader (%s)\n%s", p.ending(), strings.TrimSpace(p.stop()))
}

func hung(p *process, timeout time.Duration) Result {
	return Result{Outcome: Hung, Message: noAnswer(timeout), Stderr: p.stop()}
}

func noAnswer(timeout time.Duration) string { return fmt.Sprintf("no answer within %v", timeout) }

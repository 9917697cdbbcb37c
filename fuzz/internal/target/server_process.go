package target

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/pktool/pktool/internal/network/udpsocket"
)

// serverProcess is a server that was started here. Standard error is its report; standard output only explains a failure to run.
type serverProcess struct {
	*process
	stdout    *os.File
	drained   chan struct{} // closed at the end of stdout
	stdoutLog excerpt
	counted   int64 // bytes of output, at the last call of printed
}

func startServer(command string, limit MemoryLimit) (*serverProcess, error) {
	stdout, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	cmd := shell(command)
	cmd.Stdout = input
	started, err := limit.start(cmd, nil)
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	p := &serverProcess{process: started, stdout: stdout, drained: make(chan struct{})}
	go func() {
		_, _ = io.Copy(&p.stdoutLog, stdout) // it ends with the pipe, however that ends
		close(p.drained)
	}()
	return p, nil
}

// ends reports whether the process has ended or, unless it has stalled, does so soon.
func (p *serverProcess) ends(ctx context.Context, stalled bool) bool {
	return p.hasExited() || !stalled && p.wait(ctx.Done(), exitTime)
}

// printed returns the bytes of output since the last call.
func (p *serverProcess) printed() int {
	before := p.counted
	p.counted = p.log.total.Load() + p.stdoutLog.total.Load()
	return int(p.counted - before)
}

// lastLines returns the end of each stream.
func (p *serverProcess) lastLines() string {
	const most, longest = 10, 200
	var kept []string
	for _, text := range []string{p.stdoutLog.String(), p.log.String()} {
		lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
		for _, line := range lines[max(len(lines)-most, 0):] {
			kept = append(kept, line[:min(len(line), longest)])
		}
	}
	return strings.Join(kept, "\n")
}

func (p *serverProcess) close() {
	p.stop()
	select {
	case <-p.drained:
	case <-time.After(gracePeriod): // a child has left the group, and holds the pipe
	}
	p.stdout.Close()
}

func withOutput(cause, output string) error {
	return errors.New(strings.TrimSpace(cause + "\n" + output))
}

// startLimit is how long a server may take to start.
func (s *Server) startLimit() time.Duration { return 5 * s.Timeout }

// launch starts the server, and waits until it listens.
func (s *Server) launch(ctx context.Context) error {
	if err := s.awaitFreePort(ctx); err != nil {
		return err
	}
	p, err := startServer(s.Start, s.MaxMemory)
	if err != nil {
		return err
	}
	s.process = p
	s.launched = true
	deadline := time.Now().Add(s.startLimit())
	for {
		listens, err := s.portIsOpen(ctx)
		if listens || err != nil {
			s.process.printed() // what it says while it starts is no flood
			return err
		}
		exited := p.wait(ctx.Done(), retryPause)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case exited && p.cmd.ProcessState.Success():
			return s.failToStart("its command ended with code 0, and must stay in the foreground")
		case exited:
			return s.failToStart("it ended first (" + p.ending() + ")")
		case time.Now().After(deadline):
			return s.failToStart(fmt.Sprintf("it has had %v, which is five times the timeout", s.startLimit()))
		}
	}
}

func (s *Server) failToStart(why string) error {
	defer s.Restart()
	s.process.close()
	return withOutput(fmt.Sprintf("the server does not listen on %s: %s", s.addressText(), why), s.process.lastLines())
}

// awaitFreePort makes sure that the server to be started is the one that is tested.
// The children of one that was killed may take a moment to go.
func (s *Server) awaitFreePort(ctx context.Context) error {
	for deadline := time.Now().Add(s.Timeout); ; time.Sleep(retryPause) {
		taken, err := s.portTaken(ctx)
		switch {
		case err != nil || !taken:
			return err
		case !s.launched:
			return fmt.Errorf("something already listens on %s, so the server cannot start there", s.addressText())
		case time.Now().After(deadline):
			return fmt.Errorf("something still listens on %s after the server was killed: it must stay in its process group",
				s.addressText())
		}
	}
}

// portTaken sends no message to what may be another program, if binding the port can tell.
func (s *Server) portTaken(ctx context.Context) (bool, error) {
	if s.Peers.Stream || !s.Address.Addr().IsLoopback() {
		return s.portIsOpen(ctx)
	}
	socket, err := udpsocket.Listen(s.Address)
	if err != nil && !addressInUse(err) {
		return s.portIsOpen(ctx)
	}
	if err != nil {
		return true, nil
	}
	return false, socket.Close()
}

// portIsOpen reports whether the port is open. Plain UDP has no handshake to try, so there it sends the probe.
func (s *Server) portIsOpen(ctx context.Context) (bool, error) {
	const refusalTime = 20 * time.Millisecond
	l, err := s.dial(ctx, s.Timeout)
	_, stalled := errors.AsType[stallError](err)
	switch {
	case errors.Is(err, errPortClosed), stalled:
		return false, nil
	case err != nil:
		return false, err
	}
	defer l.close()
	if l.stream {
		return true, nil
	}
	if s.acks {
		// A handshake that is left halfway would hold one of the server's slots.
		_, err = s.await(ctx, l, s.Timeout, func() bool { return l.peer.Status().Connected })
		return !errors.Is(err, errPortClosed), ctx.Err()
	}
	err = l.send(s.probe.payload, -1)
	s.read(l, refusalTime)
	s.poll(l)
	return !errors.Is(l.ended, errPortClosed), err
}

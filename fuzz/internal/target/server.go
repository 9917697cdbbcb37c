package target

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/pktool/pktool/internal/network/transport"
)

// gracePeriod is how long a server is watched when nothing will say that it is done.
const gracePeriod = 300 * time.Millisecond

// briefWait is the same for what is done often, such as ending a session or trying a probe.
const briefWait = gracePeriod / 6

// ServerOptions say how to reach a live server.
type ServerOptions struct {
	Address   netip.AddrPort
	Peers     *transport.Peers
	Client    Client
	Start     string        // a shell command that runs the server; "" if it runs already
	MaxMemory MemoryLimit   // of that command
	Timeout   time.Duration // for what no caller gives one for, such as the first connection
	Rate      int           // messages a second, while nothing shows that the server has dealt with one

	Probe   []byte   // a message that the server always replies to
	Valid   [][]byte // at least one message, to try as the probe if none is given
	Prelude [][]byte // what the caller sends first on each connection
	Echoes  bool     // messages need values from the replies, so those are worth waiting for
	// Lenient gives up a probe that was not given when the server stops replying to it. Otherwise that is a hang.
	Lenient bool
}

// Client is what a [Server] needs to know of the protocol.
type Client interface {
	// Opening says how to connect.
	Opening() transport.PeerOptions
	// Channel returns the channel to send a message on, or -1 for the first reliable one.
	Channel(payload []byte) int
	// Whole reports whether a stream can go on after a message.
	Whole(payload []byte) bool
	// Echo returns a message with the values that some replies chose.
	Echo(payload []byte, replies []Reply) []byte
}

// Server sends messages to a live server, over one connection at a time. After each it waits until the server has
// dealt with it: for the transport's acks, and for the reply to a probe on a second connection.
type Server struct {
	ServerOptions
	Tally

	process       *serverProcess // nil unless Start is running
	cases, probes *link          // nil while not connected
	probe         probe
	launched      bool   // a process has been started
	acks          bool   // the transport has them
	serial        uint64 // of the last link
	dialed        int    // connections for cases that the present process has taken
	finished      bool   // that process has had a whole session
	mayBeBusy     bool   // it may still be at the last message, or writing its report
	buffer        []byte
	polled        time.Time
	rateDebt      time.Duration // the wait that the rate asks for, and that has not been made yet
	noise         int           // see [Server.checkFlood]

	replies map[int]bool // whether a reply follows the first so many messages of a connection, where that is known
	closes  *bool        // whether it closes a stream that the client has ended, once that is known
	used    map[int]bool // the channels that have taken a message
}

// Tally counts what a [Server] did that no result shows.
type Tally struct {
	Unsent      int   // messages that the transport cannot carry
	WhyUnsent   error // of the first
	Unread      int   // replies that the transport could not deliver
	WhyUnread   string
	Dropped     int  // connections that the server ended after a message
	Refusals    int  // restarts of a server that refused new connections
	ProbeLapsed bool // see [ServerOptions.Lenient]
}

// The ways in which an exchange ends early, beside a [stallError].
var (
	errPortClosed = errors.New("the server's port is closed")
	errDropped    = errors.New("the server ended the connection")
)

// droppedError is errDropped in a transport's own words.
type droppedError struct{ error }

func (droppedError) Is(err error) bool { return err == errDropped }

// stallError is the error of a server that did not do something in time.
type stallError string

func (s stallError) Error() string { return string(s) }

// NewServer returns a target that is not connected yet: see [Server.Open].
func NewServer(options ServerOptions) (*Server, error) {
	if options.Address.Port() == 0 || options.Address.Addr().IsUnspecified() {
		return nil, fmt.Errorf("cannot send to %v: name one host and its port", options.Address)
	}
	s := &Server{ServerOptions: options, buffer: make([]byte, 1<<16), replies: map[int]bool{}, used: map[int]bool{}}
	s.probe.payload = options.Valid[0]
	if options.Probe != nil {
		s.probe.payload = options.Probe
	}
	return s, nil
}

// Greeting implements [Greeter].
func (s *Server) Greeting(ctx context.Context, timeout time.Duration) (Result, error) {
	err := s.connect(ctx, timeout)
	return s.conclude(ctx, Result{Outcome: Survived, Replies: s.cases.take()}, err)
}

// Run implements [Target]. A server that ends the connection and takes a new one has rejected the message.
func (s *Server) Run(ctx context.Context, payload []byte, timeout time.Duration) (Result, error) {
	err := s.connect(ctx, timeout)
	if err == nil {
		err = s.exchange(ctx, payload, timeout)
	}
	result := Result{Outcome: Survived}
	broken := err == nil && !s.Client.Whole(payload)
	if broken {
		err = s.endStream(ctx, timeout)
	}
	result.Replies = s.cases.take()
	if errors.Is(err, errDropped) {
		result.Outcome = Rejected
	}
	if result.Outcome == Rejected || broken && err == nil {
		// A server that is dying may close its connections first.
		result.Closed = true
		s.mayBeBusy = s.Peers.Stream
		err = s.reconnect(ctx, timeout)
	}
	if result.Outcome == Rejected && err == nil {
		s.Dropped++
	}
	return s.conclude(ctx, result, err)
}

// exchange sends a message, and waits until the server has dealt with it.
func (s *Server) exchange(ctx context.Context, payload []byte, timeout time.Duration) error {
	l := s.cases
	s.poll(l)
	if l.ended != nil {
		return l.ended
	}
	if s.process != nil && !s.mayBeBusy {
		s.process.log.clear()
	}
	received := l.received
	sent, err := s.send(l, payload)
	if err != nil || !sent {
		return err
	}
	if err := s.awaitAcks(ctx, l, timeout); err != nil {
		return err
	}
	if s.Echoes && l.sent <= len(s.Prelude) {
		err = s.awaitUsualReply(ctx, l, received)
	} else if !s.acks && (l.stream || !s.probe.active) {
		err = s.pace(ctx, l, received)
	}
	if err == nil && s.probe.active {
		err = s.awaitProbeReply(ctx, timeout)
	}
	if err != nil {
		return err
	}
	s.poll(l)
	s.mayBeBusy = l.received == received && (l.stream || !s.Confirms())
	switch {
	case s.process != nil && s.process.checkMemory():
		return errPortClosed
	case l.ended != nil:
		return l.ended
	}
	return s.checkFlood(ctx)
}

// send reports whether the transport takes a message. One that it does not is counted, unless the channel is at fault.
func (s *Server) send(l *link, payload []byte) (bool, error) {
	const small = 100 // bytes, which every transport carries
	channel := s.Client.Channel(payload)
	err := l.send(payload, channel)
	switch {
	case err == nil:
		s.used[channel] = true
		s.deductAllowance(payload)
		return true, nil
	case !s.used[channel] && len(payload) > 0 && len(payload) < small:
		return false, fmt.Errorf("cannot send a message: %w", err)
	case s.Unsent == 0:
		s.WhyUnsent = err
	}
	s.Unsent++
	return false, nil
}

// conclude gives a result the crash or the hang that an error stands for.
func (s *Server) conclude(ctx context.Context, result Result, err error) (Result, error) {
	_, stalled := errors.AsType[stallError](err)
	switch {
	case err == nil:
		return result, ctx.Err()
	case !stalled && !errors.Is(err, errPortClosed):
		return Result{}, err
	}
	defer s.Restart()
	if stalled {
		// A flood drowns the answer that was waited for.
		flood := s.awaitQuiet(ctx)
		if flood != nil {
			return Result{}, flood
		}
	}
	result.Outcome = Crashed
	result.Message = errPortClosed.Error()
	result.Closed = false
	switch {
	case s.process != nil && s.process.ends(ctx, stalled):
		result.Message = s.process.ending()
	case stalled:
		result.Outcome = Hung
		result.Message = err.Error()
	}
	if s.process != nil {
		result.Stderr = s.process.stop()
	}
	return result, ctx.Err()
}

// Finish ends the connection, and returns whether the server lives through that: Survived, Crashed or Hung.
// The new connection that shows it is kept for the next message.
func (s *Server) Finish(ctx context.Context, timeout time.Duration) (Result, error) {
	if s.cases == nil {
		return Result{Outcome: Survived}, ctx.Err()
	}
	var err error
	result := Result{Outcome: Survived}
	if s.cases.sent > 0 {
		result.Replies, err = s.replaceConnection(ctx, timeout)
	}
	// The first session of a process is what confirms a finding, and so is worth a wait.
	if err == nil && s.process != nil && s.mayBeBusy && !s.finished && s.process.wait(ctx.Done(), gracePeriod) {
		err = errPortClosed
	}
	s.finished = true
	return s.conclude(ctx, result, err)
}

// replaceConnection replaces the connection, and returns the last replies of the old one.
func (s *Server) replaceConnection(ctx context.Context, timeout time.Duration) ([]Reply, error) {
	err := s.endStream(ctx, timeout)
	if err == nil && !s.Confirms() && !s.closesStreams() {
		err = s.linger(ctx, briefWait)
	}
	replies := s.cases.take()
	if err != nil {
		return replies, err
	}
	return replies, s.reconnect(ctx, timeout)
}

// Linger looks once more whether the server has died of the last messages.
func (s *Server) Linger(ctx context.Context) (Result, error) {
	err := s.connect(ctx, s.Timeout)
	if err == nil {
		err = s.linger(ctx, gracePeriod)
	}
	return s.conclude(ctx, Result{Outcome: Survived}, err)
}

// Reset implements [Target]. The next message has a connection that has had no other.
func (s *Server) Reset() {
	if s.cases != nil && s.cases.sent > 0 {
		s.hangUp(&s.cases)
	}
}

// Restart implements [Restarter]. A server that was not started here only gets new connections.
func (s *Server) Restart() {
	s.hangUp(&s.cases)
	s.hangUp(&s.probes)
	if s.process != nil {
		s.process.close()
		s.process = nil
		s.dialed, s.noise = 0, 0
		s.finished, s.mayBeBusy = false, false
	}
}

// Close implements [Target].
func (s *Server) Close() { s.Restart() }

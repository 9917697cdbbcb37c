package target

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/pktool/pktool/internal/network/udpsocket"
)

// retryPause is the time between two tries to connect.
const retryPause = 5 * time.Millisecond

// Open makes the first connection, and starts the server for that if it should. No failure here is a finding.
func (s *Server) Open(ctx context.Context) error {
	err := s.connect(ctx, s.Timeout)
	_, stalled := errors.AsType[stallError](err)
	switch {
	case errors.Is(err, errPortClosed) && s.process == nil:
		return s.Absent()
	case errors.Is(err, errPortClosed), stalled:
		result, err := s.conclude(ctx, Result{}, err)
		if err != nil {
			return err
		}
		return withOutput("cannot connect to the server: "+result.Message, result.Stderr)
	}
	return err
}

// Absent returns the error for a server that is not there at the start.
func (s *Server) Absent() error {
	return fmt.Errorf("nothing listens on %s: start the server first", s.addressText())
}

func (s *Server) addressText() string {
	if s.Peers.Stream {
		return fmt.Sprint("TCP ", s.Address)
	}
	return fmt.Sprint("UDP ", s.Address)
}

// connect makes the connection for the cases, unless there is one. A server may refuse it for a while, until a slot is free.
func (s *Server) connect(ctx context.Context, timeout time.Duration) error {
	if s.cases != nil {
		return nil
	}
	if s.Start != "" && s.process == nil {
		timeout = s.startLimit()
		if err := s.launch(ctx); err != nil {
			return err
		}
		if err := s.awaitAccept(ctx, timeout); err != nil {
			return err
		}
	}
	deadline := time.Now().Add(s.Timeout)
	for pause := retryPause; ; pause *= 2 {
		err := s.connectOnce(ctx, timeout)
		if !errors.Is(err, errDropped) {
			return err
		}
		s.hangUp(&s.cases)
		if time.Now().After(deadline) {
			return s.restartAfterRefusal(ctx, err)
		}
		time.Sleep(min(pause, gracePeriod))
	}
}

// restartAfterRefusal starts a server anew that has taken connections and no longer does, as when it bans the client.
func (s *Server) restartAfterRefusal(ctx context.Context, why error) error {
	if s.process == nil || s.dialed == 0 {
		return s.refusalError(why)
	}
	s.Refusals++
	s.Restart()
	return s.connect(ctx, s.Timeout)
}

// refusalError only quotes its cause, which is no rejection of a message.
func (s *Server) refusalError(why error) error {
	text := "the server refuses a new connection: " + why.Error()
	if s.dialed == 0 && s.acks {
		text += ". If it wants connect data, name a capture that has a client's handshake"
	}
	return errors.New(text)
}

// connectOnce connects, and waits until the server has dealt with that.
func (s *Server) connectOnce(ctx context.Context, timeout time.Duration) error {
	err := s.open(ctx, &s.cases, timeout)
	if err == nil && s.probe.active {
		err = s.awaitProbeReply(ctx, timeout)
	}
	if err != nil {
		return err
	}
	s.poll(s.cases)
	if s.cases.ended == nil {
		s.dialed++
	}
	return s.cases.ended
}

// open gives a slot a new link, through its handshake and the server's greeting.
func (s *Server) open(ctx context.Context, slot **link, timeout time.Duration) error {
	l, err := s.dial(ctx, timeout)
	if err != nil {
		return err
	}
	*slot = l
	if !s.acks && !l.stream {
		return nil // the server knows nothing of it yet
	}
	connected, err := s.await(ctx, l, timeout, func() bool { return l.peer.Status().Connected })
	if err == nil && !connected {
		return unanswered(timeout)
	}
	if err == nil {
		err = s.awaitAcks(ctx, l, timeout)
	}
	if err != nil {
		return err
	}
	return s.awaitUsualReply(ctx, l, 0)
}

func unanswered(timeout time.Duration) stallError {
	return stallError(fmt.Sprintf("no answer to a new connection within %v", timeout))
}

func (s *Server) dial(ctx context.Context, timeout time.Duration) (*link, error) {
	socket, err := s.dialSocket(ctx, timeout)
	if err != nil {
		return nil, err
	}
	s.serial++
	options := s.Client.Opening()
	options.Seed = s.serial
	peer, err := s.Peers.New(options)
	if err != nil {
		socket.Close()
		return nil, err
	}
	l := &link{socket: socket, stream: s.Peers.Stream, peer: peer, tally: &s.Tally}
	s.acks = !peer.Status().Connected // only plain UDP and TCP have no handshake of their own
	l.write(peer.Open(time.Now()))
	return l, nil
}

func (s *Server) dialSocket(ctx context.Context, timeout time.Duration) (net.Conn, error) {
	if !s.Peers.Stream {
		socket, err := udpsocket.Dial(s.Address)
		if err != nil {
			return nil, err
		}
		if socket.LocalAddr().String() == socket.RemoteAddr().String() { // the port was free, and this socket got it
			socket.Close()
			return nil, errPortClosed
		}
		return socket, nil
	}
	dialer := net.Dialer{Timeout: timeout}
	socket, err := dialer.DialContext(ctx, "tcp", s.Address.String())
	failure, _ := errors.AsType[net.Error](err)
	switch {
	case err == nil:
		return socket, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case refusesStream(err):
		return nil, errPortClosed
	case failure != nil && failure.Timeout():
		return nil, unanswered(timeout)
	}
	return nil, err
}

func (s *Server) reconnect(ctx context.Context, timeout time.Duration) error {
	s.hangUp(&s.cases)
	if !s.Confirms() {
		if err := s.awaitAccept(ctx, timeout); err != nil {
			return err
		}
	}
	return s.connect(ctx, timeout)
}

func (s *Server) hangUp(slot **link) {
	if *slot != nil {
		(*slot).close()
		*slot = nil
	}
}

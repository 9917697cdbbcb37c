package target

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"
)

// closesStreams reports whether the server is known to end a TCP connection when the client does.
func (s *Server) closesStreams() bool { return s.closes != nil && *s.closes }

// endStream ends the client's side of a TCP connection, and waits for the server to end its own, which it does
// once it has dealt with all that came before. One that did not the first time is not waited for.
func (s *Server) endStream(ctx context.Context, timeout time.Duration) error {
	l := s.cases
	socket, isStream := l.socket.(*net.TCPConn)
	if !isStream || s.closes != nil && !*s.closes {
		return nil
	}
	if s.closes == nil {
		timeout = max(timeout, s.Timeout)
	}
	l.fail(socket.CloseWrite())
	_, err := s.await(ctx, l, timeout, never)
	closed := errors.Is(err, errDropped)
	switch {
	case err != nil && !closed:
		return err
	case s.closes == nil:
		s.closes = &closed
	case !closed:
		return stallError(fmt.Sprintf("the server does not end the connection within %v of the client's end", timeout))
	}
	return nil
}

// awaitAccept waits until the server itself has taken a TCP connection and ended it, since the
// system also takes them for a server that is still loading, or is dying.
func (s *Server) awaitAccept(ctx context.Context, timeout time.Duration) error {
	if !s.Peers.Stream || s.closes != nil && !*s.closes {
		return nil
	}
	l, err := s.dial(ctx, timeout)
	if err != nil {
		return err
	}
	s.cases = l
	defer s.hangUp(&s.cases)
	return s.endStream(ctx, timeout)
}

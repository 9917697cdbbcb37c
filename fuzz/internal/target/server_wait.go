package target

import (
	"context"
	"fmt"
	"time"

	"github.com/pktool/pktool/internal/network/transport"
)

// await reads a link until done holds, and reports whether that was within the limit. It keeps the other link alive meanwhile.
func (s *Server) await(ctx context.Context, l *link, limit time.Duration, done func() bool) (bool, error) {
	deadline := time.Now().Add(limit)
	for {
		now := time.Now()
		late := !now.Before(deadline)
		if late || now.Sub(s.polled) >= transport.TickInterval {
			s.pollLinks(now)
		}
		switch {
		case done():
			return true, nil
		case ctx.Err() != nil:
			return false, ctx.Err()
		case l.ended != nil:
			return false, l.ended
		case s.process != nil && s.process.hasExited():
			return false, errPortClosed
		case late:
			return false, nil
		}
		s.read(l, min(deadline.Sub(now), transport.TickInterval))
	}
}

func never() bool { return false }

// pollLinks reads what has come on each link, and lets its peer resend.
func (s *Server) pollLinks(now time.Time) {
	s.polled = now
	for _, l := range []*link{s.cases, s.probes} {
		s.poll(l)
		if l != nil && l.ended == nil {
			l.tick(now)
		}
	}
}

// read waits for one packet.
func (s *Server) read(l *link, limit time.Duration) {
	_ = l.socket.SetReadDeadline(time.Now().Add(limit)) // it fails only on a closed socket, as the read then does
	n, err := l.socket.Read(s.buffer)
	s.receive(l, n, err)
}

// poll reads what has come on a link, which may be nil.
func (s *Server) poll(l *link) {
	const most = 1024 // so that a flood cannot hold it
	for i := 0; i < most && l != nil && l.ended == nil; i++ {
		n, err := l.readNow(s.buffer)
		s.receive(l, n, err)
		if err != nil {
			return
		}
	}
}

func (s *Server) receive(l *link, n int, err error) {
	if err == nil {
		s.noise += n + packetNoise
	}
	l.receive(s.buffer[:n], err)
}

// awaitAcks waits until the server has what was sent. Libraries acknowledge a message before they hand it to the game, so
// it takes a second round trip, which a server with one thread only gets to when the game is done.
func (s *Server) awaitAcks(ctx context.Context, l *link, timeout time.Duration) error {
	rounds := 1
	if s.acks {
		rounds = 2
	}
	for range rounds {
		if s.acks && l.acked() {
			l.write(l.peer.Ping(time.Now()))
		}
		acked, err := s.await(ctx, l, timeout, l.acked)
		switch {
		case err != nil:
			return err
		case !acked && l.stream:
			return stallError(fmt.Sprintf("the server does not read its connection within %v", timeout))
		case !acked:
			return stallError(fmt.Sprintf("no ack within %v", timeout))
		}
	}
	return nil
}

// pace waits for a reply, or else for as long as the rate asks.
func (s *Server) pace(ctx context.Context, l *link, received int) error {
	s.rateDebt += time.Second / time.Duration(s.Rate)
	if s.rateDebt < time.Millisecond { // no shorter wait is exact
		return nil
	}
	_, err := s.await(ctx, l, s.rateDebt, func() bool { return l.received > received })
	s.rateDebt = 0
	return err
}

// awaitUsualReply waits for a greeting, or for the reply to a message of the prelude, unless the server is known to give none.
func (s *Server) awaitUsualReply(ctx context.Context, l *link, received int) error {
	replies, known := s.replies[l.sent]
	limit := min(gracePeriod, s.Timeout)
	switch {
	case known && !replies:
		return nil
	case known, s.Echoes && l.sent == 0:
		limit = s.Timeout
	}
	replied, err := s.await(ctx, l, limit, func() bool { return l.received > received })
	if err == nil && l == s.cases && !known {
		s.replies[l.sent] = replied
	} else if err == nil && l == s.cases && !replied {
		delete(s.replies, l.sent)
	}
	return err
}

package relay

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/internal/network/udpsocket"
)

const maxDatagram = 65535

// The ways in which a server ends a run.
var (
	ErrRefused = errors.New("nothing is listening")
	ErrStopped = errors.New("the server stopped")
)

// Traffic is a packet that crossed a socket. Its payload is valid only during the call that shows it.
type Traffic struct {
	captures.Packet
	FromServer bool
	Client     int // a Player's [Step.Client]; for a Proxy, the clients' number in order of arrival
	Copy       int
}

// Count is an amount of traffic.
type Count struct{ Packets, Bytes int64 }

// Summary says what a run did.
type Summary struct {
	Clients  int   // sockets opened towards the server
	Sent     Count // to the server, after impairments
	Received Count // from the server, after impairments
	Elapsed  time.Duration

	Lost, Duplicated, Reordered int64 // on purpose

	Errors     int64 // datagrams that could not be sent, although the run went on
	FirstError error

	Lateness Lateness // of a Player that keeps a schedule
	Expired  int      // a Proxy's clients that went silent and were forgotten
}

// session is what a Player and a Proxy share: one lock, under which every packet is counted
// and observed, and the first failure, which ends the run.
type session struct {
	ctx      context.Context
	fail     context.CancelCauseFunc
	unwatch  func() bool
	server   netip.AddrPort
	observer func(*Traffic) error
	readers  sync.WaitGroup

	mu      sync.Mutex
	summary Summary
	traffic Traffic
	delayer delayer
}

var errFinished = errors.New("the run is over")

func (s *session) start(ctx context.Context, to Address, impair Impairments, observer func(*Traffic) error) error {
	if err := errors.Join(to.checkTarget(), impair.check()); err != nil {
		return err
	}
	// Whatever cause the caller's context has, its end is an interruption.
	s.ctx, s.fail = context.WithCancelCause(context.WithoutCancel(ctx))
	s.unwatch = context.AfterFunc(ctx, func() { s.fail(context.Canceled) })
	s.server, s.observer = to.addr, observer
	s.delayer = delayer{session: s, Impairments: impair, changed: make(chan struct{}, 1)}
	return nil
}

// err returns why the run has ended, or nil while it goes on.
func (s *session) err() error {
	if s.ctx.Err() == nil {
		return nil
	}
	return context.Cause(s.ctx)
}

// finish waits for the readers, whose sockets must be closed. An interruption is not a failure.
func (s *session) finish() (Summary, error) {
	s.unwatch()
	s.readers.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.delayer.stop()
	err := s.err()
	if errors.Is(err, errFinished) || errors.Is(err, context.Canceled) {
		err = nil
	}
	return s.summary, err
}

// link is the traffic of one client with the server.
type link struct {
	client, copy           int
	protocol               captures.Protocol
	clientAddr, serverAddr netip.AddrPort // as they are shown to the observer
}

// countAndObserve counts and shows a payload. The lock must be held.
func (s *session) countAndObserve(l *link, fromServer bool, payload []byte) {
	count := &s.summary.Sent
	if fromServer {
		count = &s.summary.Received
	}
	count.Packets++
	count.Bytes += int64(len(payload))
	if s.observer != nil {
		s.observe(l, fromServer, captures.Packet{Payload: payload})
	}
}

func (s *session) observe(l *link, fromServer bool, p captures.Packet) {
	if s.observer == nil {
		return
	}
	p.Protocol = l.protocol
	p.Time = time.Now()
	p.FileOffset = -1
	p.Src, p.Dst = l.clientAddr, l.serverAddr
	if fromServer {
		p.Src, p.Dst = p.Dst, p.Src
	}
	s.traffic = Traffic{Packet: p, FromServer: fromServer, Client: l.client, Copy: l.copy}
	if err := s.observer(&s.traffic); err != nil {
		s.observer = nil
		s.fail(err)
	}
}

// dropped counts a datagram that could not be sent. The lock must be held.
func (s *session) dropped(err error) {
	s.summary.Errors++
	if s.summary.FirstError == nil {
		s.summary.FirstError = cause(err)
	}
}

// cause strips the operation and the addresses from a socket's error.
func cause(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}

func isRefusal(err error) bool {
	const windowsReset, windowsRefused = syscall.Errno(10054), syscall.Errno(10061)
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, windowsReset) || errors.Is(err, windowsRefused)
}

// serverFailed ends the run for an error on a socket to the server. The lock must be held.
func (s *session) serverFailed(err error) {
	switch {
	case !isRefusal(err):
		s.fail(fmt.Errorf("cannot reach %v: %w", s.server, cause(err)))
	case s.summary.Received.Packets > 0:
		s.fail(fmt.Errorf("%w: %v answered at first, but its port is now closed", ErrStopped, s.server))
	default:
		s.fail(fmt.Errorf("%w on %v: the port is closed, and it never answered", ErrRefused, s.server))
	}
}

func (s *session) dialUDP() (*net.UDPConn, error) {
	conn, err := udpsocket.Dial(s.server)
	if err != nil {
		return nil, fmt.Errorf("cannot open a socket to %v: %w", s.server, cause(err))
	}
	return conn, nil
}

// sendUDP sends a datagram to the server. The lock must be held, so that its answer is observed after it.
func (s *session) sendUDP(l *link, conn net.Conn, payload []byte) {
	_, err := conn.Write(payload)
	switch {
	case err == nil:
		s.countAndObserve(l, false, payload)
	case isRefusal(err):
		s.serverFailed(err)
	default:
		s.dropped(err)
	}
}

// readUDP hands each datagram from the server to received, under the lock, until conn is closed.
func (s *session) readUDP(conn net.Conn, received func([]byte)) {
	buf := make([]byte, maxDatagram)
	for {
		n, err := conn.Read(buf)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		s.mu.Lock()
		if err == nil {
			received(buf[:n])
		} else {
			s.serverFailed(err)
		}
		s.mu.Unlock()
		if err != nil {
			return
		}
	}
}

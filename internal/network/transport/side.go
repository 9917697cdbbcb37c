package transport

import (
	"strings"
	"time"

	"github.com/pktool/pktool/internal/base/plural"
)

const noChannel = -1

// side is one direction of a connection: where its results go, and the fragments that it holds.
type side struct {
	pool        *pool
	sink        Sink      // that of the current call
	now         time.Time // that of the connection's latest packet
	fromServer  bool
	heard       bool // the capture has packets of this direction
	evicted     int  // bytes that the pool took back and that are not reported yet
	partials    []*partial
	fromStart   bool   // a declared transport has shown that the capture has the connection's start
	arguments   string // of every message
	opening     string // likewise
	piecesTaken int64  // by a declared transport; it ages the partials, whose ids wrap
}

// sides are both directions of a connection, the client's first.
type sides [2]side

func newSides(p *pool) sides { return sides{{pool: p}, {pool: p, fromServer: true}} }

func sideIndex(fromServer bool) int {
	if fromServer {
		return 1
	}
	return 0
}

// enter begins the work on a packet, and returns the index of its sender.
func (both *sides) enter(sink Sink, now time.Time, fromServer bool) int {
	for i := range both {
		s := &both[i]
		s.sink, s.now = sink, now
		s.reportEvicted()
		s.expirePartials()
	}
	from := sideIndex(fromServer)
	both[from].heard = true
	return from
}

func (both *sides) use(sink Sink) { both[0].sink, both[1].sink = sink, sink }

// close reports what is still incomplete, and frees it.
func (both *sides) close() {
	for i := range both {
		s := &both[i]
		for len(s.partials) > 0 {
			s.abandon(s.partials[0], "the connection or the capture ended")
		}
		s.reportEvicted()
	}
	both.setOpening("")
}

func (both *sides) setOpening(opening string) { both[0].opening, both[1].opening = opening, opening }

func (s *side) message(channel int, c chunk) { s.messageBy("", channel, c) }

func (s *side) messageBy(delivery string, channel int, c chunk) {
	if c.size() > s.pool.maxSize {
		s.tooLarge(uint64(c.size()))
		return
	}
	s.sink.Message(Message{
		Payload: c.data, FromServer: s.fromServer, Channel: channel, Missing: c.missing,
		Arguments: s.arguments, Delivery: delivery, Opening: s.opening,
	})
}

// lost reports data that cannot be delivered. A format may start with "channel %d: ", which is left out for noChannel.
func (s *side) lost(format string, args ...any) {
	s.sink.Lost(s.fromServer, strings.TrimPrefix(plural.Sprintf(format, args...), "channel -1: "))
}

func (s *side) tooLarge(size uint64) {
	s.lost("a message of %d bytes is over the size limit of %d", size, s.pool.maxSize)
}

// malformed reports a packet that cannot be read, blaming the capture when that cut it short.
func (s *side) malformed(packet chunk, format string, args ...any) {
	if packet.missing > 0 {
		s.lost("the capture's snapshot length cut %d bytes off a datagram", packet.missing)
		return
	}
	s.lost(format, args...)
}

func (s *side) reportEvicted() {
	if s.evicted > 0 {
		s.lost("%d waiting bytes were dropped: all connections together may hold %d MiB", s.evicted, poolBytes>>20)
		s.evicted = 0
	}
}

// waited reports whether d has passed on the capture's clock.
func (s *side) waited(since time.Time, d time.Duration) bool { return s.now.Sub(since) >= d }

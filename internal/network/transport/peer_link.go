package transport

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

const (
	silenceLimit = 10 * time.Second // the wait for the handshake, and later for any datagram
	pingInterval = 500 * time.Millisecond
)

// dialect is what one transport adds to a link: its wire format. It queues in the link's outbox what must be
// acknowledged or keep its order, and emits answers at once.
type dialect interface {
	// sendConnect begins a client's handshake.
	sendConnect()
	// send cuts a message into packets. With an error it has queued none.
	send(message *Message) error
	// datagramOf adds the outer headers to a packet, each time that it goes out.
	datagramOf(packet *outgoing) []byte
	// receive answers a datagram, and gives the link's reader what is new in it. It reports whether it was of this connection.
	receive(datagram []byte, sink Sink) bool
	// ping queues a packet without a message that the other end must answer, and that counts as weight bytes until then.
	ping(weight int)
	// keepAlive shows the other end that an idle connection is still there.
	keepAlive()
	// sendDisconnect tells the other end that the connection is over, and waits for no answer.
	sendDisconnect()
}

// link is the [Peer] of a transport that has its own handshake and acks over UDP: all that those have in common.
type link struct {
	outbox
	dialect dialect
	reader  Connection
	server  bool
	maxSize int
	random  *rand.Rand

	begun     bool  // the handshake has started
	connected bool  // it is done, and the connection has not ended
	closed    bool  // by this end
	ended     error // why the other end is gone, or nil

	now, began, lastHeard, lastPing time.Time
	out                             [][]byte // what the current call returns
}

func linkedPeers(reader *Transport, row *Row, maxSize int) *Peers {
	shared := &sendBudget{limit: maxSize + maxQueued}
	return &Peers{New: func(options PeerOptions) (Peer, error) {
		l := &link{reader: reader.Connect(), server: options.Server, maxSize: maxSize}
		l.random = rand.New(rand.NewPCG(options.Seed, uint64(sideIndex(options.Server))))
		l.budget = shared
		var err error
		l.dialect, err = row.peer(l, options)
		if err != nil {
			return nil, err
		}
		return l, nil
	}}
}

// parseOpening returns what follows the tag in a [Message.Opening]. It fails for another tag, or fewer than least bytes.
func parseOpening(opening, tag string, least int) ([]byte, error) {
	rest, found := strings.CutPrefix(opening, tag)
	if !found || len(rest) < least {
		return nil, fmt.Errorf("the recorded client did not connect with the transport %s", strings.TrimSuffix(tag, ":"))
	}
	return []byte(rest), nil
}

// noDelivery is the error for a delivery that a channel does not have.
func noDelivery(transport string, m *Message) error {
	if m.Channel == noChannel {
		return fmt.Errorf("%s has no delivery %.40q", transport, m.Delivery)
	}
	return fmt.Errorf("channel %d of %s has no delivery %.40q", m.Channel, transport, m.Delivery)
}

func (l *link) Status() PeerStatus {
	return PeerStatus{Connected: l.connected, Ended: l.ended, Unacked: l.unacked}
}

func (l *link) Open(now time.Time) [][]byte {
	l.now = now
	if l.alive() && !l.server && !l.begun {
		l.begin()
		l.dialect.sendConnect()
	}
	return l.endCall()
}

func (l *link) Send(now time.Time, message *Message) ([][]byte, error) {
	l.now = now
	size := len(message.Payload)
	switch {
	case l.ended != nil:
		return nil, l.ended
	case !l.connected:
		return nil, errors.New("there is no connection to send on")
	case size > l.maxSize:
		return nil, fmt.Errorf("a message of %d bytes is over the size limit of %d", size, l.maxSize)
	case l.budget.used+size > l.budget.limit:
		return nil, fmt.Errorf("%s does not keep up: %d MiB wait to be acknowledged", l.remoteName(), l.budget.used>>20)
	}
	err := l.dialect.send(message)
	if err != nil {
		return nil, err
	}
	return l.endCall(), nil
}

func (l *link) Ping(now time.Time) [][]byte {
	l.now = now
	if l.connected {
		l.dialect.ping(1)
	}
	return l.endCall()
}

func (l *link) Receive(now time.Time, packet []byte, sink Sink) [][]byte {
	l.now = now
	if !l.alive() || !l.begun && !l.server {
		return nil
	}
	if l.dialect.receive(packet, sink) {
		l.lastHeard = now
	}
	return l.endCall()
}

func (l *link) Tick(now time.Time) [][]byte {
	l.now = now
	if !l.alive() || !l.begun {
		return nil
	}
	oldest := l.oldest()
	switch {
	case !l.connected && now.Sub(l.began) >= silenceLimit:
		l.end("%s did not complete the handshake in %v", l.remoteName(), silenceLimit)
	case now.Sub(l.lastHeard) >= silenceLimit:
		l.end("%s has been silent for %v", l.remoteName(), silenceLimit)
	case oldest != nil && now.Sub(oldest.first) >= maxResendWait:
		l.end("%s has not acknowledged a packet in %v; it may lack that channel", l.remoteName(), maxResendWait)
	case l.connected && oldest == nil && now.Sub(l.lastPing) >= pingInterval:
		l.lastPing = now
		l.dialect.keepAlive()
	default:
		l.resend(now, l.transmit)
	}
	return l.endCall()
}

func (l *link) Close(now time.Time) [][]byte {
	l.now = now
	if l.alive() && l.begun {
		l.dialect.sendDisconnect()
	}
	l.closed, l.connected = true, false
	l.ended = nil
	return l.endCall()
}

func (l *link) alive() bool { return !l.closed && l.ended == nil }

// endCall ends a call. It sends what the window has room for, or frees everything if the connection is over.
func (l *link) endCall() [][]byte {
	if !l.alive() {
		l.drop()
		l.reader.Close(discard{})
	}
	l.sendWaiting(l.now, l.transmit)
	out := l.out
	l.out = nil
	return out
}

func (l *link) transmit(packet *outgoing) { l.emit(l.dialect.datagramOf(packet)) }
func (l *link) emit(datagram []byte)      { l.out = append(l.out, datagram) }

// begin starts the clocks, at the handshake's first datagram.
func (l *link) begin() {
	l.begun = true
	l.began, l.lastHeard, l.lastPing = l.now, l.now, l.now
}

// millis is the time as headers have it.
func (l *link) millis() uint32 { return uint32(l.now.Sub(l.began).Milliseconds()) }

// acknowledge takes from the outbox those packets of a lane that the other end has.
func (l *link) acknowledge(lane int, has func(position int64) bool) { l.removeAcked(l.now, lane, has) }

func (l *link) end(format string, args ...any) {
	l.connected = false
	l.ended = fmt.Errorf(format, args...)
}

// endByRemote ends a connection that the other end has closed or refused. The detail is "", or the reason that it gave.
func (l *link) endByRemote(detail string) {
	if l.connected {
		l.end("%s closed the connection%s", l.remoteName(), detail)
	} else {
		l.end("%s refused the connection%s", l.remoteName(), detail)
	}
}

func (l *link) remoteName() string {
	if l.server {
		return "the client"
	}
	return "the server"
}

// ignoreStale counts a datagram that is not of this connection, and returns false for receive.
func ignoreStale(sink Sink) bool {
	sink.Control("stale")
	return false
}

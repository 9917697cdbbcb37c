package target

import (
	"errors"
	"net"
	"os"
	"slices"
	"time"

	"github.com/pktool/pktool/internal/network/transport"
)

// A link holds this much of replies, with an allowance for each beside its bytes.
const (
	mostHeld      = 2 * transport.DefaultMaxSize
	replyOverhead = 64
)

// link is one connection to a server: a socket and the transport's peer. Nothing reads it in the background.
type link struct {
	socket net.Conn
	stream bool
	peer   transport.Peer
	tally  *Tally

	unsent   []byte // what a stream has not taken yet
	ended    error
	sent     int     // messages
	received int     // messages, with those that could not be read
	replies  []Reply // not taken yet
	held     int     // their size
}

func (l *link) send(payload []byte, channel int) error {
	packets, err := l.peer.Send(time.Now(), &transport.Message{Payload: payload, Channel: channel})
	if err != nil {
		return err
	}
	l.sent++
	l.write(packets)
	return nil
}

// write sends packets. A stream keeps what it cannot send at once, so that it is read meanwhile.
func (l *link) write(packets [][]byte) {
	for _, packet := range packets {
		if l.stream {
			l.unsent = append(l.unsent, packet...)
			continue
		}
		_, err := l.socket.Write(packet)
		if isRefusal(err) {
			l.end(errPortClosed)
		} else if err != nil {
			l.end(err)
		}
	}
	if len(l.unsent) == 0 || l.ended != nil {
		return
	}
	_ = l.socket.SetWriteDeadline(time.Now().Add(transport.TickInterval)) // a closed socket fails the write too
	n, err := l.socket.Write(l.unsent)
	l.unsent = slices.Delete(l.unsent, 0, n)
	l.fail(err)
}

// receive takes the outcome of a read.
func (l *link) receive(packet []byte, err error) {
	if err != nil {
		l.fail(err)
		return
	}
	l.write(l.peer.Receive(time.Now(), packet, l))
	why := l.peer.Status().Ended
	if why != nil {
		l.end(droppedError{why})
	}
}

// tick lets the peer resend. If it gives up instead, the server has been silent for too long.
func (l *link) tick(now time.Time) {
	l.write(l.peer.Tick(now))
	why := l.peer.Status().Ended
	if why != nil {
		l.end(stallError(why.Error()))
	}
}

// fail takes an error of the socket. Only a closed port gives one for datagrams.
func (l *link) fail(err error) {
	switch {
	case err == nil, errors.Is(err, os.ErrDeadlineExceeded):
	case l.stream:
		l.end(errDropped)
	default:
		l.end(errPortClosed)
	}
}

func (l *link) end(why error) {
	if l.ended == nil {
		l.ended = why
	}
}

// acked reports whether the server's transport has all that was sent, as far as it says.
func (l *link) acked() bool { return len(l.unsent) == 0 && l.peer.Status().Unacked == 0 }

// take returns the replies that have come. The link may be nil.
func (l *link) take() []Reply {
	if l == nil {
		return nil
	}
	replies := l.replies
	l.replies, l.held = nil, 0
	return replies
}

// close says goodbye, and does not wait for an answer.
func (l *link) close() {
	l.write(l.peer.Close(time.Now()))
	l.socket.Close()
}

// Message implements [transport.Sink].
func (l *link) Message(message transport.Message) {
	l.received++
	l.held += len(message.Payload) + replyOverhead
	if l.held > mostHeld {
		l.end(errFloodsLink)
		return
	}
	l.replies = append(l.replies, Reply{Payload: slices.Clone(message.Payload), Channel: message.Channel})
}

// Lost implements [transport.Sink].
func (l *link) Lost(_ bool, reason string) {
	if l.tally.Unread == 0 {
		l.tally.WhyUnread = reason
	}
	l.tally.Unread++
	l.received++
}

// Control implements [transport.Sink].
func (*link) Control(string) {}

// Restart implements [transport.Sink].
func (*link) Restart() {}

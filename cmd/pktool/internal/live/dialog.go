package live

import (
	"errors"
	"fmt"
	"time"

	"github.com/pktool/pktool/captures/relay"
	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/network/dialog"
	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema/types"
)

const (
	// maxUnacked is the bytes of one connection that may await their acks before its next message waits too.
	maxUnacked = 256 << 10
	// stallTimeout is how long a server may accept and acknowledge nothing, where the transport itself does not give up.
	stallTimeout = 30 * time.Second
	// unreliableGrace is how long a game is given to read an unreliable message. ENet drops one that comes with the disconnect.
	unreliableGrace = 100 * time.Millisecond
)

// clientDialog is one copy of one recorded client, on a connection that answers the server.
// The player calls it under its lock: Send and Delivered on the replay's own goroutine, and the rest on any.
type clientDialog struct {
	replay   *replay
	peer     transport.Peer
	recorded *recordedConnection
	copy     int
	echoes   *connectionEchoes // nil if the messages have no @echo

	connected bool // the handshake was completed, even if the connection has ended since
	replies   int
	unacked   int
	progress  time.Time // when the server last showed that it is working

	sentUnreliable time.Time // when the last message without an ack was sent
}

// recordedConnection is the connection that a recorded client is on.
type recordedConnection struct {
	number  int
	addr    string
	replies int // so far
	opened  bool
}

// newDialog makes a dialog for the client of the current message. The player calls it.
func (r *replay) newDialog(client, copyNumber int) (dialog.Dialog, error) {
	m := r.rewriter.current
	r.dialogs++
	peer, err := r.peers.New(transport.PeerOptions{
		Server:    r.From == types.Server,
		Opening:   m.Opening,
		Arguments: m.Arguments,
		Seed:      r.Player.Impairments.Seed<<32 + uint64(r.dialogs),
	})
	if err != nil {
		return nil, fmt.Errorf("%s%w", placeOf(m.File, m.Frame), err)
	}
	c := &clientDialog{replay: r, peer: peer, recorded: r.connections[client], copy: copyNumber}
	if r.echoer != nil {
		c.echoes = r.echoer.connect(r.dialogs, m)
	}
	return c, nil
}

func (c *clientDialog) Open(now time.Time) [][]byte {
	c.progress = now
	return c.peer.Open(now)
}

func (c *clientDialog) Receive(now time.Time, packet []byte) [][]byte {
	answers := c.peer.Receive(now, packet, c)
	c.connected = c.connected || c.peer.Status().Connected
	return answers
}

func (c *clientDialog) Tick(now time.Time) [][]byte  { return c.peer.Tick(now) }
func (c *clientDialog) Close(now time.Time) [][]byte { return c.peer.Close(now) }
func (c *clientDialog) Answered() bool               { return c.replies >= c.recorded.replies }

// Message takes a reply. The rest of a transport's sink is of no use here: --expect reads the live traffic itself.
func (c *clientDialog) Message(m transport.Message) {
	c.replies++
	c.replay.replies.live++
	if c.echoes != nil {
		c.echoes.storeReply(&m, c.replay.replier())
	}
}

func (*clientDialog) Lost(bool, string) {}
func (*clientDialog) Control(string)    {}
func (*clientDialog) Restart()          {}

func (c *clientDialog) Send(now time.Time) (packets [][]byte, sent bool, err error) {
	m := c.replay.rewriter.current
	status := c.peer.Status()
	if status.Ended != nil {
		return nil, false, c.endedError(status.Ended, placeOf(m.File, m.Frame)+"not sent")
	}
	if !status.Connected || status.Unacked > maxUnacked {
		return nil, false, c.checkProgress(now, status)
	}
	payload, ready, err := c.payload(now)
	if ready && err == nil {
		packets, err = c.transmit(now, &transport.Message{Payload: payload, Channel: m.Channel, Delivery: m.Delivery})
	}
	if err != nil {
		return nil, false, fmt.Errorf("%s%w", placeOf(m.File, m.Frame), err)
	}
	return packets, ready, nil
}

func (c *clientDialog) transmit(now time.Time, m *transport.Message) ([][]byte, error) {
	c.replay.messages++
	c.progress = now
	if m.Delivery != "" {
		c.sentUnreliable = now
	}
	return c.peer.Send(now, m)
}

// payload returns the current message as this copy sends it, unless it has to wait for what it echoes.
func (c *clientDialog) payload(now time.Time) (payload []byte, ready bool, err error) {
	w := c.replay.rewriter
	if c.echoes != nil {
		return c.echoes.rewrite(now, w, c.copy)
	}
	payload, err = w.encode(c.copy)
	return payload, true, err
}

func (c *clientDialog) Delivered(now time.Time) (bool, error) {
	status := c.peer.Status()
	switch {
	case status.Unacked == 0 && (status.Connected || c.connected):
		return now.Sub(c.sentUnreliable) >= unreliableGrace, nil
	case status.Ended != nil:
		return false, c.endedError(status.Ended, terminal.Plural(status.Unacked, "byte")+" may not have arrived")
	}
	return false, c.checkProgress(now, status)
}

// checkProgress fails once a wait for the handshake or for acks has brought nothing for too long.
func (c *clientDialog) checkProgress(now time.Time, status transport.PeerStatus) error {
	if status.Unacked < c.unacked {
		c.progress = now
	}
	c.unacked = status.Unacked
	if now.Sub(c.progress) < stallTimeout {
		return nil
	}
	return c.endedError(errors.New("the server has acknowledged nothing for "+stallTimeout.String()), "the rest is not sent")
}

// endedError returns the error for a connection that ended while it still had work to do.
func (c *clientDialog) endedError(cause error, loss string) error {
	who := "the client" + c.recorded.addr
	if c.replay.Player.Copies > 1 {
		who = fmt.Sprintf("copy %d of %s", c.copy, who)
	}
	if !c.connected {
		return fmt.Errorf("%s could not connect: %w", who, cause)
	}
	return fmt.Errorf("%w: the connection of %s ended: %w; %s", relay.ErrStopped, who, cause, loss)
}

// trackConnection notes a recorded message of either side, and returns its client and that client's current connection.
func (r *replay) trackConnection(m *decode.Message, ours bool) (client int, connection *recordedConnection) {
	client = clientOf(m)
	connection = r.connections[client]
	if connection == nil || connection.number != m.Connection {
		connection = &recordedConnection{number: m.Connection}
		r.connections[client] = connection
		addr, _ := endsOf(m)
		if addr.IsValid() {
			connection.addr = " " + addr.String()
		}
	}
	if !ours {
		connection.replies++
	}
	return client, connection
}

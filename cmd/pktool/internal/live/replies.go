package live

import (
	"fmt"
	"strings"
	"time"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/captures/relay"
	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/types"
)

// replyTally counts the replies of the recording and of the run, to tell a replay that the server ignored.
type replyTally struct {
	recorded, live int64
	offered, taken int64 // the sent side's messages, and those of them that --where keeps

	// A server acknowledges even what it ignores, so over a transport only the messages in its datagrams count.
	recordedReaders, liveReaders *messageCounter
}

// countedClients is how many recorded clients have their transport read for the tally.
const countedClients = 64

// messageCounter counts one side's messages in the datagrams of some connections. It is their sink.
type messageCounter struct {
	transport   *transport.Transport
	ofServer    bool
	connections map[[2]int]transport.Connection // by client and copy
	count       *int64
}

func (r *replay) newMessageCounter(s *schema.Schema, count *int64) (*messageCounter, error) {
	c := &messageCounter{ofServer: r.replier() == types.Server, connections: map[[2]int]transport.Connection{}, count: count}
	if s.Protocol.Declared != nil {
		c.transport = transport.Declared(s.Schema, s.Codec, r.Decode.Limits, transport.Options{})
		return c, nil
	}
	var err error
	c.transport, err = transport.New(s.Protocol.Transport, transport.Options{})
	return c, err
}

// read reads a datagram. A connection is followed if its first datagram comes while there is room.
func (c *messageCounter) read(key [2]int, room bool, now time.Time, payload []byte, fromServer bool) {
	if c.connections[key] == nil && room {
		c.connections[key] = c.transport.Connect()
	}
	connection := c.connections[key]
	if connection != nil {
		connection.Packet(&transport.Packet{Time: now, Payload: payload}, fromServer, c)
	}
}

func (c *messageCounter) Message(m transport.Message) {
	if m.FromServer == c.ofServer {
		*c.count++
	}
}

func (*messageCounter) Lost(bool, string) {}
func (*messageCounter) Control(string)    {}
func (*messageCounter) Restart()          {}

// countInTransport makes the tally read a transport, for a replay of recorded datagrams.
func (r *replay) countInTransport(s *schema.Schema) (err error) {
	tally := &r.replies
	tally.recordedReaders, err = r.newMessageCounter(s, &tally.recorded)
	if err != nil {
		return err
	}
	tally.liveReaders, err = r.newMessageCounter(s, &tally.live)
	r.observe(func(t *relay.Traffic) error {
		room := len(tally.liveReaders.connections) < countedClients*r.Player.Copies
		tally.liveReaders.read([2]int{t.Client, t.Copy}, room, t.Time, t.Payload, isFromGameServer(t, r.From))
		return nil
	})
	return err
}

// countRecorded is shown what both sides sent, in the first pass.
func (r *replay) countRecorded(m *decode.Message, ours bool) {
	tally := &r.replies
	readers := tally.recordedReaders
	switch {
	case r.loop > 0:
	case readers != nil:
		room := len(readers.connections) < countedClients
		readers.read([2]int{clientOf(m)}, room, m.Time, m.Payload, m.From == types.Server)
	case ours:
	case r.countsBytes():
		tally.recorded += int64(len(m.Payload))
	default:
		tally.recorded++
	}
}

// countsBytes reports whether the replies are a stream that is not cut into messages.
func (r *replay) countsBytes() bool {
	protocol := &r.sent.Protocol
	return r.Player.Protocol == captures.TCP && (r.peers == nil || protocol.Prefix == nil && protocol.Declared == nil)
}

// noteFewReplies warns of a run that got less than half the replies of the recording.
func (r *replay) noteFewReplies(received relay.Count) {
	tally, unit := &r.replies, "message"
	live := tally.live
	switch {
	case r.countsBytes():
		live, unit = received.Bytes, "byte"
	case r.peers == nil && tally.liveReaders == nil:
		live, unit = received.Packets, "datagram"
	}
	expected := tally.recorded * int64(r.Player.Copies)
	if tally.liveReaders == nil { // a transport takes the datagrams of a later pass for repeats
		expected *= int64(r.Loops)
	}
	if tally.taken < tally.offered {
		expected = int64(float64(expected) * float64(tally.taken) / float64(tally.offered))
	}
	if 2*live < expected {
		r.Note(fmt.Sprintf("warning: %s came back, where the recording leads one to expect %s. Try this:\n%s",
			terminal.Plural(live, unit), terminal.Count(expected), strings.Join(r.remedies(), "\n")))
	}
}

// remedies lists what may keep a server from answering, most likely first.
func (r *replay) remedies() (lines []string) {
	add := func(text string) { lines = append(lines, "  - "+text) }
	if r.canConnect && r.peers == nil {
		add("add --connect, for a real " + terminal.Escape(r.transport) + " handshake and acks")
	}
	if r.echoer == nil {
		add("if the server hands out a token or an id, return it with @echo in the schema")
	}
	if r.Player.Copies > 1 && len(r.Sets) == 0 {
		add("if each client needs its own name or id, give it one with --set and $copy")
	}
	pace := r.Player.Pace
	if pace.Fast || pace.Rate > 0 || pace.Speed > 1 {
		add("keep the recorded pace: a server that ticks sends less in less time")
	}
	add("give the last replies longer with --wait, and look at them with -w FILE")
	return lines
}

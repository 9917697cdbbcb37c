// Package capturewriter writes messages as a pcapng file that reads back with the same schema.
// Where the transport has connections it makes up their handshakes and acknowledgements.
//
// Each pair of addresses gets a [transport.Conversation], which is a client and a server in memory. A message is sent
// by one of them, and every packet that they then exchange goes to the file.
package capturewriter

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"strings"
	"time"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/lru"
	"github.com/pktool/pktool/internal/network/serverport"
	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema/types"
)

// maxSkipped is how many connections without a message are made up, so that the next has its count of reconnects.
const maxSkipped = 1000

// Writer takes messages in order.
type Writer struct {
	file  *captures.Writer
	peers *transport.Peers // nil if each message is a bare datagram
	port  uint16           // the server's, or 0
	// readsConnect says that the schema shows the connect data, so that none may be made up.
	readsConnect bool

	connections lru.Map[[2]netip.AddrPort, connection]
	opened      uint64
	time        time.Time // of the last message
}

// connection is the latest one between two addresses.
type connection struct {
	*transport.Conversation // nil until it has begun
	client, server          netip.AddrPort
	number, reconnects      int // as its messages have them
	arguments               string
	begun                   int // how many the file has between these addresses
}

// Datagrams returns a Writer that makes each message a UDP datagram, whatever its transport.
func Datagrams(out io.Writer) *Writer { return &Writer{file: captures.NewWriter(out)} }

// New returns a Writer for the transport of a pipeline's schema, or says that it cannot be written.
func New(out io.Writer, pipeline *decode.Pipeline) (*Writer, error) {
	options := pipeline.Options()
	protocol := &options.Schema.Protocol
	if transport.IsPlain(protocol.Transport) {
		return Datagrams(out), nil
	}
	peers, err := transport.NewPeers(options.Schema.Schema, options.Schema.Codec, options.Limits)
	if err != nil {
		return nil, err
	}
	w := &Writer{file: captures.NewWriter(out), peers: peers, port: pipeline.Port()}
	for _, root := range protocol.Roots() {
		w.readsConnect = w.readsConnect || root.Has(types.ReadsConnect)
	}
	return w, nil
}

// KeepsChannels reports whether a message's channel is written.
func (w *Writer) KeepsChannels() bool { return w.peers != nil && !w.peers.Stream }

// KeepsConnections reports whether the start of a connection is written.
func (w *Writer) KeepsConnections() bool { return w.peers != nil }

// Write adds a message that has addresses. One without a time takes the time before it.
// After a refusal the Writer stays usable; an I/O failure is also returned by [Writer.Flush].
func (w *Writer) Write(m *decode.Message) error {
	now := cmp.Or(m.Time, w.time)
	var err error
	if w.peers == nil {
		err = w.file.Write(&captures.Packet{Time: now, Src: m.Src, Dst: m.Dst, Payload: m.Payload, Missing: m.Missing})
	} else {
		err = w.writeInTransport(now, m)
	}
	if err == nil {
		w.time = now
	}
	return err
}

// Flush writes what is buffered.
func (w *Writer) Flush() error { return w.file.Flush() }

// Close has the clients leave, and flushes.
func (w *Writer) Close() error {
	for w.connections.Len() > 0 {
		w.forgetOldest()
	}
	return w.Flush()
}

func (w *Writer) writeInTransport(now time.Time, m *decode.Message) error {
	switch {
	case m.Missing > 0:
		return errors.New("the capture lacks the end of this message, so it cannot be put in its transport")
	case m.Src == m.Dst:
		return fmt.Errorf("a connection cannot go from %v to itself", m.Src)
	}
	// What the file cannot hold must be refused before the peers count it as sent.
	if err := w.file.Write(&captures.Packet{Protocol: captures.TCP, Time: now, Src: m.Src, Dst: m.Dst}); err != nil {
		return err
	}
	c := w.find(m)
	fromServer := m.Src == c.server
	if m.From != types.UnknownSender && fromServer != (m.From == types.Server) {
		return fmt.Errorf("the message is from the %s, but %v is the server of its connection", m.From, c.server)
	}
	if c.Conversation == nil || c.number != m.Connection || c.reconnects != m.Reconnects {
		if err := w.reconnect(now, c, m); err != nil {
			return err
		}
	}
	arguments := compact(m.Arguments)
	if arguments != "" && arguments != cmp.Or(c.arguments, "[0]") {
		return fmt.Errorf("the message has the arguments %.40q, and the first of its connection had %q", arguments, c.arguments)
	}
	message := transport.Message{Payload: m.Payload, FromServer: fromServer, Channel: m.Channel, Delivery: m.Delivery}
	sent, err := c.Say(now, &message)
	if err != nil {
		return err
	}
	return w.write(now, c, sent)
}

// compact drops the spaces and quotes that a list of integers may have.
func compact(arguments string) string {
	return strings.Join(strings.FieldsFunc(arguments, func(r rune) bool { return r <= ' ' || r == '"' }), "")
}

// find returns the connection of a message's addresses. Their first message decides which is the server.
func (w *Writer) find(m *decode.Message) *connection {
	key := [2]netip.AddrPort{m.Src, m.Dst}
	if m.Src.Compare(m.Dst) > 0 {
		key = [2]netip.AddrPort{m.Dst, m.Src}
	}
	found := w.connections.Find(key)
	if found != nil {
		w.connections.Use(found)
		return &found.Value
	}
	if w.connections.Len() == decode.MaxConnections {
		w.forgetOldest()
	}
	end := func(a netip.AddrPort) serverport.End {
		return serverport.End{Port: a.Port(), Named: a.Port() == w.port}
	}
	c := &w.connections.Add(key).Value
	c.client, c.server = m.Src, m.Dst
	if m.From == types.Server || m.From == types.UnknownSender && serverport.SenderServes(end(m.Src), end(m.Dst)) {
		c.client, c.server = m.Dst, m.Src
	}
	return c
}

// reconnect begins the connection of a message, after as many others as it counts.
func (w *Writer) reconnect(now time.Time, c *connection, m *decode.Message) error {
	if m.Reconnects-c.begun > maxSkipped {
		return fmt.Errorf("the message counts %d reconnects, and at most %d are made up at once", m.Reconnects, maxSkipped)
	}
	arguments := compact(m.Arguments)
	for {
		w.opened++
		options := transport.PeerOptions{Opening: m.Opening, Arguments: arguments, Seed: w.opened}
		next, handshake, err := w.peers.Converse(now, options)
		if err != nil {
			return err
		}
		w.end(now, c)
		if w.readsConnect && arguments == "" && c.begun+m.Reconnects == 0 && !w.peers.Stream {
			handshake = nil // as in the capture that the message is from
		}
		c.Conversation = next
		c.number, c.reconnects, c.arguments = m.Connection, m.Reconnects, arguments
		c.begun++
		if err := w.write(now, c, handshake); err != nil {
			return err
		}
		if c.begun > m.Reconnects {
			return nil
		}
	}
}

func (w *Writer) forgetOldest() {
	oldest := w.connections.Oldest()
	w.end(w.time, &oldest.Value)
	w.connections.Remove(oldest)
}

func (w *Writer) end(now time.Time, c *connection) {
	if c.Conversation != nil {
		_ = w.write(now, c, c.End(now)) // only I/O can fail, which Flush reports
	}
}

func (w *Writer) write(now time.Time, c *connection, sent []transport.Sent) error {
	for _, s := range sent {
		packet := captures.Packet{Time: now, Src: c.client, Dst: c.server, Payload: s.Payload, Opens: s.Opens, Closes: s.Closes}
		if s.FromServer {
			packet.Src, packet.Dst = c.server, c.client
		}
		if w.peers.Stream {
			packet.Protocol = captures.TCP
		}
		if err := w.file.Write(&packet); err != nil {
			return err
		}
	}
	return nil
}

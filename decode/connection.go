package decode

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/internal/base/lru"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/network/serverport"
	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema/types"
)

// MaxConnections is how many connections are followed at once. Beyond it, the one silent for longest is forgotten.
const MaxConnections = 16384

// endpoint is an address and port in a form without pointers, which hashes fast.
type endpoint struct {
	address [16]byte
	port    uint16
}

func endpointOf(a netip.AddrPort) endpoint { return endpoint{a.Addr().As16(), a.Port()} }

// pairOf names a connection, whichever end sends.
func pairOf(src, dst netip.AddrPort) [2]endpoint {
	if src.Port() < dst.Port() || src.Port() == dst.Port() && src.Addr().Less(dst.Addr()) {
		return [2]endpoint{endpointOf(dst), endpointOf(src)}
	}
	return [2]endpoint{endpointOf(src), endpointOf(dst)}
}

// connection is the traffic between two addresses. It is the sink of its transport.
type connection struct {
	source             *Source
	number, reconnects int
	client, server     netip.AddrPort
	knowsServer        bool                 // whether messages say which end sent them
	state              transport.Connection // nil for plain UDP and for records

	frame int // of its latest packet
	time  time.Time
}

type connectionEntry = lru.Entry[[2]endpoint, connection]

// connections numbers the connections of a source, and holds those of the current input.
type connections struct {
	source    *Source
	byEnds    lru.Map[[2]endpoint, connection]
	recent    [1024]*connectionEntry // by recentSlot, so that most packets need no hash of their addresses
	servers   map[endpoint]int       // how many connections each server has
	count     int                    // of the numbers given out
	ofText    int                    // the number of the connection that messages without addresses share
	forgotten int                    // in the current input, at MaxConnections
}

// size estimates the bytes that following the connections takes, here and in what counts or reassembles their packets.
func (c *connections) size() int {
	if c.source.transport != nil {
		return 1792 * c.byEnds.Len()
	}
	return 1280 * c.byEnds.Len()
}

func (c *connections) nextNumber() int {
	c.count++
	return c.count
}

// unaddressed returns the number of the connection that messages without addresses share.
func (c *connections) unaddressed() int {
	if c.ofText == 0 {
		c.ofText = c.nextNumber()
	}
	return c.ofText
}

// assign gives a message of text input its connection and, if its addresses show it, its sender.
func (c *connections) assign(m *Message) {
	if !m.Src.IsValid() || !m.Dst.IsValid() {
		m.Connection = c.unaddressed()
		return
	}
	found := c.find(&m.Src, &m.Dst)
	if found == nil {
		found = c.add(m.Src, m.Dst, false)
	}
	if m.Reconnects != found.reconnects {
		found.number = c.nextNumber()
		found.reconnects = m.Reconnects
	}
	m.Connection = found.number
	if m.From == types.UnknownSender {
		m.From = found.sender(m.Src)
	}
}

// recentSlot returns the place in the cache for two addresses. It is the same for both directions.
func (c *connections) recentSlot(a, b *netip.AddrPort) **connectionEntry {
	sum := uint(a.Port()) + uint(b.Port())
	return &c.recent[sum%uint(len(c.recent))]
}

// find returns the connection between two addresses, or nil, and counts it as the latest to be heard from.
func (c *connections) find(src, dst *netip.AddrPort) *connection {
	slot := c.recentSlot(src, dst)
	if *slot == nil || !(*slot).Value.joins(src, dst) {
		*slot = c.byEnds.Find(pairOf(*src, *dst))
	}
	found := *slot
	if found == nil {
		return nil
	}
	c.byEnds.Use(found)
	return &found.Value
}

func (c *connection) joins(a, b *netip.AddrPort) bool {
	return *a == c.client && *b == c.server || *a == c.server && *b == c.client
}

// add starts a connection at its first packet, which opens it if it is a TCP SYN.
func (c *connections) add(src, dst netip.AddrPort, opens bool) *connection {
	if c.servers == nil {
		c.servers = map[endpoint]int{}
	}
	if c.byEnds.Len() == MaxConnections {
		c.closeOldest()
		c.forgotten++
	}
	port := c.source.options.Port
	added := &c.byEnds.Add(pairOf(src, dst)).Value
	*added = connection{source: c.source, number: c.nextNumber(), client: src, server: dst}
	added.knowsServer = port != 0 && (src.Port() == port || dst.Port() == port)
	if serverport.SenderServes(c.end(src, false), c.end(dst, opens)) {
		added.client, added.server = dst, src
	}
	c.servers[endpointOf(added.server)]++
	return added
}

// end returns what is known of an address before its new connection is added.
func (c *connections) end(a netip.AddrPort, accepts bool) serverport.End {
	named := a.Port() == c.source.options.Port
	return serverport.End{Port: a.Port(), Named: named, Accepts: accepts, Clients: c.servers[endpointOf(a)]}
}

func (c *connections) closeOldest() {
	oldest := c.byEnds.Oldest()
	old := &oldest.Value
	if old.state != nil {
		old.state.Close(old)
	}
	server := endpointOf(old.server)
	c.servers[server]--
	if c.servers[server] == 0 {
		delete(c.servers, server)
	}
	*c.recentSlot(&old.client, &old.server) = nil
	c.byEnds.Remove(oldest)
}

// closeAll ends an input's connections: none goes on in the next input.
func (c *connections) closeAll() {
	for c.byEnds.Len() > 0 {
		c.closeOldest()
	}
	if c.forgotten > 0 {
		c.source.note(fmt.Sprintf("%s passed the limit of %s connections at once; "+
			"the quietest were forgotten, and count as new if they came back",
			terminal.Escape(c.source.input.label()), terminal.Count(MaxConnections)))
		c.forgotten = 0
	}
}

func (c *connection) sender(src netip.AddrPort) types.Sender {
	switch {
	case !c.knowsServer:
		return types.UnknownSender
	case src == c.server:
		return types.Server
	}
	return types.Client
}

// take turns a packet into the messages that it completes.
func (c *connection) take(p *captures.Packet) {
	if c.state != nil {
		c.frame, c.time = p.Frame, p.Time
		c.source.packet = transportPacket(p)
		c.state.Packet(&c.source.packet, p.Src == c.server, c)
		return
	}
	m := c.source.start(p.Frame)
	m.Time, m.Src, m.Dst = p.Time, p.Src, p.Dst
	m.From = c.sender(p.Src)
	m.Connection = c.number
	m.Payload, m.Missing, m.FileOffset = p.Payload, p.Missing, p.FileOffset
	c.source.emitCaptured(m)
}

func (c *connection) ends(fromServer bool) (src, dst netip.AddrPort) {
	if fromServer {
		return c.server, c.client
	}
	return c.client, c.server
}

// Message and the methods below it implement [transport.Sink].
func (c *connection) Message(sent transport.Message) {
	m := c.source.start(c.frame)
	m.Src, m.Dst = c.ends(sent.FromServer)
	m.From = c.sender(m.Src)
	m.Time, m.Connection, m.Reconnects = c.time, c.number, c.reconnects
	m.Payload, m.Missing, m.Channel = sent.Payload, sent.Missing, sent.Channel
	m.Delivered, m.Arguments = sent.Type, sent.Arguments
	m.Delivery, m.Opening = sent.Delivery, sent.Opening
	c.source.emitCaptured(m)
}

func (c *connection) Lost(fromServer bool, reason string) {
	src, dst := c.ends(fromServer)
	c.source.report(Problem{Frame: c.frame, Message: fmt.Sprintf("%s → %s: %s", src, dst, reason)})
}

func (c *connection) Control(kind string) {
	if c.source.summary.Control == nil {
		c.source.summary.Control = map[string]int{}
	}
	c.source.summary.Control[kind]++
}

func (c *connection) Restart() {
	c.number = c.source.connections.nextNumber()
	c.reconnects++
}

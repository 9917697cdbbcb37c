// Package serverport is the one guess at which end of a connection is the server, and which server is the game.
package serverport

import (
	"cmp"
	"maps"
	"slices"
)

// firstEphemeral starts the range from which systems give clients their ports.
const firstEphemeral = 32768

// services are the ports from 1,024 up whose traffic a capture of a game often holds by the way.
var services = []uint16{
	1900,  // SSDP
	3389,  // remote desktop
	3478,  // STUN
	3702,  // WS-Discovery
	4500,  // IPsec
	5223,  // Apple's notifications
	5228,  // Google's notifications
	5351,  // NAT-PMP
	5353,  // mDNS
	5355,  // LLMNR
	17500, // Dropbox's discovery
	19302, // Google's STUN
	27036, // Steam's discovery
	41641, // Tailscale
	51820, // WireGuard
	57621, // Spotify's discovery
}

// IsService reports whether a port is more likely that of DNS, NTP, HTTPS or the like than a game's.
func IsService(port uint16) bool { return port < 1024 || slices.Contains(services, port) }

// End is what is known of one end of a connection.
type End struct {
	Port    uint16
	Named   bool // the user or the schema gave its port
	Accepts bool // a handshake was addressed to it
	Clients int  // how many it is known to serve
}

// SenderServes reports whether the sender of a connection's first packet is its server.
// It goes by the best evidence that tells the ends apart. Failing all, clients speak first.
func SenderServes(sender, receiver End) bool {
	switch {
	case sender.Named != receiver.Named:
		return sender.Named
	case sender.Accepts != receiver.Accepts:
		return sender.Accepts
	case sender.Clients != receiver.Clients:
		return sender.Clients > receiver.Clients
	}
	return rank(sender.Port) < rank(receiver.Port)
}

// rank is lower for a port whose number alone makes it more likely a server's.
func rank(port uint16) int {
	switch {
	case port < firstEphemeral && IsService(port):
		return 0
	case port < firstEphemeral:
		return 1
	}
	return 2
}

// Server is a port that serves, with the packets to and from it.
type Server struct {
	Port  uint16
	Count int
}

// Compare orders servers from the likeliest game: the busiest first, but services after all others.
func Compare(a, b Server) int {
	if IsService(a.Port) == IsService(b.Port) {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Port, b.Port))
	}
	if IsService(a.Port) {
		return 1
	}
	return -1
}

// maxFlows bounds the pairs of ports that a [Tally] keeps apart. A later pair is judged at once.
const maxFlows = 16384

// Tally finds the servers among the ports of one protocol's packets. The zero value is ready for use.
type Tally struct {
	flows   map[uint32]*flow // by both ports, the lower first
	recent  [256]*flow       // by a hash of the ports
	clients map[uint16]int
	accepts map[uint16]bool
	later   map[uint16]int // the packets of pairs past maxFlows, by server
}

type flow struct {
	src, dst uint16 // of the first packet
	packets  int
}

func keyOf(a, b uint16) uint32 { return uint32(min(a, b))<<16 | uint32(max(a, b)) }

// Add counts a packet.
func (t *Tally) Add(src, dst uint16) {
	key := keyOf(src, dst)
	cached := &t.recent[byte(src+dst)]
	if *cached == nil || keyOf((*cached).src, (*cached).dst) != key {
		*cached = t.flows[key]
	}
	if *cached != nil {
		(*cached).packets++
		return
	}
	if t.flows == nil {
		t.flows, t.clients, t.later = map[uint32]*flow{}, map[uint16]int{}, map[uint16]int{}
	}
	if len(t.flows) == maxFlows {
		t.later[t.Between(src, dst)]++
		return
	}
	t.flows[key] = &flow{src, dst, 1}
	// A client that talks to several servers from one port does not serve them.
	if rank(src) >= rank(dst) {
		t.clients[dst]++
	}
	if rank(dst) >= rank(src) {
		t.clients[src]++
	}
}

// Accept notes that a handshake was addressed to a port.
func (t *Tally) Accept(port uint16) {
	if t.accepts == nil {
		t.accepts = map[uint16]bool{}
	}
	t.accepts[port] = true
}

// Between returns the server's of two ports that talk to each other.
func (t *Tally) Between(src, dst uint16) uint16 {
	f := t.flows[keyOf(src, dst)]
	if f != nil {
		src, dst = f.src, f.dst
	}
	if SenderServes(t.end(src), t.end(dst)) {
		return src
	}
	return dst
}

func (t *Tally) end(port uint16) End {
	return End{Port: port, Accepts: t.accepts[port], Clients: t.clients[port]}
}

// Servers returns every server, in the order of [Compare].
func (t *Tally) Servers() []Server {
	counts := map[uint16]int{}
	maps.Copy(counts, t.later)
	for _, f := range t.flows {
		counts[t.Between(f.src, f.dst)] += f.packets
	}
	var servers []Server
	for port, count := range counts {
		servers = append(servers, Server{port, count})
	}
	slices.SortFunc(servers, Compare)
	return servers
}

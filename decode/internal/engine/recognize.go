package engine

import (
	"bytes"
	"cmp"
	"net/netip"

	"github.com/pktool/pktool/internal/network/transport"
)

// recognizers has a line for each library that can decode a capture by itself. The first that accepts a sample wins.
var recognizers = []struct {
	library   string
	transport string // its name, without options
	accepts   recognizer
}{
	{"godot", "enet", withoutDefines(looksLikeGodot)},
	{"godot4", "enet", withoutDefines(looksLikeGodot4)},
	{"mirror", "kcp2k", recognizeMirror},
	{"purrnet", "litenetlib", recognizePurrNet},
	{"unity", "utp", withoutDefines(looksLikeUnity)},
	{"unreal", "udp", recognizeUnreal},
}

// recognizer reports whether a sample is an engine's, and the constants, as NAME=VALUE, that its library needs for it.
type recognizer func(*sample) (defines []string, ok bool)

// withoutDefines makes the recognizer of a library that needs no constants.
func withoutDefines(accepts func(*sample) bool) recognizer {
	return func(s *sample) ([]string, bool) { return nil, accepts(s) }
}

// LogSampler tells which engine's messages a text log holds. The zero value is ready for use.
type LogSampler struct{ seen, replecs int }

// Message takes the next message.
func (s *LogSampler) Message(payload []byte) {
	if s.seen < sampledPerFlow {
		s.seen++
		if looksLikeReplecs(payload) {
			s.replecs++
		}
	}
}

// Recognize returns the library that the messages look like, or "". It needs a game's schema around it.
func (s *LogSampler) Recognize() string {
	if isMost(s.replecs, s.seen) {
		return "replecs"
	}
	return ""
}

const (
	sampledPerFlow = 64      // datagrams, in each direction
	sampledBytes   = 2 << 20 // in all
	packetOverhead = 512     // what keeping a datagram is charged beside its bytes
)

// Sampler keeps the first datagrams of each flow, to tell which engine sent them. The zero value is ready for use.
type Sampler struct {
	packets []transport.Packet
	counts  map[[2]netip.AddrPort]int
	size    int
}

// Packet takes the next datagram of a capture.
func (s *Sampler) Packet(p *transport.Packet) {
	flow := [2]netip.AddrPort{p.Src, p.Dst}
	if s.size >= sampledBytes || s.counts[flow] == sampledPerFlow {
		return
	}
	if s.counts == nil {
		s.counts = map[[2]netip.AddrPort]int{}
	}
	s.counts[flow]++
	s.size += packetOverhead + len(p.Payload)
	kept := *p
	kept.Payload = bytes.Clone(p.Payload)
	s.packets = append(s.packets, kept)
}

// Recognize returns the library whose traffic that of a server's port looks like, or "",
// and the constants that it needs, as NAME=VALUE. An empty spec is plain UDP.
func (s *Sampler) Recognize(spec string, port uint16) (library string, defines []string) {
	spec = cmp.Or(spec, "udp")
	name, _ := transport.Split(spec)
	var taken *sample
	for _, r := range recognizers {
		if r.transport != name {
			continue
		}
		if taken == nil {
			taken = s.sampleOf(spec, port)
		}
		if defines, ok := r.accepts(taken); ok {
			return r.library, defines
		}
	}
	return "", nil
}

// sample is the start of a port's traffic. It is a [transport.Sink].
type sample struct {
	datagrams [][]byte
	messages  []transport.Message
}

// sampleOf puts the datagrams of a server's port through a transport.
func (s *Sampler) sampleOf(spec string, port uint16) *sample {
	taken := new(sample)
	carrier, err := openTransport(spec)
	if err != nil {
		return taken
	}
	connections := map[netip.AddrPort]transport.Connection{}
	for i := range s.packets {
		p := &s.packets[i]
		client, fromServer := p.Src, p.Src.Port() == port
		if fromServer {
			client = p.Dst
		} else if p.Dst.Port() != port {
			continue
		}
		if connections[client] == nil {
			connections[client] = carrier.Connect()
		}
		taken.datagrams = append(taken.datagrams, p.Payload)
		connections[client].Packet(p, fromServer, taken)
	}
	return taken
}

// sampledMessages bounds a sample of datagrams that hold many messages each.
const sampledMessages = 1024

func (s *sample) Message(m transport.Message) {
	if len(s.messages) < sampledMessages {
		m.Payload = bytes.Clone(m.Payload)
		s.messages = append(s.messages, m)
	}
}

func (*sample) Lost(bool, string) {}
func (*sample) Control(string)    {}
func (*sample) Restart()          {}

// count returns how many messages pass a test.
func (s *sample) count(test func(transport.Message) bool) (passed int) {
	for _, m := range s.messages {
		if test(m) {
			passed++
		}
	}
	return passed
}

// mostly reports whether most messages pass a test.
func (s *sample) mostly(test func(transport.Message) bool) bool {
	return isMost(s.count(test), len(s.messages))
}

// isMost reports whether a part is not empty, and at least three quarters of the whole.
func isMost(part, whole int) bool { return part > 0 && 4*part >= 3*whole }

package decode

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/decode/internal/engine"
	"github.com/pktool/pktool/decode/internal/transport"
	"github.com/pktool/pktool/internal/terminal"
)

const (
	listedPorts    = 4
	guessedPackets = 20000 // how far into a capture its transport is looked for
)

// Contents says what a capture holds, on every port.
type Contents struct {
	Name string // the input's
	captures.Census
	// UDPPorts are the busiest ports, from the top. A datagram counts for the likelier server of its two.
	UDPPorts []PortCount
	// Transport is what the traffic on TransportPort looks like, such as "enet", or "".
	Transport     string
	TransportPort uint16
	// Engine is the built-in library whose traffic that on EnginePort looks like, or "".
	Engine     string
	EnginePort uint16
	// EngineDefines are the constants that the library needs for this capture, as NAME=VALUE.
	EngineDefines []string
}

// PortCount is the number of datagrams or segments on a port.
type PortCount struct {
	Port  uint16
	Count int
}

// survey watches the datagrams of a capture.
type survey struct {
	flows   map[[2]uint16]int // by source and destination port
	guesser transport.Guesser
	sampler engine.Sampler
	packets int
}

func (v *survey) add(p *captures.Packet) {
	if p.Protocol != captures.UDP {
		return
	}
	if v.flows == nil {
		v.flows = map[[2]uint16]int{}
	}
	ports := [2]uint16{p.Src.Port(), p.Dst.Port()}
	if len(v.flows) >= MaxConnections && v.flows[ports] == 0 {
		low := min(ports[0], ports[1])
		ports = [2]uint16{low, low}
	}
	v.flows[ports]++
	if v.packets++; v.packets <= guessedPackets {
		v.guesser.Packet(p)
		v.sampler.Packet(p)
	}
}

func (v *survey) contents(name string, census captures.Census) Contents {
	c := Contents{Name: name, Census: census}
	if guess, ok := v.guesser.Guess(); ok {
		c.Transport, c.TransportPort = guess.Spec, guess.Port
	}
	// Taking each port's flows out with it keeps its clients' ports off the list.
	for len(v.flows) > 0 && len(c.UDPPorts) < listedPorts {
		counts := map[uint16]int{}
		for ports, n := range v.flows {
			if counts[ports[0]] += n; ports[1] != ports[0] {
				counts[ports[1]] += n
			}
		}
		top := busiest(counts)[0]
		c.UDPPorts = append(c.UDPPorts, top)
		maps.DeleteFunc(v.flows, func(ports [2]uint16, _ int) bool { return ports[0] == top.Port || ports[1] == top.Port })
	}
	if c.EnginePort = c.TransportPort; c.Transport == "" && len(c.UDPPorts) > 0 {
		c.EnginePort = c.UDPPorts[0].Port
	}
	c.Engine, c.EngineDefines = v.sampler.Recognize(c.Transport, c.EnginePort)
	return c
}

// busiest returns the top ports; of two that tie, the lower comes first.
func busiest(counts map[uint16]int) []PortCount {
	var ports []PortCount
	for port, n := range counts {
		ports = append(ports, PortCount{port, n})
	}
	slices.SortFunc(ports, func(a, b PortCount) int { return cmp.Or(b.Count-a.Count, int(a.Port)-int(b.Port)) })
	return ports[:min(len(ports), listedPorts)]
}

// tcpPorts returns the busiest TCP ports, without those that systems give to clients if there are others.
func (c *Contents) tcpPorts() []PortCount {
	servers := maps.Clone(c.TCPPorts)
	maps.DeleteFunc(servers, func(port uint16, _ int) bool { return port >= firstEphemeralPort })
	if len(servers) == 0 {
		servers = c.TCPPorts
	}
	return busiest(servers)
}

func (c *Contents) label() string { return terminal.Escape(Input{Name: c.Name}.label()) }

// String describes the capture in a sentence.
func (c *Contents) String() string {
	text := c.label() + " holds " + c.frames()
	if len(c.UDPPorts) > 0 {
		text += "; " + describePorts("UDP port", c.UDPPorts, "datagram")
	}
	return text
}

// Hint suggests the flags for the transport that the capture looks like, or returns "".
func (c *Contents) Hint() string {
	if c.Transport == "" {
		return ""
	}
	return fmt.Sprintf("the traffic on port %d looks like %s. Try --transport %s --port %[1]d",
		c.TransportPort, c.Transport, terminal.ShellWord(c.Transport))
}

// EngineHint gives the command for the engine that the capture looks like, or returns "".
func (c *Contents) EngineHint() string {
	if c.Engine == "" {
		return ""
	}
	spec := cmp.Or(c.Transport, "udp")
	hint := fmt.Sprintf("the traffic on port %d looks like %s over %s. Try pktool decode %s -s %[2]s --transport %[5]s --port %[1]d",
		c.EnginePort, c.Engine, spec, terminal.ShellWord(c.Name), terminal.ShellWord(spec))
	return strings.Join(append([]string{hint}, c.EngineDefines...), " -D ")
}

// frames counts the capture's frames by what they carry.
func (c *Contents) frames() string {
	var kinds []string
	if c.UDP > 0 {
		kinds = append(kinds, terminal.Plural(c.UDP, "UDP datagram"))
	}
	if c.TCP > 0 {
		kinds = append(kinds, terminal.Plural(c.TCP, "TCP segment"))
	}
	reasons := slices.SortedFunc(maps.Keys(c.Skipped), func(a, b string) int { return cmp.Or(c.Skipped[b]-c.Skipped[a], cmp.Compare(a, b)) })
	for _, reason := range reasons[:min(len(reasons), listedPorts)] {
		kinds = append(kinds, terminal.Count(c.Skipped[reason])+" × "+reason)
	}
	if len(kinds) == 0 {
		return terminal.Plural(c.Frames, "frame")
	}
	return terminal.Plural(c.Frames, "frame") + " (" + strings.Join(kinds, ", ") + ")"
}

// whyNothing says what the capture holds in place of the wanted traffic, and what to try.
func (c *Contents) whyNothing(protocol captures.Protocol, port uint16) string {
	wanted := "no UDP traffic"
	if protocol == captures.TCP {
		wanted = "no TCP traffic"
	}
	if port != 0 {
		wanted += fmt.Sprintf(" on port %d", port)
	}
	wanted += " in " + c.label() + "; "

	udp, tcp := c.UDPPorts, c.tcpPorts()
	const tryTCP = "--transport 'tcp(u16)', with the type of its length prefix"
	switch {
	case protocol == captures.UDP && port != 0 && c.TCPPorts[port] > 0:
		return wanted + fmt.Sprintf("that port has %s. Try %s", terminal.Plural(c.TCPPorts[port], "TCP segment"), tryTCP)
	case protocol == captures.UDP && len(udp) > 0:
		return wanted + fmt.Sprintf("%s. Try --port %d", describePorts("port", udp, "datagram"), udp[0].Port)
	case protocol == captures.UDP && len(tcp) > 0:
		return wanted + fmt.Sprintf("%s. Try --port %d %s", describePorts("TCP port", tcp, "segment"), tcp[0].Port, tryTCP)
	case len(tcp) > 0 && port != 0 && c.TCPPorts[port] == 0:
		return wanted + fmt.Sprintf("%s. Try --port %d", describePorts("port", tcp, "segment"), tcp[0].Port)
	case len(udp) > 0:
		return wanted + fmt.Sprintf("%s. Try --port %d --transport udp", describePorts("UDP port", udp, "datagram"), udp[0].Port)
	}
	return wanted + "it holds " + c.frames()
}

// describePorts gives "the busiest ports are 27015 (9,412 datagrams) and 53 (8)".
func describePorts(noun string, ports []PortCount, unit string) string {
	items := []string{fmt.Sprintf("%d (%s)", ports[0].Port, terminal.Plural(ports[0].Count, unit))}
	for _, port := range ports[1:] {
		items = append(items, fmt.Sprintf("%d (%s)", port.Port, terminal.Count(port.Count)))
	}
	if len(ports) == 1 {
		return "the busiest " + noun + " is " + items[0]
	}
	return "the busiest " + noun + "s are " + terminal.List(items, "and")
}

package decode

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/network/serverport"
	"github.com/pktool/pktool/internal/network/transport"
)

const (
	listedPorts    = 4
	guessedPackets = 20000 // how far into a capture its transport is looked for
)

// Contents says what a capture holds, on every port.
type Contents struct {
	Name string // the input's
	captures.Census
	// UDPPorts are the busiest ports, from the top, but with those of DNS and the like after all others.
	// A datagram counts for the likelier server of its two.
	UDPPorts []PortCount
	// Transport is what the traffic on TransportPort looks like, such as "enet", or "".
	Transport     string
	TransportPort uint16
	// Engine is the built-in library whose traffic that on EnginePort looks like, or "".
	Engine     string
	EnginePort uint16
	// EngineDefines are the constants that the library needs for this capture, as NAME=VALUE.
	EngineDefines []string

	tcpPorts []PortCount // as UDPPorts
}

// PortCount is the number of datagrams or segments on a port.
type PortCount struct {
	Port  uint16
	Count int
}

// gameIsTCP reports whether the likeliest server of all is one of TCP.
func (c *Contents) gameIsTCP() bool {
	row := transport.Find(c.Transport)
	if row != nil {
		return row.Stream
	}
	if len(c.tcpPorts) == 0 {
		return false
	}
	if len(c.UDPPorts) == 0 {
		return true
	}
	return serverport.Compare(serverport.Server(c.tcpPorts[0]), serverport.Server(c.UDPPorts[0])) < 0
}

func (c *Contents) label() string { return terminal.Escape(Input{Name: c.Name}.label()) }

// String describes the capture in a sentence.
func (c *Contents) String() string {
	parts := []string{c.label() + " holds " + c.frames()}
	if len(c.UDPPorts) > 0 {
		parts = append(parts, describePorts("UDP port", c.UDPPorts, "datagram"))
	}
	if len(c.tcpPorts) > 0 {
		parts = append(parts, describePorts("TCP port", c.tcpPorts, "segment"))
	}
	if c.gameIsTCP() {
		slices.Reverse(parts[1:])
	}
	return strings.Join(parts, "; ")
}

// tryTCP gives the flag to try on a TCP port.
func (c *Contents) tryTCP(port uint16) string {
	if port == c.TransportPort && c.gameIsTCP() {
		return "--transport " + terminal.ShellWord(c.Transport)
	}
	return "--transport 'tcp(u16)', with the type of its length prefix"
}

// Hint suggests the flags for the transport that the capture looks like. Failing that,
// it suggests the likely game's port if the capture holds other traffic too. Otherwise it returns "".
func (c *Contents) Hint() string {
	switch {
	case c.Transport != "":
		return fmt.Sprintf("the traffic on port %d looks like %s. Try --transport %s --port %[1]d",
			c.TransportPort, c.Transport, terminal.ShellWord(c.Transport))
	case len(c.UDPPorts)+len(c.tcpPorts) < 2:
		return ""
	case c.gameIsTCP() && !serverport.IsService(c.tcpPorts[0].Port):
		port := c.tcpPorts[0].Port
		return fmt.Sprintf("the game is likely on TCP port %d. Try --port %[1]d %s", port, c.tryTCP(port))
	case !c.gameIsTCP() && !serverport.IsService(c.UDPPorts[0].Port):
		return fmt.Sprintf("the game is likely on UDP port %d. Try --port %[1]d", c.UDPPorts[0].Port)
	}
	return ""
}

// EngineHint gives the command for the engine that the capture looks like, or returns "".
func (c *Contents) EngineHint() string {
	if c.Engine == "" {
		return ""
	}
	spec := cmp.Or(c.Transport, "udp")
	hint := fmt.Sprintf("the traffic on port %d looks like %s over %s, which -s auto finds by itself. "+
		"Try pktool decode %s -s %[2]s --transport %[5]s --port %[1]d",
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
	commonestFirst := func(a, b string) int { return cmp.Or(c.Skipped[b]-c.Skipped[a], cmp.Compare(a, b)) }
	reasons := slices.SortedFunc(maps.Keys(c.Skipped), commonestFirst)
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

	udp, tcp := c.UDPPorts, c.tcpPorts
	switch {
	case protocol == captures.UDP && port != 0 && c.TCPPorts[port] > 0:
		return wanted + fmt.Sprintf("that port has %s. Try %s", terminal.Plural(c.TCPPorts[port], "TCP segment"), c.tryTCP(port))
	case protocol == captures.UDP && len(udp) > 0 && !c.gameIsTCP():
		return wanted + fmt.Sprintf("%s. Try --port %d", describePorts("port", udp, "datagram"), udp[0].Port)
	case protocol == captures.UDP && len(tcp) > 0:
		busiest := describePorts("TCP port", tcp, "segment")
		return wanted + fmt.Sprintf("%s. Try --port %d %s", busiest, tcp[0].Port, c.tryTCP(tcp[0].Port))
	case len(tcp) > 0 && port != 0 && c.TCPPorts[port] == 0 && (c.gameIsTCP() || !serverport.IsService(tcp[0].Port)):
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
	switch {
	case len(ports) == 1:
		return "the busiest " + noun + " is " + items[0]
	case !slices.IsSortedFunc(ports, func(a, b PortCount) int { return b.Count - a.Count }):
		return "the likeliest " + noun + "s are " + terminal.List(items, "and")
	}
	return "the busiest " + noun + "s are " + terminal.List(items, "and")
}

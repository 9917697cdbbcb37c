package decode

import (
	"net/netip"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/decode/internal/engine"
	"github.com/pktool/pktool/internal/network/serverport"
	"github.com/pktool/pktool/internal/network/transport"
)

// survey watches all the packets of a capture, whatever their port, to give its [Contents].
type survey struct {
	udp, tcp serverport.Tally
	guesser  transport.Guesser
	streams  transport.Guesser // apart, as a web page's WebSocket must not hide a game over UDP
	sampler  engine.Sampler
	packets  int
	segments int
}

func (v *survey) add(p *captures.Packet) {
	if p.Protocol != captures.UDP {
		return
	}
	v.udp.Add(p.Src.Port(), p.Dst.Port())
	v.packets++
	if v.packets <= guessedPackets {
		packet := transportPacket(p)
		v.guesser.Packet(&packet)
		v.sampler.Packet(&packet)
	}
}

func (v *survey) addSegment(src, dst netip.AddrPort, payload []byte) {
	v.segments++
	if v.segments <= guessedPackets {
		v.streams.Packet(&transport.Packet{Stream: true, Src: src, Dst: dst, Payload: payload})
	}
}

func (v *survey) contents(name string, census captures.Census) Contents {
	c := Contents{Name: name, Census: census}
	if guess, ok := v.guesser.Guess(); ok {
		v.udp.Accept(guess.Server)
		c.Transport = guess.Spec
		c.TransportPort = v.udp.Between(guess.Ports[0], guess.Ports[1])
	}
	for port := range census.TCPServers {
		v.tcp.Accept(port)
	}
	stream, upgraded := v.streams.Guess()
	if upgraded {
		v.tcp.Accept(stream.Server)
	}
	c.UDPPorts, c.tcpPorts = likeliest(&v.udp), likeliest(&v.tcp)
	if upgraded && c.gameIsTCP() && (c.tcpPorts[0].Port == stream.Server || serverport.IsService(c.tcpPorts[0].Port)) {
		c.Transport, c.TransportPort = stream.Spec, stream.Server
	}
	c.EnginePort = c.TransportPort
	if c.Transport == "" && len(c.UDPPorts) > 0 {
		c.EnginePort = c.UDPPorts[0].Port
	}
	c.Engine, c.EngineDefines = v.sampler.Recognize(c.Transport, c.EnginePort)
	return c
}

// likeliest returns the first few ports, in the order of how likely each is the game's server.
func likeliest(tally *serverport.Tally) (ports []PortCount) {
	servers := tally.Servers()
	for _, server := range servers[:min(len(servers), listedPorts)] {
		ports = append(ports, PortCount(server))
	}
	return ports
}

package decode

import (
	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/internal/network/transport"
)

// ReplayCaveat says why a server of a transport, such as "enet", will not take
// a recorded connection that is sent again as it is. It is "" if there is no such reason.
func ReplayCaveat(spec string) string {
	row := transport.Find(spec)
	if row != nil {
		return row.Caveat
	}
	return ""
}

// EachPacket is [Source.Each] beneath the transport: it yields whole datagrams, or the pieces of TCP streams.
// For a stream, a message's Missing bytes come before its payload, and opens and closes are as in [captures.Packet].
func (s *Source) EachPacket(protocol captures.Protocol, yield func(m *Message, opens, closes bool) error) error {
	stream := &bareStream{}
	s.transport = nil
	if protocol == captures.TCP {
		s.transport = &transport.Transport{Stream: true, Connect: func() transport.Connection { return stream }}
	}
	return s.Each(func(m *Message) error { return yield(m, stream.opens, stream.closes) })
}

// bareStream is a transport that takes each piece of a TCP stream for a message. It holds the marks of the current one.
type bareStream struct{ opens, closes bool }

func (*bareStream) Close(transport.Sink) {}

func (b *bareStream) Packet(p *transport.Packet, fromServer bool, sink transport.Sink) {
	b.opens, b.closes = p.Opens, p.Closes
	sink.Message(transport.Message{Payload: p.Payload, FromServer: fromServer, Channel: -1, Missing: p.Missing})
	b.opens, b.closes = false, false
}

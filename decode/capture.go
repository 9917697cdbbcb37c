package decode

import (
	"errors"
	"fmt"
	"io"
	"net/netip"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/network/serverport"
	"github.com/pktool/pktool/internal/network/transport"
)

// readCapture yields the messages of a pcap or pcapng input.
func (s *Source) readCapture(r io.Reader) error {
	reader, err := captures.NewReader(r)
	if errors.Is(err, captures.ErrNotCapture) {
		return fmt.Errorf("%w. If it holds messages in another form, name that with --input hex, base64, jsonl or raw", err)
	}
	if err != nil {
		return err
	}
	defer reader.Close()
	reader.KeepPort(s.options.Port)
	protocol := captures.UDP
	if s.transport != nil && s.transport.Stream {
		protocol = captures.TCP
	}
	var seen survey
	reader.WatchTCP(seen.addSegment)
	reader.Reassemble(func(src, dst netip.AddrPort) bool {
		seen.tcp.Add(src.Port(), dst.Port())
		return protocol == captures.TCP && s.onPort(src, dst)
	})

	before := s.summary
	err = s.readPackets(reader, protocol, &seen)
	if s.guessedServer.IsValid() {
		s.note(fmt.Sprintf("no port was given, so %s was taken for the server. Set it with --port", s.guessedServer))
	}
	s.connections.closeAll()
	contents := seen.contents(s.input.Name, reader.Census())
	s.summary.Captures = append(s.summary.Captures, contents)
	if !errors.Is(err, io.EOF) {
		return err
	}
	packets := s.summary.Packets - before.Packets
	switch {
	case packets == 0:
		s.note(contents.whyNothing(protocol, s.options.Port))
	case s.summary.Messages == before.Messages:
		s.note(fmt.Sprintf("no message in the %s of %s, read as %s", terminal.Plural(packets, "packet"),
			contents.label(), terminal.Escape(s.options.Transport)))
	}
	return nil
}

// readPackets takes the game's packets until reading fails, as with io.EOF, or the run is stopped, when it returns nil.
func (s *Source) readPackets(reader *captures.Reader, protocol captures.Protocol, seen *survey) error {
	var packet captures.Packet
	for s.err == nil {
		err := reader.Next(&packet)
		if err == nil {
			seen.add(&packet)
			if packet.Protocol == protocol && s.onPort(packet.Src, packet.Dst) {
				s.take(&packet)
			}
			continue
		}
		damage, ok := errors.AsType[*captures.Damage](err)
		if !ok {
			return err
		}
		// Damage to other traffic is of no concern.
		if !damage.Src.IsValid() || damage.Protocol == protocol && s.onPort(damage.Src, damage.Dst) {
			s.report(Problem{Frame: damage.Frame, Message: damage.Message})
		}
	}
	return nil
}

// transportPacket returns what a transport reads of a packet.
func transportPacket(p *captures.Packet) transport.Packet {
	return transport.Packet{
		Stream: p.Protocol == captures.TCP, Time: p.Time, Src: p.Src, Dst: p.Dst,
		Payload: p.Payload, Missing: p.Missing, Opens: p.Opens, Closes: p.Closes,
	}
}

func (s *Source) onPort(src, dst netip.AddrPort) bool {
	port := s.options.Port
	return port == 0 || src.Port() == port || dst.Port() == port
}

// take hands a packet of the game to its connection.
func (s *Source) take(p *captures.Packet) {
	s.summary.Packets++
	s.summary.PacketBytes += int64(len(p.Payload) + p.Missing)
	s.summary.HeaderBytes += int64(p.Overhead)
	c := s.connections.find(&p.Src, &p.Dst)
	if c == nil {
		c = s.connect(p)
	}
	c.take(p)
}

// connect starts the connection of its first packet. A transport must know which end is the server, if only by a guess.
func (s *Source) connect(p *captures.Packet) *connection {
	c := s.connections.add(p.Src, p.Dst, p.Opens)
	if s.transport == nil {
		return c
	}
	c.state = s.transport.Connect()
	likelier := serverport.IsService(s.guessedServer.Port()) && !serverport.IsService(c.server.Port())
	if !c.knowsServer && (!s.guessedServer.IsValid() || likelier) {
		s.guessedServer = c.server
	}
	c.knowsServer = true
	return c
}

// emitCaptured is [Source.emit] for a message whose size has not been checked.
func (s *Source) emitCaptured(m *Message) {
	if len(m.Payload) > s.options.MaxSize {
		s.report(Problem{Frame: m.Frame, Message: s.tooLarge().Error()})
		return
	}
	s.emit(m)
}

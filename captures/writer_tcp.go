package captures

import (
	"net/netip"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
)

const (
	maxWrittenSegment = maxIPPayload - ipv4HeaderSize - 20 // beside its header
	writtenWindow     = 65535
)

// writtenStream is one direction of a TCP connection being written.
type writtenStream struct {
	streamKey
	seq     uint32
	unacked int
	closed  bool
}

// writeStream makes up the sequence numbers and acknowledgements that a faultless network would have shown.
func (w *Writer) writeStream(p *Packet, src, dst netip.Addr) error {
	key := streamKey{netip.AddrPortFrom(src, p.Src.Port()), netip.AddrPortFrom(dst, p.Dst.Port())}
	s, peer := w.streams[key], w.streams[streamKey{key.dst, key.src}]
	if len(p.Payload)+p.Missing == 0 && !p.Opens && !p.Closes {
		if s == nil || peer == nil || peer.unacked == 0 {
			return nil
		}
		return w.writeSegment(p.Time, s, peer, &layers.TCP{}, nil)
	}
	if s == nil || p.Opens {
		w.opened++
		s = &writtenStream{streamKey: key, seq: w.opened << 16} // a connection that reuses ports must start elsewhere
		w.streams[key] = s
	}
	if p.Opens {
		if err := w.writeSegment(p.Time, s, peer, &layers.TCP{SYN: true}, nil); err != nil {
			return err
		}
	}
	s.seq += uint32(p.Missing)
	for rest := p.Payload; len(rest) > 0 || p.Closes && !s.closed; {
		segment := rest[:min(len(rest), maxWrittenSegment)]
		rest = rest[len(segment):]
		if peer != nil && s.unacked+len(segment) >= writtenWindow {
			if err := w.writeSegment(p.Time, peer, s, &layers.TCP{}, nil); err != nil {
				return err
			}
		}
		s.closed = p.Closes && len(rest) == 0
		if err := w.writeSegment(p.Time, s, peer, &layers.TCP{PSH: len(segment) > 0, FIN: s.closed}, segment); err != nil {
			return err
		}
	}
	if s.closed && (peer == nil || peer.closed) {
		delete(w.streams, key)
		delete(w.streams, streamKey{key.dst, key.src})
	}
	return nil
}

func (w *Writer) writeSegment(when time.Time, s, peer *writtenStream, tcp *layers.TCP, payload []byte) error {
	tcp.SrcPort, tcp.DstPort = layers.TCPPort(s.src.Port()), layers.TCPPort(s.dst.Port())
	tcp.Seq, tcp.Window = s.seq, writtenWindow
	if peer != nil {
		tcp.ACK, tcp.Ack = true, peer.seq
		peer.unacked = 0
	}
	s.seq += uint32(len(payload))
	s.unacked += len(payload)
	if tcp.SYN || tcp.FIN {
		s.seq++
		s.unacked++
	}
	ip := w.network(s.src.Addr(), s.dst.Addr(), protocolTCP)
	if err := tcp.SetNetworkLayerForChecksum(ip); err != nil {
		return err
	}
	if err := gopacket.SerializeLayers(w.frame, fillHeaders, &w.ethernet, ip, tcp, gopacket.Payload(payload)); err != nil {
		return err
	}
	return w.writeFrame(when, len(w.frame.Bytes()))
}

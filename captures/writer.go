package captures

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/netip"
	"time"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"
	"github.com/google/gopacket/pcapgo"

	"github.com/pktool/pktool/internal/base/plural"
)

const ethernetHeaderSize = 14

// Writer writes packets as a pcapng file of Ethernet frames, with nanosecond times.
type Writer struct {
	file  *pcapgo.NgWriter
	err   error // the first I/O failure
	frame gopacket.SerializeBuffer

	ethernet layers.Ethernet
	ipv4     layers.IPv4
	ipv6     layers.IPv6
	udp      layers.UDP
	src, dst [16]byte

	streams map[streamKey]*writtenStream
	opened  uint32
}

// NewWriter returns a Writer that buffers its output until [Writer.Flush].
func NewWriter(out io.Writer) *Writer {
	noMAC := make(net.HardwareAddr, 6)
	w := &Writer{
		streams:  map[streamKey]*writtenStream{},
		frame:    gopacket.NewSerializeBuffer(),
		ethernet: layers.Ethernet{SrcMAC: noMAC, DstMAC: noMAC},
		ipv4:     layers.IPv4{Version: 4, TTL: 64, Flags: layers.IPv4DontFragment},
		ipv6:     layers.IPv6{Version: 6, HopLimit: 64},
	}
	w.file, w.err = pcapgo.NewNgWriterInterface(out,
		pcapgo.NgInterface{LinkType: layers.LinkTypeEthernet, TimestampResolution: 9},
		pcapgo.NgWriterOptions{SectionInfo: pcapgo.NgSectionInfo{Application: "pktool"}})
	return w
}

// Write adds a datagram, or the next bytes of a TCP stream; with no bytes, it acknowledges those of the other end.
// It ignores Frame, Overhead and FileOffset, and writes no time as the start of 1970.
// A packet that no capture could hold is refused, and the Writer stays usable;
// an I/O failure is returned by this call or a later one, and by every call after that.
func (w *Writer) Write(p *Packet) error {
	if w.err != nil {
		return w.err
	}
	src, dst := p.Src.Addr(), p.Dst.Addr()
	if src.Is4() != dst.Is4() {
		src, dst = src.Unmap(), dst.Unmap()
	}
	if err := checkWritable(p, src, dst); err != nil {
		return err
	}
	if p.Protocol == TCP {
		return w.writeStream(p, src, dst)
	}
	return w.writeDatagram(p, w.network(src, dst, protocolUDP))
}

// Flush writes what is buffered. The output is then a whole capture, even of no packets.
func (w *Writer) Flush() error {
	if w.err == nil {
		w.err = w.file.Flush()
	}
	return w.err
}

func checkWritable(p *Packet, src, dst netip.Addr) error {
	family, limit := "IPv6", maxIPPayload-udpHeaderSize
	if src.Is4() {
		family, limit = "IPv4", limit-ipv4HeaderSize
	}
	switch {
	case !src.IsValid() || !dst.IsValid():
		return errors.New("a packet needs a source and a destination address")
	case src.Is4() != dst.Is4():
		return fmt.Errorf("a packet cannot go from %v to %v: one is IPv4 and the other IPv6", p.Src, p.Dst)
	case p.Missing < 0:
		return errors.New(plural.Sprintf("a packet cannot lack %d bytes", p.Missing))
	case p.Protocol == UDP && p.Missing > limit-len(p.Payload):
		size := len(p.Payload) + p.Missing
		return fmt.Errorf("a payload of %d bytes is over the limit of %d for UDP over %s", size, limit, family)
	case !p.Time.IsZero() && (p.Time.Unix() < 0 || p.Time.After(time.Unix(0, math.MaxInt64))):
		return fmt.Errorf("the time %s is outside the years 1970 to 2262, which a capture can hold", p.Time.Format(time.RFC3339))
	}
	return nil
}

type networkLayer interface {
	gopacket.NetworkLayer
	gopacket.SerializableLayer
}

// network sets up the link and IP layers of the next frames.
func (w *Writer) network(src, dst netip.Addr, protocol layers.IPProtocol) networkLayer {
	w.src, w.dst = src.As16(), dst.As16()
	if src.Is4() {
		w.ethernet.EthernetType = layers.EthernetTypeIPv4
		w.ipv4.SrcIP, w.ipv4.DstIP, w.ipv4.Protocol = w.src[12:], w.dst[12:], protocol
		return &w.ipv4
	}
	w.ethernet.EthernetType = layers.EthernetTypeIPv6
	w.ipv6.SrcIP, w.ipv6.DstIP, w.ipv6.NextHeader = w.src[:], w.dst[:], protocol
	return &w.ipv6
}

// fillHeaders has gopacket compute the lengths and checksums.
var fillHeaders = gopacket.SerializeOptions{FixLengths: true, ComputeChecksums: true}

func (w *Writer) writeDatagram(p *Packet, ip networkLayer) error {
	w.udp.SrcPort, w.udp.DstPort = layers.UDPPort(p.Src.Port()), layers.UDPPort(p.Dst.Port())
	if err := w.udp.SetNetworkLayerForChecksum(ip); err != nil {
		return err
	}
	payload := p.Payload
	if p.Missing > 0 {
		payload = make([]byte, len(p.Payload)+p.Missing)
		copy(payload, p.Payload)
	}
	if err := gopacket.SerializeLayers(w.frame, fillHeaders, &w.ethernet, ip, &w.udp, gopacket.Payload(payload)); err != nil {
		return err
	}
	frame, headerSize := w.frame.Bytes(), ethernetHeaderSize+ipv4HeaderSize+udpHeaderSize
	if w.ethernet.EthernetType == layers.EthernetTypeIPv6 {
		headerSize += ipv6HeaderSize - ipv4HeaderSize
	}
	if w.udp.Checksum == 0 { // gopacket leaves a sum of 0 as it is, which on the wire means "no checksum"
		frame[headerSize-2], frame[headerSize-1] = 0xff, 0xff
	}
	if p.Missing > 0 {
		return w.writeFrame(p.Time, headerSize+len(p.Payload))
	}
	return w.writeFrame(p.Time, len(frame))
}

// writeFrame writes the first bytes of the frame that was last serialized.
func (w *Writer) writeFrame(when time.Time, captured int) error {
	if when.IsZero() {
		when = time.Unix(0, 0)
	}
	frame := w.frame.Bytes()
	info := gopacket.CaptureInfo{Timestamp: when, CaptureLength: captured, Length: len(frame)}
	w.err = w.file.WritePacket(info, frame[:captured])
	return w.err
}

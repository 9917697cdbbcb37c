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
)

const ethernetHeaderSize = 14

// Writer writes UDP datagrams as a pcapng file of Ethernet frames, with nanosecond times.
type Writer struct {
	file  *pcapgo.NgWriter
	err   error // the first I/O failure
	frame gopacket.SerializeBuffer

	ethernet layers.Ethernet
	ipv4     layers.IPv4
	ipv6     layers.IPv6
	udp      layers.UDP
	src, dst [16]byte
}

// NewWriter returns a Writer that buffers its output until [Writer.Flush].
func NewWriter(out io.Writer) *Writer {
	noMAC := make(net.HardwareAddr, 6)
	w := &Writer{
		frame:    gopacket.NewSerializeBuffer(),
		ethernet: layers.Ethernet{SrcMAC: noMAC, DstMAC: noMAC},
		ipv4:     layers.IPv4{Version: 4, TTL: 64, Flags: layers.IPv4DontFragment, Protocol: protocolUDP},
		ipv6:     layers.IPv6{Version: 6, HopLimit: 64, NextHeader: protocolUDP},
	}
	w.file, w.err = pcapgo.NewNgWriterInterface(out,
		pcapgo.NgInterface{LinkType: layers.LinkTypeEthernet, TimestampResolution: 9},
		pcapgo.NgWriterOptions{SectionInfo: pcapgo.NgSectionInfo{Application: "pktool"}})
	return w
}

// Write adds one datagram, from p's Time, Src, Dst, Payload and Missing. No time is written as the start
// of 1970. A packet that no capture could hold is refused, and the Writer stays usable; an I/O failure is
// returned by this call or a later one, and by every call after that.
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
	frame, headerSize, err := w.serialize(p, src, dst)
	if err != nil {
		return err
	}
	info := gopacket.CaptureInfo{Timestamp: p.Time, CaptureLength: len(frame), Length: len(frame)}
	if p.Time.IsZero() {
		info.Timestamp = time.Unix(0, 0)
	}
	if p.Missing > 0 {
		info.CaptureLength = headerSize + len(p.Payload)
	}
	w.err = w.file.WritePacket(info, frame[:info.CaptureLength])
	return w.err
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
	case p.Protocol != UDP:
		return errors.New("only UDP datagrams can be written to a capture")
	case !src.IsValid() || !dst.IsValid():
		return errors.New("a datagram needs a source and a destination address")
	case src.Is4() != dst.Is4():
		return fmt.Errorf("a datagram cannot go from %v to %v: one is IPv4 and the other IPv6", p.Src, p.Dst)
	case p.Missing < 0:
		return fmt.Errorf("a datagram cannot lack %d bytes", p.Missing)
	case p.Missing > limit-len(p.Payload):
		return fmt.Errorf("a payload of %d bytes is over the limit of %d for UDP over %s", len(p.Payload)+p.Missing, limit, family)
	case !p.Time.IsZero() && (p.Time.Unix() < 0 || p.Time.After(time.Unix(0, math.MaxInt64))):
		return fmt.Errorf("the time %s is outside the years 1970 to 2262, which a capture can hold", p.Time.Format(time.RFC3339))
	}
	return nil
}

// serialize builds the frame, with zeros for the missing bytes. It is valid until the next call.
func (w *Writer) serialize(p *Packet, src, dst netip.Addr) (frame []byte, headerSize int, err error) {
	var ip interface {
		gopacket.NetworkLayer
		gopacket.SerializableLayer
	}
	w.src, w.dst = src.As16(), dst.As16()
	if src.Is4() {
		w.ethernet.EthernetType, w.ipv4.SrcIP, w.ipv4.DstIP = layers.EthernetTypeIPv4, w.src[12:], w.dst[12:]
		ip, headerSize = &w.ipv4, ethernetHeaderSize+ipv4HeaderSize+udpHeaderSize
	} else {
		w.ethernet.EthernetType, w.ipv6.SrcIP, w.ipv6.DstIP = layers.EthernetTypeIPv6, w.src[:], w.dst[:]
		ip, headerSize = &w.ipv6, ethernetHeaderSize+ipv6HeaderSize+udpHeaderSize
	}
	w.udp.SrcPort, w.udp.DstPort = layers.UDPPort(p.Src.Port()), layers.UDPPort(p.Dst.Port())
	if err := w.udp.SetNetworkLayerForChecksum(ip); err != nil {
		return nil, 0, err
	}
	payload := p.Payload
	if p.Missing > 0 {
		payload = make([]byte, len(p.Payload)+p.Missing)
		copy(payload, p.Payload)
	}
	options := gopacket.SerializeOptions{FixLengths: true, ComputeChecksums: true}
	if err := gopacket.SerializeLayers(w.frame, options, &w.ethernet, ip, &w.udp, gopacket.Payload(payload)); err != nil {
		return nil, 0, err
	}
	frame = w.frame.Bytes()
	if w.udp.Checksum == 0 { // gopacket leaves a sum of 0 as it is, which on the wire means "no checksum"
		frame[headerSize-2], frame[headerSize-1] = 0xff, 0xff
	}
	return frame, headerSize, nil
}

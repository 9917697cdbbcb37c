package captures

import (
	"encoding/binary"
	"net/netip"

	"github.com/google/gopacket/layers"

	"github.com/pktool/pktool/internal/base/plural"
)

const (
	protocolUDP = layers.IPProtocolUDP
	protocolTCP = layers.IPProtocolTCP

	ipv4HeaderSize = 20
	ipv6HeaderSize = 40
	udpHeaderSize  = 8

	moreFragments, offsetMask = 0x2000, 0x1fff // in an IPv4 header's fourth 16 bits
)

// ipPacket is an IP packet's addresses and, as its span, what follows the headers read so far.
type ipPacket struct {
	src, dst netip.Addr
	protocol layers.IPProtocol
	overhead int // bytes of those headers
	span
}

// endpoints needs the first four bytes of the UDP or TCP header.
func (ip *ipPacket) endpoints() (src, dst netip.AddrPort) {
	return netip.AddrPortFrom(ip.src, be16(ip.data)), netip.AddrPortFrom(ip.dst, be16(ip.data[2:]))
}

// isSupported reports whether a protocol is UDP or TCP, or a tunnel that may hold them.
func isSupported(p layers.IPProtocol) bool {
	switch p {
	case protocolUDP, protocolTCP, layers.IPProtocolGRE, layers.IPProtocolIPv4, layers.IPProtocolIPv6:
		return true
	}
	return false
}

// damage makes the report of a packet, with its endpoints if its ports were captured.
// Those of a tunnel are left out, as they do not say whose traffic is lost.
func (r *Reader) damage(ip *ipPacket, frame int, message string) *Damage {
	d := &Damage{Frame: frame, Message: message}
	if len(ip.data) >= 4 && (ip.protocol == protocolUDP || ip.protocol == protocolTCP) && !r.mayBeTunnel(ip) {
		d.Src, d.Dst = ip.endpoints()
		if ip.protocol == protocolTCP {
			d.Protocol = TCP
		}
	}
	return d
}

// rejectPacket is reject for a frame whose IP headers were read.
func (r *Reader) rejectPacket(ip *ipPacket, message string) bool {
	r.report(r.damage(ip, r.frame.number, message))
	return r.skip(namedReason("damaged"))
}

func (r *Reader) readIP(ip *ipPacket) bool {
	if len(ip.data) == 0 {
		return r.rejectShort("IP")
	}
	version := ip.data[0] >> 4
	switch version {
	case 4:
		return r.readIPv4(ip)
	case 6:
		return r.readIPv6(ip)
	default:
		return r.reject("its IP header has version %d", version)
	}
}

func (r *Reader) readIPv4(ip *ipPacket) bool {
	h := ip.data
	headerSize := int(h[0]&0x0f) * 4
	if len(h) < ipv4HeaderSize || len(h) < headerSize {
		return r.rejectShort("IPv4")
	}
	ip.protocol = layers.IPProtocol(h[9])
	if !isSupported(ip.protocol) {
		return r.skip(reason{otherProtocol, uint32(ip.protocol)})
	}
	size := int(be16(h[2:]))
	if size == 0 { // segmentation offload leaves it to the network card
		size = ip.size
	}
	if headerSize < ipv4HeaderSize || size < headerSize {
		return r.reject("its IPv4 header claims %d bytes, in a packet of %d", headerSize, size)
	}
	ip.src, ip.dst = netip.AddrFrom4([4]byte(h[12:])), netip.AddrFrom4([4]byte(h[16:]))
	ip.overhead = headerSize
	ip.resize(size)
	ip.advance(headerSize)
	place := be16(h[6:])
	if place&(moreFragments|offsetMask) != 0 {
		return r.joinFragment(ip, uint32(be16(h[4:])), int(place&offsetMask)*8, place&moreFragments != 0)
	}
	return true
}

func (r *Reader) readIPv6(ip *ipPacket) bool {
	h := ip.data
	if len(h) < ipv6HeaderSize {
		return r.rejectShort("IPv6")
	}
	ip.src, ip.dst = netip.AddrFrom16([16]byte(h[8:])), netip.AddrFrom16([16]byte(h[24:]))
	ip.protocol, ip.overhead = layers.IPProtocol(h[6]), ipv6HeaderSize
	ip.advance(ipv6HeaderSize)
	payloadSize := int(be16(h[4:]))
	if payloadSize != 0 { // as for IPv4
		ip.resize(payloadSize)
	}
	for joined := false; !isSupported(ip.protocol); {
		if !isExtension(ip.protocol) {
			return r.skip(reason{otherProtocol, uint32(ip.protocol)})
		}
		kind, h := ip.protocol, ip.data
		if len(h) < 8 || len(h) < extensionSize(kind, h[1]) {
			return r.rejectShort("IPv6 extension")
		}
		size := extensionSize(kind, h[1])
		ip.protocol = layers.IPProtocol(h[0])
		ip.overhead += size
		ip.advance(size)
		start, more := int(be16(h[2:])&^7), h[3]&1 != 0
		if kind != layers.IPProtocolIPv6Fragment || start == 0 && !more {
			continue
		}
		if joined {
			return r.reject("its IPv6 fragments hold another fragment")
		}
		if !isSupported(ip.protocol) && !isExtension(ip.protocol) {
			return r.skip(reason{otherProtocol, uint32(ip.protocol)})
		}
		joined = r.joinFragment(ip, binary.BigEndian.Uint32(h[4:]), start, more)
		if !joined {
			return false
		}
	}
	return true
}

func isExtension(p layers.IPProtocol) bool {
	switch p {
	case layers.IPProtocolIPv6HopByHop, layers.IPProtocolIPv6Routing, layers.IPProtocolIPv6Fragment,
		layers.IPProtocolIPv6Destination, layers.IPProtocolAH:
		return true
	}
	return false
}

func extensionSize(kind layers.IPProtocol, length byte) int {
	switch kind {
	case layers.IPProtocolIPv6Fragment:
		return 8
	case layers.IPProtocolAH:
		return 8 + 4*int(length)
	}
	return 8 + 8*int(length)
}

// readUDP ignores the checksum: with offload, a capture of outgoing traffic never has it right.
func (r *Reader) readUDP(ip *ipPacket, p *Packet) bool {
	if len(ip.data) < udpHeaderSize {
		return r.rejectPacket(ip, shortMessage(ip.span, "UDP"))
	}
	size := int(be16(ip.data[4:]))
	if size < udpHeaderSize || size > ip.size {
		return r.rejectPacket(ip, plural.Sprintf("its UDP header claims %d bytes, and IP carries %d", size, ip.size))
	}
	r.tally.udp++
	end := min(size, len(ip.data))
	p.Protocol, p.Frame, p.Time = UDP, r.frame.number, r.frame.time
	p.Src, p.Dst = ip.endpoints()
	p.Payload, p.Missing = ip.data[udpHeaderSize:end:end], size-end
	p.Overhead, p.FileOffset = ip.overhead+udpHeaderSize, max(ip.offset+udpHeaderSize, -1)
	p.Opens, p.Closes = false, false
	return true
}

package captures

import (
	"math/bits"

	"github.com/google/gopacket/layers"
)

// maxTunnels bounds the tunnels around one packet. AWS nests two: VXLAN inside Geneve.
const maxTunnels = 8

// The UDP ports of tunnels.
const (
	portVXLAN         = 4789
	portGeneve        = 6081
	portLinuxVXLAN    = 8472
	portAzureInternal = 10800 // VXLAN of a gateway load balancer
	portAzureExternal = 10801
)

const (
	etherTypeBridged = layers.EthernetTypeTransparentEthernetBridging
	etherTypeERSPAN  = 0x88be // types I and II
	etherTypeERSPAN3 = 0x22eb
)

// KeepPort makes the Reader yield the datagrams sent to a port as they are, even if they
// look like VXLAN or Geneve, which it otherwise opens. Call it before Next.
func (r *Reader) KeepPort(port uint16) { r.keptPort = port }

// mayBeTunnel reports whether ip is a datagram to a tunnel's port.
func (r *Reader) mayBeTunnel(ip *ipPacket) bool {
	return ip.protocol == protocolUDP && len(ip.data) >= 4 && r.isTunnelPort(be16(ip.data[2:]))
}

func (r *Reader) isTunnelPort(port uint16) bool {
	switch port {
	case portVXLAN, portGeneve, portLinuxVXLAN, portAzureInternal, portAzureExternal:
		return port != r.keptPort
	}
	return false
}

// openTunnels replaces ip by the UDP or TCP packet that is innermost in it. It returns as [Reader.readLink] does.
func (r *Reader) openTunnels(ip *ipPacket) bool {
	for depth := 0; ; depth++ {
		var size int
		var inner layers.EthernetType
		switch ip.protocol {
		case protocolTCP:
			return true
		case protocolUDP:
			if !r.mayBeTunnel(ip) || len(ip.data) < udpHeaderSize {
				return true
			}
			size, inner = udpTunnel(ip)
			if size == 0 {
				return true
			}
		case layers.IPProtocolGRE:
			size, inner = greTunnel(ip.data)
		default:
			inner = layers.EthernetTypeIPv4 // readIP goes by the packet's own version
		}
		if len(ip.data) < size {
			return r.rejectShort("tunnel")
		}
		if depth == maxTunnels {
			return r.reject("it is inside more than %d tunnels", maxTunnels)
		}
		ip.advance(size)
		if !r.readTunnelled(inner, ip) {
			return false
		}
	}
}

func (r *Reader) readTunnelled(inner layers.EthernetType, ip *ipPacket) bool {
	switch inner {
	case etherTypeBridged:
		return r.readTyped("Ethernet", 14, 12, ip)
	case layers.EthernetTypeIPv4, layers.EthernetTypeIPv6:
		return r.readIP(ip)
	}
	return r.skip(namedReason("GRE without IP"))
}

// udpTunnel returns the size of the UDP and tunnel headers of a datagram to a tunnel's port, and the type of what follows.
// A game may use the same port, so the size is 0 unless both the header and the start of its contents are a tunnel's.
// When a snapshot length has cut off the evidence, the size is past the captured bytes.
func udpTunnel(ip *ipPacket) (size int, inner layers.EthernetType) {
	const (
		fixedSize                     = 8
		vxlanHasID, vxlanHasNextField = 0x08, 0x04
		geneveVersion, geneveOptions  = 0xc0, 0x3f
	)
	h := ip.data[udpHeaderSize:]
	size = udpHeaderSize + fixedSize
	geneve := be16(ip.data[2:]) == portGeneve
	switch {
	case len(h) < fixedSize && size <= ip.size:
		return size, 0
	case len(h) < fixedSize:
		return 0, 0
	case geneve && h[0]&geneveVersion == 0: // RFC 8926
		size += 4 * int(h[0]&geneveOptions)
		inner = layers.EthernetType(be16(h[2:]))
	case !geneve && h[0]&(vxlanHasID|vxlanHasNextField) == vxlanHasID: // RFC 7348
		inner = etherTypeBridged
	default:
		return 0, 0
	}
	known, need := startsAs(inner, ip.data[min(size, len(ip.data)):])
	switch {
	case known:
		return size, inner
	case need > 0 && size+need <= ip.size:
		return size + need, inner
	}
	return 0, 0
}

// startsAs reports whether data starts as a packet of a type does. If it is too short to tell, need is the least that would do.
func startsAs(kind layers.EthernetType, data []byte) (known bool, need int) {
	for at := 0; ; {
		size := ipv4HeaderSize
		switch kind {
		case etherTypeBridged:
			size = 14
		case layers.EthernetTypeDot1Q, layers.EthernetTypeQinQ, etherTypeOldQinQ:
			size = 4
		case layers.EthernetTypeIPv4, layers.EthernetTypeIPv6, layers.EthernetTypeARP:
		default:
			return false, 0
		}
		if len(data) < at+size {
			return false, at + size
		}
		h := data[at:]
		switch kind {
		case layers.EthernetTypeIPv4:
			return h[0]>>4 == 4 && h[0]&0x0f >= ipv4HeaderSize/4, 0
		case layers.EthernetTypeIPv6:
			return h[0]>>4 == 6, 0
		case layers.EthernetTypeARP:
			return at > 0 && layers.EthernetType(be16(h[2:])) == layers.EthernetTypeIPv4, 0
		}
		kind = layers.EthernetType(be16(h[size-2:]))
		at += size
	}
}

// greTunnel returns the size of a GRE header (RFC 2784 and 2890) with any ERSPAN header, and the type of what follows.
// If h is too short, so that the rest is unknown, the size is past its end.
func greTunnel(h []byte) (size int, inner layers.EthernetType) {
	const (
		hasChecksum, hasRouting, hasKey, hasSequence, versionMask = 0x8000, 0x4000, 0x2000, 0x1000, 0x0007
		erspanHasMore, erspanFrameMask, erspanFrameIP             = 0x0001, 0x7c00, 2 << 10
	)
	size = 4
	if len(h) < size || be16(h)&(hasRouting|versionMask) != 0 {
		return size, 0
	}
	flags, inner := be16(h), layers.EthernetType(be16(h[2:]))
	size += 4 * bits.OnesCount16(flags&(hasChecksum|hasKey|hasSequence))
	switch {
	case inner == etherTypeERSPAN && flags&hasSequence == 0: // type I has no header
		return size, etherTypeBridged
	case inner == etherTypeERSPAN:
		return size + 8, etherTypeBridged
	case inner != etherTypeERSPAN3:
		return size, inner
	}
	size += 12
	if len(h) < size {
		return size, 0
	}
	last := be16(h[size-2:])
	if last&erspanHasMore != 0 {
		size += 8
	}
	switch last & erspanFrameMask {
	case 0:
		return size, etherTypeBridged
	case erspanFrameIP:
		return size, layers.EthernetTypeIPv4
	}
	return size, 0
}

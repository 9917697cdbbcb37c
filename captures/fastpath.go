package captures

import (
	"net/netip"

	"github.com/google/gopacket/layers"
)

// readFastPath is a short cut for [Reader.dissect]. It fills p if the frame is what nearly all are:
// a whole UDP datagram in IPv4, with no tag, option, fragment or tunnel. Otherwise it changes nothing.
func (r *Reader) readFastPath(p *Packet) bool {
	const (
		headersSize    = ipv4HeaderSize + udpHeaderSize
		versionAndSize = 4<<4 | ipv4HeaderSize/4
	)
	frame := r.ip.data
	if len(frame) < headersSize || r.pool.used > 0 || len(r.pending) > 0 {
		return false
	}
	start := ipv4Start(r.frame.link, frame)
	if start < 0 || len(frame)-start < headersSize {
		return false
	}
	h := (*[headersSize]byte)(frame[start:])
	if h[0] != versionAndSize || h[9] != byte(protocolUDP) || be16(h[6:])&(moreFragments|offsetMask) != 0 {
		return false
	}
	size, udpSize, dstPort := int(be16(h[2:])), int(be16(h[24:])), be16(h[22:])
	end := start + size
	if size != ipv4HeaderSize+udpSize || udpSize < udpHeaderSize || end > len(frame) || r.isTunnelPort(dstPort) {
		return false
	}
	r.tally.udp++
	p.Protocol, p.Frame, p.Time = UDP, r.frame.number, r.frame.time
	p.Src = netip.AddrPortFrom(netip.AddrFrom4([4]byte(h[12:])), be16(h[20:]))
	p.Dst = netip.AddrPortFrom(netip.AddrFrom4([4]byte(h[16:])), dstPort)
	p.Payload, p.Missing = frame[start+headersSize:end:end], 0
	p.Overhead, p.FileOffset = headersSize, max(r.ip.offset+int64(start+headersSize), -1)
	p.Opens, p.Closes = false, false
	return true
}

// ipv4Start returns the size of a common link header that announces IPv4, or -1. The frame must have 16 bytes.
func ipv4Start(link uint32, frame []byte) int {
	const etherType, family = uint16(layers.EthernetTypeIPv4), 2
	switch {
	case link == linkEthernet && be16(frame[12:]) == etherType:
		return 14
	case link == linkCooked && be16(frame[14:]) == etherType:
		return 16
	case link == linkCooked2 && be16(frame) == etherType:
		return 20
	case link == linkNull && frame[0]|frame[3] == family:
		return 4
	case link == linkRaw:
		return 0
	}
	return -1
}

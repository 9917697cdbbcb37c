package captures

import (
	"encoding/binary"

	"github.com/google/gopacket/layers"
)

// Link types, from the registry at tcpdump.org. gopacket's own type has only eight bits.
const (
	linkNull       = 0
	linkEthernet   = 1
	linkRawBSD     = 12
	linkRawOpenBSD = 14
	linkRaw        = 101
	linkWiFi       = 105
	linkLoop       = 108
	linkCooked     = 113
	linkRadiotap   = 127
	linkIPv4       = 228
	linkIPv6       = 229
	linkPktap      = 258
	linkCooked2    = 276
)

const (
	etherTypeOldQinQ = 0x9100
	maxEtherLength   = 1500 // up to here, the type field is an 802.3 length
	snapHeader       = "\xaa\xaa\x03\x00\x00\x00"
)

func be16(b []byte) uint16 { return binary.BigEndian.Uint16(b) }

// readLink finds the UDP or TCP packet in the current frame. Like each function that it
// calls, it returns false once it has counted, reported or held back a frame that gives none.
func (r *Reader) readLink(ip *ipPacket) bool {
	link, s := r.frame.link, r.frame.span
	if link == linkPktap {
		if len(s.data) < 12 {
			return r.short(s, "PKTAP")
		}
		size := binary.LittleEndian.Uint32(s.data)
		if size > uint32(len(s.data)) {
			return r.short(s, "PKTAP")
		}
		link, s = binary.LittleEndian.Uint32(s.data[8:]), s.from(int(size))
	}
	switch link {
	case linkEthernet:
		return r.readTyped(s, "Ethernet", 14, 12, ip)
	case linkCooked:
		return r.readTyped(s, "Linux cooked", 16, 14, ip)
	case linkCooked2:
		return r.readTyped(s, "Linux cooked", 20, 0, ip)
	case linkNull, linkLoop:
		return r.readLoopback(s, ip)
	case linkRaw, linkRawBSD, linkRawOpenBSD, linkIPv4, linkIPv6:
		return r.readIP(s, ip)
	case linkRadiotap:
		return r.readRadiotap(s, ip)
	case linkWiFi:
		return r.readWiFi(s, false, ip)
	}
	r.tally.unknownLinks++
	return r.skip(reason{unknownLink, link})
}

// short reports a frame that ends inside a header.
func (r *Reader) short(s span, header string) bool {
	return r.reject("%s", shortMessage(s, header))
}

func shortMessage(s span, header string) string {
	if len(s.data) < s.size {
		return "the snapshot length cut it inside its " + header + " header; capture with -s 0"
	}
	return "it ends inside its " + header + " header"
}

// readTyped reads a header of size bytes that has an EtherType at typeAt, and any tags after it.
func (r *Reader) readTyped(s span, header string, size, typeAt int, ip *ipPacket) bool {
	for {
		if len(s.data) < size {
			return r.short(s, header)
		}
		etherType := layers.EthernetType(be16(s.data[typeAt:]))
		s = s.from(size)
		switch etherType {
		case layers.EthernetTypeIPv4, layers.EthernetTypeIPv6:
			return r.readIP(s, ip)
		case layers.EthernetTypeDot1Q, layers.EthernetTypeQinQ, etherTypeOldQinQ:
			header, size, typeAt = "VLAN", 4, 2
		case layers.EthernetTypePPPoESession:
			return r.readPPPoE(s, ip)
		default:
			if etherType <= maxEtherLength {
				return r.skip(because("LLC"))
			}
			return r.skip(reason{otherEtherType, uint32(etherType)})
		}
	}
}

func (r *Reader) readPPPoE(s span, ip *ipPacket) bool {
	if len(s.data) < 8 {
		return r.short(s, "PPPoE")
	}
	if kind := layers.PPPType(be16(s.data[6:])); kind != layers.PPPTypeIPv4 && kind != layers.PPPTypeIPv6 {
		return r.skip(because("PPP"))
	}
	return r.readIP(s.from(8), ip)
}

func (r *Reader) readLoopback(s span, ip *ipPacket) bool {
	if len(s.data) < 4 {
		return r.short(s, "loopback")
	}
	// The family is in the capturing host's byte order, and each system has its own number for IPv6.
	switch s.data[0] | s.data[3] {
	case 2, 10, 23, 24, 28, 30:
		return r.readIP(s.from(4), ip)
	}
	return r.skip(because("not IP"))
}

func (r *Reader) readRadiotap(s span, ip *ipPacket) bool {
	const (
		hasTimer, hasFlags, hasMoreWords = 1 << 0, 1 << 1, 1 << 7
		flagPadded, flagBadFCS           = 0x20, 0x40
	)
	if len(s.data) < 8 {
		return r.short(s, "radiotap")
	}
	size := int(binary.LittleEndian.Uint16(s.data[2:]))
	if size > len(s.data) {
		return r.short(s, "radiotap")
	}
	at := 8
	for at+4 <= size && s.data[at-1]&hasMoreWords != 0 {
		at += 4
	}
	if s.data[4]&hasTimer != 0 {
		at = (at+7)&^7 + 8
	}
	var flags byte
	if s.data[4]&hasFlags != 0 && at < size {
		flags = s.data[at]
	}
	if flags&flagBadFCS != 0 {
		return r.skip(because("Wi-Fi with a bad checksum"))
	}
	return r.readWiFi(s.from(size), flags&flagPadded != 0, ip)
}

func (r *Reader) readWiFi(s span, padded bool, ip *ipPacket) bool {
	const (
		typeMask, typeData, noData, qos    = 0x0c, 0x08, 0x40, 0x80
		fourAddresses, protected, extended = 0x03, 0x40, 0x80
	)
	if len(s.data) < 2 {
		return r.short(s, "Wi-Fi")
	}
	control, flags := s.data[0], s.data[1]
	if control&typeMask != typeData || control&noData != 0 {
		return r.skip(because("Wi-Fi management"))
	}
	if flags&protected != 0 {
		return r.skip(because("encrypted Wi-Fi"))
	}
	size := 24
	if flags&fourAddresses == fourAddresses {
		size += 6
	}
	if control&qos != 0 {
		size += 2
		if flags&extended != 0 {
			size += 4
		}
	}
	if padded {
		size = (size + 3) &^ 3
	}
	if len(s.data) < size+len(snapHeader) {
		return r.short(s, "Wi-Fi")
	}
	if s = s.from(size); string(s.data[:len(snapHeader)]) != snapHeader {
		return r.skip(because("aggregated or non-IP Wi-Fi"))
	}
	return r.readTyped(s, "LLC", 8, 6, ip)
}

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
	linkPktapApple = 149 // as macOS writes it; elsewhere the number is for private use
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

// readLink finds the IP packet in the current frame. Like each function that it
// calls, it returns false once it has counted, reported or held back a frame that gives none.
func (r *Reader) readLink(ip *ipPacket) bool {
	link := r.frame.link
	if link == linkPktap || link == linkPktapApple && startsPktap(ip.data) {
		if len(ip.data) < 12 {
			return r.rejectShort("PKTAP")
		}
		size := binary.LittleEndian.Uint32(ip.data)
		if size > uint32(len(ip.data)) {
			return r.rejectShort("PKTAP")
		}
		link = binary.LittleEndian.Uint32(ip.data[8:])
		ip.advance(int(size))
	}
	switch link {
	case linkEthernet:
		return r.readTyped("Ethernet", 14, 12, ip)
	case linkCooked:
		return r.readTyped("Linux cooked", 16, 14, ip)
	case linkCooked2:
		return r.readTyped("Linux cooked", 20, 0, ip)
	case linkNull, linkLoop:
		return r.readLoopback(ip)
	case linkRaw, linkRawBSD, linkRawOpenBSD, linkIPv4, linkIPv6:
		return r.readIP(ip)
	case linkRadiotap:
		return r.readRadiotap(ip)
	case linkWiFi:
		return r.readWiFi(false, ip)
	}
	r.tally.unknownLinks++
	return r.skip(reason{unknownLink, link})
}

// startsPktap reports whether a frame has the header's length, and then the record type of a packet.
func startsPktap(frame []byte) bool {
	return len(frame) < 8 || string(frame[2:8]) == "\x00\x00\x01\x00\x00\x00"
}

// rejectShort reports a frame that ends inside a header.
func (r *Reader) rejectShort(header string) bool {
	return r.reject("%s", shortMessage(r.ip.span, header))
}

func shortMessage(s span, header string) string {
	if len(s.data) < s.size {
		return "the snapshot length cut it inside its " + header + " header; capture with -s 0"
	}
	return "it ends inside its " + header + " header"
}

// readTyped reads a header of size bytes that has an EtherType at typeAt, and any tags after it.
func (r *Reader) readTyped(header string, size, typeAt int, ip *ipPacket) bool {
	for {
		if len(ip.data) < size {
			return r.rejectShort(header)
		}
		etherType := layers.EthernetType(be16(ip.data[typeAt:]))
		ip.advance(size)
		switch etherType {
		case layers.EthernetTypeIPv4, layers.EthernetTypeIPv6:
			return r.readIP(ip)
		case layers.EthernetTypeDot1Q, layers.EthernetTypeQinQ, etherTypeOldQinQ:
			header, size, typeAt = "VLAN", 4, 2
		case layers.EthernetTypePPPoESession:
			return r.readPPPoE(ip)
		default:
			if etherType <= maxEtherLength {
				return r.skip(namedReason("LLC"))
			}
			return r.skip(reason{otherEtherType, uint32(etherType)})
		}
	}
}

func (r *Reader) readPPPoE(ip *ipPacket) bool {
	if len(ip.data) < 8 {
		return r.rejectShort("PPPoE")
	}
	kind := layers.PPPType(be16(ip.data[6:]))
	if kind != layers.PPPTypeIPv4 && kind != layers.PPPTypeIPv6 {
		return r.skip(namedReason("PPP"))
	}
	ip.advance(8)
	return r.readIP(ip)
}

func (r *Reader) readLoopback(ip *ipPacket) bool {
	if len(ip.data) < 4 {
		return r.rejectShort("loopback")
	}
	// The family is in the capturing host's byte order, and each system has its own number for IPv6.
	switch ip.data[0] | ip.data[3] {
	case 2, 10, 23, 24, 28, 30:
		ip.advance(4)
		return r.readIP(ip)
	}
	return r.skip(namedReason("not IP"))
}

func (r *Reader) readRadiotap(ip *ipPacket) bool {
	const (
		hasTimer, hasFlags, hasMoreWords = 1 << 0, 1 << 1, 1 << 7
		flagPadded, flagBadFCS           = 0x20, 0x40
	)
	if len(ip.data) < 8 {
		return r.rejectShort("radiotap")
	}
	size := int(binary.LittleEndian.Uint16(ip.data[2:]))
	if size > len(ip.data) {
		return r.rejectShort("radiotap")
	}
	at := 8
	for at+4 <= size && ip.data[at-1]&hasMoreWords != 0 {
		at += 4
	}
	if ip.data[4]&hasTimer != 0 {
		at = (at+7)&^7 + 8
	}
	var flags byte
	if ip.data[4]&hasFlags != 0 && at < size {
		flags = ip.data[at]
	}
	if flags&flagBadFCS != 0 {
		return r.skip(namedReason("Wi-Fi with a bad checksum"))
	}
	ip.advance(size)
	return r.readWiFi(flags&flagPadded != 0, ip)
}

func (r *Reader) readWiFi(padded bool, ip *ipPacket) bool {
	const (
		typeMask, typeData, noData, qos    = 0x0c, 0x08, 0x40, 0x80
		fourAddresses, protected, extended = 0x03, 0x40, 0x80
	)
	if len(ip.data) < 2 {
		return r.rejectShort("Wi-Fi")
	}
	control, flags := ip.data[0], ip.data[1]
	if control&typeMask != typeData || control&noData != 0 {
		return r.skip(namedReason("Wi-Fi management"))
	}
	if flags&protected != 0 {
		return r.skip(namedReason("encrypted Wi-Fi"))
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
	if len(ip.data) < size+len(snapHeader) {
		return r.rejectShort("Wi-Fi")
	}
	ip.advance(size)
	if string(ip.data[:len(snapHeader)]) != snapHeader {
		return r.skip(namedReason("aggregated or non-IP Wi-Fi"))
	}
	return r.readTyped("LLC", 8, 6, ip)
}

package captures

import (
	"net/netip"
	"time"
)

// Protocol says what a [Packet] is part of.
type Protocol uint8

// The protocols that a capture is read for.
const (
	UDP Protocol = iota
	TCP
)

// Packet is a UDP datagram with its IP fragments joined, or the next bytes of a TCP stream, in order.
type Packet struct {
	Protocol Protocol
	Frame    int       // the frame that completes it, counted from 1 as Wireshark does
	Time     time.Time // zero when the capture has none
	Src, Dst netip.AddrPort
	Payload  []byte

	// Missing counts bytes that were sent but not captured. For UDP they follow
	// Payload, which a snapshot length cut short; for TCP they come before it.
	Missing int
	// Overhead counts the bytes of IP and UDP or TCP headers that carried Payload.
	Overhead int
	// FileOffset is where Payload lies in the file, or -1 if it does not lie there in one piece.
	FileOffset int64
	// Opens and Closes mark the first and the last packet of one direction of a TCP connection.
	// Such a packet may have no payload. A stream whose handshake was not captured has no Opens.
	Opens, Closes bool
}

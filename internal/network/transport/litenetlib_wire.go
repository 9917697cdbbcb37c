package transport

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"

	"github.com/pktool/pktool/internal/base/plural"
)

// The properties of a LiteNetLib packet, as 2.x numbers them. 1.x lacks liteReliableMerged, so its later ones are lower by one.
const (
	liteUnreliable = iota
	liteChanneled
	liteReliableMerged
	liteAck
	litePing
	litePong
	liteConnectRequest
	liteConnectAccept
	liteDisconnect
	liteUnconnected
	liteMTUCheck
	liteMTUOk
	liteBroadcast
	liteMerged
	liteShutdownOk
	litePeerNotFound
	liteInvalidProtocol
	liteNAT
	liteEmpty
)

// The low two bits of a channel byte. The others number the game's channels.
const (
	liteReliableUnordered = 0
	liteSequenced         = 1
	liteReliableOrdered   = 2
	liteReliableSequenced = 3
)

const (
	liteProtocol       = 13
	liteFragmented     = 1 << 7
	liteWindow         = 64 // unless a game changes it
	liteMaxWindow      = 2048
	liteHeader         = 4 // of a packet that has a channel
	liteFragmentHeader = 10
)

var liteNumbering = &numbering{bits: 15, window: 4 * liteWindow}

// liteProperties gives each property's smallest size, and what it is counted as.
var liteProperties = [33]struct {
	size    int
	control string
}{
	liteUnreliable:      {1, ""},
	liteChanneled:       {4, ""},
	liteReliableMerged:  {4, ""},
	liteAck:             {4, "ack"},
	litePing:            {3, "ping"},
	litePong:            {11, "ping"},
	liteConnectRequest:  {18, "handshake"},
	liteConnectAccept:   {15, "handshake"},
	liteDisconnect:      {9, "disconnect"},
	liteUnconnected:     {1, "unconnected"},
	liteMTUCheck:        {1, "mtu"},
	liteMTUOk:           {1, "mtu"},
	liteBroadcast:       {1, "unconnected"},
	liteMerged:          {1, ""},
	liteShutdownOk:      {1, "disconnect"},
	litePeerNotFound:    {1, "disconnect"},
	liteInvalidProtocol: {1, "disconnect"},
	liteNAT:             {1, "unconnected"},
	liteEmpty:           {1, "ping"},
}

// liteVersion is a major version of LiteNetLib. Both call their protocol 13.
type liteVersion uint8

const (
	liteUnknown liteVersion = iota // read as 1.x
	lite1
	lite2
)

// property returns what the first byte of a packet means in a version.
func (v liteVersion) property(first byte) int {
	property := int(first & 31)
	if v != lite2 && property >= liteReliableMerged {
		property++
	}
	return property
}

// liteProperty returns the property of a packet whose header is whole.
func liteProperty(packet []byte, version liteVersion) (int, error) {
	if len(packet) == 0 {
		return 0, errors.New("a LiteNetLib packet is empty")
	}
	property := version.property(packet[0])
	size := liteProperties[property].size
	if property == liteChanneled && packet[0]&liteFragmented != 0 {
		size = liteFragmentHeader
	}
	switch {
	case size == 0:
		return 0, fmt.Errorf("LiteNetLib has no packet property %d", packet[0]&31)
	case len(packet) < size:
		text := plural.Sprintf("a LiteNetLib packet of property %d needs %d bytes, and has %d", packet[0]&31, size, len(packet))
		return 0, errors.New(text)
	case (property == liteChanneled || property == liteReliableMerged) && packet[2] >= 0x80:
		return 0, fmt.Errorf("LiteNetLib's sequence numbers end at 32767, and a packet has %d", u16le(packet, 1))
	}
	return property, nil
}

// cutMerged splits the first packet off the contents of a merged one.
func cutMerged(contents chunk) (packet, rest chunk, ok bool) {
	if len(contents.data) < 2 || int(u16le(contents.data, 0)) > contents.size()-2 {
		return packet, rest, false
	}
	_, rest = contents.cut(2)
	packet, rest = rest.cut(int(u16le(contents.data, 0)))
	return packet, rest, true
}

// liteAckWindow returns the window that an ack of a reliable channel is sized for, or 0.
// It has a bit for each packet of the window, which is a power of two, and then a zero byte.
func liteAckWindow(ack chunk) int {
	if ack.missing == 0 && ack.data[len(ack.data)-1] != 0 {
		return 0
	}
	window := 8 * (ack.size() - liteHeader - 1)
	if window <= 0 || window > liteMaxWindow || bits.OnesCount(uint(window)) != 1 {
		return 0
	}
	return window
}

// liteIsReliable reports whether a channel byte is of ReliableUnordered or ReliableOrdered.
func liteIsReliable(channel byte) bool {
	return channel&3 == liteReliableUnordered || channel&3 == liteReliableOrdered
}

// liteDelivery returns the delivery of the messages that have a channel byte.
func liteDelivery(channel int) string {
	if channel&3 == liteSequenced {
		return unreliable
	}
	return ""
}

// liteChecksums returns the last four bytes of a datagram, which must have more, and what Crc32cLayer would put there.
func liteChecksums(datagram []byte) (have, want uint32) {
	at := len(datagram) - crc32.Size
	return binary.LittleEndian.Uint32(datagram[at:]), crc32.Checksum(datagram[:at], crc32.MakeTable(crc32.Castagnoli))
}

func liteHasChecksum(datagram []byte) bool {
	if len(datagram) <= crc32.Size {
		return false
	}
	have, want := liteChecksums(datagram)
	return have == want
}

func u16le(data []byte, at int) uint16 { return binary.LittleEndian.Uint16(data[at:]) }

package transport

import "encoding/binary"

// The commands of KCP's segments.
const (
	kcpPush = 81 + iota
	kcpAck
	kcpAskWindow
	kcpTellWindow
)

const kcpHeaderSize = 24

// segment is a KCP segment, with a whole header and all its data.
type segment []byte

func (s segment) conversation() uint32 { return binary.LittleEndian.Uint32(s) }

func (s segment) command() byte { return s[4] }

func (s segment) window() int { return int(u16le(s, 6)) }

func (s segment) time() uint32 { return binary.LittleEndian.Uint32(s[8:]) }

func (s segment) sequence() uint32 { return binary.LittleEndian.Uint32(s[12:]) }

func (s segment) ackedBelow() uint32 { return binary.LittleEndian.Uint32(s[16:]) }

// cutKCPSegments splits the contents of a datagram, and reports whether they are nothing but segments.
func cutKCPSegments(data []byte) (segments []segment, ok bool) {
	for len(data) >= kcpHeaderSize {
		size := kcpHeaderSize + uint64(binary.LittleEndian.Uint32(data[20:]))
		if size > uint64(len(data)) || data[4] < kcpPush || data[4] > kcpTellWindow {
			return nil, false
		}
		segments = append(segments, data[:size])
		data = data[size:]
	}
	return segments, len(data) == 0 && len(segments) > 0
}

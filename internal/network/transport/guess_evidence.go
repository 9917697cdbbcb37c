package transport

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
)

func enetCandidates() (all []candidate) {
	format := new(enetFormat)
	for _, layout := range enetLayouts {
		all = append(all, candidate{options: layout.options, judge: func(data []byte) (evidence, string) {
			format.enetLayout = layout
			return enetEvidence(format, data)
		}})
	}
	return all
}

func enetEvidence(format *enetFormat, data []byte) (e evidence, compression string) {
	d, err := format.parse(chunk{data: data})
	if err != nil || !d.plausible() {
		return against, ""
	}
	first := d.commands[0]
	switch {
	case first.kind() == enetConnect:
		return connecting, d.compression
	case first.kind() == enetAck && first.sequence() != first.u16(4):
		return possible, d.compression
	}
	return distinctive, d.compression
}

// liteCandidates judge by liteEvidence, which the reader also uses to tell the version.
func liteCandidates() []candidate {
	shape := func(data []byte) evidence {
		return max(liteEvidence(chunk{data: data}, lite1), liteEvidence(chunk{data: data}, lite2))
	}
	plain := func(data []byte) evidence {
		if liteHasChecksum(data) {
			return against
		}
		return shape(data)
	}
	checked := func(data []byte) evidence {
		if !liteHasChecksum(data) {
			return against
		}
		return shape(data[:len(data)-crc32.Size])
	}
	return []candidate{{judge: withoutOption(plain)}, {options: "crc32c", judge: withoutOption(checked)}}
}

func utpEvidence(data []byte) evidence {
	switch {
	case isUTPHandshake(data):
		if data[4] == utpRequest {
			return connecting
		}
		return distinctive
	case len(data) < utpHeaderSize:
		return against
	case isUTPControl(chunk{data: data}):
		return possible
	case data[0] != utpData || len(data) == utpHeaderSize || data[utpHeaderSize] > utpReliable:
		return against
	case findBatch(data[:min(len(data), 64)]) >= 0:
		return distinctive
	}
	return possible
}

func kcpCandidates() []candidate {
	return []candidate{{judge: withoutOption(kcpEvidence), allowsOthers: true}}
}

// kcpEvidence looks for segments of one conversation that fill a datagram. KCP has no handshake.
func kcpEvidence(data []byte) evidence {
	segments, ok := cutKCPSegments(data)
	if !ok {
		return against
	}
	for _, s := range segments {
		strayData := s.command() != kcpPush && len(s) > kcpHeaderSize
		if strayData || s.conversation() != segments[0].conversation() {
			return against
		}
	}
	return distinctive
}

// kcp2kEvidence looks for a channel and a cookie before KCP's segments, or before an unreliable message.
func kcp2kEvidence(data []byte) evidence {
	if len(data) <= kcp2kHeader {
		return against
	}
	cookie, body := binary.LittleEndian.Uint32(data[1:]), data[kcp2kHeader:]
	switch {
	case data[0] == kcp2kUnreliable && (body[0] == kcp2kUnreliableData || body[0] == kcp2kDisconnect):
		return possible
	case data[0] != kcp2kReliable || kcpEvidence(body) == against:
		return against
	case cookie == 0 && body[4] == kcpPush && len(body) == kcpHeaderSize+1 && body[kcpHeaderSize] == kcp2kHello:
		return connecting
	}
	return distinctive
}

// rakNetMagic marks the packets that are sent outside a connection. At most 17 bytes come before it.
const rakNetMagic = "\x00\xff\xff\x00\xfe\xfe\xfe\xfe\xfd\xfd\xfd\xfd\x12\x34\x56\x78"

func rakNetEvidence(data []byte) evidence {
	const (
		openRequest       = 5
		frames, ack, nack = 0x80, 0xc0, 0xa0
	)
	kind := data[0] & 0xe0
	switch {
	case kind < frames && bytes.Contains(data[:min(len(data), 17+len(rakNetMagic))], []byte(rakNetMagic)):
		if data[0] == openRequest {
			return connecting
		}
		return distinctive
	case len(data) < 7:
		return against
	case kind == frames && areRakNetFrames(data[4:]):
		return distinctive
	case (kind == ack || kind == nack) && areRakNetRanges(data[3:], int(binary.BigEndian.Uint16(data[1:]))):
		return distinctive
	}
	return against
}

func areRakNetFrames(data []byte) bool {
	const split, splitSize = 0x10, 10
	// By reliability: the flags, the length, and its share of the reliable, sequenced and ordered numbers.
	headerSizes := [8]int{3, 10, 6, 10, 13, 3, 6, 10}
	for len(data) >= 3 {
		bits := int(binary.BigEndian.Uint16(data[1:]))
		size := headerSizes[data[0]>>5] + (bits+7)/8
		if data[0]&split != 0 {
			size += splitSize
		}
		if data[0]&15 != 0 || bits == 0 || size > len(data) {
			return false
		}
		data = data[size:]
	}
	return len(data) == 0
}

// areRakNetRanges reports whether data is count records, each a 0 and two numbers of three bytes, or a 1 and one.
func areRakNetRanges(data []byte, count int) bool {
	for ; count > 0 && len(data) > 0 && data[0] <= 1; count-- {
		size := 1 + 3 + 3
		if data[0] == 1 {
			size = 1 + 3
		}
		if size > len(data) {
			return false
		}
		data = data[size:]
	}
	return count == 0 && len(data) == 0
}

// photonEvidence looks for as many commands as the header counts, which fill the datagram.
func photonEvidence(data []byte) evidence {
	const (
		headerSize, commandSize = 12, 12
		hasChecksum             = 0xcc
		connect, lastKind       = 2, 16
	)
	if len(data) < headerSize+commandSize || (data[2] != 0 && data[2] != hasChecksum) {
		return against
	}
	commands := data[headerSize:]
	if data[2] == hasChecksum {
		commands = commands[crc32.Size:]
	}
	rest := commands
	for range data[3] {
		if len(rest) < commandSize || rest[0] == 0 || rest[0] > lastKind {
			return against
		}
		size := uint64(binary.BigEndian.Uint32(rest[4:]))
		if size < commandSize || size > uint64(len(rest)) {
			return against
		}
		rest = rest[size:]
	}
	switch {
	case len(rest) > 0:
		return against
	case commands[0] == connect:
		return connecting
	}
	return distinctive
}

// webSocketEvidence looks for either half of the HTTP upgrade at the start of a segment.
func webSocketEvidence(segment []byte) evidence {
	var half evidence
	switch {
	case bytes.HasPrefix(segment, []byte("GET ")):
		half = connecting
	case bytes.HasPrefix(segment, []byte("HTTP/1.1 101")):
		half = accepting
	default:
		return against
	}
	headers, _, _ := bytes.Cut(segment, []byte("\r\n\r\n"))
	for line := range bytes.Lines(headers) {
		name, value, _ := bytes.Cut(line, []byte(":"))
		if bytes.EqualFold(name, []byte("upgrade")) && bytes.EqualFold(bytes.TrimSpace(value), []byte("websocket")) {
			return half
		}
	}
	return against
}

package engine

import (
	"bytes"
	"encoding/binary"
	"unicode"

	"github.com/pktool/pktool/internal/network/transport"
)

func looksLikeGodot(s *sample) bool { return s.mostly(isGodotMessage) }

// isGodotMessage looks for a peer's id, and then for a name where the command has one.
func isGodotMessage(m transport.Message) bool {
	const (
		header      = 9
		confirmPath = 3
		raw         = 4
	)
	data := m.Payload
	if m.Channel == 0 {
		return m.FromServer && len(data) == 8 && binary.LittleEndian.Uint32(data) <= 1
	}
	if len(data) < header || int32(binary.LittleEndian.Uint32(data)) <= 0 || data[header-1] > raw {
		return false
	}
	switch data[header-1] {
	case raw:
		return m.FromServer == (binary.LittleEndian.Uint32(data) == 1)
	case confirmPath:
		data = data[header:]
	default:
		data = data[min(header+4, len(data)):]
	}
	name, _, ended := bytes.Cut(data, []byte{0})
	unprintable := func(r rune) bool { return r == unicode.ReplacementChar || unicode.IsControl(r) }
	return ended && len(name) > 0 && !bytes.ContainsFunc(name, unprintable)
}

package engine

import (
	"encoding/binary"
	"regexp"
	"slices"

	"github.com/pktool/pktool/internal/network/transport"
)

// The commands of Godot 4 that have a shape of their own.
const (
	godot4SimplifyPath = 1
	godot4Sync         = 6
	godot4Delta        = 0x16
	godot4CommandMask  = 7
)

var godot4Checksum = regexp.MustCompile("^[0-9a-f]{32}\x00")

// looksLikeGodot4 needs a path with its checksum, or some synchronizers' states: calls and raw bytes could be any game's.
func looksLikeGodot4(s *sample) bool {
	const convincing = 3
	states := s.count(func(m transport.Message) bool { return isGodot4State(m.Payload) })
	hasPath := slices.ContainsFunc(s.messages, func(m transport.Message) bool {
		return len(m.Payload) > 0 && m.Payload[0] == godot4SimplifyPath && godot4Checksum.Match(m.Payload[1:])
	})
	return (hasPath || states >= convincing) && s.mostly(hasGodot4Head)
}

// hasGodot4Head reports whether a message's first byte has flags only where its command takes them.
func hasGodot4Head(m transport.Message) bool {
	if len(m.Payload) == 0 {
		return false
	}
	head := m.Payload[0]
	return head <= godot4CommandMask || head == godot4Delta || head&0x0f == 0
}

// isGodot4State reports whether a message is a sync or a delta whose entries fill it exactly.
func isGodot4State(data []byte) bool {
	var header int // of an entry, which ends with its size
	switch {
	case len(data) > 3 && data[0] == godot4Sync:
		data, header = data[3:], 8
	case len(data) > 1 && data[0] == godot4Delta:
		data, header = data[1:], 16
	default:
		return false
	}
	for len(data) >= header {
		size := uint64(binary.LittleEndian.Uint32(data[header-4:]))
		if size == 0 || size > uint64(len(data)-header) {
			return false
		}
		data = data[header+int(size):]
	}
	return len(data) == 0
}

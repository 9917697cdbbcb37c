package engine

import (
	"math/bits"
	"strings"

	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
)

// unrealLayouts are the settings to try, each a line of definitions. Of two that read as many packets, the first wins.
var unrealLayouts = []string{
	"",
	"unreal.HandshakeVersion=2",
	"unreal.HandshakeVersion=3",
	"unreal.HandshakeVersion=3 unreal.NetVersion=36",
	"unreal.NetVersion=11",
	"unreal.HandshakeVersion=-1 unreal.NetVersion=2",
	"unreal.HandshakeVersion=-1 unreal.NetVersion=2 unreal.MaxSequence=4096 unreal.MaxPacket=512",
}

// recognizeUnreal finds the layout under which most datagrams are Unreal packets.
// Where those are encrypted, a whole handshake still shows the engine.
func recognizeUnreal(s *sample) (defines []string, ok bool) {
	start, hasHandshake := findUnrealHandshake(s)
	if hasHandshake && start.magicBits > 0 {
		defines, ok = bestUnrealLayout(s, start.magic())
	} else if s.mostly(func(m transport.Message) bool { return endsLikeUnreal(m.Payload) }) {
		defines, ok = bestUnrealLayout(s, "")
	}
	if !ok && hasHandshake {
		return strings.Fields(start.layout()), true
	}
	return defines, ok
}

func newUnrealTrial(layout string) *trial {
	options := schema.Options{Root: "unreal.Packet", Defines: map[string]string{}}
	for define := range strings.FieldsSeq(layout) {
		name, value, _ := strings.Cut(define, "=")
		options.Defines[name] = value
	}
	return newTrial("import unreal", options)
}

// bestUnrealLayout tries each layout after the definition of the magic bits.
func bestUnrealLayout(s *sample, magic string) (defines []string, ok bool) {
	best := 0
	for _, layout := range unrealLayouts {
		layout = magic + " " + layout
		t := newUnrealTrial(layout)
		read := s.count(func(m transport.Message) bool { return isUnrealPacket(t.read("unreal.Packet", m.Payload)) })
		if isMost(read, len(s.messages)) && read > best {
			best, defines = read, strings.Fields(layout)
		}
	}
	return defines, best > 0
}

// endsLikeUnreal reports whether a datagram has two terminators, or one and a handshake's size. It spares other games the trials.
func endsLikeUnreal(datagram []byte) bool {
	const longestHandshake = 80
	size := len(datagram)
	if size < 3 || datagram[size-1] == 0 {
		return false
	}
	tail := uint(datagram[size-1])<<8 | uint(datagram[size-2])
	return tail>>(bits.Len(tail)-2) == 3 || size >= 25 && size <= longestHandshake && datagram[0]&0x21 != 0
}

// isUnrealPacket leaves out the packets whose undecoded rest would make anything fit.
func isUnrealPacket(packet codec.Node) bool {
	const lastType = 5
	version := packet.Child("version")
	if version.Exists() {
		n := version.Int().Uint64()
		oldest := packet.Child("min_version").Int().Uint64()
		kind := packet.Child("type").Int().Uint64()
		return n >= 1 && n <= lastUnrealHandshake && oldest <= n && kind <= lastType
	}
	for entry := range packet.Child("bunches").Items() {
		if entry.Child("ack").Exists() {
			return false
		}
	}
	return packet.Exists()
}

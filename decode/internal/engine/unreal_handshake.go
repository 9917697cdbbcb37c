package engine

import (
	"bytes"
	"fmt"
	"math/bits"
	"slices"
)

const (
	lastUnrealHandshake = 8 // the highest version that is believed
	maxUnrealMagic      = 32
	unrealIDBits        = 5 // the session and the client, from version 3 on
	maxUnrealStarts     = 8 // each costs the loading of a schema
)

// unrealStart is what comes before the fields of a game's handshake packets.
type unrealStart struct{ magicBits, version int }

func (u unrealStart) magic() string {
	if u.magicBits == 0 {
		return ""
	}
	return fmt.Sprintf("unreal.MagicBits=%d", u.magicBits)
}

func (u unrealStart) layout() string {
	if u.version == 0 {
		return u.magic()
	}
	return fmt.Sprintf("%s unreal.HandshakeVersion=%d", u.magic(), u.version)
}

// findUnrealHandshake returns the start under which a client opens a handshake, and then returns a server's cookie.
func findUnrealHandshake(s *sample) (start unrealStart, ok bool) {
	var tried []unrealStart
	for _, m := range s.messages {
		if m.FromServer {
			continue
		}
		for _, start := range unrealStartsOf(m.Payload) {
			if len(tried) == maxUnrealStarts || slices.Contains(tried, start) {
				continue
			}
			tried = append(tried, start)
			if returnsCookie(s, newUnrealTrial(start.layout())) {
				return start, true
			}
		}
	}
	return unrealStart{}, false
}

// unrealStartsOf lists the starts under which a datagram is a client's first, whose time and cookie are all zeros.
func unrealStartsOf(datagram []byte) (starts []unrealStart) {
	const (
		zeroBytes       = 27
		unversionedBits = 227 // two flags, the secret's id, the time and the cookie
		opening         = 1   // the flags: a handshake, and no restart
	)
	if !bytes.Contains(datagram, make([]byte, zeroBytes)) {
		return nil
	}
	field := func(at, width int) int {
		return (int(datagram[at/8]) | int(datagram[at/8+1])<<8) >> (at % 8) & (1<<width - 1)
	}
	size := 8*(len(datagram)-1) + bits.Len8(datagram[len(datagram)-1]) - 1 // up to the terminator
	for at := range maxUnrealMagic + unrealIDBits + 1 {
		oldest, version, kind := field(at+2, 8), field(at+10, 8), field(at+18, 8)
		switch {
		case field(at, 2) != opening || kind != 0 || oldest > version || version > lastUnrealHandshake:
		case version >= 3 && at >= unrealIDBits:
			starts = append(starts, unrealStart{at - unrealIDBits, 3})
		case version == 1 || version == 2:
			starts = append(starts, unrealStart{at, 2})
		case version == 0 && size == at+unversionedBits:
			starts = append(starts, unrealStart{at, 0})
		}
	}
	return starts
}

// returnsCookie reports whether a client sends a cookie that the server sent before.
func returnsCookie(s *sample, t *trial) bool {
	sent := map[string]bool{}
	for _, m := range s.messages {
		packet := t.read("unreal.Packet", m.Payload)
		if !isUnrealPacket(packet) || !packet.Child("cookie").Exists() {
			continue
		}
		cookie := packet.Child("cookie").Bytes()
		switch {
		case len(bytes.Trim(cookie, "\x00")) == 0:
		case m.FromServer:
			sent[string(cookie)] = true
		case sent[string(cookie)]:
			return true
		}
	}
	return false
}

package captures

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheFastPathAgreesWithTheFullOne(t *testing.T) {
	links := []struct {
		link   uint32
		header string
	}{
		{linkEthernet, "ddddddssssss\x08\x00"},
		{linkCooked, "..............\x08\x00"},
		{linkCooked2, "\x08\x00.................."},
		{linkNull, "\x02\x00\x00\x00"},
		{linkRaw, ""},
	}
	random, usual := rand.New(rand.NewPCG(1, 2)), 0
	for range 50000 {
		l, size := links[random.IntN(len(links))], random.IntN(40)
		ip := []byte("\x45\x00..id\x40\x00\x40\x11cs\x0a\x00\x00\x01\x0a\x00\x00\x02\xc0\x01......")
		binary.BigEndian.PutUint16(ip[2:], uint16(ipv4HeaderSize+udpHeaderSize+size))
		binary.BigEndian.PutUint16(ip[22:], []uint16{7777, 7777, portVXLAN, portGeneve}[random.IntN(4)])
		binary.BigEndian.PutUint16(ip[24:], uint16(udpHeaderSize+size))
		frame := slices.Concat([]byte(l.header), ip, make([]byte, size+random.IntN(3)))
		for range random.IntN(3) {
			frame[random.IntN(len(frame))] ^= 1 << random.IntN(8)
		}
		onWire := uint32(len(frame))
		if random.IntN(4) == 0 {
			frame = frame[:random.IntN(len(frame))]
		}
		var quick, plain Reader
		offset := []int64{40, noOffset}[random.IntN(2)]
		for _, r := range []*Reader{&quick, &plain} {
			r.frame.number, r.frame.link, r.keptPort = 7, l.link, portGeneve
			r.ip.setFrame(frame, onWire, offset)
		}
		stale := Packet{Protocol: TCP, Missing: 1, Opens: true, Closes: true}
		got, want := stale, stale
		if !quick.readFastPath(&got) {
			require.Equal(t, stale, got)
			continue
		}
		usual++
		require.True(t, plain.dissect(&want), "%x", frame)
		require.Equal(t, want, got, "%x", frame)
		require.Equal(t, plain.Census(), quick.Census())
	}
	require.Greater(t, usual, 10000)
}

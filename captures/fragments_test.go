package captures

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func fragmentsOf(id int, payload string, size int, v6 bool) (frames [][]byte) {
	whole := udp(payload)
	for start := 0; start < len(whole); start += size {
		piece, more := whole[start:min(start+size, len(whole))], 0
		if start+size < len(whole) {
			more = 1
		}
		if v6 {
			frames = append(frames, ipv6(44, cat([]byte{17, 0}, net16(start|more), net32(uint32(id)), piece)))
		} else {
			frames = append(frames, ipv4(17, id, more<<13|start/8, piece))
		}
	}
	return frames
}

var large = strings.Repeat("0123456789", 300)

func TestFragmentsInAnyOrderWithARepeat(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		payload := large[:rapid.IntRange(1481, len(large)).Draw(rt, "size")]
		frames := fragmentsOf(7, payload, 8*rapid.IntRange(1, 185).Draw(rt, "piece"), rapid.Bool().Draw(rt, "IPv6"))
		frames = append(frames, rapid.SampledFrom(frames).Draw(rt, "repeat"))
		got := read(t, pcap(101, rapid.Permutation(frames).Draw(rt, "order")...))
		require.Equal(rt, []string{payload}, got.payloads())
		require.Empty(rt, got.damage)
	})
}

func TestAJoinedDatagramTakesThePlaceOfItsLastPiece(t *testing.T) {
	f := fragmentsOf(7, large, 1480, false)
	got := read(t, pcap(101, f[2], f[1], udp4("between"), f[0]))
	require.Equal(t, []string{"between", large}, got.payloads())
	joined := Packet{Frame: 4, Time: epoch, Src: client, Dst: server, Payload: []byte(large), Overhead: 68, FileOffset: -1}
	assert.Equal(t, joined, got.packets[1])
}

func TestAMissingFragmentIsReported(t *testing.T) {
	f := fragmentsOf(7, large, 1480, false)
	got := read(t, pcap(101, f[2], f[0], udp4("next")))
	assert.Equal(t, []string{"next"}, got.payloads())
	assert.Equal(t, []*Damage{{Frame: 1, Src: client, Dst: server, Message: "a datagram from 192.0.2.20 to 192.0.2.10 " +
		"is lost: its IP fragments hold 1528 of its 3008 bytes when the capture ends"}}, got.damage)
}

func TestOldFragmentsAreNotJoinedToNewOnes(t *testing.T) {
	old, fresh := fragmentsOf(7, "old old old old", 16, false), fragmentsOf(7, "new new new new", 16, false)
	for why, file := range map[string][]byte{
		"30s have passed":     cat(pcap(101, old[0]), pcapRecord(31, fresh[1], 99), pcapRecord(31, fresh[0], 99)),
		"frame 2 contradicts": pcap(101, old[0], fresh[0], fresh[1]),
	} {
		got := read(t, file)
		assert.Equal(t, []string{"new new new new"}, got.payloads())
		require.Len(t, got.damage, 1)
		assert.ErrorContains(t, got.damage[0], why)
	}
}

func TestFragmentsCutByASnapshotLengthGiveOnlyTheStart(t *testing.T) {
	file := pcap(101)
	for _, frame := range fragmentsOf(7, large, 1480, false) {
		file = append(file, pcapRecord(0, frame, 38)...)
	}
	got := read(t, file)
	require.Equal(t, []string{"0123456789"}, got.payloads())
	assert.Equal(t, 2990, got.packets[0].Missing)
}

func TestIncompleteDatagramsAreBounded(t *testing.T) {
	var frames [][]byte
	for id := range 20000 {
		frames = append(frames, ipv4(17, id, 8000, zeros(8))) // each declares a datagram of 64,008 bytes
	}
	got := read(t, pcap(101, slices.Concat(frames, fragmentsOf(30000, large, 1480, false))...))
	assert.Equal(t, []string{large}, got.payloads())
	require.Len(t, got.damage, 20000)
	assert.ErrorContains(t, got.damage[0], "the limit of 8 MiB")
	assert.Zero(t, got.damage[0].Src)
}

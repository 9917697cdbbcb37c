package transport_test

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// someMessages returns messages that all differ, as hex too.
func someMessages(random *rand.Rand, count int) (messages [][]byte, texts []string) {
	for i := range count {
		m := []byte{byte(i), byte(i >> 8)}
		for range random.IntN(12) {
			m = append(m, byte(1+random.IntN(255)))
		}
		messages, texts = append(messages, m), append(texts, hex.EncodeToString(m))
	}
	return messages, texts
}

// disturb repeats packets, moves them by a few places and, if it is lossy, drops some.
func disturb(random *rand.Rand, packets [][]byte, lossy bool) (got [][]byte) {
	for i, p := range packets {
		for range 1 + random.IntN(6)/5 {
			if !lossy || i%40 != 39 {
				got = slices.Insert(got, max(0, len(got)-random.IntN(4)), p)
			}
		}
	}
	return got
}

// declaredSenders cut message m into pieces, and give the header of piece i of n, which is packet seq. Numbers wrap at 8 bits.
var declaredSenders = []struct {
	source string
	header func(m, i, n, offset, total, seq int) []int
}{
	{
		"struct D { s u8; left u8; m bytes(...) @deliver(order: s, first: 250, until: left == 0) }",
		func(_, i, n, _, _, seq int) []int { return []int{250 + seq, n - 1 - i} },
	},
	{
		"struct D { s u8; k u8; i u8; n u8; m bytes(...) @deliver(once: s, join: k, index: i, count: n, order: k, first: 0) }",
		func(m, i, n, _, _, seq int) []int { return []int{seq, m, i, n} },
	},
	{
		"struct D { s u8; p P @deliver(order: s, first: 0) }\n" +
			"struct P { k u8; o u8; n u8; m bytes(...) @deliver(join: k, offset: o, total: n) }",
		func(m, _, _, offset, total, seq int) []int { return []int{seq, m, offset, total} },
	},
}

func TestWhatComesOutWentInOrIsReported(t *testing.T) {
	for _, sender := range declaredSenders {
		source, header := sender.source, sender.header
		for seed := range uint64(40) {
			random, lossy := rand.New(rand.NewPCG(seed, 1)), seed%2 == 1
			messages, want := someMessages(random, 400)
			var packets [][]byte
			for m, message := range messages {
				pieces := slices.Collect(slices.Chunk(message, 4))
				for i, piece := range pieces {
					var packet []byte
					for _, n := range header(m, i, len(pieces), 4*i, len(message), len(packets)) {
						packet = append(packet, byte(n))
					}
					packets = append(packets, append(packet, piece...))
				}
			}
			all := send(connect(t, source, 0), disturb(random, packets, lossy)...)
			got := slices.DeleteFunc(slices.Clone(all), func(e string) bool { return strings.HasPrefix(e, "lost") })
			about := fmt.Sprintf("seed %d: %s", seed, source)
			if !lossy {
				require.Equal(t, want, []string(all), about)
				continue
			}
			delivered := slices.DeleteFunc(slices.Clone(want), func(m string) bool { return !slices.Contains(got, m) })
			require.Equal(t, delivered, []string(got), about)
			dropped := len(packets) / 40
			require.GreaterOrEqual(t, len(all)-len(got), dropped, about)
			require.GreaterOrEqual(t, len(got), len(want)-2*dropped, about)
		}
	}
}

func TestAStreamGivesTheSameFramesWhereverItIsCut(t *testing.T) {
	for source, frame := range map[string]func(m []byte) []byte{
		"struct F { op u8; n u16be; b bytes(n) }": func(m []byte) []byte {
			return append([]byte{7, 0, byte(len(m))}, m...)
		},
		"struct F { n u8; b sized<[...]u8>(n - 1) }":     func(m []byte) []byte { return append([]byte{byte(len(m) + 1)}, m...) },
		"struct F { id u16; s cstring }":                 func(m []byte) []byte { return append(slices.Clone(m), 0) },
		"struct F { id u16; l [until u16be = 0]u8 }":     func(m []byte) []byte { return append(slices.Clone(m), 0, 0) },
		"struct F { b via<[varint]u8, bytes(... - 1)> }": func(m []byte) []byte { return append([]byte{byte(len(m))}, m...) },
	} {
		messages, _ := someMessages(rand.New(rand.NewPCG(1, 2)), 80)
		var stream []byte
		var want events
		for _, m := range messages {
			stream, want = append(stream, frame(m)...), append(want, hex.EncodeToString(frame(m)))
		}
		connection := connect(t, source, 0)
		for cut := range stream {
			require.Equal(t, want, send(connection, stream[:cut], stream[cut:]), "%s cut at %d", source, cut)
		}
		require.Equal(t, want, send(connection, slices.Collect(slices.Chunk(stream, 1))...), source)
	}
}

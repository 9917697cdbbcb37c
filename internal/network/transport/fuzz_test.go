package transport

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/fixture"
)

// fuzzTransport reads its input as packets, each after a byte of flags and a byte of length.
// Whatever they hold, no bytes may be invented, and closing must give everything back to the pool.
func fuzzTransport(f *testing.F, spec string, seeds ...[]byte) {
	var all []byte
	for _, seed := range seeds {
		all = slices.Concat(all, []byte{0, byte(len(seed))}, seed)
	}
	f.Add(all)
	transport := mustNew(f, spec)
	f.Fuzz(func(t *testing.T, input []byte) {
		connection, sink, now, most := transport.Connect(), new(counter), time.Unix(0, 0), 0
		var guesser Guesser
		for len(input) >= 2 {
			flags, size := input[0], min(int(input[1]), len(input)-2)
			now = now.Add(time.Duration(flags>>6) * 20 * time.Second)
			packet := Packet{
				Time: now, Payload: input[2 : 2+size : 2+size], Missing: int(flags>>3&7) * 3,
				Opens: flags&2 != 0, Closes: flags&4 != 0,
			}
			most += size
			if size > 0 && strings.HasPrefix(spec, "enet") && packet.Payload[0]&(enetCompressed>>8) != 0 {
				most += enetMaxMTU
			}
			connection.Packet(&packet, flags&1 != 0, sink)
			guesser.Packet(&packet)
			input = input[2+size:]
		}
		connection.Close(sink)
		guess, ok := guesser.Guess()
		if ok {
			_, _, err := Parse(guess.Spec)
			require.NoError(t, err)
		}
		p := poolOf(connection)
		require.Zero(t, p.used+p.channels+p.leases.Len())
		require.LessOrEqual(t, sink.bytes, most)
	})
}

func seedsOf(f *testing.F, name string, more ...string) (seeds [][]byte) {
	v, ok := variants[name]
	if ok {
		seeds, _ = conversation(v, rand.New(rand.NewPCG(7, 8)), 3)
	}
	for _, text := range more {
		seeds = append(seeds, fixture.Unhex(f, text))
	}
	return seeds
}

func FuzzTCP(f *testing.F) {
	fuzzTransport(f, "tcp(u16)", seedsOf(f, "tcp", "02", "00aa", "bb0100cc")...)
}

func FuzzENet(f *testing.F) {
	fuzzTransport(f, "enet", seedsOf(f, "enet", enetConnectStep("44c26f5d")[2:], "0000 07000001 0001 0001 bb 01000001 0001 0000",
		"0000 0c000000 0001 0001 00000002 00000001 00000003 00000002 cc", "4000 28b52ffd 2004 210000 85ff0002")...)
}

func FuzzENetChecksum(f *testing.F) {
	fuzzTransport(f, "enet(crc32)", seedsOf(f, "", "0000 1add0194 01ff000200021bbe", "8000 0000 00000000 86000001 0001 aa")...)
}

func FuzzENetRange(f *testing.F) {
	fuzzTransport(f, "enet(range)", seedsOf(f, "enet(range)", "4000 081d4de7f3652509fffa")...)
}

func FuzzENetCSharp(f *testing.F) {
	fuzzTransport(f, "enet(csharp,crc64)", seedsOf(f, "enet(crc64)", recorded["enet(csharp,crc64)"][0][2:])...)
}

func FuzzLiteNetLib2(f *testing.F) {
	seeds := seedsOf(f, "",
		"02000002 070000000000000000", "00aa", "03000002 030000000000000000", "07 0100000000000000 00 00 00000000")
	fuzzTransport(f, "litenetlib", slices.Concat(seeds, seedsOf(f, "litenetlib 2 merged"))...)
}

func FuzzLiteNetLibChecksum(f *testing.F) {
	fuzzTransport(f, "litenetlib(crc32c)", seedsOf(f, "litenetlib(crc32c)")...)
}

// FuzzGuess requires that whatever is guessed can be given to --transport.
func FuzzGuess(f *testing.F) {
	for _, c := range firstPackets {
		f.Add(fixture.Unhex(f, c.packet))
	}
	f.Add([]byte(upgradeRequest))
	f.Fuzz(func(t *testing.T, payload []byte) {
		for _, stream := range []bool{false, true} {
			if got, ok := guess(slices.Repeat([]Packet{{Stream: stream, Payload: payload}}, 2)); ok {
				row, _, err := Parse(got.Spec)
				require.NoError(t, err)
				require.Equal(t, stream, row.Stream)
			}
		}
	})
}

func FuzzLiteNetLib(f *testing.F) {
	seeds := seedsOf(f, "litenetlib",
		"06 0100000000000000 00 00 00000000", "0c 0200 00aa 0500 01010000bb", "02000002 030000000000000000")
	fuzzTransport(f, "litenetlib", seeds...)
}

func FuzzUTP(f *testing.F) {
	fuzzTransport(f, "utp", seedsOf(f, "utp", "5554500101 1111111111111111",
		"01 1111111111111111 01 0080 02000000", "01 1111111111111111 01 0140 aabb",
		"01 1111111111111111 02 0000 00c0 01000000 aa", "01 1111111111111111 03 01000000 0000 0100 0000000000000000 00")...)
}

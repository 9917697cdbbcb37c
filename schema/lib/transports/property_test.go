package transports_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/captures"
)

func randomBytes(r *rand.Rand, n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(r.Uint32())
	}
	return data
}

// sent is a message. Its first two bytes are its way and its place among all messages.
type sent struct {
	way, place int
	payload    string
	missing    int // pieces that have not arrived
}

type piece struct {
	*sent
	data    []byte
	arrived bool
}

type datagram struct {
	pieces []*piece
	data   []byte
	time   int
}

// trial is a sender, and a model of what its receiver gets.
type trial struct {
	sender
	r        *rand.Rand
	messages []*sent
	packets  []packet
	whole    [][]*sent // for each way, in the order in which they became whole
}

// send returns the datagrams of a random message for each of some ways. Rough adds resends, in other datagrams.
func (tr *trial) send(ways []int, rough bool) (datagrams []datagram) {
	var queue []*piece
	for _, w := range ways {
		size := pieceSize - 1
		if tr.ways[w].resends {
			size *= 4
		}
		payload := append([]byte{byte(w), byte(len(tr.messages))}, randomBytes(tr.r, tr.r.IntN(size))...)
		m := &sent{way: w, place: len(tr.messages), payload: string(payload)}
		tr.messages = append(tr.messages, m)
		for _, data := range tr.ways[w].pieces(payload) {
			m.missing++
			queue = append(queue, &piece{sent: m, data: data})
			old := queue[tr.r.IntN(len(queue))]
			if rough && tr.ways[old.way].resends && tr.r.IntN(3) == 0 {
				queue = append(queue, old)
			}
		}
	}
	for len(queue) > 0 {
		count := 1
		if tr.merges {
			count = min(1+tr.r.IntN(3), len(queue))
		}
		var parts [][]byte
		for _, p := range queue[:count] {
			parts = append(parts, p.data)
		}
		datagrams, queue = append(datagrams, datagram{pieces: queue[:count], data: tr.datagram(parts)}), queue[count:]
	}
	return datagrams
}

// disturb loses, doubles and delays datagrams.
func (tr *trial) disturb(datagrams []datagram, loss float64) (disturbed []datagram) {
	for i, d := range datagrams {
		for range 1 + tr.r.IntN(5)/4 {
			d.time = i + tr.r.IntN(12)
			if tr.r.Float64() >= loss {
				disturbed = append(disturbed, d)
			}
		}
	}
	slices.SortStableFunc(disturbed, func(a, b datagram) int { return cmp.Compare(a.time, b.time) })
	return disturbed
}

func (tr *trial) capture(datagrams []datagram) {
	for _, d := range datagrams {
		tr.packets = append(tr.packets, packet{data: d.data})
		for _, p := range d.pieces {
			if !p.arrived {
				p.missing--
			}
			if p.missing == 0 && (!p.arrived || tr.ways[p.way].promise == unnumbered) {
				tr.whole[p.way] = append(tr.whole[p.way], p.sent)
			}
			p.arrived = true
		}
	}
}

// check compares what came out of one way with its promise, and returns whether a gap had to be reported.
func (tr *trial) check(t *testing.T, w int, got []string) (gap bool) {
	var want []string
	if tr.ways[w].promise == ordered {
		afterGap := false
		for _, m := range tr.messages {
			if m.way != w {
				continue
			}
			if m.missing == 0 && (!afterGap || !tr.unmarked || slices.Contains(got, m.payload)) {
				want = append(want, m.payload)
			}
			afterGap = m.missing > 0
			gap = gap || afterGap
		}
	} else {
		latest := -1
		for _, m := range tr.whole[w] {
			p := tr.ways[w].promise
			if m.place > latest || p == unordered || p == unnumbered || p == newestOrLate && slices.Contains(got, m.payload) {
				want, latest = append(want, m.payload), max(latest, m.place)
			}
		}
	}
	require.Equal(t, want, got, "way %d", w)
	return gap
}

func TestDatagramsGiveWhatWasSentOrAGap(t *testing.T) {
	senders := map[string]func() sender{"kcp": kcpSender, "kcp2k": kcp2kSender, "raknet": rakNetSender, "photon": photonSender}
	for name, newSender := range senders {
		s := load(t, name)
		for seed := range uint64(40) {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				tr := trial{sender: newSender(), r: rand.New(rand.NewPCG(seed, 1))}
				tr.whole = make([][]*sent, len(tr.ways))
				loss := 0.1 * float64(seed%2)
				var some []int
				for range 150 {
					some = append(some, tr.r.IntN(len(tr.ways)))
				}
				// Nothing can show a loss before a way's first message or after its last, so those arrive.
				tr.capture(tr.send(tr.r.Perm(len(tr.ways)), false))
				tr.capture(tr.disturb(tr.send(some, true), loss))
				tr.capture(tr.send(tr.r.Perm(len(tr.ways)), false))

				messages, problems := follow(t, s, captures.UDP, tr.packets)
				got := make([][]string, len(tr.ways))
				for _, m := range messages {
					w := int(m.payload[0])
					require.Less(t, w, len(got))
					require.Equal(t, tr.ways[w].channel, m.channel)
					got[w] = append(got[w], m.payload)
				}
				for w := range tr.ways {
					if tr.check(t, w, got[w]) {
						require.Regexp(t, "a gap", problems)
					}
				}
				if loss == 0 {
					require.Empty(t, problems)
				}
			})
		}
	}
}

// webSocketStream returns one direction of a connection, with a message of each size in random fragments.
func webSocketStream(r *rand.Rand, fromServer, upgrade bool, sizes ...int) (stream []byte, want []received) {
	if upgrade && fromServer {
		stream = []byte("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\r\n")
	} else if upgrade {
		stream = []byte("GET /game HTTP/1.1\r\nUpgrade: websocket\r\n\r\n")
	}
	add := func(final bool, opcode byte, data []byte) {
		var key []byte
		if !fromServer {
			key = randomBytes(r, 4)
		}
		stream = append(stream, webSocketFrame(final, opcode, key, data)...)
	}
	for _, size := range sizes {
		data, opcode := randomBytes(r, size), byte(1+r.IntN(2))
		want = append(want, received{int(opcode), 1, string(data)})
		for range r.IntN(3) {
			n := r.IntN(min(len(data), 9) + 1)
			add(false, opcode, data[:n])
			data, opcode = data[n:], 0
			if r.IntN(2) == 0 {
				add(true, byte(9+r.IntN(2)), randomBytes(r, r.IntN(4)))
			}
		}
		add(true, opcode, data)
	}
	add(true, 8, nil)
	return stream, want
}

func TestWebSocketIsCutAnywhere(t *testing.T) {
	s := load(t, "websocket")
	for seed := range uint64(4) {
		r, fromServer, upgrade := rand.New(rand.NewPCG(seed, 2)), seed&1 != 0, seed&2 != 0
		expect := func(want []received, segments ...[]byte) {
			var packets []packet
			for _, data := range segments {
				packets = append(packets, packet{fromServer, data})
			}
			got, problems := follow(t, s, captures.TCP, packets)
			require.Empty(t, problems, "seed %d, first segment %d", seed, len(segments[0]))
			require.Equal(t, want, got, "seed %d, first segment %d", seed, len(segments[0]))
		}
		stream, want := webSocketStream(r, fromServer, upgrade, 5, 0, 150, 1, r.IntN(30), r.IntN(30))
		for at := 1; at < len(stream); at++ {
			expect(want, stream[:at], stream[at:])
		}
		expect(want, slices.Collect(slices.Chunk(stream, 1))...)
		stream, want = webSocketStream(r, fromServer, upgrade, 125, 126, 70000, 3)
		expect(want, slices.Collect(slices.Chunk(stream, 1400))...)
	}
}

package transport_test

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
)

// sendMode is a channel, and a delivery that it has.
type sendMode struct {
	channel  int
	delivery string
	largest  int
	promise  promise
}

type promise int

const (
	allInOrder promise = iota
	allInAnyOrder
	theLast
	nothing
)

var (
	enetModes = []sendMode{
		{0, "", 40_000, allInOrder}, {254, "", 3000, allInOrder},
		{0, "unreliable", 5000, nothing}, {1, "unsequenced", 1380, nothing},
	}
	liteModes = []sendMode{
		{2, "", 90_000, allInOrder}, {0, "", 5000, allInAnyOrder}, {6, "", 2000, allInOrder}, {3, "", 1424, theLast},
		{1, "unreliable", 1424, nothing}, {-1, "unreliable", 1427, nothing},
	}
	utpModes = []sendMode{
		{3, "", 90_000, allInOrder}, {0, "unreliable", 1386, nothing},
		{1, "unreliable", 5000, nothing}, {2, "unreliable", 5000, nothing},
	}
	kcp2kModes = []sendMode{{0, "", 297_433, allInOrder}, {1, "unreliable", 1194, nothing}}

	// lite2Opening is of a client of LiteNetLib 2 with the key "k".
	lite2Opening = "litenetlib:\x06\x0d\x00\x00\x00" + string(make([]byte, 12)) + "\x10" + string(make([]byte, 16)) + "\x02\x00k"
)

// setups lists each transport's modes, with that of its first reliable channel first.
var setups = []struct {
	name, spec, opening string
	modes               []sendMode
}{
	{"enet", "enet", "", enetModes},
	{"enet with checksum", "enet(crc32,range)", "", enetModes},
	{"enet-csharp", "enet(csharp,crc64)", "", enetModes},
	{"litenetlib 1", "litenetlib", "", liteModes},
	{"litenetlib 2", "litenetlib(crc32c)", lite2Opening, liteModes},
	{"utp", "utp", "", utpModes},
	{"utp with a wide window", "utp", "utp:\x00", utpModes},
	{"kcp2k", "kcp2k", "", kcp2kModes},
}

var linked = []string{"enet", "litenetlib", "utp", "kcp2k"}

func numbered(mode sendMode, number, size int) transport.Message {
	payload := binary.BigEndian.AppendUint32(nil, uint32(number))
	for i := len(payload); i < size; i++ {
		payload = append(payload, byte(i*7+i>>8+number))
	}
	return transport.Message{Payload: payload, Channel: mode.channel, Delivery: mode.delivery}
}

func payloadsOn(mode sendMode, messages []transport.Message) (payloads []string) {
	for _, m := range messages {
		if m.Channel == mode.channel && m.Delivery == mode.delivery {
			payloads = append(payloads, string(m.Payload))
		}
	}
	return payloads
}

// exchange has both ends send in every mode, and returns what they sent.
func exchange(n *network, modes []sendMode, count int) (sent [2][]transport.Message) {
	for number := range count {
		from, mode := number%2, modes[number/2%len(modes)]
		size := n.random.IntN(100)
		if number < 2*len(modes) {
			size = mode.largest
		} else if n.random.IntN(5) == 0 {
			size = n.random.IntN(min(mode.largest, 5000))
		}
		sent[from] = append(sent[from], numbered(mode, number, size))
		n.send(from, sent[from][len(sent[from])-1])
		if n.random.IntN(8) == 0 {
			n.step()
		}
	}
	n.runUntilQuiet()
	return sent
}

func TestPeersDeliverEverythingOverAPerfectNetwork(t *testing.T) {
	for _, s := range setups {
		t.Run(s.name, func(t *testing.T) {
			n := connected(t, s.spec, transport.PeerOptions{Opening: s.opening}, 0)
			for from, sent := range exchange(n, s.modes, 300) {
				got := n.got[1-from]
				assert.Empty(t, got.losses)
				require.Len(t, got.messages, len(sent))
				for i, m := range got.messages {
					m.Opening, m.Arguments, sent[i].FromServer = "", "", from == server
					require.Equal(t, sent[i], m)
				}
			}
		})
	}
}

func TestPeersKeepTheirPromisesUnderLossRepeatsAndDisorder(t *testing.T) {
	for _, s := range setups {
		t.Run(s.name, func(t *testing.T) {
			for seed := range uint64(4) {
				n := connected(t, s.spec, transport.PeerOptions{Opening: s.opening, Seed: seed}, 0.2)
				for from, messages := range exchange(n, s.modes, 600) {
					for _, mode := range s.modes {
						sent, got := payloadsOn(mode, messages), payloadsOn(mode, n.got[1-from].messages)
						require.NotEmpty(t, got, mode)
						switch mode.promise {
						case allInOrder:
							require.True(t, slices.Equal(sent, got), mode)
						case allInAnyOrder:
							require.True(t, slices.Equal(sent, slices.Sorted(slices.Values(got))), mode)
						case theLast:
							require.Equal(t, sent[len(sent)-1], got[len(got)-1], mode)
						case nothing:
							require.Subset(t, sent, got, mode)
						}
					}
				}
			}
		})
	}
}

func TestSequenceNumbersWrap(t *testing.T) {
	const count = 70_000
	for _, s := range setups {
		if !slices.Contains(linked, s.spec) || s.spec == "kcp2k" { // whose numbers have 32 bits
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			for i, mode := range s.modes {
				if i > 0 && (mode.promise == allInOrder || s.opening != "") {
					continue
				}
				faults := 0.0
				if mode.promise == allInOrder {
					faults = 0.02
				}
				n := connected(t, s.spec, transport.PeerOptions{Opening: s.opening}, faults)
				for number := range count {
					n.send(client, numbered(mode, number, 4))
				}
				n.runUntilQuiet()
				require.Equal(t, count, len(n.got[server].messages), mode)
				require.True(t, slices.IsSortedFunc(n.got[server].messages, func(a, b transport.Message) int {
					return slices.Compare(a.Payload, b.Payload)
				}), mode)
			}
		})
	}
}

func TestAPeerStaysInsideTheWindow(t *testing.T) {
	for _, c := range []struct {
		spec, opening string
		size, packets int
	}{
		{"enet", "", 1000, 65}, {"enet", "", 4, 256}, {"litenetlib", "", 4, 64}, {"utp", "", 4, 64}, {"utp", "utp:\x04", 4, 32},
	} {
		n := connected(t, c.spec, transport.PeerOptions{Opening: c.opening}, 0)
		n.run(50 * time.Millisecond)
		before := n.sent[client]
		for number := range 1000 {
			n.send(client, numbered(sendMode{channel: -1}, number, c.size))
		}
		assert.Equal(t, c.packets, n.sent[client]-before, c)
		assert.Equal(t, 1000*c.size, n.ends[client].Status().Unacked, c)
	}
}

func TestAnIdleConnectionLivesUntilOneEndLeavesOrFallsSilent(t *testing.T) {
	for _, spec := range linked {
		for end, name := range []string{"the client", "the server"} {
			n := connected(t, spec, transport.PeerOptions{}, 0.1)
			n.run(2 * time.Minute)
			require.Equal(t, transport.PeerStatus{Connected: true}, n.ends[1-end].Status(), spec)
			n.faults = 0
			n.post(end, n.ends[end].Close(n.now))
			n.step()
			assert.Equal(t, transport.PeerStatus{}, n.ends[end].Status(), spec)
			assert.ErrorContains(t, n.ends[1-end].Status().Ended, name+" closed the connection", spec)
			_, err := n.ends[1-end].Send(n.now, &transport.Message{Channel: -1, Payload: []byte{1}})
			assert.ErrorContains(t, err, "closed the connection", spec)
			assert.Empty(t, append(n.got[client].messages, n.got[server].messages...), spec)

			n = connected(t, spec, transport.PeerOptions{}, 0)
			n.deaf[1-end] = true
			n.send(1-end, transport.Message{Channel: -1, Payload: []byte("abc")})
			n.run(9 * time.Second)
			require.NoError(t, n.ends[1-end].Status().Ended, spec)
			n.run(2 * time.Second)
			assert.EqualError(t, n.ends[1-end].Status().Ended, name+" has been silent for 10s", spec)
			assert.Equal(t, 3, n.ends[1-end].Status().Unacked, spec)
		}
	}
}

func TestAHandshakeIsTriedAgainAndThenGivenUp(t *testing.T) {
	for _, spec := range linked {
		n := newNetwork(t, spec, transport.PeerOptions{}, 0)
		n.deaf[server] = true
		_, err := n.ends[client].Send(n.now, &transport.Message{Channel: -1, Payload: []byte{1}})
		assert.EqualError(t, err, "there is no connection to send on", spec)
		n.run(time.Minute)
		assert.EqualError(t, n.ends[client].Status().Ended, "the server did not complete the handshake in 10s", spec)
		assert.Equal(t, 12, n.sent[client], spec)
		assert.NoError(t, n.ends[server].Status().Ended, "a server's side listens for ever")
	}
}

func TestPingsAndEmptyMessagesCountUntilTheyAreAnswered(t *testing.T) {
	for _, spec := range linked {
		n := connected(t, spec, transport.PeerOptions{}, 0)
		n.step()
		n.deaf[client] = true
		n.post(client, n.ends[client].Ping(n.now))
		empties := 0
		if spec != "kcp2k" {
			n.send(client, transport.Message{Channel: -1})
			empties++
		}
		n.run(time.Second)
		assert.Equal(t, 1+empties, n.ends[client].Status().Unacked, spec)
		n.deaf[client] = false
		n.runUntilQuiet()
		assert.Len(t, n.got[server].messages, empties, spec)
		assert.Empty(t, n.got[server].losses, spec)
	}
}

func TestSendRefusesWhatTheTransportCannotCarry(t *testing.T) {
	for _, c := range []struct {
		spec string
		sendMode
		want string
	}{
		{"enet", sendMode{channel: 255}, "the ENet connection has no channel 255: its last is 254"},
		{"enet", sendMode{channel: -1, delivery: "fast"}, `ENet has no delivery "fast"`},
		{"enet", sendMode{largest: 32<<20 + 1}, "a message of 33554433 bytes is over the size limit of 33554432"},
		{"litenetlib", sendMode{channel: 256}, "LiteNetLib has no channel 256"},
		{"litenetlib", sendMode{channel: 2, delivery: "unreliable"}, `channel 2 of LiteNetLib has no delivery "unreliable"`},
		{"litenetlib", sendMode{channel: -1, delivery: "unreliable", largest: 1432}, "over LiteNetLib's limit of 1431"},
		{"litenetlib", sendMode{channel: 3, largest: 1429}, "over LiteNetLib's limit of 1428"},
		{"utp", sendMode{channel: 4}, "no channel 4"},
		{"utp", sendMode{channel: 3, delivery: "unreliable"}, "channel 3 of Unity Transport has no delivery"},
		{"utp", sendMode{largest: 1387}, "limit of 1386 without a pipeline"},
		{"kcp2k", sendMode{channel: 2, largest: 1}, "kcp2k has no channel 2"},
		{"kcp2k", sendMode{channel: -1, delivery: "unsequenced", largest: 1}, "kcp2k has no delivery"},
		{"kcp2k", sendMode{}, "kcp2k has no empty messages"},
		{"kcp2k", sendMode{largest: 297_434}, "limit of 297433 on channel 0"},
		{"kcp2k", sendMode{channel: 1, largest: 1195}, "limit of 1194 on channel 1"},
	} {
		n := connected(t, c.spec, transport.PeerOptions{}, 0)
		m := transport.Message{Channel: c.channel, Delivery: c.delivery, Payload: make([]byte, c.largest)}
		_, err := n.ends[client].Send(n.now, &m)
		assert.ErrorContains(t, err, c.want)
		n.send(client, transport.Message{Channel: -1, Payload: []byte("next")})
		n.runUntilQuiet()
		assert.Len(t, n.got[server].messages, 1, c.want)
	}
}

func TestWhatWaitsToBeSentIsBounded(t *testing.T) {
	n := connected(t, "enet", transport.PeerOptions{}, 0)
	m := transport.Message{Payload: make([]byte, 8<<20)}
	var err error
	for i := 0; i < 40 && err == nil; i++ {
		_, err = n.ends[client].Send(n.now, &m)
	}
	assert.ErrorContains(t, err, "the server does not keep up")
}

func TestOnlySomeTransportsHavePeers(t *testing.T) {
	for source, want := range map[string]string{
		"protocol { transport raknet }":                                        "raknet",
		"protocol { transport kcp2k }\nstruct kcp2k { m bytes(...) @deliver }": "kcp2k",
	} {
		s, err := schema.Parse("t.pks", source, schema.Options{})
		require.NoError(t, err)
		_, err = transport.NewPeers(s.Schema, s.Codec, codec.Limits{})
		assert.EqualError(t, err, "pktool reads the transport "+want+", but cannot connect with it")
	}
	_, err := peersOf(t, "enet").New(transport.PeerOptions{Opening: lite2Opening})
	assert.EqualError(t, err, "the recorded client did not connect with the transport enet")
	_, err = peersOf(t, "enet").New(transport.PeerOptions{Arguments: "[-1]"})
	assert.ErrorContains(t, err, "one number of 32 bits")
}

// damage changes, cuts or lengthens a share of the datagrams on their way, as an edit script says.
func damage(t *testing.T, setup int, script []byte) {
	s := setups[setup%len(setups)]
	n := newNetwork(t, s.spec, transport.PeerOptions{Opening: s.opening}, 0)
	for number := 0; len(script) >= 4; number++ {
		mode := s.modes[number%len(s.modes)]
		m := numbered(mode, number, int(script[0])*16%mode.largest)
		datagrams, _ := n.ends[number%2].Send(n.now, &m)
		n.post(number%2, datagrams)
		if len(n.pending) > 0 {
			f := &n.pending[int(script[0])%len(n.pending)]
			at := int(script[1]) % (min(len(f.data), 64) + 1)
			if script[2]&3 == 0 || at == len(f.data) {
				f.data = append(f.data[:at:at], script[:script[2]>>2&3]...)
			} else {
				f.data[at] = script[3]
			}
		}
		script = script[4:]
		n.step()
	}
	// Whatever was said, both ends give up once nothing more comes.
	n.deaf = [2]bool{true, true}
	n.run(11 * time.Second)
	require.Error(t, n.ends[client].Status().Ended)
	require.False(t, n.ends[server].Status().Connected)
}

func TestDamagedDatagramsNeverPanicOrHangAPeer(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for round := range 400 {
		script := make([]byte, 400)
		_, _ = random.Read(script)
		damage(t, round, script)
	}
}

func FuzzPeers(f *testing.F) {
	for setup := range setups {
		f.Add(uint8(setup), []byte("\x00\x40\x01\x00\x01\x40\x01\x00\x90\x08\x01\xff\x02\x03\x00\x00\xff\x05\x02\x80"))
	}
	f.Fuzz(func(t *testing.T, setup uint8, script []byte) { damage(t, int(setup), script[:min(len(script), 2000)]) })
}

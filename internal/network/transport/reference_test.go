package transport

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/internal/testkit/fixture"
)

func referenceFile(t *testing.T, name string) []byte {
	data, err := os.ReadFile(fixture.Reference(t, name))
	require.NoError(t, err)
	return data
}

func referencePackets(t *testing.T, name string) (packets []Packet) {
	reader, err := captures.NewReader(bytes.NewReader(referenceFile(t, name)))
	require.NoError(t, err)
	reader.Reassemble(func(_, _ netip.AddrPort) bool { return true })
	for {
		var p captures.Packet
		err := reader.Next(&p)
		if errors.Is(err, io.EOF) {
			return packets
		}
		require.NoError(t, err)
		packets = append(packets, Packet{
			Stream: p.Protocol == captures.TCP, Time: p.Time, Src: p.Src, Dst: p.Dst,
			Payload: bytes.Clone(p.Payload), Missing: p.Missing, Opens: p.Opens, Closes: p.Closes,
		})
	}
}

func follow(t *testing.T, spec string, port uint16, packets []Packet) *recorder {
	transport, sink, connections := mustNew(t, spec), new(recorder), map[netip.AddrPort]Connection{}
	for _, p := range packets {
		client := p.Src
		if p.Src.Port() == port {
			client = p.Dst
		}
		if connections[client] == nil {
			connections[client] = transport.Connect()
		}
		connections[client].Packet(&p, p.Src.Port() == port, sink)
	}
	for _, c := range connections {
		c.Close(sink)
	}
	return sink
}

// listed reads the messages that the receiving programs logged.
func listed(t *testing.T, name, capture string, port uint16) (messages []string) {
	channels := map[string]map[string]int{
		"formats/unity": {
			"Unreliable": 1, "UnreliableSequenced": 2, "Reliable": 3, "ReliableSequenced": 3,
			"ReliableFragmentedSequenced": 3,
		},
		"formats/purrnet": {"Unreliable": noChannel, "ReliableUnordered": 0, "Sequenced": 1, "ReliableOrdered": 2},
	}[filepath.ToSlash(filepath.Dir(name))]
	byFrame := map[int][]string{} // Unity's listing is not in the order of its frames
	for line := range bytes.Lines(referenceFile(t, name)) {
		var m struct {
			Capture, From, Direction, Delivery, Hex string
			Channel, Frame                          int
			SrcPort                                 uint16 `json:"src_port"`
		}
		require.NoError(t, json.Unmarshal(line, &m))
		if m.Delivery != "" {
			m.Channel = channels[m.Delivery]
		}
		if m.Capture == "" || m.Capture+".pcap" == filepath.Base(capture) {
			fromServer := m.SrcPort == port || strings.HasPrefix(m.From+m.Direction, "server")
			byFrame[m.Frame] = append(byFrame[m.Frame], describe(fromServer, m.Channel, m.Hex))
		}
	}
	for _, frame := range slices.Sorted(maps.Keys(byFrame)) {
		messages = append(messages, byFrame[frame]...)
	}
	return messages
}

var referenceCaptures = []struct {
	capture, spec string
	port          uint16
	count         int
	listing       string
}{
	{"enet/plain.pcap", "enet", 17091, 17, "enet/plain-messages.jsonl"},
	{"enet/crc32.pcap", "enet(crc32)", 17091, 17, "enet/crc32-messages.jsonl"},
	{"godot/session.pcap", "enet", 24565, 636, ""},
	{"godot/zlib.pcap", "enet(zlib)", 24565, 117, ""},
	{"godot/zstd.pcap", "enet(zstd)", 24565, 124, ""},
	{"variants/godot-3.6.pcapng", "enet(range)", 39170, 7, ""},
	{"purrnet/udp-sample.pcap", "litenetlib", 5000, 9, "purrnet/udp-sample-messages.jsonl"},
	{"unity/basic.pcap", "utp", 7777, 0, "unity/batches.jsonl"},
	{"unity/scenes.pcap", "utp", 7777, 0, "unity/batches.jsonl"},
	{"unity/latest-lossy.pcap", "utp", 7777, 0, "unity/batches.jsonl"},
}

func TestReferenceCaptures(t *testing.T) {
	for _, c := range referenceCaptures {
		t.Run(c.capture, func(t *testing.T) {
			packets := referencePackets(t, "formats/"+c.capture)
			whole := follow(t, c.spec, c.port, packets)
			if c.listing == "" {
				assert.Len(t, whole.events, c.count)
				assert.Empty(t, whole.losses)
			} else {
				assert.Equal(t, listed(t, "formats/"+c.listing, c.capture, c.port), whole.events)
			}

			var doubled []Packet
			for _, p := range packets {
				doubled = append(doubled, p, p)
			}
			if c.spec != "litenetlib" { // whose unreliable packets have no number
				assert.Equal(t, whole.events, follow(t, c.spec, c.port, doubled).events, "every datagram twice")
			}
			twice := follow(t, c.spec, c.port, slices.Concat(packets, packets))
			assert.Equal(t, slices.Concat(whole.messages, whole.messages), twice.messages, "the connection twice")
			for start := 0; start < len(packets); start += 1 + len(packets)/40 {
				assert.Subset(t, whole.messages, follow(t, c.spec, c.port, packets[start:]).messages, "from packet %d", start)
			}
		})
	}
}

func guess(packets []Packet) (Guess, bool) {
	var guesser Guesser
	for _, p := range packets {
		guesser.Packet(&p)
	}
	return guesser.Guess()
}

func TestGuessReferenceCaptures(t *testing.T) {
	for _, c := range referenceCaptures {
		packets := referencePackets(t, "formats/"+c.capture)
		got, _ := guess(packets)
		assert.Equal(t, Guess{c.spec, got.Ports, c.port}, got, c.capture)
		got, _ = guess(packets[len(packets)/3:])
		assert.Equal(t, Guess{c.spec, got.Ports, 0}, got, "%s without its start", c.capture)
		assert.Contains(t, got.Ports, c.port)
	}
	_, ok := guess(referencePackets(t, "captures/forms/pcap-le-micro.pcap"))
	assert.False(t, ok)
}

func TestReferenceVariants(t *testing.T) {
	for _, c := range []struct {
		capture, spec, listing string
		port                   uint16
		wrong                  []string
	}{
		{"litenetlib-2", "litenetlib", "litenetlib", 39150, []string{"litenetlib(crc32c)"}},
		{"litenetlib-crc32c", "litenetlib(crc32c)", "litenetlib", 39150, []string{"litenetlib"}},
		{"enet-csharp", "enet(csharp)", "enet-csharp", 39160, []string{"enet", "enet(range)", "enet(crc32)", "enet(crc64)"}},
	} {
		packets := referencePackets(t, "formats/variants/"+c.capture+".pcapng")
		whole := follow(t, c.spec, c.port, packets)
		var received []string
		for _, message := range whole.messages {
			received = append(received, strings.Fields(message)[2])
		}
		listing := string(referenceFile(t, "formats/variants/"+c.listing+".txt"))
		assert.ElementsMatch(t, strings.Fields(listing), received, c.capture)
		assert.Empty(t, whole.losses, c.capture)
		for start := range packets {
			got := follow(t, c.spec, c.port, packets[start:])
			assert.Subset(t, whole.messages, got.messages, "%s from packet %d", c.capture, start)
			if c.listing == "litenetlib" {
				assert.Empty(t, got.losses, "%s from packet %d", c.capture, start)
				assert.Len(t, got.messages, len(whole.messages)-len(follow(t, c.spec, c.port, packets[:start]).messages))
			}
		}
		for _, spec := range c.wrong {
			got := follow(t, spec, c.port, packets)
			assert.Subset(t, whole.messages, got.messages, "%s as %s", c.capture, spec)
			require.NotEmpty(t, got.losses)
			assert.True(t, strings.HasSuffix(got.losses[0], "try the transport "+c.spec), got.losses[0])
		}
	}
}

func TestGuessOtherReferenceCaptures(t *testing.T) {
	for capture, want := range map[string]string{
		"formats/variants/litenetlib-2.pcapng":      "litenetlib",
		"formats/variants/litenetlib-crc32c.pcapng": "litenetlib(crc32c)",
		"formats/variants/enet-csharp.pcapng":       "enet(csharp)",
		"formats/mirror/session.pcap":               "kcp2k",
		"games/streams/kcp.pcap":                    "kcp",
		"games/streams/raksplit.pcap":               "raknet",
		"games/streams/ws.pcap":                     "websocket",
		"outside/games/gaijin_warthunder.pcap":      "enet",
		"outside/games/kcp.pcap":                    "kcp",
		"outside/games/raknet.pcap":                 "raknet",
		"outside/games/toca-boca.pcap":              "photon",
		"outside/games/epicgames.pcapng":            "",
		"outside/games/tencent_games.pcap":          "",
		"games/ddnet/session.pcapng":                "",
		"games/ddnet/parts/session.pcap":            "",
		"games/minetest/session.pcap":               "",
	} {
		packets := referencePackets(t, capture)
		got, _ := guess(packets)
		assert.Equal(t, want, got.Spec, capture)
		for start := 0; start < len(packets); start += 1 + len(packets)/40 {
			got, _ = guess(packets[start:])
			assert.Contains(t, []string{want, ""}, got.Spec, "%s from packet %d", capture, start)
		}
	}
}

func TestReferenceStreams(t *testing.T) {
	var want [2][]string
	for i, name := range []string{"client", "server"} {
		listing := string(referenceFile(t, "captures/tcp/"+name+".txt"))
		for _, body := range strings.Split(strings.TrimSuffix(listing, "\n"), "\n") {
			want[i] = append(want[i], describe(i == 1, noChannel, body))
		}
	}
	read := func(name string) (messages, losses []string) {
		got := follow(t, "tcp(u16)", 7778, referencePackets(t, "captures/tcp/"+name+".pcap"))
		slices.SortStableFunc(got.messages, func(a, b string) int { return int(a[0]) - int(b[0]) })
		return got.messages, got.losses
	}
	names := []string{"real-split-coalesced", "out-of-order", "ipv6", "retransmitted", "sequence-wrap", "no-handshake"}
	for _, name := range names {
		messages, losses := read(name)
		assert.Equal(t, slices.Concat(want[0], want[1]), messages, name)
		assert.Empty(t, losses, name)
	}
	messages, losses := read("lost-segment")
	assert.Equal(t, slices.Concat(want[0][:5], want[0][6:], want[1]), messages)
	assert.Len(t, losses, 1)
}

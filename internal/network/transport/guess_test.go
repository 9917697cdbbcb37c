package transport

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pktool/pktool/internal/testkit/fixture"
)

func toPort(port uint16, payloads ...[]byte) (packets []Packet) {
	host := netip.MustParseAddr("127.0.0.1")
	for _, payload := range payloads {
		src, dst := netip.AddrPortFrom(host, 40000), netip.AddrPortFrom(host, port)
		packets = append(packets, Packet{Src: src, Dst: dst, Payload: payload})
	}
	return packets
}

const (
	kcpSegment     = "00000000 51 00 0010 0f000000 00000000 00000000 01000000 01"
	liteRequest    = "0d000000 0100000000000000 00000000 10 02001388 7f000001 0000000000000000"
	upgradeRequest = "GET /game HTTP/1.1\r\nHost: a\r\nupgrade:  WebSocket\r\n\r\n"
)

var firstPackets = []struct {
	spec, packet string
	handshake    bool
}{
	{"enet", enetConnectStep("44c26f5d")[2:], true},
	{"enet(csharp)", "4" + enetConnectStep("44c26f5d")[3:], true},
	{"enet(range)", "c00088008b7390abd45c3a4454d3", false},
	{"utp", "55545001017dd336700b611b4d", true},
	{"litenetlib", "05" + liteRequest, true},
	{"litenetlib", "06" + liteRequest, true},
	{"litenetlib(crc32c)", "02000002010000000000000000 dd8281ba", false},
	{"kcp", kcpSegment + kcpSegment, false},
	{"kcp2k", "01 00000000" + kcpSegment, true},
	{"kcp2k", "01 12345678" + kcpSegment, false},
	{"raknet", "05 00ffff00fefefefefdfdfdfd12345678 0b 0000", true},
	{"raknet", "84 000000 60 0010 000000 000000 00 86aa 00 0008 86", false},
	{"raknet", "c0 0002 01 000000 00 020000 040000", false},
	{"photon", "ffff 00 01 00000001 11223344 02 ff 01 04 0000002c 00000001" + strings.Repeat("00", 32), true},
	{"photon", "0001 cc 01 00000001 11223344 55667788 06 00 01 04 0000000d 00000001 f3", false},
}

func TestPacketsShowTheTransportAndAHandshakeTheServer(t *testing.T) {
	for _, c := range firstPackets {
		packets, want := toPort(50000, fixture.Unhex(t, c.packet)), Guess{c.spec, [2]uint16{40000, 50000}, 50000}
		if !c.handshake {
			packets, want.Server = slices.Repeat(packets, 2), 0
		}
		got, _ := guess(packets)
		assert.Equal(t, want, got)
	}
}

func TestWebSocketIsKnownByEitherHalfOfItsUpgrade(t *testing.T) {
	for first, want := range map[string]Guess{
		upgradeRequest: {"websocket", [2]uint16{40000, 50000}, 50000},
		"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\r\n": {"websocket", [2]uint16{40000, 50000}, 40000},
		"HTTP/1.1 101 Switching Protocols\r\nUpgrade: h2c\r\n\r\n":       {},
		"GET / HTTP/1.1\r\nHost: a\r\n\r\nUpgrade: websocket\r\n":        {},
	} {
		packets := toPort(50000, []byte(first), []byte{0x82, 0}, []byte{0x82, 0})
		for i := range packets {
			packets[i].Stream = true
		}
		got, _ := guess(packets)
		assert.Equal(t, want, got, first)
	}
}

func TestAGamesOwnPacketsLookLikeNoTransport(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for kind := range 256 {
		var payloads [][]byte
		for range 100 {
			payloads = append(payloads, append([]byte{byte(kind)}, randomBatch(random)[8:]...))
		}
		got, ok := guess(toPort(7777, payloads...))
		assert.False(t, ok, "packets that start with %d look like %s", kind, got.Spec)
	}
}

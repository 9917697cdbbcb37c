package transport

import (
	"math/rand/v2"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pktool/pktool/internal/fixture"
)

func toPort(port uint16, payloads ...[]byte) (packets []Packet) {
	host := netip.MustParseAddr("127.0.0.1")
	for _, payload := range payloads {
		packets = append(packets, Packet{Src: netip.AddrPortFrom(host, 40000), Dst: netip.AddrPortFrom(host, port), Payload: payload})
	}
	return packets
}

func TestAHandshakeShowsTheTransportAndTheServer(t *testing.T) {
	for spec, first := range map[string]string{
		"enet":       enetConnectStep("44c26f5d")[2:],
		"utp":        "55545001017dd336700b611b4d",
		"litenetlib": "05 0d000000 0100000000000000 00000000 10 02001388 7f000001 0000000000000000",
	} {
		got, _ := guess(toPort(50000, fixture.Unhex(t, first)))
		assert.Equal(t, Guess{spec, [2]uint16{40000, 50000}, 50000}, got)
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

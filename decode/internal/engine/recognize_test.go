package engine_test

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/decode/internal/engine"
	"github.com/pktool/pktool/internal/network/transport"
)

func sampleOf(t *testing.T, name string, firstFrame int) *engine.Sampler {
	file, err := os.Open("../../../captures/samples/" + name)
	require.NoError(t, err)
	defer file.Close()
	reader, err := captures.NewReader(file)
	require.NoError(t, err)
	sampler := new(engine.Sampler)
	for p := new(captures.Packet); reader.Next(p) == nil; {
		if p.Frame >= firstFrame {
			sampler.Packet(&transport.Packet{Time: p.Time, Src: p.Src, Dst: p.Dst, Payload: p.Payload, Missing: p.Missing})
		}
	}
	return sampler
}

func recognize(s *engine.Sampler, spec string, port uint16) string {
	library, defines := s.Recognize(spec, port)
	return strings.Join(append([]string{library}, defines...), " ")
}

func TestEnginesAreRecognizedWithOrWithoutTheHandshake(t *testing.T) {
	for _, firstFrame := range []int{1, 50} {
		assert.Equal(t, "godot", recognize(sampleOf(t, "godot.pcap", firstFrame), "enet(zlib)", 24565))
		assert.Equal(t, "unity", recognize(sampleOf(t, "unity.pcap", firstFrame), "utp", 7777))
		assert.Empty(t, recognize(sampleOf(t, "unity.pcap", firstFrame), "utp", 53))
		assert.Empty(t, recognize(sampleOf(t, "demo.pcapng", firstFrame), "", 7777))
	}
}

func TestAnotherGameOverENetIsNotGodot(t *testing.T) {
	var sampler engine.Sampler
	for sequence := range byte(10) {
		sampler.Packet(&transport.Packet{
			Src: netip.MustParseAddrPort("127.0.0.1:50000"), Dst: netip.MustParseAddrPort("127.0.0.1:17091"),
			Payload: append([]byte{0x80, 0, 0, 0, 0x86, 1, 0, sequence, 0, 16}, "move north by 12"...),
		})
	}
	assert.Empty(t, recognize(&sampler, "enet", 17091))
}

func TestPurrNetIsRecognizedWithItsTypeIDs(t *testing.T) {
	for _, firstFrame := range []int{1, 3} {
		got := recognize(sampleOf(t, "purrnet.pcap", firstFrame), "litenetlib", 5000)
		assert.Equal(t, "purrnet purrnet.RPCBatchId=200 purrnet.RPCPacketId=201", got)
	}
}

func datagrams(payloads ...[]byte) *engine.Sampler {
	sampler := new(engine.Sampler)
	for _, payload := range payloads {
		src, dst := netip.MustParseAddrPort("127.0.0.1:50000"), netip.MustParseAddrPort("127.0.0.1:7777")
		sampler.Packet(&transport.Packet{Src: src, Dst: dst, Payload: payload})
	}
	return sampler
}

func TestUnrealIsRecognizedWithItsLayout(t *testing.T) {
	for packet, want := range map[string]string{
		"6080101002000000100007fc17800104307500000903": "unreal",
		"090c1002420000000002e080ff02308000a60e002061": "unreal unreal.HandshakeVersion=3",
	} {
		payload, err := hex.DecodeString(packet)
		require.NoError(t, err)
		assert.Equal(t, want, recognize(datagrams(payload), "", 7777))
	}
}

// unrealHandshake writes a packet of a version of the handshake, 0 or later, after some magic bits.
func unrealHandshake(magicBits, version int, kind, cookie uint64) []byte {
	var packet []byte
	size := 0
	put := func(value uint64, width int) {
		for i := range width {
			if size%8 == 0 {
				packet = append(packet, 0)
			}
			packet[size/8] |= byte(value>>i&1) << (size % 8)
			size++
		}
	}
	put(0x9e3779b5, magicBits)
	if version >= 3 {
		put(4, 5)
	}
	put(1, 2)
	if version > 0 {
		put(1|uint64(version)<<8|kind<<16|1<<24, 32)
	}
	if version >= 2 {
		put(0x12345678, 32)
	}
	if version >= 4 {
		put(0, 16)
	}
	put(0, 65)
	put(cookie, 160)
	put(1, 1)
	return packet
}

func TestUnrealsHandshakeGivesItsMagicBits(t *testing.T) {
	client, server := netip.MustParseAddrPort("127.0.0.1:50000"), netip.MustParseAddrPort("127.0.0.1:7777")
	random := rand.NewChaCha8([32]byte{2})
	// What follows the handshake is encrypted.
	connection := func(magicBits, version int, returned uint64) *engine.Sampler {
		sampler := datagrams(unrealHandshake(magicBits, version, 0, 0))
		sampler.Packet(&transport.Packet{Src: server, Dst: client, Payload: unrealHandshake(magicBits, version, 1, 77)})
		sampler.Packet(&transport.Packet{Src: client, Dst: server, Payload: unrealHandshake(magicBits, version, 2, returned)})
		for range 10 {
			payload := make([]byte, 40)
			_, _ = random.Read(payload)
			sampler.Packet(&transport.Packet{Src: client, Dst: server, Payload: payload})
		}
		return sampler
	}
	const second, third = " unreal.HandshakeVersion=2", " unreal.HandshakeVersion=3"
	for version, define := range []string{"", second, second, third, third} {
		assert.Equal(t, "unreal"+define, recognize(connection(0, version, 77), "", 7777))
		for _, magicBits := range []int{1, 4, 5, 13, 32} {
			want := fmt.Sprintf("unreal unreal.MagicBits=%d%s", magicBits, define)
			assert.Equal(t, want, recognize(connection(magicBits, version, 77), "", 7777))
		}
		assert.Empty(t, recognize(connection(4, version, 78), "", 7777), "another cookie")
	}
}

func TestNoiseIsNoEngine(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	var noise [][]byte
	var log engine.LogSampler
	for size := range 60 {
		payload := make([]byte, 8+size)
		_, _ = random.Read(payload)
		log.Message(payload)
		noise = append(noise, append(payload, 3)) // Unreal's terminators
	}
	assert.Empty(t, recognize(datagrams(noise...), "", 7777))
	assert.Empty(t, recognize(datagrams(noise...), "litenetlib", 7777))
	assert.Empty(t, log.Recognize())
}

func TestEachReplecsPacketIsRecognized(t *testing.T) {
	text, err := os.ReadFile("../../../schema/lib/replecs/testdata/packets.jsonl")
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		_, rest, _ := strings.Cut(line, `"payload":"`)
		payload, err := hex.DecodeString(rest[:strings.IndexByte(rest, '"')])
		require.NoError(t, err)
		var log engine.LogSampler
		log.Message(payload)
		assert.Equal(t, "replecs", log.Recognize(), line)
	}
}

package engine_test

import (
	"net/netip"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/decode/internal/engine"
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
			sampler.Packet(p)
		}
	}
	return sampler
}

func TestEnginesAreRecognizedWithOrWithoutTheHandshake(t *testing.T) {
	for _, firstFrame := range []int{1, 50} {
		assert.Equal(t, "godot", sampleOf(t, "godot.pcap", firstFrame).Recognize("enet(zlib)", 24565))
		assert.Equal(t, "unity", sampleOf(t, "unity.pcap", firstFrame).Recognize("utp", 7777))
		assert.Empty(t, sampleOf(t, "unity.pcap", firstFrame).Recognize("utp", 53))
		assert.Empty(t, sampleOf(t, "demo.pcapng", firstFrame).Recognize("", 7777))
	}
}

func TestAnotherGameOverENetIsNotGodot(t *testing.T) {
	var sampler engine.Sampler
	for sequence := range byte(10) {
		sampler.Packet(&captures.Packet{
			Src: netip.MustParseAddrPort("127.0.0.1:50000"), Dst: netip.MustParseAddrPort("127.0.0.1:17091"),
			Payload: append([]byte{0x80, 0, 0, 0, 0x86, 1, 0, sequence, 0, 16}, "move north by 12"...),
		})
	}
	assert.Empty(t, sampler.Recognize("enet", 17091))
}

package decode_test

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema"
)

// BenchmarkTransports reads one capture of reliable ENet datagrams with the reader in Go, and with a schema that says the same.
func BenchmarkTransports(b *testing.B) {
	const packets, source = 100_000, `bits msb
protocol { port 7777; root bytes(...) }
struct Datagram { peer u16; time u16; commands [...]Command }
struct Command { kind u8; channel u8; seq u16; data bytes(u16) @deliver(channel: channel, order: seq) }`
	var capture bytes.Buffer
	writer := captures.NewWriter(&capture)
	packet := captures.Packet{
		Src: netip.MustParseAddrPort("127.0.0.1:50000"), Dst: netip.MustParseAddrPort("127.0.0.1:7777"),
		Payload: append([]byte{0x80, 0, 0, 0, 0x86, 0, 0, 0, 0, 100}, make([]byte, 100)...),
	}
	for n := range packets {
		binary.BigEndian.PutUint16(packet.Payload[6:], uint16(n))
		require.NoError(b, writer.Write(&packet))
	}
	require.NoError(b, writer.Flush())
	for _, spec := range []string{"enet", "Datagram"} {
		b.Run(spec, func(b *testing.B) {
			loaded, err := schema.Parse("game.pks", source, schema.Options{Transport: spec})
			require.NoError(b, err)
			for b.Loop() {
				inputs := []decode.Input{{Name: "-", Reader: bytes.NewReader(capture.Bytes())}}
				pipeline, err := decode.Open(inputs, decode.Options{Schema: loaded})
				require.NoError(b, err)
				require.NoError(b, pipeline.Messages(func(*decode.Message) error { return nil }))
				require.Equal(b, packets, pipeline.Source().Summary().Messages)
			}
			b.ReportMetric(packets*float64(b.N)/b.Elapsed().Seconds(), "packets/s")
		})
	}
}

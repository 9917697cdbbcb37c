package output

import (
	"bytes"
	"io"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pktool/pktool/captures/samples"
	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
)

func printed(t *testing.T, schemaText, hex string, options Options) string {
	t.Helper()
	loaded, err := schema.Parse("game.pks", schemaText, schema.Options{Root: "M"})
	require.NoError(t, err)
	pipeline, err := decode.Open([]decode.Input{{Name: "a.hex", Reader: strings.NewReader(hex)}}, decode.Options{Schema: loaded})
	require.NoError(t, err)
	var out strings.Builder
	_, err = Print(&out, pipeline, options)
	require.NoError(t, err)
	return out.String()
}

func TestTheEnvelopeAgreesWithTheStandardLibrary(t *testing.T) {
	var e envelope
	rapid.Check(t, func(t *rapid.T) {
		second := rapid.OneOf(rapid.Int64Range(0, 2), rapid.Int64Range(-1e10, 1e11)).Draw(t, "second")
		digits := rapid.Int64Range(0, 999).Draw(t, "digits")
		when := time.Unix(second, digits*rapid.SampledFrom([]int64{1, 1e3, 1e6}).Draw(t, "unit"))
		require.Equal(t, when.UTC().Format(time.RFC3339Nano), string(e.appendTime(nil, when)))
		ip := netip.AddrFrom4([4]byte{rapid.Byte().Draw(t, "network"), 0, 0, 1})
		address := netip.AddrPortFrom(ip, rapid.Uint16().Draw(t, "port"))
		require.Equal(t, address.String(), string(e.address(address)))
	})
}

func TestPacketTextNeverReachesTheTerminalRaw(t *testing.T) {
	for _, format := range []Format{Tree, Line, JSONL} {
		text := printed(t, "struct M { s string(...) }", "1b5b324a c29b e280ae 0d", Options{Format: format, Payload: true})
		require.Contains(t, text, `"\u001b[2J\u009b\u202e\r"`)
		require.False(t, strings.ContainsAny(text, "\x1b\u009b\u202e\r"), text)
	}
}

func TestColour(t *testing.T) {
	got := printed(t, "struct M { n u8 }", "07", Options{Format: Line, Colour: true})
	require.Equal(t, "\x1b[1mframe 1  M  1 byte\x1b[0m  \x1b[34mn\x1b[0m=\x1b[36m7\x1b[0m\n", got)
}

func TestTheTreeShowsPartsAndDecompressedOffsets(t *testing.T) {
	require.Equal(t, `frame 1  M  4 bytes
    bit  width
      0      1  a = null
      0      1    (present) = false
      1      7  (align) = 0
      8     24  b
      8      8    (length) = 2
     16     16    (compressed) = hex"1007"
     *0      8    n = 7

`, printed(t, "struct N { n u8 }\nstruct M { a optional<u8>; align; b lz4<N>(u8) }", "00 02 1007", Options{Format: Tree}))
}

// largestWrite counts what is written, and the largest piece.
type largestWrite struct{ total, largest int }

func (w *largestWrite) Write(p []byte) (int, error) {
	w.total, w.largest = w.total+len(p), max(w.largest, len(p))
	return len(p), nil
}

func TestALargeMessageIsPrintedInPieces(t *testing.T) {
	pipeline, err := decode.Open([]decode.Input{{Name: "a.bin", Reader: bytes.NewReader(make([]byte, 8<<20))}}, decode.Options{})
	require.NoError(t, err)
	var w largestWrite
	_, err = Print(&w, pipeline, Options{Format: Hex})
	require.NoError(t, err)
	require.Equal(t, 16<<20+1, w.total)
	require.LessOrEqual(t, w.largest, 3*fullSize)
}

func TestALargeValueHasTheSameJSONAsASmallOne(t *testing.T) {
	loaded, err := schema.Parse("game.pks", `
		union U u8 { none; some [2]u8 }
		struct M { u [2]U; _ u8; text string(100001); bad string(70000); raw bytes(70000); bits bitstring(559999); empty [0]u8 }`,
		schema.Options{Root: "M"})
	require.NoError(t, err)
	payload := "\x00\x01\x02\x03\x04" + "\x1b" + strings.Repeat("é\"x", 25000) + strings.Repeat("\xff", 3*70000)
	var value codec.Value
	require.Nil(t, loaded.Codec.NewDecoder(codec.Limits{}).Decode(&value, loaded.Protocol.Server, []byte(payload), nil))
	p := printer{}
	p.spillingValue(value.Root())
	require.Equal(t, value.Root().String(), string(p.buffer))
}

func BenchmarkDemo(b *testing.B) {
	loaded, err := schema.Parse("demo.pks", samples.DemoSchema, schema.Options{})
	require.NoError(b, err)
	run := func(w io.Writer, input string, options decode.Options, format Format) {
		pipeline, err := decode.Open([]decode.Input{{Name: "demo", Reader: strings.NewReader(input)}}, options)
		require.NoError(b, err)
		_, err = Print(w, pipeline, Options{Format: format})
		require.NoError(b, err)
	}
	capture := strings.Repeat(samples.DemoCapture, 50)
	for _, format := range []Format{Count, JSONL, Line, Tree} {
		b.Run(string(format), func(b *testing.B) {
			for b.Loop() {
				run(io.Discard, capture, decode.Options{Schema: loaded}, format)
			}
		})
	}
	b.Run("encode", func(b *testing.B) {
		var records strings.Builder
		run(&records, capture, decode.Options{Schema: loaded}, JSONL)
		for b.Loop() {
			run(io.Discard, records.String(), decode.Options{Schema: loaded, Encode: true}, Hex)
		}
	})
}

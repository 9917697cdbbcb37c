package output

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/testkit/fixture"
	"github.com/pktool/pktool/schema"
)

var frameKey = regexp.MustCompile(`(?m)^\{"frame":\d+,`)

// recordsOf decodes a capture that must have no problem, and leaves out the frame numbers.
func recordsOf(t *testing.T, s *schema.Schema, capture []byte) string {
	t.Helper()
	source := decode.SourceOptions{Problem: func(p decode.Problem) { t.Error(p) }}
	inputs := []decode.Input{{Name: "a", Reader: bytes.NewReader(capture)}}
	pipeline, err := decode.Open(inputs, decode.Options{Schema: s, Source: source})
	require.NoError(t, err)
	var out strings.Builder
	_, err = Print(&out, pipeline, Options{Format: JSONL})
	require.NoError(t, err)
	return frameKey.ReplaceAllString(out.String(), "{")
}

func captureOf(t *testing.T, s *schema.Schema, records string) (capture []byte, refusals []string) {
	t.Helper()
	inputs := []decode.Input{{Name: "a", Reader: strings.NewReader(records)}}
	pipeline, err := decode.Open(inputs, decode.Options{Schema: s, Encode: true})
	require.NoError(t, err)
	var out bytes.Buffer
	_, err = WriteConnections(&out, pipeline, func(f decode.Failure) { refusals = append(refusals, f.Err.Message) })
	require.NoError(t, err)
	return out.Bytes(), refusals
}

func parsed(t *testing.T, source, transport string) *schema.Schema {
	s, err := schema.Parse("game.pks", source, schema.Options{Transport: transport})
	require.NoError(t, err)
	return s
}

func requireRewritten(t *testing.T, s *schema.Schema, path string) {
	original, err := os.ReadFile(path)
	require.NoError(t, err)
	records := recordsOf(t, s, original)
	require.NotEmpty(t, records, path)
	capture, refusals := captureOf(t, s, records)
	require.Empty(t, refusals, path)
	require.Equal(t, records, recordsOf(t, s, capture), path)
}

func TestTheEnginesSamplesAreWrittenAgain(t *testing.T) {
	const samples = "../../captures/samples/"
	for capture, name := range map[string]string{
		"godot.pcap": "godot", "godot4.pcap": samples + "godot4.pks", "mirror.pcap": samples + "mirror.pks",
		"purrnet.pcap": samples + "purrnet.pks", "unity.pcap": "unity",
	} {
		s, err := schema.Load(name, schema.Options{})
		require.NoError(t, err)
		requireRewritten(t, s, samples+capture)
	}
}

func TestReferenceCapturesAreWrittenAgain(t *testing.T) {
	for name, transport := range map[string]string{
		"enet/plain.pcap": "enet", "enet/crc32.pcap": "enet(crc32)",
		"godot/session.pcap": "enet", "godot/zstd.pcap": "enet(zstd)",
		"godot4/session.pcap": "enet", "variants/enet-csharp.pcapng": "enet(csharp)", "mirror/session.pcap": "kcp2k",
		"purrnet/udp-sample.pcap": "litenetlib", "variants/litenetlib-crc32c.pcapng": "litenetlib(crc32c)",
		"unity/latest-lossy.pcap": "utp",
	} {
		requireRewritten(t, parsed(t, "", transport), fixture.Reference(t, "formats", filepath.FromSlash(name)))
	}
}

// record is a line as decode prints it without a schema. The keys go after "from".
func record(second, clientPort int, from, keys, payload string) string {
	src, dst := fmt.Sprintf("[2001:db8::2]:%d", clientPort), "[2001:db8::1]:7777"
	if from == "server" {
		src, dst = dst, src
	}
	return fmt.Sprintf(`{"time":"2026-01-01T00:%02d:00Z","src":%q,"dst":%q,"from":%q,%s"size":%d,"payload":%q}`+"\n",
		second, src, dst, from, keys, len(payload)/2, payload)
}

func TestConnectionsKeepTheirEnvelopes(t *testing.T) {
	for _, c := range []struct {
		transport, usual, other, arguments string
		largest                            int
	}{
		{"enet(crc32)", `"channel":9,`, `"channel":0,"delivery":"unsequenced",`, `"arguments":[42],`, 2 << 20},
		{"litenetlib", `"channel":2,`, `"delivery":"unreliable",`, "", 2 << 20},
		{"utp", `"channel":3,`, `"channel":2,"delivery":"unreliable",`, "", 2 << 20},
		{"kcp2k", `"channel":0,`, `"channel":1,"delivery":"unreliable",`, "", 297_433},
		{"tcp(u32)", "", "", "", 2 << 20},
		{"tcp", "", "", "", 65_495},
	} {
		records := record(1, 50000, "server", c.usual+c.arguments, "01") +
			record(2, 50001, "client", c.other+`"reconnects":2,`, "02") +
			record(30, 50000, "client", c.other+c.arguments, "03") +
			record(4, 50000, "client", c.usual+c.arguments, strings.Repeat("04", c.largest)) +
			record(4, 50000, "client", c.usual+`"reconnects":1,`, "05") +
			record(5, 50001, "server", c.usual+`"reconnects":2,`, "06") +
			record(5, 50000, "server", c.usual+`"reconnects":1,`, "07")
		s := parsed(t, "", c.transport)
		capture, refusals := captureOf(t, s, records)
		require.Empty(t, refusals, c.transport)
		require.True(t, records == recordsOf(t, s, capture), c.transport)
	}
}

func TestConnectDataThatWasNotCapturedIsNotMadeUp(t *testing.T) {
	s := parsed(t, "protocol { root M }\nstruct M { n u8; let known bool = present($connect) }", "enet")
	for keys, want := range map[string]string{"": `"known":false`, `"arguments":[0],`: `"known":true`} {
		capture, _ := captureOf(t, s, record(1, 50000, "client", keys, "01"))
		assert.Contains(t, recordsOf(t, s, capture), want)
	}
}

func TestWhatAConnectionCannotCarryIsRefusedAndTheRestWritten(t *testing.T) {
	const frames = "protocol { root F }\nstruct F { n u8; body bytes(n) }"
	byClient := func(keys, payload string) string { return record(1, 50000, "client", keys, payload) }
	for _, c := range []struct{ transport, bad, want string }{
		{"stream(F)", byClient("", "05aa"), "would not read this message back: the stream ends after 2 bytes of a frame"},
		{"stream(F)", byClient("", "01aa01bb"), "would read this message back as 2 messages"},
		{"tcp", byClient("", ""), "back as 0 messages"},
		{"tcp", byClient("", strings.Repeat("00", 65_496)), "back as 2 messages"},
		{"tcp(u8)", byClient("", strings.Repeat("00", 256)), "the length prefix"},
		{"enet", byClient(`"channel":255,`, "01"), "no channel 255"},
		{"enet", byClient(`"arguments":[7],`, "01"), "the first of its connection had"},
		{"enet", byClient(`"reconnects":1,"arguments":["x"],`, "01"), "one number of 32 bits"},
		{"enet", byClient(`"reconnects":2000000000,`, "01"), "at most 1000"},
		{"enet", byClient(`"missing":1,`, "01"), "lacks the end of this message"},
		{"enet", strings.Replace(byClient("", "01"), "2026", "1960", 1), "outside the years"},
		{"enet", strings.Replace(byClient("", "01"), `"client"`, `"server"`, 1), "is the server of its connection"},
		{"enet", strings.Replace(byClient("", "01"), "2]:50000", "1]:7777", 1), "to itself"},
		{"kcp2k", byClient("", ""), "no empty messages"},
	} {
		s := parsed(t, frames, c.transport)
		capture, refusals := captureOf(t, s, byClient("", "01aa")+c.bad+byClient("", "01bb"))
		require.Len(t, refusals, 1, c.want)
		assert.Contains(t, refusals[0], c.want)
		assert.Equal(t, 2, strings.Count(recordsOf(t, s, capture), `"size":2,`), c.want)
	}
}

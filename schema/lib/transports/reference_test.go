package transports_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/decode"
)

func reference(t *testing.T, name string) string {
	folder := os.Getenv("PKTOOL_REFERENCE")
	if folder == "" {
		t.Skip("PKTOOL_REFERENCE is not set")
	}
	return filepath.Join(folder, name)
}

// eachMessage reads a capture that must have no damage.
func eachMessage(t *testing.T, transport, path string, yield func(*decode.Message)) {
	pipeline, err := decode.Open([]decode.Input{{Name: path}}, decode.Options{
		Schema: load(t, transport), Source: decode.SourceOptions{Problem: func(p decode.Problem) { t.Error(p) }},
	})
	require.NoError(t, err)
	require.NoError(t, pipeline.Messages(func(m *decode.Message) error { yield(m); return nil }))
}

// mirrorSize reads the size before a message in a batch.
func mirrorSize(data []byte) (size int, rest []byte) {
	first := int(data[0])
	switch {
	case first <= 240:
		return first, data[1:]
	case first <= 248:
		return 240 + 256*(first-241) + int(data[1]), data[2:]
	}
	return 2288 + int(be.Uint16(data[1:])), data[3:]
}

func TestMirrorSessionIsWhatMirrorLogged(t *testing.T) {
	type message struct {
		Frame, Channel int
		Port           uint16  `json:"src_port"`
		Time           float64 `json:"batch_time"`
		Hex            string
	}
	log, err := os.ReadFile(reference(t, "formats/mirror/session.jsonl"))
	require.NoError(t, err)
	var want, got []message
	for line := range bytes.Lines(log) {
		var m message
		require.NoError(t, json.Unmarshal(line, &m))
		want = append(want, m)
	}
	eachMessage(t, "kcp2k", reference(t, "formats/mirror/session.pcap"), func(m *decode.Message) {
		for batch := m.Payload[8:]; len(batch) > 0; {
			size, rest := mirrorSize(batch)
			got = append(got, message{m.Frame, m.Channel, m.Src.Port(), math.Float64frombits(le.Uint64(m.Payload)),
				hex.EncodeToString(rest[:size])})
			batch = rest[size:]
		}
	})
	require.Len(t, got, 959)
	require.Equal(t, want, got)
}

func TestRakNetAgreesWithTshark(t *testing.T) {
	path := reference(t, "outside/games/raknet.pcap")
	if _, err := exec.LookPath("tshark"); err != nil {
		t.Skip("this needs tshark")
	}
	// The later frames are strays on other ports, which tshark does not take for RakNet without their handshakes.
	const lastFrame = 45
	dissected, err := exec.Command("tshark", "-r", path, "-c", fmt.Sprint(lastFrame), "-T", "json", "-x").Output()
	require.NoError(t, err)
	field := regexp.MustCompile(`"frame\.number": "(\d+)"|"raknet\.system\.message_raw": \[\s*"(\w+)"`)
	var want, got []string
	frame := ""
	for _, match := range field.FindAllStringSubmatch(string(dissected), -1) {
		if match[1] != "" {
			frame = match[1]
		} else {
			want = append(want, frame+" "+match[2])
		}
	}
	eachMessage(t, "raknet", path, func(m *decode.Message) {
		if m.Frame <= lastFrame {
			got = append(got, fmt.Sprintf("%d %x", m.Frame, m.Payload))
		}
	})
	require.Len(t, got, 27)
	require.Equal(t, want, got)
}

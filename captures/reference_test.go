package captures

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/fixture"
)

// reference returns the paths that match pattern in the reference data, or skips the test.
func reference(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(fixture.Reference(t, pattern))
	require.NoError(t, err)
	require.NotEmpty(t, paths, pattern)
	return paths
}

func load(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func referenceLines(t *testing.T, name string) []string {
	t.Helper()
	return strings.Fields(string(load(t, reference(t, name)[0])))
}

func wholeDatagrams(c contents) (payloads []string) {
	for _, p := range c.packets {
		if p.Protocol == UDP && p.Missing == 0 {
			payloads = append(payloads, hex.EncodeToString(p.Payload))
		}
	}
	return payloads
}

func TestReferenceForms(t *testing.T) {
	want := referenceLines(t, "captures/forms/payloads.txt")
	paths := reference(t, "captures/forms/*.pcap*")
	require.Len(t, paths, 55)
	for _, path := range paths {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			got := read(t, load(t, path))
			assert.Empty(t, got.damage)
			require.Equal(t, want, wholeDatagrams(got))
			for i, p := range slices.DeleteFunc(got.packets, func(p Packet) bool { return p.Protocol == TCP }) {
				assert.Equal(t, i%3 == 1 && i < 20, p.Src.Port() == 7777, "sender of payload %d", i+1)
				if !strings.HasPrefix(name, "real-") && name != "pcapng-simple-blocks.pcapng" {
					assert.Equal(t, time.Unix(1700000000, int64(i)*125e6).UTC(), p.Time, "time of payload %d", i+1)
				}
			}
		})
	}
}

func TestReferenceDamage(t *testing.T) {
	payloads := referenceLines(t, "captures/forms/payloads.txt")
	first8, allBut9 := payloads[:8], slices.Delete(slices.Clone(payloads), 8, 9)
	for name, want := range map[string]struct {
		payloads []string
		reports  int
		message  string
	}{
		"cut-in-data.pcap":             {first8, 1, "frame 9: the capture is cut short"},
		"cut-in-record-header.pcap":    {first8, 1, "frame 9: the capture is cut short"},
		"cut-after-record-header.pcap": {first8, 1, "frame 9: the capture is cut short"},
		"cut-in-block.pcapng":          {first8, 1, "frame 9: the capture is cut short"},
		"cut.pcap.gz":                  {first8, 1, "frame 9: the capture is cut short"},
		"bad-record-length.pcap":       {first8, 1, "over the limit of 16 MiB"},
		"bad-record-length.pcapng":     {first8, 1, "over the limit of 16 MiB"},
		"bad-interface-id.pcapng":      {allBut9, 1, "frame 9: it names interface 7"},
		"snaplen-96.pcap": {
			slices.Concat(payloads[:7], []string{payloads[9], payloads[13], payloads[18]}, payloads[20:]), 0, "",
		},
		"snaplen-38.pcap":            {nil, 22, "inside its UDP header"},
		"missing-fragment.pcap":      {allBut9, 1, "frame 9: a datagram from 192.0.2.20 to 192.0.2.10 is lost"},
		"bad-time-resolution.pcapng": {payloads[:2], 1, "if_tsresol = 64"},
		"unknown-link-type.pcap":     {nil, 1, "link type 147 is not supported"},
		"header-only.pcap":           {},
		"header-only.pcapng":         {},
		"empty.pcap":                 {},
		"cut-in-file-header.pcap":    {nil, 1, "cut short in the file header"},
	} {
		t.Run(name, func(t *testing.T) {
			got := read(t, load(t, reference(t, "captures/damaged/"+name)[0]))
			assert.Equal(t, want.payloads, wholeDatagrams(got))
			assert.Len(t, got.damage, want.reports)
			for _, d := range got.damage {
				assert.ErrorContains(t, d, want.message)
			}
		})
	}
	_, err := NewReader(bytes.NewReader(load(t, reference(t, "captures/damaged/not-a-capture.pcap")[0])))
	assert.ErrorIs(t, err, ErrNotCapture)
}

func TestReferenceTCP(t *testing.T) {
	stream := func(name string) (all []byte) {
		for _, line := range referenceLines(t, "captures/tcp/"+name) {
			body, err := hex.DecodeString(line)
			require.NoError(t, err)
			all = append(binary.LittleEndian.AppendUint16(all, uint16(len(body))), body...)
		}
		return all
	}
	for _, path := range reference(t, "captures/tcp/*.pcap") {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			want := map[uint16][]byte{50000: stream("client.txt"), 7778: stream("server.txt")}
			if name == "lost-segment.pcap" {
				copy(want[50000][1800:3200], bytes.Repeat([]byte("?"), 1400))
			}
			got, marks := map[uint16][]byte{}, 0
			c := read(t, load(t, path))
			for _, p := range c.packets {
				got[p.Src.Port()] = slices.Concat(got[p.Src.Port()], bytes.Repeat([]byte("?"), p.Missing), p.Payload)
				if p.Opens || p.Closes {
					marks++
				}
			}
			assert.Empty(t, c.damage)
			assert.Equal(t, want, got)
			assert.Equal(t, name != "no-handshake.pcap", marks == 4, "%d opens and closes", marks)
		})
	}
}

// The table rows of SOURCES.md hold tshark's counts: frames first and UDP datagrams last.
func TestReferenceCountsOfPublicCaptures(t *testing.T) {
	sources := string(load(t, reference(t, "outside/captures/SOURCES.md")[0]))
	rows := regexp.MustCompile(`(?m)^\| (\S+\.pcap\S*) \| (\d+) \|(?: \d+ \|)? (\d+) \|`).FindAllStringSubmatch(sources, -1)
	require.Len(t, rows, 39)
	for _, row := range rows {
		pattern := "outside/captures/*/"
		if strings.HasSuffix(row[1], ".pcapng") && strings.HasPrefix(row[1], "test") {
			pattern += "?e/"
		}
		for _, path := range reference(t, pattern+row[1]) {
			got := read(t, load(t, path))
			assert.Equal(t, row[2:], []string{strconv.Itoa(got.census.Frames), strconv.Itoa(got.census.UDP)}, path)
		}
	}
}

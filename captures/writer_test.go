package captures

import (
	"bytes"
	"encoding/hex"
	"io"
	"net/netip"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func write(t *testing.T, packets ...Packet) []byte {
	t.Helper()
	var file bytes.Buffer
	w := NewWriter(&file)
	for _, p := range packets {
		require.NoError(t, w.Write(&p))
	}
	require.NoError(t, w.Flush())
	return file.Bytes()
}

func wholePackets() []Packet {
	return []Packet{
		{Time: epoch.Add(1), Src: client, Dst: server, Payload: []byte("x")},
		{Time: epoch.Add(2), Src: server6, Dst: client6, Payload: []byte("odd")},
		{Time: epoch.Add(3), Src: client, Dst: server, Payload: []byte{}},
		{Time: epoch.Add(4), Src: client, Dst: server, Payload: zeros(65507)},
		{Time: epoch.Add(5), Src: client6, Dst: server6, Payload: zeros(65527)},
		{Time: epoch.Add(6), Src: client, Dst: server, Payload: []byte{0x9a, 0x09}}, // sums to 0
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	want := append(wholePackets(), Packet{Time: epoch, Src: client, Dst: server, Payload: []byte("cut"), Missing: 2})
	got := read(t, write(t, want...))
	for i := range got.packets {
		got.packets[i].Frame, got.packets[i].Overhead, got.packets[i].FileOffset = 0, 0, 0
	}
	assert.Equal(t, want, got.packets)
	assert.Empty(t, got.damage)
	assert.Empty(t, read(t, write(t)).damage)
}

func TestAChecksumOfZeroIsWrittenAsAllOnes(t *testing.T) {
	assert.Contains(t, hex.EncodeToString(write(t, wholePackets()[5])), "c3501e61000affff9a09")
}

func TestTsharkFindsNothingWrong(t *testing.T) {
	if _, err := exec.LookPath("tshark"); err != nil {
		t.Skip("tshark is not installed")
	}
	tshark := exec.Command("tshark", "-n", "-r", "-",
		"-o", "ip.check_checksum:TRUE", "-o", "udp.check_checksum:TRUE", "-T", "fields",
		"-e", "frame.time_epoch", "-e", "udp.length", "-e", "udp.checksum.status", "-e", "_ws.expert")
	tshark.Stdin = bytes.NewReader(write(t, wholePackets()...))
	out, err := tshark.Output()
	require.NoError(t, err)
	assert.Equal(t, strings.Fields(`1700000000.000000001 9 1  1700000000.000000002 11 1  1700000000.000000003 8 1
		1700000000.000000004 65515 1  1700000000.000000005 65535 1  1700000000.000000006 10 1`), strings.Fields(string(out)))
}

func conversation() []Packet {
	from := func(src, dst netip.AddrPort, p Packet) Packet {
		p.Protocol, p.Time, p.Src, p.Dst = TCP, epoch, src, dst
		return p
	}
	once := []Packet{
		from(client, server, Packet{Opens: true}),
		from(server, client, Packet{Opens: true}),
		from(client, server, Packet{Payload: bytes.Repeat([]byte("a"), 200000)}),
		from(server, client, Packet{Payload: []byte("b")}),
		from(client, server, Packet{Payload: []byte("c"), Closes: true}),
		from(server, client, Packet{Closes: true}),
	}
	return append(once, once...)
}

func TestWrittenStreamsReadBack(t *testing.T) {
	want := strings.Repeat("<<"+strings.Repeat("a", 200000)+"bc>>", 2)
	assert.True(t, want == transcript(read(t, write(t, conversation()...))))

	gap := []Packet{
		{Protocol: TCP, Src: client, Dst: server, Payload: []byte("a")},
		{Protocol: TCP, Src: client, Dst: server, Missing: 3, Payload: []byte("b")},
	}
	assert.Equal(t, "a(3)b", transcript(read(t, write(t, gap...))))
}

func TestTsharkHasNoWarningForStreams(t *testing.T) {
	if _, err := exec.LookPath("tshark"); err != nil {
		t.Skip("tshark is not installed")
	}
	tshark := exec.Command("tshark", "-n", "-r", "-", "-o", "tcp.check_checksum:TRUE", "-T", "fields", "-e", "tcp.len",
		"-Y", "tcp.checksum.status != 1 || _ws.expert.severity >= warning || tcp.flags.fin == 1")
	tshark.Stdin = bytes.NewReader(write(t, conversation()...))
	out, err := tshark.Output()
	require.NoError(t, err)
	assert.Equal(t, "1\n0\n1\n0\n", string(out), "only the four FINs match")
}

func TestWriterRefusesWhatNoCaptureHolds(t *testing.T) {
	w := NewWriter(io.Discard)
	for message, p := range map[string]Packet{
		"65508 bytes is over the limit of 65507 for UDP over IPv4": {Src: client, Dst: server, Payload: zeros(65508)},
		"65528 bytes is over the limit of 65527 for UDP over IPv6": {Src: client6, Dst: server6, Missing: 65528},
		"one is IPv4 and the other IPv6":                           {Src: client, Dst: server6},
		"needs a source and a destination":                         {Src: client},
		"outside the years 1970 to 2262":                           {Src: client, Dst: server, Time: time.Unix(-1, 0)},
	} {
		assert.ErrorContains(t, w.Write(&p), message)
	}
	assert.NoError(t, w.Write(&Packet{Src: netip.MustParseAddrPort("[::ffff:192.0.2.20]:1"), Dst: server}))
	assert.NoError(t, w.Flush())
}

func TestWriterKeepsAnIOFailure(t *testing.T) {
	reader, closed := io.Pipe()
	require.NoError(t, reader.Close())
	w := NewWriter(closed)
	assert.ErrorIs(t, w.Flush(), io.ErrClosedPipe)
	assert.ErrorIs(t, w.Write(&wholePackets()[0]), io.ErrClosedPipe)
}

func BenchmarkWrite(b *testing.B) {
	w, p := NewWriter(io.Discard), Packet{Time: epoch, Src: client, Dst: server, Payload: zeros(200)}
	b.ReportAllocs()
	for b.Loop() {
		if err := w.Write(&p); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAnEmptyPieceOfAStreamAcknowledges(t *testing.T) {
	client, server := netip.MustParseAddrPort("10.0.0.2:50000"), netip.MustParseAddrPort("10.0.0.1:7777")
	var file bytes.Buffer
	w := NewWriter(&file)
	for i, step := range []struct {
		Packet
		writes bool
	}{
		{Packet{Src: client, Dst: server}, false},
		{Packet{Src: client, Dst: server, Opens: true}, true},
		{Packet{Src: server, Dst: client, Opens: true}, true},
		{Packet{Src: client, Dst: server}, true},
		{Packet{Src: client, Dst: server}, false},
		{Packet{Src: client, Dst: server, Payload: []byte{1}}, true},
		{Packet{Src: server, Dst: client}, true},
	} {
		require.NoError(t, w.Flush())
		before := file.Len()
		step.Protocol = TCP
		require.NoError(t, w.Write(&step.Packet))
		require.NoError(t, w.Flush())
		require.Equal(t, step.writes, file.Len() > before, i)
	}
}

package captures

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type linkedFrame struct {
	link  int
	frame []byte
}

// oneDatagram returns the payload "x" in every wrapping that is read.
func oneDatagram() map[string]linkedFrame {
	v4, v6 := udp4("x"), ipv6(17, udp("x"))
	llc := cat([]byte(snapHeader), net16(0x0800), v4)
	options := cat([]byte{0x46, 0}, net16(len(v4)+4), v4[4:20], zeros(4), v4[20:])
	all := map[string]linkedFrame{
		"null":         {0, cat(le32(2), v4)},
		"null IPv6":    {0, cat(le32(30), v6)},
		"loop":         {108, cat(net32(2), v4)},
		"Ethernet":     {1, ethernet(0x0800, v4)},
		"padded":       {1, ethernet(0x0800, cat(v4, []byte("seventeen of junk")))},
		"VLAN, padded": {1, ethernet(0x8100, cat(zeros(2), net16(0x0800), v4, []byte("thirteen junk")))},
		"QinQ":         {1, ethernet(0x9100, cat(zeros(2), net16(0x8100), zeros(2), net16(0x86dd), v6))},
		"PPPoE":        {1, ethernet(0x8864, cat(zeros(6), net16(0x21), v4))},
		"raw":          {101, v4},
		"IPv4 options": {228, options},
		"no length":    {228, cat(v4[:2], zeros(2), v4[4:])},
		"extensions":   {229, ipv6(0, cat([]byte{43, 0}, zeros(6), []byte{44, 1}, zeros(14), []byte{17}, zeros(7), udp("x")))},
		"cooked":       {113, cat(zeros(14), net16(0x0800), v4)},
		"cooked v2":    {276, cat(net16(0x0800), zeros(18), v4)},
		"PKTAP":        {258, cat(le32(16, 1, 1, 0), ethernet(0x0800, v4))},
		"Wi-Fi":        {105, cat([]byte{0x08, 0}, zeros(22), llc)},
		"radiotap":     {127, cat([]byte{0, 0, 17, 0}, le32(3), zeros(8), []byte{0x30, 0x88, 0}, zeros(26), llc, []byte("FCS!"))},
		"Apple PKTAP":  {149, cat(le32(16, 1, 12, 0), v4)},
	}
	for name, packet := range tunnelled() {
		all[name] = linkedFrame{101, packet}
	}
	return all
}

func TestEveryWrappingGivesTheSameDatagram(t *testing.T) {
	for name, f := range oneDatagram() {
		t.Run(name, func(t *testing.T) {
			got := read(t, pcap(f.link, f.frame))
			require.Equal(t, []string{"x"}, got.payloads())
			p := got.packets[0]
			ends := []string{"192.0.2.20:50000 192.0.2.10:7777", "[2001:db8::20]:50000 [2001:db8::10]:7777"}
			assert.Contains(t, ends, fmt.Sprint(p.Src, p.Dst))
			assert.Equal(t, epoch, p.Time)
			assert.Empty(t, got.damage)
		})
	}
}

func TestAFrameCutAnywhereIsNeverLostInSilence(t *testing.T) {
	for name, f := range oneDatagram() {
		for snap := range len(f.frame) {
			got := read(t, cat(pcap(f.link), pcapRecord(0, f.frame, snap)))
			require.Equal(t, 1, len(got.packets)+len(got.damage), "%s cut at %d", name, snap)
			for _, p := range got.packets {
				assert.Equal(t, 1, len(p.Payload)+p.Missing, "%s cut at %d", name, snap)
			}
		}
	}
}

func TestPacketFields(t *testing.T) {
	file := cat(pcap(1, ethernet(0x0806, zeros(28))), pcapRecord(5, ethernet(0x0800, udp4("hello")), 44))
	got := read(t, file)
	assert.Equal(t, []Packet{{Frame: 2, Time: epoch.Add(5 * time.Second), Src: client, Dst: server,
		Payload: []byte("he"), Missing: 3, Overhead: 28, FileOffset: 24 + 58 + 16 + 42}}, got.packets)
}

func TestCensus(t *testing.T) {
	got := read(t, pcap(1, ethernet(0x0806, zeros(28)), ethernet(0x1234, nil), ethernet(0x0800, udp4("x")),
		ethernet(0x0800, ipv4(1, 0, 0, cat(zeros(8), udp4("quoted")))), ethernet(0x0800, tcp(0, flagACK, "")), zeros(3)))
	assert.Equal(t, Census{Frames: 6, UDP: 1, TCP: 1, TCPPorts: map[uint16]int{50000: 1, 7777: 1},
		Skipped: map[string]int{"ARP": 1, "EtherType 0x1234": 1, "ICMPv4": 1, "damaged": 1}}, got.census)

	var frames [][]byte
	for etherType := range 1000 {
		frames = append(frames, ethernet(0x1000+etherType, nil))
	}
	assert.Equal(t, 1000-maxReasons, read(t, pcap(1, frames...)).census.Skipped["other"])
}

func TestEachInterfaceHasItsOwnLinkAndClock(t *testing.T) {
	offset := block(1, le32(101, 0), []byte{14, 0, 8, 0}, le32(1700000000, 0))
	got := read(t, cat(section(), iface(1, 6), iface(113, 9), iface(101, 0x80|20), offset,
		packetBlock(0, 1700000000_500000, ethernet(0x0800, udp4("a"))),
		packetBlock(1, 1700000000_500000000, cat(zeros(14), net16(0x0800), udp4("b"))),
		packetBlock(2, 1700000000<<20|1<<19, udp4("c")),
		packetBlock(3, 500000, udp4("d")),
		section(), iface(101, 3), block(blockCustom, le32(1)),
		packetBlock(0, 1700000000_500, udp4("e")),
		block(3, le32(29), udp4("f"))))
	require.Equal(t, []string{"a", "b", "c", "d", "e", "f"}, got.payloads())
	for _, p := range got.packets[:5] {
		assert.Equal(t, epoch.Add(time.Second/2), p.Time, "%s", p.Payload)
	}
	assert.Zero(t, got.packets[5].Time)
	assert.Equal(t, 7, got.packets[5].Frame)
}

func TestModifiedPcap(t *testing.T) {
	frame := udp4("x")
	little := cat(le32(0xa1b2cd34-1<<32, 0x40002, 0, 0, 65535, 101), le32(1700000000, 5, len(frame), len(frame), 3, 8), frame)
	big := slices.Clone(little)
	for word := range slices.Chunk(big[:len(big)-len(frame)], 4) {
		slices.Reverse(word)
	}
	copy(big[4:], "\x00\x02\x00\x04")
	got := read(t, cat(little, little[24:], big))
	require.Equal(t, []string{"x", "x", "x"}, got.payloads())
	assert.Equal(t, epoch.Add(5*time.Microsecond), got.packets[2].Time)
	assert.Empty(t, got.damage)
}

func TestConcatenatedPcapFiles(t *testing.T) {
	got := read(t, cat(pcap(101, udp4("a")), pcap(1, ethernet(0x0800, udp4("b")))))
	assert.Equal(t, []string{"a", "b"}, got.payloads())
	assert.Empty(t, got.damage)
}

func TestDamageIsNamedAndTheRestIsRead(t *testing.T) {
	good := packetBlock(0, 0, udp4("ok"))
	head := cat(section(), iface(101, 6))
	longUDP := udp4("x")
	longUDP[25]++
	for message, file := range map[string][]byte{
		"frame 1: it names interface 7":                             cat(head, packetBlock(7, 0, udp4("x")), good),
		"frame 1: it claims 99 bytes, but its block holds 0":        cat(head, block(6, le32(0, 0, 0, 99, 99)), good),
		"frame 1: its UDP header claims 10 bytes, and IP carries 9": pcap(101, longUDP, udp4("ok")),
		"frame 1: its IP header has version 0":                      pcap(101, zeros(30), udp4("ok")),
		"frame 1: its time is outside":                              cat(head, packetBlock(0, 1<<63, udp4("ok"))),
		"if_tsresol = 64":                                           cat(section(), iface(101, 64), good),
		"if_tsresol = 192":                                          cat(section(), iface(101, 192), good),
		"frame 2: the record at byte 70 claims 1073741824 bytes":    cat(pcap(101, udp4("ok")), le32(0, 0, 1<<30, 0)),
		"claims 1073741824 bytes, over the limit of 16 MiB":         cat(head, good, le32(6, 1<<30, 0)),
		"claims 12 bytes at its start and 16 at its end":            cat(head, good, le32(6, 12, 16)),
		"claims 0 bytes, which no block can have":                   cat(head, good, zeros(12)),
		"the limit of 65536 interfaces":                             cat(head, good, bytes.Repeat(iface(1, 6), maxInterfaces)),
	} {
		got := read(t, file)
		assert.Equal(t, []string{"ok"}, got.payloads(), message)
		require.Len(t, got.damage, 1, message)
		assert.ErrorContains(t, got.damage[0], message)
	}
}

func TestUnknownLinkTypeIsDamageOnlyWhenNothingElseIsThere(t *testing.T) {
	got := read(t, pcap(147, udp4("x")))
	require.Len(t, got.damage, 1)
	assert.ErrorContains(t, got.damage[0], "link type 147 is not supported")

	got = read(t, pcap(149, udp4("private, and not PKTAP")))
	require.Len(t, got.damage, 1)
	assert.ErrorContains(t, got.damage[0], "link type 149 is not supported")

	got = read(t, cat(section(), iface(147, 6), iface(101, 6), packetBlock(1, 0, udp4("x")), packetBlock(0, 0, udp4("y"))))
	assert.Empty(t, got.damage)
	assert.Equal(t, map[string]int{"link type 147": 1}, got.census.Skipped)
}

func TestAFileCutAnywhereButBetweenRecordsIsReported(t *testing.T) {
	for _, records := range [][][]byte{
		{pcap(101), pcapRecord(0, udp4("a"), 99), pcapRecord(0, udp4("b"), 99)},
		{section(), iface(101, 6), packetBlock(0, 0, udp4("a"))},
	} {
		var file []byte
		for _, record := range records {
			whole := read(t, file)
			assert.Empty(t, whole.damage)
			for size := max(len(file)+1, 2); size < len(file)+len(record); size++ {
				got := read(t, cat(file, record)[:size])
				assert.Equal(t, whole.payloads(), got.payloads())
				require.Len(t, got.damage, 1)
				assert.ErrorContains(t, got.damage[0], "cut short")
			}
			file = cat(file, record)
		}
	}
}

type compressor interface {
	io.WriteCloser
	Flush() error
}

func compressors(t testing.TB) map[string]func(io.Writer) compressor {
	return map[string]func(io.Writer) compressor{
		"gzip": func(w io.Writer) compressor { return gzip.NewWriter(w) },
		"lz4":  func(w io.Writer) compressor { return lz4.NewWriter(w) },
		"zstd": func(w io.Writer) compressor {
			z, err := zstd.NewWriter(w)
			require.NoError(t, err)
			return z
		},
	}
}

func compress(t testing.TB, wrap func(io.Writer) compressor, file []byte) []byte {
	var out bytes.Buffer
	z := wrap(&out)
	_, err := z.Write(file)
	require.NoError(t, errors.Join(err, z.Close()))
	return out.Bytes()
}

func TestCompressedFiles(t *testing.T) {
	for name, wrap := range compressors(t) {
		file := compress(t, wrap, pcap(101, udp4("a"), udp4("b")))
		got := read(t, cat(file, file))
		assert.Equal(t, []string{"a", "b", "a", "b"}, got.payloads(), name)
		assert.Empty(t, got.damage, name)
		for size := 5; size < len(file); size++ {
			assert.Len(t, read(t, file[:size]).damage, 1, "%s cut at %d of %d", name, size, len(file))
		}
	}
}

func TestZstdWindowLimit(t *testing.T) {
	got := read(t, []byte("\x28\xb5\x2f\xfd\x00\x88\x01\x00\x00")) // a window of 128 MiB
	require.Len(t, got.damage, 1)
	assert.ErrorContains(t, got.damage[0], "over the limit of 8 MiB")
}

// stalledPipe fails the test where a pipe would block.
type stalledPipe struct{ t *testing.T }

func (s stalledPipe) Read([]byte) (int, error) {
	s.t.Error("the reader waits for bytes that it does not need")
	return 0, io.EOF
}

func TestAPacketIsReturnedAsSoonAsItArrives(t *testing.T) {
	plain := pcap(101, udp4("x"))
	files := map[string][]byte{"pcap": plain, "pcapng": cat(section(), iface(101, 6), packetBlock(0, 0, udp4("x")))}
	for name, wrap := range compressors(t) {
		var out bytes.Buffer
		z := wrap(&out)
		_, err := z.Write(plain)
		require.NoError(t, errors.Join(err, z.Flush()))
		files[name] = out.Bytes()
	}
	for name, file := range files {
		t.Run(name, func(t *testing.T) {
			r, err := NewReader(io.MultiReader(iotest.OneByteReader(bytes.NewReader(file)), stalledPipe{t}))
			require.NoError(t, err)
			var p Packet
			require.NoError(t, r.Next(&p))
			assert.Equal(t, "x", string(p.Payload))
		})
	}
}

func TestAnIOFailureIsNotDamage(t *testing.T) {
	failure := errors.New("the disk is gone")
	plain := pcap(101, udp4("x"))
	for _, file := range [][]byte{nil, plain[:30], compress(t, compressors(t)["gzip"], plain)[:20]} {
		r, err := NewReader(io.MultiReader(bytes.NewReader(file), iotest.ErrReader(failure)))
		if err == nil {
			err = r.Next(new(Packet))
		}
		assert.ErrorIs(t, err, failure)
	}
}

func TestWhatIsNoCaptureIsDescribed(t *testing.T) {
	for input, want := range map[string]string{
		"12:00:01 IP a > b: UDP\n": "looks like text",
		"\n":                       "looks like text",
		"PK\x03\x04":               "a zip archive",
		"\xff\xfe\x30\x00":         "UTF-16",
		"\x00\x01\x02":             "starts with the bytes 00 01 02",
		string(compress(t, compressors(t)["gzip"], []byte("hello"))): "inside its gzip compression it looks like text",
	} {
		_, err := NewReader(strings.NewReader(input))
		require.ErrorIs(t, err, ErrNotCapture)
		assert.ErrorContains(t, err, want)
	}
}

func TestARecordLargerThanTheBuffer(t *testing.T) {
	got := read(t, cat(section(), iface(101, 6), block(0x7777, zeros(maxRecordSize-12)), packetBlock(0, 0, udp4("x"))))
	assert.Equal(t, []string{"x"}, got.payloads())
}

// endless repeats body for ever.
type endless struct {
	body []byte
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.body[e.at:])
	e.at = (e.at + n) % len(e.body)
	return n, nil
}

func endlessCaptures(t testing.TB) map[string]*Reader {
	frame := ethernet(0x0800, udp4(strings.Repeat("x", 200)))
	open := func(head, record []byte) *Reader {
		r, err := NewReader(io.MultiReader(bytes.NewReader(head), &endless{body: bytes.Repeat(record, 1000)}))
		require.NoError(t, err)
		return r
	}
	return map[string]*Reader{
		"pcap":   open(pcap(1), pcapRecord(0, frame, 999)),
		"pcapng": open(cat(section(), iface(1, 9)), packetBlock(0, 17e17, frame)),
	}
}

func TestNextDoesNotAllocate(t *testing.T) {
	for name, r := range endlessCaptures(t) {
		var p Packet
		assert.Zero(t, testing.AllocsPerRun(2000, func() { _ = r.Next(&p) }), name)
		assert.Equal(t, 2001, p.Frame)
	}
}

func BenchmarkNext(b *testing.B) {
	for name, r := range endlessCaptures(b) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			var p Packet
			for b.Loop() {
				if err := r.Next(&p); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzReader(f *testing.F) {
	for _, one := range oneDatagram() {
		f.Add(pcap(one.link, one.frame))
	}
	f.Add(cat(section(), iface(101, 0x8a), packetBlock(0, 1, udp4("a")), block(3, le32(29), udp4("b"))))
	f.Add(pcap(101, fragmentsOf(1, "a payload in three pieces", 16, false)...))
	f.Add(pcap(101, fragmentsOf(1, "a payload in three pieces", 16, true)...))
	f.Add(pcap(101, tcp(0, flagSYN, ""), tcp(3, flagFIN, "cd"), tcp(1, flagACK, "abc"), tcp(9, flagRST, "")))
	f.Add(compress(f, compressors(f)["gzip"], pcap(101, udp4("a"))))
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := NewReader(bytes.NewReader(file)); err != nil {
			require.ErrorIs(t, err, ErrNotCapture)
			return
		}
		got := read(t, file)
		for _, p := range got.packets {
			require.True(t, p.Frame >= 1 && p.Frame <= got.census.Frames, "frame %d", p.Frame)
		}
	})
}

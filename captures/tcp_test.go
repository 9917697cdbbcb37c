package captures

import (
	"bytes"
	"fmt"
	"io"
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func tcp(seq uint32, flags byte, payload string) []byte {
	return ipv4(6, 0, 0, cat(net16(50000), net16(7777), net32(seq), zeros(4), []byte{5 << 4, flags}, zeros(6), []byte(payload)))
}

func serverAck(ack uint32) []byte {
	f := tcp(0, flagACK, "")
	return cat(f[:12], f[16:20], f[12:16], f[22:24], f[20:22], f[24:28], net32(ack), f[32:])
}

// transcript shows a stream as text: < opens, > closes, (n) is a gap and [x] is a datagram.
func transcript(c contents) string {
	var out strings.Builder
	for _, p := range c.packets {
		if p.Protocol == UDP {
			fmt.Fprintf(&out, "[%s]", p.Payload)
			continue
		}
		if p.Opens {
			out.WriteByte('<')
		}
		if p.Missing > 0 {
			fmt.Fprintf(&out, "(%d)", p.Missing)
		}
		out.Write(p.Payload)
		if p.Closes {
			out.WriteByte('>')
		}
	}
	return out.String()
}

func TestStreams(t *testing.T) {
	syn, ab, ef := tcp(0, flagSYN, ""), tcp(1, 0, "ab"), tcp(5, 0, "ef")
	later := func(second int, frame []byte) []byte { return pcapRecord(second, frame, 99) }
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"repeated SYN and FIN":   {pcap(101, syn, syn, ab, tcp(3, flagFIN, ""), tcp(3, flagFIN, ""), ab), "<ab>"},
		"data with the SYN":      {pcap(101, tcp(0, flagSYN, "ab"), tcp(3, flagFIN, "c")), "<abc>"},
		"no handshake":           {pcap(101, ab, tcp(2, 0, "bc")), "abc"},
		"keep-alive":             {pcap(101, syn, tcp(0, 0, "?"), ab, tcp(2, 0, "?")), "<ab"},
		"gap at the end of file": {pcap(101, syn, ab, ef, udp4("x")), "<ab[x](2)ef"},
		"gap before the FIN":     {pcap(101, syn, ab, tcp(7, flagFIN, "")), "<ab(4)>"},
		"gap that expires":       {cat(pcap(101, syn, ab, ef), later(31, udp4("x"))), "<ab(2)ef[x]"},
		"gap that was received":  {cat(pcap(101, syn, ab, ef), later(2, serverAck(7)), later(2, udp4("x"))), "<ab(2)ef[x]"},
		"ACK before its data":    {pcap(101, syn, ab, ef, serverAck(7), tcp(3, 0, "cd")), "<abcdef"},
		"reset":                  {pcap(101, syn, ab, ef, tcp(7, flagRST, "why")), "<ab(2)ef>"},
		"ports used again":       {pcap(101, syn, ab, tcp(99, flagSYN, ""), tcp(100, 0, "z")), "<ab><z"},
		"again, SYN unseen":      {pcap(101, syn, tcp(1, flagFIN, "a"), tcp(5000, 0, "z")), "<a>z"},
		"snapshot length":        {cat(pcap(101, syn), pcapRecord(0, tcp(1, 0, "abcd"), 41), later(0, ef)), "<a(3)ef"},
	} {
		got := read(t, c.file)
		assert.Equal(t, c.want, transcript(got), name)
		assert.Empty(t, got.damage, name)
	}
}

func TestSegmentsInAnyOrderAcrossTheWrap(t *testing.T) {
	const text = "the quick brown fox jumps over the lazy dog"
	rapid.Check(t, func(rt *rapid.T) {
		first := -rapid.Uint32Range(0, 50).Draw(rt, "bytes before the wrap")
		frames := [][]byte{tcp(first+uint32(len(text)), flagFIN, "")}
		for end := 0; end < len(text); {
			start := rapid.IntRange(max(end-5, 0), end).Draw(rt, "start")
			end = rapid.IntRange(end, min(end+9, len(text))).Draw(rt, "end")
			end = min(end+1, len(text))
			frames = append(frames, tcp(first+uint32(start), 0, text[start:end]))
		}
		frames = append([][]byte{tcp(first-1, flagSYN, "")}, rapid.Permutation(frames).Draw(rt, "order")...)
		require.Equal(rt, "<"+text+">", transcript(read(t, pcap(101, frames...))))
	})
}

func TestEarlyBytesBelongToTheFrameThatFillsTheGap(t *testing.T) {
	got := read(t, pcap(101, tcp(1, 0, "a"), tcp(3, 0, "c"), tcp(2, 0, "b")))
	require.Equal(t, []string{"a", "b", "c"}, got.payloads())
	assert.Equal(t, 3, got.packets[2].Frame)
}

func TestBytesBeforeTheFirstCapturedAreReported(t *testing.T) {
	got := read(t, pcap(101, tcp(3, 0, "cd"), tcp(1, 0, "ab")))
	assert.Equal(t, "cd", transcript(got))
	require.Len(t, got.damage, 1)
	assert.Equal(t, TCP, got.damage[0].Protocol)
}

func TestOnlyChosenStreamsAreRead(t *testing.T) {
	r, err := NewReader(bytes.NewReader(pcap(101, tcp(1, 0, "a"))))
	require.NoError(t, err)
	r.Reassemble(func(_, dst netip.AddrPort) bool { return dst != server })
	assert.Equal(t, io.EOF, r.Next(new(Packet)))
	assert.Equal(t, 1, r.Census().TCP)
}

func TestBytesBehindAGapAreBounded(t *testing.T) {
	frames, chunk := [][]byte{tcp(0, flagSYN, "")}, strings.Repeat("x", 60000)
	for i := range uint32(150) {
		frames = append(frames, tcp(2+i*60000, 0, chunk))
	}
	got := transcript(read(t, pcap(101, append(frames, udp4("end"))...)))
	assert.True(t, got == "<(1)"+strings.Repeat(chunk, 150)+"[end]")
}

func TestStreamsAreBounded(t *testing.T) {
	var frames [][]byte
	for port := range maxStreams + 1 {
		frame := tcp(1, 0, "x")
		copy(frame[20:], net16(port))
		frames = append(frames, frame)
	}
	got := read(t, pcap(101, frames...))
	require.Len(t, got.damage, 1)
	assert.ErrorContains(t, got.damage[0], "from 192.0.2.20:0 to 192.0.2.10:7777 is closed at the limit of 16384 connections")
}

package transport_test

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/internal/testkit/fixture"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
)

// events is a sink that writes down messages as "CHANNEL TYPE ARGUMENTS HEX", without the parts that they lack.
type events []string

func (e *events) Message(m transport.Message) {
	channel := strings.TrimPrefix(fmt.Sprint(m.Channel), "-1")
	*e = append(*e, strings.Join(strings.Fields(fmt.Sprintf("%s %s %s %x", channel, m.Type, m.Arguments, m.Payload)), " "))
}

func (e *events) Lost(_ bool, reason string) { *e = append(*e, "lost: "+reason) }
func (e *events) Restart()                   { *e = append(*e, "restart") }
func (*events) Control(string)               {}

// connect takes a schema whose transport is D or, if it has that, stream(F).
func connect(t testing.TB, source string, maxSize int) transport.Connection {
	spec := "D"
	if strings.Contains(source, "struct F ") {
		spec = "stream(F)"
	}
	s, err := schema.Parse("t.pks", source, schema.Options{Transport: spec})
	require.NoError(t, err)
	return transport.Declared(s.Schema, s.Codec, codec.Limits{}, transport.Options{MaxSize: maxSize}).Connect()
}

func send(c transport.Connection, packets ...[]byte) (got events) {
	for _, p := range packets {
		c.Packet(&transport.Packet{Payload: p}, false, &got)
	}
	c.Close(&got)
	return got
}

const (
	ordered  = "struct D { n u8; m bytes(...) @deliver(order: n, first: 254) }"
	byIndex  = "struct D { id u8; i u8; n u8; m bytes(...) @deliver(join: id, index: i, count: n) }"
	marked   = "struct D { n u8; end u8; m bytes(...) @deliver(order: n, first: 0, until: end == 1) }"
	counted  = "struct F { op u8; n u16; body bytes(n) }"
	unmarked = "lost: a message is incomplete after 1 byte: the connection or the capture ended"
)

func TestDeclared(t *testing.T) {
	for _, c := range []struct{ name, schema, packets, want string }{
		{"order wraps", ordered, "ffbb 00cc ffbb feaa 00cc", "aa|bb|cc"},
		{"a gap", ordered, "feaa 01dd", "aa|lost: a gap: reliable packets 255 to 0 are not in the capture|dd"},
		{"a capture that begins late", ordered, "60aa 61bb", "aa|bb"},
		{"once", "struct D { n u8; m bytes(...) @deliver(once: n) }", "01bb ffaa 01bb 00cc ffaa", "bb|aa|cc"},
		{
			"once, where every number is sent", "struct D { n u8; m bytes(...) @deliver(once: n, first: 0) }",
			"00aa 03dd 01bb 00aa 03dd 01bb",
			"aa|dd|bb|lost: a gap: reliable packet 2 is not in the capture",
		},
		{
			"numbers that come round in an outage", ordered, "feaa ffbb fecc ffdd",
			"aa|bb|lost: a gap: reliable packets 0 to 253 are not in the capture|cc|dd",
		},
		{
			"numbers before the first", ordered, "feaa 90bb",
			"aa|lost: a gap: reliable packets 255 to 143 are not in the capture|bb",
		},
		{"once after an outage", "struct D { n u8; m bytes(...) @deliver(once: n) }", "01aa 01aa 01bb 01bb", "aa|bb"},
		{"a union with its tag", "union U(k) { a u8 }\nstruct D { k u8; m U(k) @deliver }", "00aa", "U(k) [0] aa"},
		{"newest", "struct D { n u8; m bytes(...) @deliver(newest: n) }", "ffaa 01cc 00bb 01cc", "aa|cc"},
		{
			"channels", "struct D { c u8; n u8; m bytes(...) @deliver(channel: c, order: n, first: 0) }",
			"0101bb 0200cc 0100aa", "2 cc|1 aa|1 bb",
		},
		{
			"an option that is off", "struct D { k u8; if k == 1 { n u8 }; m bytes(...) @deliver(order: n, first: 0) }",
			"0101bb 00cc 0100aa", "cc|aa|bb",
		},
		{"index and count", byIndex, "070102bb 080001cc 070102bb 070002aa", "cc|aabb"},
		{"an index past the count", byIndex, "070202bb", "lost: a message of 2 fragments has no fragment 2"},
		{
			"another count", byIndex, "070003aa 070102bb 070002cc",
			"lost: a message is incomplete, with 1 of its 3 fragments: a fragment contradicts the earlier ones|ccbb",
		},
		{
			"index and last", "struct D { i u7; l bool; m bytes(...) @deliver(join: 0, index: i, last: l) }",
			"82cc 00aa 01bb 80dd", "aabbcc|dd",
		},
		{
			"offset and total", "struct D { o u8; n u8; m bytes(...) @deliver(join: 0, offset: o, total: n) }",
			"0203cc 0003aabb 0001dd", "aabbcc|dd",
		},
		{
			"offsets that overlap", "struct D { o u7; l bool; m bytes(...) @deliver(join: 0, offset: o, last: l) }",
			"81bbcc 00aabb",
			"lost: a message of 3 bytes is not filled exactly by its 2 fragments",
		},
		{"until", marked, "0101bb 0000aa 0201cc 0300dd", "aabb|cc|" + unmarked},
		{
			"until after a gap", marked, "0000aa 0201cc 0301dd",
			"lost: a gap: reliable packet 1 is not in the capture|" +
				"lost: 2 bytes are left out, since their message may have lost a piece|dd",
		},
		{
			"the first piece's arguments",
			"struct P(k) { b bytes(k) }\nstruct D { i u8; k u8; m bytes(...) @deliver(as: P(k), join: 0, index: i, count: 2) }",
			"0109bb 0002aa", "P(k) [2] aabb",
		},
		{
			"layers",
			"struct I(c) { m bytes(u8) @deliver(channel: c) }\nstruct L(c) { l [...]I(c) }\n" +
				"struct D { c u8; n u8; l L(c) @deliver(order: n, first: 0) }",
			"050101cc 050001aa01bb", "5 aa|5 bb|5 cc",
		},
		{
			"sized and compressed", "struct D { a sized<u8>(u8) @deliver; b deflate<u8> @deliver }", "02aabb4b4c4a0600",
			"aabb|616263",
		},
		{
			"a restart", "struct D { n u8; if n == 0 { restart }; m bytes(...) @deliver(order: n, first: 0) }",
			"00aa 00aa 01bb 00cc", "aa|bb|restart|cc",
		},
		{
			"a datagram that fails gives nothing", "struct D { m bytes(1) @deliver; c u8 = bytesum(m) }", "0101 0203",
			"01|lost: D cannot be read: c: bit 8: is 0x3, but bytesum(m) is 0x2",
		},
		{
			"layers without end", "struct D { k u8; if k == 0 { d D @deliver } }", strings.Repeat("00", 40),
			"lost: layers are nested deeper than the limit of 16",
		},
		{"frames", counted, "010100aa02 0000", "010100aa|020000"},
		{"a frame that is cut off", counted, "010500aa", "lost: the stream ends after 4 bytes of a frame"},
		{"a fault inside a frame", "struct F { b sized<int(0, 9)>(u8) }", "01ff0101", "01ff|0101"},
		{
			"a frame that cannot be read", "union U u8 { a u8 }\nstruct F { u U }", "0001 0700 0002",
			"0001|lost: F cannot be read: u: bit 0: 7 is not a tag of U|" +
				"lost: 4 bytes of the stream were skipped, since no frame is known to start in them",
		},
		{
			"a frame that fails its check", "struct F { m bytes(u8) @deliver; c u8 = bytesum(m) }", "010102 010202",
			"lost: F cannot be read: c: bit 16: is 0x2, but bytesum(m) is 0x1|02",
		},
		{
			"a frame that fails stores nothing",
			"table N u8\nstruct F { k u8; check k < 9; m bytes(N ?? 1) @deliver; store N = 1 }", "09aa 01bb",
			"lost: F cannot be read: bit 8: check k < 9 fails (k is 9)|bb",
		},
		{
			"an incomplete frame stores nothing", "table N u8\nstruct F { let n = (N ?? 0) + 1; store N = n; b bytes(n) }",
			"aa bb bb cc cc cc", "aa|bbbb|cccccc",
		},
	} {
		var packets [][]byte
		for packet := range strings.FieldsSeq(c.packets) {
			packets = append(packets, fixture.Unhex(t, packet))
		}
		assert.Equal(t, c.want, strings.Join(send(connect(t, c.schema, 0), packets...), "|"), c.name)
	}
}

func TestTheFirstNumberIsWaitedForLongOnlyIfTheStartWasCaptured(t *testing.T) {
	for serversFirst, want := range map[byte]events{
		0xfe: {"cc", "aa", "bb"},
		0x70: {"cc", "lost: a gap: reliable packet 254 is not in the capture", "bb", "aa"},
	} {
		connection, got := connect(t, ordered, 0), events{}
		connection.Packet(&transport.Packet{Time: time.Unix(10, 0), Payload: []byte{0xff, 0xbb}}, false, &got)
		connection.Packet(&transport.Packet{Time: time.Unix(11, 0), Payload: []byte{serversFirst, 0xcc}}, true, &got)
		connection.Packet(&transport.Packet{Time: time.Unix(20, 0), Payload: []byte{0xfe, 0xaa}}, false, &got)
		assert.Equal(t, want, got)
	}
}

func TestAfterALongSilenceNothingIsARepeat(t *testing.T) {
	for source, want := range map[string]events{
		"struct D { n u8; m bytes(...) @deliver(newest: n) }":         {"aa", "aa"},
		"struct D { n u8; m bytes(...) @deliver(once: n) }":           {"aa", "aa"},
		"struct D { n u8; restart; m bytes(...) @deliver(order: n) }": {"aa", "restart", "aa"},
		ordered: {"aa", "lost: a gap: reliable packets 255 to 253 are not in the capture", "aa"},
	} {
		connection, got := connect(t, source, 0), events{}
		for _, second := range []int64{10, 11, 600} {
			connection.Packet(&transport.Packet{Time: time.Unix(second, 0), Payload: []byte{0xfe, 0xaa}}, false, &got)
		}
		connection.Close(&got)
		assert.Equal(t, want, got, source)
	}
}

func TestHostileInputIsReportedWithinBounds(t *testing.T) {
	wide := "struct D { id u32; i u32; n u32; m bytes(...) @deliver(join: id, index: i, count: n) }"
	words := func(values ...int) (packet []byte) {
		for _, v := range values {
			packet = binary.LittleEndian.AppendUint32(packet, uint32(v))
		}
		return append(packet, make([]byte, 1200)...)
	}
	for _, c := range []struct {
		name, schema, want string
		packet             func(i int) []byte
	}{
		{
			"fragments that never complete", wide, "a message is incomplete, with 1 of its 2",
			func(i int) []byte { return words(i, 0, 2) },
		},
		{"a count of four billion", wide, "over the size limit", func(i int) []byte { return words(0, i, 4e9) }},
		{
			"a gap that stays", "struct D { n u32; m bytes(...) @deliver(order: n, first: 0) }", "a gap",
			func(i int) []byte { return words(i + 1) },
		},
		{
			"a run without a mark", "struct D { m bytes(...) @deliver(until: false) }", "incomplete after",
			func(int) []byte { return words() },
		},
		{
			"ever more channels", "struct D { c u32; m bytes(...) @deliver(channel: c, once: c) }", "channels",
			func(i int) []byte { return words(i)[:5] },
		},
		{"a huge frame", "struct F { b bytes(u32) }", "over the size limit", func(int) []byte { return words(4e9) }},
		{
			"a frame that never ends", "struct F { s [until u8 = 1]bytes(100) }", "over the size limit",
			func(int) []byte { return words() },
		},
	} {
		connection, sink := connect(t, c.schema, 4<<20), new(losses)
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		for i := range 50_000 { // 60 MB
			connection.Packet(&transport.Packet{Payload: c.packet(i)}, false, sink)
		}
		runtime.GC()
		runtime.ReadMemStats(&after)
		connection.Close(sink)
		assert.Less(t, int64(after.HeapAlloc-before.HeapAlloc), int64(40<<20), c.name)
		assert.Contains(t, sink.first, c.want, c.name)
	}
}

// losses is a sink that keeps only the first loss.
type losses struct {
	events
	first    string
	messages int
}

func (l *losses) Message(transport.Message) { l.messages++ }

func (l *losses) Lost(_ bool, reason string) { l.first = cmp.Or(l.first, reason) }

func BenchmarkAFrameThatComesAByteAtATime(b *testing.B) {
	for _, size := range []int{1 << 14, 1 << 16, 1 << 18} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				connection, sink := connect(b, "struct F { l [until u8 = 0]u8 }", 0), new(losses)
				for i := range size {
					connection.Packet(&transport.Packet{Payload: []byte{byte(min(size-1-i, 1))}}, false, sink)
				}
				connection.Close(sink)
				require.Equal(b, 1, sink.messages)
			}
		})
	}
}

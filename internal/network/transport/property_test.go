package transport

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/fixture"
)

// senders write messages as the packets of one reliable, ordered channel, in pieces of at most 16 bytes.
var senders = map[string]struct {
	channel int
	send    func(sequence int, message []byte) [][]byte
}{
	"enet": {1, func(sequence int, message []byte) (packets [][]byte) {
		pieces := slices.Collect(slices.Chunk(message, 16))
		for i, piece := range pieces {
			p := []byte{0x80, 0, 0, 0, 0x88, 1}
			for _, n := range []int{sequence + i, sequence, len(piece)} {
				p = binary.BigEndian.AppendUint16(p, uint16(n))
			}
			for _, n := range []int{len(pieces), i, len(message), 16 * i} {
				p = binary.BigEndian.AppendUint32(p, uint32(n))
			}
			packets = append(packets, append(p, piece...))
		}
		return packets
	}},
	"litenetlib": {2, func(sequence int, message []byte) (packets [][]byte) {
		pieces := slices.Collect(slices.Chunk(message, 16))
		for i, piece := range pieces {
			p := append(binary.LittleEndian.AppendUint16([]byte{0x81}, uint16(sequence+i)&0x7fff), 2)
			for _, n := range []int{sequence, i, len(pieces)} {
				p = binary.LittleEndian.AppendUint16(p, uint16(n))
			}
			packets = append(packets, append(p, piece...))
		}
		return packets
	}},
	"utp": {3, func(sequence int, message []byte) (packets [][]byte) {
		for piece := range slices.Chunk(slices.Concat(message[4:8], message), 16) {
			p := binary.LittleEndian.AppendUint16([]byte("\x01 a token\x03\x00\x00\x00\x00"), uint16(sequence+len(packets)))
			packets = append(packets, slices.Concat(p, []byte{0xff, 0xff}, make([]byte, 8), piece))
		}
		return packets
	}},
}

// variant is a form of one of the senders' transports.
type variant struct {
	spec, base string
	rewrite    func(packet []byte) []byte
}

var variants = map[string]variant{
	"enet":       {"enet", "enet", slices.Clip[[]byte]},
	"litenetlib": {"litenetlib", "litenetlib", slices.Clip[[]byte]},
	"utp":        {"utp", "utp", slices.Clip[[]byte]},

	"enet(csharp)": {"enet(csharp)", "enet", func(p []byte) []byte { return slices.Concat([]byte{0x40}, p[1:]) }},
	// Without a handshake, the checksum cannot be verified.
	"enet(crc64)": {"enet(crc64)", "enet", func(p []byte) []byte {
		return slices.Concat([]byte{0x40}, p[1:4], []byte("checksum"), p[4:])
	}},
	"enet(range)": {"enet(range)", "enet", func(p []byte) []byte {
		return slices.Concat([]byte{0xc0}, p[1:4], rangeCoded(p[4:]))
	}},

	"litenetlib 2": {"litenetlib", "litenetlib", asLite2},
	"litenetlib 2 merged": {"litenetlib", "litenetlib", func(p []byte) []byte {
		return slices.Concat([]byte{liteMerged}, sized(asLite2(p)))
	}},
	"litenetlib(crc32c)": {"litenetlib(crc32c)", "litenetlib", func(p []byte) []byte {
		p = asLite2(p)
		return binary.LittleEndian.AppendUint32(p, crc32.Checksum(p, crc32.MakeTable(crc32.Castagnoli)))
	}},
}

// asLite2 sends a message of one piece as ReliableMerged.
func asLite2(packet []byte) []byte {
	if u16le(packet, 8) > 1 {
		return packet
	}
	return slices.Concat([]byte{liteReliableMerged}, packet[1:liteHeader], sized(packet[liteFragmentHeader:]))
}

func sized(data []byte) []byte {
	return append(binary.LittleEndian.AppendUint16(nil, uint16(len(data))), data...)
}

// randomBatch is a message that every transport can carry, as it starts like a batch of Netcode's.
func randomBatch(random *rand.Rand) []byte {
	size := 8 + random.IntN(60)
	message := binary.LittleEndian.AppendUint32([]byte{0x60, 0x11, 1, 0}, uint32(size))
	for len(message) < size {
		message = append(message, byte(random.Uint32()))
	}
	return message
}

// conversation starts in mid-connection, and passes the wrap of the sequence numbers.
func conversation(v variant, random *rand.Rand, messages int) (packets [][]byte, want []string) {
	sender := senders[v.base]
	for range messages {
		message := randomBatch(random)
		for _, packet := range sender.send(65500+len(packets), message) {
			packets = append(packets, v.rewrite(packet))
		}
		want = append(want, describe(false, sender.channel, hex.EncodeToString(message)))
	}
	return packets, want
}

func receive(t *testing.T, spec string, packets [][]byte) *recorder {
	connection, sink := mustNew(t, spec).Connect(), new(recorder)
	for _, p := range packets {
		connection.Packet(&Packet{Payload: p}, false, sink)
	}
	connection.Close(sink)
	return sink
}

func TestDisorderAndRepeatsChangeNothing(t *testing.T) {
	for name, v := range variants {
		random := rand.New(rand.NewPCG(1, 2))
		packets, want := conversation(v, random, 30000)
		require.Greater(t, len(packets), 1<<16, "the numbers must recur")
		mixed := [][]byte{packets[0]}
		for group := range slices.Chunk(packets[1:], 40) {
			group = slices.Concat(group, group[:len(group)/4])
			random.Shuffle(len(group), func(i, j int) { group[i], group[j] = group[j], group[i] })
			mixed = append(mixed, group...)
		}
		assert.True(t, slices.Equal(want, receive(t, v.spec, mixed).events), name)
	}
}

func TestAMissingPacketCostsOneMessageAndIsReported(t *testing.T) {
	for name, v := range variants {
		packets, want := conversation(v, rand.New(rand.NewPCG(3, 4)), 30)
		for i := 1; i < len(packets)-1; i++ {
			got := receive(t, v.spec, slices.Delete(slices.Clone(packets), i, i+1))
			assert.Len(t, got.messages, len(want)-1, "%s without packet %d", name, i)
			assert.Subset(t, want, got.messages)
			assert.NotEmpty(t, got.losses)
		}
	}
}

// An old gap is given up when the window moves past it. That must not cost a newer gap its wait.
func TestAnOldGapDoesNotDisorderLaterResends(t *testing.T) {
	for spec, numbers := range map[string]*numbering{"enet": enetNumbering, "litenetlib": liteNumbering, "utp": utpNumbering} {
		window := int(numbers.window)
		var packets [][]byte
		var want []string
		for i := range window + 40 {
			message := binary.LittleEndian.AppendUint32([]byte{0x60, 0x11, 1, 0, 12, 0, 0, 0}, uint32(i))
			packets = append(packets, senders[spec].send(i, message)...)
			want = append(want, describe(false, senders[spec].channel, hex.EncodeToString(message)))
		}
		for late := window - 4; late < window+4; late++ {
			got := receive(t, spec, slices.Concat(packets[:1], packets[2:late], packets[late+1:late+20], packets[late:]))
			assert.True(t, slices.Equal(slices.Concat(want[:1], want[2:]), got.messages), "%s with %d resent", spec, late)
			assert.Len(t, got.losses, 1, "%s with %d resent", spec, late)
		}

		// After a pause in the capture, the first packet may have overtaken a resend.
		resumed := window + 20
		got := receive(t, spec, slices.Concat(packets[:1], packets[resumed+1:resumed+9], packets[resumed:]))
		assert.Equal(t, slices.Concat(want[:1], want[resumed:]), got.messages, spec)
		require.Len(t, got.losses, 1, spec)
		assert.Contains(t, got.losses[0], fmt.Sprintf("packets 1 to %d are not", resumed-1))
	}
}

func TestConnectionsShareOneBoundedPool(t *testing.T) {
	for spec, sender := range senders {
		transport, sink := mustNew(t, spec), new(recorder)
		first := sender.send(0, randomBatch(rand.New(rand.NewPCG(5, 6))))[0]
		waiting := append(sender.send(9, randomBatch(rand.New(rand.NewPCG(5, 6))))[0], make([]byte, 60000)...)
		if spec == "enet" {
			binary.BigEndian.PutUint16(waiting[10:], uint16(len(waiting)-28))
		}
		var connections []Connection
		for range 2 * poolBytes / len(waiting) {
			c := transport.Connect()
			c.Packet(&Packet{Payload: first}, false, sink)
			c.Packet(&Packet{Payload: waiting}, false, sink)
			connections = append(connections, c)
		}
		p := poolOf(connections[0])
		assert.InDelta(t, poolBytes, p.used, float64(2*len(waiting)), spec)
		*sink = recorder{}
		connections[0].Close(sink)
		assert.Contains(t, sink.losses[len(sink.losses)-1], "all connections together may hold 16 MiB", spec)
		for _, c := range connections[1:] {
			c.Close(sink)
		}
		assert.Zero(t, p.used, spec)
	}
}

func TestAMessageLargerThanThePoolIsJoined(t *testing.T) {
	transport, err := New("tcp(u32)", Options{Prefix: utpPrefix})
	require.NoError(t, err)
	large, small, sink := transport.Connect(), transport.Connect(), new(counter)
	large.Packet(&Packet{Payload: binary.LittleEndian.AppendUint32(nil, 20<<20)}, false, sink)
	for range 20 {
		large.Packet(&Packet{Payload: make([]byte, 1<<20)}, false, sink)
		small.Packet(&Packet{Payload: []byte{2, 0, 0, 0, 1}}, false, sink)
		small.Packet(&Packet{Payload: []byte{2}}, false, sink)
	}
	assert.Equal(t, counter{bytes: 20<<20 + 40}, *sink)
}

// counter is a sink that keeps nothing.
type counter struct{ bytes, losses int }

func (c *counter) Message(m Message) { c.bytes += len(m.Payload) }
func (c *counter) Lost(bool, string) { c.losses++ }
func (*counter) Control(string)      {}
func (*counter) Restart()            {}

func poolOf(c Connection) *pool {
	switch c := c.(type) {
	case *enet:
		return c.sides[0].pool
	case *liteNet:
		return c.sides[0].pool
	case *utp:
		return c.sides[0].pool
	}
	return c.(*tcp).format.pool
}

func BenchmarkInOrder(b *testing.B) {
	for spec, packet := range map[string]struct {
		header string
		number func(packet []byte, n int)
	}{
		"enet":       {"8000 0000 86000000 0064", func(p []byte, n int) { binary.BigEndian.PutUint16(p[6:], uint16(n)) }},
		"litenetlib": {"01000002", func(p []byte, n int) { binary.LittleEndian.PutUint16(p[1:], uint16(n)&0x7fff) }},
		"utp": {
			"01 1111111111111111 03 00000000 0000 ffff 0000000000000000 6c000000 6011 0100 6c000000",
			func(p []byte, n int) { binary.LittleEndian.PutUint16(p[14:], uint16(n)) },
		},
	} {
		b.Run(spec, func(b *testing.B) {
			connection, sink := mustNew(b, spec).Connect(), new(counter)
			p := &Packet{Payload: append(fixture.Unhex(b, packet.header), make([]byte, 100)...)}
			b.ReportAllocs()
			for n := 0; b.Loop(); n++ {
				packet.number(p.Payload, n)
				connection.Packet(p, false, sink)
			}
			require.Zero(b, sink.losses)
		})
	}
}

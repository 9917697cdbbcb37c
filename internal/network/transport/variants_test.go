package transport

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/fixture"
)

// recorded is traffic of ENet 1.3.17 and of ENet-CSharp 2.5.3, in which the client sends sixteen times "a" on channel 1.
var recorded = map[string][]string{
	"enet(crc32,range)": {
		"c cfff43ec24c12878837b88b1fdf1df576b999b36fcbb243e8a642656d33a3764660c941d8385",
		"s c00043ee15215de1847a89b0fdf41c0b82b9f8e21ba291effe79e69d2ce1e6e0e4",
		"c c00043f2431a803802fc08330715b409e97b3da490a4490355",
		"s 0000ed3c0cfd01010001000143f2",
	},
	"enet(csharp,crc64)": {
		"c 4fff00013ad4d89b1446dc0f" +
			"82ff00010000ffff0000050000010000000000020000000000000000000013880000000200000002ce8af8b400000000",
		"s 4000000394f51624e5bf0abb83ff0001000000000000050000010000000000020000000000000000000013880000000200000002ce8af8b4",
		"c 400000082e3797117cb13e5201ff00010001000386010001001061616161616161616161616161616161",
		"c 4000000aa98cc2425ab1462c86010001001061616161616161616161616161616161",
		"s 00001be897fa79ad738e0101000100010008",
	},
}

func TestRecordedENetVariants(t *testing.T) {
	for spec, steps := range recorded {
		assert.Equal(t, []string{"client 1 " + strings.Repeat("61", 16), "close"}, play(t, spec, steps...).events, spec)

		var payloads [][]byte
		for _, step := range steps {
			payloads = append(payloads, fixture.Unhex(t, step[2:]))
		}
		got, _ := guess(toPort(7777, payloads...))
		assert.Equal(t, spec, got.Spec)

		damaged := slices.Clone(steps)
		damaged[2] = damaged[2][:10] + "ff" + damaged[2][12:]
		losses := play(t, spec, damaged...).losses
		require.NotEmpty(t, losses, spec)
		assert.Contains(t, losses[0], "has the checksum ff", spec)
	}
}

func TestAWrongENetOptionNamesTheRightOne(t *testing.T) {
	const csharp, ranged = "c 4000 009b 86000001 0001 aa", "s c00088008b7390abd45c3a4454d3"
	for _, c := range [][3]string{
		{"enet", csharp, "enet(csharp)"},
		{"enet(crc32)", csharp, "enet(csharp)"},
		{"enet(crc64)", csharp, "enet(csharp)"},
		{"enet(crc64)", "c 0000 01ff0001 0001 0006", "enet(csharp)"},
		{"enet(csharp)", "c 8000 009b 86000001 0001 aa", "enet"},
		{"enet(csharp)", ranged, "enet"},
		{"enet(crc32)", ranged, "enet"},
		{"enet(zlib)", ranged, "enet(range)"},
		{"enet(range)", "c c000 0000 789c6b636060646054050003dc00ae", "enet(zlib)"},
		{"enet", recorded["enet(crc32,range)"][2], "enet(crc32)"},
		{"enet(crc32,zstd)", recorded["enet(crc32,range)"][2], "enet(crc32,range)"},
		{"enet", recorded["enet(csharp,crc64)"][2], "enet(csharp,crc64)"},
		{"enet(csharp)", recorded["enet(csharp,crc64)"][4], "enet(csharp,crc64)"},
	} {
		got := play(t, c[0], c[1])
		assert.Empty(t, got.messages, c)
		require.Len(t, got.losses, 1, c)
		assert.True(t, strings.HasSuffix(got.losses[0], "try the transport "+c[2]), "%v: %s", c, got.losses[0])
	}
}

func TestLiteNetLibVersions(t *testing.T) {
	const (
		either  = "c 02000002 0700 00000000000000" // acks of 0 to 2 in 1.x, and seven zeros in 2.x
		zeros   = "client 2 00000000000000"
		accept1 = "s 06 0100000000000000 00 00 00000000"
	)
	runScenarios(t, "litenetlib", []scenario{
		{
			"ReliableMerged", []string{"c 02050002 0100 aa 0200 bbcc", "c 02050002 0100 aa 0200 bbcc"},
			[]string{"client 2 aa", "client 2 bbcc", "close"},
		},
		{
			"inside a merged packet", []string{"c 0d 0200 00aa 0700 020000000100bb"},
			[]string{"client -1 aa", "client 0 bb", "close"},
		},
		{"a length past the end", []string{"s 040100", "c 02000002 0100 aa 0500 bb"},
			[]string{"client 2 aa", "lost: channel 2: a ReliableMerged packet ends with 3 bytes", "close"}},
		{
			"a damaged one is no ack", []string{"c 02000002 0500 bb"},
			[]string{"lost: a LiteNetLib ack of 7 bytes is not the mask", "close"},
		},
		{"snapshot length", []string{"c 02000002 0400 aa+3"}, []string{"client 2 aa+3", "close"}},
		{
			"a later ack shows 2.x", []string{either, "c 00aa", "s 03000002 010000000000000000"},
			[]string{zeros, "client -1 aa", "close"},
		},
		{"a later ping shows 1.x", []string{either, "c 00aa", "s 030100"}, []string{"client -1 aa", "close"}},
		{
			"nothing shows which", []string{either, "c 00aa"},
			[]string{"close", "lost: a packet is an ack in LiteNetLib 1 and", "client -1 aa"},
		},
		{
			"a handshake decides it", []string{accept1, "s 040100", "s" + either[1:]},
			[]string{"lost: a LiteNetLib packet of property 4 needs 11", "close"},
		},
		{
			"a reconnect may change it", []string{accept1, "c 06" + strings.Replace(liteRequest, " 01", " 02", 1), either},
			[]string{"restart", zeros, "close"},
		},
	})

	got := play(t, "litenetlib", append([]string{either}, slices.Repeat([]string{"c 00aa"}, maxBacklog)...)...)
	assert.Len(t, got.messages, maxBacklog)
	assert.Equal(t, "close", got.events[len(got.events)-1], "the wait is bounded")
}

func TestWhatWaitsForAVersionCountsAgainstThePool(t *testing.T) {
	transport, sink := mustNew(t, "litenetlib"), new(recorder)
	var connections []Connection
	for range 2 * poolBytes / 60000 {
		c := transport.Connect()
		c.Packet(&Packet{Payload: fixture.Unhex(t, "02000002 0700 00000000000000")}, false, sink)
		c.Packet(&Packet{Payload: make([]byte, 60000)}, false, sink)
		connections = append(connections, c)
	}
	assert.InDelta(t, poolBytes, poolOf(connections[0]).used, 2*60000)
	connections[1].Close(sink) // the first holds the largest lease, which is spared
	require.Len(t, sink.events, 1)
	assert.Contains(t, sink.events[0], "all connections together may hold 16 MiB")
}

func TestAnAcksLengthGivesLiteNetLibsWindow(t *testing.T) {
	message := func(sequence int) string { return fmt.Sprintf("c 02%02x%02x02 0100 aa", sequence&255, sequence>>8) }
	mask := make([]byte, 256/8+1)
	ack := func() string { return "s 03000002" + hex.EncodeToString(mask) }

	// With a window of 64, the first gap would have been given up by now.
	got := play(t, "litenetlib", message(0), ack(), message(400), message(1))
	assert.Equal(t, []string{"client 2 aa", "client 2 aa", "close"}, got.events[:3])

	mask[200/8] = 1
	got = play(t, "litenetlib", message(199), ack())
	assert.Equal(t, []string{"channel 2: a gap: reliable packet 200 is not in the capture"}, got.losses)
}

func TestLiteNetLibChecksum(t *testing.T) {
	const valid = "c 00 756e72656c6961626c652d612d31 697274ca"
	message := "client -1 " + hex.EncodeToString([]byte("unreliable-a-1"))
	runScenarios(t, "litenetlib(crc32c)", []scenario{
		{
			"valid, then damaged", []string{valid, "c 00 aa 00000000"},
			[]string{message, "lost: a LiteNetLib datagram has the checksum 00000000", "close"},
		},
		{"snapshot length", []string{"c 00 aabb 69+3", "c 00 aa+5"}, []string{"client -1 aabb", "client -1 aa+1", "close"}},
	})
	for _, step := range []string{"c 00 aabbccddee", "c 030100"} {
		got := play(t, "litenetlib(crc32c)", step)
		require.Len(t, got.events, 2)
		assert.True(t, strings.HasSuffix(got.events[0], "try the transport litenetlib"), got.events[0])
	}
	const advice = "lost: a LiteNetLib datagram ends with a checksum; try the transport litenetlib(crc32c)"
	assert.Equal(t, []string{advice, "close"}, play(t, "litenetlib", valid).events)
}

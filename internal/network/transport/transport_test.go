package transport

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/fixture"
)

func TestSpecs(t *testing.T) {
	specs := []string{
		"udp", "ENet", " enet ( CRC32 ) ", "enet(zlib)", "enet(crc32, zstd)", "enet(csharp, crc64)",
		"LiteNetLib", "litenetlib(crc32c)", "utp",
	}
	for _, spec := range specs {
		assert.False(t, mustNew(t, spec).Stream, spec)
	}
	assert.True(t, mustNew(t, "TCP( u16 )").Stream)
	for spec, want := range map[string]string{
		"quic":               "unknown transport quic; the transports are udp, tcp, ",
		"kcp":                "needs a schema",
		"enet(lz4)":          `has no option "lz4"`,
		"enet(zlib,zstd)":    `cannot take "zstd"`,
		"enet(csharp,range)": `cannot take "range" with "csharp"`,
		"enet(zlib":          "unbalanced",
		"utp(2)":             "takes no options",
	} {
		_, err := New(spec, Options{Prefix: u16Prefix})
		assert.ErrorContains(t, err, want)
	}
	assert.Contains(t, Find("ENET(zlib)").Caveat, "peer id")
	assert.Empty(t, Find("udp").Caveat)
}

type scenario struct {
	name  string
	steps []string
	want  []string // each is the start of an event
}

func runScenarios(t *testing.T, spec string, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			got := play(t, spec, s.steps...).events
			require.Len(t, got, len(s.want), strings.Join(got, "\n"))
			for i, want := range s.want {
				if strings.HasPrefix(want, "lost: ") {
					assert.Contains(t, got[i], want)
				} else {
					assert.Equal(t, want, got[i])
				}
			}
		})
	}
}

func TestTCP(t *testing.T) {
	runScenarios(t, "tcp(u16)", []scenario{
		{"split and joined", []string{"c 02", "s 0100 ff", "c 00 aa", "c bb 0000 0100 cc"},
			[]string{"server -1 ff", "client -1 aabb", "client -1 ", "client -1 cc", "close"}},
		{"a gap inside a message is counted over", []string{"c 0400 aa", "c dd 0100 ee+2"},
			[]string{"lost: a gap: 2 bytes inside a message of 4", "client -1 ee", "close"}},
		{"a gap over a prefix ends the direction", []string{"c 0200 aa", "c 0100 ee+2", "s 0100 ff"},
			[]string{"lost: a gap: 2 bytes of the stream", "server -1 ff", "close", "lost: 4 bytes of the stream were skipped"}},
		{"reconnect", []string{"c open", "s open", "c 0200 aa", "c open", "s open", "c 0100 bb"},
			[]string{"lost: the stream ends after 1 of a message's 2 bytes", "restart", "client -1 bb", "close"}},
	})
}

func TestTCPSkipsAMessageOverTheLimit(t *testing.T) {
	transport, err := New("tcp(u16)", Options{Prefix: u16Prefix, MaxSize: 2})
	require.NoError(t, err)
	var sink recorder
	transport.Connect().Packet(&Packet{Payload: fixture.Unhex(t, "0300 aabbcc 0200 ddee")}, false, &sink)
	assert.Equal(t, []string{"lost: a message of 3 bytes is over the size limit of 2", "client -1 ddee"}, sink.events)
}

func enetConnectStep(id string) string {
	return "c 8fff 0000 82ff0001 0000ffff" + strings.Repeat("00", 32) + id + "00000000"
}

func TestENet(t *testing.T) {
	connect := enetConnectStep("44c26f5d")
	reliable := func(sequence, data string) string { return "c 8000 0000 8600" + sequence + "0001" + data }
	runScenarios(t, "enet", []scenario{
		{"ordered, once each", []string{connect, reliable("0002", "bb"), reliable("0001", "aa"), reliable("0002", "bb"), connect},
			[]string{"client 0 aa", "client 0 bb", "close"}},
		{"an unreliable message waits for the reliable one before it",
			[]string{connect, "c 0000 07000001 0001 0001 bb", "c 0000 07000001 0001 0001 bb", reliable("0001", "aa")},
			[]string{"client 0 aa", "client 0 bb", "close"}},
		{
			"unsequenced duplicates",
			[]string{"c 0000 49000000 0002 0001 aa", "c 0000 49000000 0001 0001 bb", "c 0000 49000000 0002 0001 aa"},
			[]string{"client 0 aa", "client 0 bb", "close"},
		},
		{"a resend from before the capture", []string{reliable("0100", "bb"), reliable("00ff", "aa"), reliable("00ff", "aa")},
			[]string{"client 0 bb", "client 0 aa", "close"}},
		{"a gap ends with the capture", []string{connect, reliable("0003", "cc")},
			[]string{"close", "lost: channel 0: a gap: reliable packets 1 to 2", "client 0 cc"}},
		{"an acknowledged gap is not waited for",
			[]string{connect, "s 0000 01000001 0001 0000", reliable("0002", "bb"), "wait 1s", reliable("0003", "cc")},
			[]string{"lost: channel 0: a gap: reliable packet 1 ", "client 0 bb", "client 0 cc", "close"}},
		{
			"any gap ends in time",
			[]string{
				connect, reliable("0002", "bb"), "wait 29s", reliable("0003", "cc"), "s 0000 49000000 0001 0001 ff",
				"wait 1s", reliable("0004", "dd"),
			},
			[]string{"server 0 ff", "lost: channel 0: a gap", "client 0 bb", "client 0 cc", "client 0 dd", "close"},
		},
		{"a long pause in the capture", []string{reliable("0001", "aa"), reliable("8500", "bb")},
			[]string{"client 0 aa", "close", "lost: channel 0: a gap: reliable packets 2 to 34047", "client 0 bb"}},
		{"reconnect", []string{connect, reliable("0001", "aa"), enetConnectStep("00000001"), reliable("0001", "bb")},
			[]string{"client 0 aa", "restart", "client 0 bb", "close"}},
		{
			"reconnect whose handshake was missed",
			[]string{reliable("0007", "aa"), "c 9000 0000 86000001 0001 bb", reliable("0007", "aa")},
			[]string{"client 0 aa", "restart", "client 0 bb", "close"},
		},
		{"unreliable fragments in any order", []string{
			"c 0000 0c000000 0001 0001 00000002 00000001 00000003 00000002 cc",
			"c 0000 0c000000 0001 0001 00000002 00000001 00000003 00000002 cc",
			"c 0000 0c000000 0001 0002 00000002 00000000 00000003 00000000 aabb",
			"c 0000 0c000000 0001 0002 00000002 00000000 00000003 00000000 aabb"},
			[]string{"client 0 aabbcc", "close"}},
		{"fragments that leave a hole", []string{"c 8000 0000 88000001 0001 0001 00000001 00000000 01000000 00000000 aa"},
			[]string{"lost: channel 0: a message of 16777216 bytes is not filled exactly by its 1 fragment", "close"}},
		{
			"an unfinished message expires",
			[]string{"c 8000 0000 88000001 0001 0001 00000002 00000000 00000002 00000000 aa", "wait 1m", "c 8000 0000 85ff0002"},
			[]string{"lost: channel 0: a message is incomplete, with 1 of its 2 fragments", "close"},
		},
		{"commands before a bad one are kept", []string{reliable("0001", "aa") + "0d000000"},
			[]string{"client 0 aa", "lost: ENet has no command of kind 13", "close"}},
		{"snapshot length", []string{"c 8000 0000 86000001 0004 aa+3"}, []string{"client 0 aa+3", "close"}},
		{"a checksum that was not announced", []string{"c 0000 1add0194 01ff000200021bbe"},
			[]string{"lost: an ENet datagram seems to have a checksum; try the transport enet(crc32)", "close"}},
		{"zlib", []string{"c c000 0000 789c6b636060646054050003dc00ae"}, []string{"client 0 25", "close"}},
		{
			"the range coder, in a block that starts as zlib's do", []string{"c 4000 081d4de7f3652509fffa"},
			[]string{"client 34 aa", "close"},
		},
		{
			"another compression", []string{"c 4000 86020304"},
			[]string{"lost: a compressed ENet datagram is damaged, or is not of", "close"},
		},
	})
}

func TestENetChecksum(t *testing.T) {
	c := mustNew(t, "enet(crc32)").Connect().(*enet)
	c.fromStart, c.connectID = true, 0x44c26f5d
	var sink recorder
	c.Packet(&Packet{Payload: fixture.Unhex(t, "0000 1add0194 01ff000200021bbe")}, false, &sink)
	c.Packet(&Packet{Payload: fixture.Unhex(t, "0000 1add0195 01ff000200021bbe")}, false, &sink)
	assert.Equal(t, map[string]int{"ack": 1}, sink.controls)
	assert.Equal(t, []string{"an ENet datagram has the checksum 1add0195, and should have 1add0194"}, sink.losses)
}

func TestLiteNetLib(t *testing.T) {
	accept := "s 06 0100000000000000 00 00 00000000"
	runScenarios(t, "litenetlib", []scenario{
		{"merged", []string{"c 0c 0200 00aa 0300 030100 0500 01000002bb"}, []string{"client -1 aa", "client 2 bb", "close"}},
		{
			"merged and cut", []string{"c 0c 0200 00aa 0900 00"},
			[]string{"client -1 aa", "lost: a merged LiteNetLib packet ends with 3 bytes", "close"},
		},
		{
			"unordered comes at once, and once",
			[]string{accept, "c 01010000 bb", "c 01010000 bb", "c 01000000 aa", "c 01010000 bb"},
			[]string{"client 0 bb", "client 0 aa", "close"},
		},
		{
			"sequenced drops what is stale", []string{"c 01ff7f01 aa", "c 01010001 cc", "c 01000001 bb"},
			[]string{"client 1 aa", "client 1 cc", "close"},
		},
		{
			"fragments", []string{accept, "c 81010002 0700 0100 0200 bb", "c 81000002 0700 0000 0200 aa"},
			[]string{"client 2 aabb", "close"},
		},
		{"the last packet is acknowledged but not captured", []string{accept, "c 01000002 aa", "s 02000002 030000000000000000"},
			[]string{"client 2 aa", "close", "lost: channel 2: a gap: reliable packet 1 "}},
		{"reconnect", []string{accept, "c 01000002 aa", "s 26 0200000000000000 01 00 00000000", "c 01010002 ff", "c 21000002 bb"},
			[]string{"client 2 aa", "restart", "client 2 bb", "close"}},
		{"an invalid property", []string{"c 13"}, []string{"lost: LiteNetLib has no packet property 19", "close"}},
	})
}

func TestUTP(t *testing.T) {
	const (
		request = "c 5554500101 1111111111111111"
		data    = "c 01 1111111111111111 "
		batch   = "60110100180000005300f8bd944735bda911e20100000000"
		framed  = "18000000" + batch
	)
	reliable := func(sequence, payload string) string {
		return data + "03 00000000" + sequence + "ffff 0000000000000000" + payload
	}
	runScenarios(t, "utp", []scenario{
		{
			"the reliable pipeline is a stream",
			[]string{request, reliable("0100", framed[4:]+framed), reliable("0000", framed[:4]), reliable("0000", framed[:4])},
			[]string{"client 3 " + batch, "client 3 " + batch, "close"},
		},
		{"the capture starts inside a batch", []string{reliable("0500", framed[40:]+framed[:10]), reliable("0600", framed[10:])},
			[]string{"lost: 8 bytes of the stream were skipped", "client 3 " + batch, "close"}},
		{
			"the next batch is found after a gap",
			[]string{request, reliable("0000", framed[:20]), reliable("0200", framed[40:]+framed)},
			[]string{
				"close", "lost: channel 3: a gap: reliable packet 1 ", "lost: 14 bytes of the stream were skipped",
				"client 3 " + batch,
			},
		},
		{
			"a mask of four bytes", []string{request, data + "03 00000000 0000 ffff 00000000" + framed},
			[]string{"client 3 " + batch, "close"},
		},
		{
			"a stated mask", []string{request, data + "03 00100000 0000 ffff" + strings.Repeat("ff", 16) + framed},
			[]string{"client 3 " + batch, "close"},
		},
		{
			"fragments across the wrap",
			[]string{data + "01 ffbf" + framed[:20], data + "01 0000" + framed[20:30], data + "01 0140" + framed[30:] + framed},
			[]string{"client 1 " + batch, "client 1 " + batch, "close"},
		},
		{
			"a missing fragment discards the lot",
			[]string{data + "01 0080" + framed, data + "01 0240" + framed, data + "01 03c0" + framed, data + "01 03c0" + framed},
			[]string{
				"lost: channel 1: a fragmented message is incomplete", "lost: channel 1: a fragment of 28 bytes",
				"client 1 " + batch, "close",
			},
		},
		{
			"sequenced drops what is stale", []string{data + "02 0100 01c0" + framed, data + "02 0000 00c0" + framed},
			[]string{"client 2 " + batch, "close"},
		},
		{
			"another token is another connection",
			[]string{request, reliable("0000", framed), "c 03 2222222222222222", reliable("0100", framed)},
			[]string{"client 3 " + batch, "restart", "close"},
		},
		{"snapshot length", []string{data + "01 00c0 18000000 6011+22"}, []string{"client 1 6011+22", "close"}},
	})
}

func TestUnityTransport1IsNotTakenForControlPackets(t *testing.T) {
	const token = "1122334455667788"
	for name, datagram := range map[string]string{
		"request":            "00 00" + token,
		"accept":             "02 01" + token + token,
		"disconnect":         "03 00" + token,
		"data":               "04 00" + token + "0100 0000 ff",
		"data in a pipeline": "04 02" + token + "01 00c0 01000000 ff",
		"ping":               "05 00" + token,
		"pong":               "06 00" + token,
	} {
		got := play(t, "utp", "c "+datagram)
		assert.Equal(t, []string{"a datagram looks like Unity Transport 1, and only version 2 is supported"}, got.losses, name)
	}
	got := play(t, "utp", "c 04"+token+"0400 00000000", "s 05"+token+"0200 0f00", "c 03"+token, "c 02"+token)
	assert.Empty(t, got.losses)
	assert.Equal(t, map[string]int{"mtu": 2, "ping": 1, "disconnect": 1}, got.controls)
}

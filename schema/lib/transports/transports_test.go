package transports_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema"
)

var (
	client = netip.MustParseAddrPort("192.0.2.1:50000")
	server = netip.MustParseAddrPort("192.0.2.2:7777")
)

// packet is a datagram or a TCP segment.
type packet struct {
	fromServer bool
	data       []byte
}

type received struct {
	channel, connection int
	payload             string
}

func load(t *testing.T, transport string) *schema.Schema {
	t.Helper()
	s, err := schema.Parse("game.pks", "protocol { transport "+transport+"; root Message }\ntype Message = bytes(...)",
		schema.Options{})
	require.NoError(t, err)
	return s
}

// follow reads a capture of some packets, a millisecond apart, with a schema's transport.
func follow(
	t *testing.T, s *schema.Schema, protocol captures.Protocol, packets []packet,
) (messages []received, problems []string) {
	t.Helper()
	var file bytes.Buffer
	writer := captures.NewWriter(&file)
	for i, p := range packets {
		written := captures.Packet{
			Protocol: protocol,
			Time:     time.UnixMilli(1e12 + int64(i)),
			Src:      client,
			Dst:      server,
			Payload:  p.data,
		}
		if p.fromServer {
			written.Src, written.Dst = server, client
		}
		require.NoError(t, writer.Write(&written))
	}
	require.NoError(t, writer.Flush())
	pipeline, err := decode.Open([]decode.Input{{Name: "game.pcapng", Reader: &file}},
		decode.Options{Schema: s, Source: decode.SourceOptions{
			Port: server.Port(), Problem: func(p decode.Problem) { problems = append(problems, p.Message) },
		}})
	require.NoError(t, err)
	require.NoError(t, pipeline.Each(func(r *decode.Result) error {
		require.Nil(t, r.Err)
		messages = append(messages, received{r.Channel, r.Connection, string(r.Payload)})
		return nil
	}))
	return messages, problems
}

// example is a capture in literal bytes.
type example struct {
	name     string
	packets  []string // hex; the server's begin with <
	messages []string // "channel text", with -1 for no channel, and "restart" where a new connection begins
	problems []string // a part of each
}

func run(t *testing.T, transport string, protocol captures.Protocol, examples []example) {
	s := load(t, transport)
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			var packets []packet
			for _, text := range e.packets {
				text, fromServer := strings.CutPrefix(text, "<")
				data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
				require.NoError(t, err)
				packets = append(packets, packet{fromServer, data})
			}
			messages, problems := follow(t, s, protocol, packets)
			var got []string
			for i, m := range messages {
				if i > 0 && m.connection != messages[i-1].connection {
					got = append(got, "restart")
				}
				got = append(got, fmt.Sprint(m.channel, " ", m.payload))
			}
			require.Equal(t, e.messages, got, problems)
			require.Len(t, problems, len(e.problems))
			for i, part := range e.problems {
				require.Contains(t, problems[i], part)
			}
		})
	}
}

func TestKCP(t *testing.T) {
	const (
		first  = "01000000 51 01 8000 00000000 00000000 00000000 02000000 6162"
		second = "01000000 51 00 8000 00000000 01000000 00000000 01000000 63"
		third  = "01000000 51 00 8000 00000000 02000000 00000000 01000000 64"
		ack    = "01000000 52 00 8000 00000000 00000000 01000000 00000000"
		ask    = "01000000 53 00 8000 00000000 00000000 00000000 00000000"
		tell   = "01000000 54 00 8000 00000000 00000000 00000000 00000000"
	)
	run(t, "kcp", captures.UDP, []example{
		{"fragments out of order", []string{second, first, second}, []string{"1 abc"}, nil},
		{
			"commands share a datagram",
			[]string{ack + ask + first + tell + second + third, "<" + ack},
			[]string{"1 abc", "1 d"},
			nil,
		},
		{"a tail is no message", []string{second, third}, []string{"1 d"}, []string{"a gap", "left out"}},
		{"a message that never ends", []string{first}, nil, []string{"incomplete"}},
		{
			"another conversation",
			[]string{first, "02000080 51 00 8000 00000000 00000000 00000000 01000000 78", second},
			[]string{"2 x", "1 abc"}, nil,
		},
		{"an unknown command", []string{strings.Replace(first, "51", "55", 1)}, nil, []string{"85 is not a member of"}},
	})
}

func TestKCP2K(t *testing.T) {
	const (
		hello  = "01 00000000 00000000 51 00 0010 0f000000 00000000 00000000 01000000 01"
		answer = "<01 11223344 00000000 51 00 0010 0f000000 00000000 01000000 01000000 01"
		first  = "01 11223344 00000000 51 01 0010 10000000 01000000 01000000 02000000 0361"
		second = "01 11223344 00000000 51 00 0010 10000000 02000000 01000000 01000000 62"
		ping   = "01 11223344 00000000 51 00 0010 10000000 03000000 01000000 01000000 02"
		pong   = "01 11223344 00000000 51 00 0010 10000000 04000000 01000000 05000000 04 10000000"
		// The client has heard the server, but not that its hello arrived.
		helloAgain = "01 11223344 00000000 51 00 0010 20000000 00000000 01000000 01000000 01"
	)
	run(t, "kcp2k", captures.UDP, []example{
		{
			"both channels",
			[]string{hello, hello, answer, second, "02 11223344 04 75", first, ping, pong, "02 11223344 05"},
			[]string{"1 u", "0 ab"}, nil,
		},
		{"a resent hello", []string{hello, answer, first, second, helloAgain, first, second}, []string{"0 ab"}, nil},
		{
			"a reconnect",
			[]string{hello, answer, first, second, hello, answer, first, second},
			[]string{"0 ab", "restart", "0 ab"},
			nil,
		},
		{"an unknown delivery", []string{"03 11223344 04 75"}, nil, []string{"3 is not a member of"}},
	})
}

func TestRakNet(t *testing.T) {
	const (
		magic   = "00ffff00fefefefefdfdfdfd12345678"
		open1   = "05" + magic + "06 00000000"
		reply1  = "<06" + magic + "0000000000000001 00 0240"
		open2   = "07" + magic + "04 3ffffdfd 1e61 0240 0000000000000002"
		ordered = "84 000000 60 0008 000000 000000 00 61"
	)
	run(t, "raknet", captures.UDP, []example{
		{"each reliability", []string{"84 000000" +
			"00 0008 61" + "20 0008 000000 000000 01 62" + "40 0008 000000 63" + "60 0008 010000 000000 02 64" +
			"80 0008 020000 000000 000000 03 65" + "a0 0008 66" + "c0 0008 030000 67" + "e0 0008 040000 010000 02 68",
		}, []string{"-1 a", "1 b", "-1 c", "2 d", "3 e", "-1 f", "-1 g", "2 h"}, nil},
		{"a length in bits", []string{"84 000000 00 000a 6140 00 0008 62"}, []string{"-1 a@", "-1 b"}, nil},
		{"a split with a resend", []string{
			"84 000000 70 0008 010000 000000 00 00000002 0007 00000001 62",
			"84 010000 70 0008 000000 000000 00 00000002 0007 00000000 61",
			"84 020000 70 0008 010000 000000 00 00000002 0007 00000001 62",
		}, []string{"0 ab"}, nil},
		{"an ordered message restarts the sequence", []string{
			"84 000000 20 0008 050000 000000 00 61",
			"84 010000 20 0008 040000 000000 00 78",
			"84 020000 60 0008 000000 000000 00 62",
			"84 030000 20 0008 000000 010000 00 63",
		}, []string{"0 a", "0 b", "0 c"}, nil},
		{"the sequence wraps", []string{
			"84 000000 20 0008 ffffff 000000 00 61", "84 010000 20 0008 000000 000000 00 62",
			"84 020000 20 0008 010000 000000 00 63",
		}, []string{"0 a", "0 b", "0 c"}, nil},
		{"a doubled datagram", []string{"84 000000 00 0008 61", "84 000000 00 0008 61"}, []string{"-1 a"}, nil},
		{"acks and offline messages", []string{
			"01 0000000000000001" + magic, "<c0 0002 01 000000 00 020000 050000", "<e0 3f800000 0001 01 000000",
			"<a0 0001 01 010000", ordered,
		}, []string{"0 a"}, nil},
		{
			"a reconnect",
			[]string{open1, open1, reply1, open2, ordered, open1, reply1, open2, ordered},
			[]string{"0 a", "restart", "0 a"},
			nil,
		},
		{"a late second request", []string{open1, reply1, open2, ordered, open2, ordered}, []string{"0 a"}, nil},
		{
			"a request without the magic",
			[]string{ordered, "05" + strings.Repeat("00", 20), ordered},
			[]string{"0 a"},
			[]string{"_magic"},
		},
		{"four billion fragments", []string{"84 000000 50 0008 000000 ffffffff 0000 00000000 61"}, nil, []string{"incomplete"}},
	})
}

func TestPhoton(t *testing.T) {
	const (
		one     = "0001 00 01 00000010 0a0b0c0d" // a header for one command
		connect = "ffff 00 01 00000000 0a0b0c0d 02 ff 01 04 0000002c 00000001" +
			"000004b0 00008000 00000002 00000000 00000000 00001388 00000002 00000002"
		first = one + "06 00 01 04 0000000d 00000001 61"
	)
	run(t, "photon", captures.UDP, []example{
		{"fragments take their turn", []string{
			connect,
			one + "06 00 01 04 0000000d 00000003 64",
			one + "08 00 01 04 00000021 00000002 00000001 00000002 00000001 00000003 00000002 63",
			one + "08 00 01 04 00000022 00000001 00000001 00000002 00000000 00000003 00000000 6162",
			one + "08 00 01 04 00000021 00000002 00000001 00000002 00000001 00000003 00000002 63",
		}, []string{"0 abc", "0 d"}, nil},
		{"each kind has its own numbers", []string{
			first,
			one + "07 00 00 04 00000011 00000001 00000001 62",
			one + "0b 00 02 04 00000011 00000000 00000001 63",
			one + "0e 00 03 04 0000000d 00000001 64",
			one + "08 00 01 04 00000021 00000002 00000002 00000002 00000000 00000002 00000000 65",
			one + "0f 00 03 04 00000021 00000002 00000002 00000002 00000000 00000002 00000000 67",
			one + "08 00 01 04 00000021 00000003 00000002 00000002 00000001 00000002 00000001 66",
			one + "0f 00 03 04 00000021 00000003 00000002 00000002 00000001 00000002 00000001 68",
		}, []string{"0 a", "0 b", "0 c", "0 d", "0 ef", "0 gh"}, nil},
		{"acks and pings", []string{
			"7d7d7d7d7d7d7d7d7d7d7d7d 12",
			"0001 00 03 00000010 0a0b0c0d 01 00 00 00 00000014 00000000 00000001 00000032" +
				"05 ff 01 04 0000000c 00000002 06 01 01 04 0000000d 00000001 61",
		}, []string{"1 a"}, nil},
		{"a checksum", []string{
			"0001 cc 01 00000010 0a0b0c0d 3334f26a 06 00 01 04 0000000d 00000001 78",
			"0001 cc 01 00000010 0a0b0c0d 3334f26a 06 00 01 04 0000000d 00000001 61",
		}, []string{"0 a"}, []string{"crc"}},
		{"encryption", []string{"0001 01 0a0b0c0d 5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e5e"}, nil, []string{`mode is "encrypted"`}},
		{"a reconnect", []string{connect, connect, first, connect, first}, []string{"0 a", "restart", "0 a"}, nil},
	})
}

// The frames that say Hello are those of RFC 6455, section 5.7.
func TestWebSocket(t *testing.T) {
	text := func(s string) string { return hex.EncodeToString([]byte(s)) }
	request := text("GET / HTTP/1.1\r\nUpgrade: websocket\r\n\r\n")
	run(t, "websocket", captures.TCP, []example{
		{"after the upgrade", []string{
			request, "<" + text("HTTP/1.1 101 Switching Protocols\r\n\r\n") + "81 05 48656c6c6f", "81 85 37fa213d 7f9f4d5158",
		}, []string{"1 Hello", "1 Hello"}, nil},
		{"a ping between fragments", []string{"<01 03 48656c 89 05 48656c6c6f 80 02 6c6f 88 02 03e8"}, []string{"1 Hello"}, nil},
		{
			"each direction has its own fragments",
			[]string{"<02 01 61", "81 81 00000001 62", "<80 01 63"},
			[]string{"1 b", "2 ac"},
			nil,
		},
		{"long lengths", []string{"<82 7e 0001 61 82 7f 0000000000000001 62 82 00"}, []string{"2 a", "2 b", "2 "}, nil},
		{
			"a start that was missed",
			[]string{"<00 01 6c 80 01 6f 82 01 61"},
			[]string{"2 a"},
			[]string{"start_was_read", "start_was_read"},
		},
		{"compression", []string{"<c1 07 f248cdc9c90700 81 01 61"}, []string{"1 a"}, []string{"compressed is true"}},
		{
			"compressed fragments",
			[]string{"<41 03 f248cd 80 04 c9c90700 81 01 61"},
			[]string{"1 a"},
			[]string{"compressed is true", "start_was_read"},
		},
		{"a refused upgrade", []string{request, "<" + text("HTTP/1.1 403 Forbidden\r\n\r\n")}, nil, []string{`"403"`}},
		{"a frame that never ends", []string{"<82 7f 0000000100000000 61"}, nil, []string{"over the size limit", "skipped"}},
	})
}

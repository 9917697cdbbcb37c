package transport_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/internal/testkit/fixture"
)

// perform makes the calls that a script's lines name, and requires the lines after each to be what it gives.
func perform(t *testing.T, script string) {
	t.Helper()
	var peer transport.Peer
	var given []string
	now, ended := epoch, false
	for line := range strings.Lines(strings.TrimSpace(script)) {
		line = strings.TrimSpace(line)
		verb, rest, _ := strings.Cut(line, " ")
		if verb == ">" || verb == "message" || verb == "ended" || verb == "lost" {
			require.NotEmpty(t, given, line)
			require.Equal(t, line, given[0])
			given = given[1:]
			continue
		}
		require.Empty(t, given, "before "+line)
		var got inbox
		var datagrams [][]byte
		var err error
		first, second, _ := strings.Cut(rest, " ")
		switch verb {
		case "open":
			peer, err = peersOf(t, first).New(recordedOptions(t, first, second))
			require.NoError(t, err)
			datagrams = peer.Open(now)
		case "<":
			datagrams = peer.Receive(now, fixture.Unhex(t, rest), &got)
		case "send":
			datagrams, err = peer.Send(now, &transport.Message{Payload: []byte(first), Channel: -1, Delivery: second})
		case "ping":
			datagrams = peer.Ping(now)
		case "close":
			require.Zero(t, peer.Status().Unacked)
			datagrams = peer.Close(now)
		case "wait":
			var d time.Duration
			d, err = time.ParseDuration(rest)
			now = now.Add(d)
			datagrams = peer.Tick(now)
		default:
			require.Equal(t, "#", verb)
			continue
		}
		require.NoError(t, err)
		given = linesOf(got, datagrams)
		why := peer.Status().Ended
		if why != nil && !ended {
			given, ended = append(given, "ended "+why.Error()), true
		}
	}
	require.Empty(t, given)
}

func recordedOptions(t *testing.T, spec, opening string) (options transport.PeerOptions) {
	name, _ := transport.Split(spec)
	if opening != "" {
		options.Opening = name + ":" + string(fixture.Unhex(t, opening))
	}
	return options
}

func linesOf(got inbox, datagrams [][]byte) (lines []string) {
	for _, m := range got.messages {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("message %d %s %s", m.Channel, m.Payload, m.Delivery)))
	}
	for _, reason := range got.losses {
		lines = append(lines, "lost "+reason)
	}
	for _, datagram := range datagrams {
		lines = append(lines, fmt.Sprintf("> %x", datagram))
	}
	return lines
}

func TestPeersSayWhatRealServersAccepted(t *testing.T) {
	text, err := os.ReadFile("testdata/real-servers.txt")
	require.NoError(t, err)
	for _, script := range strings.Split(strings.ReplaceAll(string(text), "\r", ""), "\n\n")[1:] {
		title, _, _ := strings.Cut(script, "\n")
		t.Run(title, func(t *testing.T) { perform(t, script) })
	}
}

const (
	enetRequest = `open enet
		> 8fff000082ff00010000ffff0000057800010000000000ff000000000000000000001388000000020000000238ffff6800000000
`
	enetTerms   = " 00000578 00010000 00000002 00000000 00000000 00001388 00000002 00000002 "
	liteGreeted = `open litenetlib
		> 050d000000b208e4e85ee5db08000000001002000000000000000000000000000000
		< 06b208e4e85ee5db08 02 00 00000000
`
	kcp2kGreeted = `open kcp2k
		> 010000000000000000510000040000000000000000000000000100000001
		< 01 aabbccdd 00000000 5100 0100 00000000 00000000 01000000 01000000 01
		> 01aabbccdd000000005200000400000000000000000100000000000000
`
)

func TestPeersFollowWhatTheServerSays(t *testing.T) {
	for name, script := range map[string]string{
		"ENet's ids and sessions": enetRequest + `< 8000 0001 83ff0001 0005 0102` + enetTerms + `00000000
			< 9000 0001 83ff0001 0005 0102` + enetTerms + `38ffff68
			> 200501ff000100010001
			< 8000 0002 86000001 0001 61
			< 9000 0002 86000001 0001 62
			message 0 b
			> 20050100000100010002`,
		"a handshake that ENet does not allow": enetRequest + `< 8000 0001 83ff0001 0fff 0000` + enetTerms + `38ffff68
			ended the server's handshake has 2 channels and the peer id 4095, which ENet does not allow`,
		"ENet-CSharp's answer to ENet": enetRequest + `< 4000 0001 83ff0001 0000 0000` + enetTerms + `38ffff68
			lost an ENet datagram seems to be ENet-CSharp's; try the transport enet(csharp)`,
		"LiteNetLib's connection number, window and MTU": liteGreeted + `< 01000002 61
			send b
			> 4100000262
			< 42000002 0100 00
			< 41010002 64
			> 42000002020000
			< 49 09000000 09000000
			> 4a0900000009000000
			< 47b208e4e85ee5db08 1b6e6f
			> 4d
			ended the server closed the connection, with the data "\x1bno"`,
		"a LiteNetLib server that was restarted": liteGreeted + `< 0e
			< 0e01
			wait 1s
			> 430100
			< 0e
			> 4eb208e4e85ee5db08020100000000
			< 0e01
			ended the server no longer knows the connection`,
		"a channel that LiteNetLib ignores": liteGreeted + "send a\n> 4100000261\n" +
			strings.Repeat("wait 9s\n> 4100000261\n< 4062\nmessage -1 b unreliable\n", 3) + `wait 3s
			ended the server has not acknowledged a packet in 30s; it may lack that channel`,
		"Unity Transport's lost accept and MTU probe": `open utp
			> 55545001018ae0232168ffff38
			< 02 1111111111111111
			< 04 8ae0232168ffff38 0300 000000
			> 058ae0232168ffff3802000e00
			wait 500ms
			> 038ae0232168ffff38`,
		"KCP's window of one, its probe and another cookie": kcp2kGreeted + `send a
			> 01aabbccdd0000000051000004000000000100000001000000020000000361
			send b
			< 02 11111111 05
			< 01 aabbccdd 00000000 5300 0100 00000000 00000000 02000000 00000000
			> 01aabbccdd000000005400000400000000000000000100000000000000
			> 01aabbccdd0000000051000004000000000200000001000000020000000362
			< 01 aabbccdd 00000000 5100 0100 00000000 01040000 02000000 02000000 0363`,
	} {
		t.Run(name, func(t *testing.T) { perform(t, script) })
	}
}

func TestAClientConnectsAsTheRecordedOneDid(t *testing.T) {
	for _, c := range []struct{ spec, request, message, want string }{
		{
			"enet", "8fff1234 82ff0001 0007 0102" + enetTerms + "44c26f5d 0000002a", "8000 0000 86000001 0001 aa",
			"8fff0000 82ff0001 0000 ffff" + enetTerms + "38ffff68 0000002a",
		},
		{
			"litenetlib", "26 0d000000 1111111111111111 00000000 10 02001e617f0000010000000000000000 0200 6b", "20aa",
			"06 0d000000 b208e4e85ee5db08 00000000 10 02001e617f0000010000000000000000 0200 6b",
		},
		{
			"utp", "5554500101 1111111111111111 0200abcd", "01 1111111111111111 01 00c0 01000000 aa",
			"5554500101 8ae0232168ffff38 0200abcd",
		},
	} {
		reader, err := transport.New(c.spec, transport.Options{})
		require.NoError(t, err)
		var got inbox
		connection := reader.Connect()
		for _, packet := range []string{c.request, c.message} {
			connection.Packet(&transport.Packet{Payload: fixture.Unhex(t, packet)}, false, &got)
		}
		require.Len(t, got.messages, 1, c.spec)
		peer, err := peersOf(t, c.spec).New(transport.PeerOptions{Opening: got.messages[0].Opening})
		require.NoError(t, err)
		assert.Equal(t, [][]byte{fixture.Unhex(t, c.want)}, peer.Open(epoch), c.spec)
	}
}

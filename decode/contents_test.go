package decode

import (
	"bytes"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/captures"
)

func TestTheGameIsNamedBeforeBusierServices(t *testing.T) {
	noise := slices.Repeat([]string{"5353 5353 00", "443 50001 00", "50002 53 00"}, 3)
	_, summary := read(t, SourceOptions{}, placed, captureOf(t, append(noise, "7777 50000 ff")...))
	contents := summary.Captures[0]
	assert.Contains(t, contents.String(), "the likeliest UDP ports are 7777 (1 datagram), 53 (3), 443 (3) and 5353 (3)")
	assert.Equal(t, "the game is likely on UDP port 7777. Try --port 7777", contents.Hint())

	_, summary = read(t, SourceOptions{}, placed, captureOf(t, noise...))
	assert.Empty(t, summary.Captures[0].Hint())

	_, summary = read(t, SourceOptions{Transport: "litenetlib"}, placed, captureOf(t, append(noise, "7777 50000 00ff")...))
	assert.Contains(t, summary.Notes[0], "10.0.0.1:7777 was taken for the server")
}

func TestAGameOverTCPIsNamedBeforeDNS(t *testing.T) {
	at := func(port uint16) netip.AddrPort { return netip.AddrPortFrom(netip.MustParseAddr("10.0.0.1"), port) }
	var file bytes.Buffer
	writer := captures.NewWriter(&file)
	// Only the handshake shows that the higher port is the server's.
	require.NoError(t, writer.Write(&captures.Packet{Protocol: captures.TCP, Src: at(2000), Dst: at(50000), Opens: true}))
	for range 5 {
		require.NoError(t, writer.Write(&captures.Packet{Src: at(50001), Dst: at(53), Payload: []byte{1}}))
	}
	require.NoError(t, writer.Flush())

	_, summary := read(t, SourceOptions{Port: 9}, placed, Input{"match.pcapng", &file})
	assert.Regexp(t, `the busiest TCP port is 50000 .*; the busiest UDP port is 53 `, summary.Captures[0].String())
	assert.Contains(t, summary.Captures[0].Hint(), "likely on TCP port 50000. Try --port 50000 --transport 'tcp(u16)'")
	assert.Contains(t, summary.Notes[0], "Try --port 50000 --transport 'tcp(u16)'")
}

func TestEveryGuessNamesTheSameServer(t *testing.T) {
	const pong = "04 0100 0000000000000008"
	datagrams := slices.Repeat([]string{"39547 41881 030100", "41881 39547 " + strings.ReplaceAll(pong, " ", "")}, 2)
	_, summary := read(t, SourceOptions{Transport: "litenetlib"}, placed, captureOf(t, datagrams...))
	contents := summary.Captures[0]
	assert.Contains(t, contents.Hint(), "--transport litenetlib --port 41881")
	assert.Equal(t, []PortCount{{41881, 4}}, contents.UDPPorts)
	assert.Contains(t, summary.Notes[0], ":41881 was taken for the server")
}

func TestAWebSocketIsNamedUnlessTheGameIsElsewhere(t *testing.T) {
	at := func(port uint16) netip.AddrPort { return netip.AddrPortFrom(netip.MustParseAddr("10.0.0.1"), port) }
	summaryWith := func(datagrams int) Summary {
		var file bytes.Buffer
		writer := captures.NewWriter(&file)
		upgrade := []byte("GET / HTTP/1.1\r\nUpgrade: websocket\r\n\r\n")
		packet := captures.Packet{Protocol: captures.TCP, Src: at(2000), Dst: at(50000), Payload: upgrade}
		require.NoError(t, writer.Write(&packet))
		for range datagrams {
			require.NoError(t, writer.Write(&captures.Packet{Src: at(50001), Dst: at(7777), Payload: []byte{0xff}}))
		}
		require.NoError(t, writer.Flush())
		_, summary := read(t, SourceOptions{}, placed, Input{"match.pcapng", &file})
		return summary
	}
	alone := summaryWith(0)
	const hint = "the traffic on port 50000 looks like websocket. Try --transport websocket --port 50000"
	assert.Equal(t, hint, alone.Captures[0].Hint())
	assert.Contains(t, alone.Notes[0], "Try --port 50000 --transport websocket")
	assert.Equal(t, "the game is likely on UDP port 7777. Try --port 7777", summaryWith(20).Captures[0].Hint())
}

package game_test

import (
	"bytes"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/examples/replication/game"
	"github.com/pktool/pktool/internal/gen"
	"github.com/pktool/pktool/internal/gen/gengo"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/replicate"
	"github.com/pktool/pktool/schema/types"
)

// tap is the server's socket, and keeps what passes through it.
type tap struct {
	*net.UDPConn
	packets []captures.Packet
}

func (c *tap) address() netip.AddrPort { return c.LocalAddr().(*net.UDPAddr).AddrPort() }

func (c *tap) keep(src, dst netip.AddrPort, payload []byte) {
	packet := captures.Packet{Time: time.Now(), Protocol: captures.UDP, Src: src, Dst: dst, Payload: slices.Clone(payload)}
	c.packets = append(c.packets, packet)
}

func (c *tap) ReadFrom(b []byte) (int, net.Addr, error) {
	n, from, err := c.ReadFromUDP(b)
	if err == nil {
		c.keep(from.AddrPort(), c.address(), b[:n])
	}
	return n, from, err
}

func (c *tap) WriteTo(b []byte, to net.Addr) (int, error) {
	c.keep(c.address(), to.(*net.UDPAddr).AddrPort(), b)
	return c.UDPConn.WriteTo(b, to)
}

// play runs a match of 300 ticks on loopback, and requires both ends to finish with the same world.
func play(t *testing.T, server *game.Server) (*game.Report, *tap) {
	listener, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	require.NoError(t, listener.SetDeadline(time.Now().Add(time.Minute)))
	socket, worlds := &tap{UDPConn: listener}, make(chan *game.World, 1)
	go func() {
		world, _ := server.Serve(socket)
		worlds <- world
	}()
	conn, err := net.Dial("udp", listener.LocalAddr().String())
	require.NoError(t, err)
	defer conn.Close()

	report, err := game.Client{Ticks: 300, Loss: 0.2, Reorder: 0.2, Seed: 1}.Play(conn)
	require.NoError(t, err)
	require.Equal(t, <-worlds, &report.World)
	require.Len(t, report.World.Entities, 100)
	return report, socket
}

func TestWorldsEndEqualDespiteLossAndReordering(t *testing.T) {
	for noDeltas, bytesATick := range map[bool]int{false: 430, true: 744} {
		report, _ := play(t, &game.Server{Seed: 1, NoDeltas: noDeltas})
		require.Equal(t, []int{239, 46, 30, 0}, []int{report.Updates, report.Lost, report.Late, report.Refused})
		require.Equal(t, bytesATick, report.Bytes/report.Updates)
	}
}

func TestCaptureDecodesWithTheSameSchema(t *testing.T) {
	report, socket := play(t, &game.Server{Seed: 1})
	var file bytes.Buffer
	writer := captures.NewWriter(&file)
	for _, p := range socket.packets {
		require.NoError(t, writer.Write(&p))
	}
	require.NoError(t, writer.Flush())

	s, err := schema.Load("game.pks", schema.Options{})
	require.NoError(t, err)
	reader, err := captures.NewReader(&file)
	require.NoError(t, err)
	decoder, tables := s.Codec.NewDecoder(codec.Limits{}), &codec.Tables{}
	values := map[types.Sender]*codec.Value{types.Client: {}, types.Server: {}}
	for range socket.packets {
		var p captures.Packet
		require.NoError(t, reader.Next(&p))
		from := types.Client
		if p.Src == socket.address() {
			from = types.Server
		}
		require.Nil(t, decoder.Decode(values[from], s.Protocol.Root(from), p.Payload, &codec.Context{From: from, Tables: tables}))
	}
	require.ErrorIs(t, reader.Next(&captures.Packet{}), io.EOF)

	last := values[types.Server].Root().Child("world")
	decoded, failure := s.Codec.NewEncoder(codec.Limits{}).Encode(s.Named["World"], last, nil)
	require.Nil(t, failure)
	played, err := report.World.Codec().Marshal(replicate.Packet{}, &report.World)
	require.NoError(t, err)
	require.Equal(t, played.Bytes, decoded)
}

func TestGeneratedCodeIsUpToDate(t *testing.T) {
	s, err := schema.Load("game.pks", schema.Options{})
	require.NoError(t, err)
	want, err := gengo.Generate(s, gen.Options{Package: "game", Source: "game.pks"})
	require.NoError(t, err)
	got, err := os.ReadFile("game.gen.go")
	require.NoError(t, err)
	require.Equal(t, string(want), string(got), "run go generate")
}

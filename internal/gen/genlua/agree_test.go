package genlua_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/internal/testkit/randomschema"
	"github.com/pktool/pktool/internal/testkit/randomvalue"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/lib"
	"github.com/pktool/pktool/schema/types"
)

var (
	firstSeed   = flag.Uint64("seed", 1, "the seed of the first random schema")
	schemaCount = flag.Uint64("schemas", 4, "how many random schemas to dissect")
	everything  = flag.Bool("libraries", false, "also dissect the types of the built-in libraries and the example games")
	capturePath = flag.String("capture", "../../../captures/samples/demo.pcapng", "a `capture` of plain UDP to compare on")
	schemaPath  = flag.String("pks", "../../../captures/samples/demo.pks", "the `schema` of -capture")
)

// trial is a capture for several dissectors, each on a port of its own.
type trial struct {
	*shark
	names   []string
	roots   map[uint16]*schema.Schema // by the server's port
	packets []captures.Packet

	read, rejected, undecoded int
}

func newTrial(t *testing.T) *trial {
	return &trial{shark: newShark(t), roots: map[uint16]*schema.Schema{}}
}

func (tr *trial) addProtocol(name string, s *schema.Schema) {
	tr.load(name, s)
	tr.names, tr.roots[s.Protocol.Port] = append(tr.names, name), s
}

// addType adds a dissector for a type, and random messages, of which some are damaged.
func (tr *trial) addType(label string, s *schema.Schema, name string, seed uint64, count int) {
	root, port := s.Named[name], uint16(20000+len(tr.names))
	checked := *s.Schema
	checked.Protocol = types.Protocol{Port: port, Client: root, Server: root}
	protocol := strings.ToLower(strings.ReplaceAll(label+"_"+name, ".", "_"))
	tr.addProtocol(protocol, &schema.Schema{Schema: &checked, Codec: s.Codec})
	random := rand.New(rand.NewPCG(seed, 1))
	for _, m := range randomvalue.Messages(s.Codec, root, random, count) {
		tr.send(port, m.Context.From, m.Payload)
		if random.IntN(2) == 0 {
			tr.send(port, m.Context.From, randomvalue.Damage(random, m.Payload))
		}
	}
}

func (tr *trial) send(port uint16, from types.Sender, payload []byte) {
	packet := captures.Packet{Src: client, Dst: netip.AddrPortFrom(server.Addr(), port), Payload: payload}
	if from == types.Server {
		packet.Src, packet.Dst = packet.Dst, packet.Src
	}
	if len(payload) > 0 && len(payload) < 60000 { // Wireshark gives a dissector no empty datagram
		tr.packets = append(tr.packets, packet)
	}
}

func (s *shark) writeCapture(packets []captures.Packet) string {
	var file bytes.Buffer
	writer := captures.NewWriter(&file)
	for i := range packets {
		require.NoError(s.t, writer.Write(&packets[i]))
	}
	require.NoError(s.t, writer.Flush())
	return s.write("capture.pcapng", file.Bytes())
}

// receiver is pktool's state for one port.
type receiver struct {
	decoder     *codec.Decoder
	tables      codec.Tables
	connections map[netip.AddrPort]int
}

// finish compares every message with pktool's: in the tree, and in the columns, for which most fields are passed over.
func (tr *trial) finish(args ...string) {
	capture := tr.writeCapture(tr.packets)
	trees := tr.trees(capture, strings.Join(tr.names, " "), args...)
	infos := strings.Split(tr.run(capture, append(args, "-o", `gui.column.format:"Info","%i"`)...), "\n")
	require.Empty(tr.t, tr.run(capture, append(args, "-Y", "_ws.lua.error")...))
	require.Len(tr.t, trees, len(tr.packets))
	receivers, faults := map[uint16]*receiver{}, 0
	for i, packet := range tr.packets {
		from, server, client := types.Client, packet.Dst, packet.Src
		if tr.roots[server.Port()] == nil {
			from, server, client = types.Server, client, server
		}
		s := tr.roots[server.Port()]
		if receivers[server.Port()] == nil {
			decoder := s.Codec.NewDecoder(codec.Limits{})
			receivers[server.Port()] = &receiver{decoder: decoder, connections: map[netip.AddrPort]int{}}
		}
		r, root := receivers[server.Port()], s.Protocol.Root(from)
		if r.connections[client] == 0 {
			r.connections[client] = len(r.connections) + 1
		}
		var value codec.Value
		ctx := codec.Context{From: from, Channel: -1, Connection: r.connections[client], Tables: &r.tables}
		want := r.decoder.Decode(&value, root, packet.Payload, &ctx)
		require.Len(tr.t, trees[i], 1, "frame %d", i+1)
		message := trees[i][0]
		if message.find(".undecoded") != nil {
			tr.undecoded++
			continue
		}
		err := errors.Join(compare(message, value.Root(), want), compareInfo(infos[i], want))
		switch {
		case err != nil:
			tr.t.Errorf("frame %d, %s from the %s, %.100x: %v", i+1, message.filter, from, packet.Payload, err)
			faults++
			require.Less(tr.t, faults, 5)
		case want == nil:
			tr.read++
		default:
			tr.rejected++
		}
	}
	tr.t.Log(tr.read, "messages read,", tr.rejected, "rejected,", tr.undecoded, "undecoded")
	require.Positive(tr.t, tr.read)
}

// With -artifacts, the schemas, their dissectors and the capture are kept.
func TestTheDissectorAgreesWithPktoolOnRandomSchemas(t *testing.T) {
	const perRun = 6
	for first, end := *firstSeed, *firstSeed+*schemaCount; first < end; first += perRun {
		t.Run(fmt.Sprint("from", first), func(t *testing.T) {
			tr := newTrial(t)
			for seed := first; seed < min(first+perRun, end); seed++ {
				made := randomschema.New(seed, randomschema.Options{})
				// A datagram has no channel, so that would end most messages early.
				source := strings.ReplaceAll(made.Source, "$channel == 1", "$from == server")
				s, err := schema.Parse("random.pks", source, schema.Options{})
				require.NoError(t, err)
				tr.write(fmt.Sprintf("seed%d.pks", seed), []byte(source))
				for _, name := range made.Types {
					tr.addType(fmt.Sprint("seed", seed), s, name, seed, 16)
				}
			}
			tr.finish([]string{"-2"}[:first/perRun%2]...)
			require.Positive(t, tr.rejected)
			require.Less(t, tr.undecoded, tr.read)
		})
	}
}

func (tr *trial) addFile(label, path string, count int) {
	s, err := schema.Load(path, schema.Options{})
	require.NoError(tr.t, err)
	for _, declared := range s.Declared {
		tr.addType(label, s, declared.Name, 1, count)
	}
}

func TestTheDissectorAgreesWithPktoolOnCorners(t *testing.T) {
	tr := newTrial(t)
	tr.addFile("corners", "testdata/corners.pks", 30)
	tr.finish("-2")
	require.Zero(t, tr.undecoded)
}

func TestTheDissectorAgreesWithPktoolOnLibrariesAndGames(t *testing.T) {
	if !*everything {
		t.Skip("it loads hundreds of dissectors, so it needs -libraries")
	}
	paths := map[string]string{
		"ddnet": "../../../examples/games/ddnet.pks", "minetest": "../../../examples/games/minetest.pks",
		"idioms": "../gengo/testdata/idioms.pks", "engines": "../gengo/testdata/engines.pks",
	}
	for _, library := range lib.All() {
		paths[library.Name] = library.Name
	}
	for label, path := range paths {
		t.Run(label, func(t *testing.T) {
			tr := newTrial(t)
			tr.addFile(label, path, 30)
			tr.finish()
		})
	}
}

func TestTheDissectorAgreesWithPktoolOnACapture(t *testing.T) {
	for _, args := range [][]string{nil, {"-2"}} {
		t.Run(fmt.Sprint(args), func(t *testing.T) {
			tr := newTrial(t)
			s, err := schema.Load(*schemaPath, schema.Options{})
			require.NoError(t, err)
			tr.addProtocol("game", s)
			tr.packets = packetsOf(t, *capturePath)
			tr.finish(args...)
			require.Zero(t, tr.undecoded)
		})
	}
}

func packetsOf(t *testing.T, path string) (packets []captures.Packet) {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	reader, err := captures.NewReader(file)
	require.NoError(t, err)
	for {
		var packet captures.Packet
		err := reader.Next(&packet)
		if errors.Is(err, io.EOF) {
			return packets
		}
		require.NoError(t, err)
		if len(packet.Payload) > 0 {
			packets = append(packets, captures.Packet{Src: packet.Src, Dst: packet.Dst, Payload: bytes.Clone(packet.Payload)})
		}
	}
}

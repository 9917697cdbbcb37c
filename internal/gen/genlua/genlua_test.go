package genlua_test

import (
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/internal/testkit/fixture"
	"github.com/pktool/pktool/schema"
)

var client, server = netip.MustParseAddrPort("192.0.2.1:60000"), netip.MustParseAddrPort("192.0.2.2:7777")

func (s *shark) loadSource(source string) {
	loaded, err := schema.Parse("game.pks", source, schema.Options{})
	require.NoError(s.t, err)
	s.load("game", loaded)
}

// fromClient returns a packet for each hex text.
func fromClient(t *testing.T, protocol captures.Protocol, payloads ...string) (packets []captures.Packet) {
	for _, payload := range payloads {
		packet := captures.Packet{Protocol: protocol, Src: client, Dst: server, Payload: fixture.Unhex(t, payload)}
		packets = append(packets, packet)
	}
	return packets
}

// requireFields compares some fields of each frame that the dissector has, in one pass and in two.
func (s *shark) requireFields(capture, fields string, want ...string) {
	args := []string{"-Y", "game", "-T", "fields", "-E", "separator=|", "-e", strings.ReplaceAll(fields, " ", " -e ")}
	args = strings.Fields(strings.Join(args, " "))
	require.Empty(s.t, s.run(capture, "-Y", "_ws.lua.error"))
	for _, passes := range [][]string{nil, {"-2"}} {
		require.Equal(s.t, strings.Join(want, "\n")+"\n", s.run(capture, append(passes, args...)...), passes)
	}
}

const counter = `
table Last u8
struct Step { by u8; let total = (Last ?? 0) + by; store Last = total }
`

func TestAStreamIsCutAtItsLengthsAndANewConnectionHasNewTables(t *testing.T) {
	s := newShark(t)
	s.loadSource("protocol { port 7777; transport tcp(u16); root Step }" + counter)
	packets := fromClient(t, captures.TCP, "0100 01 0100 02 01", "00", "03 0100 04 0000", "0100 05")
	packets[0].Opens, packets[2].Closes, packets[3].Opens = true, true, true
	s.requireFields(s.writeCapture(packets), "game.Step.total game.error.message _ws.col.Info",
		"1,3||Step; Step ", "6,10|need 8 bits, have 0|Step Step; Step [error: truncated] ", "5||Step ")
}

func TestAStreamIsCutAtTheEndsOfItsFrames(t *testing.T) {
	s := newShark(t)
	s.loadSource(`protocol { port 7777; transport stream(Frame) }
		union Frame u8 { move u16 = 2; boxed sized<int(0, 200)>(u8) = 5; ping = 7 }`)
	capture := s.writeCapture(fromClient(t, captures.TCP, "07 02 01", "01 0501ff 050109", "63"))
	s.requireFields(capture, "game.Frame.move game.Frame.boxed game.error.message",
		"||", "257|9|255 is outside int(0, 200)", "||99 is not a tag of Frame")
}

func TestEachConnectionAndDirectionHasItsOwnTables(t *testing.T) {
	s := newShark(t)
	s.loadSource("protocol { port 7777; root Step }" + counter)
	packets := fromClient(t, captures.UDP, "01", "02", "03", "04", "0500", "06")
	packets[1].Src, packets[1].Dst = server, client
	packets[2].Src = netip.AddrPortFrom(client.Addr(), 60001)
	s.requireFields(s.writeCapture(packets), "game.Step.total game.error.kind", "1|", "2|", "3|", "5|", "10|trailing", "|state")
}

func TestAnEntryThatAnUndecodedPartMayHaveChangedIsNotUsed(t *testing.T) {
	s := newShark(t)
	s.loadSource("protocol { port 7777; root Message }; union Message u8 { step Step; packed zstd<Step>(u8) }" + counter)
	capture := s.writeCapture(fromClient(t, captures.UDP, "00 01", "01 01ff", "00 01"))
	s.requireFields(capture, "game.Step.total _ws.expert.message", "1|",
		"|not decoded: packed: bit 16: zstd<Step>(u8) is compressed with zstd",
		"|not decoded: step.total: bit 16: it needs a table's entry that an undecoded part may have stored")
}

func TestTextOfTheSchemaStaysText(t *testing.T) {
	const hostile = `"]]\"\\ ..os.exit(7)--[[\n\x00é%s%n"`
	s := newShark(t)
	s.loadSource(fmt.Sprintf(`protocol { port 7777; root end }
		component %s u8
		struct end { nil entity(names); function cstring; check function == %[1]s }`, hostile))
	capture := s.writeCapture(fromClient(t, captures.UDP, "02000000 6100"))
	s.requireFields(capture, "game.end.function game.error.kind", "a|check")
	require.Contains(t, s.run(capture, "-V"), "os.exit(7)")
}

func TestHostileMessagesEndWithANote(t *testing.T) {
	s := newShark(t)
	s.loadSource(`protocol { port 7777; root Message }
		struct Nothing {}
		struct Deep { if $from == client { inner sized<sized<Deep>(...)>(...) @recover } }
		union Message u8 { many [u32]Nothing; deep Deep; bomb lz4<bytes(...)>(...) }`)
	bomb := "02 1f000100" + strings.Repeat("ff", 20000) + "00"
	capture := s.writeCapture(fromClient(t, captures.UDP, "00 ffffffff", "00 00000f00", "01 00", bomb))
	require.Equal(t, `error (limit): many: bit 40: the message has more values than the limit of 1048576
not decoded: many: bit 40: the message takes more work than the dissector allows
error (limit): deep
not decoded: bomb: bit 8: the message takes more work than the dissector allows
`, varying.ReplaceAllString(s.run(capture, "-T", "fields", "-e", "_ws.expert.message"), ""))
}

// varying matches a long path, and the note of a tree, which newer versions of tshark do not build for -T fields.
var varying = regexp.MustCompile(`\.inner.*|not decoded: the rest is too much for a tree,`)

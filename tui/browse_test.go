package tui

import (
	"bytes"
	"compress/zlib"
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/decode"
)

// toPlayerX goes to body.snapshot.entities[4].x in frame 15 of the demo.
const toPlayerX = ":15 enter tab jjjjjjjjjjjj l jjj"

// units is a protocol whose messages are easy to write by hand: a count, then an id and hit points for each unit.
const units = `protocol { root Units }
struct Unit { id u8 @key; hp u8 }
struct Units { units [u8]Unit }`

func TestScreens(t *testing.T) {
	s := demo(t).keys(toPlayerX).matches("fields-80x24")
	s.resize(160, 48).matches("fields-160x48")
	s.resize(80, 24).keys("p").matches("plot")
	s.keys("3").matches("world")
	s.keys("2").matches("bandwidth")
	s.keys("?").matches("help")
	open(t, samples+"demo.pks", samples+"damaged.pcapng").keys("n").matches("failure")
}

func TestLitBitsFollowTheBitOrder(t *testing.T) {
	const fields = "protocol { root M }\nstruct M { a u4; b u6; c optional<u5> }"
	// 0xa5 0x7c is 1010 0101 0111 1100.
	for _, c := range []struct {
		order, value, binary string
		lit, partly          []string
	}{
		{"", "b 10", "10100101 00111110 ", []string{"a", "0101 00"}, []string{"c", ".|"}},
		{"bits msb\n", "b 21", "10100101 01111100 ", []string{"5", "0101 01"}, []string{"7", ".|"}},
	} {
		s := openText(t, c.order+fields, "a57c").keys("tab j").shows(c.value, c.binary)
		assert.Equal(t, c.lit, s.styledAs(s.theme.lit))
		assert.Equal(t, c.partly, s.styledAs(s.theme.partlyLit))
	}
}

func TestMovingInTheBytesSelectsTheField(t *testing.T) {
	s := openText(t, units, "02 0764 0932").keys("tab tab")
	for _, step := range [][2]string{
		{"l", "units.length"}, {"lllllll", "units[0].id"}, {"b ll", "units[1].id"}, {"G", "units[1].hp"}, {"g", "units.length"},
	} {
		assert.Equal(t, step[1], s.keys(step[0]).selectedPath())
	}
}

func TestDecompressedFieldsShowTheirOwnBytes(t *testing.T) {
	var packed bytes.Buffer
	writer := zlib.NewWriter(&packed)
	_, _ = writer.Write([]byte("\x2aZ"))
	require.NoError(t, writer.Close())
	const source = "protocol { root M }\nstruct In { a u8; b u8 }\nstruct M { inner zlib<In>(...) }"
	s := openText(t, source, hex.EncodeToString(packed.Bytes()))
	s.keys("tab G").shows("b 90 u8 *8 8", "Bytes expanded", "0000 2a 5a")
	assert.Equal(t, "inner.a", s.keys("tab h").selectedPath())
	s.keys("e").shows("these bytes are decompressed")
}

func TestTheTreeStaysPutAndMarksChanges(t *testing.T) {
	s := openText(t, units, "02 0764 0932", "02 0764 0931", "01 0764", "02 0931 0763")
	s.keys("tab jjj l jj").shows("› hp 50")
	s.keys("J").shows("▸ [0] id=7", "▾ [1]", "›• hp 49")
	assert.Equal(t, 1, strings.Count(s.screen(), "•"))
	assert.Equal(t, "units", s.keys("J").selectedPath(), "the nearest place that the message has")
	assert.Equal(t, "units[1].hp", s.keys("J").selectedPath())
	s.shows("• ▸ [0] id=9", "›• hp 99").keys("-").shows("▸ units").keys("+").shows("▾ [0]", "▾ [1]")
}

func TestErrors(t *testing.T) {
	s := open(t, samples+"demo.pks", samples+"damaged.pcapng").shows("1 problem · 4 errors")
	s.keys("n").shows("Fields frame 3", "(unread) 17 bits", "bit 175: need 18 bits, have 17")
	assert.Equal(t, []string{"9", "1", "."}, s.styledAs(s.theme.failedBit))
	assert.Equal(t, "crc", s.keys("n").selectedPath(), "a wrong checksum was read")
	s.keys("tab tab n").shows("bit 151 of 536", "› (unread) 385 bits")
	s.keys("nn").shows("Fields frame 6", "no error after this message")
	s.keys("/").answer("$from == client").keys("NN").shows("Fields frame 4", "no error before")
	s.keys("5").shows("frame 9: the capture is cut", "4 messages did not decode")
}

func TestGoToFrame(t *testing.T) {
	s := demo(t).keys(":").answer("400").shows("Fields frame 400")
	s.keys(":").answer("x").shows("a frame is a whole number")
	s.answer("1,000").shows("frame 1000 has no message in this list; this is frame 412")
	s.keys("/").answer("$from == server").keys(":").answer("10").shows("this is frame 11")

	first, second := write(t, "a.hex", "01\n02\n03"), write(t, "b.hex", "04\n05\n06")
	s = start(t, "", decode.Input{Name: first}, decode.Input{Name: second}).waitIdle()
	assert.Equal(t, "05", s.keys("G :2 enter x").copied)
	assert.Equal(t, "03", s.keys("g :3 enter x").copied)
}

func TestMouse(t *testing.T) {
	s := openText(t, units, "01 0764", "01 0932", "01 0a01").clickOn("id=9").shows("Fields frame 2")
	assert.Equal(t, "units[0].hp", s.clickOn("01001100").selectedPath())
	s.clickOn("▾ units").shows("▸ units").clickOn("World").shows("World after frame 2")
	s.send(tea.MouseMsg{X: 5, Y: 3, Action: tea.MouseActionPress, Button: tea.MouseButtonWheelDown}).shows("World after frame 3")
}

func TestLiveInputFollowsAndPauses(t *testing.T) {
	reader, writer := io.Pipe()
	s := start(t, write(t, "game.pks", units), decode.Input{Name: "live.hex", Reader: reader})
	s.shows("Waiting for the first message", "● live")
	count := 0
	arrive := func() *session {
		count++
		fmt.Fprintf(writer, "01 07%02x\n", count)
		return s.until(func() bool { return s.capture.All.Len() == count }).waitIdle()
	}
	arrive()
	arrive().shows("2 of 2", "hp=2").keys("space")
	arrive().shows("2 of 3", "paused").keys("space").shows("3 of 3")
	s.keys("/").answer("units.hp % 2 == 1")
	arrive()
	arrive().shows("Fields frame 5", "3 of 5").keys("k").shows("paused")
	writer.Close()
	s.until(func() bool { return !s.live() }).waitIdle().shows("Fields frame 3", "5 messages")
}

func TestTheSchemaReloads(t *testing.T) {
	s := openText(t, "protocol { root M }\nstruct M { a u8; rest bytes(...) }", "010203", "040506")
	s.keys("j tab j").shows("›• rest 0506")
	s.saveSchema("protocol { root M }\nstruct M { a u8; b u8; rest bytes(...) }")
	s.shows("schema reloaded", "b 5", "› rest 06", "2 of 2")
	s.keys("/").answer("b == 5")
	s.saveSchema("protocol { root M }\nstruct M { a u8; b u8x }")
	s.shows("game.pks:2:20: unknown type u8x", "rest 06", "filter b == 5")
	s.keys("5").shows("the last good one stays", "struct M { a u8; b u8x } ^")
	s.saveSchema("protocol { root M }\nstruct M { a u8; c u16 }")
	s.shows("the filter cleared: unknown name b", "c=1541", "2 of 2", "No problem")
}

func TestANewImportIsWatchedEvenIfItIsWrong(t *testing.T) {
	s := openText(t, "protocol { root u8 }", "07")
	common := filepath.Join(filepath.Dir(s.capture.Schema().Files[0]), "common.pks")
	require.NoError(t, os.WriteFile(common, []byte("struct M { a u8x }"), 0o666))
	s.saveSchema("import \"common.pks\"\nprotocol { root common.M }").shows("common.pks:1:14")
	s.saveFile(common, "struct M { a u8 }").shows("a=7")
	s.saveFile(common, "struct M { b u8 }").shows("b=7")
}

func TestAnotherPortFindsTheMessagesAnew(t *testing.T) {
	const source = "protocol { port %d; root M }\nstruct M { all bytes(...) }"
	s := open(t, write(t, "game.pks", fmt.Sprintf(source, 1)), samples+"demo.pcapng")
	s.shows("The input has no messages", "Try --port 7777")
	s.saveSchema(fmt.Sprintf(source, 7777)).shows("1 of 412")
	s.keys("tab tab ~").saveSchema(fmt.Sprintf(source, 2)).shows("1 of 412", "would lose the edits")
}

func TestAFileThatShrinksIsReported(t *testing.T) {
	capture, err := os.ReadFile(samples + "demo.pcapng")
	require.NoError(t, err)
	path := write(t, "game.pcapng", string(capture))
	s := open(t, "", path).keys("b")
	require.NoError(t, os.Truncate(path, 1000))
	s.keys("/").answer("$size > 0").shows("1 problem").keys("5").shows("the file has become shorter")
}

func TestPacketTextIsEscaped(t *testing.T) {
	const hostile = "\x1b]0;x\a\u009b2J\u202e\n界"
	const source = "protocol { root M }\nstruct M { name string(...) @key }"
	s := openText(t, source, hex.EncodeToString([]byte(hostile)), strings.Repeat("1b", 300), "ff1b")
	styles := regexp.MustCompile("\x1b\\[[0-9;]*m")
	for _, keys := range []string{"tab", "y", "e", "esc J", "y", "J", "KK =", "/", "esc 3", "f", "2", "5"} {
		for row := range strings.SplitSeq(styles.ReplaceAllString(s.keys(keys).View(), ""), "\n") {
			require.False(t, strings.ContainsAny(row, "\x1b\a\u009b\u202e\r"), "after %s: %q", keys, row)
		}
	}
}

func TestWithoutColourTheSelectionStillShows(t *testing.T) {
	s := demo(t)
	s.theme = testTheme(termenv.Ascii)
	s.loader.reset(s.capture)
	view := s.keys(toPlayerX).View()
	assert.NotRegexp(t, `\x1b\[(\d+;)*(3\d|4\d|9\d|10\d)[;m]`, view)
	assert.Contains(t, view, "\x1b[7m0000000 11011011 110")
}

// TestRandomUse presses anything at any size, without waiting for the background. The screen must always fit.
func TestRandomUse(t *testing.T) {
	keys := strings.Fields("enter enter tab tab esc esc space backspace 1 1 1 j j j j l l J J ? 5")
	for _, group := range bindings() {
		for _, b := range group.bindings {
			keys = append(keys, strings.Fields(strings.Replace(b.keys, "w", "", strings.Count(b.label, "w")))...)
		}
	}
	buttons := []tea.MouseButton{tea.MouseButtonLeft, tea.MouseButtonLeft, tea.MouseButtonWheelUp, tea.MouseButtonWheelDown}
	for seed, s := range []*session{
		demo(t), open(t, samples+"demo.pks", samples+"damaged.pcapng"), open(t, samples+"unity.pks", samples+"unity.pcap"),
		open(t, "", samples+"demo.pcapng"), open(t, "", write(t, "empty.bin", "")),
		openText(t, units), openText(t, "protocol { root [...]u3 }", "ff", "0102"),
	} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		for range 1000 {
			switch random.IntN(20) {
			case 0:
				s.Update(tea.WindowSizeMsg{Width: 36 + random.IntN(120), Height: 10 + random.IntN(30)})
			case 1, 2:
				click := tea.MouseMsg{Action: tea.MouseActionPress, Button: buttons[random.IntN(len(buttons))]}
				click.X, click.Y = random.IntN(s.width), random.IntN(s.height)
				s.Update(click)
			default:
				s.Update(keyNamed(keys[random.IntN(len(keys))]))
			}
			rows := strings.Split(s.View(), "\n")
			if s.width >= minWidth && s.height >= minHeight {
				require.Len(t, rows, s.height)
			}
			for _, row := range rows {
				if ansi.StringWidth(row) > s.width {
					t.Fatalf("wider than %d:\n%s", s.width, s.screen())
				}
			}
		}
	}
}

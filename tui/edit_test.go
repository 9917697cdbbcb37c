package tui

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEditingAValue(t *testing.T) {
	const source = `protocol { root M }
enum E u8 { a, b }
struct M { n u8 = size(text); text string(n); e E; hp int(0, 200) }`
	s := openText(t, source, "02 6869 00 64")
	s.keys("tab e").shows("the encoder computes this")
	assert.Equal(t, "033132330064", s.keys("j e").answer("123").keys("x").copied, "text needs no quotes, and the length follows")
	assert.Equal(t, "033132330164", s.keys("j e tab tab enter x").copied)
	s.keys("j e").answer("201").shows("set hp 201", "201 is outside int(0, 200)")
	s.answer(`1,"e":"a"`).shows("set hp").answer("7").shows("hp 7", "1 edited")
	assert.Equal(t, "0268690064", s.keys("u x").copied)
	assert.True(t, s.keys("q").quit)
}

func TestEditingBytes(t *testing.T) {
	s := openText(t, units, "02 0764").shows("1 error")
	s.keys("tab e").shows("a message that fails cannot be re-encoded")
	s.keys("tab g e").answer("02 0764 0932").shows("{id=9 hp=50}", "2 of 5 bytes changed")
	assert.Equal(t, []string{"09", "10010000", ".", "32", "01001100", "2"}, s.styledAs(s.theme.altered))
	assert.Equal(t, "0207650932", s.keys("b ll ~ x").copied)
}

func TestAnEditReachesTheDeltasAfterIt(t *testing.T) {
	const source = `protocol { root M }
table Last u8
struct M { step u8; let total = (Last ?? 0) + step; store Last = total }`
	s := openText(t, source, "01", "02", "03").shows("total=6")
	s.keys("j tab e").answer("10").shows("step=10 total=11", "step=3 total=14")
}

func TestSaving(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "saved.pcapng")
	s := demo(t).keys(toPlayerX + " e").answer("12.5")
	assert.False(t, s.keys("q").shows("1 edited message not saved").quit)
	s.keys("/").answer("$frame >= 15 && $frame <= 17").keys("w").shows("save 3 messages as edited.pcapng")
	s.answer(saved + ".txt").shows("end the name with .pcapng or .jsonl")
	s.answer(saved).shows("saved 3 messages").keys("w").answer(saved).shows("that file exists").keys("enter").shows("saved 3")
	assert.True(t, s.keys("q").quit)

	s = open(t, samples+"demo.pks", saved).keys("tab jjjjjjjjjjjj l jjj").shows("x 12.5", "1 of 3", "0.049 client")
	assert.Zero(t, s.failures.Len(), "the checksum was computed again")
	before, err := os.ReadFile(saved)
	require.NoError(t, err)
	s.keys("= w").answer(saved).keys("enter")
	require.Error(t, s.prompt.err)
	after, err := os.ReadFile(saved)
	require.NoError(t, err)
	assert.Equal(t, before, after, "an input is never replaced")
}

func TestATransportsMessagesAreSaved(t *testing.T) {
	for _, name := range []string{"saved.pcapng", "saved.jsonl"} {
		saved := filepath.Join(t.TempDir(), name)
		s := open(t, samples+"unity.pks", samples+"unity.pcap").keys("jjj tab").resize(160, 48)
		s.clickOn("Score  ").keys("e").answer("70000")
		s.keys("w").shows("edited.pcapng").answer(saved)
		s = open(t, samples+"unity.pks", saved).resize(160, 48).keys("jjj").shows("Score 70000", "70 messages")
		assert.Zero(t, s.failures.Len())
	}
}

func TestASavedCaptureKeepsTheHandshakeAndTheDeliveries(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "saved.pcapng")
	first := open(t, samples+"purrnet.pks", samples+"purrnet.pcap")
	first.keys("w").answer(saved)
	before, after := first.capture.NewCursor(), open(t, samples+"purrnet.pks", saved).capture.NewCursor()
	var deliveries []string
	for number := range first.capture.All.Len() {
		want, err := before.Read(number)
		require.NoError(t, err)
		got, err := after.Read(number)
		require.NoError(t, err)
		const address = len("litenetlib:") + 17 // what comes before it is of one connection
		assert.Equal(t, want.Opening[address:], got.Opening[address:])
		assert.Equal(t, want.Channel, got.Channel)
		deliveries = append(deliveries, got.Delivery)
	}
	assert.Contains(t, deliveries, "unreliable")
}

func TestAGamesOwnTransportIsSavedAsRecords(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "saved.pcapng")
	own := write(t, "game.pks", `protocol { transport D; root M }
struct D { m bytes(...) @deliver }
struct M { all bytes(...) }`)
	open(t, own, samples+"demo.pcapng").keys("w").shows("messages.jsonl").answer(saved).shows("cannot wrap messages in D")
	assert.NoFileExists(t, saved)
}

func TestCopying(t *testing.T) {
	s := openText(t, units, "01 0764")
	assert.JSONEq(t, `{"units":[{"id":7,"hp":100}]}`, s.keys("y").copied)
	assert.Equal(t, "100", s.keys("tab + G y").copied)
	assert.Equal(t, "units[0].hp", s.keys("Y").copied)
	assert.Equal(t, "010764", s.keys("x").copied)
}

func TestAHugeMessage(t *testing.T) {
	huge := write(t, "huge.bin", string(make([]byte, 17<<20)))
	s := open(t, write(t, "game.pks", "protocol { root M }\nstruct M { all bytes(...) }"), huge)
	s.keys("tab e").shows("longer than 4,096 characters").keys("y").shows("limit of 64 KiB").keys("x").shows("limit of 64 KiB")
	s.keys("tab G").shows("bit 142606335 of 142606336")
	assert.Empty(t, s.copied)
}

package decode

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func payloadOf(m *Message) string { return string(m.Payload) }

const greeting = "Hello, pktool ab cd"

// greetings are dumps of greeting, whose last row has text that could pass for hex.
var greetings = map[string]string{
	"Wireshark": "0000   48 65 6c 6c 6f 2c 20 70 6b 74 6f 6f 6c 20 61 62\n0010   20 63 64\n",
	"Wireshark with text": "0000   48 65 6c 6c 6f 2c 20 70 6b 74 6f 6f 6c 20 61 62   Hello, pktool ab\n" +
		"0010   20 63 64                                           cd\n",
	"xxd": "00000000: 4865 6c6c 6f2c 2070 6b74 6f6f 6c20 6162  Hello, pktool ab\n" +
		"00000010: 2063 64                                   cd\n",
	"xxd -c8 -g1": "00000000: 48 65 6c 6c 6f 2c 20 70  Hello, p\n00000008: 6b 74 6f 6f 6c 20 61 62  ktool ab\n" +
		"00000010: 20 63 64                  cd\n",
	"hexdump -C": "00000000  48 65 6c 6c 6f 2c 20 70  6b 74 6f 6f 6c 20 61 62  |Hello, pktool ab|\n" +
		"00000010  20 63 64                                          | cd|\n00000013\n",
	"od -tx1":     "0000000 48 65 6c 6c 6f 2c 20 70 6b 74 6f 6f 6c 20 61 62\n0000020 20 63 64\n0000023\n",
	"od -Ax -tx1": "000000 48 65 6c 6c 6f 2c 20 70 6b 74 6f 6f 6c 20 61 62\n000010 20 63 64\n000013\n",
	"od -Ax -tx1z": "000000 48 65 6c 6c 6f 2c 20 70 6b 74 6f 6f 6c 20 61 62  >Hello, pktool ab<\n" +
		"000010 20 63 64                                         > cd<\n000013\n",
}

func TestADumpIsOneMessage(t *testing.T) {
	for name, dump := range greetings {
		text := "21\n" + dump + strings.ReplaceAll(dump, "\n", "\r\n\r\n") + "# and a line\n3f"
		got, _ := read(t, SourceOptions{}, payloadOf, textInput("in.hex", text))
		assert.Equal(t, []string{"!", greeting, greeting, "?"}, got, name)

		payload, err := ParseHex(dump)
		require.NoError(t, err, name)
		assert.Equal(t, greeting, string(payload), name)
		_, err = ParseHex(dump + dump)
		assert.ErrorContains(t, err, "must be the only message", name)
	}
	for _, dump := range []string{"0000   48 69", "000000 48 69\n000002", "00000000: 4869    Hi"} {
		got, _ := read(t, SourceOptions{}, payloadOf, textInput("in.hex", dump))
		assert.Equal(t, []string{"Hi"}, got, dump)
	}
}

const zeroRow = "00000000  00 00 00 00 00 00 00 00  00 00 00 00 00 00 00 00  |................|\n"

func TestAStarRepeatsARow(t *testing.T) {
	const text = zeroRow + "*\n00000040  21  |!|\n00000041\n" + zeroRow + "*\n00000020\n"
	got, _ := read(t, SourceOptions{}, payloadOf, textInput("in.hex", text))
	assert.Equal(t, []string{string(make([]byte, 64)) + "!", string(make([]byte, 32))}, got)
}

func TestADamagedDumpGivesNoMessage(t *testing.T) {
	rows := strings.SplitAfter(greetings["Wireshark"], "\n")
	for dump, want := range map[string]string{
		rows[0] + "0020   01\n":                          "row after 16 bytes has another offset",
		rows[0] + "0010   0g\n":                          "row after 16 bytes is not hex",
		"0020" + rows[0][4:] + "0030   01\n":             "row after 0 bytes has another offset",
		strings.Replace(greetings["xxd"], "48", "4a", 1): "does not agree with its text",
		zeroRow + "*\n":                                  "no offset after its *",
		zeroRow + "*\n00000025\n":                        "has another offset",
		zeroRow + "*\nfffffff0\n":                        "larger than the limit",
	} {
		got, _ := read(t, SourceOptions{MaxSize: 1000}, payloadOf, textInput("in.hex", dump+"21"))
		require.Len(t, got, 2, dump)
		assert.Contains(t, got[0], want, dump)
		assert.Equal(t, "!", got[1], dump)
	}
}

func TestOtherDumpsAreRefusedWithWhatToRun(t *testing.T) {
	const frame = "0000  00 00 00 00 00 00 00 00 00 00 00 00 08 00 45 00\n" +
		"0010  00 1d 00 00 40 00 40 11 00 00 c0 00 02 14 c0 00\n" +
		"0020  02 0a c3 50 1e 61 00 09 00 00 78\n"
	for dump, want := range map[string]string{
		"0000000 6548 6c6c\n0000004\n":                         "hexdump -C", // hexdump, od -x
		"0000000 062510 066154\n0000004\n":                     "hexdump -C", // od
		"000000 062510 066154\n000004\n":                       "hexdump -C", // od -Ax
		"0000000   H   e\n0000002\n":                           "hexdump -C", // od -c
		"0000000  72\n0000001\n":                               "hexdump -C", // od -tu1
		"00000000: 64636261          abcd\n":                   "hexdump -C", // xxd -e
		"0000000" + strings.Repeat(" 00", 16) + "\n*\n0000160": "od -v",
		"\t0x0000:  4500 001d 0000 4000\n":                     "tcpdump -w",
		"00000000  48 69            Hi\n":                      "as Raw",
		`"\x48\x65" \`:                                         "hex stream",
		"static const unsigned char pkt1[2] = {\n0x48, 0x65":   "hex stream",
		frame: "text2pcap -l 1 ",
	} {
		source, err := OpenSource([]Input{textInput("in.hex", dump)}, SourceOptions{})
		require.NoError(t, err)
		err = source.Each(func(m *Message) error {
			t.Errorf("%q gave %x", dump, m.Payload)
			return nil
		})
		assert.ErrorContains(t, err, "line 1: it is a hex dump ", dump)
		assert.ErrorContains(t, err, want, dump)
	}
}

func TestPlainLinesThatStartWithANumberStayPlain(t *testing.T) {
	long := strings.Repeat(" 01", 16)
	for _, text := range []string{
		"0000 48 65", "0000 4865 6c6c", "00000000 01\n00000001 02\n00000002 03", "0000 01 02\n0002 03 04", "0000  01 02",
		"0000   01 02\n0001   03 04\n0000   05 06", "0000: 01\n0001: 02", "0010   72 6c", "0x0000 0x01", "000000 01 02",
		"0000" + long + "\n0001" + long + "\n0010" + long + "\n0020" + long, "00000000 01\n00000000",
	} {
		var want []string
		for line := range strings.Lines(text) {
			payload, err := hex.DecodeString(strings.NewReplacer(" ", "", ":", "", "0x", "", "\n", "").Replace(line))
			require.NoError(t, err)
			want = append(want, string(payload))
		}
		got, _ := read(t, SourceOptions{}, payloadOf, textInput("in.hex", text))
		assert.Equal(t, want, got, text)
	}
}

func FuzzDumps(f *testing.F) {
	for _, dump := range greetings {
		f.Add(dump)
	}
	f.Add(zeroRow + "*\n00000020\n")
	f.Fuzz(func(t *testing.T, text string) {
		source, err := OpenSource([]Input{textInput("in.hex", text)}, SourceOptions{MaxSize: 1000})
		require.NoError(t, err)
		_ = source.Each(func(m *Message) error { // a refusal is a fair result
			require.LessOrEqual(t, len(m.Payload), 1000)
			return nil
		})
	})
}

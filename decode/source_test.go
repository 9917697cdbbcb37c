package decode

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/netip"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/schema/types"
)

// read returns a line for each message and problem, in order.
func read(t *testing.T, options SourceOptions, describe func(*Message) string, inputs ...Input) ([]string, Summary) {
	t.Helper()
	var events []string
	options.Problem = func(p Problem) { events = append(events, p.String()) }
	source, err := OpenSource(inputs, options)
	require.NoError(t, err)
	require.NoError(t, source.Each(func(m *Message) error {
		events = append(events, describe(m))
		return nil
	}))
	return events, source.Summary()
}

func framed(m *Message) string { return fmt.Sprintf("%d %x", m.Frame, m.Payload) }
func placed(m *Message) string {
	return fmt.Sprintf("%s%d %d %s", m.File, m.Frame, m.Connection, m.From)
}

func textInput(name, text string) Input { return Input{name, strings.NewReader(text)} }

// captureOf makes a capture from lines of "SRC DST HEX". An address that is only a port is on 10.0.0.1.
func captureOf(t *testing.T, datagrams ...string) Input {
	t.Helper()
	address := func(text string) netip.AddrPort {
		if !strings.Contains(text, ":") {
			text = "10.0.0.1:" + text
		}
		return netip.MustParseAddrPort(text)
	}
	var file bytes.Buffer
	writer := captures.NewWriter(&file)
	for _, datagram := range datagrams {
		words := strings.Fields(datagram)
		payload, err := hex.DecodeString(words[2])
		require.NoError(t, err)
		require.NoError(t, writer.Write(&captures.Packet{Src: address(words[0]), Dst: address(words[1]), Payload: payload}))
	}
	require.NoError(t, writer.Flush())
	return Input{"match.pcapng", bytes.NewReader(file.Bytes())}
}

func TestParseHex(t *testing.T) {
	for _, text := range []string{
		"504b0A", "50 4B 0a", "50:4b-0a,", "0x50, 0X4b, 0xa", "0x504b0a", "0x500x4b0x0a", `\x50\x4b\x0a`,
		"50\u00a04b # magic\n\t0a # n",
	} {
		got, err := ParseHex(text)
		require.NoError(t, err, text)
		require.Equal(t, []byte{0x50, 0x4b, 0x0a}, got, text)
	}
	for text, want := range map[string]string{
		"50 4 b":  "4: an odd number of digits (1)",
		"0x504":   "3: an odd number of digits (3)",
		"50 4g":   "5: 'g' is not a hex digit",
		"50é":     "3: 'é' is not a hex digit",
		"0x":      "2: 'x' is not a hex digit",
		`50\`:     `3: '\\' is not a hex digit`,
		`5\x50`:   "1: an odd number of digits (1)",
		"50 0x 4": "5: 'x' is not a hex digit",
	} {
		_, err := ParseHex(text)
		require.EqualError(t, err, "invalid hex at column "+want, text)
	}
}

func TestTextGivesTheSameHoweverItIsSaved(t *testing.T) {
	utf16 := func(order unicode.Endianness, text string) string {
		saved, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		return saved
	}
	for name, clean := range map[string]string{
		"a.hex":   "# é\n01ff\n\n \t\nfbff\n",
		"A.B64":   "# é\nAf8=\n\n \t\n-_8\n",
		"a.jsonl": "# é\n{\"payload\":\"01ff\"}\n\n \t\n{ \"x\": [{}], \"payload\": \"FB FF\", \"time\": null }\n",
	} {
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		for _, saved := range []string{
			clean, crlf, strings.ReplaceAll(clean, "\n", "\r"), strings.TrimSpace(clean), "\ufeff" + crlf,
			utf16(unicode.LittleEndian, crlf), utf16(unicode.BigEndian, clean),
		} {
			for _, reader := range []io.Reader{strings.NewReader(saved), iotest.OneByteReader(strings.NewReader(saved))} {
				got, _ := read(t, SourceOptions{}, framed, Input{name, reader})
				require.Equal(t, []string{"2 01ff", "5 fbff"}, got, "%s %q", name, saved)
			}
		}
	}
}

func TestABadLineDoesNotStopTheRest(t *testing.T) {
	text := "zz\n010203\n" + strings.Repeat("0", 2<<20) + "\n0\x001\n04"
	got, summary := read(t, SourceOptions{MaxSize: 2}, framed, textInput("a.hex", text))
	require.Equal(t, []string{
		"a.hex:1: invalid hex at column 1: 'z' is not a hex digit",
		"a.hex:2: the message is larger than the limit of 2 B (raise it with --max-message-size)",
		"a.hex:3: the line is longer than the limit of 1 MiB (raise it with --max-message-size)",
		`a.hex:4: invalid hex at column 2: '\x00' is not a hex digit`,
		"5 04",
	}, got)
	require.Equal(t, 4, summary.Problems)
}

func TestRawInputIsNotText(t *testing.T) {
	got, _ := read(t, SourceOptions{}, framed, textInput("a.bin", "\xff\xfe\r\n"), textInput("b.bin", ""))
	require.Equal(t, []string{"1 fffe0d0a", "1 "}, got)
}

func TestRecords(t *testing.T) {
	const text = `{"time":"2023-11-14T22:13:20.125Z","src":"[::1]:7777","dst":"[::1]:5",` +
		`"channel":2,"type":"T","value":null,"baseline":{"a":1}}
{
  "from": "Client",
  "payload": "01"
}
{"time":5}
{"src":"localhost"}
{"channel":-1}
{"payload":"01"
[1]`
	channel := 9
	got, _ := read(t, SourceOptions{Port: 7777, Channel: &channel}, func(m *Message) string {
		r := m.Record
		return fmt.Sprintf("%s %s %s %d %q %t %q %q",
			placed(m), m.Time.Format(time.StampMilli), m.Dst, m.Channel, r.Type, r.HasPayload, r.Value, r.Baseline)
	}, textInput("r.jsonl", text))
	require.Equal(t, []string{
		`1 1 server Nov 14 22:13:20.125 [::1]:5 2 "T" false "null" "{\"a\":1}"`,
		`2 2 client Jan  1 00:00:00.000 invalid AddrPort 9 "" true "" ""`,
		"r.jsonl:6: time: expected a string, found 5",
		`r.jsonl:7: src: "localhost" is not an address and port, such as 127.0.0.1:7777 or [::1]:7777`,
		"r.jsonl:8: channel: expected a whole number from 0, found -1",
		"r.jsonl:9: invalid JSON at column 16: expected '}', found the end of the text",
		`r.jsonl:10: a record is a JSON object on one line, such as {"payload":"504b"} or {"value":{…}}`,
	}, got)
}

func TestThePortSelectsTrafficAndNamesTheSender(t *testing.T) {
	datagrams := []string{"7777 50000 01", "53 50001 02", "50000 7777 03", "10.0.0.2:7777 7777 04", "7777 10.0.0.2:7777 05"}
	got, _ := read(t, SourceOptions{Port: 7777}, placed, captureOf(t, datagrams...))
	require.Equal(t, []string{"1 1 server", "3 1 client", "4 2 client", "5 2 server"}, got)
	got, _ = read(t, SourceOptions{}, placed, captureOf(t, datagrams...))
	require.Equal(t, []string{"1 1 ", "2 2 ", "3 1 ", "4 3 ", "5 3 "}, got)
	got, _ = read(t, SourceOptions{From: types.Server}, placed, captureOf(t, datagrams[0]), captureOf(t, datagrams[0]))
	require.Equal(t, []string{"match.pcapng1 1 server", "match.pcapng1 2 server"}, got)
}

func TestATransportWithoutAPortFindsTheServer(t *testing.T) {
	got, summary := read(t, SourceOptions{Transport: "litenetlib"}, placed, captureOf(t, "9050 50000 0001", "1234 9050 0002"))
	require.Equal(t, []string{"1 1 server", "2 2 client"}, got)
	require.Equal(t, []string{"no port was given, so 10.0.0.1:9050 was taken for the server. Set it with --port"}, summary.Notes)
}

func TestNoTrafficOnThePortSaysWhatIsThere(t *testing.T) {
	capture := captureOf(t, "27015 50000 01", "50001 27015 01", "27015 50001 01", "50002 53 01")
	_, summary := read(t, SourceOptions{Port: 7777}, placed, capture)
	const note = "no UDP traffic on port 7777 in match.pcapng; " +
		"the busiest ports are 27015 (3 datagrams) and 53 (1). Try --port 27015"
	require.Equal(t, []string{note}, summary.Notes)
}

func TestTheQuietestConnectionIsForgotten(t *testing.T) {
	var datagrams []string
	for port := range MaxConnections + 1 {
		datagrams = append(datagrams, fmt.Sprintf("%d 7 01", 1000+port), "1000 7 01")
	}
	got, summary := read(t, SourceOptions{}, placed, captureOf(t, append(datagrams, "1001 7 01")...))
	require.Equal(t, []string{"32770 1 ", "32771 16386 "}, got[len(got)-2:])
	require.Contains(t, summary.Notes[0], "limit of 16,384 connections")
}

func TestAQuietPipeIsIdle(t *testing.T) {
	reader, writer := io.Pipe()
	defer writer.Close()
	go fmt.Fprint(writer, "0102\r")
	var got []string
	enough := errors.New("enough")
	source, err := OpenSource([]Input{{"-", reader}}, SourceOptions{Format: Hex, Idle: func() error {
		if got == nil {
			return nil
		}
		return enough
	}})
	require.NoError(t, err)
	require.Equal(t, enough, source.Each(func(m *Message) error {
		got = append(got, framed(m))
		return nil
	}))
	require.Equal(t, []string{"1 0102"}, got)
}

func FuzzTextInput(f *testing.F) {
	f.Add(`0x1,\x02 # c` + "\r\n" + `{"payload":"01","src":"1.2.3.4:5","dst":"1.2.3.4:6"}` + "\n{\n \"a\":1\n}\nAf8=")
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range []Format{Hex, Base64, Records} {
			text := "00\n" + text // a first line may have the whole input refused
			whole, _ := read(t, SourceOptions{Format: format}, framed, textInput("-", text))
			slow, _ := read(t, SourceOptions{Format: format}, framed, Input{"-", iotest.OneByteReader(strings.NewReader(text))})
			require.Equal(t, whole, slow)
		}
	})
}

// Few ports among many addresses make connections share the slots of recent ones.
func TestRecentConnectionsAreThoseOfTheMap(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	address := func() netip.AddrPort {
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, 0, 0, byte(random.IntN(3))}), uint16(1+512*random.IntN(4)))
	}
	source, err := OpenSource(nil, SourceOptions{})
	require.NoError(t, err)
	c := &source.connections
	for range 20000 {
		src, dst := address(), address()
		entry, found := c.byEnds.Find(pairOf(src, dst)), c.find(&src, &dst)
		if entry == nil {
			require.Nil(t, found)
			c.add(src, dst, false)
		} else {
			require.Same(t, &entry.Value, found)
		}
		if random.IntN(4) == 0 {
			c.closeOldest()
		}
	}
}

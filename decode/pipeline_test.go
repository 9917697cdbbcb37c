package decode

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/network/lengthprefix"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/types"
)

func withSchema(t *testing.T, text string) Options {
	t.Helper()
	loaded, err := schema.Parse("game.pks", text, schema.Options{})
	require.NoError(t, err)
	return Options{Schema: loaded}
}

// logger adds a line for each result to a shared log, and is full after a few.
type logger struct {
	log, held *[]string
	room      int
	describe  func(*Result) string
}

func (l logger) Take(r *Result) bool {
	*l.held = append(*l.held, l.describe(r))
	return len(*l.held) >= l.room
}

func (l logger) Commit() error {
	*l.log, *l.held = append(*l.log, *l.held...), nil
	return nil
}

// runOn returns the results and problems of a run on some cores, in the order in which they were committed.
func runOn(t *testing.T, cores, room int, options Options, describe func(*Result) string, inputs ...Input) ([]string, Totals) {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	var log []string
	options.Source.Problem = func(p Problem) { log = append(log, p.String()) }
	pipeline, err := Open(inputs, options)
	require.NoError(t, err)
	require.NoError(t, pipeline.Run(func() Consumer { return logger{&log, new([]string), room, describe} }))
	return log, pipeline.Totals()
}

func valued(r *Result) string {
	if r.Err != nil {
		return fmt.Sprintf("%d %s %s", r.Frame, r.TypeName, r.Err.Kind)
	}
	return fmt.Sprintf("%d %s %s", r.Frame, r.TypeName, r.Root())
}

func TestEveryNumberOfCoresGivesTheSameRun(t *testing.T) {
	options := withSchema(t, "protocol { root M }\nstruct M { n u16be; check n % 100 != 1; flags [...]bool }")
	options.Where = "n % 10 != 3"
	var text strings.Builder
	var want []string
	for n := 1; n <= 6000; n++ {
		size := map[int]int{2000: workerValues / 8, 4000: largeMessage + 1}[n]
		switch {
		case n%1500 == 0:
			text.WriteString("zz\n")
			want = append(want, fmt.Sprintf("a.hex:%d: invalid hex at column 1: 'z' is not a hex digit", n))
			continue
		case n%10 != 3:
			want = append(want, fmt.Sprintf("%d %d %t", n, 8*size, n%100 == 1))
		}
		fmt.Fprintf(&text, "%04x%s\n", n, strings.Repeat("00", size))
	}
	describe := func(r *Result) string {
		return fmt.Sprintf("%s %d %t", r.Root().Child("n"), r.Root().Child("flags").Len(), r.Err != nil)
	}
	for _, cores := range []int{1, 2, 16} {
		for _, room := range []int{1, 7, 1 << 20} {
			got, totals := runOn(t, cores, room, options, describe, textInput("a.hex", text.String()))
			require.Equal(t, want, got)
			require.Equal(t, [3]int{5996, 5396, 60}, [3]int{totals.Messages, totals.Kept, totals.Failed.Count})
			require.Equal(t, 1901, totals.Failed.First[keptFailures-1].Frame)
		}
	}
}

func TestEncodingOnEveryCoreKeepsRecordsApart(t *testing.T) {
	options := withSchema(t, "struct A { n u16be }\nstruct B { n u16le }")
	options.Encode = true
	var text strings.Builder
	var want []string
	for n := range 2000 {
		fmt.Fprintf(&text, `{"type":"A","value":{"n":%d}}`+"\n", n)
		fmt.Fprintf(&text, `{"type":"B","value":{"n":%d}}`+"\n", n)
		fmt.Fprintf(&text, `{"payload":"%04x"}`+"\n", n+1)
		want = append(want, fmt.Sprintf("%04x", n), fmt.Sprintf("%02x%02x", n&255, n>>8), fmt.Sprintf("%04x", n+1))
	}
	inHex := func(r *Result) string { return fmt.Sprintf("%x", r.Payload) }
	got, _ := runOn(t, 4, 100, options, inHex, textInput("-", text.String()))
	require.Equal(t, want, got)
}

const remembering = `
protocol { port 7777; root M }
table Last u8
struct M { set bool; n u7; if set { store Last = n } else { let last = Last } }`

func TestTablesBelongToADirectionAndSeeDroppedMessages(t *testing.T) {
	options := withSchema(t, remembering)
	options.Where = "!set"
	capture := captureOf(t, "1 7777 0b", "2 7777 0d", "1 7777 00", "2 7777 00", "7777 1 00", "3 7777 00")
	got, totals := runOn(t, 4, 100, options, valued, capture)
	want := []string{`3 M {"set":false,"n":0,"last":5}`, `4 M {"set":false,"n":0,"last":6}`, "5 M state", "6 M state"}
	require.Equal(t, want, got)
	require.Equal(t, 6, totals.Messages)
}

func TestAPayloadThatIsPassedOnStillFillsTheTables(t *testing.T) {
	options := withSchema(t, `protocol { root M }
table Last u8
struct M { set bool; n u7; if set { store Last = n } else { echo u8 = Last } }`)
	options.Encode = true
	got, _ := runOn(t, 4, 100, options, func(r *Result) string { return fmt.Sprintf("%x", r.Payload) },
		textInput("-", `{"payload":"0b"}`+"\n"+`{"value":{"set":false,"n":0}}`))
	require.Equal(t, []string{"0b", "0005"}, got)
}

func TestTheSenderChoosesTheRoot(t *testing.T) {
	options := withSchema(t, "protocol { client Up; server Down }\nstruct P<T> { n T }\ntype Up = P<u8>\ntype Down = P<i8>")
	_, err := Open([]Input{captureOf(t)}, options)
	require.ErrorContains(t, err, "give the server's with --port")
	_, err = Open([]Input{textInput("a.hex", "")}, options)
	require.ErrorContains(t, err, "add --from client or --from server")

	options.Source.Port = 7
	got, _ := runOn(t, 1, 1, options, valued, captureOf(t, "1 7 ff", "7 1 ff"))
	require.Equal(t, []string{`1 Up {"n":255}`, `2 Down {"n":-1}`}, got)

	options = withSchema(t, "protocol { server u8 }")
	options.Source.From = types.Client
	got, _ = runOn(t, 1, 1, options, valued, textInput("a.hex", "0102"))
	require.Equal(t, []string{"1  null"}, got)
}

func TestALengthPrefixOfAnyIntegerType(t *testing.T) {
	for _, c := range []struct{ prefix, stream, want string }{
		{"u16be", "\x01\x02\x03", "258 2 <nil>"},
		{"u24", "\x01\x02", "0 0 <nil>"},
		{"varint", "\x80\x01\x09", "128 2 <nil>"},
		{"varint", "\x80", "0 0 <nil>"},
		{"i8", "\xff", "0 0 the length is -1"},
	} {
		loaded := withSchema(t, "protocol { transport tcp("+c.prefix+") }").Schema
		length, size, err := lengthprefix.New(loaded.Codec, loaded.Protocol.Prefix).Read([]byte(c.stream))
		require.Equal(t, c.want, fmt.Sprint(length, size, err), c.prefix)
	}
}

func TestAConsumerEndsTheRun(t *testing.T) {
	broken := errors.New("broken")
	for end, want := range map[error]error{ErrStop: nil, broken: broken} {
		pipeline, err := Open([]Input{textInput("a.hex", "01\n02\nzz\n")}, Options{})
		require.NoError(t, err)
		require.Equal(t, want, pipeline.Each(func(*Result) error { return end }))
		require.Equal(t, 1, pipeline.Totals().Messages)
		require.Zero(t, pipeline.Source().Summary().Problems)
	}
}

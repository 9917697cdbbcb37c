package unreal_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/lib/internal/libtest"
)

// follow reads datagrams with a transport, and returns the messages as JSON. They are hex, and the client's begin with >.
func follow(t *testing.T, transport, constants string, datagrams ...string) (messages, problems []string) {
	t.Helper()
	options := schema.Options{Transport: transport, Defines: map[string]string{}}
	for constant := range strings.FieldsSeq(constants) {
		name, value, _ := strings.Cut(constant, "=")
		options.Defines[name] = value
	}
	s, err := schema.Load("unreal", options)
	require.NoError(t, err)
	var file bytes.Buffer
	writer := captures.NewWriter(&file)
	for i, text := range datagrams {
		text, fromClient := strings.CutPrefix(text, ">")
		p := captures.Packet{
			Protocol: captures.UDP, Time: time.UnixMilli(1e12 + int64(i)),
			Src: netip.MustParseAddrPort("192.0.2.2:7777"), Dst: netip.MustParseAddrPort("192.0.2.1:50000"),
		}
		if fromClient {
			p.Src, p.Dst = p.Dst, p.Src
		}
		p.Payload, err = hex.DecodeString(text)
		require.NoError(t, err)
		require.NoError(t, writer.Write(&p))
	}
	require.NoError(t, writer.Flush())
	pipeline, err := decode.Open([]decode.Input{{Name: "game.pcapng", Reader: &file}}, decode.Options{
		Schema: s, Source: decode.SourceOptions{Problem: func(p decode.Problem) { problems = append(problems, p.Message) }},
	})
	require.NoError(t, err)
	require.NoError(t, pipeline.Each(func(r *decode.Result) error {
		require.Nil(t, r.Err)
		messages = append(messages, string(r.Root().AppendJSON(nil)))
		return nil
	}))
	return messages, problems
}

// bunch is a bunch of channel 5. Its flags are letters: initial, middle, final, open, close, exports, and must be mapped (g).
// A negative sequence makes it unreliable.
func bunch(flags string, sequence, bits int, data string) string {
	has := func(letters string) bool { return strings.ContainsAny(flags, letters) }
	when := func(sent bool, value any) string {
		return map[bool]string{true: fmt.Sprint(value), false: "null"}[sent]
	}
	return fmt.Sprintf(`{"open":%t,"close":%t,"close_reason":%s,"paused":false,
	"reliable":%t,"channel":5,"has_exports":%t,"must_be_mapped":%t,
		"partial":%t,"sequence":%s,"partial_initial":%t,"partial_final":%t,"name":%s,"bits":%d,"data":%q}`,
		has("o"), has("c"), when(has("c"), 1), sequence >= 0, has("e"), has("g"),
		has("imf"), when(sequence >= 0, sequence), has("i"), has("f"), when(sequence >= 0 || has("o"), `{"index":102}`),
		bits, data)
}

// packets writes datagrams with the library's Packet, which the vectors confirm.
type packets struct {
	t *testing.T
	*libtest.Rig
}

func (p packets) encode(value string) string {
	payload, err := p.Encode(value)
	require.Nil(p.t, err)
	return payload
}

func (p packets) data(seq int, bunches ...string) string {
	return p.encode(fmt.Sprintf(`{"handshake":false,"header":{"acked_seq":0,"seq":%d,"history":[0],`+
		`"jitter_ms":null,"frame_time":null},"bunches":[%s]}`,
		seq, strings.Join(bunches, ",")))
}

// handshake has a cookie that starts with some hex.
func (p packets) handshake(timestamp int, start string) string {
	return p.encode(fmt.Sprintf(`{"handshake":true,"restart":false,"secret_id":0,"timestamp":%d,"cookie":%q}`, timestamp,
		start+strings.Repeat("0", 40-len(start))))
}

// contents returns the content of each whole bunch, as "bits hex".
func contents(t *testing.T, messages []string) (found []string) {
	for _, m := range messages {
		var whole struct {
			Content struct {
				Bits int
				Hex  string
			}
		}
		require.NoError(t, json.Unmarshal([]byte(m), &whole))
		found = append(found, fmt.Sprint(whole.Content.Bits, " ", whole.Content.Hex))
	}
	return found
}

func TestJoining(t *testing.T) {
	const unreliable = -1
	p := packets{t, rig(t, "Packet", "")}
	first, middle, final := bunch("i", unreliable, 8, "aa"), bunch("m", unreliable, 8, "bb"), bunch("f", unreliable, 3, "05")
	hello, accepted := ">"+p.handshake(0, ""), p.handshake(-1, "0604")
	for _, c := range []struct {
		name                      string
		datagrams, want, problems []string
	}{
		{"reliable pieces are sorted across the wrap, and resends dropped", []string{
			p.data(1, bunch("i", 1022, 8, "aa")), p.data(3, bunch("f", 0, 3, "05"), bunch("", 1, 1, "01")),
			p.data(4, bunch("m", 1023, 16, "bbcc")), p.data(5, bunch("f", 0, 3, "05"), bunch("", 1, 1, "01")),
		}, []string{"27 aabbcc05", "1 01"}, nil},
		{"a gap costs only its own bunch", []string{
			p.data(1, bunch("i", 1, 8, "aa")),
			p.data(3, bunch("f", 3, 3, "05"), bunch("", 4, 1, "01"), bunch("i", 5, 8, "dd"), bunch("f", 6, 8, "ee")),
		}, []string{"1 01", "16 ddee"}, []string{"reliable packet 2 is not in the capture", "incomplete after 2 bytes"}},
		{
			"a tail is not taken for a whole",
			[]string{p.data(1, bunch("m", 7, 8, "aa"), bunch("f", 8, 8, "bb"))},
			nil,
			[]string{"incomplete after 2 bytes"},
		},
		{"unreliable pieces, in a packet that is doubled", []string{
			p.data(16383, first), p.data(0, middle), p.data(0, middle), p.data(1, middle, final),
		}, []string{"27 aabbbb05"}, nil},
		{
			"a lost packet may have had a piece",
			[]string{p.data(1, first), p.data(3, final)},
			nil,
			[]string{"incomplete after 2 bytes"},
		},
		{
			"a lost end does not spoil the next bunch",
			[]string{p.data(1, first, middle), p.data(2, first, final)},
			[]string{"11 aa05"},
			[]string{"incomplete after 2 bytes"},
		},
		{
			"only the last piece may end inside a byte",
			[]string{p.data(1, bunch("i", unreliable, 7, "2a"), final)},
			nil,
			[]string{"incomplete after 2 bytes"},
		},
		{"kinds and senders are kept apart", []string{
			p.data(1, first, bunch("i", 1, 8, "11")), ">" + p.data(1, bunch("i", 1, 8, "22")),
			p.data(2, final, bunch("f", 2, 1, "01")), ">" + p.data(2, bunch("f", 2, 2, "03")),
		}, []string{"11 aa05", "9 1101", "10 2203"}, nil},
		{"the cookie gives the first sequence", []string{
			hello, accepted, p.data(1031, bunch("f", 8, 3, "05")), p.data(1032, bunch("i", 7, 8, "aa")),
		}, []string{"11 aa05"}, nil},
		{"a new handshake starts afresh", []string{
			hello, accepted, ">" + p.data(0), p.data(1030, bunch("", 7, 8, "aa")), hello, accepted,
			p.data(1030, bunch("", 7, 8, "bb")),
		}, []string{"8 aa", "8 bb"}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			messages, problems := follow(t, "BunchesOf<Unread>", "", c.datagrams...)
			require.Equal(t, c.want, contents(t, messages), problems)
			require.Len(t, problems, len(c.problems))
			for i, part := range c.problems {
				require.Contains(t, problems[i], part)
			}
		})
	}
}

func TestAJoinedBunchOpensAsItsFirstPieceAndClosesAsItsLast(t *testing.T) {
	p := packets{t, rig(t, "Packet", "")}
	messages, problems := follow(t, "BunchesOf<Unread>", "",
		p.data(1, bunch("ioe", 1, 33, "0000000000"), bunch("mg", 2, 8, "aa"), bunch("fcg", 3, 3, "05")))
	require.Empty(t, problems)
	require.Equal(t, []string{
		`{"channel":5,"exports":[]}`,
		`{"channel":5,"open":true,"close":true,"close_reason":1,"paused":false,"reliable":true,` +
			`"has_exports":false,"must_be_mapped":true,` +
			`"name_index":102,"pieces":3,"bits":11,"content":{"bits":11,"hex":"aa05"}}`,
	}, messages)
}

func TestBunchesInOtherLayouts(t *testing.T) {
	const constants = "NetVersion=36 HandshakeVersion=3 MagicBits=4 MaxSequence=4096 MaxPacket=512"
	pieces := strings.ReplaceAll(bunch("i", 4095, 8, "aa")+","+bunch("f", 0, 3, "05"), `"partial_final"`,
		`"partial_custom":false,"partial_final"`)
	datagram := packets{t, rig(t, "Packet", constants)}.encode(`{"magic":7,"session_id":1,"client_id":2,"handshake":false,
		"header":{"acked_seq":0,"seq":1,"history":[0],"jitter_ms":null,"frame_time":null},"bunches":[` + pieces + `]}`)
	messages, problems := follow(t, "BunchesOf<Unread>", constants, datagram)
	require.Empty(t, problems)
	require.Equal(t, []string{"11 aa05"}, contents(t, messages))

	messages, problems = follow(t, "ReplayBunchesOf<Unread>", "", packets{t, rig(t, "ReplayPacket", "")}.encode(
		`{"bunches":[`+strings.ReplaceAll(bunch("i", 0, 8, "aa")+","+bunch("f", 0, 3, "05"), `"sequence":0`,
			`"sequence":null`)+`]}`))
	require.Empty(t, problems)
	require.Equal(t, []string{"11 aa05"}, contents(t, messages))

	messages, problems = follow(t, "BunchesOf<Unread>", "NetVersion=7", packets{t, rig(t, "Packet", "")}.data(1))
	require.Empty(t, messages)
	require.Len(t, problems, 1)
	require.Contains(t, problems[0], "NetVersion >= 8")
}

func TestReliableBunchesSurviveLossAndResends(t *testing.T) {
	p, random := packets{t, rig(t, "Packet", "")}, rand.New(rand.NewPCG(1, 2))
	var want, queue []string
	for range 600 {
		var whole []byte
		for i, count := 0, 1+random.IntN(4); i < count; i++ {
			data, flags, spare := bytes.Repeat([]byte{byte(random.Uint32())}, 1+random.IntN(9)), "m", 0
			switch {
			case count == 1:
				flags = ""
			case i == 0:
				flags = "i"
			case i == count-1:
				flags = "f"
			}
			if i == count-1 {
				spare = random.IntN(8)
				data[len(data)-1] >>= spare
				want = append(want, fmt.Sprintf("%d %x%x", 8*(len(whole)+len(data))-spare, whole, data))
			}
			whole = append(whole, data...)
			queue = append(queue, bunch(flags, (1+len(queue))%1024, 8*len(data)-spare, hex.EncodeToString(data)))
		}
	}
	datagrams := []string{">" + p.handshake(0, ""), p.handshake(-1, "")}
	for seq := 0; len(queue) > 0; seq++ {
		sent := slices.Clone(queue[:min(len(queue), 1+random.IntN(3))])
		queue = queue[len(sent):]
		fate := random.IntN(10) // 0 and 1 are lost, and 2 arrives but is not acknowledged
		if fate >= 2 {
			datagrams = append(datagrams, p.data(seq, sent...))
		}
		if fate <= 2 {
			queue = slices.Insert(queue, min(len(queue), random.IntN(20)), sent...)
		}
	}
	messages, problems := follow(t, "BunchesOf<Unread>", "", datagrams...)
	require.Empty(t, problems)
	require.Equal(t, want, contents(t, messages))
}

func TestReferenceBunches(t *testing.T) {
	byName := map[string]packet{}
	for _, p := range referencePackets(t) {
		byName[p.Name] = p
	}
	const content = "BunchesOf<ActorContent>"
	replayed, problems := follow(t, "Replay"+content, "NetVersion=14", byName["fortnite12-packet-40"].Hex,
		byName["fortnite12-packet-41"].Hex)
	require.Empty(t, problems)
	at := slices.IndexFunc(replayed, func(m string) bool { return strings.Contains(m, `"pieces":2,"bits":23727,`) })
	require.GreaterOrEqual(t, at, 0)
	require.Contains(t, replayed[at], `{"channel":189,"open":true,`)
	require.Equal(t, 12, strings.Count(replayed[at], `"has_properties"`))

	// Live packets give the messages that the listing has.
	for _, name := range []string{"utcp-0-hello", "utcp-1-hello", "utcp-2-challenge", "utcp-4-welcome", "utcp-5-netspeed"} {
		messages, problems := follow(t, "BunchesOf<Unread>", "", ">"+byName["utcp-handshake-initial"].Hex, byName[name].Hex)
		require.Empty(t, problems)
		require.Len(t, messages, 1)
		var got struct{ Messages json.RawMessage }
		require.NoError(t, json.Unmarshal([]byte(messages[0]), &got))
		require.JSONEq(t, string(byName[name].Decoded["messages"]), string(got.Messages), name)
	}
}

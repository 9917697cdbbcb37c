package cases

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/codec"
)

var searchSeeds = flag.Int("search-seeds", 0, "log how soon each fault of the games is found, on this many seeds")

// trial is a game behind one way in which a reader may behave.
type trial struct {
	schema   string
	start    func(*faults) game
	faults   []string
	sure     int  // how many of them the test requires
	numbered bool // each message must have the number after the last
	quiet    bool // it is a server, which answers only a few kinds
	lenient  bool // it accepts what it ignores
}

var trials = map[string]trial{
	"world":           {schema: worldSchema, start: newWorld, faults: worldFaults, sure: 10},
	"numbered world":  {schema: worldSchema, start: newWorld, faults: worldFaults, sure: 5, numbered: true},
	"lenient world":   {schema: worldSchema, start: newWorld, faults: worldFaults, sure: 2, lenient: true},
	"quiet world":     {schema: worldSchema, start: newWorld, faults: worldFaults, sure: 2, quiet: true},
	"market":          {schema: marketSchema, start: newMarket, faults: marketFaults, sure: 9},
	"numbered market": {schema: marketSchema, start: newMarket, faults: marketFaults, sure: 3, numbered: true},
}

// reader returns a function that takes the messages of one session.
func (tr trial) reader(space *Space) func(payload []byte) (answer Response, fault string) {
	f, next, decoder := &faults{}, 0, space.Schema.Codec.NewDecoder(codec.Limits{})
	f.anyVersion = tr.lenient // nothing would show which is right
	g := tr.start(f)
	var v codec.Value
	return func(payload []byte) (Response, string) {
		if decoder.Decode(&v, space.Root, payload, nil) != nil || tr.numbered && field(v.Root(), "seq") != next {
			return Rejected, ""
		}
		name, body := v.Root().Child("body").First().Field().Name, v.Root().Child("body").First()
		op := v.Root().Child("op")
		if op.Exists() {
			name, body = op.Type().Members[op.Int().Int64()].Name, v.Root()
		}
		accepted := g.read(name, body)
		switch {
		case f.reached != "":
			return Failed, f.reached
		case tr.quiet && (!accepted || name != "join" && name != "spawn" && name != "ping"):
			return Silent, ""
		case !accepted && !tr.lenient:
			return Rejected, ""
		}
		next++
		return Accepted, ""
	}
}

// search returns the message at which each fault was first reached, with all of them in the reader at once.
func (tr trial) search(space *Space, seed uint64, wanted []string) map[string]int {
	const most = 100_000
	search, found := space.NewSearch(seed, 32, nil), map[string]int{}
	defer search.Close()
	for sent := 0; sent < most && slices.ContainsFunc(wanted, func(fault string) bool { return found[fault] == 0 }); {
		search.Begin()
		read := tr.reader(space)
		for m := range search.Session() {
			sent++
			answer, fault := read(m.Payload)
			search.Learn(answer)
			if fault != "" && found[fault] == 0 {
				found[fault] = sent
			}
			if fault != "" {
				break
			}
		}
	}
	return found
}

func TestSessionsFindFaultsThatNeedSeveralMessages(t *testing.T) {
	for name, tr := range trials {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			space := spaceOf(t, tr.schema)
			found := tr.search(space, 1, tr.faults[:tr.sure])
			for _, fault := range tr.faults[:tr.sure] {
				require.Contains(t, found, fault)
			}
			for seed := range *searchSeeds {
				found := tr.search(space, uint64(seed+1), tr.faults)
				t.Logf("%s, seed %d: %d of %d: %v", name, seed+1, len(found), len(tr.faults), found)
			}
		})
	}
}

// sessionsOf returns the first messages of a search, for a reader that answers each by its bytes.
func sessionsOf(space *Space, seed uint64, count int, captures [][][]byte, read func([]byte) Response) (sessions [][]Message) {
	search := space.NewSearch(seed, 12, captures)
	defer search.Close()
	for range count {
		var session []Message
		search.Begin()
		for m := range search.Session() {
			payload := search.Fill(m)
			answer := read(payload)
			search.Sent(payload, answer == Rejected)
			search.Received(payload, -1)
			search.Learn(answer)
			session = append(session, *m)
		}
		sessions = append(sessions, session)
	}
	return sessions
}

func acceptAll([]byte) Response { return Accepted }

func TestASeedGivesTheSameSessions(t *testing.T) {
	run := func(seed uint64) map[string]int {
		tr := trials["market"]
		return tr.search(spaceOf(t, tr.schema), seed, tr.faults[:2])
	}
	first := run(1)
	require.Equal(t, first, run(1))
	require.NotEqual(t, first, run(2))
}

func TestACaptureIsSentAsItIsAndThenChanged(t *testing.T) {
	capture := [][]byte{{0xa1, 0x11}, {0xb2, 0x22}, {0xc3, 0x33}}
	var starts []string
	for _, session := range sessionsOf(spaceOf(t, "struct M { a u8; b u8 }"), 1, 2000, [][][]byte{capture}, acceptAll) {
		starts = append(starts, fmt.Sprintf("%x %x %x", session[0].Payload, session[1].Payload, session[2].Payload))
	}
	require.Equal(t, "a111 b222 c333", starts[0])
	all := strings.Join(starts, "\n")
	for change, pattern := range map[string]string{
		"dropped": "b222 c333", "repeated": "a111 a111 b222", "swapped": "a111 c333 b222", "changed": "a111 b2[^2]. c333",
	} {
		require.Regexp(t, "(?m)^"+pattern, all, change)
	}
}

const tableSchema = `
table Sizes [u8]u8
struct Declare { id u8; size int(1, 4); store Sizes[id] = size; align }
struct Fill { id u8; data bytes(Sizes[id]) }
struct Peek { id u8; at u8; check at < (Sizes[id] ?? 1) }
union M u8 { declare Declare; fill Fill; peek Peek }`

func TestMessagesAreMadeForTheTablesSoFar(t *testing.T) {
	space, longest := spaceOf(t, tableSchema), 0
	talk := space.NewConversation()
	for _, session := range sessionsOf(space, 1, 100, nil, acceptAll) {
		talk.Begin()
		for _, m := range session {
			verdict, _ := talk.JudgeNext(m.Payload)
			if verdict == Valid && m.Payload[0] == 1 {
				longest = max(longest, len(m.Payload)-2)
			}
			talk.Sent(m.Payload, false)
		}
	}
	require.Equal(t, 4, longest)
}

func TestAVerdictThatHangsOnARejectedMessageIsUnsettled(t *testing.T) {
	talk := spaceOf(t, tableSchema).NewConversation()
	declare, peek := []byte{0, 7, 3}, []byte{2, 7, 2}
	after := func(messages [][]byte, rejected bool) Verdict {
		talk.Begin()
		for _, payload := range messages {
			talk.Sent(payload, rejected)
		}
		verdict, _ := talk.JudgeNext(peek)
		return verdict
	}
	require.Equal(t, Invalid, after(nil, false))
	require.Equal(t, Valid, after([][]byte{declare}, false))
	require.Equal(t, Unsettled, after([][]byte{declare}, true))
}

func TestASessionShrinksToItsStory(t *testing.T) {
	for name, numbered := range map[string]bool{"plain": false, "numbered": true} {
		tr := trial{schema: worldSchema, start: newWorld, numbered: numbered}
		space := spaceOf(t, tr.schema)
		var messages []Message
		for seq, body := range []string{
			`{"ping":{"time":77}}`,
			`{"join":{"version":3,"team":2,"name":"someone"}}`,
			`{"spawn":{"id":900,"sort":"cart","health":70}}`,
			`{"spawn":{"id":40000,"sort":"tower","health":9}}`,
			`{"chat":"hello"}`,
			`{"despawn":{"unit":40000}}`,
			`{"despawn":{"unit":900}}`,
			`{"order":{"who":40000,"action":"stop","target":900}}`,
		} {
			messages = append(messages, Message{Payload: encodeJSON(t, space, fmt.Sprintf(`{"seq":%d,"body":%s}`, seq, body))})
		}
		shrunk := space.ShrinkSession(messages, 1000, func(fewer []Message) int {
			read := tr.reader(space)
			for i, m := range fewer {
				_, fault := read(m.Payload)
				if fault == "order after despawn" {
					return i + 1
				}
			}
			return 0
		})
		want := []string{"join{version=3}", "spawn{id=1}", "despawn{unit=1}", "order{who=1}"}
		if numbered {
			want = []string{"join{seq=0, version=3}", "spawn{seq=1, id=1}", "despawn{seq=2, unit=1}", "order{seq=3, who=1}"}
		}
		require.Equal(t, want, shrunk.Story, name)
	}
}

func TestShrinkingChangesNumbersTogetherToNeedFewerMessages(t *testing.T) {
	space := spaceOf(t, "struct M { seq u8; amount u8 }")
	for name, c := range map[string]struct {
		fails func(count, sum, amount int) bool
		want  []string
	}{
		"a sum": {
			func(_, sum, _ int) bool { return sum > 100 },
			[]string{"M{seq=0, amount=60}", "M{seq=1, amount=41}"},
		},
		"a total": {
			func(count, _, amount int) bool { return count > 1 && count == amount },
			[]string{"M{seq=0}", "M{seq=1, amount=2}"},
		},
	} {
		var messages []Message
		for i := range byte(15) {
			messages = append(messages, Message{Payload: []byte{40 + 7*i, 15}})
		}
		// The reader takes a later number than the last, and an amount of up to 60.
		shrunk := space.ShrinkSession(messages, 1000, func(fewer []Message) int {
			last, count, sum := -1, 0, 0
			for i, m := range fewer {
				seq, amount := int(m.Payload[0]), int(m.Payload[1])
				if seq <= last || amount > 60 {
					continue
				}
				last, count, sum = seq, count+1, sum+amount
				if c.fails(count, sum, amount) {
					return i + 1
				}
			}
			return 0
		})
		require.Equal(t, c.want, shrunk.Story, name)
	}
}

func encodeJSON(t *testing.T, space *Space, json string) []byte {
	var v codec.Value
	c := space.Schema.Codec
	require.Nil(t, c.NewParser(codec.Limits{}).Parse(&v, space.Root, []byte(json)))
	payload, err := c.NewEncoder(codec.Limits{}).Encode(space.Root, v.Root(), nil)
	require.Nil(t, err)
	return payload
}

package decode

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/randomschema"
	"github.com/pktool/pktool/internal/testkit/randomvalue"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// everyTable has a table of each scope, one that is copied, and a message that uses none.
// A list of up to 255 × 255 items that take no bits lets a small message pass a worker's limits.
const everyTable = `
protocol { port 7777; client Up; server Down }
table Lists  [u8]List
table Names  [u8, u8]u8 @connection
table Shared [u8]List   @capture
table Snaps  [u8, u8]Item
struct Item { id u8 @key; v u8 }
struct Zero { let zero = 0 }
struct Row(n) { cells [n]Zero }
struct List { n u8; rows u8; items [n]u8; wide [rows]Row(rows) }
struct Up { n u8; check n != 3 }
union Down u8 { put Put; get Get; name Name; drop Drop; share Share; snap Snap }
struct Put   { key u8; list List; store Lists[key] = list; _end u8 = 1 }
struct Get   { key u8; list List; let old = Lists[key].n ?? 0; store Lists[key] = list; _end u8 = 1 }
struct Name  {
	key u8; list List
	let old = Names[key, list.n] ?? 0
	store Names[key, list.n] = u8(old / 2 + key / 2)
	_end u8 = 1
}
struct Drop  { key u8; list List; delete Names[key]; delete Lists[key]; _end u8 = 1 }
struct Share { key u8; list List; store Shared[key] = list; let other = Shared[list.n]; _end u8 = 1 }
struct Snap {
    key u8; list List
    if key < 4 { store Snaps[key] = {} } else { store Snaps[key] = Snaps[key / 2] }
    item Item
    store Snaps[key, item.id] = item
    store $world = Snaps[key]
}`

// randomTraffic returns datagrams of everyTable. A few are damaged, and a few are too much for a worker.
func randomTraffic(random *rand.Rand, count int) (datagrams []string) {
	clients, keys := 1+random.IntN(3)*random.IntN(20), 8<<random.IntN(5)
	for range count {
		client := 1000 + random.IntN(clients)
		if random.IntN(3) == 0 {
			datagrams = append(datagrams, fmt.Sprintf("%d 7777 %02x", client, random.IntN(50)))
			continue
		}
		member, n, rows := random.IntN(6), random.IntN(keys), 0
		if random.IntN(400) == 0 {
			rows = []int{30, 80, 130}[random.IntN(3)]
		}
		payload := []byte{byte(member), byte(random.IntN(keys)), byte(n), byte(rows)}
		for range n + member/5 {
			payload = append(payload, byte(random.Uint32()))
		}
		payload = append(payload, 1)
		if random.IntN(30) == 0 {
			payload = payload[:1+random.IntN(len(payload))]
		}
		datagrams = append(datagrams, fmt.Sprintf("7777 %d %x", client, payload))
	}
	return datagrams
}

func described(r *Result) string {
	text := fmt.Sprintf("%d %s %x %v %s %s", r.Frame, r.TypeName, r.Payload, r.Err, r.Root(), r.Context.Variants)
	for i := 0; r.Value != nil && i < r.Value.Len(); i++ {
		for entry := range r.Value.At(i).Entries() {
			text += entry.String()
		}
	}
	return text
}

// describedWithTables also shows the tables as a message left them, and as they were before it.
func describedWithTables(s *schema.Schema) func(*Result) string {
	encoders := make(chan *codec.Encoder, 64)
	for range cap(encoders) {
		encoders <- s.Codec.NewEncoder(codec.Limits{})
	}
	return func(r *Result) string {
		tables := r.Context.Tables
		text := fmt.Sprint(described(r), tables.Len(), tables.Size())
		if r.Value == nil || r.Err != nil {
			return text
		}
		encoder := <-encoders
		tables.Before(func() {
			payload, err := encoder.Encode(r.Type, r.Root(), &r.Context)
			text += fmt.Sprintf(" %d %d %x %v", tables.Len(), tables.Size(), payload, err)
		})
		encoders <- encoder
		return text
	}
}

type blindLogger struct{ logger }

func (blindLogger) IgnoresTables() {}

// requireSameOnAnyCores compares runs with that on one core, which it returns.
func requireSameOnAnyCores(t *testing.T, random *rand.Rand, options Options, input func() Input) []string {
	t.Helper()
	var want []string
	for _, blind := range []bool{false, true} {
		run := func(cores, room int) (log []string, totals Totals) {
			if !blind {
				return runOn(t, cores, room, options, describedWithTables(options.Schema), input())
			}
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
			pipeline, err := Open([]Input{input()}, options)
			require.NoError(t, err)
			require.NoError(t, pipeline.Run(func() Consumer { return blindLogger{logger{&log, new([]string), room, described}} }))
			return log, pipeline.Totals()
		}
		var wantTotals Totals
		want, wantTotals = run(1, 1)
		got, totals := run(2+random.IntN(4), []int{40, 1 << 20}[random.IntN(2)])
		require.Len(t, got, len(want))
		for i := range want {
			require.Equal(t, want[i], got[i])
		}
		require.Equal(t, wantTotals, totals)
	}
	return want
}

func TestTablesGiveTheSameRunOnAnyCores(t *testing.T) {
	evictions := 0
	for seed := range uint64(8) {
		random, options := rand.New(rand.NewPCG(seed, 0)), withSchema(t, everyTable)
		options.TableSize = []int{16 << 10, 256 << 10, 2 << 20, 0}[seed%4]
		options.Where = []string{"", "$frame % 3 != 0"}[random.IntN(2)]
		datagrams := randomTraffic(random, 2500)
		log := requireSameOnAnyCores(t, random, options, func() Input { return captureOf(t, datagrams...) })
		evictions += strings.Count(strings.Join(log, "\n"), "among the oldest")
	}
	require.Greater(t, evictions, 100)
}

func TestTablesGiveTheSameEncodingOnAnyCores(t *testing.T) {
	for seed := range uint64(4) {
		random, options := rand.New(rand.NewPCG(seed, 1)), withSchema(t, everyTable)
		options.TableSize = []int{64 << 10, 0}[seed%2]
		records, _ := runOn(t, 1, 1, options, func(r *Result) string {
			flow := fmt.Sprintf(`"src":"%s","dst":"%s"`, r.Src, r.Dst)
			value := r.Root().String()
			switch r.Frame % 50 {
			case 0, 1, 2:
				return fmt.Sprintf(`{%s,"payload":"%x"}`, flow, r.Payload)
			case 3:
				return fmt.Sprintf(`{%s,"value":{"unknown":%s},"variants":[1]}`, flow, value)
			case 4:
				return fmt.Sprintf(`{%s,"value":%s,"error":{}}`, flow, value)
			case 5:
				return fmt.Sprintf(`{%s,"value":%s,"variants":1}`, flow, value)
			default:
				return fmt.Sprintf(`{%s,"value":%s}`, flow, value)
			}
		}, captureOf(t, randomTraffic(random, 2000)...))
		options.Encode = true
		requireSameOnAnyCores(t, random, options, func() Input { return textInput("-", strings.Join(records, "\n")) })
	}
}

func TestLongRecordsWithVariantsEncodeTheSameOnAnyCores(t *testing.T) {
	options := withSchema(t, `protocol { root M }
table Last u16
struct M { n u16; last u16 = Last ?? 0; store Last = n; flags [u16]bool; extra variant }`)
	options.Encode = true
	var text strings.Builder
	for n := range 300 {
		fmt.Fprintf(&text, `{"value":{"n":%d,"flags":[%strue],"extra":"v%[1]d"}}`+"\n", n, strings.Repeat("true,", n%3*500))
	}
	log := requireSameOnAnyCores(t, rand.New(rand.NewPCG(1, 4)), options, func() Input { return textInput("-", text.String()) })
	require.Contains(t, log[299], `["v299"]`)
}

func TestRandomSchemasWithTablesGiveTheSameRunOnAnyCores(t *testing.T) {
	for seed, tried := uint64(0), 0; tried < 25; seed++ {
		random, made := rand.New(rand.NewPCG(seed, 2)), randomschema.New(seed, randomschema.Options{})
		options := withSchema(t, made.Source)
		var records []string
		stateful := false
		for _, name := range made.Types {
			root := options.Schema.Named[name]
			stateful = stateful || root.Has(types.UsesTables)
			for _, m := range randomvalue.Messages(options.Schema.Codec, root, random, 10) {
				for _, payload := range [][]byte{m.Payload, m.Payload, randomvalue.Damage(random, m.Payload)} {
					const record = `{"type":%q,"from":"%s","channel":%d,"payload":"%x"}`
					records = append(records, fmt.Sprintf(record, name, m.Context.From, m.Context.Channel, payload))
				}
			}
		}
		if !stateful || len(records) == 0 {
			continue
		}
		tried++
		var text strings.Builder
		for range 500 {
			text.WriteString(records[random.IntN(len(records))] + "\n")
		}
		options.TableSize = []int{4 << 10, 0}[tried%2]
		requireSameOnAnyCores(t, random, options, func() Input { return textInput("a.jsonl", text.String()) })
	}
}

func TestACloneOfAResultsTablesOutlivesTheRun(t *testing.T) {
	options := withSchema(t, "protocol { root M }\ntable Last List\nstruct List { items [100]u16 }\n"+
		"struct M { set bool; align; if set { list List; store Last = list } else { let last = Last.items[99] } }")
	var text strings.Builder
	for n := 1; n <= 3000; n++ {
		text.WriteString("01" + strings.Repeat(fmt.Sprintf("%02x%02x", n&255, n>>8), 100) + "\n")
	}
	var clones [4]*codec.Tables
	runOn(t, 4, 1<<20, options, func(r *Result) string {
		if r.Frame%700 == 0 {
			clones[r.Frame/700-1] = r.Context.Tables.Clone()
		}
		return ""
	}, textInput("a.hex", text.String()))
	for i, tables := range clones {
		var v codec.Value
		ctx := codec.Context{Connection: 1, Tables: tables}
		require.Nil(t, options.Schema.Codec.NewDecoder(codec.Limits{}).Decode(&v, options.Schema.Named["M"], []byte{0}, &ctx))
		require.Equal(t, fmt.Sprint(700*(i+1)), v.Root().Child("last").String())
	}
}

func TestALookAheadThatIsTooMuchForAWorkerStillFits(t *testing.T) {
	options := withSchema(t, `import unity
protocol { root M }
struct Flags { all [...]bool }
struct M { fits unity.Fits<Flags>; rest bytes(...) }`)
	text := strings.Repeat("00", workerValues/4) + strings.Repeat("\n00", 1000)
	fits := func(r *Result) string { return r.Root().Child("fits").String() }
	got, _ := runOn(t, 2, 1<<20, options, fits, textInput("a.hex", text))
	require.Equal(t, "true", got[0])
}

func TestTablesTooLargeForASnapshotAreStillAsEachMessageLeftThem(t *testing.T) {
	options := withSchema(t, "protocol { root M }\ntable Seen [u16]bool\nstruct M { n u16be; store Seen[n] = true }")
	var text strings.Builder
	for n := range 30000 {
		fmt.Fprintf(&text, "%04x\n", n)
	}
	surplus := func(r *Result) string { return fmt.Sprint(r.Context.Tables.Len() - r.Frame) }
	got, _ := runOn(t, 2, 1<<20, options, surplus, textInput("a.hex", text.String()))
	require.Equal(t, slices.Repeat([]string{"0"}, 30000), got)
}

// refuser fails its first Commit.
type refuser struct{ err error }

func (refuser) Take(*Result) bool { return false }
func (r refuser) Commit() error   { return r.err }

func TestAnErrorEndsARunWhoseBatchesWaitForTheirTurn(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	datagrams := append([]string{"7777 1000 000000ff01"}, randomTraffic(rand.New(rand.NewPCG(1, 3)), 2000)...)
	pipeline, err := Open([]Input{captureOf(t, datagrams...)}, withSchema(t, everyTable))
	require.NoError(t, err)
	broken := errors.New("broken")
	require.Equal(t, broken, pipeline.Run(func() Consumer { return refuser{broken} }))
}

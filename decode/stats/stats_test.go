package stats

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/captures/samples"
	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

func parse(t testing.TB, source string) *schema.Schema {
	options := schema.Options{}
	if !strings.Contains(source, "protocol") {
		options.Root = "Root"
	}
	s, err := schema.Parse("game.pks", source, options)
	require.NoError(t, err)
	return s
}

func open(t testing.TB, s *schema.Schema, name, input string, encode bool) *decode.Pipeline {
	inputs := []decode.Input{{Name: name, Reader: strings.NewReader(input)}}
	p, err := decode.Open(inputs, decode.Options{Schema: s, Encode: encode})
	require.NoError(t, err)
	return p
}

func report(t testing.TB, s *schema.Schema, name, input string) *Report {
	c := New(s.Schema)
	require.NoError(t, open(t, s, name, input, false).Run(c.Consumer))
	return c.Report()
}

// encode returns JSON values as lines of hex.
func encode(t testing.TB, s *schema.Schema, values []string) string {
	var lines strings.Builder
	records := `{"value":` + strings.Join(values, "}\n"+`{"value":`) + "}"
	require.NoError(t, open(t, s, "in.jsonl", records, true).Each(func(r *decode.Result) error {
		require.Nil(t, r.Err)
		lines.WriteString(hex.EncodeToString(r.Payload) + "\n")
		return nil
	}))
	return lines.String()
}

func bitsByPath(t *testing.T, fields []Field) (byPath map[string]int64, sum int64) {
	byPath = map[string]int64{}
	for _, f := range fields {
		require.Zero(t, byPath[f.Path], "%s is repeated", f.Path)
		require.Positive(t, f.Bits, f.Path)
		byPath[f.Path], sum = f.Bits, sum+f.Bits
	}
	return byPath, sum
}

func TestEveryBitHasARow(t *testing.T) {
	for _, c := range []struct {
		name, source, hex string
		want              map[string]int64
	}{
		{"parts", "union U u2 { a u3; b }\nstruct Root { length string(u8); u U; o optional<u4>; _ u1 }", "014100",
			map[string]int64{
				"length": 8, "length.(length)": 8, "u.(tag)": 2, "u.a": 3, "o.(present)": 1, "(reserved)": 1, "(padding)": 1,
			}},
		{"a list", "type Root = [u8][2]u4", "021234", map[string]int64{"(length)": 8, "[][]": 16}},
		{"a scalar", "type Root = u7", "01", map[string]int64{"(value)": 7, "(padding)": 1}},
		{"recursion folds", "struct Root { v u8; kids [u8]Root }",
			"0102020103000400", map[string]int64{"v": 32, "kids.(length)": 32}},
		{"a value out of range", "struct In { a u8; b int(0, 200) }\nstruct Root { n u8; in In; z u8 }", "0102ff03",
			map[string]int64{"n": 8, "in.a": 8, "(unread)": 16}},
		{"nothing read", "type Root = u16", "01", map[string]int64{"(unread)": 8}},
		{"trailing bytes", "struct Root { a u8 }", "010203", map[string]int64{"a": 8, "(unread)": 16}},
		{"a recovered error", "struct Root { a sized<u16>(u8) @recover; b u4 }", "010203",
			map[string]int64{"a": 8, "a.(length)": 8, "b": 4, "(padding)": 4}},
		{"a branch picks the struct", "struct A { x u8 }\nstruct B { x u16 }\n" +
			"struct Body(k) = b { if k == 0 { b A } else { b B } }\nstruct Root { k u8; body Body(k) }",
			"0001\n010203", map[string]int64{"k": 16, "body(A).x": 8, "body(B).x": 16}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := report(t, parse(t, c.source), "in.hex", c.hex)
			got, sum := bitsByPath(t, r.Fields)
			assert.Equal(t, c.want, got)
			assert.Equal(t, r.Bits, sum)
		})
	}
}

func TestCompressedDataIsCountedOnBothSides(t *testing.T) {
	s := parse(t, "struct In { a [64]u8; b u16 }\nstruct Root { z zlib<In>(u8) }")
	r := report(t, s, "in.hex", encode(t, s, []string{`{"z":{"a":[` + strings.Repeat("0,", 63) + `0],"b":1}}`}))
	wire, _ := bitsByPath(t, r.Fields)
	assert.Equal(t, map[string]int64{"z.(length)": 8, "z.(compressed)": r.Bits - 8}, wire)
	expanded, _ := bitsByPath(t, r.Expanded)
	assert.Equal(t, map[string]int64{"z.a[]": 512, "z.b": 16}, expanded)
}

const everything = `
component Health u8
component Name string(u8)
struct Unit { id u5 @key; pos quat(7); hp optional<int(0, 100)> }
struct State { units [int(0, 5)]Unit; flag bool }
union Tree u2 { leaf u3; pair [2]Tree; none }
table Sent [u8]State
struct Root {
    base  optional<u8>
    state delta<State> from Sent[base]
    tree  Tree
    box   sized<Unit>(u8)
    align
    made  [int(0, 2)]entity(names)
    z     zlib<Inner>(u16)
    rest  terminated<u5>(1)
}
struct Inner { text cstring; again lz4<Unit>(u8) }`

// Random messages, whole and damaged, add up; and workers give the report that one goroutine gives.
func TestRandomMessagesAddUp(t *testing.T) {
	s := parse(t, everything)
	stateless := parse(t, strings.Replace(everything, "delta<State> from Sent[base]", "State", 1))
	for _, s := range []*schema.Schema{s, stateless} {
		random, root := rand.New(rand.NewPCG(1, 2)), s.Protocol.Server
		generator, encoder := s.Codec.NewGenerator(codec.Limits{}), s.Codec.NewEncoder(codec.Limits{})
		choose := func(c codec.Choice) types.Int {
			return types.Signed(c.Zero.Int64()+random.Int64N(3)).Clamp(c.Min, c.Max)
		}
		var lines strings.Builder
		for range 1000 {
			var v codec.Value
			if generator.Generate(&v, root, choose, nil) != nil {
				continue
			}
			payload, err := encoder.Encode(root, v.Root(), nil)
			if err != nil {
				continue
			}
			damaged := bytes.Clone(payload)
			damaged[random.IntN(len(damaged))] ^= 1 << random.IntN(8)
			fmt.Fprintf(&lines, "%x\n%x\n%x\n", payload, damaged, payload[:1+random.IntN(len(payload))])
		}
		input := strings.Repeat(lines.String(), 3)
		r := report(t, s, "in.hex", input)
		byPath, sum := bitsByPath(t, r.Fields)
		require.Greater(t, r.Messages-r.Undecodable, int64(300))
		assert.Equal(t, r.Bits, sum)
		for path := range byPath {
			assert.NotContains(t, path, "(other)")
		}
		alone := New(s.Schema)
		require.NoError(t, open(t, s, "in.hex", input, false).Each(func(r *decode.Result) error { alone.Add(r); return nil }))
		assert.Equal(t, alone.Report().Lines(100, false), r.Lines(100, false))
		assert.Equal(t, alone.Report().Advice, r.Advice)
	}
}

func TestPathsPastTheLimitStillAddUp(t *testing.T) {
	source := "struct L0 { a bool; b bool }\n"
	for level := 1; level <= 14; level++ {
		source += fmt.Sprintf("struct L%d { a L%d; b L%[2]d }\n", level, level-1)
	}
	r := report(t, parse(t, source+"type Root = L14"), "in.hex", strings.Repeat("00", 1<<12))
	_, sum := bitsByPath(t, r.Fields)
	assert.Equal(t, int64(1<<15), sum)
	assert.Equal(t, "(other)", r.Fields[0].Path)
}

func demo(t testing.TB, source string) *Report {
	return report(t, parse(t, source), "demo.pcapng", samples.DemoCapture)
}

func TestNewTypesSaveExactlyWhatAdviceSays(t *testing.T) {
	before := demo(t, samples.DemoSchema)
	var records bytes.Buffer
	demo := open(t, parse(t, samples.DemoSchema), "demo.pcapng", samples.DemoCapture, false)
	require.NoError(t, demo.Each(func(r *decode.Result) error {
		fmt.Fprintf(&records, `{"from":%q,"value":%s}`+"\n", r.From, r.Root())
		return nil
	}))
	declared := map[string]string{
		"Entity.id": "u14 @key", "Entity.x": "x      Coord", "Entity.y": "y      Coord", "Input.aim": "aim     f32",
	}
	for _, a := range before.Advice {
		old := declared[a.Field]
		if a.Type == "" || old == "" {
			continue
		}
		delete(declared, a.Field)
		replacement := strings.Fields(old)[0] + " " + a.Type
		if a.Field == "Entity.id" {
			replacement = a.Type + " @key"
		}
		size := int64(0)
		advised := parse(t, strings.Replace(samples.DemoSchema, old, replacement, 1))
		require.NoError(t, open(t, advised, "in.jsonl", records.String(), true).Each(func(r *decode.Result) error {
			require.Nil(t, r.Err)
			size += int64(len(r.Payload))
			return nil
		}))
		assert.Equal(t, a.SavedBytes, before.Bits/8-size, a.Message)
	}
	assert.Empty(t, declared)
}

func TestAdvice(t *testing.T) {
	s := parse(t, `struct Unit { id u6 @key; team u1; name string(u8); hp u7 }
		struct Root { magic u8 = 7; tick u32; mode u8; year u16; dx i16; big u64; angle f32; odd f32; units [2]Unit }`)
	var values []string
	for i := range 100 {
		a, b := fmt.Sprintf(`{"id":0,"team":0,"name":"ann","hp":%d}`, 100-i/50), `{"id":63,"team":1,"name":"bob","hp":0}`
		if i%2 == 0 {
			a, b = b, a
		}
		values = append(values, fmt.Sprintf(`{"tick":%d,"mode":3,"year":%d,"dx":%d,"big":%d,"angle":%g,"odd":%s,"units":[%s,%s]}`,
			i, 2020+i%3, -16+31*(i%2), uint64(i%2)<<63, -3.1+6.2*float64(i%2), []string{"1", `"NaN"`}[i%2], a, b))
	}
	got := map[string]string{}
	for _, a := range report(t, s, "in.hex", encode(t, s, values)).Advice {
		got[a.Field] = a.Message
	}
	assert.Equal(t, map[string]string{
		"Root.mode":          "is always 3 in this capture: leave it out",
		"Root.year":          "is 2020 to 2022 in this capture: int(2020, 2022) takes 2 bits, not 16",
		"Root.dx":            "is -16 to 15 in this capture: i5 takes 5 bits, not 16",
		"Root.angle":         "is -3.1 to 3.1 in this capture: float(-3.1, 3.1, 0.001) takes 13 bits, not 32",
		"Unit.team":          "never changes in this capture: send it once for each entity",
		"Unit.name":          "never changes in this capture: send it once for each entity",
		"Unit.name.(length)": "is 3 to 3 in this capture: u2 takes 2 bits, not 8",
		"Unit.hp":            "changes 0.5% of the time in this capture: send a changed bit, as delta<T> does",
	}, got)
}

func TestAdviceSaysWhichFieldOfANameItIsAbout(t *testing.T) {
	// In each message k is 0, 1 or 2, and the byte after it is 5 more. The rest are zeros.
	for source, want := range map[string][]string{
		"if k != 0 { x u24 } else { x u16; _ u8 }": {
			"is 6 to 7 in this capture when k != 0", "is always 5 in this capture when not (k != 0)",
		},
		"switch k { case 1, 2: x u24\ndefault: x u16; _ u8 }": {
			"is 6 to 7 in this capture when k is 1 or 2", "is always 5 in this capture when k matches no case",
		},
		"if k == 0 { x u24 } else if k == 1 { x u16; _ u8 } else { x u24 }": {
			"is 5 to 7 in this capture when k == 0, or when not (k == 0) and not (k == 1)",
			"is always 6 in this capture when not (k == 0) and k == 1",
		},
		"if k < 9 { x [1]u24 } else { x [1]u16 }": {"is 5 to 7 in this capture when k < 9"},
		"if k != 0 { x u24 } else { x u24 }":      {"is 5 to 7 in this capture"},
		"if k < 9 { x u24 }":                      {"is 5 to 7 in this capture"},
		"a Box<u16>; b Box<u8>": {
			"is 5 to 7 in this capture where its type is u16", "is always 0 in this capture where its type is u8",
		},
	} {
		s := parse(t, "struct Box<T> { x T }\nstruct Root { k u8; "+source+" }")
		var got []string
		for _, a := range report(t, s, "in.hex", strings.Repeat("00050000\n01060000\n02070000\n", 16)).Advice {
			seen, _, _ := strings.Cut(a.Message, ":")
			if strings.Contains(a.Field, ".x") && strings.HasPrefix(seen, "is ") {
				got = append(got, seen)
			}
		}
		assert.ElementsMatch(t, want, got, source)
	}
}

func timed(sizes map[time.Duration]int, order ...time.Duration) (records string) {
	for _, at := range order {
		when := time.Unix(1700000000, 0).Add(at).UTC().Format(time.RFC3339Nano)
		payload := strings.Repeat("00", sizes[at])
		records += fmt.Sprintf(`{"time":%q,"src":"10.0.0.1:7777","dst":"10.0.0.2:5000","payload":%q}`+"\n", when, payload)
	}
	return records
}

func TestRatesSizesAndBudgets(t *testing.T) {
	const s = time.Second
	r := report(t, parse(t, "protocol { mtu 250; root Root }\nstruct Root { head u8; data bytes(...) }"), "in.jsonl",
		timed(map[time.Duration]int{0: 100, s / 2: 200, 3 * s / 2: 260, 4 * s: 40}, 0, s/2, 3*s/2, 4*s))
	assert.Equal(t, []Flow{{
		Src: "10.0.0.1:7777", Dst: "10.0.0.2:5000", Messages: 4, Bits: 4800, Largest: 260, BytesPerSecond: 150, PeakBytes: 300,
	}}, r.Flows)
	assert.Equal(t, Range{251, 260, 1}, r.Sizes.Histogram[len(r.Sizes.Histogram)-1])
	r.Sizes.Histogram = nil
	sizes := Sizes{Smallest: 40, Mean: 150, Median: 100, P99: 260, Largest: 260, LargestFrame: 3, MTU: 250, OverMTU: 1}
	assert.Equal(t, sizes, r.Sizes)
	measured := map[string]int64{"size": 260, "mean": 150, "rate": 150, "peak": 300, "total": 150, "total:data": 149}
	for measure, actual := range measured {
		within, err := r.Check(Budget{measure, actual})
		require.NoError(t, err)
		over, _ := r.Check(Budget{measure, actual - 1})
		assert.True(t, !within.Exceeded && over.Exceeded, measure)
	}
	_, err := r.Check(Budget{"total:dta", 1})
	assert.ErrorContains(t, err, "did you mean data?")
	_, err = report(t, parse(t, "type Root = u8"), "in.hex", "01\n02").Check(Budget{"rate", 1})
	assert.ErrorContains(t, err, "times")
}

func TestWildTimesKeepTheTimelineSmall(t *testing.T) {
	const year = 365 * 24 * time.Hour
	records := timed(map[time.Duration]int{0: 1, -50 * year: 2, 200 * year: 4}, 0, -50*year, 200*year)
	r := report(t, parse(t, "type Root = bytes(...)"), "in.jsonl", records)
	steps := r.Timeline.Bytes
	assert.LessOrEqual(t, len(steps), timelineSteps)
	assert.Equal(t, []int64{2, 4}, []int64{steps[0], steps[len(steps)-1]})
}

func TestFlowsPastTheLimitShareARow(t *testing.T) {
	var records strings.Builder
	for port := range MaxFlows + 5 {
		fmt.Fprintf(&records, `{"src":"10.0.0.1:%d","dst":"10.0.0.2:1","payload":"00"}`+"\n", port+2)
	}
	flows := report(t, parse(t, "type Root = u8"), "in.jsonl", records.String()).Flows
	require.Len(t, flows, MaxFlows+1)
	assert.Equal(t, Flow{Other: true, Messages: 5, Bits: 40, Largest: 1}, flows[MaxFlows])
}

func TestLinesFitTheirWidth(t *testing.T) {
	r := demo(t, samples.DemoSchema)
	for _, width := range []int{40, 60, 80, 160} {
		for _, line := range r.Lines(width, false) {
			assert.LessOrEqual(t, utf8.RuneCountInString(line), width, line)
		}
	}
	assert.Equal(t, []string{"0 messages, 0 B"}, New(parse(t, "type Root = u8").Schema).Report().Lines(80, false))
}

func BenchmarkFields(b *testing.B) {
	var results []decode.Result
	demo := open(b, parse(b, samples.DemoSchema), "demo.pcapng", samples.DemoCapture, false)
	require.NoError(b, demo.Each(func(r *decode.Result) error {
		results = append(results, *r)
		results[len(results)-1].Value = r.Value.Clone()
		return nil
	}))
	fields := newTally()
	b.ReportAllocs()
	for b.Loop() {
		for i := range results {
			fields.add(&results[i])
		}
	}
}

func TestEverySampleAddsUp(t *testing.T) {
	const folder = "../../captures/samples/"
	for input, name := range map[string]string{
		"demo.pcapng": folder + "demo.pks", "damaged.pcapng": folder + "demo.pks", "unity.pcap": folder + "unity.pks",
		"purrnet.pcap": folder + "purrnet.pks", "replecs.jsonl": folder + "replecs.pks", "godot.pcap": "godot",
	} {
		s, err := schema.Load(name, schema.Options{})
		require.NoError(t, err)
		capture, err := os.ReadFile(folder + input)
		require.NoError(t, err)
		r := report(t, s, input, string(capture))
		byPath, sum := bitsByPath(t, r.Fields)
		assert.Greater(t, len(byPath), 5, input)
		assert.Equal(t, r.Bits, sum, input)
		for path := range byPath {
			assert.NotContains(t, path, "(other)", input)
		}
	}
}

// The last message lies outside the frames that are compared, and has the layout of all before it.
func TestOneLateValueWidensTheAdvisedRange(t *testing.T) {
	s := parse(t, "struct Root { a u16; b u16; c scaled<u16>(0.5) }")
	r := report(t, s, "in.hex", strings.Repeat("000000000000\n010001000100\n", windowFrames)+"1f00ffff3f00")
	advised := map[string]string{}
	for _, a := range r.Advice {
		advised[a.Path] = a.Type
	}
	assert.Equal(t, map[string]string{"a": "u5", "c": "scaled<u6>(0.5, 0)"}, advised)
}

package cases

import (
	"encoding/hex"
	"fmt"
	"slices"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/fixture"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
)

func spaceOf(t testing.TB, source string, change ...func(*Config)) *Space {
	t.Helper()
	s, err := schema.Parse("test.pks", source, schema.Options{Root: "M"})
	require.NoError(t, err)
	config := Config{Schema: s, Root: s.Protocol.Client, Channel: -1, MaxSize: DefaultMaxSize}
	for _, f := range change {
		f(&config)
	}
	space, err := New(config)
	require.NoError(t, err)
	return space
}

func firstCases(s *Space, seed uint64, count int) (all []string) {
	for c := range s.Cases(seed) {
		all = append(all, hex.EncodeToString(c.Payload))
		if len(all) == count {
			break
		}
	}
	return all
}

func TestTheSweepHasTheseCases(t *testing.T) {
	for source, want := range map[string][]string{
		"struct M { a int(1, 5); _ u5 }":           {"00", "04", "05", "07", ""},
		"enum E u8 { a, b = 5 }\nstruct M { e E }": {"00", "01", "04", "05", "06", "ff"},
		"struct M { s string(int(0, 2)); align }":  {"00", "87858501"},
		"struct M { s sized<I>(u8) }\nstruct I { t bytes(varint) }": {
			"03036161", "07ffffffff0f6161", "0482006161", "020261",
		},
		"struct M { f f32 }":                                               {"0000c07f", "0000807f", "000080ff", "ffff7f7f"},
		"struct M { s string(u8) }":                                        {"0261f0", "02ffff", "020000", "042573256e"},
		"struct M { a u16; check a < 1000 }":                               {"e703", "e803"},
		"struct M { a u8; b u8; if a == 77 && b == 99 { c int(0, 200) } }": {"4d63c9"},

		"struct M { k cstring; switch k { case \"go\": n int(0, 200)\ndefault: } }": {"676f00c9"},
		// The CRC-32 of ff is ff000000.
		"struct M { a int(0, 200); c u32 = crc32(a) }": {"ff000000ff"},
	} {
		require.Subset(t, firstCases(spaceOf(t, source), 1, 150), want, source)
	}
}

func TestCasesFillTheSizeAndNeverPassIt(t *testing.T) {
	for _, source := range []string{
		"struct M { b bytes(varint) }",
		"struct M { next optional<M> }",
		"struct M { last bool; if !last { next M } }",
		"struct M { kids sized<[...]M>(varint) }",
	} {
		space := spaceOf(t, source, func(c *Config) { c.MaxSize = 3000 })
		judge, longest := space.NewJudge(), 0
		for _, c := range firstCases(space, 1, 1000) {
			require.LessOrEqual(t, len(c)/2, 3000, source)
			_, why := judge.Judge(fixture.Unhex(t, c))
			if why == nil || why.Kind == "limit" {
				longest = max(longest, len(c)/2)
			}
		}
		require.Greater(t, longest, 2950, source)
	}
}

const mixed = `
union U u2 { none; f f32; many [u3]U }
struct M { c u32 = crc32(n..); n varint; s string(u8, utf16); u U; q float(0, 1, 0.01); check n != 7; align }`

func TestASeedGivesTheSameCasesEverywhere(t *testing.T) {
	one, two := firstCases(spaceOf(t, mixed), 1, 3000), firstCases(spaceOf(t, mixed), 2, 3000)
	require.Equal(t, one[:100], two[:100], "the sweep comes first")
	require.NotEqual(t, one[2900:], two[2900:])
	hash := fmt.Sprintf("%016x", xxhash.Sum64String(fmt.Sprint(one)))
	require.Equal(t, "3861afd787dfce88", hash, "if the cases were meant to change, update this hash")
}

func TestVerdicts(t *testing.T) {
	const whole = "struct M { c u32 = crc32(b..); b bytes(u8) }"
	for _, c := range []struct {
		source, payload string
		want            Verdict
	}{
		{"struct M { n varint }", "01", Valid},
		{"struct M { n varint }", "8100", Unsettled},
		{"struct M { n varint }", "81", Invalid},
		{"struct M { n u8 }", "0100", Unsettled},
		{"struct M { n u7 }", "81", Unsettled},
		{"struct M { n u7; align }", "81", Invalid},
		{"struct M { s string(u8) }", "01ff", Unsettled},
		{"struct M { f f32; check f < 1 }", "0000c07f", Unsettled},
		{"struct M { f f32; check f < 1 }", "0000803f", Invalid},
		{"struct M { n u8; p pad(2) }", "0101", Unsettled},
		{"struct M { next optional<M> }", "ffffffffffffffffffffffffffffffffff00", Unsettled},
		{"table T [u8]u8\nstruct M { k u8; b bytes(T[k]) }", "01", Unsettled},
		{"struct M { r sized<int(0, 200)>(u8) @recover }", "01ff", Unsettled},
		{"protocol { mtu 2 }\nstruct M { b bytes(...) }", "010203", Unsettled},
		{whole, "8def02d200", Valid},
		{whole, "8def02d300", Invalid},
		{whole, "ff12d9410000", Unsettled}, // the checksum is right for all the bytes, one of which trails
	} {
		verdict, _ := spaceOf(t, c.source).NewJudge().Judge(fixture.Unhex(t, c.payload))
		require.Equal(t, c.want, verdict, "%s: %s", c.source, c.payload)
	}
}

func TestAPreludeOpensWhatTheTablesGuard(t *testing.T) {
	const source = "table T [u16]u8\n" +
		"struct M { set bool; _ u7; k u16; if set { v u8; store T[k] = v } else if T[k] == 9 { secret int(0, 200) } }"
	space := spaceOf(t, source, func(c *Config) { c.Prelude = [][]byte{fixture.Unhex(t, "01393009")} })
	require.Contains(t, firstCases(space, 1, 200), "003930c9")
}

func TestSeedsAreSweptToo(t *testing.T) {
	const source = "struct M { token u32; n int(0, 200); c u8 = crc32(token..n) & 0 }"
	space := spaceOf(t, source, func(c *Config) { c.Seeds = [][]byte{fixture.Unhex(t, "deadbeef0700")} })
	require.Subset(t, firstCases(space, 1, 500), []string{"deadbeef0700", "deadbeefc900"})
}

func TestShrinkingKeepsOnlyTheCause(t *testing.T) {
	space := spaceOf(t, "struct I { a u8; s bytes(u8) }\nstruct M { n u16 = size(items); items [u8]I; z u8 }")
	judge, shrunk := space.NewJudge(), 0
	isLong := func(item codec.Node) bool { return item.Child("s").Len() > 2 }
	fails := func(payload []byte) bool {
		_, why := judge.Judge(payload)
		if why != nil {
			return false
		}
		return slices.ContainsFunc(slices.Collect(judge.Value.Root().Child("items").Items()), isLong)
	}
	for c := range space.Cases(1) {
		untampered := c.Aim == 0 && len(c.plan.tampers) == 0 && c.plan.raw == nil
		if untampered && len(c.Payload) < 40 && fails(c.Payload) && isLong(judge.Value.Root().Child("items").First()) {
			got := space.Shrink(c, 300, fails)
			require.Regexp(t, `^items\[\d\]\.s$`, got.Path)
			require.Regexp(t, "^..00..(0000)*0003616161(0000)*00$", hex.EncodeToString(got.Payload))
			shrunk++
			if shrunk == 20 {
				return
			}
		}
	}
}

func BenchmarkCases(b *testing.B) {
	space := spaceOf(b, mixed)
	for range space.Cases(1) {
		if !b.Loop() {
			break
		}
	}
}

func TestACountThatDrivesARecursionKeepsCasesShallow(t *testing.T) {
	all := firstCases(spaceOf(t, "struct J(n) { a u8; if n > 1 { r J(n - 1) } }\nstruct M { n u32; t J(n) }"), 1, 500)
	require.Len(t, all, 500)
	require.Contains(t, all, "020000000000")
}

package cases

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/fixture"
	"github.com/pktool/pktool/schema/types"
)

const integerForms = `
struct VarInt = v { _raw varint @write(u32(v)); let v i32 = i32(_raw) }
struct Small = v { _short bool @write(v < 256); if _short { v u8 } else { v u32 } }
struct Text = s { _n u16 @write(present(s) ? len(s) + 1 : 0); if _n > 0 { s string(_n - 1) } }
struct Changed(old) = v { _new bool @write(v != old); if _new { v u16 } else { let v u16 = old } }
struct Added(old) = v { _step svarint @write(v - old); let v i32 = old + _step }
struct Masked(key) = v { let _k = key[$index % len(key)]; _raw u8 @write(v ^ _k); let v u8 = _raw ^ _k }
struct Count = v {
    _a u8 @write(v <= 240 ? v : v <= 2287 ? 241 + (v - 240) / 256 : v <= 67823 ? 249 : 247 + (bitlen(v) + 7) / 8)
    if _a <= 240 { let v u64 = _a }
    else if _a <= 248 { _b u8 @write((v - 240) % 256); let v u64 = 240 + 256 * (_a - 241) + _b }
    else if _a == 249 { _c u16be @write(v - 2288); let v u64 = 2288 + _c }
    else { v uint(8 * (_a - 247)) }
}
`

// byteCodes declares a code in which 00 and a byte's bits are that byte, 010 is 256 and 0110 is 257.
// No code begins with 1 or 0111.
func byteCodes() string {
	var codes []string
	for symbol := range 256 {
		codes = append(codes, fmt.Sprintf(`"00%08b"`, symbol))
	}
	return "const Codes = [" + strings.Join(codes, ", ") + ", \"010\", \"0110\"]\ntype Symbol = prefix(Codes)\n"
}

func TestTheEndsOfBranchesAreFound(t *testing.T) {
	space := spaceOf(t, integerForms+`
		struct Plus = v { _raw u8 @write(v - 1); let v i32 = _raw + 1 }
		struct M { a VarInt; b Small; c Count; d Plus }`)
	for name, want := range map[string][]int64{
		"VarInt": {-1, 127, 1<<14 - 1, 1<<21 - 1, 1<<28 - 1},
		"Small":  {255},
		"Count":  {240, 2287, 67823, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1},
		"Plus":   {0, 256},
	} {
		var ends []types.Int
		for _, n := range want {
			ends = append(ends, types.Signed(n))
		}
		require.Equal(t, ends, space.hints.branchEnds[space.Schema.Named[name]], name)
	}
}

func TestTheSweepHasTheseCasesOfComputedForms(t *testing.T) {
	for fields, want := range map[string][]string{
		"a VarInt":                 {"ffffffff0f", "8080808008", "ffffffff07", "7f", "8001", "8100", "8180808010"},
		"a Small":                  {"ff01", "0002000000", "feffffff01", "0200000000"},
		"a Count":                  {"f0", "f101", "f8ff", "f90000", "f9ffff", "faf00801", "ffffffffffffffffff", "fa010000"},
		"a Text":                   {"0000", "0100", "020061", "ffff61"},
		"a u16; b Changed(a)":      {"000000", "0100030000", "0100010000"},
		"a u8; b Added(a)":         {"01fcffffff0f", "018180808010"},
		"a bytes(Count)":           {"026161", "036161", "f1016161", "ffffffffffffffffff6161", "fa0200006161"},
		"a sized<u8>(Count)":       {"0101", "0201", "f9000001", "fa01000001"},
		"n VarInt = size(a); a u8": {"0101", "ffffffff0f01", "810001"},
		"k bytes(1); a via<[u8]Masked(k), int(0, 200)>": {"6101a8", "610260"},
		"a padded(3)":       {"616161", "616180", "ffffff"},
		"a [until last]Row": {"0203", "0202", "0303"},
		"a Tagged":          {"0001", "f10101", "ffffffffffffffffff01"},
	} {
		source := integerForms + "struct Row { last bool; n u7 }\nunion Tagged Count { a u8; other u8 = default }\n" +
			"struct M { " + fields + " }"
		all := firstCases(spaceOf(t, source), 1, 400)
		for _, payload := range want {
			if !slices.Contains(all, payload) {
				t.Errorf("%s: no case is %s", fields, payload)
			}
		}
	}
}

// These values are the first that `roundtrip --generate` tries.
func TestTheFirstValuesTakeEachBranch(t *testing.T) {
	for fields, beginnings := range map[string][]string{
		"a Count":            {"00", "f1", "f9", "f[a-f]"},
		"a bytes(Count)":     {"00", "f1", "f9"},
		"a Tagged":           {"00", "f1", "f9", "f[a-f]"},
		"a Small":            {".[13579bdf]..$", ".[02468ace].{8}$"},
		"a Text":             {"0000", "0[1-9]00"},
		"a Shifted":          {"03", "d10f"},
		"a Common":           {"00$", "01$", "02"},
		"a u8; b Changed(a)": {"..00$", "...[13579bdf]"},
	} {
		source := integerForms + "union Tagged Count { a; other = default }\nstruct M { " + fields + " }\n" +
			"union Given(id) { a = 1; b = 1000 }\nstruct Shifted { _id varint @write(tag(u) * 2 + 1); u Given(_id / 2) }\n" +
			"struct Common = v { _k u8 @write(v == 0 ? 0 : v == 500 ? 1 : 2)\n" +
			"if _k == 0 { let v u16 = 0 } else if _k == 1 { let v u16 = 500 } else { v u16 } }"
		space := spaceOf(t, source)
		var all string
		for _, payload := range space.Samples(20) {
			all += hex.EncodeToString(payload) + "\n"
		}
		for _, beginning := range beginnings {
			require.True(t, regexp.MustCompile("(?m)^"+beginning).MatchString(all), "%s: none begins with %s", fields, beginning)
		}
	}
}

func TestASeedOfComputedFormsIsImitated(t *testing.T) {
	source := integerForms + `union U(id) { a; other Text = default }
		struct M { id Count = tag(u); u U(id); a VarInt; key bytes(1); b via<[u8]Masked(key), Added(a)>; n int(0, 200) }`
	const seed = "f105" + "03006869" + "feffffff0f" + "10" + "0114"
	space := spaceOf(t, source, func(c *Config) { c.Seeds = [][]byte{fixture.Unhex(t, seed+"07")} })
	require.True(t, slices.Contains(firstCases(space, 1, 5000), seed+"c9"))
}

func TestNoCode(t *testing.T) {
	require.Empty(t, noCode([]string{"1", "", "01", "00"}))
	require.Equal(t, "011", noCode([]string{"1", "010", "00"}))
	require.Equal(t, "0", noCode([]string{"10", "11"}))
}

package cases

import (
	"encoding/hex"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/fixture"
	"github.com/pktool/pktool/schema/codec"
)

func only(paths ...string) func(*Config) { return func(c *Config) { c.Only = paths } }

func TestOnlyChangesWhatWasAskedFor(t *testing.T) {
	const twins = "struct P { x u8 }\nstruct Q { p P }\nstruct R { q Q }\nstruct S { r R }\n"
	moves := func(t codec.Tamper) bool { return t.Kind == codec.Cut || t.Skip > 0 || t.Width != t.Drop }
	for _, c := range []struct {
		source, paths string
		all           string // matches every case, unless its change cuts or moves the bits that follow
		some          []string
	}{
		{"struct M { a u8; b u8; c u8 }", "b", "^0[01]..0[01]$", []string{"01ff01", "01"}},
		{"struct M { a u8; b u8; c u8 }", "a c", "^..0[01]..$", []string{"ff0101", "0101ff"}},
		{"struct M { a u8; if a == 77 { b int(0, 200) } }", "b", "^4d", []string{"4dc9"}},
		{"struct M { a u8; n u8; b bytes(n) }", "b", "^0[01]", []string{"0103616161"}},
		{"struct I { x u8; y u8 }\nstruct M { l [u8]I }", "l[].y", "^0[12]0[01]", []string{"0101ff"}},
		{"union U u8 { a u8; b u8 }\nstruct M { u U }", "u.b", "^01", []string{"01ff"}},
		{"union U u8 { a u8; b u8 }\nstruct M { n u8; u U }", "u", "^0[01]", []string{"0100ff", "0101ff", "010201"}},
		{"struct M { a u8; c u8 = u8(bytesum(a..a)) }", "a", "^....$", []string{"ffff"}},
		{twins + "union U u8 { a S; b S }\nstruct M { u U }", "u.b.r.q.p.x", "^01", []string{"01ff"}},
		{twins + "struct M { a S; b S }", "b.r", "^0[01]", []string{"01ff"}},
		{"union T u8 { end u8; in T }\nstruct M { t T }", "t.in.in.in.in.end", "^0101010100", []string{"0101010100ff"}},
		{"struct I { x u8; y u8 }\nstruct M { i sized<I>(u8) }", "i.y", "^0[12]0[01]", []string{"0201ff"}},
	} {
		var got []string
		for made := range spaceOf(t, c.source, only(strings.Fields(c.paths)...)).Cases(1) {
			payload := hex.EncodeToString(made.Payload)
			if !slices.ContainsFunc(made.plan.tampers, moves) {
				require.Regexp(t, c.all, payload, c.source)
			}
			got = append(got, payload)
			if len(got) == 600 {
				break
			}
		}
		require.Subset(t, got, c.some, c.source)
	}
}

func TestOnlyKeepsTheSeedsThatHaveTheField(t *testing.T) {
	const source = "union U u8 { a u8; b u8 }\nstruct M { token u16; u U }"
	space := spaceOf(t, source, only("u.b"), func(c *Config) {
		c.Seeds = [][]byte{fixture.Unhex(t, "dead0007"), fixture.Unhex(t, "beef0107")}
	})
	got := firstCases(space, 1, 500)
	require.Subset(t, got, []string{"beef0107", "beef01ff"})
	require.NotContains(t, strings.Join(got, " "), hex.EncodeToString([]byte{0xde, 0xad}))
}

func TestOnlyRefusesWhatItCannotTest(t *testing.T) {
	whole := spaceOf(t, "struct I { name cstring }\nstruct M { n u8; items [u8]I; if n > 3 && n < 2 { never u8 } }")
	for path, want := range map[string]string{
		"items.namr": `items has no field "namr" (did you mean name?)`,
		"name":       `the message has no field "name" (did you mean items.name?)`,
		"n.x":        `n has no field "x"`,
		"":           `the message has no field ""`,
		"never":      "found no message that has this field",
	} {
		config := whole.Config
		config.Only = []string{"n", path}
		_, err := New(config)
		require.ErrorContains(t, err, want)
	}
}

package compat_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/facts/compat"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/lib"
)

// Each case is a schema with «old|new» where its versions differ.
func versions(text string) (before, after string) {
	for {
		head, rest, found := strings.Cut(text, "«")
		before, after = before+head, after+head
		if !found {
			return before, after
		}
		was, rest, _ := strings.Cut(rest, "|")
		is, rest, _ := strings.Cut(rest, "»")
		before, after, text = before+was, after+is, rest
	}
}

func TestChanges(t *testing.T) {
	const delta = "protocol { root D }\nstruct D { d delta<M> }\n"
	for _, c := range []struct{ text, want string }{
		{"struct M { a «u8|u9» }", "breaks: M.a: was u8 and is now u9"},
		{"struct M { a «u8|i8» }", "breaks: M.a: was u8 and is now i8"},
		{"struct M { a «u16|u16be» }", "breaks: M.a: was u16 and is now u16be"},
		{"struct M { a «u7|int(0, 127)» }", ""},
		{"struct M { a int(0, «100|120») }", "note: M.a: was int(0, 100) and is now int(0, 120), in the same bits"},
		{"struct M { a int(0, «100|90») }", "breaks: M.a: was int(0, 100) and is now int(0, 90), in the same bits"},
		{"struct M { a int(«0|1», 100) }", "breaks: M.a: was int(0, 100) and is now int(1, 100)"},
		{"struct M { a scaled<u8>(«0.5|0.25») }", "breaks: M.a: was scaled<u8>(0.5) and is now scaled<u8>(0.25)"},
		{"struct M { a [«u8|varint»]u8 }", "breaks: M.a (its length): was u8 and is now varint"},
		{"struct M { a [«2|3»]u8 }", "breaks: M.a: its length was 2 and is now 3"},
		{"struct M { a optional<[2]«u8|u4»> }", "breaks: M.a[]: was u8 and is now u4"},
		{"struct M { a «u8|optional<u8>» }", "breaks: M.a: was u8 and is now optional<u8>"},
		{"«|bits msb\n»struct M { a u16; b u16 }", "breaks: M: the bit order changed"},
		{"struct M { a u8; «|b u8; »c u8 }", "breaks: M.b: was added"},
		{"struct M { a u8; «b u8; |»c u8 }", "breaks: M.b: was removed"},
		{"struct M { «a u8; b u8|b u8; a u8» }", "breaks: M.b: was after a and is now before it"},
		{"struct M { «a|b» u8; c bytes(«a|b») }", "note: M.a: is now called b"},
		{"struct M { a u8; b u8; c bytes(«a|b») }", "breaks: M.c: its length was a and is now b"},
		{"struct M { a u8«|; let b = a; c u8 @local» }", ""},
		{"struct M { a u8«|; if more { b u8 }» }", "note: M: has a new optional tail, which old readers refuse"},
		{"struct M { «_ u8|a u3; _ u5»; z u8 }", "note: M: a now uses reserved bits, which are zero in old messages"},
		{"struct V { x u8; y u8 }\nstruct M { «x u8; y u8|at V» }", ""},
		{"struct M { a u16 = «1|2» }", "breaks: M.a: its value was 1 and is now 2"},
		{"struct M { a u8; check a < «9|8» }", "breaks: M: has the new check a < 8, which old messages may fail"},
		{"struct M { a u8«; check a < 9|» }", ""},
		{
			"const K = «1|2»\nstruct M { a u8; if a > K { b u8 } }",
			"breaks: M.(if a > K): its condition was a > K, where K is 1 and is now a > K, where K is 2",
		},
		{"struct M { a u8; let b = a + «1|2»; c bytes(b) }", "breaks: M.b: its value was a + 1 and is now a + 2"},
		{
			"struct M { a u8; b u8; c u32 = crc32(«a|b»..b) }",
			"breaks: M.c: its value was crc32(a..b) and is now crc32(b..b)",
		},
		{"struct M { a u2; switch a { case 0«, 1|»: b u8 } }", "breaks: M.(switch a): no longer has case 1"},
		{
			"struct M { a u2; switch a { case 0: b u8«|; case 1: c u8» }}",
			"note: M.(switch a): has the new case 1, which old readers refuse",
		},
		{"enum E u2 { a, b«|, c» }", "note: E.c: was added, and old readers refuse it"},
		{"enum E u2 { a, «b|c» }", "note: E.b: was renamed to c"},
		{"enum E u2 { a«, b|» }", "breaks: E.b: was removed"},
		{"enum E u2 { a, b«| = 2» }", "breaks: E.b: was renumbered from 1 to 2"},
		{"enum E «u2|u3» { a }", "breaks: E: was u2 and is now u3"},
		{"enum E u2 «@open|» { a }", "breaks: E: is no longer @open"},
		{"union U u1 { a «u8|u9»; b }", "breaks: U.a: was u8 and is now u9"},
		{"struct M { next [u1]M; a «u8|u9» }", "breaks: M.a: was u8 and is now u9"},
		{"struct M { a u8 }\n«struct N { a u8 }|»", "breaks: N: was removed"},
		{"protocol { root «A|B» }\nstruct «A|B» { a u8 }", ""},
		{
			"protocol { root M«|; transport enet» }\nstruct M { a u8 }",
			"breaks: protocol: the transport was udp and is now enet",
		},
		{"component A«| = 5» { x u8 }", "breaks: component A: was renumbered from 1 to 5"},
		{"component A«| = 5» {}\ntype E = entity(names)", "note: component A: was renumbered from 1 to 5"},
		{"component «A|B» {}\ntype E = entity(names)", "breaks: component A: was renamed to B"},
		{"component «A|B» {}\ntype E = entity(ids)", "note: component A: was renamed to B"},
		{"component A «|@bytespan(1)» { x u8 }", "breaks: component A: had no bytespan and now has a bytespan of 1"},
		{"component A «u8|variant»", "breaks: A: was u8 and is now variant"},
		{"component A {}\n«component B {}|»", "breaks: component B: was removed"},
		{
			"component A {}\n«|component B @bytespan(1) { x u8 }»",
			"note: component B: was added with a bytespan, so old readers cannot skip it by number",
		},
		{"type E = entity(«ids|names»)", "breaks: E: was entity(ids) and is now entity(names)"},
		{"struct M { a u8 «|@key» }", ""},
		{delta + "struct M { a u8 «|@key» }", "breaks: M: its @key changed, and a delta matches items by it"},
		{
			delta + "struct M { «_|a» u8 }",
			"breaks: M._: is reserved in only one version, and a delta leaves reserved bits out\nnote: M._: is now called a",
		},
		{
			delta + "enum E u2 { «|z, »a = 1 }\nstruct M { e E }",
			"breaks: E: has another first member, which is a delta's zero value\n" +
				"note: E.z: was added, and old readers refuse it",
		},
		{delta + "enum E u2 { a }\nstruct M { e «E|u2» }", ""},
	} {
		expect(t, c.text, c.want)
	}
}

func expect(t *testing.T, text, want string) {
	t.Helper()
	before, after := versions(text)
	old, err := schema.Parse("old.pks", before, schema.Options{})
	require.NoError(t, err)
	current, err := schema.Parse("new.pks", after, schema.Options{})
	require.NoError(t, err)
	report := compat.Compare(old.Schema, current.Schema)
	var printed strings.Builder
	require.NoError(t, report.Print(&printed))
	lines := strings.Split(strings.TrimSpace(printed.String()), "\n")
	got := strings.Join(lines[:len(lines)-1], "\n")
	if got != want || report.Breaking != strings.Count(want, "breaks:") {
		t.Errorf("%s\n got: %s\nwant: %s", text, got, want)
	}
}

func TestEachLibraryMatchesItself(t *testing.T) {
	for _, library := range lib.All() {
		old, err := schema.Load(library.Name, schema.Options{})
		require.NoError(t, err)
		current, err := schema.Load(library.Name, schema.Options{})
		require.NoError(t, err)
		require.Empty(t, compat.Compare(old.Schema, current.Schema).Changes, library.Name)
	}
}

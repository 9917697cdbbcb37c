package editor_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/lib/unity"
)

const game = `import unity
const Extent = 2 * 256   // metres
enum Kind u3 { player, npc = 5 }
type Coord = scaled<u18>(1.0 / 256, -Extent)

// Anything that moves.
struct Entity {
    id   u14 @key
    kind Kind
    // From the centre.
    x Coord
    if kind == npc { mood int(-1, 1) } else { team u2 }
    speed float(0, 50, 0.5)
    let twice = id * 2
    align
    name string(u8)
    last bool
}
struct List<T>(limit) { count int(0, limit); first T }
struct Unused<T> { alive unity.Bool }
union Body u2 { ping; entities [u8]optional<Entity> = 2 }
struct World {
    Entity Entity
    body   Body
    few    List<u8>(3)
    many   List<u8>(255)
    check body.entities[0].id > 0 && Entity.kind != Kind.player
}
`

func TestErrorsFollowTheText(t *testing.T) {
	c := newClient(t, `{}`)
	file := c.file("game.pks")
	require.Empty(t, c.write(file, game))
	require.Equal(t, []string{"1:7-1:8 expected a type, found : (a field is a name and then a type, as in `health u8`)"},
		c.write(file, "struct A {\n    one: u8\n}"))
	for _, end := range []string{"\n", "\r\n", "\r"} {
		require.Equal(t, []string{"1:31-1:35 unknown type boll (did you mean bool?)"},
			c.write(file, "\uFEFF// é"+end+`struct A { let s = "😀é"; flag boll }`), "%q", end)
		require.Equal(t, []string{"0:8-0:8 expected a type, found the end of the line"}, c.write(file, "type A ="+end))
	}
	c.notify("textDocument/didClose", object{"textDocument": object{"uri": file}})
	require.Empty(t, c.errors(file))
}

func TestAnImportIsReadFromTheEditorWhileItIsOpen(t *testing.T) {
	c := newClient(t, `{}`)
	main, common := c.file("game.pks"), c.file("my types/common.pks")
	require.NoError(t, os.Mkdir(filepath.Dir(common.FsPath()), 0o777))
	require.NoError(t, os.WriteFile(common.FsPath(), []byte("type Id = u8"), 0o666))
	const text = "import \"my types/common.pks\"\ntype A = common.‸Id"
	require.Empty(t, c.write(main, text))

	c.write(common, "\ntype Id = u99")
	require.Equal(t, []string{"0:7-0:28 " + common.FsPath() + ":2:11: the integers are u1 to u64 and i2 to i64"}, c.errors(main))
	require.Equal(t, []location{{common, span{position{1, 5}, position{1, 7}}}}, ask[[]location](c, "definition", text))

	c.notify("textDocument/didClose", object{"textDocument": object{"uri": common}})
	require.Empty(t, c.errors(main))
	require.Contains(t, c.write(main, `import "my types"`)[0], "is not a file")
}

func TestHover(t *testing.T) {
	c := newClient(t, `{}`)
	for part, want := range map[string]string{
		"‸id   u14":     "id u14 @key\n\n14 bits; values 0 to 16383; at bit 0",
		"if kind‸":      "kind Kind\n\n3 bits; values player (0) to npc (5); at bit 14",
		"‸x Coord":      "x Coord\n\n18 bits; values -512 to 511.99609375 in steps of 0.00390625; at bit 17\n\nFrom the centre.",
		"mo‸od":         "mood int(-1, 1)\n\n2 bits; values -1 to 1; at bit 35",
		"te‸am":         "team u2\n\n2 bits; values 0 to 3; at bit 35",
		"‸speed":        "speed float(0, 50, 0.5)\n\n7 bits; values 0 to 50 in steps of 0.5; at bit 37",
		"‸twice":        "let twice = id * 2\n\nnot on the wire",
		"‸name string":  "name string(u8)\n\n8 to 2,048 bits; at bit 48, if the struct begins on a byte boundary",
		"‸last":         "last bool\n\n1 bit",
		"-‸Extent":      "const Extent = 2 * 256\n\n= 512\n\nmetres",
		"== ‸npc":       "npc = 5\n\n= 5",
		"‸ping":         "ping\n\ntag 0; 0 bits",
		"Entity ‸Entit": "struct Entity\n\n53 to 2,100 bits\n\nAnything that moves.",
		"‸first": "first T\n\nList<u8>(3): 8 bits; values 0 to 255; at bit 2\n" +
			"List<u8>(255): 8 bits; values 0 to 255; at bit 8",
		"‸alive":       "alive unity.Bool",
		"// From ‸the": "",
	} {
		assert.Equal(t, want, c.hover(cursorIn(t, game, part)), part)
	}
	assert.Contains(t, c.hover(cursorIn(t, game, "unity.‸Bool")), "8 bits")
	assert.Equal(t, "c u8\n\n8 bits; values 0 to 255", c.hover("struct A { a bool; if a { b u8 }; ‸c u8 }"))
	assert.Equal(t, "𝛑 u8\n\n8 bits; values 0 to 255; at bit 1", c.hover("// 😀\r\nstruct 𝛂𝛃 { 𝛄 bool; 𝛑‸ u8 }"))
}

func TestHoverSaysWhenItsFiguresAreOlderThanAnError(t *testing.T) {
	c := newClient(t, `{}`)
	c.write(c.file("game.pks"), "struct A { a u3; b u4 }")
	require.Equal(t, "b u4\n\n4 bits; values 0 to 15; at bit 3\n(when the schema last had no errors)",
		c.hover("struct New { x\nstruct A { a u3; ‸b u4 }"))
	require.Equal(t, "b u4", c.hover("struct A { a u; ‸b u4 }"))
}

func TestDefinition(t *testing.T) {
	c := newClient(t, `{}`)
	for _, start := range []string{"", "struct Unfinished { a [", strings.Repeat("?;", 30)} {
		for part, want := range map[string]string{
			"x Co‸ord":       "[3:5-3:10]",
			"-Extent‸":       "[1:6-1:12]",
			"== ‸npc":        "[2:23-2:26]",
			"Kind.‸player":   "[2:15-2:21]",
			"Entity ‸Entity": "[6:7-6:13]",
			"&& ‸Entity":     "[22:4-22:10]",
			"Entity.‸kind":   "[8:4-8:8]",
			"[0].‸id":        "[7:4-7:6]",
			"0, ‸limit":      "[18:15-18:20]",
			"first ‸T":       "[18:12-18:13]",
			"‸u14":           "[]",
		} {
			var spans []span
			text := strings.Replace(cursorIn(t, game, part), "unity", "unity;"+start, 1)
			for _, found := range ask[[]location](c, "definition", text) {
				require.Equal(t, c.file("game.pks"), found.URI)
				spans = append(spans, found.Range)
			}
			assert.Equal(t, want, fmt.Sprint(spans), "%s after %s", part, start)
		}
	}
	require.Len(t, ask[[]location](c, "definition", "struct A { a bool; if a { b u8 } else { b u9 }; check ‸b > 0 }"), 2)
	require.Empty(t, ask[[]location](c, "definition", "type A = B; type B = [1]A; struct C { a A; check a.‸b }"))
}

func TestADefinitionInALibraryIsInARealFile(t *testing.T) {
	c := newClient(t, `{}`)
	found := ask[[]location](c, "definition", cursorIn(t, game, "unity.‸Bool"))
	require.Len(t, found, 1)
	path, at := found[0].URI.FsPath(), found[0].Range
	require.True(t, strings.HasPrefix(path, c.folder), path)
	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, unity.Source(), string(saved))
	require.Equal(t, "Bool", strings.Split(unity.Source(), "\n")[at.Start.Line][at.Start.Character:at.End.Character])
	require.Empty(t, c.write(found[0].URI, string(saved)), "the copy has the library's natives")

	require.NoError(t, os.Chmod(path, 0o666))
	require.NoError(t, os.WriteFile(path, []byte("edited"), 0o666))
	require.Equal(t, []location{{URI: found[0].URI}}, ask[[]location](c, "definition", "import ‸unity"))
	saved, err = os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, unity.Source(), string(saved))
}

func TestCompletion(t *testing.T) {
	c := newClient(t, `{}`)
	for typed, want := range map[string]struct{ offered, left string }{
		"struct A { a u8\n b ‸":              {"Entity Coord unity u8 optional", "a Extent npc crc32 if"},
		"struct A<T> { a [u8]En‸\n}":         {"Entity T", "a Extent"},
		"struct A { a unity.‸ }":             {"Bool PackedU32", "Entity u8 Teleport"},
		"struct A(n) { a u8\n if ‸":          {"a n Extent npc crc32 $from", "id"},
		"struct A(n) { a u8\n if a‸\n}":      {"a n", "id"},
		"struct A { e Entity; let x = e.‸ }": {"id kind mood twice", "e Entity crc32"},
		"const A = Kind.‸":                   {"player npc", "ping"},
		"const unity.‸":                      {"Teleport", "Extent"},
		"struct A { a u8 @‸":                 {"key clamp", "Entity"},
		"struct A {\n    sw‸\n}":             {"switch let", "struct Entity"},
		"str‸":                               {"struct import", "switch Entity"},
		"protocol {\n    ‸\n}":               {"port root", "struct"},
		"protocol { root ‸ }":                {"World", "port"},
		"import ‸":                           {"unity godot4", "Entity"},
		"struct En‸ {}":                      {"", "Entity"},
		"// Kind.‸":                          {"", "player"},
		`const A = "Kind.‸"`:                 {"", "player"},
	} {
		labels := c.completions(game + typed)
		assert.Subset(t, labels, strings.Fields(want.offered), typed)
		for _, name := range strings.Fields(want.left) {
			assert.NotContains(t, labels, name, typed)
		}
	}
}

func TestEveryAttributeOfTheManualIsCompleted(t *testing.T) {
	offered := newClient(t, `{}`).completions("struct A { a u8 @‸")
	for _, page := range []string{"language", "replication", "world"} {
		text, err := os.ReadFile("../../docs/" + page + ".md")
		require.NoError(t, err)
		for _, found := range regexp.MustCompile("`@([a-z]+)").FindAllStringSubmatch(string(text), -1) {
			assert.Contains(t, offered, found[1])
		}
	}
}

func TestOutline(t *testing.T) {
	const text = "const A = 1\nstruct B {\n    if x { c u8 }\n    half\nenum D u1 { e = 1 }"
	type entry struct {
		Name, Detail, ContainerName string
		Range, SelectionRange       span
		Children                    []entry
	}
	var lines []string
	var list func([]entry, string)
	list = func(entries []entry, indent string) {
		for _, e := range entries {
			lines = append(lines, fmt.Sprintf("%s%s (%s) %s in %s", indent, e.Name, e.Detail, e.SelectionRange, e.Range))
			list(e.Children, "  ")
		}
	}
	nesting := newClient(t, `{"textDocument":{"documentSymbol":{"hierarchicalDocumentSymbolSupport":true}}}`)
	list(ask[[]entry](nesting, "documentSymbol", text), "")
	require.Equal(t, []string{
		"A (const A = 1) 0:6-0:7 in 0:0-0:11",
		"B (struct B) 1:7-1:8 in 1:0-4:0",
		"  c (c u8) 2:11-2:12 in 2:11-2:15",
		"  half (half) 3:4-3:8 in 3:4-3:8",
		"D (enum D u1) 4:5-4:6 in 4:0-4:19",
		"  e (e = 1) 4:12-4:13 in 4:12-4:17",
	}, lines)

	flat := ask[[]entry](newClient(t, `{}`), "documentSymbol", text)
	require.Len(t, flat, 6)
	require.Equal(t, entry{Name: "e", ContainerName: "D"}, flat[5])
}

func TestFormatting(t *testing.T) {
	type edit struct {
		Range   span
		NewText string
	}
	c := newClient(t, `{}`)
	require.Equal(t, []edit{{span{End: position{1, 13}}, "const A  = 1\r\nconst Bb = \"😀\"\r\n"}},
		ask[[]edit](c, "formatting", "const A=1\r\nconst Bb=\"😀\""))
	require.Empty(t, ask[[]edit](c, "formatting", "const A = 1\n"))
	require.Empty(t, ask[[]edit](c, "formatting", "const   A ="))
}

var aboutACursor = []string{"hover", "definition", "completion", "documentSymbol", "formatting"}

func TestEveryRequestIsAnsweredWhileASchemaIsTyped(t *testing.T) {
	c := newClient(t, `{}`)
	text := strings.TrimPrefix(game, "import unity\n")
	for end := range text {
		ask[any](c, aboutACursor[end%len(aboutACursor)], text[:end]+"‸")
	}
	require.Empty(t, c.write(c.file("game.pks"), game))
}

func FuzzServer(f *testing.F) {
	f.Add(cursorIn(f, game, "[0].‸id"))
	f.Add(cursorIn(f, layout, "crc32(‸id"))
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "import") && strings.ContainsAny(text, "\"`'") {
			t.Skip("it might read any file")
		}
		c := newClient(t, `{}`)
		for _, method := range aboutACursor {
			ask[any](c, method, text)
		}
	})
}

// BenchmarkEditOfTheUnityLibrary times the way from a change to its diagnostics, and then on to the answer to a request.
func BenchmarkEditOfTheUnityLibrary(b *testing.B) {
	c := newClient(b, `{}`)
	file := ask[[]location](c, "definition", "import ‸unity")[0].URI
	lastLine := strings.Count(unity.Source(), "\n")
	for _, method := range []string{"diagnostics", "hover", "completion"} {
		b.Run(method, func(b *testing.B) {
			for edit := 0; b.Loop(); edit++ {
				require.Empty(b, c.write(file, fmt.Sprintf("%sconst Edited = Teleport + %d\n", unity.Source(), edit)))
				if method != "diagnostics" {
					params := object{"textDocument": object{"uri": file}, "position": object{"line": lastLine, "character": 16}}
					require.NotEmpty(b, call[any](c, "textDocument/"+method, params))
				}
			}
		})
	}
}

package editor_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/facts/compat"
	"github.com/pktool/pktool/internal/testkit/randomschema"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/editor"
	"github.com/pktool/pktool/schema/lib"
)

var schemaCount = flag.Uint64("schemas", 20, "how many random schemas to format")

func format(t testing.TB, text string) string {
	formatted, err := editor.Format("test.pks", text)
	require.NoError(t, err)
	return formatted
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

// layout has every rule of indentation and alignment.
const layout = `// The top.
import unity

protocol {
    port      7777   // the server's
    transport enet   // or udp
}

const Max    = 1 << 4
const Widths = [
    4, 8,
    // the last
    16,
]

table Seen   [u8, u16]bool @connection
table Latest u8            @capture

func sign(x) = x < 0 ? -1
    : x > 0 ? 1
    : 0

struct Point  { x f32; y f32 }
struct Circle { at Point; radius f32 }

union Body u8 {
    join       Point      = 1
    ping                  = 6
    // The rest.
    other_tags bytes(...) = default
}

struct Packet<T>(n) {
    id    u8 @key
    größe [n]T
    let twice = id * 2
    check u32 = crc32(id..größe)

    if id == 1 ||
        id == 2 {
        data bytes(... - 4) @deliver(
            order: id, first: 0)
    } else if !present(größe) {
        // Nothing.
    } else {
        if n > 0  { a u8 }
        if n > 10 { b u8 }
    }
    switch id {
    // The usual ones.
    case 1, 2: small u8
    default:   large u32
    case 3:
        store Seen[id, 0] = true
    }
}
`

func TestTheLayoutDoesNotDependOnTheSpacesThatWereThere(t *testing.T) {
	require.Equal(t, layout, format(t, layout))
	require.Equal(t, layout, format(t, regexp.MustCompile(`(?m)^ +| ( )+`).ReplaceAllString(layout, "$1")))
	require.Equal(t, layout,
		format(t, "\uFEFF\n\n"+strings.NewReplacer("\n\n", "\r\n \r\n\r\n", "\n", " \r\n\t").Replace(layout)))
	require.Equal(t, layout, format(t, strings.ReplaceAll(layout, "\n", "\r")))
}

func TestSpacesAndBraces(t *testing.T) {
	for text, want := range map[string]string{
		"":        "",
		"//x  y ": "//x  y\n",
		"type A < T >=optional < sized<T>( 2 ) >":   "type A<T> = optional<sized<T>(2)>\n",
		"type A=optional<optional<u8> >":            "type A = optional<optional<u8>>\n",
		"type A=[ until u8=0 ] [ 3 ] unity . Bool":  "type A = [until u8 = 0][3]unity.Bool\n",
		"const A=a<b&&c>>1>=- d&^(e)?f [ 1 ]:[2,3]": "const A = a < b && c >> 1 >= -d &^ (e) ? f[1] : [2, 3]\n",
		`const A = "a  //b"+hex"00 ff"`:             `const A = "a  //b" + hex"00 ff"` + "\n",
		"const A = 1 .x":                            "const A = 1 .x\n",
		"table T<V>[u8] V":                          "table T<V> [u8]V\n",
		"component A=3[u8]u8\ncomponent B{ }":       "component A = 3 [u8]u8\ncomponent B {}\n",
		"struct A{check List<u8>(2);check(a<b)}":    "struct A { check List<u8>(2); check (a < b) }\n",
		"struct A{if(a){store T<u8> [1]={ }}}":      "struct A { if (a) { store T<u8>[1] = {} } }\n",
		"struct A { a u8\nb u8 }":                   "struct A {\n    a u8\n    b u8\n}\n",
		"struct A // c\n{\n\na u8\n\n}":             "struct A   // c\n{\n    a u8\n}\n",
		"struct A{if a\n{\n}\nelse\n{\n}\nelse u8}": "struct A {\n    if a {\n    } else {\n    }\n    else u8\n}\n",
	} {
		require.Equal(t, want, format(t, text), text)
	}
}

func TestAResultThatIsTooLargeToLoadIsRefused(t *testing.T) {
	const depth = 200
	deep := "struct A {\n" + strings.Repeat("if a {\n", depth) + strings.Repeat("align\n", 6000) + strings.Repeat("}\n", depth+1)
	_, err := editor.Format("test.pks", deep)
	require.ErrorContains(t, err, "passes the limit")
}

// requireSameSchema formats a schema, and requires that to be final and to keep every checked type.
func requireSameSchema(t *testing.T, name, text string) {
	formatted := format(t, text)
	require.Equal(t, formatted, format(t, formatted), name)
	require.Equal(t, withoutSpace(text), withoutSpace(formatted), name)
	before, err := schema.Parse(name, text, schema.Options{})
	require.NoError(t, err)
	after, err := schema.Parse(name, formatted, schema.Options{})
	require.NoError(t, err)
	require.Empty(t, compat.Compare(before.Schema, after.Schema).Changes, name)
	require.Len(t, after.Fields, len(before.Fields), name)
}

func TestFormattingIsFinalAndKeepsTheTypesOfRandomSchemas(t *testing.T) {
	breakable := regexp.MustCompile(`[{(,;] ?`)
	for seed := range *schemaCount {
		text := randomschema.New(seed, randomschema.Options{}).Source
		requireSameSchema(t, fmt.Sprint("seed ", seed), text)

		random := rand.New(rand.NewPCG(seed, 1))
		scattered := breakable.ReplaceAllStringFunc(text, func(found string) string {
			if !strings.HasSuffix(found, " ") {
				return found
			}
			return found + []string{"", "", "\t", "\n", "\n\n\n", "// note\n"}[random.IntN(6)]
		})
		requireSameSchema(t, fmt.Sprint("scattered seed ", seed), scattered)
	}
}

func FuzzFormat(f *testing.F) {
	f.Add(layout)
	for _, library := range lib.All() {
		f.Add(library.Source[:min(len(library.Source), 2000)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if formatted, err := editor.Format("test.pks", text); err == nil {
			require.Equal(t, formatted, format(t, formatted))
			require.Equal(t, withoutSpace(strings.TrimPrefix(text, "\uFEFF")), withoutSpace(formatted))
		}
	})
}

package cfamily

import (
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/internal/gen"
	"github.com/pktool/pktool/schema"
)

// untemplated are the primitives that the shared printer says by itself, or takes apart.
var untemplated = []code.Primitive{
	code.Some, code.Repeated, code.Identity, code.IsNull, code.Choose, code.Editor, code.KeyedEditor,
}

func TestEveryPrimitiveHasATemplateThatNamesWhatTheRuntimeHas(t *testing.T) {
	byArguments := []code.Primitive{code.ReadQuaternion, code.Borrow, code.GiveBack}
	for folder, s := range map[string]*syntax{"cpp": &cppSyntax, "csharp": &csharpSyntax} {
		for p := range code.Primitives {
			template, has := s.primitives[p]
			if folder == "csharp" {
				template += csharpLoops[p].body
				has = template != "" || slices.Contains(byArguments, p)
			}
			require.NotEqual(t, has, slices.Contains(untemplated, p), "%s: primitive %d", folder, p)
			for _, name := range regexp.MustCompile(regexp.QuoteMeta(s.runtime)+`(\w+)`).FindAllStringSubmatch(template, -1) {
				isIt := func(d declaration) bool { return d.name == name[1] }
				require.True(t, slices.ContainsFunc(declarationsIn(folder), isIt), name[0])
			}
		}
	}
}

func TestAFileHasOnlyTheRuntimeThatItUses(t *testing.T) {
	for _, l := range []Language{Cpp, CSharp} {
		generate := func(text string) string {
			s, err := schema.Parse("test.pks", text, schema.Options{})
			require.NoError(t, err)
			file, err := l.Generate(s, gen.Options{Package: "p"})
			require.NoError(t, err)
			return string(file)
		}
		require.NotRegexp(t, `(?i)xxh|md5|class Table|Editor|Quantizer|struct Wide|<map>`, generate("struct M { a u8; b i3 }"))
		hashed := generate("struct M { a u32 = xxh32(b); b u16 }")
		require.Regexp(t, `(?i)(class|uint64_t) xxh32`, hashed)
		require.NotRegexp(t, `(?i)xxh64|md5`, hashed)
	}
}

func TestNamesFollowEachLanguage(t *testing.T) {
	for text, want := range map[string][3]string{
		"player_id": {"PlayerId", "playerId", "player_id"},
		"MAX_HP":    {"MaxHp", "maxHp", "max_hp"},
		"RPCCall":   {"RPCCall", "rPCCall", "rpc_call"},
		"List<u8>":  {"ListU8", "listU8", "list_u8"},
		"_3d":       {"X3d", "x3d", "x_3d"},
		"größe":     {"Größe", "größe", "größe"},
		"名前":        {"X名前", "x名前", "x_名前"},
		"aǃ":        {"AU01c3", "aU01c3", "a_u01c3"},
		"*/":        {"X", "x", "x"},
	} {
		require.Equal(t, want, [3]string{pascal(text), camel(text), snake(text)})
	}
}

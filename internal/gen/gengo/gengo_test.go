package gengo_test

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/gen"
	"github.com/pktool/pktool/internal/gen/gengo"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/lib"
)

func generate(t *testing.T, text string, only ...string) (string, error) {
	t.Helper()
	s, err := schema.Parse("test.pks", text, schema.Options{})
	require.NoError(t, err)
	code, err := gengo.Generate(s, gen.Options{Package: "p", Source: "x\n*/ package evil", Types: only})
	return string(code), err
}

func TestRefusesByName(t *testing.T) {
	doubling, wide := "", "struct S0 { a u8 }\n"
	for i := range 40 {
		wide += fmt.Sprintf("struct S%d { a S%d; b S%[2]d }\n", i+1, i)
		doubling += fmt.Sprintf("let _v%d = _v%d & _v%[2]d\n", i+1, i)
	}
	for _, c := range []struct{ text, want string }{
		{"struct M { x zlib<u8>(u8) }", "M.x: zlib<u8>(u8) is compressed"},
		{"import unity\nstruct M { x unity.PackedString }", "M.x: unity.PackedString is a native"},
		{"struct M { x sized<reversed<u8>(1)>(u8) }", "M.x: sized<reversed<u8>(1)>(u8) has a reversed region inside it"},
		{"struct M { n varint = size(x); x bytes(...) }", "M.n: it is derived from what follows it, its own size varies"},
		{"struct H { a u8 }\nstruct M { h H; n u8 = size(h.a) }", "M.n: h.a is measured, and is not a field of this struct"},
		{"struct M { a string(u8, utf16); check a != \"x\" }", "M: a is not a number, a bool or UTF-8 text"},
		{"struct M { a optional<u8>; let b = a }", "M.b: the let may be null"},
		{"struct P(n) { let x = n }\nstruct M { a u8; ps [1]P(a); check ps[0].x > 0 }", "M: n is read where it is not known"},
		{"struct I { a u8; let b = $previous.a ?? 0 }\nstruct M { xs [u8]optional<I> }", "M.xs: I reads $previous"},
		{"struct M { next optional<M> }", "M: it contains itself, or a type that does, in an optional"},
		{wide, "S16: its type would pass the limit of 65536 values"},
		{"struct M { xs [u8]delta<u8> }", "M.xs: a delta without from is inside a list"},
		{"import unity\nbits msb\nstruct P { a u8; b unity.Vector2 }\nstruct M { d delta<P> }", "delta<P> has both bit orders"},
		{"table T [u8, u8]u8\nstruct M { a u8; store T[a] = {} }", "M: a store of all the entries under T[a]"},
		{"struct D { a u8; let _v0 = a\n" + doubling + "}\nstruct M { d D; check d._v40 > 0 }", "M: an expression is too long"},
	} {
		_, err := generate(t, c.text)
		require.ErrorContains(t, err, c.want)
	}
}

func TestRefusalsComeTogetherAndOnlyAvoidsThem(t *testing.T) {
	const text = "struct A { x zlib<u8>(u8) }\nstruct B { y lz4<u8>(u8) }\nstruct C { z D }\nstruct D { n u8 }"
	_, err := generate(t, text)
	require.EqualError(t, err, "cannot generate Go for:\n  A.x: zlib<u8>(u8) is compressed\n  B.y: lz4<u8>(u8) is compressed")
	code, err := generate(t, text, "C")
	require.NoError(t, err)
	require.Contains(t, code, "type D struct")
	require.NotContains(t, code, "type A struct")
}

// The engines' libraries use every corner of the language. Each of their types is generated or refused.
func TestLibrariesAreGeneratedOrRefused(t *testing.T) {
	natives := 0
	for _, library := range lib.All() {
		s, err := schema.Load(library.Name, schema.Options{})
		require.NoError(t, err)
		for _, d := range s.Declared {
			if _, err := gengo.Generate(s, gen.Options{Package: "p", Types: []string{d.Name}}); err != nil {
				require.ErrorContains(t, err, "cannot generate Go for:")
				natives += strings.Count(err.Error(), " is a native")
			}
		}
	}
	require.Positive(t, natives)
}

func TestSchemaTextNeverBecomesCode(t *testing.T) {
	awkward, err := os.ReadFile("../testdata/awkward.pks")
	require.NoError(t, err)
	code, err := generate(t, string(awkward))
	require.NoError(t, err)
	formatted, err := format.Source([]byte(code))
	require.NoError(t, err)
	require.Equal(t, string(formatted), code)

	file, err := parser.ParseFile(token.NewFileSet(), "", code, parser.ParseComments)
	require.NoError(t, err)
	require.True(t, ast.IsGenerated(file))
	require.Equal(t, "p", file.Name.Name)
	for node := range ast.Preorder(file) {
		if name, ok := node.(*ast.Ident); ok {
			require.NotContains(t, []string{"panic", "injected", "evil"}, name.Name)
		}
	}
}

func TestCodeGrowsGentlyWithNesting(t *testing.T) {
	code, err := generate(t, "struct M { a "+strings.Repeat("[u8]", 20)+"u8 }")
	require.NoError(t, err)
	require.Less(t, len(code), 1<<20)
}

func TestPackageNameIsAnIdentifier(t *testing.T) {
	s, err := schema.Parse("test.pks", "struct M {}", schema.Options{})
	require.NoError(t, err)
	for _, name := range []string{"", "_", "func", "a; func init() {}"} {
		_, err := gengo.Generate(s, gen.Options{Package: name})
		require.ErrorContains(t, err, "is not a name for a Go package")
	}
}

func TestFingerprintFollowsAComponentsWireForm(t *testing.T) {
	serializer := func(text string) string {
		code, err := generate(t, text)
		require.NoError(t, err)
		_, after, _ := strings.Cut(code, "Serializer: ")
		return after[:len(`"pks 0123456789abcdef"`)]
	}
	const text = "struct V { x u8 }\ncomponent C { v [2]V }"
	require.Equal(t, serializer(text), serializer("// a comment\nstruct Other { y u3 }\n"+text))
	require.NotEqual(t, serializer(text), serializer(strings.Replace(text, "u8", "u9", 1)))
}

func TestAFileHasOnlyTheHelpersThatItUses(t *testing.T) {
	plain, err := generate(t, "struct M { a u8; b [a]u16; c u32 = crc32(b) }")
	require.NoError(t, err)
	require.NotRegexp(t, `wideInt|hashInput|"sync"`, plain)

	hashed, err := generate(t, "struct M { a u32 = fnv1a32(b); b u16 }")
	require.NoError(t, err)
	require.Contains(t, hashed, "func (h hashInput) takeFNV1a32()")
	require.NotRegexp(t, `takeMD5|crypto|withNumber`, hashed)
}

package gengo_test

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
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

// awkward has names that are Go's keywords, the generator's own names, and each other's twins, and text that looks like code.
const awkward = `
const Evil = "\"); panic(\"injected\") // %d %s \n` + "`" + ` */"
enum type u2 { func, Func, range }
enum TypeFunc u1 { a }
struct Tables { encode u8; Encode u8; codec bool; _reset u2; _ [2]int(0, 2); 名前 u3; a_b u1; aB u1; more bool }
struct replicate { r u8; w [r]u8; v optional<type>; bitio Tables; math f32; if more { tag u8 } }
union components u1 { tag u8; Tag bool }
struct Pair<T>(bits) { first T; n uint(bits) }
struct PairU8 { a Pair<u8>(3); b Pair<[2]u8>(3); k u2; c Pair<u8>(k) }
struct M {
    text string(u8) = Evil
    name string(u8)
    check name != "*/ panic(\"injected\") %v" && // a comment
        len(name) % 2 == 0
    switch name { case "\n}\npanic(\"injected\")": x u1; default: }
    let shown = Evil
}
struct Locals = v {
    _r u8 @write(v); _w u8 @write(v); _len u1 @write(0); _math f32 @write(1.5); _func u1 @write(1); _wideOf u64 @write(v)
    _true u1 @write(0); _bits u1 @write(0); _localsRRun u1 @write(0); _int64 i64 @write(bitlen(v))
    let v u8 = _r + _w * _len * _func * _true * _bits * _localsRRun * (_wideOf - _int64) * u8(_math > 1)
}
struct Envelope { if $from == client { picked u8 = len(Texts[$channel & 1]) } }
const Texts = [Evil, "\\"]
type List = [u8]optional<[2]string(u8)>
type Root = delta<List>
table Names [u8, string(u8)]bool
table Last List
struct Remember { a u8; b string(u8); list List; store Names[a, b] = a > 1; if Names[1, "x"] ?? false { c u1 }; store Last = list; delete Names[0, b] }
struct Twice { a List; b delta<List> from a; c optional<List>; d delta<List> from c; e delta<List> from Last }
`

func TestSchemaTextNeverBecomesCode(t *testing.T) {
	code, err := generate(t, awkward)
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

	b := &build{t, map[string]string{}}
	b.add("p/p.go", code)
	b.add("main.go", `package main

import (
	"fmt"

	"github.com/pktool/pktool/internal/gen/gengo/internal/overlay/p"
	"github.com/pktool/pktool/schema/replicate"
)

func main() {
	var m p.M
	packet, _ := m.Codec().Marshal(replicate.Packet{}, &m)
	fmt.Printf("%v %q\n", m.Codec().Unmarshal(packet, &m), m.Text)
	m.Name = "odd"
	_, err := m.Codec().Marshal(replicate.Packet{}, &m)
	fmt.Println(err)
}`)
	output := b.run()
	require.Contains(t, output, `<nil> "\"); panic(\"injected\") // %d %s \n`)
	require.Contains(t, output, `check name != "*/ panic(\"injected\") %v" &&`)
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

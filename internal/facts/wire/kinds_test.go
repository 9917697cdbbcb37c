package wire_test

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/cmd/pktool/cli"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/types"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"pktool": func() { os.Exit(cli.Main()) }})
}

const declarations = `import unity
enum Team u8 { red, blue }
struct Point { x u8 }
struct Row(n) { cells [n]u8 }
union Body u8 { ping; point Point }
component Speed u8
`

// sample is a message whose field v has a type of some kind.
type sample struct {
	kind             types.Kind
	fields           string
	payload, value   string
	variants, refuse string // the record's side table; what gen go says, if it refuses
}

var samples = []sample{
	{kind: types.Bool, fields: "v bool", payload: "01", value: `true`},
	{kind: types.Integer, fields: "v int(-3, 4)", payload: "05", value: `2`},
	{kind: types.Sizable, fields: "n u4; v uint(n)", payload: "53", value: `5`},
	{kind: types.Bounded, fields: "n u4; v int(n, 20)", payload: "2a", value: `12`},
	{kind: types.Varint, fields: "v svarint", payload: "03", value: `-2`},
	{kind: types.Enum, fields: "v Team", payload: "01", value: `"blue"`},
	{kind: types.Float, fields: "v f32", payload: "0000c03f", value: `1.5`},
	{kind: types.Quantized, fields: "v float(0, 10, 0.5)", payload: "05", value: `2.5`},
	{kind: types.Scaled, fields: "v scaled<i16>(0.01)", payload: "7300", value: `1.15`},
	{kind: types.Quat, fields: "v quat(10)", payload: "fff7df7f", value: `{"x":0,"y":0,"z":0,"w":1}`},
	{kind: types.Bytes, fields: "v bytes(2)", payload: "0102", value: `"0102"`},
	{kind: types.Bitstring, fields: "v bitstring(5)", payload: "15", value: `{"bits":5,"hex":"15"}`},
	{kind: types.String, fields: "v string(u8)", payload: "026869", value: `"hi"`},
	{kind: types.CString, fields: "v cstring", payload: "686900", value: `"hi"`},
	{kind: types.Pad, fields: "n u8; v pad(2)", payload: "01aa", value: `"aa"`},
	{kind: types.List, fields: "v [u8]u8", payload: "020708", value: `[7,8]`},
	{kind: types.Struct, fields: "v Point", payload: "07", value: `{"x":7}`},
	{kind: types.Union, fields: "v Body", payload: "0107", value: `{"point":{"x":7}}`},
	{kind: types.Null, fields: "v Body", payload: "00", value: `{"ping":null}`},
	{kind: types.Optional, fields: "v optional<u7>", payload: "0b", value: `5`},
	{kind: types.Sized, fields: "v sized<u8>(u8)", payload: "0107", value: `7`},
	{kind: types.Terminated, fields: "v terminated<u3>(1)", payload: "0d", value: `5`},
	{kind: types.Compressed, fields: "v lz4<u8>(u8)", payload: "021007", value: `7`, refuse: "is compressed"},
	{kind: types.Call, fields: "n u8; v Row(n)", payload: "0107", value: `{"cells":[7]}`},
	{
		kind:    types.Native,
		fields:  "v unity.CompressedQuaternion",
		payload: "000000c0",
		value:   `{"x":0,"y":0,"z":0,"w":1}`,
		refuse:  "is a native",
	},
	{kind: types.Delta, fields: "n u7; v delta<u7> from n", payload: "8109", value: `9`},
	{
		kind:    types.Entity,
		fields:  "v entity(ids)",
		payload: "010102010201" + "07",
		value:   `{"static":1,"id":2,"components":{"Speed":7}}`,
	},
	{kind: types.Peek, fields: "_next peek<u8> @write(v); v u8", payload: "07", value: `7`},
	{kind: types.Coded, fields: `v prefix(["1", "01", "00"])`, payload: "02", value: `1`},
	{kind: types.Via, fields: "v via<[2]u8, u16be>", payload: "0102", value: `258`},
	{kind: types.Padded, fields: "v padded(3)", payload: "686900", value: `"hi"`},
	{kind: types.Variant, fields: "v variant", payload: "01", value: `"a"`, variants: `["a"]`},
	{kind: types.Variants, fields: "v variants", payload: "0101", value: `["a"]`, variants: `["a"]`},
}

// No schema can give a field these kinds.
var unwritten = []types.Kind{types.Invalid, types.Opaque, types.JSON}

// kindNames reads the constants of types.Kind from their source, so that a new one cannot be missed.
func kindNames(t *testing.T) (names []string) {
	file, err := parser.ParseFile(token.NewFileSet(), "../../../schema/types/type.go", nil, 0)
	require.NoError(t, err)
	for node := range ast.Preorder(file) {
		block, ok := node.(*ast.GenDecl)
		if !ok || block.Tok != token.CONST || block.Specs[0].(*ast.ValueSpec).Names[0].Name != "Invalid" {
			continue
		}
		for _, spec := range block.Specs {
			names = append(names, spec.(*ast.ValueSpec).Names[0].Name)
		}
	}
	require.Greater(t, len(names), int(types.JSON))
	return names
}

func TestEveryKindHasASample(t *testing.T) {
	for i, name := range kindNames(t) {
		kind := types.Kind(i)
		sampled := slices.ContainsFunc(samples, func(s sample) bool { return s.kind == kind })
		require.True(t, sampled || slices.Contains(unwritten, kind), "types.%s has no sample", name)
	}
}

func TestEveryKindGoesThroughEveryCommand(t *testing.T) {
	names := kindNames(t)
	for _, s := range samples {
		t.Run(names[s.kind], func(t *testing.T) {
			t.Parallel()
			s.try(t)
		})
	}
}

func (s sample) try(t *testing.T) {
	source := declarations + "protocol { root M }\nstruct M { " + s.fields + " }\n"
	loaded, err := schema.Parse("s.pks", source, schema.Options{})
	require.NoError(t, err)
	isSampled := func(inner *types.Type) bool { return inner.Kind == s.kind }
	require.True(t, slices.ContainsFunc(wire.Reach(loaded.Protocol.Client), isSampled))

	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "s.pks"), []byte(source), 0o666))
	run := func(input string, code int, args ...string) string {
		cmd := exec.Command("pktool", append(args, "-s", "s.pks")...)
		cmd.Dir, cmd.Stdin = folder, strings.NewReader(input)
		output, _ := cmd.CombinedOutput()
		require.Equal(t, code, cmd.ProcessState.ExitCode(), "%v: %s", args, output)
		return string(output)
	}
	record := `{"payload":"` + s.payload + `"}`
	if s.variants != "" {
		record = `{"payload":"` + s.payload + `","variants":` + s.variants + `}`
	}
	read := func(args ...string) string { return run(record, 0, append(args, "--input", "jsonl", "-")...) }

	decoded := read("decode", "-f", "jsonl")
	var shown struct{ Value struct{ V json.RawMessage } }
	require.NoError(t, json.Unmarshal([]byte(decoded), &shown))
	require.Equal(t, s.value, string(shown.Value.V))
	require.Contains(t, run(decoded, 0, "encode", "-f", "jsonl", "-"), `"payload":"`+s.payload+`"`)
	require.Regexp(t, `\bv\b`, read("decode"))
	require.NotContains(t, read("decode", "-f", "line"), "v=null")
	require.Regexp(t, `\bv\b`, read("decode", "-f", "csv"))
	require.Equal(t, "1\n", read("decode", "--count", "--where", "present(v)"))
	require.Regexp(t, `\bv\b`, read("stats"))
	require.Contains(t, read("roundtrip"), "1 identical")
	run("", 0, "check", "--against", "s.pks")
	run("", 0, "roundtrip", "--generate", "50")
	run("", 0, "fuzz", "--cases", "300")
	if s.refuse == "" {
		require.Contains(t, run("", 0, "gen", "go", "-t", "M", "--package", "p"), "func (v *M) Decode(")
	} else {
		require.Contains(t, run("", 2, "gen", "go", "-t", "M", "--package", "p"), s.refuse)
	}
}

package gen_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/internal/gen"
	"github.com/pktool/pktool/internal/gen/cfamily"
	"github.com/pktool/pktool/internal/gen/gengo"
	"github.com/pktool/pktool/internal/gen/toolchain"
)

// This file writes and builds, for each language, a program with an agree.Driver for each type of some schemas.

func save(t *testing.T, name, text string) string {
	path := filepath.Join(t.ArtifactDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

const goDrivers = `package p

import (
	"reflect"

	"github.com/pktool/pktool/internal/gen/agree"
	"github.com/pktool/pktool/schema/replicate"
)

var _ reflect.Type

var inSchema = []agree.GoComponent{%s}

var AllDrivers = []agree.Driver{
%s}
`

const goMain = `package main

import "os"
import "slices"
import "github.com/pktool/pktool/internal/gen/agree"
%s
func main() { agree.Serve(os.Stdin, os.Stdout, slices.Concat(%s)...) }
`

// buildGo makes packages that exist only for the go command, inside this module so that they may import its internal ones.
func buildGo(t *testing.T, subjects []*subject) []string {
	overlay := map[string]string{}
	add := func(path, text string) {
		absolute, err := filepath.Abs(filepath.Join("overlay", path))
		require.NoError(t, err)
		overlay[absolute] = save(t, strings.ReplaceAll(path, "/", "_"), text)
	}
	var imports, drivers string
	for _, s := range subjects {
		generated, err := gengo.Generate(s.schema, gen.Options{Package: "p", Types: s.wanted})
		require.NoError(t, err, s.label)
		add(s.label+"/generated.go", string(generated))
		add(s.label+"/drivers.go", goDriversOf(s))
		imports += fmt.Sprintf("import %s \"github.com/pktool/pktool/internal/gen/overlay/%[1]s\"\n", s.label)
		drivers += s.label + ".AllDrivers, "
	}
	add("main.go", fmt.Sprintf(goMain, imports, drivers))
	replace, err := json.Marshal(map[string]map[string]string{"Replace": overlay})
	require.NoError(t, err)
	program := filepath.Join(t.TempDir(), "program")
	args := []string{"build", "-gcflags=./overlay/...=-N -l -dwarf=false", "-ldflags=-s -w", "-o", program}
	args = append(args, "-overlay", save(t, "overlay.json", string(replace)), "./overlay")
	output, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return []string{program}
}

func goDriversOf(s *subject) string {
	var components, drivers string
	names := gengo.WantedNames(s.program)
	for _, c := range s.program.Components {
		components += fmt.Sprintf("{Name: %q, Type: reflect.TypeFor[%s]()}, ", c.Name, names[slices.Index(s.wanted, c.Name)])
	}
	for i, d := range s.program.Wanted {
		codec := "new(" + names[i] + ").Codec"
		if d.Alias != nil {
			codec = names[i] + "Codec"
		}
		args := arguments(d.Codec(), "nil", "&Tables{}", func(*code.Form) string {
			name := "Envelope"
			if slices.Contains(names, name) {
				name += "2"
			}
			return name + "{From: replicate.Some(FromClient), Channel: replicate.Some[uint32](1)}"
		})
		call := codec + "(" + strings.Join(args, ", ") + ")"
		drivers += fmt.Sprintf("agree.GoDriver(func() replicate.Codec[%s] { return %s }, inSchema),\n", names[i], call)
	}
	return fmt.Sprintf(goDrivers, components, drivers)
}

// arguments returns those of a codec: no baseline, tables, and an envelope that says what agree.Context does.
func arguments(c *code.Codec, noBaseline, tables string, envelope func(*code.Form) string) (args []string) {
	for _, v := range c.Params {
		switch {
		case v.Form.MayBeNull:
			args = append(args, noBaseline)
		case v.Form.Kind == code.Pointer:
			args = append(args, tables)
		default:
			args = append(args, envelope(v.Form))
		}
	}
	return args
}

// visiting is how C++ or C# visits a value. In each, $ is its place, TYPE its type, iN an index, and ... the visit of an item.
type visiting struct {
	number, float, text, variant, record, box string
	list                                      string
	variants                                  string
	parts                                     map[code.Kind][]string // the names of those that it always has
}

var cppVisiting = visiting{
	number: "io.number($);", float: "io.number($);", text: "io.text($);", variant: "io.variant($);", record: "visit(io, $);",
	box:      "if (io.word($.get() != nullptr)) visit(io, $.open());",
	list:     "$.resize(io.word($.size())); for (std::size_t iN = 0; iN < $.size(); ++iN) { ... }",
	variants: "$.value.resize(io.word($.value.size())); for (auto& each : $.value) { io.variant(each); } io.number($.present);",
	parts: map[code.Kind][]string{
		code.Optional: {"value", "present"}, code.Bitstring: {"bits", "bytes"}, code.Quaternion: {"x", "y", "z", "w"},
		code.Entity: {"static_id", "id", "components", "unknown"}, code.Opaque: {"name", "number", "bytes"},
	},
}

var csharpVisiting = visiting{
	number: "$ = (TYPE)io.Word((ulong)$);", float: "io.Number(ref $);", text: "io.Text(ref $);", variant: "io.Variant(ref $);",
	record:   "Visit(io, ref $);",
	box:      "if (io.Count($ == null ? 0 : 1) == 1) Visit(io, ref ($ ?? ($ = new TYPE())).Value);",
	list:     "$.Resize(io.Count($.Count)); for (int iN = 0; iN < $.Count; iN++) { ... }",
	variants: "io.Variants(ref $);",
	parts: map[code.Kind][]string{
		code.Optional: {"Value", "HasValue"}, code.Bitstring: {"Bits", "Bytes"}, code.Quaternion: {"X", "Y", "Z", "W"},
		code.Entity: {"StaticId", "Id", "Components", "Unknown"}, code.Opaque: {"Name", "Number", "Bytes"},
	},
}

var (
	flagForm = &code.Form{Kind: code.Bool}
	byteForm = &code.Form{Kind: code.Integer, Bits: 8}
	idForm   = &code.Form{Kind: code.Integer, Bits: 64}
)

// visit returns the statements that visit a place.
func (v visiting) visit(file *cfamily.File, f *code.Form, place string) string {
	depth := fmt.Sprint(strings.Count(place, "["))
	say := func(template, inside string) string {
		return strings.NewReplacer("$", place, "TYPE", file.Type(f), "iN", "i"+depth, "...", inside).Replace(template)
	}
	parts := func(forms ...*code.Form) (all string) {
		for i, form := range forms {
			all += v.visit(file, form, place+"."+v.parts[f.Kind][i]) + " "
		}
		return all
	}
	bytes := &code.Form{Kind: code.Bytes}
	switch f.Kind {
	case code.Bool, code.Float:
		return say(v.float, "")
	case code.String:
		return say(v.text, "")
	case code.Bytes:
		return say(v.list, v.visit(file, byteForm, place+"[i"+depth+"]"))
	case code.Units:
		return say(v.list, strings.NewReplacer("$", place+"[i"+depth+"]", "TYPE", "char").Replace(v.number))
	case code.List:
		return say(v.list, v.visit(file, f.Elem, place+"[i"+depth+"]"))
	case code.Optional:
		return parts(f.Elem, flagForm)
	case code.Bitstring:
		return parts(&code.Form{Kind: code.Count, Bits: 32, Signed: true}, bytes)
	case code.Quaternion:
		return parts(f.Elem, f.Elem, f.Elem, f.Elem)
	case code.Entity:
		unknown := &code.Form{Kind: code.List, Elem: &code.Form{Kind: code.Opaque}}
		return parts(idForm, idForm, &code.Form{Kind: code.List, Elem: file.Component().Form}, unknown)
	case code.Opaque:
		return parts(&code.Form{Kind: code.String}, idForm, bytes)
	case code.Pointer:
		return say(v.box, "")
	case code.Compound:
		return say(v.record, "")
	case code.Variant:
		return say(v.variant, "")
	case code.Variants:
		return say(v.variants, "")
	}
	return say(v.number, "")
}

// visitMembers returns the statements that visit the members of a record v.
func (v visiting) visitMembers(file *cfamily.File, rec *code.Record) (all string) {
	for i, m := range rec.Members {
		visit := v.visit(file, m.Form, "v."+file.Member(m))
		switch {
		case rec == file.Component() && m != rec.Tag:
			all += fmt.Sprintf("if ((int)v.%s == %d) { %s }\n", file.Member(rec.Tag), i-1, visit)
		case !m.Hidden:
			all += visit + "\n"
		}
	}
	return all
}

func structsOf(file *cfamily.File) []*code.Record {
	isOther := func(rec *code.Record) bool { return rec.Type == nil || rec.Form.Kind != code.Compound }
	return slices.DeleteFunc(slices.Clone(file.Records()), isOther)
}

var tablesForm = &code.Form{Kind: code.Tables}

func takesTables(c *code.Codec) bool {
	return slices.ContainsFunc(c.Params, func(v *code.Var) bool { return v.Form.Elem != nil && v.Form.Elem.Kind == code.Tables })
}

const cppDriver = `case %d: {
using namespace %s;
static Driver<%[3]s, wire::Reader, wire::Writer, %[4]s> driver{
[](Visitor& io, %[3]s& v) { %[5]s },
[](wire::Reader& r, %[3]s& v, [[maybe_unused]] %[4]s& tables) { %[6]s(r, %[8]s); },
[](wire::Writer& w, %[3]s& v, [[maybe_unused]] %[4]s& tables) { %[7]s(w, %[8]s); }};
return driver.answer(in, out);
}
`

func cppDrivers(t *testing.T, subjects []*subject) (sources []string) {
	driver, err := filepath.Abs("testdata/driver.h")
	require.NoError(t, err)
	text, cases, count := fmt.Sprintf("#include %q\n", driver), "", 0
	for _, s := range subjects {
		file, err := cfamily.Cpp.Print(s.schema, gen.Options{Package: s.label, Source: hostileName, Types: s.wanted})
		require.NoError(t, err, s.label)
		text += fmt.Sprintf("#include %q\nnamespace %s {\n", save(t, s.label+".h", file.Text), s.label)
		definitions := ""
		for _, rec := range structsOf(file) {
			head := "void visit([[maybe_unused]] ::Visitor& io, [[maybe_unused]] " + file.Type(rec.Form) + "& v)"
			text, definitions = text+head+";\n", definitions+head+" {\n"+cppVisiting.visitMembers(file, rec)+"}\n"
		}
		text += definitions + "}\n"
		for _, d := range file.Wanted {
			c, tables := d.Codec(), "NoTables"
			if takesTables(c) {
				tables = file.Type(tablesForm)
			}
			args := arguments(c, "nullptr", "tables", func(f *code.Form) string {
				return "{" + file.Type(f.Record.Members[0].Form.Elem) + "::Client, 1u, {}}"
			})
			cases += fmt.Sprintf(cppDriver, count, s.label, file.Type(c.Form), tables, cppVisiting.visit(file, c.Form, "v"),
				file.Function(c, plan.Read), file.Function(c, plan.Write), strings.Join(append([]string{"v"}, args...), ", "))
			count++
		}
	}
	text += "void answer(std::uint64_t index, Visitor& in, Visitor& out) {\nswitch (index) {\n" + cases + "}\n}\n"
	return []string{save(t, "drivers.cpp", text)}
}

const csharpDriver = `public sealed class Driver%[1]d : Visits {
%[2]s received, duplicate; // they are reused, so that stale members would show
%[3]s reading = new %[3]s(), writing = new %[3]s();
readonly Wire.Reader r = new Wire.Reader();
readonly Wire.Writer w = new Wire.Writer();
static void VisitRoot(Visitor io, ref %[2]s v) { %[4]s }
protected override void Forget(bool sent) { if (sent) writing = new %[3]s(); else reading = new %[3]s(); }
protected override void Decode(byte[] payload, object[] variants, Visitor answer) {
	var tables = reading;
	r.Reset(payload);
	r.Variants.Clear();
	r.Variants.AddRange(variants);
	r.%[5]s(ref received%[7]s);
	if (r.Finish()) VisitRoot(answer, ref received);
	else answer.Refuse((int)r.Error.Kind, r.Error.Bit, r.Error.Path, r.Error.Message);
}
protected override void Encode(Visitor request, Visitor answer) {
	var tables = writing;
	var given = default(%[2]s);
	VisitRoot(request, ref given);
	%[8]s;
	w.Reset();
	w.%[6]s(ref duplicate%[7]s);
	if (!w.Finish()) { answer.Refuse((int)w.Error.Kind, w.Error.Bit, w.Error.Path, w.Error.Message); return; }
	answer.Bytes(w.Bytes.ToArray());
	answer.Count(w.Variants.Count);
	VisitRoot(answer, ref duplicate);
}
}
`

func csharpDrivers(t *testing.T, subjects []*subject) (sources []string) {
	text, all, count := "#pragma warning disable 219\n", "", 0
	for _, s := range subjects {
		file, err := cfamily.CSharp.Print(s.schema, gen.Options{Package: s.label, Source: hostileName, Types: s.wanted})
		require.NoError(t, err, s.label)
		sources = append(sources, save(t, s.label+".cs", file.Text))
		text += "namespace " + s.label + " {\npublic abstract class Visits : global::Driver {\n"
		for _, rec := range structsOf(file) {
			text += "public static void Visit(Visitor io, ref " + file.Type(rec.Form) + " v) {\n"
			text += csharpVisiting.visitMembers(file, rec) + "}\n"
		}
		text += "}\n"
		for _, d := range file.Wanted {
			c, tables, duplicate := d.Codec(), "object", "duplicate = given"
			if takesTables(c) {
				tables = file.Type(tablesForm)
			}
			if c.Form.Kind == code.Compound {
				duplicate = file.CodecClass() + ".Copy(ref duplicate, ref given)"
			}
			args := arguments(c, "default(Wire.Optional<"+file.Type(c.Form)+">)", "tables", func(f *code.Form) string {
				sender := file.Type(f.Record.Members[0].Form.Elem)
				return fmt.Sprintf("new %s { From = %s.Client, Channel = 1 }", file.Type(f), sender)
			})
			text += fmt.Sprintf(csharpDriver, count, file.Type(c.Form), tables, csharpVisiting.visit(file, c.Form, "v"),
				file.Function(c, plan.Read), file.Function(c, plan.Write),
				strings.Join(append([]string{""}, args...), ", "), duplicate)
			all += fmt.Sprintf("new %s.Driver%d(), ", s.label, count)
			count++
		}
		text += "}\n"
	}
	text += "static class Drivers { public static readonly Driver[] All = { " + all + "}; }\n"
	return append(sources, save(t, "drivers.cs", text), "testdata/driver.cs")
}

// hostileName is a schema's, which goes into a comment.
const hostileName = "x\n*/ #error evil \\"

// builder takes schemas to the command that runs their drivers, or to its source files.
type builder func(*testing.T, []*subject) []string

func builtBy(c toolchain.Compiler, sources builder, flags ...string) builder {
	return func(t *testing.T, subjects []*subject) []string {
		c.Require(t)
		command, err := c.Build(t.Context(), t.TempDir(), append(sources(t, subjects), flags...)...)
		require.NoError(t, err)
		return command
	}
}

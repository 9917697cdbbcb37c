package gengo_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/gen"
	"github.com/pktool/pktool/internal/gen/gengo"
	"github.com/pktool/pktool/internal/plan/code"
	"github.com/pktool/pktool/internal/randomschema"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/lib"
	"github.com/pktool/pktool/schema/types"
)

var (
	firstSeed   = flag.Uint64("seed", 1, "the seed of the first random schema")
	schemaCount = flag.Uint64("schemas", 4, "how many random schemas to compile and run")
	everything  = flag.Bool("libraries", false, "also compile and run the types of the built-in libraries and the example games")
)

// build is Go packages that exist only for the go command, inside this module so that they may import its internal ones.
type build struct {
	t     *testing.T
	files map[string]string
}

func (b *build) add(path, text string) {
	absolute, err := filepath.Abs(filepath.Join("internal/overlay", path))
	require.NoError(b.t, err)
	b.files[absolute] = filepath.Join(b.t.TempDir(), "file.go")
	require.NoError(b.t, os.WriteFile(b.files[absolute], []byte(text), 0o600))
}

func (b *build) run() string {
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": b.files})
	require.NoError(b.t, err)
	path := filepath.Join(b.t.TempDir(), "overlay.json")
	require.NoError(b.t, os.WriteFile(path, overlay, 0o600))
	args := []string{"run", "-gcflags=./internal/overlay/...=-N -l -dwarf=false", "-ldflags=-s -w"}
	args = append(args, "-overlay", path, "./internal/overlay")
	output, err := exec.CommandContext(b.t.Context(), "go", args...).CombinedOutput()
	require.NoError(b.t, err, "%s", output)
	return string(output)
}

const driver = `package p

import (
	"fmt"
	"reflect"

	"github.com/pktool/pktool/internal/gen/gengo/internal/agree"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/replicate"
)

func run[T any](s *schema.Schema, name string, codec func() replicate.Codec[T]) {
	pair := agree.New(s, name, codec, map[string]reflect.Type{%[4]s})
	pair.Encoder.UsePlainPath()
	pair.Decoder.UsePlainPath()
	if err := pair.Run(1, %[5]d); err != nil {
		fmt.Printf("%[1]s: %%.3000v\n", err)
	} else {
		fmt.Println("agreed", pair.Written, pair.Refused, pair.Read, pair.Rejected)
	}
}

func Run() {
	s, err := %[2]s
	if err != nil {
		panic(err)
	}
%[3]s}
`

// runOf returns the driver's call for a type.
func runOf(s *schema.Schema, name string) string {
	t, goName := s.Named[name], gengo.Exported(name)
	var args []string
	if t.Has(types.UsesBaseline) {
		args = append(args, "nil")
	}
	if t.Has(types.UsesTables) {
		args = append(args, "&Tables{}")
	}
	if t.Has(types.ReadsSender | types.ReadsChannel | types.ReadsConnect) { // as in agree.Context
		args = append(args, "Envelope{From: replicate.Some(FromClient), Channel: replicate.Some[uint32](1)}")
	}
	codec := "new(" + goName + ").Codec"
	program, _ := code.Build(s, []string{name})
	if program.Wanted[0].Alias != nil {
		codec = goName + "Codec"
	}
	return fmt.Sprintf("run(s, %q, func() replicate.Codec[%s] { return %s(%s) })\n", name, goName, codec, strings.Join(args, ", "))
}

// trial is a program that runs the generated code of some schemas against the interpreter.
type trial struct {
	build
	rounds         int
	imports, calls string

	schemas, partly int            // all that were added, and those with a type that is refused
	types, refused  int            // the same for types
	reasons         map[string]int // how many types each reason refuses
}

func newTrial(t *testing.T, rounds int) *trial {
	return &trial{build: build{t, map[string]string{}}, rounds: rounds, reasons: map[string]int{}}
}

// particulars matches the words of a refusal that come from the schema.
var particulars = regexp.MustCompile(`^.*? (is|has|reads|uses|contains|begins) `)

// generable returns those of some types that can be generated, and counts the others.
func (tr *trial) generable(s *schema.Schema, names []string) (kept []string) {
	for _, name := range names {
		_, err := code.Build(s, []string{name})
		if err == nil {
			kept = append(kept, name)
			continue
		}
		var refusals code.Refusals
		require.ErrorAs(tr.t, err, &refusals)
		tr.reasons[particulars.ReplaceAllString(refusals[0].Reason, "… $1 ")]++
	}
	tr.schemas, tr.partly = tr.schemas+1, tr.partly+min(len(names)-len(kept), 1)
	tr.types, tr.refused = tr.types+len(names), tr.refused+len(names)-len(kept)
	return kept
}

func (tr *trial) logRefusals() {
	tr.t.Logf("refused: %d of %d types, in %d of %d schemas", tr.refused, tr.types, tr.partly, tr.schemas)
	commonestFirst := func(a, b string) int { return tr.reasons[b] - tr.reasons[a] }
	for _, reason := range slices.SortedFunc(maps.Keys(tr.reasons), commonestFirst) {
		tr.t.Logf("%6d  %s", tr.reasons[reason], reason)
	}
}

// addSchema adds a package for those of some types that can be generated. Load is the Go that loads the schema again.
func (tr *trial) addSchema(label string, s *schema.Schema, load string, names []string) {
	names = tr.generable(s, names)
	if names == nil {
		return
	}
	var runs, components string
	wanted := slices.Clone(names)
	for _, name := range names {
		runs += runOf(s, name)
	}
	program, _ := code.Build(s, names)
	if program.HasEntities {
		for _, c := range s.Components {
			wanted = append(wanted, c.Name)
			components += fmt.Sprintf("%q: reflect.TypeFor[%s](), ", c.Name, gengo.Exported(c.Name))
		}
	}
	generated, err := gengo.Generate(s, gen.Options{Package: "p", Types: wanted})
	require.NoError(tr.t, err, label)
	require.NoError(tr.t, os.WriteFile(filepath.Join(tr.t.ArtifactDir(), label+".go"), generated, 0o600))
	tr.add(label+"/generated.go", string(generated))
	tr.add(label+"/driver.go", fmt.Sprintf(driver, label, load, runs, components, tr.rounds))
	tr.imports += fmt.Sprintf("import %s \"github.com/pktool/pktool/internal/gen/gengo/internal/overlay/%[1]s\"\n", label)
	tr.calls += label + ".Run()\n"
}

// finish runs the program, and requires at least so many messages of each outcome.
func (tr *trial) finish(least int) {
	// The bytecode is made from the plan too, so the switch that the codec's own tests have is built in, and turns it off.
	plain, err := os.ReadFile("../../../schema/codec/export_test.go")
	require.NoError(tr.t, err)
	tr.add("../../../../../schema/codec/plain_path.go", string(plain))
	tr.add("main.go", "package main\n"+tr.imports+"func main() {\n"+tr.calls+"}\n")
	var written, refused, read, rejected int
	for line := range strings.Lines(tr.run()) {
		var n [4]int
		if _, err := fmt.Sscanf(line, "agreed %d %d %d %d", &n[0], &n[1], &n[2], &n[3]); err != nil {
			tr.t.Error(line)
		}
		written, refused, read, rejected = written+n[0], refused+n[1], read+n[2], rejected+n[3]
	}
	tr.t.Log(written, "values written,", refused, "refused;", read, "messages read,", rejected, "rejected")
	tr.logRefusals()
	require.Greater(tr.t, min(written, refused, read, rejected), least)
}

func parseRandom(t *testing.T, seed uint64, options randomschema.Options) (randomschema.Schema, *schema.Schema) {
	made := randomschema.New(seed, options)
	s, err := schema.Parse("random.pks", made.Source, schema.Options{})
	require.NoError(t, err, "schema %d", seed)
	return made, s
}

// With -artifacts, the schemas and their code are kept.
func TestGeneratedCodeAgreesWithTheInterpreterOnRandomSchemas(t *testing.T) {
	tr := newTrial(t, 100)
	for seed := *firstSeed; seed < *firstSeed+*schemaCount; seed++ {
		made, s := parseRandom(t, seed, randomschema.Options{ForGo: true})
		label := fmt.Sprint("seed", seed)
		require.NoError(t, os.WriteFile(filepath.Join(t.ArtifactDir(), label+".pks"), []byte(made.Source), 0o600))
		tr.addSchema(label, s, fmt.Sprintf(`schema.Parse("random.pks", %q, schema.Options{})`, made.Source), made.Types)
	}
	tr.finish(20 * int(*schemaCount))
}

func TestMostTypesOfAnyRandomSchemaAreGenerated(t *testing.T) {
	tr := newTrial(t, 0)
	for seed := *firstSeed; seed < *firstSeed+max(*schemaCount, 20); seed++ {
		made, s := parseRandom(t, seed, randomschema.Options{})
		tr.generable(s, made.Types)
	}
	tr.logRefusals()
	require.Less(t, tr.refused, tr.types/2)
}

func declaredIn(s *schema.Schema) (names []string) {
	for _, d := range s.Declared {
		names = append(names, d.Name)
	}
	return names
}

// addFile adds all the types of a library or a file.
func (tr *trial) addFile(label, path string) {
	s, err := schema.Load(path, schema.Options{})
	require.NoError(tr.t, err)
	before := tr.refused
	tr.addSchema(label, s, fmt.Sprintf("schema.Load(%q, schema.Options{})", path), declaredIn(s))
	tr.t.Logf("%s: %d of %d types", label, len(s.Declared)-(tr.refused-before), len(s.Declared))
}

func TestGeneratedCodeAgreesWithTheInterpreterOnIdioms(t *testing.T) {
	tr := newTrial(t, 200)
	tr.addFile("idioms", "testdata/idioms.pks")
	tr.addFile("engines", "testdata/engines.pks")
	tr.finish(200)
	require.Zero(t, tr.refused)
}

func TestGeneratedCodeAgreesWithTheInterpreterOnLibrariesAndGames(t *testing.T) {
	if !*everything {
		t.Skip("it compiles a lot of code, so it needs -libraries")
	}
	tr := newTrial(t, 100)
	for _, library := range lib.All() {
		tr.addFile(library.Name, library.Name)
	}
	for _, game := range []string{"ddnet", "minetest"} {
		tr.addFile(game, "../../../examples/games/"+game+".pks")
	}
	tr.finish(200)
}

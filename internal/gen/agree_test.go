package gen_test

import (
	"bufio"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/compile/bytecode"
	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/internal/gen/agree"
	"github.com/pktool/pktool/internal/gen/toolchain"
	"github.com/pktool/pktool/internal/testkit/randomschema"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/lib"
)

var (
	firstSeed   = flag.Uint64("seed", 1, "the seed of the first random schema")
	schemaCount = flag.Uint64("schemas", 4, "how many random schemas to compile and run")
	roundCount  = flag.Int("rounds", 100, "how many values of each type to try")
	everything  = flag.Bool("libraries", false, "also compile and run the types of the built-in libraries and the example games")
)

func TestMain(m *testing.M) {
	bytecode.Off = true
	os.Exit(m.Run())
}

// languages holds each way to build generated code.
var languages = []struct {
	name  string
	build builder
	utf16 bool
}{
	{"go", buildGo, false},
	{"gcc", builtBy(toolchain.GCC, cppDrivers), false},
	{"clang", builtBy(toolchain.Clang, cppDrivers, toolchain.Sanitizers...), false},
	{"mono", builtBy(toolchain.Mono, csharpDrivers), true},
	{"dotnet", builtBy(toolchain.Dotnet, csharpDrivers), true},
}

// subject is a schema, with those of its types that can be generated.
type subject struct {
	label   string
	schema  *schema.Schema
	wanted  []string
	program *code.Program
}

// trial gathers schemas, and counts what is refused in them.
type trial struct {
	t        *testing.T
	subjects []*subject

	schemas, partly int            // all that were added, and those with a type that is refused
	types, refused  int            // the same for types
	reasons         map[string]int // how many types each reason refuses
}

func newTrial(t *testing.T) *trial { return &trial{t: t, reasons: map[string]int{}} }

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

// add takes those of some types that can be generated, and the components that they need.
func (tr *trial) add(label string, s *schema.Schema, names []string) {
	wanted := tr.generable(s, names)
	if wanted == nil {
		return
	}
	program, err := code.Build(s, wanted)
	require.NoError(tr.t, err, label)
	for _, c := range program.Components {
		if !slices.Contains(wanted, c.Name) {
			wanted = append(wanted, c.Name)
		}
	}
	program, err = code.Build(s, wanted)
	require.NoError(tr.t, err, label)
	tr.subjects = append(tr.subjects, &subject{label, s, wanted, program})
}

// addFile takes all the types of a library or a file.
func (tr *trial) addFile(label, path string) {
	s, err := schema.Load(path, schema.Options{})
	require.NoError(tr.t, err)
	var names []string
	for _, d := range s.Declared {
		names = append(names, d.Name)
	}
	before := tr.refused
	tr.add(label, s, names)
	tr.t.Logf("%s: %d of %d types", label, len(s.Declared)-(tr.refused-before), len(s.Declared))
}

// run holds each language to the interpreter, and requires at least so many messages of each outcome.
func (tr *trial) run(least int) {
	tr.logRefusals()
	for _, language := range languages {
		tr.t.Run(language.name, func(t *testing.T) {
			t.Parallel()
			driverOf := start(t, language.build(t, tr.subjects))
			var written, refused, read, rejected, index int
			for _, s := range tr.subjects {
				for _, d := range s.program.Wanted {
					pair := agree.New(s.schema, s.program, d, driverOf(index))
					if language.utf16 {
						pair.UseUTF16()
					}
					if err := pair.Run(1, *roundCount); err != nil {
						t.Errorf("%s: %.3000v", s.label, err)
					}
					written += pair.Written
					refused += pair.Refused
					read += pair.Read
					rejected += pair.Rejected
					index++
				}
			}
			t.Log(written, "values written,", refused, "refused;", read, "messages read,", rejected, "rejected")
			require.Greater(t, min(written, refused, read, rejected), least)
		})
	}
}

// start runs a program that serves drivers, until the test ends.
func start(t *testing.T, command []string) (driverOf func(index int) agree.Driver) {
	var stderr strings.Builder
	process := exec.Command(command[0], command[1:]...)
	process.Stderr = &stderr
	requests, err := process.StdinPipe()
	require.NoError(t, err)
	output, err := process.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	t.Cleanup(func() {
		require.NoError(t, requests.Close())
		require.NoError(t, process.Wait(), "%.4000s", &stderr)
	})
	answers := bufio.NewReader(output)
	return func(index int) agree.Driver {
		return func(request []uint64) []uint64 {
			require.NoError(t, agree.Send(requests, append([]uint64{uint64(index)}, request...)))
			answer, err := agree.Receive(answers)
			require.NoError(t, err, "driver %d died at %x", index, request)
			return answer
		}
	}
}

func parseRandom(t *testing.T, seed uint64, options randomschema.Options) (randomschema.Schema, *schema.Schema) {
	made := randomschema.New(seed, options)
	s, err := schema.Parse("random.pks", made.Source, schema.Options{})
	require.NoError(t, err, "schema %d", seed)
	return made, s
}

// With -artifacts, the schemas and their code are kept.
func TestGeneratedCodeAgreesWithTheInterpreterOnRandomSchemas(t *testing.T) {
	tr := newTrial(t)
	for seed := *firstSeed; seed < *firstSeed+*schemaCount; seed++ {
		made, s := parseRandom(t, seed, randomschema.Options{ForGo: true})
		save(t, fmt.Sprint("random", seed, ".pks"), made.Source)
		tr.add(fmt.Sprint("random", seed), s, made.Types)
	}
	tr.run(20 * int(*schemaCount))
}

func TestGeneratedCodeAgreesWithTheInterpreterOnIdioms(t *testing.T) {
	tr := newTrial(t)
	for _, name := range []string{"idioms", "engines", "corners", "awkward"} {
		tr.addFile(name, "testdata/"+name+".pks")
	}
	tr.run(100)
	require.Zero(t, tr.refused)
}

func TestGeneratedCodeAgreesWithTheInterpreterOnLibrariesAndGames(t *testing.T) {
	if !*everything {
		t.Skip("it compiles a lot of code, so it needs -libraries")
	}
	tr := newTrial(t)
	for _, library := range lib.All() {
		tr.addFile(library.Name, library.Name)
	}
	for _, game := range []string{"ddnet", "minetest"} {
		tr.addFile(game, "../../examples/games/"+game+".pks")
	}
	tr.run(200)
}

func TestMostTypesOfAnyRandomSchemaAreGenerated(t *testing.T) {
	tr := newTrial(t)
	for seed := *firstSeed; seed < *firstSeed+max(*schemaCount, 20); seed++ {
		made, s := parseRandom(t, seed, randomschema.Options{})
		tr.generable(s, made.Types)
	}
	tr.logRefusals()
	require.Less(t, tr.refused, tr.types/2)
}

package gengo_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/gengo"
	"github.com/pktool/pktool/internal/randomschema"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/types"
)

var (
	firstSeed   = flag.Uint64("seed", 1, "the seed of the first random schema")
	schemaCount = flag.Uint64("schemas", 4, "how many random schemas to compile and run")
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
	output, err := exec.CommandContext(b.t.Context(), "go", "run", "-gcflags=./internal/overlay/...=-N -l -dwarf=false", "-ldflags=-s -w", "-overlay", path, "./internal/overlay").CombinedOutput()
	require.NoError(b.t, err, "%s", output)
	return string(output)
}

const driver = `package p

import (
	"fmt"
	"reflect"

	"github.com/pktool/pktool/internal/gengo/internal/agree"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/replicate"
)

func run[T any](s *schema.Schema, name string, codec func() replicate.Codec[T]) {
	types := map[string]reflect.Type{"A": reflect.TypeFor[A](), "B": reflect.TypeFor[B](), "C": reflect.TypeFor[C](), "D": reflect.TypeFor[D]()}
	pair := agree.New(s, name, codec, types)
	if err := pair.Run(1, 100); err != nil {
		fmt.Printf("schema %[1]d: %%.3000v\n", err)
	} else {
		fmt.Println("agreed", pair.Written, pair.Refused, pair.Read, pair.Rejected)
	}
}

func Run() {
	s, err := schema.Parse("random.pks", %[2]q, schema.Options{})
	if err != nil {
		panic(err)
	}
%[3]s}
`

// runs returns the driver's call for each type.
func runs(s *schema.Schema, names []string) (calls string) {
	for _, name := range names {
		tables := ""
		if s.Named[name].Has(types.UsesTables) {
			tables = "&Tables{}"
		}
		calls += fmt.Sprintf("run(s, %q, func() replicate.Codec[%[1]s] { return new(%[1]s).Codec(%s) })\n", name, tables)
	}
	return calls
}

func TestGeneratedCodeAgreesWithTheInterpreterOnRandomSchemas(t *testing.T) {
	b := &build{t, map[string]string{}}
	var imports, calls string
	for seed := *firstSeed; seed < *firstSeed+*schemaCount; seed++ {
		made := randomschema.New(seed, randomschema.Options{ForGo: true})
		text := made.Source
		s, err := schema.Parse("random.pks", text, schema.Options{})
		require.NoError(t, err, "schema %d", seed)
		code, err := gengo.Generate(s, gengo.Options{Package: "p"})
		require.NoError(t, err, "schema %d", seed)
		if *schemaCount == 1 {
			t.Log(text)
			require.NoError(t, os.WriteFile(filepath.Join(t.ArtifactDir(), "random.go"), code, 0o600))
		}
		b.add(fmt.Sprint("p", seed, "/generated.go"), string(code))
		b.add(fmt.Sprint("p", seed, "/driver.go"), fmt.Sprintf(driver, seed, text, runs(s, made.Types)))
		imports += fmt.Sprintf("import p%d \"github.com/pktool/pktool/internal/gengo/internal/overlay/p%[1]d\"\n", seed)
		calls += fmt.Sprintf("p%d.Run()\n", seed)
	}
	b.add("main.go", "package main\n"+imports+"func main() {\n"+calls+"}\n")

	var written, refused, read, rejected int
	for line := range strings.Lines(b.run()) {
		var n [4]int
		if _, err := fmt.Sscanf(line, "agreed %d %d %d %d", &n[0], &n[1], &n[2], &n[3]); err != nil {
			t.Error(line)
		}
		written, refused, read, rejected = written+n[0], refused+n[1], read+n[2], rejected+n[3]
	}
	t.Log(written, "values written,", refused, "refused;", read, "messages read,", rejected, "rejected")
	require.Greater(t, min(written, refused, read, rejected), 20*int(*schemaCount))
}

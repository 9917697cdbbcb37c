// Package gengo writes Go code for a schema's types: a Go type for each, with methods that encode, decode,
// compare, copy and send deltas, over the packages replicate and bitio. docs/gen-go.md describes the result.
//
// Nothing of the schema's text becomes code: names pass through [exported], strings through
// strconv.Quote, and comments through [comment].
package gengo

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Options say what to generate.
type Options struct {
	Package string
	Source  string   // the schema's name, for the header
	Types   []string // generate these and what they need; if there are none, all that the main file declares
}

type generator struct {
	schema  *schema.Schema
	out     strings.Builder
	names   namespace
	records map[*types.Type]*record
	queue   []*record
	order   bitio.Order

	tables     []*table
	components bool              // the schema's components are needed
	vars       map[string]string // the name of each package-level value, by its code
	varDecls   []string
	codecs     map[site]string // the call that gives the codec of a type without a name
	codecDecls []string

	storage, recursive map[*types.Type]bool // what is known so far of hasStorage and isRecursive
	weights            map[*types.Type]int

	where    string // the type and field being generated
	refusals []string
	refused  map[[2]string]bool

	depth, steps int // of the expression being translated
}

// Generate returns a formatted Go file. The error names each thing in the schema that cannot be generated.
func Generate(s *schema.Schema, options Options) ([]byte, error) {
	if !token.IsIdentifier(options.Package) || options.Package == "_" {
		return nil, fmt.Errorf("%q is not a name for a Go package", options.Package)
	}
	wanted, err := wantedTypes(s, options.Types)
	if err != nil {
		return nil, err
	}
	g := &generator{schema: s, records: map[*types.Type]*record{}, vars: map[string]string{}, refused: map[[2]string]bool{}, order: wanted[0].Type.Order}
	g.codecs, g.storage, g.recursive, g.weights = map[site]string{}, map[*types.Type]bool{}, map[*types.Type]bool{}, map[*types.Type]int{}
	g.names = newNamespace("Tables", "RegisterComponents")
	g.components = options.Types == nil && len(s.Components) > 0
	// Declared names are taken first, so that they never give way to one that is made up.
	aliases := map[string]string{}
	for _, d := range wanted {
		if isNamed(d.Type) && d.Type.Name == d.Name {
			g.record(d.Type)
		} else {
			aliases[d.Name] = g.names.claim(exported(d.Name))
		}
	}
	for _, d := range wanted {
		if name, isAlias := aliases[d.Name]; isAlias {
			g.alias(name, d)
		}
		g.drain(d.Type)
	}
	g.drain(nil)
	if g.components {
		g.registry()
		g.drain(nil)
	}
	g.declareTables()
	if g.refusals != nil {
		return nil, errors.New("cannot generate Go for:\n  " + strings.Join(g.refusals, "\n  "))
	}
	return g.file(options)
}

func wantedTypes(s *schema.Schema, names []string) (wanted []types.Declared, err error) {
	if names == nil {
		wanted = slices.Clone(s.Declared)
		for _, root := range s.Protocol.Roots() {
			if !slices.ContainsFunc(wanted, func(d types.Declared) bool { return d.Type == root }) {
				wanted = append(wanted, types.Declared{Name: root.Name, Type: root})
			}
		}
	}
	for i, name := range names {
		t, err := s.Type(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(names[:i], name) {
			wanted = append(wanted, types.Declared{Name: name, Type: t})
		}
	}
	if len(wanted) == 0 {
		return nil, errors.New("the schema declares no type to generate")
	}
	return wanted, nil
}

// drain declares the named types that are waiting, up to last if that is one of them.
func (g *generator) drain(last *types.Type) {
	for len(g.queue) > 0 && (last == nil || g.records[last] != nil && !g.records[last].declared) {
		next := g.queue[0]
		g.queue, next.declared = g.queue[1:], true
		g.declare(next)
	}
}

// refuse notes that something in the current place cannot be generated. What is written after that is thrown away.
func (g *generator) refuse(format string, args ...any) {
	// Each method meets the same thing again, so it is named once for its type.
	reason := comment(fmt.Sprintf(format, args...))
	if owner, _, _ := strings.Cut(g.where, "."); !g.refused[[2]string{owner, reason}] {
		g.refused[[2]string{owner, reason}] = true
		g.refusals = append(g.refusals, g.where+": "+reason)
	}
}

func (g *generator) printf(format string, args ...any) { fmt.Fprintf(&g.out, format+"\n", args...) }

// variable returns the name of a package-level variable with that value.
func (g *generator) variable(role, value string) string {
	if g.vars[value] == "" {
		g.vars[value] = g.names.claim(unexported(g.where) + role)
		g.varDecls = append(g.varDecls, g.vars[value]+" = "+value)
	}
	return g.vars[value]
}

var importPaths = map[string]string{
	"bytes": "bytes", "crc32": "hash/crc32", "math": "math", "reflect": "reflect", "slices": "slices", "strconv": "strconv", "strings": "strings",
	"bitio":     "github.com/pktool/pktool/schema/bitio",
	"replicate": "github.com/pktool/pktool/schema/replicate",
}

func (g *generator) file(options Options) ([]byte, error) {
	g.printf("%s", strings.Join(g.codecDecls, "\n"))
	if g.varDecls != nil {
		g.printf("var (\n%s\n)", strings.Join(g.varDecls, "\n"))
	}
	clause := "package " + options.Package + "\n"
	parsed, err := parser.ParseFile(token.NewFileSet(), "", clause+g.out.String(), parser.SkipObjectResolution)
	if err != nil {
		return nil, fmt.Errorf("the generated code does not parse, which is a fault in pktool: %w", err)
	}
	used := map[string]bool{}
	for node := range ast.Preorder(parsed) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if name, ok := selector.X.(*ast.Ident); ok && importPaths[name.Name] != "" {
				used[importPaths[name.Name]] = true
			}
		}
	}
	var standard, ours string
	for _, path := range slices.Sorted(maps.Keys(used)) {
		if line := fmt.Sprintf("%q\n", path); strings.Contains(path, ".") {
			ours += line
		} else {
			standard += line
		}
	}
	header := fmt.Sprintf("// Code generated by pktool gen go from %s. DO NOT EDIT.\n\n%s\n", comment(cmp.Or(options.Source, "a schema")), clause)
	if len(used) > 0 {
		header += "import (\n" + standard + "\n" + ours + ")\n\n"
	}
	return format.Source([]byte(header + g.out.String()))
}

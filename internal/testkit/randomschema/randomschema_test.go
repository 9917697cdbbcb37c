package randomschema

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/internal/gen"
	"github.com/pktool/pktool/internal/gen/gengo"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/types"
)

const seeds = 300

func load(t *testing.T, seed uint64, options Options) *schema.Schema {
	t.Helper()
	made := New(seed, options)
	s, err := schema.Parse("random.pks", made.Source, schema.Options{})
	if err != nil {
		t.Errorf("seed %d: %v", seed, err)
		return nil
	}
	for _, name := range made.Types {
		require.Equal(t, types.Struct, s.Named[name].Kind, "seed %d: %s", seed, name)
	}
	return s
}

// constants returns the names of a type's constants, by value, from a file of schema/types.
// So a new one is seen without being listed here.
func constants(t *testing.T, file, typeName string) (names []string) {
	parsed, err := parser.ParseFile(token.NewFileSet(), "../../../schema/types/"+file, nil, 0)
	require.NoError(t, err)
	for _, declaration := range parsed.Decls {
		block, ok := declaration.(*ast.GenDecl)
		if !ok || block.Tok != token.CONST {
			continue
		}
		first, ok := block.Specs[0].(*ast.ValueSpec).Type.(*ast.Ident)
		if ok && first.Name == typeName {
			for _, spec := range block.Specs {
				names = append(names, spec.(*ast.ValueSpec).Names[0].Name)
			}
		}
	}
	require.NotEmpty(t, names)
	return names
}

func TestEveryKindAppears(t *testing.T) {
	kinds, statements := constants(t, "type.go", "Kind"), constants(t, "field.go", "StmtKind")
	lengths, operations := constants(t, "type.go", "LengthKind"), constants(t, "expr.go", "Op")
	seen := map[string]bool{
		"Invalid": true, "Opaque": true, "JSON": true, // only values have these types
		"Item": true, "Any": true, "All": true, "Each": true, "Named": true, // only queries have these operations
		"Constants": true, // it is gone once a schema has loaded
	}
	note := func(expressions ...*types.Expr) {
		for _, e := range expressions {
			e.Walk(func(inner *types.Expr) bool {
				seen[operations[inner.Op]] = true
				if inner.Op == types.Function || inner.Op == types.Hash {
					seen[inner.Text] = true
				}
				return true
			})
		}
	}
	for seed := range uint64(seeds) {
		s := load(t, seed, Options{})
		if s == nil {
			continue
		}
		// A library would supply kinds that no form has, so only what the messages reach counts.
		reached := map[*types.Type]bool{}
		var visit func(*types.Type)
		visit = func(typ *types.Type) {
			if typ == nil || reached[typ] {
				return
			}
			reached[typ], seen[kinds[typ.Kind]], seen[lengths[typ.Length.Kind]] = true, true, true
			note(append(slices.Clip(typ.Args), typ.Length.Count)...)
			seen[typ.Algorithm] = true
			visit(typ.Elem)
			visit(typ.Layer)
			visit(typ.Length.Prefix)
			for _, f := range typ.Fields {
				visit(f.Type)
				note(f.Value, f.Write, f.From)
			}
			types.Walk(typ.Body, func(stmt *types.Stmt) {
				seen[statements[stmt.Kind]] = true
				note(stmt.Expr, stmt.Entry)
			})
		}
		for _, name := range New(seed, Options{}).Types {
			visit(s.Named[name])
		}
	}
	names := slices.Concat(kinds, statements, lengths, operations)
	names = slices.AppendSeq(names, maps.Keys(wire.Functions))
	names = slices.AppendSeq(names, maps.Keys(wire.Hashes))
	names = slices.AppendSeq(names, maps.Keys(wire.Compressions))
	for _, name := range names {
		if !seen[name] {
			t.Errorf("no schema has %s: give it a form in forms.go", name)
		}
	}
}

func TestForGoMostlyKeepsToWhatCanBeGenerated(t *testing.T) {
	var refusals []error
	for seed := range uint64(seeds / 10) {
		s := load(t, seed, Options{ForGo: true})
		if s != nil {
			if _, err := gengo.Generate(s, gen.Options{Package: "p"}); err != nil {
				refusals = append(refusals, err)
			}
		}
	}
	require.Less(t, len(refusals), seeds/10*2/5, "%v", refusals)
}

func TestASeedGivesOneSchema(t *testing.T) {
	for seed := range uint64(20) {
		require.Equal(t, New(seed, Options{}), New(seed, Options{}))
		require.NotEqual(t, New(seed, Options{}), New(seed+1, Options{}))
	}
}

func TestShrinkKeepsOnlyWhatFails(t *testing.T) {
	short := Shrink(New(1, Options{}).Source, func(source string) bool {
		s, err := schema.Parse("random.pks", source, schema.Options{})
		return err == nil && s.Named["BySize"] != nil
	})
	require.Equal(t, `enum Size u2 { none, one, two }
struct Header { big bool; count int(0, 4) }
union BySize Size { one u5; two Header }`, short)
}

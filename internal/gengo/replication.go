package gengo

import (
	"fmt"
	"hash/fnv"
	"io"
	"slices"
	"strings"

	"github.com/pktool/pktool/schema/types"
)

// This file is about tables and components.

type table struct {
	*types.Table
	name, keyType, valueType string
}

// entry is the code of a table and of a key in it.
type entry struct{ table, key string }

func keyType(t *types.Type) string {
	switch shape := t.Shape; shape.Class() {
	case types.BoolClass:
		return "bool"
	case types.TextClass:
		return "string"
	default:
		return wide(intTerm("", "", shape.Min, shape.Max))
	}
}

func (g *generator) table(t *types.Table) *table {
	if i := slices.IndexFunc(g.tables, func(known *table) bool { return known.Table == t }); i >= 0 {
		return g.tables[i]
	}
	if t.Scope != types.PerDirection {
		g.refuse("the table %s is shared between directions", t.Name)
	}
	if t.Copied {
		g.refuse("the table %s is copied by its first keys", t.Name)
	}
	names := namespace{}
	for _, other := range g.tables {
		names.claim(other.name)
	}
	made := &table{Table: t, name: names.claim(exported(t.Name)), valueType: g.goType(t.Value)}
	var keys []string
	for i, key := range t.Keys {
		keys = append(keys, fmt.Sprint("Key", i+1, " ", keyType(key)))
	}
	if made.keyType = "struct{" + strings.Join(keys, "; ") + "}"; len(keys) == 1 {
		made.keyType = keyType(t.Keys[0])
	}
	g.tables = append(g.tables, made)
	return made
}

// entry returns the table and the key of Table[…], and the ways in which the key can have no value.
func (s *scope) entry(e *types.Expr) (found entry, guards []guard) {
	t := s.table(e.Table)
	if len(e.Args) < len(t.Keys) {
		s.refuse("%s names only some of the table's keys", e.Source)
	}
	var keys []string
	for i, arg := range e.Args {
		key, goType := s.expr(arg), keyType(t.Keys[i])
		if !key.within(rangeOf(goType)) {
			s.refuse("the key %s may not fit in %s", arg.Source, t.Keys[i].Name)
		}
		keys, guards = append(keys, key.as(goType)), append(guards, key.guards...)
	}
	if len(keys) == 1 {
		return entry{"tables." + t.name, keys[0]}, guards
	}
	return entry{"tables." + t.name, t.keyType + "{" + strings.Join(keys, ", ") + "}"}, guards
}

// claimKeys claims the key of each store that can be known before a statement, so
// that a message which fails on the way there still makes the old entry unknown.
func (f *function) claimKeys(next *types.Stmt) {
	types.Walk(f.owner.Body, func(stmt *types.Stmt) {
		known := stmt.Kind == types.StoreStmt && stmt.Seq > next.Seq && !f.claimed[stmt.Seq] && !stmt.Entry.Uses(layoutOps...)
		stmt.Entry.Walk(func(e *types.Expr) bool {
			known = known && (e.Op != types.FieldRef || !slices.ContainsFunc(e.Fields, func(field *types.Field) bool { return field.Seq >= next.Seq }))
			return known
		})
		if known {
			f.claimed[stmt.Seq] = true
			e, guards := f.entry(stmt.Entry)
			absent, _ := absence(guards)
			f.when(not(absent), func() { f.line("%s.Claim(%s)", e.table, e.key) })
		}
	})
}

// changeTable writes a store or a delete.
func (f *function) changeTable(stmt *types.Stmt) {
	if stmt.Kind == types.CopyStmt {
		return // it has been refused
	}
	e, keyGuards := f.entry(stmt.Entry)
	if stmt.Kind == types.DeleteStmt {
		f.named("", "", func() { f.guarded(term{guards: keyGuards}) })
		f.line("%s.Delete(%s)", e.table, e.key)
		return
	}
	t, ref := stmt.Entry.Table.Value, f.reference(stmt.Expr)
	whole := ref.computed == nil && inMemory(ref.t) == inMemory(t) && !ref.clamp && !stmt.Expr.Uses(types.Lookup)
	var value term
	if value.guards = ref.guards; !whole {
		if class := t.Class(); class == types.NodeClass || class == types.FloatClass || t.Encoding != types.UTF8 {
			f.refuse("%s is stored, and is not a field of the table's own type", stmt.Expr.Source)
			return
		}
		if value = f.expr(stmt.Expr); !value.constant() {
			value.code = f.local("value", value.code)
		}
	}
	f.named("", "", func() { f.guarded(term{guards: slices.Concat(value.guards, keyGuards)}) })
	if !f.claimed[stmt.Seq] {
		f.line("%s.Claim(%s)", e.table, e.key)
	}
	stored := place("*" + f.local("stored", e.table+".Put("+e.key+")"))
	if whole {
		f.copy(t, stored, ref.place)
	} else {
		f.assign(site{t: t, place: stored}, value, stmt.Expr)
	}
}

func (g *generator) declareTables() {
	if g.tables == nil {
		return
	}
	g.printf("// Tables holds what the schema's tables remember. Each direction of each connection needs its own.\ntype Tables struct {")
	for _, t := range g.tables {
		g.printf("%s replicate.Table[%s, %s]", t.name, t.keyType, t.valueType)
	}
	g.printf("}\n\nfunc (t *Tables) settle(failed bool) {")
	for _, t := range g.tables {
		g.printf("t.%s.Settle(failed)", t.name)
	}
	g.printf("}\n")
}

func tagging(t *types.Type) string {
	if t.ByName {
		return "replicate.ByName"
	}
	return "replicate.ByNumber"
}

// registry declares the schema's components.
func (g *generator) registry() {
	g.printf("// RegisterComponents adds the schema's components to a registry, under their names and numbers.")
	g.printf("func RegisterComponents(registry *replicate.Registry) error {")
	for _, c := range g.schema.Components {
		if g.where = c.Name; !standsAlone(c.Type) {
			g.refuse("the component uses a baseline or a table")
			continue
		}
		info := fmt.Sprintf("replicate.ComponentInfo{Name: %q, Number: %d", c.Name, c.Number)
		if c.ByteSpan >= 0 {
			info += fmt.Sprintf(", ByteSpan: replicate.Some(%d)", c.ByteSpan)
		}
		call := fmt.Sprintf("RegisterVariantComponent[replicate.Variant](registry, %s})", info)
		if c.Type.Kind != types.Variant {
			call = fmt.Sprintf("RegisterComponent(registry, %s, Serializer: %q}, %s)", info, formHash(c.Type), g.codec(c.Type, false))
		}
		g.printf("if err := replicate.%s; err != nil {\nreturn err\n}", call)
	}
	g.printf("return nil\n}\n")
	if strings.Contains(g.out.String(), "components.") {
		g.printf("// components reads and writes the schema's entity packets.\nvar components replicate.Registry\n")
		g.printf("func init() {\nif err := RegisterComponents(&components); err != nil {\npanic(err)\n}\n}\n")
	}
}

// formHash names a type's wire form for a fingerprint: it changes when anything that the type is made of does.
func formHash(t *types.Type) string {
	hash, seen := fnv.New64a(), map[*types.Type]int{}
	var describe func(t *types.Type)
	describe = func(t *types.Type) {
		if t == nil || seen[t] != 0 {
			fmt.Fprint(hash, seen[t], ";")
			return
		}
		seen[t] = len(seen) + 1
		fmt.Fprintf(hash, "%q %d", t.Name, t.Order)
		for _, m := range t.Members {
			fmt.Fprintf(hash, "%q=%s", m.Name, m.Value)
		}
		describeExprs(hash, append(slices.Clip(t.Args), t.Length.Count)...)
		describe(t.Length.Prefix)
		if describe(t.Elem); t.Kind != types.Struct {
			for _, f := range t.Fields {
				describe(f.Type)
			}
		}
		types.Walk(t.Body, func(s *types.Stmt) {
			if describeExprs(hash, s.Expr); s.Field != nil && !s.Field.Local {
				fmt.Fprintf(hash, "%q", s.Field.Name)
				describeExprs(hash, s.Field.Value)
				describe(s.Field.Type)
			}
			for _, arm := range s.Arms {
				fmt.Fprint(hash, len(arm.Body), ";")
				describeExprs(hash, arm.Values...)
			}
		})
	}
	describe(t)
	return fmt.Sprintf("pks %016x", hash.Sum64())
}

func describeExprs(w io.Writer, exprs ...*types.Expr) {
	for _, e := range exprs {
		e.Walk(func(x *types.Expr) bool {
			fmt.Fprintf(w, "%q %s %v %q", strings.Join(strings.Fields(x.Source), ""), x.Int, x.Float, x.Text)
			return true
		})
	}
}

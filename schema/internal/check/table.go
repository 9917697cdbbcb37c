package check

import (
	"fmt"
	"slices"

	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// unbound returns the argument of a type whose values are only kept, and never read from the wire. It is absent.
func unbound() *types.Expr { return &types.Expr{Op: types.Absent, Slot: -1, Source: "_"} }

func isUnbound(e *types.Expr) bool { return e.Op == types.Absent && e.Slot < 0 }

// tableValue resolves the type of a table's entries, which may leave out its arguments.
func (c *Checker) tableValue(s *scope, written *syntax.Type) *types.Type {
	d := c.typeDecl(s, written.Name)
	_, isParameter := s.typeArgs[written.Name]
	if isParameter || d == nil || len(written.Args) > 0 {
		return c.typ(s, written)
	}
	var args []*types.Expr
	for range d.Params {
		args = append(args, unbound())
	}
	return c.instantiate(s, d, c.typeArguments(s, written), args, written.Span)
}

// read checks Table[keys] as a value. A type without its arguments reads nothing, so it may be that of the table's own entries.
func (c *Checker) read(s *scope, w *syntax.Expr) *types.Expr {
	for _, value := range s.values {
		if isUnbound(value) {
			return unbound()
		}
	}
	return c.entry(s, w, false)
}

func (c *Checker) storeStmt(s *scope, w *syntax.Stmt, stmt *types.Stmt) {
	if w.Target.Path() == "$world" {
		c.storeWorld(s, w, stmt)
		return
	}
	copies := w.Value.Kind == syntax.Empty || c.namesFirstKeys(s, w.Value)
	stmt.Kind, stmt.Entry, stmt.Expr = types.StoreStmt, c.entry(s, w.Target, copies), invalid
	switch {
	case stmt.Entry == invalid:
	case !copies:
		stmt.Expr = c.valueOf(s, w.Value, stmt.Entry.Table.Value)
		c.open(stmt.Expr)
	case w.Value.Kind == syntax.Empty:
		stmt.Kind, stmt.Expr = types.CopyStmt, nil
		c.copied(s, w.Target.Span, stmt.Entry)
	default:
		stmt.Kind, stmt.Expr = types.CopyStmt, c.entry(s, w.Value, true)
		if c.copied(s, w.Target.Span, stmt.Entry) && c.copied(s, w.Value.Span, stmt.Expr) && !c.alike(stmt.Entry, stmt.Expr) {
			c.fail(s, w.Value.Span, fmt.Sprintf("%s has other keys or another type than %s", stmt.Expr.Source, stmt.Entry.Source))
		}
	}
}

// namesFirstKeys reports whether w is a table with fewer keys than it takes.
func (c *Checker) namesFirstKeys(s *scope, w *syntax.Expr) bool {
	name, keys := w, 0
	if w.Kind == syntax.Index {
		name, keys = w.X, len(w.Args)
	}
	d := c.declared(s, name)
	return d != nil && d.Keyword == "table" && keys < len(d.Keys)
}

// copied notes that a table is used by its first keys, and reports whether it may be.
func (c *Checker) copied(s *scope, at syntax.Span, e *types.Expr) bool {
	if e == invalid {
		return false
	}
	table := e.Table
	switch {
	case len(e.Args) == len(table.Keys):
		c.fail(s, at, e.Source+" is one entry: leave out its last key to name all the entries under the first ones")
	case table.Copied && table.FirstKeys != len(e.Args):
		c.fail(s, at, fmt.Sprintf("elsewhere %s is copied by %s; a table is always copied by the same keys",
			table.Name, terminal.Plural(table.FirstKeys, "key")))
	default:
		table.Copied, table.FirstKeys = true, len(e.Args)
		return true
	}
	return false
}

// alike reports whether the entries under two tables' first keys can stand for each other.
func (c *Checker) alike(a, b *types.Expr) bool {
	fit := func(x, y *types.Type) bool { return fits(c.shape(x), c.shape(y)) }
	return fit(a.Table.Value, b.Table.Value) && slices.EqualFunc(a.Table.Keys[len(a.Args):], b.Table.Keys[len(b.Args):], fit)
}

func (c *Checker) storeWorld(s *scope, w *syntax.Stmt, stmt *types.Stmt) {
	source := c.entry(s, w.Value, true)
	stmt.Field = c.hiddenLet("$world", stmt, source)
	stmt.Field.World, stmt.Field.Type = true, types.NullType
	if !c.copied(s, w.Value.Span, source) {
		return
	}
	c.later = append(c.later, func() {
		value := source.Table.Value
		if !slices.ContainsFunc(wire.Reach(value), func(t *types.Type) bool { return t.Key != nil }) {
			c.fail(s, w.Value.Span, "the entries of "+source.Table.Name+" are no entities: give "+value.Name+" a @key, which may be a let")
		}
	})
}

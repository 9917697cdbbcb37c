package check

import (
	"slices"

	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// storeStmt checks `store`: of one entry, of all the entries under some first keys, or of $world.
func (c *Checker) storeStmt(s *scope, w *syntax.Stmt, stmt *types.Stmt) {
	if w.Target.Path() == "$world" {
		c.storeWorld(s, w, stmt)
		return
	}
	copies := w.Value.Kind == syntax.Empty || c.namesFirstKeys(s, w.Value)
	stmt.Kind = types.StoreStmt
	stmt.Entry = c.tableEntry(s, w.Target, copies)
	stmt.Expr = invalid
	switch {
	case stmt.Entry == invalid:
	case !copies:
		stmt.Expr = c.valueOf(s, w.Value, stmt.Entry.Table.Value)
		c.markOpened(stmt.Expr)
	case w.Value.Kind == syntax.Empty:
		stmt.Kind, stmt.Expr = types.CopyStmt, nil
		c.markCopied(s, w.Target.Span, stmt.Entry)
	default:
		stmt.Kind = types.CopyStmt
		stmt.Expr = c.tableEntry(s, w.Value, true)
		if !c.markCopied(s, w.Target.Span, stmt.Entry) {
			return
		}
		if !c.markCopied(s, w.Value.Span, stmt.Expr) {
			return
		}
		if !c.sameEntries(stmt.Entry, stmt.Expr) {
			c.failf(s, w.Value.Span, "%s has other keys or another type than %s", stmt.Expr.Source, stmt.Entry.Source)
		}
	}
}

func (c *Checker) deleteStmt(s *scope, w *syntax.Stmt, stmt *types.Stmt) {
	target := w.Target
	if target.Kind == syntax.Index && target.X.Path() == "$world" && len(target.Args) == 1 {
		stmt.Field = c.hiddenLet("$despawn", stmt, c.expr(s, target.Args[0], nil))
		stmt.Field.Despawn = true
		return
	}
	stmt.Kind = types.DeleteStmt
	stmt.Entry = c.tableEntry(s, w.Target, true)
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

// markCopied notes that a table is used by its first keys, and reports whether it may be.
func (c *Checker) markCopied(s *scope, at syntax.Span, e *types.Expr) bool {
	if e == invalid {
		return false
	}
	table := e.Table
	switch {
	case len(e.Args) == len(table.Keys):
		c.fail(s, at, e.Source+" is one entry: leave out its last key to name all the entries under the first ones")
	case table.Copied && table.FirstKeys != len(e.Args):
		c.failf(s, at, "elsewhere %s is copied by %s; a table is always copied by the same keys",
			table.Name, terminal.Plural(table.FirstKeys, "key"))
	default:
		table.Copied, table.FirstKeys = true, len(e.Args)
		return true
	}
	return false
}

// sameEntries reports whether the entries under two tables' first keys can stand for each other.
func (c *Checker) sameEntries(a, b *types.Expr) bool {
	fit := func(x, y *types.Type) bool { return fits(c.shape(x), c.shape(y)) }
	return fit(a.Table.Value, b.Table.Value) && slices.EqualFunc(a.Table.Keys[len(a.Args):], b.Table.Keys[len(b.Args):], fit)
}

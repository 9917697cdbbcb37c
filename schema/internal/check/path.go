package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// declared returns the declaration that a plain or qualified name means, unless a value hides it.
func (c *Checker) declared(s *scope, w *syntax.Expr) *decl {
	path := w.Path()
	if w.Kind == syntax.TypeExpr {
		path = w.Type.Name
	}
	first, _, _ := strings.Cut(path, ".")
	if path == "" || s.hasValue(first) || s.query != nil && slices.Contains(c.subjectNames(s), first) {
		return nil
	}
	return c.lookup(s, path)
}

func (c *Checker) selection(s *scope, w *syntax.Expr) *types.Expr {
	if d := c.declared(s, w); d != nil && d.Keyword == "const" {
		return clone(c.constant(d))
	} else if d != nil && d.Keyword == "table" {
		return c.read(s, w)
	}
	d := c.declared(s, w.X)
	if d != nil && slices.Contains(typeKeywords, d.Keyword) {
		t := c.shape(c.typ(s, w.X.AsType()))
		e := c.member(t, w.Text)
		if e != nil {
			return e
		}
		return c.failExpr(s, w.Span, d.name+" has no member "+w.Text+cmp.Or(spelling.Suggest(w.Text, memberNames(t)), c.whereIs(s, w.Text)))
	}
	name := w.X.Path()
	if s.file.imports[name] != nil && !s.hasValue(name) && s.query == nil {
		return c.failExpr(s, w.Span, "unknown constant "+w.Path()+spelling.Suggest(w.Path(), c.names(s, "const", "table")))
	}
	if e := c.metaPart(s, w); e != nil {
		return e
	}
	x := c.expr(s, w.X, nil)
	if x.Op == types.Absent {
		return clone(x)
	}
	x = c.throughLists(s, x)
	if s.query != nil && items(x) != nil {
		x = c.cross(s, x) // a list in only some branches
	}
	if x.Op == types.Meta && x.Text == "$previous" && s.body != nil {
		e := c.previousField(s, x, w)
		if e != nil {
			return e
		}
	}
	if e := c.selectField(x, w.Text); e != nil {
		return e
	}
	t := hintOf(x)
	if t != nil && t.Kind == types.Enum && t.Declaration == w.X.Path() { // a field that is named after its type
		e := c.member(t, w.Text)
		if e != nil {
			return e
		}
	}
	at := syntax.Span{Start: max(w.Start, w.End-len(w.Text))}
	if s.body != nil && s.body.named[w.Text] && slices.Contains(x.Types, s.body.owner) {
		return c.failExpr(s, at, fmt.Sprintf("%s has the type %s, whose field %s is not declared yet: pass it as a parameter, as in `struct %[2]s(old)`", x.Source, s.body.owner.Name, w.Text))
	}
	return c.failExpr(s, at, x.Source+" has no field "+w.Text+cmp.Or(spelling.Suggest(w.Text, c.fieldsIn(x)), c.whereIs(s, w.Text)))
}

// selectField returns x.name, or nil if no shape of x has that field.
func (c *Checker) selectField(x *types.Expr, name string) *types.Expr {
	var fields []*types.Field
	for _, t := range x.Types {
		c.force(t)
		c.spend(len(t.Fields) / 2)
		for _, f := range t.Fields {
			if f.Name == name && !f.Local {
				fields = append(fields, f)
			}
		}
	}
	if fields == nil {
		return nil
	}
	c.open(x)
	return c.ofFields(&types.Expr{Op: types.Select, X: x, Text: fields[0].Name}, fields)
}

func (c *Checker) fieldsIn(x *types.Expr) (names []string) {
	for _, t := range x.Types {
		c.force(t)
		for _, f := range t.Fields {
			if f.Name != "" {
				names = append(names, f.Name)
			}
		}
	}
	return names
}

// items returns the item fields of the lists that x may be.
func items(x *types.Expr) (fields []*types.Field) {
	for _, t := range x.Types {
		if t.Kind == types.List {
			fields = append(fields, t.Fields[0])
		}
	}
	return fields
}

func (c *Checker) index(s *scope, w *syntax.Expr) *types.Expr {
	if w.Kind == syntax.TypeExpr {
		return c.read(s, w)
	}
	d := c.declared(s, w.X)
	if d != nil && d.Keyword == "table" && len(d.Keys) > 0 {
		return c.read(s, w)
	}
	x := c.exprOrList(s, w.X, nil)
	if x.Op == types.Absent {
		return clone(x)
	}
	if len(w.Args) == 1 && (x.Op == types.Constants || x.Class == types.TextClass) {
		return c.element(s, w, x)
	}
	if items(x) != nil && len(w.Args) == 0 && s.query != nil {
		return c.cross(s, x) // entities[].x, as stats writes it
	}
	if items(x) == nil || len(w.Args) != 1 {
		return c.failExpr(s, w.Span, "only a list, bytes or text take an index, and they take one")
	}
	c.open(x)
	e := c.ofFields(&types.Expr{Op: types.Index, X: x}, items(x))
	if e == invalid {
		return e
	}
	if len(e.Types) == 1 {
		c.force(e.Types[0])
	}
	// A query counts places, as the paths in errors and trees do.
	if len(e.Types) == 1 && e.Types[0].Key != nil && s.query == nil {
		e.Text, e.Y = e.Types[0].Key.Name, c.valueOf(s, w.Args[0], e.Types[0].Key.Type)
		e.Types[0].Key.Read = true
	} else {
		e.Y = c.typed(s, w.Args[0], types.IntClass)
	}
	return e
}

// entry checks Table[keys]. A partial one may leave out the last keys.
func (c *Checker) entry(s *scope, w *syntax.Expr, partial bool) *types.Expr {
	name, keys := w, []*syntax.Expr(nil)
	if w.Kind == syntax.Index {
		name, keys = w.X, w.Args
	}
	d := c.declared(s, name)
	if d == nil || d.Keyword != "table" {
		return c.failExpr(s, name.Span, "unknown table "+s.source.Slice(name.Span)+spelling.Suggest(name.Path(), c.names(s, "table")))
	}
	if s.query != nil {
		return c.failExpr(s, name.Span, "a query cannot read a table; show the entry with a let in the schema")
	}
	table := c.table(s, d, c.typeArguments(s, name.AsType()), name.Span)
	if table == nil || table.Value == types.InvalidType {
		return invalid
	}
	if len(keys) > len(table.Keys) || len(keys) < len(table.Keys) && !partial {
		return c.failExpr(s, w.Span, fmt.Sprintf("%s takes %s, not %d", table.Name, terminal.Plural(len(table.Keys), "key"), len(keys)))
	}
	e := c.ofFields(&types.Expr{Op: types.Lookup, Table: table, Source: s.source.Slice(w.Span)}, []*types.Field{{Type: table.Value}})
	for i, key := range keys {
		e.Args = append(e.Args, c.valueOf(s, key, table.Keys[i]))
		if e.Args[i] == invalid {
			return invalid
		}
	}
	return e
}

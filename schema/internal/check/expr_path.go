package check

import (
	"cmp"
	"slices"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// selection checks a.b: a qualified constant or table, a member of a type, or a field of a value.
func (c *Checker) selection(s *scope, w *syntax.Expr) *types.Expr {
	d := c.declared(s, w)
	if d != nil && d.Keyword == "const" {
		return clone(c.constant(d))
	}
	if d != nil && d.Keyword == "table" {
		return c.tableRead(s, w)
	}
	owner := c.declared(s, w.X)
	if owner != nil && slices.Contains(typeKeywords, owner.Keyword) {
		t := c.shape(c.typ(s, w.X.AsType()))
		e := c.member(t, w.Text)
		if e != nil {
			return e
		}
		suggestion := cmp.Or(spelling.Suggest(w.Text, memberNames(t)), c.suggestInQuery(s, w.Text))
		return c.failExpr(s, w.Span, owner.name+" has no member "+w.Text+suggestion)
	}
	name := w.X.Path()
	if s.file.imports[name] != nil && !s.hasValue(name) && s.query == nil {
		return c.failExpr(s, w.Span, "unknown constant "+w.Path()+spelling.Suggest(w.Path(), c.names(s, "const", "table")))
	}
	meta := c.metaPart(s, w)
	if meta != nil {
		return meta
	}
	return c.fieldSelection(s, w)
}

// fieldSelection checks x.name where x is a value.
func (c *Checker) fieldSelection(s *scope, w *syntax.Expr) *types.Expr {
	x := c.expr(s, w.X, nil)
	if x.Op == types.Absent {
		return clone(x)
	}
	x = c.throughLists(s, x)
	if s.query != nil && itemFields(x) != nil {
		x = c.loopOver(s, x) // a list in only some branches
	}
	if x.Op == types.Meta && x.Text == "$previous" && s.body != nil {
		e := c.previousField(s, x, w)
		if e != nil {
			return e
		}
	}
	field := c.selectField(x, w.Text)
	if field != nil {
		return field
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
		return c.failExprf(s, at, "%s has the type %s, whose field %s is not declared yet: "+
			"pass it as a parameter, as in `struct %[2]s(old)`", x.Source, s.body.owner.Name, w.Text)
	}
	suggestion := cmp.Or(spelling.Suggest(w.Text, c.fieldsIn(x)), c.suggestInQuery(s, w.Text))
	return c.failExpr(s, at, x.Source+" has no field "+w.Text+suggestion)
}

// selectField returns x.name, or nil if no shape of x has that field.
func (c *Checker) selectField(x *types.Expr, name string) *types.Expr {
	var fields []*types.Field
	for _, t := range x.Types {
		c.checkBodyNow(t)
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
	c.markOpened(x)
	return c.ofFields(&types.Expr{Op: types.Select, X: x, Text: fields[0].Name}, fields)
}

func (c *Checker) fieldsIn(x *types.Expr) (names []string) {
	for _, t := range x.Types {
		c.checkBodyNow(t)
		for _, f := range t.Fields {
			if f.Name != "" {
				names = append(names, f.Name)
			}
		}
	}
	return names
}

// itemFields returns the item fields of the lists that x may be.
func itemFields(x *types.Expr) (fields []*types.Field) {
	for _, t := range x.Types {
		if t.Kind == types.List {
			fields = append(fields, t.Fields[0])
		}
	}
	return fields
}

// index checks x[i]: a table's entry, or an item of a list or of text.
func (c *Checker) index(s *scope, w *syntax.Expr) *types.Expr {
	if w.Kind == syntax.TypeExpr {
		return c.tableRead(s, w)
	}
	d := c.declared(s, w.X)
	if d != nil && d.Keyword == "table" && len(d.Keys) > 0 {
		return c.tableRead(s, w)
	}
	x := c.exprOrList(s, w.X, nil)
	if x.Op == types.Absent {
		return clone(x)
	}
	if len(w.Args) == 1 && (x.Op == types.Constants || x.Class == types.TextClass) {
		return c.element(s, w, x)
	}
	if itemFields(x) != nil && len(w.Args) == 0 && s.query != nil {
		return c.loopOver(s, x) // entities[].x, as stats writes it
	}
	if itemFields(x) == nil || len(w.Args) != 1 {
		return c.failExpr(s, w.Span, "only a list, bytes or text take an index, and they take one")
	}
	c.markOpened(x)
	e := c.ofFields(&types.Expr{Op: types.Index, X: x}, itemFields(x))
	if e == invalid {
		return e
	}
	if len(e.Types) == 1 {
		c.checkBodyNow(e.Types[0])
	}
	// A query counts places, as the paths in errors and trees do.
	if len(e.Types) == 1 && e.Types[0].Key != nil && s.query == nil {
		e.Text = e.Types[0].Key.Name
		e.Y = c.valueOf(s, w.Args[0], e.Types[0].Key.Type)
		e.Types[0].Key.Read = true
	} else {
		e.Y = c.exprOfClass(s, w.Args[0], types.IntClass)
	}
	return e
}

// tableEntry checks Table[keys]. A partial one may leave out the last keys.
func (c *Checker) tableEntry(s *scope, w *syntax.Expr, partial bool) *types.Expr {
	name := w
	var keys []*syntax.Expr
	if w.Kind == syntax.Index {
		name, keys = w.X, w.Args
	}
	d := c.declared(s, name)
	if d == nil || d.Keyword != "table" {
		suggestion := spelling.Suggest(name.Path(), c.names(s, "table"))
		return c.failExpr(s, name.Span, "unknown table "+s.source.Slice(name.Span)+suggestion)
	}
	if s.query != nil {
		return c.failExpr(s, name.Span, "a query cannot read a table; show the entry with a let in the schema")
	}
	table := c.table(s, d, c.typeArguments(s, name.AsType()), name.Span)
	if table == nil || table.Value == types.InvalidType {
		return invalid
	}
	if len(keys) > len(table.Keys) || len(keys) < len(table.Keys) && !partial {
		return c.failExprf(s, w.Span, "%s takes %s, not %d", table.Name, terminal.Plural(len(table.Keys), "key"), len(keys))
	}
	lookup := &types.Expr{Op: types.Lookup, Table: table, Source: s.source.Slice(w.Span)}
	e := c.ofFields(lookup, []*types.Field{{Type: table.Value}})
	for i, key := range keys {
		e.Args = append(e.Args, c.valueOf(s, key, table.Keys[i]))
		if e.Args[i] == invalid {
			return invalid
		}
	}
	return e
}

// previousField returns $previous.name, or nil. The field may be one that the struct declares further on.
func (c *Checker) previousField(s *scope, previous *types.Expr, w *syntax.Expr) *types.Expr {
	b := s.body
	e := c.selectField(previous, w.Text)
	if e == nil {
		var later []*types.Field
		for _, stmt := range statementsNamed(b.written, w.Text) {
			t := stmt.Type
			switch {
			case t == nil:
				return c.failExprf(s, w.Span, "$previous reads the let %s, so it needs a type, as in `let %[1]s i32 = …`", w.Text)
			case stmt.Kind == syntax.LetStmt || t.Args == nil && t.TypeArgs == nil && t.Item == nil:
				later = append(later, &types.Field{Name: w.Text, Type: c.typ(s, t)})
			}
		}
		if later == nil {
			return nil
		}
		e = c.ofFields(&types.Expr{Op: types.Select, X: previous, Text: w.Text}, later)
	}
	if e != invalid && w.Text == b.inline {
		e.Owner = b.owner
	}
	return e
}

func statementsNamed(stmts []*syntax.Stmt, name string) (found []*syntax.Stmt) {
	for _, stmt := range stmts {
		if stmt.Name.Text == name {
			found = append(found, stmt)
		}
		for _, arm := range stmt.Arms {
			found = slices.Concat(found, statementsNamed(arm.Body, name))
		}
	}
	return found
}

// tableRead checks Table[keys] as a value.
// A type without its arguments reads nothing, so it may be that of the table's own entries.
func (c *Checker) tableRead(s *scope, w *syntax.Expr) *types.Expr {
	for _, value := range s.values {
		if isUnbound(value) {
			return unbound()
		}
	}
	return c.tableEntry(s, w, false)
}

package check

import (
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

var tableScopes = map[string]types.Scope{"connection": types.PerConnection, "capture": types.PerCapture}

// table returns the instance of a table for some type arguments, or nil after an error.
func (c *Checker) table(from *scope, d *decl, typeArgs []typeArg, at syntax.Span) *types.Table {
	if len(d.Params) > 0 {
		c.fail(d.file.scope(), d.Span, "a table takes keys in [brackets], not value parameters")
		return nil
	}
	if !c.hasArity(from, d, typeArgs, nil, at) {
		return nil
	}
	name, key := c.formatTypeArgs(typeArgs)
	if d.tables[key] != nil {
		return d.tables[key]
	}
	s := declScope(from, d, typeArgs, nil)
	table := &types.Table{ID: c.tables, Name: d.name + name, Value: types.InvalidType}
	c.tables++
	d.tables[key] = table
	for attribute := range c.attributes(s, d.Attributes, "connection", "capture") {
		table.Scope = max(table.Scope, tableScopes[attribute])
	}
	for _, written := range d.Keys {
		t := c.typ(s, written)
		shape := c.shape(t)
		if t.Kind != types.Invalid && (shape == nil || shape.Class() == types.NodeClass || shape.Class() == types.FloatClass) {
			t = c.failType(s, written.Span, "a table's key is an integer, an enum, a bool or text, and "+t.Name+" is not")
		}
		table.Keys = append(table.Keys, t)
	}
	table.Value = c.tableValue(s, d.Type)
	return table
}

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

// unbound returns the argument of a type whose values are only kept, and never read from the wire. It is absent.
func unbound() *types.Expr { return &types.Expr{Op: types.Absent, Slot: -1, Source: "_"} }

func isUnbound(e *types.Expr) bool { return e.Op == types.Absent && e.Slot < 0 }

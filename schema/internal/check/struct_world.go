package check

import (
	"slices"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// edits are the operations of an edit statement, with the numbers of operands that each takes.
var edits = map[string]struct {
	edit     types.Edit
	operands []int
	indexed  bool
}{
	"unknown": {types.EditUnknown, []int{0}, false},
	"clear":   {types.EditClear, []int{0}, false},
	"append":  {types.EditAppend, []int{1}, false},
	"insert":  {types.EditInsert, []int{2}, true},
	"set":     {types.EditSet, []int{2}, true},
	"remove":  {types.EditRemove, []int{1}, true},
	"put":     {types.EditPut, []int{1, 2}, false},
	"drop":    {types.EditDrop, []int{1}, false},
}

// editStmt checks an edit statement, which becomes a hidden let for each operand, or one if it has none.
func (c *Checker) editStmt(s *scope, w *syntax.Stmt) (stmts []*types.Stmt) {
	name := w.Value.Path()
	var operands []*syntax.Expr
	if w.Value.Kind == syntax.Call {
		name, operands = w.Value.X.Path(), w.Value.Args
	}
	form, known := edits[name]
	if !known || !slices.Contains(form.operands, len(operands)) {
		c.fail(s, w.Value.Span,
			"an edit is clear, append(v), insert(i, v), set(i, v), remove(i), put(k, v), put(k), drop(k) or unknown")
		return nil
	}
	var values []*types.Expr
	if len(operands) == 0 {
		values = append(values, marker(name))
	}
	for i, operand := range operands {
		value := c.expr(s, operand, nil)
		if i == 0 && form.indexed {
			value = c.coerce(s, operand.Span, value, types.IntClass)
		}
		c.markOpened(value)
		values = append(values, value)
	}
	for _, value := range values {
		stmt := s.body.newStmt(types.FieldStmt, w.Span)
		stmt.Field = c.hiddenLet("$"+name, stmt, value)
		stmt.Field.Edit = types.EditOperand
		stmts = append(stmts, stmt)
	}
	stmts[len(stmts)-1].Field.Edit = form.edit
	return stmts
}

// markForWorld gives a field the @collection or @transient that it has itself, or that a struct which it stands for has.
func (c *Checker) markForWorld(f *types.Field, attributes map[string]*syntax.Attribute) {
	f.Collection, f.Transient = attributes["collection"] != nil, attributes["transient"] != nil
	c.later = append(c.later, func() {
		queue := []*types.Type{f.Type}
		for next := 0; next < min(len(queue), maxChain); next++ { //nolint:intrange // the queue grows
			t := queue[next]
			f.Collection = f.Collection || t.Collection
			f.Transient = f.Transient || t.Transient
			if t.Elem != nil {
				queue = append(queue, t.Elem)
			}
			for _, inner := range t.Fields {
				if t.Inline >= 0 && inner.Slot == t.Inline && !slices.Contains(queue, inner.Type) {
					queue = append(queue, inner.Type)
				}
			}
		}
	})
}

// storeWorld checks `store $world = Table[keys]`.
func (c *Checker) storeWorld(s *scope, w *syntax.Stmt, stmt *types.Stmt) {
	source := c.tableEntry(s, w.Value, true)
	stmt.Field = c.hiddenLet("$world", stmt, source)
	stmt.Field.World, stmt.Field.Type = true, types.NullType
	if !c.markCopied(s, w.Value.Span, source) {
		return
	}
	c.later = append(c.later, func() {
		value := source.Table.Value
		if !slices.ContainsFunc(wire.Reach(value), func(t *types.Type) bool { return t.Key != nil }) {
			c.failf(s, w.Value.Span, "the entries of %s are no entities: give %s a @key, which may be a let",
				source.Table.Name, value.Name)
		}
	})
}

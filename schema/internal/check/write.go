package check

import (
	"fmt"
	"slices"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// write checks the expression of a @write. The later fields that it names are read from the encoder's input.
func (c *Checker) write(s *scope, d derived) {
	f := d.stmt.Field
	s.body.current, s.body.writing = d.stmt, true
	f.Write = c.valueOf(s, d.written, f.Type)
	s.body.current, s.body.writing = nil, false
	if f.Write == invalid {
		return
	}
	c.needInRange(s, d.written.Span, f.Write, f)
	c.open(f.Write)
	f.Write.Walk(func(x *types.Expr) bool {
		if x.Op == types.Size || x.Op == types.Bits || x.Op == types.Offset || x.Op == types.Hash {
			c.fail(s, d.written.Span, fmt.Sprintf("@write cannot use %s, which depends on the bits: write `%s %s = …` instead", x.Source, f.Name, f.Type.Name))
			f.Write = invalid
		}
		return f.Write != invalid
	})
	// Which fields are hidden is known only once every struct is complete.
	c.later = append(c.later, func() {
		f.Write.Walk(func(x *types.Expr) bool {
			x.Bitwise = x.Op.Compares() && x.X.Class == types.FloatClass
			message := unwritable(x, f)
			if message != "" {
				c.fail(s, d.written.Span, message)
			}
			return true
		})
	})
}

// unwritable says why the @write of a field cannot have an operand, or returns "". It marks the lets that the operand reads from the input.
func unwritable(x *types.Expr, written *types.Field) string {
	if x.Op != types.FieldRef && x.Op != types.Select || !wire.BaseOf(x).FromInput {
		return ""
	}
	for _, f := range x.Fields {
		switch {
		case x.Op == types.FieldRef && f.Seq < written.Seq: // of another branch
		case f.Role != types.Visible:
			return fmt.Sprintf("@write cannot use %s, which is hidden and not yet written, so no input gives it", f.Name)
		case f.Let && !f.Typed:
			return fmt.Sprintf("@write reads the let %s from the input, so it needs a type, as in `let %[1]s i32 = …`", f.Name)
		default:
			f.Written = f.Written || f.Let
		}
	}
	return ""
}

// needInRange refuses a constant that a field's integer type does not hold.
func (c *Checker) needInRange(s *scope, at syntax.Span, value *types.Expr, f *types.Field) {
	shape := c.shape(f.Type)
	if value.Op == types.Const && value.Class == types.IntClass && shape != nil && !f.Clamp && !value.Int.Within(shape.Min, shape.Max) {
		c.fail(s, at, fmt.Sprintf("%s is outside %s", value.Int, shape.Name))
	}
}

func (c *Checker) let(s *scope, w *syntax.Stmt, stmt *types.Stmt) {
	f := &types.Field{Let: true, Typed: w.Type != nil}
	if f.Typed {
		f.Type = c.typ(s, w.Type)
		f.Value = c.valueOf(s, w.Value, f.Type)
		c.needInRange(s, w.Value.Span, f.Value, f)
		c.later = append(c.later, func() {
			if f.Type.Shape == nil || f.Type.Has(types.Dynamic) {
				c.fail(s, w.Type.Span, "the type of a let has one form, and constant arguments")
			}
		})
	} else {
		f.Value = c.expr(s, w.Value, nil)
		f.Type = resultType(f.Value)
	}
	c.open(f.Value)
	attributes := c.attributes(s, w.Attributes, "key", "echo", "transient")
	echo := attributes["echo"]
	if echo != nil {
		c.echo(s, f, echo)
	}
	c.declare(s, w.Name, stmt, f)
	c.markForWorld(f, attributes)
	c.key(s, f, attributes["key"])
	c.later = append(c.later, func() { c.checkAttributes(s, w, f, attributes) })
}

// hiddenLet returns the field of a statement that leaves a value in the message, for a consumer to find.
func (c *Checker) hiddenLet(name string, stmt *types.Stmt, value *types.Expr) *types.Field {
	return c.newField(&types.Field{Name: name, Role: types.Hidden, Slot: -1, Seq: stmt.Seq, Let: true, Value: value, Type: resultType(value)})
}

// previousField returns $previous.name for a field that selectField cannot find in the struct so far, or nil.
func (c *Checker) previousField(s *scope, previous *types.Expr, w *syntax.Expr) *types.Expr {
	b := s.body
	e := c.selectField(previous, w.Text)
	if e == nil {
		var later []*types.Field
		for _, stmt := range statementsNamed(b.written, w.Text) {
			t := stmt.Type
			switch {
			case t == nil:
				return c.failExpr(s, w.Span, fmt.Sprintf("$previous reads the let %s, so it needs a type, as in `let %[1]s i32 = …`", w.Text))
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

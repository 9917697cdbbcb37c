package check

import (
	"fmt"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// pendingExpr is the expression of a derived field or of a @write.
// It may name later fields, so it is checked once they are declared.
type pendingExpr struct {
	stmt    *types.Stmt
	written *syntax.Expr
}

// checkPending checks each pending expression whose names have all been declared by now.
func (c *Checker) checkPending(s *scope) {
	b := s.body
	c.spend(16 * min(len(b.pending), maxChain))
	if len(b.pending) > maxChain {
		return // too many to scan after every statement: they wait for the end of the struct
	}
	stillPending := b.pending[:0]
	for _, waiting := range b.pending {
		if b.looksAhead(s, waiting.written) {
			stillPending = append(stillPending, waiting)
		} else {
			c.checkDerived(s, waiting)
		}
	}
	b.pending = stillPending
}

// looksAhead reports whether an expression names a field that has not been declared yet.
func (b *body) looksAhead(s *scope, written *syntax.Expr) (ahead bool) {
	callees := map[*syntax.Expr]bool{}
	written.Walk(func(e *syntax.Expr) {
		callees[e.X] = e.Kind == syntax.Call
		if e.Kind == syntax.Ident && !callees[e] && b.named[e.Text] && !s.hasValue(e.Text) {
			ahead = true
		}
	})
	return ahead
}

// checkDerived checks the expression of a constant or derived field, or of a @write.
func (c *Checker) checkDerived(s *scope, d pendingExpr) {
	if d.stmt.Field.Write != nil {
		c.write(s, d)
		return
	}
	s.body.current = d.stmt
	d.stmt.Field.Value = c.valueOf(s, d.written, d.stmt.Field.Type)
	s.body.current = nil
	value := d.stmt.Field.Value
	if value != invalid && value.Class == types.NodeClass {
		c.fail(s, d.written.Span, "only a number, a bool or text can be derived, and "+d.stmt.Field.Type.Name+" is none of those")
	}
	c.needInRange(s, d.written.Span, value, d.stmt.Field)
	value.Walk(func(x *types.Expr) bool {
		if len(x.Types) > 1 && wire.BaseOf(x).FromInput {
			c.markOpened(x) // an encoder reads it again as it was written, once a branch has chosen among its types
		}
		return true
	})
}

// write checks the expression of a @write. The later fields that it names are read from the encoder's input.
func (c *Checker) write(s *scope, d pendingExpr) {
	f := d.stmt.Field
	s.body.current, s.body.writing = d.stmt, true
	f.Write = c.valueOf(s, d.written, f.Type)
	s.body.current, s.body.writing = nil, false
	if f.Write == invalid {
		return
	}
	c.needInRange(s, d.written.Span, f.Write, f)
	c.markOpened(f.Write)
	f.Write.Walk(func(x *types.Expr) bool {
		if x.Op == types.Size || x.Op == types.Bits || x.Op == types.Offset || x.Op == types.Hash {
			c.failf(s, d.written.Span, "@write cannot use %s, which depends on the bits: write `%s %s = …` instead",
				x.Source, f.Name, f.Type.Name)
			f.Write = invalid
		}
		return f.Write != invalid
	})
	// Which fields are hidden is known only once every struct is complete.
	c.later = append(c.later, func() {
		f.Write.Walk(func(x *types.Expr) bool {
			x.Bitwise = x.Op.Compares() && x.X.Class == types.FloatClass
			message := writeFault(x, f)
			if message != "" {
				c.fail(s, d.written.Span, message)
			}
			return true
		})
	})
}

// writeFault says why the @write of a field cannot have an operand, or returns "".
// It marks the lets that the operand reads from the input.
func writeFault(x *types.Expr, written *types.Field) string {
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
	isInteger := value.Op == types.Const && value.Class == types.IntClass
	if isInteger && shape != nil && !f.Clamp && !value.Int.Within(shape.Min, shape.Max) {
		c.failf(s, at, "%s is outside %s", value.Int, shape.Name)
	}
}

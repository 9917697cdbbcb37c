package check

import (
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// echo checks the @echo of a field before that field is declared, so the expression sees only what comes earlier.
// It gives the struct no trait but Echoes: in a file the field is a plain one, in a delta too.
func (c *Checker) echo(s *scope, f *types.Field, attribute *syntax.Attribute) {
	f.Echo = c.valueOf(s, attribute.Arg, f.Type)
	f.Echo.Walk(func(x *types.Expr) bool {
		placed := x.Op == types.Size || x.Op == types.Bits || x.Op == types.Offset || x.Op == types.Run
		if placed || x.Op == types.Meta && (x.Text == "$previous" || x.Text == "$index") {
			c.fail(s, attribute.Arg.Span,
				"@echo reads tables and earlier fields, and cannot use "+x.Source+": put that in a let first")
			return false
		}
		return true
	})
}

// echoFault says why a field cannot have its @echo, or returns "". It needs the @writes of its struct to be checked.
func echoFault(f *types.Field) string {
	switch {
	case f.Echo == nil:
	case f.Let && !f.Written:
		return "a let can have an @echo only if a @write puts it on the wire"
	case f.Role != types.Visible || f.Value != nil && !f.Let || f.Write != nil || f.Deliver != nil:
		return "an @echo field is a plain one in a file: it is in JSON, and has no =, @write or @deliver"
	}
	return ""
}

func (c *Checker) checkEchoes(s *scope, b *body) {
	for _, stmt := range b.stmts {
		if stmt.Field == nil {
			continue
		}
		message := echoFault(stmt.Field)
		if message != "" {
			c.fail(s, b.spans[stmt.Seq], message)
		}
	}
}

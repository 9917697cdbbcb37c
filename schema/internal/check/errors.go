package check

import (
	"fmt"

	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// invalid stands for an expression whose fault has been reported.
var invalid = &types.Expr{Op: types.Absent}

func (c *Checker) fail(s *scope, at syntax.Span, message string) {
	c.errors.Add(s.source, at.Start, message)
}

func (c *Checker) failf(s *scope, at syntax.Span, format string, args ...any) {
	c.fail(s, at, fmt.Sprintf(format, args...))
}

func (c *Checker) failExpr(s *scope, at syntax.Span, message string) *types.Expr {
	c.fail(s, at, message)
	return invalid
}

func (c *Checker) failExprf(s *scope, at syntax.Span, format string, args ...any) *types.Expr {
	return c.failExpr(s, at, fmt.Sprintf(format, args...))
}

func (c *Checker) failType(s *scope, at syntax.Span, message string) *types.Type {
	c.fail(s, at, message)
	return types.InvalidType
}

func (c *Checker) failTypef(s *scope, at syntax.Span, format string, args ...any) *types.Type {
	return c.failType(s, at, fmt.Sprintf(format, args...))
}

package check

import (
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// maxCalls bounds the calls that one call of a func may lead to.
const maxCalls = 1 << 12

// callFunc inlines a call of a declared func.
func (c *Checker) callFunc(s *scope, w *syntax.Expr, d *decl) *types.Expr {
	args := c.arguments(s, w.Args)
	if !c.hasArity(s, d, nil, args, w.Span) || !c.terminates(d) {
		return invalid
	}
	if c.funcDepth == 0 {
		c.calls = 0
	}
	c.calls++
	if c.calls > maxCalls || c.funcDepth >= maxChain {
		return c.failExprf(s, w.Span, "funcs call each other more than the limit of %d times, or %d deep", maxCalls, maxChain)
	}
	c.funcDepth++
	e := clone(c.exprOrList(declScope(s, d, nil, args), d.Value, nil))
	c.funcDepth--
	if e != invalid {
		e.Source = s.source.Slice(w.Span)
	}
	return e
}

// terminates reports whether a func never calls itself, and fails where it does.
func (c *Checker) terminates(d *decl) bool {
	if d.terminates != nil {
		return *d.terminates
	}
	s, ends := d.file.scope(), true
	d.resolving = true
	c.depth++
	d.Value.Walk(func(e *syntax.Expr) {
		if e.Kind != syntax.Call {
			return
		}
		callee := c.lookup(s, e.X.Path())
		switch {
		case callee == nil || callee.Keyword != "func":
		case callee.resolving:
			c.fail(s, e.Span, "the func "+callee.Text+" calls itself, which a func cannot do: use a struct that contains itself")
			ends = false
		case c.depth > maxChain:
			c.failf(s, e.Span, "funcs call each other deeper than the limit of %d", maxChain)
			ends = false
		default:
			ends = c.terminates(callee) && ends
		}
	})
	c.depth--
	d.resolving = false
	d.terminates = &ends
	return ends
}

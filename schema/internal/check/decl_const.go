package check

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// constant returns the value of a const declaration, which it checks the first time.
func (c *Checker) constant(d *decl) *types.Expr {
	if d.constant != nil {
		return d.constant
	}
	s := d.file.scope()
	if d.resolving {
		return c.failExpr(s, d.Span, d.Text+" is defined in terms of itself")
	}
	c.depth++
	if c.depth > maxChain {
		d.constant = c.failExprf(s, d.Span, "constants depend on each other deeper than the limit of %d", maxChain)
	} else {
		d.resolving = true
		d.constant = c.overridden(d, c.needConstant(s, d.Value, c.exprOrList(s, d.Value, nil)))
	}
	c.depth--
	return d.constant
}

// override replaces a constant's value.
type override struct {
	scope *scope
	value *syntax.Expr
}

// isOverride reports whether a declaration sets another file's constant, as `const unity.X = 1` does.
func isOverride(d *syntax.Decl) bool { return d.Keyword == "const" && strings.Contains(d.Text, ".") }

// gatherOverrides takes `const unity.X = …` from the files, then -D, which wins.
func (c *Checker) gatherOverrides() {
	set := func(s *scope, name string, at syntax.Span, value override) {
		d := c.lookup(s, name)
		if d == nil || d.Keyword != "const" {
			c.fail(s, at, "unknown constant "+name+spelling.Suggest(name, c.names(s, "const")))
		} else if value.value != nil {
			c.overrides[d.name] = value
		}
	}
	for _, f := range c.files {
		for _, d := range f.Decls {
			if isOverride(d) {
				set(f.scope(), d.Text, d.Span, override{f.scope(), d.Value})
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.config.Defines)) {
		s := c.flagScope("-D "+name, c.config.Defines[name])
		d := c.lookup(s, name)
		if d != nil && d.Keyword == "const" && d.Value.Kind == syntax.String && !strings.ContainsAny(s.source.Text, "\"`") {
			s.source.Text = strconv.Quote(s.source.Text) // the shell took the quotes
		}
		set(c.flagScope("-D", name), name, syntax.Span{}, override{s, syntax.ParseExpr(s.source, c.errors)})
	}
}

// overridden applies -D. The new value keeps the constant's class, but a number may replace an integer.
func (c *Checker) overridden(d *decl, declared *types.Expr) *types.Expr {
	o, found := c.overrides[d.name]
	if !found || declared == invalid {
		return declared
	}
	if declared.Class == types.TextClass && o.value.Kind == syntax.Ident && o.scope.source != o.scope.file.Source {
		return textConstant(o.value.Text) // the shell took the quotes
	}
	value := c.needConstant(o.scope, o.value, c.exprOrList(o.scope, o.value, hintOf(declared)))
	if declared.Class == types.IntClass && value.Class == types.FloatClass {
		return value
	}
	return c.coerce(o.scope, o.value.Span, value, declared.Class)
}

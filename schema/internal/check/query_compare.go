package check

import (
	"encoding/hex"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// queryComparison checks the comparisons of x with w that mean more in a query than in a schema. It returns nil for the others.
func (c *Checker) queryComparison(s *scope, op types.Op, x *types.Expr, w *syntax.Expr) *types.Expr {
	unknown := s.query != nil && w.Kind == syntax.Ident && !strings.HasPrefix(w.Text, "$") && c.namedValue(s, w) == nil
	switch {
	case s.query == nil || op != types.Equal && op != types.NotEqual && x.Op == types.Meta:
		return nil
	case x.Op == types.Meta && x.Text == "$type" && (unknown || w.Kind == syntax.String):
		names := slices.Sorted(maps.Keys(c.Schema.Named))
		if !slices.Contains(names, w.Text) {
			return c.failExpr(s, w.Span, "the schema has no type "+w.Text+spelling.Suggest(w.Text, names))
		}
		return &types.Expr{Op: op, Class: types.BoolClass, X: x, Y: textConstant(w.Text)}
	case x.Op == types.Meta && (strings.HasPrefix(x.Text, "$src") || strings.HasPrefix(x.Text, "$dst")):
		return c.byAddress(s, op, x, w)
	case unknown && x.Class == types.TextClass && c.suggestPath(s, w.Text) == "":
		return c.failExpr(s, w.Span, "unknown name "+w.Text+` (did you mean "`+w.Text+`"?)`)
	}
	return c.byMemberName(s, op, x, w)
}

// byAddress compares $src or $dst with an address and port, with an address alone, or with a port alone.
func (c *Checker) byAddress(s *scope, op types.Op, x *types.Expr, w *syntax.Expr) *types.Expr {
	end, part, _ := strings.Cut(x.Text, ".")
	with := func(name string, y *types.Expr) *types.Expr {
		meta := &types.Expr{Op: types.Meta, Class: metaClasses[name], Text: name, Source: x.Source}
		return &types.Expr{Op: op, Class: types.BoolClass, X: meta, Y: y}
	}
	switch {
	case w.Kind == syntax.Number && part == "":
		return with(end+".port", c.exprOfClass(s, w, types.IntClass))
	case w.Kind != syntax.String || part == "port":
		return nil
	}
	both, err := netip.ParseAddrPort(w.Text)
	if err == nil && part == "" {
		return with(end, textConstant(both.String()))
	}
	address, err := netip.ParseAddr(w.Text)
	if err == nil {
		return with(end+".ip", textConstant(address.String()))
	}
	return c.failExpr(s, w.Span,
		`write an address as "192.0.2.1", or for `+end+` also as "192.0.2.1:7777" or "[2001:db8::1]:7777"`)
}

// byMemberName compares x with a member when x may be one of several types, in which the same
// number can mean different members. It returns nil for any other comparison.
func (c *Checker) byMemberName(s *scope, op types.Op, x *types.Expr, w *syntax.Expr) *types.Expr {
	if x.Op == types.Tag {
		x = x.X
	}
	if len(x.Types) < 2 || hintOf(x) == nil || !onWire(x) {
		return nil
	}
	var name string
	switch w.Kind {
	case syntax.Ident:
		name = w.Text
	case syntax.String:
		name = c.literal(s, w, nil).Text
	case syntax.Select:
		d := c.declared(s, w.X)
		if d == nil || !slices.Contains(typeKeywords, d.Keyword) {
			return nil
		}
		name = w.Text
	default:
		return nil
	}
	var names []string
	for _, t := range x.Types {
		c.checkBodyNow(t)
		names = append(names, memberNames(t)...)
	}
	known := slices.Contains(names, name)
	switch {
	case known && op != types.Equal && op != types.NotEqual:
		return c.failExpr(s, w.Span, x.Source+" has several types, so its members have no order")
	case known:
		named := &types.Expr{Op: types.Named, Class: types.TextClass, X: x, Source: x.Source, Cost: x.Cost + 1}
		return &types.Expr{Op: op, Class: types.BoolClass, X: named, Y: textConstant(name)}
	case w.Kind == syntax.Ident && c.namedValue(s, w) != nil,
		w.Kind == syntax.String && slices.ContainsFunc(x.Types, func(t *types.Type) bool { return t.Class() == types.TextClass }):
		return nil
	}
	return c.failExpr(s, w.Span, x.Source+" has no member "+name+spelling.Suggest(name, names))
}

// asShown converts the operand e, so that a query can write a constant the way records show it:
// a union's member by its name, $time as a date, and bytes in hex.
func (c *Checker) asShown(s *scope, at syntax.Span, e, other *types.Expr) *types.Expr {
	var shape *types.Type
	if len(other.Types) > 0 {
		shape = other.Types[0]
	}
	switch {
	case shape != nil && other.Op == types.Const && hintOf(e) == shape && e.Class == types.NodeClass:
		return &types.Expr{Op: types.Tag, Class: types.IntClass, X: e, Types: e.Types, Source: e.Source, Cost: e.Cost + 1}
	case e.Op != types.Const:
	case e.Class == types.TextClass && other.Op == types.Meta && other.Text == "$time":
		moment, err := time.Parse(time.RFC3339Nano, e.Text)
		if err != nil {
			return c.failExpr(s, at, `write a time as "2023-11-14T22:13:20.125Z", or as seconds since 1970`)
		}
		return floatConstant(types.Seconds(moment))
	case shape == nil:
	case e.Class == types.TextClass && e.Types == nil && shape.Kind == types.Bytes:
		if bytes, err := hex.DecodeString(e.Text); err == nil {
			return textConstant(string(bytes))
		}
	}
	return e
}

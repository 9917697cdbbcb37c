package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// ident checks a bare name: a value, or else a member of the hint, or else a member of exactly one enum.
func (c *Checker) ident(s *scope, w *syntax.Expr, hint *types.Type) *types.Expr {
	value, member := c.namedValue(s, w), c.member(hint, w.Text)
	switch {
	case value != nil && (member == nil || slices.Contains(value.Types, hint) && value.Class == types.IntClass):
		return value
	case member != nil:
		return member
	case s.body != nil && s.body.named[w.Text]:
		return c.failExpr(s, w.Span,
			w.Text+" comes later or in another branch; only a derived field or a @write may name a later one")
	}
	if hint == nil || hint.Members == nil {
		found := c.membersNamed(s, w)
		if len(found) == 1 {
			return found[0]
		}
		if found != nil {
			return c.failExprf(s, w.Span, "several enums have a member %s; write %s.%[1]s", w.Text, found[0].Types[0].Name)
		}
	}
	return c.failUnknownName(s, w, hint)
}

// failUnknownName reports a name that means nothing here, with the best suggestion that it can find.
func (c *Checker) failUnknownName(s *scope, w *syntax.Expr, hint *types.Type) *types.Expr {
	known := slices.Concat(memberNames(hint), slices.Sorted(maps.Keys(s.values)), c.names(s, "const", "table"))
	if s.body != nil {
		known = append(slices.Sorted(maps.Keys(s.body.named)), known...)
	} else if s.query != nil {
		known = append(c.subjectNames(s), known...)
	}
	suggestion := c.suggestInQuery(s, w.Text)
	if suggestion == "" {
		suggestion = spelling.Suggest(w.Text, known)
	}
	if suggestion != "" || hint == nil || hint.Members == nil || len(hint.Members) > 12 {
		return c.failExpr(s, w.Span, "unknown name "+w.Text+suggestion)
	}
	return c.failExprf(s, w.Span, "unknown name %s; %s has %s", w.Text, hint.Name, strings.Join(memberNames(hint), ", "))
}

// namedValue returns the field, parameter or constant with a name, or nil.
func (c *Checker) namedValue(s *scope, w *syntax.Expr) *types.Expr {
	name := w.Text
	switch {
	case strings.HasPrefix(name, "$"):
		return c.meta(s, w)
	case s.body != nil && s.body.isVisible(name) && !c.namesConstant(s, name):
		return c.reference(s, w)
	case s.values[name] != nil:
		return clone(s.values[name])
	case s.query != nil:
		e := c.subjectField(s, w)
		if e != nil {
			return e
		}
	}
	d := c.lookup(s, name)
	if d != nil && d.Keyword == "const" {
		e := clone(c.constant(d))
		if e != invalid {
			e.Source = name
		}
		return e
	}
	if d != nil && d.Keyword == "table" {
		return c.tableRead(s, w)
	}
	if name == "true" || name == "false" {
		return boolConstant(name == "true")
	}
	return nil
}

// namesConstant reports whether a derived field gives its own name to mean a constant or a parameter,
// as in `Version u8 = Version`.
func (c *Checker) namesConstant(s *scope, name string) bool {
	if s.body.current == nil || s.body.current.Field.Name != name {
		return false
	}
	d := c.lookup(s, name)
	return s.values[name] != nil || d != nil && d.Keyword == "const"
}

// member returns a member of an enum or a union as a constant, or nil.
func (c *Checker) member(t *types.Type, name string) *types.Expr {
	if t == nil {
		return nil
	}
	if t.Kind == types.Enum || t.Kind == types.Union {
		c.checkBodyNow(t)
	}
	c.spend(len(t.Members) / 2)
	for _, m := range t.Members {
		if m.Name == name {
			return &types.Expr{Op: types.Const, Class: types.IntClass, Int: m.Value, Types: []*types.Type{t}}
		}
	}
	return nil
}

func memberNames(t *types.Type) (names []string) {
	if t != nil {
		for _, m := range t.Members {
			names = append(names, m.Name)
		}
	}
	return names
}

// membersNamed returns the member of each enum that a name may mean.
func (c *Checker) membersNamed(s *scope, w *syntax.Expr) (found []*types.Expr) {
	c.spend(len(s.file.ordered))
	for _, name := range c.names(s, "enum") {
		c.spend(64)
		e := c.member(c.typ(s, &syntax.Type{Span: w.Span, Name: name}), w.Text)
		if e != nil {
			found = append(found, e)
		}
	}
	return found
}

// meta checks a name that begins with $.
func (c *Checker) meta(s *scope, w *syntax.Expr) *types.Expr {
	e := &types.Expr{Op: types.Meta, Class: types.IntClass, Text: w.Text}
	switch {
	case w.Text == "$channel", w.Text == "$connect" && s.query == nil:
	case w.Text == "$from":
		e.Types = []*types.Type{types.SenderType}
	case s.query != nil:
		return c.queryMeta(s, w, e)
	case w.Text == "$index":
	case w.Text == "$previous" && s.body != nil:
		e.Class, e.Types = types.NodeClass, []*types.Type{s.body.owner}
	default:
		known := []string{"$channel", "$connect", "$from", "$index", "$previous"}
		suggestion := spelling.Suggest(w.Text, known)
		return c.failExprf(s, w.Span, "unknown name %s%s; a struct can use %s", w.Text, suggestion, strings.Join(known, ", "))
	}
	return e
}

// reference returns a visible field of the enclosing struct.
func (c *Checker) reference(s *scope, w *syntax.Expr) *types.Expr {
	fields := s.body.visible[w.Text]
	if len(fields) == 0 {
		return &types.Expr{Op: types.Absent}
	}
	if fields[0].Local {
		return c.failExpr(s, w.Span, w.Text+" is @local, so it has no value on the wire")
	}
	e := c.ofFields(&types.Expr{Op: types.FieldRef, Owner: s.body.owner, Slot: fields[0].Slot}, slices.Clone(fields))
	current := s.body.current
	switch {
	case e == invalid || current == nil:
	case s.body.writing:
		e.FromInput = slices.ContainsFunc(fields, func(f *types.Field) bool { return f.Seq >= current.Seq })
	case e.Class == types.BoolClass: // writing never changes a bool, so a derived field can take a later one from the input
		e.FromInput = !slices.ContainsFunc(fields, func(f *types.Field) bool {
			return f.Seq <= current.Seq || f.Value != nil || f.Write != nil || f.Reserved()
		})
	}
	return e
}

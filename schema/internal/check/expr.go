package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// invalid stands for an expression whose fault has been reported.
var invalid = &types.Expr{Op: types.Absent}

func (c *Checker) failExpr(s *scope, at syntax.Span, message string) *types.Expr {
	c.fail(s, at, message)
	return invalid
}

// expr checks an expression. If hint is an enum or a union, its members may be named bare.
func (c *Checker) expr(s *scope, w *syntax.Expr, hint *types.Type) *types.Expr {
	e := c.exprOrList(s, w, hint)
	if e.Op == types.Constants {
		return c.failExpr(s, w.Span, fmt.Sprintf("%.60s is a constant list: index it, or give it to len, sum or prefix", e.Source))
	}
	return e
}

// exprOrList is expr where a constant list may stand too.
func (c *Checker) exprOrList(s *scope, w *syntax.Expr, hint *types.Type) *types.Expr {
	if !c.spend(stepsPerItem / 2) {
		return invalid
	}
	var e *types.Expr
	switch w.Kind {
	case syntax.Ident:
		e = c.ident(s, w, hint)
	case syntax.Number, syntax.Char, syntax.String, syntax.Hex:
		e = c.literal(s, w, hint)
	case syntax.Unary:
		e = c.unary(s, w)
	case syntax.Binary:
		e = c.binary(s, w, hint)
	case syntax.Select:
		e = c.selection(s, w)
	case syntax.Call:
		e = c.call(s, w)
	case syntax.Index, syntax.TypeExpr:
		e = c.index(s, w)
	case syntax.Choice:
		e = c.choice(s, w, hint)
	case syntax.List:
		e = c.constants(s, w)
	case syntax.Run:
		return c.failExpr(s, w.Span, "a run of fields belongs in size, bits or a hash")
	default:
		return c.failExpr(s, w.Span, "... is a length, and cannot be used as a value")
	}
	if e == invalid {
		return e
	}
	if e.Source == "" {
		e.Source = s.source.Slice(w.Span)
	}
	e.Cost = 1
	for _, operand := range append([]*types.Expr{e.X, e.Y}, e.Args...) {
		if operand == invalid {
			return invalid
		} else if operand != nil {
			e.Cost += operand.Cost
		}
	}
	if e.Cost > maxCost {
		return c.failExpr(s, w.Span, fmt.Sprintf("this expression passes the limit of %d operations", maxCost))
	}
	return e
}

// typed checks an expression that must have a class.
func (c *Checker) typed(s *scope, w *syntax.Expr, class types.Class) *types.Expr {
	if s.query != nil && class == types.BoolClass {
		return c.condition(s, w)
	}
	return c.want(s, w.Span, c.expr(s, w, nil), class)
}

// want returns e as a value of a class. An integer serves as a float.
func (c *Checker) want(s *scope, at syntax.Span, e *types.Expr, class types.Class) *types.Expr {
	switch {
	case e == invalid || e.Class == class:
		return e
	case e.Op == types.Absent:
		return &types.Expr{Op: types.Absent, Class: class, Source: e.Source}
	case e.Class == types.IntClass && class == types.FloatClass && e.Op == types.Const:
		return floatConstant(e.Int.Float64())
	case e.Class == types.IntClass && class == types.FloatClass && e.Op == types.Function && e.Text == "number":
		return c.asFloat(s, at, e)
	case e.Class == types.IntClass && class == types.FloatClass:
		return &types.Expr{Op: types.ToFloat, Class: class, X: e, Source: e.Source, Cost: e.Cost + 1}
	case e.Class == types.IntClass && class == types.BoolClass:
		return c.failExpr(s, at, fmt.Sprintf("%s is an integer, not a bool (did you mean %[1]s != 0?)", e.Source))
	case e.Class == types.FloatClass && class == types.IntClass && e.Op == types.Const:
		n, fits := types.IntFromFloat(e.Float)
		if fits && n.Float64() == e.Float {
			return intConstant(n)
		}
	}
	return c.failExpr(s, at, fmt.Sprintf("%s is %s, not %s", e.Source, e.Class, class))
}

// valueOf checks an expression that gives a value of type t.
func (c *Checker) valueOf(s *scope, w *syntax.Expr, t *types.Type) *types.Expr {
	shape := c.shape(t)
	if shape == types.InvalidType {
		return invalid
	}
	e := c.expr(s, w, shape)
	if shape == nil {
		return e
	}
	e = c.want(s, w.Span, e, shape.Class())
	if len(e.Types) == 1 && e.Types[0].Class() == e.Class && !fits(e.Types[0], shape) {
		return c.failExpr(s, w.Span, fmt.Sprintf("%s is %s, not %s", e.Source, e.Types[0].Name, shape.Name))
	}
	return e
}

// fits reports whether a value of one shape can stand for a value of another.
func fits(a, b *types.Type) bool {
	for range maxChain {
		if a == nil || b == nil || a == b || a.Kind != types.List || b.Kind != types.List {
			break
		}
		a, b = a.Fields[0].Type.Shape, b.Fields[0].Type.Shape
	}
	switch {
	case a == nil || b == nil || a == b:
		return true
	case a.Class() == types.NodeClass || a.Kind == types.Enum && b.Kind == types.Enum:
		return a.Kind == b.Kind && a.Declaration == b.Declaration
	}
	return a.Class() == b.Class()
}

func hintOf(e *types.Expr) *types.Type {
	for _, t := range e.Types {
		if t.Kind == types.Enum || t.Kind == types.Union {
			return t
		}
	}
	return nil
}

func (c *Checker) member(t *types.Type, name string) *types.Expr {
	if t == nil {
		return nil
	}
	if t.Kind == types.Enum || t.Kind == types.Union {
		c.force(t)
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

func clone(e *types.Expr) *types.Expr {
	if e == invalid {
		return e
	}
	copied := *e
	return &copied
}

// value returns the field, parameter or constant with a name, or nil.
func (c *Checker) value(s *scope, w *syntax.Expr) *types.Expr {
	name := w.Text
	switch {
	case strings.HasPrefix(name, "$"):
		return c.meta(s, w)
	case s.body != nil && s.body.sees(name) && !c.namesConstant(s, name):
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
	} else if d != nil && d.Keyword == "table" {
		return c.read(s, w)
	}
	if name == "true" || name == "false" {
		return boolConstant(name == "true")
	}
	return nil
}

// namesConstant reports whether a derived field gives its own name to mean a constant or a parameter, as in `Version u8 = Version`.
func (c *Checker) namesConstant(s *scope, name string) bool {
	if s.body.current == nil || s.body.current.Field.Name != name {
		return false
	}
	d := c.lookup(s, name)
	return s.values[name] != nil || d != nil && d.Keyword == "const"
}

func (c *Checker) ident(s *scope, w *syntax.Expr, hint *types.Type) *types.Expr {
	value, member := c.value(s, w), c.member(hint, w.Text)
	switch {
	case value != nil && (member == nil || slices.Contains(value.Types, hint) && value.Class == types.IntClass):
		return value
	case member != nil:
		return member
	case s.body != nil && s.body.named[w.Text]:
		return c.failExpr(s, w.Span, w.Text+" comes later or in another branch; only a derived field or a @write may name a later one")
	}
	if hint == nil || hint.Members == nil {
		found := c.membersNamed(s, w)
		if len(found) == 1 {
			return found[0]
		} else if found != nil {
			return c.failExpr(s, w.Span, fmt.Sprintf("several enums have a member %s; write %s.%[1]s", w.Text, found[0].Types[0].Name))
		}
	}
	known := slices.Concat(memberNames(hint), slices.Sorted(maps.Keys(s.values)), c.names(s, "const", "table"))
	if s.body != nil {
		known = append(slices.Sorted(maps.Keys(s.body.named)), known...)
	} else if s.query != nil {
		known = append(c.subjectNames(s), known...)
	}
	if hint := c.whereIs(s, w.Text); hint != "" {
		return c.failExpr(s, w.Span, "unknown name "+w.Text+hint)
	}
	suggestion := spelling.Suggest(w.Text, known)
	if suggestion != "" || hint == nil || hint.Members == nil || len(hint.Members) > 12 {
		return c.failExpr(s, w.Span, "unknown name "+w.Text+suggestion)
	}
	return c.failExpr(s, w.Span, fmt.Sprintf("unknown name %s; %s has %s", w.Text, hint.Name, strings.Join(memberNames(hint), ", ")))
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
		return c.failExpr(s, w.Span, "unknown name "+w.Text+spelling.Suggest(w.Text, known)+"; a struct can use "+strings.Join(known, ", "))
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

// ofFields gives e the shapes and the class of the fields that it may mean.
func (c *Checker) ofFields(e *types.Expr, fields []*types.Field) *types.Expr {
	e.Fields = fields
	var classes []types.Class
	for _, f := range fields {
		if f.Type == types.InvalidType || !c.spend(8+len(e.Types)/2) {
			return invalid
		}
		if !c.sealed {
			f.Read = true
		}
		for _, shape := range c.shapes(f.Type) {
			if !slices.Contains(e.Types, shape) {
				e.Types, classes = append(e.Types, shape), append(classes, shape.Class())
			}
		}
	}
	slices.Sort(classes)
	classes = slices.Compact(classes)
	if len(classes) == 1 {
		e.Class = classes[0]
	} else if slices.Equal(classes, []types.Class{types.IntClass, types.FloatClass}) {
		e.Class = types.FloatClass
	}
	return e
}

// open marks the fields whose whole value an expression takes.
func (c *Checker) open(e *types.Expr) {
	if c.sealed {
		return
	}
	e.Walk(func(x *types.Expr) bool {
		for _, f := range x.Fields {
			f.Opened = true
		}
		return true
	})
}

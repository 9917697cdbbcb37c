package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/spelling"
	"github.com/pktool/pktool/internal/terminal"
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
		if n, fits := types.IntFromFloat(e.Float); fits && n.Float64() == e.Float {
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
	if e = c.want(s, w.Span, e, shape.Class()); len(e.Types) == 1 && e.Types[0].Class() == e.Class && !fits(e.Types[0], shape) {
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
		if e := c.subjectField(s, w); e != nil {
			return e
		}
	}
	if d := c.lookup(s, name); d != nil && d.Keyword == "const" {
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
		if found := c.membersNamed(s, w); len(found) == 1 {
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
	if suggestion := spelling.Suggest(w.Text, known); suggestion != "" || hint == nil || hint.Members == nil || len(hint.Members) > 12 {
		return c.failExpr(s, w.Span, "unknown name "+w.Text+suggestion)
	}
	return c.failExpr(s, w.Span, fmt.Sprintf("unknown name %s; %s has %s", w.Text, hint.Name, strings.Join(memberNames(hint), ", ")))
}

// membersNamed returns the member of each enum that a name may mean.
func (c *Checker) membersNamed(s *scope, w *syntax.Expr) (found []*types.Expr) {
	c.spend(len(s.file.ordered))
	for _, name := range c.names(s, "enum") {
		c.spend(64)
		if e := c.member(c.typ(s, &syntax.Type{Span: w.Span, Name: name}), w.Text); e != nil {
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
	switch current := s.body.current; {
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
	if classes = slices.Compact(classes); len(classes) == 1 {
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

// declared returns the declaration that a plain or qualified name means, unless a value hides it.
func (c *Checker) declared(s *scope, w *syntax.Expr) *decl {
	path := w.Path()
	if w.Kind == syntax.TypeExpr {
		path = w.Type.Name
	}
	first, _, _ := strings.Cut(path, ".")
	if path == "" || s.hasValue(first) || s.query != nil && slices.Contains(c.subjectNames(s), first) {
		return nil
	}
	return c.lookup(s, path)
}

func (c *Checker) selection(s *scope, w *syntax.Expr) *types.Expr {
	if d := c.declared(s, w); d != nil && d.Keyword == "const" {
		return clone(c.constant(d))
	} else if d != nil && d.Keyword == "table" {
		return c.read(s, w)
	}
	if d := c.declared(s, w.X); d != nil && slices.Contains(typeKeywords, d.Keyword) {
		t := c.shape(c.typ(s, w.X.AsType()))
		if e := c.member(t, w.Text); e != nil {
			return e
		}
		return c.failExpr(s, w.Span, d.name+" has no member "+w.Text+cmp.Or(spelling.Suggest(w.Text, memberNames(t)), c.whereIs(s, w.Text)))
	}
	if name := w.X.Path(); s.file.imports[name] != nil && !s.hasValue(name) && s.query == nil {
		return c.failExpr(s, w.Span, "unknown constant "+w.Path()+spelling.Suggest(w.Path(), c.names(s, "const", "table")))
	}
	if e := c.metaPart(s, w); e != nil {
		return e
	}
	x := c.expr(s, w.X, nil)
	if x.Op == types.Absent {
		return clone(x)
	}
	if x = c.throughLists(s, x); s.query != nil && items(x) != nil {
		x = c.cross(s, x) // a list in only some branches
	}
	if x.Op == types.Meta && x.Text == "$previous" && s.body != nil {
		if e := c.previousField(s, x, w); e != nil {
			return e
		}
	}
	if e := c.selectField(x, w.Text); e != nil {
		return e
	}
	if t := hintOf(x); t != nil && t.Kind == types.Enum && t.Declaration == w.X.Path() { // a field that is named after its type
		if e := c.member(t, w.Text); e != nil {
			return e
		}
	}
	at := syntax.Span{Start: max(w.Start, w.End-len(w.Text))}
	if s.body != nil && s.body.named[w.Text] && slices.Contains(x.Types, s.body.owner) {
		return c.failExpr(s, at, fmt.Sprintf("%s has the type %s, whose field %s is not declared yet: pass it as a parameter, as in `struct %[2]s(old)`", x.Source, s.body.owner.Name, w.Text))
	}
	return c.failExpr(s, at, x.Source+" has no field "+w.Text+cmp.Or(spelling.Suggest(w.Text, c.fieldsIn(x)), c.whereIs(s, w.Text)))
}

// selectField returns x.name, or nil if no shape of x has that field.
func (c *Checker) selectField(x *types.Expr, name string) *types.Expr {
	var fields []*types.Field
	for _, t := range x.Types {
		c.force(t)
		c.spend(len(t.Fields) / 2)
		for _, f := range t.Fields {
			if f.Name == name && !f.Local {
				fields = append(fields, f)
			}
		}
	}
	if fields == nil {
		return nil
	}
	c.open(x)
	return c.ofFields(&types.Expr{Op: types.Select, X: x, Text: fields[0].Name}, fields)
}

func (c *Checker) fieldsIn(x *types.Expr) (names []string) {
	for _, t := range x.Types {
		c.force(t)
		for _, f := range t.Fields {
			if f.Name != "" {
				names = append(names, f.Name)
			}
		}
	}
	return names
}

// items returns the item fields of the lists that x may be.
func items(x *types.Expr) (fields []*types.Field) {
	for _, t := range x.Types {
		if t.Kind == types.List {
			fields = append(fields, t.Fields[0])
		}
	}
	return fields
}

func (c *Checker) index(s *scope, w *syntax.Expr) *types.Expr {
	if w.Kind == syntax.TypeExpr {
		return c.read(s, w)
	}
	if d := c.declared(s, w.X); d != nil && d.Keyword == "table" && len(d.Keys) > 0 {
		return c.read(s, w)
	}
	x := c.exprOrList(s, w.X, nil)
	if x.Op == types.Absent {
		return clone(x)
	}
	if len(w.Args) == 1 && (x.Op == types.Constants || x.Class == types.TextClass) {
		return c.element(s, w, x)
	}
	if items(x) != nil && len(w.Args) == 0 && s.query != nil {
		return c.cross(s, x) // entities[].x, as stats writes it
	}
	if items(x) == nil || len(w.Args) != 1 {
		return c.failExpr(s, w.Span, "only a list, bytes or text take an index, and they take one")
	}
	c.open(x)
	e := c.ofFields(&types.Expr{Op: types.Index, X: x}, items(x))
	if e == invalid {
		return e
	}
	if len(e.Types) == 1 {
		c.force(e.Types[0])
	}
	// A query counts places, as the paths in errors and trees do.
	if len(e.Types) == 1 && e.Types[0].Key != nil && s.query == nil {
		e.Text, e.Y = e.Types[0].Key.Name, c.valueOf(s, w.Args[0], e.Types[0].Key.Type)
		e.Types[0].Key.Read = true
	} else {
		e.Y = c.typed(s, w.Args[0], types.IntClass)
	}
	return e
}

// entry checks Table[keys]. A partial one may leave out the last keys.
func (c *Checker) entry(s *scope, w *syntax.Expr, partial bool) *types.Expr {
	name, keys := w, []*syntax.Expr(nil)
	if w.Kind == syntax.Index {
		name, keys = w.X, w.Args
	}
	d := c.declared(s, name)
	if d == nil || d.Keyword != "table" {
		return c.failExpr(s, name.Span, "unknown table "+s.source.Slice(name.Span)+spelling.Suggest(name.Path(), c.names(s, "table")))
	}
	if s.query != nil {
		return c.failExpr(s, name.Span, "a query cannot read a table; show the entry with a let in the schema")
	}
	table := c.table(s, d, c.typeArguments(s, name.AsType()), name.Span)
	if table == nil || table.Value == types.InvalidType {
		return invalid
	}
	if len(keys) > len(table.Keys) || len(keys) < len(table.Keys) && !partial {
		return c.failExpr(s, w.Span, fmt.Sprintf("%s takes %s, not %d", table.Name, terminal.Plural(len(table.Keys), "key"), len(keys)))
	}
	e := c.ofFields(&types.Expr{Op: types.Lookup, Table: table, Source: s.source.Slice(w.Span)}, []*types.Field{{Type: table.Value}})
	for i, key := range keys {
		if e.Args = append(e.Args, c.valueOf(s, key, table.Keys[i])); e.Args[i] == invalid {
			return invalid
		}
	}
	return e
}

package check

import (
	"fmt"
	"strings"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// field checks `name Type`, with its value and attributes.
func (c *Checker) field(s *scope, w *syntax.Stmt, stmt *types.Stmt) {
	name := w.Name.Text
	if c.hasTypeFirst(s, w) {
		c.failf(s, w.Type.Span, "unknown type %s (the name comes first: `%[1]s %s`)", w.Type.Name, name)
	}
	attributes := c.attributes(s, w.Attributes,
		"clamp", "key", "local", "recover", "write", "deliver", "echo", "collection", "transient")
	f := &types.Field{
		Type:    c.typ(s, w.Type),
		Clamp:   attributes["clamp"] != nil,
		Local:   attributes["local"] != nil,
		Recover: attributes["recover"] != nil,
	}
	write := attributes["write"]
	if w.Name.Text == "_" && w.Value == nil && write == nil {
		f.Type = c.rawBits(s, w.Type.Span, f.Type)
	}
	deliver := attributes["deliver"]
	if deliver != nil {
		f.Deliver = c.delivery(s, w, f.Type, deliver)
	}
	echo := attributes["echo"]
	if echo != nil {
		c.echo(s, f, echo)
	}
	c.declare(s, w.Name, stmt, f)
	if f.Type.Omits || f.Type.Kind == types.Call && f.Type.Elem.Omits {
		f.Omitted = c.newField(&types.Field{Name: f.Name, Role: types.Part, Slot: -1, Seq: -1, Type: types.NullType})
	}
	if w.Target != nil {
		f.From = c.expr(s, w.Target, nil)
		c.markOpened(f.From)
	}
	if w.Value != nil {
		f.Value = invalid // until the pending expression is checked
		s.body.pending = append(s.body.pending, pendingExpr{stmt, w.Value})
	}
	switch {
	case write != nil && (w.Value != nil || f.Local || f.Type.Kind == types.Pad):
		c.fail(s, write.Span, "@write gives a field its value, so it cannot go with =, @local or pad")
	case write != nil:
		f.Write, s.body.owner.Writes = invalid, true
		s.body.pending = append(s.body.pending, pendingExpr{stmt, write.Arg})
	}
	c.key(s, f, attributes["key"])
	c.markForWorld(f, attributes)
	c.later = append(c.later, func() { c.checkAttributes(s, w, f, attributes) })
}

// hasTypeFirst reports whether a field seems to be written as in C, with the type before the name.
func (c *Checker) hasTypeFirst(s *scope, w *syntax.Stmt) bool {
	first, second := w.Name.Text, w.Type.Name
	if c.namesType(s, w.Type) || s.hasValue(second) || second != strings.ToLower(second) {
		return false
	}
	isForeign := foreignTypes[strings.TrimSuffix(first, "_t")] != ""
	return fixedWidth.MatchString(first) || c.typeDecl(s, first) != nil || isForeign || first == "bool"
}

// rawBits returns the type of a `_` field: plain bits in place of a number that not every bit pattern is a value of.
func (c *Checker) rawBits(s *scope, at syntax.Span, t *types.Type) *types.Type {
	if t.Kind == types.Enum {
		c.checkBodyNow(t)
	}
	number, isNumber := wire.ScalarOf(t)
	if !isNumber || number.Coding != wire.Fixed || number.Width == 0 || t.Kind == types.Bool || t.Kind == types.Float {
		return t
	}
	low, high := types.WidthRange(t.Width, t.Signed)
	if t.Kind == types.Integer && t.Min == low && t.Max == high {
		return t
	}
	return c.builtinNamed(s, at, fmt.Sprint("u", number.Width))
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
	c.markOpened(f.Value)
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
	return c.newField(&types.Field{
		Name: name, Role: types.Hidden, Slot: -1, Seq: stmt.Seq,
		Let: true, Value: value, Type: resultType(value),
	})
}

// marker returns the value of a hidden let that has nothing to carry, and only shows that its statement was reached.
func marker(source string) *types.Expr {
	e := boolConstant(true)
	e.Source = source
	return e
}

// resultType is the type under which an expression's value is kept.
func resultType(e *types.Expr) *types.Type {
	switch {
	case e == invalid:
		return types.InvalidType
	case len(e.Types) == 1 && e.Types[0].Class() == e.Class && e.Types[0].Kind != types.Pad:
		return e.Types[0]
	}
	switch e.Class {
	case types.BoolClass:
		return types.BoolType
	case types.IntClass:
		return types.IntType
	case types.FloatClass:
		return types.FloatType
	case types.TextClass:
		return types.TextType
	}
	return types.JSONType
}

// declare makes a field visible to what follows.
func (c *Checker) declare(s *scope, name syntax.Name, stmt *types.Stmt, f *types.Field) {
	b := s.body
	f.Name, f.Seq, f.Slot = name.Text, stmt.Seq, -1
	stmt.Field = c.newField(f)
	c.fieldNames[f] = name.Start
	if name.Text == "_" {
		f.Role = types.Part
		return
	}
	if strings.HasPrefix(name.Text, "_") || f.Local {
		f.Role = types.Hidden
	}
	if len(b.visible[name.Text]) > 0 {
		c.fail(s, name.Span, "there is already a field "+name.Text+"; only exclusive branches may reuse a name")
	}
	slot, known := b.slots[name.Text]
	if !known {
		slot = len(b.owner.Slots)
		b.slots[name.Text] = slot
		b.owner.Slots = append(b.owner.Slots, name.Text)
	}
	f.Slot = slot
	b.owner.Fields = append(b.owner.Fields, f)
	b.makeVisible(name.Text, f)
}

// key makes a field its struct's key, if it has the attribute.
func (c *Checker) key(s *scope, f *types.Field, attribute *syntax.Attribute) {
	if attribute == nil {
		return
	}
	owner := s.body.owner
	if owner.Key != nil {
		c.fail(s, attribute.Span, owner.Name+" already has the key "+owner.Key.Name)
	}
	owner.Key = f
}

// checkAttributes refuses the attributes that do not suit a field. It needs the shapes and traits of types.
func (c *Checker) checkAttributes(s *scope, w *syntax.Stmt, f *types.Field, attributes map[string]*syntax.Attribute) {
	class, item := types.NodeClass, f.Type.Shape
	if item != nil {
		class = item.Class()
	}
	for range maxChain {
		if item != nil && item.Kind == types.List {
			item = item.Fields[0].Type.Shape
		}
	}
	isNumber := item != nil && item.Kind != types.Enum && (item.Class() == types.IntClass || item.Class() == types.FloatClass)
	switch {
	case f.Clamp && !isNumber:
		c.fail(s, attributes["clamp"].Span, "only numbers can be clamped")
	case attributes["key"] != nil && (class == types.NodeClass || f.Type.Nullable || f.Role != types.Visible):
		c.fail(s, attributes["key"].Span, "a key is a number, an enum or text that is always in JSON")
	case f.Recover && f.Type.Kind != types.Sized:
		c.fail(s, attributes["recover"].Span, "@recover needs a sized field, so that decoding knows where to go on")
	case f.Deliver != nil && (f.Role != types.Visible || f.Value != nil || f.Write != nil):
		c.fail(s, attributes["deliver"].Span, "a delivered field is in JSON, and is not computed")
	case f.Deliver != nil && f.Deliver.Cut != f.Type && f.Opened:
		c.fail(s, attributes["deliver"].Span,
			f.Name+" is read only once it is delivered, so an expression here can use its size but not its value")
	case f.Local && (f.Value != nil || f.From != nil):
		c.fail(s, attributes["local"].Span, "a @local field is not on the wire, and cannot have a value")
	case f.From != nil && !f.Type.Has(types.UsesBaseline):
		c.fail(s, w.Target.Span, "from names a baseline, but "+f.Type.Name+" has no delta that uses one")
	case f.From != nil && f.Type.Kind == types.Delta && len(f.From.Types) == 1 && !fits(f.From.Types[0], f.Type.Shape):
		c.failf(s, w.Target.Span, "the baseline is %s, but the delta is of %s", f.From.Types[0].Name, f.Type.Elem.Name)
	}
}

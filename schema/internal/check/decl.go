package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/base/plural"
	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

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
		d.constant = c.failExpr(s, d.Span, fmt.Sprintf("constants depend on each other deeper than the limit of %d", maxChain))
	} else {
		d.resolving = true
		d.constant = c.overridden(d, c.needConstant(s, d.Value, c.exprOrList(s, d.Value, nil)))
	}
	c.depth--
	return d.constant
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
	return c.want(o.scope, o.value.Span, value, declared.Class)
}

// members numbers the members of an enum or a union, and returns their declarations in the same order.
func (c *Checker) members(s *scope, d *decl, t *types.Type, low, high types.Int) []syntax.Member {
	if len(d.Members) == 0 {
		c.fail(s, d.Span, d.Text+" has no members")
	}
	next, byName, byValue := types.Int{}.Clamp(low, high), map[string]bool{}, map[types.Int]syntax.Member{}
	c.spend(stepsPerItem / 2 * len(d.Members))
	var others []syntax.Member
	for _, m := range d.Members {
		if t.Kind == types.Union && c.takesOtherTags(s, m) {
			others = append(others, m)
			continue
		}
		if m.Value != nil {
			next = c.intConstant(s, m.Value).Int
		} else if t.Kind == types.Union && t.Elem != nil && t.Elem.Kind == types.Enum {
			named := c.member(t.Elem, m.Text)
			if named != nil {
				next = named.Int
			}
		}
		other, taken := byValue[next]
		switch {
		case byName[m.Text]:
			c.fail(s, m.Span, m.Text+" is a member twice")
		case taken:
			c.fail(s, m.Span, fmt.Sprintf("%s and %s are both %s", other.Text, m.Text, next))
		case !next.Within(low, high):
			c.fail(s, m.Span, fmt.Sprintf("%s is %s, which is outside %s", m.Text, next, t.Elem.Name))
		default:
			byName[m.Text], byValue[next] = true, m
			t.Members = append(t.Members, types.Member{Name: m.Text, Value: next})
		}
		next, _ = types.Add.OnInts(next, types.Unsigned(1))
	}
	for i, m := range others {
		spare := types.Int{}.Clamp(low, high)
		for byValue[spare].Text != "" && spare != high {
			spare, _ = types.Add.OnInts(spare, types.Unsigned(1))
		}
		switch {
		case i > 0:
			c.fail(s, m.Span, others[0].Text+" is already the default")
		case byName[m.Text]:
			c.fail(s, m.Span, m.Text+" is a member twice")
		case byValue[spare].Text != "":
			c.fail(s, m.Span, "no tag is left for "+m.Text)
		default:
			byValue[spare] = m
			t.Members = append(t.Members, types.Member{Name: m.Text, Value: spare})
		}
	}
	slices.SortFunc(t.Members, func(a, b types.Member) int { return a.Value.Compare(b.Value) })
	var ordered []syntax.Member
	for _, m := range t.Members {
		ordered = append(ordered, byValue[m.Value])
	}
	return ordered
}

// takesOtherTags reports whether a member is declared `= default`.
func (c *Checker) takesOtherTags(s *scope, m syntax.Member) bool {
	return m.Value != nil && m.Value.Path() == "default" && !s.hasValue("default") && c.lookup(s, "default") == nil &&
		len(c.membersNamed(s, m.Value)) == 0
}

// isDefaultMember reports whether e names the member of a union that takes every other tag.
func isDefaultMember(e *types.Expr) bool {
	t := hintOf(e)
	return e.Op == types.Const && t != nil && t.Default != nil && t.Members[t.Default.Slot].Value == e.Int
}

// tagged resolves the integer type of an enum or of a union's tag.
func (c *Checker) tagged(s *scope, d *decl, t *types.Type) {
	t.Min, t.Max = types.MinInt, types.MaxInt
	if d.Type == nil {
		t.Elem = c.failType(s, d.Span, fmt.Sprintf("%s needs an integer type, as in `%s %s u8 {`", d.Text, d.Keyword, d.Text))
	} else if t.Elem = c.integerType(s, d.Type, "a tag"); t.Elem.Kind != types.Invalid {
		shape := c.shape(t.Elem)
		t.Min, t.Max = shape.Min, shape.Max
	}
}

func (c *Checker) enum(s *scope, d *decl, t *types.Type) {
	c.tagged(s, d, t)
	t.Open = c.attributes(s, d.Attributes, "open")["open"] != nil
	c.members(s, d, t, t.Min, t.Max)
}

func (c *Checker) union(s *scope, d *decl, t *types.Type) {
	c.attributes(s, d.Attributes)
	if d.Type == nil && len(d.Params) > 0 {
		t.Min, t.Max = types.MinInt, types.MaxInt
		t.Args = []*types.Expr{c.want(s, d.Params[0].Span, s.values[d.Params[0].Text], types.IntClass)}
	} else {
		c.tagged(s, d, t)
	}
	for slot, m := range c.members(s, d, t, t.Min, t.Max) {
		member := &types.Field{Name: m.Text, Type: types.NullType, Slot: slot}
		t.Fields = append(t.Fields, c.newField(member))
		if m.Type != nil {
			member.Type = c.typ(s, m.Type)
		}
		if c.takesOtherTags(s, m) {
			t.Default = member
			member.Type = c.record(s, m.Span, t.Name+"."+m.Text, "tag value", cmp.Or(t.Elem, types.IntType), member.Type)
			member.Type.Body = member.Type.Body[min(1, len(member.Type.Body)):] // the tag's bits are the union's
		}
	}
	if len(t.Members) > 0 && t.Elem == nil && t.Default == nil {
		t.Min, t.Max = t.Members[0].Value, t.Members[len(t.Members)-1].Value
	}
}

func (c *Checker) native(s *scope, d *decl, t *types.Type) {
	t.Native, t.Elem = d.name, c.typ(s, d.Type)
	native, found := c.config.Natives[d.name]
	if !found {
		c.fail(s, d.Span, "no Go code is registered for the native "+d.name)
		return
	}
	t.MinBits, t.MaxBits, t.Traits = native.MinBits, native.MaxBits, native.Traits
	for _, parameter := range d.Params {
		t.Args = append(t.Args, s.values[parameter.Text])
	}
	for _, part := range native.Parts {
		field := c.newField(&types.Field{Name: part[0], Role: types.Part, Slot: -1, Seq: -1})
		t.Parts = append(t.Parts, field)
		partScope := *s
		partScope.source = &syntax.Source{Name: "part " + part[0] + " of " + d.name, Text: part[1]}
		if part[1] == "" {
			continue
		}
		written := syntax.ParseType(partScope.source, c.errors)
		if written != nil {
			field.Type = c.typ(&partScope, written)
		}
	}
}

// attributes returns the attributes by name, and refuses those that are not allowed.
func (c *Checker) attributes(s *scope, list []syntax.Attribute, allowed ...string) map[string]*syntax.Attribute {
	found := map[string]*syntax.Attribute{}
	for i, attribute := range list {
		takesArg := attribute.Text == "bytespan" || attribute.Text == "write" || attribute.Text == "echo"
		switch {
		case !slices.Contains(allowed, attribute.Text):
			c.fail(s, attribute.Span, "@"+attribute.Text+" has no meaning here"+spelling.Suggest(attribute.Text, allowed))
		case takesArg && attribute.Arg == nil:
			c.fail(s, attribute.Span, "@"+attribute.Text+" needs an argument")
		case !takesArg && attribute.Arg != nil:
			c.fail(s, attribute.Span, "@"+attribute.Text+" takes no argument")
		default:
			found[attribute.Text] = &list[i]
		}
	}
	return found
}

// numberComponents gives each component the number after the one before, imports first, unless it has its own.
func (c *Checker) numberComponents() {
	var number uint64
	owners, named := map[uint64]string{}, map[string]bool{}
	for _, f := range c.files {
		for _, d := range f.ordered {
			if d.Keyword != "component" {
				continue
			}
			s := f.scope()
			number++
			if d.Value != nil {
				number = uint64(c.smallConstant(s, d.Value, "a component's number", 1, 1<<31-1))
			}
			if other, taken := owners[number]; taken {
				c.fail(s, d.Span, fmt.Sprintf("%s and %s are both component %d", other, d.Text, number))
			}
			if named[d.Text] {
				c.fail(s, d.Span, "another file also has a component "+d.Text)
			}
			owners[number], named[d.Text] = d.Text, true
			c.Schema.Components = append(c.Schema.Components, c.component(s, d, number))
		}
	}
}

func (c *Checker) component(s *scope, d *decl, number uint64) *types.Component {
	component := &types.Component{Name: d.Text, Number: number, ByteSpan: -1, Type: c.instantiate(s, d, nil, nil, d.Span)}
	span := c.attributes(s, d.Attributes, "bytespan")["bytespan"]
	if span != nil {
		component.ByteSpan = c.smallConstant(s, span.Arg, "a bytespan", 0, 1<<25)
		c.later = append(c.later, func() {
			t, bits := component.Type, 8*int64(component.ByteSpan)
			if t.MinBits > bits && !t.Has(types.HasVariants) || t.MaxBits <= bits-8 {
				c.fail(s, span.Span, plural.Sprintf("%s never takes %d bytes", d.Text, component.ByteSpan))
			}
		})
	}
	return component
}

var tableScopes = map[string]types.Scope{"connection": types.PerConnection, "capture": types.PerCapture}

func (c *Checker) table(from *scope, d *decl, typeArgs []typeArg, at syntax.Span) *types.Table {
	if len(d.Params) > 0 {
		c.fail(d.file.scope(), d.Span, "a table takes keys in [brackets], not value parameters")
		return nil
	}
	if !c.hasArity(from, d, typeArgs, nil, at) {
		return nil
	}
	name, key := c.describe(typeArgs)
	if d.tables[key] != nil {
		return d.tables[key]
	}
	s, table := inside(from, d, typeArgs, nil), &types.Table{ID: c.tables, Name: d.name + name, Value: types.InvalidType}
	c.tables++
	d.tables[key] = table
	for attribute := range c.attributes(s, d.Attributes, "connection", "capture") {
		table.Scope = max(table.Scope, tableScopes[attribute])
	}
	for _, written := range d.Keys {
		t := c.typ(s, written)
		shape := c.shape(t)
		if t.Kind != types.Invalid && (shape == nil || shape.Class() == types.NodeClass || shape.Class() == types.FloatClass) {
			t = c.failType(s, written.Span, "a table's key is an integer, an enum, a bool or text, and "+t.Name+" is not")
		}
		table.Keys = append(table.Keys, t)
	}
	table.Value = c.tableValue(s, d.Type)
	return table
}

// record makes the shape of a built-in type: a struct whose fields are named and typed in step.
func (c *Checker) record(s *scope, at syntax.Span, name, fieldNames string, fieldTypes ...*types.Type) *types.Type {
	t := c.register(s, at, &types.Type{Kind: types.Struct, Name: name})
	for slot, fieldName := range strings.Fields(fieldNames) {
		c.addToRecord(t, fieldName, fieldTypes[slot])
	}
	return t
}

func (c *Checker) addToRecord(t *types.Type, name string, fieldType *types.Type) {
	if t.Kind == types.Invalid {
		return
	}
	slot := len(t.Slots)
	field := c.newField(&types.Field{Name: name, Type: fieldType, Slot: slot, Seq: slot})
	t.Slots, t.Fields = append(t.Slots, name), append(t.Fields, field)
	t.Body = append(t.Body, &types.Stmt{Field: field, Seq: slot, Ready: -1})
}

// entity makes the type of entity packets. Its shape's components are filled in once all are known.
func (c *Checker) entity(s *scope, written *syntax.Type) *types.Type {
	mode := written.Args[0].Path()
	if mode != "ids" && mode != "names" {
		return c.failType(s, written.Args[0].Span, "write entity(ids) or entity(names)")
	}
	name, at := "entity("+mode+")", written.Span
	key := fmt.Sprint(s.file.order, name)
	if c.interned[key] != nil {
		return c.interned[key]
	}
	varint := c.named(s, at, "varint")
	prefixed := types.Length{Prefix: varint}
	tagName, tag := "number", varint
	if mode == "names" {
		tagName, tag = "name", c.intern(s, at, &types.Type{Kind: types.String, Name: "string(varint)", Length: prefixed})
	}
	bytes := c.intern(s, at, &types.Type{Kind: types.Bytes, Name: "bytes(varint)", Length: prefixed})
	unknown := c.listOf(s, at, "[varint]", prefixed, c.record(s, at, "unknown component", tagName+" hex", tag, bytes))
	components := c.record(s, at, "components", "")
	c.postpone(components, func() {
		for _, component := range c.Schema.Components {
			c.addToRecord(components, component.Name, component.Type)
		}
		components.Body = nil // an entity has any of them, in any order
	})
	shape := c.record(s, at, name, "static id components unknown", varint, varint, components, unknown)
	c.interned[key] = c.register(s, at, &types.Type{Kind: types.Entity, Name: name, Elem: shape, ByName: mode == "names"})
	return c.interned[key]
}

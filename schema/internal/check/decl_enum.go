package check

import (
	"cmp"
	"slices"

	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

func (c *Checker) enum(s *scope, d *decl, t *types.Type) {
	c.tagType(s, d, t)
	t.Open = c.attributes(s, d.Attributes, "open")["open"] != nil
	c.members(s, d, t, t.Min, t.Max)
}

// union checks the members of a union. With no tag type, its first parameter is the tag.
func (c *Checker) union(s *scope, d *decl, t *types.Type) {
	c.attributes(s, d.Attributes)
	if d.Type == nil && len(d.Params) > 0 {
		t.Min, t.Max = types.MinInt, types.MaxInt
		t.Args = []*types.Expr{c.coerce(s, d.Params[0].Span, s.values[d.Params[0].Text], types.IntClass)}
	} else {
		c.tagType(s, d, t)
	}
	for slot, m := range c.members(s, d, t, t.Min, t.Max) {
		member := &types.Field{Name: m.Text, Type: types.NullType, Slot: slot}
		t.Fields = append(t.Fields, c.newField(member))
		if m.Type != nil {
			member.Type = c.typ(s, m.Type)
		}
		if c.takesOtherTags(s, m) {
			t.Default = member
			member.Type = c.builtinStruct(s, m.Span, t.Name+"."+m.Text, "tag value", cmp.Or(t.Elem, types.IntType), member.Type)
			member.Type.Body = member.Type.Body[min(1, len(member.Type.Body)):] // the tag's bits are the union's
		}
	}
	if len(t.Members) > 0 && t.Elem == nil && t.Default == nil {
		t.Min, t.Max = t.Members[0].Value, t.Members[len(t.Members)-1].Value
	}
}

// tagType resolves the integer type of an enum or of a union's tag.
func (c *Checker) tagType(s *scope, d *decl, t *types.Type) {
	t.Min, t.Max = types.MinInt, types.MaxInt
	if d.Type == nil {
		t.Elem = c.failTypef(s, d.Span, "%s needs an integer type, as in `%s %s u8 {`", d.Text, d.Keyword, d.Text)
		return
	}
	t.Elem = c.integerType(s, d.Type, "a tag")
	if t.Elem.Kind != types.Invalid {
		shape := c.shape(t.Elem)
		t.Min, t.Max = shape.Min, shape.Max
	}
}

// members numbers the members of an enum or a union, and returns their declarations in the same order.
func (c *Checker) members(s *scope, d *decl, t *types.Type, low, high types.Int) []syntax.Member {
	if len(d.Members) == 0 {
		c.fail(s, d.Span, d.Text+" has no members")
	}
	next := types.Int{}.Clamp(low, high)
	byName := map[string]bool{}
	byValue := map[types.Int]syntax.Member{}
	c.spend(stepsPerItem / 2 * len(d.Members))
	var others []syntax.Member // declared `= default`, and numbered last with a spare tag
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
			c.failf(s, m.Span, "%s and %s are both %s", other.Text, m.Text, next)
		case !next.Within(low, high):
			c.failf(s, m.Span, "%s is %s, which is outside %s", m.Text, next, t.Elem.Name)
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

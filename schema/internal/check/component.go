package check

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// sortedComponents returns every file's components in the byte order of their names.
func (c *Checker) sortedComponents() (sorted []*decl) {
	for _, f := range c.files {
		for _, d := range f.ordered {
			if d.Keyword == "component" {
				sorted = append(sorted, d)
			}
		}
	}
	slices.SortFunc(sorted, func(a, b *decl) int { return strings.Compare(a.Text, b.Text) })
	return sorted
}

// componentNames makes $components: an enum of the sorted components, from 1, in the fewest whole bytes.
func (c *Checker) componentNames(s *scope, at syntax.Span) *types.Type {
	const name = "$components"
	key, sorted := fmt.Sprint(s.file.order, name), c.sortedComponents()
	if len(sorted) == 0 {
		return c.failType(s, at, "the schema declares no component")
	}
	if c.interned[key] == nil {
		number := c.named(s, at, fmt.Sprint("u", (bits.Len(uint(len(sorted)))+7)&^7))
		t := &types.Type{Kind: types.Enum, Name: name, Declaration: name, Elem: number, Min: number.Min, Max: number.Max}
		for i, d := range sorted {
			t.Members = append(t.Members, types.Member{Name: d.Text, Value: types.Signed(int64(i + 1))})
		}
		c.interned[key] = c.register(s, at, t)
	}
	return c.interned[key]
}

// componentValue makes component<Form>(name): a union whose tag is given, with Form<T>(bytespan) for each component.
func (c *Checker) componentValue(s *scope, written *syntax.Type) *types.Type {
	named, at := written.TypeArgs[0], written.Span
	form, names := c.typeDecl(s, named.Name), c.componentNames(s, at)
	if form == nil || len(form.TypeParams) != 1 || len(form.Params) != 1 || len(named.TypeArgs)+len(named.Args) > 0 {
		return c.failType(s, named.Span, "component needs the bare name of a type that is declared as Form<T>(bytespan)")
	}
	tag := c.valueOf(s, written.Args[0], names)
	if tag == invalid {
		return types.InvalidType
	}
	t := c.register(s, at, &types.Type{
		Kind: types.Union, Name: "component<" + form.name + ">(" + shownText(tag) + ")",
		Args: []*types.Expr{tag}, Members: names.Members, Min: names.Min, Max: names.Max,
	})
	c.postpone(t, func() {
		for slot, d := range c.sortedComponents()[:len(t.Members)] {
			home, span := d.file.scope(), -1
			attribute := c.attributes(home, d.Attributes, "bytespan")["bytespan"]
			if attribute != nil {
				span = c.smallConstant(home, attribute.Arg, "a bytespan", 0, 1<<25)
			}
			value := []typeArg{{typ: c.instantiate(home, d, nil, nil, d.Span)}}
			member := c.instantiate(s, form, value, []*types.Expr{intConstant(types.Signed(int64(span)))}, at)
			t.Fields = append(t.Fields, c.newField(&types.Field{Name: d.Text, Type: member, Slot: slot}))
		}
	})
	return t
}

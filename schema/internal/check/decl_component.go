package check

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/base/plural"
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
		bytes := (bits.Len(uint(len(sorted))) + 7) / 8
		number := c.builtinNamed(s, at, fmt.Sprint("u", 8*bytes))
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
		Kind: types.Union, Name: "component<" + form.name + ">(" + constantText(tag) + ")",
		Args: []*types.Expr{tag}, Members: names.Members, Min: names.Min, Max: names.Max,
	})
	c.postponeBody(t, func() {
		for slot, d := range c.sortedComponents()[:len(t.Members)] {
			home, span := d.file.scope(), -1
			attribute := c.attributes(home, d.Attributes, "bytespan")["bytespan"]
			if attribute != nil {
				span = c.smallConstant(home, attribute.Arg, "a bytespan", 0, maxBytes)
			}
			value := []typeArg{{typ: c.instantiate(home, d, nil, nil, d.Span)}}
			member := c.instantiate(s, form, value, []*types.Expr{intConstant(types.Signed(int64(span)))}, at)
			t.Fields = append(t.Fields, c.newField(&types.Field{Name: d.Text, Type: member, Slot: slot}))
		}
	})
	return t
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
				c.failf(s, d.Span, "%s and %s are both component %d", other, d.Text, number)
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
		component.ByteSpan = c.smallConstant(s, span.Arg, "a bytespan", 0, maxBytes)
		c.later = append(c.later, func() {
			t, bits := component.Type, 8*int64(component.ByteSpan)
			if t.MinBits > bits && !t.Has(types.HasVariants) || t.MaxBits <= bits-8 {
				c.fail(s, span.Span, plural.Sprintf("%s never takes %d bytes", d.Text, component.ByteSpan))
			}
		})
	}
	return component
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
	varint := c.builtinNamed(s, at, "varint")
	prefixed := types.Length{Prefix: varint}
	tagName, tag := "number", varint
	if mode == "names" {
		tagName = "name"
		tag = c.intern(s, at, &types.Type{Kind: types.String, Name: "string(varint)", Length: prefixed})
	}
	bytes := c.intern(s, at, &types.Type{Kind: types.Bytes, Name: "bytes(varint)", Length: prefixed})
	unknown := c.listOf(s, at, "[varint]", prefixed, c.builtinStruct(s, at, "unknown component", tagName+" hex", tag, bytes))
	components := c.builtinStruct(s, at, "components", "")
	c.postponeBody(components, func() {
		for _, component := range c.Schema.Components {
			c.addBuiltinField(components, component.Name, component.Type)
		}
		components.Body = nil // an entity has any of them, in any order
	})
	shape := c.builtinStruct(s, at, name, "static id components unknown", varint, varint, components, unknown)
	c.interned[key] = c.register(s, at, &types.Type{Kind: types.Entity, Name: name, Elem: shape, ByName: mode == "names"})
	return c.interned[key]
}

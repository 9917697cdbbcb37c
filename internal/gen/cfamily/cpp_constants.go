package cfamily

import (
	"fmt"

	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/schema/types"
)

func (c cpp) data(name string, t *code.Term) string {
	d := t.Data
	var items []string
	switch {
	case d.Quantizer != nil:
		q := d.Quantizer.Quantizer
		least, span := c.float(float64(q.Min), 32), c.float(float64(q.Span), 32)
		return fmt.Sprintf("inline const wire::Quantizer %s{%s, %s, %d};", name, least, span, q.Steps)
	case d.Scale != nil:
		return c.scale(name, d.Scale, d.Clamps)
	case d.Hash != nil:
		return fmt.Sprintf("inline const wire::Crc %s(%s);", name, crcParameters(d.Hash))
	case d.Zero != nil:
		b := c.newBody()
		v := &code.Var{Name: "v", Form: t.Form}
		b.declare(&code.Stmt{Vars: []*code.Var{v}})
		b.fill(&code.Term{Op: code.Variable, Form: t.Form, Var: v}, d.Zero)
		return fmt.Sprintf("inline const %s %s = [] {\n%sreturn %s;\n}();", c.typeName(t.Form), name, b, b.name(v))
	case d.Code != nil:
		for _, digits := range d.Code.Codes {
			items = append(items, c.quote(digits))
		}
		return fmt.Sprintf("inline const wire::PrefixCode %s{%s};", name, rows(items))
	case d.Run != nil:
		for i, field := range d.Run.Names {
			items = append(items, fmt.Sprintf("{%s, %d}", c.quote(field), d.Run.Widths[i]))
		}
		return fmt.Sprintf("inline constexpr wire::RunField %s[] = {%s};", name, rows(items))
	}
	for _, item := range d.Items {
		items = append(items, c.newBody().term(item).code)
	}
	return fmt.Sprintf("inline const %s %s{%s};", c.typeName(t.Form), name, rows(items))
}

func (c cpp) scale(name string, t *types.Type, clamps bool) string {
	raw, d, exact := code.RawForm(t), t.Decimal, ""
	if d.Unit != 0 {
		exact = list(c.float(d.Step, 64), c.float(d.Offset, 64), c.float(d.Unit, 64))
	}
	least, most := c.integer(t.Elem.Shape.Min, raw, false), c.integer(t.Elem.Shape.Max, raw, false)
	fields := list(c.float(t.Step, 64), c.float(t.Offset, 64), least, most, fmt.Sprint(clamps), "{"+exact+"}")
	return fmt.Sprintf("inline const wire::Scale<%s> %s{%s};", c.typeName(raw), name, fields)
}

func (c cpp) editor(name string, t *code.Term) string {
	b, plain, item := c.newBody(), t, c.typeName(t.Form.Elem)
	if t.Primitive == code.KeyedEditor {
		plain = t.Args[0]
	}
	holds := "nullptr"
	if plain.Args[2].Op == code.Lambda {
		holds = "[]" + c.lambda(b, plain.Args[2].Function)
	}
	fields := list("{"+c.itemFunctions(plain.Args[0].Codec)+"}", b.term(plain.Args[1]).code, holds)
	if t.Primitive == code.Editor {
		return fmt.Sprintf("inline const wire::ListEditor<%s> %s{%s};", item, name, fields)
	}
	key := t.Args[1].Function
	return fmt.Sprintf("inline const wire::KeyedEditor<%s, %s> %s{\n{%s},\n[]%s,\n};",
		item, c.typeName(key.Result.Form), name, fields, c.lambda(b, key))
}

func (c cpp) registry(name string) string {
	var infos []string
	for _, component := range c.Components {
		infos = append(infos, fmt.Sprintf("{%s, %d, %d}", c.quote(component.Name), component.Number, component.ByteSpan))
	}
	return fmt.Sprintf("inline const wire::Registry<%s> %s{\n{%s},\n{%s},\n};",
		c.types[c.component], name, rows(infos), c.namesOf(c.component.Functions))
}

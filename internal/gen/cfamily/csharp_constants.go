package cfamily

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/schema/types"
)

func csharpConstant(typeName, name, value string) string {
	return fmt.Sprintf("private static readonly %s %s = new %[1]s%[3]s;", typeName, name, value)
}

// array returns the braces of an array's items.
func array(items []string) string {
	text := rows(items)
	if strings.HasPrefix(text, "\n") {
		return "{" + text + "}"
	}
	return "{ " + text + " }"
}

func (c csharp) data(name string, t *code.Term) string {
	d := t.Data
	var items []string
	switch {
	case d.Quantizer != nil:
		q := d.Quantizer.Quantizer
		least, span := c.float(float64(q.Min), 32), c.float(float64(q.Span), 32)
		return csharpConstant("Wire.Quantizer", name, fmt.Sprintf(" { Least = %s, Span = %s, Steps = %d }", least, span, q.Steps))
	case d.Scale != nil:
		return csharpConstant("Wire.Scale", name, c.scale(d.Scale, d.Clamps))
	case d.Hash != nil:
		return csharpConstant("Wire.Crc", name, "("+crcParameters(d.Hash)+")")
	case d.Zero != nil:
		b := c.newBody()
		v := &code.Var{Name: "v", Form: t.Form}
		b.declare(&code.Stmt{Vars: []*code.Var{v}})
		b.fill(&code.Term{Op: code.Variable, Form: t.Form, Var: v}, d.Zero)
		b.line("return %s;", b.name(v))
		value := c.lift(b, "make "+c.where+" zero", c.typeName(t.Form), nil)
		return fmt.Sprintf("private static %s %s = %s;", c.typeName(t.Form), name, value)
	case d.Code != nil:
		for _, digits := range d.Code.Codes {
			items = append(items, c.quote(digits))
		}
		return csharpConstant("Wire.PrefixCode", name, "(new[] "+array(items)+")")
	case d.Run != nil:
		var widths []string
		for i, field := range d.Run.Names {
			items, widths = append(items, c.quote(field)), append(widths, strconv.Itoa(d.Run.Widths[i]))
		}
		fields := fmt.Sprintf(" {\nNames = new[] %s,\nWidths = new[] %s,\n}", array(items), array(widths))
		return csharpConstant("Wire.Run", name, fields)
	}
	for _, item := range d.Items {
		items = append(items, c.newBody().term(item).code)
	}
	return fmt.Sprintf("private static %s %s = new %s[] %s;", c.typeName(t.Form), name, c.typeName(t.Form.Elem), array(items))
}

func (c csharp) scale(t *types.Type, clamps bool) string {
	raw, d := t.Elem.Shape, t.Decimal
	fields := []string{
		"Step = " + c.float(t.Step, 64), "Offset = " + c.float(t.Offset, 64),
		fmt.Sprint("Least = ", raw.Min.Int64()), fmt.Sprint("Most = ", raw.Max.Int64()),
	}
	if raw.Min.Negative() {
		fields = append(fields, "Signed = true")
	}
	if clamps {
		fields = append(fields, "Clamps = true")
	}
	if d.Unit != 0 {
		step, offset, unit := c.float(d.Step, 64), c.float(d.Offset, 64), c.float(d.Unit, 64)
		exact := fmt.Sprintf("{ Step = %s, Offset = %s, Unit = %s }", step, offset, unit)
		fields = append(fields, "Exact = new Wire.DecimalSteps "+exact)
	}
	return " " + array(fields)
}

var keyHashes = map[code.Kind]string{code.Bool: "key ? 1UL : 0", code.Wide: "key.Low", code.String: "(ulong)key.GetHashCode()"}

func (c csharp) editor(name string, t *code.Term) string {
	b, plain, item := c.newBody(), t, c.typeName(t.Form.Elem)
	if t.Primitive == code.KeyedEditor {
		plain = t.Args[0]
	}
	holds := "null"
	allows := plain.Args[2].Function
	if allows != nil {
		holds = b.name(allows.Params[0]) + " => " + c.closure(b, allows)
	}
	functions := "new Wire.Functions<" + item + ">(" + c.itemFunctions(plain.Args[0].Codec) + ")"
	listType, args := "Wire.ListEditor<"+item+">", "("+list(functions, b.term(plain.Args[1]).code, holds)+")"
	if t.Primitive == code.Editor {
		return csharpConstant(listType, name, args)
	}
	fn := t.Args[1].Function
	key := fmt.Sprintf("(ref %s %s) => %s", item, b.name(fn.Params[0]), c.keyPart(b, fn.Body[0].Terms[0]))
	hash := cmp.Or(keyHashes[fn.Result.Form.Kind], "(ulong)key")
	keyedType := "Wire.KeyedEditor<" + item + ", " + c.typeName(fn.Result.Form) + ">"
	return csharpConstant(keyedType, name, fmt.Sprintf("(\n    new %s%s,\n    %s, key => %s)", listType, args, key, hash))
}

func (c csharp) registry(name string) string {
	var infos []string
	for _, component := range c.Components {
		args := fmt.Sprintf("%s, %d, %d", c.quote(component.Name), component.Number, component.ByteSpan)
		infos = append(infos, "new Wire.ComponentInfo("+args+")")
	}
	union, tag := c.types[c.component], c.members[c.component.Tag]
	var fields source
	fields.line("Infos = new Wire.ComponentInfo[] %s,", array(infos))
	fields.line("Functions = new Wire.Functions<%s>(%s),", union, c.namesOf(c.component.Functions))
	fields.line("TypeOf = (ref %s v) => (int)v.%s,", union, tag)
	fields.line("SetType = (ref %s v, int type) => v.%s = (%s)type,", union, tag, c.tags[c.component])
	fields.line("CopyComponent = Copy,")
	return csharpConstant("Wire.Registry<"+union+">", name, " {\n"+fields.String()+"}")
}

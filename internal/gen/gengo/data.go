package gengo

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/schema/types"
)

// data returns the package-level variable that holds a program's constant.
func (b *body) data(t *code.Term) string {
	if b.shared[t.Data] == "" {
		b.shared[t.Data] = b.declareData(t)
	}
	return b.shared[t.Data]
}

func (b *body) declareData(t *code.Term) string {
	variable := func(role, value string) string { return b.variable(t.Data.Near+" "+role, value) }
	d := t.Data
	switch {
	case d.Quantizer != nil:
		q := d.Quantizer.Quantizer
		low, span := b.floatLiteral(float64(q.Min), 32), b.floatLiteral(float64(q.Span), 32)
		fields := fmt.Sprintf("{Min: %s, Span: %s, Steps: %d}", low, span, q.Steps)
		return variable("Quantizer", b.need("bitio")+".Quantizer"+fields)
	case d.Scale != nil:
		return variable("Scale", b.scale(d.Scale, d.Clamps))
	case d.Code != nil:
		return variable("Code", b.need("newPrefixCode")+"(\n"+rows(quoted(d.Code.Codes))+")")
	case d.Run != nil:
		var widths []string
		for _, width := range d.Run.Widths {
			widths = append(widths, strconv.Itoa(width))
		}
		fields := fmt.Sprintf("{\nNames: []string{%s},\nWidths: []int{%s},\n}", list(quoted(d.Run.Names)...), list(widths...))
		return variable("Run", b.runtime("Run")+fields)
	case d.Hash != nil:
		return b.hash(d.Hash)
	case d.Zero != nil:
		return variable("Zero", b.typed(d.Zero).code)
	}
	var items []string
	for _, item := range t.Data.Items {
		items = append(items, b.term(item).code)
	}
	return variable("Items", b.goType(t.Form)+"{\n"+rows(items)+"}")
}

func quoted(texts []string) (codes []string) {
	for _, text := range texts {
		codes = append(codes, strconv.Quote(text))
	}
	return codes
}

// rows returns items on lines of a moderate length.
func rows(items []string) string {
	const longest = 100
	var lines strings.Builder
	length := 0
	for i, item := range items {
		lines.WriteString(item + ",")
		length += len(item) + len(", ")
		if length > longest || i == len(items)-1 {
			lines.WriteString("\n")
			length = 0
		}
	}
	return lines.String()
}

func (p *printer) scale(t *types.Type, clamps bool) string {
	raw := t.Elem.Shape
	fields := fmt.Sprintf("Step: %s, Offset: %s", p.floatLiteral(t.Step, 64), p.floatLiteral(t.Offset, 64))
	fields += fmt.Sprintf(", Min: %s, Max: %s", raw.Min, raw.Max)
	d := t.Decimal
	if d.Unit != 0 {
		step, offset, unit := p.floatLiteral(d.Step, 64), p.floatLiteral(d.Offset, 64), p.floatLiteral(d.Unit, 64)
		fields += fmt.Sprintf(", Decimal: %s.Decimal{Step: %s, Offset: %s, Unit: %s}", p.need("bitio"), step, offset, unit)
	}
	if clamps {
		fields += ", Clamp: true"
	}
	return p.runtime("Scale[" + p.goType(code.RawForm(t)) + "]{" + fields + "}")
}

// hash returns the table of a CRC.
func (p *printer) hash(e *types.Expr) string {
	switch e.Text {
	case "crc32":
		return p.need("crc32") + ".IEEETable"
	case "crc32c":
		return p.variable("Table", p.need("crc32")+".MakeTable(crc32.Castagnoli)")
	}
	parameter := func(i int) uint64 { return e.Items[i].Int.Uint64() }
	return p.variable("CRC", fmt.Sprintf("%s(%d, %#x, %#x, %t, %#x)",
		p.need("newCRCModel"), parameter(0), parameter(1), parameter(2), parameter(3) != 0, parameter(4)))
}

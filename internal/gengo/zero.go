package gengo

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// zero returns something addressable that holds the schema's zero value of t. The interpreter works the value out, so the two cannot differ.
func (g *generator) zero(t *types.Type) (string, *bitio.Error) {
	value, err := g.schema.Codec.Zero(t)
	if err != nil {
		return "", err
	}
	goType, literal := g.goType(t), g.literal(t, value)
	if literal == "" && strings.HasSuffix(g.goZero(t), "{}") {
		return g.goZero(t), nil
	}
	if !strings.HasPrefix(literal, goType+"{") {
		literal = "(" + goType + ")(" + cmp.Or(literal, g.goZero(t)) + ")"
	}
	return g.variable("Zero", literal), nil
}

// literal returns code for a zero value, or "" if Go's own zero value is that.
func (g *generator) literal(t *types.Type, n codec.Node) (code string) {
	switch t = inMemory(t); {
	case n.Null() && t.Kind != types.Struct:
	case t.Kind == types.Bool:
		code = strconv.FormatBool(n.Bool())
	case t.Class() == types.IntClass:
		code = g.integer(site{t: t}).literal(n.Int())
		if t.Kind == types.Enum && n.Int() == zero {
			return ""
		}
	case t.Class() == types.FloatClass:
		code = floatLiteral(n.Float(), map[string]int{"float32": 32, "float64": 64}[g.goType(t)])
	case t.Kind == types.Quat:
		code = g.goType(t) + "{W: 1}"
	case t.Class() == types.TextClass || t.Kind == types.Bitstring:
		code = g.textLiteral(t, n)
	case t.Kind == types.List && n.Len() > 0: // whose items are all alike
		item := t.Fields[0].Type
		code = fmt.Sprintf("slices.Repeat(%s{%s}, %d)", g.goType(t), cmp.Or(g.literal(item, n.First()), g.goZero(item)), n.Len())
	case t.Kind == types.Struct || t.Kind == types.Union:
		code = g.recordLiteral(g.detailed(t), n)
	}
	if code == g.goZero(t) {
		return ""
	}
	return code
}

func (g *generator) textLiteral(t *types.Type, n codec.Node) string {
	switch goType := g.goType(t); {
	case n.Len() == 0:
		return ""
	case t.Kind == types.Bitstring:
		return fmt.Sprintf("%s{Bits: %d, Bytes: make([]byte, %d)}", goType, n.Len(), len(n.Bytes()))
	case strings.Trim(string(n.Bytes()), "\x00") != "":
		return textTerm(strconv.Quote(string(n.Bytes()))).as(goType)
	case goType == "string":
		return fmt.Sprintf(`strings.Repeat("\x00", %d)`, n.Len())
	default:
		return fmt.Sprintf("make(%s, %d)", goType, n.Len())
	}
}

func (g *generator) recordLiteral(rec *record, n codec.Node) string {
	var parts []string
	add := func(f *types.Field, value codec.Node) {
		if m := rec.memberOf[f]; m != nil {
			if code := g.literal(f.Type, value); code != "" {
				parts = append(parts, m.name+": "+code)
			}
		}
	}
	if rec.Kind == types.Union && n.Int() != zero {
		parts = append(parts, "Tag: "+rec.constants[rec.Member(n.Int())])
	}
	for child := range n.Children() {
		add(child.Field(), child)
	}
	if rec.Inline >= 0 && !n.Null() {
		for _, f := range rec.Fields {
			if f.Slot == rec.Inline && f.Type.Shape == n.Type() {
				add(f, n)
				break
			}
		}
	}
	return rec.name + "{" + strings.Join(parts, ", ") + "}"
}

package genlua

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// formOf returns the runtime's name for what the values of a shape are.
func formOf(shape *types.Type) string {
	//exhaustive:enforce
	switch shape.Kind {
	case types.Bool:
		return "bool"
	case types.Integer, types.Sizable, types.Bounded, types.Varint, types.Enum:
		return "integer"
	case types.Float, types.Quantized, types.Scaled:
		return "float"
	case types.String, types.CString:
		return "string"
	case types.Bytes, types.Pad:
		return "bytes"
	case types.Bitstring:
		return "bitstring"
	case types.Opaque:
		return "opaque"
	case types.Struct:
		return "struct"
	case types.Union:
		return "union"
	case types.List:
		return "list"
	case types.Null, types.Invalid, types.Variant, types.Variants, types.JSON: // a capture has no variants
	case types.Quat, types.Optional, types.Sized, types.Terminated, types.Compressed, types.Call, types.Native, types.Delta,
		types.Entity, types.Peek, types.Coded, types.Via, types.Padded: // no value has these as its shape
	}
	return "null"
}

// shape returns the description of a type that values have.
func (p *printer) shape(t *types.Type) string {
	form := formOf(t)
	if form == "bool" || form == "bytes" || form == "opaque" || form == "null" {
		return "nodes." + form
	}
	if p.shapes[t] == "" {
		facts := append([]string{"form = " + quote(form), "name = " + quote(t.Name)}, p.factsOf(t)...)
		p.shapes[t] = p.define("nodes.shape" + braced(facts))
	}
	return p.shapes[t]
}

// flags returns those of some facts that hold.
func flags(facts ...flag) (set []string) {
	for _, fact := range facts {
		if fact.holds {
			set = append(set, fact.name+" = true")
		}
	}
	return set
}

type flag struct {
	name  string
	holds bool
}

func (p *printer) factsOf(t *types.Type) []string {
	varies := t.Kind == types.Sizable || t.Kind == types.Bounded
	facts := flags(flag{"signed", t.Signed}, flag{"swapped", t.Swapped}, flag{"open", t.Open}, flag{"varies", varies})
	if t.Class() == types.IntClass {
		facts = append(facts, p.bounds(t)...)
	}
	if t.Class() == types.FloatClass {
		facts = append(facts, "width = "+number(t.FloatWidth()))
	}
	switch t.Kind {
	case types.Enum, types.Union:
		facts = append(facts, "names = "+p.names(t), "view = "+quote(p.viewKey(t)))
	case types.Quantized:
		q := t.Quantizer
		facts = append(facts, "low = "+p.float(float64(q.Min)), "span = "+p.float(float64(q.Span)))
		facts = append(facts, "steps = "+p.float(float64(q.Steps)))
	case types.Scaled:
		step, offset := t.Step, t.Offset
		if t.Decimal.Unit != 0 {
			step, offset = t.Decimal.Step, t.Decimal.Offset
			facts = append(facts, "unit = "+p.float(t.Decimal.Unit))
		}
		facts = append(append(facts, p.bounds(t.Elem.Shape)...), "step = "+p.float(step), "offset = "+p.float(offset))
	case types.String, types.CString:
		facts = append(facts, "encoding = "+p.encoding(t))
	case types.List:
		item := t.Fields[0].Type.Shape
		if item != nil && item.Kind != types.List { // a list may be its own item
			facts = append(facts, "item = "+p.shape(item))
		}
	}
	return facts
}

func (p *printer) bounds(t *types.Type) []string {
	return []string{"min = " + p.integer(t.Min), "max = " + p.integer(t.Max)}
}

// names returns the members of an enum or a union by their numbers.
func (p *printer) names(t *types.Type) string {
	var names []string
	for i, member := range t.Members {
		if t.Default == nil || i != t.Default.Slot {
			names = append(names, entry(p.integer(member.Value), quote(member.Name)))
		}
	}
	return p.define(braced(names))
}

func (p *printer) encoding(t *types.Type) string {
	//exhaustive:enforce
	switch t.Encoding {
	case types.UTF16:
		return p.define("text.utf16(" + order(t.Order) + ")")
	case types.Latin1:
		return "text.latin1"
	case types.Charset:
		charset := wire.NewCharset(t.Charset)
		characters := make([]string, 256)
		for b := range characters {
			characters[b] = "false"
			if character, ok := charset.Decode([]byte{byte(b)}); ok {
				characters[b] = quote(string(character))
			}
		}
		return p.call("text.charset", number(charset.Unit), p.table(characters...), truth(hasLongCharacters(charset)))
	case types.UTF8:
	}
	return "text.utf8"
}

// hasLongCharacters reports whether an encoding takes several bytes for some characters. All that do have this one.
func hasLongCharacters(charset *wire.Charset) bool {
	_, err := charset.Encode([]byte("中"))
	return err == nil
}

// field returns the description of a struct's field or a union's member.
func (p *printer) field(f *types.Field) string {
	if p.fields[f] != "" {
		return p.fields[f]
	}
	owner := p.owners[f]
	inline := isInline(owner, f)
	facts := append([]string{"name = " + quote(f.Name)}, flags(
		flag{"visible", f.Role == types.Visible},
		flag{"inline", inline},
		flag{"omits", f.Omitted != nil && !inline},
		flag{"part", f.Role == types.Part || f.Let && f.Slot < 0},
		flag{"repeats", f.Let && !f.Given},
		flag{"empty", f.Type == types.NullType},
		flag{"prefixed", f.Type != nil && f.Type.Length.Prefix != nil && f.Type.Length.Kind == types.Prefixed},
	)...)
	if owner.Kind == types.Struct {
		facts = append(facts, "step = "+quote(plan.PathName(owner, f)))
	} else if owner.Kind == types.Union && f != owner.Default {
		facts = append(facts, "tag = "+p.integer(owner.Members[f.Slot].Value))
	}
	if f.Read && f.Slot >= 0 {
		facts = append(facts, "slot = "+slot(f.Slot), "seq = "+number(f.Seq))
	}
	p.fields[f] = p.defineNew("nodes.field" + braced(facts))
	p.addFilters(owner, f)
	return p.fields[f]
}

func isInline(owner *types.Type, f *types.Field) bool {
	return owner.Kind == types.Struct && f.Slot >= 0 && f.Slot == owner.Inline
}

// slot returns the place of a field in its frame, or of an argument. Lua counts from 1.
func slot(index int) string { return number(index + 1) }

// zero returns a function that gives the zero value of a type.
func (p *printer) zero(t *types.Type) string {
	value, err := p.schema.Codec.Zero(t)
	switch {
	case t.Has(types.ReadsSender):
		return p.call("read.undecoded", p.leaveUndecoded("the zero value of "+t.Name+" depends on $from"))
	case err != nil:
		return p.call("read.failing", quote(string(err.Kind)), quote(err.Message))
	}
	return p.call("expr.constant", p.constantNode("nodes.item", value))
}

func (p *printer) constantNode(field string, n codec.Node) string {
	shape, value := n.Type(), "0"
	switch formOf(shape) {
	case "bool", "integer":
		value = p.integer(n.Int())
	case "float":
		value = p.float(n.Float())
	case "string", "bytes", "opaque":
		value = quote(string(n.Bytes()))
	case "bitstring":
		value = quote(string(n.Bytes()) + string(rune(-n.Len()&7)))
	case "struct", "union", "list":
		var children []string
		for child := range n.Children() {
			f := child.Field()
			if p.owners[f] == shape && shape.Kind == types.List {
				children = append(children, p.constantNode("nodes.item", child))
			} else if p.owners[f] == shape && f.Role != types.Part {
				children = append(children, p.constantNode(p.field(f), child))
			}
		}
		value = p.table(children...)
	}
	return p.define("nodes.constant(" + field + ", " + p.shape(shape) + ", " + value + ")")
}

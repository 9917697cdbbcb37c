package genlua

import (
	"math/bits"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// reader returns the function that reads a value, or a change of one, into a node.
func (p *printer) reader(value plan.Value) string {
	t := value.Type()
	msb := order(t.Order)
	switch v := value.(type) {
	case *plan.Number:
		return p.mapped(t, p.storedNumber(v))
	case *plan.Sizable:
		return p.call("read.sizable", p.shape(t), p.value(v.Width.Expr), msb)
	case *plan.Bounded:
		return p.call("read.bounded", p.shape(t), p.value(v.Min.Expr), p.value(v.Max.Expr), msb)
	case *plan.Mapped:
		return p.mapped(t, p.integerReader(v.Integer))
	case *plan.Symbol:
		return p.symbol(t)
	case *plan.Quaternion:
		return p.quaternion(t)
	case *plan.Text:
		return p.text(v)
	case *plan.Padding:
		return p.padding(v)
	case *plan.List:
		return p.list(v, false)
	case *plan.Optional:
		return p.call("read.optional", p.reader(v.Inner), msb)
	case *plan.Region:
		return p.region(v, false)
	case *plan.Layer:
		return p.layer(v)
	case *plan.Call:
		return p.routineCall(v)
	case *plan.Native:
		return p.native(t)
	case *plan.Delta:
		return p.call("read.delta", p.shapeOrNull(t.Elem.Shape), p.zero(t.Elem), p.reader(v.Change), order(t.Elem.Order))
	case *plan.Flip:
		return "change.flip"
	case *plan.Presence:
		return p.call("change.optional", p.reader(v.Plain), p.reader(v.Change), msb)
	case *plan.Edits:
		return p.edits(v)
	case *plan.Nothing:
		return "read.null"
	}
	return p.call("read.undecoded", p.leaveUndecoded(t.Name+" has no reader in Lua"))
}

// integerReader is reader for a length, a tag or an enum's base, which must not be left as bytes.
func (p *printer) integerReader(value plan.Value) string {
	if _, isNumber := value.(*plan.Number); isNumber {
		return p.reader(value)
	}
	return p.call("read.integral", p.reader(value))
}

func (p *printer) shapeOrNull(shape *types.Type) string {
	if shape == nil {
		return null
	}
	return p.shape(shape)
}

func (p *printer) storedNumber(v *plan.Number) string {
	shape, msb := p.shape(v.Stored), order(v.Stored.Order)
	switch {
	case v.Coding == wire.LEB128:
		return p.call("read.varint", shape, msb)
	case v.Stored.Kind == types.Float:
		return p.call("read.float", shape, msb)
	case v.Stored.Kind == types.Quantized:
		return p.call("read.quantized", shape, number(v.Width), msb)
	}
	return p.call("read.integer", shape, number(v.Width), p.integer(v.Min), p.integer(v.Max), msb)
}

// mapped makes the reader of an integer one of t, if that is an enum or a scaled number.
func (p *printer) mapped(t *types.Type, integer string) string {
	switch t.Kind {
	case types.Enum:
		return p.call("read.enum", p.shape(t), integer)
	case types.Scaled:
		return p.call("read.scaled", p.shape(t), integer)
	}
	return integer
}

func (p *printer) symbol(t *types.Type) string {
	var codes []string
	for _, code := range t.Codes {
		codes = append(codes, quote(code))
	}
	firstBits := min(10, bits.Len(uint(len(codes)))+2) // as in wire.NewCode
	return p.define(callText("read.symbol", p.shape(t.Elem), p.table(codes...), number(firstBits), order(t.Order)))
}

func (p *printer) quaternion(t *types.Type) string {
	var axes []string
	for _, f := range t.Elem.Fields {
		axes = append(axes, p.field(f))
	}
	component := p.shape(t.Elem.Fields[0].Type)
	return p.call("read.quaternion", p.shape(t.Elem), p.table(axes...), component, number(t.Width), order(t.Order))
}

func (p *printer) text(v *plan.Text) string {
	t, msb := v.Type(), order(v.Type().Order)
	zero := t.UnitBits() / 8
	if t.Encoding == types.Charset {
		charset := wire.NewCharset(t.Charset)
		zero = charset.Unit
		if hasLongCharacters(charset) {
			p.leaveUndecoded(t.Name + ", where it has a character of several bytes")
		}
	}
	span := p.call("length.to_zero", number(zero), quote(wire.UnitName(t)), msb)
	if v.Length != nil {
		span = p.span(t, v.Length)
	}
	if t.Kind == types.Bytes || t.Kind == types.Bitstring {
		return p.call("read."+formOf(t), p.shape(t), span, msb)
	}
	return p.call("read.string", p.shape(t.Shape), span, truth(t.Kind != types.String), msb)
}

func (p *printer) padding(v *plan.Padding) string {
	t, from := v.Type(), null
	if len(t.Args) == 2 {
		from = p.extent(t.Args[1])
	}
	return p.call("read.padding", p.shape(t), p.call("length.padding", p.value(v.Size.Expr), from))
}

// units returns the function that finds a length which is a prefix, a count, or the rest of a region.
func (p *printer) units(length *plan.Length) string {
	count := "expr.constant(0)"
	if length.Count != nil {
		count = p.value(length.Count.Expr)
	}
	switch length.Kind {
	case types.Prefixed:
		return p.call("length.prefixed", p.integerReader(length.Prefix))
	case types.Counted:
		return p.call("length.counted", count)
	}
	return p.call("length.to_end", count)
}

func (p *printer) span(t *types.Type, length *plan.Length) string {
	return p.call("length.span", p.units(length), number(t.UnitBits()))
}

func leastBits(t *types.Type) string { return number(int(min(t.MinBits, 1<<30))) }

func (p *printer) list(v *plan.List, isLayer bool) string {
	var end string
	//exhaustive:enforce
	switch v.Length.Kind {
	case types.Prefixed, types.Counted:
		end = p.call("length.items", p.units(v.Length), leastBits(v.Item.Type()))
	case types.ToEnd, types.SelfEnding:
		end = p.call("length.items_to_end", p.units(v.Length), leastBits(v.Item.Type()))
	case types.Until:
		mark := v.Length.Prefix
		end = p.call("length.until_mark", p.reader(mark), leastBits(mark.Type()), p.operand(v.Type().Length.Count))
	case types.UntilLast:
		end = p.call("length.until_last", quote(v.Length.Last))
	}
	return p.call("read.list", p.shape(v.Type()), end, p.reader(v.Item), truth(isLayer))
}

func (p *printer) region(v *plan.Region, recovers bool) string {
	t := v.Type()
	filler := p.call("read.filler", p.reader(v.Inner), truth(t.Width == 1))
	if t.Reversed {
		filler = p.call("read.reversed", p.reader(v.Inner))
	}
	return p.call("read.region", p.span(t, v.Length), p.recovering(t, filler, recovers))
}

// recovering lets the dissector go on after a region of known size, if it may have to.
func (p *printer) recovering(t *types.Type, filler string, fromErrors bool) string {
	if fromErrors || p.stopping[t] || isFramed(&p.schema.Protocol) {
		return p.call("read.recovering", filler, truth(fromErrors), truth(t.Has(types.UsesTables)))
	}
	return filler
}

func (p *printer) layer(v *plan.Layer) string {
	t := v.Type()
	switch t.Kind {
	case types.Terminated:
		return p.call("read.terminated", p.reader(v.Inner), number(t.Width), order(t.Order))
	case types.Peek:
		return p.call("read.peek", p.reader(v.Inner))
	case types.Compressed:
		return p.compressed(v)
	}
	if list, ok := v.Bytes.(*plan.List); ok {
		return p.call("read.via", p.list(list, true), p.reader(v.Inner))
	}
	return p.call("read.via", p.reader(v.Bytes), p.reader(v.Inner))
}

func (p *printer) compressed(v *plan.Layer) string {
	t, endsItself := v.Type(), v.Length.Kind == types.SelfEnding
	var filler string
	switch t.Algorithm {
	case "deflate", "gzip", "zlib", "lz4":
		filler = p.call("read.compressed", quote(t.Algorithm), p.reader(v.Inner), truth(endsItself), order(t.Order))
	default:
		filler = p.call("read.undecoded", p.leaveUndecoded(t.Name+" is compressed with "+t.Algorithm))
	}
	if !endsItself {
		filler = p.recovering(t, filler, false)
	}
	return p.call("read.region", p.span(t, v.Length), filler)
}

func (p *printer) native(t *types.Type) string {
	switch t.Kind {
	case types.Entity:
		return p.entity(t)
	case types.Variant, types.Variants:
		return p.call("read.variant", truth(t.Kind == types.Variants), order(t.Order))
	}
	return p.call("read.undecoded", p.leaveUndecoded(t.Name+" is a native"))
}

func (p *printer) entity(t *types.Type) string {
	static, id, components, unknown := t.Elem.Fields[0], t.Elem.Fields[1], t.Elem.Fields[2], t.Elem.Fields[3]
	item := unknown.Type.Fields[0].Type
	var known []string
	for i, component := range p.schema.Components {
		f, tag := components.Type.Fields[i], p.integer(types.Unsigned(component.Number))
		if t.ByName {
			tag = quote(component.Name)
		}
		filler := p.recovering(f.Type, p.call("read.filler", p.plain(f.Type), "false"), false)
		facts := []string{"field = " + p.field(f), "read = " + filler}
		if component.ByteSpan >= 0 {
			facts = append(facts, "bytespan = "+number(component.ByteSpan))
		}
		known = append(known, entry(tag, p.table(facts...)))
	}
	plain := func(f *types.Field) string { return p.member(f, p.plain(f.Type)) }
	holder := func(f *types.Field) string { return p.table("field = "+p.field(f), "shape = "+p.shape(f.Type)) }
	return p.call("read.entity", p.table(
		"name = "+quote(t.Name), "shape = "+p.shape(t.Elem), "order = "+order(t.Order), "by_name = "+truth(t.ByName),
		"static = "+plain(static), "id = "+plain(id),
		"components = "+holder(components), "unknown = "+holder(unknown), "item = "+p.shape(item), "known = "+p.table(known...),
		"tag = "+plain(item.Fields[0]), "bytes = "+plain(item.Fields[1]),
	))
}

func (p *printer) member(f *types.Field, reader string) string {
	return p.table("field = "+p.field(f), "read = "+reader)
}

func (p *printer) edits(v *plan.Edits) string {
	t, key := v.Type(), null
	if v.Key != nil {
		key = quote(v.Key.Name)
	}
	var counts string
	if t.Length.Kind == types.Counted {
		counts = p.table("min = "+p.integer(t.Length.Count.Int), "max = "+p.integer(t.Length.Count.Int))
	} else {
		counts = p.shape(t.Length.Prefix.Shape)
	}
	plain, change := p.reader(v.Plain), p.reader(v.Change)
	return p.call("change.list", p.shape(t), counts, plain, change, leastBits(v.Plain.Type()), key, order(t.Order))
}

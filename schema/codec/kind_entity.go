package codec

import (
	"fmt"
	"slices"

	"github.com/pktool/pktool/internal/base/plural"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// The layout of entity packets is in docs/wire-formats.md.

// entityForm names the pieces of an entity's shape.
type entityForm struct {
	static, id, components, unknown *types.Field
	item, tag, bytes                *types.Field // of an unknown component
	tagging                         uint64
}

// The first byte of an entity packet.
const taggedByNumber, taggedByName = 1, 2

func entityFormOf(t *types.Type) entityForm {
	fields := t.Elem.Fields
	item := fields[3].Type.Fields[0]
	form := entityForm{
		static: fields[0], id: fields[1], components: fields[2], unknown: fields[3],
		item: item, tag: item.Type.Fields[0], bytes: item.Type.Fields[1],
		tagging: taggedByNumber,
	}
	if t.ByName {
		form.tagging = taggedByName
	}
	return form
}

// componentFor returns the index of the component with a tag, or -1.
func (c *Codec) componentFor(tag Node) int {
	return slices.IndexFunc(c.schema.Components, func(component *types.Component) bool {
		if inArena(tag.Type().Kind) {
			return component.Name == string(tag.Bytes())
		}
		return component.Number == tag.raw().bits
	})
}

func hasLength(t *types.Type, component *types.Component) bool {
	return t.ByName || component.ByteSpan < 0
}

// tagSet finds tags that repeat.
type tagSet struct {
	few  [shortList]itemKey
	size int
	many map[itemKey]bool
}

func (m *machine) addTag(s *tagSet, tag Node) {
	key := keyOf(tag)
	switch {
	case slices.Contains(s.few[:s.size], key) || s.many[key]:
		m.fail(m.rangeKind, fmt.Sprintf("the component %.60s is repeated", tag))
	case s.size < len(s.few):
		s.few[s.size] = key
		s.size++
	case s.many == nil:
		s.many = map[itemKey]bool{key: true}
	default:
		s.many[key] = true
	}
}

func (d *Decoder) entity(t *types.Type, i int32) {
	form := entityFormOf(t)
	at := d.r.Pos()
	tagging := d.add(types.TaggingPart, at)
	mode := d.bits(t, 8)
	d.set(tagging, types.UintType, mode)
	d.finish(tagging, d.r.Pos())
	if mode != form.tagging {
		d.r.Fail(bitio.Constant, at, fmt.Sprintf("the tagging byte is %d, but %s has %d", mode, t.Name, form.tagging))
	}
	d.set(i, t.Elem, 0)
	if d.descend() {
		for _, f := range [...]*types.Field{form.static, form.id} {
			if d.r.Failure() == nil {
				d.field(f, f.Type)
				d.within(f.Name)
			}
		}
		if d.r.Failure() == nil {
			d.components(t, form)
		}
	}
	d.depth--
}

func (d *Decoder) components(t *types.Type, form entityForm) {
	i := d.add(form.components, d.r.Pos())
	base := len(d.matched)
	d.out.set(i, form.components.Type, 0)
	var tags tagSet
	outer := d.base.part(d.base.node.Child(form.components.Name))
	count := d.varint(types.CountPart, t)
	d.r.NeedItems(count, 8)
	for ; count > 0 && d.r.Failure() == nil; count-- {
		begin, mark := d.r.Pos(), d.out.mark()
		tag := Node{d.out, d.field(types.TagPart, form.tag.Type)}
		if d.r.Failure() != nil {
			break
		}
		omitsLength := !t.ByName && tag.raw().bits&1 != 0
		if !t.ByName {
			tag.raw().bits >>= 1
		}
		d.addTag(&tags, tag)
		d.steps -= len(d.schema.Components) / 8
		known := d.componentFor(tag)
		if known < 0 && omitsLength {
			const format = "component %s is unknown, and cannot be passed over: its @bytespan leaves out its length"
			d.r.Fail(bitio.Range, begin, fmt.Sprintf(format, tag))
		} else if known >= 0 && omitsLength == hasLength(t, d.schema.Components[known]) {
			name := d.schema.Components[known].Name
			d.r.Fail(bitio.Range, begin, "only one of the packet and the schema gives "+name+" a @bytespan")
		}
		if d.r.Failure() != nil {
			break
		}
		if known >= 0 {
			d.base = outer.part(outer.node.Child(d.schema.Components[known].Name))
			d.component(t, d.schema.Components[known], form.components.Type.Fields[known])
			continue
		}
		size := d.varint(types.ComponentLength, t)
		if d.r.NeedItems(size, 8) {
			d.r.Skip(8 * int(size))
		}
		d.out.truncate(mark)
		d.matched = append(d.matched, int32(begin))
	}
	d.finish(i, d.r.Pos())
	if !d.within(form.components.Name) && len(d.matched) > base {
		d.unknownComponents(form, i, d.matched[base:])
	}
	d.matched = d.matched[:base]
}

func (d *Decoder) component(t *types.Type, component *types.Component, f *types.Field) {
	i := d.add(f, d.r.Pos())
	size := uint64(component.ByteSpan)
	at := d.r.Pos()
	if hasLength(t, component) {
		size = d.varint(types.ComponentLength, t)
		if component.ByteSpan >= 0 && size != uint64(component.ByteSpan) {
			d.r.Fail(bitio.Range, at, plural.Sprintf("has %d bytes, but its bytespan is %d", size, component.ByteSpan))
		}
	}
	if d.r.NeedItems(size, 8) {
		d.region(f.Type, i, 8*int(size), false)
	}
	d.finish(i, d.r.Pos())
	d.within(f.Name)
}

// unknownComponents goes back for the components that begin at some positions.
// Their bits move from the known ones' node to theirs.
func (d *Decoder) unknownComponents(form entityForm, known int32, begins []int32) {
	end, width := d.r.Pos(), 0
	list := d.add(form.unknown, int(begins[0]))
	d.out.set(list, form.unknown.Type, 0)
	for _, begin := range begins {
		d.r.Seek(int(begin))
		if d.r.Failure() == nil {
			tag := (Node{d.out, d.field(form.item, form.item.Type)})
			if d.r.Failure() == nil && form.tag.Type.Kind == types.Varint {
				tag.First().raw().bits >>= 1
			}
			d.out.nodes[list].bits++
			width += d.r.Pos() - int(begin)
		}
	}
	d.finish(list, int(begins[0])+width)
	d.out.nodes[known].width -= uint32(width)
	d.r.Seek(end)
}

func (e *Encoder) entity(t *types.Type, in Node, i int32) {
	form := entityFormOf(t)
	if in.Type().Kind != types.Struct {
		e.failShape(t, in)
		return
	}
	e.out.set(i, t.Elem, 0)
	e.rawPart(types.TaggingPart, t, form.tagging, 8)
	for _, f := range [...]*types.Field{form.static, form.id} {
		e.field(f, f.Type, in.Child(f.Name))
		if e.within(f.Name) {
			return
		}
	}
	if e.descend() {
		e.components(t, form, in.Child(form.components.Name), in.Child(form.unknown.Name))
	}
	e.depth--
}

func (e *Encoder) components(t *types.Type, form entityForm, known, unknown Node) {
	i := e.add(form.components, e.w.Pos())
	count := unknown.Len()
	mark := e.temp.mark()
	defer e.temp.truncate(mark)
	e.out.set(i, form.components.Type, 0)
	if known.Type().Kind != types.Struct {
		e.failShape(form.components.Type, known)
	}
	for range known.Items() {
		count++
	}
	e.varint(types.CountPart, t, uint64(count))
	outer := e.base.part(e.base.node.Child(form.components.Name))
	for value := known.First(); value.Exists() && !e.failed(); value = known.After(value) {
		f := form.components.Type.Field(value.Field().Name)
		if f == nil {
			e.fail(bitio.Value, value.Field().Name+" is not a component")
			break
		}
		component := e.schema.Components[f.Slot]
		number := component.Number << 1
		if !hasLength(t, component) {
			number |= 1
		}
		tag := e.scalar(types.UintType, number)
		if t.ByName {
			e.temp.setText(tag.i, types.TextType, []byte(component.Name))
		}
		e.field(types.TagPart, form.tag.Type, tag)
		e.base = outer.part(outer.node.Child(f.Name))
		e.component(t, component, f, value)
	}
	e.close(i)
	if e.within(form.components.Name) || unknown.Len() == 0 {
		return
	}
	var tags tagSet
	list := e.add(form.unknown, e.w.Pos())
	e.out.set(list, form.unknown.Type, uint64(unknown.Len()))
	for index, item := 0, unknown.First(); item.Exists() && !e.failed(); index, item = index+1, unknown.After(item) {
		e.unknownComponent(t, form, item)
		tag := item.Child(form.tag.Name)
		if !e.lenient && e.componentFor(tag) >= 0 {
			e.fail(bitio.Value, fmt.Sprintf("%s is a known component, and belongs under components", tag))
		} else if !e.lenient {
			e.addTag(&tags, tag)
		}
		e.withinItem(index)
	}
	e.close(list)
	e.within(form.unknown.Name)
}

func (e *Encoder) unknownComponent(t *types.Type, form entityForm, item Node) {
	i := e.add(form.item, e.w.Pos())
	tag := item.Child(form.tag.Name)
	mark := e.temp.mark()
	e.out.set(i, form.item.Type, 0)
	number := !t.ByName && tag.Type().Class() == types.IntClass
	if number && tag.Int().Int64() < 0 {
		e.refuse(fmt.Sprintf("%s is outside the numbers of components, which are below 2^63", tag))
	}
	onWire := tag
	if number {
		onWire = e.scalar(types.UintType, tag.raw().bits<<1)
	}
	written := e.field(form.tag, form.tag.Type, onWire)
	if !e.within(form.tag.Name) {
		if number {
			e.out.nodes[written].bits >>= 1
		}
		e.field(form.bytes, form.bytes.Type, item.Child(form.bytes.Name))
		e.within(form.bytes.Name)
	}
	e.temp.truncate(mark)
	e.close(i)
}

func (e *Encoder) component(t *types.Type, component *types.Component, f *types.Field, value Node) {
	i := e.add(f, e.w.Pos())
	length := int32(-1)
	varint := entityFormOf(t).id.Type
	if hasLength(t, component) {
		length = e.placeholder(types.ComponentLength, varint, 8)
	}
	size := e.region(f.Type, value, i, 8)
	if component.ByteSpan >= 0 && size != component.ByteSpan {
		e.refuse(plural.Sprintf("has %d bytes, but its bytespan is %d", size, component.ByteSpan))
	}
	if length >= 0 && !e.failed() {
		e.patch(length, varint, e.scalarInt(types.Signed(int64(size))), false)
	}
	e.close(i)
	e.within(f.Name)
}

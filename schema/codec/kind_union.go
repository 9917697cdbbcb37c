package codec

import (
	"fmt"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// The fields of the struct that a union's default member is.
const defaultTag, defaultValue = 0, 1

// memberFor returns the member of a union that a tag means, or nil.
func memberFor(t *types.Type, tag types.Int) *types.Field {
	member := t.Member(tag)
	if member >= 0 {
		return t.Fields[member]
	}
	return t.Default
}

// tagOf returns the tag of a union's value, which for the default member is inside it.
func tagOf(union Node) (types.Int, bool) {
	other := union.Type().Default
	if other != nil && union.First().Field() == other {
		tag := union.First().Child(other.Type.Slots[defaultTag])
		return tag.Int(), tag.Exists()
	}
	return union.Int(), true
}

func (d *Decoder) union(t *types.Type, i int32) {
	at := d.r.Pos()
	var tag types.Int
	if t.Elem != nil {
		tag = d.part(types.TagPart, t.Elem)
	} else {
		tag = d.needInt(t.Args[0])
	}
	f := memberFor(t, tag)
	if f == nil && d.r.Failure() == nil {
		d.r.Fail(bitio.Range, at, fmt.Sprintf("%s is not a tag of %s", tag, t.Name))
	}
	if d.descend() && d.r.Failure() == nil {
		d.out.set(i, t, t.Members[f.Slot].Value.Uint64())
		if t.Has(types.UsesBaseline) {
			d.base = d.base.part(d.base.node.Child(f.Name))
		}
		if f == t.Default {
			d.defaultMember(f, tag)
		} else {
			d.field(f, f.Type)
		}
		d.within(f.Name)
	}
	d.depth--
}

func (d *Decoder) defaultMember(f *types.Field, tag types.Int) {
	i := d.beginDefault(f, tag)
	value := f.Type.Fields[defaultValue]
	d.base = d.baselineOf(value, d.base)
	d.field(value, value.Type)
	d.within(value.Name)
	d.finish(i, d.r.Pos())
}

func (e *Encoder) union(t *types.Type, in Node, i int32) {
	payload := in.First()
	f := payload.Field()
	if in.Type() != t {
		f = t.Field(f.Name)
	}
	if in.Type().Kind != types.Union || !payload.Exists() || f == nil {
		e.failShape(t, in)
		return
	}
	tag := t.Members[f.Slot].Value
	if f == t.Default {
		tag = e.tagOfDefault(t, payload)
	}
	if t.Elem != nil {
		e.part(types.TagPart, t.Elem, tag)
	} else {
		e.verifyTag(t, f, tag)
	}
	if e.descend() && !e.failed() {
		e.out.set(i, t, t.Members[f.Slot].Value.Uint64())
		if t.Has(types.UsesBaseline) {
			e.base = e.base.part(e.base.node.Child(f.Name))
		}
		if f == t.Default {
			e.defaultMember(f, tag, payload)
		} else {
			e.field(f, f.Type, payload)
		}
		e.within(f.Name)
	}
	e.depth--
}

// verifyTag refuses a member whose tag is not the one that the union's argument gives.
func (e *Encoder) verifyTag(t *types.Type, member *types.Field, tag types.Int) {
	given := e.needInt(t.Args[0])
	if given != tag && !e.failed() {
		e.refuse(fmt.Sprintf("%s has the tag %s, but the union is given %s", member.Name, tag, given))
	} else {
		e.tolerate()
	}
}

// tagOfDefault returns the tag that is given with the default member,
// and refuses one that a reader would take for another member's.
func (e *Encoder) tagOfDefault(t *types.Type, payload Node) types.Int {
	field := t.Default.Type.Fields[defaultTag]
	given := payload.Child(field.Name)
	owner := memberFor(t, given.Int())
	if given.Type().Class() != types.IntClass {
		e.failShape(field.Type, given)
	} else if owner != t.Default {
		e.refuse(fmt.Sprintf("%s is the tag of %s", given.Int(), owner.Name))
	}
	e.within(t.Default.Name + "." + field.Name)
	return given.Int()
}

func (e *Encoder) defaultMember(f *types.Field, tag types.Int, payload Node) {
	i := e.beginDefault(f, tag)
	value := f.Type.Fields[defaultValue]
	e.base = e.baselineOf(value, e.base)
	e.field(value, value.Type, payload.Child(value.Name))
	e.within(value.Name)
	e.close(i)
}

package code

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// This file is about values that are not read from the bits at hand: regions, layers and peeks.

func (f *function) readRegion(v *plan.Region, s site) {
	t := v.Type()
	bits := spanOf(f.readLength(v.Length, t.Width, s), t.Width)
	inside := f.block(plan.Read, func() { f.read(v.Inner, s.wrapped()) })
	if t.Reversed {
		f.refuseBothOrders(t)
		f.do(InReverse, bits, inside)
		return
	}
	f.do(InRegion, bits, truth(t.Width == 1), inside)
}

// aside emits a value into a writer of its own, and returns its bytes and its bits.
func (f *function) aside(inner plan.Value, s site, exact bool) (bytes, bits *Term) {
	t := inner.Type()
	if exact && f.ends[t] {
		f.refuse("%s has a terminated value, and lies in a region of bits", t.Name)
	}
	if exact {
		f.refuseBothOrders(t)
	}
	inside := f.block(plan.Write, func() {
		f.write(inner, s.wrapped())
		if exact && t.Has(types.Greedy) {
			f.do(EndExactRegion)
		}
	})
	vars := []*Var{{"region", bytesForm}, {"size", countForm}}
	f.emit(&Stmt{Action: Declare, Vars: vars, Terms: []*Term{act(Aside, opaqueForm, inside)}})
	return vars[0].term(), vars[1].term().within(counts)
}

func (f *function) writeRegion(v *plan.Region, s site) {
	t := v.Type()
	prefix := t.Length.Prefix
	if f.setsAside[prefix] {
		f.refuse("the length %s has a region of its own, or a field that is derived from later ones", prefix.Name)
	}
	if !t.Reversed {
		f.refuseReversals(t)
	}
	bytes, bits := f.aside(v.Inner, s, t.Width == 1)
	if t.Width == 1 {
		f.writeLength(t, v.Length, bits, s)
		f.placeAside(v.Inner.Type(), bits)
		f.do(WriteBitBytes, bytes, bits)
	} else {
		f.writeLength(t, v.Length, bytes.length(), s)
		f.placeAside(v.Inner.Type(), bits)
		if t.Reversed {
			f.forbidIf(inMidByte(), "a reversed region must begin on a byte boundary")
			f.do(Reverse, bytes)
		}
		f.do(WriteBytes, bytes)
	}
	f.endsHere(t, v.Length)
}

// refuseReversals is for a type whose inside is written aside, where the place in a byte is not known.
func (b *builder) refuseReversals(t *types.Type) {
	if b.reverses[t] {
		b.refuse("%s has a reversed region inside it", t.Name)
	}
}

func inMidByte() *Term {
	return compare(countArithmetic(types.Remainder, position(), number(8)), types.NotEqual, number(0))
}

// placeAside comes before the bits of a region are copied in. They were written from a byte boundary,
// where the order could change, so here it has to be able to as well.
func (f *function) placeAside(t *types.Type, bits *Term) {
	switch {
	case !f.mixed:
	case f.hasBothOrders(t):
		misplaced := problem{kind: bitio.Check, format: "the bit order changes in a region that begins inside a byte"}
		f.failIf(inMidByte(), position(), misplaced)
	default:
		f.inOrderIfAny(f.orderIn(t), bits)
	}
}

func (f *function) readLayer(v *plan.Layer, s site) {
	t := v.Type()
	inside := func() { f.read(v.Inner, s.wrapped()) }
	switch t.Kind {
	case types.Peek:
		if t.Has(types.UsesTables | types.HasVariants) {
			f.refuse("%s uses a table or has a variant", t.Name)
		}
		before := f.local("before", use(Bookmark, opaqueForm))
		inside()
		f.do(Rewind, before)
	case types.Terminated:
		f.refuseBothOrders(t)
		f.inOrder(t.Order)
		f.do(InRegion, act(TerminatedBits, countForm, number(t.Width)), always, f.block(plan.Read, inside))
		f.do(Skip, counted(Left))
	case types.Via:
		at, bytes := f.local("at", position()), f.borrow("layer", bytesForm)
		f.belowItem(func() { f.readBytesOf(v.Bytes, bytes) })
		f.do(InLayer, bytes, at, f.block(plan.Read, inside))
		f.giveBack(bytes)
	}
}

// isBytes reports whether a value can be read straight into bytes, or written from them.
func (b *builder) isBytes(v plan.Value) bool {
	form := b.formOf(v.Type())
	_, isList := v.(*plan.List)
	if !isList && form.Kind != Bytes && (form.Kind != List || !form.Elem.Is(unsigned(8))) {
		b.refuse("the layer %s is neither bytes nor a plain list", v.Type().Name)
	}
	return !isList
}

func (f *function) readBytesOf(v plan.Value, bytes *Term) {
	if f.isBytes(v) {
		f.read(v, site{at: asForm(bytes, f.formOf(v.Type()))})
		return
	}
	list := v.(*plan.List)
	if list.Length.Kind == types.UntilLast {
		f.refuse("the layer %s is an until last list", v.Type().Name)
		return
	}
	f.readItems(list, site{}, func(_, begin *Term) *Term {
		n := f.hold("item", f.readScalar(list.Item))
		f.failIf(outside(n, between(0, 255)), begin, problem{bitio.Range, "the layer gives %d, which is not a byte", []*Term{n}})
		f.assign(bytes, use(Appended, bytesForm, bytes, convert(n, unsigned(8))))
		return n
	})
}

// asForm returns bytes as a list of u8, which is the same in memory.
func asForm(bytes *Term, form *Form) *Term {
	seen := *bytes
	seen.Form = form
	return &seen
}

func (f *function) writeLayer(v *plan.Layer, s site) {
	t := v.Type()
	switch t.Kind {
	case types.Peek: // the value is checked, and nothing is written
		f.aside(v.Inner, s, false)
	case types.Terminated:
		f.refuseReversals(t)
		bytes, bits := f.aside(v.Inner, s, true)
		f.inOrder(t.Order)
		f.do(WriteBitBytes, bytes, bits)
		f.do(WriteBits, convert(integer(types.Unsigned(1<<t.Width-1)), uint64Form), number(t.Width))
		f.do(Align)
		f.do(EndsHere, number(0), number(0))
	case types.Via:
		bytes, _ := f.aside(v.Inner, s, false)
		if !f.setsAside[t.Layer] {
			f.writeBytesAs(v.Bytes, bytes)
			return
		}
		kept := f.borrow("layer", bytesForm)
		f.copy(kept, bytes)
		f.writeBytesAs(v.Bytes, kept)
		f.giveBack(kept)
	}
}

func (f *function) writeBytesAs(v plan.Value, bytes *Term) {
	f.belowItem(func() {
		if f.isBytes(v) {
			f.write(v, site{at: asForm(bytes, f.formOf(v.Type()))})
		} else if v.Type().Length.Kind != types.UntilLast {
			f.writeItems(v.(*plan.List), site{at: bytes}, func(i *Term) site { return site{at: bytes.item(i)} })
		}
	})
}

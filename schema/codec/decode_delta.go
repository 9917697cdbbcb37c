package codec

import (
	"fmt"

	"github.com/pktool/pktool/internal/base/plural"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// The layout of deltas is in docs/wire-formats.md.

// delta reads a changed bit and, if it is set, a change of old.
func (d *Decoder) delta(t *types.Type, i int32, old Node) {
	changed := d.flag(types.ChangedPart, t)
	switch {
	case d.r.Failure() != nil:
	case changed:
		d.change(t, i, old)
	default:
		d.copyInto(i, old)
	}
}

// change reads a value that differs from old.
func (d *Decoder) change(t *types.Type, i int32, old Node) {
	//exhaustive:enforce
	switch wire.ChangeOf(t) {
	case wire.Flip:
		d.set(i, t, old.raw().bits^1)
	case wire.ByField:
		d.structure(t, i, old)
	case wire.EditScript:
		d.editScript(t, i, old)
	case wire.ByPresence:
		if !d.flag(types.PresentPart, t) {
			d.set(i, types.NullType, 0)
		} else if old.Null() {
			d.fill(t.Elem, i)
		} else {
			d.change(t.Elem, i, old)
		}
	case wire.Whole:
		d.fill(t, i)
	}
}

// sameField returns old's child for a field, searching from the node next. Fields are asked for in order.
func sameField(old Node, next *int32, f *types.Field) Node {
	for ; *next < old.end(); *next += 1 + old.v.nodes[*next].descendants() {
		child := (Node{old.v, *next})
		if child.Field() == f {
			return child
		} else if child.Field().Seq > f.Seq {
			break
		}
	}
	return Node{}
}

// memberChange reads a field of a changed struct: as a delta, or in its plain form if the baseline lacks it.
func (d *Decoder) memberChange(s *reading, f *types.Field, i int32) {
	if f.Reserved() {
		d.copyInto(i, d.zero(f.Type))
		return
	}
	old := sameField(s.old, &s.next, f)
	if old.Exists() {
		d.delta(f.Type, i, old)
	} else {
		d.fill(f.Type, i)
	}
}

// gamma reads a part that is an Elias gamma code, in the bit order of t.
func (d *Decoder) gamma(f *types.Field, t *types.Type) int {
	d.r.SetOrder(t.Order)
	i := d.add(f, d.r.Pos())
	count := d.r.Gamma()
	d.set(i, types.UintType, uint64(count))
	d.finish(i, d.r.Pos())
	return int(count)
}

// editScript reads the change of a list: which old items are kept, changed or removed, the added ones, and then their order.
func (d *Decoder) editScript(t *types.Type, i int32, old Node) {
	f, begin, outer := t.Fields[0], d.r.Pos(), d.list
	d.set(i, t, 0)
	first, count := int32(len(d.out.nodes)), 0
	item := func(read func(int32)) {
		d.list = listPlace{inside: true, index: count}
		j := d.add(f, d.r.Pos())
		read(j)
		d.finish(j, d.r.Pos())
		if int(j) < len(d.out.nodes) {
			d.out.nodes[i].bits++
		}
		d.withinItem(count)
		count++
	}
	next, left := old.First(), old.Len()
	for d.r.Failure() == nil {
		at := d.r.Pos()
		kept := d.gamma(types.EditPart, t)
		if kept > left {
			d.r.Fail(bitio.Range, at, plural.Sprintf("the delta keeps %d items, but the baseline has %d left", kept, left))
		}
		for ; kept > 0 && d.r.Failure() == nil; kept-- {
			item(func(j int32) { d.copyInto(j, next) })
			next = old.After(next)
			left--
		}
		if left == 0 {
			break
		}
		removed := d.flag(types.EditPart, t)
		if !removed && d.r.Failure() == nil {
			item(func(j int32) { d.change(f.Type, j, next) })
		}
		next = old.After(next)
		left--
	}
	added := d.gamma(types.EditPart, t)
	d.r.NeedItems(uint64(added), leastBits(f.Type))
	for ; added > 0 && d.r.Failure() == nil; added-- {
		item(func(j int32) { d.fill(f.Type, j) })
	}
	d.list = outer
	if !holdsItems(t, types.Signed(int64(count))) && d.r.Failure() == nil {
		d.r.Fail(bitio.Range, begin, plural.Sprintf("the delta gives %d items, which %s cannot hold", count, t.Name))
	}
	key := wire.KeyOf(t)
	if key != nil && d.r.Failure() == nil {
		d.out.seal(i)
		d.indexItems(Node{d.out, i}, key)
		if d.flag(types.OrderPart, t) {
			d.reorder(t, first, count)
		}
	}
}

// holdsItems reports whether a list with a prefix or a constant length may have count items.
func holdsItems(t *types.Type, count types.Int) bool {
	if t.Length.Kind == types.Counted {
		return count == t.Length.Count.Int
	}
	prefix := t.Length.Prefix.Shape
	return count.Within(prefix.Min, prefix.Max) && (prefix.Kind != types.Enum || prefix.Open || prefix.Member(count) >= 0)
}

// reorder reads the runs that put a list's items, the nodes from first, in their order.
func (d *Decoder) reorder(t *types.Type, first int32, count int) {
	base := len(d.matched)
	defer func() { d.matched = d.matched[:base] }()
	for at := first; int(at) < len(d.out.nodes); at += 1 + d.out.nodes[at].descendants() {
		if d.out.nodes[at].fieldID() == t.Fields[0].ID {
			d.matched = append(d.matched, at)
		}
	}
	items := d.matched[base:]
	d.reordered = d.reordered[:0]
	for placed := 0; placed < count && d.r.Failure() == nil; {
		at := d.r.Pos()
		start := d.gamma(types.OrderPart, t)
		length := d.gamma(types.OrderPart, t) + 1
		for place := start; place < start+length && d.r.Failure() == nil; place++ {
			if place >= count || items[place] < 0 {
				const format = "the delta's order places item %d, which is missing or already placed"
				d.r.Fail(bitio.Range, at, fmt.Sprintf(format, place))
				break
			}
			item := Node{d.out, items[place]}
			d.reordered = append(d.reordered, d.out.nodes[item.i:item.end()]...)
			items[place] = -1
			placed++
		}
	}
	if d.r.Failure() != nil {
		return
	}
	kept := first // the parts move to the front
	for at := first; int(at) < len(d.out.nodes); {
		n := d.out.nodes[at]
		at += 1 + n.descendants()
		if n.fieldID() != t.Fields[0].ID {
			d.out.nodes[kept] = n
			kept++
		}
	}
	d.out.nodes = append(d.out.nodes[:kept], d.reordered...)
	d.out.keyed = nil
	d.spend(len(d.reordered))
}

package codec

import (
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// deltaField writes delta<T>. Both sides are first made canonical, so that only what the wire would carry is compared.
func (e *Encoder) deltaField(t *types.Type, in Node, i int32) {
	mark := e.temp.mark()
	old := e.resolveBaseline(t)
	now := e.canonical(t, in)
	if !e.failed() {
		part := e.add(types.NativePart, e.w.Pos())
		e.delta(t, now, old, part)
		e.close(part)
		e.copyInto(i, now)
	}
	e.temp.truncate(mark)
}

// delta writes a changed bit and, if it is set, a change of old.
func (e *Encoder) delta(t *types.Type, now, old Node, i int32) {
	changed := e.differ(now, old)
	e.flag(types.ChangedPart, t, changed)
	if changed {
		e.change(t, now, old, i)
	}
}

func (e *Encoder) differ(a, b Node) bool {
	return e.spend(1+a.Descendants()/4) && !a.Equal(b)
}

func (e *Encoder) change(t *types.Type, now, old Node, i int32) {
	//exhaustive:enforce
	switch wire.ChangeOf(t) {
	case wire.Flip:
		e.out.set(i, t, now.raw().bits)
	case wire.ByField:
		e.out.set(i, t, 0)
		if !e.compiledChange(t, now, old) {
			e.structChange(now, old)
		}
	case wire.EditScript:
		e.out.set(i, t, now.raw().bits)
		e.editScript(t, now, old)
	case wire.ByPresence:
		present := !now.Null()
		e.flag(types.PresentPart, t, present)
		if present && old.Null() {
			e.fill(t.Elem, now, i)
		} else if present {
			e.change(t.Elem, now, old, i)
		}
	case wire.Whole:
		e.fill(t, now, i)
	}
}

func (e *Encoder) structChange(now, old Node) {
	next := old.i + 1
	for child := range now.Children() {
		f := child.Field()
		if isOmitted(f) {
			f = omittedField(now.Type(), f)
		}
		if f == nil || f.Let || f.Reserved() || f.Role == types.Part {
			continue
		}
		i := e.add(f, e.w.Pos())
		was := sameField(old, &next, f)
		if was.Exists() {
			e.delta(f.Type, child, was, i)
		} else {
			e.fill(f.Type, child, i)
		}
		e.close(i)
		if e.within(f.Name) {
			return
		}
	}
}

func (e *Encoder) gamma(f *types.Field, t *types.Type, count int) {
	i := e.add(f, e.w.Pos())
	if !e.cut {
		e.w.SetOrder(t.Order)
		e.w.Gamma(uint32(e.lie(i, types.Signed(int64(count))).Uint64()))
	}
	e.out.set(i, types.UintType, uint64(count))
	e.close(i)
}

// newItem is an item of a list whose edit script is being written.
type newItem struct {
	node  int32
	place int32 // in the order in which the script gives the items
	isOld bool  // an old item became it
}

// editScript writes the change of a list: which old items are kept, changed or removed, the added ones, and then their order.
func (e *Encoder) editScript(t *types.Type, now, old Node) {
	f := t.Fields[0]
	key := wire.KeyOf(t)
	firstNew, firstOld := len(e.newItems), len(e.matched)
	defer func() { e.newItems, e.matched = e.newItems[:firstNew], e.matched[:firstOld] }()
	items, became := e.matchItems(now, old, key)

	placed, kept := int32(0), 0
	for at, was := 0, old.First(); was.Exists() && !e.failed(); at, was = at+1, old.After(was) {
		index, item := int(became[at]), Node{}
		removed := index < 0
		if !removed {
			item = Node{now.v, items[index].node}
			items[index].place = placed
			placed++
			if !e.differ(item, was) {
				kept++
				continue
			}
		}
		e.gamma(types.EditPart, t, kept)
		kept = 0
		e.flag(types.EditPart, t, removed)
		if !removed {
			i := e.add(f, e.w.Pos())
			e.change(f.Type, item, was, i)
			e.close(i)
			e.withinItem(index)
		}
	}
	e.gamma(types.EditPart, t, kept)

	e.gamma(types.EditPart, t, now.Len()-int(placed))
	for at := 0; at < len(items) && !e.failed(); at++ {
		if !items[at].isOld {
			items[at].place = placed
			placed++
			e.field(f, f.Type, Node{now.v, items[at].node})
			e.withinItem(at)
		}
	}
	if key != nil {
		e.order(t, items)
	}
}

// matchItems pairs the items of two lists by key or, if there is none, by place. It returns the new items and, for each
// old one, the index of the new one that it became, or -1. It pushes them on e.newItems and e.matched.
func (e *Encoder) matchItems(now, old Node, key *types.Field) (items []newItem, became []int32) {
	firstNew, firstOld := len(e.newItems), len(e.matched)
	for item := range now.Items() {
		e.newItems = append(e.newItems, newItem{node: item.i})
	}
	items = e.newItems[firstNew:]
	if key != nil {
		e.indexItems(now, key)
	}
	for item := range old.Items() {
		index := int32(len(e.matched) - firstOld)
		found := int(index) < len(items)
		if key != nil {
			index, found = e.seen[keyOf(item.Child(key.Name))]
		}
		if found && !items[index].isOld {
			items[index].isOld = true
		} else {
			index = -1
		}
		e.matched = append(e.matched, index)
	}
	return items, e.matched[firstOld:]
}

// order writes the runs that turn the script's order into the list's, if they differ.
func (e *Encoder) order(t *types.Type, items []newItem) {
	runFrom := func(at int) int {
		length := 1
		for at+length < len(items) && items[at+length].place == items[at].place+int32(length) {
			length++
		}
		return length
	}
	differs := len(items) > 0 && runFrom(0) < len(items)
	e.flag(types.OrderPart, t, differs)
	if !differs {
		return
	}
	for at := 0; at < len(items); at += runFrom(at) {
		e.gamma(types.OrderPart, t, int(items[at].place))
		e.gamma(types.OrderPart, t, runFrom(at)-1)
	}
}

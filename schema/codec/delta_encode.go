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
		if e.flag(types.ChangedPart, t, e.differ(now, old)) {
			e.change(t, now, old, part)
		}
		e.close(part)
		e.copyInto(i, now)
	}
	e.temp.cut(mark)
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
		present := e.flag(types.PresentPart, t, !now.Null())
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
		if !was.Exists() {
			e.fill(f.Type, child, i)
		} else if e.flag(types.ChangedPart, f.Type, e.differ(child, was)) {
			e.change(f.Type, child, was, i)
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

func (e *Encoder) editScript(t *types.Type, now, old Node) {
	// The stack holds, for each new item, its node and then its place in the script's order.
	base, count, key, f := len(e.matched), now.Len(), wire.KeyOf(t), t.Fields[0]
	defer func() { e.matched = e.matched[:base] }()
	for item := range now.Items() {
		e.matched = append(e.matched, item.i, -1)
	}
	// Then, for each old item, the index of the new one that it became, or -1.
	if key != nil {
		e.indexItems(now, key)
	}
	index := int32(0)
	for item := range old.Items() {
		became, found := index, int(index) < count
		if key != nil {
			became, found = e.seen[keyOf(item.Child(key.Name))]
		}
		index++
		if !found || e.matched[base+2*int(became)+1] == 0 {
			became = -1
		} else {
			e.matched[base+2*int(became)+1] = 0
		}
		e.matched = append(e.matched, became)
	}
	placed, kept, was := int32(0), 0, old.First()
	for at := base + 2*count; was.Exists() && !e.failed(); at, was = at+1, old.After(was) {
		became, item := int(e.matched[at]), Node{}
		if became >= 0 {
			item, e.matched[base+2*became+1] = Node{now.v, e.matched[base+2*became]}, placed
			placed++
			if !e.differ(item, was) {
				kept++
				continue
			}
		}
		e.gamma(types.EditPart, t, kept)
		kept = 0
		if !e.flag(types.EditPart, t, became < 0) {
			i := e.add(f, e.w.Pos())
			e.change(f.Type, item, was, i)
			e.close(i)
			e.withinItem(became)
		}
	}
	e.gamma(types.EditPart, t, kept)
	e.gamma(types.EditPart, t, count-int(placed))
	for at := 0; at < count && !e.failed(); at++ {
		if e.matched[base+2*at+1] < 0 {
			e.matched[base+2*at+1] = placed
			placed++
			e.field(f, f.Type, Node{now.v, e.matched[base+2*at]})
			e.withinItem(at)
		}
	}
	if key != nil {
		e.order(t, e.matched[base:base+2*count])
	}
}

// order writes the runs that turn the script's order into the list's, if they differ.
func (e *Encoder) order(t *types.Type, items []int32) {
	runFrom := func(at int) (length int) {
		for length = 1; 2*(at+length) < len(items) && items[2*(at+length)+1] == items[2*at+1]+int32(length); {
			length++
		}
		return length
	}
	if !e.flag(types.OrderPart, t, len(items) > 0 && 2*runFrom(0) < len(items)) {
		return
	}
	for at := 0; 2*at < len(items); at += runFrom(at) {
		e.gamma(types.OrderPart, t, int(items[2*at+1]))
		e.gamma(types.OrderPart, t, runFrom(at)-1)
	}
}

package code

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// leastBits is a type's least size, kept small enough to multiply in an int of any platform.
func leastBits(t *types.Type) *Term { return number(int(min(t.MinBits, 1<<14))) }

func (f *function) readList(v *plan.List, s site) {
	kind := v.Length.Kind
	if kind != types.Prefixed && kind != types.Counted {
		f.clear(s.at)
		f.readItems(v, s, func(i, _ *Term) *Term {
			f.assign(s.at, use(Resized, s.at.Form, s.at, sum(i, number(1))))
			f.read(v.Item, s.inner(s.at.item(i)))
			return s.at.item(i)
		})
		return
	}
	f.assign(s.at, use(Resized, s.at.Form, s.at, f.readCount(v, s)))
	previous := f.startItems(v.Item.Type())
	f.each(s.at, func(i *Term) {
		f.inItem(listPlace{index: i, previous: previous}, func() { f.read(v.Item, s.inner(s.at.item(i))) })
	})
}

func (f *function) readCount(v *plan.List, s site) *Term {
	return act(ItemCount, countForm, f.readLength(v.Length, 1, s), leastBits(v.Item.Type()))
}

// readItems reads the items of any list one by one. It tells read the index of each and the bit at which that begins,
// and takes from it where the item is.
func (f *function) readItems(v *plan.List, s site, read func(index, begin *Term) *Term) {
	kind, itemType := v.Length.Kind, v.Item.Type()
	var count, end *Term
	switch kind {
	case types.Prefixed, types.Counted:
		count = f.local("count", f.readCount(v, s))
	case types.ToEnd:
		end = f.local("end", sum(position(), f.readLength(v.Length, 1, s)))
	}
	previous := f.startItems(itemType)
	round := func(i *Term) {
		var item *Term
		if kind == types.Until {
			f.readMark(v.Length, i)
		}
		f.inItem(listPlace{index: i, previous: previous}, func() {
			begin := f.local("begin", position())
			item = read(i, begin)
			switch {
			case end != nil:
				f.do(TookBits, begin, end)
			case count == nil && itemType.MinBits == 0:
				f.do(TookBits, begin, position())
			}
		})
		if kind == types.UntilLast {
			f.breakIf(f.markOf(v, item, decoded))
		}
	}
	switch {
	case count != nil:
		f.each(count, round)
	case end != nil:
		f.while(act(MoreItems, boolForm, end, leastBits(itemType)), round)
	default:
		f.while(act(CountItem, boolForm), round)
	}
}

// markOf returns whether an item of an `until last` list says that it is the last.
func (f *function) markOf(v *plan.List, item *Term, st state) *Term {
	mark := f.scalarField(reference{t: v.Item.Type(), at: item, state: st}, v.Length.Last, types.BoolClass)
	return and(Not(anyOf(mark.guards)), mark.Term)
}

// readMark leaves the loop of an until list if its mark is next, and else reads nothing.
func (f *function) readMark(length *plan.Length, index *Term) {
	before, outer := f.local("before", use(Bookmark, opaqueForm)), f.list
	f.list = listPlace{index: index}
	found := f.isMark(length)
	f.list = outer
	f.when(act(EndsList, boolForm, before, found, leastBits(length.Prefix.Type())), func() {
		path := f.path
		f.path = joinPath(path, types.TerminatorPart.Name)
		f.leaveIfFailed()
		f.path = path
		f.emit(&Stmt{Action: Break})
	})
}

// isMark reads what may be the mark of an until list.
func (f *function) isMark(length *plan.Length) *Term {
	t := length.Prefix.Type()
	isPlain := f.isNumber(length.Prefix) || t.Kind == types.Bytes || t.Kind == types.String
	if !isPlain || t.Has(types.UsesTables|types.HasVariants) {
		f.refuse("%s ends a list, and is neither a number nor plain text", t.Name)
		return never
	}
	got, want := f.hold("mark", f.readScalar(length.Prefix)), f.expr(length.Count)
	if got.Form.Kind == Float {
		want.Term = f.rounded(t.Shape, want.Term, false)
	}
	return and(Not(anyOf(want.guards)), Not(differ(unwidened(got), unwidened(want.Term))))
}

func (f *function) writeList(v *plan.List, s site) {
	f.writeItems(v, s, func(i *Term) site { return s.inner(s.at.item(i)) })
}

// writeItems writes a list with as many items as s has, and takes each from a function.
func (f *function) writeItems(v *plan.List, s site, itemAt func(index *Term) site) {
	t, kind, count := v.Type(), v.Length.Kind, s.at.length()
	f.writeLength(t, v.Length, count, s)
	if kind == types.UntilLast {
		f.forbidIf(compare(count, types.Equal, number(0)), "is empty, but "+literally(t.Name)+" ends with an item")
	}
	f.do(CountItems, count)
	f.leaveIfFailed()
	var starts *Term
	if kind == types.Until {
		starts = f.borrow("starts", &Form{Kind: List, Elem: countForm})
	}
	previous := f.startItems(v.Item.Type())
	f.each(s.at, func(i *Term) {
		place := listPlace{index: i, previous: previous}
		if kind == types.UntilLast {
			place.last = compare(i, types.Equal, difference(count, number(1)))
		}
		if starts != nil {
			f.assign(starts, use(Appended, starts.Form, starts, position()))
		}
		f.inItem(place, func() { f.writeItem(v, itemAt(i)) })
	})
	f.checked = true
	if starts != nil {
		f.writeMark(v.Length, starts)
		f.giveBack(starts)
	}
	f.endsHere(t, v.Length)
}

func (f *function) writeItem(v *plan.List, item site) {
	kind, t := v.Length.Kind, v.Item.Type()
	begin := f.local("begin", position())
	f.write(v.Item, item)
	if kind >= types.ToEnd && t.MinBits == 0 {
		f.forbidIf(compare(position(), types.Equal, begin), "the item takes no bits, so a reader could not count it")
	}
	if kind == types.UntilLast && !marksLast(t.Shape) {
		misplaced := compare(f.markOf(v, item.at, given), types.NotEqual, f.list.last)
		f.forbidIf(misplaced, literally(v.Length.Last)+" must be true in the last item, and in no other")
	}
}

// writeMark ends an until list, and fails on an item that a reader would take for the end.
func (f *function) writeMark(length *plan.Length, starts *Term) {
	f.write(length.Prefix, site{at: f.need(length.Count)})
	f.leaveIfFailed()
	test := f.block(plan.Read, func() { f.ret(f.isMark(length)) })
	test.Op, test.Function.Result = Lambda, &Var{Form: boolForm}
	early := f.local("early", act(FirstMark, countForm, starts, test))
	f.when(compare(early, types.GreaterOrEqual, number(0)), func() {
		f.atItem(early, func() {
			format := "the item begins with " + literally(length.Count.Source) + ", which would end the list"
			f.failIf(always, starts.item(early), problem{kind: bitio.Value, format: format})
		})
	})
}

// borrow returns an empty list that costs no allocation if it is given back.
func (f *function) borrow(name string, form *Form) *Term {
	return f.local(name, act(Borrow, pointerTo(form))).deref()
}

func (f *function) giveBack(list *Term) { f.do(GiveBack, list.address()) }

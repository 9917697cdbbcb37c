package bytecode

import (
	"math"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

func (r *reader) list(v *plan.List, into target) {
	t, kind := v.Type(), v.Length.Kind
	_, hasMark := markOf(v.Length)
	switch {
	case t.Has(types.UsesBaseline) || kind == types.Until && !hasMark:
		r.fill(v, into)
	case kind == types.UntilLast || v.Item.Type().Has(types.LooksBack):
		r.withNode(into, func(into target) { r.items(v, into) })
	default:
		r.items(v, into)
	}
}

// markOf returns the lane of the end mark of an until list, if that is one number with one form.
func markOf(length *plan.Length) (Lane, bool) {
	prefix, ok := length.Prefix.(*plan.Number)
	if !ok || length.Kind != types.Until || length.Count.Op != types.Const || !isInteger(prefix.Type()) || prefix.Width == 0 {
		return Lane{}, false
	}
	return laneOf(prefix).only(prefix, length.Count.Int)
}

func (r *reader) items(v *plan.List, into target) {
	var length Operand
	if v.Length.Kind != types.Until && v.Length.Kind != types.UntilLast {
		length = r.count(v, v.Length, 1)
	}
	looksBack := v.Item.Type().Has(types.LooksBack)
	if looksBack {
		r.emit(Instruction{Op: BeginList})
	}
	if v.Length.Kind == types.Prefixed || v.Length.Kind == types.Counted {
		r.countedItems(v, into, length)
	} else {
		r.openEndedItems(v, into, length)
	}
	if looksBack {
		r.emit(Instruction{Op: EndList})
	}
}

// item returns the node of the item that it reads, if the list looks at that.
func (r *reader) item(v *plan.List, list target) Operand {
	f, looksBack := v.Type().Fields[0], v.Item.Type().Has(types.LooksBack)
	if !looksBack && v.Length.Kind != types.UntilLast {
		kept := r.keeps(f, list)
		if !kept || !r.filteredItem(f, v.Item) {
			r.child(f, v.Item, kept)
		}
		return Operand{}
	}
	into := r.open(f, true)
	r.value(v.Item, into)
	r.close(into)
	if looksBack {
		r.emit(Instruction{Op: PassItem, X: into.node})
	}
	return into.node
}

func (r *reader) countedItems(v *plan.List, into target, count Operand) {
	r.set(into, v.Type(), count)
	left := r.register()
	site := &Site{}
	done := &label{}
	r.jump(Instruction{Op: BeginItems, To: left, X: count, Site: site}, done)
	first := r.here()
	site.Cost = r.measure(func() { r.item(v, into) })
	r.emit(Instruction{Op: Repeat, To: left, target: first})
	r.land(done)
}

// openEndedItems reads items until a mark, until the last, or for some bits.
func (r *reader) openEndedItems(v *plan.List, into target, bits Operand) {
	t := v.Type()
	count := r.register()
	begin := r.register()
	done := &label{}
	end := constant(math.MaxInt64)
	if v.Length.Kind == types.ToEnd {
		r.markPosition(begin)
		end = r.compute(Instruction{Op: Add, X: Operand{Register: begin}, Y: bits})
	}
	r.assign(count, constant(0))
	next := Instruction{Op: NextItem, To: count, X: Operand{Register: begin}, Y: end, target: r.here(), Site: &Site{}}
	r.jump(Instruction{Op: MoreItems, To: begin, X: end, Mask: uint64(v.Item.Type().MinBits)}, done)
	if mark, ok := markOf(v.Length); ok {
		r.useOrder(mark.Stored)
		r.jump(Instruction{Op: AtMark, Mask: mark.Low ^ mark.Flip, Site: &Site{Lane: mark}}, done)
	}
	next.Cost = r.measure(func() {
		item := r.item(v, into)
		if v.Length.Kind == types.UntilLast {
			r.emit(Instruction{Op: IsLast, X: item, target: int32(len(r.code)) + 2, Site: &Site{Type: t}})
		}
	})
	next.Cost.Steps += 4 // for a mark that was not one
	r.emit(next)
	if v.Length.Kind == types.UntilLast {
		next.target = r.here() + 1
		r.emit(next)
	}
	r.land(done)
	if v.Length.Kind == types.Until {
		r.child(types.TerminatorPart, v.Length.Prefix, r.Keep == nil)
	}
	r.set(into, t, Operand{Register: count})
}

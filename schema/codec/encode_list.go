package codec

import (
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

func (e *Encoder) listOf(t *types.Type, in Node, i int32) {
	if in.Type().Kind != types.List {
		e.failShape(t, in)
		return
	}
	e.length(t, in.Len())
	e.out.set(i, t, uint64(in.Len()))
	outer, base, starts := e.list, e.base, len(e.itemStarts)
	old := base.node.First()
	e.list = listPlace{inside: true}
	for item := in.First(); item.Exists() && e.w.Failure() == nil && !e.cut; item = in.After(item) {
		if t.Has(types.UsesBaseline) {
			e.base = base.part(old)
			old = base.node.After(old)
		}
		e.item(t, item, in.Len())
		if e.list.index > fewItems/16 && !e.needsNodes() {
			e.dropNodes(e.list.previous.i)
		}
	}
	e.list = outer
	e.endList(t, in.Len(), starts)
}

// item writes the next of a list's count items.
func (e *Encoder) item(t *types.Type, in Node, count int) {
	kind, f := t.Length.Kind, t.Fields[0]
	if kind == types.Until {
		e.itemStarts = append(e.itemStarts, uint32(e.w.Pos()))
	}
	e.list.last = kind == types.UntilLast && e.list.index == count-1
	opened := e.opened
	if kind == types.UntilLast { // its mark is read below
		e.opened++
	}
	written := Node{e.out, e.field(f, f.Type, in)}
	e.opened = opened
	e.list.previous = written
	switch {
	case e.failed() || e.cut:
	case kind >= types.ToEnd && written.Width() == 0:
		e.refuse("the item takes no bits, so a reader could not count it")
	case kind == types.UntilLast && written.Child(t.Length.Last).Bool() != e.list.last:
		e.refuse(t.Length.Last + " must be true in the last item, and in no other")
	}
	e.withinItem(e.list.index)
	e.list.index++
}

// endList ends a list of count items, whose positions are those of e.itemStarts from first on.
func (e *Encoder) endList(t *types.Type, count, first int) {
	switch {
	case e.failed() || e.cut:
	case t.Length.Kind == types.Until:
		e.terminate(t, first)
	case t.Length.Kind == types.UntilLast && count == 0:
		e.refuse("is empty, but " + t.Name + " ends with an item")
	}
	e.itemStarts = e.itemStarts[:first]
}

// dropNodes drops the nodes from i on, so that a long list is not held twice. They still count towards the limit.
func (e *Encoder) dropNodes(i int32) {
	for _, n := range e.out.nodes[i:] {
		if e.fields[n.fieldID()].Role > types.Hidden {
			e.out.parts--
		} else {
			e.nodeless++
		}
	}
	e.out.nodes = e.out.nodes[:i]
	if e.nodeless > e.limits.Values {
		e.failValues()
	}
}

// terminate ends an until list, and refuses an item that looks like its end.
func (e *Encoder) terminate(t *types.Type, first int) {
	mark := e.temp.mark()
	end := Node{e.out, e.field(types.TerminatorPart, t.Length.Prefix, e.operand(t.Length.Count))}
	e.temp.truncate(mark)
	if e.failed() || len(e.tampering.Tampers) > 0 {
		return
	}
	probes := hasLongForms(t.Length.Prefix)
	for index, start := range e.itemStarts[first:] {
		ends := e.beginsWith(start, end, t.Length.Prefix.Order)
		if probes && !ends {
			item := ending{pos: int(start), t: t, mark: end.Int()}
			var known bool
			ends, known = e.readsAsMark(item, e.w.Pos())
			if !known {
				e.endings = append(e.endings, item)
			}
		}
		if ends {
			e.w.Fail(bitio.Value, int(start), "the item begins with "+t.Length.Count.Source+", which would end the list")
			e.withinItem(index)
			e.tolerate()
			return
		}
	}
}

// beginsWith reports whether the bits at a position are those of a node that was written.
func (e *Encoder) beginsWith(pos uint32, n Node, order bitio.Order) bool {
	var a, b bitio.Reader
	e.readerAt(&a, pos, order)
	e.readerAt(&b, n.raw().offset&^inExpanded, order)
	left := n.Width()
	for ; left > 0 && a.Bits(min(left, 64)) == b.Bits(min(left, 64)); left -= 64 {
		e.steps--
	}
	return left <= 0
}

func (e *Encoder) readerAt(r *bitio.Reader, pos uint32, order bitio.Order) {
	r.Reset(e.w.Bytes())
	r.SetOrder(order)
	r.Skip(int(pos))
}

// hasLongForms reports whether a number of type t may have more than one encoding, as with an overlong varint.
func hasLongForms(t *types.Type) bool {
	mayVary := t.Kind == types.Varint || t.Kind == types.Struct || t.Kind == types.Native
	isInteger := t.Shape != nil && t.Shape.Class() == types.IntClass && !t.Nullable
	return mayVary && isInteger && !t.Has(types.Dynamic) && !t.Has(types.UsesTables)
}

// markProbe reads what an encoder wrote, as a reader that looks for a list's terminator, its mark, would.
type markProbe struct {
	decoder *Decoder
	value   Value
}

// readsAsMark reports whether the bits from an item up to a position begin with its list's mark,
// and whether those bits are enough to tell.
func (e *Encoder) readsAsMark(item ending, end int) (is, known bool) {
	const longestMark = 256 // bytes
	if e.probe == nil {
		e.probe = &markProbe{decoder: e.NewDecoder(e.limits)}
		e.probe.decoder.interpretOnly = true
	}
	t, d := item.t.Length.Prefix, e.probe.decoder
	skip, bits := item.pos%8, int(min(int64(end-item.pos), t.MaxBits, 8*longestMark))
	e.steps -= bits / 8
	written := e.w.Bytes()[item.pos/8 : (item.pos+bits+7)/8]
	d.open(&e.probe.value, written, skip+bits, &Context{From: e.ctx.From, Channel: e.ctx.Channel})
	d.r.SetOrder(t.Order)
	d.r.Skip(skip)
	n := d.part(types.TerminatorPart, t)
	err := d.end()
	return err == nil && n == item.mark, err == nil || err.Kind != bitio.Truncated
}

package codec

import (
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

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

// hasLongForms reports whether a reader may take other bits for a number of type t than those that are written for it.
func hasLongForms(t *types.Type) bool {
	mayVary := t.Kind == types.Varint || t.Kind == types.Struct || t.Kind == types.Native
	isInteger := t.Shape != nil && t.Shape.Class() == types.IntClass && !t.Nullable
	return mayVary && isInteger && !t.Has(types.Dynamic) && !t.Has(types.UsesTables)
}

// markProbe reads what an encoder wrote, as a reader that looks for the end of a list would.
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

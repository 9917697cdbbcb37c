package codec

import (
	"fmt"

	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// variant reads an index into the side table and, for a run, a count. The node gets the JSON that they name.
func (d *Decoder) variant(t *types.Type, i int32) {
	if d.detaching {
		d.out.set(i, types.NullType, 0)
		d.detached = append(d.detached, Variant{Run: t.Kind == types.Variants, shape: t, node: i})
		return
	}
	at := d.r.Pos()
	index := d.varint(types.IndexPart, t)
	count := uint64(1)
	if index != 0 && t.Kind == types.Variants {
		count = d.varint(types.CountPart, t)
	}
	d.setVariants(t, i, index, count)
	err := d.r.Failure()
	if err != nil && err.Kind == bitio.State {
		err.Bit = at // the node may begin earlier, with a length or a changed bit
	}
}

// setVariants gives node i a run of the side table, which counts from 1. Index 0 is null.
func (d *Decoder) setVariants(t *types.Type, i int32, index, count uint64) {
	table, out := d.ctx.Variants, d.out
	have := uint64(len(table))
	switch {
	case d.r.Failure() != nil:
		return
	case index == 0:
		out.set(i, types.NullType, 0)
		return
	case index-1 > have || count > have-(index-1):
		last := max(index, index+count-1)
		d.r.Fail(bitio.State, out.nodes[i].pos(), fmt.Sprintf("variant %d is unknown: the side table has %d", last, have))
		return
	}
	start := len(out.arena)
	if t.Kind == types.Variants {
		out.arena = append(out.arena, '[')
	}
	for at, value := range table[index-1:][:count] {
		if at > 0 {
			out.arena = append(out.arena, ',')
		}
		out.arena = jsontext.AppendCompact(out.arena, value)
	}
	if t.Kind == types.Variants {
		out.arena = append(out.arena, ']')
	}
	out.setArena(i, t, start)
	d.steps -= (len(out.arena) - start) / 32
	d.checkBudgets()
}

func (e *Encoder) variant(t *types.Type, in Node, i int32) {
	if e.detaching {
		e.detached = append(e.detached, Variant{Run: t.Kind == types.Variants, JSON: e.keepJSON(in)})
		e.copyInto(i, in)
		return
	}
	index, count := e.addVariants(t, in)
	e.varint(types.IndexPart, t, uint64(index))
	if index != 0 && t.Kind == types.Variants {
		e.varint(types.CountPart, t, uint64(count))
	}
	e.copyInto(i, in)
}

// addVariants appends a variant, or a run of them, to the side table. It returns the first one's index, or 0 for null.
func (e *Encoder) addVariants(t *types.Type, in Node) (index, count int) {
	if isNull(in) {
		return 0, 0
	}
	first := len(e.variants)
	text := e.keepJSON(in)
	if t.Kind == types.Variant {
		e.variants = append(e.variants, text)
		return first + 1, 1
	}
	var s jsontext.Scanner
	s.Reset(text)
	if !s.Consume('[') {
		e.failShape(t, in)
		return 0, 0
	}
	for more := !s.Consume(']'); more; more = s.Consume(',') {
		e.variants = append(e.variants, s.Value())
	}
	return first + 1, len(e.variants) - first
}

// keepJSON returns a value's JSON. The text is kept in the trace, which lives as long as the side table does.
func (e *Encoder) keepJSON(in Node) []byte {
	start := len(e.out.arena)
	e.out.arena = in.AppendJSON(e.out.arena)
	return e.out.arena[start:len(e.out.arena):len(e.out.arena)]
}

package codec

import (
	"fmt"

	"github.com/pktool/pktool/internal/jsontext"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// varint reads a part that is a varint, in the bit order of t.
func (d *Decoder) varint(f *types.Field, t *types.Type) uint64 {
	d.r.SetOrder(t.Order)
	i := d.add(f, d.r.Pos())
	n := d.r.Varint()
	d.set(i, types.UintType, n)
	d.finish(i, d.r.Pos())
	return n
}

func (e *Encoder) varint(f *types.Field, t *types.Type, n uint64) {
	i := e.add(f, e.w.Pos())
	if !e.cut {
		e.w.SetOrder(t.Order)
		e.w.Varint(e.lie(i, types.Unsigned(n)).Uint64())
	}
	e.out.set(i, types.UintType, n)
	e.close(i)
}

func (d *Decoder) variant(t *types.Type, i int32) {
	index, count := d.varint(types.IndexPart, t), uint64(1)
	if index != 0 && t.Kind == types.Variants {
		count = d.varint(types.CountPart, t)
	}
	d.setVariants(t, i, index, count)
}

// setVariants gives node i a run of the side table, which counts from 1. Index 0 is null.
func (d *Decoder) setVariants(t *types.Type, i int32, index, count uint64) {
	table, out := d.ctx.Variants, d.out
	switch have := uint64(len(table)); {
	case d.r.Failure() != nil:
		return
	case index == 0:
		out.set(i, types.NullType, 0)
		return
	case index-1 > have || count > have-(index-1):
		d.r.Fail(bitio.State, int(out.nodes[i].offset&^inExpanded), fmt.Sprintf("variant %d is unknown: the side table has %d", max(index, index+count-1), have))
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
	index, count := e.addVariants(t, in)
	if e.varint(types.IndexPart, t, uint64(index)); index != 0 && t.Kind == types.Variants {
		e.varint(types.CountPart, t, uint64(count))
	}
	e.copyInto(i, in)
}

// addVariants appends a variant, or a run of them, to the side table. It returns the first one's index, or 0 for null.
func (e *Encoder) addVariants(t *types.Type, in Node) (index, count int) {
	if isNull(in) {
		return 0, 0
	}
	// The text is kept in the trace, which lives as long as the table does.
	start, first := len(e.out.arena), len(e.variants)
	e.out.arena = in.AppendJSON(e.out.arena)
	text := e.out.arena[start:len(e.out.arena):len(e.out.arena)]
	if t.Kind == types.Variant {
		e.variants = append(e.variants, text)
		return first + 1, 1
	}
	var s jsontext.Scanner
	if s.Reset(text); !s.Consume('[') {
		e.failShape(t, in)
		return 0, 0
	}
	for more := !s.Consume(']'); more; more = s.Consume(',') {
		e.variants = append(e.variants, s.Value())
	}
	return first + 1, len(e.variants) - first
}

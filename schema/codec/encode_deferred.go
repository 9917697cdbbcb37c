package codec

import (
	"cmp"
	"slices"

	"github.com/pktool/pktool/schema/types"
)

// placeholderWidth is the width that a derived field turned out to have in an earlier attempt.
type placeholderWidth struct {
	stmt  *types.Stmt
	width int
}

// postpone queues a statement, in order of rank.
func (e *Encoder) postpone(s *writing, stmt *types.Stmt, i int32) {
	byRank := func(d deferred, rank int) int { return cmp.Compare(d.stmt.Rank, rank) }
	at, _ := slices.BinarySearchFunc(e.deferred[s.firstDeferred:], stmt.Rank, byRank)
	e.deferred = slices.Insert(e.deferred, s.firstDeferred+at, deferred{stmt, i})
}

// widthFor returns the bits of the placeholder for a derived field.
func (e *Encoder) widthFor(s *writing, stmt *types.Stmt) int {
	if stmt.Field.Let {
		return 0
	}
	for _, known := range slices.Backward(e.widths[s.firstWidth:]) {
		if known.stmt == stmt {
			return known.width
		}
	}
	return int(min(stmt.Field.Type.MinBits, 1<<31))
}

// resolveDeferred computes the postponed statements that wait for nothing from seq on.
func (e *Encoder) resolveDeferred(s *writing, seq int) {
	kept := s.firstDeferred
	e.steps -= (len(e.deferred) - kept) / 8
	for at := kept; at < len(e.deferred) && e.w.Failure() == nil; at++ {
		d := e.deferred[at]
		f := d.stmt.Field
		switch {
		case d.stmt.Ready >= seq:
			e.deferred[kept] = d
			kept++
		case f == nil:
			if !s.redo {
				e.effect(d.stmt)
				e.tolerate()
			}
		default:
			e.resolveField(s, d)
			e.within(f.Name)
		}
	}
	e.deferred = e.deferred[:kept]
}

// resolveField computes a postponed field, and moves what follows it if it is not as wide as its placeholder.
func (e *Encoder) resolveField(s *writing, d deferred) {
	f, mark, shift := d.stmt.Field, e.temp.mark(), 0
	if f.Let {
		e.lateLet(f, d.node)
		e.tolerate()
	} else {
		value := e.derive(f, Node{})
		if value.Exists() {
			shift = e.patch(d.node, f.Type, value, f.Clamp)
		}
	}
	e.temp.truncate(mark)
	n := (Node{e.out, d.node})
	if f.Slot >= 0 && f.Slot == s.t.Inline {
		e.out.set(s.node, n.Type(), n.raw().bits)
	}
	slots := e.slots[s.firstSlot : s.firstSlot+len(s.t.Slots)]
	if f.Slot >= 0 {
		slots[f.Slot].pending = false
		slots[f.Slot].end += int32(shift)
	}
	if shift == 0 {
		return
	}
	for at := range slots {
		if slots[at].node != 0 && int(slots[at].seq) > f.Seq {
			slots[at].start += int32(shift)
			slots[at].end += int32(shift)
		}
	}
	for at := e.frames[s.t.ID].starts; at < len(e.starts); at++ {
		if e.starts[at].seq > f.Seq {
			e.starts[at].pos += shift
		}
	}
	e.widths = append(e.widths, placeholderWidth{d.stmt, int(e.out.nodes[d.node].width)})
	s.redo = s.redo || s.t.Has(types.Pads) || s.t.Has(types.Aligns) && shift%8 != 0
}

// verifyLengths checks the lengths, from the first, that waited for a struct's derived fields.
func (e *Encoder) verifyLengths(t *types.Type, first int) {
	kept := first
	for _, late := range e.lengths[first:] {
		if late.owner != t {
			e.lengths[kept] = late
			kept++
			continue
		}
		want := e.needInt(late.t.Length.Count)
		if want != types.Signed(int64(late.count)) && !e.failed() {
			e.refuse(wrongLength(late.t, late.count, want))
			e.within(late.field.Name)
		}
	}
	e.lengths = e.lengths[:kept]
}

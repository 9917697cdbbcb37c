package plan

import (
	"math"
	"slices"

	"github.com/pktool/pktool/schema/types"
)

// Place is where a field lies, which a routine notes as it passes: the bit at which the field begins, the one at which
// it starts after any length prefix, and its end. Fields of one name share a place. All three are zero while none is there.
type Place struct {
	Field *types.Field // the first that was asked for
}

// Span is the bits that size, bits, offset or a hash takes.
type Span struct {
	// From is a field, or the first of a run. A field counts from its start, and a run from where its first begins.
	From  *Place
	IsRun bool
	To    *Place // whose end is the span's; nil for the current position
}

func placeKey(f *types.Field) int {
	if f.Slot < 0 {
		return -1 - f.Seq
	}
	return f.Slot
}

func (l *lowering) place(f *types.Field) *Place {
	key := placeKey(f)
	if l.places[key] == nil {
		l.places[key] = &Place{f}
		l.Places = append(l.Places, l.places[key])
	}
	return l.places[key]
}

// span returns the bits of a field or a run. It is nil for what has no places: a field of another struct or inside
// one, a let, a field that may be omitted, and a run with an end in another branch or still to come.
func (l *lowering) span(e *types.Expr) *Span {
	if e.Owner == nil || e.Owner != l.Type {
		return nil
	}
	switch {
	case e.Op == types.FieldRef && !slices.ContainsFunc(e.Fields, hasNoPlace):
		place := l.place(e.Fields[0])
		return &Span{From: place, To: place}
	case e.Op == types.Run:
		return l.runSpan(e)
	}
	return nil
}

func hasNoPlace(f *types.Field) bool { return f.Let || f.Local || f.Omitted != nil }

func (l *lowering) runSpan(e *types.Expr) *Span {
	first := l.passed(e.Slot)
	if first == nil {
		return nil
	}
	if e.Last == math.MaxInt32 {
		return &Span{From: l.place(first), IsRun: true}
	}
	last := l.passed(e.Last)
	if last == nil || e.Last < e.Slot {
		return nil
	}
	return &Span{From: l.place(first), IsRun: true, To: l.place(last)}
}

// passed returns the field of a statement that has run on every way here, if it has a place of its own.
func (l *lowering) passed(seq int) *types.Field {
	at, found := slices.BinarySearchFunc(l.Type.Fields, seq, func(f *types.Field, seq int) int { return f.Seq - seq })
	if !found || seq >= l.seq || !l.taken.Inside(l.outline.Around(l.Type.Fields[at])) {
		return nil
	}
	f := l.Type.Fields[at]
	namesake := func(other *types.Field) bool { return other != f && other.Slot == f.Slot }
	if hasNoPlace(f) || slices.ContainsFunc(l.Type.Fields, namesake) {
		return nil
	}
	return f
}

package codec

import (
	"maps"
	"math"

	"github.com/pktool/pktool/schema/types"
)

// Only lets the decoder leave out of its values what a query does not read, which is faster.
// Every message is still checked in full. A nil query restores whole values.
func (d *Decoder) Only(query *types.Query) {
	d.pruned = programs{}
	if query == nil {
		return
	}
	keep, prunable := make([]bool, len(d.fields)), true
	var keepAll func(f *types.Field)
	whole := map[*types.Type]bool{}
	keepInside := func(t *types.Type) {
		for ; t != nil && !whole[t]; t = t.Elem {
			whole[t] = true
			for _, inner := range t.Fields {
				keepAll(inner)
			}
		}
	}
	keepAll = func(f *types.Field) {
		keep[f.ID] = true
		keepInside(f.Type)
	}
	for _, f := range d.fields {
		if f.Opened {
			keepAll(f)
		}
	}
	for _, t := range d.types {
		if t.Kind == types.Native || t.Has(types.LooksBack) {
			keepInside(t)
		}
		prunable = prunable && (t.Kind != types.Native || len(t.TypeArgs) == 0) && t.Kind != types.Delta
	}
	sieves := sievesOf(query)
	maps.DeleteFunc(sieves, func(item *types.Field, _ rangeTest) bool { return keep[item.ID] })
	for _, e := range append([]*types.Expr{query.Each, query.Where}, query.Values...) {
		e.Walk(func(x *types.Expr) bool {
			for _, f := range x.Fields {
				keep[f.ID] = true
			}
			prunable = prunable && x.Op != types.Hash && (!x.Op.Compares() || x.X.Class != types.NodeClass)
			return true
		})
	}
	if prunable && len(query.Values) == 0 {
		d.pruned.keep, d.pruned.sieves = keep, sieves
	}
}

// sievesOf finds the lists of which a query asks only whether any item has an integer in a range.
// The items that do not can be left out. It returns each test by the list's item.
func sievesOf(query *types.Query) map[*types.Field]rangeTest {
	sieves, uses := map[*types.Field]rangeTest{}, map[*types.Field]int{}
	note := func(x *types.Expr) bool {
		if x.Op == types.Any || x.Op == types.All || x.Op == types.Each || x.Op == types.Index {
			for _, list := range x.X.Types {
				if list.Kind == types.List {
					uses[list.Fields[0]]++
				}
			}
		}
		if x.Op != types.Any || len(x.X.Types) != 1 || x.X.Types[0].Kind != types.List {
			return true
		}
		item := x.X.Types[0].Fields[0]
		if test, ok := rangeTestOf(x.Y); ok && test.slot == x.Slot && test.width == 0 && len(test.path) == 1 && item.Type.ID == test.path[0].parent {
			sieves[item] = test
		}
		return true
	}
	query.Each.Walk(note)
	query.Where.Walk(note)
	maps.DeleteFunc(sieves, func(item *types.Field, _ rangeTest) bool { return uses[item] > 1 })
	return sieves
}

// sieveBy makes a way of a record pass over the items that fail a test.
func (r *record) sieveBy(test rangeTest) {
	for _, l := range r.lanes {
		if int(l.meta>>fieldShift) != test.path[0].field || l.mask == 0 || r.unusual {
			continue
		}
		if l.low, l.span = test.low-l.add, test.span; !test.outside {
			r.sieve = &l
		} else if test.span != math.MaxUint64 {
			l.low, l.span = l.low+l.span+1, math.MaxUint64-l.span-1
			r.sieve = &l
		}
	}
}

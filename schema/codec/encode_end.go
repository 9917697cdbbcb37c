package codec

import (
	"fmt"

	"github.com/pktool/pktool/internal/base/plural"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// ending is a place that a reader finds by what is left of the region, so that only so much may follow it.
type ending struct {
	pos   int
	leave int         // the bytes that must follow it in its region
	t     *types.Type // nil for an optional tail that is not given
	mark  types.Int   // if t is an until list, pos is that of an item which must not read as this
}

// endsHere notes the end of a value of type t, if that reads to the end of its region.
func (e *Encoder) endsHere(t *types.Type) {
	if t.Length.Kind != types.ToEnd && t.Kind != types.Terminated {
		return
	}
	var leave types.Int
	if t.Length.Count != nil {
		var known bool
		leave, known = e.integer(t.Length.Count)
		if !known {
			return
		}
	}
	leave = leave.Clamp(types.Signed(-1), types.Signed(MostSize))
	e.endings = append(e.endings, ending{pos: e.w.Pos(), leave: int(leave.Int64()), t: t})
}

// beginEndings starts a region's endings, and returns what verifyEndings needs.
func (e *Encoder) beginEndings() (outer int) {
	outer = e.firstEnding
	e.firstEnding = len(e.endings)
	return outer
}

// verifyEndings refuses a region, which ends at a position, that a reader would divide elsewhere.
// An exact region is measured in bits, so it has no spare ones.
func (e *Encoder) verifyEndings(end, outer int, exact bool) {
	for _, x := range e.endings[e.firstEnding:] {
		left, spare, unit := (end-x.pos)/8, (end-x.pos)%8, 0
		if x.t != nil {
			unit = wire.LeastUnit(x.t)
		}
		switch {
		case e.failed() || len(e.tampering.Tampers) > 0:
		case x.t != nil && x.t.Length.Kind == types.Until:
			is, _ := e.readsAsMark(x, end)
			if is {
				const format = "the end of %s and what follows it read as a long form of %s, which would end the list early"
				e.refuse(fmt.Sprintf(format, x.t.Name, x.mark))
			}
		case exact && unit > 0 && end-x.pos != 8*x.leave:
			const format = "%s leaves %d bits of its region, but what follows it takes %d"
			e.refuse(plural.Sprintf(format, x.t.Name, 8*x.leave, end-x.pos))
		case left != x.leave && x.t == nil:
			e.refuse("an optional tail is not given, but more follows it, which a reader would take for that tail")
		case left != x.leave:
			e.refuse(plural.Sprintf("%s leaves %d bytes of its region, but what follows it takes %d", x.t.Name, x.leave, left))
		case unit > 0 && spare >= unit:
			const format = "a reader would take the %d spare bits of the last byte for more of %s: give it a length"
			e.refuse(fmt.Sprintf(format, spare, x.t.Name))
		}
	}
	e.endings, e.firstEnding = e.endings[:e.firstEnding], outer
}

// shiftEndings moves the current region's endings that lie after a position.
func (e *Encoder) shiftEndings(after, shift int) {
	for at := len(e.endings) - 1; at >= e.firstEnding && e.endings[at].pos > after; at-- {
		e.endings[at].pos += shift
	}
}

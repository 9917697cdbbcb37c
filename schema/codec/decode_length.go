package codec

import (
	"fmt"

	"github.com/pktool/pktool/internal/base/plural"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec/internal/bitword"
	"github.com/pktool/pktool/schema/types"
)

// count reads or evaluates a length in units of some bits.
func (d *Decoder) count(length types.Length, unit int) uint64 {
	at := d.r.Pos()
	var n types.Int
	switch {
	case length.Kind == types.Prefixed:
		n = d.part(types.LengthPart, length.Prefix)
	case length.Count != nil:
		n = d.needInt(length.Count)
	}
	switch {
	case n.Negative():
		d.r.Fail(bitio.Range, at, "the length "+n.String()+" is negative")
		return 0
	case length.Kind != types.ToEnd:
		return n.Uint64()
	case d.r.NeedItems(n.Uint64(), 8):
		return uint64((d.r.Left() - 8*int(n.Uint64())) / unit)
	}
	return 0
}

// span is count for what has to fit in the region, and returns bits.
func (d *Decoder) span(t *types.Type) int {
	unit := t.UnitBits()
	count := d.count(t.Length, unit)
	if d.needItems(count, unit) {
		return int(count) * unit
	}
	return 0
}

// finishRegion fails if what was read does not fill the region.
func (d *Decoder) finishRegion() {
	left := d.r.Left()
	if d.exact && left > 0 && d.r.Failure() == nil {
		d.fail(bitio.Trailing, plural.Sprintf("%d bits are left over", left))
	}
	_ = d.r.Finish() // the failure sticks
}

// region reads t from the next bits, which it must fill. Spare bits at the end become a part.
func (d *Decoder) region(t *types.Type, i int32, bits int, exact bool) {
	outer := d.r.Enter(bits)
	wasExact := d.exact
	d.exact = exact
	d.fill(t, i)
	d.finishRegion()
	if d.r.Left() > 0 && d.r.Failure() == nil {
		spare := d.add(types.SparePart, d.r.Pos())
		d.set(spare, types.UintType, d.r.Bits(d.r.Left()))
		d.finish(spare, d.r.Pos())
	}
	d.r.Leave(outer)
	d.exact = wasExact
}

// sized reads a length and its region. If recovers is set, a region that fails is kept as opaque bytes, and reading goes on.
func (d *Decoder) sized(t *types.Type, i int32, recovers bool) {
	bits := d.span(t)
	if d.r.Failure() != nil {
		return
	}
	before := d.r
	mark := d.out.mark()
	journal := len(d.tables.journal)
	recovered := d.recovered
	detached := len(d.detached)
	pieces := d.pieces()
	if t.Reversed {
		d.reversed(t.Elem, i, bits)
	} else {
		d.region(t.Elem, i, bits, t.Width == 1)
	}
	err := d.r.Failure()
	if err == nil || !recovers || err.Kind == bitio.Limit {
		return
	}
	d.recovered = recovered
	if recovered == nil {
		d.recovered, d.recoverAt = err, i
	}
	d.tables.markUnknown(journal)
	d.dropPieces(pieces)
	d.detached = d.detached[:detached]
	d.r = before
	d.out.truncate(mark)
	d.out.arena = d.r.AppendBits(d.out.arena, bits)
	d.out.setArena(i, types.OpaqueType, mark.arena)
}

// terminated reads a value from the rest of the region, up to its last t.Width set bits.
func (d *Decoder) terminated(t *types.Type, i int32) {
	begin, end := d.r.Pos(), d.r.Pos()+d.r.Left()
	stop := end
	for found := 0; found < t.Width; {
		stop--
		if stop < begin {
			d.fail(bitio.Truncated, fmt.Sprintf("need %d terminating bits, have %d", t.Width, found))
			return
		}
		if d.buf[stop/8]&bitword.Mask(stop, t.Order) != 0 {
			found++
		}
	}
	d.steps -= (end - stop) / 8
	d.region(t.Elem, i, stop-begin, true)
	if d.r.Failure() == nil {
		part := d.add(types.TerminatorPart, stop)
		d.r.Skip(end - stop)
		d.set(part, types.UintType, 1<<t.Width-1)
		d.finish(part, end)
	}
}

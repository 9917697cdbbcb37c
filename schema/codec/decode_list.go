package codec

import (
	"math"

	"github.com/pktool/pktool/internal/base/plural"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// fewItems is the most items that are read until the input ends, so that a truncated list shows what it has.
// A larger count that cannot fit is refused at once.
const fewItems = 1 << 16

// listOf reads a list. The items of a layer go to d.layers, and are not kept.
func (d *Decoder) listOf(t *types.Type, i int32, isLayer bool) {
	f, kind := t.Fields[0], t.Length.Kind
	count, end := d.listBounds(t, isLayer)
	d.set(i, t, 0)
	outer, base, nodes := d.list, d.base, d.out.mark()
	old := base.node.First()
	d.list = listPlace{inside: true}
	for index := 0; uint64(index) < count && d.r.Failure() == nil; index++ {
		begin := d.r.Pos()
		if kind == types.ToEnd && !d.itemFits(f.Type, end-begin) {
			break
		}
		if kind == types.Until && d.terminator(t.Length) {
			break
		}
		d.list.index = index
		if t.Has(types.UsesBaseline) {
			d.base = base.part(old)
			old = base.node.After(old)
		}
		item := d.field(f, f.Type)
		if int(item) < len(d.out.nodes) {
			d.out.nodes[i].bits++
		}
		d.list.previous = Node{d.out, item}
		if kind >= types.ToEnd && d.r.Pos() == begin { // the kinds from ToEnd on have no count
			d.fail(bitio.Limit, "the item takes no bits, so the list would never end")
		} else if kind == types.ToEnd && d.r.Pos() > end && d.r.Failure() == nil {
			d.r.Fail(bitio.Truncated, begin, plural.Sprintf("need %d bits, have %d", d.r.Pos()-begin, end-begin))
		}
		if kind == types.UntilLast && !d.failed() && d.list.previous.Child(t.Length.Last).Bool() {
			count = 0
		}
		if isLayer && !d.failed() {
			d.takeByte(d.list.previous, begin)
			d.codeStarts = append(d.codeStarts, d.origin|uint32(begin))
			d.list.previous = d.keepOnly(item, nodes)
		}
		d.withinItem(index)
	}
	d.list = outer
}

// listBounds reads a list's length. It returns the most items and, for a list that fills its region, the bit where they end.
func (d *Decoder) listBounds(t *types.Type, isLayer bool) (count uint64, end int) {
	switch t.Length.Kind {
	case types.Until, types.UntilLast:
		return math.MaxUint64, 0
	case types.ToEnd:
		bits := int(d.count(t.Length, 1))
		return math.MaxUint64, d.r.Pos() + bits
	}
	count = d.count(t.Length, 1)
	if count > fewItems || d.framing() {
		fits := d.needItems(count, leastBits(t.Fields[0].Type))
		if fits && count > uint64(d.limits.Values) && !isLayer {
			d.failValues()
		}
	}
	return count, 0
}

// leastBits returns the fewest bits of an item, bounded so that arithmetic on it cannot overflow.
func leastBits(item *types.Type) int { return int(min(item.MinBits, 1<<40)) }

// itemFits reports whether the bits that are left of a list begin another item, and are not spare ones of its last byte.
func (d *Decoder) itemFits(item *types.Type, left int) bool {
	return left > 0 && (left >= 8 || d.exact || int64(left) >= item.MinBits)
}

// terminator reads the value that ends an until list if it is next, and else reads nothing.
func (d *Decoder) terminator(length types.Length) bool {
	before, mark, detached := d.r, d.out.mark(), len(d.detached)
	i := d.field(types.TerminatorPart, length.Prefix)
	// A terminator may vary in width, as a varint does. If its shortest form would fit, bits that end early are an item.
	mayGoOn := d.framing() && before.Pos()+before.Left() == 8*d.out.size
	cutShort := int64(before.Left()) < length.Prefix.MinBits || before.Left() == 0 || mayGoOn
	err := d.r.Failure()
	if err != nil && (err.Kind == bitio.Truncated && cutShort || err.Kind == bitio.Limit) {
		d.within(types.TerminatorPart.Name)
		return true
	}
	if err == nil {
		temp := d.temp.mark()
		found := d.agrees(types.TerminatorPart, Node{d.out, i}, d.operand(length.Count))
		d.temp.truncate(temp)
		if found {
			return true
		}
	}
	d.steps -= (d.r.Pos() - before.Pos()) / 8 // these bits are read again
	d.r = before
	d.detached = d.detached[:detached]
	d.out.truncate(mark)
	return false
}

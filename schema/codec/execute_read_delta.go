package codec

import (
	"math/bits"

	"github.com/pktool/pktool/internal/compile/bytecode"
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec/internal/bitword"
	"github.com/pktool/pktool/schema/types"
)

// A program reads a delta against the old nodes: those of its baseline, without parts, whose text lies in the message's
// own arena. So whatever has not changed is copied as a block. No delta has another inside it, so one set of them serves.

func (d *Decoder) beginDelta(t *types.Type) {
	mark := d.temp.mark()
	base := d.resolveBaseline(t)
	old := &d.old
	switch {
	case !base.Exists():
	case base.v.stored && len(base.v.arena) == 0:
		old.codec = d.Codec
		old.nodes = base.v.nodes[base.i:base.end()]
	default:
		old.codec = d.Codec
		old.nodes = d.oldRoom[:0]
		old.arena = d.out.arena
		d.steps -= old.copyRoot(base, d.mostNodes())
		d.oldRoom, d.out.arena = old.nodes, old.arena
		d.checkBudgets()
		if len(old.nodes) > d.limits.Values {
			d.failValues()
		}
	}
	d.temp.truncate(mark)
}

// copyOld gives node i the value of an old one.
func (d *Decoder) copyOld(i, from int32) outcome {
	old, n := &d.old.nodes[from], &d.out.nodes[i]
	n.bits = old.bits
	n.meta = n.meta&^shapeMask | old.meta&shapeMask
	return goesOnIf(d.appendOld(from+1, from+1+old.descendants()))
}

// appendOld adds some old nodes, which take no bits.
func (d *Decoder) appendOld(from, to int32) bool {
	if !d.makeRoom(int(to - from)) {
		return false
	}
	out, first := d.out, len(d.out.nodes)
	out.nodes = append(out.nodes, d.old.nodes[from:to]...)
	d.steps -= 2 * int(to-from)
	if d.keepsParts() {
		added, offset := out.nodes[first:], d.origin|uint32(d.r.Pos())
		for i := range added {
			added[i].offset = offset
		}
	}
	return d.steps >= 0
}

var changedMeta = bytecode.Meta(types.ChangedPart, types.BoolType)

// findSibling returns the first of a node and its later siblings that has a meta, or else the end of the nodes.
func findSibling(nodes []node, at uint, meta uint64) uint {
	for at < uint(len(nodes)) && nodes[at].meta != meta {
		at += 1 + uint(nodes[at].descendants())
	}
	return at
}

// readChanges reads the changes of some numbers of a struct, each with its changed bit as a part.
func (d *Decoder) readChanges(in *instruction, regs *registers) bool {
	lanes, order, pos := in.Run.Nodes, in.Run.Order, d.r.Pos()
	if !d.makeRoom(2 * len(lanes)) {
		return false
	}
	parent := Node{&d.old, int32(in.Y.In(regs))}
	olds, next := d.old.nodes[:parent.end()], uint(regs[in.To])
	nodes, count, end := d.out.nodes[:cap(d.out.nodes)], len(d.out.nodes), pos+d.r.Left()
	for i := range lanes {
		l := &lanes[i]
		next = findSibling(olds, next, l.Meta)
		if next >= uint(len(olds)) || pos >= end {
			return false
		}
		value, width := olds[next].bits, uint32(0)
		next++
		changed, word := bitword.First(bitword.Load(d.buf, pos, order), 1, order)
		if changed != 0 {
			var valid bool
			value, width, valid = changeOf(l, word, order, value)
			if !valid {
				return false
			}
		}
		regs[l.To] = value
		nodes[count] = node{value, d.origin | uint32(pos), 1 + width, l.Meta | 1}
		nodes[count+1] = node{changed, d.origin | uint32(pos), 1, changedMeta}
		count += 2
		pos += 1 + int(width)
	}
	d.out.nodes = d.out.nodes[:count]
	regs[in.To] = uint64(next)
	return d.r.Advance(pos - d.r.Pos())
}

// readPatches reads the same bits as readChanges, for a value without parts. Its nodes then match the old ones
// one for one, so it copies those as a block and visits only the lanes that changed.
func (d *Decoder) readPatches(in *instruction, regs *registers) bool {
	lanes, parent := in.Run.Nodes, Node{&d.old, int32(in.Y.In(regs))}
	olds := d.old.nodes[:parent.end()]
	first := int32(findSibling(olds, uint(regs[in.To]), lanes[0].Meta))
	end := first + int32(len(lanes))
	if int(end) > len(olds) || olds[end-1].meta != lanes[len(lanes)-1].Meta || !d.appendOld(first, end) {
		return false
	}
	nodes := d.out.nodes[len(d.out.nodes)-len(lanes):]
	if !d.patch(in.Run, nodes) {
		return false
	}
	for i := range in.Run.Held {
		l := &in.Run.Held[i]
		regs[l.To] = nodes[l.Offset].bits
	}
	regs[in.To] = uint64(end)
	return true
}

// patch changes copies of old nodes, one for each lane of a run.
func (d *Decoder) patch(run *bytecode.Run, nodes []node) bool {
	lanes, pos := run.Nodes, d.r.Pos()
	d.regionEnd = pos + d.r.Left()
	flags := bitword.InReadingOrder(bitword.Load(d.buf, pos, run.Order), run.Order)
	for i := 0; i < len(lanes); i++ {
		l := &lanes[i]
		pos++
		if flags&1 == 0 {
			flags >>= 1
			i += l.Covers
			continue
		}
		if l.Form == bytecode.Group {
			flags >>= 1
			continue
		}
		if pos > d.regionEnd {
			return false
		}
		value, width, valid := changeOf(l, bitword.Load(d.buf, pos, run.Order), run.Order, nodes[i].bits)
		nodes[i].bits = value
		pos += int(width)
		if !valid || pos > d.regionEnd {
			return false
		}
		flags = bitword.InReadingOrder(bitword.Load(d.buf, pos, run.Order), run.Order)
	}
	return d.r.Advance(pos - d.r.Pos())
}

// changeOf returns the number that a word begins with, which takes the place of an old one, and its width.
func changeOf(l *bytecode.Lane, word uint64, order bitio.Order, old uint64) (value uint64, width uint32, valid bool) {
	if l.Varint {
		raw, size := bitword.Varint(word, order)
		value, valid = varintValue(l, raw)
		return value, uint32(size), valid && size < plan.WindowBits
	}
	raw, _ := bitword.First(word, l.Width, order)
	biased := raw ^ l.Flip
	switch {
	case l.Form == bytecode.Scaled:
		return l.ScaledBits(biased + l.Add), l.Width, biased-l.Low <= l.Span
	case l.Type.Kind == types.Bool:
		return old ^ 1, 0, true
	}
	value, valid = l.Value(raw)
	return value, l.Width, valid
}

// readEdits reads the change of a list.
func (d *Decoder) readEdits(in *instruction, regs *registers) bool {
	t, i, first := in.Type, int32(in.X.In(regs)), int32(len(d.out.nodes))
	edit := d.editOldItems
	if in.Run != nil {
		edit = d.patchOldItems
	}
	count, ok := edit(in, regs)
	added := d.editCount(t)
	if !ok || added > MostValues || !d.charge(in.Cost, added) {
		return false
	}
	for range added {
		if !d.run(in.Plain, regs) {
			return false
		}
	}
	count += added
	d.out.set(i, t, uint64(count))
	if d.r.Failure() != nil || !holdsItems(t, types.Signed(int64(count))) {
		return false
	}
	if in.Field == nil {
		return true
	}
	d.out.seal(i)
	if !d.hasDistinctKeys(Node{d.out, i}, in.Field) {
		return false
	}
	if d.editFlag(types.OrderPart, t) {
		d.reorder(t, first, count)
	}
	return d.r.Failure() == nil
}

// editOldItems keeps, removes or changes each item of the old list, and returns how many are left.
func (d *Decoder) editOldItems(in *instruction, regs *registers) (count int, ok bool) {
	t, old := in.Type, Node{&d.old, int32(in.Y.In(regs))}
	next, left := old.i+1, old.Len()
	for {
		kept := d.editCount(t)
		end, found := passItems(old, next, kept, t.Fields[0])
		if !found || d.r.Failure() != nil || !d.appendOld(next, end) {
			return 0, false
		}
		count, left = count+kept, left-kept
		if left == 0 {
			return count, true
		}
		next, found = passItems(old, end, 1, t.Fields[0])
		if !found {
			return 0, false
		}
		left--
		if d.editFlag(types.EditPart, t) { // it is removed
			continue
		}
		regs[in.To] = uint64(end)
		if !d.charge(in.Cost, 1) || !d.run(in.Change, regs) {
			return 0, false
		}
		count++
	}
}

// patchOldItems is editOldItems for items that a run patches, which all have the same nodes.
func (d *Decoder) patchOldItems(in *instruction, regs *registers) (count int, ok bool) {
	t, old, size := in.Type, Node{&d.old, int32(in.Y.In(regs))}, 1+len(in.Run.Nodes)
	left, out, first := d.old.nodes[old.i+1:old.end()], d.out, len(d.out.nodes)
	if len(left) != size*old.Len() || !d.makeRoom(len(left)+1) || !d.charge(in.Cost, old.Len()) {
		return 0, false
	}
	for d.r.Failure() == nil {
		kept := size * d.editCount(t)
		if kept >= len(left) {
			out.nodes = append(out.nodes, left...)
			return (len(out.nodes) - first) / size, kept == len(left)
		}
		if d.editFlag(types.EditPart, t) { // the next is removed
			out.nodes = append(out.nodes, left[:kept]...)
		} else {
			out.nodes = append(out.nodes, left[:kept+size]...)
			if !d.patch(in.Run, out.nodes[len(out.nodes)-size+1:]) {
				break
			}
		}
		left = left[kept+size:]
	}
	return 0, false
}

// passItems returns the node after some items of a list, from a node on, and whether the list has that many there.
func passItems(list Node, at int32, count int, item *types.Field) (after int32, found bool) {
	nodes := list.v.nodes[:list.end()]
	for range count {
		if int(at) >= len(nodes) || nodes[at].fieldID() != item.ID {
			return at, false
		}
		at += 1 + nodes[at].descendants()
	}
	return at, true
}

// editCount reads a count in an edit script.
func (d *Decoder) editCount(t *types.Type) int {
	const mostZeros = plan.WindowBits / 2
	pos := d.r.Pos()
	zeros := bits.TrailingZeros64(bitword.InReadingOrder(bitword.Load(d.buf, pos, t.Order), t.Order))
	if d.keepsParts() || d.r.Order() != t.Order || zeros >= mostZeros || !d.r.Advance(2*zeros+1) {
		return d.gamma(types.EditPart, t)
	}
	d.steps--
	d.skipped++
	return 1<<zeros + int(d.bitsAt(pos+zeros+1, zeros, t.Order)) - 1
}

func (d *Decoder) editFlag(part *types.Field, t *types.Type) bool {
	pos := d.r.Pos()
	if d.keepsParts() || d.r.Order() != t.Order || !d.r.Advance(1) {
		return d.flag(part, t)
	}
	d.steps--
	d.skipped++
	return d.bitsAt(pos, 1, t.Order) != 0
}

// hasDistinctKeys reports whether no two items of a list have one key.
func (d *Decoder) hasDistinctKeys(list Node, key *types.Field) bool {
	d.steps -= list.Len()
	if d.keysSurelyDiffer(list, key) {
		return true
	}
	d.indexItems(list, key)
	return !d.failed()
}

// keysSurelyDiffer is the quick test for keys that are integers: no two of them may fall on the same bit of a set.
func (d *Decoder) keysSurelyDiffer(list Node, key *types.Field) bool {
	if key.Type.Class() != types.IntClass {
		return false
	}
	nodes := list.v.nodes[:list.end()]
	keyMeta := bytecode.Meta(key, key.Type) >> typeShift
	keys := d.keyRoom[:0]
	for item := list.i + 1; int(item) < len(nodes); item += 1 + nodes[item].descendants() {
		end := item + nodes[item].descendants()
		for at := item + 1; at <= end; at += 1 + nodes[at].descendants() {
			if nodes[at].meta>>typeShift == keyMeta {
				keys = append(keys, uint16(nodes[at].bits))
				break
			}
		}
	}
	if d.keySet == nil {
		d.keySet = new([1 << 16 / 64]uint64)
	}
	var repeated uint64
	for _, k := range keys {
		repeated |= d.keySet[k/64] >> (k % 64) & 1
		d.keySet[k/64] |= 1 << (k % 64)
	}
	for _, k := range keys {
		d.keySet[k/64] = 0
	}
	d.keyRoom = keys
	return repeated == 0 && len(keys) == list.Len()
}

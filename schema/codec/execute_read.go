package codec

import (
	"encoding/binary"
	"math"

	"github.com/pktool/pktool/internal/compile/bytecode"
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec/internal/bitword"
)

// These are the hot loops of decoding. An index that is taken modulo a constant is in range already: that only spares
// its bounds check. A layout is a stretch of fields at fixed distances, and a lane is one number in it.

// run runs a reading program from an instruction until it returns, and reports whether it did not give up.
func (d *Decoder) run(in *instruction, regs *registers) bool {
	for in != nil {
		in = d.runUsual(in, regs)
		switch {
		case in == nil:
			return false
		case in.Op == bytecode.Return:
			return true
		case in.Op == bytecode.Switch:
			in = in.CaseFor(in.X.In(regs))
		case in.Op != bytecode.Fused:
			in = d.step(in, regs).after(in)
		case !d.makeRoom(bytecode.MostWords):
			return false
		}
	}
	return false
}

// runUsual does the operations that most values are made of. It returns the first instruction that it cannot do, or
// nil to give up. It keeps the position to itself until then.
func (d *Decoder) runUsual(in *instruction, regs *registers) *instruction {
	pos := d.r.Pos()
	d.regionEnd = pos + d.r.Left()
usual:
	for {
		switch in.Op {
		case bytecode.Fused:
			d.pos = pos
			in = d.readLayouts(in, regs)
			if in == nil {
				return nil
			}
			pos = d.pos
			if in.Op == bytecode.Fused {
				break usual
			}
			continue
		case bytecode.Varint:
			value, width := bitword.Varint(bitword.Load(d.buf, pos, d.r.Order()), d.r.Order())
			if width > min(d.regionEnd-pos, plan.WindowBits) || len(d.out.nodes) == cap(d.out.nodes) {
				break usual
			}
			if in.When {
				value = uint64(bitio.Unzigzag(value))
			}
			regs[in.To] = value
			if in.Meta != 0 {
				d.out.put(node{value, d.origin | uint32(pos), uint32(width), in.Meta})
			}
			pos += width
		case bytecode.Leaf:
			if len(d.out.nodes) == cap(d.out.nodes) {
				break usual
			}
			d.out.put(node{in.X.In(regs), d.origin | uint32(pos), 0, in.Meta})
		case bytecode.Set:
			n := &d.out.nodes[in.X.In(regs)]
			n.bits, n.meta = in.Y.In(regs), n.meta&^shapeMask|in.Meta
		case bytecode.Close:
			at := in.X.In(regs)
			n := &d.out.nodes[at]
			n.width = (d.origin | uint32(pos)) - n.offset
			n.meta = n.meta&^descendantsMask | (uint64(len(d.out.nodes)) - 1 - at)
		case bytecode.CountNodes:
			regs[in.To] = uint64(len(d.out.nodes)) + in.X.Plus
		case bytecode.Here:
			regs[in.To] = uint64(pos)
		case bytecode.Move:
			regs[in.To] = in.X.In(regs)
		case bytecode.Add:
			regs[in.To] = in.X.In(regs) + in.Y.In(regs)
		case bytecode.Subtract:
			regs[in.To] = in.X.In(regs) - in.Y.In(regs)
		case bytecode.Or:
			regs[in.To] = in.X.In(regs) | in.Y.In(regs)
		case bytecode.Xor:
			regs[in.To] = in.X.In(regs) ^ in.Y.In(regs)
		case bytecode.ShiftLeft:
			regs[in.To] = in.X.In(regs) << in.Y.In(regs)
		case bytecode.Child:
			child := childWith(in.Meta, d.out.nodes, in.X.In(regs))
			if child == 0 {
				break usual
			}
			regs[in.To] = child
		case bytecode.Inspect:
			n := &d.out.nodes[in.X.In(regs)]
			if n.meta&shapeMask != in.Meta {
				break usual
			}
			regs[in.To] = n.bits
		case bytecode.Rewind:
			d.r.Seek(int(in.X.In(regs)))
			pos = d.r.Pos()
		case bytecode.And:
			regs[in.To] = in.X.In(regs) & in.Y.In(regs)
		case bytecode.ShiftRight:
			regs[in.To] = in.X.In(regs) >> in.Y.In(regs)
		case bytecode.JumpIfWithin:
			if in.Jumps(regs) {
				in = in.Target
				continue
			}
		case bytecode.JumpIfLess:
			if (in.X.In(regs) < in.Y.In(regs)) == in.When {
				in = in.Target
				continue
			}
		case bytecode.JumpIfEqual:
			if (in.X.In(regs) == in.Y.In(regs)) == in.When {
				in = in.Target
				continue
			}
		case bytecode.Switch:
			value := in.X.In(regs)
			if value >= uint64(len(in.Table)) {
				break usual
			}
			in = in.Table[value]
			continue
		case bytecode.BeginItems:
			items := in.X.In(regs)
			if items > MostValues || !d.charge(in.Cost, int(items)) {
				return nil
			}
			regs[in.To] = items
			if items == 0 {
				in = in.Target
				continue
			}
		case bytecode.Repeat:
			left := regs[in.To] - 1
			regs[in.To] = left
			if left != 0 {
				in = in.Target
				continue
			}
		case bytecode.MoreItems:
			regs[in.To] = uint64(pos)
			left := in.X.In(regs) - uint64(pos)
			if left < 8 && (left == 0 || !d.exact && left < in.Mask) {
				in = in.Target
				continue
			}
		case bytecode.NextItem:
			if uint64(pos) == in.X.In(regs) || uint64(pos) > in.Y.In(regs) || !d.charge(in.Cost, 1) {
				return nil
			}
			regs[in.To]++
			in = in.Target
			continue
		default:
			break usual
		}
		in = in.Next
	}
	d.r.Advance(pos - d.r.Pos())
	return in
}

// readLayouts reads one layout after another from d.pos, through the loop of a list too. It returns the next
// instruction, which is another layout only if that needs room for its nodes, or nil to give up.
func (d *Decoder) readLayouts(in *instruction, regs *registers) *instruction {
	for {
		layout := in.Layout
		window := d.window()
		skew := uint8(d.pos & 7)
		for len(layout.Branches) > 0 {
			layout = layout.Branch(loadIn(window, layout.By.Word, skew, layout.Order))
			if layout == nil {
				return nil
			}
		}
		if d.pos+layout.Needs > d.regionEnd {
			return nil
		}
		first := len(d.out.nodes)
		if first+bytecode.MostWords > cap(d.out.nodes) {
			return in
		}
		held := layout.Held
		for i := range held {
			l := &held[i]
			biased := l.Raw(loadIn(window, l.Word, skew, layout.Order)) ^ l.Flip
			if biased-l.Low > l.Span {
				return nil
			}
			regs[l.To] = biased + l.Add
		}
		for _, mark := range layout.Marks {
			regs[mark.To] = mark.Plus + uint64(first)
			if mark.IsPosition {
				regs[mark.To] = mark.Plus + uint64(d.pos)
			}
		}
		if len(layout.Nodes) > 0 {
			for i, at := range layout.Words {
				d.words[uint(i)%bytecode.MostWords] = loadIn(window, at, skew, layout.Order)
			}
			d.extractNodes(layout.Nodes)
		}
		d.pos += layout.Bits
		in = layout.Next
		if in.Op == bytecode.Repeat {
			regs[in.To]--
			in = jumpsIf(regs[in.To] != 0).after(in)
		}
		if in.Op != bytecode.Fused {
			return in
		}
	}
}

// window returns the bytes from d.pos on. Those past the region may be anything.
func (d *Decoder) window() *bytecode.Window {
	at := d.pos >> 3
	return (*bytecode.Window)(d.buf[at : at+len(bytecode.Window{}) : at+len(bytecode.Window{})])
}

// loadIn is [bitword.Load] for a byte of a window, and some bits more. Its types prove the bounds, so it checks none.
func loadIn(window *bytecode.Window, at, skew uint8, order bitio.Order) uint64 {
	return bitword.Skip(binary.LittleEndian.Uint64(window[at:]), skew, order)
}

// extractNodes adds a node for each lane of a layout at d.pos, whose words have been loaded. There is room for any layout's.
func (d *Decoder) extractNodes(lanes []bytecode.Lane) {
	first, offset := len(d.out.nodes), d.origin|uint32(d.pos)
	nodes := (*[bytecode.MostWords]node)(d.out.nodes[first : first+bytecode.MostWords : first+bytecode.MostWords])
	d.out.nodes = d.out.nodes[:first+len(lanes)]
	for i := range lanes {
		l, n := &lanes[i], &nodes[uint(i)%bytecode.MostWords]
		n.offset = offset + l.Offset
		n.width = l.Width
		n.meta = l.Meta
		raw := l.Raw(d.words[l.Word%bytecode.MostWords])
		n.bits = (raw ^ l.Flip) + l.Add
		if l.Form == bytecode.Plain {
			continue
		}
		switch l.Form {
		case bytecode.Scaled:
			n.bits = l.ScaledBits(n.bits)
		case bytecode.Quantized:
			n.bits = uint64(math.Float32bits(l.Type.Quantizer.Value(uint32(raw))))
		default:
			n.bits = (bitio.SwapBytes(raw, int(l.Width)) ^ l.Flip) + l.Add
		}
	}
}

// charge takes the cost of some items from the message's budgets, and reports whether the steps are enough.
func (d *Decoder) charge(cost bytecode.Cost, count int) bool {
	d.steps -= count * cost.Steps
	d.skipped += count * cost.Skipped
	return d.steps >= 0
}

// makeRoom makes sure that count more nodes fit, unless that would pass the limit.
func (d *Decoder) makeRoom(count int) bool {
	out := d.out
	wanted := len(out.nodes) + count
	if wanted <= cap(out.nodes) {
		return true
	}
	if wanted > d.limits.Values {
		return false
	}
	size := 2*wanted + 64
	if size > 1<<16 { // doubling would hold three times as much; untouched room costs no memory
		size = d.mostNodes() + 1<<10
	}
	out.nodes = append(make([]node, 0, size), out.nodes...)
	return true
}

// addLeaf adds a node for the bits from a position to here, if there is a meta for one.
func (d *Decoder) addLeaf(meta, value uint64, from int) outcome {
	if meta == 0 {
		return goesOn
	}
	if !d.makeRoom(1) {
		return givesUp
	}
	d.out.nodes = append(d.out.nodes, node{value, d.origin | uint32(from), uint32(d.r.Pos() - from), meta})
	return goesOn
}

package codec

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/pktool/pktool/internal/bytecode"
	"github.com/pktool/pktool/internal/plan"
	"github.com/pktool/pktool/schema/bitio"
)

// run runs a reading program from an instruction until it returns, and reports whether it did not give up.
func (d *Decoder) run(code []instruction, pc int32, regs *registers) bool {
	for {
		pc = d.runUsual(code, pc, regs)
		in := &code[pc]
		switch in.Op {
		case bytecode.Return:
			return true
		case bytecode.Fixed: // its nodes need room
			if !d.makeRoom(len(in.Run.Nodes)) {
				return false
			}
			continue
		case bytecode.Switch:
			pc = targetOf(in, in.X.In(regs))
			continue
		}
		switch d.step(code, in, regs) {
		case goesOn:
			pc++
		case jumps:
			pc = in.Target
		case givesUp:
			return false
		}
	}
}

// runUsual does the operations that most values are made of, and returns the first instruction that it cannot do.
// It calls nothing, so that its state stays in the processor's registers.
func (d *Decoder) runUsual(code []instruction, pc int32, regs *registers) int32 {
	pos, count := d.r.Pos(), len(d.out.nodes)
	end, nodes := pos+d.r.Left(), d.out.nodes[:cap(d.out.nodes)]
usual:
	for {
		in := &code[pc]
		pc++
		switch in.Op {
		case bytecode.Fixed:
			run := in.Run
			if pos+run.Bits > end {
				return 0
			}
			word, held, lanes := load(d.buf, pos+run.Lead, run.Order), run.Held, run.Nodes
			for i := range held {
				l := &held[i]
				biased := l.Raw(word) ^ l.Flip
				if biased-l.Low > l.Span {
					return 0
				}
				regs[l.To] = biased + l.Add
			}
			if count+len(lanes) > len(nodes) {
				break usual
			}
			regs[run.First] = uint64(count)
			offset := d.origin | uint32(pos)
			for i := range lanes {
				l := &lanes[i]
				raw := l.Raw(word)
				value := (raw ^ l.Flip) + l.Add
				if l.Form != bytecode.Plain {
					switch l.Form {
					case bytecode.Scaled:
						value = l.ScaledBits(value)
					case bytecode.Quantized:
						value = uint64(math.Float32bits(l.Type.Quantizer.Value(uint32(raw))))
					default:
						value = (bitio.SwapBytes(raw, int(l.Width)) ^ l.Flip) + l.Add
					}
				}
				nodes[count] = node{value, offset + l.Offset, l.Width, l.Meta}
				count++
			}
			pos += run.Bits
		case bytecode.Varint:
			value, width := shortVarint(load(d.buf, pos, d.r.Order()), d.r.Order())
			if width > min(end-pos, plan.WindowBits) || count == len(nodes) {
				break usual
			}
			if in.When {
				value = uint64(bitio.Unzigzag(value))
			}
			regs[in.To] = value
			if in.Meta != 0 {
				nodes[count] = node{value, d.origin | uint32(pos), uint32(width), in.Meta}
				count++
			}
			pos += width
		case bytecode.Leaf:
			if count == len(nodes) {
				break usual
			}
			nodes[count] = node{in.X.In(regs), d.origin | uint32(pos), 0, in.Meta}
			count++
		case bytecode.Set:
			n := &nodes[in.X.In(regs)]
			n.bits, n.meta = in.Y.In(regs), n.meta&^(idMask<<typeShift)|in.Meta
		case bytecode.Close:
			at := in.X.In(regs)
			n := &nodes[at]
			n.width = (d.origin | uint32(pos)) - n.offset
			n.meta = n.meta&^sizeMask | (uint64(count) - 1 - at)
		case bytecode.CountNodes:
			regs[in.To] = uint64(count) + in.X.Plus
		case bytecode.Here:
			regs[in.To] = uint64(pos)
		case bytecode.Move:
			regs[in.To] = in.X.In(regs)
		case bytecode.Add:
			regs[in.To] = in.X.In(regs) + in.Y.In(regs)
		case bytecode.And:
			regs[in.To] = in.X.In(regs) & in.Y.In(regs)
		case bytecode.ShiftRight:
			regs[in.To] = in.X.In(regs) >> in.Y.In(regs)
		case bytecode.Jump:
			pc = in.Target
		case bytecode.JumpIfWithin:
			if (in.X.In(regs)&in.Mask-in.Y.Plus <= in.Span) == in.When {
				pc = in.Target
			}
		case bytecode.JumpIfLess:
			if (in.X.In(regs) < in.Y.In(regs)) == in.When {
				pc = in.Target
			}
		case bytecode.JumpIfEqual:
			if (in.X.In(regs) == in.Y.In(regs)) == in.When {
				pc = in.Target
			}
		case bytecode.Switch:
			value := in.X.In(regs)
			if value >= uint64(len(in.Table)) {
				break usual
			}
			pc = in.Table[value]
		case bytecode.BeginItems:
			items := in.X.In(regs)
			if items > MostValues || !d.charge(in.Cost, int(items)) {
				return 0
			}
			regs[in.To] = items
			if items == 0 {
				pc = in.Target
			}
		case bytecode.Repeat:
			regs[in.To]--
			if regs[in.To] != 0 {
				pc = in.Target
			}
		case bytecode.MoreItems:
			regs[in.To] = uint64(pos)
			left := in.X.In(regs) - uint64(pos)
			if left < 8 && (left == 0 || !d.exact && left < in.Mask) {
				pc = in.Target
			}
		case bytecode.NextItem:
			if uint64(pos) == in.X.In(regs) || uint64(pos) > in.Y.In(regs) || !d.charge(in.Cost, 1) {
				return 0
			}
			regs[in.To]++
			pc = in.Target
		default:
			break usual
		}
	}
	d.r.Advance(pos - d.r.Pos())
	d.out.nodes = d.out.nodes[:count]
	return pc - 1
}

// load returns the 57 or more bits from a position: at the bottom of the word, or at its top if the most significant comes first.
func load(buf []byte, pos int, order bitio.Order) uint64 {
	at := pos >> 3
	word := binary.LittleEndian.Uint64(buf[at : at+8 : at+8])
	if order == bitio.MSBFirst {
		return bits.ReverseBytes64(word) << (pos & 7)
	}
	return word >> (pos & 7)
}

// firstBits returns the first bits of a word that load gave, and the word without them.
func firstBits(word uint64, width uint32, order bitio.Order) (first, rest uint64) {
	if order == bitio.MSBFirst {
		return word >> 1 >> ((63 - width) & 63), word << (width & 63)
	}
	return word & (1<<(width&63) - 1), word >> (width & 63)
}

// shortVarint returns the varint that a word from load begins with, and its width. That is 64 or more if it does not end in 56 bits.
func shortVarint(word uint64, order bitio.Order) (value uint64, width int) {
	if order == bitio.MSBFirst {
		word = bits.ReverseBytes64(word)
	}
	for ; word&0x80 != 0; word >>= 8 {
		value |= word & 0x7f << (width / 8 * 7 & 63)
		width += 8
	}
	return value | word&0x7f<<(width/8*7&63), width + 8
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

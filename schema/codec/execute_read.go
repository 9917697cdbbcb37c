package codec

import (
	"encoding/binary"
	"math/bits"

	"github.com/pktool/pktool/internal/bytecode"
	"github.com/pktool/pktool/schema/bitio"
)

// run runs a reading program from an instruction until it returns, and reports whether it did not give up.
// The operations that nearly every value needs are here; the others are in step.
func (d *Decoder) run(code []instruction, pc int32, regs *registers) bool {
	for {
		in := &code[pc]
		pc++
		switch in.Op {
		case bytecode.Fixed:
			if !d.readRun(in.Run, regs) {
				return false
			}
		case bytecode.Close:
			d.closeNode(in.X.In(regs))
		case bytecode.Set:
			n := &d.out.nodes[in.X.In(regs)]
			n.bits, n.meta = in.Y.In(regs), n.meta&^(idMask<<typeShift)|in.Meta
		case bytecode.Move:
			regs[in.To] = in.X.In(regs)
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
		case bytecode.Switch:
			pc = targetOf(in, in.X.In(regs))
		case bytecode.Repeat:
			regs[in.To]--
			if regs[in.To] != 0 {
				pc = in.Target
			}
		case bytecode.Changes:
			if !d.readChanges(in, regs) {
				return false
			}
		case bytecode.Edits:
			if !d.readEdits(code, in, regs) {
				return false
			}
		case bytecode.Return:
			return true
		default:
			switch d.step(in, regs) {
			case jumps:
				pc = in.Target
			case givesUp:
				return false
			case goesOn:
			}
		}
	}
}

// laneWindow is the bytes at a position, from which lanes are cut.
type laneWindow struct {
	bytes *bytecode.Window
	skew  uint8 // what the position's offset in its byte adds to a lane's shift
	turns bool  // the most significant bit comes first
}

func (d *Decoder) windowAt(pos int, order bitio.Order) laneWindow {
	w := laneWindow{bytes: (*bytecode.Window)(d.buf[pos>>3:][:len(bytecode.Window{})]), skew: uint8(pos & 7)}
	if order == bitio.MSBFirst {
		w.skew, w.turns = -w.skew, true
	}
	return w
}

func (w laneWindow) word(at uint8) uint64 {
	word := binary.LittleEndian.Uint64(w.bytes[at:])
	if w.turns {
		return bits.ReverseBytes64(word)
	}
	return word
}

// raw returns a lane's bits.
func (w laneWindow) raw(l *bytecode.Lane) uint64 {
	return w.word(l.Byte) >> ((l.Shift + w.skew) & 63) & l.Mask
}

// bitsAt returns up to 57 bits that lie some bits from the window's first byte.
func (w laneWindow) bitsAt(at uint, width uint32) uint64 {
	word := w.word(uint8(at >> 3))
	if w.turns {
		return word << (at & 7) >> 1 >> ((63 - width) & 63)
	}
	return word >> (at & 7) & (1<<(width&63) - 1)
}

func (d *Decoder) readRun(run *bytecode.Run, regs *registers) bool {
	pos := d.r.Pos()
	if !d.r.Advance(run.Bits) {
		return false
	}
	w := d.windowAt(pos, run.Order)
	for i := range run.Held {
		l := &run.Held[i]
		biased := w.raw(l) ^ l.Flip
		if biased-l.Low > l.Span {
			return false
		}
		regs[l.To] = biased + l.Add
	}
	first := len(d.out.nodes)
	if first+len(run.Nodes) > cap(d.out.nodes) {
		return d.readRunAgain(run, regs, pos)
	}
	regs[run.First] = uint64(first)
	d.out.nodes = d.out.nodes[:first+len(run.Nodes)]
	nodes, offset := d.out.nodes[first:][:len(run.Nodes)], d.origin|uint32(pos)
	for i := range run.Nodes {
		l := &run.Nodes[i]
		value := (w.raw(l) ^ l.Flip) + l.Add
		if l.Form == bytecode.Scaled {
			value = l.ScaledBits(value)
		}
		nodes[i] = node{value, offset + l.Offset, l.Width, l.Meta}
	}
	return len(run.Unusual) == 0 || d.readUnusual(run, regs, pos)
}

// readRunAgain makes room for a run's nodes, and goes back to read it from its position.
func (d *Decoder) readRunAgain(run *bytecode.Run, regs *registers, pos int) bool {
	d.r.Seek(pos)
	return d.makeRoom(len(run.Nodes)) && d.readRun(run, regs)
}

// readUnusual finishes a run that began at a position.
func (d *Decoder) readUnusual(run *bytecode.Run, regs *registers, pos int) bool {
	w, nodes := d.windowAt(pos, run.Order), d.out.nodes[len(d.out.nodes)-len(run.Nodes):]
	for i := range run.Unusual {
		l := &run.Unusual[i]
		if l.Form == bytecode.Position {
			regs[l.To] = uint64(pos) + uint64(l.Offset)
			continue
		}
		value, valid := l.Value(w.raw(l))
		if !valid {
			return false
		}
		regs[l.To] = value
		if l.Node >= 0 {
			nodes[l.Node].bits = value
		}
	}
	return true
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

// closeNode ends a node here, with all that follow it inside it.
func (d *Decoder) closeNode(i uint64) {
	nodes := d.out.nodes
	n := &nodes[i]
	n.width = (d.origin | uint32(d.r.Pos())) - n.offset
	n.meta = n.meta&^sizeMask | (uint64(len(nodes)) - 1 - i)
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

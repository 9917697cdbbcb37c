package bytecode

import (
	"github.com/pktool/pktool/schema/types"
)

// target is the node that a value goes to. The zero target has none, so the value is only checked.
type target struct {
	kept bool
	node Operand
	at   int  // the instruction that adds it
	run  *Run // that adds it. While this is open, the node can be changed in its lane

	value Register // takes the integer that a struct stands for
}

// openRun returns the run that the next lane goes in.
func (a *assembly) openRun() *Run {
	a.grow()
	if a.run == nil || a.code[len(a.code)-1].Op != Fixed || a.run.isFull() {
		run := &Run{}
		a.emit(Instruction{Op: Fixed, Run: run})
		a.run = run
	}
	return a.run
}

// isFull reports whether another lane might not fit in a layout.
func (run *Run) isFull() bool {
	return run.Bits > reach || len(run.Nodes)+2*len(run.Held) >= MostWords/2
}

// fitsRun reports whether a run can read a number, with all that is asked of it.
func fitsRun(l Lane) bool {
	holds := l.To != Spare && l.Form != Plain || l.Form == Swapped && l.checked()
	return !l.Varint && l.Width <= laneBits && l.Form != Other && !holds
}

// addLane reads a number in the open run. It makes a node if it has a Meta.
func (a *assembly) addLane(l Lane) {
	isHeld := l.To != Spare || l.checked()
	if l.Meta == 0 && !isHeld {
		a.skipBits(l.Stored, int(l.Width))
		return
	}
	if l.Width > 0 {
		a.useOrder(l.Stored)
	}
	run := a.openRun()
	if l.Width > 0 {
		run.hasBits, run.Order = true, a.order
	}
	l.Offset = uint32(run.Bits)
	run.Bits += int(l.Width)
	if l.Meta != 0 {
		run.Nodes = append(run.Nodes, l)
	}
	if isHeld {
		run.Held = append(run.Held, l)
	}
}

// skipBits passes over bits that nothing reads.
func (a *assembly) skipBits(t *types.Type, bits int) {
	if bits > 0 {
		a.useOrder(t)
		a.openRun().Bits += bits
	}
}

// markPosition puts the position in a register.
func (a *assembly) markPosition(to Register) { a.emit(Instruction{Op: Here, To: to}) }

// open adds the node of a field, which has no shape yet. If it is not kept, it only counts that.
func (a *assembly) open(f *types.Field, kept bool) target {
	a.cost.Steps++
	if !kept {
		a.cost.Skipped++
		return target{}
	}
	run := a.openRun()
	if run.First == Spare {
		run.First = a.register()
	}
	run.Nodes = append(run.Nodes, Lane{Offset: uint32(run.Bits), Meta: Meta(f, types.InvalidType)})
	return target{kept: true, node: Operand{run.First, uint64(len(run.Nodes) - 1)}, at: len(a.code) - 1, run: run}
}

// laneOf returns the lane that adds a node, if nothing has run since.
func (a *assembly) laneOf(into target) *Lane {
	if into.run == nil || into.run != a.run {
		return nil
	}
	return &into.run.Nodes[into.node.Plus]
}

// set gives a node its shape and its bits.
func (a *assembly) set(into target, shape *types.Type, bits Operand) {
	if !into.kept {
		return
	}
	l := a.laneOf(into)
	if l != nil && bits.Register == Zero {
		l.Meta = withShape(l.Meta, shapeMeta(shape))
		l.Add = bits.Plus
		return
	}
	a.emit(Instruction{Op: Set, X: into.node, Y: bits, Meta: shapeMeta(shape)})
}

// close ends a node.
func (a *assembly) close(into target) {
	if !into.kept {
		return
	}
	l := a.laneOf(into)
	if l != nil {
		l.Width = uint32(a.run.Bits) - l.Offset
		l.Meta |= uint64(len(a.run.Nodes)) - 1 - into.node.Plus
		return
	}
	a.emit(Instruction{Op: Close, X: into.node})
}

// closeValue is close for a node whose width only a reader of parts would ask for.
// For others, a node that always holds the same number of nodes needs no instruction.
func (a *assembly) closeValue(into target) {
	if !into.kept || a.Keep == nil {
		a.close(into)
		return
	}
	if count, certain := nodesOf(a.code, into.at); certain {
		into.run.Nodes[into.node.Plus].Meta |= uint64(count) - 1 - into.node.Plus
		return
	}
	a.close(into)
}

// nodesOf returns how many nodes some code adds from an instruction on, and whether that is always so many.
func nodesOf(code []Instruction, from int) (count int, certain bool) {
	skippedUntil, lastAdding := from, from
	for i := from; i < len(code); i++ {
		in, adds := &code[i], 0
		op := in.Op
		switch {
		case op == Fixed:
			adds = len(in.Run.Nodes)
		case op == Switch:
			return 0, false
		case op >= Varint && op <= Symbol || op == Leaf:
			adds = int(min(in.Meta, 1))
		case op > Skip && op != Set && op != BeginItems && op != Rewind || op == Align && in.Meta != 0:
			return 0, false
		}
		if adds > 0 {
			count, lastAdding = count+adds, i
		}
		if adds > 0 && i < skippedUntil || in.target != giveUp && int(in.target) <= lastAdding {
			return 0, false
		}
		skippedUntil = max(skippedUntil, int(in.target))
	}
	return count, true
}

// withNode assembles code that needs a node. If the value has none, it gets one for that long.
func (a *assembly) withNode(into target, body func(target)) {
	if into.kept {
		body(into)
		return
	}
	temporary := a.open(types.NativePart, true)
	body(temporary)
	a.emit(Instruction{Op: Drop, X: temporary.node})
}

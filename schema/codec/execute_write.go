package codec

import (
	"bytes"
	"slices"

	"github.com/pktool/pktool/internal/compile/bytecode"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// run runs a writing program, and reports whether it did not give up.
func (e *Encoder) run(in *instruction, regs *registers) bool {
	for in != nil {
		switch in.Op {
		case bytecode.Fixed:
			if !e.writeUsualRun(in.Run, regs) && !e.writeAnyRun(in.Run, regs) {
				return false
			}
			in = in.Next
		case bytecode.Close:
			if !e.leaveNode(int(in.X.In(regs))) {
				return false
			}
			in = in.Next
		case bytecode.JumpIfWithin:
			in = jumpsIf(in.Jumps(regs)).after(in)
		case bytecode.Switch:
			in = in.CaseFor(in.X.In(regs))
		case bytecode.Repeat:
			regs[in.To]--
			in = jumpsIf(regs[in.To] != 0).after(in)
		case bytecode.Return:
			return true
		default:
			in = e.step(in, regs).after(in)
		}
	}
	return false
}

// step does one of the less usual operations of a writing program.
func (e *Encoder) step(in *instruction, regs *registers) outcome {
	x, y, to := in.X.In(regs), in.Y.In(regs), &regs[in.To]
	switch in.Op {
	case bytecode.Move:
		*to = x
	case bytecode.Here:
		*to = uint64(e.staged.Pos())
	case bytecode.JumpIfLess:
		return jumpsIf((x < y) == in.When)
	case bytecode.HashPieces:
		return e.hashPieces(in.Hash, regs, e.staged.Bytes(), to)
	case bytecode.Expect:
		*to = e.given[x].bits
		return goesOnIf(e.given[x].meta&shapeMask == in.Meta)
	case bytecode.IsNull:
		return jumpsIf(e.given[x].typeID() == types.NullType.ID)
	case bytecode.BeginItems:
		*to = x
		e.steps -= int(min(x, MostValues)) * in.Cost.Steps
		if e.steps < 0 {
			return givesUp
		}
		return jumpsIf(x == 0)
	case bytecode.Number:
		return goesOnIf(e.writeNumber(&in.Lane, x, to))
	case bytecode.Sizable:
		*to = x
		raw := x & (1<<y - 1)
		fits := in.Type.Signed && bitio.SignExtend(raw, int(y)) == int64(x) || !in.Type.Signed && raw == x
		return goesOnIf(fits && e.staged.Put(raw, int(y)))
	case bytecode.Text:
		text := Node{e.source, int32(x)}.Bytes()
		if in.When {
			return goesOnIf(bytes.IndexByte(text, 0) < 0 && e.staged.PutBytes(text) && e.staged.Put(0, 8))
		}
		return goesOnIf(e.staged.PutBytes(text))
	case bytecode.Align:
		from := int(x)
		if in.When {
			from = e.w.RegionStart() - e.w.Pos()
		}
		return goesOnIf(e.staged.Put(0, (from-e.staged.Pos())&7))
	case bytecode.Patch:
		raw, valid := in.Lane.RawOf(x)
		e.staged.Patch(int(y), raw, int(in.Lane.Width))
		return goesOnIf(valid)
	default:
		return e.compute(in, regs, e.source)
	}
	return goesOn
}

func (e *Encoder) writeNumber(l *bytecode.Lane, bits uint64, written *uint64) bool {
	raw, valid := l.RawOf(bits)
	if !valid {
		return false
	}
	*written, _ = l.Value(raw)
	switch {
	case !l.Varint:
		return e.staged.Put(raw, int(l.Width))
	case l.Stored.Signed:
		return e.staged.PutVarint(bitio.Zigzag(int64(raw)))
	}
	return e.staged.PutVarint(raw)
}

// writePatches writes a changed bit for each lane and, where its new node differs from its old one, the change.
func (e *Encoder) writePatches(lanes []bytecode.Lane, nodes, olds []node) bool {
	sameBits := func(a, b node) bool { return a.bits == b.bits }
	for i := 0; i < len(lanes); i++ {
		l := &lanes[i]
		end := i + 1 + l.Covers
		changed := !slices.EqualFunc(nodes[i:end], olds[i:end], sameBits)
		if nodes[i].meta != l.Meta || olds[i].meta != l.Meta || !e.staged.Put(types.Truth(changed).Uint64(), 1) {
			return false
		}
		var written uint64
		switch {
		case !changed:
			i += l.Covers
		case l.Form == bytecode.Group || l.Type.Kind == types.Bool:
		default:
			if !e.writeNumber(l, nodes[i].bits, &written) {
				return false
			}
		}
	}
	return true
}

// writeUsualRun writes a run whose nodes and numbers are all as usual, and reports whether they are. If not, it does nothing.
func (e *Encoder) writeUsualRun(run *bytecode.Run, regs *registers) bool {
	lanes, first := run.Nodes, e.next
	if first+len(lanes) > len(e.given) || !e.staged.HasRoom(run.Bits) {
		return false
	}
	var word uint64
	nodes := e.given[first:][:len(lanes)]
	for i := range lanes {
		l, n := &lanes[i], &nodes[i]
		if n.meta&l.Match != l.Usual {
			return false
		}
		value := n.bits
		if l.Form != bytecode.Plain {
			if l.Form == bytecode.Group {
				regs[l.To] = uint64(first + i)
				continue
			}
			value = l.NearStep(value)
		}
		regs[l.To] = value
		value -= l.Add
		if value-l.Low > l.Span {
			return false
		}
		word |= (value ^ l.Flip) << (l.Shift & 63)
	}
	e.next += len(lanes)
	e.staged.PutWord(word, run.Bits)
	return true
}

func (e *Encoder) writeAnyRun(run *bytecode.Run, regs *registers) bool {
	var word uint64
	for i := range run.Nodes {
		l := &run.Nodes[i]
		raw, ok := e.takeNode(l, regs)
		if !ok {
			return false
		}
		word |= raw << (l.Shift & 63)
	}
	if !e.staged.Reserve(run.Bits) {
		return false
	}
	e.staged.PutWord(word, run.Bits)
	return true
}

// takeNode does what a lane does with any input, and returns its raw bits.
func (e *Encoder) takeNode(l *bytecode.Lane, regs *registers) (raw uint64, ok bool) {
	if l.Taking == bytecode.Nothing {
		return l.Add, true
	}
	at := e.skipUnseen(e.next, len(e.given))
	if at == len(e.given) || !e.isFieldOf(l, &e.given[at]) {
		return l.Low ^ l.Flip, l.Taking == bytecode.Optional || l.Taking == bytecode.Ignored
	}
	n := &e.given[at]
	sameShape := (n.meta^l.Meta)&shapeMask == 0
	e.next = at + 1 + int(n.descendants())
	switch l.Taking {
	case bytecode.Ignored:
		return 0, true
	case bytecode.Opening:
		regs[l.To] = uint64(at)
		e.next = at + 1
		return 0, sameShape || l.Meta == 0
	}
	raw, ok = l.RawOf(n.bits)
	if ok && sameShape && l.To != bytecode.Spare {
		regs[l.To], _ = l.Value(raw)
	}
	return raw, ok && sameShape
}

// isFieldOf reports whether a node is for a lane's field, or for one of its name in another branch.
func (e *Encoder) isFieldOf(l *bytecode.Lane, n *node) bool {
	f := e.fields[n.fieldID()]
	return f == l.Field || f.Name == l.Field.Name && f.Slot == l.Field.Slot && f.Seq >= 0 && f.Let == l.Field.Let && !f.Shared
}

// skipUnseen returns the first node from one on that JSON would show, or the end.
func (e *Encoder) skipUnseen(at, end int) int {
	for at < end && e.jsonKeys[e.given[at].fieldID()] == "" {
		at += 1 + int(e.given[at].descendants())
	}
	return at
}

// leaveNode reports whether all that a node holds has been taken, and no more.
func (e *Encoder) leaveNode(at int) bool {
	end := at + 1 + int(e.given[at].descendants())
	if e.next != end {
		e.next = e.skipUnseen(e.next, end)
	}
	return e.next == end
}

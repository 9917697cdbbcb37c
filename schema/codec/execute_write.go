package codec

import (
	"bytes"

	"github.com/pktool/pktool/internal/bytecode"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// run runs a writing program, and reports whether it did not give up.
func (e *Encoder) run(in *instruction, regs *registers) bool {
	for in != nil {
		switch in.Op {
		case bytecode.Fixed:
			in = goesOnIf(e.writeRun(in.Run, regs)).after(in)
		case bytecode.Close:
			in = goesOnIf(e.leaveNode(int(in.X.In(regs)))).after(in)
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
		*to = uint64(e.stage.pos)
	case bytecode.JumpIfLess:
		return jumpsIf((x < y) == in.When)
	case bytecode.HashPieces:
		return e.hashPieces(in.Hash, regs, e.stage.bytes, to)
	case bytecode.Expect:
		*to = e.given[x].bits
		return goesOnIf(e.given[x].meta&(idMask<<typeShift) == in.Meta)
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
		return goesOnIf(fits && e.stage.put(raw, int(y)))
	case bytecode.Text:
		text := Node{e.source, int32(x)}.Bytes()
		if in.When {
			return goesOnIf(bytes.IndexByte(text, 0) < 0 && e.stage.putBytes(text) && e.stage.put(0, 8))
		}
		return goesOnIf(e.stage.putBytes(text))
	case bytecode.Align:
		from := int(x)
		if in.When {
			from = e.w.RegionStart() - e.w.Pos()
		}
		return goesOnIf(e.stage.put(0, (from-e.stage.pos)&7))
	case bytecode.Patch:
		raw, valid := in.Lane.RawOf(x)
		e.stage.patch(int(y), raw, int(in.Lane.Width))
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
		return e.stage.put(raw, int(l.Width))
	case l.Stored.Signed:
		return e.stage.putVarint(bitio.Zigzag(int64(raw)))
	}
	return e.stage.putVarint(raw)
}

func (e *Encoder) writeRun(run *bytecode.Run, regs *registers) bool {
	if !e.stage.reserve(run.Bits) {
		return false
	}
	var word uint64
	lanes := run.Nodes
	for done := e.packUsual(lanes, &word, regs); done < len(lanes); done += 1 + e.packUsual(lanes[done+1:], &word, regs) {
		l := &lanes[done]
		raw, ok := e.takeUnusual(l, regs)
		if !ok {
			return false
		}
		word |= raw << (l.Shift & 63)
		if l.Ends > 0 {
			e.stage.putWord(word, int(l.Ends))
			word = 0
		}
	}
	return true
}

// packUsual writes lanes for as long as their nodes and numbers are the usual ones, and returns how many it wrote.
// It calls nothing, so that its loop stays in registers.
func (e *Encoder) packUsual(lanes []bytecode.Lane, pending *uint64, regs *registers) (done int) {
	word, next := *pending, e.next
	for ; done < len(lanes) && next < len(e.given); done++ {
		l, n := &lanes[done], &e.given[next]
		if n.meta&l.Match != l.Meta {
			break
		}
		value := n.bits
		if l.Taking == bytecode.Opening {
			value = uint64(next)
		} else {
			near := l.Quick
			if near && l.Form == bytecode.Scaled {
				value, near = l.NearStep(value)
			}
			if !near || value-l.Add-l.Low > l.Span {
				break
			}
			word |= (value - l.Add ^ l.Flip) << (l.Shift & 63)
		}
		regs[l.To] = value
		next++
		if l.Ends > 0 {
			e.stage.putWord(word, int(l.Ends))
			word = 0
		}
	}
	*pending, e.next = word, next
	return done
}

// takeUnusual does what a lane does with any input, and returns its raw bits.
func (e *Encoder) takeUnusual(l *bytecode.Lane, regs *registers) (raw uint64, ok bool) {
	if l.Taking == bytecode.Nothing {
		return l.Add, true
	}
	at := e.skipUnseen(e.next, len(e.given))
	if at == len(e.given) || !e.isFieldOf(l, &e.given[at]) {
		return l.Low ^ l.Flip, l.Taking == bytecode.Optional || l.Taking == bytecode.Ignored
	}
	n := &e.given[at]
	sameShape := n.meta&l.Match&(idMask<<typeShift) == l.Meta&(idMask<<typeShift)
	e.next = at + 1 + int(n.descendants())
	switch l.Taking {
	case bytecode.Ignored:
		return 0, true
	case bytecode.Opening:
		regs[l.To], e.next = uint64(at), at+1
		return 0, sameShape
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
	for at < end && e.keys[e.given[at].fieldID()] == "" {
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

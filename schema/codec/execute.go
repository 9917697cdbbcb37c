package codec

import (
	"math"

	"github.com/pktool/pktool/internal/compile/bytecode"
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// This file is what programs that read and programs that write have in common. Package bytecode describes the operations.

type (
	instruction = bytecode.Instruction
	registers   = bytecode.Registers
)

// outcome is what a program does after an instruction.
type outcome uint8

const (
	goesOn outcome = iota
	jumps
	givesUp
)

// after returns the instruction that an outcome leads to, or nil.
func (o outcome) after(in *instruction) *instruction {
	switch o {
	case goesOn:
		return in.Next
	case jumps:
		return in.Target
	case givesUp:
	}
	return nil
}

func jumpsIf(condition bool) outcome {
	if condition {
		return jumps
	}
	return goesOn
}

func goesOnIf(condition bool) outcome {
	if condition {
		return goesOn
	}
	return givesUp
}

// unlessFailed is the outcome of work that the interpreter did.
func (m *machine) unlessFailed() outcome { return goesOnIf(!m.failed()) }

// compute does an operation on numbers, or on the nodes of a value.
func (m *machine) compute(in *instruction, regs *registers, nodes *Value) outcome {
	x, y, to := in.X.In(regs), in.Y.In(regs), &regs[in.To]
	switch in.Op {
	case bytecode.Jump:
		return jumps
	case bytecode.JumpIfEqual:
		return jumpsIf((x == y) == in.When)
	case bytecode.JumpIfFloats:
		return jumpsIf(compareFloats(in.Expr, math.Float64frombits(x), math.Float64frombits(y)) == in.When)
	case bytecode.Add:
		*to = x + y
	case bytecode.Subtract:
		*to = x - y
	case bytecode.Multiply:
		*to = x * y
	case bytecode.Divide:
		*to = x / max(y, 1)
		return goesOnIf(y != 0)
	case bytecode.Remainder:
		*to = x % max(y, 1)
		return goesOnIf(y != 0)
	case bytecode.And:
		*to = x & y
	case bytecode.Or:
		*to = x | y
	case bytecode.Xor:
		*to = x ^ y
	case bytecode.ShiftLeft:
		*to = x << y
	case bytecode.ShiftRight:
		*to = x >> y
	case bytecode.ShiftRightSigned:
		*to = uint64(int64(x) >> y)
	case bytecode.Checked:
		result, err := in.Expr.Op.OnInts(bytecode.IntOf(x, in.XRange), bytecode.IntOf(y, in.YRange))
		return putInt(to, result, in.Range, err == nil)
	case bytecode.OnFloats:
		result, err := in.Expr.Op.OnFloats(math.Float64frombits(x), math.Float64frombits(y))
		*to = math.Float64bits(result)
		return goesOnIf(err == nil)
	case bytecode.ToFloat:
		*to = math.Float64bits(bytecode.IntOf(x, in.XRange).Float64())
	case bytecode.Widen:
		*to = math.Float64bits(wire.FloatOf(x, in.Type.FloatWidth()))
	case bytecode.Narrow:
		*to = wire.FloatBits(math.Float64frombits(x), in.Type.Width)
	case bytecode.Apply:
		return apply(in, x, to)
	case bytecode.Child:
		*to = childWith(in.Meta, nodes.nodes, x)
		if *to == 0 {
			*to = uint64(Node{nodes, int32(x)}.Child(in.Expr.Text).i)
		}
		return jumpsIf(*to == 0)
	case bytecode.Inspect:
		return m.inspectInto(in, Node{nodes, int32(x)}, to)
	case bytecode.Evaluate:
		return m.evaluateInto(in, to)
	case bytecode.Arm:
		*to = uint64(m.armIndex(in.Stmt))
		return m.unlessFailed()
	default:
		return givesUp
	}
	return goesOn
}

// putInt puts an integer in a register that holds a range.
func putInt(to *uint64, n types.Int, r plan.Range, ok bool) outcome {
	*to = n.Uint64()
	return goesOnIf(ok && n.Within(r.Min, r.Max))
}

func apply(in *instruction, x uint64, to *uint64) outcome {
	result, err := in.Function.Apply(wire.Operand{Int: bytecode.IntOf(x, in.XRange), Float: math.Float64frombits(x)})
	if in.Function.To != types.FloatClass {
		return putInt(to, result.Int, in.Range, err == nil)
	}
	*to = math.Float64bits(result.Float)
	return goesOnIf(err == nil)
}

// childWith returns the child of a node that has a field's ID, or 0.
func childWith(id uint64, nodes []node, parent uint64) uint64 {
	nodes = nodes[:parent+1+uint64(nodes[parent].descendants())]
	for at := parent + 1; at < uint64(len(nodes)); at += 1 + uint64(nodes[at].descendants()) {
		if nodes[at].meta>>fieldShift == id {
			return at
		}
	}
	return 0
}

func (m *machine) inspectInto(in *instruction, n Node, to *uint64) outcome {
	e := in.Expr
	switch {
	case n.raw().typeID() == types.JSONType.ID: // an input that is still JSON
		return givesUp
	case e.Op == types.Present:
		*to = types.Truth(isPresent(e.X, n)).Uint64()
		return goesOn
	case e.Op == types.Len || e.Op == types.Tag:
		result, ok := m.inspectNode(e, n)
		if !ok {
			return jumps
		}
		return putInt(to, result, in.Range, true)
	case !hasClass(n, e.Class):
		return jumps
	case e.Class == types.FloatClass:
		*to = math.Float64bits(n.Float())
		return goesOn
	}
	return putInt(to, n.Int(), in.Range, true)
}

func (m *machine) evaluateInto(in *instruction, to *uint64) outcome {
	mark := m.temp.mark()
	value, ok := m.argument(in.Expr, in.Expr.Class)
	m.temp.truncate(mark)
	switch {
	case m.failed() || !ok && m.missing == notYet:
		return givesUp
	case !ok:
		return jumps
	case in.Expr.Class == types.FloatClass:
		*to = math.Float64bits(value.Float)
		return goesOn
	}
	return putInt(to, value.Int, in.Range, true)
}

func (m *machine) hashPieces(h *bytecode.Hash, regs *registers, buffer []byte, to *uint64) outcome {
	m.ownBits = [2]int{int(h.OwnStart.In(regs)), int(h.OwnEnd.In(regs))}
	data, ok := m.piecesOf(h, regs, buffer)
	m.ownBits = [2]int{}
	m.steps -= len(data) / 16
	*to = h.Hasher(data).Int.Uint64()
	return goesOnIf(ok && m.steps >= 0)
}

// piecesOf returns the bytes that a hash takes. They are valid until the next hash.
func (m *machine) piecesOf(h *bytecode.Hash, regs *registers, buffer []byte) (data []byte, ok bool) {
	first := len(m.hashed)
	defer func() { m.hashed = m.hashed[:first] }()
	for i := range h.Pieces {
		piece := &h.Pieces[i]
		start, end := int(piece.Start.In(regs)), int(piece.End.In(regs))
		e := piece.Expr
		switch {
		case e.Op == types.Const:
			m.hashed = append(m.hashed, e.Bytes...)
		case e.Op == types.Convert:
			m.hashed = wire.AppendNumber(m.hashed, e.Types[0], types.Unsigned(piece.Start.In(regs)))
		case len(h.Pieces) == 1 && (start|end)%8 == 0 && (m.ownBits[1] <= start || m.ownBits[0] >= end):
			return buffer[start/8 : end/8], true
		case !m.gatherBits(e, extent{buffer: buffer, start: start, end: end, order: e.Owner.Order}):
			return nil, false
		}
		if len(m.hashed) > m.limits.Size {
			return nil, false
		}
	}
	return m.hashed[first:], true
}

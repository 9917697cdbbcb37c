package codec

import (
	"github.com/pktool/pktool/internal/compile/bytecode"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/codec/internal/bitword"
	"github.com/pktool/pktool/schema/types"
)

// compiledWriting is an encoder's state for running programs.
// A program writes to staged, so there is nothing to undo when it gives up.
type compiledWriting struct {
	registers registers
	staged    bitword.Buffer
	source    *Value // the input
	given     []node // of source, up to the end of the program's value
	next      int    // the first of those that has not been taken
}

// compiled writes a value by its type's program, and reports whether it has. If not, it has written nothing.
// It notes no nodes inside node i, so it serves only where no expression and no trace will read them.
func (e *Encoder) compiled(t *types.Type, in Node, i int32) bool {
	if e.needsNodes() || e.echoing != nil || !in.Exists() || in.v.codec != e.Codec || in.v == e.out {
		return false
	}
	program := e.writerPrograms().of(t)
	pos := e.w.Pos()
	switch {
	case program == interpreted, e.depth+program.Depth > e.limits.Depth:
		return false
	case program.Order != e.w.Order() && pos%8 != 0:
		return false
	case len(e.out.nodes)+e.nodeless+in.Descendants()+program.Cost.Steps >= e.limits.Values:
		return false
	}
	if !e.runProgram(program, in) {
		return false
	}
	if e.staged.Pos() > 0 {
		e.w.SetOrder(program.Order)
	}
	e.w.PutBits(e.staged.Bytes(), e.staged.Pos())
	e.noteWritten(t, in, i, pos)
	return true
}

// compiledChange is compiled for the change of a struct, both of whose values are canonical.
// Expressions read a delta's value from a copy, so only a tamper or a trace needs its nodes.
func (e *Encoder) compiledChange(t *types.Type, now, old Node) bool {
	if e.interpretOnly || e.editing || len(e.tampering.Tampers) > 0 || t.Order != e.w.Order() {
		return false
	}
	program := e.changeWriters().of(t)
	if program == interpreted {
		return false
	}
	lanes := program.Entry.Run.Nodes
	nodes := now.v.nodes[now.i+1 : now.end()]
	olds := old.v.nodes[old.i+1 : old.end()]
	if len(nodes) != len(lanes) || len(olds) != len(lanes) || len(e.out.nodes)+e.nodeless+2*len(lanes) >= e.limits.Values {
		return false
	}
	e.staged.Reset(t.Order, e.limits.Size-(e.w.Pos()+7)/8)
	if !e.writePatches(lanes, nodes, olds) {
		return false
	}
	e.w.PutBits(e.staged.Bytes(), e.staged.Pos())
	e.nodeless += len(lanes)
	e.spend(3 * len(lanes))
	return true
}

func (e *Encoder) runProgram(program *bytecode.Program, in Node) bool {
	e.source = in.v
	e.given = in.v.nodes[:in.end()]
	e.next = int(in.i) + 1
	e.registers[bytecode.Root] = uint64(in.i)
	e.staged.Reset(program.Order, e.limits.Size-(e.w.Pos()+7)/8)
	steps := e.steps
	e.steps -= program.Cost.Steps
	if e.run(program.Entry, &e.registers) && e.steps >= 0 && e.staged.Reserve(0) {
		return true
	}
	_ = e.w.Recover()
	e.steps = steps // the interpreter charges for it
	return false
}

// noteWritten gives node i a value that a program wrote from a position on, with its length prefix if it has one.
func (e *Encoder) noteWritten(t *types.Type, in Node, i int32, pos int) {
	e.out.set(i, in.Type(), in.raw().bits)
	if wire.HasPrefix(t) {
		length := e.add(types.LengthPart, pos)
		e.out.set(length, types.UintType, in.raw().bits)
		e.finish(length, pos+int(e.registers[bytecode.PrefixEnd]))
	}
	e.nodeless += in.Descendants() + 1
}

// needsNodes reports whether an expression, a tamper or a trace may read the nodes of what is being written.
func (e *Encoder) needsNodes() bool {
	return e.interpretOnly || e.editing || e.opened > 0 || len(e.tampering.Tampers) > 0
}

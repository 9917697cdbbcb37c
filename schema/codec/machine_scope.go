package codec

import (
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// frame is the stack frame of a struct, a union or a native: it locates its fields and parameters.
type frame struct {
	slots, args     int // where its own begin, in those of the machine
	starts, started int // the statements begun so far are starts[starts:started]
	region          int // where the enclosing region began
}

// slot is a field that expressions read.
type slot struct {
	node       int32 // 0 while absent; else the index plus one
	seq        int32
	start, end int32 // in bits, without the field's own length prefix
	prefix     int32 // the bits of that prefix
	pending    bool  // written as a placeholder
}

// start is the position at which a statement began.
type start struct{ seq, pos int }

// argument is a parameter's value, or the expression that had none.
type argument struct {
	node    Node
	missing *types.Expr
	absence absence // if missing is a table's entry
}

// deferred is a statement that waits for later ones.
type deferred struct {
	stmt *types.Stmt
	node int32
}

// listPlace is $index and $previous.
type listPlace struct {
	inside   bool
	index    int
	previous Node
	// In an [until last] list that is being made: whether this item is the last, the name of its mark, and the list's depth.
	last  bool
	mark  string
	depth int
}

// enter makes room for a struct's fields, and returns what leave needs.
func (m *machine) enter(t *types.Type) (outer frame) {
	f := &m.frames[t.ID]
	outer = *f
	f.slots = len(m.slots)
	f.starts = len(m.starts)
	f.started = len(m.starts)
	f.region = m.at.RegionStart()
	m.slots = append(m.slots, make([]slot, len(t.Slots))...)
	m.steps -= len(t.Slots) / 16
	return outer
}

func (m *machine) leave(t *types.Type, outer frame) {
	f := &m.frames[t.ID]
	m.slots, m.starts = m.slots[:f.slots], m.starts[:f.starts]
	*f = outer
}

// noteStart records where a statement begins, for the runs of fields, such as first..last, that its struct measures or hashes.
func (m *machine) noteStart(t *types.Type, stmt *types.Stmt) {
	m.starts = append(m.starts, start{stmt.Seq, m.at.Pos()})
	m.frames[t.ID].started = len(m.starts)
}

// bind makes a field readable. It began at a position, and its first child would be node first.
func (m *machine) bind(t *types.Type, f *types.Field, i, first int32, begin int) {
	s := slot{node: i + 1, seq: int32(f.Seq), end: int32(m.at.Pos())}
	if wire.HasPrefix(f.Type) && int(first) < len(m.out.nodes) && m.out.nodes[first].fieldID() == types.LengthPart.ID {
		s.prefix = int32(m.out.nodes[first].width)
	}
	s.start = int32(begin) + s.prefix
	m.slots[m.frames[t.ID].slots+f.Slot] = s
}

// call is the state to return to after a Call.
type call struct {
	args int
	temp mark
}

// pushArguments evaluates the arguments of a Call and puts them in scope. One that has no value fails only where it is needed.
func (m *machine) pushArguments(t *types.Type) call {
	outer, first := call{m.frames[t.Elem.ID].args, m.temp.mark()}, len(m.args)
	for _, e := range t.Args {
		arg := argument{node: m.operand(e)}
		if !arg.node.Exists() {
			arg.missing, arg.absence = m.missing, m.absence
		}
		m.args = append(m.args, arg)
	}
	m.frames[t.Elem.ID].args = first
	return outer
}

func (m *machine) popArguments(t *types.Type, outer call) {
	f := &m.frames[t.Elem.ID]
	m.args = m.args[:f.args]
	f.args = outer.args
	m.temp.truncate(outer.temp)
}

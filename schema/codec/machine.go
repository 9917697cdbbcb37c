package codec

import (
	"fmt"
	"strconv"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// cursor is what a machine needs of its reader or writer.
type cursor interface {
	Pos() int
	RegionStart() int
	Fail(kind bitio.Kind, bit int, message string)
	Failure() *bitio.Error
	Recover() *bitio.Error
}

// machine is what decoding, encoding and generating share: the nodes made
// so far, the fields and parameters in scope, and the budgets.
type machine struct {
	*Codec
	limits Limits
	ctx    Context
	at     cursor
	buffer func() []byte // the bits that positions count in
	origin uint32        // inExpanded while inside decompressed data
	out    *Value
	temp   Value // a stack of scalars, parsed input and canonical forms
	depth  int
	steps  int // left in the budget

	frames        []frame // by type ID: the innermost use of that type
	slots         []slot
	starts        []start
	args          []argument
	deferred      []deferred
	list          listPlace
	base          baseline
	tables        *Tables
	private       Tables
	interpretOnly bool // run no programs

	detaching bool // a native places the variants
	detached  []Variant
	scratch   []any // a pointer of each type that natives have asked for

	evaluation
	helpers
	inputs  []Node   // an encoder's input for each slot
	guessed bool     // an input of the current struct was read as the first of several types that fits
	query   *Matcher // set while answering one
}

// frame locates the fields and parameters of a struct, a union or a native.
type frame struct {
	slots, args     int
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

// The step budget of a message, beside what its baselines and decompressed data add.
const (
	baseSteps    = 4 << 20
	stepsPerByte = 32
)

func (m *machine) init(c *Codec, limits Limits) {
	m.Codec = c
	m.limits = limits.orDefault()
	m.frames = make([]frame, len(c.types))
	m.hashers = map[*types.Expr]wire.Hasher{}
}

func (m *machine) begin(out *Value, ctx *Context, size int) {
	m.ctx = Context{Channel: -1}
	if ctx != nil {
		m.ctx = *ctx
	}
	out.reset(m.Codec)
	m.temp.reset(m.Codec)
	m.out = out
	m.origin = 0
	m.depth = m.outerDepth
	m.steps = max(baseSteps, 4*m.limits.Values) + stepsPerByte*size
	m.slots = m.slots[:0]
	m.starts = m.starts[:0]
	m.args = m.args[:0]
	m.deferred = m.deferred[:0]
	m.inputs = m.inputs[:0]
	m.list = listPlace{}
	m.base = baseline{node: m.ctx.Baseline}
	m.steps += stepsPerByte * m.ctx.Baseline.Descendants()
	m.tables = m.ctx.Tables
	if m.tables == nil {
		m.tables, m.ctx.DryRun = &m.private, true
	}
	m.tables.begin()
}

func (m *machine) failed() bool { return m.at.Failure() != nil }

func (m *machine) fail(kind bitio.Kind, message string) { m.at.Fail(kind, m.at.Pos(), message) }

// within names a step of the path of the failure, if there is one, and reports whether there is.
func (m *machine) within(name string) bool {
	const longest = 4096
	err := m.at.Failure()
	if err != nil && len(err.Path) < longest {
		err.Within(name)
	}
	return err != nil
}

// inPath reports whether the path of an error names a field of a struct. A packed value is one leaf there, as it is in a tree.
func inPath(t *types.Type, f *types.Field) bool {
	if t.Inline < 0 {
		return true
	}
	return f.Slot != t.Inline && (!t.Writes || t.Shape == nil || t.Shape.Class() == types.NodeClass)
}

func (m *machine) withinItem(index int) {
	if m.failed() {
		m.within("[" + strconv.Itoa(index) + "]")
	}
}

// spend takes steps from the budget, and reports whether there were enough.
func (m *machine) spend(steps int) bool {
	m.steps -= steps
	if m.steps < 0 {
		m.fail(bitio.Limit, "the message takes more work than the step limit allows for its size")
	}
	return m.steps >= 0
}

// mostNodes leaves room for parts beside the values.
func (m *machine) mostNodes() int { return m.limits.Values + m.limits.Values/4 + 8 }

// add starts a node at a position.
func (m *machine) add(f *types.Field, pos int) int32 {
	out := m.out
	if f.Role > types.Hidden {
		out.parts++
	}
	i := out.add(f, m.origin|uint32(pos), m.mostNodes())
	m.steps--
	if int(i) >= m.limits.Values || m.steps < 0 {
		m.checkBudgets()
	}
	return i
}

func (m *machine) checkBudgets() {
	count := len(m.out.nodes)
	if count-m.out.parts > m.limits.Values || count > m.mostNodes() || len(m.temp.nodes) > m.mostNodes() {
		m.failValues()
	}
	if len(m.out.arena)+len(m.temp.arena) > 4*m.limits.Size {
		m.failSize()
	}
	m.spend(0)
}

func (m *machine) failValues() {
	m.fail(bitio.Limit, fmt.Sprintf("the message has more values than the limit of %d", m.limits.Values))
}

func (m *machine) failSize() {
	m.fail(bitio.Limit, fmt.Sprintf("the message is larger than the size limit of %d bytes", m.limits.Size))
}

// finish ends node i at a position. A node that a failure left without a value is dropped.
func (m *machine) finish(i int32, pos int) {
	n := &m.out.nodes[i]
	if n.typeID() == types.InvalidType.ID {
		m.out.nodes = m.out.nodes[:i]
		return
	}
	n.width = uint32(pos) - n.offset&^inExpanded
	m.out.seal(i)
}

// copyInto gives node i of the output the value of from.
func (m *machine) copyInto(i int32, from Node) {
	m.steps -= m.out.copyFrom(i, from, m.origin|uint32(m.at.Pos()), m.mostNodes())
	m.checkBudgets()
}

// descend counts a level of nesting, and reports whether it is allowed. The caller restores m.depth.
func (m *machine) descend() bool {
	m.depth++
	if m.depth > m.limits.Depth {
		m.fail(bitio.Limit, fmt.Sprintf("nesting is deeper than the limit of %d", m.limits.Depth))
	}
	return m.depth <= m.limits.Depth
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

// noteStart records where a statement begins, for the runs of its struct.
func (m *machine) noteStart(t *types.Type, stmt *types.Stmt) {
	m.starts = append(m.starts, start{stmt.Seq, m.at.Pos()})
	m.frames[t.ID].started = len(m.starts)
}

// bind makes a field readable. It began at a position, and its first child would be node first.
func (m *machine) bind(t *types.Type, f *types.Field, i, first int32, begin int) {
	s := slot{node: i + 1, seq: int32(f.Seq), end: int32(m.at.Pos())}
	if hasPrefix(f.Type) && int(first) < len(m.out.nodes) && m.out.nodes[first].fieldID() == types.LengthPart.ID {
		s.prefix = int32(m.out.nodes[first].width)
	}
	s.start = int32(begin) + s.prefix
	m.slots[m.frames[t.ID].slots+f.Slot] = s
}

func hasPrefix(t *types.Type) bool {
	return t != nil && t.Length.Prefix != nil && t.Length.Kind == types.Prefixed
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

// The arms of an if, and of an `if more`.
const thenArm, elseArm = 0, 1

func thenOrElse(stmt *types.Stmt, holds bool) []*types.Stmt {
	if holds {
		return stmt.Arms[thenArm].Body
	}
	return stmt.Arms[elseArm].Body
}

// arm returns the branch that an if or a switch takes.
func (m *machine) arm(stmt *types.Stmt) []*types.Stmt {
	index := m.armIndex(stmt)
	if index >= 0 {
		return stmt.Arms[index].Body
	}
	return nil
}

// armIndex returns the place of that branch, or -1 after a failure.
func (m *machine) armIndex(stmt *types.Stmt) int {
	if stmt.Kind == types.IfStmt {
		if m.needInt(stmt.Expr).Uint64() != 0 {
			return thenArm
		}
		return elseArm
	}
	var number types.Int
	var text []byte
	if stmt.Expr.Class == types.TextClass {
		text = m.needText(stmt.Expr)
	} else {
		number = m.needInt(stmt.Expr)
	}
	fallback := -1
	m.steps -= len(stmt.Arms) / 8
	for i := range stmt.Arms {
		arm := &stmt.Arms[i]
		if arm.Values == nil {
			fallback = i
		}
		for _, value := range arm.Values {
			if value.Int == number && value.Text == string(text) {
				return i
			}
		}
	}
	if fallback < 0 && !m.failed() {
		m.fail(m.rangeKind, fmt.Sprintf("no case for %s = %s", stmt.Expr.Source, m.operand(stmt.Expr)))
	}
	return fallback
}

// effect runs a check, a store or a delete.
func (m *machine) effect(stmt *types.Stmt) {
	switch stmt.Kind {
	case types.CheckStmt:
		if !m.unchecked && m.needInt(stmt.Expr) == types.Truth(false) && !m.failed() {
			m.fail(bitio.Check, "check "+stmt.Expr.Source+" fails"+m.operandsOf(stmt.Expr))
		}
	case types.StoreStmt:
		m.store(stmt)
	case types.CopyStmt:
		m.copyEntries(stmt)
	default:
		if key, ok := m.tableKey(stmt.Entry); ok {
			m.changeTable(func() { m.tables.replaceIn(stmt.Entry.Table, key, nil) })
		} else {
			m.failMissing()
		}
	}
}

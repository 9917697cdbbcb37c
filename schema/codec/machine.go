package codec

import (
	"fmt"
	"strconv"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec/internal/transcode"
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

// machine is what decoding, encoding, generating and queries share: the nodes made
// so far, the fields and parameters in scope, and the budgets.
type machine struct {
	*Codec
	evaluation

	// How it is set up.
	limits        Limits
	interpretOnly bool // run no programs
	lenient       bool // see Tampering
	editing       bool // inside Edit: unshown fields are written as the input has them

	// The current message.
	ctx         Context
	at          cursor        // the reader or the writer, which also holds the failure
	buffer      func() []byte // the bits that positions count in
	origin      uint32        // inExpanded while inside expanded data, and else 0: it is ORed into the offsets of nodes
	out         *Value
	temp        Value // a stack of scalars, parsed input and canonical forms
	depth       int
	steps       int // left in the budget
	tables      *Tables
	private     Tables // those of a context that has none
	storedBytes int    // bytes that the message has put in the tables

	// What is in scope.
	frames   []frame // by type ID: the innermost use of that type
	slots    []slot
	starts   []start
	args     []argument
	deferred []deferred
	list     listPlace
	base     baseline
	reached  int      // the Seq of the last statement begun in the current struct
	clamping bool     // inside a @clamp field
	inputs   []Node   // an encoder's input for each slot
	guessed  bool     // an input of the current struct was read as the first of several types that fits
	query    *Matcher // set while answering one

	// For natives.
	detaching bool // a native places the variants
	detached  []Variant
	scratch   []any // a pointer of each type that natives have asked for

	// When it helps another machine, or has one help it, to make a canonical or a zero value.
	outerDepth int  // of the machine that this one helps
	unchecked  bool // this one helps to make a zero value, whose checks and lets may fail
	makingZero bool
	helpers
}

// helpers are made when a message first needs them, and kept for later ones.
type helpers struct {
	encoder   *Encoder
	decoder   *Decoder
	copied    Value // what that decoder fills
	generator *Generator
	parser    *Parser
	zeros     map[zeroKey]*Value
	texts     transcode.Converter
	hashers   map[*types.Expr]wire.Hasher
	matched   []int32           // a stack of nodes, places or positions, for edit scripts and entities
	seen      map[itemKey]int32 // see indexItems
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

// begin starts a message of some bytes, whose nodes go to out.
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

// end undoes a dry run's changes to the tables, or makes unknown those of a message that failed. It returns the failure.
func (m *machine) end() *bitio.Error {
	err := m.at.Failure()
	if len(m.tables.journal) > 0 {
		m.tables.lastStored = m.storedBytes
	}
	m.storedBytes = 0
	switch {
	case len(m.tables.journal) == 0:
	case m.ctx.DryRun || m.tables.frozen:
		m.tables.undo(0)
	case err != nil:
		m.tables.markUnknown(0)
	}
	return err
}

func (m *machine) failed() bool { return m.at.Failure() != nil }

func (m *machine) fail(kind bitio.Kind, message string) { m.at.Fail(kind, m.at.Pos(), message) }

// restoreFailure puts back a failure that was set aside.
func (m *machine) restoreFailure(err *bitio.Error) {
	m.at.Fail(err.Kind, err.Bit, err.Message)
	m.at.Failure().Path = err.Path
}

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
	if f.Role > types.Hidden { // a part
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

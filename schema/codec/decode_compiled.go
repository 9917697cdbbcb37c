package codec

import (
	"math"

	"github.com/pktool/pktool/internal/compile/bytecode"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// compiledReading is a decoder's state for running programs.
type compiledReading struct {
	selection *selection // nil if it leaves nothing out
	inNative  bool       // a native may look at anything that it has read

	registers      []*registers // for each program that is running, and spare ones
	running        int
	pos, regionEnd int                        // in bits: the reader's, while the hot loops run
	words          [bytecode.MostWords]uint64 // of the current layout
	nested         nesting
	ran            bool // some program, in this message
	skipped        int  // at least the nodes that programs have left out
	skippedStores  int  // stores that programs have left out, since nothing reads the tables
	wasted         int  // by programs that gave up, in steps and bits
	giveUps        int  // in this message
	gaveUpAt       int  // the bit that the last of them had come to

	old     Value                 // the baseline of the current delta
	oldRoom []node                // the memory of its nodes, when they are a copy
	keyRoom []uint16              // scratch space for keysSurelyDiffer
	keySet  *[1 << 16 / 64]uint64 // its bit set of 16-bit keys, all clear between calls
}

const (
	mostRunning = 256 // programs inside each other, each of which has its registers
	mostRetries = 3   // of the same bits by programs, on the way down to an error
)

func (d *Decoder) keepsParts() bool { return d.selection == nil || d.inNative }

// programs returns the programs that suit how the decoder is set up just now.
func (d *Decoder) programs() *programCache {
	all := d.wholeReaders
	if !d.keepsParts() {
		all = d.selection.readers
	}
	var mode readMode
	if d.trusting {
		mode |= trustingMode
	}
	if d.cutting != nil {
		mode |= cuttingMode
	}
	return all[mode]()
}

// readPoint is what a decoder goes back to when a program gives up.
type readPoint struct {
	r         bitio.Reader
	node      node
	out, temp mark
	base      baseline
	list      listPlace
	recovered *bitio.Error
	exact     bool

	steps, skipped, stored, journal, detached, pieces int
	regions, frames, calls, baselines, lists          int
	expanded, expandedRegions, sources                int
}

func (d *Decoder) save(p *readPoint, i int32) {
	out, nested := d.out, &d.nested
	p.r = d.r
	p.node = out.nodes[i]
	p.out = out.mark()
	p.temp = d.temp.mark()
	p.base = d.base
	p.list = d.list
	p.recovered = d.recovered
	p.exact = d.exact
	p.steps, p.skipped, p.stored = d.steps, d.skipped, d.storedBytes
	p.journal = len(d.tables.journal)
	p.detached = len(d.detached)
	p.pieces = d.pieces()
	p.regions = len(nested.regions)
	p.frames = len(nested.frames)
	p.calls = len(nested.calls)
	p.baselines, p.lists = len(nested.baselines), len(nested.lists)
	p.expanded = len(out.expanded)
	p.expandedRegions = len(out.regions)
	p.sources = len(out.sources)
}

func (d *Decoder) restore(p *readPoint, i int32) {
	out, nested := d.out, &d.nested
	for len(nested.frames) > p.frames {
		d.leaveFrame()
	}
	for len(nested.calls) > p.calls {
		d.leaveCall()
	}
	nested.regions = nested.regions[:p.regions]
	nested.baselines = nested.baselines[:p.baselines]
	nested.lists = nested.lists[:p.lists]
	out.truncate(p.out)
	d.temp.truncate(p.temp)
	out.expanded = out.expanded[:p.expanded]
	out.regions = out.regions[:p.expandedRegions]
	out.sources = out.sources[:p.sources]
	d.r, out.nodes[i] = p.r, p.node
	d.base = p.base
	d.list = p.list
	d.recovered = p.recovered
	d.exact = p.exact
	d.steps, d.skipped, d.storedBytes = p.steps, p.skipped, p.stored
	d.detached = d.detached[:p.detached]
	d.tables.undo(p.journal)
	d.dropPieces(p.pieces)
}

// programFor returns the program to read a value with from here, or nil if the interpreter should read it.
func (d *Decoder) programFor(t *types.Type) *bytecode.Program {
	if d.interpretOnly || d.unchecked || d.running == mostRunning {
		return nil
	}
	if d.r.Pos() < d.gaveUpAt && (t.Kind == types.List || d.giveUps >= mostRetries) {
		return nil // it would most likely give up there again
	}
	program := d.programs().of(t)
	if program == interpreted || d.depth+program.Depth > d.limits.Depth {
		return nil
	}
	return program
}

// compiled reads a value into node i by its type's program, and reports whether it has. If not, it has read nothing.
// Once programs have wasted too much work it fails at a limit and reports true; see withExactLimits.
func (d *Decoder) compiled(t *types.Type, i int32) bool {
	program := d.programFor(t)
	if program == nil {
		return false
	}
	var before readPoint
	d.save(&before, i)
	d.ran = true
	if d.runProgram(program, i) {
		return true
	}
	// A failure deep inside makes each program around it give up in turn, so the work that is done again has a bound.
	stepsSpent := max(before.steps-max(d.steps, 0), 0)
	bitsRead := max(d.r.Pos()-before.r.Pos(), 0)
	d.wasted += 1 + stepsSpent + bitsRead
	d.giveUps++
	d.gaveUpAt = d.r.Pos()
	d.restore(&before, i)
	if d.wasted < 1<<12+64*d.out.size {
		return false
	}
	d.steps = math.MinInt32 // fail at a limit, so that the interpreter alone reads the message again
	d.spend(0)
	return true
}

func (d *Decoder) runProgram(program *bytecode.Program, i int32) bool {
	if !program.SetsOrder {
		d.r.SetOrder(program.Order)
	}
	if d.r.Failure() != nil {
		return false
	}
	if d.running == len(d.registers) {
		d.registers = append(d.registers, new(registers))
	}
	regs := d.registers[d.running]
	regs[bytecode.Root] = uint64(i)
	d.running++
	done := d.run(program.Entry, regs)
	d.running--
	return done && d.charge(program.Cost, 1) && len(d.out.nodes)+d.skipped <= d.limits.Values
}

// nearsLimit reports whether a message that programs have read may have met a limit. They count only roughly.
func (d *Decoder) nearsLimit() bool {
	if !d.ran {
		return false
	}
	err, nodes := d.r.Failure(), len(d.out.nodes)+d.skipped
	if err != nil && err.Kind == bitio.Limit || d.steps < 0 || nodes > d.limits.Values {
		return true
	}
	if d.selection == nil || !d.selection.skipsStores {
		return false
	}
	// No store holds more than the whole message, as its value and again as its keys.
	stores, size := d.skippedStores+len(d.tables.journal), 1<<12+4*nodeSize*nodes+16*(len(d.out.arena)+len(d.out.expanded))
	return stores*size > d.tables.limit() || stores*size/8 > d.steps
}

// withExactLimits calls read, which opens and reads a message. Near a limit it does so again, by the interpreter alone.
func (d *Decoder) withExactLimits(read func()) {
	read()
	if !d.nearsLimit() {
		return
	}
	d.tables.undo(0)
	d.storedBytes, d.interpretOnly = 0, true
	d.dropPieces(0)
	read()
	d.interpretOnly = false
}

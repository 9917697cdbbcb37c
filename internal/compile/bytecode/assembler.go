package bytecode

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Options say what an assembler's programs are for.
type Options struct {
	// Keep says, by field ID, which values a reader makes nodes for, and then it makes none for parts.
	// If it is nil, it makes all.
	Keep []bool
	// Filters says, by a list's item, which of those a reader may leave out too.
	Filters map[*types.Field]Filter
	// SkipsStores says that nothing reads the tables, so a reader need only count what it would store.
	SkipsStores bool
	// Trusting readers pass over checks and derived fields. Cutting ones read what has a @deliver as a transport's pieces.
	Trusting, Cutting bool
	// TwoOrders says that the schema has types of both bit orders.
	TwoOrders bool
}

// Assembler makes programs. It is not safe for concurrent use.
type Assembler struct {
	Options
	planner plan.Planner
	spent   int // instructions and lanes, in all passes
	kept    int // and in all programs
}

// Bounds that keep a hostile schema cheap. A type that passes one is interpreted, and those inside it get their own programs.
const (
	mostFields  = 1 << 10 // of a struct or a union
	mostSize    = 1 << 14 // instructions and lanes in a program
	mostSpent   = 1 << 20
	mostKept    = 1 << 16
	mostPasses  = 12
	inlineSize  = 1 << 11 // past this, or these two, a type is called and not inlined
	inlineDepth = 12
	inlineRegs  = 160
)

// assembly is one pass over a type. A later statement may turn out to need more of an earlier one, such as a field's
// value in a register, so a pass notes such needs, and the last pass is the one that finds no new ones.
type assembly struct {
	*Assembler
	needs       *needs
	again       bool // a need was new
	unsupported bool // there can be no program

	code    []Instruction
	run     *Run // the last instruction, while lanes may still be added to it
	size    int
	free    int // the first register that is not in use
	cost    Cost
	scopes  []*scope
	deepest int

	job        plan.Job
	root       *types.Type
	order      bitio.Order
	knowsOrder bool
	hasBits    bool        // some code has used the order
	own        *plan.Place // of the field that is being verified
}

func (a *Assembler) assemble(t *types.Type, job plan.Job, body func(*assembly)) *Program {
	found := &needs{scopes: map[*types.Type]*scopeNeeds{}}
	var code []Instruction
	for range mostPasses {
		if a.spent > mostSpent || a.kept > mostKept || len(t.Fields) > mostFields {
			break
		}
		pass := &assembly{Assembler: a, needs: found, job: job, root: t, free: int(firstFree), code: code[:0]}
		pass.order, pass.knowsOrder = t.Order, !found.setsOrder
		pass.emit(Instruction{Op: GiveUp})
		body(pass)
		pass.emit(Instruction{Op: Return})
		code = pass.code
		a.spent += pass.size
		if pass.unsupported {
			break
		}
		if !pass.again {
			return pass.program()
		}
	}
	return nil
}

func (a *assembly) program() *Program {
	code, fused := a.code, 0
	if a.job != plan.Write {
		code, fused = fuse(code)
	}
	a.kept += a.size + fused
	return &Program{Entry: link(code), Order: a.root.Order, SetsOrder: a.needs.setsOrder, Depth: a.deepest, Cost: a.cost}
}

// unsupportedIf leaves the whole type to the interpreter if a condition holds.
func (a *assembly) unsupportedIf(condition bool) { a.unsupported = a.unsupported || condition }

// require notes a need.
func (a *assembly) require(need *bool) {
	a.again = a.again || !*need
	*need = true
}

func (a *assembly) grow() {
	a.size++
	a.unsupportedIf(a.size > mostSize)
}

func (a *assembly) emit(in Instruction) {
	a.grow()
	a.code = append(a.code, in)
	a.run = nil
}

func (a *assembly) register() Register {
	if a.free == len(Registers{}) {
		a.unsupported = true
		return Spare
	}
	a.free++
	return Register(a.free - 1)
}

// release frees the registers from one on, unless the open run may still write them.
func (a *assembly) release(from int) {
	if a.run == nil {
		a.free = from
	}
}

// label is a place that jumps lead to. A jump to a nil label gives up.
type label struct{ jumps []int }

func (a *assembly) jump(in Instruction, to *label) {
	if to != nil {
		to.jumps = append(to.jumps, len(a.code))
	}
	a.emit(in)
}

// land makes a label's jumps lead to the next instruction.
func (a *assembly) land(l *label) {
	for _, jump := range l.jumps {
		a.code[jump].target = a.here()
	}
}

// here returns the next instruction as a target.
func (a *assembly) here() int32 {
	a.run = nil
	a.knowsOrder = a.knowsOrder && !a.needs.setsOrder
	return int32(len(a.code))
}

// measure returns the cost of the code that body assembles, in place of adding it.
func (a *assembly) measure(body func()) Cost {
	outer, free := a.cost, a.free
	a.cost = Cost{}
	body()
	inner := a.cost
	a.cost, a.run, a.free = outer, nil, free
	return inner
}

// arms assembles code of which one arm runs, and then goes on after the last. It costs what the costliest does.
func (a *assembly) arms(count int, arm func(i int)) {
	var most Cost
	done := &label{}
	for i := 0; i < count && !a.unsupported; i++ {
		cost := a.measure(func() { arm(i) })
		most = Cost{max(most.Steps, cost.Steps), max(most.Skipped, cost.Skipped)}
		if i < count-1 {
			a.jump(Instruction{Op: Jump}, done)
		}
	}
	a.land(done)
	a.cost.Steps += most.Steps
	a.cost.Skipped += most.Skipped
}

// either assembles then, and otherwise for the jumps to a label. A nil otherwise does nothing.
func (a *assembly) either(fails *label, then, otherwise func()) {
	if otherwise == nil {
		a.arms(1, func(int) { then() })
		a.land(fails)
		return
	}
	a.arms(2, func(i int) {
		if i == 0 {
			then()
			return
		}
		a.land(fails)
		otherwise()
	})
}

// choose assembles arms, of which the one that lists a number runs; else the one that lists none; else it gives up.
func (a *assembly) choose(subject number, values [][]types.Int, arm func(i int)) {
	at, site := len(a.code), &Site{cases: map[uint64]int32{}}
	a.emit(Instruction{Op: Switch, X: subject.Operand, Site: site})
	a.cost.Steps += len(values) / 8
	a.arms(len(values), func(i int) {
		start := a.here()
		site.starts = append(site.starts, start)
		if values[i] == nil {
			a.code[at].target = start
		}
		for _, value := range values[i] {
			a.grow()
			if value.Within(subject.Min, subject.Max) {
				site.cases[value.Uint64()] = start
			}
		}
		arm(i)
	})
}

// useOrder comes before the bits of a type.
func (a *assembly) useOrder(t *types.Type) {
	a.hasBits = true
	if a.knowsOrder && a.order == t.Order {
		return
	}
	a.require(&a.needs.setsOrder)
	a.emit(Instruction{Op: SetOrder, Site: &Site{Type: t}})
	a.order, a.knowsOrder = t.Order, true
}

// loseOrder comes where the interpreter may have left either order in force.
func (a *assembly) loseOrder() {
	if a.TwoOrders {
		a.require(&a.needs.setsOrder)
		a.knowsOrder = false
	}
}

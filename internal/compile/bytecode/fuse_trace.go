package bytecode

import (
	"maps"
	"slices"
)

// trace is one path through some code, with the layout of what it has read so far. Its Held are only the checks.
type trace struct {
	Layout
	facts    map[Register]fact
	deferred []Instruction // tests that can only give up, and so may as well come after the layout
	steps    int
}

// fact is what a trace knows of a register: that it holds a lane's integer, which may be a constant, or a mark.
type fact struct {
	lane Lane
	mark *Mark
}

func constantFact(k uint64) fact { return fact{lane: Lane{Add: k}} }

// valueOf returns the lane that gives an operand, if one does.
func (t *trace) valueOf(x Operand) (Lane, bool) {
	known, ok := t.facts[x.Register]
	if x.Register == Zero {
		known = constantFact(0)
		ok = true
	}
	known.lane.Add += x.Plus
	return known.lane, ok && known.mark == nil
}

func (t *trace) constant(x Operand) (uint64, bool) {
	l, ok := t.valueOf(x)
	return l.Add, ok && l.Mask == 0
}

// node returns the lane of the node that an operand names, or nil if that was added before the trace.
func (t *trace) node(x Operand) (l *Lane, index int) {
	mark := t.facts[x.Register].mark
	if mark == nil || mark.IsPosition || mark.Plus+x.Plus >= uint64(len(t.Nodes)) {
		return nil, 0
	}
	index = int(mark.Plus + x.Plus)
	return &t.Nodes[index], index
}

// undecided returns the lane whose value an instruction depends on, if that decides the branch or may soon.
func (t *trace) undecided(in *Instruction) (Lane, bool) {
	l, ok := t.valueOf(in.X)
	return l, ok && l.Mask != 0 && (in.Op == Switch || in.Op == JumpIfWithin || in.Op == ShiftRight)
}

func (t *trace) clone() *trace {
	c := &trace{Layout: t.Layout, facts: maps.Clone(t.facts), deferred: slices.Clone(t.deferred), steps: t.steps + 1}
	c.Nodes, c.Held = slices.Clone(t.Nodes), slices.Clone(t.Held)
	return c
}

// decide returns a copy of the trace in which the number at a bit has some raw bits, and whether those are valid.
func (t *trace) decide(at int, raw uint64) (decided *trace, valid bool) {
	decided = t.clone()
	decided.Held = nil
	isIt := func(l Lane) bool { return l.at == at && l.Mask != 0 }
	substitute := func(l Lane) Lane {
		if isIt(l) && l.Form == Plain {
			l.Add = l.Add + (raw ^ l.Flip)
			l.Mask = 0
			l.Flip = 0
		}
		return l
	}
	for _, check := range t.Held {
		if !isIt(check) {
			decided.Held = append(decided.Held, check)
		} else if (raw^check.Flip)-check.Low > check.Span {
			return nil, false
		}
	}
	for i, l := range decided.Nodes {
		decided.Nodes[i] = substitute(l)
	}
	for r, known := range decided.facts {
		decided.facts[r] = fact{substitute(known.lane), known.mark}
	}
	return decided, true
}

// step adds an instruction to the trace, and returns the next. It reports false, having done nothing, if it cannot.
func (t *trace) step(in *Instruction, pc int32) (next int32, ok bool) {
	if slices.ContainsFunc(t.deferred, func(test Instruction) bool { return in.overwritesOperandOf(&test) }) {
		return pc, false
	}
	x, isConstant := t.constant(in.X)
	switch in.Op {
	case Jump:
		return in.target, true
	case Switch:
		if start, found := in.cases[x]; found {
			return start, isConstant
		}
		return in.target, isConstant
	case JumpIfWithin, JumpIfLess, JumpIfEqual:
		return t.test(in, pc)
	case BeginItems:
		return pc + 1, isConstant && t.beginItems(in, x)
	case Repeat:
		left, known := t.constant(Operand{Register: in.To})
		if known {
			t.facts[in.To] = constantFact(left - 1)
		}
		if left > 1 {
			return in.target, known
		}
		return pc + 1, known
	}
	return pc + 1, t.do(in)
}

func (in *Instruction) overwritesOperandOf(test *Instruction) bool {
	overwrites := func(r Register) bool { return r != Spare && (in.writes(r) || in.To == r) }
	return overwrites(test.X.Register) || overwrites(test.Y.Register)
}

func (t *trace) test(in *Instruction, pc int32) (next int32, ok bool) {
	x, isConstant := t.constant(in.X)
	decided := isConstant && in.Op == JumpIfWithin
	switch {
	case decided && x&in.Mask-in.Y.Plus <= in.Span:
		return in.target, true
	case decided:
	case in.target == giveUp:
		t.deferred = append(t.deferred, *in)
	default:
		return pc, false
	}
	return pc + 1, true
}

// beginItems unrolls a short list of a constant length.
func (t *trace) beginItems(in *Instruction, count uint64) bool {
	const mostUnrolled = 16
	if count == 0 || count > mostUnrolled {
		return false
	}
	t.facts[in.To] = constantFact(count)
	t.deferred = append(t.deferred, Instruction{Op: BeginItems, X: constant(count), Site: in.Site})
	return true
}

// do adds an instruction that does not jump, and reports whether it could.
func (t *trace) do(in *Instruction) bool {
	x, hasX := t.valueOf(in.X)
	y, hasY := t.valueOf(in.Y)
	node, index := t.node(in.X)
	constants := hasX && hasY && x.Mask|y.Mask == 0
	switch {
	case in.Op == Fixed:
		return t.addRun(in.Run)
	case in.Op == Here:
		t.facts[in.To] = fact{mark: &Mark{IsPosition: true, Plus: uint64(t.Bits)}}
	case in.Op == Rewind && t.facts[in.X.Register].mark != nil:
		t.Needs = max(t.Needs, t.Bits)
		t.Bits = int(t.facts[in.X.Register].mark.Plus)
	case in.Op == CountNodes:
		t.facts[in.To] = fact{mark: &Mark{Plus: uint64(len(t.Nodes)) + in.X.Plus}}
	case in.Op == Move && hasX:
		t.facts[in.To] = fact{lane: x}
	case in.Op == And && constants:
		t.facts[in.To] = constantFact(x.Add & y.Add)
	case in.Op == ShiftRight && constants:
		t.facts[in.To] = constantFact(x.Add >> y.Add)
	case in.Op == Leaf && hasX && t.hasRoom(1):
		x.Offset = uint32(t.Bits)
		x.Width = 0
		x.Meta = in.Meta
		t.Nodes = append(t.Nodes, x)
	case in.Op == Set && node != nil && hasY:
		y.Offset = node.Offset
		y.Width = node.Width
		y.Meta = withShape(node.Meta, in.Meta)
		*node = y
	case in.Op == Close && node != nil:
		node.Width = uint32(t.Bits) - node.Offset
		node.Meta = node.Meta>>ShapeShift<<ShapeShift | uint64(len(t.Nodes)-1-index)
	default:
		return false
	}
	return true
}

func (t *trace) hasRoom(lanes int) bool {
	return len(t.Nodes)+len(t.Held)+len(t.facts)+lanes <= MostWords
}

func (t *trace) addRun(run *Run) bool {
	if t.Bits > 0 && t.Bits+run.Bits > reach || !t.hasRoom(len(run.Nodes)+2*len(run.Held)+1) {
		return false
	}
	placed := func(l Lane) Lane {
		l.Offset += uint32(t.Bits)
		l.at = int(l.Offset)
		return l
	}
	for _, l := range run.Held {
		to := l.To
		l.To = Spare
		if l.checked() {
			t.Held = append(t.Held, placed(l))
		}
		t.facts[to] = fact{lane: placed(l)}
	}
	t.facts[run.First] = fact{mark: &Mark{Plus: uint64(len(t.Nodes))}}
	delete(t.facts, Spare)
	for _, l := range run.Nodes {
		t.Nodes = append(t.Nodes, placed(l))
	}
	if run.hasBits {
		t.Order = run.Order
	}
	t.Bits += run.Bits
	return true
}

// keep makes the layout give a register what the trace knows it to hold.
func (t *trace) keep(r Register) {
	known := t.facts[r]
	if known.mark != nil {
		t.Marks = append(t.Marks, Mark{r, known.mark.IsPosition, known.mark.Plus})
		return
	}
	l := known.lane
	isItsCheck := func(check Lane) bool {
		return check.To == Spare && check.at == l.at && check.Mask == l.Mask && check.Add == l.Add
	}
	at := slices.IndexFunc(t.Held, isItsCheck)
	if at >= 0 && l.Mask != 0 {
		t.Held[at].To = r
		return
	}
	l.To, l.Low, l.Span = r, 0, l.Mask
	t.Held = append(t.Held, l)
}

package bytecode

import (
	"maps"
	"slices"
)

// Fusing runs a reader's code ahead of time, from each run on, for as long as the place of everything is known.
// Where a number decides a jump, each of its values is tried, or else both outcomes. So a struct with flags,
// masks, optionals or a union of fixed sizes becomes one choice and one layout, with no jumps left in it.

// Bounds on fusing.
const (
	mostBranches  = 32      // from one run
	mostFusedSize = 1 << 13 // lanes in a program, after which nothing more is split into branches
	mostTraced    = 256     // instructions in one branch, or in one search for a register
	mostSearched  = 1 << 20 // in all searches
)

// fuser replaces the runs of some code by layouts.
type fuser struct {
	code []Instruction
	size int

	searches, searched int
	lastSearch         []int // that reached each instruction
	stack              []int32
}

// fuse returns the code with a layout for each run that can still be reached, and a measure of the work and the lanes.
func fuse(code []Instruction) ([]Instruction, int) {
	f := &fuser{code: code}
	layouts, seen := map[int32]*Layout{}, map[int32]bool{}
	for queue := []int32{entry}; len(queue) > 0; queue = queue[1:] {
		pc := queue[0]
		switch {
		case seen[pc]:
		case f.code[pc].Op == Fixed, f.code[pc].Op == Here && f.code[pc+1].Op == Fixed:
			branches := mostBranches
			if f.size > mostFusedSize {
				branches = 1
			}
			layouts[pc] = f.follow(&trace{facts: map[Register]fact{}}, pc, branches)
			queue = layouts[pc].appendExits(queue)
		default:
			queue = f.appendSuccessors(queue, pc)
		}
		seen[pc] = true
	}
	for pc, layout := range layouts {
		f.code[pc] = Instruction{Op: Fused, Layout: layout}
		if layout == nil { // no message gets through
			f.code[pc] = Instruction{Op: GiveUp}
		}
	}
	return f.code, f.size + f.searched/64
}

func (layout *Layout) appendExits(exits []int32) []int32 {
	if layout == nil {
		return exits
	}
	for _, branch := range layout.Branches {
		exits = branch.appendExits(exits)
	}
	return append(exits, layout.next)
}

func (f *fuser) appendSuccessors(list []int32, pc int32) []int32 {
	in := &f.code[pc]
	switch in.Op {
	case GiveUp, Return:
		return list
	case Jump, NextItem:
		return append(list, in.target)
	case Switch:
		list = append(list, in.starts...)
		return append(list, in.target)
	case Edits:
		list = append(list, in.change, in.plain)
	}
	return append(list, pc+1, in.target)
}

// follow goes on with a trace from an instruction, and returns its layout or its choice of at most so many.
// It returns nil if the trace gives up.
func (f *fuser) follow(t *trace, pc int32, branches int) *Layout {
	for ; t.steps < mostTraced && pc != giveUp; t.steps++ {
		in := &f.code[pc]
		by, undecided := t.undecided(in)
		switch {
		case !undecided:
		case in.Op == JumpIfWithin && in.target == giveUp:
			return f.test(t, pc, by, branches)
		case by.Mask < uint64(branches):
			return f.choice(t, pc, by, branches>>by.bits())
		case in.Op == JumpIfWithin && branches > 1:
			return f.test(t, pc, by, branches/2)
		}
		next, ok := t.step(in, pc)
		if !ok {
			break
		}
		pc = next
	}
	if pc == giveUp {
		return nil
	}
	return f.finish(t, pc)
}

// choice tries each value of a lane.
func (f *fuser) choice(t *trace, pc int32, by Lane, branches int) *Layout {
	choice := &Layout{Order: t.Order, By: by}
	choice.By.placeAlone(t.Order)
	for raw := range by.Mask + 1 {
		var branch *Layout
		if decided, valid := t.decide(by.at, raw); valid {
			branch = f.follow(decided, pc, branches)
		}
		choice.Branches = append(choice.Branches, branch)
	}
	return choice
}

// test tries both outcomes of a JumpIfWithin.
func (f *fuser) test(t *trace, pc int32, by Lane, branches int) *Layout {
	in := f.code[pc]
	choice := &Layout{Order: t.Order, By: by, Test: &Instruction{Mask: in.Mask, Y: in.Y, Span: in.Span}}
	choice.By.placeAlone(t.Order)
	choice.Branches = []*Layout{f.follow(t.clone(), pc+1, branches), f.follow(t.clone(), in.target, branches)}
	return choice
}

// finish ends a trace before an instruction. The registers that are still to be read get their values.
func (f *fuser) finish(t *trace, pc int32) *Layout {
	layout := &t.Layout
	layout.next = pc
	layout.Needs = max(layout.Needs, layout.Bits)
	if len(t.deferred) > 0 {
		layout.next = int32(len(f.code))
		for _, in := range t.deferred {
			if in.Op == BeginItems { // it only charges for them
				in.target = int32(len(f.code) + 1)
			}
			f.code = append(f.code, in)
		}
		f.code = append(f.code, Instruction{Op: Jump, target: pc})
	}
	for _, r := range slices.Sorted(maps.Keys(t.facts)) {
		if f.isRead(r, layout.next) {
			t.keep(r)
		}
	}
	layout.placeLanes()
	f.size += 1 + len(layout.Held) + len(layout.Nodes)
	return layout
}

// isRead reports whether the code from an instruction on may read a register before it writes it.
func (f *fuser) isRead(r Register, from int32) bool {
	f.searches++
	f.lastSearch = append(f.lastSearch, make([]int, len(f.code)-len(f.lastSearch))...)
	f.stack = append(f.stack[:0], from)
	for searched := 0; len(f.stack) > 0; searched++ {
		pc := f.stack[len(f.stack)-1]
		f.stack = f.stack[:len(f.stack)-1]
		f.searched++
		in := &f.code[pc]
		switch {
		case f.lastSearch[pc] == f.searches:
		case in.reads(r) || searched > mostTraced || f.searched > mostSearched:
			return true
		case !in.writes(r):
			f.stack = f.appendSuccessors(f.stack, pc)
		}
		f.lastSearch[pc] = f.searches
	}
	return false
}

func (in *Instruction) reads(r Register) bool {
	if in.X.Register == r || in.Y.Register == r {
		return true
	}
	switch in.Op {
	case Repeat, NextItem, FindOld, Changes, Patches, Bind:
		return in.To == r
	case HashPieces:
		inPiece := func(p Piece) bool { return p.Start.Register == r || p.End.Register == r }
		return in.Hash.OwnStart.Register == r || in.Hash.OwnEnd.Register == r || slices.ContainsFunc(in.Hash.Pieces, inPiece)
	}
	return false
}

// writes reports whether an instruction is sure to write a register.
func (in *Instruction) writes(r Register) bool {
	if in.Op == Fixed {
		return in.Run.First == r || slices.ContainsFunc(in.Run.Held, func(l Lane) bool { return l.To == r })
	}
	return in.To == r && (in.Op >= Move && in.Op <= HashPieces || in.Op >= Varint && in.Op <= Symbol || in.Op == BeginItems)
}

package bytecode

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/bitio"
)

// Layout is what a reader's runs are fused into: bits whose numbers and nodes all lie at fixed distances.
// One that has Branches is only a choice, which a few bits on the wire make.
type Layout struct {
	Bits  int // that it takes
	Needs int // the bits that it looks at, which a rewind can make more
	Order bitio.Order

	Branches []*Layout    // nil for those that are wrong
	By       Lane         // its raw bits are the index of the branch, unless there is a Test
	Test     *Instruction // a JumpIfWithin on its integer: branch 1 is where that jumps

	Words []uint8 // the byte of its window at which each word that its nodes are cut from begins
	Held  []Lane  // the integers that are checked or go to a register
	Nodes []Lane  // one node each
	Marks []Mark
	Next  *Instruction
	next  int32
}

// MostWords is the most words, and the most lanes with bits, in a layout.
const MostWords = 64

// Branch returns the branch of a choice that its word leads to.
func (layout *Layout) Branch(word uint64) *Layout {
	branch := layout.By.Raw(word)
	test := layout.Test
	if test != nil {
		integer := (branch ^ layout.By.Flip) + layout.By.Add
		branch = 0
		if integer&test.Mask-test.Y.Plus <= test.Span {
			branch = 1
		}
	}
	return layout.Branches[branch]
}

// Window is the bytes from which a layout's words are loaded. A buffer must have room for one at any of its bytes.
type Window [256 + 8]byte

const (
	// laneBits is the widest lane: a word, less seven bits each for the layout's and the lane's offset in a byte.
	laneBits = 50
	// reach is the bits of a layout after which no lane may begin.
	reach = 8 * 255
)

// Mark puts in a register the index of one of a layout's nodes, or a position in it.
type Mark struct {
	To         Register
	IsPosition bool
	Plus       uint64
}

// placeLanes gives each lane its word and its place in that.
func (layout *Layout) placeLanes() {
	for i := range layout.Held {
		layout.Held[i].placeAlone(layout.Order)
	}
	for i := range layout.Nodes {
		l := &layout.Nodes[i]
		if l.Mask == 0 {
			continue
		}
		holdsIt := func(first uint8) bool { return l.at >= 8*int(first) && l.at+l.bits()-8*int(first) <= plan.WindowBits }
		if !slices.ContainsFunc(layout.Words, holdsIt) {
			layout.Words = append(layout.Words, uint8(l.at/8))
		}
		word := slices.IndexFunc(layout.Words, holdsIt)
		l.Word = uint8(word)
		l.Shift = shiftOf(l.at-8*int(layout.Words[word]), l.bits(), layout.Order)
	}
}

// placeAlone gives a lane a word of its own. Its Word is the byte of the window at which that begins.
func (l *Lane) placeAlone(order bitio.Order) {
	l.Word = uint8(l.at / 8)
	l.Shift = shiftOf(l.at%8, l.bits(), order)
}

// bits returns the width of a lane's number, which need not be that of its node.
func (l *Lane) bits() int { return bitio.RangeWidth(l.Mask) }

// shiftOf returns how far a number lies from the bottom of a word, when some bits come before it.
func shiftOf(before, width int, order bitio.Order) uint8 {
	if order == bitio.MSBFirst {
		return uint8(64-before-width) % 64
	}
	return uint8(before)
}

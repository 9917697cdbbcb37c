package bytecode

import (
	"cmp"
	"slices"

	"github.com/pktool/pktool/internal/plan"
	"github.com/pktool/pktool/schema/bitio"
)

// Layout is what a reader's runs are fused into: bits whose numbers and nodes all lie at fixed distances.
// One that has Ways is only a choice, which a few bits on the wire make.
type Layout struct {
	Bits  int // that it takes; of a choice, up to the end of those that it looks at
	Order bitio.Order

	Ways []*Layout // by the raw bits of By; nil for those that are wrong
	By   Lane

	Words []int  // where each word that its lanes are cut from begins
	Held  []Lane // the integers that are checked or go to a register
	Nodes []Lane // one node each
	Marks []Mark
	Next  *Instruction
	next  int32
}

// MostWords is the most words, and the most lanes with bits, in a layout.
const MostWords = 64

// Mark puts in a register the index of one of a layout's nodes, or a position in it.
type Mark struct {
	To         Register
	IsPosition bool
	Plus       uint64
}

// packWords gives each lane its word and its place in that.
func (layout *Layout) packWords() {
	var lanes []*Lane
	for _, list := range [][]Lane{layout.Held, layout.Nodes} {
		for i := range list {
			if list[i].Mask != 0 {
				lanes = append(lanes, &list[i])
			}
		}
	}
	slices.SortStableFunc(lanes, func(a, b *Lane) int { return cmp.Compare(a.at, b.at) })
	for _, l := range lanes {
		last := len(layout.Words) - 1
		if last < 0 || l.at+l.bits()-layout.Words[last] > plan.WindowBits {
			layout.Words = append(layout.Words, l.at)
			last++
		}
		l.Word, l.Shift = uint8(last), shiftOf(l.at-layout.Words[last], l.bits(), layout.Order)
	}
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

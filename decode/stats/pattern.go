package stats

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
)

// pattern is a layout that many small values repeat, such as that of an entity that moves or of one that does not.
// A value that has it is counted with one addition, and its nodes are only compared, not looked up.
type pattern struct {
	form   uint64 // of the value itself
	width  uint32
	count  int64 // not yet added to the nodes' places
	nodes  []patternNode
	checks []rangeCheck // the nodes whose ranges could still lead to advice
}

// The bounds of patterns: how many a place has, the nodes of one, and the nodes of all in a tally.
const (
	maxPatterns     = 6
	longestPattern  = 48
	maxPatternNodes = 8192
)

// patternNode is one of the nodes inside a pattern.
type patternNode struct {
	form  uint64
	width uint32
	place *place
}

// rangeCheck holds some ranks, from low to low+span, that are known to lie within the range of a node's place.
type rangeCheck struct {
	node int // its index in the pattern
	order
	low, span uint64
}

// add counts a value, given the nodes inside it, and reports whether it has the pattern.
func (p *pattern) add(nodes []codec.Brief) bool {
	// One test after the loop, rather than a branch for each node: this is the hot loop of stats.
	var differences uint64
	for i, node := range p.nodes[:len(nodes)] {
		differences |= nodes[i].Form() ^ node.form | uint64(nodes[i].Width()^node.width)
	}
	if differences != 0 {
		return false
	}
	for i := len(p.checks) - 1; i >= 0; i-- {
		check := &p.checks[i]
		rank := check.rank(nodes[check.node].Bits())
		if uint64(rank)-check.low > check.span {
			p.widen(i, rank)
		}
	}
	p.count++
	return true
}

// widen takes a value outside a checked range. The check ends once no more values could matter.
func (p *pattern) widen(index int, rank int64) {
	check := &p.checks[index]
	at := p.nodes[check.node].place
	at.widen(rank)
	if at.usesFullWidth() {
		p.checks = slices.Delete(p.checks, index, index+1)
	} else {
		check.low, check.span = uint64(at.low), uint64(at.high-at.low)
	}
}

// learn makes a pattern of the value at a node, which has just been counted under place p.
func (t *tally) learn(p *place, nodes []codec.Brief) {
	top := &nodes[0]
	full := len(p.patterns) == maxPatterns || t.patternNodes >= maxPatternNodes || len(t.places) >= maxPlaces
	if full || top.Descendants() > longestPattern {
		return
	}
	inner := t.appendPatternNodes(make([]patternNode, 0, top.Descendants()), p, nodes[1:])
	made := pattern{form: top.Form(), width: top.Width(), nodes: inner}
	for i, node := range made.nodes {
		at := node.place
		if !at.usesFullWidth() {
			made.checks = append(made.checks, rangeCheck{i, at.order, uint64(at.low), uint64(at.high - at.low)})
		}
	}
	p.patterns = append(p.patterns, made)
	t.patternNodes += len(made.nodes)
}

func (t *tally) appendPatternNodes(dst []patternNode, parent *place, nodes []codec.Brief) []patternNode {
	for len(nodes) > 0 {
		n := &nodes[0]
		p := t.find(parent.prefix | n.Kind())
		end := 1 + n.Descendants()
		dst = append(dst, patternNode{n.Form(), n.Width(), p})
		dst = t.appendPatternNodes(dst, p, nodes[1:end])
		nodes = nodes[end:]
	}
	return dst
}

// flushPatterns moves the counts of the patterns to their places.
func (t *tally) flushPatterns() {
	for _, p := range t.places {
		for i := range p.patterns {
			pattern := &p.patterns[i]
			for _, node := range pattern.nodes {
				node.place.count += pattern.count
				node.place.width += pattern.count * int64(node.width)
			}
			pattern.count = 0
		}
	}
}

package stats

import "github.com/pktool/pktool/schema/codec"

// Most small values repeat a layout, such as an entity that moves and one that does not. A pattern is one such
// layout. A value that has it is counted with one addition, and its nodes are only compared, not looked up.
type pattern struct {
	form  uint64 // of the value itself
	width uint32
	count int64 // not yet added to the lanes' places
	lanes []lane
}

// The bounds of patterns: for a place, in nodes, and in lanes for a whole tally.
const (
	maxPatterns    = 6
	longestPattern = 48
	maxLanes       = 8192
)

// lane is one of the nodes inside a pattern.
type lane struct {
	form  uint64
	width uint32
	order
	// The ranks from low to low+span are known to lie within the place's.
	low, span uint64
	place     *place
}

// matches reports whether the nodes inside a value are the pattern's. It widens the ranges
// as it goes, which is right either way, since the nodes before a difference have the pattern's places.
func (p *pattern) matches(nodes []codec.Brief) bool {
	lanes := p.lanes[:len(nodes)]
	for i := range nodes {
		n, l := &nodes[i], &lanes[i]
		if n.Form() != l.form || n.Width() != l.width {
			return false
		}
		if rank := l.rank(n.Bits()); uint64(rank)-l.low > l.span {
			at := l.place
			at.widen(rank)
			l.low, l.span = uint64(at.low), uint64(at.high-at.low)
		}
	}
	return true
}

// learn makes a pattern of the value at a node, which has just been counted under place p.
func (t *tally) learn(p *place, nodes []codec.Brief) {
	top := &nodes[0]
	if top.Descendants() > longestPattern || len(p.patterns) == maxPatterns || t.lanes >= maxLanes || len(t.places) >= maxPlaces {
		return
	}
	lanes := t.appendLanes(make([]lane, 0, top.Descendants()), p, nodes[1:])
	p.patterns, t.lanes = append(p.patterns, pattern{form: top.Form(), width: top.Width(), lanes: lanes}), t.lanes+len(lanes)
}

func (t *tally) appendLanes(lanes []lane, parent *place, nodes []codec.Brief) []lane {
	for len(nodes) > 0 {
		n := &nodes[0]
		p, end := t.find(parent.prefix|n.Kind()), 1+n.Descendants()
		lanes = append(lanes, lane{n.Form(), n.Width(), p.order, uint64(p.low), uint64(p.high - p.low), p})
		lanes, nodes = t.appendLanes(lanes, p, nodes[1:end]), nodes[end:]
	}
	return lanes
}

// settle moves the counts of the patterns to their places.
func (t *tally) settle() {
	for _, p := range t.places {
		for i := range p.patterns {
			pattern := &p.patterns[i]
			for _, l := range pattern.lanes {
				l.place.count, l.place.width = l.place.count+pattern.count, l.place.width+pattern.count*int64(l.width)
			}
			pattern.count = 0
		}
	}
}

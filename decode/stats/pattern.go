package stats

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
)

// Most small values repeat a layout, such as an entity that moves and one that does not. A pattern is one such
// layout. A value that has it is counted with one addition, and its nodes are only compared, not looked up.
type pattern struct {
	form    uint64 // of the value itself
	width   uint32
	count   int64 // not yet added to the lanes' places
	lanes   []lane
	watched []watch // the lanes whose ranges could still lead to advice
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
	place *place
}

// watch holds some ranks, from low to low+span, that are known to lie within the range of a lane's place.
type watch struct {
	lane int
	order
	low, span uint64
}

// add counts a value, given the nodes inside it, and reports whether it has the pattern.
func (p *pattern) add(nodes []codec.Brief) bool {
	var differences uint64
	for i, l := range p.lanes[:len(nodes)] {
		differences |= nodes[i].Form() ^ l.form | uint64(nodes[i].Width()^l.width)
	}
	if differences != 0 {
		return false
	}
	for i := len(p.watched) - 1; i >= 0; i-- {
		w := &p.watched[i]
		rank := w.rank(nodes[w.lane].Bits())
		if uint64(rank)-w.low > w.span {
			p.widen(i, rank)
		}
	}
	p.count++
	return true
}

func (p *pattern) widen(watched int, rank int64) {
	w := &p.watched[watched]
	at := p.lanes[w.lane].place
	at.widen(rank)
	if at.needsItsBits() {
		p.watched = slices.Delete(p.watched, watched, watched+1)
	} else {
		w.low, w.span = uint64(at.low), uint64(at.high-at.low)
	}
}

// learn makes a pattern of the value at a node, which has just been counted under place p.
func (t *tally) learn(p *place, nodes []codec.Brief) {
	top := &nodes[0]
	if top.Descendants() > longestPattern || len(p.patterns) == maxPatterns || t.lanes >= maxLanes || len(t.places) >= maxPlaces {
		return
	}
	made := pattern{form: top.Form(), width: top.Width(), lanes: t.appendLanes(make([]lane, 0, top.Descendants()), p, nodes[1:])}
	for i, l := range made.lanes {
		at := l.place
		if !at.needsItsBits() {
			made.watched = append(made.watched, watch{i, at.order, uint64(at.low), uint64(at.high - at.low)})
		}
	}
	p.patterns, t.lanes = append(p.patterns, made), t.lanes+len(made.lanes)
}

func (t *tally) appendLanes(lanes []lane, parent *place, nodes []codec.Brief) []lane {
	for len(nodes) > 0 {
		n := &nodes[0]
		p, end := t.find(parent.prefix|n.Kind()), 1+n.Descendants()
		lanes = append(lanes, lane{n.Form(), n.Width(), p})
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

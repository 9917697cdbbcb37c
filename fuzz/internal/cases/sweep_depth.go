package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
)

// mostLevels bounds the recursion that is generated level by level, which takes stack.
const mostLevels = 22_000

// loopDepths is how often each tier goes round a loop: just past the limits that readers tend to have, and then near them.
var loopDepths = [...][]int{
	tier1: {9, 33, 130, 1025},
	tier2: {5, 8, 16, 17, 32, 64, 65, 100, 101, 128, 256, 257},
	tier3: {3, 4, 7, 10, 15, 20, 31, 50, 63, 127, 255, 512},
}

// recursion goes round each loop: about as often as readers allow, and as often as fits.
func (w *sweeper) recursion() {
	for i, l := range w.loops {
		w.aim = mix(0, uint64(i))
		repaired, violations := w.repair(l.entry, repairTries/4)
		if violations == 0 {
			l.entry = repaired
		}
		for _, depth := range loopDepths[w.tier] {
			w.send(l.nested(depth))
		}
		if w.tier != tier1 || w.stopped {
			continue
		}
		grow := w.repeater(&l)
		if grow != nil {
			w.sendLargest(grow)
		} else {
			w.sendLargest(func(n int) plan { return l.nested(min(n, mostLevels)) })
		}
	}
	w.aim = 0
}

// nested returns a plan that is some levels deep in a loop. Its entry makes the first two.
func (l *loop) nested(times int) plan {
	spec := l.entry
	spec.rules = slices.Clip(spec.rules)
	for _, p := range l.cycle {
		spec.rules = append(spec.rules, rule{p.site, max(times-2, 1), p.answer})
	}
	return plan{spec: spec, label: l.path}
}

// repeater returns plans that repeat the bits which one level of a loop has before and after the next. That costs no
// stack however deep it goes. It returns nil if those bits change from level to level, as sizes do.
func (w *sweeper) repeater(l *loop) func(n int) plan {
	const levels = 6
	shallow := l.nested(levels)
	if !w.build(shallow) {
		return nil
	}
	outer, inner := nestedPair(w.encoder.Trace().Root(), map[int][]codec.Node{}, levels-2)
	if !outer.Exists() || outer.Expanded() || outer.Width() == inner.Width() {
		return nil
	}
	payload := slices.Clone(w.payload)
	order := outer.Order()
	node := outer.Index()
	end, innerEnd := outer.Offset()+outer.Width(), inner.Offset()+inner.Width()
	repeat := func(from, to, skip, times int) codec.Tamper {
		var r bitio.Reader
		var all bitio.Writer
		r.Reset(payload)
		r.SetOrder(order)
		r.Skip(from)
		all.SetOrder(order)
		bits := r.AppendBits(nil, to-from)
		for range times {
			all.PutBits(bits, to-from)
		}
		return codec.Tamper{Node: node, Skip: skip, Bits: all.Bytes(), Width: all.Pos()}
	}
	start, innerStart := outer.Offset(), inner.Offset()
	grow := func(n int) plan {
		p := shallow
		p.tampers = []codec.Tamper{repeat(innerEnd, end, end-start, n), repeat(start, innerStart, 0, n)}
		return p
	}
	if !w.build(grow(3)) || w.decode() != nil {
		return nil
	}
	return grow
}

// nestedPair returns the second and the third of some nodes of one field that lie inside each other.
func nestedPair(n codec.Node, open map[int][]codec.Node, count int) (outer, inner codec.Node) {
	id := n.Field().ID
	open[id] = append(open[id], n)
	if len(open[id]) == count {
		return open[id][1], open[id][2]
	}
	for child := range n.Children() {
		outer, inner = nestedPair(child, open, count)
		if outer.Exists() {
			return outer, inner
		}
	}
	open[id] = open[id][:len(open[id])-1]
	return codec.Node{}, codec.Node{}
}

package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
)

// A mark is something that a message does: its kind after another, or its use of a value that other kinds have used.
// pktool cannot see a reader's state, so a new mark of an accepted message stands for a new state.
type mark struct {
	tries, fails int
	depth        int // the taken messages of the session that last made it new, or 0
}

const mostMarks = 1 << 20

// trail is what the accepted messages of a session have done with one name.
type trail struct {
	steps    [2]uint64 // the last fields that had it or one of its partners, the latest first
	times    uint64    // that the latest came in a row
	origin   uint64    // the field that brought it in, which says what sort of thing it names
	maker    *kind     // of that field's message
	own      uint64    // the last field that had it itself
	last     *draft    // and that field's message
	index    int       // of that among the session's accepted messages
	partners []partner
}

// partner is a name that a message had beside another.
type partner struct{ name, field uint64 }

type trails map[uint64]trail

const mostPartners = 4

func (t trail) then(step uint64) trail {
	if t.steps[0] != step {
		t.steps = [2]uint64{step, t.steps[0]}
		t.times = 0
	}
	t.times++
	return t
}

func (all trails) extend(m *draft, index int) {
	names := m.names()
	for _, n := range names {
		t := all[n.name].then(n.field)
		for _, p := range t.partners {
			if !slices.ContainsFunc(names, func(other partner) bool { return other.name == p.name }) {
				all[p.name] = all[p.name].then(mix(n.field, p.field))
			}
		}
		for _, other := range names {
			if other.name != n.name {
				t.partners = slices.DeleteFunc(t.partners, func(old partner) bool { return old.name == other.name })
				t.partners = append(t.partners[max(len(t.partners)+1-mostPartners, 0):], other)
			}
		}
		if t.maker == nil || t.maker == m.kind {
			t.origin, t.maker = n.field, m.kind
		}
		t.own, t.last, t.index = n.field, m, index
		all[n.name] = t
	}
}

// names returns the first few names in a message, each with a number for its field in this variant.
func (m *draft) names() (names []partner) {
	for i := range m.slots {
		v := &m.slots[i]
		if v.name != 0 && len(names) < mostPartners {
			names = append(names, partner{v.name, mix(v.setting, m.variant)})
		}
	}
	return names
}

// markSet is what a message would do if it were sent now.
type markSet struct {
	// order has its kind after another kind or for the nth time, and its IDs after a global message.
	order []uint64
	// broad has its variant, the magnitudes of its amounts, and each of its IDs after that ID's origin and last step.
	broad []uint64
	// narrow has its IDs with more of their histories.
	narrow []uint64
}

func (s *Search) marksOf(m *draft) (found markSet) {
	if m.kind == nil {
		return found
	}
	before, count := uint64(0), uint64(0)
	for _, earlier := range s.run.taken[max(len(s.run.taken)-mostSlots, 0):] {
		if earlier.kind == m.kind {
			count++
		}
		before = earlier.variant
	}
	found.order = []uint64{mix(mix(m.kind.id, 1), before), mix(mix(m.kind.id, 2), count)}
	found.broad = append(s.magnitudes(m), m.variant)
	at := subject(s.run.taken)
	if m.general && at >= 0 {
		// It may bear on anything, such as what the session dealt with last.
		last := mix(^m.variant, s.run.taken[at].variant)
		if at == len(s.run.taken)-1 {
			found.broad = append(found.broad, last)
		} else {
			found.narrow = append(found.narrow, mix(last, before))
		}
	}
	together := m.variant
	for _, n := range m.names() {
		t, used := s.run.trails[n.name]
		if !used {
			continue
		}
		last := mix(n.field, t.steps[0])
		together = mix(together, last)
		found.broad = append(found.broad, last, mix(n.field, t.own), mix(n.field, t.origin))
		found.narrow = append(found.narrow, mix(last, t.steps[1]), mix(last, min(t.times, 8)))
		if t.last.kind == m.kind {
			found.narrow = append(found.narrow, mix(mix(last, min(t.times, 3)), s.comparison(t.last, m)))
		}
		if s.run.general > t.index {
			found.order = append(found.order, mix(mix(n.field, t.own), ^s.run.taken[s.run.general].variant))
		}
	}
	found.narrow = append(found.narrow, together)
	return found
}

// isAmount reports whether a value is a number that neither names anything nor is in every message.
func (s *Search) isAmount(v *slot) bool {
	return suits(v.kind, codec.ChooseNumber) && v.name == 0 && !slices.Contains(s.header, v.place)
}

// mostAmounts bounds those of a message that make marks.
const mostAmounts = 4

// magnitudes returns a mark for the rough size of each of a message's first amounts.
// Without them, the values that were accepted first would be in nearly every opening.
func (s *Search) magnitudes(m *draft) (marks []uint64) {
	for i := range m.slots {
		v := &m.slots[i]
		if s.isAmount(v) && len(marks) < mostAmounts {
			magnitude, _ := slices.BinarySearch([]uint64{0, 1, 2, 4, 16, 64}, v.number.Uint64())
			marks = append(marks, mix(mix(m.kind.id, v.setting), uint64(magnitude)))
		}
	}
	return marks
}

// comparison sums up which of a message's first few numbers are less than those of an earlier one, equal or greater.
func (s *Search) comparison(earlier, m *draft) (sum uint64) {
	compared := 0
	for i := range min(len(m.slots), len(earlier.slots)) {
		v, old := &m.slots[i], &earlier.slots[i]
		if s.isAmount(v) && v.place == old.place && compared < mostAmounts {
			sum = 3*sum + uint64(v.number.Compare(old.number)+1)
			compared++
		}
	}
	return sum
}

// learnMarks counts a message's tries at some marks, and reports whether it is the first to be taken with one,
// or gets there in far fewer messages, which leaves more of a session for what follows.
func (s *Search) learnMarks(ids []uint64, taken, failed bool) (novel bool) {
	if len(s.marks) > mostMarks {
		clear(s.marks)
	}
	depth := len(s.run.taken) + 1
	for _, id := range ids {
		k := s.marks[id]
		k.tries++
		if failed {
			k.fails++
		}
		if taken && (k.depth == 0 || 3*depth <= 2*k.depth) {
			k.depth, novel = depth, true
		}
		s.marks[id] = k
	}
	return novel
}

// timesTried returns how often the least tried of a message's marks was.
// It mostly says to avoid a message that does what the reader has never accepted, or what has often made it fail:
// a fault that is easy to reach would otherwise end most sessions, and hide the others.
func (s *Search) timesTried(m *draft) (least int, avoid bool) {
	const enough = 12
	found := s.marksOf(m)
	least = s.total
	fails := 0
	futile := false
	for _, id := range slices.Concat(found.order, found.broad, found.narrow) {
		k := s.marks[id]
		least = min(least, k.tries)
		futile = futile || k.tries > enough && k.depth == 0 && m.kind.route != nil
		if k.fails > 1 && 4*k.fails > k.tries {
			fails = max(fails, k.fails)
		}
	}
	if futile && !s.dice.oneIn(4) {
		return least, true
	}
	return least, fails > 0 && !s.dice.oneIn(4*fails)
}

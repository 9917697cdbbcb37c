package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
)

// feature is something that a message does, such as coming after another kind, or using an ID that other kinds have used.
// pktool cannot see a reader's state or its coverage, so a new feature of an accepted message stands for a new state.
type feature struct {
	tries, fails int
	depth        int // the accepted messages of the session that last made it new, or 0
}

const mostFeatures = 1 << 20

// idHistory is what the accepted messages of a session have done with one ID.
type idHistory struct {
	steps    [2]uint64       // the last fields that had it or one of its partners, the latest first
	times    uint64          // that the latest came in a row
	origin   uint64          // the field that brought it in, which says what sort of thing it stands for
	maker    *messageKind    // of that field's message
	own      uint64          // the last field that had it itself
	last     *sessionMessage // and that field's message
	index    int             // of that among the session's accepted messages
	partners []idUse         // the other IDs that it was last in a message with
}

// idUse is an ID in the field of a message.
type idUse struct{ id, field uint64 }

// idHistories has the history of each ID of a session.
type idHistories map[uint64]idHistory

const mostPartners = 4

// then returns a history with one more step.
func (t idHistory) then(step uint64) idHistory {
	if t.steps[0] != step {
		t.steps = [2]uint64{step, t.steps[0]}
		t.times = 0
	}
	t.times++
	return t
}

// extend adds an accepted message to the histories of its IDs, and of their partners.
func (all idHistories) extend(m *sessionMessage, index int) {
	ids := m.ids()
	for _, n := range ids {
		t := all[n.id].then(n.field)
		for _, p := range t.partners {
			if !slices.ContainsFunc(ids, func(other idUse) bool { return other.id == p.id }) {
				all[p.id] = all[p.id].then(mix(n.field, p.field))
			}
		}
		for _, other := range ids {
			if other.id != n.id {
				t.partners = slices.DeleteFunc(t.partners, func(old idUse) bool { return old.id == other.id })
				t.partners = append(t.partners[max(len(t.partners)+1-mostPartners, 0):], other)
			}
		}
		if t.maker == nil || t.maker == m.kind {
			t.origin, t.maker = n.field, m.kind
		}
		t.own = n.field
		t.last = m
		t.index = index
		all[n.id] = t
	}
}

// ids returns the first few IDs in a message, each with a hash of its field in this variant.
func (m *sessionMessage) ids() (ids []idUse) {
	for i := range m.values {
		v := &m.values[i]
		if v.id != 0 && len(ids) < mostPartners {
			ids = append(ids, idUse{v.id, mix(v.setting, m.variant)})
		}
	}
	return ids
}

// featureSet is the features that a message would have if it were sent now. A new broad or narrow one makes an opening.
type featureSet struct {
	// order has its kind after another kind or for the nth time, and its IDs after a global message.
	order []uint64
	// broad has its variant, the magnitudes of its amounts, and each of its IDs after that ID's origin and last step.
	broad []uint64
	// narrow has its IDs with more of their histories.
	narrow []uint64
}

func (s *Search) featuresOf(m *sessionMessage) (found featureSet) {
	if m.kind == nil {
		return found
	}
	before, count := uint64(0), uint64(0)
	for _, earlier := range s.session.accepted[max(len(s.session.accepted)-mostFields, 0):] {
		if earlier.kind == m.kind {
			count++
		}
		before = earlier.variant
	}
	found.order = []uint64{mix(mix(m.kind.id, 1), before), mix(mix(m.kind.id, 2), count)}
	found.broad = append(s.magnitudes(m), m.variant)
	at := lastSubject(s.session.accepted)
	if m.global && at >= 0 {
		// It may bear on anything, such as what the session dealt with last.
		last := mix(^m.variant, s.session.accepted[at].variant)
		if at == len(s.session.accepted)-1 {
			found.broad = append(found.broad, last)
		} else {
			found.narrow = append(found.narrow, mix(last, before))
		}
	}
	together := m.variant
	for _, n := range m.ids() {
		t, used := s.session.histories[n.id]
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
		if s.session.lastGlobal > t.index {
			found.order = append(found.order, mix(mix(n.field, t.own), ^s.session.accepted[s.session.lastGlobal].variant))
		}
	}
	found.narrow = append(found.narrow, together)
	return found
}

// isAmount reports whether a value is a number that is neither an ID nor in every message.
func (s *Search) isAmount(v *fieldValue) bool {
	return interchangeable(v.kind, codec.ChooseNumber) && v.id == 0 && !slices.Contains(s.header, v.place)
}

// mostAmounts bounds those of a message that make features.
const mostAmounts = 4

// magnitudes returns a feature for the rough size of each of a message's first amounts.
// Without them, the values that were accepted first would be in nearly every opening.
func (s *Search) magnitudes(m *sessionMessage) (features []uint64) {
	for i := range m.values {
		v := &m.values[i]
		if s.isAmount(v) && len(features) < mostAmounts {
			magnitude, _ := slices.BinarySearch([]uint64{0, 1, 2, 4, 16, 64}, v.number.Uint64())
			features = append(features, mix(mix(m.kind.id, v.setting), uint64(magnitude)))
		}
	}
	return features
}

// comparison sums up which of a message's first few numbers are less than those of an earlier one, equal or greater.
func (s *Search) comparison(earlier, m *sessionMessage) (sum uint64) {
	compared := 0
	for i := range min(len(m.values), len(earlier.values)) {
		v, old := &m.values[i], &earlier.values[i]
		if s.isAmount(v) && v.place == old.place && compared < mostAmounts {
			sum = 3*sum + uint64(v.number.Compare(old.number)+1)
			compared++
		}
	}
	return sum
}

// learnFeatures counts a message's tries at some features, and reports whether it is the first to be accepted with one,
// or gets there in far fewer messages, which leaves more of a session for what follows.
func (s *Search) learnFeatures(hashes []uint64, accepted, failed bool) (novel bool) {
	if len(s.features) > mostFeatures {
		clear(s.features)
	}
	depth := len(s.session.accepted) + 1
	for _, hash := range hashes {
		f := s.features[hash]
		f.tries++
		if failed {
			f.fails++
		}
		if accepted && (f.depth == 0 || 3*depth <= 2*f.depth) {
			f.depth = depth
			novel = true
		}
		s.features[hash] = f
	}
	return novel
}

// timesTried returns how often the least tried of a message's features was.
// It mostly says to avoid a message that does what the reader has never accepted, or what has often made it fail:
// a fault that is easy to reach would otherwise end most sessions, and hide the others.
func (s *Search) timesTried(m *sessionMessage) (least int, avoid bool) {
	const enough = 12
	found := s.featuresOf(m)
	least = s.messages
	fails := 0
	futile := false
	for _, hash := range slices.Concat(found.order, found.broad, found.narrow) {
		f := s.features[hash]
		least = min(least, f.tries)
		futile = futile || f.tries > enough && f.depth == 0 && m.kind.route != nil
		if f.fails > 1 && 4*f.fails > f.tries {
			fails = max(fails, f.fails)
		}
	}
	if futile && !s.rng.oneIn(4) {
		return least, true
	}
	return least, fails > 0 && !s.rng.oneIn(4*fails)
}

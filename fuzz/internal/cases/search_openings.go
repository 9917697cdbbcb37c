package cases

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/pktool/pktool/schema/codec"
)

// A mark is something that a message does: its kind after another, or its use of a value that other kinds have used.
// pktool cannot see a reader's state, so a new mark of an accepted message stands for a new state.
type mark struct {
	tries, fails int
	shortest     int // messages that have led to its being accepted; 0 if none have
}

// opening is the accepted messages that led to a mark.
type opening struct {
	mark     uint64
	messages []*draft
	plays    int
}

// What a search keeps.
const (
	mostMarks    = 1 << 20
	mostOpenings = 128 // for each kind
)

// trails holds, for each value of a session, the last fields that had it in accepted messages, the latest first.
type trails map[uint64][3]uint64

func (t trails) extend(m *draft) {
	for i := range m.slots {
		if v := &m.slots[i]; v.identifies() {
			trail, step := t[v.identity()], mix(v.setting, m.variant)
			if trail[0] != step {
				t[v.identity()] = [3]uint64{step, trail[0], trail[1]}
			}
		}
	}
}

// identifies reports whether a value may name something.
func (v *slot) identifies() bool {
	return !v.counts && (v.kind == codec.ChooseNumber && v.span > 1 || v.kind == codec.ChooseText)
}

func (v *slot) identity() uint64 {
	if v.kind == codec.ChooseText {
		return xxhash.Sum64(v.text)
	}
	return v.number.Uint64()
}

// marksOf returns what a message would do if it were sent now, from the plainest to the most particular.
func (s *Search) marksOf(m *draft) []uint64 {
	if m.kind == nil {
		return nil
	}
	id, before, count := m.kind.id, uint64(0), uint64(0)
	for _, earlier := range s.run.taken[max(len(s.run.taken)-mostSlots, 0):] {
		if earlier.kind == m.kind {
			count++
		}
		before = earlier.variant
	}
	marks := []uint64{mix(id, 0), mix(m.variant, 1), mix(mix(id, 2), before), mix(mix(id, 3), count)}
	for i := range m.slots {
		v := &m.slots[i]
		if !v.identifies() {
			continue
		}
		if trail, used := s.run.trails[v.identity()]; used {
			one := mix(mix(m.variant, v.setting), trail[0])
			marks = append(marks, one, mix(one, trail[1]))
		}
	}
	return marks
}

func (s *Search) learnMarks(m *draft, marks []uint64, taken, failed bool) {
	if len(s.marks) > mostMarks {
		clear(s.marks)
	}
	kept := false
	for _, id := range marks {
		k := s.marks[id]
		if k == nil {
			k = &mark{}
			s.marks[id] = k
		}
		k.tries++
		if failed {
			k.fails++
		}
		if length := len(s.run.taken); taken && (k.shortest == 0 || length < k.shortest) {
			k.shortest = length
			kept = s.keepOpening(m.kind, id, kept) || kept
		}
	}
}

// keepOpening makes the session so far the opening for a mark, unless it is already kept for another and the mark has none.
func (s *Search) keepOpening(k *kind, id uint64, kept bool) bool {
	o := opening{mark: id, messages: slices.Clip(s.run.taken)}
	at := slices.IndexFunc(k.openings, func(old opening) bool { return old.mark == id })
	switch {
	case len(o.messages) >= s.length:
		return false
	case at >= 0:
		k.openings[at].messages = o.messages
	case kept:
	case len(k.openings) < mostOpenings:
		k.openings = append(k.openings, o)
	default:
		if old := &k.openings[s.dice.below(len(k.openings))]; o.cost() <= old.cost() {
			*old = o
		}
	}
	return true
}

// cost is low for an opening that is short and has seldom been played.
func (o *opening) cost() int { return len(o.messages) + 2*o.plays }

// timesTried returns how often the least tried of a message's marks was.
func (s *Search) timesTried(m *draft) int {
	least := s.total
	for _, id := range s.marksOf(m) {
		k := s.marks[id]
		if k == nil {
			return 0
		}
		least = min(least, k.tries)
	}
	return least
}

// failsAgain reports, ever more often, that a message does what has mostly made the reader fail.
// A fault that is easy to reach would otherwise end most sessions, and hide the others.
func (s *Search) failsAgain(m *draft) bool {
	for _, id := range s.marksOf(m) {
		if k := s.marks[id]; k != nil && k.fails > 1 && 2*k.fails > k.tries {
			return !s.dice.oneIn(4 * k.fails)
		}
	}
	return false
}

// open sends the first messages of a session. Each capture is first sent as it is.
func (s *Search) open() {
	d := &s.dice
	switch roll := d.below(16); {
	case s.sessions <= len(s.captures):
		s.replay(s.captures[s.sessions-1])
	case roll == 0:
	case roll < 4 && s.captures != nil:
		s.replay(s.change(s.excerpt(pick(d, s.captures))))
	case roll < 8:
		s.replay(s.change(s.pickOpening()))
	default:
		s.replay(s.pickOpening())
	}
}

func (s *Search) replay(messages []*draft) {
	for _, m := range messages[:min(len(messages), s.run.left)] {
		if again := s.vary(m, 0); again != nil {
			s.send(again)
		}
	}
}

// pickOpening gives each kind that the reader accepts the same chance, however rarely it does.
func (s *Search) pickOpening() []*draft {
	d := &s.dice
	for range 4 * len(s.kinds) {
		k := pick(d, s.kinds)
		if len(k.openings) == 0 {
			continue
		}
		best := &k.openings[d.below(len(k.openings))]
		for range 3 {
			if other := &k.openings[d.below(len(k.openings))]; other.cost() < best.cost() {
				best = other
			}
		}
		best.plays++
		return best.messages
	}
	return nil
}

// excerpt returns as much of a capture as a session holds: its start, which has the handshake, and then some later part.
func (s *Search) excerpt(capture []*draft) []*draft {
	if len(capture) < s.length {
		return capture
	}
	start := s.dice.below(s.length)
	rest := s.dice.below(s.length - start)
	later := start + s.dice.below(len(capture)-start-rest+1)
	return slices.Concat(capture[:start], capture[later:later+rest])
}

// change returns messages with one dropped, repeated, swapped with another or changed, or with many dropped.
func (s *Search) change(messages []*draft) []*draft {
	if len(messages) == 0 {
		return nil
	}
	d, changed := &s.dice, slices.Clone(messages)
	i, j := d.below(len(changed)), d.below(len(changed))
	switch d.below(6) {
	case 0:
		return slices.Delete(changed, i, i+1)
	case 1:
		return slices.Insert(changed, max(i, j)+1, changed[min(i, j)])
	case 2:
		changed[i], changed[j] = changed[j], changed[i]
	case 3:
		marked := *changed[i]
		marked.changes = 1
		changed[i] = &marked
	default:
		middle := slices.DeleteFunc(changed[1:max(len(changed)-1, 1)], func(*draft) bool { return d.oneIn(3) })
		return slices.Concat(messages[:1], middle, messages[max(len(messages)-1, 1):])
	}
	return changed
}

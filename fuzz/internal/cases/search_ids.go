package cases

import (
	"cmp"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/pktool/pktool/schema/codec"
)

// An ID is a value that stands for something in the reader, such as an entity or a room. A field refers to another if the
// reader hardly ever accepts a value in it that the other has not had. Fields that are joined so have one class of IDs.

// reference counts a field's values in the accepted messages of one variant, and how many of them each other field had had.
type reference struct {
	setting  uint64
	accepted int
	within   map[uint64]int // by the other field's setting
	first    answer
	varies   bool // not all the values were the first
}

// mayBeID reports whether a value is of a type that could be an ID.
func (v *fieldValue) mayBeID() bool {
	return !v.isCounter && (v.kind == codec.ChooseText || v.kind == codec.ChooseNumber && v.span > 1)
}

// learnReferences takes an accepted message, before the pool has its values.
func (s *Search) learnReferences(m *sessionMessage) {
	const enough = 512
	for i := range m.values {
		v := &m.values[i]
		if !v.mayBeID() || !m.fresh {
			continue
		}
		id := mix(m.variant, v.setting)
		if s.references[id] == nil {
			s.references[id] = &reference{setting: v.setting, within: map[uint64]int{}, first: v.answer}
		}
		r := s.references[id]
		if r.accepted == enough {
			continue
		}
		r.accepted++
		r.varies = r.varies || !r.first.equals(&v.answer)
		had := func(old fieldValue) bool { return old.equals(&v.answer) }
		for _, from := range s.session.pool.sources {
			if from.id == v.setting || from.kind != v.kind || s.inHeader(&from.values[0]) {
				continue
			}
			if slices.ContainsFunc(from.values, had) {
				r.within[from.id]++
			}
		}
	}
}

// findClasses joins the fields that refer to each other. A class is the least of its settings, whatever the maps' order.
func (s *Search) findClasses() {
	const enough = 10
	clear(s.classes)
	clear(s.refers)
	for changed := true; changed; {
		changed = false
		for _, r := range s.references {
			for from, within := range r.within {
				if r.accepted < enough || !r.varies || 16*within < 15*r.accepted {
					continue
				}
				a, b := cmp.Or(s.classes[r.setting], r.setting), cmp.Or(s.classes[from], from)
				changed = changed || a != b
				s.classes[r.setting], s.classes[from] = min(a, b), min(a, b)
				s.refers[[2]uint64{r.setting, from}] = true
			}
		}
	}
}

// guesses reports whether the reader's answers do not show the classes: it accepts everything, or is often silent.
func (s *Search) guesses() bool { return s.silent || len(s.classes) == 0 }

// findIDs gives each ID in a message a hash, which equal IDs of one class share.
// If no field of the message is known to hold IDs, the first after the header is taken for one, as it most often is.
// While the search guesses, so are the later ones of the same range, and all IDs are of one class.
func (s *Search) findIDs(m *sessionMessage) {
	first := slices.IndexFunc(m.values, func(v fieldValue) bool { return v.mayBeID() && !s.inHeader(&v) })
	known := slices.ContainsFunc(m.values, func(v fieldValue) bool { return s.classes[v.setting] != 0 })
	for i := range m.values {
		v := &m.values[i]
		class := s.classes[v.setting]
		likeFirst := first >= 0 && i >= first && v.kind == m.values[first].kind && v.span == m.values[first].span
		switch {
		case !v.mayBeID():
			v.id = 0
		case s.guesses() && (class != 0 || likeFirst):
			v.id = v.idIn(0)
			s.guessed[v.setting] = true
		case class != 0:
			v.id = v.idIn(class)
		case !known && i == first:
			v.id = v.idIn(v.setting)
		default:
			v.id = 0
		}
	}
	m.global = !known && (!s.guesses() || first < 0)
}

// lastSubject returns the index of the last message that is not global, or -1. A later global one is taken to act on it.
func lastSubject(messages []*sessionMessage) int {
	for i, m := range slices.Backward(messages) {
		if m.kind != nil && !m.global {
			return i
		}
	}
	return -1
}

// mayRefer reports whether a field is known or guessed to take its values from another.
func (s *Search) mayRefer(v *fieldValue, from *valueSource) bool {
	if s.refers[[2]uint64{v.setting, from.id}] {
		return true
	}
	return s.guesses() && s.guessed[v.setting] && (s.guessed[from.id] || from.last == nil) && from.kind == v.kind
}

func (v *fieldValue) idIn(class uint64) uint64 {
	return mix(mix(class, v.number.Uint64()), xxhash.Sum64(v.text)) | 1
}

// inHeader reports whether there are several kinds, and all have this field.
func (s *Search) inHeader(v *fieldValue) bool {
	return len(s.kinds) > 1 && slices.Contains(s.header, v.place)
}

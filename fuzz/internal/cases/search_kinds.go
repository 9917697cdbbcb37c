package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
)

// messageKind is the messages that have one name, such as order.attack, with what a search has learnt about them.
type messageKind struct {
	id             uint64
	specs          []valueSpec // the bases that give it
	size           int         // how many values its last message had
	sent, accepted int         // messages
	idSettings     []uint64    // of its fields that hold IDs
	global         bool        // its last message was global

	after   tally             // how the reader took the next message, where that has prerequisites: see endsSession
	route   []*sessionMessage // the fewest messages that are known to end in its being accepted
	untried int               // trimRoute has yet to try dropping each of route[:untried]

	broad, narrow openings // those that end in this kind, by the sort of feature that was new
}

// count notes how the reader took a message of this kind.
func (k *messageKind) count(m *sessionMessage, accepted bool) {
	k.sent++
	k.global = m.global
	if accepted {
		k.accepted++
	}
	for _, v := range m.values {
		if v.id != 0 && !slices.Contains(k.idSettings, v.setting) {
			k.idSettings = append(k.idSettings, v.setting)
		}
	}
}

// findKinds sorts the bases by their names, with each member of their enums that select.
// A base that breaks a rule may need only what earlier messages store.
func (s *Search) findKinds() {
	explored := map[uint64]bool{}
	for _, valid := range [...]bool{true, false} {
		for _, base := range s.bases {
			if base.valid != valid || !base.novel {
				continue
			}
			if !s.addSpec(base.spec, valid || s.hasTables) {
				continue
			}
			for _, c := range slices.Clone(s.builder.choices) {
				if c.Kind != codec.ChooseMember || !s.selectors[c.Field] || explored[c.Site] {
					continue
				}
				explored[c.Site] = true
				for member := range c.Type.Members {
					s.addSpec(base.spec.withPin(&c, answer{number: number(member)}), false)
				}
			}
		}
	}
}

// addSpec records a spec, and adds it to its kind if that is new or if more is set. It reports whether the spec builds.
func (s *Search) addSpec(spec valueSpec, more bool) bool {
	if !s.builder.buildRecorded(spec) {
		return false
	}
	name, _ := s.selectors.kindOf(&s.builder.value)
	k := s.named[name]
	if k == nil {
		k = &messageKind{id: uint64(len(s.kinds))}
		s.named[name] = k
		s.kinds = append(s.kinds, k)
	}
	if more || k.specs == nil {
		k.specs = append(k.specs, spec)
		s.narrowHeader()
	}
	return true
}

// narrowHeader keeps in the header only the places that the last recorded message has.
func (s *Search) narrowHeader() {
	if s.header == nil {
		s.header = []uint64{}
		for _, c := range s.builder.choices[:min(len(s.builder.choices), mostFields)] {
			s.header = append(s.header, c.Place)
		}
	}
	s.header = slices.DeleteFunc(s.header, func(place uint64) bool { return s.builder.choiceAt(place) == nil })
}

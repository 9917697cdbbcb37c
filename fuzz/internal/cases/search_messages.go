package cases

import (
	"bytes"
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// draft is a message that a search made, with the values that it chose.
type draft struct {
	Message
	kind    *kind  // nil if it is none that the survey found, or is broken
	variant uint64 // its kind with its enums
	slots   []slot
	general bool // it has no name that other kinds share, as a join or a change of map has none
	fresh   bool // its values were chosen anew, and so show what the reader takes
	changes int  // to make when it is replayed
}

// mostSlots bounds the values of a message that a search chooses and follows.
const mostSlots = 64

// slot is a value in a message.
type slot struct {
	answer
	link           Link // its Reply is empty unless the value is from one
	place, setting uint64
	kind           codec.ChoiceKind
	span           uint64
	field          *types.Field
	node           int
	name           uint64 // 0 unless it is one: see [Search.findNames]
	wild           bool   // it ignored what was learnt
	counts         bool   // it numbers the messages
	stale          bool   // it goes on from the last accepted number, though later ones were sent
	tally          *tally // of the way in which it was chosen, if it was
}

// making is the message that is being made.
type making struct {
	model   *draft           // nil for a new message
	redraws func(*slot) bool // decides for each of a model's values whether to choose another
	wild    int              // the slot that ignores what was learnt, or -1
	rough   bool             // that slot may break the schema
	ownEcho bool             // its @echo fields are chosen like any other
	refers  bool             // its fields mostly take the session's names, whatever was learnt
	steps   uint64           // the place whose value is one more than the model's, or 0
	fixed   bool             // it is a real message, whose values all stay
	slots   []slot
	options []option
}

// takeOverChoices lets the search replace the answers that the builder's recipes give.
func (s *Search) takeOverChoices() {
	b := s.builder
	b.choose = func(c codec.Choice) types.Int {
		recorded := len(b.choices)
		n := b.number(c)
		if len(b.choices) == recorded {
			return n
		}
		return s.reconsider(&b.choices[recorded]).number
	}
	text := func(c codec.Choice) ([]byte, bool) {
		b.text(c)
		a := s.reconsider(&b.choices[len(b.choices)-1])
		return a.text, a.whole
	}
	b.generator.Text, b.shallow.Text = text, text
}

// reconsider gives a recorded choice another answer, unless it settles the kind of the message or is the model's to keep.
func (s *Search) reconsider(c *choice) answer {
	m, d := &s.making, &s.dice
	if c.Kind == codec.ChooseForm && c.Field.Echo != nil && m.ownEcho {
		c.number = number(1)
		c.source = byPin
	}
	if len(m.slots) == mostSlots || c.Kind == codec.ChooseForm {
		return c.answer
	}
	if c.Type.Kind == types.Union || s.selectors[c.Field] {
		if m.model == nil && c.source != byPin && s.isRepeated(c) {
			c.number = c.scope().wrap(d.next())
			c.source = byPin
		}
		if c.Type.Kind == types.Union || c.source == byPin || !s.followsSelector() {
			return c.answer
		}
	}
	v := slot{
		answer: c.answer, place: c.Place, setting: c.Setting,
		kind: c.Kind, span: c.scope().span(), field: c.Field, node: c.Node,
	}
	v.counts = s.counts(&v)
	switch {
	case s.builder.grows(c) && c.Depth > s.builder.anchor+styleDepth: // so that the value ends
	case m.model != nil && !v.counts && !m.redraws(&v):
		v.link = m.model.linkAt(c.Place)
	case m.model == nil && c.source >= byRule && c.Kind != codec.ChooseLength && d.oneIn(2): // the spec's answer stays
	default:
		s.draw(c, &v)
		c.answer, c.source = v.answer, byPin
	}
	m.slots = append(m.slots, v)
	return c.answer
}

// isRepeated reports whether the message has had a choice at this site before, as a list's earlier item has.
func (s *Search) isRepeated(c *choice) bool {
	earlier := s.builder.choices[:len(s.builder.choices)-1]
	return slices.ContainsFunc(earlier, func(e choice) bool { return e.Site == c.Site })
}

// followsSelector reports whether a choice before the last has settled the message's kind.
func (s *Search) followsSelector() bool {
	earlier := s.builder.choices[:len(s.builder.choices)-1]
	return slices.ContainsFunc(earlier, func(e choice) bool { return e.Type.Kind == types.Union || s.selectors[e.Field] })
}

func (m *draft) linkAt(place uint64) Link {
	for i := range m.slots {
		if m.slots[i].place == place {
			return m.slots[i].link
		}
	}
	return Link{}
}

// create returns a new message of a kind, or nil if it could not make one that keeps the schema's rules.
func (s *Search) create(k *kind) *draft {
	d := &s.dice
	r := pick(d, k.recipes)
	s.making.model = nil
	s.making.wild = -1
	s.making.rough = false
	s.making.ownEcho = s.echoes && d.oneIn(16)
	if d.below(16) < s.run.daring {
		s.making.wild = d.below(max(k.size, 1))
		s.making.rough = d.oneIn(8)
	}
	// Rejections teach nothing about a kind that needs several fields right at once.
	s.making.refers = 32*k.taken < k.sent && d.oneIn(2)
	m := s.build(r)
	s.making.refers = false
	if m != nil {
		k.size = len(m.slots)
	}
	return m
}

// vary returns a message again with about some of its values changed, and with the next number if messages are numbered.
func (s *Search) vary(model *draft, changes int) *draft {
	changes += model.changes
	numbered := slices.ContainsFunc(model.slots, func(v slot) bool { return s.counts(&v) })
	if model.slots == nil || changes == 0 && (!numbered || s.dice.oneIn(256)) {
		return s.again(model)
	}
	var places []uint64
	for range changes {
		places = append(places, pick(&s.dice, model.slots).place)
	}
	wild := -1
	if changes > 0 && s.dice.oneIn(2) {
		wild = slices.IndexFunc(model.slots, func(v slot) bool { return v.place == places[0] })
	}
	return s.remake(model, wild, func(v *slot) bool { return slices.Contains(places, v.place) })
}

// advance returns a message again, with other values where the reader seldom takes the same twice, and in one more place.
func (s *Search) advance(model *draft) *draft {
	if model.slots == nil {
		return s.again(model)
	}
	place := pick(&s.dice, model.slots).place
	return s.remake(model, -1, func(v *slot) bool { return v.place == place || s.habitOf(v).refusesSame(2) })
}

// following returns a message again, with the next value in one place.
func (s *Search) following(model *draft, place uint64) *draft {
	if model.slots == nil {
		return s.again(model)
	}
	s.making.steps = place
	defer func() { s.making.steps = 0 }()
	return s.remake(model, -1, func(v *slot) bool { return v.place == place })
}

func (s *Search) remake(model *draft, wild int, redraws func(*slot) bool) *draft {
	s.making.model = model
	s.making.redraws = redraws
	s.making.wild = wild
	s.making.rough = false
	s.making.ownEcho = !model.Echo
	m := s.build(model.plan.recipe)
	if m != nil {
		return m
	}
	return s.again(model)
}

// again returns the same message, which teaches nothing about the ways in which its values were chosen.
func (s *Search) again(m *draft) *draft {
	same := *m
	same.slots = slices.Clone(m.slots)
	same.changes = 0
	for i := range same.slots {
		v := &same.slots[i]
		v.tally, v.wild, v.stale = nil, false, false
	}
	same.fresh = false
	s.findNames(&same)
	return &same
}

// build makes a message from a recipe. One that breaks a rule counts as rejected, and is nil unless that was meant.
func (s *Search) build(r recipe) *draft {
	b := s.builder
	s.making.slots = s.making.slots[:0]
	built := b.record(r)
	if !built || b.encoder.Breaches() > 0 && !s.making.rough {
		s.learnValues(&draft{slots: s.making.slots}, false)
		return nil
	}
	m := s.draftOf(slices.Clone(b.payload))
	m.Echo = s.echoes && !s.making.ownEcho
	return m
}

// draftOf describes the last recorded message.
func (s *Search) draftOf(payload []byte) *draft {
	b := s.builder
	m := &draft{Message: Message{Payload: payload, plan: &plan{recipe: b.explicit()}}, slots: slices.Clone(s.making.slots)}
	if len(m.slots) == 0 {
		m.slots = nil
	}
	name, _ := s.selectors.kindOf(&b.value)
	m.kind = s.kindNamed(name)
	if m.kind != nil {
		m.variant = mix(m.kind.id, 0)
	}
	for i := range m.slots {
		v := &m.slots[i]
		n := b.value.At(v.node)
		if v.kind == codec.ChooseText {
			v.text = slices.Clone(n.Bytes())
			v.whole = true
		}
		if v.kind == codec.ChooseMember {
			m.variant = mix(m.variant, v.number.Uint64())
		}
		link := v.link
		if link.Reply != "" {
			link.Path = n.Path()
			m.Links = append(m.Links, link)
		}
	}
	m.fresh = s.making.model == nil
	s.findNames(m)
	return m
}

// kindNamed returns the kind of a name or, for a list of several members, that of the first.
func (s *Search) kindNamed(name string) *kind {
	for ; name != ""; name = name[:len(name)-1] {
		k := s.named[name]
		if k != nil {
			return k
		}
	}
	return s.named[""]
}

// imitate describes a real message. It has no slots unless they give the same bytes again.
func (s *Search) imitate(payload []byte) *draft {
	asIs := &draft{Message: Message{Payload: payload, Echo: s.echoes}}
	p := s.CaseOf(payload).plan
	s.making = making{model: asIs, wild: -1, redraws: func(*slot) bool { return false }, fixed: true}
	defer func() { s.making.fixed = false }()
	if p.damaged != nil || !s.builder.record(p.recipe) || !bytes.Equal(s.builder.payload, payload) {
		return asIs
	}
	m := s.draftOf(payload)
	m.Echo = s.echoes
	return m
}

// tamper returns a message with a change to its bits, and with its lengths and checksums repaired.
func (s *Search) tamper(m *draft) *draft {
	if m == nil {
		return nil
	}
	t, p := s.tamperer, *m.plan
	t.parts = t.parts[:0]
	if !t.build(p) || !t.tamper(&p) {
		return nil
	}
	return &draft{Message: Message{Payload: slices.Clone(t.payload), Links: m.Links, Echo: m.Echo, plan: &p}}
}

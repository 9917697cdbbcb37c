package cases

import (
	"bytes"
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// sessionMessage is a message that a search made, with the values that it chose.
type sessionMessage struct {
	Message
	kind    *messageKind // nil if it is none that the survey found, or is broken
	variant uint64       // a hash of its kind and its enums
	values  []fieldValue
	global  bool // it has no ID in common with other kinds, as a join or a change of map has none
	fresh   bool // it copies no model, so its values show what the reader takes. Message.Fresh is unrelated
	changes int  // how many of its values to draw anew when it is replayed
}

// mostFields bounds the values of a message that a search chooses and follows.
const mostFields = 64

// fieldValue is a value in a message.
type fieldValue struct {
	answer
	link           Link // its Reply is empty unless the value is from one
	place, setting uint64
	kind           codec.ChoiceKind
	span           uint64
	field          *types.Field
	node           int
	id             uint64 // a hash of the value and its class if it is an ID, and else 0: see [Search.findIDs]
	explored       bool   // it ignored what was learnt
	isCounter      bool   // it numbers the messages
	stale          bool   // it goes on from the last accepted number, though later ones were sent
	tally          *tally // of the strategy that chose it, if one did
}

// messageState is the state of the message that is being made.
type messageState struct {
	model        *sessionMessage        // the earlier message that it varies, or nil
	redraws      func(*fieldValue) bool // decides for each of a model's values whether to choose another
	exploreAt    int                    // the index of the value that ignores what was learnt, or -1
	allowInvalid bool                   // that value may break the schema
	ownEcho      bool                   // its @echo fields are chosen like any other
	preferIDs    bool                   // its fields mostly take the session's IDs, whatever was learnt
	incrementAt  uint64                 // the place whose value is one more than the model's, or 0
	fixed        bool                   // it is a real message, whose values all stay
	values       []fieldValue
	options      []option
}

// interceptChoices lets the search replace the answers that the builder's specs give.
func (s *Search) interceptChoices() {
	b := s.builder
	b.choose = func(c codec.Choice) types.Int {
		recorded := len(b.choices)
		n := b.chooseNumber(c)
		if len(b.choices) == recorded {
			return n
		}
		return s.reconsider(&b.choices[recorded]).number
	}
	text := func(c codec.Choice) ([]byte, bool) {
		b.chooseText(c)
		a := s.reconsider(&b.choices[len(b.choices)-1])
		return a.text, a.whole
	}
	b.deepGenerator.Text, b.shallowGenerator.Text = text, text
}

// reconsider gives a recorded choice another answer, unless it decides the kind of the message or is the model's to keep.
func (s *Search) reconsider(c *choice) answer {
	m, rng := &s.building, &s.rng
	if c.Kind == codec.ChooseForm && c.Field.Echo != nil && m.ownEcho {
		c.number = number(1)
		c.source = byPin
	}
	if len(m.values) == mostFields || c.Kind == codec.ChooseForm {
		return c.answer
	}
	if c.Type.Kind == types.Union || s.selectors[c.Field] {
		if m.model == nil && c.source != byPin && s.isRepeated(c) {
			c.number = c.bounds().wrap(rng.next())
			c.source = byPin
		}
		if c.Type.Kind == types.Union || c.source == byPin || !s.followsSelector() {
			return c.answer
		}
	}
	v := fieldValue{
		answer: c.answer, place: c.Place, setting: c.Setting,
		kind: c.Kind, span: c.bounds().span(), field: c.Field, node: c.Node,
	}
	v.isCounter = s.isCounter(&v)
	switch {
	case s.builder.grows(c) && c.Depth > s.builder.pinDepth+styleDepth: // so that the value ends
	case m.model != nil && !v.isCounter && !m.redraws(&v):
		v.link = m.model.linkAt(c.Place)
	case m.model == nil && c.source >= byRule && c.Kind != codec.ChooseLength && rng.oneIn(2): // the spec's answer stays
	default:
		s.draw(c, &v)
		c.answer, c.source = v.answer, byPin
	}
	m.values = append(m.values, v)
	return c.answer
}

// isRepeated reports whether the message has had a choice at this site before, as a list's earlier item has.
func (s *Search) isRepeated(c *choice) bool {
	earlier := s.builder.choices[:len(s.builder.choices)-1]
	return slices.ContainsFunc(earlier, func(e choice) bool { return e.Site == c.Site })
}

// followsSelector reports whether a choice before the last has decided the message's kind.
func (s *Search) followsSelector() bool {
	earlier := s.builder.choices[:len(s.builder.choices)-1]
	return slices.ContainsFunc(earlier, func(e choice) bool { return e.Type.Kind == types.Union || s.selectors[e.Field] })
}

func (m *sessionMessage) linkAt(place uint64) Link {
	for i := range m.values {
		if m.values[i].place == place {
			return m.values[i].link
		}
	}
	return Link{}
}

// create returns a new message of a kind, or nil if it could not make one that keeps the schema's rules.
func (s *Search) create(k *messageKind) *sessionMessage {
	rng := &s.rng
	spec := pick(rng, k.specs)
	s.building.model = nil
	s.building.exploreAt = -1
	s.building.allowInvalid = false
	s.building.ownEcho = s.echoes && rng.oneIn(16)
	if rng.intn(16) < s.session.exploreOdds {
		s.building.exploreAt = rng.intn(max(k.size, 1))
		s.building.allowInvalid = rng.oneIn(8)
	}
	// Rejections teach nothing about a kind that needs several fields right at once.
	s.building.preferIDs = 32*k.accepted < k.sent && rng.oneIn(2)
	m := s.build(spec)
	s.building.preferIDs = false
	if m != nil {
		k.size = len(m.values)
	}
	return m
}

// vary returns a message again with about some of its values changed, and with the next number if messages are numbered.
func (s *Search) vary(model *sessionMessage, changes int) *sessionMessage {
	changes += model.changes
	numbered := slices.ContainsFunc(model.values, func(v fieldValue) bool { return s.isCounter(&v) })
	if model.values == nil || changes == 0 && (!numbered || s.rng.oneIn(256)) {
		return s.again(model)
	}
	var places []uint64
	for range changes {
		places = append(places, pick(&s.rng, model.values).place)
	}
	explore := -1
	if changes > 0 && s.rng.oneIn(2) {
		explore = slices.IndexFunc(model.values, func(v fieldValue) bool { return v.place == places[0] })
	}
	return s.remake(model, explore, func(v *fieldValue) bool { return slices.Contains(places, v.place) })
}

// advance returns a message again, with other values where the reader seldom takes the same twice, and in one more place.
func (s *Search) advance(model *sessionMessage) *sessionMessage {
	if model.values == nil {
		return s.again(model)
	}
	place := pick(&s.rng, model.values).place
	return s.remake(model, -1, func(v *fieldValue) bool { return v.place == place || s.statsOf(v).rejectsRepeats(2) })
}

// following returns a message again, with the next value in one place.
func (s *Search) following(model *sessionMessage, place uint64) *sessionMessage {
	if model.values == nil {
		return s.again(model)
	}
	s.building.incrementAt = place
	defer func() { s.building.incrementAt = 0 }()
	return s.remake(model, -1, func(v *fieldValue) bool { return v.place == place })
}

// remake builds a message again, with new values where redraws says so. If that fails, it is the same message.
func (s *Search) remake(model *sessionMessage, explore int, redraws func(*fieldValue) bool) *sessionMessage {
	s.building.model = model
	s.building.redraws = redraws
	s.building.exploreAt = explore
	s.building.allowInvalid = false
	s.building.ownEcho = !model.Echo
	m := s.build(model.plan.spec)
	if m != nil {
		return m
	}
	return s.again(model)
}

// again returns the same message, which teaches nothing about the strategies that chose its values.
func (s *Search) again(m *sessionMessage) *sessionMessage {
	same := *m
	same.values = slices.Clone(m.values)
	same.changes = 0
	for i := range same.values {
		v := &same.values[i]
		v.tally, v.explored, v.stale = nil, false, false
	}
	same.fresh = false
	s.findIDs(&same)
	return &same
}

// build makes a message from a spec. One that breaks a rule counts as rejected, and is nil unless that was meant.
func (s *Search) build(spec valueSpec) *sessionMessage {
	b := s.builder
	s.building.values = s.building.values[:0]
	built := b.buildRecorded(spec)
	if !built || b.encoder.Breaches() > 0 && !s.building.allowInvalid {
		s.learnValues(&sessionMessage{values: s.building.values}, false)
		return nil
	}
	m := s.describeRecorded(slices.Clone(b.payload))
	m.Echo = s.echoes && !s.building.ownEcho
	return m
}

// describeRecorded describes the last recorded message.
func (s *Search) describeRecorded(payload []byte) *sessionMessage {
	b := s.builder
	m := &sessionMessage{
		Message: Message{Payload: payload, plan: &plan{spec: b.pinnedSpec()}},
		values:  slices.Clone(s.building.values),
	}
	if len(m.values) == 0 {
		m.values = nil
	}
	name, _ := s.selectors.kindOf(&b.value)
	m.kind = s.kindNamed(name)
	if m.kind != nil {
		m.variant = mix(m.kind.id, 0)
	}
	for i := range m.values {
		v := &m.values[i]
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
	m.fresh = s.building.model == nil
	s.findIDs(m)
	return m
}

// kindNamed returns the kind of a name or, for a list of several members, that of the first.
func (s *Search) kindNamed(name string) *messageKind {
	for ; name != ""; name = name[:len(name)-1] {
		k := s.named[name]
		if k != nil {
			return k
		}
	}
	return s.named[""]
}

// imitate describes a real message. It has no values to vary unless they give the same bytes again.
func (s *Search) imitate(payload []byte) *sessionMessage {
	asIs := &sessionMessage{Message: Message{Payload: payload, Echo: s.echoes}}
	p := s.CaseOf(payload).plan
	s.building = messageState{model: asIs, exploreAt: -1, redraws: func(*fieldValue) bool { return false }, fixed: true}
	defer func() { s.building.fixed = false }()
	if p.raw != nil || !s.builder.buildRecorded(p.spec) || !bytes.Equal(s.builder.payload, payload) {
		return asIs
	}
	m := s.describeRecorded(payload)
	m.Echo = s.echoes
	return m
}

// tamper returns a message with a change to its bits, and with its lengths and checksums repaired.
func (s *Search) tamper(m *sessionMessage) *sessionMessage {
	if m == nil {
		return nil
	}
	t, p := s.mutator, *m.plan
	t.atomCache = t.atomCache[:0]
	if !t.build(p) || !t.tamper(&p) {
		return nil
	}
	return &sessionMessage{Message: Message{Payload: slices.Clone(t.payload), Links: m.Links, Echo: m.Echo, plan: &p}}
}

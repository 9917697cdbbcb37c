package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// A counter is a field that numbers the messages. Readers differ in whether a message that they reject uses its number up,
// so after one there are two numbers to go on from, and the search learns which is right.

// counts reports whether a field is a counter that the session has started.
func (s *Search) counts(v *slot) bool {
	if v.kind != codec.ChooseNumber || s.making.fixed || !slices.Contains(s.header, v.place) {
		return false
	}
	return s.run.pool.find(v.setting) != nil && s.habitOf(v).refusesSame(3)
}

// count gives a counter the number after the last that was accepted, or after the last that was sent.
func (s *Search) count(c *choice, v *slot) {
	h, p := s.habitOf(v), &s.run.pool
	last, accepted := p.sent[v.setting], p.find(v.setting).latest().number
	if last != accepted {
		v.tally = &h.afterSent
		if s.dice.next()%(h.afterAccepted.weight()+h.afterSent.weight()) < h.afterAccepted.weight() {
			last, v.tally, v.stale = accepted, &h.afterAccepted, true
		}
	}
	v.answer = slot{answer: answer{number: last}}.moved(1, c).answer
}

// nextNumber returns the likeliest value for a counter.
func (s *Search) nextNumber(v *slot) types.Int {
	h, last := s.habitOf(v), s.run.pool.sent[v.setting]
	if h.afterAccepted.rate() >= h.afterSent.rate() {
		last = s.run.pool.find(v.setting).latest().number
	}
	return plus(last, number(1))
}

// numbered returns a case for single messages with the session's next number, if messages have one that the case does not test.
func (s *Search) numbered(m *draft) *draft {
	p, last := *m.plan, s.run.lastSlots()
	for i := range last {
		v := &last[i]
		if s.counts(v) && !slices.ContainsFunc(p.recipe.pins, func(old pin) bool { return old.place == v.place }) {
			next := s.nextNumber(v)
			s.run.pool.sent[v.setting] = next
			p.recipe.pins = append(slices.Clip(p.recipe.pins), pin{place: v.place, answer: answer{number: next}})
		}
	}
	t := s.tamperer
	if len(p.recipe.pins) > len(m.plan.recipe.pins) && p.damaged == nil && t.build(p) {
		m.Payload, m.plan = slices.Clone(t.payload), &p
	}
	return m
}

func (run *sessionState) lastSlots() []slot {
	for _, m := range slices.Backward(run.taken) {
		if m.slots != nil {
			return m.slots
		}
	}
	return nil
}

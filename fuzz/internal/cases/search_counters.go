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
	h := s.habitOf(v)
	p := &s.run.pool
	last := p.sent[v.setting]
	accepted := p.find(v.setting).latest().number
	if last != accepted {
		v.tally = &h.afterSent
		total := h.afterAccepted.weight() + h.afterSent.weight()
		if s.dice.next()%total < h.afterAccepted.weight() {
			last = accepted
			v.tally = &h.afterAccepted
			v.stale = true
		}
	}
	v.answer = numberValue(last).moved(1, c).answer
}

// nextNumber returns the likeliest value for a counter.
func (s *Search) nextNumber(v *slot) types.Int {
	h := s.habitOf(v)
	last := s.run.pool.sent[v.setting]
	if h.afterAccepted.rate() >= h.afterSent.rate() {
		last = s.run.pool.find(v.setting).latest().number
	}
	return plus(last, number(1))
}

// numbered returns a case for single messages with the session's next number, if messages have one that the case does not test.
func (s *Search) numbered(m *draft) *draft {
	p := *m.plan
	last := s.run.lastSlots()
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
		m.Payload = slices.Clone(t.payload)
		m.plan = &p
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

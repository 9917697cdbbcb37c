package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// A counter is a field that numbers the messages. Readers differ in whether a message that they reject uses its number up,
// so after one there are two numbers to go on from, and the search learns which is right.

// isCounter reports whether a field is a counter that the session has started.
func (s *Search) isCounter(v *fieldValue) bool {
	if v.kind != codec.ChooseNumber || s.building.fixed || !slices.Contains(s.header, v.place) {
		return false
	}
	return s.session.pool.find(v.setting) != nil && s.statsOf(v).rejectsRepeats(3)
}

// drawCounter gives a counter the number after the last that was accepted, or after the last that was sent.
func (s *Search) drawCounter(c *choice, v *fieldValue) {
	stats := s.statsOf(v)
	p := &s.session.pool
	last := p.sent[v.setting]
	accepted := p.find(v.setting).latest().number
	if last != accepted {
		v.tally = &stats.afterSent
		total := stats.afterAccepted.weight() + stats.afterSent.weight()
		if s.rng.next()%total < stats.afterAccepted.weight() {
			last = accepted
			v.tally = &stats.afterAccepted
			v.stale = true
		}
	}
	v.answer = numberValue(last).moved(1, c).answer
}

// nextNumber returns the value that the reader most likely wants in a counter.
func (s *Search) nextNumber(v *fieldValue) types.Int {
	stats := s.statsOf(v)
	last := s.session.pool.sent[v.setting]
	if stats.afterAccepted.rate() >= stats.afterSent.rate() {
		last = s.session.pool.find(v.setting).latest().number
	}
	return plus(last, number(1))
}

// numbered returns a case for single messages with the session's next number, if messages have one that the case does not test.
func (s *Search) numbered(m *sessionMessage) *sessionMessage {
	p := *m.plan
	last := s.session.lastValues()
	for i := range last {
		v := &last[i]
		if s.isCounter(v) && !slices.ContainsFunc(p.spec.pins, func(old pin) bool { return old.place == v.place }) {
			next := s.nextNumber(v)
			s.session.pool.sent[v.setting] = next
			p.spec.pins = append(slices.Clip(p.spec.pins), pin{place: v.place, answer: answer{number: next}})
		}
	}
	t := s.mutator
	if len(p.spec.pins) > len(m.plan.spec.pins) && p.raw == nil && t.build(p) {
		m.Payload = slices.Clone(t.payload)
		m.plan = &p
	}
	return m
}

// lastValues returns the values of the last accepted message that has any.
func (session *sessionState) lastValues() []fieldValue {
	for _, m := range slices.Backward(session.accepted) {
		if m.values != nil {
			return m.values
		}
	}
	return nil
}

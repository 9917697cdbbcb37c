package cases

import "slices"

// mostRefused is how many messages in a row a reader may reject before the session is taken for lost.
const mostRefused = 12

// sendPhase sends some messages of a few kinds, so that each meets the others often. Each is the best of some candidates.
func (s *Search) sendPhase(kinds []*kind, candidates int) {
	d, run := &s.dice, &s.run
	run.mood = d.next()
	for range 3 + d.below(6) {
		missing := s.missing()
		last := run.lastKind()
		roll := d.below(32)
		switch {
		case run.refused >= mostRefused:
			run.left = 0
		case run.left <= 0:
		case last != nil && last.ends() && !d.oneIn(4):
			s.sendReturn(last)
		case missing != nil && d.oneIn(2):
			s.sendBest(1, func() *draft { return s.advance(missing) })
		case roll < 3 && len(run.taken) > 0:
			s.sendBurst()
		case roll > 28 && len(run.taken) > 0:
			s.sendBest(candidates, func() *draft { return s.vary(pick(d, run.taken), d.below(3)) })
		case roll == 28:
			s.sendBest(1, func() *draft { return s.tamper(s.create(pick(d, kinds))) })
		default:
			s.sendBest(candidates, func() *draft { return s.create(pick(d, kinds)) })
		}
	}
	// A reader that does not say what it rejects does not show which kinds end a session either.
	if d.oneIn(2) && (!s.guesses() || d.oneIn(4)) {
		s.sendGeneral()
	}
}

// sendGeneral sends a kind that names nothing, such as the end of a turn, and mostly one that the reader takes.
// It may act on all that the session has left, and so show harm that was done earlier. Now and then it comes many
// times, so that something expires, and then the session goes on from where it was.
func (s *Search) sendGeneral() {
	d, run := &s.dice, &s.run
	kinds := slices.DeleteFunc(slices.Clone(s.kinds), func(k *kind) bool { return !k.general || k.taken == 0 })
	if len(kinds) == 0 || len(run.taken) == 0 {
		return
	}
	k, other := pick(d, kinds), pick(d, kinds)
	if k.ends() || !other.ends() && other.taken*k.sent > k.taken*other.sent {
		k = other
	}
	before := run.taken[len(run.taken)-1]
	times := pick(d, []int{1, 1, 1, 1, 1, 2, 5, 10})
	for i := 0; i < times && run.left > 1 && (i == 0 || run.refused == 0); i++ {
		s.sendBest(1, func() *draft { return s.create(k) })
	}
	if times > 1 && run.refused == 0 {
		s.sendBest(1, func() *draft { return s.advance(before) })
	}
}

func (s *Search) pickKinds() (kinds []*kind) {
	for range 1 + s.dice.below(4) {
		kinds = append(kinds, s.pickKind())
	}
	return kinds
}

// pickKind returns a kind that the session has just had, or one of its topic, or else one that the reader has had little of.
func (s *Search) pickKind() *kind {
	d, taken := &s.dice, s.run.taken
	if len(taken) > 0 && d.oneIn(3) {
		k := pick(d, taken[max(len(taken)-3, 0):]).kind
		if k != nil {
			return k
		}
	}
	if s.run.topic != nil && d.oneIn(2) {
		return pick(d, s.run.topic)
	}
	had := func(k *kind) int { return k.sent + 20*k.taken }
	k, other := pick(d, s.kinds), pick(d, s.kinds)
	if had(other) < had(k) {
		return other
	}
	return k
}

// sendBurst repeats the last few messages, so that a table fills up, a counter wraps or a transfer ends.
func (s *Search) sendBurst() {
	d, run := &s.dice, &s.run
	period := pick(d, []int{1, 1, 1, 1, 2, 2, 3})
	cycle := slices.Clone(run.taken[max(len(run.taken)-period, 0):])
	if d.oneIn(8) {
		cycle = []*draft{run.last}
	}
	count := pick(d, []int{1, 2, 3, 4, 10, 10, 20, s.length})
	roll := d.below(6) // decides how each message differs from the one that it repeats
	var place uint64
	slots := cycle[0].slots
	if slots != nil {
		place = pick(d, slots).place
	}
	persists := d.oneIn(8)
	for i := 0; i < count && run.left > 0 && (i == 0 || run.refused < 2 || persists); i++ {
		at := i % len(cycle)
		model := cycle[at]
		s.sendBest(1, func() *draft {
			switch {
			case roll == 0:
				return s.vary(model, 0)
			case roll == 1 && model.kind != nil:
				return s.create(model.kind)
			case roll < 4 && len(cycle) == 1:
				return s.following(model, place)
			}
			return s.advance(model)
		})
		if run.refused == 0 {
			cycle[at] = run.last
		}
	}
}

// sendBest sends the one of some messages that does what has been tried least.
func (s *Search) sendBest(candidates int, create func() *draft) {
	const spare = 4 // tries, for messages that cannot be made or are avoided
	var best *draft
	least := 0
	for tries, found := 0, 0; found < candidates && tries < candidates+spare; tries++ {
		m := create()
		if m == nil {
			continue
		}
		tried, avoid := s.timesTried(m)
		if avoid {
			continue
		}
		found++
		if best == nil || tried < least {
			best, least = m, tried
		}
	}
	if best == nil {
		best = s.fallback()
	}
	s.send(best)
}

// fallback returns a message when no other could be made, so that every session ends.
func (s *Search) fallback() *draft {
	m := s.create(pick(&s.dice, s.kinds))
	if m != nil {
		return m
	}
	c, _ := s.sweep()
	return &draft{Message: Message{Payload: slices.Clone(c.Payload), Echo: s.echoes}}
}

// chooseTopic finds the kinds that have names of a class that the opening's last message has, or its subject.
func (s *Search) chooseTopic() {
	run := &s.run
	last := run.lastKind()
	if last == nil {
		return
	}
	about := last
	at := subject(run.taken)
	if at >= 0 && s.dice.below(4) > 0 {
		about = run.taken[at].kind
	}
	for _, k := range s.kinds {
		if k == last || s.related(k, about) {
			run.topic = append(run.topic, k)
		}
	}
}

func (s *Search) related(a, b *kind) bool {
	for _, one := range a.settings {
		for _, other := range b.settings {
			class := s.classes[one]
			if class != 0 && class == s.classes[other] || s.guesses() && s.guessed[one] && s.guessed[other] {
				return true
			}
		}
	}
	return false
}

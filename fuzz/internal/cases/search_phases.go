package cases

import "slices"

// mostRejections is how many messages in a row a reader may reject before the session is taken for lost.
const mostRejections = 12

// sendPhase sends some messages of a few kinds, so that each meets the others often. Each is the best of some candidates.
func (s *Search) sendPhase(kinds []*messageKind, candidates int) {
	rng, session := &s.rng, &s.session
	session.phaseSeed = rng.next()
	for range 3 + rng.intn(6) {
		missing := s.missingPrerequisite()
		last := session.lastKind()
		roll := rng.intn(32)
		switch {
		case session.rejections >= mostRejections:
			session.left = 0
		case session.left <= 0:
		case last != nil && last.endsSession() && !rng.oneIn(4):
			s.sendRejoin(last)
		case missing != nil && rng.oneIn(2):
			s.sendBest(1, func() *sessionMessage { return s.advance(missing) })
		case roll < 3 && len(session.accepted) > 0:
			s.sendBurst()
		case roll > 28 && len(session.accepted) > 0:
			s.sendBest(candidates, func() *sessionMessage { return s.vary(pick(rng, session.accepted), rng.intn(3)) })
		case roll == 28:
			s.sendBest(1, func() *sessionMessage { return s.tamper(s.create(pick(rng, kinds))) })
		default:
			s.sendBest(candidates, func() *sessionMessage { return s.create(pick(rng, kinds)) })
		}
	}
	// A reader that does not say what it rejects does not show which kinds end a session either.
	if rng.oneIn(2) && (!s.guesses() || rng.oneIn(4)) {
		s.sendGlobal()
	}
}

// sendGlobal sends a global kind, such as the end of a turn, and mostly one that the reader takes.
// It may act on all that the session has left, and so show harm that was done earlier. Now and then it comes many
// times, so that something expires, and then the session goes on from where it was.
func (s *Search) sendGlobal() {
	rng, session := &s.rng, &s.session
	kinds := slices.DeleteFunc(slices.Clone(s.kinds), func(k *messageKind) bool { return !k.global || k.accepted == 0 })
	if len(kinds) == 0 || len(session.accepted) == 0 {
		return
	}
	k, other := pick(rng, kinds), pick(rng, kinds)
	if k.endsSession() || !other.endsSession() && other.accepted*k.sent > k.accepted*other.sent {
		k = other
	}
	before := session.accepted[len(session.accepted)-1]
	times := pick(rng, []int{1, 1, 1, 1, 1, 2, 5, 10})
	for i := 0; i < times && session.left > 1 && (i == 0 || session.rejections == 0); i++ {
		s.sendBest(1, func() *sessionMessage { return s.create(k) })
	}
	if times > 1 && session.rejections == 0 {
		s.sendBest(1, func() *sessionMessage { return s.advance(before) })
	}
}

func (s *Search) pickKinds() (kinds []*messageKind) {
	for range 1 + s.rng.intn(4) {
		kinds = append(kinds, s.pickKind())
	}
	return kinds
}

// pickKind returns a kind that the session has just had, or one that is related to its opening,
// or else one that the reader has had little of.
func (s *Search) pickKind() *messageKind {
	rng, accepted := &s.rng, s.session.accepted
	if len(accepted) > 0 && rng.oneIn(3) {
		k := pick(rng, accepted[max(len(accepted)-3, 0):]).kind
		if k != nil {
			return k
		}
	}
	if s.session.relatedKinds != nil && rng.oneIn(2) {
		return pick(rng, s.session.relatedKinds)
	}
	had := func(k *messageKind) int { return k.sent + 20*k.accepted }
	k, other := pick(rng, s.kinds), pick(rng, s.kinds)
	if had(other) < had(k) {
		return other
	}
	return k
}

// sendBurst repeats the last few messages, so that a table fills up, a counter wraps or a transfer ends.
func (s *Search) sendBurst() {
	rng, session := &s.rng, &s.session
	period := pick(rng, []int{1, 1, 1, 1, 2, 2, 3})
	cycle := slices.Clone(session.accepted[max(len(session.accepted)-period, 0):])
	if rng.oneIn(8) {
		cycle = []*sessionMessage{session.last}
	}
	count := pick(rng, []int{1, 2, 3, 4, 10, 10, 20, s.length})
	roll := rng.intn(6) // decides how each message differs from the one that it repeats
	var place uint64
	values := cycle[0].values
	if values != nil {
		place = pick(rng, values).place
	}
	persists := rng.oneIn(8)
	for i := 0; i < count && session.left > 0 && (i == 0 || session.rejections < 2 || persists); i++ {
		at := i % len(cycle)
		model := cycle[at]
		s.sendBest(1, func() *sessionMessage {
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
		if session.rejections == 0 {
			cycle[at] = session.last
		}
	}
}

// sendBest sends the one of some messages that does what has been tried least.
func (s *Search) sendBest(candidates int, create func() *sessionMessage) {
	const spare = 4 // tries, for messages that cannot be made or are avoided
	var best *sessionMessage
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
func (s *Search) fallback() *sessionMessage {
	m := s.create(pick(&s.rng, s.kinds))
	if m != nil {
		return m
	}
	c, _ := s.sweep()
	return &sessionMessage{Message: Message{Payload: slices.Clone(c.Payload), Echo: s.echoes}}
}

// findRelatedKinds finds the kinds that have IDs of a class that the opening's last message has, or its subject.
func (s *Search) findRelatedKinds() {
	session := &s.session
	last := session.lastKind()
	if last == nil {
		return
	}
	about := last
	at := lastSubject(session.accepted)
	if at >= 0 && s.rng.intn(4) > 0 {
		about = session.accepted[at].kind
	}
	for _, k := range s.kinds {
		if k == last || s.related(k, about) {
			session.relatedKinds = append(session.relatedKinds, k)
		}
	}
}

// related reports whether two kinds have IDs of one class.
func (s *Search) related(a, b *messageKind) bool {
	for _, one := range a.idSettings {
		for _, other := range b.idSettings {
			class := s.classes[one]
			if class != 0 && class == s.classes[other] || s.guesses() && s.guessed[one] && s.guessed[other] {
				return true
			}
		}
	}
	return false
}

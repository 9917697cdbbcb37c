package cases

import "slices"

// A kind's route is the fewest messages that are known to end in its being accepted, such as join, spawn, order.

// prerequisites returns the messages that must come before a kind. For one that a server never answers, that is not known,
// so it is all those of a session that were answered.
func (k *messageKind) prerequisites(session []*sessionMessage) []*sessionMessage {
	if k.route == nil {
		unanswered := func(m *sessionMessage) bool { return m.kind == nil || m.kind.route == nil }
		return slices.DeleteFunc(slices.Clone(session), unanswered)
	}
	return k.route[:len(k.route)-1]
}

// noteRoute keeps the session so far as the route to its last message's kind, if it is the shortest.
func (s *Search) noteRoute(k *messageKind) {
	accepted := s.session.accepted
	if k.route == nil || len(accepted) < len(k.route) {
		k.route = slices.Clip(accepted)
		k.untried = min(len(accepted)-1, mostFields)
	}
}

// hasPrerequisites reports whether the reader is known to accept some kind only after others.
func (s *Search) hasPrerequisites() bool {
	return slices.ContainsFunc(s.kinds, func(k *messageKind) bool { return len(k.route) > 1 })
}

// metPrerequisites reports whether the session has had the messages that some kind needs before it.
// If no kind is known to need any, one accepted message will do.
func (s *Search) metPrerequisites() bool {
	if !s.hasPrerequisites() {
		return len(s.session.accepted) > 0 || !slices.ContainsFunc(s.kinds, func(k *messageKind) bool { return k.route != nil })
	}
	return slices.ContainsFunc(s.kinds, func(k *messageKind) bool { return len(k.route) > 1 && s.lacks(k, sameKind) == nil })
}

func sameKind(a, b *sessionMessage) bool { return a.kind == b.kind }

// trimRoute sends a kind's route without some of its messages. If the kind is still accepted, that is its new route.
// A long route first loses many at random, and then each is tried without.
func (s *Search) trimRoute(k *messageKind) {
	rng := &s.rng
	last := len(k.route) - 1
	if last > 3 && k.untried == last && rng.oneIn(2) {
		fewer := slices.DeleteFunc(slices.Clone(k.route[:last]), func(*sessionMessage) bool { return rng.oneIn(3) })
		s.replay(append(fewer, k.route[last]))
		return
	}
	k.untried--
	s.replay(slices.Delete(slices.Clone(k.route), k.untried, k.untried+1))
}

// lacks returns the first of a kind's prerequisites that the session has not had, or nil. One listed twice is needed twice.
func (s *Search) lacks(k *messageKind, alike func(a, b *sessionMessage) bool) *sessionMessage {
	needs := k.prerequisites(nil)
	accepted := s.session.accepted[:min(len(s.session.accepted), mostFields)]
	count := func(messages []*sessionMessage, like *sessionMessage) (n int) {
		for _, m := range messages {
			if alike(m, like) {
				n++
			}
		}
		return n
	}
	for i, m := range needs[:min(len(needs), mostFields)] {
		if count(accepted, m) <= count(needs[:i], m) {
			return m
		}
	}
	return nil
}

// learnEnding counts, for the kind that was accepted last, whether the reader still takes those that need others before them.
func (s *Search) learnEnding(m *sessionMessage, accepted bool) {
	before := s.session.lastKind()
	if before != nil && m.kind != nil && len(m.kind.route) > 1 {
		before.after.add(accepted)
	}
}

// endsSession reports whether a kind undoes what came before it, as a logout does.
func (k *messageKind) endsSession() bool {
	return k.after.tries >= 16 && 16*k.after.accepted < k.after.tries
}

// lastKind returns that of the last accepted message, or nil.
func (session *sessionState) lastKind() *messageKind {
	if len(session.accepted) == 0 {
		return nil
	}
	return session.accepted[len(session.accepted)-1].kind
}

// sendRejoin starts again after a kind that ends a session, with the messages that it needed.
func (s *Search) sendRejoin(k *messageKind) {
	for _, m := range k.prerequisites(nil) {
		s.sendBest(1, func() *sessionMessage { return s.advance(m) })
	}
}

// missingPrerequisite returns a message that the last one, if it was rejected, may have needed first.
// After several rejections it is any on the route, since the reader may have left the state that they gave it.
func (s *Search) missingPrerequisite() *sessionMessage {
	session := &s.session
	if session.rejections == 0 || session.last.kind == nil {
		return nil
	}
	m := s.lacks(session.last.kind, func(a, b *sessionMessage) bool { return a.variant == b.variant })
	needs := session.last.kind.prerequisites(nil)
	if m == nil && len(needs) > 0 && session.rejections > 3 {
		return pick(&s.rng, needs)
	}
	return m
}

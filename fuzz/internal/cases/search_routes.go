package cases

import "slices"

// A kind's route is the fewest messages that are known to end in its being accepted, such as join, spawn, order.

// needs returns the messages that must come before a kind. For one that a server never answers, that is not known,
// so it is all those of a session that were answered.
func (k *kind) needs(session []*draft) []*draft {
	if k.route == nil {
		return slices.DeleteFunc(slices.Clone(session), func(m *draft) bool { return m.kind == nil || m.kind.route == nil })
	}
	return k.route[:len(k.route)-1]
}

// noteRoute keeps the session so far as the way to its last message's kind, if it is the shortest.
func (s *Search) noteRoute(k *kind) {
	taken := s.run.taken
	if k.route == nil || len(taken) < len(k.route) {
		k.route = slices.Clip(taken)
		k.untried = min(len(taken)-1, mostSlots)
	}
}

// hasGate reports whether the reader is known to accept some kind only after others.
func (s *Search) hasGate() bool {
	return slices.ContainsFunc(s.kinds, func(k *kind) bool { return len(k.route) > 1 })
}

// passedGate reports whether the session has had what some kind needs before it, or if none is known to, any reply.
func (s *Search) passedGate() bool {
	if !s.hasGate() {
		return len(s.run.taken) > 0 || !slices.ContainsFunc(s.kinds, func(k *kind) bool { return k.route != nil })
	}
	return slices.ContainsFunc(s.kinds, func(k *kind) bool { return len(k.route) > 1 && s.lacks(k, sameKind) == nil })
}

func sameKind(a, b *draft) bool { return a.kind == b.kind }

// trimRoute sends a kind's route without some of its messages. If the kind is still accepted, that is its new route.
// A long route first loses many at random, and then each is tried without.
func (s *Search) trimRoute(k *kind) {
	d := &s.dice
	last := len(k.route) - 1
	if last > 3 && k.untried == last && d.oneIn(2) {
		fewer := slices.DeleteFunc(slices.Clone(k.route[:last]), func(*draft) bool { return d.oneIn(3) })
		s.replay(append(fewer, k.route[last]))
		return
	}
	k.untried--
	s.replay(slices.Delete(slices.Clone(k.route), k.untried, k.untried+1))
}

// lacks returns the first message on the route to a kind whose like the session has too few of, or nil.
func (s *Search) lacks(k *kind, alike func(a, b *draft) bool) *draft {
	needs := k.needs(nil)
	taken := s.run.taken[:min(len(s.run.taken), mostSlots)]
	count := func(messages []*draft, like *draft) (n int) {
		for _, m := range messages {
			if alike(m, like) {
				n++
			}
		}
		return n
	}
	for i, m := range needs[:min(len(needs), mostSlots)] {
		if count(taken, m) <= count(needs[:i], m) {
			return m
		}
	}
	return nil
}

// learnEnding counts, for the kind that was taken last, whether the reader still takes those that need others before them.
func (s *Search) learnEnding(m *draft, taken bool) {
	before := s.run.lastKind()
	if before != nil && m.kind != nil && len(m.kind.route) > 1 {
		before.after.add(taken)
	}
}

// ends reports whether a kind undoes what came before it, as a logout does.
func (k *kind) ends() bool { return k.after.tries >= 16 && 16*k.after.accepted < k.after.tries }

// lastKind returns that of the last taken message, or nil.
func (run *sessionState) lastKind() *kind {
	if len(run.taken) == 0 {
		return nil
	}
	return run.taken[len(run.taken)-1].kind
}

// sendReturn starts again after a kind that ends a session, with the messages that it needed.
func (s *Search) sendReturn(k *kind) {
	for _, m := range k.needs(nil) {
		s.sendBest(1, func() *draft { return s.advance(m) })
	}
}

// missing returns a message that the last one, if it was rejected, may have needed first.
// After several rejections it is any on the route, since the reader may have left the state that they gave it.
func (s *Search) missing() *draft {
	run := &s.run
	if run.refused == 0 || run.last.kind == nil {
		return nil
	}
	m := s.lacks(run.last.kind, func(a, b *draft) bool { return a.variant == b.variant })
	needs := run.last.kind.needs(nil)
	if m == nil && len(needs) > 0 && run.refused > 3 {
		return pick(&s.dice, needs)
	}
	return m
}

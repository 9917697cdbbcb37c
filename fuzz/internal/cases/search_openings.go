package cases

import "slices"

// opening is accepted messages that led to a new feature.
type opening struct {
	messages     []*sessionMessage
	dependencies []*sessionMessage // those that the last seems to depend on, until they have been tried alone
	plays        int
}

// cost is low for an opening that is short and has seldom been played.
func (o *opening) cost() int {
	if o.dependencies != nil {
		return len(o.dependencies) + o.plays
	}
	return len(o.messages) + o.plays
}

type openings []*opening

const mostOpenings = 128

// add keeps some messages as an opening. In a full list it takes the place of a random one that costs no less.
func (list *openings) add(rng *prng, messages []*sessionMessage) {
	o := &opening{messages: slices.Clip(messages), dependencies: dependencies(messages)}
	if len(*list) < mostOpenings {
		*list = append(*list, o)
		return
	}
	at := rng.intn(mostOpenings)
	if o.cost() <= (*list)[at].cost() {
		(*list)[at] = o
	}
}

// pick returns the cheapest of a few.
func (list *openings) pick(rng *prng) *opening {
	few := []*opening{pick(rng, *list), pick(rng, *list), pick(rng, *list)}
	return slices.MinFunc(few, func(a, b *opening) int { return a.cost() - b.cost() })
}

// dependencies returns the last of some messages, those that have its IDs, and the kinds that all those need before them.
// A global message takes the one before it and its subject along.
func dependencies(messages []*sessionMessage) (kept []*sessionMessage) {
	ids := map[uint64]bool{}
	needed := map[*messageKind]bool{}
	last := len(messages) - 1
	about := lastSubject(messages)
	for i, m := range slices.Backward(messages) {
		wanted := i == last || messages[last].global && (i == about || i == last-1)
		shares := slices.ContainsFunc(m.values, func(v fieldValue) bool { return v.id != 0 && ids[v.id] })
		if m.kind == nil || !shares && !needed[m.kind] && !wanted {
			continue
		}
		kept = append(kept, m)
		delete(needed, m.kind)
		for _, v := range m.values {
			ids[v.id] = true
		}
		for _, earlier := range m.kind.prerequisites(messages[:i]) {
			needed[earlier.kind] = true
		}
	}
	slices.Reverse(kept)
	return kept
}

// sendOpening sends the first messages of a session. Each capture is first sent as it is.
func (s *Search) sendOpening() {
	rng := &s.rng
	untrimmed := slices.IndexFunc(s.kinds, func(k *messageKind) bool { return k.untried > 0 })
	roll := rng.intn(16)
	switch {
	case s.sessions <= len(s.captures):
		s.replay(s.captures[s.sessions-1])
	case untrimmed >= 0 && rng.oneIn(2):
		s.trimRoute(s.kinds[untrimmed])
	case roll == 0:
	case roll < 4 && s.captures != nil:
		s.replay(s.mutateSession(s.excerpt(pick(rng, s.captures))))
	case roll == 4 || roll < 14 && !s.hasPrerequisites():
		// A schema most often lists a handshake's messages first.
		for _, k := range s.kinds[:min(1+rng.intn(4), len(s.kinds))] {
			s.sendBest(1, func() *sessionMessage { return s.create(k) })
		}
		if roll%2 == 1 {
			s.playOpening()
		}
	default:
		s.playOpening()
	}
}

// replay sends messages again, with new numbers in their counters.
func (s *Search) replay(messages []*sessionMessage) {
	for _, m := range messages {
		if s.session.left > 0 {
			s.send(s.vary(m, 0))
		}
	}
}

// playOpening sends one that ends in a kind which the reader has accepted, and more often in one that it rarely has.
func (s *Search) playOpening() {
	rng := &s.rng
	kinds := slices.DeleteFunc(slices.Clone(s.kinds), func(k *messageKind) bool { return k.broad == nil })
	if len(kinds) == 0 {
		return
	}
	k, other := pick(rng, kinds), pick(rng, kinds)
	if other.accepted < k.accepted {
		k = other
	}
	o := k.broad.pick(rng)
	if k.narrow != nil && rng.intn(8) < 3 {
		o = k.narrow.pick(rng)
	}
	o.plays++
	needed := o.dependencies
	o.dependencies = nil
	switch {
	case needed != nil && s.hasPrerequisites():
		s.replay(needed)
		if len(s.session.accepted) == len(needed) {
			o.messages = needed
		}
	case rng.oneIn(3):
		s.replay(s.mutateSession(o.messages))
	default:
		s.replay(o.messages)
	}
}

// excerpt returns as much of a capture as a session holds: its start, which has the handshake, and then some later part.
func (s *Search) excerpt(capture []*sessionMessage) []*sessionMessage {
	if len(capture) < s.length {
		return capture
	}
	start := s.rng.intn(s.length)
	rest := s.rng.intn(s.length - start)
	later := start + s.rng.intn(len(capture)-start-rest+1)
	return slices.Concat(capture[:start], capture[later:later+rest])
}

// mutateSession returns messages with one dropped, repeated, swapped with another or changed, or with many dropped.
func (s *Search) mutateSession(messages []*sessionMessage) []*sessionMessage {
	if len(messages) == 0 {
		return nil
	}
	rng := &s.rng
	changed := slices.Clone(messages)
	i, j := rng.intn(len(changed)), rng.intn(len(changed))
	switch rng.intn(6) {
	case 0:
		return slices.Delete(changed, i, i+1)
	case 1:
		return slices.Insert(changed, max(i, j)+1, changed[min(i, j)])
	case 2:
		changed[i], changed[j] = changed[j], changed[i]
	case 3:
		marked := *changed[i]
		marked.changes = 1
		changed[i] = &marked
	default:
		middle := slices.DeleteFunc(changed[1:max(len(changed)-1, 1)], func(*sessionMessage) bool { return rng.oneIn(3) })
		return slices.Concat(messages[:1], middle, messages[max(len(messages)-1, 1):])
	}
	return changed
}

package cases

import "slices"

// opening is accepted messages that led to a new mark.
type opening struct {
	messages []*draft
	slice    []*draft // those that the last seems to depend on, until they have been tried alone
	plays    int
}

// cost is low for an opening that is short and has seldom been played.
func (o *opening) cost() int {
	if o.slice != nil {
		return len(o.slice) + o.plays
	}
	return len(o.messages) + o.plays
}

type openings []*opening

const mostOpenings = 128

func (list *openings) add(d *dice, messages []*draft) {
	o := &opening{messages: slices.Clip(messages), slice: slice(messages)}
	if len(*list) < mostOpenings {
		*list = append(*list, o)
		return
	}
	at := d.below(mostOpenings)
	if o.cost() <= (*list)[at].cost() {
		(*list)[at] = o
	}
}

// pick returns the cheapest of a few.
func (list *openings) pick(d *dice) *opening {
	few := []*opening{pick(d, *list), pick(d, *list), pick(d, *list)}
	return slices.MinFunc(few, func(a, b *opening) int { return a.cost() - b.cost() })
}

// slice returns the last of some messages, those that name what it names, and the kinds that all those need before them.
// A general message takes the one before it and its subject along.
func slice(messages []*draft) (kept []*draft) {
	named := map[uint64]bool{}
	needed := map[*kind]bool{}
	last := len(messages) - 1
	about := subject(messages)
	for i, m := range slices.Backward(messages) {
		wanted := i == last || messages[last].general && (i == about || i == last-1)
		shares := slices.ContainsFunc(m.slots, func(v slot) bool { return v.name != 0 && named[v.name] })
		if m.kind == nil || !shares && !needed[m.kind] && !wanted {
			continue
		}
		kept = append(kept, m)
		delete(needed, m.kind)
		for _, v := range m.slots {
			named[v.name] = true
		}
		for _, earlier := range m.kind.needs(messages[:i]) {
			needed[earlier.kind] = true
		}
	}
	slices.Reverse(kept)
	return kept
}

// open sends the first messages of a session. Each capture is first sent as it is.
func (s *Search) open() {
	d := &s.dice
	untrimmed := slices.IndexFunc(s.kinds, func(k *kind) bool { return k.untried > 0 })
	roll := d.below(16)
	switch {
	case s.sessions <= len(s.captures):
		s.replay(s.captures[s.sessions-1])
	case untrimmed >= 0 && d.oneIn(2):
		s.trimRoute(s.kinds[untrimmed])
	case roll == 0:
	case roll < 4 && s.captures != nil:
		s.replay(s.change(s.excerpt(pick(d, s.captures))))
	case roll == 4 || roll < 14 && !s.hasGate():
		// A schema most often lists a handshake's messages first.
		for _, k := range s.kinds[:min(1+d.below(4), len(s.kinds))] {
			s.sendBest(1, func() *draft { return s.create(k) })
		}
		if roll%2 == 1 {
			s.playOpening()
		}
	default:
		s.playOpening()
	}
}

func (s *Search) replay(messages []*draft) {
	for _, m := range messages {
		if s.run.left > 0 {
			s.send(s.vary(m, 0))
		}
	}
}

// playOpening sends one that ends in a kind which the reader has accepted, and more often in one that it rarely has.
func (s *Search) playOpening() {
	d := &s.dice
	kinds := slices.DeleteFunc(slices.Clone(s.kinds), func(k *kind) bool { return k.broad == nil })
	if len(kinds) == 0 {
		return
	}
	k, other := pick(d, kinds), pick(d, kinds)
	if other.taken < k.taken {
		k = other
	}
	o := k.broad.pick(d)
	if k.narrow != nil && d.below(8) < 3 {
		o = k.narrow.pick(d)
	}
	o.plays++
	sliced := o.slice
	o.slice = nil
	switch {
	case sliced != nil && s.hasGate():
		s.replay(sliced)
		if len(s.run.taken) == len(sliced) {
			o.messages = sliced
		}
	case d.oneIn(3):
		s.replay(s.change(o.messages))
	default:
		s.replay(o.messages)
	}
}

// excerpt returns as much of a capture as a session holds: its start, which has the handshake, and then some later part.
func (s *Search) excerpt(capture []*draft) []*draft {
	if len(capture) < s.length {
		return capture
	}
	start := s.dice.below(s.length)
	rest := s.dice.below(s.length - start)
	later := start + s.dice.below(len(capture)-start-rest+1)
	return slices.Concat(capture[:start], capture[later:later+rest])
}

// change returns messages with one dropped, repeated, swapped with another or changed, or with many dropped.
func (s *Search) change(messages []*draft) []*draft {
	if len(messages) == 0 {
		return nil
	}
	d := &s.dice
	changed := slices.Clone(messages)
	i, j := d.below(len(changed)), d.below(len(changed))
	switch d.below(6) {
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
		middle := slices.DeleteFunc(changed[1:max(len(changed)-1, 1)], func(*draft) bool { return d.oneIn(3) })
		return slices.Concat(messages[:1], middle, messages[max(len(messages)-1, 1):])
	}
	return changed
}

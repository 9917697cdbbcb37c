package transport

import (
	"maps"
	"slices"
	"time"
)

const (
	maxPartials     = 256 // unfinished messages in one direction of a connection
	maxFragmentWait = 2 * maxResendWait
)

// fragmentKey names a fragmented message within one direction.
type fragmentKey struct {
	channel    int
	depth      int // of a declared transport's layers
	id         int64
	unreliable bool
}

// fragment is one piece of a message.
type fragment struct {
	chunk
	key    fragmentKey
	number int // from 0
	count  int // 0 while only the last piece will tell
	total  int // the message's size, or 0 if the transport does not give sizes and offsets
	offset int
}

// partial is a message of which some fragments have come.
type partial struct {
	key          fragmentKey
	count, total int
	size         int // of the pieces so far
	highest      int // of their numbers
	pieces       map[int]piece
	latest       int64 // side.piecesTaken when its last piece came
	touched      time.Time
	lease        lease
}

type piece struct {
	chunk
	offset int
}

// join takes a fragment, and returns the message if that was the last one missing.
func (s *side) join(f fragment) (whole chunk, done bool) {
	if f.count > 0 && f.number >= f.count {
		s.lost("channel %d: fragment %d of a message that has only %d", f.key.channel, f.number, f.count)
		return chunk{}, false
	}
	p := s.partial(f)
	_, repeated := p.pieces[f.number]
	if repeated || p.total != f.total || (p.count != 0 && p.count != f.count) {
		s.abandon(p, "a fragment contradicts the earlier ones")
		p = s.partial(f)
	}
	p.count = f.count
	return s.addFragment(p, f, len(p.pieces)+1 == p.count)
}

// addFragment keeps a fragment, and returns the message if that completes it.
func (s *side) addFragment(p *partial, f fragment, completes bool) (whole chunk, done bool) {
	p.touched = s.now
	p.size += f.size()
	p.pieces[f.number] = piece{f.clone(), f.offset}
	s.pool.grow(&p.lease, f.cost())
	switch {
	case p.size > s.pool.maxSize || p.lease.size > s.pool.maxSize+poolBytes:
		s.forget(p)
		s.lost("channel %d: a fragmented message is over the size limit of %d bytes", f.key.channel, s.pool.maxSize)
	case completes:
		s.forget(p)
		whole, done = p.assemble()
		if !done {
			s.lost("channel %d: a message of %d bytes is not filled exactly by its %d fragments",
				f.key.channel, p.total, len(p.pieces))
		}
	}
	return whole, done
}

// assemble returns the message up to the first byte that was not captured. It fails if the pieces overlap or leave a hole.
func (p *partial) assemble() (chunk, bool) {
	pieces := make([]piece, 0, len(p.pieces))
	captured := 0
	for _, number := range slices.Sorted(maps.Keys(p.pieces)) {
		pieces = append(pieces, p.pieces[number])
		captured += len(p.pieces[number].data)
	}
	slices.SortStableFunc(pieces, func(a, b piece) int { return a.offset - b.offset })
	whole := chunk{data: make([]byte, 0, captured)}
	for _, next := range pieces {
		switch {
		case p.total != 0 && next.offset != whole.size():
			return chunk{}, false
		case whole.missing > 0:
			whole.missing += next.size()
		default:
			whole = chunk{data: append(whole.data, next.data...), missing: next.missing}
		}
	}
	whole.label = pieces[0].label
	return whole, p.total == 0 || p.total == whole.size()
}

func (s *side) findPartial(key fragmentKey) *partial {
	for _, p := range slices.Backward(s.partials) {
		if p.key == key {
			return p
		}
	}
	return nil
}

// partial finds or begins the message that f is part of.
func (s *side) partial(f fragment) *partial {
	p := s.findPartial(f.key)
	if p != nil {
		return p
	}
	if len(s.partials) == maxPartials {
		s.abandon(s.partials[0], "a direction may have 256 unfinished messages")
	}
	p = &partial{key: f.key, count: f.count, total: f.total, pieces: map[int]piece{}}
	p.lease.evict = func() {
		s.evicted += max(p.size, 1)
		s.forget(p)
	}
	s.partials = append(s.partials, p)
	return p
}

func (s *side) expirePartials() {
	for len(s.partials) > 0 && s.waited(s.partials[0].touched, maxFragmentWait) {
		s.abandon(s.partials[0], "the rest did not come within a minute")
	}
}

// abandon drops an unfinished message, and reports the loss.
func (s *side) abandon(p *partial, why string) {
	s.forget(p)
	if p.count == 0 {
		s.lost("channel %d: a fragmented message is incomplete after %d bytes: %s", p.key.channel, p.size, why)
		return
	}
	s.lost("channel %d: a message is incomplete, with %d of its %d fragments: %s", p.key.channel, len(p.pieces), p.count, why)
}

func (s *side) forget(p *partial) {
	s.partials = slices.DeleteFunc(s.partials, func(other *partial) bool { return other == p })
	s.pool.release(&p.lease)
}

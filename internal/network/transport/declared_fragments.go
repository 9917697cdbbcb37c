package transport

import (
	"bytes"
	"math"

	"github.com/pktool/pktool/schema/types"
)

// joinPiece is join for a declared transport. Its pieces may be repeated, and perhaps only the last says how many there are.
func (s *side) joinPiece(key fragmentKey, c chunk) (whole chunk, done bool) {
	f, valid := fragmentOf(key, c)
	if !valid {
		label := c.label
		if label.Has(types.StepOffset) {
			s.lost("channel %d: a message of %s bytes has no fragment of %d bytes at offset %s",
				key.channel, label.Value(types.StepTotal), c.size(), label.Value(types.StepOffset))
		} else {
			s.lost("channel %d: a message of %s fragments has no fragment %s",
				key.channel, label.Value(types.StepCount), label.Value(types.StepIndex))
		}
		return chunk{}, false
	}
	bits := numberBits(c.label, types.StepJoin)
	if bits > 0 {
		old := s.findPartial(key)
		if old != nil && s.piecesTaken-old.latest > 1<<(bits-1) {
			s.abandon(old, "its number may have come round again")
		}
	}
	if f.number == 0 && f.count == 1 && s.findPartial(key) == nil {
		return c, true
	}
	p := s.partial(f)
	held, repeated := p.pieces[f.number]
	if repeated && bytes.Equal(held.data, f.data) {
		s.sink.Control("duplicate")
		return chunk{}, false
	}
	if repeated || p.contradicts(f) {
		s.abandon(p, "a fragment contradicts the earlier ones")
		p = s.partial(f)
	}
	p.latest = s.piecesTaken
	p.count = max(p.count, f.count)
	p.total = max(p.total, f.total)
	p.highest = max(p.highest, f.number)
	hasAllPieces := len(p.pieces)+1 == p.count
	hasAllBytes := p.total > 0 && p.size+f.size() >= p.total
	return s.addFragment(p, f, hasAllPieces || hasAllBytes)
}

// fragmentOf reads a piece's place in its message, and reports whether there can be such a place.
// A piece that is placed by its offset has that for its number too.
func fragmentOf(key fragmentKey, c chunk) (f fragment, valid bool) {
	p := c.label
	valid = true
	number := func(step types.Step) int {
		valid = valid && p.Value(step).Within(types.Int{}, types.Signed(math.MaxUint32))
		return int(p.Value(step).Int64())
	}
	f = fragment{chunk: c, key: key}
	f.number = number(types.StepIndex)
	f.count = number(types.StepCount)
	f.total = number(types.StepTotal)
	isLast := p.Value(types.StepLast) != types.Int{}
	if !p.Has(types.StepOffset) {
		if isLast {
			f.count = f.number + 1
		}
		return f, valid && (f.number < f.count || !p.Has(types.StepCount))
	}
	f.offset = number(types.StepOffset)
	f.number = f.offset
	if isLast {
		f.total = f.offset + c.size()
	}
	if f.offset == 0 && f.total == c.size() && (isLast || p.Has(types.StepTotal)) {
		f.count = 1
	}
	return f, valid && (f.offset+c.size() <= f.total || !p.Has(types.StepTotal))
}

// contradicts reports whether a fragment cannot be of the same message as those so far.
func (p *partial) contradicts(f fragment) bool {
	differ := func(a, b int) bool { return a != 0 && b != 0 && a != b }
	count := max(p.count, f.count)
	return differ(p.count, f.count) || differ(p.total, f.total) || count > 0 && max(p.highest, f.number) >= count
}

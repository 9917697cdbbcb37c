package transport

import (
	"math"
	"slices"
)

// maxHoles bounds a history. A position in a hole that was forgotten counts as seen.
const maxHoles = 16

// history remembers which positions were seen. A position is a sequence number that does not wrap.
type history struct {
	started bool
	next    int64  // one past the highest position
	holes   []span // the unseen positions below next, ascending
}

// span is the positions from start up to, but not including, end.
type span struct{ start, end int64 }

func (s span) has(position int64) bool { return s.start <= position && position < s.end }

// start says that the numbering begins at next, and nothing comes before.
func (h *history) start(next int64) { *h = history{started: true, next: next} }

// startMidwayAt says that the capture meets the numbering at next, so that anything earlier is unseen.
func (h *history) startMidwayAt(next int64) {
	*h = history{started: true, next: next, holes: []span{{math.MinInt64, next}}}
}

// position returns the position closest to next whose low bits are sequence.
func (h *history) position(sequence uint16, bits int) int64 {
	if !h.started {
		return int64(sequence)
	}
	return nearest(uint64(sequence), bits, h.next)
}

// nearest returns the position closest to another whose low bits are those of a number.
func nearest(number uint64, bits int, to int64) int64 {
	unused := 64 - bits
	distance := (int64(number) - to) << unused >> unused // its low bits, sign-extended
	return to + distance
}

// skipTo moves next forward over unseen positions.
func (h *history) skipTo(next int64) {
	if next > h.next {
		last := len(h.holes) - 1
		if last >= 0 && h.holes[last].end == h.next {
			h.holes[last].end = next
		} else {
			h.holes = append(h.holes, span{h.next, next})
		}
		h.next = next
		h.forgetOldest()
	}
}

func (h *history) hasSeen(position int64) bool {
	return position < h.next && h.holeAt(position) < 0
}

// holeAt returns the index of the hole that has a position, or -1.
func (h *history) holeAt(position int64) int {
	return slices.IndexFunc(h.holes, func(s span) bool { return s.has(position) })
}

// add marks a position as seen, and reports whether it was new.
func (h *history) add(position int64) bool {
	if !h.started {
		h.startMidwayAt(position)
	}
	if position >= h.next {
		h.skipTo(position)
		h.next++
		return true
	}
	i := h.holeAt(position)
	if i < 0 {
		return false
	}
	halves := []span{{h.holes[i].start, position}, {position + 1, h.holes[i].end}}
	halves = slices.DeleteFunc(halves, func(s span) bool { return s.start == s.end })
	h.holes = slices.Replace(h.holes, i, i+1, halves...)
	h.forgetOldest()
	return true
}

func (h *history) forgetOldest() {
	if len(h.holes) > maxHoles {
		h.holes = slices.Delete(h.holes, 0, 1)
	}
}

// maxLateness is how far an unreliable packet can fall behind. One that seems later follows a long pause in the capture.
const maxLateness = 1024

// unreliablePosition is position for packets that are never resent.
func (h *history) unreliablePosition(number uint64, bits int) int64 {
	if !h.started {
		return int64(number)
	}
	position := nearest(number, bits, h.next)
	if h.next-position > maxLateness {
		position += 1 << bits
	}
	return position
}

// addNewest is add for a receiver that drops whatever is not newer than all before.
func (h *history) addNewest(number uint64, bits int) bool {
	position := h.unreliablePosition(number, bits)
	if h.started && position < h.next {
		return false
	}
	h.start(position + 1)
	return true
}

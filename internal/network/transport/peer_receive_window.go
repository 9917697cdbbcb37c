package transport

// maxReceiveWindow is the most packets that a receiveWindow can span.
const maxReceiveWindow = 2048

// receiveWindow holds what an acknowledgement says: which packets of a lane have come. Positions start at 0.
type receiveWindow struct {
	next int64 // the first that has not
	end  int64 // one past the highest that has
	seen [maxReceiveWindow / 64]uint64
}

func (a *receiveWindow) bit(position int64) (word *uint64, mask uint64) {
	at := uint64(position) % maxReceiveWindow
	return &a.seen[at/64], 1 << (at % 64)
}

func (a *receiveWindow) has(position int64) bool {
	word, mask := a.bit(position)
	return position < a.next || position < a.end && *word&mask != 0
}

// add notes a packet. It reports whether that is new, and whether to acknowledge it, which one beyond the window is not.
func (a *receiveWindow) add(number uint64, bits int, window int64) (isNew, inWindow bool) {
	position := nearest(number, bits, a.next)
	if position-a.next >= window {
		return false, false
	}
	if a.has(position) {
		return false, true
	}
	word, mask := a.bit(position)
	*word |= mask
	a.end = max(a.end, position+1)
	for a.has(a.next) {
		word, mask = a.bit(a.next)
		*word &^= mask
		a.next++
	}
	return true, true
}

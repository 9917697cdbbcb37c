package transport

import "container/list"

const (
	poolBytes     = 16 << 20 // held for all connections, beside the largest lease
	entryOverhead = 128      // what the bookkeeping of one held packet is charged, in bytes
	maxChannels   = 1 << 16  // open in all connections, counting each direction
)

// pool bounds the bytes that all connections hold while they wait for more.
// The largest lease is not counted, so that a message of maxSize can always be put together.
type pool struct {
	maxSize  int
	used     int
	leases   list.List // of *lease, the longest idle first
	largest  *lease
	channels int
}

// lease is one holder's share of the pool.
type lease struct {
	size  int
	place *list.Element
	evict func() // makes the holder let go of its bytes
}

// grow charges n more bytes to l, and evicts the other leases that were idle longest to make room.
func (p *pool) grow(l *lease, n int) {
	if l.place == nil {
		l.place = p.leases.PushBack(l)
	}
	p.leases.MoveToBack(l.place)
	l.size += n
	p.used += n
	if p.largest == nil || l.size > p.largest.size {
		p.largest = l
	}
	for place := p.leases.Front(); place != l.place && p.used-p.largest.size > poolBytes; {
		idle := place.Value.(*lease)
		place = place.Next()
		if idle != p.largest {
			p.release(idle)
			idle.evict()
		}
	}
}

// shrink returns n bytes of l to the pool.
func (p *pool) shrink(l *lease, n int) {
	l.size -= n
	p.used -= n
	if l.size > 0 || l.place == nil {
		return
	}
	p.leases.Remove(l.place)
	l.place = nil
	if p.largest == l {
		p.largest = nil
	}
}

// release returns all of l to the pool.
func (p *pool) release(l *lease) { p.shrink(l, l.size) }

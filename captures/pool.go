package captures

import (
	"container/list"
	"fmt"
	"time"
)

const (
	poolSize = 8 << 20
	// pieceCost is charged for each piece on top of its bytes, so that empty pieces are bounded too.
	pieceCost = 512
	// patience is how long, by the capture's clock, a gap may wait to be filled. Linux gives fragments as long.
	patience = 30 * time.Second
)

// pool accounts for the bytes that wait behind a gap: IP fragments, and TCP segments that came early.
type pool struct {
	waiting list.List // of *claim, the oldest first
	used    int
}

// claim is the share of the pool of one datagram or one stream.
type claim struct {
	// giveUp stops waiting for a gap, and reports the loss. It must release some of the claim.
	giveUp func(why string)
	since  time.Time
	used   int
	place  *list.Element
}

func (p *pool) charge(c *claim, size int, now time.Time) {
	if c.place == nil {
		c.place, c.since = p.waiting.PushBack(c), now
	}
	c.used += size + pieceCost
	p.used += size + pieceCost
}

func (p *pool) refund(c *claim, size int) {
	c.used -= size + pieceCost
	p.used -= size + pieceCost
	if c.used == 0 {
		p.waiting.Remove(c.place)
		c.place = nil
	}
}

// renew restarts the wait of a claim whose first gap was filled.
func (p *pool) renew(c *claim, now time.Time) {
	if c.place != nil {
		c.since = now
		p.waiting.MoveToBack(c.place)
	}
}

// waited is 0 unless both times are known.
func (c *claim) waited(now time.Time) time.Duration {
	if c.since.IsZero() || now.IsZero() {
		return 0
	}
	return now.Sub(c.since)
}

var (
	tooLate  = fmt.Sprintf("%v have passed", patience)
	poolFull = fmt.Sprintf("the limit of %d MiB of incomplete data is reached", poolSize>>20)
)

// expireStale gives up on what has waited too long, and on the oldest gaps while the pool is over its size.
func (r *Reader) expireStale() {
	for r.pool.used > 0 {
		oldest := r.pool.waiting.Front().Value.(*claim)
		switch {
		case r.pool.used > poolSize:
			oldest.giveUp(poolFull)
		case oldest.waited(r.frame.time) > patience:
			oldest.giveUp(tooLate)
		default:
			return
		}
	}
}

// expireOldest gives up on one gap, and reports whether there was one.
func (r *Reader) expireOldest(why string) bool {
	oldest := r.pool.waiting.Front()
	if oldest != nil {
		oldest.Value.(*claim).giveUp(why)
	}
	return oldest != nil
}

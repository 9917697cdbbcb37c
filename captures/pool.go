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
	// gapTimeout is how long, by the capture's clock, a gap may wait to be filled. Linux gives fragments as long.
	gapTimeout = 30 * time.Second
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
		c.place = p.waiting.PushBack(c)
		c.since = now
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

// oldest returns the claim that has waited longest. The pool must not be empty.
func (p *pool) oldest() *claim { return p.waiting.Front().Value.(*claim) }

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
	tooLate  = fmt.Sprintf("%v have passed", gapTimeout)
	poolFull = fmt.Sprintf("the limit of %d MiB of incomplete data is reached", poolSize>>20)
)

// expireStale gives up on what has waited too long, and on the oldest gaps while the pool is over its size.
func (r *Reader) expireStale() {
	for r.pool.used > 0 {
		oldest := r.pool.oldest()
		switch {
		case r.pool.used > poolSize:
			oldest.giveUp(poolFull)
		case oldest.waited(r.frame.time) > gapTimeout:
			oldest.giveUp(tooLate)
		default:
			return
		}
	}
}

package transport

import "slices"

// channel is the state of one numbered channel of ENet or LiteNetLib, in one direction.
type channel struct {
	reliable   sequencer
	unreliable history
}

// channels are opened on first use, and counted against the pool. They are in order of their numbers.
type channels []*channel

// open returns the channel with this number, which setUp prepares if it is new. At the limit it reports that and returns nil.
func (c *channels) open(s *side, number int, setUp func(*channel)) *channel {
	at, found := slices.BinarySearchFunc(*c, number, func(ch *channel, n int) int { return ch.reliable.channel - n })
	if found {
		return (*c)[at]
	}
	if s.pool.channels == maxChannels {
		s.lost("channel %d: all connections together may have %d channels", number, maxChannels)
		return nil
	}
	s.pool.channels++
	opened := new(channel)
	setUp(opened)
	*c = slices.Insert(*c, at, opened)
	return opened
}

// close delivers what waits in each channel, and forgets them.
func (c *channels) close(p *pool) {
	for _, ch := range *c {
		ch.reliable.flush()
	}
	p.channels -= len(*c)
	*c = nil
}

package store

import (
	"slices"
	"sync"

	"github.com/pktool/pktool/schema/codec"
)

const (
	firstInterval    = 256      // messages
	checkpointBudget = 48 << 20 // bytes
)

// checkpoint is the tables as they are before a message. They are only ever cloned.
type checkpoint struct {
	number int
	tables *codec.Tables
}

// checkpoints lie at the multiples of an interval, which doubles whenever they outgrow their budget.
type checkpoints struct {
	mu       sync.Mutex
	list     []checkpoint
	interval int
}

func newCheckpoints() *checkpoints { return &checkpoints{interval: firstInterval} }

// offer keeps a copy of the tables before a message, if a checkpoint is due there.
func (c *checkpoints) offer(number int, tables *codec.Tables) {
	due := func() bool {
		return number%c.interval == 0 && (len(c.list) == 0 || c.list[len(c.list)-1].number < number)
	}
	c.mu.Lock()
	wanted := due()
	c.mu.Unlock()
	if !wanted {
		return
	}
	copied := tables.Clone() // slow, so not under the lock
	c.mu.Lock()
	defer c.mu.Unlock()
	if due() {
		c.list = append(c.list, checkpoint{number, copied})
	}
	for len(c.list) > 1 && c.size() > checkpointBudget {
		c.interval *= 2
		c.list = slices.DeleteFunc(c.list, func(p checkpoint) bool { return p.number%c.interval != 0 })
	}
}

func (c *checkpoints) size() (bytes int) {
	const overhead = 4096 // an estimate, which also keeps the list short
	for _, p := range c.list {
		bytes += overhead + p.tables.Size()
	}
	return bytes
}

// upTo returns the checkpoints that an edit of a message leaves true.
func (c *checkpoints) upTo(number int) *checkpoints {
	c.mu.Lock()
	defer c.mu.Unlock()
	return &checkpoints{list: slices.Clone(c.list[:c.after(number)]), interval: c.interval}
}

// after returns the index of the first checkpoint after a message.
func (c *checkpoints) after(number int) int {
	at, _ := slices.BinarySearchFunc(c.list, number+1, func(p checkpoint, n int) int { return p.number - n })
	return at
}

// before returns the last checkpoint that is not after a message. The one at the start has no tables.
func (c *checkpoints) before(number int) checkpoint {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := c.after(number)
	if at > 0 {
		return c.list[at-1]
	}
	return checkpoint{}
}

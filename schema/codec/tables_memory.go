package codec

import (
	"slices"
	"sync/atomic"
)

// tableMemory decides where entries lie, and when their memory may be reused.
type tableMemory struct {
	pool     *pool // nil while entries have memory of their own, which is left to the collector
	unpooled int   // nodes so far
	cloned   bool  // a clone may read any entry for ever, so there is no pool

	lent     []*loan // the oldest first
	borrowed *loan   // in a snapshot that was lent
}

// loan lets a snapshot on another goroutine read the entries for a while.
type loan struct {
	retired  []*Value    // from its start until that of the next
	returned atomic.Bool // the snapshot is not read any more
	cloned   atomic.Bool // but a clone of it may be
}

// spareShare is the fraction of the tables' limit that spare slabs may take.
const spareShare = 16

// poolFor returns the pool for an entry of at most some nodes, or nil if it is to have memory of its own.
func (m *tableMemory) poolFor(nodes int) *pool {
	if m.cloned || nodes > mostPooledNodes {
		return nil
	}
	if m.pool == nil {
		// Many tables never store as much as a slab.
		m.unpooled += nodes
		if m.unpooled > slabNodes {
			m.pool = &pool{}
		}
	}
	return m.pool
}

// share gives up the reuse of memory, for a clone.
func (m *tableMemory) share() {
	if m.cloned { // a snapshot is only read, so it may be cloned by several goroutines
		return
	}
	if m.borrowed != nil {
		m.borrowed.cloned.Store(true)
	}
	if m.pool != nil {
		*m.pool = pool{} // its entries still point to it
	}
	*m = tableMemory{cloned: true}
}

// recycle is given whatever an entry held, once no message can read it or bring it back.
func (t *Tables) recycle(v *Value) {
	m := &t.memory
	if !m.pool.owns(v) {
		return
	}
	m.pool.retire(v)
	if len(m.lent) == 0 {
		m.pool.free(v, t.limit()/spareShare)
		return
	}
	newest := m.lent[len(m.lent)-1]
	newest.retired = append(newest.retired, v)
}

// lend starts a loan.
func (t *Tables) lend() *loan {
	t.endLoans()
	l := &loan{}
	if !t.memory.cloned {
		t.memory.lent = append(t.memory.lent, l)
	}
	return l
}

// endLoans reuses the memory that only returned snapshots could read.
func (t *Tables) endLoans() {
	m := &t.memory
	for len(m.lent) > 0 && m.lent[0].returned.Load() {
		if m.lent[0].cloned.Load() {
			m.share()
			return
		}
		for _, v := range m.lent[0].retired {
			m.pool.free(v, t.limit()/spareShare)
		}
		m.lent = slices.Delete(m.lent, 0, 1)
	}
}

// compact gives the entries in sparse slabs memory of their own, if that is due. The journal must be empty.
func (t *Tables) compact() {
	p := t.memory.pool
	if !p.wasteful() {
		return
	}
	for id := range t.index.End() {
		old := t.index.Value(id)
		if p.owns(old) && old.slab.sparse() {
			moved := old.Clone()
			moved.keyed = old.keyed
			t.index.Swap(id, moved)
			t.recycle(old)
		}
	}
}

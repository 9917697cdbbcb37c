package tableindex

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/pktool/pktool/schema/codec/internal/stablehash"
)

// Evictions remembers which keys full tables have dropped, in a fixed space. It never forgets one,
// and as it fills it takes more keys that were never stored for dropped ones.
type Evictions struct {
	filter []byte                // a Bloom filter of whole keys
	ranges map[scopeKey]keyRange // nil once there are too many
	recent []uint64              // hashes not yet in the filter, whose cache misses overlap in a batch
	shared bool                  // the filter is a clone's too, so it is copied before it changes
}

// scopeKey is a table of one connection and direction.
type scopeKey [ScopeParts]uint64

// keyRange holds the first keys that were dropped from a table.
type keyRange struct{ least, greatest Part }

const (
	filterShare      = 16 // the filter takes this fraction of the tables' limit
	filterProbes     = 6
	mostRecent       = 512
	mostRecentShared = 8192 // the flush of a shared filter copies it
	mostRanges       = 1 << 12
)

func (k Key) scope() scopeKey { return scopeKey{k[0].Number, k[1].Number} }

// hash is the same in every run, since errors depend on it.
func (k Key) hash() (hash uint64) {
	for _, part := range k {
		if part.Text == nil {
			hash = stablehash.Mix(hash, part.Number)
		} else {
			hash = stablehash.Mix(hash, xxhash.Sum64(part.Text))
		}
	}
	return hash
}

// probe returns the bit of the filter that a hash stands for.
func (e *Evictions) probe(hash uint64) (at uint64, bit byte) {
	at, _ = bits.Mul64(hash, uint64(len(e.filter)))
	return at, 1 << (hash & 7)
}

// Add notes that the entry of a key was dropped from tables that hold at most limit bytes.
func (e *Evictions) Add(key Key, limit int) {
	if e.filter == nil {
		*e = Evictions{filter: make([]byte, max(limit/filterShare, 8)), ranges: map[scopeKey]keyRange{}}
	}
	e.widenRange(key)
	e.recent = append(e.recent, key.hash())
	if len(e.recent) >= mostRecentShared || len(e.recent) >= mostRecent && !e.shared {
		e.flush()
	}
}

// flush moves the recent hashes into the filter.
func (e *Evictions) flush() {
	if e.shared {
		e.filter = slices.Clone(e.filter)
		e.shared = false
	}
	for _, hash := range e.recent {
		for range filterProbes {
			hash = stablehash.Mix(hash, 0)
			at, bit := e.probe(hash)
			e.filter[at] |= bit
		}
	}
	e.recent = e.recent[:0]
}

func (e *Evictions) widenRange(key Key) {
	var first Part
	if len(key) > ScopeParts {
		first = key[ScopeParts]
	}
	bounds, known := e.ranges[key.scope()]
	switch {
	case e.ranges == nil:
	case !known && len(e.ranges) == mostRanges:
		e.ranges = nil
	case !known:
		e.ranges[key.scope()] = keyRange{first, first}
	case first.Compare(bounds.greatest) > 0:
		e.ranges[key.scope()] = keyRange{bounds.least, first}
	case first.Compare(bounds.least) < 0:
		e.ranges[key.scope()] = keyRange{first, bounds.greatest}
	}
}

// Near reports whether anything under a key's table, scope and first key may have been dropped.
func (e *Evictions) Near(key Key) bool {
	if e.ranges == nil {
		return e.filter != nil
	}
	bounds, known := e.ranges[key.scope()]
	if !known || len(key) == ScopeParts {
		return known
	}
	return bounds.least.Compare(key[ScopeParts]) <= 0 && key[ScopeParts].Compare(bounds.greatest) <= 0
}

// Has reports whether the entry of a key may have been dropped.
func (e *Evictions) Has(key Key) bool {
	if !e.Near(key) {
		return false
	}
	if len(e.recent) > 0 {
		e.flush()
	}
	hash := key.hash()
	for range filterProbes {
		hash = stablehash.Mix(hash, 0)
		at, bit := e.probe(hash)
		if e.filter[at]&bit == 0 {
			return false
		}
	}
	return true
}

// Size returns the bytes of the filter.
func (e *Evictions) Size() int { return len(e.filter) }

// Release lets go of the filter. The rest is then only fit to be given to CopyTo.
func (e *Evictions) Release() { e.filter = nil }

// CopyTo makes c a copy, which shares the filter until either changes it.
func (e *Evictions) CopyTo(c *Evictions) {
	if len(e.recent) >= mostRecentShared*3/4 { // or soon both would copy the filter
		e.flush()
	}
	if e.filter != nil && !e.shared { // a snapshot is only read, so it may be cloned by several goroutines
		e.shared = true
	}
	*c = Evictions{e.filter, maps.Clone(e.ranges), append(c.recent[:0], e.recent...), e.shared}
}

package codec

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// evictions remembers which keys full tables have dropped, in a fixed space. It never forgets one,
// and as it fills it takes more keys that were never stored for dropped ones.
type evictions struct {
	filter []byte                // a Bloom filter of whole keys
	ranges map[scopeKey]keyRange // nil once there are too many
	recent []uint64              // hashes that are not in the filter yet: it lies outside the cache, and many writes at once wait less
	shared bool                  // the filter is a clone's too, so it is copied before it changes
}

// scopeKey is a table of one connection and direction.
type scopeKey [scopeParts]uint64

// keyRange holds the first keys that were dropped from a table.
type keyRange struct{ least, greatest keyPart }

const (
	filterShare      = 16 // the filter takes this fraction of the tables' limit
	filterProbes     = 6
	mostRecent       = 512
	mostRecentShared = 8192 // the flush of a shared filter copies it
	mostRanges       = 1 << 12
)

func (k tableKey) scope() scopeKey { return scopeKey{k[0].number, k[1].number} }

// hash is the same in every run, since errors depend on it.
func (k tableKey) hash() (hash uint64) {
	for _, part := range k {
		if part.text == nil {
			hash = mix(hash, part.number)
		} else {
			hash = mix(hash, xxhash.Sum64(part.text))
		}
	}
	return hash
}

// probe returns the bit of the filter that a hash stands for.
func (e *evictions) probe(hash uint64) (at uint64, bit byte) {
	at, _ = bits.Mul64(hash, uint64(len(e.filter)))
	return at, 1 << (hash & 7)
}

func (e *evictions) add(key tableKey, limit int) {
	if e.filter == nil {
		*e = evictions{filter: make([]byte, max(limit/filterShare, 8)), ranges: map[scopeKey]keyRange{}}
	}
	e.widenRange(key)
	e.recent = append(e.recent, key.hash())
	if len(e.recent) >= mostRecentShared || len(e.recent) >= mostRecent && !e.shared {
		e.flush()
	}
}

// flush moves the recent hashes into the filter.
func (e *evictions) flush() {
	if e.shared {
		e.filter = slices.Clone(e.filter)
		e.shared = false
	}
	for _, hash := range e.recent {
		for range filterProbes {
			hash = mix(hash, 0)
			at, bit := e.probe(hash)
			e.filter[at] |= bit
		}
	}
	e.recent = e.recent[:0]
}

func (e *evictions) widenRange(key tableKey) {
	var first keyPart
	if len(key) > scopeParts {
		first = key[scopeParts]
	}
	bounds, known := e.ranges[key.scope()]
	switch {
	case e.ranges == nil:
	case !known && len(e.ranges) == mostRanges:
		e.ranges = nil
	case !known:
		e.ranges[key.scope()] = keyRange{first, first}
	case first.compare(bounds.greatest) > 0:
		e.ranges[key.scope()] = keyRange{bounds.least, first}
	case first.compare(bounds.least) < 0:
		e.ranges[key.scope()] = keyRange{first, bounds.greatest}
	}
}

// near reports whether anything under a key's table, scope and first key may have been dropped.
func (e *evictions) near(key tableKey) bool {
	if e.ranges == nil {
		return e.filter != nil
	}
	bounds, known := e.ranges[key.scope()]
	if !known || len(key) == scopeParts {
		return known
	}
	return bounds.least.compare(key[scopeParts]) <= 0 && key[scopeParts].compare(bounds.greatest) <= 0
}

// has reports whether the entry of a key may have been dropped.
func (e *evictions) has(key tableKey) bool {
	if !e.near(key) {
		return false
	}
	if len(e.recent) > 0 {
		e.flush()
	}
	hash := key.hash()
	for range filterProbes {
		hash = mix(hash, 0)
		at, bit := e.probe(hash)
		if e.filter[at]&bit == 0 {
			return false
		}
	}
	return true
}

func (e *evictions) copyTo(c *evictions) {
	if len(e.recent) >= mostRecentShared*3/4 { // or soon both would copy the filter
		e.flush()
	}
	if e.filter != nil && !e.shared { // a snapshot is only read, so it may be cloned by several goroutines
		e.shared = true
	}
	*c = evictions{e.filter, maps.Clone(e.ranges), append(c.recent[:0], e.recent...), e.shared}
}

package codec

import (
	"iter"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// evictions remembers which keys full tables have dropped, in a fixed space. It never forgets one,
// and as it fills it takes more keys that were never stored for dropped ones.
type evictions struct {
	filter []byte               // a Bloom filter of whole keys
	ranges map[string][2]string // for each table and scope, the least and the greatest first key; nil once there are too many
	shared bool                 // with a clone, so it is copied before it changes
}

const (
	filterShare  = 16 // the filter takes this fraction of the tables' limit
	filterProbes = 6
	mostRanges   = 1 << 12
)

// probes yields the bits of the filter that stand for a key.
func (e *evictions) probes(key []string) iter.Seq2[int, byte] {
	var digest xxhash.Digest
	digest.Reset()
	for _, part := range key {
		_, _ = digest.WriteString(part)
		_, _ = digest.Write([]byte{byte(len(part))})
	}
	hash := digest.Sum64()
	return func(yield func(int, byte) bool) {
		for range filterProbes {
			hash = mix(hash, 0)
			if !yield(int(hash>>3%uint64(len(e.filter))), 1<<(hash&7)) {
				return
			}
		}
	}
}

func firstKey(key []string) string { return key[min(1, len(key)-1)] }

func (e *evictions) add(key []string, limit int) {
	switch {
	case e.filter == nil:
		*e = evictions{filter: make([]byte, max(limit/filterShare, 8)), ranges: map[string][2]string{}}
	case e.shared:
		*e = evictions{filter: slices.Clone(e.filter), ranges: maps.Clone(e.ranges)}
	}
	for at, bit := range e.probes(key) {
		e.filter[at] |= bit
	}
	first := firstKey(key)
	bounds, known := e.ranges[key[0]]
	switch {
	case known:
		e.ranges[key[0]] = [2]string{min(bounds[0], first), max(bounds[1], first)}
	case len(e.ranges) == mostRanges:
		e.ranges = nil
	case e.ranges != nil:
		e.ranges[key[0]] = [2]string{first, first}
	}
}

// near reports whether anything under a key's table, scope and first key may have been dropped.
func (e *evictions) near(key []string) bool {
	if e.ranges == nil {
		return e.filter != nil
	}
	bounds, known := e.ranges[key[0]]
	return known && (len(key) == 1 || bounds[0] <= key[1] && key[1] <= bounds[1])
}

// has reports whether the entry of a key may have been dropped.
func (e *evictions) has(key []string) bool {
	if !e.near(key) {
		return false
	}
	for at, bit := range e.probes(key) {
		if e.filter[at]&bit == 0 {
			return false
		}
	}
	return true
}

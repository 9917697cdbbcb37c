// Package lru is a map that keeps its entries in order of use. Beside its key and value an entry takes 32 bytes.
// A Go map with a container/list takes about 150 when keys come and go, which the memory bound has no room for.
package lru

import (
	"hash/maphash"
	"iter"
)

// Entry is a key and its value. Its address never changes.
type Entry[K comparable, V any] struct {
	Key   K
	Value V

	chain        *Entry[K, V] // the next in its bucket
	older, newer *Entry[K, V]
}

// Map holds entries from the oldest to the newest. The zero Map is empty and ready for use.
type Map[K comparable, V any] struct {
	seed           maphash.Seed
	buckets        []*Entry[K, V] // a power of two of them
	oldest, newest *Entry[K, V]
	count          int
}

// Len returns the number of entries.
func (m *Map[K, V]) Len() int { return m.count }

// Oldest returns the entry that was used longest ago, or nil.
func (m *Map[K, V]) Oldest() *Entry[K, V] { return m.oldest }

// All yields the entries, the oldest first.
func (m *Map[K, V]) All() iter.Seq[*Entry[K, V]] {
	return func(yield func(*Entry[K, V]) bool) {
		for e := m.oldest; e != nil; e = e.newer {
			if !yield(e) {
				return
			}
		}
	}
}

func (m *Map[K, V]) bucket(key K) **Entry[K, V] {
	return &m.buckets[maphash.Comparable(m.seed, key)&uint64(len(m.buckets)-1)]
}

// Find returns a key's entry, or nil. It does not change the order.
func (m *Map[K, V]) Find(key K) *Entry[K, V] {
	if m.count == 0 {
		return nil
	}
	e := *m.bucket(key)
	for e != nil && e.Key != key {
		e = e.chain
	}
	return e
}

// Add makes the newest entry, with a zero value, for a key that has none.
func (m *Map[K, V]) Add(key K) *Entry[K, V] {
	if m.count == len(m.buckets) {
		m.seed = maphash.MakeSeed()
		m.buckets = make([]*Entry[K, V], max(2*m.count, 64))
		for e := range m.All() {
			m.insert(e)
		}
	}
	e := &Entry[K, V]{Key: key}
	m.insert(e)
	m.link(e, m.newest, nil)
	m.count++
	return e
}

func (m *Map[K, V]) insert(e *Entry[K, V]) {
	first := m.bucket(e.Key)
	e.chain, *first = *first, e
}

// Remove takes an entry out.
func (m *Map[K, V]) Remove(e *Entry[K, V]) {
	at := m.bucket(e.Key)
	for *at != e {
		at = &(*at).chain
	}
	*at, e.chain = e.chain, nil
	m.unlink(e)
	m.count--
}

// Use makes an entry the newest.
func (m *Map[K, V]) Use(e *Entry[K, V]) {
	if e == m.newest {
		return
	}
	m.join(e.older, e.newer)
	e.older, e.newer = m.newest, nil
	m.newest.newer = e
	m.newest = e
}

// Retire makes an entry the oldest.
func (m *Map[K, V]) Retire(e *Entry[K, V]) {
	m.unlink(e)
	m.link(e, nil, m.oldest)
}

func (m *Map[K, V]) link(e, older, newer *Entry[K, V]) {
	m.join(older, e)
	m.join(e, newer)
}

func (m *Map[K, V]) unlink(e *Entry[K, V]) {
	m.join(e.older, e.newer)
	e.older, e.newer = nil, nil
}

// join makes two entries neighbours, where nil is an end of the order.
func (m *Map[K, V]) join(older, newer *Entry[K, V]) {
	if older == nil {
		m.oldest = newer
	} else {
		older.newer = newer
	}
	if newer == nil {
		m.newest = older
	} else {
		newer.older = older
	}
}

package replicate

// DefaultTableSize is the number of entries that a [Table] keeps unless its Size says otherwise.
const DefaultTableSize = 1024

// Table remembers values from one message to the next, as a schema's table does. It is bounded: the entry
// that was stored longest ago makes way for a new one, which reuses its storage. The zero Table is empty.
type Table[K comparable, V any] struct {
	Size int // the most entries; 0 means DefaultTableSize

	entries        map[K]*entry[K, V]
	oldest, newest *entry[K, V]
	claimed        []K
	lost           *Table[K, struct{}] // the keys of the last entries that were evicted, or that a failed message claimed
	keysOnly       bool                // this is such a table
}

type entry[K comparable, V any] struct {
	key          K
	value        V
	older, newer *entry[K, V]
}

// Get returns the value under key, or nil. It is valid until the next Put.
func (t *Table[K, V]) Get(key K) *V {
	e := t.entries[key]
	if e != nil {
		return &e.value
	}
	return nil
}

// Lost reports whether key has no value because its entry was evicted, or because a message that claimed it failed.
// A table remembers as many lost keys as it holds entries.
func (t *Table[K, V]) Lost(key K) bool { return t.lost != nil && t.lost.Get(key) != nil }

func (t *Table[K, V]) lose(key K) {
	if t.keysOnly {
		return
	}
	if t.lost == nil {
		t.lost = &Table[K, struct{}]{Size: t.Size, keysOnly: true}
	}
	t.lost.Put(key)
}

// Put makes key the newest entry and returns its value for the caller to overwrite.
func (t *Table[K, V]) Put(key K) *V {
	size := t.Size
	if size <= 0 {
		size = DefaultTableSize
	}
	e := t.entries[key]
	if e == nil && len(t.entries) >= size {
		e = t.oldest
		defer t.lose(e.key)
	}
	if e == nil {
		e = &entry[K, V]{}
	} else {
		t.Delete(e.key)
	}
	if t.lost != nil {
		t.lost.Delete(key)
	}
	if t.entries == nil {
		t.entries = map[K]*entry[K, V]{}
	}
	e.key, e.older, e.newer = key, t.newest, nil
	if t.newest == nil {
		t.oldest = e
	} else {
		t.newest.newer = e
	}
	t.entries[key] = e
	t.newest = e
	return &e.value
}

// Delete forgets the entry under key, if there is one.
func (t *Table[K, V]) Delete(key K) {
	if t.lost != nil {
		t.lost.Delete(key)
	}
	e := t.entries[key]
	if e == nil {
		return
	}
	delete(t.entries, key)
	if e.older == nil {
		t.oldest = e.newer
	} else {
		e.older.newer = e.newer
	}
	if e.newer == nil {
		t.newest = e.older
	} else {
		e.newer.older = e.older
	}
}

// Clear forgets every entry.
func (t *Table[K, V]) Clear() { *t = Table[K, V]{Size: t.Size} }

// Claim notes that the current message stores a value under key, or will if it gets that far.
func (t *Table[K, V]) Claim(key K) { t.claimed = append(t.claimed, key) }

// Settle ends a message. If it failed, what it claimed is forgotten, so that no later delta uses a stale baseline.
func (t *Table[K, V]) Settle(failed bool) {
	for _, key := range t.claimed {
		if failed {
			t.Delete(key)
			t.lose(key)
		}
	}
	t.claimed = t.claimed[:0]
}

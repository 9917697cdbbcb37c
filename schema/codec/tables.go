package codec

import (
	"container/list"
	"maps"
	"slices"
	"unsafe"
)

// DefaultTableSize is the most bytes that [Tables] hold, unless their Limit says otherwise.
const DefaultTableSize = 32 << 20

// Tables hold what a schema's tables remember from one message to the next, for all connections.
// When they are full, the entries stored longest ago go. The zero Tables is empty and ready for use.
// Tables are not safe for concurrent use.
type Tables struct {
	Limit int // bytes; 0 means DefaultTableSize

	root    entry
	evicted evictions
	shared  sharing
	byAge   list.List // of *entry, oldest first
	size    int
	journal []change // what the last message did
	frozen  bool     // inside Before
	outer   []change // the journal that Before has undone
}

// entry is a level of a trie whose keys are a table with its scope, then each of that table's keys.
type entry struct {
	parent   *entry
	key      string
	children map[string]*entry
	value    *Value // never changed once stored
	age      *list.Element
}

// These stand in for values.
var (
	unknown = &Value{} // a message that failed stored or deleted the entry, or would have
	deleted = &Value{} // whatever was evicted under these keys has been deleted since
)

// fate says why a table has no value under a key.
type fate uint8

const (
	neverStored fate = iota // or deleted
	failed
	evicted
)

type change struct {
	key      []string
	from, to *Value
	row      string // the one that changed, in a table that is copied
}

// entrySize estimates what an entry costs beside its value's nodes and text.
const entrySize = 448

func sizeOf(key []string, v *Value) int {
	if v == nil {
		return 0
	}
	size := entrySize*len(key)/2 + cap(v.nodes)*int(unsafe.Sizeof(node{})) + cap(v.arena)
	for _, part := range key {
		size += len(part)
	}
	return size + size/3 // room for evicted entries that are not collected yet
}

func (t *Tables) limit() int {
	if t.Limit > 0 {
		return t.Limit
	}
	return DefaultTableSize
}

// begin starts a message. Entries are evicted only here, so that a message can always be undone.
func (t *Tables) begin() {
	if len(t.journal) == 0 && t.size == 0 {
		return
	}
	clear(t.journal)
	t.journal = t.journal[:0]
	for !t.frozen && t.size > 0 && t.Size() > t.limit() {
		key := t.byAge.Front().Value.(*entry).path()
		if t.write(key, nil) != deleted {
			t.evicted.add(key, t.limit())
		}
	}
}

func (e *entry) path() (key []string) {
	for ; e.parent != nil; e = e.parent {
		key = append(key, e.key)
	}
	slices.Reverse(key)
	return key
}

func (t *Tables) find(key []string) *entry {
	e := &t.root
	for _, part := range key {
		if e = e.children[part]; e == nil {
			return nil
		}
	}
	return e
}

// get returns the value under a key, or nil and why there is none.
func (t *Tables) get(key []string) (*Value, fate) {
	e, wasDeleted := &t.root, false
	for _, part := range key {
		if e = e.children[part]; e == nil {
			break
		}
		wasDeleted = wasDeleted || e.value == deleted
	}
	switch {
	case e != nil && e.value == unknown:
		return nil, failed
	case e != nil && e.value != nil && e.value != deleted:
		return e.value, neverStored
	case !wasDeleted && t.evicted.has(key):
		return nil, evicted
	}
	return nil, neverStored
}

// write sets or, if v is nil, clears an entry, and returns what it held.
func (t *Tables) write(key []string, v *Value) *Value {
	e := &t.root
	for _, part := range key {
		if e.children == nil {
			e.children = map[string]*entry{}
		}
		if e.children[part] == nil {
			e.children[part] = &entry{parent: e, key: part}
		}
		e = e.children[part]
	}
	old := e.value
	e.value, t.size = v, t.size+sizeOf(key, v)-sizeOf(key, old)
	t.size += t.shared.retain(v.rows()) - t.shared.release(old.rows())
	if old != nil {
		t.byAge.Remove(e.age)
	}
	if v != nil {
		e.age = t.byAge.PushBack(e)
	}
	for ; e.parent != nil && e.value == nil && len(e.children) == 0; e = e.parent {
		delete(e.parent.children, e.key)
	}
	return old
}

func (t *Tables) put(key []string, v *Value) {
	t.journal = append(t.journal, change{key: slices.Clone(key), from: t.write(key, v), to: v})
}

// remove deletes the entries whose keys begin with key.
func (t *Tables) remove(key []string) {
	t.replace(key, nil)
	if t.evicted.near(key) {
		t.put(key, deleted)
	}
}

// replace gives one value to all the entries whose keys begin with key.
func (t *Tables) replace(key []string, v *Value) {
	e := t.find(key)
	if e == nil {
		return
	}
	for _, part := range slices.Sorted(maps.Keys(e.children)) {
		t.replace(append(key[:len(key):len(key)], part), v)
	}
	if e.value != nil && e.value != deleted {
		t.put(key, v)
	}
}

// forget makes unknown what was stored or deleted since the journal had a length.
func (t *Tables) forget(since int) {
	for _, c := range t.journal[since:] {
		switch {
		case c.to == deleted:
			t.put(c.key, c.from)
		case c.row != "":
			t.putRow(c.key, c.row, unknown)
		default:
			t.put(c.key, unknown)
		}
	}
}

// undo takes back what was done since the journal had a length.
func (t *Tables) undo(since int) {
	for _, c := range slices.Backward(t.journal[since:]) {
		t.write(c.key, c.from)
	}
	t.journal = t.journal[:since]
}

// Before calls f with the tables as they were before the last message. Messages inside f leave them so.
func (t *Tables) Before(f func()) {
	t.outer = append(t.outer[:0], t.journal...)
	t.undo(0)
	t.frozen = true
	f()
	t.frozen = false
	for _, c := range t.outer {
		t.write(c.key, c.to)
	}
	t.journal = append(t.journal[:0], t.outer...)
}

// Clone returns a snapshot, which shares the stored values and so costs little.
func (t *Tables) Clone() *Tables {
	if t.evicted.filter != nil && !t.evicted.shared { // a snapshot is only read, so it may be cloned by several goroutines
		t.evicted.shared = true
	}
	c := &Tables{Limit: t.Limit, evicted: t.evicted}
	for age := t.byAge.Front(); age != nil; age = age.Next() {
		e := age.Value.(*entry)
		c.write(e.path(), e.value)
	}
	return c
}

// Len returns the number of entries, with those that are unknown.
func (t *Tables) Len() int { return t.byAge.Len() }

// Size returns the estimate of the entries' bytes that Limit bounds.
func (t *Tables) Size() int { return t.size + len(t.evicted.filter) }

package codec

import (
	"container/list"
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

type change struct {
	key      []string
	from, to *Value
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
	for !t.frozen && t.size > t.limit() {
		t.write(t.byAge.Front().Value.(*entry).path(), nil)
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
	t.journal = append(t.journal, change{slices.Clone(key), t.write(key, v), v})
}

// remove forgets the entries whose keys begin with key.
func (t *Tables) remove(key []string) {
	e := t.find(key)
	if e == nil {
		return
	}
	for part := range e.children {
		t.remove(append(key[:len(key):len(key)], part))
	}
	if e.value != nil {
		t.put(key, nil)
	}
}

// forget makes unknown what was stored since the journal had a length.
func (t *Tables) forget(since int) {
	for _, c := range t.journal[since:] {
		if c.to != nil {
			t.put(c.key, nil)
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
	c := &Tables{Limit: t.Limit}
	for age := t.byAge.Front(); age != nil; age = age.Next() {
		e := age.Value.(*entry)
		c.write(e.path(), e.value)
	}
	return c
}

// Len returns the number of entries.
func (t *Tables) Len() int { return t.byAge.Len() }

// Size returns the estimate of the entries' bytes that Limit bounds.
func (t *Tables) Size() int { return t.size }

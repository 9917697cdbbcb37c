package codec

import (
	"github.com/pktool/pktool/schema/codec/internal/rowtree"
	"github.com/pktool/pktool/schema/codec/internal/tableindex"
)

// DefaultTableSize is the most bytes that [Tables] hold, unless their Limit says otherwise.
const DefaultTableSize = 32 << 20

// Tables hold what a schema's tables remember from one message to the next, for all connections.
// When they are full, the entries stored longest ago go. The zero Tables is empty and ready for use.
// Tables are not safe for concurrent use.
type Tables struct {
	Limit int // bytes; 0 means DefaultTableSize

	index   tableindex.Index[Value]
	size    int // bytes, estimated
	evicted tableindex.Evictions
	rowUses rowtree.Uses[Value] // so that rows which copied tables share count once in size
	memory  tableMemory

	evictedCount int // entries, ever
	lastStored   int // bytes, by the last message that changed something

	journal []change        // what the last message did
	vacated []tableindex.ID // entries that an undo has left empty
	dropped []*Value        // values whose store was undone; the message may still read them
	frozen  bool            // inside Before

	// Scratch space.
	key       tableindex.Key
	children  []tableindex.ID
	outer     []keyedChange // the journal that Before has undone
	outerKeys tableindex.Key
}

// These stand in for values.
var (
	unknown = &Value{} // a message that failed stored or deleted the entry, or would have
	deleted = &Value{} // whatever was evicted under these keys has been deleted since
)

// absence says why a table has no value under a key.
type absence uint8

const (
	neverStored absence = iota // or deleted
	changeFailed
	evicted
)

// sizeOf estimates the bytes of a value under a key of some size.
// It goes by lengths, not capacities, so that what is evicted never depends on where an entry lies.
func sizeOf(key int, v *Value) int {
	if v == nil {
		return 0
	}
	size := key + len(v.nodes)*nodeSize + len(v.arena)
	return size + size/3 // for spare room, and for evicted entries that are not collected yet
}

func (t *Tables) limit() int {
	if t.Limit > 0 {
		return t.Limit
	}
	return DefaultTableSize
}

// makeRoom evicts what is over the limit. It does so only until a message has changed something, so that a message
// can always be undone. A message that uses no table does not call it, and so cannot affect one that does.
func (t *Tables) makeRoom() {
	if len(t.journal) > 0 || t.frozen {
		return
	}
	for t.size > 0 && t.Size() > t.limit() {
		t.evict(t.index.Oldest())
	}
}

func (t *Tables) evict(id tableindex.ID) {
	t.evictedCount++
	old := t.vacate(id)
	if old != deleted {
		t.evicted.Add(t.keyOf(id), t.limit())
	}
	t.recycle(old)
	t.index.Prune(id)
}

// keyOf returns an entry's key, which is valid until the next call.
func (t *Tables) keyOf(id tableindex.ID) tableindex.Key {
	t.key = t.index.AppendKey(t.key[:0], id)
	return t.key
}

// get returns the value under a key, or nil and why there is none.
func (t *Tables) get(key tableindex.Key) (*Value, absence) {
	var value *Value
	id, wasDeleted := tableindex.None, false
	for _, part := range key {
		id = t.index.Child(id, part)
		if id == tableindex.None {
			value = nil
			break
		}
		value = t.index.Value(id)
		wasDeleted = wasDeleted || value == deleted
	}
	switch {
	case value == unknown:
		return nil, changeFailed
	case value != nil && value != deleted:
		return value, neverStored
	case !wasDeleted && t.evicted.Has(key):
		return nil, evicted
	}
	return nil, neverStored
}

// vacate empties an entry, and returns what it held.
func (t *Tables) vacate(id tableindex.ID) *Value {
	old := t.index.Value(id)
	if old != nil {
		t.size -= sizeOf(t.index.KeySize(id), old) + t.rowUses.Release(old.rows(), rowSize)
		t.index.Empty(id)
	}
	return old
}

// write gives an entry a value, and makes it the next newer than another. A nil value empties it.
func (t *Tables) write(id tableindex.ID, v *Value, older tableindex.ID) {
	// What the old and the new value share is retained first, so that it is not counted again.
	t.size += t.rowUses.Retain(v.rows(), rowSize)
	t.vacate(id)
	if v != nil {
		t.size += sizeOf(t.index.KeySize(id), v)
		t.index.Fill(id, v, older)
	}
}

// put stores a value under a key.
func (t *Tables) put(key tableindex.Key, v *Value) { t.change(t.index.Insert(key), v) }

// remove deletes the entries whose keys begin with key.
func (t *Tables) remove(key tableindex.Key) {
	t.replace(key, nil)
	if t.evicted.Near(key) {
		t.put(key, deleted)
	}
}

// replace gives one value to all the entries whose keys begin with key.
func (t *Tables) replace(key tableindex.Key, v *Value) {
	id := t.index.Find(key)
	if id != tableindex.None {
		t.replaceUnder(id, v)
	}
}

func (t *Tables) replaceUnder(id tableindex.ID, v *Value) {
	first := len(t.children)
	t.children = t.index.AppendChildren(t.children, id)
	for _, child := range t.children[first:] {
		t.replaceUnder(child, v)
	}
	t.children = t.children[:first]
	old := t.index.Value(id)
	if old != nil && old != deleted {
		t.change(id, v)
	}
}

// Clone returns a snapshot, which shares the stored values and so costs little.
func (t *Tables) Clone() *Tables {
	t.memory.share()
	c := &Tables{memory: tableMemory{cloned: true}}
	t.copyTo(c)
	return c
}

// copyTo gives the entries to other tables, whose journal is empty, in place of their own.
func (t *Tables) copyTo(c *Tables) {
	c.Limit = t.Limit
	c.size = t.size
	c.rowUses = t.rowUses.Clone()
	t.evicted.CopyTo(&c.evicted)
	t.index.CopyTo(&c.index)
	t.pruneIn(&c.index)
}

// cloneSize estimates the bytes that Clone copies.
func (t *Tables) cloneSize() int {
	const countsSize = 64
	return t.index.CopySize() + countsSize*t.rowUses.Len()
}

// Len returns the number of entries, with those that are unknown.
func (t *Tables) Len() int { return t.index.Len() }

// Size returns the estimate of the entries' bytes that Limit bounds.
func (t *Tables) Size() int { return t.size + t.evicted.Size() }

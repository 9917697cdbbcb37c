package tableindex

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// Index finds entries by key. It is a tree with a level for each part of a key, so that a delete can reach
// all that lies under some first keys. One hash table leads from any entry and a part to the child.
// Links are places in entries, so a copy of the two slices is a copy of the index.
type Index[V any] struct {
	entries []entry[V]
	buckets []ID // a power of two
	unused  ID   // the first of a chain through nextInBucket
	used    int  // entries that are not unused
	filled  int  // entries that have a value
}

// ID is the place of an entry in its index.
type ID int32

const (
	// None is the root of the tree and both ends of the ring by age, so it is no entry of a key.
	None ID = 0
	// removed is the parent of an unused entry.
	removed ID = -1
)

type entry[V any] struct {
	part  Part
	value *V  // nil if the entry only leads to others
	size  int // of its whole key

	parent, firstChild ID
	previous, next     ID // among its siblings
	older, newer       ID // among all that have a value
	nextInBucket       ID
}

// bucketsPerEntry keeps collisions rare, since each reads an entry that has long left the cache.
const bucketsPerEntry = 4

// The seeds keep a sender from choosing keys that collide. No result depends on them.
var (
	numberSeed = rand.Uint64()
	textSeed   = maphash.MakeSeed()
)

func (x *Index[V]) bucket(parent ID, part Part) *ID {
	hash := part.Number
	if len(part.Text) > 0 {
		hash = maphash.Bytes(textSeed, part.Text)
	}
	hash = fold(fold(hash^numberSeed) + uint64(parent))
	return &x.buckets[hash&uint64(len(x.buckets)-1)]
}

// fold spreads each bit of n over the result.
func fold(n uint64) uint64 {
	high, low := bits.Mul64(n, 0x9e3779b97f4a7c15)
	return high ^ low
}

// Child returns the entry that a part leads to from a parent, or None. The parent of a first part is None.
func (x *Index[V]) Child(parent ID, part Part) ID {
	if len(x.buckets) == 0 {
		return None
	}
	id := *x.bucket(parent, part)
	for id != None {
		e := &x.entries[id]
		if e.parent == parent && e.part.Number == part.Number && bytes.Equal(e.part.Text, part.Text) {
			break
		}
		id = e.nextInBucket
	}
	return id
}

// Find returns the entry of a key, or None.
func (x *Index[V]) Find(key Key) ID {
	id := None
	for _, part := range key {
		id = x.Child(id, part)
		if id == None {
			break
		}
	}
	return id
}

// Insert returns the entry of a key, and adds it if it is missing.
func (x *Index[V]) Insert(key Key) ID {
	id := None
	for i, part := range key {
		child := x.Child(id, part)
		if child == None {
			child = x.add(id, part.clone(), key[:i+1].Size())
		}
		id = child
	}
	return id
}

func (x *Index[V]) add(parent ID, part Part, size int) ID {
	if x.unused == None {
		x.grow()
	}
	id := x.unused
	x.unused = x.entries[id].nextInBucket
	x.used++

	bucket := x.bucket(parent, part)
	sibling := x.entries[parent].firstChild
	x.entries[id] = entry[V]{part: part, size: size, parent: parent, next: sibling, nextInBucket: *bucket}
	*bucket = id
	x.entries[parent].firstChild = id
	if sibling != None {
		x.entries[sibling].previous = id
	}
	return id
}

// grow makes one entry unused. All the others are in use.
func (x *Index[V]) grow() {
	if len(x.entries) == 0 {
		x.entries = make([]entry[V], 1, 8)
	}
	if bucketsPerEntry*len(x.entries) >= len(x.buckets) {
		x.buckets = make([]ID, max(2*len(x.buckets), 32))
		for id := None + 1; int(id) < len(x.entries); id++ {
			e := &x.entries[id]
			bucket := x.bucket(e.parent, e.part)
			e.nextInBucket = *bucket
			*bucket = id
		}
	}
	x.unused = ID(len(x.entries))
	x.entries = append(x.entries, entry[V]{parent: removed})
}

// Prune removes an entry that holds nothing and leads to nothing, and then its parents likewise.
func (x *Index[V]) Prune(id ID) {
	for id != None {
		e := &x.entries[id]
		parent := e.parent
		if parent == removed || e.value != nil || e.firstChild != None {
			return
		}
		x.remove(id)
		id = parent
	}
}

func (x *Index[V]) remove(id ID) {
	e := &x.entries[id]
	link := x.bucket(e.parent, e.part)
	for *link != id {
		link = &x.entries[*link].nextInBucket
	}
	*link = e.nextInBucket
	if e.previous == None {
		x.entries[e.parent].firstChild = e.next
	} else {
		x.entries[e.previous].next = e.next
	}
	if e.next != None {
		x.entries[e.next].previous = e.previous
	}
	*e = entry[V]{parent: removed, nextInBucket: x.unused}
	x.unused = id
	x.used--
}

// Oldest returns the entry that was filled longest ago, in an index that has had entries.
func (x *Index[V]) Oldest() ID { return x.entries[None].newer }

// Newest returns the entry that was filled last, in an index that has had entries.
func (x *Index[V]) Newest() ID { return x.entries[None].older }

// Older returns the entry that was filled before one, or None.
func (x *Index[V]) Older(id ID) ID { return x.entries[id].older }

// Value returns what an entry holds, which is nil if it is empty or unused.
func (x *Index[V]) Value(id ID) *V { return x.entries[id].value }

// Swap gives a filled entry another value, and keeps its age.
func (x *Index[V]) Swap(id ID, v *V) { x.entries[id].value = v }

// KeySize returns the [Key.Size] of an entry's key.
func (x *Index[V]) KeySize(id ID) int { return x.entries[id].size }

// Len returns the number of entries that have a value.
func (x *Index[V]) Len() int { return x.filled }

// End returns an ID that is past all in the index.
func (x *Index[V]) End() ID { return ID(len(x.entries)) }

// CopySize estimates the bytes that CopyTo copies.
func (x *Index[V]) CopySize() int {
	const entrySize, bucketSize = 80, 4
	return entrySize*len(x.entries) + bucketSize*len(x.buckets)
}

// Release lets go of all keys and values, and keeps the memory. The index is then only fit to be given to CopyTo.
func (x *Index[V]) Release() { clear(x.entries) }

// Empty takes an entry's value, and with it the entry's age.
func (x *Index[V]) Empty(id ID) {
	e := &x.entries[id]
	x.entries[e.older].newer = e.newer
	x.entries[e.newer].older = e.older
	e.value = nil
	x.filled--
}

// Fill gives an empty entry a value, and makes it the next newer than another.
func (x *Index[V]) Fill(id ID, v *V, older ID) {
	e := &x.entries[id]
	e.value = v
	e.older = older
	e.newer = x.entries[older].newer
	x.entries[e.newer].older = id
	x.entries[older].newer = id
	x.filled++
}

// AppendKey adds the parts of an entry's key. They stay valid when the entry is removed.
func (x *Index[V]) AppendKey(key Key, id ID) Key {
	if id == None {
		return key
	}
	e := &x.entries[id]
	return append(x.AppendKey(key, e.parent), e.part)
}

// AppendChildren adds an entry's children in the order of their keys.
func (x *Index[V]) AppendChildren(list []ID, id ID) []ID {
	first := len(list)
	for child := x.entries[id].firstChild; child != None; child = x.entries[child].next {
		list = append(list, child)
	}
	slices.SortFunc(list[first:], func(a, b ID) int { return x.entries[a].part.Compare(x.entries[b].part) })
	return list
}

// CopyTo makes c a copy of the index, in the memory that c has.
func (x *Index[V]) CopyTo(c *Index[V]) {
	clear(c.entries[min(len(x.entries), len(c.entries)):])
	entries := append(c.entries[:0], x.entries...)
	buckets := append(c.buckets[:0], x.buckets...)
	*c = Index[V]{entries, buckets, x.unused, x.used, x.filled}
}

// Shrink gives back memory once a third of the entries are unused. It renumbers them.
func (x *Index[V]) Shrink() {
	const few = 1 << 10
	if len(x.entries) <= few+x.used+x.used/2 {
		return
	}
	var small Index[V]
	var key Key
	for id := x.Oldest(); id != None; id = x.entries[id].newer {
		key = x.AppendKey(key[:0], id)
		moved := small.Insert(key)
		small.Fill(moved, x.entries[id].value, small.Newest())
	}
	*x = small
}

package codec

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// tableIndex finds entries by key. It is a tree with a level for each part of a key, so that a delete can reach
// all that lies under some first keys. One hash table leads from any entry and a part to the child.
// Links are places in entries, so a copy of the two slices is a copy of the index.
type tableIndex struct {
	entries []entry
	buckets []entryID // a power of two
	unused  entryID   // the first of a chain through nextInBucket
	used    int       // entries that are not unused
	filled  int       // entries that have a value
}

type entryID int32

const (
	// top is the root of the tree and both ends of the ring by age. As a link to anything else, it means none.
	top entryID = 0
	// removed is the parent of an unused entry.
	removed entryID = -1
)

type entry struct {
	part  keyPart
	value *Value // nil if the entry only leads to others
	size  int    // of its whole key

	parent, firstChild entryID
	previous, next     entryID // among its siblings
	older, newer       entryID // among all that have a value
	nextInBucket       entryID
}

// bucketsPerEntry keeps collisions rare, since each reads an entry that has long left the cache.
const bucketsPerEntry = 4

// The seeds keep a sender from choosing keys that collide. No result depends on them.
var (
	numberSeed = rand.Uint64()
	textSeed   = maphash.MakeSeed()
)

func (x *tableIndex) bucket(parent entryID, part keyPart) *entryID {
	hash := part.number
	if len(part.text) > 0 {
		hash = maphash.Bytes(textSeed, part.text)
	}
	hash = fold(fold(hash^numberSeed) + uint64(parent))
	return &x.buckets[hash&uint64(len(x.buckets)-1)]
}

// fold spreads each bit of n over the result.
func fold(n uint64) uint64 {
	high, low := bits.Mul64(n, 0x9e3779b97f4a7c15)
	return high ^ low
}

// child returns top if there is none.
func (x *tableIndex) child(parent entryID, part keyPart) entryID {
	if len(x.buckets) == 0 {
		return top
	}
	id := *x.bucket(parent, part)
	for id != top {
		e := &x.entries[id]
		if e.parent == parent && e.part.number == part.number && bytes.Equal(e.part.text, part.text) {
			break
		}
		id = e.nextInBucket
	}
	return id
}

// find returns top if there is no such entry.
func (x *tableIndex) find(key tableKey) entryID {
	id := top
	for _, part := range key {
		id = x.child(id, part)
		if id == top {
			break
		}
	}
	return id
}

// reach returns the entry of a key, and adds it if it is missing.
func (x *tableIndex) reach(key tableKey) entryID {
	id := top
	for i, part := range key {
		child := x.child(id, part)
		if child == top {
			child = x.add(id, part.kept(), key[:i+1].size())
		}
		id = child
	}
	return id
}

func (x *tableIndex) add(parent entryID, part keyPart, size int) entryID {
	if x.unused == top {
		x.grow()
	}
	id := x.unused
	x.unused = x.entries[id].nextInBucket
	x.used++

	bucket, sibling := x.bucket(parent, part), x.entries[parent].firstChild
	x.entries[id] = entry{part: part, size: size, parent: parent, next: sibling, nextInBucket: *bucket}
	*bucket = id
	x.entries[parent].firstChild = id
	if sibling != top {
		x.entries[sibling].previous = id
	}
	return id
}

// grow makes one entry unused. All the others are in use.
func (x *tableIndex) grow() {
	if len(x.entries) == 0 {
		x.entries = make([]entry, 1, 8)
	}
	if bucketsPerEntry*len(x.entries) >= len(x.buckets) {
		x.buckets = make([]entryID, max(2*len(x.buckets), 32))
		for id := top + 1; int(id) < len(x.entries); id++ {
			e := &x.entries[id]
			bucket := x.bucket(e.parent, e.part)
			e.nextInBucket = *bucket
			*bucket = id
		}
	}
	x.unused = entryID(len(x.entries))
	x.entries = append(x.entries, entry{parent: removed})
}

// prune removes an entry that holds nothing and leads to nothing, and then its parents likewise.
func (x *tableIndex) prune(id entryID) {
	for id != top {
		e := &x.entries[id]
		parent := e.parent
		if parent == removed || e.value != nil || e.firstChild != top {
			return
		}
		x.remove(id)
		id = parent
	}
}

func (x *tableIndex) remove(id entryID) {
	e := &x.entries[id]
	link := x.bucket(e.parent, e.part)
	for *link != id {
		link = &x.entries[*link].nextInBucket
	}
	*link = e.nextInBucket
	if e.previous == top {
		x.entries[e.parent].firstChild = e.next
	} else {
		x.entries[e.previous].next = e.next
	}
	if e.next != top {
		x.entries[e.next].previous = e.previous
	}
	*e = entry{parent: removed, nextInBucket: x.unused}
	x.unused = id
	x.used--
}

func (x *tableIndex) oldest() entryID { return x.entries[top].newer }
func (x *tableIndex) newest() entryID { return x.entries[top].older }

// empty takes an entry's value, and with it the entry's age.
func (x *tableIndex) empty(id entryID) {
	e := &x.entries[id]
	x.entries[e.older].newer = e.newer
	x.entries[e.newer].older = e.older
	e.value = nil
	x.filled--
}

// fill gives an empty entry a value, and makes it the next newer than another.
func (x *tableIndex) fill(id entryID, v *Value, older entryID) {
	e := &x.entries[id]
	e.value = v
	e.older = older
	e.newer = x.entries[older].newer
	x.entries[e.newer].older = id
	x.entries[older].newer = id
	x.filled++
}

// appendKey adds the parts of an entry's key. They stay valid when the entry is removed.
func (x *tableIndex) appendKey(key tableKey, id entryID) tableKey {
	if id == top {
		return key
	}
	e := &x.entries[id]
	return append(x.appendKey(key, e.parent), e.part)
}

// appendChildren adds an entry's children in the order of their keys.
func (x *tableIndex) appendChildren(list []entryID, id entryID) []entryID {
	first := len(list)
	for child := x.entries[id].firstChild; child != top; child = x.entries[child].next {
		list = append(list, child)
	}
	slices.SortFunc(list[first:], func(a, b entryID) int { return x.entries[a].part.compare(x.entries[b].part) })
	return list
}

func (x *tableIndex) copyTo(c *tableIndex) {
	clear(c.entries[min(len(x.entries), len(c.entries)):])
	*c = tableIndex{append(c.entries[:0], x.entries...), append(c.buckets[:0], x.buckets...), x.unused, x.used, x.filled}
}

// shrink gives back memory once a third of the entries are unused. It renumbers them.
func (x *tableIndex) shrink() {
	const few = 1 << 10
	if len(x.entries) <= few+x.used+x.used/2 {
		return
	}
	var small tableIndex
	var key tableKey
	for id := x.oldest(); id != top; id = x.entries[id].newer {
		key = x.appendKey(key[:0], id)
		moved := small.reach(key)
		small.fill(moved, x.entries[id].value, small.newest())
	}
	*x = small
}

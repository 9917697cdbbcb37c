package replicate

import (
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/pktool/pktool/internal/base/plural"
	"github.com/pktool/pktool/schema/bitio"
)

// List is the form of a list whose change is an edit script that matches item i with the baseline's item i.
type List[T any] struct {
	Item Codec[T]
	// LeastItemBits, if it is set, lets a reader refuse a false count of added items at once.
	LeastItemBits int
	// Holds, if it is set, says which lengths the list may have.
	Holds func(length int) bool
}

func (l List[T]) holds(length int) bool { return l.Holds == nil || l.Holds(length) }

func (l List[T]) mayWrite(w *Writer, length int) bool {
	if !l.holds(length) {
		w.Reject("has %d items, which the list cannot hold", length)
	}
	return w.Failure() == nil
}

func (l List[T]) checkRead(r *Reader, at, length int) {
	if !l.holds(length) {
		r.Fail(bitio.Range, at, plural.Sprintf("has %d items, which the list cannot hold", length))
	}
}

// Codec returns the codec of the schema type [varint]T. It has Duplicate if the item's codec does.
func (l List[T]) Codec() Codec[[]T] {
	c := Codec[[]T]{
		Write: func(v *[]T, w *Writer) {
			l.mayWrite(w, len(*v))
			w.Varint(uint64(len(*v)))
			writeItems(w, *v, l.Item.Write)
		},
		Read: func(v *[]T, r *Reader) {
			at := r.Pos()
			readItems(r, v, 0, r.Varint(), l.Item.Read)
			l.checkRead(r, at, len(*v))
		},
		Equal: func(a, b *[]T) bool {
			same := len(*a) == len(*b)
			for i := 0; same && i < len(*a); i++ {
				same = l.Item.Same(&(*a)[i], &(*b)[i])
			}
			return same
		},
		WriteChange: l.WriteChange,
		ReadChange:  l.ReadChange,
	}
	if l.Item.Duplicate != nil {
		c.Duplicate = func(dst, src *[]T) {
			*dst = Resize(*dst, len(*src))
			for i := range *src {
				l.Item.Duplicate(&(*dst)[i], &(*src)[i])
			}
		}
	}
	return c
}

// WriteChange writes the edit script that turns the baseline into v.
func (l List[T]) WriteChange(v *[]T, w *Writer, baseline *[]T) {
	items, shared := *v, min(len(*v), len(*baseline))
	l.writeEdits(w, items, *baseline, func(old int) int {
		if old < shared {
			return old
		}
		return -1
	})
	w.Gamma(uint32(len(items) - shared))
	for i := shared; i < len(items) && w.Failure() == nil; i++ {
		l.Item.Write(&items[i], w)
		w.Failed("[]", i)
	}
}

// writeEdits walks the baseline. successor gives the index in items of a baseline's item, or -1 if it was removed.
func (l List[T]) writeEdits(w *Writer, items, baseline []T, successor func(old int) int) {
	if !l.mayWrite(w, len(items)) || !w.Items(len(items)) {
		return
	}
	kept := uint32(0)
	for old := range baseline {
		i := successor(old)
		if i >= 0 && l.Item.Same(&items[i], &baseline[old]) {
			kept++
			continue
		}
		w.Gamma(kept)
		kept = 0
		w.Bool(i < 0)
		if i >= 0 {
			l.Item.writeChange(&items[i], w, &baseline[old])
			if w.Failed("[]", i) {
				return
			}
		}
	}
	w.Gamma(kept)
}

// ReadChange applies an edit script to v, which holds the baseline.
func (l List[T]) ReadChange(v *[]T, r *Reader) {
	items, begin := *v, r.Pos()
	old := 0   // the next item of the baseline
	count := 0 // the items of the result so far
	// Items move by swapping, so that no two places share storage.
	keep := func() {
		if count != old {
			items[count], items[old] = items[old], items[count]
		}
		count++
		old++
	}
	for {
		at := r.Pos()
		kept := r.Gamma()
		if uint64(kept) > uint64(len(items)-old) {
			r.Fail(bitio.Range, at, plural.Sprintf("the edit keeps %d items, and the baseline has %d left", kept, len(items)-old))
		}
		if r.Failure() != nil {
			return
		}
		for range kept {
			keep()
		}
		if old == len(items) {
			break
		}
		if r.Bool() {
			old++
			continue
		}
		if r.Failure() != nil {
			return
		}
		l.Item.readChange(&items[old], r)
		if r.Failed("[]", count) {
			return
		}
		keep()
	}
	// Kept items count too, or a run of deltas could grow a list without end.
	r.Items(uint64(count), 0)
	added := uint64(r.Gamma())
	r.NeedItems(added, l.LeastItemBits)
	readItems(r, v, count, added, l.Item.Read)
	l.checkRead(r, begin, len(*v))
}

// KeyedList is the form of a list whose change is an edit script that matches items by key. It sends
// removed, changed and added items, and the order only when that has changed. A repeated key is an error.
type KeyedList[T any, K comparable] struct {
	List[T]
	Key func(*T) K
}

// Codec returns the codec of the schema type [varint]T, where T has a @key.
func (l KeyedList[T, K]) Codec() Codec[[]T] {
	c := l.List.Codec()
	c.WriteChange, c.ReadChange = l.WriteChange, l.ReadChange
	return c
}

// WriteChange writes the edit script that turns the baseline into v.
func (l KeyedList[T, K]) WriteChange(v *[]T, w *Writer, baseline *[]T) {
	defer w.release(len(w.indexes))
	items, olds := *v, *baseline
	if !l.mayWrite(w, len(items)) {
		return
	}
	index, repeated := l.index(&w.state, items)
	if repeated >= 0 {
		w.Reject("the key %v is repeated", l.Key(&items[repeated]))
		w.Failed("[]", repeated)
		return
	}
	// places[i] is where items[i] stands before reordering, counted from 1.
	places, placed := w.borrow(len(items)), int32(0)
	l.writeEdits(w, items, olds, func(old int) int {
		i := int(*l.slot(index, items, l.Key(&olds[old]))) - 1
		if i < 0 || places[i] != 0 {
			return -1
		}
		placed++
		places[i] = placed
		return i
	})
	w.Gamma(uint32(len(items)) - uint32(placed))
	for i := 0; i < len(items) && w.Failure() == nil; i++ {
		if places[i] == 0 {
			placed++
			places[i] = placed
			l.Item.Write(&items[i], w)
			w.Failed("[]", i)
		}
	}
	reordered := !slices.IsSorted(places)
	w.Bool(reordered)
	for reordered && len(places) > 0 {
		run := 1
		for run < len(places) && places[run] == places[run-1]+1 {
			run++
		}
		w.Gamma(uint32(places[0] - 1))
		w.Gamma(uint32(run - 1))
		places = places[run:]
	}
}

// ReadChange applies an edit script to v, which holds the baseline.
func (l KeyedList[T, K]) ReadChange(v *[]T, r *Reader) {
	defer r.release(len(r.indexes))
	l.List.ReadChange(v, r)
	if r.Failure() != nil {
		return
	}
	_, repeated := l.index(&r.state, *v)
	if repeated >= 0 {
		r.Reject("the key %v is repeated", l.Key(&(*v)[repeated]))
		r.Failed("[]", repeated)
	}
	if r.Bool() {
		reorder(r, *v)
	}
}

func reorder[T any](r *Reader, items []T) {
	// targets[i] is where items[i] goes, counted from 1.
	targets := r.borrow(len(items))
	for placed := int32(0); int(placed) < len(items); {
		at := r.Pos()
		first := uint64(r.Gamma())
		end := first + uint64(r.Gamma()) + 1
		if end > uint64(len(items)) || slices.Max(targets[first:end]) != 0 {
			r.Fail(bitio.Range, at, "the new order names an item twice, or one that is not there")
		}
		if r.Failure() != nil {
			return
		}
		for i := first; i < end; i++ {
			placed++
			targets[i] = placed
		}
	}
	for i := range items {
		for to := int(targets[i]) - 1; to != i; to = int(targets[i]) - 1 {
			items[i], items[to] = items[to], items[i]
			targets[i], targets[to] = targets[to], targets[i]
		}
	}
}

var keySeed = maphash.MakeSeed()

// index returns a hash table of the items' indexes, counted from 1, and the first item whose key is repeated, or -1.
// It is open addressing in borrowed space, because a map of a generic key could not be kept for reuse.
func (l KeyedList[T, K]) index(s *state, items []T) (index []int32, repeated int) {
	index = s.borrow(2 << bits.Len(uint(len(items))))
	for i := range items {
		slot := l.slot(index, items, l.Key(&items[i]))
		if *slot != 0 {
			return nil, i
		}
		*slot = int32(i + 1)
	}
	return index, -1
}

func (l KeyedList[T, K]) slot(index []int32, items []T, key K) *int32 {
	for at := maphash.Comparable(keySeed, key); ; at++ {
		slot := &index[at&uint64(len(index)-1)]
		if *slot == 0 || l.Key(&items[*slot-1]) == key {
			return slot
		}
	}
}

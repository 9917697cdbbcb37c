package unity

import (
	"fmt"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// mask marks the items that a sparse delta sends. It ends at its last byte that is not zero.
type mask struct {
	bytes  []byte
	marked int // counted only while writing
}

func (m *mask) has(i int) bool { return i/8 < len(m.bytes) && m.bytes[i/8]>>(i%8)&1 != 0 }

func (m *mask) mark(i int) {
	m.bytes = append(m.bytes, make([]byte, i/8+1-len(m.bytes))...)
	m.bytes[i/8] |= 1 << (i % 8)
	m.marked++
}

// saves reports whether sending the marked items of a size takes no more bytes than sending all.
func (m *mask) saves(length, itemSize int) bool {
	return 4+len(m.bytes)+itemSize*m.marked <= itemSize*length
}

func (m *mask) write(w *codec.NativeWriter, length int) {
	w.Bits(partFull, 0, 8)
	w.Part(partLength, w.Int(types.Signed(int64(length))))
	w.Part(partMask, w.Text(m.bytes))
}

// readMask reads the new length and the mask, which must cover every item past the old length.
func readMask(r *codec.NativeReader, oldLength int) (length int, m mask) {
	length = int(r.Part(partLength).Int().Int64())
	m.bytes = r.Part(partMask).Bytes()
	if length < 0 {
		r.Reject(bitio.Range, fmt.Sprintf("the length %d is negative", length))
	}
	for i := oldLength; i < length && !r.Failed(); i++ {
		if !m.has(i) {
			r.Reject(bitio.State, fmt.Sprintf("the delta keeps item %d, but the baseline has only %d", i, oldLength))
		}
	}
	if r.Failed() {
		return 0, mask{}
	}
	return length, m
}

func lengthOf(collection codec.Node) int {
	if collection.Null() {
		return 0
	}
	return collection.Len()
}

// sparseItemType returns the form that an item has in a sparse delta: a List's T, or a NativeArray's D.
func sparseItemType(t *types.Type) *types.Type { return t.TypeArgs[len(t.TypeArgs)-1] }

func readSparseList(r *codec.NativeReader, t *types.Type, old codec.Node) {
	length, sent := readMask(r, lengthOf(old))
	r.Open(t)
	was := old.First()
	for i := 0; i < length && !r.Failed(); i++ {
		r.Child(itemOf(t), func() {
			switch {
			case !sent.has(i):
				r.Copy(was)
			case was.Exists():
				readDelta(r, sparseItemType(t), func() codec.Node { return was })
			default:
				r.Decode(sparseItemType(t))
			}
		})
		was = old.After(was)
	}
}

// writeSparseList reports whether Unity would choose the sparse form, and writes it if so.
func writeSparseList(w *codec.NativeWriter, t *types.Type, value, old codec.Node) bool {
	var sent mask
	eachWithOld(value, old, func(i int, item, was codec.Node) {
		if !was.Exists() || !item.Equal(was) {
			sent.mark(i)
		}
	})
	sparse := float64(sent.marked) < float64(value.Len())*0.9
	if formOf(t) == nativeArray {
		sparse = sent.saves(value.Len(), int(t.TypeArgs[0].MinBits/8))
	}
	if !sparse || !w.Spend(value.Descendants()) {
		return false
	}
	sent.write(w, value.Len())
	eachWithOld(value, old, func(i int, item, was codec.Node) {
		w.Child(itemOf(t), func() {
			switch {
			case !sent.has(i):
			case was.Exists():
				writeDelta(w, sparseItemType(t), item, was)
			default:
				w.Encode(sparseItemType(t), item)
			}
		})
	})
	return true
}

// eachWithOld visits each item of a list with the old list's item at that index, which may not exist.
func eachWithOld(list, old codec.Node, visit func(i int, item, was codec.Node)) {
	item, was := list.First(), old.First()
	for i := 0; item.Exists(); i++ {
		visit(i, item, was)
		item, was = list.After(item), old.After(was)
	}
}

func readSparseString(r *codec.NativeReader, t *types.Type, old codec.Node) {
	length, sent := readMask(r, old.Len())
	text := make([]byte, length)
	copy(text, old.Bytes())
	for i := range text {
		if sent.has(i) {
			text[i] = byte(r.Bits(partByte, 8))
		}
	}
	r.SetText(t, text)
}

func writeSparseString(w *codec.NativeWriter, text, old []byte) bool {
	var sent mask
	for i, b := range text {
		if i >= len(old) || b != old[i] {
			sent.mark(i)
		}
	}
	if !sent.saves(len(text), 1) {
		return false
	}
	sent.write(w, len(text))
	for i, b := range text {
		if sent.has(i) {
			w.Bits(partByte, uint64(b), 8)
		}
	}
	return true
}

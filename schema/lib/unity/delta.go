package unity

import (
	"fmt"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// The parts of a delta.
const (
	partFull = iota
	partLength
	partMask
	partByte
	partCount
	partAdded
	partRemoved
	partChanged
	partOperation
	partIndex
	partItem
)

var deltaNative = codec.Native{
	Name: "unity.Delta", Traits: types.UsesBaseline | types.HasDelta,
	Parts: []codec.Part{
		partFull:      {Name: "full"},
		partLength:    {Name: "length", Type: "PackedI32"},
		partMask:      {Name: "mask", Type: "bytes(i32)"},
		partByte:      {Name: "byte"},
		partCount:     {Name: "count"},
		partAdded:     {Name: "added"},
		partRemoved:   {Name: "removed"},
		partChanged:   {Name: "changed"},
		partOperation: {Name: "operation", Type: "ListOperation"},
		partIndex:     {Name: "index", Type: "PackedI32"},
		partItem:      {Name: "item"},
	},
	Decode: func(r *codec.NativeReader) {
		t := r.Type().TypeArgs[0]
		readDelta(r, t, func() codec.Node { return r.Baseline(t) })
	},
	Encode: func(w *codec.NativeWriter, value codec.Node) {
		t, old := w.Type().TypeArgs[0], codec.Node{}
		if formOf(t) != whole && w.HasBaseline() {
			old, value = w.Baseline(t), w.Canonical(t, value)
		}
		writeDelta(w, t, value, old)
	},
}

// form is the way in which a type sends a change.
type form uint8

const (
	whole form = iota
	list
	nativeArray
	fixedString
	hashSet
	dictionary
	networkList
)

var forms = map[string]form{
	"unity.List":        list,
	"unity.NativeArray": nativeArray,
	"unity.HashSet":     hashSet,
	"unity.Dictionary":  dictionary,
	"unity.NetworkList": networkList,
}

func formOf(t *types.Type) form {
	if t.Kind == types.String && t.Name == "string(u32)" {
		return fixedString
	}
	return forms[t.Declaration]
}

// readDelta reads a change to a value of type t. It asks for the old value only if the change needs it.
func readDelta(r *codec.NativeReader, t *types.Type, baseline func() codec.Node) {
	form := formOf(t)
	switch form {
	case whole:
		r.Decode(t)
		return
	case networkList:
		readOperations(r, t, baseline)
		return
	}
	full := r.Bits(partFull, 8)
	switch {
	case r.Failed():
	case full == 1:
		r.Decode(t)
	case full != 0:
		r.Reject(bitio.Range, fmt.Sprintf("a delta starts with 0 or 1, not %d", full))
	case form == fixedString:
		readSparseString(r, t, baseline())
	case form == hashSet || form == dictionary:
		readSparseMembers(r, t, baseline())
	default:
		readSparseList(r, t, baseline())
	}
}

// writeDelta writes the change from old, which may not exist, to value.
func writeDelta(w *codec.NativeWriter, t *types.Type, value, old codec.Node) {
	form, written := formOf(t), false
	switch {
	case w.Failed():
		return
	case form == whole:
		w.Encode(t, value)
		return
	case form == networkList:
		writeOperations(w, t, value, old)
		return
	case !old.Exists() || old.Null() || value.Null():
	case form == fixedString:
		written = writeSparseString(w, value.Bytes(), old.Bytes())
	case form == hashSet || form == dictionary:
		written = writeSparseMembers(w, t, value, old)
	default:
		written = writeSparseList(w, t, value, old)
	}
	if !written {
		w.Bits(partFull, 1, 8)
		w.Encode(t, value)
	}
}

// itemOf returns the field of a collection's items.
func itemOf(t *types.Type) *types.Field { return t.Shape.Fields[0] }

// setItems makes the current value a collection of copies.
func setItems(r *codec.NativeReader, t *types.Type, items []codec.Node) {
	r.Open(t)
	for _, item := range items {
		r.Child(itemOf(t), func() { r.Copy(item) })
	}
}

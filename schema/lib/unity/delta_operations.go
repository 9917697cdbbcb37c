package unity

import (
	"fmt"
	"math"
	"slices"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// The operations on a NetworkList, as in the enum ListOperation.
const (
	opAppend = iota
	opInsert
	opRemove
	opRemoveAt
	opSet
	opClear
	opFull
)

type operation struct {
	code, index int
	item        codec.Node
}

func hasIndex(code int) bool { return code == opInsert || code == opRemoveAt || code == opSet }

// operand returns the type of what an operation on a NetworkList of type t sends after its index, or nil.
func operand(t *types.Type, code int) *types.Type {
	switch code {
	case opRemoveAt, opClear:
		return nil
	case opFull:
		return t
	}
	return itemOf(t).Type
}

func readOperations(r *codec.NativeReader, t *types.Type, baseline func() codec.Node) {
	var log []operation
	for left := r.Bits(partCount, 16); left > 0 && !r.Failed(); left-- {
		op := operation{code: int(r.Part(partOperation).Int().Int64())}
		if hasIndex(op.code) {
			op.index = int(r.Part(partIndex).Int().Int64())
		}
		sent := operand(t, op.code)
		if sent != nil {
			op.item = r.PartOf(partItem, sent)
		}
		log = append(log, op)
	}
	var items []codec.Node
	if !r.Failed() && (len(log) == 0 || log[0].code < opClear) {
		items = slices.Collect(baseline().Items())
	}
	for _, op := range log {
		if !r.Failed() {
			items = op.apply(r, items)
		}
	}
	if len(items) > math.MaxUint16 {
		r.Reject(bitio.Range, fmt.Sprintf("a NetworkList holds at most %d items, not %d", math.MaxUint16, len(items)))
	}
	setItems(r, t, items)
}

func (op operation) apply(r *codec.NativeReader, items []codec.Node) []codec.Node {
	switch {
	case op.index < 0:
		r.Reject(bitio.Range, fmt.Sprintf("the index %d is negative", op.index))
		return nil
	case op.index >= len(items) && (op.code == opRemoveAt || op.code == opSet):
		r.Reject(bitio.State, fmt.Sprintf("the delta changes item %d, but the list has only %d", op.index, len(items)))
		return nil
	}
	switch op.code {
	case opAppend:
		return append(items, op.item)
	case opInsert:
		r.Spend(len(items) / 16)
		return slices.Insert(items, min(op.index, len(items)), op.item)
	case opRemove:
		r.Spend(len(items) * (1 + op.item.Descendants()) / 2)
		at := slices.IndexFunc(items, op.item.Equal)
		if at >= 0 {
			return slices.Delete(items, at, at+1)
		}
		return items
	case opRemoveAt:
		r.Spend(len(items) / 16)
		return slices.Delete(items, op.index, op.index+1)
	case opSet:
		items[op.index] = op.item
		return items
	}
	return slices.Collect(op.item.Items())
}

// writeOperations writes a short log that turns old into value. The log that a game would send depends on the calls that it made.
func writeOperations(w *codec.NativeWriter, t *types.Type, value, old codec.Node) {
	log := []operation{{code: opFull, item: value}}
	if value.Len() == 0 {
		log = []operation{{code: opClear}}
	} else if old.Exists() {
		edits := editsBetween(slices.Collect(old.Items()), slices.Collect(value.Items()))
		if len(edits) <= value.Len() {
			log = edits
		}
	}
	w.Bits(partCount, uint64(len(log)), 16)
	for _, op := range log {
		w.Part(partOperation, w.Int(types.Signed(int64(op.code))))
		if hasIndex(op.code) {
			w.Part(partIndex, w.Int(types.Signed(int64(op.index))))
		}
		sent := operand(t, op.code)
		if sent != nil {
			w.PartOf(partItem, sent, op.item)
		}
	}
}

// editsBetween keeps what two lists share at their ends, and sets, adds or removes the items between.
func editsBetween(old, items []codec.Node) (log []operation) {
	start, atEnd := 0, true
	for start < min(len(old), len(items)) && old[start].Equal(items[start]) {
		start++
	}
	for start < min(len(old), len(items)) && old[len(old)-1].Equal(items[len(items)-1]) {
		old, items = old[:len(old)-1], items[:len(items)-1]
		atEnd = false
	}
	for i := start; i < max(len(old), len(items)); i++ {
		switch {
		case i >= len(items):
			log = append(log, operation{code: opRemoveAt, index: len(items)})
		case i >= len(old) && atEnd:
			log = append(log, operation{code: opAppend, item: items[i]})
		case i >= len(old):
			log = append(log, operation{opInsert, i, items[i]})
		case !old[i].Equal(items[i]):
			log = append(log, operation{opSet, i, items[i]})
		}
	}
	return log
}

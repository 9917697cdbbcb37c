package codec

import (
	"iter"

	"github.com/pktool/pktool/schema/codec/internal/rowtree"
	"github.com/pktool/pktool/schema/codec/internal/tableindex"
	"github.com/pktool/pktool/schema/types"
)

// In a table that is copied, all the entries under some first keys are one entry of [Tables]: a Value
// that holds only a tree of rows. They are copied, evicted and made unknown together.
// A decoded message may hold on to a tree, so the memory of a row's value is never reused.

func groupOf(rows *rowtree.Tree[Value]) *Value { return &Value{groups: []*rowtree.Tree[Value]{rows}} }

// rowSize estimates the bytes of a row's key and value.
func rowSize(key string, v *Value) int { return sizeOf(tableindex.KeySize+len(key), v) }

// rows returns the tree of a group, which is empty for any other entry.
func (v *Value) rows() *rowtree.Tree[Value] {
	if v == nil || len(v.groups) == 0 {
		return nil
	}
	return v.groups[0]
}

// Entries yields the table's entries that the node of a `store $world` stands for, in the order of their keys.
func (n Node) Entries() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		place := n.raw().bits
		if n.Field().World && place > 0 && place <= uint64(len(n.v.groups)) {
			n.v.groups[place-1].Each("", func(_ string, v *Value) bool { return yield(v.Root()) })
		}
	}
}

// splitKey divides a key into that of an entry of [Tables] and, in a table that is copied, that of a row in it.
// The row's is appended to room.
func splitKey(table *types.Table, key tableindex.Key, room []byte) (entry tableindex.Key, row []byte) {
	first := tableindex.ScopeParts + table.FirstKeys
	if !table.Copied || len(key) <= first {
		return key, nil
	}
	for _, part := range key[first:] {
		room = part.AppendTo(room)
	}
	return key[:first], room
}

// usualRowKey is the bytes of a row's key that need no allocation.
const usualRowKey = 32

// getIn is get for a key of any table.
func (t *Tables) getIn(table *types.Table, key tableindex.Key) (*Value, absence) {
	entry, row := splitKey(table, key, make([]byte, 0, usualRowKey))
	value, why := t.get(entry)
	if row == nil || value == nil {
		return value, why
	}
	value = value.rows().Get(string(row))
	if value == unknown {
		return nil, changeFailed
	}
	return value, neverStored
}

// putIn is put for a key of any table.
func (t *Tables) putIn(table *types.Table, key tableindex.Key, v *Value) {
	entry, row := splitKey(table, key, make([]byte, 0, usualRowKey))
	if row != nil {
		t.putRow(entry, string(row), v)
	} else {
		t.put(entry, v)
	}
}

// putRow changes one row of a group. A group that is lost stays so.
func (t *Tables) putRow(entry tableindex.Key, row string, v *Value) {
	group, why := t.get(entry)
	if why == neverStored {
		rows := group.rows().With(rowtree.Row[Value]{Key: row, Value: v, Unknown: v == unknown})
		t.put(entry, groupOf(rows))
		t.journal[len(t.journal)-1].row = row
	}
}

// replaceIn is replace for a key of any table. With a nil value it is remove.
func (t *Tables) replaceIn(table *types.Table, key tableindex.Key, v *Value) {
	entry, prefix := splitKey(table, key, make([]byte, 0, usualRowKey))
	switch {
	case prefix != nil:
		group, _ := t.get(entry)
		group.rows().Each(string(prefix), func(row string, _ *Value) bool {
			t.putRow(entry, row, v)
			return true
		})
	case v == nil:
		t.remove(entry)
	default:
		t.replace(entry, v)
	}
}

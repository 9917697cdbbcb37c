package codec

import (
	"iter"
	"maps"

	"github.com/pktool/pktool/schema/types"
)

// In a table that is copied, all the entries under some first keys are one entry of [Tables]: a Value
// that holds only a tree of rows. They are copied, evicted and made unknown together.
// A decoded message may hold on to a tree, so the memory of a row's value is never reused.

func groupOf(rows *row) *Value { return &Value{groups: []*row{rows}} }

// rows returns the tree of a group, which is empty for any other entry.
func (v *Value) rows() *row {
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
			n.v.groups[place-1].each("", func(r *row) bool { return yield(r.value.Root()) })
		}
	}
}

// splitKey divides a key into that of an entry of [Tables] and, in a table that is copied, that of a row in it.
// The row's is appended to room.
func splitKey(table *types.Table, key tableKey, room []byte) (entry tableKey, row []byte) {
	first := scopeParts + table.FirstKeys
	if !table.Copied || len(key) <= first {
		return key, nil
	}
	for _, part := range key[first:] {
		room = part.appendTo(room)
	}
	return key[:first], room
}

// usualRowKey is the bytes of a row's key that need no allocation.
const usualRowKey = 32

// getIn is get for a key of any table.
func (t *Tables) getIn(table *types.Table, key tableKey) (*Value, fate) {
	entry, row := splitKey(table, key, make([]byte, 0, usualRowKey))
	value, fate := t.get(entry)
	if row == nil || value == nil {
		return value, fate
	}
	value = value.rows().get(string(row))
	if value == unknown {
		return nil, failed
	}
	return value, neverStored
}

// putIn is put for a key of any table.
func (t *Tables) putIn(table *types.Table, key tableKey, v *Value) {
	entry, row := splitKey(table, key, make([]byte, 0, usualRowKey))
	if row != nil {
		t.putRow(entry, string(row), v)
	} else {
		t.put(entry, v)
	}
}

// putRow changes one row of a group. A group that is lost stays so.
func (t *Tables) putRow(entry tableKey, row string, v *Value) {
	group, fate := t.get(entry)
	if fate == neverStored {
		t.put(entry, groupOf(group.rows().with(row, v)))
		t.journal[len(t.journal)-1].row = row
	}
}

// replaceIn is replace for a key of any table. With a nil value it is remove.
func (t *Tables) replaceIn(table *types.Table, key tableKey, v *Value) {
	entry, prefix := splitKey(table, key, make([]byte, 0, usualRowKey))
	switch {
	case prefix != nil:
		group, _ := t.get(entry)
		group.rows().each(string(prefix), func(r *row) bool {
			t.putRow(entry, r.key, v)
			return true
		})
	case v == nil:
		t.remove(entry)
	default:
		t.replace(entry, v)
	}
}

// rowSize estimates what a row costs beside its key and its value, with its counts.
const rowSize = 160

// sharing counts the uses of each row and value, so that what groups share is charged once.
type sharing struct {
	rows   map[*row]int32
	values map[*Value]int32
}

func (s *sharing) clone() sharing { return sharing{maps.Clone(s.rows), maps.Clone(s.values)} }

// retain notes a use of a tree, and returns the bytes that are newly in use.
func (s *sharing) retain(r *row) (size int) {
	if r == nil {
		return 0
	}
	if s.rows == nil {
		s.rows, s.values = map[*row]int32{}, map[*Value]int32{}
	}
	s.rows[r]++
	if s.rows[r] > 1 {
		return 0
	}
	s.values[r.value]++
	if s.values[r.value] == 1 {
		size = sizeOf(keySize+len(r.key), r.value)
	}
	return size + rowSize + s.retain(r.left) + s.retain(r.right)
}

// release undoes retain.
func (s *sharing) release(r *row) (size int) {
	if r == nil {
		return 0
	}
	s.rows[r]--
	if s.rows[r] > 0 {
		return 0
	}
	delete(s.rows, r)
	s.values[r.value]--
	if s.values[r.value] == 0 {
		delete(s.values, r.value)
		size = sizeOf(keySize+len(r.key), r.value)
	}
	return size + rowSize + s.release(r.left) + s.release(r.right)
}

package unity

import (
	"fmt"
	"slices"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// members are the items of a HashSet or the pairs of a Dictionary, in the order in which their keys first came.
type members struct {
	paired bool
	items  []codec.Node   // a removed one does not exist
	places map[string]int // by the JSON of the key
}

func membersOf(t *types.Type, collection codec.Node) *members {
	m := &members{paired: formOf(t) == dictionary, places: map[string]int{}}
	for item := range collection.Items() {
		m.put(item)
	}
	return m
}

func (m *members) key(item codec.Node) codec.Node {
	if m.paired {
		return item.Child("key")
	}
	return item
}

func (m *members) put(item codec.Node) {
	key := m.key(item).String()
	if place, found := m.places[key]; found {
		m.items[place] = item
		return
	}
	m.places[key] = len(m.items)
	m.items = append(m.items, item)
}

func (m *members) remove(key codec.Node) {
	if place, found := m.places[key.String()]; found {
		m.items[place] = codec.Node{}
	}
}

// find returns the member that has the key of item, if there is one.
func (m *members) find(item codec.Node) codec.Node {
	if place, found := m.places[m.key(item).String()]; found {
		return m.items[place]
	}
	return codec.Node{}
}

func readSparseMembers(r *codec.NativeReader, t *types.Type, old codec.Node) {
	if !r.Spend(4 * old.Descendants()) {
		return
	}
	each := func(part int, partType *types.Type, apply func(codec.Node)) {
		count := int32(r.Bits(partCount, 32))
		if count < 0 {
			r.Reject(bitio.Range, fmt.Sprintf("the count %d is negative", count))
		}
		for ; count > 0 && !r.Failed(); count-- {
			apply(r.PartOf(part, partType))
		}
	}
	m := membersOf(t, old)
	each(partAdded, itemOf(t).Type, m.put)
	each(partRemoved, t.TypeArgs[0], m.remove)
	if m.paired {
		each(partChanged, itemOf(t).Type, m.put)
	}
	setItems(r, t, slices.DeleteFunc(m.items, func(item codec.Node) bool { return !item.Exists() }))
}

// writeSparseMembers reports whether Unity would choose the sparse form, and writes it if so.
func writeSparseMembers(w *codec.NativeWriter, t *types.Type, value, old codec.Node) bool {
	if !w.Spend(4 * (value.Descendants() + old.Descendants())) {
		return false
	}
	before, after := membersOf(t, old), membersOf(t, value)
	var added, removed, changed []codec.Node
	for _, item := range after.items {
		was := before.find(item)
		if !was.Exists() {
			added = append(added, item)
		} else if !was.Equal(item) {
			changed = append(changed, item)
		}
	}
	for _, was := range before.items {
		if !after.find(was).Exists() {
			removed = append(removed, before.key(was))
		}
	}
	// Only the full form can repeat a key.
	if len(added)+len(removed)+len(changed) >= value.Len() || len(after.items) < value.Len() {
		return false
	}
	each := func(part int, partType *types.Type, items []codec.Node) {
		w.Bits(partCount, uint64(len(items)), 32)
		for _, item := range items {
			w.PartOf(part, partType, item)
		}
	}
	w.Bits(partFull, 0, 8)
	each(partAdded, itemOf(t).Type, added)
	each(partRemoved, t.TypeArgs[0], removed)
	if after.paired {
		each(partChanged, itemOf(t).Type, changed)
	}
	return true
}

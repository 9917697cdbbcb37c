package codec

import (
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// itemKey is the value of a @key field.
type itemKey struct {
	bits uint64
	text string
}

func keyOf(n Node) itemKey {
	if inArena(n.Type().Kind) {
		return itemKey{text: string(n.Bytes())}
	}
	return itemKey{bits: n.raw().bits}
}

// shortList is the most items that are scanned for a key, rather than indexed.
const shortList = 16

// indexKeys returns the node of each key in a list. The first item with a key has it.
func indexKeys(list Node, key string) map[itemKey]int32 {
	index := list.v.keyed[list.i]
	if index != nil {
		return index
	}
	index = make(map[itemKey]int32, list.Len())
	for item := range list.Items() {
		k := keyOf(item.Child(key))
		if index[k] == 0 {
			index[k] = item.i
		}
	}
	if list.v.keyed == nil {
		list.v.keyed = map[int32]map[itemKey]int32{}
	}
	list.v.keyed[list.i] = index
	return index
}

func isReadByKey(t *types.Type) bool {
	key := wire.KeyOf(t)
	return key != nil && key.Read
}

// indexLists indexes ahead the lists of an entry that the schema may read by key, since snapshots share it.
func (v *Value) indexLists() {
	for i := range v.nodes {
		list := v.At(i)
		if list.Len() > shortList && isReadByKey(list.Type()) {
			indexKeys(list, wire.KeyOf(list.Type()).Name)
		}
	}
}

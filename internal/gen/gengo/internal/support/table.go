//nolint:unused // generated code does
package support

import (
	"maps"

	"github.com/pktool/pktool/schema/replicate"
)

// searchedTable is a table whose entries are also deleted by their first keys, so it keeps a list of its keys.
type searchedTable[K comparable, V any] struct {
	replicate.Table[K, V]
	keys map[K]struct{}
}

func (t *searchedTable[K, V]) noteKey(key K) {
	if t.keys == nil {
		t.keys = map[K]struct{}{}
	}
	if len(t.keys) > 4*max(t.Size, replicate.DefaultTableSize) { // at most half are entries, or lost
		maps.DeleteFunc(t.keys, func(key K, _ struct{}) bool { return t.Get(key) == nil && !t.Lost(key) })
	}
	t.keys[key] = struct{}{}
}

func (t *searchedTable[K, V]) claimKey(key K) {
	t.noteKey(key)
	t.Claim(key)
}

func (t *searchedTable[K, V]) putKey(key K) *V {
	t.noteKey(key)
	return t.Put(key)
}

func (t *searchedTable[K, V]) claimWhere(matches func(K) bool) {
	for key := range t.keys {
		if matches(key) && (t.Get(key) != nil || t.Lost(key)) {
			t.Claim(key)
		}
	}
}

func (t *searchedTable[K, V]) deleteWhere(matches func(K) bool) {
	for key := range t.keys {
		if matches(key) {
			t.Delete(key)
		}
	}
}

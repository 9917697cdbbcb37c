package codec

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/types"
)

// modelEntry is an entry of a model of Tables: a list with the oldest first.
type modelEntry struct {
	key   tableKey
	stamp uint64 // the bits of its value's root; 0 if it is unknown
}

func under(prefix, key tableKey) bool {
	same := func(a, b keyPart) bool { return a.compare(b) == 0 }
	return len(key) >= len(prefix) && slices.EqualFunc(prefix, key[:len(prefix)], same)
}

func without(model []modelEntry, prefix tableKey) []modelEntry {
	return slices.DeleteFunc(slices.Clone(model), func(e modelEntry) bool { return under(prefix, e.key) })
}

// byAge lists the tables' entries in the form of the model.
func byAge(t *Tables) (list []modelEntry) {
	if t.Len() == 0 {
		return nil
	}
	for id := t.index.oldest(); id != top; id = t.index.entries[id].newer {
		v := t.index.entries[id].value
		if v != deleted {
			list = append(list, modelEntry{t.index.appendKey(nil, id), v.Root().raw().bits})
		}
	}
	return list
}

func randomKey(random *rand.Rand) tableKey {
	text := []byte([]string{"", "a", "b", "ab"}[random.IntN(4)])
	return tableKey{{}, {number: random.Uint64N(3)}, {number: random.Uint64N(12)}, {text: text}}
}

func stamped(t *Tables, stamp uint64, nodes int) *Value {
	v, pool := &Value{}, t.memory.poolFor(nodes)
	if pool != nil {
		v = pool.open(nodes)
		defer pool.close(v)
	}
	v.stored = true
	for range nodes {
		v.set(v.add(types.RootField, 0, 0), types.UintType, stamp)
	}
	return v
}

func TestTablesAgreeWithAListByAge(t *testing.T) {
	random, tables := rand.New(rand.NewPCG(1, 2)), &Tables{Limit: 48 << 10}
	var model, snapshotModel []modelEntry
	snapshot, stamp := tables.Clone(), uint64(0)
	same := func(want []modelEntry, got *Tables) {
		t.Helper()
		equal := func(a, b modelEntry) bool { return a.stamp == b.stamp && under(a.key, b.key) }
		require.True(t, slices.EqualFunc(want, byAge(got), equal), "at store %d", stamp)
	}
	step := func(model []modelEntry) []modelEntry {
		key := randomKey(random)
		if random.IntN(8) == 0 {
			key = key[:scopeParts+1+random.IntN(2)]
			tables.remove(key)
			return without(model, key)
		}
		stamp++
		tables.put(key, stamped(tables, stamp, 1+random.IntN(20)))
		return append(without(model, key), modelEntry{key, stamp})
	}
	for n := range 8000 {
		tables.begin()
		tables.makeRoom()
		require.LessOrEqual(t, tables.Size(), tables.Limit)
		gone := len(model) - len(byAge(tables))
		for _, e := range model[:gone] {
			_, fate := tables.get(e.key)
			require.True(t, fate == evicted || tables.index.entries[tables.index.find(e.key[:scopeParts+1])].value == deleted)
		}
		model = model[gone:]
		before := model
		for range random.IntN(4) {
			journal, size := len(tables.journal), tables.Size()
			after := step(step(model))
			if random.IntN(3) > 0 {
				model = after
			} else {
				tables.undo(journal)
				require.Equal(t, size, tables.Size())
			}
		}
		if random.IntN(4) == 0 {
			tables.Before(func() {
				for range 2 {
					tables.begin()
					same(step(before), tables)
					tables.undo(0)
					same(before, tables)
				}
			})
		}
		same(model, tables)
		if n > 5000 && random.IntN(50) == 0 { // the first clone ends the reuse of memory
			same(snapshotModel, snapshot)
			snapshot, snapshotModel = tables.Clone(), model
			if random.IntN(2) == 0 {
				tables, snapshot = snapshot, tables
			}
		}
	}
	for connection := range uint64(3) {
		tables.replace(tableKey{{}, {number: connection}}, nil)
	}
	tables.begin()
	for _, e := range tables.index.entries[1:] {
		require.True(t, e.parent == removed || e.value == deleted || e.firstChild != top, "an empty entry stays in the index")
	}
}

func TestTheIndexShrinksWithTheTables(t *testing.T) {
	tables := &Tables{}
	for n := range uint64(10000) {
		tables.begin()
		tables.put(tableKey{{}, {number: n % 7}, {number: n}}, stamped(tables, n, 1))
	}
	all := byAge(tables)
	tables.Limit = 1 << 20
	tables.begin()
	tables.makeRoom()
	tables.put(all[9999].key, stamped(tables, 9999, 1))
	tables.begin()
	require.Less(t, len(tables.index.entries), 2000)
	require.Equal(t, all[len(all)-tables.Len():], byAge(tables))
}

func TestEntriesThatOutliveTheirNeighboursHoldLittle(t *testing.T) {
	tables := &Tables{}
	var want []modelEntry
	for n := range uint64(20000) {
		tables.begin()
		tables.put(tableKey{{}, {}}, stamped(tables, n, 200))
		if n%10 == 0 {
			want = append(want, modelEntry{tableKey{{}, {number: 1}, {number: n}}, n})
			tables.put(want[len(want)-1].key, stamped(tables, n, 1))
		}
	}
	require.Equal(t, want, byAge(tables)[:len(want)])
	slabs := map[*slab]bool{}
	for _, e := range tables.index.entries {
		if e.value != nil {
			slabs[e.value.slab] = true
		}
	}
	require.Less(t, len(slabs), 20)
}

func TestFewKeysAreTakenForEvicted(t *testing.T) {
	const keys = 10000 // 16 bits of the filter for each
	var e evictions
	key := func(n int) tableKey { return tableKey{{}, {number: uint64(n % 10)}, {number: uint64(n / 10)}} }
	for n := range 2 * keys {
		if n/10%2 == 0 {
			e.add(key(n), 2*keys*filterShare)
		}
	}
	mistaken := 0
	for n := range 2 * keys {
		if n/10%2 == 0 {
			require.True(t, e.has(key(n)))
		} else if e.has(key(n)) {
			mistaken++
		}
	}
	require.Less(t, mistaken, keys/500)
}

package codec

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/codec/internal/tableindex"
	"github.com/pktool/pktool/schema/types"
)

// modelEntry is an entry of a model of Tables: a list with the oldest first.
type modelEntry struct {
	key   tableindex.Key
	stamp uint64 // the bits of its value's root; 0 if it is unknown
}

func under(prefix, key tableindex.Key) bool {
	same := func(a, b tableindex.Part) bool { return a.Compare(b) == 0 }
	return len(key) >= len(prefix) && slices.EqualFunc(prefix, key[:len(prefix)], same)
}

func without(model []modelEntry, prefix tableindex.Key) []modelEntry {
	return slices.DeleteFunc(slices.Clone(model), func(e modelEntry) bool { return under(prefix, e.key) })
}

// byAge lists the tables' entries in the form of the model.
func byAge(t *Tables) (list []modelEntry) {
	if t.Len() == 0 {
		return nil
	}
	for id := t.index.Newest(); id != tableindex.None; id = t.index.Older(id) {
		v := t.index.Value(id)
		if v != deleted {
			list = append(list, modelEntry{t.index.AppendKey(nil, id), v.Root().raw().bits})
		}
	}
	slices.Reverse(list)
	return list
}

func randomKey(random *rand.Rand) tableindex.Key {
	text := []byte([]string{"", "a", "b", "ab"}[random.IntN(4)])
	return tableindex.Key{{}, {Number: random.Uint64N(3)}, {Number: random.Uint64N(12)}, {Text: text}}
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
			key = key[:tableindex.ScopeParts+1+random.IntN(2)]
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
			_, why := tables.get(e.key)
			require.True(t, why == evicted || tables.index.Value(tables.index.Find(e.key[:tableindex.ScopeParts+1])) == deleted)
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
		tables.replace(tableindex.Key{{}, {Number: connection}}, nil)
	}
	tables.begin()
	requireNoEmptyLeaves(t, &tables.index, tableindex.None)
}

// requireNoEmptyLeaves requires each entry under a parent to lead to others, or to mark a deletion.
func requireNoEmptyLeaves(t *testing.T, index *tableindex.Index[Value], parent tableindex.ID) {
	t.Helper()
	for _, id := range index.AppendChildren(nil, parent) {
		isLeaf := len(index.AppendChildren(nil, id)) == 0
		require.True(t, !isLeaf || index.Value(id) == deleted, "an empty entry stays in the index")
		requireNoEmptyLeaves(t, index, id)
	}
}

func TestTheIndexShrinksWithTheTables(t *testing.T) {
	tables := &Tables{}
	for n := range uint64(10000) {
		tables.begin()
		tables.put(tableindex.Key{{}, {Number: n % 7}, {Number: n}}, stamped(tables, n, 1))
	}
	all := byAge(tables)
	tables.Limit = 1 << 20
	tables.begin()
	tables.makeRoom()
	tables.put(all[9999].key, stamped(tables, 9999, 1))
	tables.begin()
	require.Less(t, int(tables.index.End()), 2000)
	require.Equal(t, all[len(all)-tables.Len():], byAge(tables))
}

func TestEntriesThatOutliveTheirNeighboursHoldLittle(t *testing.T) {
	tables := &Tables{}
	var want []modelEntry
	for n := range uint64(20000) {
		tables.begin()
		tables.put(tableindex.Key{{}, {}}, stamped(tables, n, 200))
		if n%10 == 0 {
			want = append(want, modelEntry{tableindex.Key{{}, {Number: 1}, {Number: n}}, n})
			tables.put(want[len(want)-1].key, stamped(tables, n, 1))
		}
	}
	require.Equal(t, want, byAge(tables)[:len(want)])
	slabs := map[*slab]bool{}
	for id := range tables.index.End() {
		v := tables.index.Value(id)
		if v != nil {
			slabs[v.slab] = true
		}
	}
	require.Less(t, len(slabs), 20)
}

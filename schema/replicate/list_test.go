package replicate_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/replicate"
)

func mutate(random *rand.Rand, items []Item) []Item {
	items = slices.Clone(items)
	for range random.IntN(4) {
		i, j := random.IntN(len(items)+1), random.IntN(len(items)+1)
		id := uint16(random.IntN(40))
		choice := random.IntN(5)
		switch {
		case choice < 2 && !slices.ContainsFunc(items, func(it Item) bool { return it.ID == id }):
			items = slices.Insert(items, i, Item{ID: id})
		case max(i, j) == len(items):
		case choice == 2:
			items = slices.Delete(items, i, i+1)
		case choice == 3:
			items[i], items[j] = items[j], items[i]
		default:
			items[i].Count++
		}
	}
	return items
}

// fromBits packs a text of 0s and 1s in wire order.
func fromBits(text string) replicate.Packet {
	var w replicate.Writer
	for _, bit := range strings.ReplaceAll(text, " ", "") {
		w.Bool(bit == '1')
	}
	return w.Packet()
}

func applyDelta[T any](c replicate.Codec[T], p replicate.Packet, baseline T) (v T, err error) {
	c.Duplicate(&v, &baseline)
	r := replicate.NewReader(p)
	c.ReadDelta(&v, r)
	return v, r.Finish()
}

func TestKeyedEditScripts(t *testing.T) {
	a, b, c := Item{1, 0}, Item{2, 0}, Item{3, 0}
	for bits, want := range map[string][]Item{
		"0":                   {a, b, c},
		"1 010 1 010 1 0":     {a, c},
		"1 1 1 1 1 1 1 1 1 0": {},
		"1 011 0 1100000000000000 10000000 1 1 0": {a, b, {3, 1}},
		"1 00100 010 0010000000000000 00000000 0": {a, b, c, {4, 0}},
		"1 00100 1 1 011 1 1 010":                 {c, a, b},
	} {
		var w replicate.Writer
		inventoryCodec().WriteDelta(&want, &w, &[]Item{a, b, c})
		require.Equal(t, fromBits(bits).Bytes, w.Bytes(), bits)
		require.Equal(t, want, must(applyDelta(inventoryCodec(), fromBits(bits), []Item{a, b, c})))
	}
}

func TestUnkeyedEditScriptMatchesByIndex(t *testing.T) {
	c := replicate.List[uint8]{Item: must(replicate.VariableCodec[uint8](&replicate.Registry{}))}.Codec()
	for bits, want := range map[string][]uint8{
		"1 1 0 11000000 1 1 1 1": {3},
		"1 011 010 10000000":     {1, 2, 1},
	} {
		var w replicate.Writer
		c.WriteDelta(&want, &w, &[]uint8{1, 2})
		require.Equal(t, fromBits(bits).Bytes, w.Bytes(), bits)
		require.Equal(t, want, must(applyDelta(c, fromBits(bits), []uint8{1, 2})))
	}
}

func TestBadEditScriptsAreRangeErrors(t *testing.T) {
	for want, bits := range map[string]string{
		"keeps 3 items, and the baseline has 2 left": "1 00100",
		"the key 1 is repeated":                      "1 011 010 1000000000000000 00000000 0",
		"names an item twice":                        "1 011 1 1 1 1 1 1",
		"or one that is not there":                   "1 011 1 1 010 010",
	} {
		_, err := applyDelta(inventoryCodec(), fromBits(bits), []Item{{1, 0}, {2, 0}})
		requireKind(t, bitio.Range, err)
		require.ErrorContains(t, err, want)
	}
}

func TestRepeatedKeyIsAValueErrorOnWrite(t *testing.T) {
	var w replicate.Writer
	inventoryCodec().WriteDelta(&[]Item{{1, 0}, {1, 1}}, &w, new([]Item))
	requireKind(t, bitio.Value, w.Err())
}

func TestEditedItemsShareNoStorage(t *testing.T) {
	bytes := must(replicate.VariableCodec[[]byte](&replicate.Registry{}))
	c := replicate.KeyedList[[]byte, byte]{List: replicate.List[[]byte]{Item: bytes},
		Key: func(b *[]byte) byte { return (*b)[0] }}.Codec()
	baseline, want := [][]byte{{1}, {2}, {3}}, [][]byte{{4}, {3}, {2}}
	var w replicate.Writer
	c.WriteDelta(&want, &w, &baseline)
	require.Equal(t, want, must(applyDelta(c, w.Packet(), baseline)))
}

func TestDeltasAllocateNothing(t *testing.T) {
	l := newLink()
	for id := range uint16(100) {
		l.mine = append(l.mine, Item{ID: id})
	}
	var w replicate.Writer
	var r replicate.Reader
	tick := func() {
		l.mine[3], l.mine[70] = l.mine[70], Item{l.mine[3].ID, l.mine[3].Count + 1}
		w.Reset()
		l.sender.Write(&w, &l.mine)
		r.Reset(w.Packet())
		seq, _ := l.receiver.Read(&r, &l.theirs)
		l.sender.Ack(seq)
	}
	for range 4 * replicate.Window {
		tick()
	}
	require.Zero(t, testing.AllocsPerRun(100, tick))
	require.Equal(t, l.mine, l.theirs)
}

// FuzzListDelta checks that any script which is accepted gives a list
// without repeated keys, and that the list survives a delta of its own.
func FuzzListDelta(f *testing.F) {
	random, c := rand.New(rand.NewPCG(3, 4)), inventoryCodec()
	baseline := []Item{{1, 1}, {2, 2}, {3, 3}, {4, 4}, {5, 5}}
	for range 50 {
		var w replicate.Writer
		c.WriteDelta(new(mutate(random, baseline)), &w, &baseline)
		f.Add(w.Bytes())
	}
	f.Fuzz(func(t *testing.T, script []byte) {
		got, err := applyDelta(c, replicate.Packet{Bytes: script}, baseline)
		if err != nil {
			return
		}
		var w replicate.Writer
		c.WriteDelta(&got, &w, &baseline)
		require.NoError(t, w.Err())
		require.Equal(t, got, must(applyDelta(c, w.Packet(), baseline)))
	})
}

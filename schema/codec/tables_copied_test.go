package codec_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/codec"
)

// snapshots copies a base, sets one entry or with a value of 0 deletes it, and shows the result.
const snapshots = `
table Snaps [u16, u8]Item
struct Item { id u8 @key; v u8 }
struct M {
    tick u16; base u16; item Item
    if base == 0 { store Snaps[tick] = {} } else { store Snaps[tick] = Snaps[base] }
    if item.v == 0 { delete Snaps[tick, item.id] } else { store Snaps[tick, item.id] = item }
    let first = Snaps[tick, 1].v ?? 0
    store $world = Snaps[tick]
}`

func (r *rig) snapshot(tick, base, id, v int) string {
	return failure(r.decodeOnly(fmt.Sprintf("%02x%02x %02x%02x %02x %02x", tick&255, tick>>8, base&255, base>>8, id, v)))
}

// world lists the entries that the last message says are the world.
func (r *rig) world() string {
	var items []string
	for i := range r.value.Len() {
		for entry := range r.value.At(i).Entries() {
			items = append(items, entry.String())
		}
	}
	slices.Sort(items)
	return strings.Join(items, " ")
}

func TestCopiesAgreeWithMapsThatAreCloned(t *testing.T) {
	r, random := newRig(t, snapshots), rand.New(rand.NewPCG(1, 2))
	r.ctx.Tables = &codec.Tables{}
	model := []map[int]int{{}}
	for tick := 1; tick < 3000; tick++ {
		base, id, v := max(0, tick-1-random.IntN(3)), random.IntN(64), random.IntN(3)
		items := maps.Clone(model[base])
		items[id] = v
		model = append(model, items)
		var want []string
		for id, v := range items {
			if v != 0 {
				want = append(want, fmt.Sprintf(`{"id":%d,"v":%d}`, id, v))
			}
		}
		slices.Sort(want)
		require.Equal(t, "no error", r.snapshot(tick, base, id, v))
		require.Equal(t, strings.Join(want, " "), r.world(), "tick %d", tick)
	}
}

func TestACopyOfWhatWasNeverStoredIsUnknown(t *testing.T) {
	r := newRig(t, snapshots)
	r.ctx.Tables = &codec.Tables{}
	require.Equal(t, "no error", r.snapshot(1, 0, 1, 0))
	require.Equal(t, "no error", r.snapshot(2, 1, 1, 7), "an empty snapshot exists")
	const neverStored = "state: bit 48: Snaps[3] is unknown: no message that was read stored it, or it has been forgotten"
	require.Equal(t, neverStored, r.snapshot(4, 3, 2, 7))
	require.Equal(t, "state: bit 48: Snaps[4] is unknown: the last message that was to change it failed", r.snapshot(5, 4, 2, 7))
	require.Equal(t, "no error", r.snapshot(6, 2, 2, 8))
	require.Equal(t, `{"id":1,"v":7} {"id":2,"v":8}`, r.world())
}

func TestCopiesShareTheirStorage(t *testing.T) {
	r := newRig(t, snapshots)
	r.ctx.Tables = &codec.Tables{Limit: 4 << 20} // 1,000 whole copies would take more than ten times this
	for tick := 1; tick <= 1000; tick++ {
		require.Equal(t, "no error", r.snapshot(tick, tick-1, tick%256, 1))
	}
	require.Equal(t, "no error", r.snapshot(1001, 2, 3, 9))
	require.Equal(t, `{"id":1,"v":1} {"id":2,"v":1} {"id":3,"v":9}`, r.world())
}

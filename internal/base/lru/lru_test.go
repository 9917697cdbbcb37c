package lru

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAMapAgreesWithAList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var m Map[int, int]
	var want []int // the keys, the oldest first
	for range 5000 {
		key := random.IntN(300)
		e, at := m.Find(key), slices.Index(want, key)
		require.Equal(t, at >= 0, e != nil)
		if e == nil {
			m.Add(key).Value = -key
			want = append(want, key)
			continue
		}
		require.Equal(t, -key, e.Value)
		want = slices.Delete(want, at, at+1)
		switch random.IntN(3) {
		case 0:
			m.Remove(e)
		case 1:
			m.Use(e)
			want = append(want, key)
		case 2:
			m.Retire(e)
			want = slices.Insert(want, 0, key)
		}
		var got []int
		for e := range m.All() {
			got = append(got, e.Key)
		}
		require.True(t, slices.Equal(want, got))
		require.Equal(t, len(want), m.Len())
	}
	require.Equal(t, want[0], m.Oldest().Key)
}

package tableindex

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFewKeysAreTakenForEvicted(t *testing.T) {
	const keys = 10000 // 16 bits of the filter for each
	var e Evictions
	key := func(n int) Key { return Key{{}, {Number: uint64(n % 10)}, {Number: uint64(n / 10)}} }
	for n := range 2 * keys {
		if n/10%2 == 0 {
			e.Add(key(n), 2*keys*filterShare)
		}
	}
	mistaken := 0
	for n := range 2 * keys {
		if n/10%2 == 0 {
			require.True(t, e.Has(key(n)))
		} else if e.Has(key(n)) {
			mistaken++
		}
	}
	require.Less(t, mistaken, keys/500)
}

package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema"
)

func TestEveryCliffIsASchema(t *testing.T) {
	plain, err := os.ReadFile("snapshot.pks")
	require.NoError(t, err)
	for _, c := range cliffs {
		edited, err := c.apply(string(plain))
		require.NoError(t, err)
		_, err = schema.Parse("cliff.pks", edited, schema.Options{})
		require.NoError(t, err, c.name)
	}
}

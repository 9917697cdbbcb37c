package main

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSamplesAreWhatTheGameMakes(t *testing.T) {
	files, err := makeFiles("../../demo.pks")
	require.NoError(t, err)
	require.Len(t, files, 2)
	for name, want := range files {
		got, err := os.ReadFile("../../" + name)
		require.NoError(t, err)
		require.True(t, bytes.Equal(want, got), "%s is out of date: run go generate ./captures/samples", name)
	}
}

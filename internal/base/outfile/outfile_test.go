//go:build unix

package outfile

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func start(t *testing.T, path, text string) *File {
	t.Helper()
	f, err := Create(path, nil)
	require.NoError(t, err)
	_, err = f.Write([]byte(text))
	require.NoError(t, err)
	return f
}

func requireFolder(t *testing.T, want map[string]string) {
	t.Helper()
	names, err := filepath.Glob("*")
	require.NoError(t, err)
	got := map[string]string{}
	for _, name := range names {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		got[name] = string(text)
	}
	require.Equal(t, want, got)
}

func TestOnlyCommitReplacesAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("out", []byte("old"), 0o600))
	start(t, "out", "half").Abort()
	requireFolder(t, map[string]string{"out": "old"})

	f := start(t, "out", "new")
	require.NoError(t, f.Commit())
	f.Abort()
	requireFolder(t, map[string]string{"out": "new"})
	info, err := os.Stat("out")
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestRefusesAnInputUnderAnyName(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("in", nil, 0o600))
	require.NoError(t, os.Symlink("in", "soft"))
	require.NoError(t, os.Link("in", "hard"))
	for _, name := range []string{"in", "./in", "soft", "hard"} {
		_, err := Create(name, []string{"other", "in"})
		require.EqualError(t, err, "cannot write "+name+": it is also an input; choose another name")
	}
}

func TestWritesThroughALink(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Symlink("real", "link"))
	for _, text := range []string{"created", "replaced"} {
		require.NoError(t, start(t, "link", text).Commit())
		requireFolder(t, map[string]string{"link": text, "real": text})
	}
}

func TestWritesAFIFOInPlace(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, syscall.Mkfifo("pipe", 0o600))
	got := make(chan []byte)
	go func() {
		text, _ := os.ReadFile("pipe")
		got <- text
	}()
	require.NoError(t, start(t, "pipe", "live").Commit())
	require.Equal(t, "live", string(<-got))
}

func TestErrorsUseTheGivenName(t *testing.T) {
	t.Chdir(t.TempDir())
	_, err := Create("absent/out", nil)
	require.EqualError(t, err, "cannot write absent/out: no such file or directory")
	_, err = Create(".", nil)
	require.EqualError(t, err, "cannot write .: is a directory")
}

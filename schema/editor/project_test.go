package editor_test

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/lib"
)

// released lists the samples that stay byte for byte as the release has them.
var released = []string{
	"captures/samples/demo.pks", "captures/samples/purrnet.pks", "captures/samples/replecs.pks", "captures/samples/unity.pks",
}

func TestTheProjectsSchemasAreFormatted(t *testing.T) {
	repository := os.DirFS(filepath.Join("..", ".."))
	count := 0
	require.NoError(t, fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".pks" {
			return err
		}
		count++
		text, err := fs.ReadFile(repository, name)
		if slices.Contains(released, name) {
			requireSameSchema(t, name, string(text))
		} else {
			assert.Equal(t, format(t, string(text)), string(text), "run pktool fmt -w %s", name)
		}
		return err
	}))
	require.Greater(t, count, len(released))
	for _, library := range lib.All() {
		assert.Equal(t, format(t, library.Source), library.Source, "the files of %s, once they are joined", library.Name)
	}
}

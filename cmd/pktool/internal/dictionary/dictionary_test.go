package dictionary

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func write(t *testing.T, name, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
	require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
}

func load(t *testing.T, path string) (words []string) {
	t.Helper()
	loaded, err := Load(path)
	require.NoError(t, err)
	for _, word := range loaded {
		words = append(words, string(word))
	}
	return words
}

const sample = `# a comment
plain="GET"
"no name"
	spaced = "#\x00\xfF"
deep@2="\\\"\r\n\t"
tag.open-1@1 ="<a href="x">"
`

func TestLineEndsAndABOMChangeNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	windows := "\ufeff" + strings.ReplaceAll(sample, "\n", " \r\n\r\n")
	for _, text := range []string{sample, strings.TrimSpace(sample), windows} {
		write(t, "d", text)
		require.Equal(t, []string{"GET", "no name", "#\x00\xff", "\\\"\r\n\t", `<a href="x">`}, load(t, "d"), "%q", text)
	}
}

func TestALevelLeavesOutWhatIsAboveIt(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "d", sample)
	require.Equal(t, []string{"GET", "no name", "#\x00\xff"}, load(t, "d@0"))
	require.Equal(t, []string{"GET", "no name", "#\x00\xff", `<a href="x">`}, load(t, "d@1"))
	write(t, "d@1", `"a file of that name"`)
	require.Equal(t, []string{"a file of that name"}, load(t, "d@1"))
}

func TestAFolderHasAFileForEachWord(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "d/a", "\\x00\n")
	write(t, "d/b", "\xff")
	require.Equal(t, []string{"\\x00\n", "\xff"}, load(t, "d"))
}

func TestMistakesHaveAPlaceAndACause(t *testing.T) {
	t.Chdir(t.TempDir())
	for text, want := range map[string]string{
		"word":                           "d:1:1: expected a word in double quotes",
		"\n  a=b":                        "d:2:5: expected a word in double quotes",
		`a@x="b"`:                        "d:1:2: expected a level after @",
		`a="b`:                           "d:1:3: the word has no closing quote",
		`a="b" # why`:                    "d:1:7: nothing may follow the closing quote",
		`"b\"`:                           "d:1:3: the closing quote is escaped",
		`"\x4"`:                          "d:1:2: expected two hex digits",
		`"\x"`:                           "d:1:2: expected two hex digits",
		`"a\q"`:                          "d:1:3: unknown escape",
		"\xff\xfe\"\x00":                 "d is in UTF-16",
		"# nothing\n":                    "d has no words",
		strings.Repeat("#", mostBytes+1): "d: a dictionary may have at most 4 MiB",
	} {
		write(t, "d", text)
		_, err := Load("d")
		require.ErrorContains(t, err, want)
	}
}

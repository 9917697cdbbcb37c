package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// everyFlag returns the path of the command, and then the name, of each flag under cmd.
func everyFlag(cmd *cobra.Command) (all [][]string) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		all = append(all, append(strings.Fields(cmd.CommandPath())[1:], flag.Name))
	})
	for _, child := range cmd.Commands() {
		all = append(all, everyFlag(child)...)
	}
	return all
}

// parse gives one flag of a new command tree each of the values, and returns what it then holds.
func parse(t *testing.T, path []string, values ...string) (pflag.Value, error) {
	cmd, _, err := Command().Find(path[:len(path)-1])
	require.NoError(t, err)
	name := path[len(path)-1]
	var args []string
	for _, value := range values {
		args = append(args, "--"+name+"="+value)
	}
	return valueOf(cmd.Flags().Lookup(name)), cmd.ParseFlags(args)
}

func TestNoRepeatedFlagDropsAValue(t *testing.T) {
	all := everyFlag(Command())
	require.Greater(t, len(all), 150)
	for _, path := range all {
		pairs := [][]string{{"11", "12"}, {"true", "false"}, {"11s", "12s"}, {"0.1", "0.2"}, {"size=11", "size=12"}}
		value, _ := parse(t, path)
		words, ok := value.(choice)
		if ok && len(words.allowed) == 1 {
			continue
		} else if ok {
			pairs = [][]string{words.allowed[:2]}
		}
		tried := 0
		for _, pair := range pairs {
			if _, err := parse(t, path, pair[0]); err != nil {
				continue
			}
			tried++
			_, err := parse(t, path, pair[0], pair[0])
			assert.NoError(t, err, "%s with the same value", path)
			both, err := parse(t, path, pair...)
			if err != nil {
				assert.ErrorContains(t, err, "already given", path)
				continue
			}
			assert.Contains(t, both.String(), pair[0], path)
			assert.Contains(t, both.String(), pair[1], path)
		}
		assert.NotZero(t, tried, "%s needs a pair of values here", path)
	}
}

func TestARepeatIsJudgedByItsValue(t *testing.T) {
	for line, harmless := range map[string]bool{
		"decode max-message-size 64K 65536":       true,
		"decode max-message-size 1200 1210":       false,
		"decode format JSONL jsonl":               true,
		"decode define A=1 B=2":                   true,
		"decode define A=1 A=2":                   false,
		"replay set seq=1 seq=2":                  false,
		"world connection 10.0.0.1 10.0.0.1:7777": false,
	} {
		words := strings.Fields(line)
		_, err := parse(t, words[:2], words[2:]...)
		assert.Equal(t, harmless, err == nil, "%s: %v", line, err)
	}
}

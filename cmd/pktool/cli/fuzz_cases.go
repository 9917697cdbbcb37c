package cli

import (
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/pktool/pktool/cmd/pktool/internal/dictionary"
)

// fuzzCaseFlags are the flags that shape single messages.
type fuzzCaseFlags struct {
	dictionaries []string
	maxMemory    int
}

func (f *fuzzFlags) addCaseFlags(cmd *cobra.Command) {
	const mostMemory = min(1<<40, math.MaxInt)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.cases.dictionaries, "dict", nil, "use the words of the AFL or libFuzzer dictionary `FILE`")
	flags.StringArrayVar(&f.fuzzing.Only, "only", nil, "test only the field at `PATH`, such as body.chat, and what is inside it")
	flags.Var(sizeFlag{&f.cases.maxMemory, mostMemory}, "max-memory",
		"a reader that allocates or uses more than this has crashed (Linux)")
}

func (f *fuzzFlags) checkCaseUsage() error {
	given := f.cmd.Flags().Changed
	if given("max-memory") && !given("exec") && !given("start") {
		return usagef("--max-memory limits a command that pktool starts, so it needs --exec or --start")
	}
	return nil
}

// prepareCases completes the options, once they have the schema.
func (f *fuzzFlags) prepareCases() error {
	o := &f.fuzzing
	o.MaxMemory = int64(f.cases.maxMemory)
	for _, path := range f.cases.dictionaries {
		words, err := dictionary.Load(path)
		if err != nil {
			return fmt.Errorf("--dict: %w", err)
		}
		o.Dictionary = append(o.Dictionary, words...)
	}
	return nil
}

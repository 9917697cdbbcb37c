package cli

import "github.com/spf13/cobra"

// fuzzCaseFlags are the flags that shape single messages.
type fuzzCaseFlags struct{}

func (f *fuzzFlags) addCaseFlags(*cobra.Command) {}

func (f *fuzzFlags) checkCaseUsage() error { return nil }

// prepareCases completes the options, once they have the schema.
func (f *fuzzFlags) prepareCases() error { return nil }

package cli

import "github.com/spf13/cobra"

// fuzzServerFlags are the flags for a live server.
type fuzzServerFlags struct{}

func (f *fuzzFlags) addServerFlags(*cobra.Command) {}

func (f *fuzzFlags) checkServerUsage() error {
	given := f.cmd.Flags().Changed
	for _, name := range []string{"probe", "rate"} {
		if given(name) && !given("udp") {
			return usagef("--%s needs --udp", name)
		}
	}
	return nil
}

// prepareServer completes the options, once they have the schema.
func (f *fuzzFlags) prepareServer() error { return nil }

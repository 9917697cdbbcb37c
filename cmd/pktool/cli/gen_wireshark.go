package cli

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pktool/pktool/internal/gen/genlua"
)

func genWiresharkCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wireshark [SCHEMA]",
		Short: "Generate a Lua dissector for Wireshark",
		Long: `Write a dissector for Wireshark 4.0 and later. Each field becomes the filter field NAME.Type.field, and a bad
message gets pktool's error. What it cannot decode is named on standard error, and shown as bytes.`,
		Example: `  pktool gen wireshark game.pks --name game -o game.lua
  tshark -X lua_script:game.lua -r match.pcapng -Y 'game.Entity.health < 5'`,
		Args:              oneSchema,
		ValidArgsFunction: completeSchemas,
	}
	var name, output string
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&name, "name", "", "the protocol's `NAME` in filters; by default the schema file's")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`, not to standard output")
	flags := addSchemaFlags(a, cmd)
	cmd.Flags().StringVar(&flags.transport, "transport", "", "the `NAME` of the transport, in place of the protocol's")

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		loaded, err := flags.requireNamed(args)
		if err != nil {
			return err
		}
		if name == "" {
			name = strings.ToLower(strings.TrimSuffix(filepath.Base(flags.path), filepath.Ext(flags.path)))
		}
		if err := genlua.CheckName(name); err != nil {
			return usagef("--name: %v", err)
		}
		dissector, err := genlua.Generate(loaded, name)
		if err != nil {
			return fmt.Errorf("%s: %w", flags.path, err)
		}
		if dissector.Undecoded != nil {
			lines := strings.Join(dissector.Undecoded, "\n  ")
			fmt.Fprintf(a.stderr, "%s: the dissector shows these as bytes:\n  %s\n", flags.path, lines)
		}
		return writeGenerated(a, output, loaded, dissector.Lua)
	}
	return cmd
}

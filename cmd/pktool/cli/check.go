package cli

import (
	"github.com/spf13/cobra"

	"github.com/pktool/pktool/internal/sizes"
)

func checkCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [SCHEMA]",
		Short: "Report a schema's errors, and the sizes of its types",
		Long: `Check a schema. If it has no errors, print each type's smallest and largest size, and whether
its messages fit the protocol's MTU. A message that may not fit is a warning, unless --strict.`,
		Example: `  pktool check game.pks
  pktool check game.pks -D MaxEntities=64 --mtu 1200 --strict`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeSchemas,
	}
	var format string
	var mtu int
	var strict bool
	addFormat(cmd, &format, "text", "json")
	addNumber(cmd, &mtu, "mtu", "the bytes that a message should fit in, in place of the protocol's", 1, 1<<30)
	cmd.Flags().BoolVar(&strict, "strict", false, "exit 1 if a message may not fit the MTU")
	flags := addSchemaFlags(a, cmd)

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 1 && flags.path != "" {
			return usagef("name the schema once, with or without -s")
		} else if len(args) == 1 {
			flags.path = args[0]
		}
		loaded, err := flags.require()
		if err != nil {
			return err
		}
		report := sizes.Of(loaded.Schema, mtu)
		if format == "json" {
			err = printJSON(a.stdout, report)
		} else {
			err = report.Print(a.stdout)
		}
		if err == nil && strict && !report.Fits() {
			return errFound
		}
		return err
	}
	return cmd
}

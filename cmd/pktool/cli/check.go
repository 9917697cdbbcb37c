package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/facts/compat"
	"github.com/pktool/pktool/internal/facts/sizes"
	"github.com/pktool/pktool/schema"
)

func checkCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [SCHEMA]",
		Short: "Report a schema's errors, and the sizes of its types",
		Long: `Check a schema. If it has no errors, print each type's smallest and largest size, and whether
its messages fit the protocol's MTU. A message that may not fit is a warning, unless --strict.
So is a type that would not be encoded as it was decoded.

With --against, print instead what has changed since an older version, and exit 1 if a change
breaks the wire: if a message that the old version wrote may now be refused or misread.`,
		Example: `  pktool check game.pks
  pktool check game.pks -D MaxEntities=64 --mtu 1200 --strict
  pktool check game.pks --against released.pks`,
		Args:              oneSchema,
		ValidArgsFunction: completeSchemas,
	}
	var format, against string
	var mtu int
	var strict bool
	addFormat(cmd, &format, "text", "json")
	addNumber(cmd, &mtu, "mtu", "the bytes that a message should fit in, in place of the protocol's", 1, 1<<30)
	cmd.Flags().BoolVar(&strict, "strict", false, "exit 1 if a message may not fit the MTU")
	cmd.Flags().StringVar(&against, "against", "", "name each change since the schema in `FILE`")
	complete(cmd, "against", completeSchemas)
	flags := addSchemaFlags(a, cmd)

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		given := cmd.Flags().Changed
		if given("against") && (given("mtu") || given("strict")) {
			return usagef("--mtu and --strict judge sizes, so they cannot go with --against, " +
				"which always exits 1 if the wire breaks")
		}
		loaded, err := flags.requireNamed(args)
		if err != nil {
			return err
		}
		if given("against") {
			return checkAgainst(a, flags, against, loaded, format)
		}
		report := sizes.Of(loaded.Schema, mtu)
		err = printCheckReport(a.stdout, report, format)
		for _, loss := range report.Losses {
			a.notef("warning: %s does not round-trip: %s", terminal.Escape(loss.Type), terminal.Escape(loss.Reason))
		}
		if err == nil && strict && !report.Fits() {
			return errFound
		}
		return err
	}
	return cmd
}

// checkAgainst loads the old schema with the same -t and without -D, so that -D can try a change out.
func checkAgainst(a *app, flags *schemaFlags, oldPath string, current *schema.Schema, format string) error {
	old, err := schema.Load(oldPath, schema.Options{Root: flags.root, Natives: a.natives})
	if err != nil {
		return err
	}
	report := compat.Compare(old.Schema, current.Schema)
	err = printCheckReport(a.stdout, report, format)
	if err == nil && report.Breaking > 0 {
		return errFound
	}
	return err
}

func printCheckReport(out io.Writer, report interface{ Print(io.Writer) error }, format string) error {
	if format == "json" {
		return printJSON(out, report)
	}
	return report.Print(out)
}

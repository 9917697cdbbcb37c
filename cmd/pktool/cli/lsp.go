package cli

import (
	"github.com/spf13/cobra"

	"github.com/pktool/pktool/schema/editor"
)

func lspCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Run the language server, for an editor",
		Long: `Speak the Language Server Protocol on standard input and output: errors as you type, a field's width, range
and offset on hover, go to definition, completion, an outline and formatting. An editor starts this command.
The exit code is 1 if the editor leaves without asking the server to shut down.`,
		Example: "  pktool lsp",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := editor.Serve(a.stdin, a.stdout, a.natives...); err != nil {
				a.notef("%s", safeLines(err))
				return errFound
			}
			return nil
		},
	}
	cmd.Flags().Bool("stdio", false, "changes nothing; some editors pass it")
	return cmd
}

package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/lib"
)

func libCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "lib [LIBRARY]",
		Short: "List the built-in libraries, or print one's source",
		Long: `List the engine libraries that a schema can import and the transports that are written in the schema language,
or print the source of one.`,
		Example: `  pktool lib
  pktool lib unity | less
  pktool lib kcp > mytransport.pks`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(libraryNames(), cobra.ShellCompDirectiveNoFileComp),
		RunE: func(_ *cobra.Command, args []string) error {
			var list strings.Builder
			for _, library := range lib.All() {
				if len(args) == 1 && strings.EqualFold(args[0], library.Name) {
					_, err := io.WriteString(a.stdout, library.Source)
					return err
				}
				fmt.Fprintf(&list, "%-9s %s\n", library.Name, library.Summary)
			}
			if len(args) == 1 {
				suggestion := spelling.Suggest(args[0], libraryNames())
				return fmt.Errorf("there is no library %s%s; pktool lib lists them", args[0], suggestion)
			}
			_, err := io.WriteString(a.stdout, list.String())
			return err
		},
	}
}

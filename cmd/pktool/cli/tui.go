package cli

import (
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/tui"
)

func tuiCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tui [FILE...]",
		Short: "Browse messages in the terminal, down to the bit",
		Long: `Browse messages, their fields and their bits. Filter, plot, edit and save them; ? lists the keys.
The schema is loaded again each time that its file is saved.`,
		Example: `  pktool tui --demo
  pktool tui match.pcapng -s game.pks
  tcpdump -U -w - udp port 7777 | pktool tui -s game.pks -`,
	}
	theme := "auto"
	addChoice(cmd, &theme, "theme", "", "the `COLOURS`, by the terminal's background", "auto", "dark", "light")
	input := addInputFlags(a, cmd)

	cmd.RunE = func(_ *cobra.Command, files []string) error {
		if !terminal.IsTerminal(a.stdout) || os.Getenv("TERM") == "dumb" {
			return errors.New("tui needs a terminal to draw on. pktool decode takes the same input, and prints the same fields")
		}
		inputs, err := input.inputs(files)
		if err != nil {
			return err
		}
		if terminal.IsTerminal(a.stdin) && slices.ContainsFunc(inputs, func(in decode.Input) bool { return in.Name == "-" }) {
			return usagef("standard input is the keyboard: pipe messages into -, or name a file")
		}
		options, err := input.options()
		if err != nil {
			return err
		}
		return tui.Run(a.stdout, tui.Config{Inputs: inputs, Options: options, Reload: input.load, Theme: theme})
	}
	return cmd
}

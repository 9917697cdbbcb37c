package cli

import (
	"errors"
	"math"

	"github.com/spf13/cobra"

	"github.com/pktool/pktool/fuzz/roundtrip"
	"github.com/pktool/pktool/internal/base/terminal"
)

type roundtripFlags struct {
	*inputFlags
	output         string
	strict         bool
	generate, seed int
}

func roundtripCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "roundtrip [FILE...]",
		Short: "Check that every message encodes back to the same bits",
		Long: `Decode each message, encode its value again, and compare. A message is identical, equivalent
(other bits for the same value), mismatched or undecodable. The last two make the exit code 1.`,
		Example: `  pktool roundtrip --demo
  pktool roundtrip match.pcapng -s game.pks
  pktool roundtrip match.pcapng -s game.pks --strict -f junit > roundtrip.xml
  pktool roundtrip -s game.pks --generate 10000`,
	}
	f := &roundtripFlags{seed: 1}
	addFormat(cmd, &f.output, "text", "json", "junit")
	cmd.Flags().BoolVar(&f.strict, "strict", false, "fail on equivalent messages too")
	addNumber(cmd, &f.generate, "generate", "test the schema itself, with N generated values in place of input", 1, math.MaxInt)
	addNumber(cmd, &f.seed, "seed", "the seed of the generated values", 0, math.MaxInt)
	f.inputFlags = addInputFlags(a, cmd)

	cmd.RunE = func(_ *cobra.Command, files []string) error {
		if !f.hasSchema() && f.root == "" {
			return errNoSchema
		}
		if f.generate > 0 {
			return f.checkGenerated(files)
		}
		return f.checkInputs(files)
	}
	return cmd
}

func (f *roundtripFlags) checkInputs(files []string) error {
	run, err := f.open(files)
	if err != nil {
		return err
	}
	run.showProgress()
	report, err := roundtrip.Run(run.Pipeline)
	err = run.finish(err, skipFailures)
	if err != nil && !errors.Is(err, errFound) {
		return err
	}
	if report.Skipped > 0 {
		f.app.notef("skipped %s from a sender that the schema has no type for", terminal.Plural(report.Skipped, "message"))
	}
	if report.Messages == 0 {
		return errors.New("there is no message to check")
	}
	damage := ""
	problems := run.Source().Summary().Problems
	unjudged := run.Totals().Unjudged.Count
	if problems > 0 {
		damage = "the input has " + terminal.Plural(problems, "problem")
	} else if unjudged > 0 {
		damage = "--where failed on " + terminal.Plural(unjudged, "message")
	}
	return f.print(report, damage)
}

func (f *roundtripFlags) checkGenerated(files []string) error {
	if len(files) > 0 || f.cmd.Flags().Changed("hex") || f.where != "" {
		return usagef("--generate makes its own messages, so it cannot go with files, --hex or --where")
	}
	options, err := f.options()
	if err != nil {
		return err
	}
	report, err := roundtrip.Generate(options.Schema, roundtrip.GenerateOptions{
		Count: f.generate, Seed: uint64(f.seed), From: f.sender(), Channel: options.Source.Channel, Limits: options.Limits,
	})
	if err != nil {
		return err
	}
	return f.print(report, "")
}

// print writes the report, and returns the command's error.
func (f *roundtripFlags) print(report *roundtrip.Report, damage string) (err error) {
	switch f.output {
	case "json":
		err = printJSON(f.app.stdout, report)
	case "junit":
		err = report.WriteJUnit(f.app.stdout, f.strict, damage)
	default:
		err = report.WriteText(f.app.stdout)
	}
	if err == nil && (damage != "" || report.Failed(f.strict)) {
		return errFound
	}
	return err
}

package cli

import (
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pktool/pktool/decode/output"
	"github.com/pktool/pktool/internal/base/terminal"
)

func decodeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "decode [FILE...]",
		Short: "Turn messages into values",
		Long: `Decode the messages of captures, or of hex, base64, records or raw files, by a schema.
With no schema, show them as bytes and say what the capture holds. FILE - is standard input.`,
		Example: `  pktool decode --demo --limit 3
  pktool decode match.pcapng -s game.pks
  pktool decode match.pcapng -s game.pks --where 'entities.health < 5' --count
  pktool decode match.pcapng -s game.pks --each entities --where 'id == 65' --fields '$frame,x,y' -f csv
  pktool decode -s game.pks -t Snapshot --hex '50 4b 01 00'
  tcpdump -U -w - udp port 7777 | pktool decode -s game.pks -f line -`,
	}
	var options output.Options
	var format string
	var count bool
	flags := cmd.Flags()
	addFormat(cmd, &format, "tree", "line", "jsonl", "csv", "hex")
	var each string
	var fields []string
	flags.StringVar(&each, "each", "", "give a record for each item of the list at `PATH`; --where then tests the item")
	flags.StringArrayVar(&fields, "fields", nil, "print only these `EXPRS`, which commas separate")
	flags.BoolVar(&count, "count", false, "print only the number of messages, or of items")
	addNumber(cmd, &options.Limit, "limit", "stop after N messages, or items", 1, math.MaxInt)
	flags.BoolVar(&options.Payload, "payload", false, "show every message's bytes too")
	flags.BoolVar(&options.Expand, "expand", false, expandUsage)
	flags.BoolVar(&options.Int64Strings, "int64-strings", false,
		"in records, quote integers beyond 2^53, which JavaScript and jq 1.6 would round")
	input := addInputFlags(a, cmd)

	cmd.RunE = func(_ *cobra.Command, files []string) error {
		input.countOnly, input.each = count, each
		for _, list := range fields {
			input.fields = append(input.fields, splitExpressions(list)...)
		}
		if format == "hex" && !count && (each != "" || fields != nil) {
			return usagef("-f hex prints whole payloads, so it cannot go with --each or --fields")
		}
		run, err := input.open(files)
		if err != nil {
			return err
		}
		options.Format = output.Format(format)
		options.Colour = terminal.Colour(a.stdout)
		out := run.stream()
		if count {
			options.Format = output.Count
			out = afterProgress{a}
			run.showProgress()
		}
		report, err := output.Print(out, run.Pipeline, options)
		if err == nil && report.BareLargeInt {
			a.notef("warning: some integers are beyond 2^53, and JavaScript and jq 1.6 round them; --int64-strings quotes them")
		}
		if err == nil && !run.Typed() && report.Printed > 0 && (options.Format == output.Tree || options.Format == output.Line) {
			describeCaptures(run, report.Printed == options.Limit)
		}
		if options.Format.ShowsErrors() && each == "" {
			return run.finish(err, countFailures)
		}
		return run.finish(err, listFailures)
	}
	return cmd
}

const expandUsage = "show the hidden fields inside a struct that stands for one number or text"

// afterProgress is standard output for what is written only at the end of a run, in place of the progress bar.
type afterProgress struct{ *app }

func (w afterProgress) Write(text []byte) (int, error) {
	w.stderr.Stop()
	return w.stdout.Write(text)
}

// splitExpressions splits a list at the commas that are outside brackets and quotes.
func splitExpressions(list string) (expressions []string) {
	var start, depth int
	var quote byte // that of the open string, or 0
	for i := 0; i < len(list); i++ {
		c := list[i]
		switch {
		case quote != 0 && quote != '`' && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		case c == ',' && depth == 0:
			expressions = append(expressions, strings.TrimSpace(list[start:i]))
			start = i + 1
		}
	}
	return append(expressions, strings.TrimSpace(list[start:]))
}

// describeCaptures tells a user without a schema what was read, and what to do next.
func describeCaptures(run *run, partly bool) {
	for _, contents := range run.Source().Summary().Captures {
		if partly {
			run.app.notef("the start of %s", contents.String())
		} else {
			run.app.notef("%s", contents.String())
		}
	}
	run.app.notef("messages are shown as bytes; to see their fields, name a schema with -s")
}

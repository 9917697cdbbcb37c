package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/pktool/pktool/decode/stats"
	"github.com/pktool/pktool/internal/base/terminal"
)

func statsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stats [FILE...]",
		Short: "Show where the bits go, and what would save some",
		Long: `Count the bits of every field, message type and flow, chart the bandwidth, and advise on
what could be smaller. With a --budget, exit 1 if it is exceeded. A budget's MEASURE is one of:

  size        the largest message          rate    the mean rate of any one flow
  mean        the mean message             peak    the busiest second of any one flow
  total       the mean rate of all flows   total:PATH   the part of that under a field`,
		Example: `  pktool stats --demo
  pktool stats match.pcapng -s game.pks --where '$from == server'
  pktool stats match.pcapng -s game.pks --budget size=1200 --budget peak=16KiB/s
  pktool stats match.pcapng -s game.pks -f folded | flamegraph.pl > bits.svg`,
	}
	var format string
	var limits budgets
	var mtu int
	var expand bool
	addFormat(cmd, &format, "text", "json", "csv", "folded")
	cmd.Flags().Var(&limits, "budget",
		"exit 1 if `MEASURE=LIMIT` is exceeded, such as size=1200 or peak=16KiB/s; may be repeated")
	addNumber(cmd, &mtu, "mtu", "the bytes that a message should fit in, in place of the protocol's", 1, math.MaxInt32)
	cmd.Flags().BoolVar(&expand, "expand", false, expandUsage)
	input := addInputFlags(a, cmd)

	cmd.RunE = func(_ *cobra.Command, files []string) error {
		run, err := input.open(files)
		if err != nil {
			return err
		}
		collector := stats.New(run.Options().Schema.Schema)
		collector.Expand = expand
		if mtu > 0 {
			collector.MTU = mtu
		}
		run.showProgress()
		if err := run.Run(collector.Consumer); err != nil {
			return err
		}
		a.stderr.Stop()
		report := collector.Report()
		// Overhead belongs to packets, so it cannot be split by --where, and text input has none.
		summary := run.Source().Summary()
		if summary.Packets > 0 && len(summary.Captures) >= len(files) && report.Messages == int64(summary.Messages) {
			report.AddWire(summary)
		}
		exceeded, unjudged := limits.check(report)
		err = run.finish(printStats(a.stdout, report, format), listFailures)
		if !run.Typed() && report.Messages > 0 && format == "text" {
			a.notef("to see the bits of each field, name a schema with -s")
		}
		recursive := slices.IndexFunc(report.Fields, func(f stats.Field) bool { return f.Recursive })
		if recursive >= 0 && (format == "csv" || format == "folded") {
			a.notef("%s counts every depth of a recursive type, and a query on it finds only the first; "+
				"-f json marks each such path",
				terminal.Escape(report.Fields[recursive].Path))
		}
		for _, verdict := range exceeded {
			a.notef("%s", verdict)
		}
		switch {
		case unjudged != nil:
			return unjudged
		case err == nil && exceeded != nil:
			return errFound
		}
		return err
	}
	return cmd
}

func printStats(out *os.File, report *stats.Report, format string) (err error) {
	switch format {
	case "json":
		return printJSON(out, report)
	case "csv":
		_, err = out.Write(report.AppendCSV(nil))
	case "folded":
		_, err = out.Write(report.AppendFolded(nil))
	default:
		_, err = fmt.Fprintln(out, strings.Join(report.Lines(widthOf(out), terminal.Colour(out)), "\n"))
	}
	return err
}

// widthOf returns the columns of a terminal, or a width that suits files and pipes.
func widthOf(file *os.File) int {
	width, _, err := term.GetSize(int(file.Fd()))
	if err == nil && width > 0 {
		return width
	}
	return 100
}

// budgets is the flag --budget.
type budgets []stats.Budget

func (b *budgets) combines()    {}
func (b *budgets) Type() string { return "BUDGET" }

func (b *budgets) String() string {
	var all []string
	for _, budget := range *b {
		all = append(all, fmt.Sprintf("%s=%d", budget.Measure, budget.Limit))
	}
	return strings.Join(all, " ")
}

func (b *budgets) Set(text string) error {
	measure, limit, found := strings.Cut(text, "=")
	if !found {
		return errors.New("write MEASURE=LIMIT, such as size=1200 or peak=16KiB/s")
	}
	var size int
	limit = strings.TrimSuffix(strings.TrimSpace(limit), "/s")
	if strings.HasSuffix(limit, "kb") || strings.HasSuffix(limit, "Kb") || strings.HasSuffix(limit, "Mb") {
		return errors.New("a limit counts bytes, not bits: write KiB or MiB")
	}
	if err := (sizeFlag{&size, 1 << 30}).Set(limit); err != nil {
		return err
	}
	name, path, hasPath := strings.Cut(strings.TrimSpace(measure), ":")
	budget := stats.Budget{Measure: strings.ToLower(name), Limit: int64(size)}
	if hasPath {
		budget.Measure += ":" + path
	}
	*b = append(*b, budget)
	return budget.Validate()
}

// check returns the budgets that a report exceeds, and an error for those that it cannot judge.
func (b budgets) check(report *stats.Report) (exceeded []stats.Verdict, unjudged error) {
	for _, budget := range b {
		verdict, err := report.Check(budget)
		if err != nil {
			unjudged = errors.Join(unjudged, fmt.Errorf("--budget %s: %w", budget.Measure, err))
		} else if verdict.Exceeded {
			exceeded = append(exceeded, verdict)
		}
	}
	return exceeded, unjudged
}

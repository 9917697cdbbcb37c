package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/fuzz"
	"github.com/pktool/pktool/internal/base/outfile"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

type fuzzFlags struct {
	*inputFlags
	fuzzing       fuzz.Options
	output, junit string
	reads         []string // the files that no output may replace
	seed          int
	prelude       string
	damagedSeeds  bool
	server        fuzzServerFlags
	cases         fuzzCaseFlags
}

const longestSession = 100_000

func fuzzCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fuzz [FILE...]",
		Short: "Test a packet reader with messages made from the schema",
		Long: `Send a reader valid and broken messages, with lengths and checksums repaired so that each reaches its field.
Report crashes, hangs, and messages that it accepts although the schema forbids them. The reader is a command
(--exec), a live server (--to), a native Go fuzz target (--go), or else pktool's own. FILEs are real messages to start from.

--exec runs CMD for each case, with the message on standard input or in the file @@. Exit code 0 accepts it,
65 rejects it, and any other is a crash. With --persistent, CMD reads a u32le length and the message, writes
one byte (0 accepts, 1 rejects), and repeats.

--session N sends up to N mostly valid messages from a fresh state, with values from earlier ones, and shrinks a
finding to the few that it needs. With --reset, the length 0xFFFFFFFF asks CMD to forget everything and to write 0.`,
		Example: `  pktool fuzz --demo
  pktool fuzz -s game.pks --exec './reader @@' --cases 2000
  pktool fuzz -s game.pks --exec ./harness --persistent --time 5m --seed 7 match.pcapng
  pktool fuzz -s game.pks --exec ./harness --persistent --session 32 --cases 100000
  pktool fuzz -s game.pks --to 127.0.0.1:7777 --start ./server match.pcapng
  pktool fuzz -s game.pks --go ./protocol --time 1m`,
	}
	f := &fuzzFlags{seed: 1}
	f.fuzzing = fuzz.Options{
		Cases:      10_000,
		MaxSize:    fuzz.DefaultMaxSize,
		RejectCode: fuzz.DefaultRejectCode,
		Rate:       fuzz.DefaultRate,
		Timeout:    fuzz.DefaultTimeout,
	}
	o, flags := &f.fuzzing, cmd.Flags()
	flags.StringVar(&o.Exec, "exec", "", "the reader is the shell command `CMD`")
	flags.BoolVar(&o.Persistent, "persistent", false, "one process of --exec serves many cases")
	addNumber(cmd, &o.Session, "session", "send sessions of up to N messages, each from a fresh state", 1, longestSession)
	flags.BoolVar(&o.Reset, "reset", false, "the --persistent reader offers a reset, in place of a new process for each session")
	addNumber(cmd, &o.RejectCode, "reject-code", "the exit code with which --exec rejects a message", 1, 255)
	flags.StringVar(&o.Go, "go", "", "the reader is the native fuzz target of the Go `PACKAGE`")
	flags.StringVar(&o.GoTarget, "go-target", "", "the `NAME` of that target, if there are several")
	addNumber(cmd, &o.Cases, "cases", "run N cases; 0 only reruns the saved findings", 0, math.MaxInt)
	flags.Var(durationFlag{&o.Time}, "time", "run for this long instead, such as 90s or 5m")
	addNumber(cmd, &f.seed, "seed", "the seed of the random cases", 0, math.MaxInt)
	flags.Var(durationFlag{&o.Timeout}, "timeout", "the `TIME` after which a case is a hang")
	addNumber(cmd, &o.MaxSize, "max-size", "the most bytes in a case", 1, codec.DefaultSize)
	flags.BoolVar(&o.Strict, "strict", false, "rejecting a valid message is a finding too")
	flags.BoolVar(&o.RequireAccepted, "require-accepted", false, "fail if the reader accepts no case of some branch")
	flags.StringVar(&f.prelude, "prelude", "", "send the messages of `FILE` first, and judge cases by the tables that they leave")
	flags.StringVar(&o.Out, "out", "findings", "save findings in `DIR`, and rerun those in it first")
	flags.StringArrayVar(&o.Rerun, "rerun", nil, "only rerun the saved finding `FILE`")
	flags.StringVar(&o.Corpus, "corpus", "", "write each case or session as a file in `DIR`, for a coverage-guided fuzzer")
	flags.StringVar(&f.junit, "junit", "", "also write a JUnit report to `FILE`")
	f.addServerFlags(cmd)
	f.addCaseFlags(cmd)
	addFormat(cmd, &f.output, "text", "json", "junit")
	f.inputFlags = addInputFlags(a, cmd)
	flags.Lookup("from").Usage = "the `SENDER` whose messages the reader reads: client or server"

	cmd.RunE = func(_ *cobra.Command, files []string) error {
		if err := f.checkUsage(); err != nil {
			return err
		}
		if err := f.prepare(files); err != nil {
			return err
		}
		return f.fuzz()
	}
	return cmd
}

// prepare completes the options: it loads the schema, the seeds and the prelude.
func (f *fuzzFlags) prepare(files []string) error {
	o := &f.fuzzing
	if f.isAuto() && len(files) > 0 {
		if _, err := f.inputs(files); err != nil {
			return err
		}
	}
	if err := f.chooseServerMessages(); err != nil {
		return err
	}
	reading, err := f.options()
	if err == nil && f.setUnset(reading.Schema) {
		reading, err = f.options()
	}
	if err != nil {
		return err
	}
	if f.demo && f.path == "" && f.from == "" && len(reading.Schema.Protocol.Roots()) == 2 {
		f.app.notef("fuzzing the messages of the demo's client; --from server makes those of its server")
		f.from = "client"
		reading.Source.From = f.sender()
	}
	f.reads = slices.Concat(reading.Schema.Files, files, o.Rerun, []string{f.prelude})
	o.Schema, o.Limits = reading.Schema, reading.Limits
	o.From, o.Channel = f.sender(), reading.Source.Channel
	o.Seed = uint64(f.seed)
	o.Note = func(note string) { f.app.notef("%s", note) }
	o.Reproduce = f.reproduce
	if o.Rerun != nil {
		o.Cases = 0
	} else if o.Time > 0 && !f.cmd.Flags().Changed("cases") {
		o.Cases = math.MaxInt
	}
	if o.From == types.UnknownSender && len(o.Schema.Protocol.Roots()) == 2 {
		return usagef("the schema has a type for each sender: " +
			"add --from client for the messages that a server reads, or --from server")
	}
	root := o.Schema.Protocol.Root(o.From)
	if o.From == types.UnknownSender && root != nil && root.Has(types.ReadsSender) {
		f.app.notef("fuzzing the messages of the client; --from server makes those of the server")
	}
	if err := f.prepareServer(); err != nil {
		return err
	}
	if err := f.prepareCases(); err != nil {
		return err
	}
	if f.prelude != "" {
		if err := f.readPrelude(reading); err != nil {
			return err
		}
	}
	if len(files) == 0 && !f.cmd.Flags().Changed("hex") && (!f.demo || f.path != "") {
		if f.where != "" || f.format != "" {
			return usagef("--where and --input apply to the messages to start from, but there are none: " +
				"name a file, or - for standard input")
		}
		return nil
	}
	return f.readSeeds(files)
}

func (f *fuzzFlags) readSeeds(files []string) error {
	run, err := f.open(files)
	if err != nil {
		return err
	}
	err = f.fuzzing.ReadCapture(run.Pipeline)
	f.damagedSeeds = run.problems > 0
	if err != nil || len(f.fuzzing.Seeds) > 0 {
		return err
	}
	run.summarize(skipFailures)
	return errors.New("the input has no message of this sender to start from")
}

func (f *fuzzFlags) readPrelude(reading decode.Options) error {
	reading.Where, reading.Source.Format = "", ""
	run, err := f.start([]decode.Input{{Name: f.prelude}}, reading)
	if err != nil {
		return err
	}
	const overhead = 32 // bytes that each message counts beside its own
	o, size := &f.fuzzing, 0
	err = run.Each(func(r *decode.Result) error {
		if r.From == o.From || r.From == types.UnknownSender || o.From == types.UnknownSender {
			o.Prelude = append(o.Prelude, slices.Clone(r.Payload))
			size += len(r.Payload) + overhead
		}
		if size > codec.DefaultSize {
			return fmt.Errorf("the prelude is larger than the limit of %s", terminal.Bytes(codec.DefaultSize))
		}
		return nil
	})
	if err == nil && (len(o.Prelude) == 0 || run.problems > 0) {
		return fmt.Errorf("the prelude %s is damaged, or has no message of this sender", f.prelude)
	}
	return err
}

// reproducedFlags are the flags that bear on a saved finding, beside -D.
var reproducedFlags = []string{
	"schema", "demo", "type", "from", "channel", "port", "transport",
	"exec", "persistent", "reset", "reject-code",
	"udp", "probe", "rate", "allow-remote", "to", "start", "max-memory",
	"go", "go-target",
	"prelude", "timeout", "strict", "max-message-size", "max-values", "max-depth",
}

// reproduce returns this command with only the flags that bear on one saved finding.
func (f *fuzzFlags) reproduce(file string) string {
	words := []string{os.Args[0], "fuzz"}
	for _, define := range f.defines {
		words = append(words, "-D", define)
	}
	for _, name := range reproducedFlags {
		flag := f.cmd.Flags().Lookup(name)
		switch {
		case flag == nil || !flag.Changed || flag.Value.String() == "false":
		case flag.NoOptDefVal != "":
			words = append(words, "--"+name)
		case flag.Shorthand != "":
			words = append(words, "-"+flag.Shorthand, flag.Value.String())
		default:
			words = append(words, "--"+name, flag.Value.String())
		}
	}
	words = append(words, "--rerun", file)
	quote := terminal.ShellWord
	if runtime.GOOS == "windows" {
		quote = terminal.CmdWord
	}
	for i := range words {
		words[i] = quote(words[i])
	}
	return strings.Join(words, " ")
}

func (f *fuzzFlags) fuzz() error {
	ctx := untilInterrupted()
	// A file that cannot be written is refused before the run, and is made after it, since a panic would leave it behind.
	if err := f.writeJUnit(nil); err != nil {
		return err
	}
	report, runErr := fuzz.Run(ctx, f.fuzzing)
	if report == nil {
		return runErr
	}
	err := errors.Join(f.print(report), f.writeJUnit(report))
	switch {
	case err != nil:
		return err
	case runErr != nil && ctx.Err() == nil:
		return runErr
	case len(report.Findings) > 0:
		return errFound
	case runErr != nil:
		return errors.New("interrupted")
	case f.damagedSeeds || report.Failed():
		return errFound
	}
	return nil
}

func (f *fuzzFlags) print(report *fuzz.Report) error {
	switch f.output {
	case "json":
		return printJSON(f.app.stdout, report)
	case "junit":
		return report.WriteJUnit(f.app.stdout)
	}
	return report.WriteText(f.app.stdout)
}

// writeJUnit writes the file of --junit. With no report, it only checks that it could.
func (f *fuzzFlags) writeJUnit(report *fuzz.Report) error {
	if f.junit == "" {
		return nil
	}
	file, err := outfile.Create(f.junit, f.reads)
	if err != nil {
		return err
	}
	defer file.Abort()
	if report == nil {
		return nil
	}
	if err := report.WriteJUnit(file); err != nil {
		return err
	}
	return file.Commit()
}

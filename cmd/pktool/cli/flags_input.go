package cli

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pktool/pktool/captures/samples"
	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/types"
)

// inputFlags are the same for every command that reads messages. A command uses them like this:
//
//	run, err := input.open(files)
//	...
//	err = run.Each(take) // or run.Run, on every core
//	return run.finish(err, listFailures)
type inputFlags struct {
	*schemaFlags
	*limitFlags
	cmd *cobra.Command

	demo          bool
	countOnly     bool
	each          string
	fields        []string
	lastFrame     int
	format        string
	hex           []string
	from, where   string
	port, channel int
	surveyed      []decode.Input // by -s auto, which may have begun to read the first
}

// addInputFlags adds the schema's flags and all that choose messages. Add the command's own first: they lead its help.
func addInputFlags(a *app, cmd *cobra.Command) *inputFlags {
	f := addSharedInputFlags(a, cmd)
	addChoice(cmd, &f.format, "input", "", "the inputs' `FORMAT`, if their names do not imply it",
		"pcap", "hex", "base64", "jsonl", "raw")
	cmd.Flags().StringArrayVar(&f.hex, "hex", nil, "read a message, given in `HEX`; may be repeated")
	f.limitFlags = addLimitFlags(cmd)
	return f
}

// addSharedInputFlags adds the part of the input flags that also serves encode. The caller adds the limits.
func addSharedInputFlags(a *app, cmd *cobra.Command) *inputFlags {
	f := &inputFlags{schemaFlags: addSchemaFlags(a, cmd), cmd: cmd, channel: -1}
	flags := cmd.Flags()
	flags.BoolVar(&f.demo, "demo", false, "use the built-in sample game: its schema and, without other input, its capture")
	flags.Var(&conditions{all: &f.where}, "where", "keep the messages for which `EXPR` holds; if repeated, all must hold")
	addNumber(cmd, &f.port, "port", "the server's port, in place of the protocol's", 1, math.MaxUint16)
	forms := transport.Forms()
	flags.StringVar(&f.transport, "transport", "",
		"the `NAME` of the transport, in place of the protocol's: "+strings.Join(forms, ", "))
	complete(cmd, "transport", cobra.FixedCompletions(forms, cobra.ShellCompDirectiveNoFileComp))
	addChoice(cmd, &f.from, "from", "", "the `SENDER` of messages that do not show theirs", "client", "server")
	addNumber(cmd, &f.channel, "channel", "the channel of messages that have none", 0, math.MaxInt32)
	return f
}

// hasSchema reports whether the flags name a schema.
func (f *inputFlags) hasSchema() bool { return f.path != "" || f.demo }

// sender returns the sender that --from names.
func (f *inputFlags) sender() types.Sender {
	switch f.from {
	case "client":
		return types.Client
	case "server":
		return types.Server
	}
	return types.UnknownSender
}

// load returns the schema of -s or --demo, or else one that declares nothing.
func (f *inputFlags) load() (*schema.Schema, error) {
	if !f.demo || f.path != "" {
		return f.schemaFlags.load()
	}
	options, err := f.schemaFlags.options()
	if err != nil {
		return nil, err
	}
	return schema.Parse("demo.pks", samples.DemoSchema, options)
}

// inputs returns what the arguments and flags name, and makes the choice of -s auto.
func (f *inputFlags) inputs(files []string) ([]decode.Input, error) {
	if f.surveyed != nil {
		return f.surveyed, nil
	}
	inputs, err := f.namedInputs(files)
	if err == nil && f.isAuto() {
		err = f.chooseSchema(&inputs[0])
		f.surveyed = inputs
	}
	return inputs, err
}

// namedInputs returns the files or the --hex messages. With none, it is standard input, unless that is a terminal.
func (f *inputFlags) namedInputs(files []string) ([]decode.Input, error) {
	given := f.cmd.Flags().Changed("hex")
	switch {
	case given && (len(files) > 0 || f.format != ""):
		return nil, usagef("--hex gives the messages to read, so it cannot go with files or --input")
	case given:
		return f.hexInput()
	case len(files) == 0 && f.demo && f.format == "":
		return []decode.Input{{Name: "demo.pcapng", Reader: strings.NewReader(samples.DemoCapture)}}, nil
	case len(files) == 0 && terminal.IsTerminal(f.app.stdin):
		return nil, usagef("there is nothing to read: name a file, or - for standard input")
	case len(files) == 0:
		files = []string{"-"}
	}
	inputs := make([]decode.Input, len(files))
	for i, name := range files {
		inputs[i].Name = name
		if name == "-" {
			inputs[i].Reader = f.app.stdin
		} else if isSchemaFile(name) {
			return nil, usagef("%s is a schema, not an input: write -s %[1]s", terminal.ShellWord(name))
		}
	}
	return inputs, nil
}

// hexInput makes one input of the messages of --hex, so that they are frames of one connection.
func (f *inputFlags) hexInput() ([]decode.Input, error) {
	var content []byte
	for _, text := range f.hex {
		payload, err := decode.ParseHex(text)
		switch {
		case err != nil:
			return nil, usagef("--hex: %w", err)
		case len(f.hex) == 1:
			f.format = string(decode.Raw)
			content = payload
		case len(payload) == 0:
			return nil, usagef("--hex: an empty message cannot go with others; give them as records, with --input jsonl")
		default:
			f.format = string(decode.Hex)
			content = fmt.Appendf(content, "%x\n", payload)
		}
	}
	return []decode.Input{{Name: "--hex", Reader: bytes.NewReader(content)}}, nil
}

// options loads the schema, and returns the pipeline's options for a command to adjust before [inputFlags.start].
func (f *inputFlags) options() (decode.Options, error) {
	loaded, err := f.load()
	options := decode.Options{
		Schema: loaded, Where: f.where, CountOnly: f.countOnly, Limits: f.limits(), TableSize: f.tables,
		Each: f.each, Fields: f.fields, LastFrame: f.lastFrame,
		Source: decode.SourceOptions{Format: decode.Format(f.format), Port: uint16(f.port), From: f.sender()},
	}
	if f.channel >= 0 {
		options.Source.Channel = &f.channel
	}
	return options, err
}

// open makes the pipeline that the flags and the file arguments describe.
func (f *inputFlags) open(files []string) (*run, error) {
	inputs, err := f.inputs(files)
	if err != nil {
		return nil, err
	}
	options, err := f.options()
	if err != nil {
		return nil, err
	}
	return f.start(inputs, options)
}

// start is the second half of open. Unless the options have their own callback, problems go to standard error.
func (f *inputFlags) start(inputs []decode.Input, options decode.Options) (*run, error) {
	r := &run{app: f.app, reads: filesRead(options.Schema, inputs)}
	if options.Source.Problem == nil {
		options.Source.Problem = func(p decode.Problem) { r.problem(p.String()) }
	}
	var err error
	r.Pipeline, err = decode.Open(inputs, options)
	if err == nil && f.path != "" && !r.Typed() && options.Schema.Protocol == (types.Protocol{}) {
		err = fmt.Errorf("the schema %s is empty", f.path)
	}
	return r, err
}

// filesRead names the files of a schema and of some inputs, which no output may replace. "-" is standard input.
func filesRead(s *schema.Schema, inputs []decode.Input) []string {
	names := slices.Clone(s.Files)
	for _, input := range inputs {
		if input.Reader == nil || input.Name == "-" {
			names = append(names, input.Name)
		}
	}
	return names
}

package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/decode/output"
	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/network/transport"
)

func encodeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "encode [FILE...]",
		Short: "Turn values into messages",
		Long: `Encode the values of records, as decode -f jsonl prints them, from files or standard input.
Lengths and checksums are computed. A record that has an error, or no value, passes on its payload.`,
		Example: `  pktool encode -s game.pks -t Input --value '{"seq":1,"jump":true}'
  pktool decode match.pcapng -s game.pks -f jsonl | jq -c '.value.seq += 1' |
    pktool encode -s game.pks -w edited.pcapng`,
	}
	var format, capture string
	var values []string
	flags := cmd.Flags()
	addFormat(cmd, &format, "hex", "jsonl")
	flags.StringVarP(&capture, "write", "w", "",
		"write a pcapng capture, in the schema's transport, to `FILE`; - is standard output")
	flags.StringArrayVar(&values, "value", nil, "encode a bare value, given as `JSON`; may be repeated")
	input := addSharedInputFlags(a, cmd)
	flags.Lookup("demo").Usage = "use the schema of the built-in sample game"
	input.limitFlags = addLimitFlags(cmd)
	addChoice(cmd, &input.format, "input", "", "the inputs' `FORMAT`, which is always", "jsonl")

	cmd.RunE = func(_ *cobra.Command, files []string) error {
		if flags.Changed("write") && flags.Changed("format") {
			return usagef("-w writes a capture, so it cannot go with -f")
		}
		if len(files) == 1 && strings.HasPrefix(files[0], `{"`) {
			return usagef("the arguments are files of records: to encode this value, put --value before it")
		}
		input.format = string(decode.Records)
		inputs, err := valueInput(values, files)
		if !flags.Changed("value") {
			inputs, err = input.inputs(files)
		}
		if err != nil {
			return err
		}
		options, err := input.options()
		if err != nil {
			return err
		}
		options.Encode = true
		run, err := input.start(inputs, options)
		switch {
		case err != nil:
			return err
		case flags.Changed("write"):
			return encodeCapture(run, capture)
		}
		report, err := output.Print(run.stream(), run.Pipeline, output.Options{Format: output.Format(format)})
		if report.LeftOut != "" {
			a.notef("warning: hex has no place for the %s that a reader needs: write records, with -f jsonl", report.LeftOut)
		}
		if output.Format(format).ShowsErrors() {
			return run.finish(err, countFailures)
		}
		return run.finish(err, listFailures)
	}
	return cmd
}

// valueInput wraps the JSON of each --value in a record.
func valueInput(values, files []string) ([]decode.Input, error) {
	if len(files) > 0 {
		return nil, usagef("--value gives the values to encode, so it cannot go with files")
	}
	var records []byte
	for _, value := range values {
		var json jsontext.Scanner
		json.Reset([]byte(value))
		text := json.Value()
		if !json.End() {
			return nil, usagef("--value: %w", json.Err())
		}
		records = append(records, `{"value":`...)
		records = jsontext.AppendCompact(records, text)
		records = append(records, "}\n"...)
	}
	return []decode.Input{{Name: "--value", Reader: bytes.NewReader(records)}}, nil
}

// errNothingEncoded keeps an empty capture from replacing a good one.
var errNothingEncoded = errors.New("nothing encoded")

func encodeCapture(run *run, path string) error {
	protocol := &run.Options().Schema.Protocol
	if !transport.HasPeers(protocol) {
		const advice = "To write each as a bare datagram, add --transport udp, here and when decoding"
		return fmt.Errorf("-w cannot wrap messages in %s. %s", protocol.Transport, advice)
	}
	if path == "" {
		return usagef("-w needs a file's name")
	}
	if path != "-" {
		run.showProgress()
	} else if terminal.IsTerminal(run.stream()) {
		return usagef("a capture is binary, so it is not written to a terminal: give -w a file, or pipe it")
	}
	err := writeFile(path, run.reads, func(file io.Writer) error {
		written, err := output.WriteConnections(file, run.Pipeline, func(f decode.Failure) { run.problem(f.String()) })
		if err == nil && written == 0 && run.problems+run.Totals().Failed.Count > 0 {
			return errNothingEncoded
		}
		return err
	})
	if errors.Is(err, errNothingEncoded) {
		defer run.app.notef("no message could be written, so %s was left as it was", terminal.Escape(path))
		err = nil
	}
	return run.finish(err, listFailures)
}

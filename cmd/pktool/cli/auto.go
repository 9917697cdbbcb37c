package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/terminal"
)

// How much of a capture -s auto reads before it decides. A pipe that pauses is not waited for once it has given enough.
const (
	surveyedDatagrams = 20000
	enoughDatagrams   = 256
)

// isAuto reports whether -s asks for the library to be found. A file of that name is still a schema.
func (f *schemaFlags) isAuto() bool {
	info, err := os.Stat(f.path)
	return strings.EqualFold(f.path, "auto") && (err != nil || info.IsDir())
}

var errAutoNeedsCapture = usagef("-s auto finds the library from a capture, and there is none here: " +
	"name the library, or a schema")

// chooseSchema replaces -s auto with the flags that the first input calls for. Those that were given stay.
func (f *inputFlags) chooseSchema(first *decode.Input) error {
	if cmp.Or(decode.Format(f.format), decode.FormatOf(first.Name)) != decode.Capture || f.cmd.Name() == "encode" {
		return errAutoNeedsCapture
	}
	contents, err := survey(first, uint16(f.port))
	if err != nil {
		return err
	}
	if contents.Engine == "" || f.port != 0 && f.port != int(contents.EnginePort) {
		return noLibraryError(&contents)
	}
	f.path, f.port = contents.Engine, int(contents.EnginePort)
	f.transport = cmp.Or(f.transport, contents.Transport, "udp")
	f.defines = slices.Concat(contents.EngineDefines, f.defines)
	flags := fmt.Sprintf("-s %s --transport %s --port %d", f.path, terminal.ShellWord(f.transport), f.port)
	for _, define := range f.defines {
		flags += " -D " + terminal.ShellWord(define)
	}
	f.app.notef("-s auto chose %s", flags)
	return nil
}

func noLibraryError(contents *decode.Contents) error {
	lines := []string{"-s auto found no library that fits.", contents.String(), cmp.Or(contents.EngineHint(), contents.Hint())}
	return errors.New(strings.TrimSpace(strings.Join(lines, "\n")))
}

// survey returns what the start of a capture holds. If that can be read only once, the input is made to give it again.
func survey(input *decode.Input, port uint16) (decode.Contents, error) {
	info, err := os.Stat(input.Name)
	isPipe := err == nil && !info.Mode().IsRegular() && !info.IsDir()
	if input.Reader == nil && isPipe {
		input.Reader, err = os.Open(input.Name)
		if err != nil {
			return decode.Contents{}, err
		}
	}
	surveyed := *input
	if input.Reader != nil {
		start := &pipeStart{from: input.Reader}
		surveyed.Reader = start
		input.Reader = rewoundPipe{start}
	}
	datagrams := 0
	idle := func() error {
		if datagrams >= enoughDatagrams {
			return decode.ErrStop
		}
		return nil
	}
	options := decode.SourceOptions{Format: decode.Capture, Port: port, Idle: idle}
	source, err := decode.OpenSource([]decode.Input{surveyed}, options)
	if err != nil {
		return decode.Contents{}, err
	}
	err = source.Each(func(*decode.Message) error {
		datagrams++
		if datagrams == surveyedDatagrams {
			return decode.ErrStop
		}
		return nil
	})
	all := source.Summary().Captures
	if len(all) > 0 {
		return all[0], nil
	}
	return decode.Contents{}, err
}

package output

import (
	"fmt"
	"io"

	"github.com/pktool/pktool/decode"
)

// Format is a way to print messages.
type Format string

// The formats.
const (
	Tree  Format = "tree"  // a row for each field, with its bit offset and width
	Line  Format = "line"  // a line for each message
	JSONL Format = "jsonl" // a record for each message
	CSV   Format = "csv"   // a row for each message, with a column for each leaf
	Hex   Format = "hex"   // each whole payload
	Count Format = "count" // only the number of messages
)

// ShowsErrors reports whether the format prints each message's error.
func (f Format) ShowsErrors() bool { return f == Tree || f == Line || f == JSONL }

// Options say how to print.
type Options struct {
	Format       Format
	Limit        int  // stop after this many messages, or items of the pipeline's Each; 0 means all
	Payload      bool // show the bytes of messages that decode, too
	Expand       bool // in a tree, show the fields inside a struct that stands for a number or a text
	Int64Strings bool // quote the integers that a float64 would round
	Colour       bool
}

// Report says what was printed.
type Report struct {
	Printed int
	// BareLargeInt says that a record holds an unquoted integer that a float64 would round.
	BareLargeInt bool
	// LeftOut names what a message that was encoded as hex needs beside its bytes:
	// "variants", "arguments", "channel", "reconnect" or "baseline".
	LeftOut string
}

// Print runs a pipeline and writes its results to w, in large pieces and whenever the input pauses.
func Print(w io.Writer, pipeline *decode.Pipeline, options Options) (Report, error) {
	var report Report
	format, known := formats[options.Format]
	if !known {
		return report, fmt.Errorf("unknown output format %q", options.Format)
	}
	selected := newSelection(pipeline, options)
	if selected != nil {
		format, known = subjectFormats[options.Format]
		if !known {
			return report, fmt.Errorf("the %s format shows whole messages, not items or fields", options.Format)
		}
	}
	if options.Format == CSV {
		if _, err := w.Write(selected.appendHeader(nil)); err != nil {
			return report, err
		}
	}
	newPrinter := func() decode.Consumer {
		p := &printer{
			Options:   options,
			format:    format,
			encoding:  pipeline.Options().Encode,
			channel:   pipeline.Options().Source.Channel,
			selection: selected,
			out:       w,
			report:    &report,
		}
		if options.Format == CSV && selected.fields == nil {
			p.cells = newCSVRow(selected.columns)
		}
		p.json.Int64Strings = options.Int64Strings && options.Format == JSONL
		if options.Colour {
			p.style = colours
		}
		return p
	}
	var err error
	if options.Limit > 0 {
		err = pipeline.RunAlone(newPrinter())
	} else {
		err = pipeline.Run(newPrinter)
	}
	if err == nil && options.Format == Count {
		_, err = fmt.Fprintln(w, report.Printed)
	}
	return report, err
}

var formats = map[Format]func(*printer, *decode.Result){
	Tree:  (*printer).tree,
	Line:  (*printer).line,
	JSONL: (*printer).record,
	CSV:   (*printer).csvRow,
	Hex:   (*printer).hexLine,
	Count: func(*printer, *decode.Result) {},
}

// Package output prints the results of a pipeline, for people and for programs, or writes them as a capture.
package output

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema/codec"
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
	// LeftOut names what a message that was encoded as hex needs beside its bytes: "variants", "arguments", "channel", "reconnect" or "baseline".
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
		p := &printer{Options: options, out: w, report: &report, format: format, encoding: pipeline.Options().Encode, selection: selected}
		p.channel = pipeline.Options().Source.Channel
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

// fullSize is the output, in bytes, at which a printer asks to be committed.
const fullSize = 256 << 10

// printer renders batches of results into its buffer.
type printer struct {
	Options
	envelope
	format   func(*printer, *decode.Result)
	encoding bool // the pipeline encodes
	channel  *int // that a reader is told, if any
	leftOut  string
	style    palette
	json     codec.Printer

	selection *selection // nil when whole messages are printed
	subject   codec.Node // of the selection, which format prints
	path      pathCursor
	cell      []byte
	cells     *csvRow // for CSV without fields

	buffer []byte
	taken  int
	alone  bool // nothing that comes before the buffer is still to be written

	// These belong to the goroutine of the run.
	out    io.Writer
	report *Report
	err    error
}

// ValuesOnly reports whether the printer reads nothing of a message's nodes but their values: no offset, width or part.
func (p *printer) ValuesOnly() bool {
	if p.Format == CSV {
		return !slices.ContainsFunc(p.selection.columns, func(c column) bool { return c.seesParts })
	}
	return p.Format != Tree
}

func (p *printer) Take(r *decode.Result) bool {
	p.alone = r.Alone
	if p.selection == nil {
		p.format(p, r)
		p.taken++
	} else {
		p.takeSubjects(r)
	}
	return len(p.buffer) >= fullSize || p.err != nil || p.reachedLimit()
}

func (*printer) IgnoresTables() {}

func (p *printer) reachedLimit() bool { return p.Limit > 0 && p.report.Printed+p.taken >= p.Limit }

func (p *printer) Commit() error {
	p.flush()
	p.report.Printed, p.taken = p.report.Printed+p.taken, 0
	p.report.BareLargeInt = p.report.BareLargeInt || p.json.SawLargeInt && p.Format == JSONL
	p.report.LeftOut = cmp.Or(p.report.LeftOut, p.leftOut)
	if p.err == nil && p.reachedLimit() {
		return decode.ErrStop
	}
	return p.err
}

func (p *printer) flush() {
	if p.err == nil && len(p.buffer) > 0 {
		_, p.err = p.out.Write(p.buffer)
	}
	p.buffer = p.buffer[:0]
}

// spill writes out the start of a large message, if it may.
func (p *printer) spill() {
	if p.alone && len(p.buffer) >= 2*fullSize {
		p.flush()
	}
}

func (p *printer) wantsPayload(r *decode.Result) bool {
	return p.Payload || r.Err != nil || r.Type == nil
}

// hexLine prints a payload, unless it was not all captured or could not be encoded.
func (p *printer) hexLine(r *decode.Result) {
	if r.Missing == 0 && (r.Err == nil || !p.encoding) {
		p.writeHex(r.Payload)
		p.write("\n")
	}
	if p.encoding && r.Err == nil && p.leftOut == "" {
		p.leftOut = neededBesides(r, carried{channel: p.channel})
	}
}

package output

import (
	"cmp"
	"io"
	"slices"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/codec"
)

// fullSize is the output, in bytes, at which a printer asks to be committed.
const fullSize = 256 << 10

// printer renders batches of results into its buffer.
type printer struct {
	Options
	envelope
	format   func(*printer, *decode.Result)
	encoding bool   // the pipeline encodes
	channel  *int   // that a reader is told, if any
	leftOut  string // as in Report
	style    palette
	json     codec.Printer

	selection *selection // nil when whole messages are printed
	subject   codec.Node // of the selection, which format prints
	path      pathCursor
	cell      []byte
	cells     *csvRow // for CSV without fields

	buffer []byte
	taken  int  // messages or subjects since the last Commit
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

// IgnoresTables spares the pipeline a snapshot of the tables for each batch.
func (*printer) IgnoresTables() {}

func (p *printer) reachedLimit() bool { return p.Limit > 0 && p.report.Printed+p.taken >= p.Limit }

func (p *printer) Commit() error {
	p.flush()
	p.report.Printed += p.taken
	p.taken = 0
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

// spill writes out the start of a large message, if all that comes before it has been written.
func (p *printer) spill() {
	if p.alone && len(p.buffer) >= 2*fullSize {
		p.flush()
	}
}

// wantsPayload reports whether to show a message's bytes: on request, or when there is no whole value to show.
func (p *printer) wantsPayload(r *decode.Result) bool {
	return p.Payload || r.Err != nil || r.Type == nil
}

func (p *printer) write(text string) { p.buffer = append(p.buffer, text...) }

func (p *printer) paint(style terminal.Style, text string) {
	p.write(string(style))
	p.write(text)
	p.write(style.End())
}

func (p *printer) writeInt(n int) { p.buffer = jsontext.AppendInt(p.buffer, n) }

// writeHex writes bytes in pieces, so that a large message is never held twice over.
func (p *printer) writeHex(bytes []byte) {
	for len(bytes) > 0 {
		piece := bytes[:min(len(bytes), pieceSize)]
		p.buffer = jsontext.AppendHex(p.buffer, piece)
		bytes = bytes[len(piece):]
		p.spill()
	}
}

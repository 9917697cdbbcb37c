package output

import (
	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// selection says what is printed of a message when that is not simply all of it: its items, some fields, or CSV's columns.
type selection struct {
	each    bool
	fields  []field
	columns []column // for CSV without fields
	// CSV has these columns only when they can hold something.
	files, payload bool
}

// field is an expression of the pipeline's Fields.
type field struct {
	name string
	many bool // its path goes through a list
}

// newSelection returns nil if whole messages are printed.
func newSelection(pipeline *decode.Pipeline, options Options) *selection {
	asked := pipeline.Options()
	if asked.Each == "" && len(asked.Fields) == 0 && options.Format != CSV {
		return nil
	}
	s := &selection{
		each:    asked.Each != "",
		files:   len(pipeline.Source().Inputs()) > 1,
		payload: options.Payload || !pipeline.Typed() && asked.Fields == nil,
	}
	for i, name := range asked.Fields {
		s.fields = append(s.fields, field{name, pipeline.Query().Values[i].Op == types.Each})
	}
	if options.Format == CSV && s.fields == nil {
		s.columns = columnsOf(pipeline.SubjectTypes())
	}
	return s
}

var subjectFormats = map[Format]func(*printer, *decode.Result){
	Tree:  (*printer).subjectTree,
	Line:  (*printer).subjectLine,
	JSONL: (*printer).subjectRecord,
	CSV:   (*printer).csvRow,
	Count: nil,
}

// takeSubjects prints each subject of a result: an item that the query kept, or else the root.
func (p *printer) takeSubjects(r *decode.Result) {
	if p.Format == Count {
		p.taken += r.CountSubjects()
		if p.Limit > 0 {
			p.taken = min(p.taken, p.Limit-p.report.Printed)
		}
		return
	}
	p.path.reset(r.Root())
	for subject := range r.Subjects() {
		p.subject = subject
		p.format(p, r)
		p.spill()
		p.taken++
		if p.err != nil || p.reachedLimit() {
			break
		}
	}
}

func (p *printer) subjectRecord(r *decode.Result) {
	p.buffer = p.appendRecordStart(p.buffer, &r.Message)
	p.buffer = append(p.buffer, p.typeKey(r)...)
	p.write(`,"size":`)
	p.writeInt(len(r.Payload))
	if p.Payload {
		p.quotedHex(`,"payload":`, r.Payload, "")
	}
	if p.selection.each {
		p.stringKey(`,"path":`, string(p.path.to(p.subject)))
	}
	p.write(`,"value":`)
	if p.selection.fields == nil {
		p.value(r, p.subject)
	} else {
		separator := "{"
		for i, f := range p.selection.fields {
			p.stringKey(separator, f.name)
			p.write(":")
			p.fieldValue(r, i, ",", func(n codec.Node) { p.value(r, n) })
			separator = ","
		}
		p.write("}")
	}
	p.endRecord(r)
}

// fieldValue prints a field's value, or a list of them if it has many.
func (p *printer) fieldValue(r *decode.Result, index int, separator string, write func(codec.Node)) {
	many := p.selection.fields[index].many
	if many {
		p.write("[")
	}
	before := ""
	for n := range r.Cells(index) {
		p.write(before)
		write(n)
		before = separator
	}
	if many {
		p.write("]")
	}
}

// subjectLine prints "frame 12  entities[3]  id=65 health=4".
func (p *printer) subjectLine(r *decode.Result) {
	p.startHeading(r)
	if p.selection.each {
		p.write("  " + terminal.Escape(string(p.path.to(p.subject))))
	}
	p.write(p.style.heading.End() + " ")
	for i, f := range p.selection.fields {
		p.write(" ")
		p.paint(p.style.name, terminal.Escape(f.name))
		p.write("=")
		p.fieldValue(r, i, " ", p.inline)
	}
	switch {
	case p.selection.fields != nil:
	case p.subject.Type().Kind == types.Struct:
		p.write(" ")
		p.inlineItems(p.subject)
	default:
		p.write(" ")
		p.inline(p.subject)
	}
	p.endLine(r, p.Payload)
}

func (p *printer) subjectTree(r *decode.Result) {
	if p.selection.fields != nil {
		p.subjectLine(r)
		return
	}
	p.heading(r)
	p.write("  ")
	p.paint(p.style.name, terminal.Escape(string(p.path.to(p.subject))))
	p.treeOf(r, p.subject, p.Payload)
}

package output

import (
	"bytes"
	"math"
	"strconv"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/csvtext"
	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

func (p *printer) csvRow(r *decode.Result) {
	s, start := p.selection, len(p.buffer)
	for i, f := range s.fields {
		p.cell = append(p.cell[:0], '[')
		for n := range r.Cells(i) {
			if f.many {
				p.cell = append(n.AppendJSON(p.cell), ',')
			} else {
				p.csvValue(n)
			}
		}
		if f.many {
			p.cell = append(bytes.TrimSuffix(p.cell, []byte(",")), ']')
			p.buffer = append(csvtext.AppendJSON(p.buffer, p.cell), ',')
		}
	}
	if s.fields == nil {
		p.csvEnvelope(r)
		p.csvCells()
		if r.Err != nil {
			p.csvText(string(r.Err.Kind) + ": " + r.Err.Error())
		} else {
			p.write(",")
		}
	}
	if s.payload {
		p.buffer = append(jsontext.AppendHex(p.buffer, r.Payload), ',')
	}
	p.buffer = p.buffer[:len(p.buffer)-1]
	if len(p.buffer) == start {
		p.write(`""`) // readers skip a blank line
	}
	p.write("\n")
}

// csvText prints a cell and the comma after it, as the other csv methods do.
func (p *printer) csvText(text string) { p.buffer = append(csvtext.Append(p.buffer, text), ',') }

func (p *printer) csvEnvelope(r *decode.Result) {
	if p.selection.files {
		p.csvText(r.File)
	}
	p.writeInt(r.Frame)
	p.write(",")
	if !r.Time.IsZero() {
		p.buffer = p.appendTime(p.buffer, r.Time)
	}
	p.write(",")
	if r.Src.IsValid() {
		p.buffer = csvtext.Append(p.buffer, string(p.address(r.Src)))
	}
	p.write(",")
	if r.Dst.IsValid() {
		p.buffer = csvtext.Append(p.buffer, string(p.address(r.Dst)))
	}
	p.write(",")
	p.write(r.From.String())
	p.write(",")
	if r.Channel >= 0 {
		p.writeInt(r.Channel)
	}
	p.write(",")
	p.csvText(r.TypeName)
	p.writeInt(len(r.Payload))
	p.write(",")
	if p.selection.each {
		p.csvText(string(p.path.to(p.subject)))
	}
}

// csvShown prints what a column shows of the node at its path.
func (p *printer) csvShown(c column, n codec.Node) {
	value, member := c.shows(n)
	if member != nil {
		p.csvText(member.Name)
	} else {
		p.csvValue(value)
	}
}

func (p *printer) csvValue(n codec.Node) {
	t := n.Type()
	switch {
	case !n.Exists() || n.Null():
		p.write(",")
	case t.Kind == types.String || t.Kind == types.CString:
		p.csvText(string(n.Bytes()))
	case t.Kind == types.Enum && t.Member(n.Int()) >= 0:
		p.csvText(t.Members[t.Member(n.Int())].Name)
	case t.Kind == types.Bool || t.Class() == types.IntClass,
		t.Class() == types.FloatClass && !math.IsInf(n.Float(), 0) && !math.IsNaN(n.Float()):
		p.buffer = append(p.json.Append(p.buffer, n), ',')
	case !isLeaf(n):
		p.cell = n.AppendJSON(p.cell[:0])
		p.buffer = append(csvtext.AppendJSON(p.buffer, p.cell), ',')
	default:
		p.cell = n.AppendJSON(p.cell[:0])
		if _, err := strconv.ParseFloat(string(p.cell), 64); err == nil {
			p.buffer = append(append(p.buffer, p.cell...), ',')
		} else if text, err := strconv.Unquote(string(p.cell)); err == nil {
			p.csvText(text)
		} else {
			p.csvText(string(p.cell))
		}
	}
}

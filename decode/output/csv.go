package output

import (
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/csvtext"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// maxColumns bounds the columns for values. Where leaves would pass it, the deepest structs become one column of JSON each.
const maxColumns = 1024

// column is a path from the subject, in which "" stands for every item of a list.
type column struct {
	steps []string
	whole bool // a compound value is shown as JSON; otherwise its leaves have columns of their own
}

var envelopeColumns = []string{"file", "frame", "time", "src", "dst", "from", "channel", "type", "size", "path", "payload", "error", "value"}

func (c column) name() string {
	var name string
	for _, step := range c.steps {
		if step == "" {
			name += "[]"
		} else {
			name += "." + step
		}
	}
	if bare, named := strings.CutPrefix(name, "."); named && !slices.Contains(envelopeColumns, bare) && c.steps[0] != "value" {
		return bare
	}
	return "value" + name
}

// columnsOf returns the columns of the deepest layout that fits.
func columnsOf(subjects []*types.Type) (columns []column) {
	for depth := 1; ; depth++ {
		layout := columnLayout{depth: depth}
		if layout.add(nil, subjects); depth > 1 && len(layout.columns) > maxColumns {
			return columns
		}
		if columns = layout.columns; !layout.cut {
			return columns
		}
	}
}

type columnLayout struct {
	depth   int
	columns []column
	inside  []*types.Type
	cut     bool // some value is whole only because of the depth
}

// shapesOf adds what a value of type t may be once its wrappers are taken off.
func shapesOf(t *types.Type, seen map[*types.Type]bool, shapes []*types.Type) []*types.Type {
	if t == nil || seen[t] {
		return shapes
	}
	switch seen[t] = true; {
	case t.Shape == t:
		return append(shapes, t)
	case t.Shape != nil:
		return shapesOf(t.Shape, seen, shapes)
	case t.Kind != types.Struct:
		return shapesOf(t.Elem, seen, shapes)
	}
	for _, f := range t.Fields {
		if f.Slot == t.Inline {
			shapes = shapesOf(f.Type, seen, shapes)
		}
	}
	return shapes
}

func (l *columnLayout) add(steps []string, possible []*types.Type) {
	var shapes []*types.Type
	seen := map[*types.Type]bool{}
	for _, t := range possible {
		shapes = shapesOf(t, seen, shapes)
	}
	var names []string
	own, recurs, inner := false, false, map[string][]*types.Type{}
	for _, t := range shapes {
		compound := t.Kind == types.Struct || t.Kind == types.List
		own = own || !compound && t.Kind != types.Null || t.Kind == types.Struct && len(t.Fields) == 0 && len(steps) > 0
		recurs = recurs || t.Kind != types.List && len(t.Fields) > 0 && slices.Contains(l.inside, t)
		for _, f := range t.Fields {
			if f.Role == types.Visible {
				if inner[f.Name] == nil {
					names = append(names, f.Name)
				}
				inner[f.Name] = append(inner[f.Name], f.Type)
			}
		}
	}
	const deepest = 32
	if names != nil && (recurs || len(steps) == l.depth) {
		l.columns, l.cut = append(l.columns, column{steps, true}), l.cut || !recurs && l.depth < deepest
		return
	}
	if own {
		l.columns = append(l.columns, column{steps, names == nil})
	}
	l.inside = append(l.inside, shapes...)
	for _, name := range names {
		if l.depth == 1 || len(l.columns) <= maxColumns {
			l.add(append(slices.Clip(steps), name), inner[name])
		}
	}
	l.inside = l.inside[:len(l.inside)-len(shapes)]
}

func (s *selection) appendHeader(dst []byte) []byte {
	var names []string
	for _, f := range s.fields {
		names = append(names, f.name)
	}
	if s.fields == nil {
		if s.files {
			names = append(names, "file")
		}
		if names = append(names, "frame", "time", "src", "dst", "from", "channel", "type", "size"); s.each {
			names = append(names, "path")
		}
		for _, c := range s.columns {
			names = append(names, c.name())
		}
		names = append(names, "error")
	}
	if s.payload {
		names = append(names, "payload")
	}
	for _, name := range names {
		dst = append(csvtext.Append(dst, name), ',')
	}
	return append(dst[:len(dst)-1], '\n')
}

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
			p.csvText(strings.TrimSuffix(string(p.cell), ",") + "]")
		}
	}
	if s.fields == nil {
		p.csvEnvelope(r)
		for _, c := range s.columns {
			p.csvColumn(c)
		}
		if r.Err != nil {
			p.csvText(string(r.Err.Kind) + ": " + r.Err.Error())
		} else {
			p.write(",")
		}
	}
	if s.payload {
		p.buffer = append(hex.AppendEncode(p.buffer, r.Payload), ',')
	}
	if p.buffer = p.buffer[:len(p.buffer)-1]; len(p.buffer) == start {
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
	if p.write(","); !r.Time.IsZero() {
		p.buffer = p.appendTime(p.buffer, r.Time)
	}
	if p.write(","); r.Src.IsValid() {
		p.buffer = csvtext.Append(p.buffer, string(p.address(r.Src)))
	}
	if p.write(","); r.Dst.IsValid() {
		p.buffer = csvtext.Append(p.buffer, string(p.address(r.Dst)))
	}
	if p.write("," + r.From.String() + ","); r.Channel >= 0 {
		p.writeInt(r.Channel)
	}
	p.write(",")
	p.csvText(r.TypeName)
	p.writeInt(len(r.Payload))
	if p.write(","); p.selection.each {
		p.csvText(string(p.path.to(p.subject)))
	}
}

// shows returns what a column shows of the value at its path: for a union, its member.
func (c column) shows(n codec.Node) (value codec.Node, member string) {
	switch {
	case c.whole || isLeaf(n) || n.Descendants() == 0 && n.Type().Kind == types.Struct:
		return n, ""
	case n.Type().Kind == types.Union:
		return codec.Node{}, n.First().Field().Name
	}
	return codec.Node{}, ""
}

func (p *printer) csvColumn(c column) {
	n, steps := p.subject, c.steps
	for ; len(steps) > 0 && steps[0] != ""; steps = steps[1:] {
		n = n.Child(steps[0])
	}
	switch value, member := c.shows(n); {
	case len(steps) > 0 && n.Type().Kind == types.List:
		p.cell = c.appendThrough(p.cell[:0], n, steps)
		p.csvText(string(p.cell))
	case len(steps) > 0:
		p.write(",")
	case member != "":
		p.csvText(member)
	default:
		p.csvValue(value)
	}
}

// appendThrough appends as JSON what lies at some steps from n. An item without it gives null, so that a list's columns line up.
func (c column) appendThrough(dst []byte, n codec.Node, steps []string) []byte {
	switch {
	case len(steps) == 0:
		value, member := c.shows(n)
		if member != "" {
			return strconv.AppendQuote(dst, member)
		}
		return value.AppendJSON(dst)
	case steps[0] != "":
		return c.appendThrough(dst, n.Child(steps[0]), steps[1:])
	case n.Type().Kind != types.List:
		return append(dst, "null"...)
	}
	separator := ""
	dst = append(dst, '[')
	for item := range n.Items() {
		dst, separator = c.appendThrough(append(dst, separator...), item, steps[1:]), ","
	}
	return append(dst, ']')
}

func (p *printer) csvValue(n codec.Node) {
	switch t := n.Type(); {
	case !n.Exists() || n.Null():
		p.write(",")
	case t.Kind == types.String || t.Kind == types.CString:
		p.csvText(string(n.Bytes()))
	case t.Kind == types.Enum && t.Member(n.Int()) >= 0:
		p.csvText(t.Members[t.Member(n.Int())].Name)
	case t.Kind == types.Bool || t.Class() == types.IntClass,
		t.Class() == types.FloatClass && !math.IsInf(n.Float(), 0) && !math.IsNaN(n.Float()):
		p.buffer = append(p.json.Append(p.buffer, n), ',')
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

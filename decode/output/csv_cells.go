package output

import (
	"strconv"

	"github.com/pktool/pktool/internal/base/csvtext"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// A column whose path goes through lists holds JSON, with null for each item that lacks it, so that columns line up.
// Most columns of most rows are only that: an outline such as [null,[null,null]], which all under one list share.
// So one walk of a value writes the outline of each list, and the cells that differ from it.

const null = "null"

// overlay is the text of an outline or a cell: that of the outline around it, with some nulls replaced.
type overlay struct {
	around *overlay
	text   []byte
	copied int // how far text has come in that of around; 0 while no null is replaced
}

// replaceNull makes way for a text in place of the null that the outline around is about to get.
// It reports false if that null is already replaced.
func (o *overlay) replaceNull() bool {
	if o.copied > len(o.around.text) {
		return false
	}
	o.text = append(o.text, o.around.text[o.copied:]...)
	o.copied = len(o.around.text) + len(null)
	return true
}

// finish returns the whole text, once that around it is whole.
func (o *overlay) finish() []byte {
	o.text = append(o.text, o.around.text[o.copied:]...)
	return o.text
}

func (o *overlay) reset() { o.text, o.copied = o.text[:0], 0 }

// step is a place on the paths of the columns.
type step struct {
	fields map[string]*step
	list   *csvList // if a path goes on through the items of a list here
	cell   *csvCell // if a column ends here
}

// csvList is a list that paths go through.
type csvList struct {
	overlay
	outer *csvList // nil for one that lies in no other
	item  step
	blank []byte // the cell of a column that no item has, and a comma
}

// csvCell is a column's part of the current row.
type csvCell struct {
	overlay
	column
	list *csvList   // the innermost on its path, or nil
	node codec.Node // at its path, if that has no list
}

// csvRow holds the cells of one subject.
type csvRow struct {
	root    step
	subject overlay // the outline around the outermost lists
	cells   []csvCell
	lists   []*csvList     // each after the one around it
	fields  [1024]csvField // by field ID, which may share a slot
}

// csvField keeps what was last looked up for a field.
type csvField struct {
	field    *types.Field
	from, to *step
	quoted   []byte // its name
}

func newCSVRow(columns []column) *csvRow {
	r := &csvRow{cells: make([]csvCell, len(columns))}
	for i, c := range columns {
		at, cell := &r.root, &r.cells[i]
		cell.column, cell.around = c, &r.subject
		for _, name := range c.steps {
			if name != "" {
				at = at.field(name)
				continue
			}
			if at.list == nil {
				at.list = &csvList{overlay: overlay{around: cell.around}, outer: cell.list}
				r.lists = append(r.lists, at.list)
			}
			cell.list, cell.around = at.list, &at.list.overlay
			at = &at.list.item
		}
		at.cell = cell
	}
	return r
}

func (r *csvRow) known(f *types.Field) *csvField {
	slot := &r.fields[uint(f.ID)%uint(len(r.fields))]
	if slot.field != f {
		*slot = csvField{field: f}
	}
	return slot
}

func (s *step) field(name string) *step {
	if s.fields == nil {
		s.fields = map[string]*step{}
	}
	if s.fields[name] == nil {
		s.fields[name] = &step{}
	}
	return s.fields[name]
}

// csvCells prints the columns of the subject.
func (p *printer) csvCells() {
	r := p.cells
	r.subject.reset()
	r.visit(&r.root, p.subject)
	r.subject.text = append(r.subject.text, null...)
	for _, l := range r.lists {
		l.finishRow()
	}
	for i := range r.cells {
		c := &r.cells[i]
		switch {
		case c.copied > 0:
			p.buffer = append(csvtext.AppendJSON(p.buffer, c.finish()), ',')
			c.reset()
		case c.list != nil:
			p.buffer = append(p.buffer, c.list.blank...)
		case !c.node.Exists():
			p.write(",")
		default:
			p.csvShown(c.column, c.node)
			c.node = codec.Node{}
		}
	}
	for _, l := range r.lists {
		l.reset()
	}
}

func (l *csvList) finishRow() {
	switch {
	case l.copied > 0:
		l.blank = append(csvtext.AppendJSON(l.blank[:0], l.finish()), ',')
	case l.outer != nil:
		l.blank = append(l.blank[:0], l.outer.blank...)
	default:
		l.blank = append(l.blank[:0], ',')
	}
}

// visit gives a node, and what is inside it, to the columns whose paths lead through a step.
func (r *csvRow) visit(at *step, n codec.Node) {
	c := at.cell
	switch {
	case c == nil:
	case c.list == nil:
		c.node = n
	case c.replaceNull():
		c.text = r.appendShown(c.text, c.column, n)
	}
	if at.list != nil && n.Type().Kind == types.List && at.list.replaceNull() {
		r.visitItems(at.list, n)
	}
	if at.fields == nil {
		return
	}
	for child := range n.Children() {
		f := child.Field()
		known := r.known(f)
		if known.from != at {
			known.from, known.to = at, at.fields[f.Name]
		}
		if known.to != nil && (f.Role == types.Visible || n.Child(f.Name) == child) {
			r.visit(known.to, child)
		}
	}
}

func (r *csvRow) visitItems(l *csvList, n codec.Node) {
	l.text = append(l.text, '[')
	first := n.First()
	for item := first; item.Exists(); item = n.After(item) {
		if item != first {
			l.text = append(l.text, ',')
		}
		r.visit(&l.item, item)
		l.text = append(l.text, null...)
	}
	l.text = append(l.text, ']')
}

// appendShown appends as JSON what a column shows of the node at its path.
func (r *csvRow) appendShown(dst []byte, c column, n codec.Node) []byte {
	value, member := c.shows(n)
	if member == nil {
		return value.AppendJSON(dst)
	}
	known := r.known(member)
	if known.quoted == nil {
		known.quoted = strconv.AppendQuote(nil, member.Name)
	}
	return append(dst, known.quoted...)
}

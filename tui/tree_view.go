package tui

import (
	"fmt"
	"strconv"

	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/types"
)

const (
	treeMargin  = 2  // cells for the cursor and the mark of a change
	deepestStep = 24 // deeper rows share a column
	// The columns at the right. The type needs a pane of typedWidth.
	typeColumn, bitColumn, widthColumn, typedWidth = 18, 7, 6, 76
	bannerLines                                    = 3
)

func (p *treePane) draw(m *model, width, height int) content {
	c := content{title: styled("", "Fields")}
	msg := m.shown
	switch {
	case m.loader.err != nil:
		c.rows = wrapped(m.theme.failure, m.loader.err.Error(), width)
		return c
	case msg == nil:
		return c
	}
	c.title = c.title.add(m.theme.faint, " frame "+strconv.Itoa(msg.Frame)+" "+msg.TypeName)
	selected, _ := m.list.selection(m)
	if selected != msg.number && !m.list.following {
		c.title = c.title.add(m.theme.changed, " decoding…")
	} else if msg.original != nil {
		c.title = c.title.add(m.theme.changed, " edited")
	}
	if len(p.rows) == 0 {
		c.rows = append(m.placeholder(whyNoFields(msg), width), p.banner(m, width)...)
		return c
	}
	if width >= typedWidth {
		c.aside = c.aside.left(m.theme.faint, "type", typeColumn+bitColumn-len("bit"))
	}
	c.aside = c.aside.add(m.theme.faint, "bit").right(m.theme.faint, "width", widthColumn)

	banner := p.banner(m, width)
	first, end := p.window(len(p.rows), height-len(banner))
	names := 0
	for _, row := range p.rows[max(first-height, 0):min(end+height, len(p.rows))] {
		names = max(names, p.label(m.theme, row).width())
	}
	for i, row := range p.rows[first:end] {
		l := p.drawRow(m.theme, row, min(names, width/2), width)
		if first+i == p.cursor {
			l = m.selected(p, l, width)
		}
		c.rows = append(c.rows, l)
	}
	c.rows = append(c.rows, banner...)
	return c
}

func whyNoFields(msg *message) string {
	switch {
	case msg.Type != nil:
		return "This message has no fields."
	case msg.capture.Pipeline.Typed():
		return "The schema has no type for messages from this sender."
	}
	return "Without a schema, messages are bytes. Start with -s FILE, and the fields appear here each time that you save it."
}

// banner returns the lines that tell why the message failed. They stay in sight below the rows.
func (p *treePane) banner(m *model, width int) (lines []line) {
	err := m.shown.Err
	if err == nil {
		return nil
	}
	mark := " ✗ "
	text := wrapped(m.theme.failure, fmt.Sprintf("%s (%s)", err, err.Kind), width-4)
	for _, l := range text[:clamp(len(text), 0, min(bannerLines, m.heightOf(p)-1))] {
		lines = append(lines, append(styled(m.theme.failure, mark), l...))
		mark = "   "
	}
	return lines
}

// label returns a row up to its value.
func (p *treePane) label(t *theme, row treeRow) line {
	arrow := "  "
	if row.open {
		arrow = "▾ "
	} else if row.node.Descendants() > 0 {
		arrow = "▸ "
	}
	l := line(nil).pad(2*min(int(row.depth), deepestStep)).add(t.faint, arrow)
	f := row.node.Field()
	switch {
	case !row.node.Exists():
		return l.add(t.failure, "(unread)")
	case f.Role > types.Hidden:
		return l.add(t.faint, "("+f.Name+")")
	case f.Role == types.Hidden:
		return l.add(t.faint, f.Name)
	case f.Name != "":
		return l.add(t.name, f.Name)
	case row.index < 0:
		return l.add(t.name, "value")
	}
	return l.add(t.name, "["+strconv.Itoa(int(row.index))+"]")
}

func (p *treePane) drawRow(t *theme, row treeRow, names, width int) line {
	n := row.node
	l := styled("", "  ")
	value := p.value(t, row)
	if p.changed(row) {
		l = styled(t.changed, " •")
		if !isContainer(n) {
			value[0].style = t.changed
		}
	}
	label := p.label(t, row)
	l = append(l, label.pad(max(names-label.width(), 0)+2)...)
	l = append(l, value...)

	var right line
	// A long value takes the room of its type.
	if width >= typedWidth && l.width()+typeColumn+bitColumn+widthColumn+2 <= width {
		right = right.left(t.faint, typeName(row), typeColumn)
	}
	bits := p.message.bitsOf(n)
	offset := strconv.Itoa(bits.from)
	if n.Expanded() {
		offset = "*" + offset
	}
	right = right.right(t.faint, offset, bitColumn).right(t.faint, strconv.Itoa(bits.to-bits.from), widthColumn)
	return spread(l, right.pad(1), width)
}

func typeName(row treeRow) string {
	f := row.node.Field()
	switch {
	case !row.node.Exists() || f.Role > types.Hidden:
		return ""
	case f.Type != nil:
		return f.Type.Name
	}
	return row.node.Type().Name
}

func (p *treePane) value(t *theme, row treeRow) line {
	n := row.node
	kind := n.Type().Kind
	switch {
	case !n.Exists():
		unread := p.message.bitsOf(n)
		return styled(t.failure, terminal.Plural(unread.to-unread.from, "bit"))
	case !isContainer(n):
		l := styled(t.leaf(n))
		raw, scaled := n.Raw()
		if scaled && n.Width() > 0 {
			return l.add(t.faint, "  raw "+raw.String())
		}
		if _, named := memberName(n); named {
			return l.add(t.faint, "  = "+n.Int().String())
		}
		return l
	case !row.open:
		return t.summary(n)
	case kind == types.List:
		return styled(t.faint, terminal.Plural(n.Len(), "item"))
	case kind == types.Union:
		return styled(t.symbol, n.First().Field().Name)
	}
	return nil
}

package tui

import (
	"strings"
)

const (
	minWidth, minHeight = 40, 12
	// From these sizes the panes get full frames, and the bytes go beside the tree.
	framedHeight, wideWidth = 32, 132
	// There they get room for 4 bytes a row with the binary, or 16 without.
	binaryPaneWidth, hexPaneWidth = 64, 75
)

// pane is a part of the screen that can have the focus.
type pane interface {
	// draw returns the pane's content, of at most that size.
	draw(m *model, width, height int) content
	// move goes by some rows, or to an end if they are very many.
	move(m *model, rows int)
	// click is given a place within the content.
	click(m *model, x, y int)
}

// content is what a pane shows. The title and the aside go in its frame.
type content struct {
	title, aside line
	rows         []line
}

// place is where a pane lies, with its frame.
type place struct {
	pane                pane
	x, y, width, height int
	framed              bool // else it has only a rule above it
}

func (p place) inner() (x, y, width, height int) {
	if p.framed {
		return p.x + 1, p.y + 1, p.width - 2, p.height - 2
	}
	return p.x, p.y + 1, p.width, p.height - 1
}

// places lays out the panes between the title and the two lines at the bottom, in rows from the top.
func (m *model) places() [][]place {
	y, width, height := 1, m.width, m.height-3
	var rows [][]place
	stack := func(p pane, rowHeight int) {
		rows = append(rows, []place{{p, 0, y, width, rowHeight, m.height >= framedHeight}})
		y, height = y+rowHeight, height-rowHeight
	}
	switch {
	case m.help != nil:
		stack(m.help, height)
		return rows
	case m.zoomed:
		stack(m.focus, height)
		return rows
	}
	stack(&m.list, max(height*3/10, 3))
	switch {
	case m.view != fieldsView:
		stack(m.viewPane(), height)
	case width >= wideWidth && m.height >= framedHeight:
		stack(&m.tree, height)
		bytes := rows[1][0]
		bytes.pane, bytes.width = &m.bytes, binaryPaneWidth
		if m.bytes.hexOnly {
			bytes.width = hexPaneWidth
		}
		bytes.x, rows[1][0].width = width-bytes.width, width-bytes.width
		rows[1] = append(rows[1], bytes)
	default:
		stack(&m.tree, height-max(height*3/10+1, 2))
		stack(&m.bytes, height)
	}
	return rows
}

// frame draws a pane in its place.
func (m *model) frame(p place) []line {
	_, _, width, height := p.inner()
	c, edge, title := p.pane.draw(m, width, height), m.theme.border, m.theme.strong
	if p.pane == m.focus || m.help != nil {
		edge, title = m.theme.accent, m.theme.accent
	}
	if len(c.title) > 0 {
		c.title[0].style = title
	}
	if len(c.aside) > 0 {
		c.aside = append(styled("", " "), c.aside...).pad(1).cut(width * 2 / 3)
	}
	top := append(styled(edge, "─").pad(1), c.title.cut(width-c.aside.width()-3)...).pad(1)
	top = append(top.add(edge, strings.Repeat("─", max(width-top.width()-c.aside.width(), 0))), c.aside...)

	lines := []line{top}
	for y := range height {
		var row line
		if y < len(c.rows) {
			row = c.rows[y]
		}
		lines = append(lines, row.fit(width))
	}
	if !p.framed {
		return lines
	}
	for y, row := range lines {
		left, right := "│", "│"
		if y == 0 {
			left, right = "╭", "╮"
		}
		lines[y] = append(styled(edge, left), row...).add(edge, right)
	}
	return append(lines, styled(edge, "╰"+strings.Repeat("─", width)+"╯"))
}

// View implements tea.Model.
func (m *model) View() string {
	if m.width == 0 {
		return ""
	}
	if m.width < minWidth || m.height < minHeight {
		return styled("", "pktool needs 40x12").cut(m.width).String()
	}
	screen := []string{m.titleBar().String()}
	for _, row := range m.places() {
		lines := m.frame(row[0])
		for _, beside := range row[1:] {
			for y, l := range m.frame(beside) {
				lines[y] = append(lines[y], l...)
			}
		}
		for _, l := range lines {
			screen = append(screen, l.String())
		}
	}
	if m.prompt != nil {
		return strings.Join(append(screen, m.prompt.draw(m)...), "\n")
	}
	return strings.Join(append(screen, m.filterBar().String(), m.statusBar().String()), "\n")
}

// selected marks a row as a pane's selected one. The row's first cell is left for the mark.
func (m *model) selected(p pane, row line, width int) line {
	bar := m.theme.idleBar
	if m.focus == p {
		bar = m.theme.bar
	}
	return line{{bar, "›" + strings.TrimPrefix(row.fit(width).text(), " ")}}
}

// scroller is a cursor in some rows, and the window that shows it.
type scroller struct{ cursor, top int }

// window returns the rows to show, and keeps the cursor among them and off their edges.
func (s *scroller) window(count, height int) (first, end int) {
	s.cursor = clamp(s.cursor, 0, count-1)
	margin := min(2, (height-1)/3)
	s.top = clamp(clamp(s.top, s.cursor+margin+1-height, s.cursor-margin), 0, count-height)
	return s.top, min(s.top+max(height, 0), count)
}

// clamp prefers low if the bounds cross.
func clamp(n, low, high int) int { return max(low, min(n, high)) }

// table is a pane of ready-made rows.
type table struct {
	scroller
	count, headers int
}

func (t *table) move(_ *model, rows int) { t.cursor = clamp(t.cursor+rows, 0, t.count-1) }

func (t *table) click(m *model, _, y int) {
	row := t.top + y - t.headers
	if y >= t.headers && row < t.count {
		t.move(m, row-t.cursor)
	}
}

// rows returns the headers, and as many rows as fit below them.
func (t *table) rows(m *model, p pane, headers []line, count, width, height int, row func(int) line) []line {
	t.count, t.headers = count, len(headers)
	first, end := t.window(count, height-len(headers))
	for i := first; i < end; i++ {
		l := row(i)
		if i == t.cursor && m.focus == p {
			l = m.selected(p, l, width)
		}
		headers = append(headers, l)
	}
	return headers
}

// remark is the content of a pane that has nothing else to show.
func (m *model) remark(text string, width int) (rows []line) {
	for _, l := range wrapped(m.theme.faint, text, width-2) {
		rows = append(rows, append(styled("", " "), l...))
	}
	return rows
}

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
	// click is given a position within the content.
	click(m *model, x, y int)
}

// content is what a pane shows. The title and the aside go in its frame.
type content struct {
	title, aside line
	rows         []line
}

// area is where a pane lies, with its frame.
type area struct {
	pane                pane
	x, y, width, height int
	framed              bool // else it has only a rule above it
}

func (p area) inner() (x, y, width, height int) {
	if p.framed {
		return p.x + 1, p.y + 1, p.width - 2, p.height - 2
	}
	return p.x, p.y + 1, p.width, p.height - 1
}

// layout places the panes between the title and the two lines at the bottom, in rows from the top.
func (m *model) layout() [][]area {
	y := 1
	width, height := m.width, m.height-3
	var rows [][]area
	stack := func(p pane, rowHeight int) {
		rows = append(rows, []area{{p, 0, y, width, rowHeight, m.height >= framedHeight}})
		y += rowHeight
		height -= rowHeight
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
		tree := &rows[1][0]
		bytes := *tree
		bytes.pane = &m.bytes
		bytes.width = binaryPaneWidth
		if m.bytes.hexOnly {
			bytes.width = hexPaneWidth
		}
		tree.width -= bytes.width
		bytes.x = tree.width
		rows[1] = append(rows[1], bytes)
	default:
		stack(&m.tree, height-max(height*3/10+1, 2))
		stack(&m.bytes, height)
	}
	return rows
}

// frame draws a pane in its area.
func (m *model) frame(p area) []line {
	_, _, width, height := p.inner()
	c := p.pane.draw(m, width, height)
	edge, title := m.theme.border, m.theme.strong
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
	rule := strings.Repeat("─", max(width-top.width()-c.aside.width(), 0))
	top = append(top.add(edge, rule), c.aside...)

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
	for _, row := range m.layout() {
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

// placeholder is the content of a pane that has nothing else to show.
func (m *model) placeholder(text string, width int) (rows []line) {
	for _, l := range wrapped(m.theme.faint, text, width-2) {
		rows = append(rows, append(styled("", " "), l...))
	}
	return rows
}

// heightOf returns the rows that a pane has, or 0 if it is not on the screen.
func (m *model) heightOf(p pane) int {
	for _, row := range m.layout() {
		for _, a := range row {
			if a.pane == p {
				_, _, _, height := a.inner()
				return max(height, 0)
			}
		}
	}
	return 0
}

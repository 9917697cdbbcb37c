package tui

import "strings"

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
	lines := headers
	first, end := t.window(count, height-len(headers))
	for i := first; i < end; i++ {
		l := row(i)
		if i == t.cursor && m.focus == p {
			l = m.selected(p, l, width)
		}
		lines = append(lines, l)
	}
	return lines
}

// selected marks a row as a pane's selected one. The row's first cell is left for the mark.
func (m *model) selected(p pane, row line, width int) line {
	bar := m.theme.idleBar
	if m.focus == p {
		bar = m.theme.bar
	}
	return line{{bar, "›" + strings.TrimPrefix(row.fit(width).text(), " ")}}
}

package tui

// helpPane lists the keys.
type helpPane struct{ top int }

const helpKeys, helpColumn = 10, 39

func (p *helpPane) move(_ *model, rows int)  { p.top += rows }
func (p *helpPane) click(m *model, _, _ int) { m.help = nil }

func (p *helpPane) draw(m *model, width, height int) content {
	// The first two groups are the left column.
	var sides [2][]line
	for i, group := range bindings() {
		side := &sides[min(i/2, 1)]
		if width < 2*helpColumn {
			side = &sides[0]
		}
		*side = append(*side, styled(m.theme.accent, " "+group.title))
		for _, b := range group.bindings {
			if b.label != "" {
				*side = append(*side, styled("", " ").left(m.theme.strong, b.label, helpKeys).add("", b.help))
			}
		}
		*side = append(*side, nil)
	}
	rows := make([]line, max(len(sides[0]), len(sides[1]))-1)
	for y := range rows {
		if y < len(sides[0]) {
			rows[y] = sides[0][y]
		}
		if y < len(sides[1]) {
			rows[y] = append(rows[y].fit(min(width/2+3, 50)), sides[1][y]...)
		}
	}
	p.top = clamp(p.top, 0, len(rows)-height)
	return content{title: styled("", "Keys"), aside: styled(m.theme.faint, "the mouse clicks and scrolls · esc closes"), rows: rows[p.top:]}
}

package tui

// helpPane lists the keys.
type helpPane struct{ top int }

// The widths of the keys in a column of the help, and of the whole column.
const helpKeys, helpColumn = 10, 39

func (p *helpPane) move(_ *model, rows int)  { p.top += rows }
func (p *helpPane) click(m *model, _, _ int) { m.help = nil }

func (p *helpPane) draw(m *model, width, height int) content {
	// The first two groups are the left column.
	var sides [2][]line
	for i, group := range bindings() {
		side := &sides[0]
		if i >= 2 && width >= 2*helpColumn {
			side = &sides[1]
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
	aside := styled(m.theme.faint, "the mouse clicks and scrolls · esc closes")
	return content{title: styled("", "Keys"), aside: aside, rows: rows[p.top:]}
}

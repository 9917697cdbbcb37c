package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"
)

func (m *model) mouse(event tea.MouseMsg) {
	const wheelRows = 3
	if event.Action != tea.MouseActionPress || m.prompt != nil {
		return
	}
	if event.Y == 0 && event.Button == tea.MouseButtonLeft {
		m.clickTitle(event.X)
	}
	for _, p := range slices.Concat(m.layout()...) {
		if event.X < p.x || event.X >= p.x+p.width || event.Y < p.y || event.Y >= p.y+p.height {
			continue
		}
		x, y, _, height := p.inner()
		switch event.Button {
		case tea.MouseButtonWheelUp:
			p.pane.move(m, -wheelRows)
		case tea.MouseButtonWheelDown:
			p.pane.move(m, wheelRows)
		case tea.MouseButtonLeft:
			m.notice = nil
			if m.help == nil {
				m.focus = p.pane
			}
			if event.Y >= y && event.Y < y+height {
				p.pane.click(m, event.X-x, event.Y-y)
			}
		}
	}
}

func (m *model) clickTitle(x int) {
	for v, tab := range m.tabs() {
		x -= tab.width()
		if x < 0 {
			m.help = nil
			m.setView(view(v))
			return
		}
	}
}

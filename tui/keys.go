package tui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/pktool/pktool/internal/base/terminal"
)

// binding is some keys and what they do. Do is given the place of the key in its list.
type binding struct {
	keys        string // as Bubble Tea names them, with spaces between
	label, help string // empty if another binding's line of the help covers it
	do          func(m *model, key int)
}

type bindingGroup struct {
	title    string
	bindings []binding
}

// sign makes the first of each pair of keys go back, and the second forward.
func sign(key int) int { return key%2*2 - 1 }

// bindings drives both the keys and the help.
func bindings() []bindingGroup {
	just := func(do func(*model)) func(*model, int) { return func(m *model, _ int) { do(m) } }
	return []bindingGroup{
		{"Move", []binding{
			{"k j up down", "↑↓ k j", "up, down", func(m *model, key int) { m.active().move(m, sign(key)) }},
			{"h l left right", "←→ h l", "close, open; previous, next bit", func(m *model, key int) { m.sideways(sign(key)) }},
			{"pgup pgdown ctrl+b ctrl+f", "pgup pgdn", "a page; also ctrl+b, ctrl+f", func(m *model, key int) { m.page(sign(key), 1) }},
			{"ctrl+u ctrl+d", "", "", func(m *model, key int) { m.page(sign(key), 2) }},
			{"g G home end", "g G", "first, last", func(m *model, key int) { m.active().move(m, sign(key)*toEnd) }},
			{"shift+tab tab", "tab", "next pane", func(m *model, key int) { m.cycleFocus(sign(key)) }},
			{"K J [ ]", "K J [ ]", "previous, next message", func(m *model, key int) { m.list.move(m, sign(key)) }},
			{":", ":", "go to a frame", just((*model).askFrame)},
			{"N n", "n N", "next, previous error", func(m *model, key int) { m.list.goToError(m, sign(key)) }},
			{"space", "space", "pause or follow live input", just((*model).toggleFollow)},
		}},
		{"Filter", []binding{
			{"/", "/", "filter, as with --where", just((*model).askFilter)},
			{"= &", "= &", "filter, narrow by this value", func(m *model, key int) { m.filterOnValue(key == 1) }},
			{"f", "f", "follow this entity", just((*model).followEntity)},
			{"esc", "esc", "cancel or clear the filter", just((*model).escape)},
		}},
		{"Look", []binding{
			{"1 2 3 4 5", "1-5", "choose a view", func(m *model, key int) { m.setView(view(key)) }},
			{"enter", "enter", "open or close a field", just((*model).enter)},
			{"- +", "+ -", "open, close all fields", func(m *model, key int) { m.tree.setAllOpen(m, key == 1) }},
			{"p", "p", "plot this number", func(m *model, _ int) { m.plot.choose(m) }},
			{"b", "b", "show or hide the binary", func(m *model, _ int) { m.bytes.hexOnly = !m.bytes.hexOnly }},
			{"z", "z", "zoom this pane", func(m *model, _ int) { m.zoomed = !m.zoomed }},
		}},
		{"Edit", []binding{
			{"e", "e", "edit this value, or bytes", just((*model).askEdit)},
			{"~", "~", "flip this bit", just((*model).flipBit)},
			{"u", "u", "undo this message's edits", just((*model).undo)},
			{"w", "w", "save the listed messages", just((*model).askSave)},
			{"y", "y", "copy the value as JSON", just((*model).copyValue)},
			{"Y", "Y", "copy the path", just((*model).copyPath)},
			{"x", "x", "copy the message as hex", just((*model).copyHex)},
		}},
		{"Leave", []binding{
			{"", "q ctrl+c", "quit", nil},
			{"", "ctrl+z", "suspend", nil},
		}},
	}
}

// separate undoes the joining of keys that arrive together: letters into a word, and Esc with a letter into Alt.
func separate(key tea.KeyMsg) (keys []tea.KeyMsg) {
	if key.Paste || key.Type != tea.KeyRunes {
		return []tea.KeyMsg{key}
	}
	if key.Alt {
		keys = append(keys, tea.KeyMsg{Type: tea.KeyEsc})
	}
	for _, r := range key.Runes {
		keys = append(keys, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}})
	}
	return keys
}

func (m *model) press(key tea.KeyMsg) tea.Cmd {
	name, again := strings.Replace(key.String(), " ", "space", 1), m.quitting
	m.notice, m.quitting = nil, false
	switch {
	case name == "ctrl+z":
		return tea.Suspend
	case m.prompt != nil:
		m.prompt.press(m, key)
	case m.help != nil && (name == "?" || name == "q" || name == "esc"):
		m.help = nil
	case name == "?":
		m.help = &helpPane{}
	case name == "q" || name == "ctrl+c":
		return m.quit(again)
	default:
		m.dispatch(name)
	}
	return nil
}

func (m *model) dispatch(name string) {
	const scrolling = 5 // the first bindings, which also serve the help
	for g, group := range bindings() {
		for i, b := range group.bindings {
			key := slices.Index(strings.Fields(b.keys), name)
			if key >= 0 {
				if g > 0 || i >= scrolling {
					m.help = nil
				}
				b.do(m, key)
			}
		}
	}
}

func (m *model) quit(confirmed bool) tea.Cmd {
	unsaved := len(m.editor.unsaved)
	switch {
	case confirmed || unsaved == 0 && m.editor.cancelSave == nil:
		return tea.Quit
	case m.editor.cancelSave != nil:
		m.complain("a save is running: q again abandons it")
	default:
		m.complain(terminal.Plural(unsaved, "edited message") + " not saved: w saves, q again quits")
	}
	m.quitting = true
	return nil
}

// active returns the pane that takes the keys that move.
func (m *model) active() pane {
	if m.help != nil {
		return m.help
	}
	return m.focus
}

func (m *model) page(direction, parts int) {
	m.active().move(m, direction*max((m.heightOf(m.active())-1)/parts, 1))
}

func (m *model) sideways(direction int) {
	switch m.active() {
	case &m.tree:
		m.tree.sideways(m, direction)
	case &m.bytes:
		m.bytes.sideways(m, direction)
	case &m.plot:
		m.plot.move(m, direction)
	}
}

func (m *model) enter() {
	switch m.focus {
	case &m.list:
		m.cycleFocus(1)
	case &m.tree:
		m.tree.toggle(m)
	}
}

// escape ends one thing, the most passing first.
func (m *model) escape() {
	switch {
	case m.editor.cancelSave != nil:
		m.editor.cancelSave()
	case m.filter != nil && m.filter.scan.Busy():
		m.useFilter(nil)
	case m.list.goal != nil && !m.list.following:
		m.list.pursue(nil)
	case m.zoomed:
		m.zoomed = false
	case m.filter != nil:
		m.useFilter(nil)
	default:
		m.setView(fieldsView)
	}
}

func (m *model) toggleFollow() {
	switch {
	case !m.live():
		m.enter()
	case m.list.following:
		m.list.pursue(nil)
	default:
		m.list.follow(m)
	}
}

func (m *model) mouse(event tea.MouseMsg) {
	const wheelRows = 3
	if event.Action != tea.MouseActionPress || m.prompt != nil {
		return
	}
	if event.Y == 0 && event.Button == tea.MouseButtonLeft {
		m.clickTitle(event.X)
	}
	for _, p := range slices.Concat(m.places()...) {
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

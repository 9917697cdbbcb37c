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

// directionOf gives -1 for the first of each pair of keys, which goes back, and 1 for the second.
func directionOf(key int) int {
	if key%2 == 0 {
		return -1
	}
	return 1
}

// bindings drives both the keys and the help.
func bindings() []bindingGroup {
	// These adapt an action that ignores which key it was, and one that takes the key's direction.
	just := func(do func(*model)) func(*model, int) { return func(m *model, _ int) { do(m) } }
	directed := func(do func(*model, int)) func(*model, int) {
		return func(m *model, key int) { do(m, directionOf(key)) }
	}
	return []bindingGroup{
		{"Move", []binding{
			{"k j up down", "↑↓ k j", "up, down", directed((*model).moveRow)},
			{"h l left right", "←→ h l", "close, open; previous, next bit", directed((*model).sideways)},
			{"pgup pgdown ctrl+b ctrl+f", "pgup pgdn", "a page; also ctrl+b, ctrl+f", directed((*model).movePage)},
			{"ctrl+u ctrl+d", "", "", directed((*model).moveHalfPage)},
			{"g G home end", "g G", "first, last", directed((*model).moveToEnd)},
			{"shift+tab tab", "tab", "next pane", directed((*model).cycleFocus)},
			{"K J [ ]", "K J [ ]", "previous, next message", directed(func(m *model, by int) { m.list.move(m, by) })},
			{":", ":", "go to a frame", just((*model).askFrame)},
			{"N n", "n N", "next, previous error", directed(func(m *model, by int) { m.list.goToError(m, by) })},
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

// splitKeys undoes the joining of keys that arrive together: letters into a word, and Esc with a letter into Alt.
func splitKeys(key tea.KeyMsg) (keys []tea.KeyMsg) {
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
	name := strings.Replace(key.String(), " ", "space", 1)
	again := m.quitting
	m.quitting = false
	m.notice = nil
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

// dispatch runs the binding of a key. Any but those that scroll closes the help.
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
		m.showError("a save is running: q again abandons it")
	default:
		m.showError(terminal.Plural(unsaved, "edited message") + " not saved: w saves, q again quits")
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

func (m *model) moveRow(direction int)   { m.active().move(m, direction) }
func (m *model) moveToEnd(direction int) { m.active().move(m, direction*toEnd) }

func (m *model) movePage(direction int) {
	rows := m.heightOf(m.active()) - 1
	m.active().move(m, direction*max(rows, 1))
}

func (m *model) moveHalfPage(direction int) {
	rows := (m.heightOf(m.active()) - 1) / 2
	m.active().move(m, direction*max(rows, 1))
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

// escape ends one thing: work that is running first, then a zoom, the filter, or the view.
func (m *model) escape() {
	switch {
	case m.editor.cancelSave != nil:
		m.editor.cancelSave()
	case m.filter != nil && m.filter.scan.Busy():
		m.useFilter(nil)
	case m.list.goal != nil && !m.list.following:
		m.list.setGoal(nil)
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
		m.list.setGoal(nil)
	default:
		m.list.follow(m)
	}
}

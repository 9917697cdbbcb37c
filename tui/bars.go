package tui

import (
	"path/filepath"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/tui/internal/store"
)

// indexing reports whether files are still being read.
func (m *model) indexing() bool {
	_, closed := m.capture.All.State()
	return !closed && !m.live()
}

func percent[N int | int64](done, total N) string {
	return strconv.FormatInt(100*int64(done)/int64(max(total, 1)), 10) + "%"
}

// tabs returns a label for each view.
func (m *model) tabs() (tabs []line) {
	for v, name := range viewNames {
		number := " " + strconv.Itoa(v+1) + " "
		if m.width < 60 && view(v) != m.view {
			name = ""
		} else {
			name += " "
		}
		tab := styled(m.theme.faint, number).add("", name)
		if view(v) == m.view {
			tab = tab.in(m.theme.tab)
		}
		tabs = append(tabs, tab)
	}
	return tabs
}

func (m *model) titleBar() line {
	var tabs line
	for _, tab := range m.tabs() {
		tabs = append(tabs, tab...)
	}
	name := filepath.Base(m.config.Inputs[0].Name)
	if name == "-" {
		name = "standard input"
	}
	more := len(m.config.Inputs) - 1
	if more > 0 {
		name += " +" + strconv.Itoa(more)
	}
	about := styled(m.theme.strong, name)
	room := m.width - tabs.width() - 2
	files := m.capture.Schema().Files
	if len(files) > 0 {
		longer := about.add(m.theme.faint, " · "+filepath.Base(files[0]))
		if longer.width() <= room {
			about = longer
		}
	}
	return spread(tabs, about.cut(room).pad(1), m.width)
}

// statusBar has a notice or else the keys that matter most here, and the state of the input.
func (m *model) statusBar() line {
	state := m.state()
	left := m.notice
	err := m.watcher.err
	if left == nil && err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		for _, file := range m.capture.Schema().Files {
			first = strings.TrimPrefix(first, filepath.Dir(file)+string(filepath.Separator))
		}
		left = styled(m.theme.failure, first).add(m.theme.faint, " · 5 shows more")
	}
	if left == nil {
		return spread(m.hints(m.width-state.width()), state, m.width)
	}
	left = append(styled("", " "), left...)
	if left.width()+state.width() >= m.width {
		return left.cut(m.width)
	}
	return spread(left, state, m.width)
}

// hints returns as many of the keys that matter here as fit.
func (m *model) hints(width int) (l line) {
	hints := []string{"? help", "/ filter", "tab pane"}
	if m.failures.Len() > 0 {
		hints = append(hints, "n next error")
	}
	switch {
	case m.view == worldView:
		hints = append(hints, "f follow entity", "J next message")
	case m.focus == &m.tree:
		hints = append(hints, "= same value", "e edit", "p plot", "f follow entity", "y copy", "J next message")
	case m.focus == &m.bytes:
		hints = append(hints, "b binary", "e edit", "~ flip bit", "x copy hex")
	case m.focus == &m.list:
		hints = append(hints, ": go to frame", "w save")
	}
	for _, hint := range append(hints, "z zoom", "q quit") {
		key, what, _ := strings.Cut(hint, " ")
		longer := l.add(m.theme.strong, " "+key).add(m.theme.faint, " "+what+" ")
		if longer.width() >= width {
			break
		}
		l = longer
	}
	return l
}

// state returns the right of the status bar: edits, problems, errors, and how far reading has come.
func (m *model) state() (l line) {
	t := m.theme
	add := func(s style, text string) {
		if l != nil {
			l = l.add(t.faint, "· ")
		}
		l = l.add(s, text+" ")
	}
	if m.editor.cancelSave != nil {
		add(t.changed, "saving")
	}
	edits := m.capture.Edits()
	if edits > 0 {
		add(t.changed, terminal.Count(edits)+" edited")
	}
	problems := m.capture.Report().ProblemCount + len(m.readErrors())
	if problems > 0 {
		add(t.failure, terminal.Plural(problems, "problem"))
	}
	failures := m.failures.Len()
	if failures > 0 {
		add(t.failure, terminal.Plural(failures, "error"))
	}
	checked, checking := m.failureScan.Progress()
	switch {
	case m.live() && m.list.following:
		add(t.good, "● live")
	case m.live():
		add(t.changed, "paused; space follows")
	case m.indexing():
		add(t.faint, "reading "+percent(m.capture.Progress()))
	case checking:
		add(t.faint, "checking "+percent(checked, m.capture.All.Len()))
	default:
		add(t.faint, terminal.Plural(m.capture.All.Len(), "message"))
	}
	return l
}

func (m *model) filterBar() line {
	t, f := m.theme, m.filter
	if f == nil {
		return styled(t.faint, " "+m.selectedPath()).cut(m.width)
	}
	left := styled(t.accent, " filter ").add("", f.query)
	if f.entity != nil {
		left = styled(t.accent, " following ").add("", "the changes of entity "+f.entity.id)
	}
	right := styled(t.faint, terminal.Count(f.matches.Len())+" of "+terminal.Count(m.capture.All.Len()))
	unjudged := f.unjudged.Load()
	if unjudged > 0 {
		right = right.add(t.failure, " · failed on "+terminal.Count(unjudged))
	}
	done, busy := f.scan.Progress()
	if busy && !m.live() {
		right = right.add(t.changed, " · "+percent(done, m.capture.All.Len())+" · esc cancels")
	}
	return spread(left, right.pad(1), m.width)
}

func (m *model) selectedPath() string {
	row, exists := m.tree.current(m)
	if exists && m.view == fieldsView {
		return row.node.Path()
	}
	return ""
}

// progressOf returns how far a scan of the list has come, while it runs.
func (m *model) progressOf(scan *store.Scan) line {
	done, busy := scan.Progress()
	if busy && !m.live() {
		return styled(m.theme.changed, percent(done, m.rows().Len())+" ")
	}
	return nil
}

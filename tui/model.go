package tui

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/tui/internal/store"
)

// view is what lies below the messages.
type view int

const (
	fieldsView view = iota
	bandwidthView
	worldView
	plotView
	problemsView
)

var viewNames = [...]string{"Fields", "Bandwidth", "World", "Plot", "Problems"}

// model is the whole interface. Only Bubble Tea's goroutine touches it.
type model struct {
	config    Config
	theme     *theme
	clipboard func(string) error
	tasks     *tasks

	capture     *store.Capture
	failures    *store.List // the messages that do not decode
	failureScan *store.Scan // finds those, and lays the checkpoints on its way
	filter      *filter     // nil shows every message
	loader      loader
	shown       *message // what the tree and the bytes show; it may lag behind the list's cursor
	watcher     schemaWatcher
	editor      editor

	width, height int
	view          view
	focus         pane
	zoomed        bool
	list          listPane
	tree          treePane
	bytes         bytesPane
	bandwidth     bandwidthPane
	world         worldPane
	plot          plotPane
	problems      problemsPane
	help          *helpPane // nil unless it is open
	prompt        *prompt   // nil unless one is open

	history  []string // of filters
	notice   line     // shown until the next key
	quitting bool     // the last key was a quit that would have lost something
}

func newModel(config Config, theme *theme, clipboard func(string) error) (*model, error) {
	m := &model{config: config, theme: theme, clipboard: clipboard, tasks: newTasks()}
	m.focus = &m.list
	m.tree = newTreePane()
	index, err := store.Open(config.Inputs, config.Options, m.tasks.notify)
	if err != nil {
		return nil, err
	}
	m.watcher.watch(config.Options.Schema.Files)
	m.setCapture(store.NewCapture(index))
	if m.live() {
		m.list.follow(m)
	}
	where := config.Options.Where
	if where != "" {
		m.config.Options.Where = "" // a schema that is reloaded need not fit it
		if err := m.setFilter(where); err != nil {
			m.close()
			return nil, err
		}
	}
	return m, nil
}

// setCapture starts over with another schema, index or edit.
func (m *model) setCapture(c *store.Capture) {
	m.failureScan.Stop()
	m.capture = c
	m.failures = &store.List{}
	m.failureScan = nil
	m.loader.reset(c)
}

// startFailureScan starts to look for failures.
// Unless the user asks for one, that waits for the index, which matters more.
func (m *model) startFailureScan() {
	if m.failureScan == nil {
		m.failures, m.failureScan = m.capture.Select(func(r *decode.Result) bool { return r.Err != nil })
	}
}

// rows returns the messages that the filter keeps.
func (m *model) rows() *store.List {
	if m.filter != nil {
		return m.filter.matches
	}
	return m.capture.All
}

// live reports whether the input is a pipe that is still open.
func (m *model) live() bool {
	_, total := m.capture.Progress()
	_, closed := m.capture.All.State()
	return total == 0 && !closed
}

// scans returns every scan that may be running. Some are nil.
func (m *model) scans() []*store.Scan {
	scans := []*store.Scan{m.failureScan, m.bandwidth.scan, m.plot.scan}
	if m.filter != nil {
		scans = append(scans, m.filter.scan)
	}
	return scans
}

func (m *model) close() {
	for _, scan := range m.scans() {
		scan.Stop()
	}
	m.tasks.close()
	m.capture.Close()
}

// wakeMsg says that something in the background has moved on.
type wakeMsg struct{}

// wakeInterval is the least time between two of those, so that they do not take the time that keys and scans need.
const wakeInterval = 15 * time.Millisecond

func (m *model) awaitWake() tea.Msg {
	time.Sleep(wakeInterval)
	select {
	case <-m.tasks.wake:
	case <-m.tasks.ctx.Done():
	}
	return wakeMsg{}
}

// Init implements tea.Model.
func (m *model) Init() tea.Cmd { return tea.Batch(m.awaitWake, m.watcher.poll(m.tasks.ctx)) }

// Update implements tea.Model.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.KeyMsg:
		for _, key := range splitKeys(msg) {
			cmd = m.press(key)
			if cmd != nil {
				return m, cmd
			}
			m.sync()
		}
	case tea.MouseMsg:
		m.mouse(msg)
	case tea.ResumeMsg:
		cmd = tea.EnableMouseCellMotion
	case wakeMsg:
		cmd = m.awaitWake
	case stampsMsg:
		m.watcher.compare(m, msg)
		cmd = m.watcher.poll(m.tasks.ctx)
	}
	m.sync()
	return m, cmd
}

// sync takes the results of the background, and starts what the screen now needs.
func (m *model) sync() {
	deadline := time.Now().Add(taskWait)
	for {
		m.tasks.deliver(m)
		if !m.indexing() {
			m.startFailureScan()
		}
		m.list.sync(m)
		m.loader.sync(m)
		m.bandwidth.sync(m)
		m.world.sync(m)
		m.plot.sync(m)
		anyEnded := m.tasks.await(deadline)
		if !anyEnded {
			return
		}
	}
}

// viewPane returns the pane of the current view.
func (m *model) viewPane() pane {
	switch m.view {
	case bandwidthView:
		return &m.bandwidth
	case worldView:
		return &m.world
	case plotView:
		return &m.plot
	case problemsView:
		return &m.problems
	}
	return &m.tree
}

func (m *model) setView(v view) {
	if v == m.view {
		return
	}
	m.view = v
	if m.focus != &m.list || v == bandwidthView || v == problemsView {
		m.focus = m.viewPane()
	}
	m.zoomed = m.zoomed && m.focus != &m.list
}

func (m *model) cycleFocus(by int) {
	panes := []pane{&m.list, m.viewPane()}
	if m.view == fieldsView {
		panes = append(panes, &m.bytes)
	}
	m.focus = panes[(slices.Index(panes, m.focus)+by+len(panes))%len(panes)]
}

func (m *model) showSuccess(text string) { m.notice = styled(m.theme.good, text) }
func (m *model) showError(text string)   { m.notice = styled(m.theme.failure, text) }

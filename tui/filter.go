package tui

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/decode/world"
	"github.com/pktool/pktool/schema/types"
	"github.com/pktool/pktool/tui/internal/store"
)

// filter chooses the rows of the list: by a query, or as the messages that change an entity of the world.
type filter struct {
	query    string
	entity   *followed
	matches  *store.List
	scan     *store.Scan
	unjudged atomic.Int64 // messages on which the query failed, as by an overflow
}

type followed struct {
	id         string
	connection int
}

// queryErrorLine finds the column and the cause in the first line of a query's error.
var queryErrorLine = regexp.MustCompile(`^--where:\d+:(\d+): (.*)`)

// locateQueryError turns the column in a query's error into a position that the prompt can point at.
func locateQueryError(err error) error {
	if err == nil {
		return nil
	}
	parts := queryErrorLine.FindStringSubmatch(err.Error())
	if parts == nil {
		return err
	}
	column, _ := strconv.Atoi(parts[1])
	return positionError{column - 1, parts[2]}
}

// setFilter shows the messages that match a query. The empty query shows all.
func (m *model) setFilter(query string) error {
	if query == "" {
		m.useFilter(nil)
		return nil
	}
	matcher, err := m.capture.Query(query)
	if err != nil {
		return locateQueryError(err)
	}
	f := &filter{query: query}
	capture := m.capture
	start := capture.Start()
	f.matches, f.scan = capture.Select(func(r *decode.Result) bool {
		if start.IsZero() && !r.Time.IsZero() {
			start = capture.Start()
		}
		envelope := r.Envelope(start)
		matched, err := matcher.Match(r.Root(), &envelope)
		if err != nil {
			f.unjudged.Add(1)
		}
		return matched && err == nil
	})
	m.history = slices.DeleteFunc(m.history, func(old string) bool { return old == query })
	m.history = append(m.history, query)
	m.useFilter(f)
	return nil
}

// followInWorld shows the messages that change an entity.
func (m *model) followInWorld(entity followed) {
	f := &filter{entity: &entity}
	state := world.New(m.capture.Schema().Schema)
	touched := false
	state.Watch = func(c world.Change) { touched = touched || c.Entity == entity.id }
	f.matches, f.scan = m.capture.Select(func(r *decode.Result) bool {
		touched = false
		if r.Connection == entity.connection {
			state.Apply(r.Type, r.Value, r.From, r.Err)
		}
		return touched
	})
	m.useFilter(f)
}

// useFilter replaces the filter. Nil shows every message.
func (m *model) useFilter(f *filter) {
	if m.filter != nil {
		m.filter.scan.Stop()
	}
	m.filter = f
	m.tree.byKey = false
	m.list.restoreCursor(m)
}

// refilter runs the filter again after the schema has changed. One that no longer fits is dropped.
func (m *model) refilter() {
	f, byKey := m.filter, m.tree.byKey
	switch {
	case f == nil:
		m.list.restoreCursor(m)
	case f.entity != nil:
		m.followInWorld(*f.entity)
	default:
		if err := m.setFilter(f.query); err != nil {
			m.useFilter(nil)
			m.showError("schema reloaded, and the filter cleared: " + err.Error())
			return
		}
	}
	m.tree.byKey = byKey
}

func (m *model) query() string {
	if m.filter == nil {
		return ""
	}
	return m.filter.query
}

func (m *model) askFilter() {
	p := m.ask("filter", m.query(), "enter applies · esc cancels · tab completes · ↑ recalls", m.setFilter)
	p.history = m.history
	p.complete = func(before string) (string, []string) { return complete(m.capture.Pipeline.Roots(), before) }
	p.check = func(query string) error {
		_, err := m.capture.Query(query)
		return locateQueryError(err)
	}
}

// filterOnValue keeps the messages that have the selected value, among all or among those now shown.
func (m *model) filterOnValue(narrow bool) {
	row, exists := m.tree.current(m)
	if !exists {
		return
	}
	condition := "$error"
	if row.node.Exists() {
		fieldPath, nodes := pathTo(m.shown.Root(), row.node)
		// A query cannot name a part of a wire form, so that stands for the value that it belongs to.
		depth := 0
		for depth < len(fieldPath) && fieldPath[depth].role <= types.Hidden && isContainer(nodes[depth]) {
			depth++
		}
		condition = fieldPath[:depth].condition(nodes[depth])
	}
	old := m.query()
	if narrow && strings.Contains(old, "||") {
		condition = "(" + old + ") && " + condition
	} else if narrow && old != "" {
		condition = old + " && " + condition
	}
	if err := m.setFilter(condition); err != nil {
		m.showError("cannot filter on this value: " + err.Error())
	}
}

// followEntity keeps the messages that have the selected entity, and keeps the cursor on it.
func (m *model) followEntity() {
	if m.view == worldView {
		m.world.follow(m)
		return
	}
	row, exists := m.tree.current(m)
	if !exists {
		return
	}
	_, nodes := pathTo(m.shown.Root(), row.node)
	for _, n := range slices.Backward(nodes) {
		key := keyOf(n)
		if key.Exists() {
			fieldPath, _ := pathTo(m.shown.Root(), key)
			if err := m.setFilter(fieldPath.condition(key)); err != nil {
				m.showError("cannot follow this entity: " + err.Error())
				return
			}
			m.tree.selectNode(row.node)
			m.tree.byKey = true
			return
		}
	}
	m.showError("select a struct with a @key, or choose an entity in the world (3)")
}

package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pktool/pktool/decode/world"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/tui/internal/store"
)

// worldPane shows the entities of the selected message's connection, as that message leaves them.
type worldPane struct {
	table
	capture *store.Capture
	worlds  *store.Worlds // a request in flight has it
	cancel  func()        // nil unless a request is in flight
	asked   int
	state   *worldState
}

// worldState is a world in rows.
type worldState struct {
	number, entities int
	rows             []worldRow
	idWidth          int
	placeholder      string // in place of the rows
}

type worldRow struct {
	id, text string
	first    bool // of its entity
	change   world.ChangeKind
}

func (p *worldPane) sync(m *model) {
	selected, exists := m.list.selection(m)
	wanted := m.view == worldView && exists
	if p.cancel != nil && (!wanted || p.capture != m.capture || selected != p.asked && m.list.goal == nil) {
		p.cancel()
	}
	if p.cancel != nil || !wanted {
		return
	}
	if p.capture != m.capture {
		p.capture = m.capture
		p.worlds = m.capture.NewWorlds()
		p.state = nil
	}
	if p.state != nil && p.state.number == selected {
		return
	}
	worlds := p.worlds
	p.asked = selected
	p.cancel = m.tasks.start(func(ctx context.Context) func(*model) {
		state := worldAt(ctx, worlds, selected)
		return func(*model) {
			p.cancel = nil
			if state != nil {
				p.show(state)
			}
		}
	})
}

// show keeps the cursor on its entity.
func (p *worldPane) show(state *worldState) {
	old := p.state
	if old != nil && p.cursor < len(old.rows) {
		same := func(row worldRow) bool { return row.id == old.rows[p.cursor].id }
		at := slices.IndexFunc(state.rows, same)
		if at >= 0 {
			p.cursor += at - slices.IndexFunc(old.rows, same)
		}
	}
	p.state = state
}

// worldAt returns nil if the context ends first.
func worldAt(ctx context.Context, worlds *store.Worlds, number int) *worldState {
	const widestID = 24
	state := &worldState{number: number}
	changes := map[string][]world.Change{}
	var despawned []string
	w, err := worlds.At(ctx, number, func(c world.Change) {
		changes[c.Entity] = append(changes[c.Entity], world.Change{Kind: c.Kind, Name: c.Name})
		if c.Kind == world.Despawn {
			despawned = append(despawned, c.Entity)
		}
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return nil
	case err != nil:
		state.placeholder = err.Error()
		return state
	case !w.Possible():
		state.placeholder = "The schema describes no entities. A struct with a @key field is one, as is an engine's object."
		return state
	}
	state.entities = w.Len()
	for _, id := range w.IDs() {
		entity, _ := w.Entity(id)
		lines := entity.Lines(false)
		if lines == nil {
			lines = []string{""}
		}
		for i, text := range lines {
			state.rows = append(state.rows, worldRow{id, text, i == 0, changeIn(text, changes[id])})
		}
	}
	for _, id := range despawned {
		if _, back := w.Entity(id); !back {
			state.rows = append(state.rows, worldRow{id, "despawned", true, world.Despawn})
		}
	}
	for _, row := range state.rows {
		state.idWidth = clamp(len(row.id), state.idWidth, widestID)
	}
	if state.rows == nil {
		state.placeholder = "No entity is alive on this connection yet."
	}
	return state
}

// changeIn returns the change that concerns a line of an entity, if one does.
func changeIn(text string, changes []world.Change) world.ChangeKind {
	for _, c := range changes {
		tagged := c.Kind == world.Tag && strings.HasPrefix(text, "tags:")
		if c.Kind == world.Spawn || strings.HasPrefix(text, c.Name+" ") || tagged {
			return c.Kind
		}
	}
	return ""
}

func (p *worldPane) follow(m *model) {
	if p.state == nil || p.cursor >= len(p.state.rows) || p.capture != m.capture {
		m.showError("there is no entity to follow")
		return
	}
	m.followInWorld(followed{p.state.rows[p.cursor].id, m.capture.Connection(p.state.number)})
}

func (p *worldPane) draw(m *model, width, height int) content {
	c := content{title: styled("", "World")}
	t, state := m.theme, p.state
	selected, exists := m.list.selection(m)
	if !exists {
		return c
	}
	if state == nil || p.capture != m.capture {
		c.rows = m.placeholder("Replaying the connection up to this message…", width)
		return c
	}
	_, frame := m.capture.Place(state.number)
	connection := m.capture.Connection(state.number)
	c.title = c.title.add(t.faint, fmt.Sprintf(" after frame %d, connection %d", frame, connection))
	if state.number != selected && !m.list.following {
		c.title = c.title.add(t.changed, " replaying…")
	}
	if state.placeholder != "" {
		c.rows = m.placeholder(state.placeholder, width)
		return c
	}
	c.aside = styled(t.faint, terminal.Count(state.entities)+" alive")
	c.rows = p.rows(m, p, nil, len(state.rows), width, height, func(i int) line {
		row, id := state.rows[i], ""
		if row.first {
			id = row.id
		}
		l := styled("", "   ")
		switch row.change {
		case "":
		case world.Spawn:
			l = styled(t.good, " + ")
		case world.Despawn:
			l = styled(t.failure, " - ")
		default:
			l = styled(t.changed, " • ")
		}
		name, values, _ := strings.Cut(row.text[:min(len(row.text), 4*width)], "  ")
		l = append(l, styled(t.strong, id).fit(state.idWidth)...).add(t.name, "  "+name+" ")
		for word := range strings.SplitSeq(values, " ") {
			at := strings.IndexByte(word, '=') + 1
			l = l.add(t.faint, " "+word[:at]).add(t.number, word[at:])
		}
		return l
	})
	return c
}

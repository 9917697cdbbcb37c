package world

import (
	"maps"
	"slices"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// listKey names a place for entities that a delta carries, as one end sends it: a keyed list, or a field that may be absent.
type listKey struct {
	field *types.Field
	item  *types.Type
	from  types.Sender
}

// members holds the entities of such a place, each with the number of the last message that had it.
type members map[string]int

// stateType returns the type of the state that a value is the whole of, or nil. Entities that such a value lacks are gone.
func (p *plan) stateType(n codec.Node) *types.Type {
	t, f := n.Type(), n.Field()
	switch {
	case n.Null() && p.deltas[f.ID] && f.Type != nil && (f.Type.Kind == types.Native || hasChangedBit(n)):
		return f.Type // a null around a delta, rather than in it, only says that none was sent
	case t.Kind == types.List && !p.deltas[f.ID]:
		return nil
	case t.Class() != types.NodeClass, n.Null(), t.Key != nil, !p.states[t.ID]:
		return nil
	}
	return t
}

// noteState notes that the message has the whole of some state, in a field.
func (m *message) noteState(t *types.Type, f *types.Field) {
	if !slices.Contains(m.states, t) {
		m.states = append(m.states, t)
	}
	m.noteField(f)
}

func hasChangedBit(n codec.Node) bool {
	for part := range n.Children() {
		if part.Field() == types.ChangedPart {
			return true
		}
	}
	return false
}

func (m *message) noteField(f *types.Field) {
	if !slices.Contains(m.fields, f) {
		m.fields = append(m.fields, f)
	}
}

// isReplaced reports whether the message says all that a place holds, if only by lacking what would hold it.
func (w *World) isReplaced(key listKey) bool {
	m := &w.message
	if key.from != m.from {
		return false
	}
	mayHoldIt := func(t *types.Type) bool { return w.fieldsIn(t)[key.field] }
	return slices.Contains(m.fields, key.field) || slices.ContainsFunc(m.states, mayHoldIt)
}

// fieldsIn returns the fields that a value of type t may have, at any depth.
func (w *World) fieldsIn(t *types.Type) map[*types.Field]bool {
	if w.inside[t] == nil {
		w.inside[t] = map[*types.Field]bool{}
		for _, inner := range wire.Reach(t) {
			for _, f := range inner.Fields {
				w.inside[t][f] = true
			}
		}
	}
	return w.inside[t]
}

// applyWholeList applies a list that has all the entities of its place.
func (w *World) applyWholeList(list codec.Node, around scope) {
	w.message.noteField(list.Field())
	for item := range list.Children() {
		t := item.Type()
		if t.Key != nil && item.Field().Role == types.Visible && w.plan.rules[t.ID] == nil {
			w.addMember(list.Field(), t, w.applyKeyed(item, false))
			w.applyWorldStatements(item)
		} else {
			w.visit(item, around)
		}
	}
}

// addMember notes that a place has an entity in this message, unless that is nil.
func (w *World) addMember(place *types.Field, item *types.Type, e *entity) {
	key := listKey{place, item, w.message.from}
	if w.lists[key] == nil {
		w.lists[key] = members{}
		w.order = append(w.order, key)
	}
	if e != nil {
		w.lists[key][e.id] = w.counts.Messages
	}
}

// dropAbsent removes the entities that have left a whole list, unless they moved to another.
func (w *World) dropAbsent(key listKey) {
	var gone []string
	for id, last := range w.lists[key] {
		if last != w.counts.Messages {
			gone = append(gone, id)
		}
	}
	slices.SortFunc(gone, compareIDs)
	for _, id := range gone {
		delete(w.lists[key], id)
		e := w.entities[id]
		if e == nil || w.isListed(id, key.item) {
			continue
		}
		name := componentName(key.item)
		if len(e.slots) == 1 && e.slots[slot{name: name}] != nil {
			w.mutate().Despawn(id)
		} else {
			w.mutate().Remove(id, name)
		}
	}
}

// isListed reports whether any place for a type of item still has an entity.
func (w *World) isListed(id string, item *types.Type) bool {
	for key, list := range w.lists {
		if key.item == item && list[id] != 0 {
			return true
		}
	}
	return false
}

// markUnreadUnknown makes unknown the entities of the whole lists that the message's error kept from being read.
func (w *World) markUnreadUnknown() {
	m := &w.message
	inside := wire.Reach(m.cut)
	if slices.ContainsFunc(inside, storesWorld) {
		w.markAllUnknown()
	}
	for _, key := range w.order {
		list := w.lists[key]
		if key.from != m.from || !slices.Contains(inside, key.item) || w.isReplaced(key) {
			continue
		}
		for _, id := range slices.SortedFunc(maps.Keys(list), compareIDs) {
			if w.entities[id] != nil {
				w.mutate().SetUnknown(id, componentName(key.item))
			}
		}
	}
}

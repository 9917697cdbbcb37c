package world

import (
	"maps"
	"slices"
	"strings"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// message is the state of applying one message.
type message struct {
	from  types.Sender
	nodes int
	err   *bitio.Error // set if the value stops short for want of state
	cut   *types.Type  // the innermost value that err cut short
	seen  []listKey    // the whole lists in it
	text  []byte
}

// listKey names a keyed list that a delta carries, as one end sends it.
type listKey struct {
	field *types.Field
	item  *types.Type
	from  types.Sender
}

// members holds the entities of such a list, each with the number of the last message that had it.
type members map[string]int

// Apply applies the next message, which was decoded as type t into v with the error err.
//
// A message that does not decode changes nothing, as its receiver would have refused it too. One that only
// needs state that the capture lacks is applied as far as it was read, and what it left unread becomes unknown.
func (w *World) Apply(t *types.Type, v *codec.Value, from types.Sender, err *bitio.Error) {
	w.counts.Messages++
	m := &w.message
	*m = message{from: from, nodes: v.Len(), cut: t, seen: m.seen[:0], text: m.text}
	if err != nil && !v.Recovered() {
		if m.err = err; err.Kind != bitio.State {
			w.counts.Skipped++
			return
		}
	}
	if v.Len() > 0 {
		w.visit(v.Root(), false)
	}
	for _, key := range m.seen {
		w.dropAbsent(key)
	}
	if m.err != nil {
		w.doubtUnread()
	}
}

// isCut reports whether the message's error lies inside n.
func (m *message) isCut(n codec.Node) bool {
	if m.err == nil || n.Index()+n.Descendants()+1 < m.nodes {
		return false
	}
	rest, inside := strings.CutPrefix(m.err.Path, n.Path())
	return n.Index() == 0 || inside && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// visit finds the events in a value. Keyed structs inside a component are only part of its value.
func (w *World) visit(n codec.Node, inComponent bool) {
	t, f, cut := n.Type(), n.Field(), w.message.isCut(n)
	if cut {
		w.message.cut = t
	}
	switch {
	case f.Despawn:
		(*events)(w).Despawn(string(w.idOf(n)))
		return
	case f.Let || f.Role > types.Hidden || t.Class() != types.NodeClass:
		return
	case w.plan.rules[t.ID] != nil:
		if !cut {
			w.plan.rules[t.ID]((*events)(w), n)
		}
		return
	case w.plan.packets[t.ID]:
		w.packet(n)
		inComponent = true
	case inComponent:
	case t.Key != nil:
		w.keyed(n, cut)
		inComponent = true
	case w.plan.whole[f.ID] && keyedItem(t) != nil && !cut:
		w.wholeList(n)
		inComponent = true
	}
	if !inComponent || w.plan.despawns {
		for child := range n.Children() {
			w.visit(child, inComponent)
		}
	}
}

// idOf returns a key as an id, which is valid until the next call of idOf or valueOf.
func (w *World) idOf(key codec.Node) []byte {
	if kind := key.Type().Kind; kind == types.String || kind == types.CString {
		return key.Bytes()
	}
	text := w.valueOf(key)
	if text[0] == '"' {
		return text[1 : len(text)-1]
	}
	return text
}

func (w *World) valueOf(n codec.Node) []byte {
	w.message.text = n.AppendJSON(w.message.text[:0])
	return w.message.text
}

// entityOf returns the entity with a key, which it spawns if need be.
func (w *World) entityOf(key codec.Node) *entity {
	id := w.idOf(key)
	if e := w.entities[string(id)]; e != nil {
		return e
	}
	return (*events)(w).spawn(string(id))
}

// keyed applies a struct with a @key. It returns nil if the key is absent.
func (w *World) keyed(n codec.Node, cut bool) *entity {
	t := n.Type()
	if t.Key == nil {
		return nil
	}
	key := n.Child(t.Key.Name)
	if !key.Exists() || key.Null() {
		return nil
	}
	e, s := w.entityOf(key), slot{name: componentName(t)}
	if cut {
		(*events)(w).put(e, s, Unknown, nil)
	} else {
		(*events)(w).put(e, s, Set, w.valueOf(n))
	}
	return e
}

func (w *World) wholeList(list codec.Node) {
	key := listKey{list.Field(), keyedItem(list.Type()), w.message.from}
	if !slices.Contains(w.message.seen, key) {
		w.message.seen = append(w.message.seen, key)
	}
	if w.lists[key] == nil {
		w.lists[key] = members{}
	}
	for item := range list.Items() {
		if e := w.keyed(item, false); e != nil {
			w.lists[key][e.id] = w.counts.Messages
		}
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
		if e == nil || w.listed(id, key.item) {
			continue
		}
		if name := componentName(key.item); len(e.slots) == 1 && e.slots[slot{name: name}] != nil {
			(*events)(w).Despawn(id)
		} else {
			(*events)(w).Remove(id, name)
		}
	}
}

func (w *World) listed(id string, item *types.Type) bool {
	for key, list := range w.lists {
		if key.item == item && list[id] != 0 {
			return true
		}
	}
	return false
}

// doubtUnread makes unknown the entities of the whole lists that the message's error kept from being read.
func (w *World) doubtUnread() {
	m, inside := &w.message, map[*types.Type]bool{}
	reach(m.cut, inside)
	for key, list := range w.lists {
		if key.from != m.from || !inside[key.item] || slices.Contains(m.seen, key) {
			continue
		}
		for _, id := range slices.SortedFunc(maps.Keys(list), compareIDs) {
			if w.entities[id] != nil {
				(*events)(w).SetUnknown(id, componentName(key.item))
			}
		}
	}
}

// packet applies an entity packet, which replaces the components that it carries.
func (w *World) packet(n codec.Node) {
	id := n.Child("id")
	if id.Int() == (types.Int{}) {
		w.counts.Anonymous++
		return
	}
	e := w.entityOf(id)
	for component := range n.Child("components").Items() {
		switch t, s := component.Type(), (slot{name: component.Field().Name}); {
		case w.message.isCut(component):
			(*events)(w).put(e, s, Unknown, nil)
		case t.Kind == types.Struct && len(t.Fields) == 0:
			(*events)(w).put(e, s, Tag, nil)
		default:
			(*events)(w).put(e, s, Set, w.valueOf(component))
		}
	}
	for component := range n.Child("unknown").Items() {
		(*events)(w).put(e, slot{name: string(w.idOf(component.First()))}, Unknown, nil)
	}
}

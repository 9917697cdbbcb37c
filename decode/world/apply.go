package world

import (
	"maps"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// message is the state of applying one message.
type message struct {
	from   types.Sender
	nodes  int
	err    *bitio.Error   // set if the value stops short for want of state
	cut    *types.Type    // the innermost value that err cut short
	states []*types.Type  // of the whole states in it
	fields []*types.Field // that hold those states, and the places that were read
	text   []byte
}

// listKey names a place for entities that a delta carries, as one end sends it: a keyed list, or a field that may be absent.
type listKey struct {
	field *types.Field
	item  *types.Type
	from  types.Sender
}

// members holds the entities of such a place, each with the number of the last message that had it.
type members map[string]int

// Apply applies the next message, which was decoded as type t into v with the error err.
//
// A message that does not decode changes nothing, as its receiver would have refused it too. One that only
// needs state that the capture lacks is applied as far as it was read, and what it left unread becomes unknown.
func (w *World) Apply(t *types.Type, v *codec.Value, from types.Sender, err *bitio.Error) {
	w.counts.Messages++
	m := &w.message
	*m = message{from: from, nodes: v.Len(), cut: t, states: m.states[:0], fields: m.fields[:0], text: m.text}
	if err != nil && !v.Recovered() {
		m.err = err
		if err.Kind != bitio.State {
			w.counts.Skipped++
			return
		}
	}
	if v.Len() > 0 {
		w.visit(v.Root(), outside)
	}
	for _, key := range w.order {
		if w.replaced(key) {
			w.dropAbsent(key)
		}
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

// setting says what lies around a value.
type setting uint8

const (
	outside     setting = iota
	inState             // the whole of some state
	inComponent         // a component, of whose value keyed structs are only a part
)

// visit finds the events in a value.
func (w *World) visit(n codec.Node, around setting) {
	t, f, cut := n.Type(), n.Field(), w.message.isCut(n)
	if cut {
		w.message.cut = t
	}
	if f.Despawn {
		(*events)(w).Despawn(string(w.idOf(n)))
		return
	}
	if f.World {
		w.replaceAll(n)
	}
	if f.Let {
		return
	}
	if f.Role > types.Hidden {
		around = inComponent
	}
	if around == outside && !cut && w.noteState(n) {
		around = inState
	}
	switch {
	case f.Role > types.Hidden:
	case w.plan.rules[t.ID] != nil:
		if !cut {
			w.plan.rules[t.ID]((*events)(w), n)
		}
		w.despawnsIn(n)
		return
	case w.plan.packets[t.ID]:
		w.packet(n)
		around = inComponent
	case around == inComponent:
	case t.Key != nil:
		e := w.keyed(n, cut)
		if w.plan.places[f.ID] && !cut {
			w.hold(f, t, e)
		}
		around = inComponent
	case t.Kind == types.List && w.plan.places[f.ID] && !cut:
		w.wholeList(n, around)
		return
	}
	if around != inComponent || w.plan.despawns {
		for child := range n.Children() {
			w.visit(child, around)
		}
	}
}

// despawnsIn applies only the statements about $world in a value.
func (w *World) despawnsIn(n codec.Node) {
	if !w.plan.despawns {
		return
	}
	for child := range n.Children() {
		f := child.Field()
		if f.Despawn || f.World {
			w.visit(child, inComponent)
		} else if !f.Let {
			w.despawnsIn(child)
		}
	}
}

// noteState reports whether a value is the whole of some state, and notes it. Entities that it lacks are gone.
func (w *World) noteState(n codec.Node) bool {
	m, t, f := &w.message, n.Type(), n.Field()
	switch {
	case n.Null() && w.plan.deltas[f.ID] && f.Type != nil && (f.Type.Kind == types.Native || hasChangedBit(n)):
		t = f.Type // a null around a delta, rather than in it, only says that none was sent
	case t.Kind == types.List && !w.plan.deltas[f.ID], t.Class() != types.NodeClass, n.Null(), t.Key != nil, !w.plan.states[t.ID]:
		return false
	}
	if !slices.Contains(m.states, t) {
		m.states = append(m.states, t)
	}
	m.noteField(f)
	return true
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

// replaced reports whether the message says all that a place holds, if only by lacking what would hold it.
func (w *World) replaced(key listKey) bool {
	m := &w.message
	if key.from != m.from {
		return false
	}
	return slices.Contains(m.fields, key.field) || slices.ContainsFunc(m.states, func(t *types.Type) bool { return w.fieldsIn(t)[key.field] })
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

// idOf returns a key as an id, which is valid until the next call of idOf or valueOf.
func (w *World) idOf(key codec.Node) []byte {
	kind := key.Type().Kind
	if kind == types.String || kind == types.CString {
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
	e := w.entities[string(id)]
	if e != nil {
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
	switch {
	case cut || w.plan.edits && saysUnknown(n):
		(*events)(w).put(e, s, Unknown, nil)
	case t.Merges:
		w.message.text = merger{(*events)(w), e}.appendMerged(w.message.text[:0], n, s.name, (*events)(w).Component(e.id, s.name))
		(*events)(w).put(e, s, Set, w.message.text)
	default:
		(*events)(w).put(e, s, Set, w.valueOf(n))
	}
	return e
}

func (w *World) wholeList(list codec.Node, around setting) {
	w.message.noteField(list.Field())
	for item := range list.Children() {
		t := item.Type()
		if t.Key != nil && item.Field().Role == types.Visible && w.plan.rules[t.ID] == nil {
			w.hold(list.Field(), t, w.keyed(item, false))
			w.despawnsIn(item)
		} else {
			w.visit(item, around)
		}
	}
}

// hold notes that a place has an entity in this message, unless that is nil.
func (w *World) hold(place *types.Field, item *types.Type, e *entity) {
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
		if e == nil || w.listed(id, key.item) {
			continue
		}
		name := componentName(key.item)
		if len(e.slots) == 1 && e.slots[slot{name: name}] != nil {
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
	m := &w.message
	inside := wire.Reach(m.cut)
	if slices.ContainsFunc(inside, storesWorld) {
		w.doubtAll()
	}
	for _, key := range w.order {
		list := w.lists[key]
		if key.from != m.from || !slices.Contains(inside, key.item) || w.replaced(key) {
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
		t, s := component.Type(), (slot{name: component.Field().Name})
		switch {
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

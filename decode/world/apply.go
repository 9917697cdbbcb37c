package world

import (
	"strings"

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
		if w.isReplaced(key) {
			w.dropAbsent(key)
		}
	}
	if m.err != nil {
		w.markUnreadUnknown()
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

// scope says what lies around a value.
type scope uint8

const (
	outside     scope = iota
	inState           // the whole of some state
	inComponent       // a component, of whose value keyed structs are only a part
)

// visit makes the changes that a value describes.
func (w *World) visit(n codec.Node, around scope) {
	t, f := n.Type(), n.Field()
	cut := w.message.isCut(n)
	if cut {
		w.message.cut = t
	}
	if f.Despawn {
		w.mutate().Despawn(string(w.idOf(n)))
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
	if around == outside && !cut {
		state := w.plan.stateType(n)
		if state != nil {
			w.message.noteState(state, f)
			around = inState
		}
	}
	switch {
	case f.Role > types.Hidden: // a part of the wire form
	case w.plan.rules[t.ID] != nil:
		if !cut {
			w.plan.rules[t.ID](w.mutate(), n)
		}
		w.applyWorldStatements(n)
		return
	case w.plan.packets[t.ID]:
		w.applyPacket(n)
		around = inComponent
	case around == inComponent: // a keyed struct here is only a value
	case t.Key != nil:
		e := w.applyKeyed(n, cut)
		if w.plan.places[f.ID] && !cut {
			w.addMember(f, t, e)
		}
		around = inComponent
	case t.Kind == types.List && w.plan.places[f.ID] && !cut:
		w.applyWholeList(n, around)
		return
	}
	if around != inComponent || w.plan.despawns {
		for child := range n.Children() {
			w.visit(child, around)
		}
	}
}

// applyWorldStatements applies only the statements about $world in a value.
func (w *World) applyWorldStatements(n codec.Node) {
	if !w.plan.despawns {
		return
	}
	for child := range n.Children() {
		f := child.Field()
		if f.Despawn || f.World {
			w.visit(child, inComponent)
		} else if !f.Let {
			w.applyWorldStatements(child)
		}
	}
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
	return w.mutate().spawn(string(id))
}

// applyKeyed applies a struct with a @key. It returns nil if the key is absent.
func (w *World) applyKeyed(n codec.Node, cut bool) *entity {
	t := n.Type()
	if t.Key == nil {
		return nil
	}
	key := n.Child(t.Key.Name)
	if !key.Exists() || key.Null() {
		return nil
	}
	e := w.entityOf(key)
	s := slot{name: componentName(t)}
	switch {
	case cut || w.plan.edits && saysUnknown(n):
		w.mutate().put(e, s, Unknown, nil)
	case t.Merges:
		before := w.mutate().Component(e.id, s.name)
		w.message.text = merger{w.mutate(), e}.appendMerged(w.message.text[:0], n, s.name, before)
		w.mutate().put(e, s, Set, w.message.text)
	default:
		w.mutate().put(e, s, Set, w.valueOf(n))
	}
	return e
}

// applyPacket applies an entity packet, which replaces the components that it carries.
func (w *World) applyPacket(n codec.Node) {
	id := n.Child("id")
	if id.Int() == (types.Int{}) {
		w.counts.Anonymous++
		return
	}
	e := w.entityOf(id)
	for component := range n.Child("components").Items() {
		t := component.Type()
		s := slot{name: component.Field().Name}
		switch {
		case w.message.isCut(component):
			w.mutate().put(e, s, Unknown, nil)
		case t.Kind == types.Struct && len(t.Fields) == 0:
			w.mutate().put(e, s, Tag, nil)
		default:
			w.mutate().put(e, s, Set, w.valueOf(component))
		}
	}
	for component := range n.Child("unknown").Items() {
		w.mutate().put(e, slot{name: string(w.idOf(component.First()))}, Unknown, nil)
	}
}

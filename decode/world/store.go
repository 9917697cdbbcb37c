package world

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// replaceAll applies `store $world`: the entries that it names, and no others, are the sender's entities.
func (w *World) replaceAll(n codec.Node) {
	w.stamp++
	failure := w.message.err
	w.message.err = nil // the entries are whole, wherever the message ends
	for entry := range n.Entries() {
		w.visit(entry, inState)
	}
	w.message.err = failure

	stale := w.ownedBySender(func(held *content) bool { return held.stamp != w.stamp })
	for _, own := range stale {
		e := w.entities[own.id]
		if e != nil && len(e.slots) == len(own.slots) {
			w.mutate().Despawn(own.id)
			continue
		}
		for _, s := range own.slots {
			w.mutate().Remove(own.id, s.name)
		}
	}
}

// markAllUnknown makes the sender's entities unknown, after a message that would have replaced them all.
func (w *World) markAllUnknown() {
	for _, own := range w.ownedBySender(func(held *content) bool { return held.kind == Set }) {
		for _, s := range own.slots {
			w.mutate().SetUnknown(own.id, s.name)
		}
	}
}

// owned is some of an entity's components.
type owned struct {
	id    string
	slots []slot
}

// ownedBySender returns, in order, the components that the message's sender set last and that pass a test.
func (w *World) ownedBySender(test func(*content) bool) (found []owned) {
	for id, e := range w.entities {
		var slots []slot
		for s, held := range e.slots {
			if !s.pair && held.from == w.message.from && test(held) {
				slots = append(slots, s)
			}
		}
		if slots != nil {
			slices.SortFunc(slots, compareSlots)
			found = append(found, owned{id, slots})
		}
	}
	slices.SortFunc(found, func(a, b owned) int { return compareIDs(a.id, b.id) })
	return found
}

// storesWorld reports whether a struct has a `store $world`.
func storesWorld(t *types.Type) (found bool) {
	types.Walk(t.Body, func(stmt *types.Stmt) { found = found || stmt.Field != nil && stmt.Field.World })
	return found
}

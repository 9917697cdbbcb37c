package world

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pktool/pktool/schema/types"
)

// ChangeKind says what happened to an entity.
type ChangeKind string

// The kinds of change.
const (
	Spawn   ChangeKind = "spawn"
	Despawn ChangeKind = "despawn"
	Set     ChangeKind = "set"     // a component has a new value
	Unknown ChangeKind = "unknown" // a component has a value that the capture does not show
	Tag     ChangeKind = "tag"
	Remove  ChangeKind = "remove" // a component or a tag
	Relate  ChangeKind = "pair"   // a pair is new, or has a new value
	Unpair  ChangeKind = "unpair"
)

// Change is one thing that happened to an entity. A value that is sent again is no change.
type Change struct {
	Kind       ChangeKind
	Entity     string
	Name       string // of the component, the tag or the relation
	Target     string // of a pair
	Old, Value []byte // JSON; empty where there is none
}

// mutator is a world with the methods that change it, which are those of the engine package's World.
// It is a type of its own so that [World] does not export them.
type mutator World

func (w *World) mutate() *mutator { return (*mutator)(w) }

func (w *mutator) report(c Change) {
	if w.Watch != nil {
		w.Watch(c)
	}
}

func (w *mutator) Sender() types.Sender { return w.message.from }

func (w *mutator) Exists(id string) bool { return w.entities[id] != nil }

func (w *mutator) Has(id, name string) bool {
	e := w.entities[id]
	return e != nil && e.slots[slot{name: name}] != nil
}

func (w *mutator) Component(id, name string) []byte {
	e := w.entities[id]
	if e != nil {
		held := e.slots[slot{name: name}]
		if held != nil && held.kind == Set {
			return held.value
		}
	}
	return nil
}

func (w *mutator) Sources(relation, target string) (ids []string) {
	for l := range w.sources[target] {
		if l.relation == relation {
			ids = append(ids, l.source)
		}
	}
	slices.SortFunc(ids, compareIDs)
	return ids
}

func (w *mutator) Targets(id, relation string) (targets []string) {
	e := w.entities[id]
	if e != nil {
		for s := range e.slots {
			if s.pair && s.name == relation {
				targets = append(targets, s.target)
			}
		}
	}
	slices.SortFunc(targets, compareIDs)
	return targets
}

func (w *mutator) Spawn(id string) { w.spawn(id) }

// spawn returns an entity, which it makes if it is new.
func (w *mutator) spawn(id string) *entity {
	e := w.entities[id]
	if e == nil {
		e = &entity{id, map[slot]*content{}}
		w.entities[id] = e
		w.report(Change{Kind: Spawn, Entity: id})
	}
	return e
}

func (w *mutator) Despawn(id string) {
	e := w.entities[id]
	if e == nil {
		return
	}
	for s := range e.slots {
		if s.pair {
			w.unlink(id, s)
		}
	}
	clear(e.slots)
	w.Prune(id)
	inOrder := func(a, b link) int {
		return cmp.Or(compareIDs(a.source, b.source), strings.Compare(a.relation, b.relation))
	}
	for _, l := range slices.SortedFunc(maps.Keys(w.sources[id]), inOrder) {
		w.RemovePair(l.source, l.relation, id)
	}
}

func (w *mutator) Prune(id string) {
	e := w.entities[id]
	if e != nil && len(e.slots) == 0 {
		delete(w.entities, id)
		w.report(Change{Kind: Despawn, Entity: id})
	}
}

// put fills a slot, and reports that as a change unless it held the same.
func (w *mutator) put(e *entity, s slot, kind ChangeKind, value []byte) {
	held := e.slots[s]
	if held == nil {
		held = &content{}
		e.slots[s] = held
	}
	held.from, held.stamp = w.message.from, w.stamp
	if held.kind == kind && bytes.Equal(held.value, value) {
		return
	}
	w.report(Change{Kind: kind, Entity: e.id, Name: s.name, Target: s.target, Old: held.value, Value: value})
	held.kind = kind
	held.value = append(held.value[:0], value...)
}

func (w *mutator) Set(id, name string, value []byte) {
	w.put(w.spawn(id), slot{name: name}, Set, value)
}

func (w *mutator) SetUnknown(id, name string) { w.put(w.spawn(id), slot{name: name}, Unknown, nil) }

func (w *mutator) AddTag(id, name string) { w.put(w.spawn(id), slot{name: name}, Tag, nil) }

func (w *mutator) SetPair(id, relation, target string, value []byte) {
	w.put(w.spawn(id), slot{relation, target, true}, Relate, value)
	if w.sources[target] == nil {
		w.sources[target] = map[link]bool{}
	}
	w.sources[target][link{id, relation}] = true
}

func (w *mutator) Remove(id, name string) { w.remove(id, slot{name: name}, Remove) }

func (w *mutator) RemovePair(id, relation, target string) {
	s := slot{relation, target, true}
	w.unlink(id, s)
	w.remove(id, s, Unpair)
}

// remove empties a slot, and reports that as a change of some kind.
func (w *mutator) remove(id string, s slot, kind ChangeKind) {
	e := w.entities[id]
	if e != nil && e.slots[s] != nil {
		w.report(Change{Kind: kind, Entity: id, Name: s.name, Target: s.target, Old: e.slots[s].value})
		delete(e.slots, s)
	}
}

func (w *mutator) unlink(id string, s slot) {
	delete(w.sources[s.target], link{id, s.name})
	if len(w.sources[s.target]) == 0 {
		delete(w.sources, s.target)
	}
}

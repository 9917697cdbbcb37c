package world

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/pktool/pktool/schema/types"
)

// World is the entities that a connection's messages have shown so far. Its memory
// grows with the live entities only. It is not safe for concurrent use.
type World struct {
	// Watch, if it is set, is told of each change as it is made. The bytes of a change are valid during the call.
	Watch func(Change)

	plan     *plan
	entities map[string]*entity
	sources  map[string]map[link]bool // the pairs that point at each target
	lists    map[listKey]members
	order    []listKey                             // the keys of lists, as they were first met
	inside   map[*types.Type]map[*types.Field]bool // what fieldsIn has found
	counts   Counts
	stamp    int // counts the `store $world` statements applied

	message message // the one being applied
}

// Counts say what became of the messages that a world was given.
type Counts struct {
	Messages  int
	Skipped   int // messages that changed nothing because they did not decode
	Anonymous int // entity packets whose identifier is 0
}

type entity struct {
	id    string
	slots map[slot]*content
}

// slot names a component or a tag or, with a target, a pair.
type slot struct {
	name, target string
	pair         bool
}

// content is what a slot holds.
type content struct {
	kind  ChangeKind // Set, Unknown, Tag or Relate
	value []byte
	from  types.Sender // who sent it last
	stamp int          // the world's stamp at that time
}

// link is a pair, as its target sees it.
type link struct{ source, relation string }

// New returns an empty world for the messages of a schema.
func New(schema *types.Schema) *World {
	planned := World{plan: newPlan(schema)}
	return planned.Empty()
}

// Empty returns an empty world for the same schema, which is cheaper than [New]. It has no Watch.
func (w *World) Empty() *World {
	return &World{
		plan: w.plan, entities: map[string]*entity{}, sources: map[string]map[link]bool{},
		lists: map[listKey]members{}, inside: map[*types.Type]map[*types.Field]bool{},
	}
}

// Clone returns a snapshot, to which later messages can be applied in their turn. It has no Watch.
func (w *World) Clone() *World {
	c := w.Empty()
	c.counts, c.stamp = w.counts, w.stamp
	c.order = slices.Clone(w.order)
	for id, e := range w.entities {
		slots := make(map[slot]*content, len(e.slots))
		for s, held := range e.slots {
			slots[s] = &content{held.kind, slices.Clone(held.value), held.from, held.stamp}
		}
		c.entities[id] = &entity{id, slots}
	}
	for target, links := range w.sources {
		c.sources[target] = maps.Clone(links)
	}
	for key, list := range w.lists {
		c.lists[key] = maps.Clone(list)
	}
	return c
}

// Possible reports whether the schema has anything that describes entities.
func (w *World) Possible() bool { return w.plan.possible }

// Len returns the number of live entities.
func (w *World) Len() int { return len(w.entities) }

// Counts returns the counts so far.
func (w *World) Counts() Counts { return w.counts }

// Entity is the state of one entity. Its lists are sorted.
type Entity struct {
	ID         string                     `json:"-"`
	Components map[string]json.RawMessage `json:"components"`
	Tags       []string                   `json:"tags"`
	Pairs      []Pair                     `json:"pairs"`
	// Unknown names the components that it has, but whose values the capture does not show.
	Unknown []string `json:"unknown,omitempty"`
}

// Pair relates an entity to another.
type Pair struct {
	Relation string          `json:"relation"`
	Target   string          `json:"target"`
	Value    json.RawMessage `json:"value,omitempty"`
}

// IDs returns the ids of the live entities: numbers in their order, then the others.
func (w *World) IDs() []string { return slices.SortedFunc(maps.Keys(w.entities), compareIDs) }

func compareIDs(a, b string) int {
	// rank orders integers by sign and length, which leaves only those of one length to compare as text.
	rank := func(id string) int {
		digits, negative := strings.CutPrefix(id, "-")
		switch {
		case digits == "" || strings.Trim(digits, "0123456789") != "":
			return 1 << 30
		case negative:
			return -len(digits)
		}
		return len(digits)
	}
	if rank(a) < 0 && rank(a) == rank(b) {
		return strings.Compare(b, a)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(a, b))
}

// Entity returns a copy of an entity's state, and whether it is alive.
func (w *World) Entity(id string) (Entity, bool) {
	state := Entity{ID: id, Components: map[string]json.RawMessage{}, Tags: []string{}, Pairs: []Pair{}}
	e := w.entities[id]
	if e == nil {
		return state, false
	}
	for _, s := range slices.SortedFunc(maps.Keys(e.slots), compareSlots) {
		held := e.slots[s]
		switch {
		case s.pair:
			state.Pairs = append(state.Pairs, Pair{s.name, s.target, slices.Clone(held.value)})
		case held.kind == Tag:
			state.Tags = append(state.Tags, s.name)
		case held.kind == Unknown:
			state.Unknown = append(state.Unknown, s.name)
		default:
			state.Components[s.name] = slices.Clone(held.value)
		}
	}
	return state, true
}

func compareSlots(a, b slot) int {
	return cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.target, b.target))
}

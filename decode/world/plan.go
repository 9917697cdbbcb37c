package world

import (
	"cmp"
	"slices"

	"github.com/pktool/pktool/decode/internal/engine"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// plan says which parts of a schema describe entities. Worlds share it, and do not change it.
type plan struct {
	rules   []engine.Rule // by type ID
	packets []bool        // by type ID: the shape of an entity packet
	states  []bool        // by type ID: a delta carries it, so a value of it is the whole of some state
	deltas  []bool        // by field ID: it is a delta
	places  []bool        // by field ID: a delta carries its entities, and may also leave them out

	despawns bool // the schema has statements about $world
	edits    bool // it has `edit` statements
	possible bool // it has anything that describes entities
}

func newPlan(schema *types.Schema) *plan {
	p := &plan{
		rules:   engine.Rules(schema),
		packets: make([]bool, len(schema.Types)),
		states:  make([]bool, len(schema.Types)),
		deltas:  make([]bool, len(schema.Fields)),
		places:  make([]bool, len(schema.Fields)),
	}
	var deltas []*types.Type
	for id, t := range schema.Types {
		if t.Kind == types.Entity {
			p.packets[t.Elem.ID] = true
		}
		if isDelta(t) {
			deltas = append(deltas, t)
		}
		p.possible = p.possible || t.Kind == types.Entity || t.Key != nil || p.rules[id] != nil
	}
	for _, t := range wire.Reach(deltas...) {
		p.states[t.ID] = true
	}
	// A keyed struct that a delta always has is one entity's own state, and says nothing of the others.
	always := map[*types.Field]bool{}
	for _, t := range deltas {
		markAlways(t.Shape, always)
	}
	for _, t := range schema.Types {
		for _, f := range t.Fields {
			p.deltas[f.ID] = wrapsDelta(f.Type)
			inState := p.states[t.ID] && t.Kind != types.List && !always[f]
			p.places[f.ID] = inState || isList(f.Type) && (p.states[t.ID] || p.deltas[f.ID])
		}
	}
	root := types.RootField.ID
	for _, t := range schema.Protocol.Roots() {
		if wrapsDelta(t) {
			p.deltas[root] = true
			p.places[root] = p.places[root] || isList(t)
		}
	}
	p.despawns = slices.ContainsFunc(schema.Fields, func(f *types.Field) bool { return f.Despawn || f.World })
	p.edits = slices.ContainsFunc(schema.Fields, func(f *types.Field) bool { return f.Edit != types.NoEdit })
	return p
}

func isList(t *types.Type) bool { return t.Shape != nil && t.Shape.Kind == types.List }

// markAlways adds to a set the fields that every value of a shape has, through structs.
func markAlways(shape *types.Type, always map[*types.Field]bool) {
	if shape == nil || shape.Kind != types.Struct {
		return
	}
	for _, stmt := range shape.Body {
		f := stmt.Field
		if f != nil && !f.Type.Nullable && !always[f] {
			always[f] = true
			markAlways(f.Type.Shape, always)
		}
	}
}

func isDelta(t *types.Type) bool {
	return t.Kind == types.Delta || t.Kind == types.Native && t.Has(types.HasDelta)
}

// wrapsDelta reports whether one of the wrappers between t and its shape is a delta.
func wrapsDelta(t *types.Type) bool {
	seen := map[*types.Type]bool{}
	for t != nil && t != t.Shape && !seen[t] {
		seen[t] = true
		if isDelta(t) {
			return true
		}
		if t.Kind == types.Struct && t.Inline >= 0 {
			f := t.Field(t.Slots[t.Inline])
			if f == nil { // constants rule it out
				return false
			}
			t = f.Type
		} else {
			t = t.Elem
		}
	}
	return false
}

func componentName(keyed *types.Type) string { return cmp.Or(keyed.Declaration, keyed.Name) }

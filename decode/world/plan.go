package world

import (
	"cmp"
	"slices"

	"github.com/pktool/pktool/decode/internal/engine"
	"github.com/pktool/pktool/schema/types"
)

// plan says which parts of a schema describe entities. Worlds share it, and do not change it.
type plan struct {
	rules    []engine.Rule // by type ID
	packets  []bool        // by type ID: the shape of an entity packet
	whole    []bool        // by field ID: a keyed list that a delta carries, which therefore names all its entities
	despawns bool
	possible bool
}

func newPlan(schema *types.Schema) *plan {
	p := &plan{rules: engine.Rules(schema), packets: make([]bool, len(schema.Types)), whole: make([]bool, len(schema.Fields))}
	inDelta := map[*types.Type]bool{}
	for id, t := range schema.Types {
		if t.Kind == types.Entity {
			p.packets[t.Elem.ID] = true
		}
		if isDelta(t) {
			reach(t, inDelta)
		}
		p.possible = p.possible || t.Kind == types.Entity || t.Key != nil || p.rules[id] != nil
	}
	for _, t := range schema.Types {
		for _, f := range t.Fields {
			p.whole[f.ID] = p.whole[f.ID] || keyedItem(f.Type.Shape) != nil && (inDelta[t] || wrapsDelta(f.Type))
		}
	}
	p.whole[types.RootField.ID] = slices.ContainsFunc(schema.Protocol.Roots(), wrapsDelta)
	p.despawns = slices.ContainsFunc(schema.Fields, func(f *types.Field) bool { return f.Despawn })
	return p
}

func isDelta(t *types.Type) bool {
	return t.Kind == types.Delta || t.Kind == types.Native && t.Has(types.HasDelta)
}

// wrapsDelta reports whether one of the wrappers between t and its shape is a delta.
func wrapsDelta(t *types.Type) bool {
	for seen := map[*types.Type]bool{}; t != nil && t != t.Shape && !seen[t]; {
		if seen[t] = true; isDelta(t) {
			return true
		} else if t.Kind == types.Struct && t.Inline >= 0 {
			t = t.Field(t.Slots[t.Inline]).Type
		} else {
			t = t.Elem
		}
	}
	return false
}

// reach adds t, and every type in it, to a set.
func reach(t *types.Type, set map[*types.Type]bool) {
	if t == nil || set[t] {
		return
	}
	set[t] = true
	reach(t.Elem, set)
	for _, f := range t.Fields {
		reach(f.Type, set)
	}
}

// keyedItem returns the struct of a list's items if it has a @key, or nil.
func keyedItem(list *types.Type) *types.Type {
	if list != nil && list.Kind == types.List {
		if item := list.Fields[0].Type.Shape; item != nil && item.Key != nil {
			return item
		}
	}
	return nil
}

func componentName(keyed *types.Type) string { return cmp.Or(keyed.Declaration, keyed.Name) }

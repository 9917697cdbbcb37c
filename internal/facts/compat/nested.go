package compat

import (
	"cmp"
	"slices"

	"github.com/pktool/pktool/schema/types"
)

// A field whose type is a struct can be flattened: outside a delta, that struct's statements would have
// the same bits if they stood in the field's place. The code calls such a field a group.

// maxFlattened bounds the steps that flattening may give, since structs inside structs multiply.
const maxFlattened = 1 << 12

func isGroup(s *types.Stmt) bool {
	if s.Kind != types.FieldStmt {
		return false
	}
	f, t := s.Field, s.Field.Type
	isPlain := t.Kind == types.Struct && t.Inline < 0 && f.Role == types.Visible && !f.Let && f.From == nil
	// What is computed at the struct's end, or reads a table, has a place of its own among the stores.
	dependsOnPlace := func(inner *types.Stmt) bool { return inner.Ahead || inner.Arms != nil || onlyComputes(inner) }
	return isPlain && (!t.Has(types.UsesTables) || !slices.ContainsFunc(t.Body, dependsOnPlace))
}

// flatLength counts the steps that some steps give once every group is flattened, up to a little over maxFlattened.
func (c *comparison) flatLength(steps ...step) (count int) {
	for _, s := range steps {
		if !isGroup(s.Stmt) {
			count++
			continue
		}
		t := s.Field.Type
		if _, known := c.leaves[t]; !known {
			c.leaves[t] = max(c.flatLength(sideOf(t.Body).steps...), 1)
		}
		count += c.leaves[t]
	}
	return min(count, maxFlattened+1)
}

// mayFlatten reports whether two lists of steps are short enough to be compared with their groups flattened.
func (c *comparison) mayFlatten(gone, added []step) bool {
	return max(c.flatLength(gone...), c.flatLength(added...)) <= maxFlattened
}

// mustFlatten reports whether a step is a group that has to be flattened to be compared with another.
func (c *comparison) mustFlatten(s, other step) bool {
	return isGroup(s.Stmt) && (!isGroup(other.Stmt) || c.flatLength(s) > c.flatLength(other))
}

// flattenFirst replaces the first step, a group, with its statements.
func (s *side) flattenFirst(steps []step) []step {
	inner := sideOf(steps[0].Field.Type.Body)
	s.unordered = append(s.unordered, inner.unordered...)
	for i := range inner.steps {
		inner.steps[i].group = cmp.Or(steps[0].group, steps[0].Stmt)
	}
	return append(inner.steps, steps[1:]...)
}

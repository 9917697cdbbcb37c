package compat

import (
	"cmp"
	"slices"

	"github.com/pktool/pktool/schema/types"
)

// A group is a field whose type is a struct.
// Outside a delta, its statements would have the same bits if they stood in its place.

// mostOpened bounds the steps that opening groups may give, since structs inside structs multiply.
const mostOpened = 1 << 12

func isGroup(s *types.Stmt) bool {
	if s.Kind != types.FieldStmt {
		return false
	}
	f, t := s.Field, s.Field.Type
	isPlain := t.Kind == types.Struct && t.Inline < 0 && f.Role == types.Visible && !f.Let && f.From == nil
	// What is computed at the struct's end, or reads a table, has a place of its own among the stores.
	return isPlain && !(t.Has(types.UsesTables) && slices.ContainsFunc(t.Body, func(inner *types.Stmt) bool {
		return inner.Ahead || inner.Arms != nil || onlyComputes(inner)
	}))
}

// opened counts the steps that some steps give once every group is opened, up to a little over mostOpened.
func (c *comparison) opened(steps ...step) (count int) {
	for _, s := range steps {
		if !isGroup(s.Stmt) {
			count++
			continue
		}
		t := s.Field.Type
		if _, known := c.leaves[t]; !known {
			c.leaves[t] = max(c.opened(sideOf(t.Body).steps...), 1)
		}
		count += c.leaves[t]
	}
	return min(count, mostOpened+1)
}

// mayRegroup reports whether two lists of steps are short enough to be compared with their groups opened.
func (c *comparison) mayRegroup(gone, added []step) bool {
	return max(c.opened(gone...), c.opened(added...)) <= mostOpened
}

// opensFirst reports whether a step is a group that has to be opened to be compared with another.
func (c *comparison) opensFirst(s, other step) bool {
	return isGroup(s.Stmt) && (!isGroup(other.Stmt) || c.opened(s) > c.opened(other))
}

// open replaces the first step, a group, with its statements.
func (s *side) open(steps []step) []step {
	inner := sideOf(steps[0].Field.Type.Body)
	s.asides = append(s.asides, inner.asides...)
	for i := range inner.steps {
		inner.steps[i].group = cmp.Or(steps[0].group, steps[0].Stmt)
	}
	return append(inner.steps, steps[1:]...)
}

package plan

import (
	"slices"

	"github.com/pktool/pktool/schema/types"
)

// Parts returns the types that are read and written directly inside t: those of unnamed fields too, and not those of lets.
func Parts(t *types.Type) []*types.Type {
	parts := []*types.Type{t.Length.Prefix, t.Layer}
	isShape := t.Kind == types.Native || t.Kind == types.Quat || t.Kind == types.Coded || t.Kind == types.Padded
	if !isShape {
		parts = append(parts, t.Elem)
	}
	if t.Body == nil {
		for _, f := range t.Fields {
			parts = append(parts, f.Type)
		}
	}
	types.Walk(t.Body, func(stmt *types.Stmt) {
		f := stmt.Field
		if stmt.Kind == types.FieldStmt && !f.Let && !f.Local {
			parts = append(parts, f.Type)
		}
	})
	return slices.DeleteFunc(parts, func(part *types.Type) bool { return part == nil })
}

// Graph is some types, all that they are made of, and which of those is inside which.
type Graph struct {
	Types []*types.Type // the outer ones first
	parts map[*types.Type][]*types.Type
	users map[*types.Type][]*types.Type
}

// GraphOf follows some types through what a function gives as their parts, such as [Parts].
func GraphOf(roots []*types.Type, parts func(*types.Type) []*types.Type) *Graph {
	g := &Graph{parts: map[*types.Type][]*types.Type{}, users: map[*types.Type][]*types.Type{}}
	g.Types, _ = spread(roots, func(t *types.Type) []*types.Type {
		g.parts[t] = parts(t)
		for _, part := range g.parts[t] {
			g.users[part] = append(g.users[part], t)
		}
		return g.parts[t]
	})
	return g
}

// spread returns some types and all that they lead to, each once.
func spread(from []*types.Type, next func(*types.Type) []*types.Type) (list []*types.Type, set map[*types.Type]bool) {
	set = map[*types.Type]bool{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		if !set[t] {
			set[t] = true
			list = append(list, t)
			queue = append(queue, next(t)...)
		}
	}
	return list, set
}

func (g *Graph) matching(match func(*types.Type) bool) []*types.Type {
	return slices.DeleteFunc(slices.Clone(g.Types), func(t *types.Type) bool { return !match(t) })
}

// Holding returns the types that match, or have one inside them that does.
func (g *Graph) Holding(match func(*types.Type) bool) map[*types.Type]bool {
	_, set := spread(g.matching(match), func(t *types.Type) []*types.Type { return g.users[t] })
	return set
}

// Inside returns the types that match, or are inside one that does.
func (g *Graph) Inside(match func(*types.Type) bool) map[*types.Type]bool {
	_, set := spread(g.matching(match), func(t *types.Type) []*types.Type { return g.parts[t] })
	return set
}

// Recursive returns the types that are inside themselves. It is Kosaraju's search for strongly connected components.
func (g *Graph) Recursive() map[*types.Type]bool {
	var finished []*types.Type
	var visit func(*types.Type)
	unassigned := map[*types.Type]bool{} // visited, and in no component yet
	visit = func(t *types.Type) {
		if unassigned[t] {
			return
		}
		unassigned[t] = true
		for _, part := range g.parts[t] {
			visit(part)
		}
		finished = append(finished, t)
	}
	for _, t := range g.Types {
		visit(t)
	}
	recursive := map[*types.Type]bool{}
	for _, first := range slices.Backward(finished) {
		if !unassigned[first] {
			continue
		}
		component, _ := spread([]*types.Type{first}, func(t *types.Type) []*types.Type {
			return slices.DeleteFunc(slices.Clone(g.users[t]), func(user *types.Type) bool { return !unassigned[user] })
		})
		for _, t := range component {
			unassigned[t] = false
			if len(component) > 1 || slices.Contains(g.parts[t], t) {
				recursive[t] = true
			}
		}
	}
	return recursive
}

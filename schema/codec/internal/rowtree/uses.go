package rowtree

import "maps"

// NodeSize estimates the bytes that a row costs beside its key and its value, with its counts.
const NodeSize = 160

// Uses counts the references to each node and value, so that what trees share is charged once. The zero Uses is empty.
type Uses[V any] struct {
	nodes  map[*Tree[V]]int32
	values map[*V]int32
}

// Len returns the number of nodes in use.
func (u *Uses[V]) Len() int { return len(u.nodes) }

// Clone returns a copy.
func (u *Uses[V]) Clone() Uses[V] { return Uses[V]{maps.Clone(u.nodes), maps.Clone(u.values)} }

// Retain notes a use of a tree, and returns the bytes that are newly in use. sizeOf gives those of a key and its value.
func (u *Uses[V]) Retain(t *Tree[V], sizeOf func(string, *V) int) (size int) {
	if t == nil {
		return 0
	}
	if u.nodes == nil {
		u.nodes, u.values = map[*Tree[V]]int32{}, map[*V]int32{}
	}
	u.nodes[t]++
	if u.nodes[t] > 1 {
		return 0
	}
	u.values[t.value]++
	if u.values[t.value] == 1 {
		size = sizeOf(t.key, t.value)
	}
	return size + NodeSize + u.Retain(t.left, sizeOf) + u.Retain(t.right, sizeOf)
}

// Release undoes Retain, and returns the bytes that are no longer in use.
func (u *Uses[V]) Release(t *Tree[V], sizeOf func(string, *V) int) (size int) {
	if t == nil {
		return 0
	}
	u.nodes[t]--
	if u.nodes[t] > 0 {
		return 0
	}
	delete(u.nodes, t)
	u.values[t.value]--
	if u.values[t.value] == 0 {
		delete(u.values, t.value)
		size = sizeOf(t.key, t.value)
	}
	return size + NodeSize + u.Release(t.left, sizeOf) + u.Release(t.right, sizeOf)
}

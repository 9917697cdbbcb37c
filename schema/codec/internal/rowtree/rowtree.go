// Package rowtree holds the rows of a table that a schema copies, in persistent AVL trees.
// A [Tree] never changes, so a copy of it is a pointer. [Uses] (uses.go) counts the bytes that many trees share.
package rowtree

import "strings"

// Row is a value under a key.
type Row[V any] struct {
	Key     string
	Value   *V
	Unknown bool // the message that was to store it failed
}

// Tree is rows in the order of their keys. The nil *Tree is empty.
type Tree[V any] struct {
	key         string
	value       *V
	left, right *Tree[V]
	height      int8
	unknown     bool // this row is unknown
	hasUnknown  bool // this row or one below it is unknown
}

// Height returns the levels of the tree, which is about the nodes that a change of it allocates.
func (t *Tree[V]) Height() int {
	if t == nil {
		return 0
	}
	return int(t.height)
}

// HasUnknown reports whether some row is unknown.
func (t *Tree[V]) HasUnknown() bool { return t != nil && t.hasUnknown }

// between returns a tree of t's own row and two subtrees.
func (t *Tree[V]) between(left, right *Tree[V]) *Tree[V] {
	joined := *t
	joined.left, joined.right = left, right
	joined.height = int8(1 + max(left.Height(), right.Height()))
	joined.hasUnknown = t.unknown || left.HasUnknown() || right.HasUnknown()
	return &joined
}

// balanced is between for subtrees whose heights may differ by two.
func (t *Tree[V]) balanced(left, right *Tree[V]) *Tree[V] {
	lean := left.Height() - right.Height()
	switch {
	case lean > 1 && left.left.Height() >= left.right.Height():
		return left.between(left.left, t.between(left.right, right))
	case lean > 1:
		root := left.right
		return root.between(left.between(left.left, root.left), t.between(root.right, right))
	case lean < -1 && right.right.Height() >= right.left.Height():
		return right.between(t.between(left, right.left), right.right)
	case lean < -1:
		root := right.left
		return root.between(t.between(left, root.left), right.between(root.right, right.right))
	}
	return t.between(left, right)
}

// Get returns the value under a key, or nil.
func (t *Tree[V]) Get(key string) *V {
	for t != nil && t.key != key {
		if key < t.key {
			t = t.left
		} else {
			t = t.right
		}
	}
	if t == nil {
		return nil
	}
	return t.value
}

// With returns the tree with a row or, if that has no value, without its key.
func (t *Tree[V]) With(row Row[V]) *Tree[V] {
	own := Tree[V]{key: row.Key, value: row.Value, unknown: row.Unknown}
	switch {
	case t == nil && row.Value == nil:
		return nil
	case t == nil:
		return own.between(nil, nil)
	case row.Key < t.key:
		return t.balanced(t.left.With(row), t.right)
	case row.Key > t.key:
		return t.balanced(t.left, t.right.With(row))
	case row.Value != nil:
		return own.between(t.left, t.right)
	case t.right == nil:
		return t.left
	}
	next := t.right
	for next.left != nil {
		next = next.left
	}
	return next.balanced(t.left, t.right.With(Row[V]{Key: next.key}))
}

// Each yields the rows whose keys begin with a prefix, in order, and reports whether yield always returned true.
func (t *Tree[V]) Each(prefix string, yield func(key string, value *V) bool) bool {
	switch {
	case t == nil:
		return true
	case strings.HasPrefix(t.key, prefix):
		return t.left.Each(prefix, yield) && yield(t.key, t.value) && t.right.Each(prefix, yield)
	case t.key < prefix:
		return t.right.Each(prefix, yield)
	}
	return t.left.Each(prefix, yield)
}

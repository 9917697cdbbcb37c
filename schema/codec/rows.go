package codec

import "strings"

// row is an entry of a table that is copied, and the root of an AVL tree of them. A tree never
// changes, so a copy of it is a pointer, and shares its storage. The nil *row is the empty tree.
type row struct {
	key         string
	value       *Value
	left, right *row
	height      int8
	doubtful    bool // some entry in the tree is unknown
}

func (r *row) levels() int8 {
	if r == nil {
		return 0
	}
	return r.height
}

func (r *row) hasUnknown() bool { return r != nil && r.doubtful }

// between returns a tree of r's own entry and two others.
func (r *row) between(left, right *row) *row {
	return &row{r.key, r.value, left, right, 1 + max(left.levels(), right.levels()), r.value == unknown || left.hasUnknown() || right.hasUnknown()}
}

// balanced is between for trees whose heights may differ by two.
func (r *row) balanced(left, right *row) *row {
	lean := left.levels() - right.levels()
	switch {
	case lean > 1 && left.left.levels() >= left.right.levels():
		return left.between(left.left, r.between(left.right, right))
	case lean > 1:
		return left.right.between(left.between(left.left, left.right.left), r.between(left.right.right, right))
	case lean < -1 && right.right.levels() >= right.left.levels():
		return right.between(r.between(left, right.left), right.right)
	case lean < -1:
		return right.left.between(r.between(left, right.left.left), right.between(right.left.right, right.right))
	}
	return r.between(left, right)
}

func (r *row) get(key string) *Value {
	for r != nil && r.key != key {
		if key < r.key {
			r = r.left
		} else {
			r = r.right
		}
	}
	if r == nil {
		return nil
	}
	return r.value
}

// with returns the tree with a value under a key or, if that is nil, without the key.
func (r *row) with(key string, value *Value) *row {
	switch {
	case r == nil && value == nil:
		return nil
	case r == nil:
		return (&row{key: key, value: value}).between(nil, nil)
	case key < r.key:
		return r.balanced(r.left.with(key, value), r.right)
	case key > r.key:
		return r.balanced(r.left, r.right.with(key, value))
	case value != nil:
		return (&row{key: key, value: value}).between(r.left, r.right)
	case r.right == nil:
		return r.left
	}
	next := r.right
	for next.left != nil {
		next = next.left
	}
	return next.balanced(r.left, r.right.with(next.key, nil))
}

// each yields the entries whose keys begin with a prefix, in order, and reports whether yield always returned true.
func (r *row) each(prefix string, yield func(*row) bool) bool {
	switch {
	case r == nil:
		return true
	case strings.HasPrefix(r.key, prefix):
		return r.left.each(prefix, yield) && yield(r) && r.right.each(prefix, yield)
	case r.key < prefix:
		return r.right.each(prefix, yield)
	}
	return r.left.each(prefix, yield)
}

//nolint:unused // generated code does
package support

import "sync"

// recycler keeps values from one message to the next, so that their storage is reused.
type recycler[T any] struct{ pool sync.Pool }

func (c *recycler[T]) borrowOne() *T {
	if v, ok := c.pool.Get().(*T); ok {
		return v
	}
	return new(T)
}

func (c *recycler[T]) giveBack(v *T) { c.pool.Put(v) }

func borrowEmpty[T any](from *recycler[[]T]) *[]T {
	list := from.borrowOne()
	*list = (*list)[:0]
	return list
}

var spareBytes recycler[[]byte]

var sparePositions recycler[[]int]

package check

import (
	"slices"

	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// shapes returns what a value of type t may be once its wrappers are taken off. Branches may give several.
func (c *Checker) shapes(t *types.Type) []*types.Type {
	found, _ := c.unwrap(t)
	return found
}

func (c *Checker) shape(t *types.Type) *types.Type {
	shape, _ := c.shapeOf(t)
	return shape
}

// shapeOf returns t's only shape, or one that holds the values of all its shapes, or nil.
func (c *Checker) shapeOf(t *types.Type) (shape *types.Type, nullable bool) {
	found, nullable := c.unwrap(t)
	if len(found) == 1 {
		return found[0], nullable
	}
	return c.widest(found), nullable
}

// widest returns a shape that holds the values of several scalars and has their JSON, or nil.
func (c *Checker) widest(shapes []*types.Type) *types.Type {
	if len(shapes) == 0 {
		return nil
	}
	first := shapes[0]
	low, high := first.Min, first.Max
	for _, t := range shapes {
		sameText := t.Class() == types.TextClass && t.Encoding == first.Encoding && t.Charset == first.Charset
		sameFloat := t.Kind == types.Float && t.Width == first.Width
		switch {
		case t.Class() == types.IntClass && first.Class() == types.IntClass && t.Kind != types.Enum:
			low, high = low.Clamp(types.MinInt, t.Min), high.Clamp(t.Max, types.MaxInt)
		case t.Kind != first.Kind || t.Kind != types.Bool && !sameText && !sameFloat:
			return nil
		}
	}
	at := slices.IndexFunc(shapes, func(t *types.Type) bool { return t.Min == low && t.Max == high })
	if at >= 0 {
		return shapes[at]
	}
	return c.integerOf(c.main.scope(), syntax.Span{}, low, high)
}

// unwrap takes the wrappers off t. It returns the shapes inside, and whether the value may be null.
func (c *Checker) unwrap(t *types.Type) (found []*types.Type, nullable bool) {
	queue := []*types.Type{t}
	add := func(inner *types.Type) {
		if inner != nil && !slices.Contains(queue, inner) {
			queue = append(queue, inner)
		}
	}
	for next := 0; next < len(queue); next++ { //nolint:intrange // the queue grows
		if next > 0 && !c.spend(len(queue)+len(queue[next].Fields)) {
			return []*types.Type{types.InvalidType}, false
		}
		t := queue[next]
		switch t.Kind {
		case types.Optional, types.Sized, types.Terminated, types.Compressed, types.Call, types.Delta,
			types.Native, types.Quat, types.Entity, types.Peek, types.Coded, types.Via, types.Padded:
			c.checkBodyNow(t)
			nullable = nullable || t.Kind == types.Optional
			add(t.Elem)
		case types.Struct:
			if t.Inline < 0 {
				found = append(found, t)
				continue
			}
			c.checkBodyNow(t)
			nullable = nullable || t.Body != nil && !alwaysHasSlot(t.Body, t.Inline)
			for _, f := range t.Fields {
				if f.Slot == t.Inline {
					add(f.Type)
				}
			}
		case types.Enum:
			c.checkBodyNow(t)
			found = append(found, t)
		default:
			nullable = nullable || t.Kind == types.Variant || t.Kind == types.Variants
			found = append(found, t)
		}
	}
	return found, nullable
}

// alwaysHasSlot reports whether every path through a body has a field in the slot.
func alwaysHasSlot(body []*types.Stmt, slot int) bool {
	return slices.ContainsFunc(body, func(stmt *types.Stmt) bool {
		if stmt.Field != nil {
			return stmt.Field.Slot == slot
		}
		lacksSlot := func(arm types.Arm) bool { return !alwaysHasSlot(arm.Body, slot) }
		return stmt.Arms != nil && !slices.ContainsFunc(stmt.Arms, lacksSlot)
	})
}

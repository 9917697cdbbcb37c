package compat

import "github.com/pktool/pktool/schema/types"

// let compares two lets. One that neither JSON nor an expression reads may change to anything that cannot fail.
func (c *comparison) let(in scope, was, is *types.Field) {
	path := in.path + "." + was.Name
	isRead := was.Read || was == in.before.Key || in.before.Has(types.LooksBack)
	if was.Role != types.Visible && !isRead && !c.letMayFail(is) {
		return
	}
	c.requireSame(path, "its value", was.Value, is.Value)
	before, after := was.Type.Shape, is.Type.Shape
	switch {
	case before != nil && after != nil && before.Kind == types.Enum && after.Kind == types.Enum && was.Typed == is.Typed:
		c.types(path, pair{before: before, after: after, place: place{delta: in.delta}})
	case !was.Typed && !is.Typed:
	case was.Value.Class == types.IntClass && c.keepsIntegers(in, was, is):
	case was.Typed && is.Typed && was.Value.Class != types.IntClass:
		c.types(path, pair{was.Type, is.Type, in.plain(false)})
	default:
		c.breaks(path, "had %s and now has %s, which may refuse or change its value", letType(was), letType(is))
	}
}

func letType(f *types.Field) string {
	if f.Typed {
		return "the type " + f.Type.Name
	}
	return "no type"
}

// keepsIntegers reports whether a let shows as a number each integer that its old version did.
func (c *comparison) keepsIntegers(in scope, was, is *types.Field) bool {
	before, after := was.Type.Shape, is.Type.Shape
	switch {
	case !isNumbered(before) || !isNumbered(after) || was.Type.Nullable != is.Type.Nullable:
		return false
	case in.delta != noDelta: // a zero value is clamped to the range
		return was.Typed == is.Typed && sameRange(before, after)
	case !is.Typed:
		return true
	}
	return was.Typed && before.Min.Within(after.Min, after.Max) && before.Max.Within(after.Min, after.Max) || !c.letMayFail(is)
}

func isNumbered(t *types.Type) bool {
	return t != nil && t.Class() == types.IntClass && t.Kind != types.Enum
}

// letMayFail reports whether a let is not sure to have a value, or one that its type holds.
func (c *comparison) letMayFail(f *types.Field) bool {
	bounds, sure := c.evaluate(f.Value, f.Seq, false)
	if !f.Typed || !sure {
		return !sure
	}
	const exact = 1 << 53 // past this, the bounds are rounded
	t := f.Type.Shape
	switch {
	case isNumbered(t):
		return bounds.low < t.Min.Float64() || bounds.high > t.Max.Float64() || bounds.magnitude() >= exact
	case t.Kind == types.Bool, t.Kind == types.Float:
		return false
	}
	return true
}

// write compares what two versions of a field are written as. No reader looks at that, but a delta's zero value is
// written and read back, and then has whatever shows the field or is computed from it.
func (c *comparison) write(in scope, was, is *types.Field) {
	c.later = append(c.later, func() {
		if c.sameExpr(was.Write, is.Write) {
			return
		}
		change := "its @write was " + text(was.Write) + " and is now " + text(is.Write)
		if in.delta != noDelta && (was.Role == types.Visible || !isPlainInline(in.before)) {
			c.breaks(in.path+"."+was.Name, "%s, which may move a delta's zero value", change)
		} else {
			c.notes(in.path+"."+was.Name, "%s", change)
		}
	})
}

// isPlainInline reports whether a struct is inline, standing for a field that is read from the wire, and computes nothing.
func isPlainInline(t *types.Type) bool {
	for _, f := range t.Fields {
		if f.Value != nil {
			return false
		}
	}
	return t.Inline >= 0
}

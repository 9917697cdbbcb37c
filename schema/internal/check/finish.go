package check

import "github.com/pktool/pktool/schema/types"

// finish works out what depends on the whole schema: shapes, traits and sizes. Then it runs the checks that need those.
func (c *Checker) finish() {
	if c.errors.Any() {
		return
	}
	first := len(types.NewSchema().Types)
	for id := first; id < len(c.Schema.Types); id++ { // a shape may be a new type
		t := c.Schema.Types[id]
		t.Shape, t.Nullable = c.shapeOf(t)
		t.Traits |= ownTraits(t)
	}
	own := c.Schema.Types[first:]
	if c.errors.Any() {
		return
	}
	spreadTraits(own)
	measure(own)
	for _, t := range own {
		message := typeFault(t)
		if message != "" {
			c.errors.Add(c.origins[t].source, c.origins[t].offset, message)
		}
	}
	if c.errors.Any() {
		return
	}
	for _, check := range c.later {
		if !c.errors.Full() {
			check()
		}
	}
	if !c.errors.Any() {
		markGiven(own)
	}
}

// typeFault says why a measured type cannot be read, or returns "".
func typeFault(t *types.Type) string {
	switch {
	case t.MinBits == types.Unbounded && t.Declaration != "":
		return t.Name + " can never end: it contains itself, or something that does, outside any optional, list or branch"
	case t.Kind == types.List && t.Length.Kind >= types.ToEnd && t.Fields[0].Type.MaxBits == 0:
		return "the items of " + t.Name + " take no bits, so the list would never end"
	case t.Kind == types.Delta:
		return deltaFault(t)
	}
	return ""
}

// deltaFault says why a delta cannot be taken of its element, or returns "".
func deltaFault(t *types.Type) string {
	switch {
	case t.Elem.Has(types.Delivers):
		return t.Name + " has a @deliver, which a delta cannot have"
	case t.Elem.Has(types.Echoes):
		return t.Name + " has an @echo, which a delta cannot have; put that field beside the delta"
	case t.Elem.Has(types.HasDelta):
		return t.Name + " has a delta inside a delta; the outer one already covers every field"
	case t.Elem.Has(types.UsesTables):
		return t.Name + " uses a table, which a delta cannot do; use it beside the delta"
	case t.Elem.Has(types.Greedy):
		return t.Name + " reads to the end of its region, which a delta cannot do; give that part a length prefix"
	case t.Elem.Has(types.LooksBack):
		return t.Name + " reads $index or $previous, which a delta cannot do, since its items move"
	case t.Elem.Has(types.Dynamic):
		return t.Name + " depends on a value outside it, which may differ from the baseline's"
	}
	return ""
}

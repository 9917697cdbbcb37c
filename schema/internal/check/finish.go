package check

import (
	"slices"

	"github.com/pktool/pktool/schema/types"
)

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
		message := fault(t)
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

func fault(t *types.Type) string {
	switch {
	case t.MinBits == types.Unbounded && t.Declaration != "":
		return t.Name + " can never end: it contains itself, or something that does, outside any optional, list or branch"
	case t.Kind == types.List && t.Length.Kind >= types.ToEnd && t.Fields[0].Type.MaxBits == 0:
		return "the items of " + t.Name + " take no bits, so the list would never end"
	case t.Kind != types.Delta:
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

// use is a type that another is made of, and the traits that pass from it to that other.
type use struct {
	inner  *types.Type
	passes types.Traits
}

func uses(t *types.Type) (list []use) {
	passes := types.UsesBaseline | types.UsesTables | types.HasDelta | types.Greedy | types.Aligns | types.Pads | types.LooksBack |
		types.HasVariants | types.ReadsChannel | types.Delivers | types.Restarts | types.ReadsSender | types.ReadsConnect |
		types.Echoes
	if t.Declaration == "" {
		passes |= types.Dynamic
	}
	add := func(inner *types.Type, passes types.Traits) {
		if inner != nil {
			list = append(list, use{inner, passes})
		}
	}
	add(t.Length.Prefix, passes)
	add(t.Layer, passes)
	for _, arg := range t.TypeArgs {
		add(arg, types.Dynamic)
		if t.Kind == types.Native {
			add(arg, passes)
		}
	}
	switch t.Kind {
	case types.Sized, types.Terminated, types.Compressed, types.Entity, types.Via, types.Peek:
		add(t.Elem, passes&^(types.Greedy|types.Aligns|types.Pads))
	case types.Native:
		add(t.Elem, 0)
		for _, part := range t.Parts {
			add(part.Type, passes)
		}
	default:
		add(t.Elem, passes)
	}
	for _, f := range t.Fields {
		if f.From != nil {
			add(f.Type, passes&^types.UsesBaseline)
		} else if !f.Let && !f.Local {
			add(f.Type, passes)
		}
	}
	types.Walk(t.Body, func(stmt *types.Stmt) {
		f := stmt.Field
		if stmt.Kind == types.FieldStmt && f.Slot < 0 && !f.Let {
			add(f.Type, passes)
		}
	})
	return list
}

func exprTraits(e *types.Expr) (traits types.Traits) {
	e.Walk(func(x *types.Expr) bool {
		switch {
		case x.Op == types.Lookup:
			traits |= types.UsesTables
		case x.Op == types.Offset:
			traits |= types.Pads | types.Aligns | types.Atomic
		case x.Op == types.Size || x.Op == types.Bits || x.Op == types.Hash:
			traits |= types.Atomic
		case x.Op == types.Meta && (x.Text == "$previous" || x.Text == "$index"):
			traits |= types.LooksBack
		case x.Op == types.Meta && x.Text == "$channel":
			traits |= types.ReadsChannel
		case x.Op == types.Meta && x.Text == "$connect":
			traits |= types.ReadsConnect
		case x.Op == types.Meta && x.Text == "$from":
			traits |= types.ReadsSender
		}
		return true
	})
	return traits
}

// ownTraits returns the traits that do not come from the types inside t.
func ownTraits(t *types.Type) (traits types.Traits) {
	for _, e := range exprsOf(t) {
		traits |= exprTraits(e)
		if e.Op != types.Const {
			traits |= types.Dynamic
		}
	}
	switch {
	case t.Kind == types.Delta:
		traits |= types.UsesBaseline | types.HasDelta
	case t.Kind == types.Variant || t.Kind == types.Variants:
		traits |= types.HasVariants
	case t.Kind == types.Pad:
		traits |= types.Aligns | types.Pads
	case t.Kind == types.Terminated || t.Length.Kind == types.ToEnd:
		traits |= types.Greedy
	case t.Inline >= 0:
		traits |= types.Atomic
	}
	types.Walk(t.Body, func(stmt *types.Stmt) {
		traits |= exprTraits(stmt.Expr) | exprTraits(stmt.Entry)
		f := stmt.Field
		switch {
		case stmt.Kind == types.MoreStmt:
			traits |= types.Greedy | types.Atomic
		case stmt.Kind == types.AlignStmt:
			traits |= types.Aligns
		case f != nil:
			if f.Restart {
				traits |= types.Restarts
			}
			if f.Echo != nil {
				traits |= types.Echoes
			}
			if f.Deliver != nil {
				traits |= types.Delivers
			}
			if f.Deliver != nil && f.Deliver.Rest {
				traits |= types.Greedy
			}
			traits |= exprTraits(f.Value) | exprTraits(f.From) | exprTraits(f.Write)
			if f.Type.Kind == types.Pad && f.Role == types.Visible || f.Write != nil || f.Type.Kind == types.Peek {
				traits |= types.Atomic
			}
		}
	})
	return traits
}

func spreadTraits(all []*types.Type) {
	users := map[*types.Type][]use{}
	for _, t := range all {
		for _, u := range uses(t) {
			users[u.inner] = append(users[u.inner], use{t, u.passes})
		}
	}
	for queue := slices.Clone(all); len(queue) > 0; queue = queue[1:] {
		for _, user := range users[queue[0]] {
			gained := queue[0].Traits & user.passes &^ user.inner.Traits
			if gained != 0 {
				user.inner.Traits |= gained
				queue = append(queue, user.inner)
			}
		}
	}
	for _, t := range all {
		if t.Kind == types.Struct && slices.ContainsFunc(t.Fields, func(f *types.Field) bool { return !f.Let && f.Type.Has(types.Dynamic) }) {
			t.Traits |= types.Atomic
		}
	}
}

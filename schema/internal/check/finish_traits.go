package check

import (
	"slices"

	"github.com/pktool/pktool/schema/types"
)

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
		switch {
		case stmt.Kind == types.MoreStmt:
			traits |= types.Greedy | types.Atomic
		case stmt.Kind == types.AlignStmt:
			traits |= types.Aligns
		case stmt.Field != nil:
			traits |= fieldTraits(stmt.Field)
		}
	})
	return traits
}

// fieldTraits returns the traits that a field's attributes and expressions give its struct.
func fieldTraits(f *types.Field) types.Traits {
	traits := exprTraits(f.Value) | exprTraits(f.From) | exprTraits(f.Write)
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
	if f.Type.Kind == types.Pad && f.Role == types.Visible || f.Write != nil || f.Type.Kind == types.Peek {
		traits |= types.Atomic
	}
	return traits
}

// exprTraits returns the traits that an expression gives the type it is in.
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

// spreadTraits passes traits outward, from each type to those that are made of it, until none changes.
func spreadTraits(all []*types.Type) {
	type user struct {
		outer  *types.Type
		passes types.Traits
	}
	users := map[*types.Type][]user{}
	for _, t := range all {
		for _, u := range uses(t) {
			users[u.inner] = append(users[u.inner], user{t, u.passes})
		}
	}
	for queue := slices.Clone(all); len(queue) > 0; queue = queue[1:] {
		inner := queue[0]
		for _, u := range users[inner] {
			gained := inner.Traits & u.passes &^ u.outer.Traits
			if gained != 0 {
				u.outer.Traits |= gained
				queue = append(queue, u.outer)
			}
		}
	}
	isDynamic := func(f *types.Field) bool { return !f.Let && f.Type.Has(types.Dynamic) }
	for _, t := range all {
		if t.Kind == types.Struct && slices.ContainsFunc(t.Fields, isDynamic) {
			t.Traits |= types.Atomic
		}
	}
}

// use is a type that another is made of, and the traits that pass from it to that other.
type use struct {
	inner  *types.Type
	passes types.Traits
}

// uses returns the types that t is made of.
func uses(t *types.Type) (list []use) {
	passes := types.UsesBaseline | types.UsesTables | types.HasDelta | types.Greedy | types.Aligns | types.Pads |
		types.LooksBack | types.HasVariants | types.ReadsChannel | types.Delivers | types.Restarts |
		types.ReadsSender | types.ReadsConnect | types.Echoes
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

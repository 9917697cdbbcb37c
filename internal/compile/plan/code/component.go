package code

import (
	"fmt"
	"hash/fnv"
	"io"
	"slices"
	"strings"

	"github.com/pktool/pktool/schema/types"
)

// Component is one of the schema's components.
type Component struct {
	*types.Component
	Codec      *Codec // nil for a variant
	Serializer string // names its wire form, for a registry's fingerprint
}

func (b *builder) components() {
	for _, c := range b.schema.Components {
		b.where = location{owner: c.Name}
		made := Component{Component: c}
		switch {
		case !b.standsAlone(c.Type) || c.Type.Has(types.LooksBack):
			b.refuse("the component uses a baseline, a table or a $ name")
		case c.Type.Kind != types.Variant:
			made.Codec, made.Serializer = b.codec(c.Type, false), formHash(c.Type)
		}
		b.Components = append(b.Components, made)
	}
}

// formHash names a type's wire form for a fingerprint: it changes when anything that the type is made of does.
func formHash(t *types.Type) string {
	hash, seen := fnv.New64a(), map[*types.Type]int{}
	var describe func(t *types.Type)
	describe = func(t *types.Type) {
		if t == nil || seen[t] != 0 {
			fmt.Fprint(hash, seen[t], ";")
			return
		}
		seen[t] = len(seen) + 1
		fmt.Fprintf(hash, "%q %d", t.Name, t.Order)
		for _, m := range t.Members {
			fmt.Fprintf(hash, "%q=%s", m.Name, m.Value)
		}
		describeExprs(hash, append(slices.Clip(t.Args), t.Length.Count)...)
		describe(t.Length.Prefix)
		describe(t.Elem)
		if t.Layer != nil {
			describe(t.Layer)
		}
		for _, code := range t.Codes {
			fmt.Fprint(hash, code, ",")
		}
		if t.Kind != types.Struct {
			for _, f := range t.Fields {
				describe(f.Type)
			}
		}
		types.Walk(t.Body, func(s *types.Stmt) {
			describeExprs(hash, s.Expr)
			if s.Field != nil && !s.Field.Local {
				fmt.Fprintf(hash, "%q", s.Field.Name)
				describeExprs(hash, s.Field.Value, s.Field.Write)
				describe(s.Field.Type)
			}
			for _, arm := range s.Arms {
				fmt.Fprint(hash, len(arm.Body), ";")
				describeExprs(hash, arm.Values...)
			}
		})
	}
	describe(t)
	return fmt.Sprintf("pks %016x", hash.Sum64())
}

func describeExprs(w io.Writer, exprs ...*types.Expr) {
	for _, e := range exprs {
		e.Walk(func(x *types.Expr) bool {
			fmt.Fprintf(w, "%q %s %v %q", strings.Join(strings.Fields(x.Source), ""), x.Int, x.Float, x.Text)
			describeExprs(w, x.Items...)
			return true
		})
	}
}

package codec

import (
	"maps"
	"slices"

	"github.com/pktool/pktool/internal/bytecode"
	"github.com/pktool/pktool/schema/types"
)

// Only lets the decoder leave out of its values what a query does not read, which is faster. That includes the parts
// of wire forms and the places of values. Every message is still checked in full. A nil query restores whole values.
func (d *Decoder) Only(query *types.Query) {
	d.keep, d.filters, d.readers = nil, nil, [len(d.readers)]*programs{}
	if query == nil {
		return
	}
	k := &keeping{fields: make([]bool, len(d.fields)), inside: map[*types.Type]bool{}}
	k.forSchema(d.schema)
	if len(query.Values) == 0 {
		d.filters = k.filtersOf(query)
	}
	for _, e := range append([]*types.Expr{query.Each, query.Where}, query.Values...) {
		e.Walk(k.forQuery)
	}
	for id, f := range d.fields {
		k.fields[id] = k.fields[id] || len(query.Values) > 0 && f.Role == types.Visible || k.names[f.Name]
	}
	if !k.places {
		d.keep = k.fields
	}
}

// onlyValues makes the decoder leave out parts and places, unless the schema measures nodes.
func (d *Decoder) onlyValues() {
	d.Only(&types.Query{})
	for id := range d.keep {
		d.keep[id] = true
	}
}

// filtersOf finds the lists that the schema does not read, and of which a query asks only whether any item meets a
// condition. It returns each condition by the list's item.
func (k *keeping) filtersOf(query *types.Query) map[*types.Field]bytecode.Filter {
	filters, uses := map[*types.Field]bytecode.Filter{}, map[*types.Field]int{}
	note := func(e *types.Expr) bool {
		if e.X == nil || e.Op == types.Select || e.Op == types.Len || e.Op == types.Present {
			return true
		}
		for _, t := range e.X.Types {
			if t.Kind == types.List {
				uses[t.Fields[0]]++
			}
		}
		if e.Op == types.Any && len(e.X.Types) == 1 && e.X.Types[0].Kind == types.List {
			filters[e.X.Types[0].Fields[0]] = bytecode.Filter{Condition: e.Y, Subject: e.Slot}
		}
		return true
	}
	query.Each.Walk(note)
	query.Where.Walk(note)
	takesWhole := func(e *types.Expr) bool { return e.Uses(types.Sum, types.Default, types.Choice) }
	maps.DeleteFunc(filters, func(item *types.Field, _ bytecode.Filter) bool {
		return uses[item] > 1 || k.fields[item.ID] || takesWhole(query.Each) || takesWhole(query.Where)
	})
	return filters
}

// keeping finds what a value must keep.
type keeping struct {
	fields []bool
	inside map[*types.Type]bool // the types of which everything is kept
	names  map[string]bool      // of fields that are looked for by name
	places bool                 // something measures nodes, so every one is kept
}

func (k *keeping) keepInside(types ...*types.Type) {
	for _, t := range types {
		for ; t != nil && !k.inside[t]; t = t.Elem {
			k.inside[t] = true
			for _, f := range t.Fields {
				k.keepWhole(f)
			}
		}
	}
}

func (k *keeping) keepWhole(f *types.Field) {
	k.fields[f.ID] = true
	k.keepInside(f.Type)
}

func (k *keeping) keepName(name string) {
	if k.names == nil {
		k.names = map[string]bool{}
	}
	k.names[name] = name != ""
}

// forSchema keeps what the schema's own expressions, layers and deltas read.
func (k *keeping) forSchema(s *types.Schema) {
	for _, f := range s.Fields {
		if f.Opened {
			k.keepWhole(f)
		}
	}
	looksBack := false
	for _, t := range s.Types {
		k.keepInside(t.Layer)
		k.keepName(t.Length.Last)
		if t.Kind == types.Delta || t.Kind == types.Entity {
			k.keepInside(t)
		}
		eachExpr(t, func(e *types.Expr) bool {
			looksBack = looksBack || e.Op == types.Meta && e.Text == "$previous"
			k.places = k.places || slices.ContainsFunc(measuredBy(e), func(x *types.Expr) bool { return x.Op == types.Select || x.Op == types.Index })
			return true
		})
	}
	for _, t := range s.Types {
		if looksBack && t.Has(types.LooksBack) {
			k.keepInside(t)
		}
	}
}

func (k *keeping) forQuery(e *types.Expr) bool {
	for _, f := range e.Fields {
		k.fields[f.ID] = true
	}
	switch {
	case measuredBy(e) != nil:
		k.places = true
	case e.Op == types.Index:
		k.keepName(e.Text)
	case e.Op == types.Sum, e.Op == types.Tag:
		k.keepInside(e.X.Types...)
	case e.Op.Compares() && e.X.Class == types.NodeClass:
		k.places = true // lets are compared too, and the types may be unknown
	}
	return true
}

// measuredBy returns what an expression takes the bits or the place of.
func measuredBy(e *types.Expr) []*types.Expr {
	switch e.Op {
	case types.Size, types.Bits, types.Offset:
		return []*types.Expr{e.X}
	case types.Hash:
		return e.Args
	}
	return nil
}

// eachExpr walks the expressions that a decoder evaluates for a type, but not for the types inside it.
func eachExpr(t *types.Type, visit func(*types.Expr) bool) {
	walk := func(exprs ...*types.Expr) {
		for _, e := range exprs {
			e.Walk(visit)
		}
	}
	walk(t.Length.Count)
	walk(t.Args...)
	types.Walk(t.Body, func(stmt *types.Stmt) {
		walk(stmt.Expr, stmt.Entry)
		if f := stmt.Field; f != nil {
			walk(f.Value, f.From)
		}
		if f := stmt.Field; f != nil && f.Deliver != nil {
			walk(f.Deliver.Steps[:]...)
			walk(f.Deliver.Args...)
		}
	})
}

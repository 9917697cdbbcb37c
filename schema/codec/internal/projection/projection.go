// Package projection works out which fields a decoder may leave out of its values.
//
// It starts from what the schema's own expressions, layers and deltas read, and adds what a query does.
// The result is options for the assembler, whose programs then make nodes only for those fields.
package projection

import (
	"maps"
	"slices"

	"github.com/pktool/pktool/internal/compile/bytecode"
	"github.com/pktool/pktool/schema/types"
)

// ForQuery returns the options that keep what a query reads, or nil if nothing can be left out.
func ForQuery(schema *types.Schema, query *types.Query) *bytecode.Options {
	a := newAnalysis(schema)
	var filters map[*types.Field]bytecode.Filter
	if len(query.Values) == 0 {
		filters = a.filtersOf(query)
	}
	for _, e := range append([]*types.Expr{query.Each, query.Where}, query.Values...) {
		e.Walk(a.forQuery)
	}
	for id, f := range schema.Fields {
		a.fields[id] = a.fields[id] || len(query.Values) > 0 && f.Role == types.Visible || a.names[f.Name]
	}
	return a.options(filters)
}

// ForValues returns the options that leave out only parts and places, or nil if the schema needs even those.
func ForValues(schema *types.Schema) *bytecode.Options {
	a := newAnalysis(schema)
	for id := range a.fields {
		a.fields[id] = true
	}
	return a.options(nil)
}

// analysis finds what a value must keep.
type analysis struct {
	fields []bool               // by ID: whether it is kept
	inside map[*types.Type]bool // the types of which everything is kept
	names  map[string]bool      // of fields that are looked for by name
	places bool                 // something measures nodes, so every one is kept

	readsTables bool
	looksBack   bool // some expression reads $previous
}

func newAnalysis(schema *types.Schema) *analysis {
	a := &analysis{fields: make([]bool, len(schema.Fields)), inside: map[*types.Type]bool{}}
	a.forSchema(schema)
	return a
}

func (a *analysis) options(filters map[*types.Field]bytecode.Filter) *bytecode.Options {
	if a.places {
		return nil
	}
	return &bytecode.Options{Keep: a.fields, Filters: filters, SkipsStores: !a.readsTables}
}

// filtersOf finds the lists that the schema does not read, and of which a query asks only whether any item meets a
// condition. It returns each condition by the list's item.
func (a *analysis) filtersOf(query *types.Query) map[*types.Field]bytecode.Filter {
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
		return uses[item] > 1 || a.fields[item.ID] || takesWhole(query.Each) || takesWhole(query.Where)
	})
	return filters
}

func (a *analysis) keepInside(types ...*types.Type) {
	for _, t := range types {
		for ; t != nil && !a.inside[t]; t = t.Elem {
			a.inside[t] = true
			for _, f := range t.Fields {
				a.keepWhole(f)
			}
		}
	}
}

func (a *analysis) keepWhole(f *types.Field) {
	a.fields[f.ID] = true
	a.keepInside(f.Type)
}

func (a *analysis) keepName(name string) {
	if a.names == nil {
		a.names = map[string]bool{}
	}
	a.names[name] = name != ""
}

// forSchema keeps what the schema's own expressions, layers and deltas read.
func (a *analysis) forSchema(s *types.Schema) {
	var read, stored []*types.Expr
	for _, t := range s.Types {
		a.keepInside(t.Layer)
		a.keepName(t.Length.Last)
		if t.Kind == types.Delta || t.Kind == types.Entity {
			a.keepInside(t)
		}
		read, stored = appendExprs(read, stored, t)
	}
	for _, e := range slices.Concat(read, stored) {
		e.Walk(a.note)
	}
	for _, e := range stored {
		if a.readsTables || e.Op != types.FieldRef {
			read = append(read, e)
		}
	}
	for _, e := range read {
		e.Walk(a.keepOpened)
	}
	for _, t := range s.Types {
		if a.looksBack && t.Has(types.LooksBack) {
			a.keepInside(t)
		}
	}
}

func (a *analysis) note(e *types.Expr) bool {
	a.looksBack = a.looksBack || e.Op == types.Meta && e.Text == "$previous"
	a.readsTables = a.readsTables || e.Op == types.Lookup
	isInner := func(x *types.Expr) bool { return x.Op == types.Select || x.Op == types.Index }
	a.places = a.places || slices.ContainsFunc(measuredBy(e), isInner)
	return true
}

func (a *analysis) keepOpened(e *types.Expr) bool {
	for _, f := range e.Fields {
		if f.Opened {
			a.keepWhole(f)
		}
	}
	return true
}

func (a *analysis) forQuery(e *types.Expr) bool {
	for _, f := range e.Fields {
		a.fields[f.ID] = true
	}
	switch {
	case measuredBy(e) != nil:
		a.places = true
	case e.Op == types.Index:
		a.keepName(e.Text)
	case e.Op == types.Sum, e.Op == types.Tag:
		a.keepInside(e.X.Types...)
	case e.Op.Compares() && e.X.Class == types.NodeClass:
		a.places = true // lets are compared too, and the types may be unknown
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

// appendExprs appends the expressions that a decoder evaluates for a type, but not for the types inside it.
// Those whose values it stores go to a list of their own. Some may be nil.
func appendExprs(read, stored []*types.Expr, t *types.Type) (moreRead, moreStored []*types.Expr) {
	read = append(append(read, t.Length.Count), t.Args...)
	types.Walk(t.Body, func(stmt *types.Stmt) {
		if stmt.Entry != nil {
			read = append(read, stmt.Entry.Args...)
		}
		if stmt.Kind == types.StoreStmt {
			stored = append(stored, stmt.Expr)
		} else {
			read = append(read, stmt.Expr)
		}
		f := stmt.Field
		if f != nil {
			read = append(read, f.Value, f.From)
		}
		if f != nil && f.Deliver != nil {
			read = append(append(read, f.Deliver.Steps[:]...), f.Deliver.Args...)
		}
	})
	return read, stored
}

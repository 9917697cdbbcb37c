package codec

import (
	"maps"
	"slices"

	"github.com/pktool/pktool/internal/compile/bytecode"
	"github.com/pktool/pktool/schema/types"
)

// Only lets the decoder leave out of its values what a query does not read, which is faster. That includes the parts
// of wire forms, the places of values and, if the schema reads no table, what it stores.
// Every message is still checked in full. A nil query restores whole values.
func (d *Decoder) Only(query *types.Query) {
	d.selection = nil
	if query != nil {
		d.selection = d.selectFor(query)
	}
}

// selection is the programs of a decoder that leaves things out.
type selection struct {
	readers     *readers
	skipsStores bool
}

// selectFor returns nil if nothing can be left out.
func (c *Codec) selectFor(query *types.Query) *selection {
	k := c.keepingForSchema()
	var filters map[*types.Field]bytecode.Filter
	if len(query.Values) == 0 {
		filters = k.filtersOf(query)
	}
	for _, e := range append([]*types.Expr{query.Each, query.Where}, query.Values...) {
		e.Walk(k.forQuery)
	}
	for id, f := range c.fields {
		k.fields[id] = k.fields[id] || len(query.Values) > 0 && f.Role == types.Visible || k.names[f.Name]
	}
	return c.selectKept(k, filters)
}

// selectValues leaves out only parts and places.
func (c *Codec) selectValues() *selection {
	k := c.keepingForSchema()
	for id := range k.fields {
		k.fields[id] = true
	}
	return c.selectKept(k, nil)
}

func (c *Codec) selectKept(k *keeping, filters map[*types.Field]bytecode.Filter) *selection {
	if k.places {
		return nil
	}
	options := bytecode.Options{Keep: k.fields, Filters: filters, SkipsStores: !k.readsTables}
	return &selection{c.newReaders(options), options.SkipsStores}
}

func (c *Codec) keepingForSchema() *keeping {
	k := &keeping{fields: make([]bool, len(c.fields)), inside: map[*types.Type]bool{}}
	k.forSchema(c.schema)
	return k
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

	readsTables, looksBack bool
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
	var read, stored []*types.Expr
	for _, t := range s.Types {
		k.keepInside(t.Layer)
		k.keepName(t.Length.Last)
		if t.Kind == types.Delta || t.Kind == types.Entity {
			k.keepInside(t)
		}
		read, stored = appendExprs(read, stored, t)
	}
	for _, e := range slices.Concat(read, stored) {
		e.Walk(k.note)
	}
	for _, e := range stored {
		if k.readsTables || e.Op != types.FieldRef {
			read = append(read, e)
		}
	}
	for _, e := range read {
		e.Walk(k.keepOpened)
	}
	for _, t := range s.Types {
		if k.looksBack && t.Has(types.LooksBack) {
			k.keepInside(t)
		}
	}
}

func (k *keeping) note(e *types.Expr) bool {
	k.looksBack = k.looksBack || e.Op == types.Meta && e.Text == "$previous"
	k.readsTables = k.readsTables || e.Op == types.Lookup
	k.places = k.places || slices.ContainsFunc(measuredBy(e), func(x *types.Expr) bool { return x.Op == types.Select || x.Op == types.Index })
	return true
}

func (k *keeping) keepOpened(e *types.Expr) bool {
	for _, f := range e.Fields {
		if f.Opened {
			k.keepWhole(f)
		}
	}
	return true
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

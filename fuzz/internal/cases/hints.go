package cases

import (
	"slices"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// mostHints bounds each list of a field's hints.
const mostHints = 1024

// hint is what the schema's expressions say about a field.
type hint struct {
	numbers []types.Int // that it, or its length, is compared with
	floats  []float64
	words   [][]byte
	steers  bool // a branch, a check or a type depends on it
	sizes   bool // a length depends on it
	key     bool // it tells the items of a list apart
	last    bool // it marks the last item of a list

	dictionary *dictionary // the same for every field
}

// hints is what a schema says about the values that are worth trying.
type hints struct {
	fields   []hint                      // by field ID
	lightest []int                       // by type ID: the union's member that takes the fewest bits, with which recursion ends
	ends     map[*types.Type][]types.Int // of the branches of an integer struct that stands alone

	dictionary   *dictionary
	needsChannel bool // $channel is read without a default

	calls   map[*types.Type][]*types.Type // the calls of a type with parameters
	stores  map[*types.Table][]*types.Stmt
	lookups []*types.Expr
	keyOf   map[*types.Field][]*types.Field // for a field that a store takes its key from, those that look such a key up
}

func findHints(schema *schema.Schema, root *types.Type) *hints {
	h := &hints{
		fields:   make([]hint, len(schema.Fields)),
		lightest: make([]int, len(schema.Types)),
		calls:    map[*types.Type][]*types.Type{},
		stores:   map[*types.Table][]*types.Stmt{},
		keyOf:    map[*types.Field][]*types.Field{},
	}
	h.findEnds(schema.Codec, root)
	for _, t := range schema.Types {
		if t.Kind == types.Call {
			h.calls[t.Elem] = append(h.calls[t.Elem], t)
		}
		types.Walk(t.Body, func(stmt *types.Stmt) {
			if stmt.Kind == types.StoreStmt {
				h.stores[stmt.Entry.Table] = append(h.stores[stmt.Entry.Table], stmt)
			}
		})
	}
	for _, t := range schema.Types {
		h.readType(t)
		types.Walk(t.Body, h.readStatement)
	}
	for _, f := range schema.Fields {
		h.inherit(f)
	}
	h.pairKeys()
	return h
}

func (h *hints) setDictionary(d *dictionary) {
	h.dictionary = d
	for i := range h.fields {
		h.fields[i].dictionary = d
	}
}

func (h *hints) findEnds(c *codec.Codec, root *types.Type) {
	h.ends = map[*types.Type][]types.Int{}
	writer := newIntegerWriter(c)
	for _, t := range wire.Reach(root) {
		if standsAlone(t) {
			h.ends[t] = writer.branchEnds(t)
		}
	}
}

// readWrites gives the fields that a struct's @write expressions read the constants in those, unless its ends are known.
// The value that a struct stands for steers nothing, since the encoder finds a branch for it.
func (h *hints) readWrites(t *types.Type) {
	if standsAlone(t) {
		return
	}
	for _, f := range t.Fields {
		found := hint{steers: t.Inline < 0}
		var fields []*types.Field
		f.Write.Walk(func(x *types.Expr) bool {
			found.addConstant(x)
			fields = append(fields, x.Fields...)
			return true
		})
		for _, read := range fields {
			h.fields[read.ID].merge(&found)
		}
	}
}

func (h *hints) markLast(list *types.Type) {
	for item := range wrappers(list.Fields[0].Type) {
		for _, f := range item.Fields {
			if f.Name == list.Length.Last {
				h.fields[f.ID].last = true
			}
		}
	}
}

func (h *hints) readType(t *types.Type) {
	h.readWrites(t)
	if t.Length.Kind == types.UntilLast {
		h.markLast(t)
	}
	if t.Key != nil {
		h.fields[t.Key.ID].key = true
	}
	if t.Length.Kind == types.Counted {
		h.note(t.Length.Count, hint{sizes: true})
	}
	var given hint
	switch t.Kind {
	case types.Call:
		h.needsChannel = h.needsChannel || slices.ContainsFunc(t.Args, isChannel)
		return
	case types.Sizable:
		given.numbers = []types.Int{types.Signed(32), types.Signed(64)}
	case types.Union:
		for i, f := range t.Fields {
			given.numbers = append(given.numbers, t.Members[i].Value)
			if f.Type.MinBits < t.Fields[h.lightest[t.ID]].Type.MinBits {
				h.lightest[t.ID] = i
			}
		}
		if t.Default != nil {
			h.fields[t.Default.Type.Field("tag").ID].merge(&given)
		}
	}
	for _, arg := range t.Args {
		h.note(arg, given)
	}
}

func isChannel(e *types.Expr) bool { return e.Op == types.Meta && e.Text == "$channel" }

func (h *hints) readStatement(stmt *types.Stmt) {
	var cases hint
	for _, arm := range stmt.Arms {
		for _, value := range arm.Values {
			cases.addConstant(value)
		}
	}
	if stmt.Kind != types.StoreStmt {
		h.note(stmt.Expr, cases)
	}
	f := stmt.Field
	if f != nil {
		h.note(f.From, hint{})
		if f.Value.Uses(types.Lookup, types.Meta) {
			h.note(f.Value, hint{})
		}
	}
}

// note gives the fields that an expression depends on its constants, and what else is known.
func (h *hints) note(e *types.Expr, known hint) {
	switch {
	case e == nil:
		return
	case e.Op == types.And || e.Op == types.Or || e.Op == types.Not:
		h.note(e.X, known)
		h.note(e.Y, known)
		return
	}
	e.Walk(func(x *types.Expr) bool {
		h.needsChannel = h.needsChannel || isChannel(x)
		return x.Op != types.Default
	})
	var fields []*types.Field
	found := hint{steers: true}
	found.merge(&known)
	h.follow(e, map[*types.Expr]bool{}, func(x *types.Expr) {
		found.addConstant(x)
		fields = append(fields, x.Fields...)
		if x.Op == types.Lookup && !slices.Contains(h.lookups, x) {
			h.lookups = append(h.lookups, x)
		}
	})
	for _, f := range fields {
		h.fields[f.ID].merge(&found)
	}
}

// follow visits an expression and those that it takes values from, through lets, parameters and tables.
func (h *hints) follow(e *types.Expr, seen map[*types.Expr]bool, visit func(*types.Expr)) {
	e.Walk(func(x *types.Expr) bool {
		if seen[x] || len(seen) > mostHints {
			return false
		}
		seen[x] = true
		visit(x)
		for _, f := range x.Fields {
			if f.Let {
				h.follow(f.Value, seen, visit)
			}
		}
		if x.Op == types.Param {
			for _, call := range h.calls[x.Owner] {
				h.follow(call.Args[x.Slot], seen, visit)
			}
		}
		for _, store := range h.stores[x.Table] {
			h.follow(store.Expr, seen, visit)
		}
		return true
	})
}

// inherit gives a field the hints of the one that its struct stands for, and the ends of its own or its length's branches.
func (h *hints) inherit(f *types.Field) {
	for t := range wrappers(f.Type) {
		for _, g := range t.Fields {
			if t.Kind == types.Struct && g.Slot >= 0 && g.Slot == t.Inline {
				h.fields[f.ID].merge(&h.fields[g.ID])
			}
		}
		h.fields[f.ID].merge(&hint{numbers: h.ends[t]})
		if t.Length.Kind == types.Prefixed && t.Kind != types.Sized && t.Kind != types.Compressed {
			h.fields[f.ID].merge(&hint{numbers: h.ends[formOf(t.Length.Prefix)]})
		}
	}
}

func (h *hints) pairKeys() {
	fieldsOf := func(e *types.Expr) (fields []*types.Field) {
		h.follow(e, map[*types.Expr]bool{}, func(x *types.Expr) { fields = append(fields, x.Fields...) })
		return fields
	}
	for _, lookup := range h.lookups {
		for _, store := range h.stores[lookup.Table] {
			for i, key := range store.Entry.Args[:min(len(store.Entry.Args), len(lookup.Args))] {
				for _, f := range fieldsOf(key) {
					h.keyOf[f] = append(h.keyOf[f], fieldsOf(lookup.Args[i])...)
				}
			}
		}
	}
}

// learnKeys makes the keys that a message stores hints for the fields that look them up.
func (h *hints) learnKeys(v *codec.Value) {
	for i := range v.Len() {
		n := v.At(i)
		for _, f := range h.keyOf[n.Field()] {
			if n.Type().Class() == types.TextClass {
				h.fields[f.ID].merge(&hint{words: [][]byte{slices.Clone(n.Bytes())}})
			} else if n.Type().Class() == types.IntClass {
				h.fields[f.ID].merge(&hint{numbers: []types.Int{n.Int()}})
			}
		}
	}
}

func (h *hint) addConstant(e *types.Expr) {
	switch {
	case e.Op != types.Const:
	case e.Class == types.IntClass:
		h.numbers = append(h.numbers, e.Int)
		h.floats = append(h.floats, e.Int.Float64())
	case e.Class == types.FloatClass:
		h.floats = append(h.floats, e.Float)
	case e.Class == types.TextClass:
		h.words = append(h.words, e.Bytes)
	}
}

func (h *hint) merge(other *hint) {
	h.steers = h.steers || other.steers
	h.sizes = h.sizes || other.sizes
	h.numbers = union(h.numbers, other.numbers, func(a, b types.Int) bool { return a == b })
	h.floats = union(h.floats, other.floats, func(a, b float64) bool { return a == b })
	h.words = union(h.words, other.words, slices.Equal[[]byte])
}

func union[T any](list, more []T, equal func(a, b T) bool) []T {
	for _, item := range more {
		if len(list) < mostHints && !slices.ContainsFunc(list, func(old T) bool { return equal(old, item) }) {
			list = append(list, item)
		}
	}
	return list
}

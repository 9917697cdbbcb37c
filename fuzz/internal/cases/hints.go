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
	numbers     []types.Int // that it, or its length, is compared with
	floats      []float64
	words       [][]byte
	inCondition bool // a branch, a check, a length or a type depends on it
	isLength    bool // a length depends on it
	isKey       bool // it tells the items of a list apart
	endsList    bool // it marks the last item of a list

	dictionary *dictionary // the same for every field
}

// hints is what a schema says about the values that are worth trying.
type hints struct {
	fields         []hint                      // by field ID
	smallestMember []int                       // by type ID: the union's shortest member, which ends a recursion
	branchEnds     map[*types.Type][]types.Int // for a self-contained integer struct, the last number of each of its encodings

	dictionary   *dictionary
	needsChannel bool // $channel is read without a default

	calls   map[*types.Type][]*types.Type   // the calls of a type with parameters
	stores  map[*types.Table][]*types.Stmt  // the statements that store in a table
	lookups []*types.Expr                   // the expressions that read a table
	keyOf   map[*types.Field][]*types.Field // for a field that a store takes its key from, those that look such a key up
}

func findHints(schema *schema.Schema, root *types.Type) *hints {
	h := &hints{
		fields:         make([]hint, len(schema.Fields)),
		smallestMember: make([]int, len(schema.Types)),
		calls:          map[*types.Type][]*types.Type{},
		stores:         map[*types.Table][]*types.Stmt{},
		keyOf:          map[*types.Field][]*types.Field{},
	}
	h.findBranchEnds(schema.Codec, root)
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

func (h *hints) findBranchEnds(c *codec.Codec, root *types.Type) {
	h.branchEnds = map[*types.Type][]types.Int{}
	writer := newIntegerWriter(c)
	for _, t := range wire.Reach(root) {
		if isSelfContained(t) {
			h.branchEnds[t] = writer.branchEnds(t)
		}
	}
}

// readWrites hints the constants of a struct's @write expressions to the fields that those read, unless the
// struct's branch ends are known. The value that a struct stands for is no condition, since the encoder finds a branch for it.
func (h *hints) readWrites(t *types.Type) {
	if isSelfContained(t) {
		return
	}
	for _, f := range t.Fields {
		found := hint{inCondition: t.Inline < 0}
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

// markLast marks the field of a list's items that says which is the last.
func (h *hints) markLast(list *types.Type) {
	for item := range wrappers(list.Fields[0].Type) {
		for _, f := range item.Fields {
			if f.Name == list.Length.Last {
				h.fields[f.ID].endsList = true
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
		h.fields[t.Key.ID].isKey = true
	}
	if t.Length.Kind == types.Counted {
		h.readExpr(t.Length.Count, hint{isLength: true})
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
			if f.Type.MinBits < t.Fields[h.smallestMember[t.ID]].Type.MinBits {
				h.smallestMember[t.ID] = i
			}
		}
		if t.Default != nil {
			h.fields[t.Default.Type.Field("tag").ID].merge(&given)
		}
	}
	for _, arg := range t.Args {
		h.readExpr(arg, given)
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
		h.readExpr(stmt.Expr, cases)
	}
	f := stmt.Field
	if f != nil {
		h.readExpr(f.From, hint{})
		if f.Value.Uses(types.Lookup, types.Meta) {
			h.readExpr(f.Value, hint{})
		}
	}
}

// readExpr hints an expression's constants, and what else is known, to each field that it depends on.
func (h *hints) readExpr(e *types.Expr, known hint) {
	switch {
	case e == nil:
		return
	case e.Op == types.And || e.Op == types.Or || e.Op == types.Not:
		h.readExpr(e.X, known)
		h.readExpr(e.Y, known)
		return
	}
	e.Walk(func(x *types.Expr) bool {
		h.needsChannel = h.needsChannel || isChannel(x)
		return x.Op != types.Default
	})
	var fields []*types.Field
	found := hint{inCondition: true}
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

// inherit gives a field the hints of the value that its struct stands for, and the branch ends of its type or its length.
func (h *hints) inherit(f *types.Field) {
	for t := range wrappers(f.Type) {
		for _, g := range t.Fields {
			if t.Kind == types.Struct && g.Slot >= 0 && g.Slot == t.Inline {
				h.fields[f.ID].merge(&h.fields[g.ID])
			}
		}
		h.fields[f.ID].merge(&hint{numbers: h.branchEnds[t]})
		if t.Length.Kind == types.Prefixed && t.Kind != types.Sized && t.Kind != types.Compressed {
			h.fields[f.ID].merge(&hint{numbers: h.branchEnds[formOf(t.Length.Prefix)]})
		}
	}
}

// pairKeys fills in h.keyOf.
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
	h.inCondition = h.inCondition || other.inCondition
	h.isLength = h.isLength || other.isLength
	h.numbers = appendNew(h.numbers, other.numbers, func(a, b types.Int) bool { return a == b })
	h.floats = appendNew(h.floats, other.floats, func(a, b float64) bool { return a == b })
	h.words = appendNew(h.words, other.words, slices.Equal[[]byte])
}

// appendNew appends the items that a list lacks, up to mostHints.
func appendNew[T any](list, more []T, equal func(a, b T) bool) []T {
	for _, item := range more {
		if len(list) < mostHints && !slices.ContainsFunc(list, func(old T) bool { return equal(old, item) }) {
			list = append(list, item)
		}
	}
	return list
}

func (s *Space) hintFor(f *types.Field) *hint { return &s.hints.fields[f.ID] }

package code

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// Record is a struct, a union or an enum in memory, and its functions.
type Record struct {
	Name string
	Type *types.Type // nil for one that the schema does not declare
	Form *Form
	// Bare says that a value is only what the struct stands for, so that it needs no type of its own.
	Bare bool
	// Internal says that it is of no use outside the generated code.
	Internal bool
	// StandsAlone says that its functions need nothing but the value.
	StandsAlone bool

	Tag       *Member // of a union; it is the first of Members too
	Members   []*Member
	Functions []*Function // in the order Write, Read, Compare, WriteChange, ReadChange
	Zero      *Term       // the schema's zero value, if it has one and stands alone
	Codec     *Codec      // nil if it needs arguments

	declared, detailed bool
	outline            *plan.Outline
	memberOf           map[*types.Field]*Member
	tails              map[*types.Stmt]*Member // the flag of each `if more`
	inner              *types.Type             // what a bare record holds
	previous           *Record                 // what its $previous reads
	weight             int
}

// Member is a field of a record. Exclusive branches may share one.
type Member struct {
	Name   string
	Form   *Form
	Hidden bool // it is the generated code's own
	// Fields are those of the schema that it holds. A union's tag and the flag of an `if more` have none.
	Fields []*types.Field
	ByHand bool          // it is derived, and yet a writer takes it as it is and checks it
	Around plan.Branches // of the first field, or of the `if more`
	Tail   *types.Stmt   // the `if more` that it is the flag of

	whole    bool // it is all of a bare record
	optional bool // its form is an Optional that says whether the field is there
}

// IsOptional reports whether the member is an Optional because its field may not be there, beside any that its type has.
func (m *Member) IsOptional() bool { return m.optional }

// isNamed reports whether a type has a record that is a type in memory.
func (b *builder) isNamed(t *types.Type) bool {
	return t.Kind == types.Struct && !b.bare[t] || t.Kind == types.Union || t.Kind == types.Enum
}

// record returns the record of a struct, a union or an enum, and queues its declaration. Its members may not be known yet.
func (b *builder) record(t *types.Type) *Record {
	if b.records[t] != nil {
		return b.records[t]
	}
	rec := &Record{Name: t.Name, Type: t, Bare: b.bare[t], StandsAlone: b.standsAlone(t), outline: plan.OutlineOf(t)}
	if len(t.Params) > 0 { // drop the list of parameters from the name
		rec.Name = t.Name[:max(strings.LastIndexByte(t.Name, '('), min(len(t.Declaration), len(t.Name)))]
	}
	b.records[t], b.queue = rec, append(b.queue, rec)
	switch {
	case t.Kind == types.Enum:
		rec.Form = namedForm(Enum, rec, enumRange(t))
	case rec.Bare:
		b.layOutBare(rec)
	default:
		rec.Form = &Form{Kind: Compound, Record: rec}
	}
	return rec
}

// madeUp returns a record that the schema does not declare.
func (b *builder) madeUp(name string, members []*Member) *Record {
	rec := &Record{Name: name, Members: members}
	rec.Form = &Form{Kind: Compound, Record: rec}
	b.queue = append(b.queue, rec)
	return rec
}

func namedForm(kind Kind, rec *Record, r plan.Range) *Form {
	form := smallest(r)
	form.Kind, form.Record = kind, rec
	return form
}

// enumRange is plan.RangeOf, and also serves the enum of $from, which has no integer.
func enumRange(t *types.Type) plan.Range {
	if t == types.SenderType {
		return plan.Range{Max: t.Members[len(t.Members)-1].Value}
	}
	return plan.RangeOf(t)
}

// detailed is record with the members too.
func (b *builder) detailed(t *types.Type) *Record {
	rec := b.record(t)
	if rec.detailed || rec.Bare {
		return rec
	}
	rec.detailed, rec.memberOf, rec.tails = true, map[*types.Field]*Member{}, map[*types.Stmt]*Member{}
	where := b.where
	if t.Kind == types.Union {
		b.layOutUnion(rec)
	} else {
		b.layOutStruct(rec)
	}
	b.where = where
	return rec
}

// payloadOf returns the type of what a union's member holds, and the path to it.
func payloadOf(union *types.Type, f *types.Field) (t *types.Type, path string) {
	if f == union.Default {
		value := f.Type.Fields[1]
		return value.Type, f.Name + "." + value.Name
	}
	return f.Type, f.Name
}

// layOutUnion gives the default member only its payload, since the union's own tag can hold the number.
func (b *builder) layOutUnion(rec *Record) {
	t, tags := rec.Type, plan.RangeOf(rec.Type)
	if t.Default != nil && t.Elem == nil {
		tags = plan.Int64
	}
	rec.Tag = &Member{Name: "tag", Form: namedForm(Tag, rec, tags)}
	rec.Members = append(rec.Members, rec.Tag)
	for _, f := range t.Fields {
		b.where = location{t.Name, f.Name}
		payload, _ := payloadOf(t, f)
		if payload.Kind != types.Null {
			rec.memberOf[f] = &Member{Name: f.Name, Form: b.boxed(t, b.formOf(payload)), Fields: []*types.Field{f}}
			rec.Members = append(rec.Members, rec.memberOf[f])
		}
	}
}

func (b *builder) layOutStruct(rec *Record) {
	t := rec.Type
	read, asked := inputsOf(t)
	namesakes, members := map[int][]*types.Field{}, map[int][]*Member{}
	for _, f := range t.Fields {
		namesakes[f.Slot] = append(namesakes[f.Slot], f)
	}
	forms, optional := map[int]*Form{}, map[int]bool{}
	for slot, fields := range namesakes {
		optional[slot] = asked[slot] && !rec.outline.Certain(fields, nil)
		if read[slot] {
			forms[slot] = widest(fields)
		}
	}
	types.Walk(t.Body, func(stmt *types.Stmt) {
		f := stmt.Field
		if stmt.Kind == types.MoreStmt {
			rec.tails[stmt] = &Member{Name: "more", Form: boolForm, Around: rec.outline.AroundStmt(stmt), Tail: stmt}
			rec.Members = append(rec.Members, rec.tails[stmt])
		}
		if f == nil || !isKept(t, f) {
			return
		}
		b.where = location{t.Name, f.Name}
		m := &Member{Name: f.Name, Form: forms[f.Slot], ByHand: setByHand(rec, f), Around: rec.outline.Around(f)}
		m.Hidden, m.optional = f.Role != types.Visible && !f.Local && !m.ByHand, optional[f.Slot]
		if m.Form == nil {
			m.Form = b.fieldForm(f)
		}
		if m.optional {
			m.Form = optionalOf(m.Form)
		} else if len(m.Around) > 0 {
			m.Form = b.boxed(t, m.Form)
		}
		b.spend(len(members[f.Slot]))
		at := slices.IndexFunc(members[f.Slot], func(other *Member) bool { return other.Form.Is(m.Form) })
		if at >= 0 {
			m = members[f.Slot][at]
		} else {
			rec.Members, members[f.Slot] = append(rec.Members, m), append(members[f.Slot], m)
		}
		rec.memberOf[f], m.Fields = m, append(m.Fields, f)
	})
}

// boxed returns the form of a member that is not always in use: a pointer, if it may hold its own struct again.
// A null pointer stands for the zero value.
func (b *builder) boxed(owner *types.Type, form *Form) *Form {
	if form.Kind == Compound && b.selfHolding[owner] && b.selfHolding[form.Record.Type] {
		return pointerTo(form)
	}
	return form
}

// heldInPlace returns the types whose values are part of t's, and not in a list.
func heldInPlace(t *types.Type) []*types.Type {
	if t.Kind == types.List || t.Kind == types.Entity {
		return nil
	}
	return plan.Parts(t)
}

// isKept reports whether a field has a member. A hidden let has one only if it is read and could not be worked out again.
func isKept(t *types.Type, f *types.Field) bool {
	if f.Slot < 0 || !f.Let || f.Role == types.Visible {
		return f.Slot >= 0
	}
	return f.Read && f.Value.Class != types.NodeClass && (len(t.Params) > 0 || t.Has(types.UsesTables))
}

// inputsOf returns the slots that the @writes of a struct read before they are written, and those of which its
// expressions ask whether they are given.
func inputsOf(t *types.Type) (read, asked map[int]bool) {
	read, asked = map[int]bool{}, map[int]bool{}
	if !t.Writes {
		return read, asked
	}
	note := func(in *types.Expr, slots map[int]bool) {
		in.Walk(func(e *types.Expr) bool {
			if e.Op == types.FieldRef && e.FromInput {
				slots[e.Slot] = true
			}
			return true
		})
	}
	types.Walk(t.Body, func(stmt *types.Stmt) {
		if stmt.Field == nil {
			return
		}
		note(stmt.Field.Write, read)
		cmp.Or(stmt.Field.Write, stmt.Field.Value).Walk(func(e *types.Expr) bool {
			if e.Op == types.Present || e.Op == types.Default {
				note(e.X, asked)
			}
			return true
		})
	})
	return read, asked
}

// widest returns one form for several fields that are all plain integers or all floats, and else nil.
func widest(fields []*types.Field) *Form {
	var r plan.Range
	integers, floats, width := 0, 0, 32
	for _, f := range fields {
		shape := f.Type.Shape
		switch {
		case shape == nil || f.Type.Nullable || shape.Kind == types.Enum:
		case shape.Class() == types.IntClass:
			integers++
			r = r.Union(plan.RangeOf(shape))
		case shape.Class() == types.FloatClass:
			floats++
			width = max(width, shape.FloatWidth())
		}
	}
	switch {
	case len(fields) > 1 && integers == len(fields) && holding(r).Kind != Wide:
		return smallest(r)
	case len(fields) > 1 && floats == len(fields):
		return &Form{Kind: Float, Bits: width}
	}
	return nil
}

// heldType returns the type of what is kept for a field. That of a let has no wrappers, since it takes no bits.
func heldType(f *types.Field) *types.Type {
	if f.Let && f.Typed {
		return f.Type.Shape
	}
	return f.Type
}

// fieldForm returns the form of a field. An integer let without a type takes one of 64 bits if it may need that.
func (b *builder) fieldForm(f *types.Field) *Form {
	form := b.formOf(heldType(f))
	if !f.Let || f.Typed || form.Kind != Integer || isReference(f.Value) && f.Type != types.IntType {
		return form
	}
	r := b.fromOutside(f.Value).Range
	switch {
	case r.Inside(form.bounds()):
		return form
	case holding(r).Is(uint64Form) && !f.Value.Uses(types.Param, types.Select) && !readsUntypedLet(f.Value):
		return uint64Form
	case r.Inside(plan.Int64) || f.Value.Op == types.Choice:
		return int64Form
	}
	return form
}

func readsUntypedLet(e *types.Expr) (found bool) {
	e.Walk(func(x *types.Expr) bool {
		found = found || slices.ContainsFunc(x.Fields, func(f *types.Field) bool { return f.Let && !f.Typed })
		return !found
	})
	return found
}

// setByHand reports whether a derived field asks if a later field is there, as in `_has bool = present(x); if _has { x T }`.
// In a struct without a @write that later field is a plain member, so the flag is the user's to set,
// and both directions check it.
func setByHand(rec *Record, f *types.Field) (asks bool) {
	if f.Value == nil || f.Let || rec.Type.Writes || !f.Value.Uses(types.Present, types.Default) {
		return false
	}
	elsewhere := func(later *types.Field) bool {
		decides := func(arg *types.Expr) bool { return later.Type.Nullable && slices.Contains(arg.Fields, f) }
		apart := !slices.Equal(rec.outline.Around(later), rec.outline.Around(f))
		return later.Seq > f.Seq && (apart || later.Type.Kind == types.Call && slices.ContainsFunc(later.Type.Args, decides))
	}
	f.Value.Walk(func(e *types.Expr) bool {
		asks = asks || e.Op == types.FieldRef && e.Owner == rec.Type && slices.ContainsFunc(e.Fields, elsewhere)
		return true
	})
	return asks
}

// computed reports whether a writer works a field out, and does not take it from memory.
func (rec *Record) computed(f *types.Field) bool {
	m := rec.memberOf[f]
	return f.Write != nil || f.Value != nil && (m == nil || !m.ByHand)
}

// The weight of a record is the number of values that it holds in place, and not in lists.
const (
	heaviest = 1 << 16
	endless  = heaviest + 2 // it contains itself
)

func (b *builder) weight(form *Form) int {
	if form.Kind == Optional {
		return b.weight(form.Elem)
	}
	if form.Kind != Compound {
		return 1
	}
	rec := b.detailed(form.Record.Type)
	if rec.weight == 0 {
		rec.weight = endless
		sum := 1
		for _, m := range rec.Members {
			part := b.weight(m.Form)
			if part == endless {
				return endless
			}
			sum = min(sum+part, heaviest+1)
		}
		rec.weight = sum
	}
	return rec.weight
}

package code

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// context is what a function is given beside its value. Each is nil unless the type needs it.
type context struct {
	vars []*Var // all of them, in order

	baseline, tables, envelope *Term
	list                       listPlace
	args                       []argument
}

// listPlace is what $index, $previous and the mark of an `until last` list read.
type listPlace struct {
	index    *Term // -1 outside a list
	last     *Term
	previous *Term // a pointer
	direct   bool  // the value at hand is the item itself, and not a part of it
}

const readsEnvelope = types.ReadsSender | types.ReadsChannel | types.ReadsConnect

// standsAlone reports whether a type can be read and written with nothing but its value.
func (b *builder) standsAlone(t *types.Type) bool {
	return len(b.paramsOf(t)) == 0 && !t.Has(types.UsesBaseline|types.UsesTables|readsEnvelope) && !b.indexed[t] && !marksLast(t)
}

// marksLast reports whether a struct has the hidden mark of an `until last` list.
func marksLast(t *types.Type) bool {
	return slices.ContainsFunc(t.Fields, func(f *types.Field) bool { return f.Write != nil && f.Write.Text == "$last" })
}

func (c *context) add(name string, form *Form) *Term {
	c.vars = append(c.vars, &Var{name, form})
	return c.vars[len(c.vars)-1].term()
}

// outerContext returns what the user of a type has to give.
func (b *builder) outerContext(t *types.Type, form *Form) (c context) {
	if t.Has(types.UsesBaseline) {
		c.baseline = c.add("baseline", &Form{Kind: Pointer, Elem: form, MayBeNull: true})
	}
	if t.Has(types.UsesTables) {
		c.tables = c.add("tables", pointerTo(&Form{Kind: Tables}))
	}
	if t.Has(readsEnvelope) {
		c.envelope = c.add("envelope", b.envelopeRecord().Form)
	}
	return c
}

// contextOf returns the parameters of a record's function.
func (b *builder) contextOf(rec *Record, job plan.Job) context {
	t := rec.Type
	c := b.outerContext(t, rec.Form)
	if b.indexed[t] {
		c.list.index = c.add("index", countForm).within(plan.Range{Min: types.Signed(-1), Max: counts.Max})
	}
	if marksLast(t) && job == plan.Write {
		c.list.last = c.add("last", boolForm)
	}
	previous := b.previousRecord(rec)
	if previous != nil {
		c.list.previous = c.add("previous", pointerTo(previous.Form))
	}
	for _, e := range b.paramsOf(t) {
		c.args = append(c.args, b.declareParam(&c, paramKey{t, e, job.Reads()}))
	}
	return c
}

// call returns a call of a function of a struct or a union. The first arguments come after its value.
func (f *function) call(v *plan.Call, job plan.Job, s site, first ...*Term) *Term {
	rec := f.record(v.Callee)
	t, args := rec.Type, first
	if t.Has(types.UsesBaseline) {
		args = append(args, f.baselineOf(s))
	}
	if t.Has(types.UsesTables) {
		args = append(args, f.tables)
	}
	if t.Has(readsEnvelope) {
		args = append(args, f.envelope)
	}
	if slices.Contains(args, nil) {
		f.refuse("%s is inside a type that has no tables or envelope", t.Name)
		return never
	}
	args = append(args, f.listArguments(rec, job)...)
	for i, e := range f.paramsOf(t) {
		arg := f.fromOutside(e)
		if i < len(v.Args) {
			arg = v.Args[i]
		}
		args = append(args, f.pass(paramKey{t, e, job.Reads()}, arg)...)
	}
	result := opaqueForm
	switch {
	case job == plan.Compare:
		result = boolForm
	case job == plan.Read && rec.ByValue():
		return made(Term{Op: Call, Form: rec.Form, Record: rec, Job: job, Args: args, Acts: true})
	}
	self := s.at
	if !rec.ByValue() {
		self = self.address()
	}
	args = append([]*Term{self}, args...)
	return made(Term{Op: Call, Form: result, Record: rec, Job: job, Args: args, Acts: job != plan.Compare})
}

func (f *function) listArguments(rec *Record, job plan.Job) (args []*Term) {
	if f.indexed[rec.Type] {
		args = append(args, f.index())
	}
	if marksLast(rec.Type) && job == plan.Write {
		args = append(args, f.isLast())
	}
	previous := f.previousRecord(rec)
	switch {
	case previous == nil:
	case f.list.direct && f.list.previous != nil && f.list.previous.Form.Elem.Is(previous.Form):
		args = append(args, f.list.previous)
	case f.rec == nil && f.list.index == nil:
		args = append(args, f.temporary("previous", previous.Form).address())
	default:
		f.refuse("%s reads $previous, and is not itself the item of a list", rec.Name)
	}
	return args
}

func (s *scope) index() *Term {
	if !s.own {
		s.refuse("$index or $previous is needed outside the reading or writing of its own struct")
	}
	if s.fn.list.index == nil {
		return number(-1)
	}
	return s.fn.list.index
}

func (s *scope) isLast() *Term {
	if s.fn.list.last == nil {
		return never
	}
	return s.fn.list.last
}

// inItem emits the code for an item of a list. The pointer to the one before comes from startItems.
func (f *function) inItem(place listPlace, body func()) {
	outer := f.list
	f.list, f.list.direct = place, true
	f.atItem(place.index, body)
	f.list = outer
}

// startItems declares what carries $previous from one item of a list to the next, if the items need that.
func (f *function) startItems(item *types.Type) *Term {
	item = inMemory(item)
	if item.Kind != types.Struct || f.previousRecord(f.record(item)) == nil {
		return nil
	}
	return f.temporary("previous", f.record(item).previous.Form).address()
}

var envelopeNames = []string{"$from", "$channel", "$connect"}

// envelopeRecord returns the record of what a transport knows of a message.
func (b *builder) envelopeRecord() *Record {
	if b.envelope == nil {
		forms := []*Form{b.formOf(types.SenderType), unsigned(32), unsigned(32)}
		var members []*Member
		for i, name := range envelopeNames {
			members = append(members, &Member{Name: name, Form: optionalOf(forms[i])})
		}
		b.envelope = b.madeUp("Envelope", members)
	}
	return b.envelope
}

func (s *scope) meta(e *plan.Expr) value {
	at := slices.Index(envelopeNames, e.Text)
	switch {
	case e.Text == "$last":
		return value{Term: s.isLast()}
	case e.Text == "$index":
		index := s.index()
		return value{index.within(counts), absentWhen(compare(index, types.Less, number(0)), e.Expr)}
	case at < 0 || s.fn.envelope == nil:
		return s.refuseExpr(e, "%s has no form in generated code", e.Source)
	}
	known := s.fn.envelope.dot(s.envelopeRecord().Members[at])
	return value{known.held(), guarded(Not(known.present()), absent, bitio.State, e.Text+" is unknown: the envelope lacks it")}
}

// previousRecord returns the record of the fields that a struct reads through $previous, or nil.
func (b *builder) previousRecord(rec *Record) *Record {
	if rec.previous != nil || !b.indexed[rec.Type] {
		return rec.previous
	}
	var members []*Member
	eachExpr(rec.Type, types.LooksBack, func(e *types.Expr, _ bool) {
		if e.Op != types.Select || e.X.Op != types.Meta || e.Class == types.NodeClass || memberNamed(members, e.Text) != nil {
			return
		}
		form := standIn(e.Class).Form
		if e.Class == types.IntClass {
			form = holding(b.fromOutside(e).Range)
		}
		fields := slices.DeleteFunc(slices.Clone(rec.Type.Fields), func(f *types.Field) bool { return f.Name != e.Text })
		b.spend(len(rec.Type.Fields))
		members = append(members, &Member{Name: e.Text, Form: optionalOf(form), Fields: fields, Hidden: true})
	})
	if members != nil {
		rec.previous = b.madeUp("previous "+rec.Name, members)
		rec.previous.Internal = true
	}
	return rec.previous
}

func memberNamed(members []*Member, name string) *Member {
	at := slices.IndexFunc(members, func(m *Member) bool { return m.Name == name })
	if at >= 0 {
		return members[at]
	}
	return nil
}

// previous is $previous.name.
func (s *scope) previous(e *types.Expr) []reference {
	list := s.fn.list
	if !s.own || list.previous == nil || list.direct || e.Class == types.NodeClass {
		return s.refuseReference(e, "%s is not a number, a bool or text that an item reads of the one before", e.Source)
	}
	kept := list.previous.deref().dot(memberNamed(s.rec.previous.Members, e.Text))
	return exactly(value{kept.held().within(s.fromOutside(e).Range), absentWhen(Not(kept.present()), e)})
}

// leavePrevious keeps what the next item will read of this one.
func (f *function) leavePrevious() {
	if f.list.previous == nil {
		return
	}
	for _, m := range f.rec.previous.Members {
		e := &types.Expr{Op: types.FieldRef, Class: classOf(m.Form.Elem), Source: m.Name}
		v, kept := f.scalars(e, f.unwrap(f.fields(e, m.Fields, false), e)), f.list.previous.deref().dot(m)
		f.assign(kept.held(), v.Term)
		f.assign(kept.present(), Not(anyOf(v.guards)))
	}
}

func classOf(form *Form) types.Class {
	switch form.Kind {
	case Bool:
		return types.BoolClass
	case Float:
		return types.FloatClass
	case String, Bytes:
		return types.TextClass
	}
	return types.IntClass
}

// eachExpr visits the expressions of a type and of the unnamed types in it that have a trait, and says whether each is inside
// a list's item. It returns the structs and unions with the trait that it comes to: those in no item, and the others.
func eachExpr(t *types.Type, trait types.Traits, visit func(e *types.Expr, inItem bool)) (callees, ofItems []*types.Type) {
	walk := func(inItem bool, exprs ...*types.Expr) {
		for _, e := range exprs {
			e.Walk(func(x *types.Expr) bool {
				visit(x, inItem)
				return true
			})
		}
	}
	var inside func(outer *types.Type, inItem bool)
	inside = func(outer *types.Type, inItem bool) {
		walk(inItem, outer.Length.Count)
		walk(inItem, outer.Args...)
		for _, part := range plan.Parts(outer) {
			partInItem := inItem || outer.Kind == types.List && part != outer.Length.Prefix
			switch {
			case !part.Has(trait):
			case part.Kind != types.Struct && part.Kind != types.Union:
				inside(part, partInItem)
			case partInItem:
				ofItems = append(ofItems, part)
			default:
				callees = append(callees, part)
			}
		}
	}
	inside(t, false)
	types.Walk(t.Body, func(stmt *types.Stmt) {
		walk(false, stmt.Expr, stmt.Entry)
		f := stmt.Field
		if f != nil {
			walk(false, f.Value, f.Write, f.From)
		}
	})
	return callees, ofItems
}

// indexedTypes returns the structs and unions that read $index or $previous of a list outside them.
func indexedTypes(all []*types.Type) map[*types.Type]bool {
	reads := map[*types.Type]bool{}
	callees := func(t *types.Type) []*types.Type {
		if !t.Has(types.LooksBack) || t.Kind != types.Struct && t.Kind != types.Union {
			return nil
		}
		callees, _ := eachExpr(t, types.LooksBack, func(e *types.Expr, inItem bool) {
			reads[t] = reads[t] || !inItem && e.Op == types.Meta && (e.Text == "$index" || e.Text == "$previous")
		})
		return callees
	}
	return plan.GraphOf(all, callees).Holding(func(t *types.Type) bool { return reads[t] })
}

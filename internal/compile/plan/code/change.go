package code

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// This file is about deltas, whose layout is in docs/wire-formats.md.

// hasChange reports whether a type has functions for its changes. Without them a change is the plain form.
func (b *builder) hasChange(t *types.Type) bool {
	simple := compares(t) && !t.Has(types.Greedy) && len(b.paramsOf(t)) == 0 && !b.hasBothOrders(t)
	return simple && wire.ChangeOf(t) != wire.Whole
}

// baselineFor returns a pointer to the baseline of a field's deltas, which is null if that is unknown.
func (f *function) baselineFor(field *plan.Field) *Term {
	source := field.Field
	if !source.Type.Has(types.UsesBaseline) {
		return nil
	}
	form := pointerTo(f.formOf(source.Type))
	if field.Baseline == nil {
		if f.baseline == nil || !f.place(source).Form.Is(form.Elem) {
			return nil
		}
		base, theirs := f.temporary("base", form), f.at(f.rec, f.baseline.deref(), f.decoded)
		known := and(Not(use(IsNull, boolForm, f.baseline)), theirs.reaches(source))
		f.when(known, func() { f.assign(base, theirs.place(source).address()) })
		return base
	}
	pointer, guards := f.namedBaseline(field.Baseline, source.Type)
	if !pointer.Form.Is(form) {
		f.refuse("the baseline %s is not a table's entry or a field of the delta's own type", field.Baseline.Source)
		return zeroOf(form)
	}
	missing, failures := absence(guards)
	f.raise(failures)
	if missing.isFalse() {
		return f.local("base", pointer)
	}
	base := f.local("base", f.needZero(source.Type.Elem).address())
	f.when(Not(missing), func() { f.assign(base, pointer) })
	return base
}

// namedBaseline returns a pointer to what `from` names. Where a guard says that it is absent, the baseline is the zero value.
func (f *function) namedBaseline(from *plan.Expr, t *types.Type) (*Term, []guard) {
	if from.Op == types.Lookup {
		e := f.entry(from)
		return e.get(), e.guards
	}
	ref, ok := f.compound(from, t)
	if !ok || from.Uses(types.Lookup, types.Param) || !ref.at.isPlace() {
		return never, nil
	}
	return ref.at.address(), ref.guards
}

func (f *function) baselineOf(s site) *Term {
	if s.baseline == nil {
		f.refuse("a delta without from is inside a list, an optional or a union")
		return zeroOf(pointerTo(s.form()))
	}
	return s.baseline
}

func (s site) form() *Form {
	if s.at == nil {
		return opaqueForm
	}
	return s.at.Form
}

// withBaseline emits the code of a delta<T>, which fails if its baseline is unknown.
func (f *function) withBaseline(t *types.Type, s site, body func(baseline *Term)) {
	f.refuseBothOrders(t)
	if t.Has(readsEnvelope) {
		f.refuse("%s reads $from, $channel or $connect", t.Name)
		return
	}
	pointer, what := f.baselineOf(s), "the baseline"
	if s.field != nil && s.field.Baseline != nil {
		what += " " + s.field.Field.From.Source
	}
	f.either(use(IsNull, boolForm, pointer), func() {
		f.failIf(always, position(), problem{kind: bitio.State, format: literally(what) + " is unknown"})
	}, func() {
		f.inOrder(t.Order)
		body(pointer.deref())
	})
}

// baselineHas returns the condition that the value which a change is of has a field.
func (f *function) baselineHas(field *types.Field) *Term {
	theirs := f.theirs()
	has := theirs.reaches(field)
	if field.Omitted == nil {
		return has
	}
	e, holder := &types.Expr{Source: field.Name}, reference{t: inMemory(field.Type), at: theirs.place(field), state: f.state()}
	isOmitted, _ := absence(merge(f.open(holder, e), func(reference) value { return value{Term: always} }).guards)
	return and(has, Not(isOmitted))
}

// noteBranches notes which fields the baseline has, before a reader overwrites it.
func (f *function) noteBranches() {
	var last, kept *Term
	for _, field := range f.rec.Type.Fields {
		if field.Let || field.Local || field.Reserved() {
			continue
		}
		f.enter(f.rec.outline.Stmt(field))
		has := f.baselineHas(field)
		switch {
		case has.Op == Literal:
			f.had[field] = has
			continue
		case last == nil || !has.same(last):
			last, kept = has, f.local("had", has)
		}
		f.had[field] = kept
	}
}

// writeDelta writes the changed bit and the change.
func (f *function) writeDelta(change plan.Value, s site, baseline *Term) {
	same := f.same(plan.LowerValue(change.Type(), plan.Compare), s, baseline)
	f.writeIfChanged(Not(same), func() { f.writeChange(change, s, baseline) })
}

func (f *function) writeIfChanged(changed *Term, change func()) {
	body := f.capture(change)
	if body == nil || changed.isFalse() {
		f.do(WriteBool, changed)
		return
	}
	f.branch(act(WriteFlag, boolForm, changed), body, nil)
}

func (f *function) writeComputedChange(field *plan.Field) {
	source, s := field.Field, f.compute(field)
	plain := func() { f.write(field.Value, s) }
	f.either(f.baselineHas(source), func() {
		e := &types.Expr{Class: field.Computed.Class, Source: source.Name}
		now, old := f.valueOf(source, e.Class, false), f.scalars(e, f.unwrap(f.theirs().derived(source), e))
		f.writeIfChanged(differ(now.Term, old.Term), func() {
			switch field.Change.(type) {
			case *plan.Flip:
			case *plan.Presence:
				f.refuse("a derived field of the type %s", source.Type.Name)
			default:
				plain()
			}
		})
	}, plain)
}

func (f *function) writeChange(change plan.Value, s site, baseline *Term) {
	switch v := change.(type) {
	case *plan.Flip:
	case *plan.Presence:
		held := s.inner(s.at.held())
		plain := func() { f.write(v.Plain, held) }
		f.branch(act(WriteFlag, boolForm, s.at.present()), f.capture(func() {
			if isWhole(v.Change) {
				plain()
				return
			}
			f.either(baseline.present(), func() { f.writeChange(v.Change, held, baseline.held()) }, plain)
		}), nil)
	case *plan.Edits:
		f.do(WriteEdits, f.editor(v, s), s.at, baseline)
	default:
		if isWhole(change) {
			f.write(change, s)
			return
		}
		f.run(changeCall(f.record(change.Type()), plan.WriteChange, s.at, baseline))
	}
}

func isWhole(change plan.Value) bool { return wire.ChangeOf(change.Type()) == wire.Whole }

func changeCall(rec *Record, job plan.Job, values ...*Term) *Term {
	for i, v := range values {
		values[i] = v.address()
	}
	return made(Term{Op: Call, Form: opaqueForm, Record: rec, Job: job, Args: values, Acts: true})
}

func (f *function) readWholeDelta(v *plan.Delta, s site) {
	if v.Change == nil {
		f.refuse("%s is read by a writer", v.Type().Name)
		return
	}
	f.withBaseline(v.Type(), s, func(baseline *Term) {
		f.copy(s.at, baseline)
		f.readDelta(v.Change, s.inner(s.at))
	})
}

// readDelta reads the changed bit and the change into a place that holds the baseline.
func (f *function) readDelta(change plan.Value, s site) {
	f.when(act(ReadBool, boolForm), func() { f.readChange(change, s) })
}

func (f *function) readChange(change plan.Value, s site) {
	switch v := change.(type) {
	case *plan.Flip:
		f.assign(s.at, Not(s.at))
	case *plan.Presence:
		had, held := f.local("had", s.at.present()), s.inner(s.at.held())
		plain := func() { f.read(v.Plain, held) }
		f.assign(s.at.present(), act(ReadBool, boolForm))
		f.either(s.at.present(), func() {
			f.either(and(truth(!isWhole(v.Change)), had), func() { f.readChange(v.Change, held) }, plain)
		}, func() { f.clear(held.at) })
	case *plan.Edits:
		f.do(ReadEdits, f.editor(v, s), s.at)
	default:
		if isWhole(change) {
			f.read(change, s)
			return
		}
		f.run(changeCall(f.record(change.Type()), plan.ReadChange, s.at))
	}
}

// editor returns what edits a list.
func (f *function) editor(v *plan.Edits, s site) *Term {
	t, item := v.Type(), v.Plain.Type()
	n, holds := &Var{"n", countForm}, zeroOf(pointerTo(opaqueForm))
	allowed := plan.Range{}
	prefix := t.Length.Prefix
	if prefix != nil {
		allowed = plan.RangeOf(prefix.Shape)
	} else {
		allowed.Min, allowed.Max = t.Length.Count.Int, t.Length.Count.Int
	}
	count := n.term().within(counts)
	fits := Not(outside(count, allowed))
	if prefix != nil && prefix.Shape.Kind == types.Enum && !prefix.Shape.Open {
		fits = and(fits, Not(f.noMember(prefix.Shape, count)))
	}
	if !fits.isTrue() {
		holds = lambdaOf(fits, n)
	}
	codec := made(Term{Op: CodecOf, Form: opaqueForm, Codec: f.codec(item, s.clamp)})
	form := &Form{Kind: Opaque, Elem: s.at.Form.Elem}
	editor := use(Editor, form, codec, leastBits(item), holds)
	if v.Key != nil {
		list := reference{t: t, at: s.at, state: f.state()}
		editor = use(KeyedEditor, form, editor, f.lambda(list, f.comparableKey))
	}
	return f.local("list", editor)
}

// comparableKey returns the key of an item, as the wire carries it.
func (f *function) comparableKey(item reference) *Term {
	key := f.keyOf(item)
	if key.guards != nil {
		f.refuse("the key %s is in a branch", item.t.Shape.Key.Name)
	}
	if key.Form.Kind == Float {
		return floatBits(key.Term)
	}
	return key.Term
}

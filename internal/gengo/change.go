package gengo

import (
	"fmt"
	"slices"

	"github.com/pktool/pktool/internal/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// This file is about deltas, whose layout is in docs/wire-formats.md.

// baselineFor returns a pointer to the baseline of a field's deltas, which is nil if that is unknown.
func (f *function) baselineFor(field *types.Field) string {
	if !field.Type.Has(types.UsesBaseline) {
		return ""
	}
	name, goType := f.locals.claim("base"), f.goType(field.Type)
	if field.From == nil {
		theirs := f.of("*baseline")
		f.line("var %s *%s", name, goType)
		f.when(and("baseline != nil", theirs.reaches(f.stmt)), func() { f.line("%s = %s", name, theirs.self.dot(f.owner.memberOf[field].name).address()) })
		return name
	}
	var pointer string
	var guards []guard
	var source *types.Type
	if from := field.From; from.Op == types.Lookup {
		var e entry
		e, guards = f.entry(from)
		pointer, source = e.table+".Get("+e.key+")", from.Table.Value
	} else {
		ref := f.reference(from)
		if ref.t.Kind == types.Optional && !field.Type.Nullable {
			ref.guards = append(ref.guards, absentWhen(not(string(ref.place.dot("Present"))), from))
			ref.site = ref.inner(ref.t.Elem, ref.place.dot("Value"))
		}
		if ref.computed != nil || from.Uses(types.Lookup) {
			f.refuse("the baseline %s is neither a table's entry nor a field", from.Source)
			return name
		}
		pointer, guards, source = ref.place.address(), ref.guards, ref.t
	}
	if f.goType(source) != goType {
		f.refuse("the baseline %s has another type than the delta", field.From.Source)
	}
	absent, failures := absence(guards)
	f.guarded(term{guards: failures})
	if absent == "false" {
		f.line("%s := %s", name, pointer)
		return name
	}
	zero, err := f.zero(field.Type.Elem)
	if err != nil {
		f.refuse("%s has no zero value: %s", field.Type.Elem.Name, err.Message)
	}
	f.line("%s := &%s", name, zero)
	f.when(not(absent), func() { f.line("%s = %s", name, pointer) })
	return name
}

// withBaseline writes the code of a delta<T>, which fails if its baseline is unknown.
func (f *function) withBaseline(s site, body func(baseline place)) {
	pointer, what := f.baselineOf(s), "the baseline"
	if s.field != nil && s.field.From != nil {
		what += " " + s.field.From.Source
	}
	f.either(pointer+" == nil",
		func() { f.failIf("true", f.pos(), problem{kind: bitio.State, format: literally(what) + " is unknown"}) },
		func() { body(place("*" + pointer)) })
}

// writeDelta writes the changed bit and the change.
func (f *function) writeDelta(s site, baseline place) {
	f.writeIfChanged(not(f.same(s, baseline)), func() { f.writeChange(s, baseline) })
}

func (f *function) writeIfChanged(changed string, change func()) {
	if code := f.capture(change); code == "" || changed == "false" {
		f.line("w.Bool(%s)", changed)
	} else {
		f.line("if w.Flag(%s) {\n%s\n}", changed, code)
	}
}

func (f *function) writeChange(s site, baseline place) {
	switch t := s.t; {
	case !hasChange(t):
		f.write(s)
	case t.Kind == types.Struct:
		f.line("%s(w, %s)", s.place.dot("WriteChange"), baseline.address())
	case t.Kind == types.List:
		f.line("%s.WriteChange(%s, w, %s)", f.list(s), s.place.address(), baseline.address())
	case t.Kind == types.Optional:
		value := s.inner(t.Elem, s.place.dot("Value"))
		f.line("if w.Flag(%s) {", s.place.dot("Present"))
		if hasChange(t.Elem) {
			f.either(string(baseline.dot("Present")), func() { f.writeChange(value, baseline.dot("Value")) }, func() { f.write(value) })
		} else {
			f.write(value)
		}
		f.line("}")
	}
}

// readDelta reads the changed bit and the change into a place that holds the baseline.
func (f *function) readDelta(s site) { f.when("r.Bool()", func() { f.readChange(s) }) }

func (f *function) readChange(s site) {
	switch t := s.t; {
	case !hasChange(t):
		f.read(s)
	case t.Kind == types.Bool:
		f.line("%s = !%[1]s", s.place)
	case t.Kind == types.Struct:
		f.line("%s(r)", s.place.dot("ReadChange"))
	case t.Kind == types.List:
		f.line("%s.ReadChange(%s, r)", f.list(s), s.place.address())
	case !hasChange(t.Elem):
		f.read(s)
	default:
		value, present := s.inner(t.Elem, s.place.dot("Value")), s.place.dot("Present")
		had := f.local("had", string(present))
		f.line("%s = r.Bool()", present)
		f.either(string(present),
			func() { f.either(had, func() { f.readChange(value) }, func() { f.read(value) }) },
			func() { f.clear(t.Elem, value.place) })
	}
}

// list returns the replicate.List or KeyedList that edits a list.
func (f *function) list(s site) string {
	item, length := s.t.Fields[0].Type, s.t.Length
	var lo, hi types.Int
	if length.Kind == types.Prefixed {
		lo, hi = length.Prefix.Min, length.Prefix.Max
	} else if length.Count != nil {
		lo, hi = length.Count.Int, length.Count.Int
	}
	goType := f.goType(item)
	code := fmt.Sprintf("replicate.List[%s]{\nItem: %s,\nLeastItemBits: %d,\n", goType, f.codec(item, s.clamp), leastBits(item))
	holds := and(compare(countTerm("n"), types.GreaterOrEqual, intConstant(lo)), compare(countTerm("n"), types.LessOrEqual, intConstant(hi)))
	if prefix := length.Prefix; prefix != nil && prefix.Kind == types.Enum && !prefix.Open {
		holds = and(holds, f.goType(prefix)+"(n).Known()")
	}
	if holds != "true" {
		code += "Holds: func(n int) bool { return " + holds + " },\n"
	}
	code += "}"
	if wire.KeyOf(s.t) != nil {
		key := f.key(item)
		code = fmt.Sprintf("replicate.KeyedList[%s, %s]{\nList: %s,\nKey: func(item *%[1]s) %[2]s { return %[4]s },\n}", goType, key.goType, code, key.code)
	}
	return f.local("list", code)
}

// key returns the key of an item, as the wire carries it.
func (f *function) key(item *types.Type) term {
	field, outside := item.Shape.Key, &scope{generator: f.generator}
	e := &types.Expr{Op: types.FieldRef, Class: field.Type.Shape.Class(), Source: field.Name}
	ref := outside.unwrap(reference{site: site{t: item, place: "*item"}}, e)
	if ref.t != item.Shape || len(f.detailed(ref.t).branches[f.detailed(ref.t).stmtOf[field]]) > 0 {
		f.refuse("the key %s is in a branch or a native", field.Name)
		return countTerm("0")
	}
	inside := &scope{generator: f.generator, owner: f.detailed(ref.t), self: ref.place}
	switch key := inside.scalar(inside.unwrap(inside.field(e, []*types.Field{field}), e), e); {
	case key.class == types.FloatClass:
		return term{code: "math.Float64bits(" + key.code + ")", goType: "uint64"}
	case key.constant():
		return term{code: key.code, goType: wide(key)}
	default:
		return key
	}
}

// isSent reports whether a delta carries a statement's field.
func isSent(stmt *types.Stmt) bool {
	f := stmt.Field
	return stmt.Kind == types.FieldStmt && !f.Let && !f.Local && !f.Reserved() && f.Slot >= 0
}

// encodeChange writes the body of WriteChange.
func (f *function) encodeChange() {
	f.begin()
	theirs := f.of("*baseline")
	f.statements(f.owner.Body, single(func(stmt *types.Stmt) {
		field := stmt.Field
		if stmt.Kind == types.CheckStmt || field != nil && field.Let {
			f.effect(stmt)
		}
		if !isSent(stmt) {
			return
		}
		f.onField(field, func() {
			s, had := f.siteOf(field), theirs.reaches(stmt)
			plain := func() { f.write(s) }
			delta := func() { f.writeDelta(s, theirs.self.dot(f.owner.memberOf[field].name)) }
			if f.owner.computed(field) {
				value := f.guarded(f.expr(field.Value))
				plain = func() { f.writeValue(s, value) }
				delta = func() {
					f.writeIfChanged(differ(f.derived(field), theirs.derived(field)), func() {
						if !hasChange(s.t) {
							plain()
						}
					})
				}
			}
			f.hadField(had, delta, plain)
		})
		if !f.owner.computed(field) {
			f.verifyLater(stmt)
		}
	}))
	f.settle()
}

func differ(a, b term) string {
	switch {
	case a.code == b.code:
		return "false"
	case a.class == types.FloatClass:
		return "math.Float64bits(" + a.code + ") != math.Float64bits(" + b.code + ")"
	}
	return compare(a, types.NotEqual, b)
}

// hadField writes a field's delta if the baseline took the same branches, and else its plain form.
func (f *function) hadField(had string, delta, plain func()) {
	if had == "true" {
		delta()
	} else {
		f.either(had, delta, plain)
	}
}

// decodeChange writes the body of ReadChange.
func (f *function) decodeChange() {
	f.begin()
	f.extents = map[int]string{}
	// Which branches the baseline took has to be known before its fields are overwritten.
	had := map[branch]string{}
	types.Walk(f.owner.Body, func(stmt *types.Stmt) {
		f.enter(stmt)
		if around := f.owner.branches[stmt]; isSent(stmt) && len(around) > 0 && had[around[len(around)-1]] == "" {
			name := f.local("had", f.reaches(stmt))
			had[around[len(around)-1]] = name
			if slices.ContainsFunc(around, func(b branch) bool { return b.stmt.Kind == types.SwitchStmt }) {
				f.line("_ = %s", name) // a case that no value reaches is left out
			}
		}
	})
	f.statements(f.owner.Body, single(func(stmt *types.Stmt) {
		switch field := stmt.Field; {
		case stmt.Kind == types.AlignStmt:
		case field != nil && !field.Let && !field.Local && !isSent(stmt):
			if m := f.owner.memberOf[field]; m != nil {
				f.clear(field.Type, f.self.dot(m.name))
			}
		default:
			f.decodeStmt(stmt, func(s site) {
				condition := "true"
				if len(f.taken) > 0 {
					condition = had[f.taken[len(f.taken)-1]]
				}
				f.hadField(condition, func() { f.readDelta(s) }, func() { f.read(s) })
			})
		}
	}))
	f.settle()
}

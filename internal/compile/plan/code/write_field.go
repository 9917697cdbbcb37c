package code

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

func (f *function) writeField(field *plan.Field) {
	source := field.Field
	switch {
	case source.Reserved():
		f.measured(field, func() { f.writeReserved(field) })
	case !f.rec.computed(source):
		f.writeGiven(field)
	case field.Late:
		f.measured(field, func() {
			f.inOrderIfAny(plan.OrderOf(field.Value), f.fixedBits(source.Type))
			f.do(WriteZeros, f.fixedBits(source.Type))
		})
	case field.Change != nil:
		f.writeComputedChange(field)
	default:
		s := f.compute(field)
		f.measured(field, func() { f.write(field.Value, s) })
	}
	if source.Given && f.rec.computed(source) {
		f.verifyGivenLater(source)
	}
}

// writeGiven writes a field from its member.
func (f *function) writeGiven(field *plan.Field) {
	source, m := field.Field, f.rec.memberOf[field.Field]
	if m.optional && source.Omitted == nil {
		f.forbidIf(Not(f.self.dot(m).present()), "is missing")
	}
	s := site{at: f.place(source), clamp: source.Clamp, field: field}
	if field.Change != nil {
		sent := func() { f.writeDelta(field.Change, s, f.theirs().place(source)) }
		f.either(f.baselineHas(source), sent, func() { f.write(field.Value, s) })
	} else {
		s.baseline = f.baselineFor(field)
		f.measured(field, func() { f.write(field.Value, s) })
	}
	if m.ByHand {
		f.checkAtEnd(source, func() {
			wrong, p := f.mismatch(source, f.valueOf(source, source.Value.Class, false), f.fromOutside(source.Value))
			f.failIf(wrong, position(), p)
		})
	}
}

// compute works out a derived field or a @write, and returns it for writing.
func (f *function) compute(field *plan.Field) site {
	source, inner := field.Field, *f.scope
	inner.inWrite = source.Write != nil
	var ref reference
	e := field.Computed
	if e.Class == types.NodeClass || source.Type.Nullable && mayBeNull(e.Expr) {
		var ok bool
		ref, ok = inner.compound(e, source.Type)
		if !ok {
			f.refuse("%s is not one value of the type %s", e.Source, source.Type.Name)
			ref.at = zeroOf(f.formOf(source.Type))
		}
	} else {
		v := inner.expr(e)
		ref.at, ref.guards = unwidened(v.Term), v.guards
	}
	for i, g := range ref.guards {
		if inner.inWrite && g.reason == failure && g.kind == bitio.Check { // it reads the input, so the input is at fault
			ref.guards[i].kind = bitio.Value
		}
	}
	f.raise(ref.guards)
	kept := computedAs(source, f.remember(source, ref.at), given)
	f.locals[source] = &kept
	return site{at: kept.at, clamp: source.Clamp, field: field}
}

// patch writes a late field over its placeholder. If it turns out wider, what follows moves.
func (f *function) patch(field *plan.Field) {
	if !f.rec.computed(field.Field) {
		return
	}
	s, at, t := f.compute(field), f.extents[field.Place], field.Field.Type
	s.field = nil
	grows := t.MinBits != t.MaxBits
	if grows && (t.Length.Prefix != nil || !f.canMove(field.Source())) {
		f.refuse("it is derived from what follows it, its own size varies, and what follows depends on its place")
	}
	end := f.local("end", position())
	f.do(Patch, at, f.block(plan.Write, func() { f.write(field.Value, s) }))
	if !grows {
		return
	}
	shift := f.local("shift", difference(position(), end))
	later := map[int]bool{} // by slot
	for _, other := range f.rec.Type.Fields {
		later[other.Slot] = other.Seq > field.Field.Seq
	}
	for _, other := range f.places {
		if (later[other.Field.Slot] || other.Field.Seq > field.Field.Seq) && other != field.Place && !f.exhausted() {
			f.do(ShiftExtent, f.extents[other], extentPart(ExtentEnd, at), shift)
		}
	}
	f.assign(extentPart(ExtentEnd, at), sum(extentPart(ExtentEnd, at), shift))
}

// canMove reports whether all that is written between a late field and its patch stays right if the field grows.
func (f *function) canMove(late *types.Stmt) bool {
	byBytes, can := late.Field.Type.Kind == types.Varint, true
	types.Walk(f.rec.Type.Body, func(stmt *types.Stmt) {
		f.spend(1)
		switch {
		case stmt.Seq <= late.Seq || stmt.Seq > late.Ready:
		case stmt.Kind == types.MoreStmt:
			can = false
		case stmt.Kind == types.AlignStmt:
			can = can && byBytes
		case stmt.Field != nil && !stmt.Field.Let:
			t := stmt.Field.Type
			needsBytes := t.Has(types.Aligns) || f.reverses[t] || f.mixed && f.hasBothOrders(f.rec.Type)
			can = can && !t.Has(types.Greedy|types.Pads) && (byBytes || !needsBytes)
		}
	})
	return can
}

// writeReserved writes a field that is hidden and that nothing computes: zero bits or, where a reader looks inside it,
// its type's zero value.
func (f *function) writeReserved(field *plan.Field) {
	source, t := field.Field, field.Field.Type
	plain := source.Slot < 0 || wire.FamilyOf(t.Kind) == wire.Number || t.Has(types.Dynamic)
	pad, isPad := field.Value.(*plan.Padding)
	switch {
	case isPad:
		f.do(WriteZeros, f.padding(pad))
	case t.MaxBits == 0 && t.Shape != nil && t.Shape.Kind == types.Struct: // it has lets, or changes tables
		at := f.hoisted(source.Name, f.formOf(t))
		f.do(ReadNothing, f.block(plan.Read, func() { f.read(field.Value, site{at: at}) }))
		f.locals[source] = &reference{t: t, at: at, state: decoded}
	case wire.ForbidsZeroBits(t) && source.Slot >= 0:
		f.write(field.Value, site{at: integer(t.Members[0].Value)})
	case plain && t.MinBits == t.MaxBits:
		f.inOrderIfAny(t.Order, f.fixedBits(t))
		f.do(WriteZeros, f.fixedBits(t))
	case t.Kind == types.Sizable:
		f.write(field.Value, site{at: number(0)})
	case t.Has(types.Dynamic):
		f.do(WriteZeros, f.reservedBits(field.Value))
	default:
		f.write(field.Value, site{at: f.needZero(t), field: field})
	}
}

// reservedBits returns the size of a reserved field whose length is known only at run time.
func (f *function) reservedBits(v plan.Value) *Term {
	var length *plan.Length
	unit := int64(v.Type().UnitBits())
	switch v := v.(type) {
	case *plan.Text:
		length = v.Length
	case *plan.Region:
		length = v.Length
	case *plan.List:
		item := v.Item.Type()
		if item.MinBits == item.MaxBits {
			length, unit = v.Length, item.MinBits
		}
	}
	if length == nil || length.Kind != types.Counted || f.awaitsAny(length.Count) || unit > 1<<20 {
		f.refuse("the reserved %s has no fixed size", v.Type().Name)
		return number(0)
	}
	return bitsIn(clamped(f.need(length.Count), between(0, (1<<31-1)/max(unit, 1))), int(unit))
}

// forbidUnused makes a writer fail on a member that is given for a branch that was not taken.
func (f *function) forbidUnused() {
	for _, m := range f.rec.Members {
		if !m.optional {
			continue
		}
		field, isGiven := m.Fields[0], f.self.dot(m).present()
		inner := f.self.dot(m).held()
		if m.whole && inner.Form.Kind == Optional && !f.rec.Type.Omits {
			isGiven = and(isGiven, inner.present())
		}
		f.atStep(plan.PathName(f.rec.Type, field), func() {
			f.forbidIf(and(isGiven, Not(f.holds(m))), "is given, but belongs to a branch that is not taken")
		})
	}
}

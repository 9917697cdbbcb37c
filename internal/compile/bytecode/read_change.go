package bytecode

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// The layout of deltas is in docs/wire-formats.md.

func (r *reader) delta(v *plan.Delta, into target) {
	whole := r.whole
	r.whole = true
	r.withNode(into, func(into target) {
		r.emit(Instruction{Op: BeginDelta, Site: &Site{Type: v.Type().Elem, Depth: len(r.scopes)}})
		r.ifChanged(v.Change, into, constant(0))
	})
	r.whole = whole
}

// ifChanged reads a changed bit and, if that is set, a change of an old node.
func (r *reader) ifChanged(change plan.Value, into target, old Operand) {
	same := &label{}
	r.flag(types.ChangedPart, change.Type(), same)
	r.either(same, func() { r.change(change, into, old) }, func() { r.emit(Instruction{Op: CopyOld, X: into.node, Y: old}) })
}

func (r *reader) change(change plan.Value, into target, old Operand) {
	switch v := change.(type) {
	case *plan.Flip:
		bits := r.compute(Instruction{Op: OldBits, Y: old})
		r.set(into, v.Type(), r.compute(Instruction{Op: Xor, X: bits, Y: constant(1)}))
	case *plan.Presence:
		absent, wasNull := &label{}, &label{}
		r.flag(types.PresentPart, v.Type(), absent)
		r.either(absent, func() {
			r.jump(Instruction{Op: IsOldNull, Y: old}, wasNull)
			r.either(wasNull, func() { r.change(v.Change, into, old) }, func() { r.value(v.Plain, into) })
		}, r.nullInto(into))
	case *plan.Edits:
		r.edits(v, into, old)
	case *plan.Call:
		r.call(v, into, old)
	default:
		r.value(change, into)
	}
}

// edits assembles the code of a changed and of an added item, which the instruction after them runs.
func (r *reader) edits(v *plan.Edits, into target, old Operand) {
	t, after := v.Type(), &label{}
	f := t.Fields[0]
	oldItem := r.register()
	site := &Site{Type: t, Field: v.Key}
	routine := func(body func()) (entry int32) {
		entry = r.here()
		cost := r.measure(body)
		site.Cost = Cost{max(site.Cost.Steps, cost.Steps), max(site.Cost.Skipped, cost.Skipped)}
		r.emit(Instruction{Op: Return})
		return entry
	}
	r.jump(Instruction{Op: Jump}, after)
	site.change = routine(func() {
		item := r.open(f, true)
		r.change(v.Change, item, Operand{Register: oldItem})
		r.closeValue(item)
	})
	site.plain = routine(func() { r.child(f, v.Plain, true) })
	r.land(after)
	in := Instruction{Op: Edits, To: oldItem, X: into.node, Y: old, Site: site}
	lanes, ok := r.patchesOf(v.Change, len(r.scopes))
	if ok && r.Keep != nil && t.Order == r.order {
		in.Run = &Run{Order: r.order, Nodes: lanes}
	}
	r.emit(in)
	if r.needs.setsOrder || r.order != t.Order {
		r.loseOrder()
	}
}

// fieldChange reads a field of a struct's change. The code jumps to absent if it is omitted.
func (r *reader) fieldChange(field *plan.Field, absent *label) {
	s, f := r.scope(), field.Field
	old := Operand{Register: s.cursor}
	find := Instruction{Op: FindOld, To: s.cursor, Y: s.old, Site: &Site{Field: f}}
	lanes, ok := r.patchesOf(field.Change, len(r.scopes))
	if ok && r.Keep != nil && field.Always && !s.variable(keyOf(f)).needs.node {
		r.addChanges(append([]Lane{groupOf(f, lanes)}, lanes...)...)
		r.cost.Steps += 3 * len(lanes)
		return
	}
	n, isNumber := field.Value.(*plan.Number)
	if !isNumber || !fitsChanges(laneOf(n)) {
		r.compoundField(f, absent, func(into target) {
			isNew := &label{}
			r.jump(find, isNew)
			plain := r.plainUnlessAlways(field, func() { r.value(field.Value, into) })
			r.either(isNew, func() { r.ifChanged(field.Change, into, old) }, plain)
		})
		return
	}
	r.scalarField(f, f.Type.Shape, rangeOf(n), func(meta uint64, to Register) {
		l := laneOf(n)
		l.Meta, l.To = meta, to
		if field.Always {
			r.addChanges(l)
			return
		}
		isNew := &label{}
		r.jump(find, isNew)
		r.either(isNew, func() { r.addChanges(l) }, func() { r.scalar(n, meta, to) })
	})
}

// plainUnlessAlways returns what reads a field that the baseline lacks. No sound baseline lacks one that is in no branch.
func (r *reader) plainUnlessAlways(field *plan.Field, plain func()) func() {
	if field.Always {
		return func() { r.emit(Instruction{Op: GiveUp}) }
	}
	return plain
}

func fitsChanges(l Lane) bool {
	return (l.Varint || l.Width < plan.WindowBits) && l.Type.Order == l.Stored.Order
}

// mostPatches keeps the changed bits of a run within one word.
const mostPatches = plan.WindowBits - 1

// addChanges reads the changed bits and the changes of some lanes, in a run of such.
func (r *reader) addChanges(lanes ...Lane) {
	s, op := r.scope(), Patches
	if r.Keep == nil {
		op = Changes
	}
	r.useOrder(lanes[0].Stored)
	last := r.code[len(r.code)-1]
	if r.run == nil || last.Op != op || last.To != s.cursor || len(r.run.Nodes)+len(lanes) > mostPatches {
		run := &Run{Order: r.order}
		r.emit(Instruction{Op: op, To: s.cursor, Y: s.old, Run: run})
		r.run = run
	}
	for _, l := range lanes {
		r.grow()
		r.leafMeta(types.ChangedPart, types.BoolType, r.Keep == nil)
		l.Offset = uint32(len(r.run.Nodes))
		r.run.Nodes = append(r.run.Nodes, l)
		if l.To != Spare {
			r.run.Held = append(r.run.Held, l)
		}
	}
}

// patchesOf returns a lane for each node inside a struct that is only numbers and such structs.
// Without parts, a change of it can be made in a copy of its baseline.
func (a *assembly) patchesOf(change plan.Value, depth int) (lanes []Lane, ok bool) {
	call, isCall := change.(*plan.Call)
	if !isCall || call.Job != plan.ReadChange || a.needs.setsOrder || call.Callee.Order != a.order || depth >= inlineDepth {
		return nil, false
	}
	a.deepest = max(a.deepest, depth+1)
	for _, stmt := range a.planner.Inline(call).Body {
		field, isField := stmt.(*plan.Field)
		if !isField || !field.Always || field.Then != nil || field.Field.Type.Order != a.order || len(lanes) >= mostPatches {
			return nil, false
		}
		n, isNumber := field.Value.(*plan.Number)
		if isNumber && fitsChanges(laneOf(n)) {
			l := laneOf(n)
			l.Meta = Meta(field.Field, l.Type)
			lanes = append(lanes, l)
			continue
		}
		inner, ok := a.patchesOf(field.Change, depth+1)
		if !ok {
			return nil, false
		}
		lanes = append(append(lanes, groupOf(field.Field, inner)), inner...)
	}
	return lanes, len(lanes) < mostPatches
}

// groupOf returns the lane of a struct, whose changed bit covers those inside it.
func groupOf(f *types.Field, inside []Lane) Lane {
	return Lane{Form: Group, Type: f.Type, Stored: f.Type, Meta: Meta(f, f.Type) | uint64(len(inside)), Covers: len(inside)}
}

package bytecode

import (
	"cmp"
	"math"
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

func (r *reader) structure(s *scope, into target, old Operand) {
	t := s.Type
	s.into, s.old = into, old
	if t.Inline < 0 {
		r.set(into, t, constant(0))
	} else if !slices.ContainsFunc(t.Body, func(stmt *types.Stmt) bool { return stmt.Field != nil && s.isInline(stmt.Field) }) {
		// So it stays if its field is in a branch that is not taken.
		r.set(into, types.NullType, constant(types.Truth(t.Omits).Uint64()))
	}
	if s.Job == plan.ReadChange {
		s.cursor = r.register()
		r.assign(s.cursor, Operand{old.Register, old.Plus + 1})
	}
	hasFrame, savesBaseline := s.needs.frame, t.Has(types.UsesBaseline)
	if hasFrame {
		r.emit(Instruction{Op: EnterFrame, Site: &Site{Type: t}})
	}
	if savesBaseline {
		r.emit(Instruction{Op: SaveBaseline})
	}
	r.statements(s.Body...)
	if savesBaseline {
		r.emit(Instruction{Op: DropBaseline})
	}
	if hasFrame {
		r.emit(Instruction{Op: LeaveFrame})
	}
}

func (r *reader) statements(body ...plan.Stmt) {
	r.eachStatement(body, func(stmt plan.Stmt) {
		r.noteStart(stmt)
		r.statement(stmt)
	})
}

// noteStart tells the interpreter where a statement begins, if it measures runs of this struct.
func (r *reader) noteStart(stmt plan.Stmt) {
	s := r.scope()
	source := stmt.Source()
	if s.needs.starts && source.Seq >= s.begun {
		s.begun = source.Seq + 1
		r.emit(Instruction{Op: NoteStart, Site: &Site{Type: s.Type, Stmt: source}})
	}
}

func (r *reader) statement(stmt plan.Stmt) {
	r.cost.Steps++
	postpone, ok := stmt.(*plan.Postpone)
	if ok && stmt.Source().Field != nil && stmt.Source().Field.Let {
		r.awaitLet(postpone.Source().Field)
	}
	if r.control(stmt, r.statements) {
		return
	}
	switch s := stmt.(type) {
	case *plan.Field:
		r.field(s)
	case *plan.Let:
		r.let(s)
	case *plan.Zero:
		r.zero(s.Field)
	case *plan.Verify:
		r.verify(s)
	case *plan.Align:
		if !r.hasBits { // it may be what ends the bits of the other order
			r.loseOrder()
		}
		r.emit(Instruction{Op: Align, Meta: r.leafMeta(s.Source().Field, types.UintType, r.Keep == nil)})
	case *plan.Table:
		r.table(s)
	}
}

func (r *reader) table(s *plan.Table) {
	source := s.Source()
	uncertain := func(e *plan.Expr) bool { return !e.Certain() }
	if r.SkipsStores && source.Kind == types.StoreStmt && s.Value.Certain() && !slices.ContainsFunc(s.Entry.Args, uncertain) {
		r.cost.Steps += source.Entry.Cost + source.Expr.Cost
		r.emit(Instruction{Op: SkipStore})
		return
	}
	r.share(source.Entry, source.Expr)
	r.emit(Instruction{Op: Effect, Site: &Site{Stmt: source, Depth: len(r.scopes)}})
}

func (s *scope) isInline(f *types.Field) bool { return f.Slot >= 0 && f.Slot == s.Type.Inline }

func (r *reader) field(field *plan.Field) {
	s, f := r.scope(), field.Field
	if f.Type.Has(types.UsesBaseline) {
		r.share(f.From)
		r.emit(Instruction{Op: UseBaseline, When: s.isInline(f), Site: &Site{Field: f}})
	}
	at := s.places[field.Place]
	r.prefix = prefix{of: field.Value, kept: s.variable(keyOf(f)).needs.bound}
	if field.Place != nil {
		r.markPosition(at.begin)
		r.markStart(f, at)
	}
	then := field.Then
	isConstant := r.constant(field)
	if isConstant { // its lane has verified it
		then = nil
	}
	absent := &label{}
	switch {
	case then == nil && field.Then != nil:
	case field.Change != nil:
		r.fieldChange(field, absent)
	case isScalar(field.Value):
		read := func(meta uint64, to Register) { r.scalar(field.Value, meta, to) }
		r.scalarField(f, field.Value.Type().Shape, rangeOf(field.Value), read)
	case isAlwaysInteger(f.Type) && isOrdinary(f) && field.Place == nil:
		r.integerField(field)
	default:
		if f.Omitted != nil && then != nil {
			r.requireNode(s, s.variable(keyOf(f)))
		}
		r.compoundField(f, absent, func(into target) { r.fieldValue(field, into) })
	}
	if field.Place != nil {
		r.markPosition(at.end)
	}
	if then != nil {
		r.statements(then)
	}
	r.land(absent)
	if f.From != nil {
		r.emit(Instruction{Op: EndBaseline, Site: &Site{Field: f}})
	}
}

// isOrdinary reports whether a field is read just as its type says.
func isOrdinary(f *types.Field) bool {
	return !f.Recover && f.Omitted == nil && f.Deliver == nil && !wire.SkippedAsBits(f)
}

func rangeOf(scalar plan.Value) plan.Range { return plan.RangeOf(scalar.Type().Shape) }

// markStart notes where a field starts. If it has a length prefix, that is left to the code that reads it.
func (r *reader) markStart(f *types.Field, at place) {
	t := r.scope().Type
	if wire.HasPrefix(f.Type) {
		r.prefix.start = at.start
	} else if len(t.Slots) != len(t.Fields) { // a namesake may have one
		r.markPosition(at.start)
	}
}

// constant reads a constant field as a lane that can have only that value, and reports whether it could.
func (r *reader) constant(field *plan.Field) bool {
	l, ok := constantLane(field)
	if !ok || field.Change != nil {
		return false
	}
	r.scalarField(field.Field, l.Type, rangeOf(field.Value), func(meta uint64, to Register) {
		l.Meta, l.To = meta, to
		r.addLane(l)
	})
	return true
}

// fieldValue reads the value of a field that is no scalar.
func (r *reader) fieldValue(field *plan.Field, into target) {
	f, start := field.Field, r.prefix.start
	site := &Site{Type: f.Type, Field: f}
	skipped := wire.SkippedAsBits(f)
	switch {
	case f.Deliver != nil && r.Cutting:
		r.share(f.Deliver.Steps[:]...)
		r.share(f.Deliver.Args...)
		site.Type = f.Deliver.Cut
		r.callOut(Instruction{Op: Deliver, Site: site}, into)
	case skipped && !into.kept && f.Type.MinBits <= math.MaxInt32:
		r.skipBits(f.Type, int(f.Type.MinBits))
	case skipped:
		r.callOut(Instruction{Op: Reserved, Site: site}, into)
	case f.Recover && (f.Type.Reversed || r.Cutting):
		r.callOut(Instruction{Op: Recover, Site: site}, into)
	default:
		r.value(field.Value, into) // after an error that @recover contains, the interpreter reads it again
	}
	if start != Spare && r.prefix.of == field.Value && r.prefix.start == start { // the interpreter read the prefix
		r.require(&r.scope().needs.noPlaces)
	}
}

// scalarField assembles a field that is one number. read puts its node bits in a register, and adds a node if it is given a meta.
func (r *reader) scalarField(f *types.Field, shape *types.Type, values plan.Range, read func(meta uint64, to Register)) {
	s := r.scope()
	v := s.variable(keyOf(f))
	if s.isInline(f) {
		bind := r.beginInline(f, v)
		to := cmp.Or(v.value, s.into.value)
		if to == Spare && s.into.kept {
			to = r.register()
		}
		read(0, to)
		r.set(s.into, shape, Operand{Register: to})
		r.passOn(to)
		r.defineNode(v, s.into, bind)
	} else {
		if v.needs.node {
			r.emit(Instruction{Op: CountNodes, To: v.node, X: constant(1)})
		}
		read(r.leafMeta(f, shape, r.keeps(f, s.into) || v.needs.node), v.value)
		r.bind(v, Instruction{Site: &Site{Field: f}})
	}
	r.defineValue(v, shape, values)
}

// passOn gives the integer that the current struct stands for to the register that takes it, if one does.
func (r *reader) passOn(value Register) {
	to := r.scope().into.value
	if to != Spare && to != value {
		r.assign(to, Operand{Register: value})
	}
}

// integerField assembles a field that is always an integer, but no scalar.
func (r *reader) integerField(field *plan.Field) {
	s, f := r.scope(), field.Field
	v := s.variable(keyOf(f))
	to := v.value
	if s.isInline(f) {
		to = cmp.Or(to, s.into.value)
	}
	r.nodeField(f, nil, func(into target) { r.integer(field.Value, into, to) })
	if s.isInline(f) {
		r.passOn(to)
	}
	r.defineValue(v, f.Type.Shape, plan.RangeOf(f.Type.Shape))
}

// compoundField assembles any other field, whose value read puts in a node. The code jumps to absent if it is omitted.
func (r *reader) compoundField(f *types.Field, absent *label, read func(target)) {
	s := r.scope()
	v := s.variable(keyOf(f))
	if v.needs.value {
		r.requireNode(s, v)
	}
	passesOn := s.isInline(f) && s.into.value != Spare
	if passesOn {
		r.require(&s.needs.hasNodes)
	}
	r.nodeField(f, absent, read)
	if passesOn {
		r.loadInteger(s.into.value, s.into.node, s.Type.Shape)
	}
}

// nodeField assembles the node of a field, if it has one, around the code that reads its value.
func (r *reader) nodeField(f *types.Field, absent *label, read func(target)) {
	s := r.scope()
	v := s.variable(keyOf(f))
	if s.isInline(f) {
		bind := r.beginInline(f, v)
		into := s.into
		into.value = Spare
		read(into)
		if v.needs.node {
			r.emit(Instruction{Op: Seal, X: s.into.node})
		}
		r.defineNode(v, s.into, bind)
		return
	}
	into := r.open(f, r.keeps(f, s.into) || v.needs.node)
	read(into)
	if f.Omitted == nil && !v.needs.node {
		r.closeValue(into)
		return
	}
	r.close(into)
	if f.Omitted != nil && into.kept {
		r.jump(Instruction{Op: Omit, X: into.node, Site: &Site{Field: f}}, absent)
	}
	r.defineNode(v, into, Instruction{Site: &Site{Field: f}})
}

// beginInline returns the operands that bind a field which has no node of its own.
func (r *reader) beginInline(f *types.Field, v *variable) Instruction {
	bind := Instruction{When: true, Site: &Site{Field: f}}
	if v.needs.bound {
		bind.Y.Register, bind.To = r.register(), r.register()
		r.markPosition(bind.Y.Register)
		r.emit(Instruction{Op: CountNodes, To: bind.To, X: constant(0)})
	}
	return bind
}

func (r *reader) defineNode(v *variable, into target, bind Instruction) {
	if v.needs.node {
		r.emit(Instruction{Op: Move, To: v.node, X: Operand{into.node.Register, into.node.Plus + 1}})
		r.bind(v, bind)
	}
}

func (r *reader) bind(v *variable, in Instruction) {
	if v.needs.bound {
		in.Op = Bind
		in.X = v.nodeIndex()
		in.Type = r.scope().Type
		r.emit(in)
	}
}

// zero assembles a reserved field in a change. A @local field has no node.
func (r *reader) zero(f *types.Field) {
	if !f.Local {
		r.compoundField(f, nil, func(into target) { r.callOut(Instruction{Op: ZeroValue, Site: &Site{Type: f.Type}}, into) })
	}
}

func (r *reader) verify(v *plan.Verify) {
	s, f := r.scope(), v.Field
	if r.Trusting && !f.Constant() {
		return
	}
	shape := f.Type.Shape
	isPlain := isInteger(shape) && shape.Class() == v.Want.Class && !f.Clamp
	if !isPlain || f.Type.Nullable || f.Recover || v.Own != nil && s.isInline(f) || !r.compilesHashes(v.Want) {
		got := s.variable(keyOf(f))
		r.requireNode(s, got)
		r.share(f.Value)
		r.emit(Instruction{Op: Verify, X: got.nodeIndex(), Site: &Site{Field: f, Depth: len(r.scopes)}})
		return
	}
	name := &types.Expr{Op: types.FieldRef, Class: shape.Class(), Owner: s.Type, Slot: keyOf(f), Types: []*types.Type{shape}}
	got := r.number(&plan.Expr{Expr: name, Range: plan.RangeOf(shape)}, nil)
	r.own = v.Own
	want := r.number(v.Want, nil)
	r.own = nil
	r.compare(got, types.Equal, want, false, nil)
}

package bytecode

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

func (w *writer) structure(s *scope) {
	t := s.Type
	if t.Inline < 0 {
		w.expectStruct(s.input.node, t)
		w.statements(s.Body...)
		return
	}
	if t.Writes && t.Shape != nil && t.Shape.Class() == types.IntClass { // the interpreter would clamp it, or refuse it
		w.limit(w.inlineInput(s, t.Shape), plan.RangeOf(t.Shape))
	}
	w.unsupportedIf(t.Writes && !isInteger(t.Shape))
	s.written = w.register()
	w.assign(s.written, constant(0))
	w.statements(s.Body...)
	w.jumpIfZero(Operand{Register: s.written}, nil) // a branch without the field is the interpreter's to judge
}

// inlineInput returns the integer that a struct stands for.
func (w *writer) inlineInput(s *scope, shape *types.Type) number {
	if s.input.computed != nil {
		return *s.input.computed
	}
	return w.integerIn(s.input.node, shape)
}

func (w *writer) integerIn(node Operand, shape *types.Type) number {
	to := w.register()
	w.loadInteger(to, node, shape)
	return number{Operand{Register: to}, registerRange(plan.RangeOf(shape))}
}

func (w *writer) statements(body ...plan.Stmt) { w.eachStatement(body, w.statement) }

func (w *writer) statement(stmt plan.Stmt) {
	w.cost.Steps++
	if w.control(stmt, w.statements) {
		return
	}
	switch s := stmt.(type) {
	case *plan.Field:
		w.field(s)
	case *plan.Let:
		w.let(s)
	case *plan.Patch:
		w.patch(s.Field)
	case *plan.Align:
		w.unsupportedIf(w.TwoOrders && !w.hasBits)
		w.emit(w.region)
	case *plan.Zero: // a @local field
	default:
		w.unsupported = true
	}
}

func (w *writer) field(field *plan.Field) {
	s, f := w.scope(), field.Field
	v := s.variable(keyOf(f))
	at := s.places[field.Place]
	w.unsupportedIf(f.Given || f.Omitted != nil || field.Place != nil && wire.HasPrefix(f.Type) || s.isInline(f) && f.Computed())
	if field.Place != nil {
		w.markPosition(at.begin)
		w.markPosition(at.start)
	}
	switch {
	case field.Late:
		w.late(field, v)
	case f.Constant() && f.Write == nil:
		w.constant(field, v)
	case field.Computed != nil:
		w.computed(field, v)
	case f.Reserved():
		w.reserved(f, v)
	case s.isInline(f):
		w.inline(field, v)
	default:
		w.given(field, v)
	}
	if field.Place != nil {
		w.markPosition(at.end)
	}
	if field.Then != nil {
		w.statements(field.Then)
	}
}

// given writes a field from the input.
func (w *writer) given(field *plan.Field, v *variable) {
	f := field.Field
	if isScalar(field.Value) && !v.needs.node {
		w.child(f, field.Value, v.value)
		w.defineValue(v, f.Type.Shape, rangeOf(field.Value))
		return
	}
	node := w.takeNode(f, field.Value)
	w.value(field.Value, input{node: node})
	w.emit(Instruction{Op: Close, X: node})
	w.defineInput(v, node)
}

func (w *writer) inline(field *plan.Field, v *variable) {
	s := w.scope()
	w.assign(s.written, constant(1))
	if isScalar(field.Value) && !v.needs.node {
		w.emit(Instruction{Op: Move, To: v.value, X: w.scalar(field.Value, s.input)})
		w.defineValue(v, field.Field.Type.Shape, rangeOf(field.Value))
		return
	}
	w.unsupportedIf(v.needs.node && s.input.computed != nil)
	w.value(field.Value, s.input)
	w.defineInput(v, s.input.node)
}

// defineInput lets expressions read a field that was written through its input's node.
func (w *writer) defineInput(v *variable, node Operand) {
	if v.needs.value {
		w.requireNode(w.scope(), v)
	}
	if v.needs.node {
		w.emit(Instruction{Op: Move, To: v.node, X: Operand{node.Register, node.Plus + 1}})
	}
}

// defineNumber lets expressions read a field that the input does not give.
func (w *writer) defineNumber(v *variable, shape *types.Type, n number) {
	w.unsupportedIf(v.needs.node)
	if v.value != Spare {
		w.assign(v.value, n.Operand)
	}
	w.defineValue(v, shape, n.Range)
}

func (w *writer) constant(field *plan.Field, v *variable) {
	f := field.Field
	l, ok := constantLane(field)
	if !ok {
		w.unsupported = true
		return
	}
	w.take(f, l, Optional, Spare)
	w.defineNumber(v, f.Type.Shape, number{constant(f.Value.Int.Uint64()), rangeOf(field.Value)})
}

func (w *writer) computed(field *plan.Field, v *variable) {
	f, shape := field.Field, field.Field.Type.Shape
	if !isInteger(shape) || shape.Class() != field.Computed.Class || f.Type.Nullable {
		w.unsupported = true
		return
	}
	w.ignore(f)
	n := w.limit(w.number(field.Computed, nil), plan.RangeOf(shape))
	w.value(field.Value, input{computed: &n})
	w.defineNumber(v, shape, n)
}

// late writes a placeholder. Nothing may read the field, since its value comes only with its patch.
func (w *writer) late(field *plan.Field, v *variable) {
	n, ok := field.Value.(*plan.Number)
	if !ok || v.needs.value || v.needs.node || n.Type().Class() != field.Computed.Class {
		w.unsupported = true
		return
	}
	w.ignore(field.Field)
	w.placeholder(n, Spare)
}

func (w *writer) patch(field *plan.Field) {
	n := field.Value.(*plan.Number)
	value := w.limit(w.number(field.Computed, nil), plan.RangeOf(n.Type()))
	at := Operand{Register: w.scope().places[field.Place].begin}
	w.emit(Instruction{Op: Patch, X: value.Operand, Y: at, Site: &Site{Lane: patchLane(n)}})
}

func (w *writer) reserved(f *types.Field, v *variable) {
	t := f.Type
	zeros := f.Slot < 0 || wire.FamilyOf(t.Kind) == wire.Number && !wire.ForbidsZeroBits(t)
	if !zeros || t.MinBits != t.MaxBits || t.MinBits == 0 || t.MinBits > 1<<10 || v.needs.value || v.needs.node {
		w.unsupported = true
		return
	}
	w.zeros(t, int(t.MinBits))
}

func (w *writer) let(let *plan.Let) {
	s, f := w.scope(), let.Field
	shape := shapeOfLet(let)
	if shape == nil || let.Source().Late() || !isInteger(shape) && (f.Given || f.Typed) || s.isInline(f) && !f.Given {
		w.unsupported = true
		return
	}
	n := w.number(let.Value, nil)
	if f.Typed {
		n = w.limit(n, plan.RangeOf(shape))
	}
	switch {
	case s.isInline(f):
		w.assign(s.written, constant(1))
		w.compare(n, types.Equal, w.inlineInput(s, shape), false, nil)
	case f.Given:
		node := w.takeNode(f, nil)
		w.compare(n, types.Equal, w.integerIn(node, shape), false, nil)
		w.emit(Instruction{Op: Close, X: node})
	default:
		sharesName := func(other *types.Field) bool { return other.Slot == f.Slot && !other.Let }
		w.unsupportedIf(slices.ContainsFunc(s.Type.Fields, sharesName))
		w.ignore(f)
	}
	w.defineNumber(s.variable(keyOf(f)), shape, n)
}

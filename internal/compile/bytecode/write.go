package bytecode

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// writer assembles a program that writes a value from its nodes, which it takes in the order of their fields.
// It notes no nodes of its own for the interpreter to read, so it never calls that for a part of its value:
// a type that needs it has no program.
type writer struct {
	*assembly
	top    plan.Value
	region Instruction // the Align of the current region

	checkedShape Operand // a node that a lane has just found to be its struct
}

// input is a value to write: a node, or else an integer that was computed.
type input struct {
	node     Operand
	computed *number
}

// Writer returns the program that writes a struct, a union or a list, or nil if it is left to the interpreter.
func (a *Assembler) Writer(t *types.Type) *Program {
	const unwritable = types.Greedy | types.Pads | types.UsesTables | types.HasDelta | types.HasVariants | types.LooksBack
	if t.Has(unwritable) || t.Inline >= 0 && !isInteger(t.Shape) {
		return nil
	}
	top := plan.LowerValue(t, plan.Write)
	return a.assemble(t, plan.Write, func(pass *assembly) {
		w := &writer{assembly: pass, top: top, region: Instruction{Op: Align, X: constant(0), When: true}}
		root := input{node: Operand{Register: Root}}
		w.value(top, root)
		w.emit(Instruction{Op: Close, X: root.node})
		w.unsupportedIf(w.needs.setsOrder)
	})
}

// isInteger reports whether a shape is an integer or a bool, which is written just as it is given.
func isInteger(shape *types.Type) bool {
	return shape != nil && (shape.Class() == types.IntClass || shape.Class() == types.BoolClass)
}

func (w *writer) value(v plan.Value, in input) {
	call, isCall := v.(*plan.Call)
	switch {
	case w.unsupported:
	case isScalar(v):
		w.scalar(v, in)
	case isCall:
		w.call(call, in)
	case in.computed != nil:
		w.unsupported = true
	default:
		w.compound(v, in.node)
	}
}

func (w *writer) compound(v plan.Value, node Operand) {
	switch v := v.(type) {
	case *plan.Nothing:
		w.expect(node, types.NullType)
	case *plan.Text:
		w.text(v, node)
	case *plan.List:
		w.list(v, node)
	case *plan.Optional:
		absent := &label{}
		w.jump(Instruction{Op: IsNull, X: node}, absent)
		w.either(absent, func() {
			w.fixed(v.Type(), 1, 1)
			w.value(v.Inner, input{node: node})
		}, func() { w.fixed(v.Type(), 0, 1) })
	case *plan.Region:
		w.sized(v, node)
	default:
		w.unsupported = true
	}
}

// expect gives up unless a node has a shape, and returns its bits.
func (w *writer) expect(node Operand, shape *types.Type) Operand {
	return w.compute(Instruction{Op: Expect, X: node, Meta: shapeMeta(shape)})
}

// scalar writes a number, and returns it as node bits.
func (w *writer) scalar(v plan.Value, in input) Operand {
	shape := v.Type().Shape
	n := number{Range: plan.RangeOf(shape)}
	switch {
	case in.computed == nil:
		n.Operand = w.expect(in.node, shape)
	case isInteger(shape):
		n = w.limit(*in.computed, n.Range)
	default:
		w.unsupported = true
	}
	put := Instruction{Op: Sizable, X: n.Operand, Site: &Site{Type: v.Type()}}
	switch v := v.(type) {
	case *plan.Number:
		put.Op = Number
		put.Lane = laneOf(v)
		w.useOrder(v.Stored)
	case *plan.Sizable:
		put.Y = w.limit(w.number(v.Width, nil), widths).Operand
		w.unsupportedIf(v.Type().Swapped)
		w.useOrder(v.Type())
	default:
		w.unsupported = true
	}
	return w.compute(put)
}

// length writes a length, or gives up unless it is the one that its expression gives.
func (w *writer) length(of plan.Value, length *plan.Length, count Operand) {
	n := number{count, plan.Range{Max: types.Unsigned(1<<32 - 1)}}
	switch length.Kind {
	case types.Prefixed:
		w.value(length.Prefix, input{computed: &n})
	case types.Counted:
		w.compare(n, types.Equal, w.number(length.Count, nil), false, nil)
	default:
		w.unsupported = true
	}
	if of == w.top {
		w.markPosition(PrefixEnd)
	}
}

func (w *writer) text(v *plan.Text, node Operand) {
	t := v.Type()
	w.unsupportedIf(t.Encoding != types.UTF8 || t.Kind == types.Bitstring || t.Kind == types.Padded)
	place := w.expect(node, t.Shape)
	if v.Length != nil {
		w.length(v, v.Length, w.compute(Instruction{Op: And, X: place, Y: constant(1<<32 - 1)}))
	}
	w.useOrder(t)
	w.emit(Instruction{Op: Text, X: node, When: v.Length == nil})
}

func (w *writer) list(v *plan.List, node Operand) {
	count := w.expect(node, v.Type())
	w.length(v, v.Length, count)
	left := w.register()
	site := &Site{}
	done := &label{}
	w.jump(Instruction{Op: BeginItems, To: left, X: count, Site: site}, done)
	first := w.here()
	site.Cost = w.measure(func() { w.child(v.Type().Fields[0], v.Item, Spare) })
	w.emit(Instruction{Op: Repeat, To: left, target: first})
	w.land(done)
}

func (w *writer) sized(v *plan.Region, node Operand) {
	t := v.Type()
	if v.Snug {
		w.value(v.Inner, input{node: node})
		return
	}
	prefix, hasPrefix := v.Length.Prefix.(*plan.Number)
	if t.Reversed || v.Inner.Type().Has(types.Greedy) || v.Length.Kind != types.Counted && (!hasPrefix || prefix.Signed) {
		w.unsupported = true
		return
	}
	patch := Instruction{Op: Patch, Y: Operand{Register: w.register()}, Site: &Site{}}
	if hasPrefix {
		patch.Lane = w.placeholder(prefix, patch.Y.Register)
	}
	start := w.register()
	outer := w.region
	w.markPosition(start)
	w.region = Instruction{Op: Align, X: Operand{Register: start}}
	w.value(v.Inner, input{node: node})
	if t.Width == 8 {
		w.emit(w.region)
	}
	w.region = outer
	units := w.compute(Instruction{Op: Subtract, X: w.compute(Instruction{Op: Here}), Y: Operand{Register: start}})
	patch.X = w.compute(Instruction{Op: Divide, X: units, Y: constant(uint64(t.Width))})
	if hasPrefix {
		w.emit(patch)
	} else {
		w.length(v, v.Length, patch.X)
	}
}

// placeholder writes zeros in place of a number, and notes their position. It returns the lane for its Patch.
func (w *writer) placeholder(n *plan.Number, position Register) Lane {
	l := patchLane(n)
	w.unsupportedIf(!isInteger(l.Type) || n.Coding == wire.LEB128 && (n.Signed || l.Type.Kind != types.Varint))
	w.markPosition(position)
	w.zeros(n.Stored, int(l.Width))
	return l
}

// patchLane returns the lane of a number that is patched in. A varint is taken to have one byte, so a larger one gives up.
func patchLane(n *plan.Number) Lane {
	l := laneOf(n)
	if l.Varint {
		l.Varint, l.Width, l.Span = false, 8, 0x7f
	}
	return l
}

func (w *writer) call(call *plan.Call, in input) {
	t := call.Callee
	if !w.inlines(call) || t.Default != nil || t.Omits || in.computed != nil && t.Inline < 0 {
		w.unsupported = true
		return
	}
	w.within(call, func(s *scope) {
		w.unsupportedIf(s.needs.passed)
		s.input = in
		if t.Kind == types.Union {
			w.union(s, in.node)
		} else {
			w.structure(s)
		}
	})
}

func (w *writer) union(s *scope, node Operand) {
	t := s.Type
	tag := number{w.expect(node, t), plan.Range{Min: t.Members[0].Value, Max: t.Members[len(t.Members)-1].Value}}
	w.unsupportedIf(registerRange(tag.Range) != tag.Range)
	if s.Tag != nil {
		w.value(s.Tag, input{computed: &tag})
	} else {
		w.compare(tag, types.Equal, w.number(s.GivenBy, nil), false, nil)
	}
	w.choose(tag, tagsOf(t), func(i int) { w.child(t.Fields[i], s.Members[i], Spare) })
}

// child writes the next node of the input, which must be that of a field. A number's node bits go to a register.
func (w *writer) child(f *types.Field, v plan.Value, to Register) {
	w.cost.Steps += 2
	n, ok := v.(*plan.Number)
	if ok && fitsWord(laneOf(n)) {
		w.take(f, laneOf(n), Required, to)
		return
	}
	node := w.takeNode(f, v)
	if isScalar(v) {
		w.emit(Instruction{Op: Move, To: to, X: w.scalar(v, input{node: node})})
	} else {
		w.value(v, input{node: node})
	}
	w.emit(Instruction{Op: Close, X: node})
}

// isInput reports whether e names a field that a writer reads from its input.
func (a *assembly) isInput(e *plan.Expr) bool { return a.job == plan.Write && e.FromInput }

// computedInput returns the integer that e names, if that is the input of a struct which stands for it.
func (a *assembly) computedInput(e *plan.Expr) *number {
	s := a.scopeOf(e.Owner)
	if s == nil || !a.isInput(e) || e.Slot != s.Type.Inline {
		return nil
	}
	return s.input.computed
}

// inputNode returns the input's node for a field that is still to be written.
func (a *assembly) inputNode(s *scope, e *plan.Expr, absent *label) Operand {
	unread := func(f *types.Field) bool { return f.Role != types.Visible || f.Let && !f.Given }
	if s.input.computed != nil || e.Slot != s.Type.Inline && (s.Type.Inline >= 0 || slices.ContainsFunc(e.Fields, unread)) {
		a.unsupported = true
	}
	if e.Slot == s.Type.Inline {
		return s.input.node
	}
	name := &types.Expr{Op: types.Select, Text: s.Type.Slots[e.Slot], Fields: e.Fields}
	to := a.register()
	a.jump(childOf(s.input.node, name, to), absent)
	return Operand{Register: to}
}

// sameInInput reports whether what e asks of a path is the same in the input as in what has been written.
func (a *assembly) sameInInput(e, path *plan.Expr) bool {
	if wire.BaseOf(path.Expr).FromInput {
		return true
	}
	changes := func(f *types.Field) bool { return f.Role != types.Visible || f.Let || f.Value != nil || f.Write != nil }
	for step := path; step != nil; step = step.X {
		if slices.ContainsFunc(step.Fields, changes) {
			return false
		}
	}
	return e.Class != types.FloatClass
}

package bytecode

import (
	"math"

	"github.com/pktool/pktool/internal/plan"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// A writer's run has only Nodes. Each lane may take the next node of the input, and may put bits in a word.

// Taking is what a writer's lane does with the input.
type Taking uint8

// The ways of taking.
const (
	Required Taking = iota // the node gives its number
	Opening                // it goes into the node, whose index goes to the lane's register
	Optional               // if the node is there, it must have the lane's one valid number
	Ignored                // if the node is there, it is passed over
	Nothing                // it puts the raw bits in Add
)

// putLane adds a lane to the open run. Where its bits do not fit in the current word, that ends before it.
func (w *writer) putLane(l Lane) {
	run := w.openRun()
	run.Order = w.order
	used := 0
	if last := len(run.Nodes) - 1; last >= 0 && int(run.Nodes[last].Ends)+int(l.Width) <= plan.WindowBits {
		used = int(run.Nodes[last].Ends)
		run.Nodes[last].Ends = 0
	}
	l.Shift, l.Ends = uint8(used), uint8(used)+uint8(l.Width)
	if w.order == bitio.MSBFirst {
		l.Shift = (64 - l.Ends) % 64
	}
	run.Bits += int(l.Width)
	run.Nodes = append(run.Nodes, l)
}

// take writes a field's number from its node.
func (w *writer) take(f *types.Field, l Lane, taking Taking, to Register) {
	if l.Width > 0 {
		w.useOrder(l.Stored)
	}
	l.Field, l.Taking, l.To = f, taking, to
	l.Meta, l.Match = Meta(f, l.Type), math.MaxUint64
	if f.Role != types.Visible {
		l.Taking, l.Add, l.Match = Nothing, l.Low^l.Flip, 0
	}
	l.Quick = l.Form == Plain || l.Form == Scaled && to == Spare && math.Abs(l.Type.Offset/l.Type.Step) < exactSteps
	w.putLane(l)
}

// takeNode goes into the node of a field, and returns it. That of a plain struct is checked for its shape at once.
func (w *writer) takeNode(f *types.Field, v plan.Value) Operand {
	l := Lane{Field: f, Taking: Opening, To: w.register(), Meta: Meta(f, types.InvalidType), Match: math.MaxUint64 &^ (1<<FieldShift - 1)}
	if call, ok := v.(*plan.Call); ok && call.Callee.Kind == types.Struct && call.Callee.Inline < 0 {
		l.Meta, l.Match = Meta(f, call.Callee), math.MaxUint64&^(1<<ShapeShift-1)
		w.checkedShape = Operand{Register: l.To}
	}
	w.putLane(l)
	return Operand{Register: l.To}
}

func (w *writer) expectStruct(node Operand, t *types.Type) {
	if node != w.checkedShape {
		w.expect(node, t)
	}
	w.checkedShape = Operand{}
}

// ignore passes over the node of a field that is computed, if the input has one.
func (w *writer) ignore(f *types.Field) {
	if f.Role == types.Visible {
		w.putLane(Lane{Field: f, Taking: Ignored, Meta: math.MaxUint64})
	}
}

// fixed writes constant bits, in the order of t.
func (w *writer) fixed(t *types.Type, raw uint64, width int) {
	w.useOrder(t)
	w.putLane(Lane{Taking: Nothing, Width: uint32(width), Add: raw, Meta: math.MaxUint64})
}

func (w *writer) zeros(t *types.Type, bits int) {
	for ; bits > 0; bits -= 32 {
		w.fixed(t, 0, min(bits, 32))
	}
}

// exactSteps bounds the integers of a scaled number that float arithmetic is sure to find.
const exactSteps = 1 << 40

// NearStep returns the integer of a Scaled lane for a number that is close to a step, which needs no division.
// Rounding is done by adding a number so large that the sum's last bit is a unit.
func (l *Lane) NearStep(bits uint64) (integer uint64, near bool) {
	const rounder = 3 << 51
	steps := (math.Float64frombits(bits) - l.Origin) * l.Inverse
	sum := steps + rounder
	integer = math.Float64bits(sum) - math.Float64bits(rounder)
	return integer, math.Abs(sum-rounder-steps) < 0.25 && integer+exactSteps < 2*exactSteps
}

// RawOf undoes [Lane.Value], and reports whether the lane holds the number without clamping.
func (l *Lane) RawOf(bits uint64) (raw uint64, valid bool) {
	switch t := l.Type; t.Kind {
	case types.Scaled:
		steps := math.Round((math.Float64frombits(bits) - t.Offset) / t.Step)
		if !(math.Abs(steps)+math.Abs(t.Offset/t.Step) < exactSteps) || steps < 0 && !l.Stored.Min.Negative() {
			return 0, false
		}
		bits = uint64(int64(steps))
	case types.Quantized:
		v := math.Float32frombits(uint32(bits))
		return uint64(t.Quantizer.Code(v)), !math.IsNaN(float64(v))
	}
	biased := bits - l.Add
	raw = biased ^ l.Flip
	if l.Stored.Swapped {
		raw = bitio.SwapBytes(raw, int(l.Width))
	}
	return raw, biased-l.Low <= l.Span && l.isMember(bits)
}

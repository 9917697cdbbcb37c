package bytecode

import (
	"math"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// A writer's run has only Nodes. Each lane may take the next node of the input, and may put bits in a word.

// Taking is what a writer's lane does with the input.
type Taking uint8

// What a lane can do with its node.
const (
	Required Taking = iota // the node gives its number
	Opening                // it goes into the node, whose index goes to the lane's register
	Optional               // if the node is there, it must have the lane's one valid number
	Ignored                // if the node is there, it is passed over
	Nothing                // it puts the raw bits in Add
)

// neverUsual is the meta of no node.
const neverUsual = math.MaxUint64

// putLane adds a lane to the open run, or to a new one if its bits do not fit in that run's word.
func (w *writer) putLane(l Lane) {
	if w.run != nil && w.run.Bits+int(l.Width) > plan.WindowBits {
		w.run = nil
	}
	run := w.openRun()
	l.Shift = shiftOf(run.Bits, int(l.Width), w.order)
	run.Bits += int(l.Width)
	run.Nodes = append(run.Nodes, l)
}

// take writes a field's number from its node.
func (w *writer) take(f *types.Field, l Lane, taking Taking, to Register) {
	if l.Width > 0 {
		w.useOrder(l.Stored)
	}
	l.Field, l.Taking, l.To = f, taking, to
	l.Meta = Meta(f, l.Type)
	l.Usual = neverUsual
	switch {
	case f.Role != types.Visible:
		l.Taking, l.Add = Nothing, l.Low^l.Flip
	case l.Form == Plain, l.Form == Scaled && to == Spare && l.isNearZero():
		l.Match, l.Usual = math.MaxUint64, l.Meta
	}
	w.putLane(l)
}

// takeNode goes into the node of a field, and returns it. That of a plain struct is checked for its shape at once.
func (w *writer) takeNode(f *types.Field, v plan.Value) Operand {
	l := Lane{Field: f, Taking: Opening, Form: Group, To: w.register()}
	l.Match = math.MaxUint64 &^ (1<<FieldShift - 1)
	l.Usual = Meta(f, types.InvalidType)
	call, ok := v.(*plan.Call)
	if ok && call.Callee.Kind == types.Struct && call.Callee.Inline < 0 {
		l.Meta = Meta(f, call.Callee)
		l.Match = math.MaxUint64 &^ (1<<ShapeShift - 1)
		l.Usual = l.Meta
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
		w.putLane(Lane{Field: f, Taking: Ignored, Usual: neverUsual})
	}
}

// fixed writes constant bits, in the order of t.
func (w *writer) fixed(t *types.Type, raw uint64, width int) {
	w.useOrder(t)
	w.putLane(Lane{Taking: Nothing, Width: uint32(width), Add: raw, Usual: neverUsual})
}

func (w *writer) zeros(t *types.Type, bits int) {
	for ; bits > 0; bits -= 32 {
		w.fixed(t, 0, min(bits, 32))
	}
}

// exactSteps bounds the integers of a scaled number that float arithmetic is sure to find.
const exactSteps = 1 << 40

// isNearZero reports whether a Scaled lane's integers and its offset are all within exactSteps.
func (l *Lane) isNearZero() bool {
	small := plan.RangeOf(l.Stored).Within(types.Signed(-exactSteps), types.Signed(exactSteps))
	return small && math.Abs(l.Type.Offset/l.Type.Step) < exactSteps
}

// NearStep returns the integer of a Scaled lane for a number that is close to a step, which needs no division.
// For any other number it returns one that the lane does not hold. It rounds by adding a number so large that the
// sum's last bit is a unit.
func (l *Lane) NearStep(bits uint64) uint64 {
	const rounder = 3 << 51
	steps := (math.Float64frombits(bits) - l.Origin) * l.Inverse
	sum := steps + rounder
	miss := sum - rounder - steps
	if miss*miss < 1.0/16 {
		return math.Float64bits(sum) - math.Float64bits(rounder)
	}
	return 1 << 62
}

// RawOf undoes [Lane.Value], and reports whether the lane holds the number without clamping.
func (l *Lane) RawOf(bits uint64) (raw uint64, valid bool) {
	t := l.Type
	switch t.Kind {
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

package bytecode

import (
	"math"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Run is numbers and nodes that follow each other at fixed distances.
type Run struct {
	Bits  int
	Order bitio.Order
	First Register // takes the index of its first node

	Nodes []Lane // one node each
	Held  []Lane // the integers that are checked or go to a register

	hasBits bool // some lane has, so that Order is set
}

// Form is how a lane's bits become those of a node.
type Form uint8

// The forms.
const (
	Plain     Form = iota
	Scaled         // (integer*Step + Base) / Unit, which is exact
	Quantized      // by the type's quantizer
	Other          // an enum with gaps, a number scaled from a large integer, or any of these with its bytes swapped
	Swapped        // plain, once its bytes are swapped
	Group          // no number, but a node that holds others
)

// Lane is one number. With biased = raw ^ Flip, it is valid if biased - Low <= Span, and its integer is biased + Add.
type Lane struct {
	Word, Shift   uint8 // where it lies among the words of its layout
	Form          Form
	To            Register
	Varint        bool
	Offset, Width uint32
	Mask, Flip    uint64
	Add           uint64
	Meta          uint64
	Covers        int // the lanes inside a Group
	Low, Span     uint64

	Step, Base, Unit float64
	Type             *types.Type
	Stored           *types.Type // what the wire holds

	at int // the bit of its layout at which its number lies

	// For a writer. A node whose meta has Usual under Match needs no more than Add and, if the lane is Scaled, NearStep.
	Taking          Taking
	Match, Usual    uint64
	Origin, Inverse float64
	Field           *types.Field
}

func laneOf(n *plan.Number) Lane {
	t := n.Type()
	l := Lane{Type: t, Stored: n.Stored, Width: uint32(n.Width), Mask: 1<<n.Width - 1, Span: n.Span()}
	l.Varint = n.Coding == wire.LEB128
	if !l.Varint {
		l.Add = n.Min.Uint64()
	}
	if !l.Varint && n.Signed && n.Width > 0 {
		l.Flip = 1 << (n.Width - 1)
	}
	switch {
	case n.Swapped && t == n.Stored:
		l.Form = Swapped
	case n.Swapped:
		l.Form = Other
	case t.Kind == types.Quantized:
		l.Form = Quantized
	case t.Kind == types.Scaled:
		l.scale(t, plan.Range{Min: n.Min, Max: n.Max})
	case t.Kind == types.Enum && !t.Open:
		l.limitTo(t.Members)
	}
	return l
}

func (l *Lane) scale(t *types.Type, integers plan.Range) {
	l.Form = Scaled
	l.Step = t.Step
	l.Base = t.Offset
	l.Unit = 1
	l.Origin, l.Inverse = t.Offset, 1/t.Step
	exact := integers.Inside(plan.Int64)
	d := t.Decimal
	if d.Unit != 0 {
		l.Step, l.Base, l.Unit = d.Step, d.Offset, d.Unit
		exact = max(-integers.Min.Float64(), integers.Max.Float64())*math.Abs(d.Step)+math.Abs(d.Offset) < 1<<52
	}
	if !exact {
		l.Form = Other
	}
}

func (l *Lane) limitTo(members []types.Member) {
	first, last := members[0].Value.Uint64(), members[len(members)-1].Value.Uint64()
	if last-first != uint64(len(members)-1) {
		l.Form = Other
		return
	}
	l.Low, l.Span = first-l.Add, last-first
}

// constantLane returns the lane of a constant field, which can have only that value, if it has such a lane.
func constantLane(field *plan.Field) (Lane, bool) {
	f := field.Field
	n, ok := field.Value.(*plan.Number)
	if !ok || !f.Constant() || f.Clamp || !isInteger(f.Type) {
		return Lane{}, false
	}
	return laneOf(n).only(n, f.Value.Int)
}

// only returns a plain lane for which just one of its values is valid.
func (l Lane) only(n *plan.Number, value types.Int) (Lane, bool) {
	biased := value.Uint64() - l.Add
	ok := l.Form == Plain && fitsRun(l) && value.Within(n.Min, n.Max) && biased-l.Low <= l.Span
	l.Low, l.Span = biased, 0
	return l, ok
}

func fitsWord(l Lane) bool { return !l.Varint && l.Width <= plan.WindowBits }

// checked reports whether some bits are no valid number.
func (l *Lane) checked() bool { return l.Span != l.Mask || l.Form == Other }

// Raw returns a lane's bits in its run's word.
func (l *Lane) Raw(word uint64) uint64 { return word >> (l.Shift & 63) & l.Mask }

// ScaledBits returns the node bits for the integer of a Scaled lane.
func (l *Lane) ScaledBits(integer uint64) uint64 {
	// The conversion keeps a compiler from fusing the product with the sum.
	return math.Float64bits((float64(float64(int64(integer))*l.Step) + l.Base) / l.Unit)
}

// Value returns the node bits for a lane's raw bits, and whether those are valid.
func (l *Lane) Value(raw uint64) (bits uint64, valid bool) {
	if l.Stored.Swapped {
		raw = bitio.SwapBytes(raw, int(l.Width))
	}
	biased := raw ^ l.Flip
	bits, valid = biased+l.Add, biased-l.Low <= l.Span
	t := l.Type
	switch {
	case l.Form == Plain || l.Form == Swapped:
		return bits, valid
	case l.Form == Scaled:
		return l.ScaledBits(bits), valid
	case t.Kind == types.Quantized:
		return uint64(math.Float32bits(t.Quantizer.Value(uint32(raw)))), valid
	case t.Kind == types.Scaled:
		return math.Float64bits(wire.Scale(t, l.integer(bits))), valid
	}
	return bits, valid && l.isMember(bits)
}

func (l *Lane) integer(bits uint64) types.Int { return IntOf(bits, plan.RangeOf(l.Stored)) }

// isMember reports whether a closed enum has a member for some bits. It is true of any other type.
func (l *Lane) isMember(bits uint64) bool {
	return l.Type.Kind != types.Enum || l.Type.Open || l.Type.Member(l.integer(bits)) >= 0
}

// IntOf returns the integer of a range that a register holds.
func IntOf(bits uint64, r plan.Range) types.Int {
	if r.Natural() {
		return types.Unsigned(bits)
	}
	return types.Signed(int64(bits))
}

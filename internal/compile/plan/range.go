package plan

import (
	"math"
	"math/bits"

	"github.com/pktool/pktool/schema/types"
)

// Range is the least and the greatest value of an integer, or of a bool as 0 and 1.
type Range struct{ Min, Max types.Int }

// Some ranges.
var (
	AnyInt = Range{types.MinInt, types.MaxInt}
	Int64  = Range{types.MinInt, types.Signed(math.MaxInt64)}
	Truths = Range{Max: types.Truth(true)}
	counts = Range{Max: types.Signed(math.MaxInt32)} // of anything in a message
)

// RangeOf returns the range of a shape that is an integer or a bool.
func RangeOf(shape *types.Type) Range {
	if shape.Kind == types.Bool {
		return Truths
	}
	return Range{shape.Min, shape.Max}
}

// Within reports whether every value lies from low to high.
func (r Range) Within(low, high types.Int) bool {
	return r.Min.Within(low, high) && r.Max.Within(low, high)
}

// Inside reports whether outer has every value.
func (r Range) Inside(outer Range) bool { return r.Within(outer.Min, outer.Max) }

// Natural reports whether no value is negative.
func (r Range) Natural() bool { return !r.Min.Negative() }

// Union returns the smallest range that has both.
func (r Range) Union(other Range) Range {
	return Range{r.Min.Clamp(types.MinInt, other.Min), r.Max.Clamp(other.Max, types.MaxInt)}
}

// Bounds returns the range of an arithmetic operation, and whether no operands in the ranges make it overflow.
// A unary operation ignores y.
func Bounds(op types.Op, x, y Range) (result Range, exact bool) {
	switch op {
	case types.Divide, types.Remainder:
		return divisionBounds(op, x, y)
	case types.BitAnd, types.BitOr, types.BitXor, types.BitClear:
		return bitwiseBounds(op, x, y)
	}
	// The others are monotonic in each operand, so their extremes are at the corners.
	result = Range{types.MaxInt, types.MinInt}
	for _, a := range []types.Int{x.Min, x.Max} {
		for _, b := range []types.Int{y.Min, y.Max} {
			corner, err := op.OnInts(a, b)
			if err != nil {
				return overflowBounds(op, x, y), false
			}
			result = result.Union(Range{corner, corner})
		}
	}
	return result, true
}

// overflowBounds returns the range of those results that do not overflow.
func overflowBounds(op types.Op, x, y Range) Range {
	grows := op == types.Add || op == types.Multiply || op == types.ShiftLeft || op == types.ShiftRight
	if grows && x.Natural() && y.Natural() {
		return Range{Max: types.MaxInt}
	}
	return AnyInt
}

func divisionBounds(op types.Op, x, y Range) (Range, bool) {
	if op == types.Divide && !y.Natural() {
		most, err := types.Add.OnInts(covering(x), types.Signed(1))
		least, negationErr := types.Negate.OnInts(most, types.Int{})
		if err != nil || negationErr != nil {
			return AnyInt, false
		}
		return Range{least, most}, true
	}
	result := x.Union(Range{})
	if op == types.Remainder && x.Natural() && y.Natural() {
		result.Max = result.Max.Clamp(types.Int{}, y.Max)
	}
	return result, true
}

func bitwiseBounds(op types.Op, x, y Range) (Range, bool) {
	most := covering(x.Union(y))
	natural := x.Natural() && y.Natural()
	switch {
	case op == types.BitAnd && natural:
		return Range{Max: x.Max.Clamp(types.Int{}, y.Max)}, true
	case op == types.BitAnd && y.Natural():
		return Range{Max: y.Max}, true
	case (op == types.BitAnd || op == types.BitClear) && x.Natural():
		return Range{Max: x.Max}, true
	case natural:
		return Range{Max: most}, true
	}
	least, err := types.Complement.OnInts(most, types.Int{})
	if err != nil {
		return AnyInt, false
	}
	return Range{least, most}, true
}

// covering returns the smallest 2^k-1 for which every value lies from -2^k to 2^k-1.
func covering(r Range) types.Int {
	var all uint64
	for _, n := range []types.Int{r.Min, r.Max} {
		if n.Negative() {
			all |= ^n.Uint64()
		} else {
			all |= n.Uint64()
		}
	}
	_, most := types.WidthRange(bits.Len64(all), false)
	return most
}

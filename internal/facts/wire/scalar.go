package wire

import (
	"math"

	"github.com/pktool/pktool/schema/replicate"
	"github.com/pktool/pktool/schema/types"
)

// Coding is how a scalar's raw integer lies on the wire.
type Coding uint8

// The codings.
const (
	Fixed  Coding = iota // Width bits
	LEB128               // seven bits a byte, zigzagged if it is signed
)

// Scalar describes a type that is one number, and that needs no expression to be read.
type Scalar struct {
	Coding          Coding
	Width           int  // of the raw integer, in bits
	Signed, Swapped bool // two's complement; the bytes against the file's order
	// Min and Max bound the raw integer. Unless it is signed, the wire holds it less Min.
	Min, Max types.Int
	// Stored is the type that is on the wire: the integer of an enum or a scaled number, and else the type itself.
	Stored *types.Type
}

// ScalarOf describes t, and reports whether it is such a number.
func ScalarOf(t *types.Type) (Scalar, bool) {
	s := Scalar{Width: t.Width, Signed: t.Signed, Swapped: t.Swapped, Min: t.Min, Max: t.Max, Stored: t}
	//exhaustive:enforce
	switch t.Kind {
	case types.Bool:
		s.Width, s.Max = 1, types.Truth(true)
	case types.Integer:
	case types.Varint:
		s.Coding, s.Width = LEB128, 64
	case types.Float:
		s.Min, s.Max = types.WidthRange(t.Width, false)
	case types.Quantized:
		s.Max = types.Unsigned(uint64(t.Quantizer.Steps))
	case types.Enum, types.Scaled:
		if t.Elem == nil || t.Elem.Kind != types.Integer && t.Elem.Kind != types.Varint {
			return Scalar{}, false
		}
		return ScalarOf(t.Elem)
	case types.Invalid, types.Sizable, types.Bounded, types.Quat, types.Bytes, types.Bitstring, types.String, types.CString,
		types.Pad, types.List, types.Struct, types.Union, types.Optional, types.Sized, types.Terminated, types.Compressed,
		types.Call, types.Native, types.Delta, types.Entity, types.Variant, types.Variants, types.Null, types.Opaque, types.JSON,
		types.Peek, types.Coded, types.Via, types.Padded:
		return Scalar{}, false
	}
	return s, true
}

// Span returns the number of raw integers, less one.
func (s Scalar) Span() uint64 { return s.Max.Uint64() - s.Min.Uint64() }

// Full reports whether every pattern of the scalar's bits is a raw integer in its range.
func (s Scalar) Full() bool { return s.Span() == 1<<s.Width-1 }

// Scale returns the number that the raw integer of a scaled type stands for.
func Scale(t *types.Type, raw types.Int) float64 {
	if t.Decimal.Unit != 0 {
		if raw.Negative() {
			return t.Decimal.Signed(raw.Int64())
		}
		return t.Decimal.Unsigned(raw.Uint64())
	}
	// The outer conversion keeps a compiler from fusing the product with the sum.
	return float64(raw.Float64()*t.Step) + t.Offset
}

// Unscale returns the raw integer that is nearest to a number, and whether that fits in 64 bits.
func Unscale(t *types.Type, v float64) (types.Int, bool) {
	steps := math.Round((v - t.Offset) / t.Step)
	if math.Abs(steps)+math.Abs(t.Offset/t.Step) > 1<<48 { // dividing can miss a step, so the search of generated code decides
		low, high := t.Elem.Shape.Min, t.Elem.Shape.Max
		if low.Negative() {
			if raw, ok := scaleOf(t, low.Int64(), high.Int64()).Nearest(v); ok {
				return types.Signed(raw), true
			}
		} else if raw, ok := scaleOf(t, low.Uint64(), high.Uint64()).Nearest(v); ok {
			return types.Unsigned(raw), true
		}
	}
	return types.IntFromFloat(steps)
}

func scaleOf[T int64 | uint64](t *types.Type, low, high T) *replicate.Scale[T] {
	return &replicate.Scale[T]{Step: t.Step, Offset: t.Offset, Decimal: t.Decimal, Min: low, Max: high}
}

// ForbidsZeroBits reports whether t is an enum that has no member whose bits are all zero.
func ForbidsZeroBits(t *types.Type) bool {
	number, ok := ScalarOf(t)
	if !ok || t.Kind != types.Enum || t.Open {
		return false
	}
	if number.Signed {
		return t.Member(types.Int{}) < 0
	}
	return t.Member(number.Min) < 0
}

// IsWrittenInteger reports whether t is a struct that always stands for an integer, from which @write computes its bits.
func IsWrittenInteger(t *types.Type) bool {
	return t.Kind == types.Struct && t.Inline >= 0 && t.Writes &&
		!t.Nullable && t.Shape != nil && t.Shape.Class() == types.IntClass
}

package bitio

import (
	"math"
	"math/bits"
)

// RangeWidth returns the fewest bits that hold the numbers 0 to span.
func RangeWidth(span uint64) int { return bits.Len64(span) }

// SignExtend reads the low width bits of raw as a two's-complement number.
func SignExtend(raw uint64, width int) int64 {
	unused := uint(64 - width)
	return int64(raw<<unused) >> unused
}

// SwapBytes reverses the bytes of a number whose width is a multiple of 8 bits.
func SwapBytes(raw uint64, width int) uint64 { return bits.ReverseBytes64(raw) >> uint(64-width) }

// Zigzag maps 0, -1, 1, -2 to 0, 1, 2, 3.
func Zigzag(v int64) uint64 { return uint64(v<<1) ^ uint64(v>>63) }

// Unzigzag undoes [Zigzag].
func Unzigzag(raw uint64) int64 { return int64(raw>>1) ^ -int64(raw&1) }

// Quantizer maps a range of floats to the codes 0 to Steps, as the schema type
// float(min, max, resolution) does. Every operation rounds to float32; the
// conversions around products keep a compiler from fusing them with a sum.
type Quantizer struct {
	Min, Span float32
	Steps     uint32
}

// NewQuantizer returns the quantizer of lo..hi whose steps are no wider than resolution.
func NewQuantizer(lo, hi, resolution float32) Quantizer {
	const maxSteps = 4294967040 // the largest float32 below 2^32
	span := hi - lo
	steps := min(max(span/resolution, 1), maxSteps)
	return Quantizer{Min: lo, Span: span, Steps: uint32(math.Ceil(float64(steps)))}
}

// Width returns the number of bits in a code.
func (q Quantizer) Width() int { return bits.Len32(q.Steps) }

// Code returns the nearest code to v, which is clamped to the range. NaN gives 0.
func (q Quantizer) Code(v float32) uint32 {
	share := (v - q.Min) / q.Span
	if !(share > 0) {
		return 0
	}
	rounded := float32(min(share, 1)*float32(q.Steps)) + 0.5
	return uint32(min(uint64(rounded), uint64(q.Steps)))
}

// Value returns the number that a code stands for.
func (q Quantizer) Value(code uint32) float32 {
	return float32(float32(code)/float32(q.Steps)*q.Span) + q.Min
}

// HalfToFloat returns the exact value of an IEEE 754 half. A NaN keeps its payload.
func HalfToFloat(half uint16) float32 {
	sign := uint32(half>>15) << 31
	exponent := uint32(half >> 10 & 0x1f)
	fraction := uint32(half & 0x3ff)
	switch exponent {
	case 0:
		return math.Float32frombits(sign | math.Float32bits(float32(fraction)/(1<<24)))
	case 0x1f:
		return math.Float32frombits(sign | 0xff<<23 | fraction<<13)
	}
	return math.Float32frombits(sign | (exponent+112)<<23 | fraction<<13)
}

// FloatToHalf returns the nearest IEEE 754 half to v, with ties to even. Magnitudes from 65520 become infinite.
func FloatToHalf(v float64) uint16 {
	const infinity, quiet = 0x7c00, 0x200
	sign, size := uint16(math.Float64bits(v)>>63)<<15, math.Abs(v)
	switch {
	case math.IsNaN(v):
		return sign | infinity | quiet | uint16(math.Float64bits(v)>>42&0x3ff)
	case size >= 65520:
		return sign | infinity
	}
	exponent := max(math.Ilogb(size), -14)
	// The leading bit of the rounded fraction carries into the exponent.
	return sign | (uint16(exponent+14)<<10 + uint16(math.RoundToEven(math.Ldexp(size, 10-exponent))))
}

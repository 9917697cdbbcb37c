package jsontext

import "math/bits"

// FloatFormat is the layout of an IEEE 754 number.
type FloatFormat struct {
	signBit, mantissaBits uint8
	mostPoint             uint8  // the most binary places that PutFloat takes
	wholeExponent         uint16 // the biased exponent at which the mantissa's last bit is worth 1
}

// FormatOfWidth returns the format of 16, 32 or 64 bits.
func FormatOfWidth(width int) FloatFormat {
	switch width {
	case 16:
		return FloatFormat{signBit: 15, mantissaBits: 10, wholeExponent: 15 + 10, mostPoint: 24} // no subnormal
	case 32:
		// Nothing below 1e-6, which is written with an exponent.
		return FloatFormat{signBit: 31, mantissaBits: 23, wholeExponent: 127 + 23, mostPoint: 42}
	}
	return FloatFormat{signBit: 63, mantissaBits: 52, wholeExponent: 1023 + 52, mostPoint: 63} // half a step fits in a word
}

// placesFor returns the first decimal place whose unit is below that of a binary place. 1233/4096 is log10(2).
func placesFor(point uint64) uint64 { return point*1233>>12 + 1 }

// PutFloat writes the shortest decimal that reads back to a float's bits, and of those the nearest.
// It takes zero, and the floats whose mantissa has a fraction that fits in a word. For others it returns 0.
//
// The step from one float to the next is between one and ten units of some decimal place. So of the
// decimals that are one place shorter, at most one reads back to the float; failing that, the nearest at that place does.
func PutFloat(room *Room, at int, float uint64, f FloatFormat) int {
	signed := float << ((63 - f.signBit) & 63)
	at = PutSign(room, at, signed)
	if signed<<1 == 0 {
		return PutSmall(room, at, 0)
	}
	one := uint64(1) << (f.mantissaBits & 63)
	mantissa := float&(one-1) | one
	exponent := float &^ (1 << (f.signBit & 63)) >> (f.mantissaBits & 63)
	point := uint64(f.wholeExponent) - exponent // the binary places of the mantissa
	if point-1 >= uint64(f.mostPoint) {
		return 0
	}
	places := placesFor(point)
	if mantissa == one && point >= places+uint64(f.mantissaBits) {
		return 0 // a power of two that must be rounded, and whose step down is only half as long
	}

	// Fractions count in units of 2^-64, so the high word of a product is its digits.
	step, fraction := uint64(1)<<(-point&63), mantissa<<(-point&63)
	shorter := powersOfTen[places-1]
	digits, rest := bits.Mul64(fraction, 10*shorter)
	_, roundUp := bits.Add64(rest, 1<<63-1, digits&1) // a tie goes to the even digit
	digits += roundUp
	short, belowTop := bits.Mul64(fraction+step/2, shorter)
	if belowTop < step*shorter {
		digits = 10 * short
	}
	whole := mantissa >> (point & 63)
	if whole < Small {
		at = PutSmall(room, at, whole)
	} else {
		at = PutUint(room, at, whole)
	}
	return PutFraction(room, at, digits, int(places))
}

// SingleScale does the work of [PutFloat] for the f32s of one exponent in a few steps that can be inlined.
type SingleScale struct {
	step    uint64 // from one float to the next, in units of 2^-32
	shorter uint64 // 10 to the power of one place fewer than the most that it needs
	toEight uint64 // brings those places to eight
	most    uint64 // the largest magnitude, as bits, that it takes
}

// singleScales has the exponents from 1/8 to 8,192, whose floats need at most eight places and have a small whole part.
// The zero SingleScale takes only zero.
var singleScales = func() (table [256]SingleScale) {
	for exponent := 127 - 3; exponent < 127+13; exponent++ {
		point := uint64(127 + 23 - exponent)
		places := placesFor(point)
		table[exponent] = SingleScale{1 << (32 - point), powersOfTen[places-1], powersOfTen[8-places], 1<<31 - 1}
	}
	return table
}()

// ScaleOfSingle returns the scale for the bits of an f32, and whether it takes them.
func ScaleOfSingle(float uint64) (*SingleScale, bool) {
	s := &singleScales[uint8(float>>23)]
	return s, float&(1<<31-1) <= s.most
}

// Split returns the whole part of a float's magnitude, and its fraction in units of 2^-32.
func (s *SingleScale) Split(float uint64) (whole, fraction uint64) {
	fixed := (float&(1<<23-1) | 1<<23) * s.step
	return fixed >> 32, uint64(uint32(fixed))
}

// Shortest returns the shortest decimal for a fraction, in units of 10^-8.
func (s *SingleScale) Shortest(fraction uint64) uint64 {
	long := fraction * s.shorter * 10
	digits := (long + 1<<31 - 1 + long>>32&1) >> 32
	short := (fraction + s.step/2) * s.shorter
	if uint64(uint32(short)) < s.step*s.shorter {
		digits = short >> 32 * 10
	}
	return digits * s.toEight
}

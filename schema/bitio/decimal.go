package bitio

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// Decimal is the step and the offset of scaled<T>(step, offset) where one is a decimal that no float holds, such as 0.01.
// They are whole numbers of 1/Unit, so that step 115 of 0.01 is 1.15 and not 1.1500000000000001.
type Decimal struct{ Step, Offset, Unit float64 }

// exactLimit is where floats stop holding every integer.
const exactLimit = 1 << 53

// NewDecimal returns the exact form of a step and an offset. It is the zero Decimal if float arithmetic
// serves as well: if both are binary fractions, or one is no decimal of up to 14 digits and 22 places.
func NewDecimal(step, offset float64) Decimal {
	stepPlaces, shortStep := decimalPlaces(step)
	offsetPlaces, shortOffset := decimalPlaces(offset)
	places := max(stepPlaces, offsetPlaces)
	if !shortStep || !shortOffset || places > 22 || isBinaryFraction(step) && isBinaryFraction(offset) {
		return Decimal{}
	}
	d := Decimal{Step: shifted(step, places), Offset: shifted(offset, places), Unit: math.Pow10(places)}
	if math.Abs(d.Step) >= exactLimit || math.Abs(d.Offset) >= exactLimit {
		return Decimal{}
	}
	return d
}

// decimalPlaces returns the digits after the point in v's shortest form, and whether that has at most 14 digits in all.
func decimalPlaces(v float64) (places int, short bool) {
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(math.Abs(v), 'f', -1, 64), ".")
	return len(fraction), len(strings.Trim(whole+fraction, "0")) <= 14
}

// isBinaryFraction reports whether v ends within 32 significant bits, as 1/256 does and 0.1 does not.
func isBinaryFraction(v float64) bool { return bits.TrailingZeros64(math.Float64bits(v)) >= 53-32 }

// shifted moves the point of v's shortest form some places to the right.
func shifted(v float64, places int) float64 {
	moved, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'f', -1, 64)+"e"+strconv.Itoa(places), 64)
	return moved
}

// Signed returns the float that is nearest to raw steps and the offset.
func (d Decimal) Signed(raw int64) float64 {
	if v, exact := d.small(float64(raw)); exact {
		return v
	}
	return d.large(big.NewInt(raw))
}

// Unsigned is [Decimal.Signed] for an unsigned number of steps.
func (d Decimal) Unsigned(raw uint64) float64 {
	if v, exact := d.small(float64(raw)); exact {
		return v
	}
	return d.large(new(big.Int).SetUint64(raw))
}

// small is exact while the product and the sum are integers that a float holds, since the division then rounds once.
func (d Decimal) small(raw float64) (v float64, exact bool) {
	steps := raw * d.Step
	return (steps + d.Offset) / d.Unit, math.Abs(steps)+math.Abs(d.Offset) < exactLimit
}

func (d Decimal) large(raw *big.Int) float64 {
	raw.Mul(raw, big.NewInt(int64(d.Step)))
	raw.Add(raw, big.NewInt(int64(d.Offset)))
	sum := new(big.Rat).SetInt(raw)
	v, _ := sum.Quo(sum, new(big.Rat).SetFloat64(d.Unit)).Float64()
	return v
}

//nolint:unused // generated code does
package support

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"strconv"

	"github.com/pktool/pktool/schema/replicate"
)

// wideInt is an integer of 128 bits, for arithmetic whose result may be negative or may need all of a uint64.
type wideInt struct {
	high int64
	low  uint64
}

// tooWide stands for a result that is outside even a wideInt, or that is an error.
var tooWide = wideInt{high: 1}

func wideOf[T replicate.Integer](n T) wideInt {
	if n < 0 {
		return wideInt{-1, uint64(n)}
	}
	return wideInt{0, uint64(n)}
}

// wideOfFloat returns the whole part of a float.
func wideOfFloat(v float64) wideInt {
	switch {
	case v >= 0 && v < 1<<64:
		return wideOf(uint64(v))
	case v < 0 && v >= -1<<63:
		return wideOf(int64(v))
	}
	return tooWide
}

// wideOfText returns the number that decimal text spells.
func wideOfText(text string) wideInt {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return wideOf(n)
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return wideOf(n)
	}
	return tooWide
}

// overflows reports whether n is in neither an int64 nor a uint64.
func (n wideInt) overflows() bool { return n.high != 0 && (n.high != -1 || n.low <= math.MaxInt64) }

func (n wideInt) compareTo(m wideInt) int {
	return cmp.Or(cmp.Compare(n.high, m.high), cmp.Compare(n.low, m.low))
}

func (n wideInt) plus(m wideInt) wideInt {
	low, carry := bits.Add64(n.low, m.low, 0)
	return wideInt{n.high + m.high + int64(carry), low}
}

func (n wideInt) minus(m wideInt) wideInt {
	low, borrowed := bits.Sub64(n.low, m.low, 0)
	return wideInt{n.high - m.high - int64(borrowed), low}
}

func (n wideInt) negated() wideInt { return wideInt{}.minus(n) }

func (n wideInt) magnitude() uint64 {
	if n.high < 0 {
		return -n.low
	}
	return n.low
}

func wideWithSign(negative bool, size uint64) wideInt {
	if negative {
		return wideOf(size).negated()
	}
	return wideOf(size)
}

func (n wideInt) times(m wideInt) wideInt {
	high, low := bits.Mul64(n.magnitude(), m.magnitude())
	if high != 0 {
		return tooWide
	}
	return wideWithSign(n.high != m.high, low)
}

func (n wideInt) dividedBy(m wideInt) wideInt {
	return wideWithSign(n.high != m.high, quotientOf(n.magnitude(), m.magnitude()))
}

func (n wideInt) modulo(m wideInt) wideInt {
	return wideWithSign(n.high < 0, remainderOf(n.magnitude(), m.magnitude()))
}

func (n wideInt) shiftedLeft(count uint64) wideInt {
	if count >= 64 && n.low != 0 {
		return tooWide
	}
	return n.times(wideOf(uint64(1) << count))
}

func (n wideInt) shiftedRight(count uint64) wideInt {
	if n.high < 0 {
		return wideOf(int64(n.low) >> count)
	}
	return wideOf(n.low >> count)
}

func (n wideInt) complemented() wideInt { return wideInt{^n.high, ^n.low} }

func (n wideInt) bitAnd(m wideInt) wideInt { return wideInt{n.high & m.high, n.low & m.low} }

func (n wideInt) bitOr(m wideInt) wideInt { return wideInt{n.high | m.high, n.low | m.low} }

func (n wideInt) bitXor(m wideInt) wideInt { return wideInt{n.high ^ m.high, n.low ^ m.low} }

func (n wideInt) bitClear(m wideInt) wideInt { return n.bitAnd(m.complemented()) }

func (n wideInt) atMost(m wideInt) wideInt { return replicate.If(n.compareTo(m) < 0, n, m) }

func (n wideInt) atLeast(m wideInt) wideInt { return replicate.If(n.compareTo(m) > 0, n, m) }

func (n wideInt) asFloat() float64 {
	if n.high < 0 {
		return float64(int64(n.low))
	}
	return float64(n.low)
}

func (n wideInt) inDecimal() string {
	if n.high < 0 {
		return strconv.FormatInt(int64(n.low), 10)
	}
	return strconv.FormatUint(n.low, 10)
}

// shownInt prints a wideInt as the integer that it is.
type shownInt wideInt

func (n shownInt) Format(to fmt.State, verb rune) {
	if n.high < 0 {
		fmt.Fprintf(to, fmt.FormatString(to, verb), int64(n.low))
	} else {
		fmt.Fprintf(to, fmt.FormatString(to, verb), n.low)
	}
}

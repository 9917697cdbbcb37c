package types

import (
	"cmp"
	"math"
	"math/bits"
	"strconv"
)

// Int is an integer from -2^63 to 2^64-1, so that it holds the value of any field.
// The zero Int is 0, and == compares values.
type Int struct {
	hi int64 // 0, or -1 for a negative number: the upper half in two's complement
	lo uint64
}

// The bounds of Int.
var (
	MinInt = Signed(math.MinInt64)
	MaxInt = Unsigned(math.MaxUint64)
)

// Signed returns v as an Int.
func Signed(v int64) Int { return Int{v >> 63, uint64(v)} }

// Unsigned returns v as an Int.
func Unsigned(v uint64) Int { return Int{0, v} }

// Truth returns 1 for true and 0 for false.
func Truth(v bool) Int {
	if v {
		return Int{0, 1}
	}
	return Int{}
}

// IntFromFloat returns the whole part of v, and whether that is within the bounds. If not, it returns the nearer bound.
func IntFromFloat(v float64) (Int, bool) {
	switch {
	case v >= 1<<64:
		return MaxInt, false
	case v >= 0:
		return Unsigned(uint64(v)), true
	case v >= -(1 << 63):
		return Signed(int64(v)), true
	}
	return MinInt, false
}

// Negative reports whether n is below zero.
func (n Int) Negative() bool { return n.hi < 0 }

// Uint64 returns the low 64 bits of n in two's complement.
func (n Int) Uint64() uint64 { return n.lo }

// Int64 returns the low 64 bits of n as a signed number.
func (n Int) Int64() int64 { return int64(n.lo) }

// Float64 returns the nearest float to n.
func (n Int) Float64() float64 {
	if n.Negative() {
		return float64(int64(n.lo))
	}
	return float64(n.lo)
}

// Compare returns -1, 0 or 1 as n is less than, equal to or greater than m.
func (n Int) Compare(m Int) int {
	if n.hi != m.hi {
		return cmp.Compare(n.hi, m.hi)
	}
	return cmp.Compare(n.lo, m.lo)
}

func (n Int) less(m Int) bool { return n.hi < m.hi || n.hi == m.hi && n.lo < m.lo }

// Within reports whether lo <= n <= hi.
func (n Int) Within(lo, hi Int) bool { return !n.less(lo) && !hi.less(n) }

// Clamp returns the nearest number to n in lo..hi.
func (n Int) Clamp(lo, hi Int) Int {
	switch {
	case n.less(lo):
		return lo
	case hi.less(n):
		return hi
	}
	return n
}

func (n Int) String() string {
	if n.Negative() {
		return strconv.FormatInt(int64(n.lo), 10)
	}
	return strconv.FormatUint(n.lo, 10)
}

func (n Int) magnitude() uint64 {
	if n.Negative() {
		return -n.lo
	}
	return n.lo
}

func withSign(negative bool, magnitude uint64) Int {
	if negative && magnitude != 0 {
		return Int{-1, -magnitude}
	}
	return Int{0, magnitude}
}

// OnInts applies an arithmetic operation as Go does, except that a result outside
// the bounds of [Int] is an error. A unary operation ignores b.
func (op Op) OnInts(a, b Int) (Int, error) {
	var result Int
	var carry uint64
	switch op {
	case Add:
		result.lo, carry = bits.Add64(a.lo, b.lo, 0)
		result.hi = a.hi + b.hi + int64(carry)
	case Subtract:
		result.lo, carry = bits.Sub64(a.lo, b.lo, 0)
		result.hi = a.hi - b.hi - int64(carry)
	case Negate:
		return Subtract.OnInts(Int{}, a)
	case Multiply:
		carry, result.lo = bits.Mul64(a.magnitude(), b.magnitude())
		if carry != 0 {
			return Int{}, errOverflow
		}
		result = withSign(a.hi != b.hi, result.lo)
	case Divide, Remainder:
		if b.lo == 0 {
			return Int{}, errDivision
		}
		result = withSign(a.hi != b.hi, a.magnitude()/b.magnitude())
		if op == Remainder {
			result = withSign(a.Negative(), a.magnitude()%b.magnitude())
		}
	case ShiftLeft, ShiftRight:
		return shift(op, a, b)
	case Complement:
		result = Int{^a.hi, ^a.lo}
	case BitAnd:
		result = Int{a.hi & b.hi, a.lo & b.lo}
	case BitOr:
		result = Int{a.hi | b.hi, a.lo | b.lo}
	case BitXor:
		result = Int{a.hi ^ b.hi, a.lo ^ b.lo}
	case BitClear:
		result = Int{a.hi &^ b.hi, a.lo &^ b.lo}
	case Minimum:
		result = a.Clamp(MinInt, b)
	case Maximum:
		result = a.Clamp(b, MaxInt)
	}
	if !result.Within(MinInt, MaxInt) {
		return Int{}, errOverflow
	}
	return result, nil
}

func shift(op Op, a, count Int) (Int, error) {
	switch {
	case count.Negative():
		return Int{}, errShift
	case op == ShiftRight && a.Negative():
		return Signed(int64(a.lo) >> count.lo), nil
	case op == ShiftRight || a.lo == 0:
		return Unsigned(a.lo >> count.lo), nil
	case count.lo >= 64:
		return Int{}, errOverflow
	}
	return Multiply.OnInts(a, Unsigned(1<<count.lo))
}

// WidthRange returns the least and the greatest number that 0 to 64 bits hold.
func WidthRange(width int, signed bool) (lo, hi Int) {
	switch {
	case !signed:
		return Int{}, Unsigned(1<<uint(width) - 1)
	case width == 0:
		return Int{}, Int{}
	}
	return Signed(-1 << uint(width-1)), Unsigned(1<<uint(width-1) - 1)
}

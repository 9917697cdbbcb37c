//nolint:unused // generated code does
package support

import (
	"math"
	"strconv"

	"github.com/pktool/pktool/schema/replicate"
)

// quotientOf is a / b, or 0 if b is.
func quotientOf[T int64 | uint64](a, b T) T {
	if b == 0 {
		return 0
	}
	return a / b
}

// remainderOf is a % b, or 0 if b is.
func remainderOf[T int64 | uint64](a, b T) T {
	if b == 0 {
		return 0
	}
	return a % b
}

// narrowedBits returns the bits of the nearest float32. A NaN keeps its payload, which a conversion may not.
func narrowedBits(v float64) uint32 {
	raw := math.Float64bits(v)
	payload := uint32(raw>>29) & (1<<23 - 1)
	if math.IsNaN(v) && payload != 0 {
		return uint32(raw>>63)<<31 | 0xff<<23 | payload
	}
	return math.Float32bits(float32(v))
}

func spellsFloat(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil
}

// floatOfText returns the number that text spells, if it spells one.
func floatOfText(text string) float64 {
	v, _ := strconv.ParseFloat(text, 64)
	return v
}

// itemAt returns an item of a list, or a zero value if the index is past its end.
func itemAt[T any](list []T, index uint64) *T {
	if index < uint64(len(list)) {
		return &list[index]
	}
	return new(T)
}

// byteAt returns a byte of some text, or 0 if the index is past its end.
func byteAt[T string | []byte](text T, index uint64) byte {
	if index < uint64(len(text)) {
		return text[index]
	}
	return 0
}

// partOf is text[from:to], or empty if that would panic.
func partOf(text string, from, to uint64) string {
	if from > to || to > uint64(len(text)) {
		return ""
	}
	return text[from:to]
}

// hasZeroUnit reports whether text has a code unit that is zero. Each is size items long.
func hasZeroUnit[T byte | uint16](text []T, size int) bool {
	for ; len(text) >= size; text = text[size:] {
		var all T
		for _, part := range text[:size] {
			all |= part
		}
		if all == 0 {
			return true
		}
	}
	return false
}

// findItem returns the index of the first item that matches, or -1.
func findItem[T any](list []T, matches func(*T) bool) int {
	for i := range list {
		if matches(&list[i]) {
			return i
		}
	}
	return -1
}

func sumOf[T any, N int64 | uint64 | float64](list []T, part func(*T) N) (total N) {
	for i := range list {
		total += part(&list[i])
	}
	return total
}

// wideSumOf stops at the first total that overflows.
func wideSumOf[T any](list []T, part func(*T) wideInt) (total wideInt) {
	for i := 0; i < len(list) && !total.overflows(); i++ {
		total = total.plus(part(&list[i]))
	}
	return total
}

// sumOverflows reports whether adding up some floats makes an infinite total of two finite numbers.
func sumOverflows[T any](list []T, part func(*T) float64) bool {
	var total float64
	for i := range list {
		next := part(&list[i])
		if replicate.Overflows(total+next, total, next) {
			return true
		}
		total += next
	}
	return false
}

func sameBitstring(a, b replicate.Bitstring) bool {
	return a.Bits == b.Bits && string(a.Bytes) == string(b.Bytes)
}

package jsonform

import (
	"math"

	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/schema/bitio"
)

// Each scan returns the bits of a value and the place after it, or else a place of 0. These are hot loops: an index is
// masked to spare its bounds check, and a sign is a number to spare a branch.

// ScanName reads a bool or an enum's member.
func (f *Form) ScanName(text *jsontext.Room, at int) (value uint64, end int) {
	name := (*[PrefixSize]byte)(text[at&31:])
	for i := range f.spellings {
		spelling := &f.spellings[i]
		if spelling.Matches(name) {
			return uint64(i), at + spelling.Size
		}
	}
	return 0, 0
}

// ScanInteger takes up to 16 digits.
func (f *Form) ScanInteger(text *jsontext.Room, at int) (value uint64, end int) {
	negative := isMinus(text[at&63])
	at += int(negative)
	value, end = jsontext.ScanDigits(text, at)
	if !isWholePart(text, at, end) || f.Kind == Unsigned && negative != 0 {
		return 0, 0
	}
	if isDigit(text[end&63]) {
		low, after := jsontext.ScanDigits(text, end)
		value = value*jsontext.PowerOfTen(after-end) + low
		end = after
	}
	return (value ^ -negative) + negative, end
}

// ScanFloat takes up to 15 digits. Both sides of its division are then exact, so it rounds as parsing would.
func (f *Form) ScanFloat(text *jsontext.Room, at int) (bits uint64, end int) {
	negative := isMinus(text[at&63])
	at += int(negative)
	digits, end := jsontext.ScanDigits(text, at)
	if !isWholePart(text, at, end) {
		return 0, 0
	}
	unit := uint64(1)
	if text[end&63] == '.' && isDigit(text[(end+1)&63]) {
		end++
		for isDigit(text[end&63]) && end-at <= 15 {
			more, after := jsontext.ScanDigits(text, end)
			scale := jsontext.PowerOfTen(after - end)
			digits = digits*scale + more
			unit = unit * scale
			end = after
		}
	}
	if end-at > len(".")+15 {
		return 0, 0
	}
	bits = math.Float64bits(float64(int64(digits))/float64(int64(unit))) | negative<<63
	if f.Width == 64 {
		return bits, end
	}
	return roundToWidth(bits, f.Width, end)
}

// roundToWidth turns a scanned f64 into an f32 or a half.
func roundToWidth(double uint64, width, end int) (uint64, int) {
	const dropped, halfway, largestHalf = 1<<29 - 1, 1 << 28, 65504
	v := math.Float64frombits(double)
	switch {
	case width == 32 && double&dropped != halfway: // at a tie, the digits that the f64 lost would decide
		return uint64(math.Float32bits(float32(v))), end
	case width == 16 && math.Abs(v) <= largestHalf:
		return uint64(bitio.FloatToHalf(v)), end
	}
	return 0, 0
}

// isWholePart reports whether the digits between two places are some, and have no leading zero.
func isWholePart(text *jsontext.Room, at, end int) bool {
	return end > at && (text[at&63] != '0' || end == at+1)
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isMinus(c byte) uint64 {
	if c == '-' {
		return 1
	}
	return 0
}

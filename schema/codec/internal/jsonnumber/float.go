// Package jsonnumber turns the numbers of a message into JSON and back, without losing a bit.
// float.go has floats of 16, 32 and 64 bits, with names for NaNs and infinities; int.go has integers of up to 64 bits.
package jsonnumber

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
)

// quietNaN returns the bits of the NaN that prints as "NaN".
func quietNaN(width int) uint64 {
	switch width {
	case 16:
		return 0x7e00
	case 32:
		return 0x7fc00000
	}
	return 0x7ff8 << 48
}

// AppendFloat appends the shortest text that reads back to the same bits at their width.
func AppendFloat(dst []byte, bits uint64, width int) []byte {
	var room jsontext.Room
	end := jsontext.PutFloat(&room, 0, bits, jsontext.FormatOfWidth(width))
	if end > 0 {
		return append(dst, room[:end]...)
	}
	return AppendFloatSlowly(dst, bits, width)
}

// AppendFloatSlowly is [AppendFloat] by way of strconv. It takes the unusual numbers, and is the reference for tests.
func AppendFloatSlowly(dst []byte, bits uint64, width int) []byte {
	v := wire.FloatOf(bits, width)
	switch {
	case bits == quietNaN(width):
		return append(dst, `"NaN"`...)
	case math.IsNaN(v):
		return append(strconv.AppendUint(append(dst, `"NaN(0x`...), bits, 16), `)"`...)
	case math.IsInf(v, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(v, -1):
		return append(dst, `"-Infinity"`...)
	case width == 16:
		v = shortestHalf(v, uint16(bits))
		width = 64
	}
	size := math.Abs(v)
	if size == 0 || size >= 1e-6 && size < 1e21 {
		return strconv.AppendFloat(dst, v, 'f', -1, width)
	}
	dst = strconv.AppendFloat(dst, v, 'e', -1, width)
	n := len(dst)
	if dst[n-4] == 'e' && dst[n-2] == '0' {
		dst = append(dst[:n-2], dst[n-1]) // e-07 becomes e-7
	}
	return dst
}

// shortestHalf returns the number with the fewest digits that rounds to a half.
func shortestHalf(v float64, half uint16) float64 {
	var buffer [32]byte
	for digits := range 5 {
		short, _ := strconv.ParseFloat(string(strconv.AppendFloat(buffer[:0], v, 'e', digits, 64)), 64)
		if bitio.FloatToHalf(short) == half {
			return short
		}
	}
	return v
}

// ParseFloat reads a number, or the name of one, as bits of a width. It reports whether the text is
// one, and whether it is finite but too large, in which case the bits are an infinity's.
func ParseFloat(text []byte, width int) (bits uint64, valid, tooLarge bool) {
	if string(text) == "NaN" {
		return quietNaN(width), true, false
	}
	if len(text) > 0 && text[0] == 'N' {
		digits, named := strings.CutPrefix(string(text), "NaN(0x")
		digits, closed := strings.CutSuffix(digits, ")")
		bits, err := strconv.ParseUint(digits, 16, width)
		return bits, named && closed && err == nil && math.IsNaN(wire.FloatOf(bits, width)), false
	}
	v, err := strconv.ParseFloat(string(text), width) // a half is rounded from the f64
	bits = wire.FloatBits(v, width)
	tooLarge = errors.Is(err, strconv.ErrRange) || !math.IsInf(v, 0) && math.IsInf(wire.FloatOf(bits, width), 0)
	return bits, (err == nil || tooLarge) && !math.IsNaN(v), tooLarge
}

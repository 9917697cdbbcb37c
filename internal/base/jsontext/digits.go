package jsontext

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Room is where a key and a number are written in whole words, which may overrun their text.
// Each Put function writes at a place below 32, or at one that another returned, and returns the place after its text.
type Room = [96]byte

// lastPlace masks a place in a Room, which shows the compiler that a word fits there.
const lastPlace = 63

// Small bounds the numbers whose digits are in a table.
const Small = 10000

// zeroDigits is a word of eight '0'.
const zeroDigits = '0' * everyByte

// smalls holds the digits of each small number, the first in the low byte, and their count in the top byte.
var smalls = func() (table [Small]uint64) {
	for n := range uint64(Small) {
		digits := digitsOfFours(n) & (1<<32 - 1)
		zeros := bits.TrailingZeros64(digits^zeroDigits|1<<24) / 8
		table[n] = digits>>(8*zeros) | uint64(4-zeros)<<56
	}
	return table
}()

var powersOfTen = [...]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// digitsOfFours turns the small number in each half of a word into four digits, the first in the low byte.
// A product and a shift divide every lane at once: by 100, and then by 10.
func digitsOfFours(fours uint64) uint64 {
	hundreds := fours * 10486 >> 20 & 0x0000007f0000007f
	pairs := fours<<16 - hundreds*(100<<16-1)
	return pairs<<8 - (pairs*103>>10&0x000f000f000f000f)*(10<<8-1) | zeroDigits
}

// EightDigits returns the digits of a number below 10^8, with leading zeros.
func EightDigits(n uint64) uint64 { return digitsOfFours(n<<32 - n/Small*(Small<<32-1)) }

func putWord(room *Room, at int, word uint64) {
	binary.LittleEndian.PutUint64(room[at&lastPlace:], word)
}

// PutSmall writes a number below [Small].
func PutSmall(room *Room, at int, n uint64) int {
	digits := smalls[n]
	putWord(room, at, digits)
	return at + int(digits>>56)
}

// PutFour writes a small number with leading zeros.
func PutFour(room *Room, at int, n uint64) int {
	putWord(room, at, digitsOfFours(n))
	return at + 4
}

// PutEight writes a number below 10^8 with leading zeros.
func PutEight(room *Room, at int, n uint64) int {
	putWord(room, at, EightDigits(n))
	return at + 8
}

// PutSign writes a minus sign if the top bit of a word is set.
func PutSign(room *Room, at int, word uint64) int {
	room[at&lastPlace] = '-'
	return at + int(word>>63)
}

// PutUint writes any number.
func PutUint(room *Room, at int, n uint64) int {
	switch {
	case n < Small:
		return PutSmall(room, at, n)
	case n < 1e8:
		at = PutSmall(room, at, n/Small)
		return PutFour(room, at, n%Small)
	case n < 1e12:
		at = PutSmall(room, at, n/1e8)
	default:
		at = PutUint(room, at, n/1e8)
	}
	return PutEight(room, at, n%1e8)
}

// RoomAfter returns dst with room after it, and that room.
func RoomAfter(dst []byte) ([]byte, *Room) {
	if cap(dst)-len(dst) < len(Room{}) {
		dst = slices.Grow(dst, len(Room{}))
	}
	return dst, (*Room)(dst[len(dst):cap(dst)])
}

// AppendInt is [strconv.AppendInt] in base 10. It may overwrite the capacity of dst beyond its result.
func AppendInt(dst []byte, n int) []byte {
	dst, room := RoomAfter(dst)
	at := PutSign(room, 0, uint64(n))
	at = PutUint(room, at, Magnitude(uint64(n)))
	return dst[:len(dst)+at]
}

// Magnitude returns the absolute value of an integer in two's complement.
func Magnitude(n uint64) uint64 { return (n ^ uint64(int64(n)>>63)) + n>>63 }

// PutPlaces writes a point and the result of [EightDigits] without trailing zeros. For 0 it writes nothing.
func PutPlaces(room *Room, at int, digits uint64) int {
	room[at&lastPlace] = '.'
	putWord(room, at+1, digits)
	return at + int(sizeOfPlaces[bits.Len64(digits^zeroDigits)&127])
}

// sizeOfPlaces gives the bytes of a point and its places, by the highest bit in which those differ from zeros.
var sizeOfPlaces = func() (table [128]uint8) {
	for bit := range uint8(64) {
		table[bit+1] = 2 + bit/8
	}
	return table
}()

// PutFraction writes digits/10^places, which is below 1, as a point and up to 19 places without trailing zeros.
// For 0 it writes nothing.
func PutFraction(room *Room, at int, digits uint64, places int) int {
	if digits == 0 {
		return at
	}
	room[at&lastPlace] = '.'
	at++
	for places > 8 {
		places -= 8
		head, tail := digits/powersOfTen[places], digits%powersOfTen[places]
		if tail == 0 {
			digits, places = head, 8
			break
		}
		at = PutEight(room, at, head)
		digits = tail
	}
	last := EightDigits(digits * powersOfTen[8-places])
	putWord(room, at, last)
	return at + 8 - bits.LeadingZeros64(last^zeroDigits)/8
}

// ScanDigits returns the number that up to eight digits at a place make, and the place after them.
// Without a digit, the number means nothing.
func ScanDigits(room *Room, at int) (value uint64, after int) {
	word := binary.LittleEndian.Uint64(room[at&lastPlace:]) ^ zeroDigits
	count := bits.TrailingZeros64((word|(word+(0x80-10)*everyByte))&highBits) >> 3
	// Each product joins neighbours: digits into pairs, pairs into fours, and those into one number.
	pairs := word << (uint(64-8*count) & 63) * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	return (pairs * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff) * (10000<<32 + 1) >> 32, at + count
}

// PowerOfTen returns 10^n, for n up to 19.
func PowerOfTen(n int) uint64 { return powersOfTen[n] }

// Package bitword reads and writes bits a machine word at a time, for the codec's programs.
//
// Unlike bitio it checks no regions and words no errors: the caller has made sure of the bounds. This file loads a word and
// takes numbers from it, and buffer.go appends words. The functions on words must stay small enough to be inlined.
package bitword

import (
	"encoding/binary"
	"math/bits"

	"github.com/pktool/pktool/schema/bitio"
)

// Padding is the bytes that must follow a buffer, so that a word can be loaded at its last byte.
const Padding = 8

// Load returns the 57 or more bits from a position: at the bottom of the word, or at its top if the most significant comes first.
func Load(buf []byte, pos int, order bitio.Order) uint64 {
	at := pos >> 3
	return Skip(binary.LittleEndian.Uint64(buf[at:at+8:at+8]), uint8(pos), order)
}

// Skip turns eight bytes that were read as little-endian into a word like Load's, without their first count%8 bits.
func Skip(bytes uint64, count uint8, order bitio.Order) uint64 {
	if order == bitio.MSBFirst {
		return bits.ReverseBytes64(bytes) << (count & 7)
	}
	return bytes >> (count & 7)
}

// First returns the first bits of a word that Load gave, and the word without them.
func First(word uint64, width uint32, order bitio.Order) (first, rest uint64) {
	if order == bitio.MSBFirst {
		return word >> 1 >> ((63 - width) & 63), word << (width & 63)
	}
	return word & (1<<(width&63) - 1), word >> (width & 63)
}

// Varint returns the varint that a word from Load begins with, and its width.
// That is 64 or more if it does not end in 56 bits.
func Varint(word uint64, order bitio.Order) (value uint64, width int) {
	if order == bitio.MSBFirst {
		word = bits.ReverseBytes64(word)
	}
	for ; word&0x80 != 0; word >>= 8 {
		value |= word & 0x7f << (width / 8 * 7 & 63)
		width += 8
	}
	return value | word&0x7f<<(width/8*7&63), width + 8
}

// InReadingOrder returns a word from Load with its first bit at the bottom.
func InReadingOrder(word uint64, order bitio.Order) uint64 {
	if order == bitio.MSBFirst {
		return bits.Reverse64(word)
	}
	return word
}

// Mask selects the bit at a position within its byte.
func Mask(pos int, order bitio.Order) byte {
	if order == bitio.MSBFirst {
		return 0x80 >> (pos % 8)
	}
	return 1 << (pos % 8)
}

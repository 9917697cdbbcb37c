package jsontext

import (
	"encoding/binary"
	"math/bits"
)

// Skim is [Scanner.Value] for text that will be parsed later. It finds the end of an array or an object
// by brackets and quotes alone, several times faster, so what it returns may be invalid inside.
func (s *Scanner) Skim() []byte {
	c := s.Peek()
	if c == '{' || c == '[' {
		size := bracketed(s.text[s.pos:])
		if size > 0 {
			s.pos += size
			return s.text[s.pos-size : s.pos]
		}
	}
	return s.Value()
}

// Masks for eight bytes at once.
const (
	everyByte = 0x0101010101010101
	highBits  = 0x80 * everyByte
)

// bracketed returns the size of the text up to the bracket that closes its first, or 0 if none does.
func bracketed(text []byte) int {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		i, quoted = skipToSpecial(text, i, quoted)
		c := text[i]
		switch {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

// skipToSpecial goes a word at a time to the next byte that is one of [ \ ] { | }, is not ASCII, or is among the last eight.
// It returns its place, and whether that is inside a string.
func skipToSpecial(text []byte, i int, quoted bool) (int, bool) {
	var quotes uint64 // the top bits of its bytes are odd in number if the quotes that were passed are
	for ; i >= 0 && i < len(text)-8; i += 8 {
		word := binary.LittleEndian.Uint64(text[i : i+8 : i+8])
		// Those six are neighbours once their case is folded. A carry spoils only bytes after one that is not ASCII.
		folded := word | 0x20*everyByte
		special := ((folded + (0x80-'{')*everyByte) ^ (folded + (0x7f-'}')*everyByte) | word) & highBits
		isQuote := highBits - (word ^ '"'*everyByte)
		if special != 0 {
			quotes ^= isQuote & ((special ^ (special - 1)) >> 8)
			i += bits.TrailingZeros64(special) / 8
			break
		}
		quotes ^= isQuote
	}
	return i, quoted != (bits.OnesCount64(quotes&highBits)%2 == 1)
}

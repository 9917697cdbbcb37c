package jsontext

import (
	"encoding/binary"
	"math/bits"
)

// Skim is [Scanner.Value] for text that will be parsed later. It finds the end of an array or an object
// by brackets and quotes alone, several times faster, so what it returns may be invalid inside.
func (s *Scanner) Skim() []byte {
	if c := s.Peek(); c == '{' || c == '[' {
		if size := bracketed(s.text[s.pos:]); size > 0 {
			s.pos += size
			return s.text[s.pos-size : s.pos]
		}
	}
	return s.Value()
}

// Masks for eight bytes at once.
const (
	everyByte = 0x0101010101010101
	lowBits   = 0x7f * everyByte
	highBits  = 0x80 * everyByte
)

// bracketed returns the size of the text up to the bracket that closes its first, or 0 if none does.
func bracketed(text []byte) int {
	depth := 0
	var quotes uint64 // has an odd number of bits inside a string
	for i := 0; i < len(text); i++ {
		// Go a word at a time to the next of [ \ ] { | }, which are neighbours once their case is folded.
		for ; i+8 < len(text); i += 8 {
			word := binary.LittleEndian.Uint64(text[i:])
			folded, notQuote := word&lowBits|0x20*everyByte, word^'"'*everyByte
			special := (folded + (0x80-'{')*everyByte) &^ (folded + (0x7f-'}')*everyByte) & highBits
			quoteBits := ^((notQuote&lowBits + lowBits) | notQuote) & highBits
			if special != 0 {
				quotes ^= quoteBits & (special ^ (special - 1))
				i += bits.TrailingZeros64(special) / 8
				break
			}
			quotes ^= quoteBits
		}
		switch c := text[i]; {
		case c == '"':
			quotes ^= 1
		case c == '\\':
			i++
		case bits.OnesCount64(quotes)%2 == 1:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

package jsontext

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// plain marks the bytes that stand for themselves inside a string, both read and written.
var plain = func() (table [256]bool) {
	for c := ' '; c <= '~'; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// String reads a string and returns it unescaped, or nil on an error. The result is valid
// until the next call of String or Value. Invalid UTF-8 and a lone surrogate are errors.
func (s *Scanner) String() []byte {
	if s.Peek() != '"' {
		s.expected("a string")
		return nil
	}
	text, start := s.text, s.pos+1
	i := start
	for i < len(text) && plain[text[i]] {
		i++
	}
	if i < len(text) && text[i] == '"' {
		s.pos = i + 1
		return text[start:i]
	}
	s.scratch = append(s.scratch[:0], text[start:i]...)
	return s.finishString(i)
}

// finishString adds the rest of a string, from offset i, to the scratch buffer.
func (s *Scanner) finishString(i int) []byte {
	for i < len(s.text) {
		r, size := utf8.DecodeRune(s.text[i:])
		switch {
		case r == '"':
			s.pos = i + 1
			return s.scratch
		case r == '\\':
			r, size = s.escape(i)
		case r < ' ':
			s.fail(i, "a control character in a string must be escaped")
		case r == utf8.RuneError && size == 1:
			s.fail(i, "a string is not valid UTF-8")
		}
		if s.err != nil {
			return nil
		}
		s.scratch = utf8.AppendRune(s.scratch, r)
		i += size
	}
	s.fail(i, "a string has no closing quote")
	return nil
}

// The letters of the two-character escapes, and the characters that they stand for.
const (
	escapeLetters = `"\bfnrt/`
	escapedChars  = "\"\\\b\f\n\r\t/"
)

// escape reads the escape that starts at offset i.
func (s *Scanner) escape(i int) (r rune, size int) {
	rest := s.text[i:]
	if len(rest) > 1 {
		k := strings.IndexByte(escapeLetters, rest[1])
		if k >= 0 {
			return rune(escapedChars[k]), 2
		}
	}
	r = codeUnit(rest)
	if r < 0 {
		s.fail(i, "invalid escape in a string")
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, 6
	}
	r = utf16.DecodeRune(r, codeUnit(rest[6:]))
	if r == utf8.RuneError {
		s.fail(i, "a string holds half of a surrogate pair")
	}
	return r, 12
}

// codeUnit returns the value of the \uXXXX that text starts with, or -1.
func codeUnit(text []byte) rune {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return -1
	}
	var unit rune
	for _, c := range text[2:6] {
		lower := c | 0x20
		switch {
		case c-'0' <= 9:
			unit = unit<<4 | rune(c-'0')
		case lower-'a' < 6:
			unit = unit<<4 | rune(lower-'a'+10)
		default:
			return -1
		}
	}
	return unit
}

// Package jsontext scans and writes JSON text without allocating.
// It is written by hand because records are the hot path of decode and encode.
//
// A [Scanner] reads: scanner.go has its tokens, string.go its strings, and skim.go a quick way past a whole value.
// For writing, writer.go has strings, and digits.go, float.go and hex.go have numbers and bytes.
// Skimming and numbers work on eight bytes at a time, in one word, and avoid branches. That is for speed, and the
// tests hold each such function to a plain one, or to the standard library.
package jsontext

import (
	"fmt"
	"unicode/utf8"
)

// MaxDepth is how deeply [Scanner.Value] lets arrays and objects nest.
const MaxDepth = 512

// SyntaxError is a fault in JSON text.
type SyntaxError struct {
	Column  int // in characters, from 1
	Message string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("invalid JSON at column %d: %s", e.Column, e.Message)
}

// Scanner reads the tokens of one JSON text. The caller drives the grammar.
// Every method that reads a token skips the white space before it. The first
// error is kept, and from then on the input appears empty.
type Scanner struct {
	text    []byte
	pos     int
	err     error
	scratch []byte // the last string that held an escape
}

// Reset starts on a new text.
func (s *Scanner) Reset(text []byte) { s.text, s.pos, s.err = text, 0, nil }

// Err returns the first error, a [*SyntaxError], or nil.
func (s *Scanner) Err() error { return s.err }

// Pos returns the offset of the next unread byte.
func (s *Scanner) Pos() int { return s.pos }

// Rest returns the unread text, which may start with white space.
func (s *Scanner) Rest() []byte { return s.text[s.pos:] }

// Advance skips n bytes of [Scanner.Rest], which the caller has read itself.
// A negative n goes back over text already read. It does nothing after an error.
func (s *Scanner) Advance(n int) {
	if s.err == nil {
		s.pos += n
	}
}

// Peek returns the first byte of the next token, or 0 at the end or after an error.
func (s *Scanner) Peek() byte {
	for ; s.pos < len(s.text); s.pos++ {
		c := s.text[s.pos]
		if c > ' ' || !isSpace(c) {
			return c
		}
	}
	return 0
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// Consume reads the punctuation c if it is next.
func (s *Scanner) Consume(c byte) bool {
	if s.Peek() != c {
		return false
	}
	s.pos++
	return true
}

// Expect reads the punctuation c, and fails if something else is next.
func (s *Scanner) Expect(c byte) bool {
	if s.Consume(c) {
		return true
	}
	s.expected("'" + string(rune(c)) + "'")
	return false
}

// Literal reads word, which is true, false or null, if it is next.
func (s *Scanner) Literal(word string) bool {
	s.Peek()
	rest := s.text[s.pos:]
	if len(rest) < len(word) || string(rest[:len(word)]) != word {
		return false
	}
	s.pos += len(word)
	return true
}

// End reports whether all is well and only white space remains. Anything more is an error.
func (s *Scanner) End() bool {
	s.Peek()
	if s.pos < len(s.text) {
		s.expected("the end of the text")
	}
	return s.err == nil
}

// Number reads a number and returns its text, or nil on an error.
func (s *Scanner) Number() []byte {
	s.Peek()
	text, start := s.text, s.pos
	i := start
	if i < len(text) && text[i] == '-' {
		i++
	}
	end := skipDigits(text, i)
	switch {
	case end == start:
		s.expected("a number")
		return nil
	case end == i:
		return s.missingDigit(i)
	case text[i] == '0' && end > i+1:
		s.fail(i, "a number cannot have a leading zero")
		return nil
	}
	if end < len(text) && text[end] == '.' {
		i = end + 1
		end = skipDigits(text, i)
		if end == i {
			return s.missingDigit(i)
		}
	}
	if end < len(text) && text[end]|0x20 == 'e' {
		i = end + 1
		if i < len(text) && (text[i] == '+' || text[i] == '-') {
			i++
		}
		end = skipDigits(text, i)
		if end == i {
			return s.missingDigit(i)
		}
	}
	s.pos = end
	return text[start:end]
}

func skipDigits(text []byte, i int) int {
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return i
}

func (s *Scanner) missingDigit(pos int) []byte {
	s.pos = pos
	s.expected("a digit")
	return nil
}

// Value reads one value of any kind and returns its text, or nil on an error.
// Like [Scanner.String], it may overwrite the last string returned.
func (s *Scanner) Value() []byte {
	s.Peek()
	start := s.pos
	s.skip(0)
	if s.err != nil {
		return nil
	}
	return s.text[start:s.pos]
}

func (s *Scanner) skip(depth int) {
	c := s.Peek()
	switch {
	case c == '"':
		s.String()
	case c == '-' || c-'0' <= 9:
		s.Number()
	case c == '{' || c == '[':
		s.skipMembers(c, depth+1)
	case !s.Literal("true") && !s.Literal("false") && !s.Literal("null"):
		s.expected("a value")
	}
}

func (s *Scanner) skipMembers(opener byte, depth int) {
	if depth > MaxDepth {
		s.fail(s.pos, fmt.Sprintf("nested deeper than the limit of %d levels", MaxDepth))
		return
	}
	closer := byte(']')
	if opener == '{' {
		closer = '}'
	}
	s.pos++
	if s.Consume(closer) {
		return
	}
	for more := true; more; more = s.Consume(',') {
		if opener == '{' {
			s.String()
			s.Expect(':')
		}
		s.skip(depth)
	}
	if !s.Consume(closer) {
		s.expected("',' or '" + string(rune(closer)) + "'")
	}
}

// expected fails, naming what should be at the cursor and what is there.
func (s *Scanner) expected(want string) {
	if s.err != nil {
		return
	}
	found := "the end of the text"
	if s.pos < len(s.text) {
		r, _ := utf8.DecodeRune(s.text[s.pos:])
		found = fmt.Sprintf("%q", r)
	}
	s.fail(s.pos, "expected "+want+", found "+found)
}

// fail keeps the first error, and cuts the text off so that the hot paths need not test for one.
func (s *Scanner) fail(pos int, message string) {
	if s.err == nil {
		s.err = &SyntaxError{Column: utf8.RuneCount(s.text[:pos]) + 1, Message: message}
		s.text, s.pos = s.text[:pos], pos
	}
}

package jsontext

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// AppendString appends s in quotes. The result is safe on a terminal: see [Unsafe].
// A byte that is not valid UTF-8 becomes \ufffd.
func AppendString(dst, s []byte) []byte {
	dst = append(dst, '"')
	for {
		run := 0
		for run < len(s) && plain[s[run]] {
			run++
		}
		dst = append(dst, s[:run]...)
		s = s[run:]
		if len(s) == 0 {
			return append(dst, '"')
		}
		k := strings.IndexByte(escapedChars, s[0])
		if k >= 0 {
			dst = append(dst, '\\', escapeLetters[k])
			s = s[1:]
		} else {
			dst, s = appendRune(dst, s)
		}
	}
}

// appendRune moves the first character of s to dst, as \uXXXX if it is unsafe or invalid.
func appendRune(dst, s []byte) (longer, rest []byte) {
	const digits = "0123456789abcdef"
	r, size := utf8.DecodeRune(s)
	if Unsafe(r) || r == utf8.RuneError && size == 1 {
		return append(dst, '\\', 'u', digits[r>>12], digits[r>>8&15], digits[r>>4&15], digits[r&15]), s[size:]
	}
	return append(dst, s[:size]...), s[size:]
}

// Unsafe reports whether r can command a terminal, break a line or reorder the text around it:
// the C0 and C1 controls, DEL, the line and paragraph separators, and the bidirectional controls.
func Unsafe(r rune) bool {
	return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' || unicode.Is(unicode.Bidi_Control, r)
}

// AppendCompact appends valid JSON text without the white space between its tokens,
// and with the characters escaped that [AppendString] would escape.
func AppendCompact(dst, json []byte) []byte {
	quoted := false
	for len(json) > 0 {
		c, size := json[0], 1
		switch {
		case c > '~':
			dst, json = appendRune(dst, json)
			continue
		case c == '"':
			quoted = !quoted
		case c == '\\':
			size = min(2, len(json))
		}
		if quoted || !isSpace(c) {
			dst = append(dst, json[:size]...)
		}
		json = json[size:]
	}
	return dst
}

// Package csvtext writes CSV cells that a spreadsheet shows as text, and that are safe on a terminal.
package csvtext

import (
	"slices"
	"strings"
	"unicode"

	"github.com/pktool/pktool/internal/base/terminal"
)

// formulaStarts are what spreadsheets take for the start of a formula, with their full-width forms.
const formulaStarts = "=+-@＝＋－＠"

// Append appends text as one cell. Control characters become escapes such as \n. An apostrophe goes before
// what could start a formula: at the start, and after a semicolon, at which some locales split cells.
func Append(dst []byte, text string) []byte {
	if isPlain(text) {
		return append(dst, text...)
	}
	text = terminal.Escape(text)
	quoted := strings.ContainsAny(text, `,";`)
	if quoted {
		dst = append(dst, '"')
	}
	for piece := range strings.SplitAfterSeq(text, ";") {
		start := strings.TrimLeftFunc(piece, func(r rune) bool { return unicode.IsSpace(r) || r == '"' })
		if strings.IndexAny(start, formulaStarts) == 0 {
			dst = append(dst, '\'')
		}
		dst = append(dst, strings.ReplaceAll(piece, `"`, `""`)...)
	}
	if quoted {
		dst = append(dst, '"')
	}
	return dst
}

// AppendJSON is [Append] for a JSON array or object, which cannot start a formula. It is quick where that is printable ASCII.
func AppendJSON(dst, json []byte) []byte {
	start := len(dst)
	dst = slices.Grow(dst, 2*len(json)+len(`""`))
	cell := dst[start:cap(dst)]
	cell[0] = '"'
	size, seen := 1, byte(0)
	for _, c := range json {
		// No branch in this hot loop: a quote is written after every byte, and kept only if that byte is a quote too.
		cell[size], cell[size+1] = c, '"'
		size += 1 + int(needs[c]&needsDouble)
		seen |= needs[c]
	}
	switch {
	case seen&needsCare != 0:
		return Append(dst, string(json))
	case seen&needsQuotes == 0:
		return append(dst, json...)
	}
	cell[size] = '"'
	return dst[:start+size+1]
}

// What a byte needs of its cell.
const (
	needsDouble = 1 << iota
	needsQuotes
	needsCare
)

var needs = func() (table [256]byte) {
	for c := range table {
		if c < ' ' || c > '~' || c == ';' {
			table[c] = needsCare
		}
	}
	table[','], table['"'] = needsQuotes, needsQuotes|needsDouble
	return table
}()

// isPlain reports whether text is a word, a path or an address, which needs no care.
func isPlain(text string) bool {
	for i := range len(text) {
		c := text[i]
		if c < '.' || c > '~' || c == ';' || c == '=' || c == '@' {
			return false
		}
	}
	return true
}

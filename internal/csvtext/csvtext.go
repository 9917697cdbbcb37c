// Package csvtext writes CSV cells that a spreadsheet shows as text, and that are safe on a terminal.
package csvtext

import (
	"strings"
	"unicode"

	"github.com/pktool/pktool/internal/terminal"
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

// isPlain reports whether text is a word, a path or an address, which needs no care.
func isPlain(text string) bool {
	for i := range len(text) {
		if c := text[i]; c < '.' || c > '~' || c == ';' || c == '=' || c == '@' {
			return false
		}
	}
	return true
}

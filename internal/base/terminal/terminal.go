// Package terminal formats text for people: colour, safe strings, numbers and progress.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/pktool/pktool/internal/base/jsontext"
)

// IsTerminal reports whether w is a terminal.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Colour reports whether to write colours to w: it is a terminal that can show them, and NO_COLOR is empty.
func Colour(w io.Writer) bool {
	return os.Getenv("NO_COLOR") == "" && takesEscapes(w)
}

func takesEscapes(w io.Writer) bool {
	return IsTerminal(w) && os.Getenv("TERM") != "dumb" && enableEscapes(w.(*os.File))
}

// Style is the escape sequence that starts a colour. The empty style leaves text as it is.
type Style string

// The styles use the terminal's own palette, so they suit light and dark backgrounds.
const (
	Bold    Style = "\x1b[1m"
	Faint   Style = "\x1b[2m"
	Red     Style = "\x1b[31m"
	Green   Style = "\x1b[32m"
	Yellow  Style = "\x1b[33m"
	Blue    Style = "\x1b[34m"
	Magenta Style = "\x1b[35m"
	Cyan    Style = "\x1b[36m"
)

// If returns the style, or the empty style when colour is off.
func (s Style) If(colour bool) Style {
	if colour {
		return s
	}
	return ""
}

// End returns the sequence that ends the style.
func (s Style) End() string {
	if s == "" {
		return ""
	}
	return "\x1b[0m"
}

// Paint returns text in the style.
func (s Style) Paint(text string) string { return string(s) + text + s.End() }

// Escape makes text safe to show on one line: control characters, bidirectional
// controls and invalid bytes become escapes such as \n, \x1b and \u202e.
func Escape(text string) string {
	plain := 0
	for plain < len(text) && ' ' <= text[plain] && text[plain] <= '~' {
		plain++
	}
	if plain == len(text) {
		return text
	}
	var safe strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		char := text[:size]
		if jsontext.Unsafe(r) || r == utf8.RuneError {
			char = strings.Trim(strconv.Quote(char), `"`)
		}
		safe.WriteString(char)
		text = text[size:]
	}
	return safe.String()
}

type integer interface {
	~int | ~int64 | ~uint64
}

// Count returns n with its thousands grouped: "9,412".
func Count[N integer](n N) string {
	text := fmt.Sprintf("%d", n)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// Plural counts a noun whose plural ends in s: "1 message", "9,412 messages".
func Plural[N integer](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// Bytes returns a size in binary units: "419 B", "1.5 KiB", "32 MiB".
func Bytes[N integer](n N) string {
	size, units := float64(n), []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	for size >= 1023.95 {
		size, units = size/1024, units[1:]
	}
	return strings.TrimSuffix(strconv.FormatFloat(size, 'f', 1, 64), ".0") + " " + units[0]
}

// List joins items as a sentence does: List(items, "and") is "a, b and c".
func List(items []string, conjunction string) string {
	last := len(items) - 1
	if last > 0 {
		return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
	}
	return strings.Join(items, "")
}

// harmless is the characters that need no quotes in a command's argument.
const harmless = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,=@"

// ShellWord quotes text, where that is needed, for a command that is suggested to the user.
func ShellWord(text string) string {
	if text != "" && strings.Trim(text, harmless) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(Escape(text), "'", `'\''`) + "'"
}

// CmdWord is [ShellWord] for cmd.exe, which knows no single quotes.
// It is only for the user's own words, as cmd.exe expands % in quotes too.
func CmdWord(text string) string {
	if text != "" && strings.Trim(text, harmless+`\`) == "" {
		return text
	}
	return `"` + strings.ReplaceAll(Escape(text), `"`, `""`) + `"`
}

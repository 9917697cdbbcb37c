package tui

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

// style is the escape sequence that starts a look. The empty style is the terminal's own text.
type style string

// theme holds every look on the screen. Colour never carries a meaning alone.
type theme struct {
	faint, border, accent, strong style
	name, number, text, symbol    style // of fields and values
	client, server                style
	changed, failure, good        style

	bar, idleBar, tab          style // the selected row with and without the focus, and the current view
	lit, partlyLit, cursor     style // the selected bits
	failedBit, unread, altered style
	stripes                    [2]style // tell neighbouring fields apart
}

// palette is a theme's colours, as ANSI numbers.
type palette struct {
	faint, border, accent, name, number, text, symbol, changed, failure, client string
	barText, bar, idleText, idleBar, lit, partlyLit                             string
}

var palettes = map[string]palette{
	// The terminal's own colours for text, and backgrounds that bring their foreground, suit light and dark alike.
	"auto": {
		faint: "244", border: "243", accent: "33", name: "", number: "6", text: "2", symbol: "5", changed: "172", failure: "9", client: "5",
		barText: "231", bar: "25", idleText: "231", idleBar: "241", lit: "220", partlyLit: "143",
	},
	"dark": {
		faint: "245", border: "239", accent: "75", name: "153", number: "116", text: "150", symbol: "183", changed: "215", failure: "203", client: "183",
		barText: "231", bar: "25", idleText: "254", idleBar: "238", lit: "221", partlyLit: "137",
	},
	"light": {
		faint: "242", border: "249", accent: "26", name: "18", number: "30", text: "28", symbol: "91", changed: "166", failure: "160", client: "91",
		barText: "231", bar: "26", idleText: "16", idleBar: "252", lit: "220", partlyLit: "223",
	},
}

// newTheme returns a palette's theme or, for a renderer without colours, one of bold, underline and reverse.
func newTheme(renderer *lipgloss.Renderer, name string) *theme {
	plain := renderer.NewStyle()
	// Lip Gloss is asked once for each look, as rendering every span through it would take most of a frame's time.
	look := func(s lipgloss.Style) style {
		start, _, _ := strings.Cut(s.Render("x"), "x")
		return style(start)
	}
	if renderer.ColorProfile() == termenv.Ascii {
		renderer.SetColorProfile(termenv.ANSI)
		bold, reverse, faint := look(plain.Bold(true)), look(plain.Reverse(true)), look(plain.Faint(true))
		underline, marked := look(plain.Underline(true)), look(plain.Bold(true).Underline(true))
		return &theme{
			faint: faint, border: faint, accent: bold, strong: bold, changed: bold, failure: bold,
			bar: reverse, idleBar: bold, tab: reverse, lit: reverse, partlyLit: underline, cursor: marked,
			failedBit: reverse + marked, unread: faint, altered: marked,
		}
	}
	p := palettes[name]
	ink := func(colour string) lipgloss.Style { return plain.Foreground(lipgloss.Color(colour)) }
	on := func(text, background string) lipgloss.Style { return ink(text).Background(lipgloss.Color(background)) }
	const black, white = "16", "231"
	return &theme{
		faint: look(ink(p.faint)), border: look(ink(p.border)), accent: look(ink(p.accent).Bold(true)), strong: look(plain.Bold(true)),
		name: look(ink(p.name)), number: look(ink(p.number)), text: look(ink(p.text)), symbol: look(ink(p.symbol)),
		client: look(ink(p.client)), server: look(ink(p.number)),
		changed: look(ink(p.changed).Bold(true)), failure: look(ink(p.failure)), good: look(ink(p.text)),
		bar: look(on(p.barText, p.bar)), idleBar: look(on(p.idleText, p.idleBar)), tab: look(on(p.barText, p.bar).Bold(true)),
		lit: look(on(black, p.lit)), partlyLit: look(on(black, p.partlyLit)), cursor: look(on(p.barText, p.bar).Bold(true)),
		failedBit: look(on(white, "160").Bold(true)), unread: look(ink(p.failure)), altered: look(ink(p.changed).Bold(true).Underline(true)),
		stripes: [2]style{"", look(ink(p.accent))},
	}
}

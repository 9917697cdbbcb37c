package tui

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

// style is the escape sequence that sets colours and attributes. The empty style is the terminal's own text.
type style string

// theme holds every style on the screen. Colour never carries a meaning alone.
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
		faint: "244", border: "243", accent: "33", name: "", number: "6", text: "2", symbol: "5",
		changed: "172", failure: "9", client: "5",
		barText: "231", bar: "25", idleText: "231", idleBar: "241", lit: "220", partlyLit: "143",
	},
	"dark": {
		faint: "245", border: "239", accent: "75", name: "153", number: "116", text: "150", symbol: "183",
		changed: "215", failure: "203", client: "183",
		barText: "231", bar: "25", idleText: "254", idleBar: "238", lit: "221", partlyLit: "137",
	},
	"light": {
		faint: "242", border: "249", accent: "26", name: "18", number: "30", text: "28", symbol: "91",
		changed: "166", failure: "160", client: "91",
		barText: "231", bar: "26", idleText: "16", idleBar: "252", lit: "220", partlyLit: "223",
	},
}

// newTheme returns a palette's theme or, for a renderer without colours, one of bold, underline and reverse.
func newTheme(renderer *lipgloss.Renderer, name string) *theme {
	plain := renderer.NewStyle()
	// Lip Gloss is asked once for each style, as rendering every span through it would take most of a frame's time.
	escape := func(s lipgloss.Style) style {
		start, _, _ := strings.Cut(s.Render("x"), "x")
		return style(start)
	}
	if renderer.ColorProfile() == termenv.Ascii {
		renderer.SetColorProfile(termenv.ANSI)
		bold, reverse, faint := escape(plain.Bold(true)), escape(plain.Reverse(true)), escape(plain.Faint(true))
		underline, marked := escape(plain.Underline(true)), escape(plain.Bold(true).Underline(true))
		return &theme{
			faint: faint, border: faint, accent: bold, strong: bold, changed: bold, failure: bold,
			bar: reverse, idleBar: bold, tab: reverse, lit: reverse, partlyLit: underline, cursor: marked,
			failedBit: reverse + marked, unread: faint, altered: marked,
		}
	}
	p := palettes[name]
	colour := func(number string) lipgloss.Style { return plain.Foreground(lipgloss.Color(number)) }
	on := func(text, background string) lipgloss.Style {
		return colour(text).Background(lipgloss.Color(background))
	}
	const black, white = "16", "231"
	return &theme{
		faint:     escape(colour(p.faint)),
		border:    escape(colour(p.border)),
		accent:    escape(colour(p.accent).Bold(true)),
		strong:    escape(plain.Bold(true)),
		name:      escape(colour(p.name)),
		number:    escape(colour(p.number)),
		text:      escape(colour(p.text)),
		symbol:    escape(colour(p.symbol)),
		client:    escape(colour(p.client)),
		server:    escape(colour(p.number)),
		changed:   escape(colour(p.changed).Bold(true)),
		failure:   escape(colour(p.failure)),
		good:      escape(colour(p.text)),
		bar:       escape(on(p.barText, p.bar)),
		idleBar:   escape(on(p.idleText, p.idleBar)),
		tab:       escape(on(p.barText, p.bar).Bold(true)),
		lit:       escape(on(black, p.lit)),
		partlyLit: escape(on(black, p.partlyLit)),
		cursor:    escape(on(p.barText, p.bar).Bold(true)),
		failedBit: escape(on(white, "160").Bold(true)),
		unread:    escape(colour(p.failure)),
		altered:   escape(colour(p.changed).Bold(true).Underline(true)),
		stripes:   [2]style{"", escape(colour(p.accent))},
	}
}

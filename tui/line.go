package tui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/pktool/pktool/internal/base/terminal"
)

// line is a row of styled text. All that is drawn passes through [line.add], which escapes it.
type line []span

type span struct {
	style style
	text  string
}

func styled(s style, text string) line { return line(nil).add(s, text) }

func (l line) add(s style, text string) line { return append(l, span{s, terminal.Escape(text)}) }

// right adds text at the right of a column.
func (l line) right(s style, text string, width int) line {
	return l.pad(width-ansi.StringWidth(text)).add(s, text)
}

// left adds text at the left of a column, cut to fit.
func (l line) left(s style, text string, width int) line {
	return append(l, styled(s, text).fit(width)...)
}

func (l line) pad(cells int) line { return append(l, span{text: strings.Repeat(" ", max(cells, 0))}) }

func (l line) width() (cells int) {
	for _, s := range l {
		cells += ansi.StringWidth(s.text)
	}
	return cells
}

// cut returns at most width cells of the line, and marks a cut with an ellipsis.
func (l line) cut(width int) line {
	if width <= 0 {
		return nil
	}
	if l.width() <= width {
		return slices.Clip(l)
	}
	var kept line
	for _, s := range l {
		cells := ansi.StringWidth(s.text)
		if cells >= width {
			return append(kept, span{s.style, ansi.Truncate(s.text, width-1, "") + "…"})
		}
		kept = append(kept, s)
		width -= cells
	}
	return kept
}

// fit cuts or pads the line to a width.
func (l line) fit(width int) line {
	l = l.cut(width)
	return l.pad(width - l.width())
}

// in returns the line in one style.
func (l line) in(s style) line { return line{{s, l.text()}} }

func (l line) text() string {
	var text strings.Builder
	for _, s := range l {
		text.WriteString(s.text)
	}
	return text.String()
}

// String returns the line as the terminal takes it.
func (l line) String() string {
	var text strings.Builder
	current := style("")
	// The empty span at the end resets the last style.
	for _, s := range append(slices.Clip(l), span{}) {
		if s.style != current {
			if current != "" {
				text.WriteString(ansi.ResetStyle)
			}
			text.WriteString(string(s.style))
			current = s.style
		}
		text.WriteString(s.text)
	}
	return text.String()
}

// spread puts two lines at the ends of a width. The left one gives way.
func spread(left, right line, width int) line {
	right = right.cut(width)
	return append(left.cut(width-right.width()-1).fit(width-right.width()), right...)
}

// wrapped breaks text into lines of a width.
func wrapped(s style, text string, width int) (lines []line) {
	for part := range strings.SplitSeq(ansi.Wrap(terminal.Escape(text), max(width, 1), ""), "\n") {
		lines = append(lines, line{{s, part}})
	}
	return lines
}

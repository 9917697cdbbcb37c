package syntax

import (
	"slices"
	"strings"
	"unicode"
)

// Format returns a schema in the one layout, or its syntax errors. It changes only white space, and ends lines with \n.
// A result that would be longer than limit bytes is an error too.
func Format(source *Source, limit int) (string, error) {
	var errors Errors
	file := ParseFile(source, &errors)
	if errors.Any() {
		return "", errors.Err()
	}
	lines := breakLines(piecesOf(file))
	indent(lines)
	align(lines)
	var text strings.Builder
	for _, l := range lines {
		l.write(&text)
		if text.Len() > limit {
			return "", Error{source, l.start, "once it is formatted, the schema passes the limit on its size here"}
		}
	}
	return text.String(), nil
}

// piece is a token or a comment, with what the layout needs to know of it.
type piece struct {
	token
	role    role
	breaks  int // newlines before it
	padding int // spaces before it, beside the usual one
}

func (p piece) has(r role) bool { return p.role&r != 0 }

// is reports whether p is one of some symbols, and not an operator that is spelled the same.
func (p piece) is(symbols ...string) bool { return !p.has(infix) && slices.Contains(symbols, p.text) }

func (p piece) opens() bool { return p.is("{", "(", "[", "<") }

func (p piece) closes() bool { return p.is("}", ")", "]", ">") }

// piecesOf returns the tokens and comments of a file, in order.
func piecesOf(file *File) (pieces []piece) {
	text, roles := file.Source.Text, rolesOf(file)
	breaks := 0
	add := func(t token) {
		pieces = append(pieces, piece{token: t, role: roles.at[t.Start], breaks: breaks})
		breaks = 0
	}
	for offset := 0; offset < len(text); {
		next := scan(text, offset)
		if strings.HasPrefix(next.text, ">") && roles.at[next.Start]&infix == 0 {
			next.text, next.End = ">", next.Start+1 // half of >> or >=
		}
		skipped := strings.TrimLeftFunc(text[offset:next.Start], unicode.IsSpace)
		if skipped != "" {
			add(token{Span{next.Start - len(skipped), next.Start}, comment, strings.TrimRightFunc(skipped, unicode.IsSpace)})
		}
		if next.kind == newline {
			breaks++
		} else if next.kind != endOfFile {
			add(next)
		}
		offset = next.End
	}
	return pieces
}

// line is a line of the result. It has code, a comment or both.
type line struct {
	start          int // in the source
	afterBlank     bool
	depth          int
	code           []piece
	comment        string
	commentPadding int
}

// breakLines keeps the author's line breaks, but for those around braces, and at most one blank line in a row.
func breakLines(pieces []piece) (lines []*line) {
	placeBraces(pieces)
	for i, p := range pieces {
		if i == 0 || p.breaks > 0 {
			blank := i > 0 && p.breaks > 1 && !pieces[i-1].opens() && !p.closes()
			lines = append(lines, &line{start: p.Start, afterBlank: blank})
		}
		last := lines[len(lines)-1]
		if p.kind == comment {
			last.comment = p.text
		} else {
			last.code = append(last.code, p)
		}
	}
	return lines
}

// placeBraces puts { and else on the line before. In a block of several lines, { ends its line and } begins one.
func placeBraces(pieces []piece) {
	var open []int
	lastBreak := 0
	for i := 1; i < len(pieces); i++ {
		p, before := &pieces[i], pieces[i-1]
		isBrace := p.is("{") && before.kind != comment
		isElse := p.is("else") && !p.has(startsItem) && before.is("}") && before.breaks > 0
		if isBrace || isElse {
			p.breaks = 0
		}
		if p.breaks > 0 {
			lastBreak = i
		}
		switch {
		case p.is("{"):
			open = append(open, i)
		case p.is("}"):
			first := open[len(open)-1] + 1
			open = open[:len(open)-1]
			if lastBreak < first {
				continue
			}
			p.breaks = 1
			if pieces[first].kind != comment {
				pieces[first].breaks = 1
			}
		}
	}
}

// indent puts a line one level deeper than the line that opened its bracket, and one more if it continues an item of a block.
func indent(lines []*line) {
	type bracket struct {
		block bool
		depth int // of the line that opened it; for a block, of the line where its item began
		item  int // the depth of the line where the latest item in it began
	}
	open := []bracket{{block: true, depth: -1}}
	var comments []*line // those just above this line
	var last piece       // of the code above
	for _, l := range lines {
		inner := &open[len(open)-1]
		l.depth = inner.depth + 1
		if len(l.code) == 0 {
			comments = append(comments, l)
			continue
		}
		first := l.code[0]
		switch {
		case first.closes() || first.has(startsCase):
			l.depth = inner.depth
		case inner.block && continues(last, first):
			l.depth++
		}
		if inner.block && l.depth <= inner.depth+1 {
			inner.item = l.depth
		}
		if !first.closes() {
			for _, above := range comments {
				above.depth = l.depth
			}
		}
		comments = nil
		last = l.code[len(l.code)-1]
		depth := l.depth
		for _, p := range l.code {
			switch {
			case p.is("{"):
				open = append(open, bracket{block: true, depth: min(depth, open[len(open)-1].item)})
			case p.opens():
				open = append(open, bracket{depth: depth})
			case p.closes():
				open = open[:len(open)-1]
			}
		}
	}
}

// continues reports whether a line break between two pieces is in the middle of an item.
func continues(last, first piece) bool {
	return last.has(infix) || first.has(infix) || last.is("=") || last.is(",") && first.has(startsValue)
}

// gap returns the spaces between two pieces of a line.
func gap(left, right piece) int {
	if !areAdjacent(left, right) {
		return 1 + right.padding
	}
	if scan(left.text+right.text, 0).text != left.text && !right.is(">") {
		return 1 // they would become one token
	}
	return 0
}

// areAdjacent reports whether two pieces are written with no space between them.
func areAdjacent(left, right piece) bool {
	switch {
	case left.is("(", "[", "<", ".", "..", "@", "-", "+", "!", "^"), right.is(")", "]", "<", ">", ".", "..", ",", ";", ":"):
		return true
	case left.is("]") && right.has(startsType):
		return true
	case right.is("(", "["):
		return !right.has(startsType | startsValue)
	}
	return left.is("{") && right.is("}")
}

func (l *line) write(text *strings.Builder) {
	if l.afterBlank {
		text.WriteString("\n")
	}
	text.WriteString(strings.Repeat("    ", l.depth))
	for i, p := range l.code {
		if i > 0 {
			text.WriteString(strings.Repeat(" ", gap(l.code[i-1], p)))
		}
		text.WriteString(p.text)
	}
	if len(l.code) > 0 && l.comment != "" {
		text.WriteString(strings.Repeat(" ", commentGap+l.commentPadding))
	}
	text.WriteString(l.comment + "\n")
}

package syntax

import (
	"slices"
	"unicode/utf8"
)

const commentGap = 3 // spaces between code and its comment

// cell is a place in a line that lines up with those of its kind in the lines around it. A cell of no kind ends a column.
type cell struct {
	kind    string
	width   int // of what comes before it
	padding *int
}

// maxPadding is how far the cells of a column may differ in width. One that differs by more begins a new column.
func (c cell) maxPadding() int {
	if c.kind == "if{" {
		return 12
	}
	return 40
}

// align lines up types, then what follows them, then comments. The fields on both sides of a let line up.
func align(lines []*line) {
	alignColumns(lines, fieldCell, "let")
	alignColumns(lines, bodyCell)
	alignColumns(lines, valueCell)
	alignColumns(lines, commentCell)
}

// alignColumns pads each run of cells. A run ends at a blank line or another depth.
// It passes over comments, and the lines of some kinds.
func alignColumns(lines []*line, cellOf func(*line) cell, passesOver ...string) {
	var column []cell
	var narrowest, widest int
	finish := func() {
		for _, c := range column {
			*c.padding = widest - c.width
		}
		column = nil
	}
	for i, l := range lines {
		if l.afterBlank || i > 0 && l.depth != lines[i-1].depth {
			finish()
		}
		if len(l.code) == 0 || slices.Contains(passesOver, l.kind()) {
			continue
		}
		c := cellOf(l)
		if column == nil || c.kind != column[0].kind || max(widest, c.width)-min(narrowest, c.width) > c.maxPadding() {
			finish()
			narrowest, widest = c.width, c.width
		}
		if c.kind != "" {
			column = append(column, c)
			narrowest, widest = min(narrowest, c.width), max(widest, c.width)
		}
	}
	finish()
}

// fieldCell is what follows the name of a field, a member or a setting. Without a type, that is nothing or an =.
func fieldCell(l *line) cell {
	if l.kind() != "field" {
		return cell{}
	}
	if len(l.code) == 1 || !l.code[1].has(startsType|startsValue) {
		return cell{"field", l.width(1), new(int)}
	}
	return l.cellAt("field", 1)
}

// bodyCell is the type of a let or a table, what follows a case, or where the body begins of a block that takes one line.
func bodyCell(l *line) cell {
	kind := l.kind()
	switch kind {
	case "let", "table":
		at := l.find(func(p piece) bool { return p.has(startsType|startsValue) || p.is("=") })
		if !l.code[at].is("=") {
			return l.cellAt(kind, at)
		}
	case "case":
		colon := l.find(func(p piece) bool { return p.is(":") })
		if colon > 0 && colon+1 < len(l.code) {
			return l.cellAt(kind, colon+1)
		}
	case "struct", "enum", "union", "if":
		at := l.find(func(p piece) bool { return p.is("{", "=") })
		if l.code[len(l.code)-1].is("}") {
			return l.cellAt(kind+l.code[at].text, at)
		}
	}
	return cell{}
}

// valueCell is the = or the first attribute. A let with a type does not line up with one that has none.
func valueCell(l *line) cell {
	at := l.find(func(p piece) bool { return p.is("=", "@") })
	kind := l.kind()
	switch {
	case kind == "let" && at > 2:
		return l.cellAt("let with a type", at)
	case slices.Contains([]string{"field", "table", "const", "type", "func", "let"}, kind):
		return l.cellAt(kind, at)
	}
	return cell{}
}

func commentCell(l *line) cell {
	if l.comment == "" {
		return cell{}
	}
	return cell{"comment", l.width(len(l.code)), &l.commentPadding}
}

// kind returns "field" for a line of one field, member or setting, or else the keyword that begins it, or "".
func (l *line) kind() string {
	switch {
	case len(l.code) == 0 || !l.code[0].has(startsItem):
		return ""
	case l.code[0].has(startsCase):
		return "case"
	case l.find(func(p piece) bool { return p.has(startsItem) }) > 0:
		return "" // several items
	case l.code[0].has(startsField):
		return "field"
	}
	return l.code[0].text
}

// find returns the index of the first match that is outside brackets and does not begin the line, or 0.
func (l *line) find(matches func(piece) bool) int {
	depth := 0
	for i, p := range l.code {
		switch {
		case i > 0 && depth == 0 && matches(p):
			return i
		case p.opens():
			depth++
		case p.closes():
			depth--
		}
	}
	return 0
}

// cellAt returns the cell that a piece begins, or none for an index of 0.
func (l *line) cellAt(kind string, index int) cell {
	if index == 0 {
		return cell{}
	}
	return cell{kind, l.width(index), &l.code[index].padding}
}

// width counts the characters that the first n pieces take.
func (l *line) width(n int) (width int) {
	for i, p := range l.code[:n] {
		if i > 0 {
			width += gap(l.code[i-1], p)
		}
		width += utf8.RuneCountInString(p.text)
	}
	return width
}

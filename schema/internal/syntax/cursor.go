package syntax

import (
	"regexp"
	"slices"
	"strings"
)

// DeclarationKeywords lists the words that may begin a line of a file, outside any block.
var DeclarationKeywords = []string{
	"struct", "enum", "union", "type", "const", "func", "component", "table", "native", "protocol", "import", "bits",
}

var declarationStart = regexp.MustCompile(`(?m)^(` + strings.Join(DeclarationKeywords, "|") + `)\b`)

// ParseUnfinished parses as much as it can of a file that is being typed. If there are faults, each unindented
// keyword begins a declaration, so that neither a missing } nor the limit on faults hides those that follow.
func ParseUnfinished(source *Source) *File {
	var errors Errors
	file := ParseFile(source, &errors)
	if !errors.Any() {
		return file
	}
	file = &File{Source: source}
	var ends []int
	for _, match := range declarationStart.FindAllStringIndex(source.Text, -1) {
		ends = append(ends, match[0])
	}
	start := 0
	for _, end := range append(ends, len(source.Text)) {
		p := &parser{source: &Source{Text: source.Text[:end]}, errors: &Errors{}, token: token{Span: Span{start, start}}}
		p.next()
		p.file(file)
		start = end
	}
	return file
}

// Expectation says what may stand at a cursor.
type Expectation uint8

// The expectations.
const (
	ExpectNothing   Expectation = iota // in a comment, a literal or a new name
	ExpectItem                         // the first word of a declaration, a setting, a member or a statement
	ExpectType                         // and nothing else
	ExpectValue                        // or a type, as in [u8]T
	ExpectAttribute                    // after @
	ExpectLibrary                      // after import
)

// Cursor is the name at a place in a file.
type Cursor struct {
	Name                // empty between names
	Qualifiers []string // the a and b of a.b[i].name
	Expects    Expectation
}

// CursorAt returns the name that an offset is in or touches.
func (f *File) CursorAt(offset int) Cursor {
	text := f.Source.Text
	var before []token // on this line
	end := strings.LastIndexByte(text[:offset], '\n') + 1
	next := scan(text, end)
	for next.kind != newline && next.kind != endOfFile && (next.End < offset || next.End == offset && next.kind == symbol) {
		before = append(before, next)
		end = next.End
		next = scan(text, end)
	}
	cursor := Cursor{Name: Name{Span: Span{offset, offset}}}
	switch {
	case next.kind == word && next.Start <= offset:
		cursor.Name = Name{next.Span, next.text}
	case next.kind != symbol && next.Start < offset, strings.Contains(text[end:min(offset, next.Start)], "//"):
		return cursor
	}
	start := next.Start
	for len(before) > 0 && before[len(before)-1].text == "." {
		before = withoutIndexes(before[:len(before)-1])
		if len(before) == 0 {
			return cursor
		}
		qualifier := before[len(before)-1]
		cursor.Qualifiers = append(cursor.Qualifiers, qualifier.text)
		before, start = before[:len(before)-1], qualifier.Start
	}
	slices.Reverse(cursor.Qualifiers)
	previous := ""
	if len(before) > 0 {
		previous = before[len(before)-1].text
	}
	cursor.Expects = expectation(previous, rolesOf(f).at[start])
	return cursor
}

// withoutIndexes takes each [index] off the end of some tokens.
func withoutIndexes(tokens []token) []token {
	for depth := 0; len(tokens) > 0; tokens = tokens[:len(tokens)-1] {
		last := tokens[len(tokens)-1].text
		switch {
		case last == "]":
			depth++
		case depth == 0:
			return tokens
		case last == "[":
			depth--
		}
	}
	return nil
}

// expectation judges a name by its role, and by the token before it on its line.
func expectation(previous string, r role) Expectation {
	switch {
	case previous == "@":
		return ExpectAttribute
	case previous == "import" && r == 0:
		return ExpectLibrary
	case r == 0 && previous != "const" && slices.Contains(DeclarationKeywords, previous):
		return ExpectNothing // a new name; that of a const may be an import's
	case r&startsValue != 0, slices.Contains([]string{"if", "switch", "case", "check", "store", "delete", "edit"}, previous):
		return ExpectValue // until its line is finished, `if x` parses as a field
	case r&startsType != 0:
		return ExpectType
	case r&startsItem != 0, previous == "", previous == "{", previous == ";":
		return ExpectItem
	}
	return ExpectValue
}

package syntax

import (
	"slices"
	"strings"
)

// Comments returns the comment of each declaration under its name, and that of each field or member under "Declaration.name".
func (f *File) Comments() map[string]string {
	comments := map[string]string{}
	note := func(key string, name Name, keyword string) {
		text := f.Source.CommentOf(name.Start, keyword)
		if text != "" && comments[key] == "" {
			comments[key] = text
		}
	}
	var noteFields func(owner string, body []*Stmt)
	noteFields = func(owner string, body []*Stmt) {
		for _, stmt := range body {
			if stmt.Name.Text != "" {
				note(owner+"."+stmt.Name.Text, stmt.Name, "let")
			}
			for _, arm := range stmt.Arms {
				noteFields(owner, arm.Body)
			}
		}
	}
	for _, d := range f.Decls {
		note(d.Text, d.Name, d.Keyword)
		noteFields(d.Text, d.Body)
		for _, m := range d.Members {
			note(d.Text+"."+m.Text, m.Name, "")
		}
	}
	return comments
}

// CommentOf returns the comment lines just above a name, and then the comment that ends its line.
// A name has none unless it is the first on its line, but for a keyword.
func (s *Source) CommentOf(offset int, keyword string) string {
	before := strings.TrimSuffix(strings.TrimRight(s.Text[:offset], " \t"), keyword)
	above, beginsLine := strings.CutSuffix(strings.TrimRight(before, " \t"), "\n")
	if !beginsLine && strings.TrimSpace(before) != "" {
		return ""
	}
	var lines []string
	for above != "" {
		start := strings.LastIndexByte(above, '\n')
		text, isComment := commentText(above[start+1:])
		if !isComment {
			break
		}
		lines = append(lines, text)
		above = above[:max(start, 0)]
	}
	slices.Reverse(lines)
	return strings.TrimSpace(strings.Join(append(lines, s.commentAfter(offset)), "\n"))
}

// commentAfter returns the comment that ends a line, unless another field or member comes between.
func (s *Source) commentAfter(offset int) string {
	depth, separated := 0, false
	for {
		next := scan(s.Text, offset)
		switch {
		case next.kind == newline || next.kind == endOfFile:
			text, _ := commentText(s.Text[offset:next.Start])
			return text
		case separated:
			return ""
		case next.kind == symbol && strings.Contains("([{", next.text):
			depth++
		case next.kind == symbol && strings.Contains(")]}", next.text):
			depth--
		}
		separated = depth <= 0 && (next.text == ";" || next.text == ",")
		offset = next.End
	}
}

func commentText(line string) (text string, isComment bool) {
	text, isComment = strings.CutPrefix(strings.TrimSpace(line), "//")
	return strings.TrimSpace(text), isComment
}

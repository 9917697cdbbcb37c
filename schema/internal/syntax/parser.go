package syntax

import (
	"fmt"
	"strings"
)

// maxNesting bounds the depth of expressions, types and branches, and so the stack of all that walks them.
const maxNesting = 256

// parser descends recursively. After a fault it sees only the end of the file,
// so every rule returns at once; the rule for a list of lines then reports the
// fault and carries on at the next line.
type parser struct {
	source   *Source
	errors   *Errors
	token    token
	previous int // where the last token ended
	brackets int // open ( and [, inside which newlines mean nothing
	depth    int
	fault    *Error
}

func newParser(source *Source, errors *Errors) *parser {
	p := &parser{source: source, errors: errors}
	p.next()
	return p
}

// ParseFile parses a schema file, and adds its faults to errors.
func ParseFile(source *Source, errors *Errors) *File {
	file := &File{Source: source}
	newParser(source, errors).file(file)
	return file
}

func (p *parser) file(file *File) {
	for {
		p.lines(withoutCommas, func() { p.topLevel(file) })
		if !p.is("}") {
			return
		}
		p.errors.Add(p.source, p.token.Start, "this } closes nothing")
		p.next()
	}
}

// ParseType parses a source that holds one type. It returns nil after a fault.
func ParseType(source *Source, errors *Errors) *Type {
	return parseWhole(newParser(source, errors), (*parser).typ)
}

// ParseExpr parses a source that holds one expression. It returns nil after a fault.
func ParseExpr(source *Source, errors *Errors) *Expr {
	return parseWhole(newParser(source, errors), (*parser).expr)
}

// foreignOperators are those of other filter languages.
var foreignOperators = map[string]string{
	"=": "==", "and": "&&", "or": "||", "AND": "&&", "OR": "||", "contains": "contains(a, b)",
	"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=",
}

// parseWhole applies a rule to the whole of a flag's text.
func parseWhole[T Type | Expr](p *parser, rule func(*parser) *T) *T {
	p.brackets++
	p.skipNewlines()
	first := p.token
	if first.text == "." {
		p.fail("a path starts with a field's name: leave out the dot")
	}
	node := rule(p)
	operator := foreignOperators[p.token.text]
	if operator != "" {
		p.fail("unexpected " + p.token.text + " (did you mean " + operator + "?)")
	} else if first.text == "not" && p.token.kind == word {
		p.fail("expected an operator after not (did you mean !?)")
	} else if p.token.kind != endOfFile {
		p.expected("the end")
	}
	if p.fault != nil {
		p.errors.Add(p.source, p.fault.Offset, p.fault.Message)
		return nil
	}
	return node
}

func (p *parser) next() {
	if p.fault != nil {
		return
	}
	p.previous = p.token.End
	p.token = scan(p.source.Text, p.token.End)
	for p.brackets > 0 && p.token.kind == newline {
		p.token = scan(p.source.Text, p.token.End)
	}
}

func (p *parser) skipNewlines() {
	for p.token.kind == newline {
		p.next()
	}
}

// afterNewlines returns the first token from the current one that is not a newline.
func (p *parser) afterNewlines() token {
	t := p.token
	for t.kind == newline {
		t = scan(p.source.Text, t.End)
	}
	return t
}

func (p *parser) peek() token { return scan(p.source.Text, p.token.End) }

func (p *parser) is(text string) bool { return p.token.text == text }

// accept consumes the current token if it has that text, and reports whether it did.
func (p *parser) accept(text string) bool {
	found := p.is(text)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.expected(text)
	}
}

// expected fails with what should stand at the current token, and what does.
func (p *parser) expected(what string) {
	found := p.token.text
	switch p.token.kind {
	case endOfFile:
		found = "the end"
	case newline:
		found = "the end of the line"
	}
	hint := mistakeHints[[2]string{what, found}]
	rest := p.source.Text[p.token.Start:]
	if strings.HasPrefix(rest, "/*") || strings.HasPrefix(rest, "#") {
		hint = "a comment starts with //"
	}
	if hint != "" {
		hint = " (" + hint + ")"
	}
	p.fail(fmt.Sprintf("expected %s, found %.40s%s", what, found, hint))
}

// mistakeHints explains what other languages lead people to write, by what was expected and what was found.
var mistakeHints = map[[2]string]string{
	{"a type", ":"}:          "a field is a name and then a type, as in `health u8`",
	{"a type", ","}:          "each field has its own type, as in `x f32; y f32`",
	{"a new line or ;", "["}: "a list's length comes first, as in [3]u8",
	{"a new line or ;", "{"}: needsName,
	{"a new line or ;", "?"}: "write optional<T> for a type, and if and else for a choice",
	{"a new line or ;", ":"}: "a width is part of the type, as in u3",

	{"a comma or a new line", "{"}: needsName,
	{"a type", "{"}:                needsName,
}

const needsName = "a struct, an enum or a union needs a name of its own: declare it at the top level, and name it here"

// fail keeps the first error of a line, and turns the current token into the end of the file.
func (p *parser) fail(message string) {
	if p.fault == nil {
		p.fault = &Error{p.source, p.token.Start, message}
		p.token = token{Span: Span{p.token.Start, p.token.Start}}
	}
}

// descend counts a level of nesting. The caller restores p.depth.
func (p *parser) descend() {
	p.depth++
	if p.depth > maxNesting {
		p.fail(fmt.Sprintf("this is nested deeper than the limit of %d", maxNesting))
	}
}

// attempt runs a rule and reports whether it fitted. If it did not, nothing was consumed.
func (p *parser) attempt(rule func()) bool {
	saved := *p
	rule()
	if p.fault == nil {
		return true
	}
	*p = saved
	return false
}

// name reads an identifier. What describes it for the error.
func (p *parser) name(what string) Name {
	name := Name{p.token.Span, p.token.text}
	if p.token.kind != word || name.Text[0] == '$' {
		p.expected(what)
	}
	p.next()
	return name
}

// qualifiedName reads a name that may come from another file.
func (p *parser) qualifiedName(what string) Name {
	name := p.name(what)
	if p.accept(".") {
		member := p.name(what)
		name.Text, name.End = name.Text+"."+member.Text, member.End
	}
	return name
}

// bracketed reads comma-separated items from the current token, an opening bracket, to closer.
func (p *parser) bracketed(closer string, item func()) {
	p.brackets++
	p.next()
	for p.fault == nil && !p.is(closer) {
		item()
		if !p.accept(",") {
			break
		}
	}
	p.brackets--
	if closer == ">" && len(p.token.text) == 2 && p.token.text[0] == '>' {
		p.token.text, p.token.End = ">", p.token.Start+1 // half of >> or >=
	}
	p.expect(closer)
}

func (p *parser) atLineEnd() bool {
	return p.token.kind == newline || p.token.kind == endOfFile || p.is(";") || p.is("}")
}

func (p *parser) expectLineEnd() {
	if !p.atLineEnd() && !p.is("case") && (!p.is("default") || p.peek().text != ":") {
		p.expected("a new line or ;")
	}
}

// Whether commas separate the items of a block, as new lines and semicolons always do.
const (
	withCommas    = true
	withoutCommas = false
)

// lines reads items up to a closing brace or the end of the file, and recovers from a fault in each.
func (p *parser) lines(commas bool, item func()) {
	if p.fault != nil {
		return
	}
	for depth := p.depth; !p.errors.Full(); p.depth = depth {
		for p.token.kind == newline || p.is(";") || commas && p.is(",") {
			p.next()
		}
		if p.is("}") || p.token.kind == endOfFile {
			return
		}
		start := p.token.Start
		item()
		if p.fault != nil {
			p.errors.Add(p.source, p.fault.Offset, p.fault.Message)
			p.skipLine(start, p.fault.Offset)
		}
	}
	p.token = token{Span: Span{len(p.source.Text), len(p.source.Text)}}
}

// skipLine moves past the faulty item that began at start, with any block that it opens.
func (p *parser) skipLine(start, fault int) {
	p.fault, p.brackets = nil, 0
	braces := 0
	for p.token = scan(p.source.Text, start); p.token.kind != endOfFile; p.next() {
		switch {
		case braces == 0 && p.atLineEnd() && (p.token.Start >= fault || p.is("}")):
			return
		case p.is("{"):
			braces++
		case p.is("}"):
			braces--
		}
	}
}

// block reads lines between braces.
func (p *parser) block(commas bool, item func()) {
	if p.afterNewlines().text == "{" {
		p.skipNewlines()
	}
	open := p.token.Start
	p.descend()
	p.expect("{")
	p.lines(commas, item)
	p.depth--
	if p.fault == nil && p.token.kind == endOfFile {
		p.errors.Add(p.source, open, "this { is never closed")
		p.previous = p.token.Start // so the block reaches the end of the file
		return
	}
	p.expect("}")
}

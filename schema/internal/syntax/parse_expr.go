package syntax

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
)

// precedence is Go's. ?? binds tighter than a comparison, so that `a ?? 0 < 5` compares a or 0.
var precedence = map[string]int{
	"||": 1,
	"&&": 2,
	"==": 3, "!=": 3, "<": 3, "<=": 3, ">": 3, ">=": 3,
	"??": 4,
	"+":  5, "-": 5, "|": 5, "^": 5,
	"*": 6, "/": 6, "%": 6, "<<": 6, ">>": 6, "&": 6, "&^": 6,
}

func (p *parser) finish(e *Expr, start int) *Expr {
	e.Span = Span{start, max(start, p.previous)}
	return e
}

// expr reads c ? a : b, which binds loosest and groups to the right. A line may begin with its ? or its :.
func (p *parser) expr() *Expr {
	start, depth := p.token.Start, p.depth
	condition := p.binary(1)
	if p.afterNewlines().text != "?" {
		return condition
	}
	side := func(mark string) *Expr {
		p.skipNewlines()
		p.expect(mark)
		p.skipNewlines()
		return p.expr()
	}
	p.descend()
	choice := &Expr{Kind: Choice, X: condition, Args: []*Expr{side("?"), side(":")}}
	p.depth = depth
	return p.finish(choice, start)
}

func (p *parser) binary(weakest int) *Expr {
	start, depth := p.token.Start, p.depth
	left := p.unary()
	for precedence[p.token.text] >= weakest {
		operator := p.token.text
		p.descend()
		p.next()
		p.skipNewlines()
		left = p.finish(&Expr{Kind: Binary, Text: operator, X: left, Y: p.binary(precedence[operator] + 1)}, start)
	}
	p.depth = depth
	return left
}

func (p *parser) unary() *Expr {
	start, depth := p.token.Start, p.depth
	defer func() { p.depth = depth }()
	p.descend()
	operator := p.token.text
	if operator == "-" || operator == "+" || operator == "!" || operator == "^" {
		p.next()
		return p.finish(&Expr{Kind: Unary, Text: operator, X: p.unary()}, start)
	}
	table := p.genericTable()
	if table != nil {
		return p.suffixes(table)
	}
	return p.suffixes(p.operand())
}

func (p *parser) suffixes(e *Expr) *Expr {
	for start := e.Start; p.is(".") || p.is("(") || p.is("["); p.finish(e, start) {
		p.descend()
		outer := &Expr{X: e}
		switch p.token.text {
		case ".":
			p.next()
			outer.Kind, outer.Text = Select, p.name("a field's name").Text
		case "(":
			outer.Kind = Call
			p.bracketed(")", func() { outer.Args = append(outer.Args, p.runOrExpr()) })
		case "[":
			outer.Kind = Index
			p.bracketed("]", func() { outer.Args = append(outer.Args, p.expr()) })
		}
		e = outer
	}
	return e
}

func (p *parser) operand() *Expr {
	e := &Expr{Span: p.token.Span, Text: p.token.text}
	switch {
	case p.token.kind == word:
		e.Kind = Ident
	case p.token.kind == number:
		e.Kind = Number
	case p.token.kind == quoted:
		p.unquote(e)
	case p.token.kind == hexString:
		digits, closed := strings.CutSuffix(e.Text[len(`hex"`):], `"`)
		bytes, err := hex.DecodeString(strings.ReplaceAll(digits, " ", ""))
		if err != nil || !closed {
			p.fail("a hex literal holds pairs of hex digits between quotes")
		}
		e.Kind, e.Text = Hex, string(bytes)
	case p.is("["):
		e.Kind = List
		p.bracketed("]", func() { e.Args = append(e.Args, p.expr()) })
		return p.finish(e, e.Start)
	case p.is("("):
		p.brackets++
		p.next()
		inner := p.expr()
		p.brackets--
		p.expect(")")
		return p.finish(inner, e.Start)
	default:
		p.expected("a value")
	}
	p.next()
	return e
}

func (p *parser) unquote(e *Expr) {
	e.Kind = String
	if e.Text[0] == '\'' {
		e.Kind = Char
	}
	text, err := strconv.Unquote(e.Text)
	switch {
	case e.Kind == Char && (err != nil || text == ""):
		p.fail(`single quotes hold one character; write text in "double quotes"`)
	case err != nil:
		p.fail("this string is not closed, or has a bad escape")
	}
	e.Text = text
}

func (p *parser) runOrExpr() *Expr {
	start := p.token.Start
	first := p.expr()
	if !p.accept("..") {
		return first
	}
	run := &Expr{Kind: Run, X: first}
	if !p.is(")") && !p.is(",") {
		run.Y = p.expr()
	}
	return p.finish(run, start)
}

// argument reads a type's argument or a list's length: an expression, a type, or the rest of the region.
func (p *parser) argument() *Expr {
	start := p.token.Start
	if p.accept("...") {
		rest := &Expr{Kind: Rest}
		if p.accept("-") {
			rest.X = p.binary(precedence["*"])
		}
		return p.finish(rest, start)
	}
	generic := p.genericType()
	if generic != nil {
		return generic
	}
	return p.expr()
}

// genericType reads a type with type arguments if one is next, and else consumes nothing.
func (p *parser) genericType() *Expr {
	probe := *p
	probe.qualifiedName("")
	var t *Type
	if !probe.is("<") || !p.attempt(func() { t = p.typ() }) {
		return nil
	}
	return &Expr{Span: t.Span, Kind: TypeExpr, Type: t}
}

// genericTable reads a table with type arguments if one is next and keys follow it, and else consumes nothing.
// The arguments may only be names, so that looking ahead for them cannot nest.
func (p *parser) genericTable() *Expr {
	const longest = 32 // tokens
	probe, last := *p, ""
	for range longest {
		if probe.token.kind != word && !slices.Contains([]string{".", ",", "<", ">", ">>"}, probe.token.text) {
			break
		}
		last = probe.token.text
		probe.next()
	}
	if p.token.kind != word || !probe.is("[") || !strings.HasSuffix(last, ">") {
		return nil
	}
	return p.genericType()
}

func (p *parser) typ() *Type {
	t, depth := &Type{Span: p.token.Span}, p.depth
	p.descend()
	switch {
	case p.is("["):
		p.listLength(t)
		t.Item = p.typ()
	case p.token.kind == word && p.token.text[0] == '$':
		t.Name = p.token.text
		p.next()
	default:
		t.Name = p.qualifiedName("a type").Text
		if p.is("<") {
			p.bracketed(">", func() { t.TypeArgs = append(t.TypeArgs, p.typ()) })
		}
		if p.is("(") {
			p.bracketed(")", func() { t.Args = append(t.Args, p.argument()) })
		}
	}
	t.End, p.depth = max(t.Start, p.previous), depth
	return t
}

func (p *parser) listLength(list *Type) {
	p.brackets++
	p.next()
	if p.is("]") {
		p.fail("a list needs a length: a prefix as in [u8]T, a count as in [3]T, or [...]T")
	}
	if p.is("until") && p.peek().kind == word {
		p.next()
		if p.peek().text == "]" {
			list.Last = new(p.name("a field's name"))
		} else {
			list.Until = p.typ()
			p.expect("=")
		}
	}
	if list.Last == nil {
		list.Length = p.argument()
	}
	p.brackets--
	p.expect("]")
}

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

// finish gives e the span from start to the last token read.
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

// binary reads operands joined by operators whose precedence is at least weakest.
func (p *parser) binary(weakest int) *Expr {
	start, depth := p.token.Start, p.depth
	left := p.unary()
	for precedence[p.token.text] >= weakest {
		operator := p.token.text
		p.descend()
		p.next()
		p.skipNewlines()
		right := p.binary(precedence[operator] + 1)
		left = p.finish(&Expr{Kind: Binary, Text: operator, X: left, Y: right}, start)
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

// suffixes reads the selections, calls and indexes that follow an operand.
func (p *parser) suffixes(e *Expr) *Expr {
	start := e.Start
	for p.is(".") || p.is("(") || p.is("[") {
		p.descend()
		outer := &Expr{X: e}
		switch p.token.text {
		case ".":
			p.next()
			outer.Kind = Select
			outer.Text = p.name("a field's name").Text
		case "(":
			outer.Kind = Call
			p.bracketed(")", func() { outer.Args = append(outer.Args, p.runOrExpr()) })
		case "[":
			outer.Kind = Index
			p.bracketed("]", func() { outer.Args = append(outer.Args, p.expr()) })
		}
		e = p.finish(outer, start)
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

// runOrExpr reads an argument of a call, which may be a run of fields: a..b or a.. to the end.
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

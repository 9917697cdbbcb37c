package syntax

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
	t.End = max(t.Start, p.previous)
	p.depth = depth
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
	if !probe.is("<") {
		return nil
	}
	parsed := p.attempt(func() { t = p.typ() })
	if !parsed {
		return nil
	}
	return &Expr{Span: t.Span, Kind: TypeExpr, Type: t}
}

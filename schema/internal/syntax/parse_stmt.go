package syntax

func (p *parser) body() (body []*Stmt) {
	p.block(withoutCommas, func() { body = append(body, p.stmt()) })
	return body
}

// stmt reads a statement. Keywords are contextual, so a line that starts with one may still be a field.
func (p *parser) stmt() *Stmt {
	start := p.token.Start
	var stmt *Stmt
	switch p.token.text {
	case "if", "switch":
		stmt = p.fieldIfAny()
		if stmt == nil {
			stmt = p.branch()
		}
	case "let", "check", "align", "pad", "store", "delete", "restart", "edit":
		stmt = p.keywordOrField()
	default:
		stmt = p.field()
	}
	stmt.Span = Span{start, max(start, p.previous)}
	return stmt
}

// fieldIfAny reads the line as a field if it is one, and else consumes nothing.
func (p *parser) fieldIfAny() (field *Stmt) {
	isField := p.attempt(func() {
		field = p.field()
		if p.afterNewlines().text == "{" {
			p.expected("a statement")
		}
	})
	if !isField {
		return nil
	}
	return field
}

// keywordOrField reads a line that begins with a keyword both as a statement and as a field. If both fit, it keeps both.
func (p *parser) keywordOrField() *Stmt {
	before := *p
	field := p.fieldIfAny()
	afterField := *p
	*p = before
	stmt := p.keywordStmt()
	if p.fault != nil && field != nil {
		*p = afterField
		return field
	}
	stmt.AsField = field
	return stmt
}

func (p *parser) keywordStmt() *Stmt {
	stmt := &Stmt{}
	if p.is("pad") && p.peek().text == "(" {
		stmt.Kind = PadStmt
		stmt.Type = p.typ()
		p.expectLineEnd()
		return stmt
	}
	switch p.name("").Text {
	case "let":
		stmt.Kind = LetStmt
		stmt.Name = p.name("a name")
		if p.token.kind == word || p.is("[") {
			stmt.Type = p.typ()
		}
		stmt.Attributes = p.attributes()
		p.expect("=")
		stmt.Value = p.expr()
		stmt.Attributes = append(stmt.Attributes, p.attributes()...)
	case "check":
		stmt.Kind = CheckStmt
		stmt.Value = p.expr()
	case "align":
		stmt.Kind = AlignStmt
	case "edit":
		stmt.Kind = EditStmt
		stmt.Value = p.expr()
	case "restart":
		stmt.Kind = RestartStmt
	case "store":
		stmt.Kind = StoreStmt
		stmt.Target = p.tableEntry()
		p.expect("=")
		stmt.Value = p.stored()
	case "delete":
		stmt.Kind = DeleteStmt
		stmt.Target = p.tableEntry()
	default:
		p.expected("(")
	}
	p.expectLineEnd()
	return stmt
}

func (p *parser) field() *Stmt {
	stmt := &Stmt{Kind: FieldStmt, Name: p.name("a field's name")}
	stmt.Type = p.typ()
	stmt.Attributes = p.attributes()
	if p.accept("from") {
		stmt.Target = p.tableEntry()
	}
	if p.accept("=") {
		stmt.Value = p.expr()
	}
	stmt.Attributes = append(stmt.Attributes, p.attributes()...)
	stmt.Span = Span{stmt.Name.Start, max(stmt.Name.Start, p.previous)}
	p.expectLineEnd()
	return stmt
}

// tableEntry reads an expression whose table may have type arguments, as in Values<T>[key].
func (p *parser) tableEntry() *Expr {
	table := p.genericType()
	if table != nil {
		return p.suffixes(table)
	}
	return p.expr()
}

// stored reads what follows the = of a store.
func (p *parser) stored() *Expr {
	start := p.token.Start
	if !p.accept("{") {
		return p.expr()
	}
	p.expect("}")
	return p.finish(&Expr{Kind: Empty}, start)
}

func (p *parser) branch() *Stmt {
	if p.accept("switch") {
		stmt := &Stmt{Kind: SwitchStmt, Value: p.condition()}
		p.block(withoutCommas, func() { p.caseOrStmt(stmt) })
		return stmt
	}
	start := p.token.Start
	p.next()
	stmt := &Stmt{Kind: IfStmt, Value: p.condition(), Arms: make([]Arm, 2)}
	stmt.Arms[0].Body = p.body()
	after := p.afterNewlines()
	if after.text == "else" && p.opensElse(after) {
		p.skipNewlines()
		p.next()
		if p.is("if") {
			p.descend()
			stmt.Arms[1].Body = []*Stmt{p.branch()}
			p.depth--
		} else {
			stmt.Arms[1].Body = p.body()
		}
	}
	stmt.Span = Span{start, max(start, p.previous)}
	return stmt
}

// opensElse reports whether the word else begins a branch, and is not the name of a field.
func (p *parser) opensElse(keyword token) bool {
	next := scan(p.source.Text, keyword.End)
	return next.text == "{" || next.text == "if" || next.kind == newline
}

func (p *parser) condition() *Expr {
	condition := p.expr()
	if p.is("=") {
		p.fail("unexpected = (did you mean ==?)")
	}
	return condition
}

// caseOrStmt reads a line of a switch: a label, which starts an arm, or a statement of the latest arm.
func (p *parser) caseOrStmt(parent *Stmt) {
	var stmt *Stmt
	if p.is("case") || p.is("default") {
		stmt = p.fieldIfAny()
		if stmt == nil {
			parent.Arms = append(parent.Arms, p.caseLabel())
			return
		}
	}
	if len(parent.Arms) == 0 {
		p.expected("case or default")
		return
	}
	if stmt == nil {
		stmt = p.stmt()
	}
	arm := &parent.Arms[len(parent.Arms)-1]
	arm.Body = append(arm.Body, stmt)
}

func (p *parser) caseLabel() Arm {
	arm := Arm{Span: p.token.Span}
	keyword := p.name("").Text
	for more := keyword == "case"; more; {
		p.skipNewlines()
		arm.Values = append(arm.Values, p.expr())
		more = p.accept(",")
	}
	p.expect(":")
	return arm
}

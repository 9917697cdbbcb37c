package syntax

import "strconv"

func (p *parser) topLevel(file *File) {
	start := p.token.Start
	keyword := p.token.text
	switch keyword {
	case "import":
		p.next()
		imported := Import{Quoted: p.token.kind == quoted}
		imported.Name = p.nameOrString("a library's name or a quoted path")
		file.Imports = append(file.Imports, imported)
	case "bits":
		if len(file.Decls) > 0 {
			p.fail("the bit order must come before the file's declarations")
		}
		p.next()
		file.MSBFirst = p.is("msb")
		if !p.accept("msb") && !p.accept("lsb") {
			p.expected("msb or lsb")
		}
	case "protocol":
		p.next()
		p.block(withCommas, func() { file.Settings = append(file.Settings, p.setting()) })
		file.Protocol = Span{start, p.previous}
		return
	case "const", "func", "enum", "type", "struct", "union", "native", "component", "table":
		p.next()
		decl := p.decl(keyword)
		decl.Extent = Span{start, p.previous}
		if p.fault == nil {
			file.Decls = append(file.Decls, decl)
		}
		if p.source.Text[p.previous-1] == '}' {
			return
		}
	default:
		p.expected("a declaration (struct, enum, union, type, const, func, component, table, native, protocol or import)")
	}
	p.expectLineEnd()
}

func (p *parser) nameOrString(what string) Name {
	if p.token.kind != quoted {
		return p.name(what)
	}
	text, err := strconv.Unquote(p.token.text)
	if err != nil {
		p.fail("this string is malformed")
	}
	name := Name{p.token.Span, text}
	p.next()
	return name
}

func (p *parser) setting() Setting {
	var setting Setting
	switch p.token.text {
	case "port", "mtu":
		setting.Name = p.name("")
		setting.Value = p.expr()
	case "root", "client", "server", "transport":
		setting.Name = p.name("")
		setting.Type = p.typ()
	default:
		p.expected("port, mtu, transport, root, client or server")
	}
	if !p.is(",") {
		p.expectLineEnd()
	}
	return setting
}

func (p *parser) decl(keyword string) *Decl {
	decl := &Decl{Keyword: keyword}
	switch keyword {
	case "const":
		decl.Name = p.qualifiedName("the constant's name")
		p.expect("=")
		decl.Value = p.expr()
	case "func":
		decl.Name = p.name("the func's name")
		if !p.is("(") {
			p.expected("(")
		}
		decl.Params = p.names("(", ")")
		p.expect("=")
		p.skipNewlines()
		decl.Value = p.expr()
	case "component":
		p.component(decl)
	default:
		decl.Name = p.name("the " + keyword + "'s name")
		if keyword != "enum" {
			decl.TypeParams = p.names("<", ">")
			decl.Params = p.names("(", ")")
		}
		p.definition(decl)
	}
	return decl
}

// definition reads what follows the name and the parameters.
func (p *parser) definition(decl *Decl) {
	switch decl.Keyword {
	case "type":
		p.expect("=")
		decl.Type = p.typ()
	case "native":
		decl.Type = p.typ()
	case "struct":
		if p.accept("=") {
			inline := p.name("a field's name")
			decl.Inline = &inline
		}
		decl.Attributes = p.attributes()
		decl.Body = p.body()
	case "table":
		if p.is("[") {
			p.bracketed("]", func() { decl.Keys = append(decl.Keys, p.typ()) })
		}
		decl.Type = p.typ()
		decl.Attributes = p.attributes()
	default:
		if p.afterNewlines().text != "{" && !p.is("@") {
			decl.Type = p.typ()
		}
		decl.Attributes = p.attributes()
		p.block(withCommas, func() { decl.Members = append(decl.Members, p.member(decl.Keyword == "union")) })
	}
}

func (p *parser) component(decl *Decl) {
	decl.Name = p.nameOrString("the component's name")
	if p.accept("=") {
		decl.Value = p.operand() // no more, since a list type may follow
	}
	decl.Attributes = p.attributes()
	if p.afterNewlines().text == "{" {
		decl.Body = p.body()
		return
	}
	decl.Type = p.typ()
	decl.Attributes = append(decl.Attributes, p.attributes()...)
}

func (p *parser) names(opener, closer string) (names []Name) {
	if p.is(opener) {
		p.bracketed(closer, func() { names = append(names, p.name("a parameter's name")) })
	}
	return names
}

func (p *parser) member(hasType bool) Member {
	member := Member{Name: p.name("a member's name")}
	if hasType && !p.atLineEnd() && !p.is(",") && !p.is("=") {
		member.Type = p.typ()
	}
	if p.accept("=") {
		member.Value = p.expr()
	}
	if !p.is(",") && !p.atLineEnd() {
		p.expected("a comma or a new line")
	}
	return member
}

func (p *parser) attributes() (attributes []Attribute) {
	for p.accept("@") {
		attribute := Attribute{Name: p.name("an attribute's name")}
		if p.is("(") && attribute.Text == "deliver" {
			p.bracketed(")", func() { attribute.Options = p.options() })
		} else if p.is("(") {
			p.bracketed(")", func() { attribute.Arg = p.argument() })
		}
		attributes = append(attributes, attribute)
	}
	return attributes
}

func (p *parser) options() (options []Option) {
	for !p.is(")") {
		option := Option{Name: p.name("an option, as in `order: seq`")}
		p.expect(":")
		if option.Text == "as" {
			option.Type = p.typ()
		} else {
			option.Value = p.expr()
		}
		options = append(options, option)
		if !p.accept(",") {
			break
		}
	}
	return options
}

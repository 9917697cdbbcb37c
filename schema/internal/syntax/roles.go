package syntax

// role says what the parser took a token for, where its text does not tell.
type role uint8

const (
	startsItem  role = 1 << iota // a declaration, a setting, a member, a statement or a case
	startsField                  // of those, a setting, a member or a field: a name and what it is
	startsCase                   // `case` or `default`
	startsType
	startsValue // an expression, or a table's keys
	infix       // a binary operator, or the ? or : of a choice
)

// roles holds the role of the token at each offset of a source.
type roles struct {
	text string
	at   []role
}

func rolesOf(f *File) roles {
	r := roles{f.Source.Text, make([]role, len(f.Source.Text)+1)}
	for _, setting := range f.Settings {
		r.field(setting.Name, setting.Type, setting.Value)
	}
	for _, d := range f.Decls {
		r.decl(d)
	}
	return r
}

// after returns the token that follows an offset, on that line or a later one.
func (r roles) after(offset int) token {
	next := scan(r.text, offset)
	for next.kind == newline {
		next = scan(r.text, next.End)
	}
	return next
}

func (r roles) decl(d *Decl) {
	r.at[d.Extent.Start] |= startsItem
	r.types(d.Type)
	r.types(d.Keys...)
	r.values(d.Value)
	r.attributes(d.Attributes)
	r.body(d.Body)
	for _, m := range d.Members {
		r.field(m.Name, m.Type, m.Value)
	}
	if len(d.Keys) > 0 {
		bracket := r.after(d.End)
		for bracket.text != "[" {
			bracket = r.after(bracket.End)
		}
		r.at[bracket.Start] |= startsValue
	}
}

func (r roles) field(name Name, t *Type, value *Expr) {
	r.at[name.Start] |= startsItem | startsField
	r.types(t)
	r.values(value)
}

func (r roles) body(body []*Stmt) {
	for _, stmt := range body {
		stmt = stmt.LikelyReading()
		r.at[stmt.Start] |= startsItem
		if stmt.Kind == FieldStmt {
			r.at[stmt.Start] |= startsField
		}
		r.types(stmt.Type)
		r.values(stmt.Value, stmt.Target)
		r.attributes(stmt.Attributes)
		for _, arm := range stmt.Arms {
			if stmt.Kind == SwitchStmt {
				r.at[arm.Start] |= startsItem | startsCase
			}
			r.values(arm.Values...)
			r.body(arm.Body)
		}
	}
}

// LikelyReading chooses between a statement and its AsField without the checker, which alone knows the types.
// It takes `check Kind` for a field, and `check valid(x)` and `let x = 1` for statements.
func (s *Stmt) LikelyReading() *Stmt {
	if s.AsField == nil {
		return s
	}
	t := s.AsField.Type
	if s.Kind == CheckStmt && len(t.Args) == 0 || s.Target == nil && len(t.TypeArgs) > 0 {
		return s.AsField
	}
	return s
}

func (r roles) attributes(attributes []Attribute) {
	for _, attribute := range attributes {
		r.values(attribute.Arg)
		for _, option := range attribute.Options {
			r.types(option.Type)
			r.values(option.Value)
		}
	}
}

func (r roles) types(types ...*Type) {
	for _, t := range types {
		if t != nil {
			r.at[t.Start] |= startsType
			r.types(t.Until, t.Item)
			r.types(t.TypeArgs...)
			r.values(t.Length)
			r.values(t.Args...)
		}
	}
}

func (r roles) values(values ...*Expr) {
	for _, value := range values {
		value.Walk(func(e *Expr) {
			r.at[e.Start] |= startsValue
			r.types(e.Type)
			switch {
			case e.Kind == Binary:
				r.at[r.after(e.X.End).Start] |= infix
			case e.Kind == Choice:
				r.at[r.after(e.X.End).Start] |= infix
				r.at[r.after(e.Args[0].End).Start] |= infix
			case e.Kind == Rest && e.X != nil:
				r.at[r.after(e.Start+len("...")).Start] |= infix
			}
		})
	}
}

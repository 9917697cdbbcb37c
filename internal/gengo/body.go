package gengo

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// enter makes a statement the current one.
func (f *function) enter(stmt *types.Stmt) {
	if f.stmt, f.where = stmt, f.owner.Name; stmt.Field != nil {
		f.where += "." + stmt.Field.Name
	}
}

// onField writes code whose failures belong to a field.
func (f *function) onField(field *types.Field, body func()) {
	name := field.Name
	if field.Slot >= 0 && field.Slot == f.owner.Inline {
		name = ""
	}
	f.named(name, "", body)
}

func (f *function) siteOf(field *types.Field) site {
	s := site{t: field.Type, clamp: field.Clamp, field: field}
	if m := f.owner.memberOf[field]; m != nil {
		s.place = f.self.dot(m.name)
	}
	return s
}

// statements writes a body. The statements without branches go to leaves, which says how many it took.
func (f *function) statements(body []*types.Stmt, leaves func([]*types.Stmt) int) {
	for len(body) > 0 {
		stmt := body[0]
		f.enter(stmt)
		if f.mode == reading && f.owner.Has(types.UsesTables) && len(f.taken) == 0 {
			f.claimKeys(stmt)
		}
		if stmt.Arms == nil {
			body = body[leaves(body):]
		} else {
			f.branches(stmt, leaves)
			body = body[1:]
		}
	}
}

// single adapts a function that writes one statement.
func single(write func(*types.Stmt)) func([]*types.Stmt) int {
	return func(body []*types.Stmt) int {
		write(body[0])
		return 1
	}
}

func (f *function) branches(stmt *types.Stmt, leaves func([]*types.Stmt) int) {
	outer := f.taken
	// A decoder clears the fields of branches that it does not take. A simple if does so in its other arm.
	clears := f.mode == reading && len(outer) == 0
	simple := stmt.Kind != types.SwitchStmt && !slices.ContainsFunc(slices.Concat(stmt.Arms[0].Body, stmt.Arms[1].Body),
		func(s *types.Stmt) bool { return s.Arms != nil })
	var stale []*member
	if clears && simple {
		stale = f.membersIn(stmt)
	}
	arm := func(i int) func() {
		return func() {
			f.taken = append(slices.Clip(outer), branch{stmt, i})
			f.statements(stmt.Arms[i].Body, leaves)
			for _, m := range stale {
				if !slices.ContainsFunc(m.stmts, func(s *types.Stmt) bool { return slices.Contains(stmt.Arms[i].Body, s) }) {
					f.clear(m.t, f.self.dot(m.name))
				}
			}
			f.taken = outer
		}
	}
	switch stmt.Kind {
	case types.MoreStmt:
		f.tail(stmt, arm(0), arm(1))
	case types.IfStmt:
		f.either(f.subject(stmt).code, arm(0), arm(1))
	default:
		f.cases(stmt, arm)
	}
	if clears && !simple {
		f.clearUnreached(stmt)
	}
}

// membersIn returns the Go fields of a statement's branches.
func (f *function) membersIn(stmt *types.Stmt) (members []*member) {
	types.Walk([]*types.Stmt{stmt}, func(s *types.Stmt) {
		if m := cmp.Or(f.owner.memberOf[s.Field], f.owner.tails[s]); m != nil && s != stmt && m.stmts[0] == s {
			members = append(members, m)
		}
	})
	return members
}

func (f *function) clearUnreached(stmt *types.Stmt) {
	for members := f.membersIn(stmt); len(members) > 0; {
		reached, alike := f.reaches(members[0].stmts...), 1
		for alike < len(members) && f.reaches(members[alike].stmts...) == reached {
			alike++
		}
		f.when(not(reached), func() {
			for _, m := range members[:alike] {
				f.clear(m.t, f.self.dot(m.name))
			}
		})
		members = members[alike:]
	}
}

// subject returns what an if or a switch looks at.
func (f *function) subject(stmt *types.Stmt) (t term) {
	if f.mode == comparing {
		return f.expr(stmt.Expr)
	}
	f.named("", "", func() { t = f.guarded(f.expr(stmt.Expr)) })
	return t
}

func (f *function) tail(stmt *types.Stmt, given, missing func()) {
	flag := f.takes(branch{stmt, 0})
	if f.mode == reading {
		f.line("%s = r.Left() >= 8", flag)
	}
	f.either(flag, func() {
		if f.mode != writing {
			given()
			return
		}
		begin := f.local("tail", "w.Pos()")
		given()
		f.named("", "", func() {
			f.failIf("w.Pos()+w.Padding(1, w.RegionStart())-"+begin+" < 8", "w.Pos()",
				problem{kind: bitio.Value, format: "the optional tail ends in the byte where it begins, so a reader would not see it"})
		})
	}, func() {
		if f.mode == writing {
			f.line("w.EndsHere(0, 0)")
		}
		missing()
	})
}

func (f *function) cases(stmt *types.Stmt, arm func(int) func()) {
	subject, hasDefault := f.subject(stmt), false
	if subject.class == types.IntClass && subject.constant() {
		subject.code = subject.typed(wide(subject))
	}
	f.line("switch %s {", subject.code)
	for i, a := range stmt.Arms {
		var values []string
		for _, value := range a.Values {
			if subject.class != types.IntClass {
				values = append(values, constant(value).code)
			} else if value.Int.Within(subject.lo, subject.hi) {
				values = append(values, subject.literal(value.Int))
			}
		}
		switch {
		case a.Values == nil:
			hasDefault = true
			f.line("default:")
		case values == nil:
			continue
		default:
			f.line("case %s:", strings.Join(values, ", "))
		}
		arm(i)()
	}
	if !hasDefault && f.mode != comparing {
		f.line("default:")
		f.failIf("true", f.pos(), problem{f.forbidden(), "no case for " + literally(stmt.Expr.Source) + " = %v", []string{subject.code}})
		f.line("return")
	} else if !hasDefault {
		f.line("default:\nreturn false")
	}
	f.line("}")
}

// effect writes a statement that takes no bits, now or when it can be computed.
func (f *function) effect(stmt *types.Stmt) {
	late := stmt.Ahead
	if f.mode == writing {
		late = f.isLate(stmt.Expr) || f.isLate(stmt.Entry) || stmt.Field != nil && f.isLate(stmt.Field.Value)
	}
	if late && !f.settling {
		f.postpone(stmt, f.rank(stmt), func() { f.effect(stmt) })
		return
	}
	switch stmt.Kind {
	case types.FieldStmt:
		f.onField(stmt.Field, func() { f.let(stmt.Field) })
	case types.CheckStmt:
		f.named("", "", func() {
			f.failIf(not(f.guarded(f.expr(stmt.Expr)).code), f.pos(), problem{kind: bitio.Check, format: "check " + literally(stmt.Expr.Source) + " fails"})
		})
	default:
		f.changeTable(stmt)
	}
}

// rank orders postponed statements: a decoder takes them as they come, and an encoder as they depend on each other.
func (f *function) rank(stmt *types.Stmt) int {
	if f.mode == writing {
		return stmt.Rank
	}
	return stmt.Seq
}

func (f *function) let(field *types.Field) {
	if slices.ContainsFunc(field.Value.Fields, func(source *types.Field) bool { return source.Type.Nullable }) {
		f.refuse("the let may be null")
	}
	value := f.guarded(f.expr(field.Value))
	if m := f.owner.memberOf[field]; m != nil && f.mode == reading {
		f.assign(f.siteOf(field), value, field.Value)
	} else if m != nil && f.mode == writing && field.Given {
		f.verifyGiven(field)
	}
}

// assign sets a Go variable to a number, a bool or text.
func (f *function) assign(s site, value term, e *types.Expr) {
	switch goType := f.goType(s.t); {
	case value.class == types.IntClass && !value.within(s.t.Min, s.t.Max):
		f.refuse("%s may not fit in %s", e.Source, s.t.Name)
	case value.class == types.FloatClass:
		f.line("%s = %s", s.place, narrowed(value, goType))
	case goType == "[]byte":
		f.line("%s = append(%s, %s...)", s.place, s.place.index(":0"), value.code)
	default:
		f.line("%s = %s", s.place, value.as(goType))
	}
}

// mismatch returns the condition that a field does not hold what its expression gives, and the failure that that is.
func (f *function) mismatch(field *types.Field, got term) (string, problem) {
	want := f.guarded(f.derived(field))
	verb, p := "%v", problem{kind: bitio.Check, args: []string{got.code, want.code}}
	if want.class == types.TextClass {
		verb = "%q"
	} else if want.class == types.IntClass && (field.Value.Uses(types.Hash) || strings.HasPrefix(field.Value.Source, "0x")) {
		verb = "%#x"
	}
	if want.class == types.IntClass && want.constant() && !want.within(rangeOf("int32")) {
		p.args[1] = want.typed(wide(want))
	}
	if p.format = "is " + verb + ", but " + literally(field.Value.Source) + " is " + verb; field.Constant() {
		p.kind, p.format = bitio.Constant, "is "+verb+", but must be "+verb
	} else if field.Value.Uses(types.Hash) {
		p.kind = bitio.Checksum
	}
	if want.class == types.FloatClass {
		return "math.Float64bits(" + got.code + ") != math.Float64bits(" + want.code + ")", p
	}
	return compare(got, types.NotEqual, want), p
}

// verify checks a derived field against its expression.
func (f *function) verify(field *types.Field, bit string) {
	differs, p := f.mismatch(field, f.scalar(reference{site: f.siteOf(field)}, field.Value))
	f.failIf(differs, bit, p)
}

// verifyGiven refuses a let or a derived field that the hidden fields, which are written as zero, would not give.
func (f *function) verifyGiven(field *types.Field) {
	differs, _ := f.mismatch(field, f.scalar(reference{site: f.siteOf(field)}, field.Value))
	f.rejectIf(differs, "would be read as another value: it depends on a hidden field that nothing computes")
}

// plainField refuses what a field's attributes ask for that generated code lacks.
func (f *function) plainField(field *types.Field) {
	switch {
	case field.Recover:
		f.refuse("@recover has no form in generated code")
	case field.Value != nil && (field.Type.Class() == types.NodeClass || field.Type.Encoding != types.UTF8):
		f.refuse("a derived field of the type %s", field.Type.Name)
	case field.From != nil && field.Type.Kind != types.Delta:
		f.refuse("from is on %s, which is not itself a delta", field.Type.Name)
	}
}

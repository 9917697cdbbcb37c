package code

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// This file is about the statements of a struct that every job has: branches, checks and what waits.

// structure emits a struct's routine.
func (f *function) structure(r *plan.Routine) {
	f.declareExtents(r.Places)
	f.withClaims(func() { f.statements(r.Body) })
	f.resuming = true
	for _, check := range f.atEnd {
		check()
	}
}

// within emits code in another scope of the function's own struct.
func (f *function) within(inner *scope, body func()) {
	outer := f.scope
	f.scope = inner
	body()
	f.scope = outer
}

func (f *function) statements(body []plan.Stmt) {
	for _, stmt := range body {
		if f.exhausted() {
			return
		}
		if run, ok := stmt.(*plan.Run); ok {
			f.fieldsOf(run)
			continue
		}
		if _, ok := stmt.(*plan.Resume); !ok {
			f.seq = stmt.Source().Seq
			f.noteProgress(f.seq)
		}
		f.statement(stmt)
	}
}

func (f *function) fieldsOf(run *plan.Run) {
	if f.job == plan.Read && f.windows && f.progress == nil {
		f.readRun(run)
		return
	}
	for _, field := range run.Fields {
		f.statements([]plan.Stmt{field})
	}
}

// enter makes a statement the current one, and returns the step that it adds to the path.
func (f *function) enter(stmt *types.Stmt) string {
	f.where, f.fieldPath = location{owner: f.rec.Type.Name}, ""
	if stmt.Kind == types.FieldStmt {
		f.where.field, f.fieldPath = stmt.Field.Name, plan.PathName(f.rec.Type, stmt.Field)
	}
	return f.fieldPath
}

func (f *function) statement(stmt plan.Stmt) {
	step := f.enter(stmt.Source())
	switch s := stmt.(type) {
	case *plan.Field:
		f.field(s, step)
	case *plan.Align:
		f.atStep("", func() { f.do(Align) })
	case *plan.If:
		f.branches(s.Source(), func() { f.condition(s) })
	case *plan.Switch:
		f.branches(s.Source(), func() { f.cases(s) })
	case *plan.Let:
		f.atStep(step, func() { f.let(s) })
	case *plan.Zero:
		f.zeroField(s.Field)
	case *plan.Check:
		fails := problem{kind: bitio.Check, format: "check " + literally(s.Source().Expr.Source) + " fails"}
		f.atStep("", func() { f.failIf(Not(f.need(s.Condition)), position(), fails) })
	case *plan.Verify:
		f.atStep(step, func() { f.verify(s) })
	case *plan.Patch:
		f.atStep(step, func() { f.patch(s.Field) })
	case *plan.Table:
		f.changeTable(s)
	case *plan.Postpone:
		if !s.Wait.Certain {
			f.reached[s.Wait] = f.hoisted("reached", boolForm)
			f.assign(f.reached[s.Wait], always)
		}
	case *plan.Resume:
		f.resume(s.Wait)
	}
}

func (f *function) field(field *plan.Field, step string) {
	if field.Field.From != nil && field.Field.Type.Kind != types.Delta {
		f.refuse("from is on %s, which is not itself a delta", field.Field.Type.Name)
	}
	switch f.job {
	case plan.Read, plan.ReadChange:
		f.atStep(step, func() { f.readField(field) })
	case plan.Write, plan.WriteChange:
		f.atStep(step, func() { f.writeField(field) })
	case plan.Compare:
		f.compareField(field)
	}
	if field.Then != nil {
		f.noteProgress(f.seq + 1)
		f.statement(field.Then)
	}
}

func (f *function) resume(wait *plan.Wait) {
	body := func() {
		f.resuming = true
		f.within(f.inside(wait.Around()), func() { f.statement(wait.Stmt) })
		f.resuming = false
	}
	if wait.Certain {
		body()
		return
	}
	if f.reached[wait] == nil { // it stands in a branch that is never taken
		return
	}
	f.when(f.reached[wait], func() {
		f.assign(f.reached[wait], never)
		body()
	})
}

// awaits reports whether a writer has still to derive a field from what follows it.
func (f *function) awaits(field *types.Field) bool {
	stmt := f.rec.outline.Stmt(field)
	return f.job == plan.Write && !f.resuming && f.rec.computed(field) && stmt.Late() && stmt.Ready >= f.seq
}

// awaitsAny reports whether an expression reads such a field, or measures one that has not been written.
func (f *function) awaitsAny(e *plan.Expr) (waits bool) {
	if f.rec == nil {
		return false
	}
	unwritten := func(field *types.Field) bool { return field.Seq >= f.seq }
	e.Walk(func(x *types.Expr) bool {
		waits = waits || x.Op == types.FieldRef && x.Owner == f.rec.Type && slices.ContainsFunc(x.Fields, f.awaits)
		waits = waits || x.Op == types.Run && x.Last >= f.seq
		waits = waits || x.Op == types.FieldRef && slices.ContainsFunc(x.Fields, unwritten)
		return !waits
	})
	return waits
}

// remember keeps the value of a let or a computed field in a variable, and returns that.
func (f *function) remember(field *types.Field, t *Term) *Term {
	kept := f.locals[field]
	switch {
	case t.Op == Literal && t.Form.isScalar():
		return t
	case kept != nil && kept.at.Op == Variable: // it waited, and there are several places at which it may be resumed
		f.assign(kept.at, t)
		return kept.at
	}
	return f.keep(field.Name, t)
}

// keep returns a variable that holds a term for the rest of the function.
func (f *function) keep(name string, t *Term) *Term {
	if len(f.taken) == 0 && !f.resuming && f.progress == nil {
		return f.local(name, t)
	}
	v := f.hoisted(name, t.Form)
	f.assign(v, t)
	return v.within(t.Range)
}

// branches emits an if or a switch. A reader then clears the members of the branches that it did not take.
func (f *function) branches(stmt *types.Stmt, emit func()) {
	emit()
	if !f.reads || len(f.taken) > 0 || isFlatIf(stmt) {
		return
	}
	for members := f.membersIn(stmt); len(members) > 0; {
		held, alike := f.holds(members[0]), 1
		for alike < len(members) && f.holds(members[alike]).same(held) {
			alike++
		}
		f.when(Not(held), func() {
			for _, m := range members[:alike] {
				f.clear(f.self.dot(m))
			}
		})
		members = members[alike:]
	}
}

// isFlatIf reports whether a statement is an if with no branches in it. Each of its arms clears the members of the other.
func isFlatIf(stmt *types.Stmt) bool {
	hasArms := func(s *types.Stmt) bool { return s.Arms != nil }
	return stmt.Kind != types.SwitchStmt && !slices.ContainsFunc(slices.Concat(stmt.Arms[0].Body, stmt.Arms[1].Body), hasArms)
}

// membersIn returns the members of a statement's branches.
func (f *function) membersIn(stmt *types.Stmt) (members []*Member) {
	seen := map[*Member]bool{nil: true}
	for _, arm := range stmt.Arms {
		types.Walk(arm.Body, func(s *types.Stmt) {
			for _, m := range []*Member{f.rec.memberOf[s.Field], f.rec.tails[s]} {
				if !seen[m] {
					seen[m] = true
					members = append(members, m)
				}
			}
		})
	}
	return members
}

func (f *function) arm(stmt *types.Stmt, arm int, body []plan.Stmt) {
	var stale []*Member
	if f.reads && len(f.taken) == 0 && isFlatIf(stmt) {
		stale = f.membersIn(stmt)
	}
	f.within(f.inside(f.taken.With(plan.Branch{Stmt: stmt, Arm: arm})), func() {
		f.statements(body)
		for _, m := range stale {
			if !f.holds(m).isTrue() {
				f.clear(f.self.dot(m))
			}
		}
	})
}

// evaluateSubject returns what an if or a switch looks at. That is kept for later, if it is long or could change.
func (f *function) evaluateSubject(stmt *types.Stmt, e *plan.Expr) (subject *Term) {
	const short = 24
	f.atStep("", func() {
		subject = f.need(e)
		if stmt.Kind == types.SwitchStmt && subject.Form.Kind == Wide {
			subject = f.fitted(subject, int64Form, e.Source)
		}
	})
	if subject.size > short || e.Uses(types.Lookup, types.Run, types.Hash) {
		subject = f.keep("subject", subject)
	}
	f.subjects[stmt] = subject
	return subject
}

func (f *function) condition(s *plan.If) {
	stmt := s.Source()
	then, otherwise := func() { f.arm(stmt, 0, s.Then) }, func() { f.arm(stmt, 1, s.Else) }
	if s.Condition != nil {
		f.either(f.evaluateSubject(stmt, s.Condition), then, otherwise)
		return
	}
	flag := f.subject(stmt)
	switch f.job {
	case plan.Read:
		f.assign(flag, compare(counted(Left), types.GreaterOrEqual, number(8)))
	case plan.Compare:
		f.unlessSame(compare(flag, types.Equal, f.other.dot(f.rec.tails[stmt])))
	default:
		f.either(flag, func() { f.writeTail(then) }, func() {
			f.do(EndsHere, number(0), number(0))
			otherwise()
		})
		return
	}
	f.either(flag, then, otherwise)
}

func (f *function) writeTail(tail func()) {
	begin := f.local("tail", position())
	tail()
	end := sum(position(), counted(PaddingBits, number(1), counted(RegionStart)))
	unseen := compare(difference(end, begin), types.Less, number(8))
	f.atStep("", func() {
		f.forbidIf(unseen, "the optional tail ends in the byte where it begins, so a reader would not see it")
	})
}

func (f *function) cases(s *plan.Switch) {
	stmt := s.Source()
	subject := f.evaluateSubject(stmt, s.Subject)
	choice, hasDefault := &Stmt{Action: Switch, Terms: []*Term{subject}}, false
	for _, c := range s.Cases {
		var values []*Term
		for _, constant := range c.Values {
			value := literal(constant)
			if !subject.Form.IsInteger() || value.Inside(subject.Range) {
				values = append(values, convert(value, subject.Form))
			}
		}
		hasDefault = hasDefault || len(c.Values) == 0
		if len(c.Values) == 0 || values != nil {
			choice.Cases = append(choice.Cases, Case{values, f.capture(func() { f.arm(stmt, c.Arm, c.Body) })})
		}
	}
	if !hasDefault {
		choice.Cases = append(choice.Cases, Case{Body: f.capture(func() { f.noCase(stmt, subject) })})
	}
	f.emit(choice)
}

func (f *function) noCase(stmt *types.Stmt, subject *Term) {
	if f.job == plan.Compare {
		f.ret(never)
		return
	}
	f.forbidIf(always, "no case for "+literally(stmt.Expr.Source)+" = %v", subject)
	f.ret()
}

package genlua

import (
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// routineCall names the routine of a struct or a union, which is filled later, since it may call itself.
func (p *printer) routineCall(call *plan.Call) string {
	routine := p.planner.Routine(call.Callee, call.Job)
	if p.routines[routine] == "" {
		facts := []string{"owner = " + number(call.Callee.ID), "read = read." + formOf(call.Callee)}
		p.routines[routine] = p.defineNew(braced(facts))
		p.pending = append(p.pending, routine)
	}
	if call.Job.Changes() {
		return p.call("change.struct", p.routines[routine])
	}
	if call.Args == nil {
		return p.call("read.call", p.routines[routine])
	}
	var args []string
	for _, arg := range call.Type().Args {
		args = append(args, p.operand(arg))
	}
	return p.call("read.call", p.routines[routine], p.table(args...))
}

func (p *printer) defineRoutine(r *plan.Routine) {
	t := r.Type
	set := func(key, value string) { p.assign(p.routines[r]+"."+key, value) }
	var slots []string
	for _, f := range t.Fields {
		if f.Read && f.Slot >= 0 {
			slots = append(slots, slot(f.Slot))
		}
	}
	p.where = t.Name
	set("slots", p.table(slots...))
	if t.Kind == types.Union || t.Inline < 0 {
		set("shape", p.shape(t))
	}
	if t.Kind == types.Union {
		p.defineUnion(r, set)
		return
	}
	unreached := p.unreached(t.Body)
	s := structPrinter{printer: p, t: t, notesStarts: unreached != nil || t.Has(types.Atomic)}
	if unreached != nil {
		set("unreached", p.table(unreached...))
	}
	if s.notesStarts {
		set("notes_starts", "true")
	}
	if t.Omits {
		set("omits", "true")
	}
	set("body", s.body(r.Body))
}

func (p *printer) defineUnion(r *plan.Routine, set func(key, value string)) {
	t := r.Type
	if r.Tag != nil {
		set("tag", p.integerReader(r.Tag))
	} else {
		set("given_by", p.value(r.GivenBy.Expr))
	}
	var members []string
	for i, f := range t.Fields {
		p.where = t.Name + "." + f.Name
		if f != t.Default {
			members = append(members, entry(p.integer(t.Members[i].Value), p.member(f, p.reader(r.Members[i]))))
			continue
		}
		tag, value := f.Type.Fields[0], f.Type.Fields[1]
		other := p.call("read.other", p.shape(f.Type), p.field(tag), p.shape(tag.Type.Shape), p.field(value), p.reader(r.Other))
		set("default", p.member(f, other))
	}
	set("members", p.table(members...))
}

// structPrinter prints the statements of one struct.
type structPrinter struct {
	*printer
	t           *types.Type
	notesStarts bool // a run of fields may be measured, or a failure has to know which statements were reached
}

func (s structPrinter) body(stmts []plan.Stmt) string { return s.table(s.statements(stmts)...) }

func (s structPrinter) statements(stmts []plan.Stmt) (printed []string) {
	for _, stmt := range stmts {
		switch stmt := stmt.(type) {
		case *plan.Resume: // the runtime resumes at the struct's end what was postponed
		case *plan.Run:
			printed = append(printed, s.run(stmt.Fields)...)
		case *plan.Field:
			printed = append(printed, s.run([]*plan.Field{stmt})...)
		case *plan.Zero:
			if !stmt.Field.Local && stmt.Field.Slot >= 0 {
				printed = append(append(printed, s.start(stmt)...), s.statement(stmt))
			}
		default:
			printed = append(append(printed, s.start(stmt)...), s.statement(stmt))
		}
	}
	return printed
}

// start makes a statement the current place, and returns what has to come before it.
func (s structPrinter) start(stmt plan.Stmt) []string {
	source := stmt.Source()
	s.where = s.t.Name
	if source.Field != nil {
		s.where += "." + source.Field.Name
	}
	if !s.notesStarts {
		return nil
	}
	return []string{s.call("stmt.start", number(source.Seq))}
}

// run prints fields of one bit order. Neighbours that only the tree needs become one statement, which can pass over them all.
func (s structPrinter) run(fields []*plan.Field) (printed []string) {
	var numbers []string
	flush := func() {
		if numbers != nil {
			printed = append(printed, s.call("stmt.skippable", order(plan.OrderOf(fields[0].Value)), s.table(numbers...)))
		}
		numbers = nil
	}
	for _, f := range fields {
		start := s.start(f)
		most, skippable := s.mostBits(f)
		if !skippable || start != nil {
			flush()
		}
		printed = append(printed, start...)
		if !skippable {
			printed = append(printed, s.fieldStatement(f))
			continue
		}
		field, width := s.field(f.Field), number(f.Value.(*plan.Number).Width)
		numbers = append(numbers, s.table("field = "+field, "width = "+width, "most = "+most, "read = "+s.reader(f.Value)))
	}
	flush()
	return printed
}

func (s structPrinter) statement(statement plan.Stmt) string {
	source := statement.Source()
	switch stmt := statement.(type) {
	case *plan.Align:
		return "stmt.align"
	case *plan.If:
		chooser := s.chooser(source)
		if isOwnFlag(stmt.Condition) {
			chooser = s.call("stmt.flag", slot(stmt.Condition.Slot))
		}
		return s.call("stmt.branch", chooser, s.table(s.body(stmt.Then), s.body(stmt.Else)))
	case *plan.Switch:
		arms := slices.Repeat([]string{"{}"}, len(source.Arms))
		for _, c := range stmt.Cases {
			arms[c.Arm] = s.body(c.Body)
		}
		return s.call("stmt.branch", s.chooser(source), s.table(arms...))
	case *plan.Let:
		return s.call("stmt.field", s.field(stmt.Field), s.let(stmt.Field))
	case *plan.Zero:
		return s.call("stmt.field", s.field(stmt.Field), s.call("read.copy", s.zero(stmt.Field.Type)))
	case *plan.Check:
		return s.call("stmt.check", quote(source.Expr.Source), s.value(source.Expr), s.operands(source.Expr))
	case *plan.Verify:
		return s.call("stmt.revisit", s.verify(stmt.Field))
	case *plan.Table:
		return s.tableStatement(source)
	case *plan.Postpone:
		return s.postponed(stmt.Wait.Stmt)
	}
	return s.call("read.undecoded", s.leaveUndecoded("a statement has no form in Lua"))
}

func isOwnFlag(e *plan.Expr) bool {
	return e != nil && e.Op == types.FieldRef && e.Certain() && len(e.Fields) == 1 && e.Fields[0].Type.Kind == types.Bool
}

// postponed runs a statement at the end of its struct. A let is null until then, and stays so if it is compound.
func (s structPrinter) postponed(stmt plan.Stmt) string {
	let, isLet := stmt.(*plan.Let)
	if !isLet {
		return s.call("stmt.postpone", s.statement(stmt))
	}
	later := null
	if let.Field.Value.Class != types.NodeClass || let.Field.World {
		later = s.call("stmt.postpone", s.call("stmt.revisit", s.let(let.Field)))
	}
	return s.call("stmt.field", s.field(let.Field), "read.null", later)
}

func (s structPrinter) fieldStatement(stmt *plan.Field) string {
	f := stmt.Field
	field, reader := s.field(f), s.fieldReader(stmt)
	if f.Type.Has(types.UsesBaseline) {
		name, from := quote(f.Name), null
		if isInline(s.t, f) {
			name = null
		}
		if f.From != nil {
			from = s.operand(f.From)
		}
		keepsNull := f.From != nil && f.From.Op == types.Lookup || f.Type.Nullable
		reader = s.call("read.based", reader, name, from, truth(keepsNull))
	}
	if stmt.Then != nil {
		return s.call("stmt.field", field, reader, s.statement(stmt.Then))
	}
	return s.call("stmt.field", field, reader)
}

func (s structPrinter) fieldReader(stmt *plan.Field) string {
	f := stmt.Field
	region, isRegion := stmt.Value.(*plan.Region)
	switch {
	case stmt.Change != nil:
		return s.call("change.field", s.field(f), s.reader(stmt.Value), s.reader(stmt.Change), order(f.Type.Order))
	case wire.SkippedAsBits(f):
		return s.call("read.reserved", s.integer(types.Signed(f.Type.MinBits)), order(f.Type.Order))
	case f.Recover && isRegion:
		return s.region(region, true)
	}
	return s.reader(stmt.Value)
}

// mostBits reports whether a field is a number that only the tree needs, and that is valid if its bits are no more
// than some value. That is nil if any bits are valid.
func (s structPrinter) mostBits(stmt *plan.Field) (most string, ok bool) {
	f := stmt.Field
	scalar, isNumber := stmt.Value.(*plan.Number)
	needed := f.Read || f.Value != nil || stmt.Change != nil || s.needed[s.t] || isInline(s.t, f)
	if !isNumber || scalar.Coding != wire.Fixed || needed {
		return "", false
	}
	span := scalar.Span()
	if f.Type.Kind == types.Enum && !f.Type.Open {
		members := f.Type.Members
		span = uint64(len(members) - 1)
		if len(members) == 0 || members[0].Value != scalar.Min || members[span].Value.Uint64()-scalar.Min.Uint64() != span {
			return "", false
		}
	}
	if span == 1<<scalar.Width-1 {
		return null, true
	}
	return s.integer(types.Unsigned(span)), scalar.Width <= 32 && !scalar.Signed && !scalar.Swapped
}

func (p *printer) let(f *types.Field) string {
	switch {
	case f.World:
		return p.call("tables.world", p.tableEntry(f.Value))
	case f.Typed:
		return p.call("read.let", p.operand(f.Value), p.shapeOrNull(f.Type.Shape), truth(f.Type.Nullable), quote(f.Type.Name))
	case f.Value.Class == types.IntClass:
		return p.call("read.let", p.operand(f.Value), p.shape(f.Type))
	}
	return p.call("read.let", p.operand(f.Value))
}

func (p *printer) verify(f *types.Field) string {
	e := f.Value
	kind, phrase := bitio.Check, e.Source+" is"
	if f.Constant() {
		kind, phrase = bitio.Constant, "must be"
	} else if e.Uses(types.Hash) {
		kind = bitio.Checksum
	}
	inHex := e.Class == types.IntClass && (e.Uses(types.Hash) || strings.HasPrefix(e.Source, "0x"))
	return p.call("read.verify", p.operand(e), quote(string(kind)), quote(phrase), truth(inHex), truth(f.Clamp))
}

// chooser returns the function that gives the arm of an if or a switch.
func (p *printer) chooser(stmt *types.Stmt) string {
	switch stmt.Kind {
	case types.MoreStmt:
		return "stmt.more"
	case types.IfStmt:
		return p.call("stmt.condition", p.value(stmt.Expr))
	}
	var cases []string
	fallback := null
	for i, arm := range slices.Backward(stmt.Arms) { // the first to have a value wins
		if arm.Values == nil {
			fallback = slot(i)
		}
		for _, value := range arm.Values {
			cases = append(cases, entry(p.constant(value), slot(i)))
		}
	}
	return p.call("stmt.cases", quote(stmt.Expr.Source), p.value(stmt.Expr), p.operand(stmt.Expr), p.table(cases...), fallback)
}

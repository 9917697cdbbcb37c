package code

import (
	"maps"
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// Table is one of the schema's tables.
type Table struct {
	Name  string
	Scope types.Scope
	Keys  []*Form
	Value *Form
	// Searched says that all the entries under some first keys are deleted together.
	Searched bool
}

// IsPartialKey reports whether a key has only the first of its table's.
// Claiming or deleting it takes all the entries under those.
func (t *Term) IsPartialKey() bool { return len(t.Args) < len(t.Table.Keys) }

func (b *builder) table(t *types.Table) *Table {
	if b.tables[t] != nil {
		return b.tables[t]
	}
	if t.Copied {
		b.refuse("the table %s is copied by its first keys", t.Name)
	}
	made := &Table{Name: t.Name, Scope: t.Scope, Value: b.formOf(t.Value)}
	for _, key := range t.Keys {
		form := standIn(key.Shape.Class()).Form
		if form.IsInteger() {
			form = holding(plan.RangeOf(key.Shape))
		}
		made.Keys = append(made.Keys, form)
	}
	b.tables[t], b.Tables = made, append(b.Tables, made)
	return made
}

// entry is a table, a key in it, and the ways in which the key can have no value.
type entry struct {
	table, key *Term
	guards     []guard
}

func (e entry) get() *Term { return use(GetEntry, pointerTo(e.table.Table.Value), e.table, e.key) }

func (s *scope) entry(e *plan.Expr) (found entry) {
	t, tables := s.table(e.Table), s.fn.tables
	t.Searched = t.Searched || len(e.Args) < len(t.Keys)
	if tables == nil {
		s.refuse("%s is needed where there are no tables", e.Source)
		tables = never
	}
	var keys []*Term
	for i, arg := range e.Args {
		key := s.expr(arg) // the interpreter too keeps only the low 64 bits of an integer
		keys, found.guards = append(keys, convert(key.Term, t.Keys[i])), append(found.guards, key.guards...)
	}
	found.table = made(Term{Op: TableOf, Form: opaqueForm, Table: t, Args: []*Term{tables}})
	found.key = made(Term{Op: Key, Form: opaqueForm, Table: t, Args: keys})
	return found
}

func (s *scope) lookup(e *plan.Expr) []reference {
	found := s.entry(e)
	pointer := found.get()
	guards := entryGuards(use(EntryLost, boolForm, found.table, found.key), use(IsNull, boolForm, pointer), e.Expr)
	at := use(OrZero, pointer.Form, pointer).deref()
	ref := reference{t: e.Table.Value, at: at, state: s.fn.state(), guards: slices.Concat(found.guards, guards)}
	return []reference{ref}
}

// claim notes that the message changes an entry, which is then lost if the message fails.
// Deleting what is not there changes nothing.
func (f *function) claim(stmt *types.Stmt, e entry) {
	changes := always
	if stmt.Kind == types.DeleteStmt && !e.key.IsPartialKey() {
		changes = Not(use(IsNull, boolForm, e.get()))
	}
	f.when(changes, func() { f.do(ClaimEntry, e.table, e.key) })
}

// withClaims emits a reader's statements. If they fail, it claims the entries that it would still have changed,
// as far as it has read their keys, so that no later message uses a stale one.
func (f *function) withClaims(statements func()) {
	var changes []*types.Stmt
	types.Walk(f.rec.Type.Body, func(stmt *types.Stmt) {
		if stmt.Entry != nil && !dependsOnLayout(stmt.Entry) {
			changes = append(changes, stmt)
		}
	})
	if f.job != plan.Read || changes == nil {
		statements()
		return
	}
	f.progress = f.hoisted("statement", countForm)
	onFailure := &Stmt{Action: Do}
	f.emit(onFailure)
	statements()
	// The block evaluates these subjects again, since the failure may have come before their statements.
	maps.DeleteFunc(f.subjects, func(stmt *types.Stmt, _ *Term) bool { return keepsItsValue(stmt.Expr) })
	onFailure.Terms = []*Term{act(OnFailure, opaqueForm, f.block(plan.Read, func() {
		for _, stmt := range changes {
			f.claimUnreached(stmt)
		}
	}))}
}

func dependsOnLayout(e *types.Expr) bool {
	return e.Uses(types.Size, types.Bits, types.Offset, types.Hash)
}

// keepsItsValue reports whether an expression keeps its value once its fields have been read.
func keepsItsValue(e *types.Expr) bool { return !e.Uses(types.Lookup) && !dependsOnLayout(e) }

// noteProgress notes that a reader has come to the statement with a number.
func (f *function) noteProgress(seq int) {
	if f.progress != nil {
		f.assign(f.progress, number(seq))
	}
}

func (f *function) claimUnreached(stmt *types.Stmt) {
	around := f.rec.outline.AroundStmt(stmt)
	reachable := and(f.hasRead(stmt.Entry), compare(f.progress, types.LessOrEqual, number(stmt.Seq)))
	for _, b := range around {
		subject := b.Stmt.Expr
		if subject != nil && keepsItsValue(subject) {
			reachable = and(reachable, or(Not(f.hasRead(subject)), f.takes(b)))
		}
	}
	e := f.inside(around).entry(f.fromOutside(stmt.Entry))
	f.when(and(reachable, Not(anyOf(e.guards))), func() { f.claim(stmt, e) })
}

// hasRead returns the condition that a reader has passed all the fields in an expression.
func (f *function) hasRead(e *types.Expr) *Term {
	last := -1
	e.Walk(func(x *types.Expr) bool {
		if x.Op == types.FieldRef && x.Owner == f.rec.Type {
			last = max(last, x.Fields[len(x.Fields)-1].Seq)
		}
		return true
	})
	return compare(f.progress.within(counts), types.Greater, number(last))
}

// changeTable emits a store or a delete.
func (f *function) changeTable(s *plan.Table) {
	stmt := s.Source()
	if stmt.Kind == types.CopyStmt {
		f.refuse("a store of all the entries under %s has no form in generated code", stmt.Entry.Source)
		return
	}
	e := f.entry(s.Entry)
	var stored *Term
	f.atStep("", func() {
		if stmt.Kind == types.StoreStmt {
			stored = f.toStore(s.Value, s.Entry.Table.Value)
		}
		f.raise(e.guards)
	})
	f.claim(stmt, e)
	if stored == nil {
		f.do(DeleteEntry, e.table, e.key)
		return
	}
	f.copyAcross(f.local("stored", act(PutEntry, pointerTo(e.table.Table.Value), e.table, e.key)).deref(), stored)
}

// copyAcross is copy for two records that may differ in their arguments, as a table's type and that of a field do.
func (f *function) copyAcross(to, from *Term) {
	if to.Form.isScalar() || to.Form.Is(from.Form) {
		f.copy(to, from)
		return
	}
	theirs := from.Form.Record.Members
	for i, m := range to.Form.Record.Members {
		f.copyAcross(to.dot(m), from.dot(theirs[i]))
	}
}

// areTwins reports whether two forms are the same, or are structs of one declaration whose members are twins.
func (b *builder) areTwins(x, y *Form) bool {
	if x.Is(y) || x.Kind != Compound || y.Kind != Compound {
		return x.Is(y)
	}
	if b.weight(x) > heaviest || x.Record.Type.Kind != types.Struct || x.Record.Type.Declaration != y.Record.Type.Declaration {
		return false
	}
	twins := func(m, n *Member) bool { return m.Name == n.Name && b.areTwins(m.Form, n.Form) }
	return slices.EqualFunc(x.Record.Members, b.detailed(y.Record.Type).Members, twins)
}

// toStore returns the value of a store, in a place that making room in the table does not touch.
func (f *function) toStore(e *plan.Expr, t *types.Type) *Term {
	form := f.formOf(t)
	if form.isScalar() && e.Class != types.NodeClass && t.Encoding == types.UTF8 {
		v := f.need(e)
		if !e.Uses(types.Lookup, types.Param) {
			v = unwidened(v)
		}
		v = f.local("value", v)
		if form.Kind == Bytes {
			return v
		}
		return f.fitted(v, form, e.Source)
	}
	ref, ok := f.compound(e, t)
	ok = ok || ref.at != nil && f.areTwins(form, ref.at.Form)
	if !ok || ref.clamp || e.Uses(types.Lookup) {
		f.refuse("%s is stored, and is not a field of the table's own type", e.Source)
		return zeroOf(form)
	}
	f.raise(ref.guards)
	return ref.at
}

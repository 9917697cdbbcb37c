package code

import (
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// function is a function that is being made.
//
// Failures stick in the reader or the writer, so the code for a value runs straight through,
// and [function.atStep] follows it with one test that adds the path to the error.
type function struct {
	*scope  // of the function's own value
	context // its other parameters
	job     plan.Job
	other   *Term // the value that a comparison or a change is with
	reads   bool  // the current statement does, which a writer's may for a moment

	body, prelude []*Stmt
	checked       bool // no failure can have got past the last statement
	windows       bool // it reads only the message's own bytes, never a layer's, so it may load a run as whole words

	path      string // of the current value, with [] for each of indexes
	indexes   []*Term
	fieldPath string // that of the current field
	blocks    int    // around the current statement, whose positions are not the function's

	seq         int                         // of the current statement
	resuming    bool                        // the code is that of a statement that waited, or of atEnd
	locals      map[*types.Field]*reference // the values of lets and computed fields
	subjects    map[*types.Stmt]*Term       // of the branches that have been passed
	extents     map[*plan.Place]*Term
	places      []*plan.Place          // the keys of extents, in order
	reached     map[*plan.Wait]*Term   // whether each was postponed and has still to run
	begins      map[*types.Field]*Term // where the derived fields that were read began
	progress    *Term                  // the statement that a reader has come to, if it claims entries when it fails
	checksLater map[*types.Field]bool  // those that checkAtEnd has been called for
	had         map[*types.Field]*Term // whether the baseline of a change has each field
	verifying   *plan.Place            // of the derived field that is being checked, if it has a hash
	origin      *Term                  // where the struct's region began
	atEnd       []func()               // checks that have to wait for the whole struct
}

func (b *builder) newFunction(rec *Record, job plan.Job, self *Term) *function {
	f := &function{job: job, reads: job.Reads(), windows: rec != nil && !b.layered[rec.Type]}
	f.scope = &scope{builder: b, rec: rec, self: self, decoded: f.reads, fn: f, own: true}
	f.locals, f.subjects, f.extents = map[*types.Field]*reference{}, map[*types.Stmt]*Term{}, map[*plan.Place]*Term{}
	f.reached = map[*plan.Wait]*Term{}
	f.begins, f.checksLater, f.had = map[*types.Field]*Term{}, map[*types.Field]bool{}, map[*types.Field]*Term{}
	return f
}

// finish returns the function, with some parameters before those of its context.
func (f *function) finish(result *Var, first ...*Var) *Function {
	fn := &Function{Job: f.job, Params: append(first, f.vars...), Result: result, Body: append(f.prelude, f.body...)}
	if f.refusals == nil {
		prune(fn)
	}
	return fn
}

func (f *function) emit(s *Stmt) {
	f.spend(1)
	for _, t := range s.Terms {
		f.spend(t.size)
		if !f.exhausted() {
			t.noteField(f.where.field)
		}
	}
	f.body, f.checked = append(f.body, s), false
}

func (f *function) do(p Primitive, args ...*Term) { f.run(act(p, opaqueForm, args...)) }

func (f *function) run(t *Term) { f.emit(&Stmt{Action: Do, Terms: []*Term{t}}) }

func (f *function) assign(to, from *Term) {
	f.emit(&Stmt{Action: Assign, Terms: []*Term{to, convert(from, to.Form)}})
}

func (f *function) copy(to, from *Term) { f.emit(&Stmt{Action: Copy, Terms: []*Term{to, from}}) }

func (f *function) clear(t *Term) { f.emit(&Stmt{Action: Clear, Terms: []*Term{t}}) }

func (f *function) ret(result ...*Term) { f.emit(&Stmt{Action: Return, Terms: result}) }

// local returns a new variable that holds a term.
func (f *function) local(name string, t *Term) *Term {
	v := &Var{name, t.Form}
	f.emit(&Stmt{Action: Declare, Vars: []*Var{v}, Terms: []*Term{t}})
	return v.term().within(t.Range)
}

// temporary returns a new variable that is zero.
func (f *function) temporary(name string, form *Form) *Term {
	v := &Var{name, form}
	f.emit(&Stmt{Action: Declare, Vars: []*Var{v}})
	return v.term()
}

// hoisted returns a new variable that is declared at the top of the function, as a term or else as zero.
func (f *function) hoisted(name string, form *Form, first ...*Term) *Term {
	v := &Var{name, form}
	f.prelude = append(f.prelude, &Stmt{Action: Declare, Vars: []*Var{v}, Terms: first})
	return v.term()
}

// hold returns a term that can be used twice: t, or a new variable if t acts or is long.
func (f *function) hold(name string, t *Term) *Term {
	const short = 6
	if t.Acts || t.Form.isScalar() && (t.size > short || t.Op == Use && t.Primitive == Choose) {
		return f.local(name, t)
	}
	return t
}

// capture returns the statements that body emits, rather than adding them to the function.
func (f *function) capture(body func()) []*Stmt {
	outer, checked := f.body, f.checked
	f.body = nil
	body()
	inner := f.body
	f.body, f.checked = outer, checked
	return inner
}

// block is capture for statements that a primitive runs. They return from only the block, and its caller names the failure.
func (f *function) block(job plan.Job, body func()) *Term {
	path, indexes, reads := f.path, f.indexes, f.reads
	f.path, f.indexes, f.reads = "", nil, job.Reads()
	f.blocks++
	fn := &Function{Job: job, Body: f.capture(body)}
	f.blocks--
	f.path, f.indexes, f.reads = path, indexes, reads
	return made(Term{Op: Block, Form: opaqueForm, Function: fn})
}

func (f *function) when(condition *Term, body func()) { f.either(condition, body, func() {}) }

// either emits an if and its else, and leaves out what is empty or is never run.
func (f *function) either(condition *Term, then, otherwise func()) {
	switch {
	case condition.isTrue():
		then()
	case condition.isFalse():
		otherwise()
	default:
		f.branch(condition, f.capture(then), f.capture(otherwise))
	}
}

func (f *function) branch(condition *Term, then, otherwise []*Stmt) {
	if then != nil || otherwise != nil || condition.Acts {
		f.emit(&Stmt{Action: If, Terms: []*Term{condition}, Body: then, Else: otherwise})
	}
}

// each emits a loop over the indexes of a list, or up to a count.
func (f *function) each(over *Term, body func(index *Term)) {
	i := &Var{"i", countForm}
	loop := f.capture(func() { body(i.term().within(counts)) })
	f.emit(&Stmt{Action: Each, Vars: []*Var{i}, Terms: []*Term{over}, Body: loop})
}

// while emits a loop that counts its rounds.
func (f *function) while(condition *Term, body func(index *Term)) {
	i := &Var{"i", countForm}
	loop := f.capture(func() { body(i.term().within(counts)) })
	f.emit(&Stmt{Action: While, Vars: []*Var{i}, Terms: []*Term{condition}, Body: loop})
}

func (f *function) breakIf(condition *Term) {
	f.when(condition, func() { f.emit(&Stmt{Action: Break}) })
}

// atStep emits body one step further down the path of an error ("" for none), and then leaves if body has failed.
func (f *function) atStep(step string, body func()) {
	path, before := f.path, len(f.body)
	f.path = joinPath(path, step)
	body()
	if !f.checked && slices.ContainsFunc(f.body[before:], mayFail) {
		f.leaveIfFailed()
	}
	f.path = path
}

func joinPath(path, step string) string {
	if path == "" || step == "" || step == "[]" {
		return path + step
	}
	return path + "." + step
}

func mayFail(s *Stmt) bool {
	acts := func(t *Term) bool { return t.Acts }
	inside := slices.ContainsFunc(s.Body, mayFail) || slices.ContainsFunc(s.Else, mayFail)
	return inside || s.Action == Fail || s.Action == Switch || slices.ContainsFunc(s.Terms, acts)
}

// atItem is atStep for an item of a list.
func (f *function) atItem(index *Term, body func()) {
	outer := f.indexes
	f.indexes = append(slices.Clip(outer), index)
	f.atStep("[]", body)
	f.indexes = outer
}

// leaveIfFailed emits a return for when something has failed, which puts the current path on the error.
func (f *function) leaveIfFailed() {
	f.emit(&Stmt{Action: Leave, Text: f.path, Terms: f.indexes})
	f.checked = true
}

func position() *Term { return counted(Position) }

// problem is a failure that code can raise. Its format has a verb for each of args.
type problem struct {
	kind   bitio.Kind
	format string
	args   []*Term
}

// literally makes schema text safe inside a format.
func literally(text string) string { return strings.ReplaceAll(text, "%", "%%") }

// failIf raises a problem at a bit.
func (f *function) failIf(condition, bit *Term, p problem) {
	f.when(condition, func() {
		f.emit(&Stmt{Action: Fail, Kind: p.kind, Text: p.format, Terms: append([]*Term{bit}, p.args...)})
	})
}

// forbidIf raises a failure here for a value that its type does not allow.
func (f *function) forbidIf(condition *Term, format string, args ...*Term) {
	f.failIf(condition, position(), problem{f.forbidden(), format, args})
}

// raise emits a failure for each guard of an expression. A comparison cannot fail, so it has none.
func (f *function) raise(guards []guard) {
	if f.job == plan.Compare {
		return
	}
	for i, g := range guards {
		if !slices.ContainsFunc(guards[max(i-8, 0):i], func(earlier guard) bool { return earlier.when.same(g.when) }) {
			f.failIf(g.when, position(), problem{kind: g.kind, format: literally(g.message)})
		}
	}
}

// need returns the value of an expression, and fails if it has none.
func (f *function) need(e *plan.Expr) *Term {
	v := f.expr(e)
	f.raise(v.guards)
	return v.Term
}

// fitted returns an integer in a form, and fails if that cannot hold it, though the language would.
func (f *function) fitted(t *Term, form *Form, source string) *Term {
	if !form.IsInteger() {
		return convert(t, form)
	}
	misfit := problem{bitio.Limit, literally(source) + " is %d, which generated code has no room for", []*Term{t}}
	f.failIf(outside(t, form.bounds()), position(), misfit)
	return convert(t.within(form.bounds()), form)
}

// begin starts a function that reads or writes.
func (f *function) begin() {
	if f.mixed {
		f.leaveIfFailed()
	} else {
		f.when(Not(act(Begin, boolForm, orderOf(f.order))), func() { f.ret() })
	}
	if f.rec != nil && f.recursive[f.rec.Type] {
		f.do(Descend)
	}
	// A type that holds itself twice could take no bits, and yet have more values than any memory.
	switch {
	case f.rec == nil || !f.selfHolding[f.rec.Type]:
	case f.reads:
		f.when(Not(act(CountItem, boolForm)), func() { f.ret() })
	default:
		f.when(Not(act(CountItems, boolForm, number(1))), func() { f.ret() })
	}
}

func orderOf(order bitio.Order) *Term { return truth(order == bitio.MSBFirst) }

// inOrder comes before any bits are read or written. In a program that has both orders, each value sets its own.
func (f *function) inOrder(order bitio.Order) {
	if f.mixed {
		f.do(SetOrder, orderOf(order))
	}
}

// inOrderIfAny is inOrder for a count of units, which may be none.
func (f *function) inOrderIfAny(order bitio.Order, count *Term) {
	if f.mixed {
		f.when(compare(count, types.Greater, number(0)), func() { f.inOrder(order) })
	}
}

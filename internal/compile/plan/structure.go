package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// block is the statements of a body, and those that still wait at its end.
type block struct {
	stmts   []Stmt
	waiting []*Wait
}

func (l *lowering) structure() {
	if l.Job == Compare && slices.ContainsFunc(l.Type.Fields, isLossy) {
		l.ByWriting = true
		return
	}
	whole := l.body(l.Type.Body, nil)
	l.resume(&whole, math.MaxInt)
	for _, f := range l.fields {
		f.Place = l.places[placeKey(f.Field)]
	}
	l.Body = whole.stmts
	if l.Job != Compare {
		l.Body = fuse(l.Body)
	}
}

// isLossy reports whether a field may be read back as other than it was given: a visible pad,
// or a float or compound let that a @write reads.
func isLossy(f *types.Field) bool {
	if f.Type.Kind == types.Pad {
		return f.Role == types.Visible
	}
	return f.Written && (f.Type.Shape.Class() == types.FloatClass || f.Type.Shape.Class() == types.NodeClass)
}

func (l *lowering) body(body []*types.Stmt, waiting []*Wait) block {
	b := block{waiting: slices.Clone(waiting)}
	for _, stmt := range body {
		l.seq = stmt.Seq
		if l.Job == Write {
			l.resume(&b, stmt.Seq)
		}
		lowered := l.statement(&b, stmt)
		if lowered != nil {
			b.stmts = append(b.stmts, lowered)
		}
	}
	return b
}

// statement returns nil for one that has nothing to do in this job.
func (l *lowering) statement(b *block, stmt *types.Stmt) Stmt {
	source := sourced{stmt}
	if l.Job == Compare && stmt.Arms == nil {
		return l.compared(stmt)
	}
	//exhaustive:enforce
	switch stmt.Kind {
	case types.FieldStmt:
		return l.fieldStmt(b, stmt)
	case types.AlignStmt:
		if !l.Job.Changes() {
			return &Align{source}
		}
	case types.IfStmt, types.MoreStmt:
		condition := l.expr(stmt.Expr)
		arms := l.arms(b, stmt)
		return &If{source, condition, arms[0], arms[1]}
	case types.SwitchStmt:
		return l.switchStmt(b, stmt)
	case types.CheckStmt:
		return l.nowOrLater(b, stmt, func() Stmt { return &Check{source, l.expr(stmt.Expr)} })
	case types.StoreStmt, types.DeleteStmt, types.CopyStmt:
		return l.nowOrLater(b, stmt, func() Stmt { return &Table{source, l.expr(stmt.Entry), l.expr(stmt.Expr)} })
	}
	return nil
}

// arms lowers every arm of a statement. What still waits after any of them waits after the statement.
func (l *lowering) arms(b *block, stmt *types.Stmt) (bodies [][]Stmt) {
	outer, before := l.taken, b.waiting
	b.waiting = nil
	for arm := range stmt.Arms {
		l.taken = outer.With(Branch{stmt, arm})
		inner := l.body(stmt.Arms[arm].Body, before)
		bodies = append(bodies, inner.stmts)
		for _, wait := range inner.waiting {
			if !slices.Contains(b.waiting, wait) {
				b.waiting = append(b.waiting, wait)
			}
		}
	}
	l.taken = outer
	return bodies
}

func (l *lowering) switchStmt(b *block, stmt *types.Stmt) Stmt {
	s := &Switch{sourced: sourced{stmt}, Subject: l.expr(stmt.Expr)}
	impossible := func(value *types.Expr) bool {
		return s.Subject.Class == types.IntClass && !value.Int.Within(s.Subject.Min, s.Subject.Max)
	}
	for arm, body := range l.arms(b, stmt) {
		given := stmt.Arms[arm].Values
		values := slices.DeleteFunc(slices.Clone(given), impossible)
		if len(values) > 0 || given == nil {
			s.Cases = append(s.Cases, Case{arm, values, body})
		}
	}
	return s
}

func (l *lowering) fieldStmt(b *block, stmt *types.Stmt) Stmt {
	source, f := sourced{stmt}, stmt.Field
	switch {
	case f.Local:
		return &Zero{source, f}
	case l.Job.Changes() && f.Role == types.Part:
		return nil
	case f.Let:
		return l.nowOrLater(b, stmt, func() Stmt { return l.let(stmt) })
	case l.Job.Changes() && f.Reserved():
		return &Zero{source, f}
	}
	field := &Field{sourced: source, Field: f, Value: l.value(f.Type), Baseline: l.expr(f.From)}
	field.Always = len(l.taken) == 0 && f.Omitted == nil
	l.fields = append(l.fields, field)
	if l.Job.Changes() {
		field.Change = l.change(f.Type)
	}
	switch {
	case !l.Job.Reads():
		l.compute(b, field)
	case f.Value != nil:
		l.seq++
		field.Then = l.nowOrLater(b, stmt, func() Stmt { return l.verify(stmt) })
	}
	return field
}

// compared returns the field of a statement, if a writer may take its value from what it is given. A derived field is among
// those, since one that asks whether a later field is there may be set by hand.
func (l *lowering) compared(stmt *types.Stmt) Stmt {
	f := stmt.Field
	if stmt.Kind != types.FieldStmt || f.Slot < 0 || f.Local || f.Reserved() || f.Write != nil || f.Let && !f.Written {
		return nil
	}
	t := f.Type
	if f.Let {
		t = t.Shape
	}
	return &Field{sourced: sourced{stmt}, Field: f, Value: l.value(t), Always: len(l.taken) == 0 && f.Omitted == nil}
}

func (l *lowering) let(stmt *types.Stmt) Stmt {
	let := &Let{sourced{stmt}, stmt.Field, l.expr(stmt.Field.Value)}
	if !l.waits(stmt) {
		l.lets[stmt.Field] = let.Value
	}
	return let
}

func (l *lowering) verify(stmt *types.Stmt) Stmt {
	v := &Verify{sourced: sourced{stmt}, Field: stmt.Field, Want: l.expr(stmt.Field.Value)}
	if stmt.Field.Value.Uses(types.Hash) {
		v.Own = l.place(stmt.Field)
	}
	return v
}

// compute says what a writer writes for a field that has a @write or is derived.
func (l *lowering) compute(b *block, field *Field) {
	stmt, f := field.stmt, field.Field
	if !l.waits(stmt) {
		field.Computed = l.expr(cmp.Or(f.Write, f.Value))
		return
	}
	field.Late = true
	l.place(f)
	field.Then = l.nowOrLater(b, stmt, func() Stmt {
		field.Computed = l.expr(f.Value)
		return &Patch{sourced{stmt}, field}
	})
}

// waits reports whether a statement needs later ones: for a reader their bits, for a writer also what it derives from them.
func (l *lowering) waits(stmt *types.Stmt) bool {
	if l.Job == Write {
		return stmt.Late()
	}
	return l.Job.Reads() && stmt.Ahead
}

// nowOrLater lowers a statement or, if it waits, returns its Postpone and leaves the lowering to resume.
func (l *lowering) nowOrLater(b *block, stmt *types.Stmt, lower func() Stmt) Stmt {
	if !l.waits(stmt) {
		return lower()
	}
	wait := &Wait{taken: l.taken, lower: lower, source: stmt}
	wait.Certain = len(l.taken) == 0 && (stmt.Field == nil || stmt.Field.Omitted == nil)
	if !wait.Certain {
		l.Waits = append(l.Waits, wait)
	}
	b.waiting = append(b.waiting, wait)
	return &Postpone{sourced{stmt}, wait}
}

// resume adds the waiting statements that need only statements before seq. A reader takes them in source order, and a
// writer in the order of their dependencies.
func (l *lowering) resume(b *block, seq int) {
	slices.SortStableFunc(b.waiting, func(x, y *Wait) int {
		if l.Job == Write {
			return x.source.Rank - y.source.Rank
		}
		return x.source.Seq - y.source.Seq
	})
	var kept []*Wait
	for _, wait := range b.waiting {
		if wait.source.Ready >= seq {
			kept = append(kept, wait)
			continue
		}
		if wait.Certain && len(l.taken) > 0 {
			wait.Certain = false
			l.Waits = append(l.Waits, wait)
		}
		l.lowerWaiting(wait, seq)
		b.stmts = append(b.stmts, &Resume{sourced{wait.source}, wait})
	}
	b.waiting = kept
}

func (l *lowering) lowerWaiting(wait *Wait, seq int) {
	if wait.Stmt != nil {
		return
	}
	taken, before := l.taken, l.seq
	l.taken, l.seq = wait.taken, seq
	wait.Stmt = wait.lower()
	l.taken, l.seq = taken, before
}

// WindowBits is how many bits one load of a word gives, at any offset in a byte. No number in a [Run] is wider.
const WindowBits = 57

// fuse joins the numbers that lie together into runs.
func fuse(stmts []Stmt) (fused []Stmt) {
	var run Run
	flush := func() {
		if len(run.Fields) == 1 {
			fused = append(fused, run.Fields[0])
		} else if len(run.Fields) > 1 {
			fused = append(fused, &Run{run.Fields[0].sourced, run.Fields, run.Bits})
		}
		run = Run{}
	}
	for _, stmt := range stmts {
		field, width := fusible(stmt)
		if field != nil {
			if len(run.Fields) > 0 && OrderOf(run.Fields[0].Value) != OrderOf(field.Value) {
				flush()
			}
			run.Fields = append(run.Fields, field)
			run.Bits += width
			continue
		}
		flush()
		fuseInside(stmt)
		fused = append(fused, stmt)
	}
	flush()
	return fused
}

func fuseInside(stmt Stmt) {
	switch s := stmt.(type) {
	case *If:
		s.Then, s.Else = fuse(s.Then), fuse(s.Else)
	case *Switch:
		for i := range s.Cases {
			s.Cases[i].Body = fuse(s.Cases[i].Body)
		}
	}
}

// fusible returns a statement's field and its width, if it can be part of a run.
func fusible(stmt Stmt) (*Field, int) {
	field, ok := stmt.(*Field)
	if !ok || field.Change != nil || field.Place != nil || field.Field.Value != nil && !field.Field.Constant() {
		return nil, 0
	}
	number, ok := field.Value.(*Number)
	if !ok || number.Coding != wire.Fixed || number.Width == 0 || number.Width > WindowBits {
		return nil, 0
	}
	return field, number.Width
}

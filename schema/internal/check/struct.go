package check

import (
	"slices"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// body is the state of a struct whose statements are being checked.
type body struct {
	owner    *types.Type
	written  []*syntax.Stmt
	inline   string                    // the field that the struct stands for, if any
	named    map[string]bool           // every field's name, in any branch
	visible  map[string][]*types.Field // the fields so far that each name may mean; none if constants rule it out
	added    []string                  // the keys of visible, in order
	slots    map[string]int
	ruledOut map[string]int // for a name that constants rule out: the Seq of the statement after its place
	stmts    []*types.Stmt  // by Seq
	spans    []syntax.Span  // by Seq
	pending  []pendingExpr  // expressions that wait for a later name
	current  *types.Stmt    // the derived field whose expression is being checked
	writing  bool           // that expression is a @write
}

// isVisible reports whether a name has been declared, here or in a branch that has ended.
func (b *body) isVisible(name string) bool {
	_, found := b.visible[name]
	return found
}

// makeVisible makes a name visible, with more fields that it may mean.
func (b *body) makeVisible(name string, fields ...*types.Field) {
	if !b.isVisible(name) {
		b.added = append(b.added, name)
	}
	b.visible[name] = append(b.visible[name], fields...)
}

// fieldNames returns the names that some statements declare, in any branch.
func fieldNames(stmts ...*syntax.Stmt) map[string]bool {
	names := map[string]bool{}
	addFieldNames(names, stmts)
	return names
}

func addFieldNames(names map[string]bool, stmts []*syntax.Stmt) {
	for _, stmt := range stmts {
		if stmt.Name.Text != "" {
			names[stmt.Name.Text] = true
		} else if stmt.AsField != nil {
			names[stmt.AsField.Name.Text] = true
		}
		for _, arm := range stmt.Arms {
			addFieldNames(names, arm.Body)
		}
	}
}

// structBody checks the statements of the struct t, which d declares.
func (c *Checker) structBody(s *scope, d *decl, t *types.Type) {
	b := &body{
		owner:    t,
		written:  d.Body,
		named:    fieldNames(d.Body...),
		visible:  map[string][]*types.Field{},
		slots:    map[string]int{},
		ruledOut: map[string]int{},
	}
	s.body = b
	if d.Inline != nil {
		b.inline = d.Inline.Text
	}
	c.spend(8 * len(b.named))
	t.Body = c.block(s, d.Body)
	for _, waiting := range b.pending {
		c.checkDerived(s, waiting)
	}
	for _, fields := range b.visible {
		if len(fields) > 1 {
			c.later = append(c.later, func() { markShared(fields) })
		}
	}
	if d.Inline != nil {
		c.inline(s, *d.Inline, t)
	}
	c.later = append(c.later, func() { c.schedule(s, b) }, func() { c.checkEchoes(s, b) })
}

// markShared sets Shared on the fields that have one name in several branches, if they differ in form.
func markShared(fields []*types.Field) {
	first := fields[0]
	differ := slices.ContainsFunc(fields, func(f *types.Field) bool {
		sameShape := f.Type.Shape == first.Type.Shape && f.Type.Nullable == first.Type.Nullable
		return !sameShape || f.Let != first.Let || f.Recover != first.Recover
	})
	for _, f := range fields {
		f.Shared = differ
	}
}

// inline makes a struct stand for one of its fields, and hides the others.
func (c *Checker) inline(s *scope, name syntax.Name, t *types.Type) {
	slot, found := s.body.slots[name.Text]
	if !found && !s.body.named[name.Text] {
		c.fail(s, name.Span, t.Name+" has no field "+name.Text+spelling.Suggest(name.Text, t.Slots))
	}
	if !found {
		slot = len(t.Slots)
		t.Slots = append(t.Slots, name.Text)
	}
	t.Inline = slot
	for _, f := range t.Fields {
		needsInput := f.Value == nil && f.Write == nil && f.Type.Kind != types.Pad && !f.Local
		switch {
		case f.Slot == slot:
			f.Role = types.Visible
		case f.Role == types.Visible && needsInput && found:
			c.failf(s, s.body.spans[f.Seq],
				"the JSON of %s is only %s, so %s needs a value: write `= expression` or `@write(expression)`",
				t.Name, name.Text, f.Name)
		case f.Role == types.Visible:
			f.Role = types.Hidden
		}
	}
}

// block checks the statements of a struct or of one branch.
func (c *Checker) block(s *scope, written []*syntax.Stmt) (stmts []*types.Stmt) {
	b := s.body
	outer := b.pending
	b.pending = nil
	for _, w := range written {
		if !c.spendOnItem(s, w.Span) {
			break
		}
		if c.readsAsField(s, w) {
			w = w.AsField
		}
		stmts = append(stmts, c.stmt(s, w)...)
		c.checkPending(s)
	}
	b.pending = append(outer, b.pending...)
	return stmts
}

// readsAsField chooses between the two readings of a line such as `check Kind`: it is a field if what follows is a type.
func (c *Checker) readsAsField(s *scope, w *syntax.Stmt) bool {
	if w.AsField == nil || !c.namesType(s, w.AsField.Type) {
		return false
	}
	return w.Kind != syntax.CheckStmt || !c.isConversion(s, w.Value)
}

func (b *body) newStmt(kind types.StmtKind, at syntax.Span) *types.Stmt {
	stmt := &types.Stmt{Kind: kind, Seq: len(b.stmts), Ready: -1}
	b.stmts = append(b.stmts, stmt)
	b.spans = append(b.spans, at)
	return stmt
}

// stmt checks one statement. It may become several, or none if constants rule it out.
func (c *Checker) stmt(s *scope, w *syntax.Stmt) []*types.Stmt {
	switch w.Kind {
	case syntax.IfStmt:
		return c.ifStmt(s, w)
	case syntax.SwitchStmt:
		return c.switchStmt(s, w)
	case syntax.EditStmt:
		return c.editStmt(s, w)
	}
	stmt := s.body.newStmt(types.FieldStmt, w.Span)
	switch w.Kind {
	case syntax.FieldStmt:
		c.field(s, w, stmt)
	case syntax.LetStmt:
		c.let(s, w, stmt)
	case syntax.AlignStmt:
		stmt.Kind = types.AlignStmt
		stmt.Field = c.newField(&types.Field{Name: "align", Role: types.Part, Slot: -1, Seq: stmt.Seq, Type: types.UintType})
	case syntax.PadStmt:
		stmt.Field = c.newField(&types.Field{Name: "pad", Role: types.Part, Slot: -1, Seq: stmt.Seq, Type: c.typ(s, w.Type)})
	case syntax.CheckStmt:
		stmt.Kind = types.CheckStmt
		stmt.Expr = c.exprOfClass(s, w.Value, types.BoolClass)
		if isTrue(stmt.Expr) {
			return nil
		}
	case syntax.StoreStmt:
		c.storeStmt(s, w, stmt)
	case syntax.RestartStmt:
		stmt.Field = c.hiddenLet("$restart", stmt, marker("true"))
		stmt.Field.Restart = true
	case syntax.DeleteStmt:
		c.deleteStmt(s, w, stmt)
	}
	return []*types.Stmt{stmt}
}

package compat

import (
	"slices"

	"github.com/pktool/pktool/schema/types"
)

// onlyComputes reports whether a statement is a let, a check, or an if of those and of local fields.
func onlyComputes(s *types.Stmt) bool {
	only := true
	types.Walk([]*types.Stmt{s}, func(inner *types.Stmt) {
		isFree := inner.Kind == types.FieldStmt && (inner.Field.Let && !inner.Field.Restart || inner.Field.Local)
		only = only && (isFree || inner.Kind == types.CheckStmt || inner.Kind == types.IfStmt)
	})
	return only
}

func readsTable(s *types.Stmt) (reads bool) {
	types.Walk([]*types.Stmt{s}, func(inner *types.Stmt) { reads = reads || exprOf(inner).Uses(types.Lookup) })
	return reads
}

// exprOf returns a let's value, or the condition of a check or an if.
func exprOf(s *types.Stmt) *types.Expr {
	if s.Field != nil {
		return s.Field.Value
	}
	return s.Expr
}

// maxRenameCandidates bounds the search for a statement that has changed its name.
const maxRenameCandidates = 256

// unordered matches statements by name and then by what they compute, in any order.
func (c *comparison) unordered(in scope, before, after []*types.Stmt) {
	unmatched, newSteps := map[string]*types.Stmt{}, named(after)
	for _, s := range newSteps {
		unmatched[s.name] = s.Stmt
	}
	var gone []*types.Stmt
	for _, s := range named(before) {
		is := unmatched[s.name]
		if is != nil {
			delete(unmatched, s.name)
			c.stmt(in, s.Stmt, is)
		} else {
			gone = append(gone, s.Stmt)
		}
	}
	newSteps = slices.DeleteFunc(newSteps, func(s step) bool { return unmatched[s.name] == nil })
	c.pairing = append(c.pairing, func() {
		for _, was := range gone {
			i := slices.IndexFunc(newSteps[:min(len(newSteps), maxRenameCandidates)], func(is step) bool {
				return sameKind(was, is.Stmt) && c.sameExpr(exprOf(was), exprOf(is.Stmt))
			})
			if i < 0 {
				c.removedUnordered(in, was)
				continue
			}
			c.stmt(in, was, newSteps[i].Stmt)
			if was.Field != nil {
				c.renamed(in, was.Field, newSteps[i].Field, false)
			}
			newSteps = slices.Delete(newSteps, i, i+1)
		}
		for _, is := range newSteps {
			c.addedUnordered(in, is.Stmt)
		}
	})
}

func (c *comparison) removedUnordered(in scope, removed *types.Stmt) {
	types.Walk([]*types.Stmt{removed}, func(s *types.Stmt) {
		f := s.Field
		switch {
		case f == nil || f.Role != types.Visible:
		case carriesValue(f):
			c.breaks(in.path+"."+f.Name, "was removed, and no other field shows its value")
		case in.after.Field(f.Name) != nil:
			c.breaks(in.path+"."+f.Name, "is now computed elsewhere, so it may have another value")
		default:
			c.notes(in.path+"."+f.Name, "was removed, and was not on the wire")
		}
	})
}

func (c *comparison) addedUnordered(in scope, added *types.Stmt) {
	types.Walk([]*types.Stmt{added}, func(s *types.Stmt) {
		e := exprOf(s)
		switch {
		case s.Kind == types.CheckStmt:
			c.newCheck(in, s)
		case s.Field != nil && s.Field.Let && s.Field.Slot >= 0 && s.Field.Slot == in.after.Inline:
			c.breaks(in.path+"."+label(s), "was added, and is the struct's value where that was another or null")
		case s.Field != nil && s.Field.Let && c.letMayFail(s.Field), e != nil && c.mayFail(e, s.Seq):
			c.breaks(in.path+"."+label(s), "was added, and %s may fail on old messages", text(e))
		}
	})
}

func (c *comparison) newCheck(in scope, check *types.Stmt) {
	c.breaks(in.path, "has the new check %s, which old messages may fail", text(check.Expr))
}

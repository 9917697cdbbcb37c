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
	types.Walk([]*types.Stmt{s}, func(inner *types.Stmt) { reads = reads || computed(inner).Uses(types.Lookup) })
	return reads
}

// computed returns a let's value, or the condition of a check or an if.
func computed(s *types.Stmt) *types.Expr {
	if s.Field != nil {
		return s.Field.Value
	}
	return s.Expr
}

// mostRivals bounds the search for a statement that has changed its name.
const mostRivals = 256

// asides matches statements by name and then by what they compute, in any order.
func (c *comparison) asides(in scope, before, after []*types.Stmt) {
	unmatched, news := map[string]*types.Stmt{}, named(after)
	for _, s := range news {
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
	news = slices.DeleteFunc(news, func(s step) bool { return unmatched[s.name] == nil })
	c.pairing = append(c.pairing, func() {
		for _, was := range gone {
			i := slices.IndexFunc(news[:min(len(news), mostRivals)], func(is step) bool {
				return sameKind(was, is.Stmt) && c.sameExpr(computed(was), computed(is.Stmt))
			})
			if i < 0 {
				c.removedAside(in, was)
				continue
			}
			c.stmt(in, was, news[i].Stmt)
			if was.Field != nil {
				c.renamed(in, was.Field, news[i].Field, false)
			}
			news = slices.Delete(news, i, i+1)
		}
		for _, is := range news {
			c.addedAside(in, is.Stmt)
		}
	})
}

func (c *comparison) removedAside(in scope, removed *types.Stmt) {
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

func (c *comparison) addedAside(in scope, added *types.Stmt) {
	types.Walk([]*types.Stmt{added}, func(s *types.Stmt) {
		e := computed(s)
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

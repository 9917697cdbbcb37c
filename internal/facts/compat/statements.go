package compat

import (
	"slices"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// branchPair is two branching statements that stand in the same place.
type branchPair struct {
	was, is *types.Stmt
	place
}

// stmt compares two statements that stand in the same place, and reports whether it knows their kind.
func (c *comparison) stmt(in scope, was, is *types.Stmt) (known bool) {
	path := in.path + "." + label(was)
	if was.Arms != nil {
		key := branchPair{was, is, in.place}
		if c.branches[key] { // a group may contain itself through a branch
			return true
		}
		c.branches[key] = true
	}
	//exhaustive:enforce
	switch was.Kind {
	case types.FieldStmt:
		c.field(in, was.Field, is.Field)
		return true
	case types.AlignStmt:
		return true
	case types.CheckStmt:
		c.later = append(c.later, func() {
			if !c.sameExpr(was.Expr, is.Expr) {
				c.newCheck(in, is)
			}
		})
		return true
	case types.StoreStmt, types.DeleteStmt, types.CopyStmt:
		c.requireSame(path, "its entry", was.Entry, is.Entry)
		c.requireSame(path, "its value", was.Expr, is.Expr)
		return true
	case types.IfStmt, types.MoreStmt:
		c.requireSame(path, "its condition", was.Expr, is.Expr)
		for i := range was.Arms {
			c.body(in, was.Arms[i].Body, is.Arms[i].Body)
		}
		return true
	case types.SwitchStmt:
		c.requireSame(path, "its subject", was.Expr, is.Expr)
		c.cases(in, was, is)
		return true
	}
	return false
}

// requireSame reports a break if two expressions are not the same.
func (c *comparison) requireSame(path, what string, was, is *types.Expr) {
	c.later = append(c.later, func() {
		if !c.sameExpr(was, is) {
			c.breaks(path, "%s was %s and is now %s", what, text(was), text(is))
		}
	})
}

// carriesValue reports whether a field shows something in JSON that the other fields there do not.
func carriesValue(f *types.Field) bool { return f.Role == types.Visible && (f.Value == nil || f.Given) }

func (c *comparison) field(in scope, was, is *types.Field) {
	path := in.path + "." + was.Name
	c.fields.add(was, is)
	if carriesValue(was) && is.Role != types.Visible {
		c.breaks(path, "is now left out of JSON, so its value is lost")
	}
	if was.Let {
		c.let(in, was, is)
		return
	}
	c.types(path, pair{was.Type, is.Type, in.place})
	c.write(in, was, is)
	c.delivery(path, was.Deliver, is.Deliver)
	c.requireSame(path, "its baseline", was.From, is.From)
	if is.Value != nil || in.delta != noDelta { // a delta's zero value has the constants and the derived fields
		c.requireSame(path, "its value", was.Value, is.Value)
	}
	unsent := func(f *types.Field) bool { return f.Reserved() || f.Slot < 0 }
	switch {
	case was.Value != nil && is.Value != nil && was.Clamp && (!is.Clamp || !sameRange(was.Type, is.Type)):
		c.breaks(path, "was clamped to %s, so old messages may not have the value that is now required", was.Type.Name)
	case in.delta >= changes && (unsent(was) != unsent(is) || (was.Slot < 0) != (is.Slot < 0)):
		c.breaks(path, "is reserved in only one version, and a delta leaves reserved bits out")
	case wire.SkippedAsBits(was) && !wire.SkippedAsBits(is) && (in.peeked || was.Write != nil):
		c.breaks(path, "may refuse the bits that old messages have there")
	case wire.SkippedAsBits(was) && !acceptsZeros(is):
		c.breaks(path, "may refuse the zeros that old messages have there")
	}
}

// cases compares the arms that each value takes, so that cases may be reordered, joined and split.
func (c *comparison) cases(in scope, was, is *types.Stmt) {
	const fallback = "default"
	index := func(s *types.Stmt) (keys []string, arms map[string]int) {
		arms = map[string]int{}
		for i, arm := range s.Arms {
			if arm.Values == nil {
				keys = append(keys, fallback)
				arms[fallback] = i
			}
			for _, v := range arm.Values {
				key := "case " + constant(v)
				keys = append(keys, key)
				arms[key] = i
			}
		}
		return keys, arms
	}
	taken := func(arms map[string]int, key string) (arm int, found bool) {
		arm, found = arms[key]
		if !found {
			arm, found = arms[fallback]
		}
		return arm, found
	}
	oldKeys, oldArms := index(was)
	newKeys, newArms := index(is)
	path := in.path + "." + label(was)
	var compared partners[int]
	for _, key := range slices.Concat(oldKeys, newKeys) {
		before, had := taken(oldArms, key)
		after, has := taken(newArms, key)
		switch {
		case !had:
			c.notes(path, "has the new %s, which old readers refuse", key)
		case !has:
			c.breaks(path, "no longer has %s", key)
		case !compared.has(before, after):
			oneToOne := compared.addOnly(before, after)
			if !oneToOne && in.delta >= changes && len(was.Arms[before].Body) > 0 {
				c.breaks(path, "its cases were joined or split, and a delta sends a field whole when the case changes")
			}
			c.body(in, was.Arms[before].Body, is.Arms[after].Body)
		}
	}
	for i, arm := range is.Arms {
		if len(compared.now[i]) == 0 {
			c.markUnused(arm.Body)
		}
	}
}

func (c *comparison) markUnused(body []*types.Stmt) {
	types.Walk(body, func(s *types.Stmt) { c.unused[s.Field] = true })
}

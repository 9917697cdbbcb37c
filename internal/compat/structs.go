package compat

import (
	"slices"
	"strconv"

	"github.com/pktool/pktool/schema/types"
)

func (c *comparison) structs(path string, p pair) {
	was, is := p.before, p.after
	c.body(path, was.Body, is.Body, p.inDelta)
	if !p.inDelta {
		return
	}
	if was.Has(types.Atomic) != is.Has(types.Atomic) {
		c.breaks(path, "a delta sends it whole in one version, and field by field in the other")
	}
	if c.fields[was.Key] != is.Key || (was.Key == nil) != (is.Key == nil) {
		c.breaks(path, "its @key changed, and a delta matches items by it")
	}
}

// step is a statement that has a bearing on the wire, under a name to match it by.
type step struct {
	name string
	*types.Stmt
}

func stepsOf(body []*types.Stmt) (steps []step, checks []*types.Expr) {
	counts := map[string]int{}
	for _, s := range body {
		name := label(s)
		switch {
		case s.Kind == types.CheckStmt:
			checks = append(checks, s.Expr)
		case s.Field != nil && (s.Field.Let || s.Field.Local):
		case s.Arms != nil && s.Kind != types.SwitchStmt && !matters(s):
		default:
			counts[name]++
			steps = append(steps, step{name + "#" + strconv.Itoa(counts[name]), s})
		}
	}
	return steps, checks
}

// matters reports whether a branch holds anything but lets and local fields.
func matters(branch *types.Stmt) (found bool) {
	types.Walk([]*types.Stmt{branch}, func(s *types.Stmt) {
		found = found || s.Arms == nil && (s.Field == nil || !s.Field.Let && !s.Field.Local)
	})
	return found
}

func label(s *types.Stmt) string {
	switch s.Kind {
	case types.IfStmt:
		return "(if " + s.Expr.Source + ")"
	case types.SwitchStmt:
		return "(switch " + s.Expr.Source + ")"
	case types.MoreStmt:
		return "(if more)"
	case types.CheckStmt:
		return "(check)"
	case types.StoreStmt:
		return "(store " + s.Entry.Table.Name + ")"
	case types.DeleteStmt:
		return "(delete " + s.Entry.Table.Name + ")"
	}
	return s.Field.Name
}

// body matches statements by name. What lies between two matches is paired by place, as renamed.
func (c *comparison) body(path string, before, after []*types.Stmt, inDelta bool) {
	olds, oldChecks := stepsOf(before)
	news, newChecks := stepsOf(after)
	c.checks(path, oldChecks, newChecks)
	places, kept := map[string]int{}, map[string]bool{}
	for i, s := range news {
		if label(s.Stmt) != "_" || !s.Field.Reserved() { // reserved bits have only their place
			places[s.name] = i
		}
	}
	for _, s := range olds {
		_, kept[s.name] = places[s.name]
	}
	var gone []*types.Stmt
	next := 0
	gap := func(end int, last bool) {
		var added []*types.Stmt
		for _, s := range news[next:end] {
			if !kept[s.name] {
				added = append(added, s.Stmt)
			}
		}
		c.gap(path, gone, added, inDelta, last)
		gone = nil
	}
	for _, s := range olds {
		place, found := places[s.name]
		switch {
		case !found:
			gone = append(gone, s.Stmt)
			continue
		case place < next:
			c.breaks(path+"."+label(s.Stmt), "was after %s and is now before it", label(news[next-1].Stmt))
		default:
			gap(place, false)
			next = place + 1
		}
		c.stmt(path, s.Stmt, news[place].Stmt, inDelta)
	}
	gap(len(news), true)
}

func (c *comparison) checks(path string, before, after []*types.Expr) {
	for _, is := range after {
		c.later = append(c.later, func() {
			if !slices.ContainsFunc(before, func(was *types.Expr) bool { return c.sameExpr(was, is) }) {
				c.breaks(path, "has the new check %s, which old messages may fail", text(is))
			}
		})
	}
}

// gap compares statements that only the old version has with those in their place in the new one.
func (c *comparison) gap(path string, gone, added []*types.Stmt, inDelta, last bool) {
	if n := len(added); last && n > 0 && added[n-1].Kind == types.MoreStmt && len(added[n-1].Arms[1].Body) == 0 {
		c.notes(path, "has a new optional tail, which old readers refuse")
		added = added[:n-1]
	}
	if !inDelta && len(gone) > 0 && len(added) > 0 {
		if size := fixedBits(gone); size >= 0 && size == fixedBits(added) && !slices.ContainsFunc(gone, isNotReserved) {
			if i := slices.IndexFunc(added, isNotReserved); i >= 0 {
				c.notes(path, "%s now uses reserved bits, which are zero in old messages", label(added[i]))
				c.acceptZero(path, added)
			}
			return
		}
		if len(gone) != len(added) {
			if was, is := opened(gone), opened(added); len(was) == len(is) {
				gone, added = was, is
			}
		}
	}
	for len(gone) > 0 && len(added) > 0 && gone[0].Kind == added[0].Kind {
		if gone[0].Kind == types.FieldStmt && label(gone[0]) != label(added[0]) {
			c.notes(path+"."+label(gone[0]), "is now called %s", label(added[0]))
		}
		c.stmt(path, gone[0], added[0], inDelta)
		gone, added = gone[1:], added[1:]
	}
	for _, s := range gone {
		c.report(inDelta || fixedBits([]*types.Stmt{s}) != 0, path+"."+label(s), "was removed")
	}
	for _, s := range added {
		c.report(s.Kind != types.StoreStmt && (inDelta || fixedBits([]*types.Stmt{s}) != 0), path+"."+label(s), "was added")
	}
}

func isNotReserved(s *types.Stmt) bool { return !s.Field.Reserved() }

// fixedBits returns the size of some fields, or -1 if it varies.
func fixedBits(body []*types.Stmt) (size int64) {
	for _, s := range body {
		if s.Kind != types.FieldStmt || s.Field.Type.MinBits != s.Field.Type.MaxBits || s.Field.Type.MaxBits > 1<<40 {
			return -1
		}
		size += s.Field.Type.MaxBits
	}
	return size
}

// acceptZero reports the fields that may refuse zero bits.
func (c *comparison) acceptZero(path string, added []*types.Stmt) {
	for _, s := range added {
		f, t := s.Field, s.Field.Type
		zero := t.Kind == types.Bool || t.Kind == types.Integer || t.Class() == types.FloatClass || t.Kind == types.Bytes ||
			t.Kind == types.Enum && (t.Open || t.Member(types.Int{}) >= 0)
		if !zero || f.Value != nil && (!f.Constant() || f.Value.Int != types.Int{} || f.Value.Text != "" || f.Value.Float != 0) {
			c.breaks(path+"."+f.Name, "may refuse the zeros that old messages have there")
		}
	}
}

// opened replaces each field that is a struct with that struct's statements, since grouping fields moves no bit.
func opened(body []*types.Stmt) (flat []*types.Stmt) {
	for _, s := range body {
		if s.Kind != types.FieldStmt || s.Field.Type.Kind != types.Struct || s.Field.From != nil {
			flat = append(flat, s)
			continue
		}
		steps, checks := stepsOf(s.Field.Type.Body)
		if checks != nil {
			flat = append(flat, s)
			continue
		}
		for _, inner := range steps {
			flat = append(flat, inner.Stmt)
		}
	}
	return flat
}

func (c *comparison) stmt(path string, was, is *types.Stmt, inDelta bool) {
	at := path + "." + label(was)
	differ := func(what string, was, is *types.Expr) {
		c.later = append(c.later, func() {
			if !c.sameExpr(was, is) {
				c.breaks(at, "%s was %s and is now %s", what, text(was), text(is))
			}
		})
	}
	if was.Kind != is.Kind {
		c.breaks(at, "is now another kind of statement")
		return
	}
	switch was.Kind {
	case types.FieldStmt:
		c.fields[was.Field] = is.Field
		c.types(at, pair{was.Field.Type, is.Field.Type, inDelta})
		differ("its baseline", was.Field.From, is.Field.From)
		if is.Field.Value != nil {
			differ("its value", was.Field.Value, is.Field.Value)
		}
		if unsent := func(f *types.Field) bool { return f.Reserved() || f.Slot < 0 }; inDelta && unsent(was.Field) != unsent(is.Field) {
			c.breaks(at, "is reserved in only one version, and a delta leaves reserved bits out")
		}
	case types.StoreStmt, types.DeleteStmt:
		differ("its entry", was.Entry, is.Entry)
		differ("its value", was.Expr, is.Expr)
	case types.IfStmt, types.MoreStmt:
		differ("its condition", was.Expr, is.Expr)
		for i := range was.Arms {
			c.body(path, was.Arms[i].Body, is.Arms[i].Body, inDelta)
		}
	case types.SwitchStmt:
		differ("its subject", was.Expr, is.Expr)
		c.cases(path, was, is, inDelta)
	}
}

// cases compares the arms that each value takes, so that cases may be reordered, joined and split.
func (c *comparison) cases(path string, was, is *types.Stmt, inDelta bool) {
	const fallback = "default"
	index := func(s *types.Stmt) (keys []string, arms map[string]int) {
		arms = map[string]int{}
		for i, arm := range s.Arms {
			if arm.Values == nil {
				keys, arms[fallback] = append(keys, fallback), i
			}
			for _, v := range arm.Values {
				key := "case " + constant(v)
				keys, arms[key] = append(keys, key), i
			}
		}
		return keys, arms
	}
	taken := func(arms map[string]int, key string) (arm int, found bool) {
		if arm, found = arms[key]; !found {
			arm, found = arms[fallback]
		}
		return arm, found
	}
	oldKeys, oldArms := index(was)
	newKeys, newArms := index(is)
	compared := map[[2]int]bool{}
	for _, key := range slices.Concat(oldKeys, newKeys) {
		before, had := taken(oldArms, key)
		after, has := taken(newArms, key)
		switch {
		case !had:
			c.notes(path+"."+label(was), "has the new %s, which old readers refuse", key)
		case !has:
			c.breaks(path+"."+label(was), "no longer has %s", key)
		case !compared[[2]int{before, after}]:
			compared[[2]int{before, after}] = true
			c.body(path, was.Arms[before].Body, is.Arms[after].Body, inDelta)
		}
	}
}

package compat

import (
	"slices"
	"strconv"

	"github.com/pktool/pktool/schema/types"
)

// scope is two structs whose statements are being compared, and the place of those statements.
type scope struct {
	path string
	pair
}

func (c *comparison) structs(path string, p pair) {
	was, is := p.before, p.after
	inside := p
	if was.Has(types.Atomic) && is.Has(types.Atomic) {
		inside.place = p.plain(p.last)
	}
	c.body(scope{path, inside}, was.Body, is.Body)
	c.later = append(c.later, func() { c.structProperties(path, p) }) // a let may yet be paired
}

// structProperties compares what two structs stand for, and how a delta sends them.
func (c *comparison) structProperties(path string, p pair) {
	was, is := p.before, p.after
	if (was.Inline < 0) != (is.Inline < 0) || was.Omits != is.Omits || was.Inline >= 0 && !c.sameInline(was, is) {
		c.breaks(path, "stands for another of its fields in JSON")
	}
	if p.delta != noDelta && was.Writes && isNumbered(was.Shape) && isNumbered(is.Shape) {
		c.zeroValues(path, was.Shape, is.Shape)
	}
	if p.delta < changes {
		return
	}
	if was.Has(types.Atomic) != is.Has(types.Atomic) {
		c.breaks(path, "a delta sends it whole in one version, and field by field in the other")
	}
	if (was.Key != nil || is.Key != nil) && !c.fields.has(was.Key, is.Key) {
		c.breaks(path, "its @key changed, and a delta matches items by it")
	}
}

// sameInline reports whether the field that a struct stands for has become the one that its successor stands for.
func (c *comparison) sameInline(was, is *types.Type) bool {
	stands := func(f *types.Field) bool { return f.Slot == is.Inline && slices.Contains(is.Fields, f) }
	return !slices.ContainsFunc(was.Fields, func(f *types.Field) bool {
		return f.Slot == was.Inline && !slices.ContainsFunc(c.fields.old[f], stands)
	})
}

// step is a statement with a name to match it by: its label, and a count that tells equal labels apart.
type step struct {
	name string
	*types.Stmt
	group *types.Stmt // the field of the compared struct that it was taken out of, if it was
}

// side is one version of a body.
type side struct {
	steps     []step        // the statements whose order matters
	unordered []*types.Stmt // those that take no bits, and mean the same wherever they stand
}

func sideOf(body []*types.Stmt) (s side) {
	var ordered []*types.Stmt
	for _, stmt := range body {
		switch {
		case stmt.Field != nil && stmt.Field.Local:
		case onlyComputes(stmt) && !readsTable(stmt):
			s.unordered = append(s.unordered, stmt)
		default:
			ordered = append(ordered, stmt)
		}
	}
	s.steps = named(ordered)
	return s
}

// named gives each statement its name for matching.
func named(body []*types.Stmt) (steps []step) {
	counts := map[string]int{}
	for _, s := range body {
		name := label(s)
		counts[name]++
		steps = append(steps, step{name: name + "#" + strconv.Itoa(counts[name]), Stmt: s})
	}
	return steps
}

// label is a field's name, or else a statement in brackets. Statements of different kinds have different labels.
func label(s *types.Stmt) string {
	//exhaustive:enforce
	switch s.Kind {
	case types.FieldStmt, types.AlignStmt:
		return s.Field.Name
	case types.IfStmt:
		return "(if " + s.Expr.Source + ")"
	case types.SwitchStmt:
		return "(switch " + s.Expr.Source + ")"
	case types.MoreStmt:
		return "(if more)"
	case types.CheckStmt:
		return "(check " + s.Expr.Source + ")"
	case types.StoreStmt:
		return "(store " + s.Entry.Table.Name + ")"
	case types.CopyStmt:
		return "(store all of " + s.Entry.Table.Name + ")"
	case types.DeleteStmt:
		return "(delete " + s.Entry.Table.Name + ")"
	}
	return "(statement)"
}

func sameKind(was, is *types.Stmt) bool {
	return was.Kind == is.Kind && (was.Field == nil || was.Field.Let == is.Field.Let)
}

// bodyMatcher is two lists of statements that are being matched.
type bodyMatcher struct {
	*comparison
	scope
	old, now side
}

// body matches statements by name. What lies between two matches is paired by place.
func (c *comparison) body(in scope, before, after []*types.Stmt) {
	b := &bodyMatcher{comparison: c, scope: in, old: sideOf(before), now: sideOf(after)}
	oldSteps, newSteps := b.old.steps, b.now.steps
	places, kept := map[string]int{}, map[string]bool{}
	for i, s := range newSteps {
		if label(s.Stmt) != "_" || !s.Field.Reserved() { // reserved bits have only their place
			places[s.name] = i
		}
	}
	for _, s := range oldSteps {
		_, kept[s.name] = places[s.name]
	}
	final := lastWithBits(oldSteps)
	var gone []step
	next := 0
	gap := func(oldEnd, newEnd int) {
		added := slices.DeleteFunc(slices.Clone(newSteps[next:newEnd]), func(s step) bool { return kept[s.name] })
		b.gap(gone, added, in.last && oldEnd > final)
		gone = nil
	}
	for i, s := range oldSteps {
		place, found := places[s.name]
		switch {
		case !found:
			gone = append(gone, s)
			continue
		case place < next:
			c.breaks(in.path+"."+label(s.Stmt), "was after %s and is now before it", label(newSteps[next-1].Stmt))
		default:
			gap(i, place)
			next = place + 1
		}
		b.match(s, newSteps[place], in.last && i >= final)
	}
	gap(len(oldSteps), len(newSteps))
	c.unordered(in, b.old.unordered, b.now.unordered)
}

// lastWithBits returns the index of the last step that takes bits, or -1. An align does not count, as it stays in its byte.
func lastWithBits(steps []step) int {
	for i, s := range slices.Backward(steps) {
		if s.Kind != types.AlignStmt && s.Entry == nil && !onlyComputes(s.Stmt) {
			return i
		}
	}
	return -1
}

// match compares two steps that stand in the same place. Last says that nothing follows them in their region.
func (b *bodyMatcher) match(was, is step, last bool) {
	in, path := b.scope, b.path+"."+label(was.Stmt)
	in.last = last
	b.overlap(was, is)
	if !sameKind(was.Stmt, is.Stmt) {
		b.breaks(path, "is now another kind of statement")
		return
	}
	known := b.stmt(in, was.Stmt, is.Stmt)
	if !known {
		b.breaks(path, "is a kind of statement that cannot be compared")
	}
	if was.Kind == types.FieldStmt {
		b.renamed(in, was.Field, is.Field, was.group != nil || is.group != nil)
	}
}

// overlap notes which statements of the two structs have the bits that two steps share, for the runs that may cover them.
func (b *bodyMatcher) overlap(was, is step) {
	holders := func(s step, withBranches bool) (list []*types.Stmt) {
		switch {
		case s.group != nil:
			return []*types.Stmt{s.group}
		case s.Arms == nil || withBranches:
			types.Walk([]*types.Stmt{s.Stmt}, func(inner *types.Stmt) { list = append(list, inner) })
		}
		return list
	}
	for _, before := range holders(was, is.group != nil) {
		for _, after := range holders(is, was.group != nil) {
			b.stmts.add(before, after)
		}
	}
}

// gap compares steps that only the old version has with those in their place in the new one.
// Last says that nothing follows them in their region.
func (b *bodyMatcher) gap(gone, added []step, last bool) {
	gone, added = b.withoutComputed(gone, added)
	flattens := b.delta < changes && b.mayFlatten(gone, added)
	for len(gone) > 0 && len(added) > 0 {
		reserved, used := b.reservedBits(gone, added)
		if reserved > 0 {
			gone, added = gone[reserved:], added[used:]
			continue
		}
		if flattens && b.mustFlatten(gone[0], added[0]) {
			b.reached[gone[0].Field.Type] = true
			gone = b.old.flattenFirst(gone)
			continue
		}
		if flattens && b.mustFlatten(added[0], gone[0]) {
			added = b.now.flattenFirst(added)
			continue
		}
		if !sameKind(gone[0].Stmt, added[0].Stmt) {
			break
		}
		b.match(gone[0], added[0], last && lastWithBits(gone) <= 0)
		gone, added = gone[1:], added[1:]
	}
	for _, s := range gone {
		b.breaks(b.path+"."+label(s.Stmt), "was removed")
	}
	for _, s := range added {
		if s.Kind == types.MoreStmt {
			b.newTail(s.Stmt, last)
		} else {
			b.breaks(b.path+"."+label(s.Stmt), "was added")
		}
	}
}

// withoutComputed judges the steps that take no bits but read a table, and returns the others.
// If each has one of its kind in its place, they stay to be paired with those.
func (b *bodyMatcher) withoutComputed(gone, added []step) (oldSteps, newSteps []step) {
	alike := func(was, is step) bool {
		return sameKind(was.Stmt, is.Stmt) && onlyComputes(was.Stmt) == onlyComputes(is.Stmt)
	}
	if slices.EqualFunc(gone, added, alike) {
		return gone, added
	}
	for _, s := range gone {
		if onlyComputes(s.Stmt) {
			b.removedUnordered(b.scope, s.Stmt)
		} else {
			oldSteps = append(oldSteps, s)
		}
	}
	for _, s := range added {
		if onlyComputes(s.Stmt) {
			b.addedUnordered(b.scope, s.Stmt)
		} else {
			newSteps = append(newSteps, s)
		}
	}
	return oldSteps, newSteps
}

func (b *bodyMatcher) newTail(s *types.Stmt, last bool) {
	b.markUnused(s.Arms[0].Body)
	if last {
		b.notes(b.path, "has a new optional tail, which old readers refuse")
	} else {
		b.breaks(b.path, "has a new optional tail where more may follow it, which would be read as that tail")
	}
	b.body(b.scope, nil, s.Arms[1].Body) // what old messages get
}

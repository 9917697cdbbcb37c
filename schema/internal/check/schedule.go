package check

import (
	"slices"

	"github.com/pktool/pktool/schema/types"
)

// scheduler works out when an encoder can compute each statement of a struct.
type scheduler struct {
	*Checker
	scope  *scope
	body   *body
	bySlot [][]*types.Stmt
	valued []*types.Stmt // the derived fields that take bits
	stores []*types.Stmt
	state  []uint8 // by Seq
	rank   int
}

const (
	unvisited = iota
	visiting
	visited
)

const useWrite = " (@write(…) in place of = reads later fields as they were given)"

func (c *Checker) schedule(s *scope, b *body) {
	sc := &scheduler{Checker: c, scope: s, body: b, bySlot: make([][]*types.Stmt, len(b.owner.Slots)), state: make([]uint8, len(b.stmts))}
	for _, stmt := range b.stmts {
		if f := stmt.Field; f != nil && f.Slot >= 0 {
			sc.bySlot[f.Slot] = append(sc.bySlot[f.Slot], stmt)
		}
		f := stmt.Field
		if f != nil && f.Value != nil && !f.Let && !f.Constant() {
			sc.valued = append(sc.valued, stmt)
		}
		if stmt.Entry != nil {
			sc.stores = append(sc.stores, stmt)
		}
	}
	for _, stmt := range b.stmts {
		sc.visit(stmt)
	}
	for _, stmt := range b.stmts {
		switch {
		case stmt.Kind == types.IfStmt || stmt.Kind == types.SwitchStmt:
			sc.needNow(stmt, stmt.Expr)
		case stmt.Kind == types.FieldStmt && !stmt.Field.Let:
			sc.needNow(stmt, stmt.Field.From)
			sc.needNow(stmt, stmt.Field.Write)
			sc.typeNeeds(stmt, stmt.Field.Type)
		}
	}
}

func (sc *scheduler) visit(stmt *types.Stmt) {
	switch sc.state[stmt.Seq] {
	case visiting:
		sc.fail(sc.scope, sc.body.spans[stmt.Seq], stmt.Field.Name+" depends on itself: derived fields may not form a cycle"+useWrite)
	case unvisited:
		sc.state[stmt.Seq] = visiting
		switch {
		case stmt.Field != nil:
			stmt.Ready = sc.ready(stmt, stmt.Field.Value)
		case stmt.Arms == nil:
			stmt.Ready = max(sc.ready(stmt, stmt.Expr), sc.ready(stmt, stmt.Entry))
		}
		sc.state[stmt.Seq] = visited
		sc.rank++
		stmt.Rank = sc.rank
	}
}

// ready returns the last statement that must be written before e, which is part of stmt, can be computed.
func (sc *scheduler) ready(stmt *types.Stmt, e *types.Expr) int {
	last := -1
	after := func(other *types.Stmt) {
		sc.visit(other)
		last = max(last, other.Ready)
	}
	// layout makes e wait for the statements from first to end: for their sizes, or for their bits too.
	layout := func(first, end int, bitsMatter bool) {
		end = min(end, len(sc.body.stmts)-1)
		last = max(last, end)
		stmt.Ahead = stmt.Ahead || end >= stmt.Seq
		if !sc.spend(len(sc.valued)) {
			return
		}
		for _, other := range sc.valued {
			fixed := other.Field.Type.MinBits == other.Field.Type.MaxBits
			if other.Seq >= first && other.Seq <= end && (!fixed || bitsMatter && other != stmt) {
				after(other)
			}
		}
	}
	measure := func(x *types.Expr, op types.Op) bool {
		if x.Owner != sc.body.owner || x.Op != types.Run && x.Op != types.FieldRef {
			return false
		}
		if x.Op == types.Run {
			layout(x.Slot, x.Last, op == types.Hash)
			return true
		}
		for _, other := range sc.meant(x) {
			if op == types.Offset {
				layout(0, other.Seq-1, false)
				last, stmt.Ahead = max(last, other.Seq), stmt.Ahead || other.Seq >= stmt.Seq
			} else {
				layout(other.Seq, other.Seq, op == types.Hash)
			}
		}
		return true
	}
	var visit func(*types.Expr) bool
	visit = func(x *types.Expr) bool {
		switch x.Op {
		case types.Size, types.Bits, types.Offset:
			return !measure(x.X, x.Op)
		case types.Hash:
			for _, arg := range x.Args {
				if !measure(arg, x.Op) {
					arg.Walk(visit)
				}
			}
			return false
		case types.Lookup:
			if !sc.spend(len(sc.stores)) {
				return false
			}
			for _, other := range sc.stores {
				if other.Seq < stmt.Seq && other.Entry.Table == x.Table {
					after(other)
				}
			}
		case types.FieldRef:
			for _, other := range sc.meant(x) {
				stmt.Ahead = stmt.Ahead || other.Seq >= stmt.Seq
				if !x.FromInput {
					last = max(last, other.Seq)
					after(other)
					stmt.Ahead = stmt.Ahead || other.Field.Let && other.Ahead
				}
			}
		}
		return true
	}
	e.Walk(visit)
	return last
}

// meant returns the statements of this struct that a field reference may mean.
func (sc *scheduler) meant(ref *types.Expr) []*types.Stmt {
	if ref.Owner != sc.body.owner || !sc.spend(len(sc.bySlot[ref.Slot])*len(ref.Fields)) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(sc.bySlot[ref.Slot]), func(stmt *types.Stmt) bool { return !slices.Contains(ref.Fields, stmt.Field) })
}

// needNow refuses an expression that decides what is written but cannot be known yet.
func (sc *scheduler) needNow(stmt *types.Stmt, e *types.Expr) {
	if sc.ready(&types.Stmt{Seq: stmt.Seq}, e) >= stmt.Seq {
		sc.fail(sc.scope, sc.body.spans[stmt.Seq], "this depends on "+e.Source+", which is derived from what is written later: a cycle"+useWrite)
	}
}

// typeNeeds applies needNow to the arguments of a type. A length may come late, since the encoder only has to verify it.
func (sc *scheduler) typeNeeds(stmt *types.Stmt, t *types.Type) {
	if t == nil || !t.Has(types.Dynamic) || t.Declaration != "" {
		return
	}
	for i, arg := range t.Args {
		if t.Kind != types.Pad || i == 0 {
			if t.Kind == types.Call && sc.onlyLength(parameterOf{t.Elem, i}) {
				continue
			}
			sc.needNow(stmt, arg)
		}
	}
	sc.typeNeeds(stmt, t.Layer)
	sc.typeNeeds(stmt, t.Elem)
	if t.Kind == types.List {
		sc.typeNeeds(stmt, t.Fields[0].Type)
	}
}

// onlyLength reports whether a struct or a union uses a parameter for lengths and nothing else, itself or in the types that it passes it to.
func (sc *scheduler) onlyLength(parameter parameterOf) bool {
	t := parameter.owner
	if only, known := sc.lengthOnly[parameter]; known {
		return only
	}
	only := t.Kind == types.Struct || t.Kind == types.Union
	sc.lengthOnly[parameter] = only // a recursion adds no other use
	mentions := func(e *types.Expr) (found bool) {
		e.Walk(func(x *types.Expr) bool {
			found = found || x.Op == types.Param && x.Owner == t && x.Slot == parameter.slot
			return !found
		})
		return found
	}
	var inType func(*types.Type)
	inType = func(inner *types.Type) {
		if inner == nil || !inner.Has(types.Dynamic) || !sc.spend(1) {
			return
		}
		if inner.Declaration != "" {
			for _, arg := range inner.TypeArgs {
				inType(arg)
			}
			return
		}
		for i, arg := range inner.Args {
			only = only && (!mentions(arg) || inner.Kind == types.Call && sc.onlyLength(parameterOf{inner.Elem, i}))
		}
		inType(inner.Length.Prefix)
		inType(inner.Layer)
		inType(inner.Elem)
		if inner.Kind == types.List {
			inType(inner.Fields[0].Type)
		}
	}
	only = only && !slices.ContainsFunc(t.Args, mentions)
	inType(t.Elem)
	for _, f := range t.Fields {
		inType(f.Type)
	}
	types.Walk(t.Body, func(stmt *types.Stmt) {
		only = only && !mentions(stmt.Expr) && !mentions(stmt.Entry)
		f := stmt.Field
		if f != nil {
			only = only && !mentions(f.Value) && !mentions(f.From) && !mentions(f.Write) && (!f.Reserved() || !mentions(f.Type.Length.Count))
			if f.Slot < 0 {
				inType(f.Type)
			}
		}
	})
	sc.lengthOnly[parameter] = only
	return only
}

// parameterOf is a parameter whose value is known only at run time.
type parameterOf struct {
	owner *types.Type
	slot  int
}

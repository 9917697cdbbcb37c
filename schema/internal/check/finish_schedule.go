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
	state  []visitState // by Seq
	rank   int
}

// visitState is the colour of a node in a depth-first search.
type visitState uint8

const (
	unvisited visitState = iota
	visiting
	visited
)

// schedule sets Ready, Rank and Ahead on the statements of a struct, and refuses cycles.
func (c *Checker) schedule(s *scope, b *body) {
	sc := &scheduler{
		Checker: c,
		scope:   s,
		body:    b,
		bySlot:  make([][]*types.Stmt, len(b.owner.Slots)),
		state:   make([]visitState, len(b.stmts)),
	}
	for _, stmt := range b.stmts {
		f := stmt.Field
		if f != nil && f.Slot >= 0 {
			sc.bySlot[f.Slot] = append(sc.bySlot[f.Slot], stmt)
		}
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

// visit schedules a statement after all that it depends on.
func (sc *scheduler) visit(stmt *types.Stmt) {
	switch sc.state[stmt.Seq] {
	case visiting:
		sc.failCycle(stmt, stmt.Field.Name+" depends on itself: derived fields may not form a cycle")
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

// ready returns the Seq of the last statement that must be written before e, which is part of stmt, can be computed, or -1.
// It sets stmt.Ahead if e depends on stmt or on anything after it.
func (sc *scheduler) ready(stmt *types.Stmt, e *types.Expr) int {
	d := dependencies{scheduler: sc, stmt: stmt, last: -1}
	e.Walk(d.addExpr)
	return d.last
}

// dependencies gathers what one expression of a statement waits for.
type dependencies struct {
	*scheduler
	stmt *types.Stmt
	last int // the highest Seq so far
}

// addExpr is the visitor for [types.Expr.Walk].
func (d *dependencies) addExpr(x *types.Expr) (descend bool) {
	switch x.Op {
	case types.Size, types.Bits, types.Offset:
		if d.isOwn(x.X) {
			d.addExtent(x.X, x.Op)
			return false
		}
	case types.Hash:
		for _, arg := range x.Args {
			if d.isOwn(arg) {
				d.addExtent(arg, x.Op)
			} else {
				arg.Walk(d.addExpr)
			}
		}
		return false
	case types.Lookup:
		if !d.spend(len(d.stores)) {
			return false
		}
		for _, store := range d.stores {
			if store.Seq < d.stmt.Seq && store.Entry.Table == x.Table {
				d.addComputed(store)
			}
		}
	case types.FieldRef:
		for _, other := range d.referents(x) {
			if other.Seq >= d.stmt.Seq {
				d.stmt.Ahead = true
			}
			if x.FromInput {
				continue
			}
			d.addWritten(other.Seq)
			d.addComputed(other)
			if other.Field.Let && other.Ahead {
				d.stmt.Ahead = true
			}
		}
	}
	return true
}

// isOwn reports whether x is a field or a run of fields of this struct.
func (d *dependencies) isOwn(x *types.Expr) bool {
	return x.Owner == d.body.owner && (x.Op == types.Run || x.Op == types.FieldRef)
}

// addExtent waits for what op, which is a size, an offset or a hash, needs of a field or a run.
func (d *dependencies) addExtent(x *types.Expr, op types.Op) {
	if x.Op == types.Run {
		d.addRange(x.Slot, x.Last, op)
		return
	}
	for _, other := range d.referents(x) {
		if op == types.Offset {
			d.addRange(0, other.Seq-1, op)
			d.addWritten(other.Seq)
		} else {
			d.addRange(other.Seq, other.Seq, op)
		}
	}
}

// addRange waits for the sizes of the statements from first to last and, for a hash, for their bits too.
func (d *dependencies) addRange(first, last int, op types.Op) {
	last = min(last, len(d.body.stmts)-1)
	d.addWritten(last)
	if !d.spend(len(d.valued)) {
		return
	}
	for _, other := range d.valued {
		sizeVaries := other.Field.Type.MinBits != other.Field.Type.MaxBits
		bitsMatter := op == types.Hash && other != d.stmt
		if other.Seq >= first && other.Seq <= last && (sizeVaries || bitsMatter) {
			d.addComputed(other)
		}
	}
}

// addWritten waits until the encoder has passed a statement.
func (d *dependencies) addWritten(seq int) {
	d.last = max(d.last, seq)
	if seq >= d.stmt.Seq {
		d.stmt.Ahead = true
	}
}

// addComputed waits until another statement's own value can be computed.
func (d *dependencies) addComputed(other *types.Stmt) {
	d.visit(other)
	d.last = max(d.last, other.Ready)
}

// referents returns the statements of this struct that a field reference may mean.
func (sc *scheduler) referents(ref *types.Expr) []*types.Stmt {
	if ref.Owner != sc.body.owner || !sc.spend(len(sc.bySlot[ref.Slot])*len(ref.Fields)) {
		return nil
	}
	var stmts []*types.Stmt
	for _, stmt := range sc.bySlot[ref.Slot] {
		if slices.Contains(ref.Fields, stmt.Field) {
			stmts = append(stmts, stmt)
		}
	}
	return stmts
}

// needNow refuses an expression that decides what is written but cannot be known yet.
func (sc *scheduler) needNow(stmt *types.Stmt, e *types.Expr) {
	if sc.ready(&types.Stmt{Seq: stmt.Seq}, e) >= stmt.Seq {
		sc.failCycle(stmt, "this depends on "+e.Source+", which is derived from what is written later: a cycle")
	}
}

func (sc *scheduler) failCycle(stmt *types.Stmt, message string) {
	sc.fail(sc.scope, sc.body.spans[stmt.Seq], message+" (@write(…) in place of = reads later fields as they were given)")
}

// typeNeeds applies needNow to the arguments of a type. A length may come late, since the encoder only has to verify it.
func (sc *scheduler) typeNeeds(stmt *types.Stmt, t *types.Type) {
	if t == nil || !t.Has(types.Dynamic) || t.Declaration != "" {
		return
	}
	for i, arg := range t.Args {
		isPadOrigin := t.Kind == types.Pad && i > 0
		isLength := t.Kind == types.Call && sc.onlyLength(parameterOf{t.Elem, i})
		if !isPadOrigin && !isLength {
			sc.needNow(stmt, arg)
		}
	}
	sc.typeNeeds(stmt, t.Layer)
	sc.typeNeeds(stmt, t.Elem)
	if t.Kind == types.List {
		sc.typeNeeds(stmt, t.Fields[0].Type)
	}
}

// onlyLength reports whether a struct or a union uses a parameter for lengths and nothing else,
// itself or in the types that it passes it to.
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
			only = only && !mentions(f.Value) && !mentions(f.From) && !mentions(f.Write)
			if f.Reserved() && mentions(f.Type.Length.Count) {
				only = false // the field has no input whose length the encoder could take
			}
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

package codec

import (
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// reading is a struct that is being decoded.
type reading struct {
	t    *types.Type
	node int32
	base baseline
	// old is the struct that this one is a change of, if it is one, and next the first of its children not yet passed.
	old  Node
	next int32
}

// structure reads a struct or, if old exists, the change of one.
func (d *Decoder) structure(t *types.Type, i int32, old Node) {
	if d.descend() {
		if t.Inline < 0 {
			d.out.set(i, t, 0)
		}
		outer := d.enter(t)
		first := len(d.deferred)
		s := reading{t: t, node: i, base: d.base, old: old, next: old.i + 1}
		d.statements(&s, t.Body)
		for at := first; at < len(d.deferred) && d.r.Failure() == nil; at++ {
			d.evaluate(t, d.deferred[at].stmt, d.deferred[at].node)
		}
		if d.r.Failure() != nil && t.Has(types.UsesTables) {
			d.markUnreachedUnknown(t.Body)
		} else if d.out.nodes[i].typeID() == types.InvalidType.ID {
			d.set(i, types.NullType, emptyValue(t))
		}
		d.deferred = d.deferred[:first]
		d.leave(t, outer)
	}
	d.depth--
}

func (d *Decoder) statements(s *reading, body []*types.Stmt) {
	for _, stmt := range body {
		if d.r.Failure() != nil || !d.spend(1) {
			return
		}
		if s.t.Has(types.Atomic) { // as is any struct that measures or hashes a run of its fields
			d.noteStart(s.t, stmt)
		}
		switch stmt.Kind {
		case types.FieldStmt:
			d.member(s, stmt)
		case types.AlignStmt:
			if !s.old.Exists() {
				d.align(stmt.Field)
			}
		case types.IfStmt, types.SwitchStmt:
			d.reached = stmt.Seq
			d.statements(s, d.arm(stmt))
			continue
		case types.MoreStmt:
			d.statements(s, thenOrElse(stmt, d.r.Left() >= 8))
			continue
		default:
			d.evaluateOrDefer(s.t, stmt, 0)
		}
		d.reached = stmt.Seq
	}
}

// align stays in the bit order of what came before, since it is how a schema reaches the boundary at which that may change.
func (d *Decoder) align(f *types.Field) {
	at := d.r.Pos()
	width := d.r.Padding(1, d.r.RegionStart())
	if width > 0 {
		i := d.add(f, at)
		d.r.Align()
		d.set(i, types.UintType, 0)
		d.finish(i, d.r.Pos())
	}
}

// member reads one field of a struct.
func (d *Decoder) member(s *reading, stmt *types.Stmt) {
	f, begin := stmt.Field, d.r.Pos()
	if f.Local || s.old.Exists() && f.Role == types.Part {
		return
	}
	i, inline := s.node, f.Slot >= 0 && f.Slot == s.t.Inline
	if !inline {
		i = d.add(f, begin)
	}
	first := int32(len(d.out.nodes))
	if f.Type.Has(types.UsesBaseline) {
		d.base = s.base
		if !inline || f.From != nil {
			d.base = d.baselineOf(f, s.base)
		}
	}
	switch {
	case f.Let && stmt.Ahead:
		d.set(i, types.NullType, 0)
	case f.Let:
		d.letNow(f, i)
	case f.Deliver != nil && d.cutting != nil:
		d.deliver(f.Deliver, i)
	case s.old.Exists():
		d.memberChange(s, f, i)
	case wire.SkippedAsBits(f):
		d.reserved(f.Type, i)
	case f.Recover:
		d.sized(f.Type, i, true)
	default:
		d.fill(f.Type, i)
	}
	d.endBaseline(f)
	if inline {
		d.out.seal(i)
	} else {
		d.finish(i, d.r.Pos())
		if d.omit(f, i) {
			return
		}
	}
	if d.r.Failure() != nil {
		if inPath(s.t, f) {
			d.within(f.Name)
		}
		return
	}
	if f.Read && f.Slot >= 0 {
		d.bind(s.t, f, i, first, begin)
	}
	if f.Value != nil && (!f.Let || stmt.Ahead) {
		d.evaluateOrDefer(s.t, stmt, i)
	}
}

func (d *Decoder) letNow(f *types.Field, i int32) {
	d.let(f, i)
	if f.Restart && d.cutting != nil {
		d.cutting.Restarts = true
	}
}

// reserved reads `_ T`, for a compound T of a fixed size, as bits that are not checked.
func (d *Decoder) reserved(t *types.Type, i int32) {
	if t.MinBits > 0 {
		d.r.SetOrder(t.Order)
	}
	start := len(d.out.arena)
	if d.r.NeedItems(uint64(t.MinBits), 1) {
		d.out.arena = d.r.AppendBits(d.out.arena, int(t.MinBits))
		d.out.setArena(i, types.BytesType, start)
	}
}

// evaluateOrDefer evaluates a statement now or, if it reads later fields, at the end of its struct.
func (d *Decoder) evaluateOrDefer(t *types.Type, stmt *types.Stmt, i int32) {
	if stmt.Ahead {
		d.deferred = append(d.deferred, deferred{stmt, i})
	} else {
		d.evaluate(t, stmt, i)
	}
}

// evaluate runs a statement that reads no bits, or checks the derived field in node i.
func (d *Decoder) evaluate(t *types.Type, stmt *types.Stmt, i int32) {
	f := stmt.Field
	switch {
	case d.trusting && (stmt.Kind == types.CheckStmt || f != nil && !f.Let && !f.Constant()):
		return
	case f == nil:
		d.effect(stmt)
		return
	case f.Let:
		d.lateLet(f, i)
	default:
		d.verify(f, Node{d.out, i})
	}
	if inPath(t, f) {
		d.within(f.Name)
	}
}

// verify fails unless a constant or derived field holds what its expression gives.
func (d *Decoder) verify(f *types.Field, got Node) {
	at, mark := got.raw().pos(), d.temp.mark()
	d.ownBits = [2]int{at, at + got.Width()}
	want := d.operand(f.Value)
	d.ownBits = [2]int{}
	if !want.Exists() {
		d.failMissing()
	} else if !d.agrees(f, got, want) {
		kind, message := mismatch(f, got, want)
		d.r.Fail(kind, at, message)
	}
	d.temp.truncate(mark)
}

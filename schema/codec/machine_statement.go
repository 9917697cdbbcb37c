package codec

import (
	"fmt"
	"strings"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// The arms of an if, and of an `if more`.
const thenArm, elseArm = 0, 1

func thenOrElse(stmt *types.Stmt, holds bool) []*types.Stmt {
	if holds {
		return stmt.Arms[thenArm].Body
	}
	return stmt.Arms[elseArm].Body
}

// arm returns the branch that an if or a switch takes.
func (m *machine) arm(stmt *types.Stmt) []*types.Stmt {
	index := m.armIndex(stmt)
	if index >= 0 {
		return stmt.Arms[index].Body
	}
	return nil
}

// armIndex returns the place of that branch, or -1 after a failure.
func (m *machine) armIndex(stmt *types.Stmt) int {
	if stmt.Kind == types.IfStmt {
		if m.needInt(stmt.Expr).Uint64() != 0 {
			return thenArm
		}
		return elseArm
	}
	var number types.Int
	var text []byte
	if stmt.Expr.Class == types.TextClass {
		text = m.needText(stmt.Expr)
	} else {
		number = m.needInt(stmt.Expr)
	}
	fallback := -1
	m.steps -= len(stmt.Arms) / 8
	for i := range stmt.Arms {
		arm := &stmt.Arms[i]
		if arm.Values == nil {
			fallback = i
		}
		for _, value := range arm.Values {
			if value.Int == number && value.Text == string(text) {
				return i
			}
		}
	}
	if fallback < 0 && !m.failed() {
		m.fail(m.rangeKind, fmt.Sprintf("no case for %s = %s", stmt.Expr.Source, m.operand(stmt.Expr)))
	}
	return fallback
}

// effect runs a check, a store or a delete.
func (m *machine) effect(stmt *types.Stmt) {
	switch stmt.Kind {
	case types.CheckStmt:
		if !m.unchecked && m.needInt(stmt.Expr) == types.Truth(false) && !m.failed() {
			m.fail(bitio.Check, "check "+stmt.Expr.Source+" fails"+m.operandsOf(stmt.Expr))
		}
	case types.StoreStmt:
		m.store(stmt)
	case types.CopyStmt:
		m.copyEntries(stmt)
	default:
		if key, ok := m.tableKey(stmt.Entry); ok {
			m.changeTable(func() { m.tables.replaceIn(stmt.Entry.Table, key, nil) })
		} else {
			m.failMissing()
		}
	}
}

// eachReachable yields the statements of the current struct, but for those in branches
// that its fields so far rule out. It reports whether yield always returned true.
func (m *machine) eachReachable(body []*types.Stmt, yield func(*types.Stmt) bool) bool {
	m.steps -= len(body) / 8
	for _, stmt := range body {
		if !yield(stmt) {
			return false
		}
		if stmt.Arms != nil && stmt.Expr != nil && m.isFinal(stmt.Expr) {
			taken := m.arm(stmt)
			if m.at.Recover() == nil {
				if !m.eachReachable(taken, yield) {
					return false
				}
				continue
			}
		}
		for _, arm := range stmt.Arms {
			if !m.eachReachable(arm.Body, yield) {
				return false
			}
		}
	}
	return true
}

// isFinal reports whether nothing that is still to be written can change an expression's value.
func (m *machine) isFinal(e *types.Expr) bool {
	settled := true
	e.Walk(func(x *types.Expr) bool {
		switch x.Op {
		case types.Run, types.Lookup:
			settled = false
		case types.FieldRef:
			s := m.slots[m.frames[x.Owner.ID].slots+x.Slot]
			settled = settled && s.node != 0 && !s.pending
		}
		return settled
	})
	return settled
}

// agrees reports whether got is what a derived field holds when its expression gives want.
func (m *machine) agrees(f *types.Field, got, want Node) bool {
	shape := got.Type()
	switch shape.Class() {
	case types.IntClass:
		if f.Clamp {
			return got.Int() == want.Int().Clamp(shape.Min, shape.Max)
		}
	case types.FloatClass:
		if shape.Kind == types.Float {
			return got.raw().bits == wire.FloatBits(want.Float(), shape.Width)
		}
		outer := m.clamping
		m.clamping = f.Clamp
		want = m.canonical(shape, want)
		m.clamping = outer
	case types.TextClass:
		return string(got.Bytes()) == string(want.Bytes())
	}
	return got.Equal(want)
}

func mismatch(f *types.Field, got, want Node) (bitio.Kind, string) {
	shown := func(n Node) string { return fmt.Sprintf("%.80s", n) }
	source := f.Value.Source
	if f.Value.Class == types.IntClass && (f.Value.Uses(types.Hash) || strings.HasPrefix(source, "0x")) {
		shown = func(n Node) string { return fmt.Sprintf("%#x", n.Int().Uint64()) }
	}
	switch {
	case f.Constant():
		return bitio.Constant, fmt.Sprintf("is %s, but must be %s", shown(got), shown(want))
	case f.Value.Uses(types.Hash):
		return bitio.Checksum, fmt.Sprintf("is %s, but %s is %s", shown(got), f.Value.Source, shown(want))
	}
	return bitio.Check, fmt.Sprintf("is %s, but %s is %s", shown(got), f.Value.Source, shown(want))
}

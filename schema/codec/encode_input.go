package codec

import (
	"slices"

	"github.com/pktool/pktool/schema/types"
)

// input returns the input for a slot, which an expression reads before its field is written.
// Where branches give the name several types, it is read as the first that fits, of those that may still be taken.
func (m *machine) input(at int, ref *types.Expr) (in Node) {
	in = m.inputs[at]
	if in.raw().typeID() != types.JSONType.ID || m.failed() {
		return in
	}
	if ref.Class == types.FloatClass || isNull(in) {
		return m.parseUntyped(ref, in)
	}
	m.guessed = m.guessed || len(ref.Fields) > 1 && !isPlainInteger(ref)
	m.eachReachable(ref.Owner.Body, func(stmt *types.Stmt) bool {
		f := stmt.Field
		if f == nil || f.Slot != ref.Slot || !slices.Contains(ref.Fields, f) {
			return true
		}
		parsed := m.reparse(f.Type, in)
		if m.at.Recover() != nil {
			return true
		}
		in = parsed
		return false
	})
	return in
}

// parseUntyped parses input that is still JSON because its type depends on a branch.
// It takes the widest number that e may be, or else the first shape that fits.
func (m *machine) parseUntyped(e *types.Expr, in Node) Node {
	if in.raw().typeID() != types.JSONType.ID || m.failed() {
		return in
	}
	shapes := e.Types
	switch {
	case isNull(in):
		return m.scalar(types.NullType, 0)
	case isPlainInteger(e):
		shapes = []*types.Type{types.IntType}
	case e.Class == types.FloatClass && len(shapes) != 1:
		shapes = []*types.Type{widestFloat(shapes)}
	}
	m.guessed = m.guessed || len(shapes) > 1
	for _, shape := range shapes {
		parsed := m.reparse(shape, in)
		if m.at.Recover() == nil {
			return parsed
		}
	}
	return in
}

// isPlainInteger reports whether JSON gives an expression the same value, whichever of its types it has.
func isPlainInteger(e *types.Expr) bool {
	return e.Class == types.IntClass && !slices.ContainsFunc(e.Types, func(t *types.Type) bool { return t.Kind == types.Enum })
}

// retypeInputs makes a struct be written again, now that its branches have shown the types of the inputs that expressions read.
// "abcd" is two bytes or four characters, so what was computed from a guess may be wrong.
func (e *Encoder) retypeInputs(s *writing) {
	s.typedInputs = make([]Node, len(s.t.Slots))
	s.redo = true
	for _, f := range s.t.Fields {
		written := e.slots[s.slots+f.Slot]
		if !f.Opened || written.node == 0 || int(written.seq) != f.Seq || !e.inputs[s.slots+f.Slot].Exists() {
			continue
		}
		s.typedInputs[f.Slot] = e.copyToTemp(written.node - 1)
	}
	e.checkBudgets()
}

// widestFloat returns an f32 among some shapes if that holds the values of all, and else f64.
func widestFloat(shapes []*types.Type) *types.Type {
	widest := types.FloatType
	for _, t := range shapes {
		width := t.FloatWidth()
		switch {
		case width == 64, width == 0 && max(-t.Min.Float64(), t.Max.Float64()) > 1<<24:
			return types.FloatType
		case width == 32:
			widest = t
		}
	}
	return widest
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

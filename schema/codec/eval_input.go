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

// reparse reads a value whose type was not known when it was parsed. The result is new in m.temp.
func (m *machine) reparse(t *types.Type, raw Node) Node {
	if m.parser == nil {
		m.parser = m.NewParser(m.limits)
	}
	i := int32(len(m.temp.nodes))
	m.spend(raw.Len() / 8)
	m.parser.ownEnd = 0
	if raw.v == &m.temp {
		m.parser.ownEnd = int(raw.raw().bits>>32) + raw.Len()
	}
	err := m.parser.append(&m.temp, types.RootField, t, raw.Bytes())
	if err != nil && !m.failed() {
		err.Bit = m.at.Pos()
		m.restoreFailure(err)
	}
	return Node{&m.temp, i}
}

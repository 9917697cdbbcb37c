package codec

import (
	"fmt"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// let gives node i the value of a let.
func (m *machine) let(f *types.Field, i int32) {
	if f.World {
		m.letWorld(f.Value, i)
		return
	}
	mark := m.temp.mark()
	value := m.operand(f.Value)
	switch {
	case !value.Exists() && m.unchecked:
		_ = m.at.Recover()
		m.out.set(i, types.NullType, 0)
	case !value.Exists():
		m.failMissing()
	case f.Typed:
		m.letTyped(f.Type, i, value)
	case f.Value.Class == types.IntClass && !value.Null():
		m.out.setInt(i, f.Type, value.Int())
	default:
		m.copyInto(i, value)
	}
	m.temp.truncate(mark)
}

// lateLet is let for one that reads later fields. Other nodes follow its own by now, so a compound value is left null.
func (m *machine) lateLet(f *types.Field, i int32) {
	if f.Value.Class != types.NodeClass || f.World {
		m.let(f, i)
	}
}

// letTyped gives node i a value as the type that a let declares, or fails if the type does not hold it.
func (m *machine) letTyped(t *types.Type, i int32, value Node) {
	shape := t.Shape
	switch {
	case value.Null() && !t.Nullable && !m.unchecked:
		m.fail(bitio.Check, "is null, which "+t.Name+" cannot be")
	case value.Null() || shape.Class() == types.NodeClass:
		m.copyInto(i, value)
	case shape.Class() == types.IntClass:
		m.letInteger(shape, i, value.Int())
	case shape.Kind == types.Float && value.Type().FloatWidth() == shape.Width:
		m.out.set(i, shape, value.raw().bits)
	case shape.Kind == types.Float:
		m.out.set(i, shape, wire.FloatBits(value.Float(), shape.Width))
	case shape.Class() == types.FloatClass:
		rounded := m.canonical(shape, value)
		if rounded.Exists() {
			m.copyInto(i, rounded)
		}
	case shape.Class() == types.TextClass:
		m.copyInto(i, value)
		if value.Type().Kind != types.Opaque || shape.Kind == types.Bytes {
			m.out.set(i, textShape(shape, value.Bytes()), m.out.nodes[i].bits)
		}
	default:
		m.out.set(i, shape, value.raw().bits)
	}
}

func (m *machine) letInteger(shape *types.Type, i int32, n types.Int) {
	switch {
	case m.unchecked:
		m.out.setInt(i, shape, n.Clamp(shape.Min, shape.Max))
	case !n.Within(shape.Min, shape.Max):
		m.fail(m.rangeKind, fmt.Sprintf("%s is outside %s", n, shape.Name))
	case shape.Kind == types.Enum && !shape.Open && shape.Member(n) < 0:
		m.fail(m.rangeKind, fmt.Sprintf("%s is not a member of %s", n, shape.Name))
	default:
		m.out.setInt(i, shape, n)
	}
}

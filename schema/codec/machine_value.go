package codec

import (
	"fmt"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// dynamicRange evaluates the arguments of uint(n), sint(n) or int(min, max).
func (m *machine) dynamicRange(t *types.Type) (width int, low, high types.Int) {
	low = m.needInt(t.Args[0])
	if t.Kind == types.Sizable {
		if !low.Within(types.Int{}, types.Signed(64)) {
			m.fail(m.rangeKind, fmt.Sprintf("the width of %s is %s, which is outside 0 to 64", t.Name, low))
			return 0, low, low
		}
		width = int(low.Int64())
		low, high = types.WidthRange(width, t.Signed)
		return width, low, high
	}
	high = m.needInt(t.Args[1])
	if !high.Within(low, t.Max) {
		m.fail(m.rangeKind, fmt.Sprintf("%s is int(%s, %s), which is not a range of i64", t.Name, low, high))
		return 0, low, low
	}
	return bitio.RangeWidth(high.Uint64() - low.Uint64()), low, high
}

// rangeName names the range of an integer type, with the values of any arguments.
func rangeName(t *types.Type, low, high types.Int) string {
	if t.Kind == types.Sizable || t.Kind == types.Bounded {
		return fmt.Sprintf("%s, which is %s to %s", t.Name, low, high)
	}
	return t.Name
}

// addQuaternion fills node i with a quaternion whose bits begin at a position.
func (m *machine) addQuaternion(t *types.Type, i int32, pos, largest int, q [4]float64) {
	m.out.set(i, t.Elem, 0)
	index := m.add(types.IndexPart, pos)
	m.out.set(index, types.UintType, uint64(largest))
	pos += 2
	m.finish(index, pos)
	for axis, f := range t.Elem.Fields {
		component := m.add(f, pos)
		m.out.set(component, f.Type, wire.FloatBits(q[axis], f.Type.Width))
		if axis != largest {
			pos += t.Width
		}
		m.finish(component, pos)
	}
}

// beginDefault adds the node of a union's default member and, inside it, its tag. The value is still to come.
func (m *machine) beginDefault(f *types.Field, tag types.Int) int32 {
	i := m.add(f, m.at.Pos())
	tagField := f.Type.Fields[defaultTag]
	m.out.set(i, f.Type, 0)
	m.out.setInt(m.add(tagField, m.at.Pos()), tagField.Type.Shape, tag)
	return i
}

// copyToTemp copies node i to m.temp, where it stays valid when the output is rewound.
func (m *machine) copyToTemp(i int32) Node {
	kept := m.scalar(types.NullType, 0)
	m.steps -= m.temp.copyFrom(kept.i, Node{m.out, i}, 0, m.mostNodes())
	m.temp.seal(kept.i)
	return kept
}

// keepOnly drops the items of a list, from a mark on, but for the last one, and returns where that now lies.
func (m *machine) keepOnly(item int32, from mark) Node {
	out := m.out
	out.nodes = append(out.nodes[:from.nodes], out.nodes[item:]...)
	out.parts = from.parts
	out.keyed = nil
	return Node{out, int32(from.nodes)}
}

// codeUnits returns the length that a text has as a value of type t.
func (m *machine) codeUnits(text Node, t *types.Type) int {
	if t.Encoding == types.UTF8 || text.Type().Kind == types.Opaque {
		return text.Len() * 8 / max(t.UnitBits(), 8)
	}
	return m.texts.Units(text.Bytes(), t)
}

// inShape returns a value in the form that JSON has for a shape: bytes as hex, and an enum's member as its number.
func (m *machine) inShape(shape *types.Type, value Node) Node {
	class := value.Type().Class()
	switch {
	case shape == nil || value.Null():
	case class == types.TextClass:
		n := m.scalar(types.TextType, 0)
		m.temp.setText(n.i, textShape(shape, value.Bytes()), value.Bytes())
		return n
	case class == types.IntClass && shape.Kind != types.Enum:
		return m.scalarInt(value.Int())
	}
	return value
}

// indexItems fills m.seen with the place of each key in a list, and fails if one repeats.
func (m *machine) indexItems(list Node, key *types.Field) {
	if m.seen == nil || len(m.seen) > 1024 {
		m.seen = map[itemKey]int32{}
	}
	clear(m.seen)
	m.spend(list.Len())
	for item := range list.Items() {
		value, place := item.Child(key.Name), len(m.seen)
		m.seen[keyOf(value)] = int32(place)
		if len(m.seen) == place {
			m.fail(m.rangeKind, fmt.Sprintf("the key %.60s is repeated", value))
			m.withinItem(place)
			return
		}
	}
}
